/* BigQuery's estimator: HyperLogLog++, with ZetaSketch's constants and interpolation. */
#ifndef ZS_HLL_ESTIMATE_H
#define ZS_HLL_ESTIMATE_H

#include "hll/hll.h"

ZS_MUST_USE zs_status zs_hll_estimate(zs_core *core, const zs_hll *hll, uint64_t *estimate);

/* The largest count for which linear counting is the more exact. */
double zs_linear_limit(unsigned precision);

/* The factor of the raw estimate. */
double zs_alpha(unsigned precision);

#endif
