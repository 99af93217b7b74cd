/* The calls that report on one sketch. */
#include "api/context.h"
#include "hll/estimate.h"

#include <string.h>

zs_status zs_sketch_describe(zs_context *context, zs_bytes sketch, zs_sketch_info *info) {
    zs_sketch decoded;
    ZS_TRY(zs_sketch_decode(&context->core, &context->sketch, sketch, &decoded));
    const zs_representation with_data = decoded.hll.form == ZS_HLL_DENSE ? ZS_DENSE : ZS_SPARSE;
    *info = (zs_sketch_info){
        .precision = decoded.hll.precision,
        .sparse_precision = decoded.hll.sparse_precision,
        .value_type = decoded.value_type,
        .representation = zs_hll_is_empty(&decoded.hll) ? ZS_EMPTY : with_data,
        .num_values = decoded.num_values,
    };
    return ZS_OK;
}

zs_status zs_sketch_estimate(zs_context *context, zs_bytes sketch, uint64_t *estimate) {
    zs_sketch decoded;
    ZS_TRY(zs_sketch_decode(&context->core, &context->sketch, sketch, &decoded));
    return zs_hll_estimate(&context->core, &decoded.hll, estimate);
}

zs_status zs_sketch_ranks(zs_context *context, zs_bytes sketch, uint32_t buckets[ZS_RANKS]) {
    zs_sketch decoded;
    ZS_TRY(zs_sketch_decode(&context->core, &context->sketch, sketch, &decoded));
    if (decoded.hll.form == ZS_HLL_ABSENT) {
        memset(buckets, 0, ZS_RANKS * sizeof *buckets);
        return ZS_OK;
    }
    return zs_hll_histogram(&context->core, &decoded.hll, buckets);
}
