/*
 * What a state shows of the keys that it was built from.
 *
 * A key of ClickHouse's own hash fits state/key.h by chance only, 2^-44 at K = 15. Of the keys for
 * a higher K, about half do not fit. Those for a lower K all fit, but lack bits, which puts at
 * least one id in 32 at the highest rank. A real id gets there with a chance of 2^(K-64).
 *
 * A LARGE state has no keys, so only the last of these shows in it.
 */
#ifndef ZS_STATE_LINEAGE_H
#define ZS_STATE_LINEAGE_H

#include "base/error.h"

typedef enum zs_lineage {
    ZS_LINEAGE_BIGQUERY, /* nothing shows otherwise */
    ZS_LINEAGE_NATIVE,   /* no key fits: its count is right, but it merges with no sketch */
    ZS_LINEAGE_MIXED,    /* only some keys fit */
    ZS_LINEAGE_LOWER_K
} zs_lineage;

enum {
    /* So many at the highest rank are proof, if so many ranks below it are all unused. */
    ZS_TELLING_AT_TOP = 2,
    ZS_TELLING_GAP = 10
};

/* The native id 0 has the key 0, which fits and has the highest rank. It counts nowhere here. */
typedef struct zs_evidence {
    size_t fitting;
    size_t misfitting;
    size_t at_top;
    size_t below_top; /* within ZS_TELLING_GAP ranks */
} zs_evidence;

zs_lineage zs_lineage_of(zs_evidence evidence);

/* Records the cause and the remedy for any lineage but BigQuery's. */
ZS_MUST_USE zs_status zs_lineage_refuse(zs_error *error, zs_lineage lineage, unsigned k);

#endif
