/* The HyperLogLog core, where sketches and states meet. */
#ifndef ZS_HLL_HLL_H
#define ZS_HLL_HLL_H

#include "base/buffer.h"
#include "hll/prefix.h"
#include "kernels/kernels.h"

typedef enum zs_hll_form {
    ZS_HLL_ABSENT, /* BigQuery's NULL: no values, and no precisions either */
    ZS_HLL_BLANK,  /* precisions, but no data */
    ZS_HLL_SPARSE, /* one entry or more */
    ZS_HLL_DENSE   /* registers, which may all be zero */
} zs_hll_form;

enum {
    /* The format's sparse precision for a sketch that goes from blank straight to dense. It is
     * below every other, so a merge, which takes the lowest, inherits it. */
    ZS_NO_SPARSE_MODE = 0
};

/* A checked HyperLogLog, in memory that its decoder owns. Every rank in it is in range. */
typedef struct zs_hll {
    zs_hll_form form;
    unsigned precision;
    unsigned sparse_precision;

    const uint8_t *registers; /* of the dense form: 2^precision ranks */

    /* Only the sparse form has entries. Those of one sparse index are neighbours. */
    uint32_t *entries;
    size_t entry_count;
    size_t ascending; /* so many at the start are known to be in order */
} zs_hll;

/* What every layer of the library works with. */
typedef struct zs_core {
    const zs_kernels *kernels;
    zs_error error;
    zs_buffer registers; /* the result of zs_hll_registers() */
    zs_buffer spare;     /* entries that one call sets aside while it works */
} zs_core;

static inline size_t zs_bucket_count(unsigned precision) {
    return (size_t)1 << precision;
}

/* The size in bytes from which a sparse list gives way to registers. */
static inline size_t zs_sparse_limit(unsigned precision) {
    return zs_bucket_count(precision) / 4 * 3;
}

/* How many slots (see the locate kernel) to hold on the stack at a time. */
enum {
    ZS_SLOT_BATCH = 1024
};

/* Gives it the dense form, in place of whatever it had. */
static inline void zs_hll_set_registers(zs_hll *hll, unsigned precision, const uint8_t *registers) {
    *hll = (zs_hll){ZS_HLL_DENSE, precision, hll->sparse_precision, .registers = registers};
}

/* Whether it counts no value, in whichever form. */
bool zs_hll_is_empty(const zs_hll *hll);

/* Raises 2^precision registers to include the entries. */
void zs_registers_raise(const zs_kernels *kernels, uint8_t *registers, unsigned precision,
                        const uint32_t *entries, size_t count);

/* Fills a buffer with the registers at a precision no higher than the HyperLogLog's; if that is
 * dense, at a lower one. Its own registers may be in the same buffer, and are then overwritten. */
ZS_MUST_USE zs_status zs_hll_write_registers(zs_core *core, const zs_hll *hll, unsigned precision,
                                             zs_buffer *buffer);

/* The registers at a precision no higher than the HyperLogLog's; valid until the next call. */
ZS_MUST_USE zs_status zs_hll_registers(zs_core *core, const zs_hll *hll, unsigned precision,
                                       const uint8_t **registers);

/* How many buckets have each rank. */
ZS_MUST_USE zs_status zs_hll_histogram(zs_core *core, const zs_hll *hll,
                                       uint32_t buckets[ZS_RANKS]);

#endif
