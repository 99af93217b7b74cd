/* ZetaSketch, the format of BigQuery's HLL_COUNT functions. See docs/sketch-format.md. */
#ifndef ZS_SKETCH_SKETCH_H
#define ZS_SKETCH_SKETCH_H

#include "hll/hll.h"

enum {
    ZS_AGGREGATOR_HLL = 112,
    ZS_ENCODING_VERSION = 2
};

/* A checked sketch. No bytes at all give the absent form. */
typedef struct zs_sketch {
    zs_hll hll;
    int32_t value_type;
    int64_t num_values;
} zs_sketch;

typedef struct zs_sketch_buffers {
    /* Only decoding writes these. */
    zs_buffer binary;  /* the bytes that a text form stands for */
    zs_buffer arena;   /* the unpacked message */
    zs_buffer entries; /* of a sparse list */

    /* Only encoding writes these, so a decoded sketch can be encoded. */
    zs_buffer list;    /* a sparse list's bytes */
    zs_buffer encoded; /* the whole sketch */
} zs_sketch_buffers;

/* Takes raw bytes, hex or base64. The sketch lives in the buffers until the next one is decoded. */
ZS_MUST_USE zs_status zs_sketch_decode(zs_core *core, zs_sketch_buffers *buffers, zs_bytes value,
                                       zs_sketch *sketch);

/* For a value that does not decode: whether it was once a sketch, and is not just other data. */
ZS_MUST_USE zs_status zs_sketch_was_one(zs_core *core, zs_sketch_buffers *buffers, zs_bytes value,
                                        bool *was_one);

/* Writes the bytes that Google's library would. Entries must be settled (hll/entries.h). */
ZS_MUST_USE zs_status zs_sketch_encode(zs_core *core, zs_sketch_buffers *buffers,
                                       const zs_sketch *sketch, zs_bytes *encoded);

/* Refuses a sketch for a cause whose only remedy is a sound copy. */
#define ZS_DAMAGED(core, cause, ...)                                                               \
    ZS_FAIL(&(core)->error, ZS_BAD_SKETCH,                                                         \
            "sketch is damaged: " cause "; export the row from BigQuery again", __VA_ARGS__)

#endif
