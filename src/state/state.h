/*
 * The state of ClickHouse's uniqCombined64(K), as RowBinary holds it: with no length before it.
 *
 *     SMALL    | 1 | varint count | count UInt64 keys |                 up to 16 keys
 *     MEDIUM   | 2 | varint count | count UInt64 keys |                 up to 2^(K-5) keys
 *     LARGE    | 3 | 2^K ranks of 6 bits | 66-K UInt32 | empty buckets |
 *
 * The UInt32 are the number of buckets with each rank. docs/state-format.md has the rest.
 */
#ifndef ZS_STATE_STATE_H
#define ZS_STATE_STATE_H

#include "hll/hll.h"
#include "state/lineage.h"

enum {
    ZS_SMALL = 1,
    ZS_MEDIUM = 2,
    ZS_LARGE = 3,
    ZS_SMALL_KEYS = 16,
    ZS_KEY_SIZE = 8
};

static inline size_t zs_medium_keys(unsigned k) {
    return zs_bucket_count(k - 5);
}

static inline size_t zs_packed_size(unsigned k) {
    return zs_bucket_count(k) / 4 * 3;
}

static inline size_t zs_histogram_size(unsigned k) {
    return (zs_max_rank(k) + 1) * sizeof(uint32_t);
}

/* The counter of empty buckets has the narrowest type that holds 2^K. */
static inline size_t zs_zeros_size(unsigned k) {
    return k <= 15 ? 2 : 4;
}

static inline size_t zs_large_size(unsigned k) {
    return 1 + zs_packed_size(k) + zs_histogram_size(k) + zs_zeros_size(k);
}

/* The encoders take a HyperLogLog of precision k or more, or an empty one, and a `state` of
 * zs_large_size(k) bytes. The compact one may sort the entries. */
ZS_MUST_USE zs_status zs_state_encode_large(zs_core *core, const zs_hll *hll, unsigned k,
                                            uint8_t *state, size_t *size);
ZS_MUST_USE zs_status zs_state_encode_compact(zs_core *core, zs_hll *hll, unsigned k,
                                              uint8_t *state, size_t *size);

/* The size of the state that `start` begins. If `start` is too short to tell, a size that is
 * larger than it and no larger than the state's. */
ZS_MUST_USE zs_status zs_state_measure(zs_error *error, zs_bytes start, unsigned k, size_t *size);

/* Of a state that an encoder wrote. Equal registers, or equal sets of keys, give equal digests. */
uint64_t zs_state_digest(zs_bytes state);

/* A checked state, as a HyperLogLog of precision k and sparse precision k + 5. */
typedef struct zs_state {
    zs_hll hll; /* with settled entries */
    zs_lineage lineage;
} zs_state;

/* The state lives in `buffer` until its next use. */
ZS_MUST_USE zs_status zs_state_decode(zs_core *core, zs_buffer *buffer, zs_bytes bytes, unsigned k,
                                      zs_state *state);

#endif
