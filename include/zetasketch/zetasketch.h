/*
 * BigQuery's HyperLogLog sketches (ZetaSketch) and ClickHouse's uniqCombined64 states.
 *
 * A `sketch` argument is raw bytes, or the hex or base64 text that BigQuery's exports hold. No
 * bytes at all mean "no values", as a sketch and as a state. `k` is the K of uniqCombined64(K).
 *
 * The library does no I/O and has no global state. Give each thread its own context.
 */
#ifndef ZETASKETCH_ZETASKETCH_H
#define ZETASKETCH_ZETASKETCH_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ZS_VERSION "2.0.0"

#define ZS_MUST_USE __attribute__((warn_unused_result))

enum {
    ZS_MIN_K = 12, /* the precisions of a uniqCombined64 column */
    ZS_MAX_K = 20,
    ZS_MIN_PRECISION = 4, /* the precisions of a sketch */
    ZS_MAX_PRECISION = 24,
    ZS_RANKS = 64 /* every rank is below this */
};

/* The numbers are stable. zs_error_text() has the cause and the remedy. */
typedef enum zs_status {
    ZS_OK = 0,
    ZS_BAD_ARGUMENT = 1,  /* a precision, name or buffer size that the call does not take */
    ZS_BAD_SKETCH = 2,    /* damaged, or not a sketch */
    ZS_TOO_COARSE = 3,    /* a sound sketch whose precision is below k */
    ZS_BAD_STATE = 4,     /* damaged, or of another K */
    ZS_OTHER_LINEAGE = 5, /* a state whose keys are not BigQuery's hashes */
    ZS_MIXED_TYPES = 6,   /* sketches of different value types in one merge */
    ZS_NO_MEMORY = 7
} zs_status;

typedef struct zs_bytes {
    const uint8_t *data;
    size_t size;
} zs_bytes;

/* ---- Contexts ---- */

/* Holds the working buffers, which grow to the largest input and are then reused. */
typedef struct zs_context zs_context;

/* NULL if there is no memory. */
zs_context *zs_context_new(void);
void zs_context_free(zs_context *context);

/* Frees the buffers that a huge input left behind. Ends a build and any bytes on loan. */
void zs_context_trim(zs_context *context);

/* One line, "cause; remedy", for the last call that failed. */
const char *zs_error_text(const zs_context *context);

/* A new context has the fastest kernels that the CPU runs: "avx2", "neon" or "portable". */
const char *zs_context_kernels(const zs_context *context);
ZS_MUST_USE zs_status zs_context_use_kernels(zs_context *context, const char *name);

/* ---- Values ---- */

/* The value types that BigQuery records in a sketch. Other writers use other numbers. */
enum {
    ZS_TYPE_ABSENT = 0,
    ZS_TYPE_INT64 = 8,
    ZS_TYPE_STRING = 11, /* also BYTES */
    ZS_TYPE_NUMERIC = 188553293,
    ZS_TYPE_BIGNUMERIC = 188553294
};

/* BigQuery's name for a value type, or NULL if it has none. */
const char *zs_type_name(int32_t type);

/* The type that a name in any letter case stands for, or ZS_TYPE_ABSENT. */
int32_t zs_type_named(zs_bytes name);

/* BigQuery's hash of a value. NUMERIC is hashed as value * 10^9 in 16 little-endian bytes, and
 * BIGNUMERIC as value * 10^38 in 32. */
uint64_t zs_hash_bytes(zs_bytes value);
uint64_t zs_hash_int64(int64_t value);

/* What to give uniqCombined64State(k) so that it counts the hashed value as BigQuery did.
 * Requires ZS_MIN_K <= k <= ZS_MAX_K. */
uint64_t zs_state_input(uint64_t hash, unsigned k);

/* ---- Sketch to state ---- */

typedef enum zs_state_form {
    ZS_STATE_LARGE,  /* all registers, however few are set */
    ZS_STATE_COMPACT /* the smallest container that loses nothing */
} zs_state_form;

/* The size of a LARGE state, which no other exceeds; 0 if k is out of range. */
size_t zs_state_capacity(unsigned k);

/* Writes a state as RowBinary holds it. `capacity` must be at least zs_state_capacity(k). */
ZS_MUST_USE zs_status zs_sketch_to_state(zs_context *context, zs_bytes sketch, unsigned k,
                                         zs_state_form form, uint8_t *state, size_t capacity,
                                         size_t *size);

/* Fails exactly when zs_sketch_to_state() would refuse the sketch. */
ZS_MUST_USE zs_status zs_sketch_check(zs_context *context, zs_bytes sketch, unsigned k);

/* ---- Reading a sketch ---- */

typedef enum zs_representation {
    ZS_EMPTY,
    ZS_SPARSE,
    ZS_DENSE
} zs_representation;

/* All zero for "no values". */
typedef struct zs_sketch_info {
    unsigned precision;
    unsigned sparse_precision; /* 0: the sketch has no sparse mode */
    int32_t value_type;
    zs_representation representation;
    int64_t num_values; /* duplicates included */
} zs_sketch_info;

ZS_MUST_USE zs_status zs_sketch_describe(zs_context *context, zs_bytes sketch,
                                         zs_sketch_info *info);

/* HLL_COUNT.EXTRACT. */
ZS_MUST_USE zs_status zs_sketch_estimate(zs_context *context, zs_bytes sketch, uint64_t *estimate);

/* How many buckets have each rank, at the sketch's own precision. Rank 0 is an empty bucket. */
ZS_MUST_USE zs_status zs_sketch_ranks(zs_context *context, zs_bytes sketch,
                                      uint32_t buckets[ZS_RANKS]);

/* What a migration compares a stored state with. All zero for "no values". */
typedef struct zs_audit {
    unsigned precision;
    int32_t value_type;
    uint64_t estimate; /* HLL_COUNT.EXTRACT */

    /* Of the compact state at k. Both are 0 if the sketch's precision is below k. */
    size_t state_size;
    uint64_t digest;
} zs_audit;

ZS_MUST_USE zs_status zs_sketch_audit(zs_context *context, zs_bytes sketch, unsigned k,
                                      zs_audit *audit);

/* A lambda of built-in ClickHouse functions that gives a stored state's digest. */
const char *zs_state_digest_sql(void);

/* ---- Reading a state ---- */

/* BigQuery's estimate of a state. ZS_OTHER_LINEAGE if the state shows that it would be wrong: it
 * mixes BigQuery's hashes with others, or holds the keys of another K. */
ZS_MUST_USE zs_status zs_state_estimate(zs_context *context, zs_bytes state, unsigned k,
                                        uint64_t *estimate);

/* A sketch of precision k whose num_values is its estimate; no bytes if the state is empty.
 * The bytes are on loan until the context's next call that gives a sketch. */
ZS_MUST_USE zs_status zs_state_to_sketch(zs_context *context, zs_bytes state, unsigned k,
                                         int32_t type, zs_bytes *sketch);

/* ---- Building a sketch ----
 *
 * Begin, add and merge in any order and number, then finish. Memory depends on the precision and
 * not on the amount of input. Refused input leaves the build as it was, but after ZS_NO_MEMORY it
 * must begin again. */

void zs_build_begin(zs_context *context);

/* HLL_COUNT.INIT: adds the hashes of `count` values of one type. */
ZS_MUST_USE zs_status zs_build_add(zs_context *context, int32_t type, unsigned precision,
                                   const uint64_t *hashes, size_t count);

/* HLL_COUNT.MERGE_PARTIAL: adds a sketch. The result has the lowest precision of all input. */
ZS_MUST_USE zs_status zs_build_merge(zs_context *context, zs_bytes sketch);

/* No bytes if there was no input. The bytes are on loan as for zs_state_to_sketch(). */
ZS_MUST_USE zs_status zs_build_finish(zs_context *context, zs_bytes *sketch);

#ifdef __cplusplus
}
#endif

#endif
