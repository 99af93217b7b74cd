/* The hex and base64 text in which exports hold a sketch. */
#ifndef ZS_SKETCH_TEXT_H
#define ZS_SKETCH_TEXT_H

#include "hll/hll.h"

/* If all of the value, trimmed, is hex or else base64, points it at the bytes that it stands for,
 * in `binary`. Any other value is left whole, because raw bytes may end in a whitespace byte.
 * No raw sketch can pass for text: each holds the byte 0x82 of its payload's tag. */
ZS_MUST_USE zs_status zs_text_decode(zs_core *core, zs_buffer *binary, zs_bytes *value);

/* Whether raw bytes start with the three fields that BigQuery writes first. */
bool zs_starts_as_sketch(zs_bytes bytes);

/* How many times, up to 3, the value's start must be decoded until it starts as a sketch does.
 * 0 if it never does. */
unsigned zs_text_layers(const zs_kernels *kernels, zs_bytes value);

#endif
