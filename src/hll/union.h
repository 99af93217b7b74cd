/* The union of hashes and HyperLogLogs, in memory that is bounded by its precision. */
#ifndef ZS_HLL_UNION_H
#define ZS_HLL_UNION_H

#include "hll/hll.h"

typedef struct zs_union {
    zs_hll hll;       /* fit to read only after zs_union_settle(); its data is in the buffers */
    size_t settle_at; /* the count of entries at which duplicates are next removed */
    zs_buffer registers;
    zs_buffer entries;
} zs_union;

/* Starts absent. */
void zs_union_begin(zs_union *set);

/* Gives an absent union the precisions. Of any other, lowers each that is above the one given. */
ZS_MUST_USE zs_status zs_union_lower(zs_core *core, zs_union *set, unsigned precision,
                                     unsigned sparse_precision);

/* The union must have its precisions. */
ZS_MUST_USE zs_status zs_union_add_hashes(zs_core *core, zs_union *set, const uint64_t *hashes,
                                          size_t count);

/* Lowers the union to the other's precisions first. A dense input makes it dense. */
ZS_MUST_USE zs_status zs_union_add(zs_core *core, zs_union *set, const zs_hll *other);

/* Makes `hll` fit to read: sorted, with one entry for each sparse index. */
ZS_MUST_USE zs_status zs_union_settle(zs_core *core, zs_union *set);

#endif
