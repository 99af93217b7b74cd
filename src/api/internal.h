/* The library's calls that only the binary needs. Unlike the public ones, they may change. */
#ifndef ZS_API_INTERNAL_H
#define ZS_API_INTERNAL_H

#include "base/error.h"

#include <stdbool.h>

/* ---- INIT, for a caller that learns the precision after the values ---- */

/* Keeps at most 2^20 more hashes for the build, in memory that stops growing at about 21 MiB. */
ZS_MUST_USE zs_status zs_build_hold(zs_context *context, const uint64_t *hashes, size_t count);

/* zs_build_add() of all the hashes that were held since zs_build_begin(). */
ZS_MUST_USE zs_status zs_build_add_held(zs_context *context, int32_t type, unsigned precision);

/* ---- Values that are not yet known to be sound ---- */

/* The size of the state that `start` begins. If `start` is too short to tell, a size that is
 * larger than it and no larger than the state's. */
ZS_MUST_USE zs_status zs_state_extent(zs_error *error, zs_bytes start, unsigned k, size_t *size);

/* The numbers are those of the SQL function zetasketch_fault. */
typedef enum zs_fault {
    ZS_FAULT_NONE = 0, /* a sound sketch, or no bytes */
    ZS_FAULT_NO_SKETCH = 1,
    ZS_FAULT_DAMAGED = 2 /* a sketch that was cut, changed, or encoded too often */
} zs_fault;

ZS_MUST_USE zs_status zs_value_fault(zs_context *context, zs_bytes value, zs_fault *fault);

/* What the first bytes of a sketch or a state claim. Nothing is checked. */
typedef struct zs_outline {
    bool is_state; /* if not, the rest is unset */
    zs_bytes state;
    const char *container; /* "SMALL", "MEDIUM" or "LARGE" */
    bool has_keys;
    uint64_t keys;
} zs_outline;

/* Takes raw bytes, hex or base64. The state's bytes are on loan until the next call that is given
 * text. */
ZS_MUST_USE zs_status zs_value_outline(zs_context *context, zs_bytes value, zs_outline *outline);

#endif
