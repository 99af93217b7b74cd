/* The calls that involve a state. */
#include "api/context.h"
#include "hll/estimate.h"
#include "state/state.h"

static zs_status check_k(zs_context *context, unsigned k) {
    if (k < ZS_MIN_K || k > ZS_MAX_K) {
        return ZS_FAIL(&context->core.error, ZS_BAD_ARGUMENT,
                       "uniqCombined64 has no precision %u; use one from 12 to 20", k);
    }
    return ZS_OK;
}

size_t zs_state_capacity(unsigned k) {
    return k >= ZS_MIN_K && k <= ZS_MAX_K ? zs_large_size(k) : 0;
}

/* `ending` is that of the converter's name which the remedy for too low a precision should give. */
static zs_status decode_for_k(zs_context *context, zs_bytes value, unsigned k, const char *ending,
                              zs_sketch *sketch) {
    ZS_TRY(check_k(context, k));
    ZS_TRY(zs_sketch_decode(&context->core, &context->sketch, value, sketch));
    const unsigned precision = sketch->hll.precision;
    if (sketch->hll.form == ZS_HLL_ABSENT || precision >= k) {
        return ZS_OK;
    }
    if (precision < ZS_MIN_K) {
        return ZS_FAIL(
            &context->core.error, ZS_TOO_COARSE,
            "sketch has precision %u, below this function's %u and any uniqCombined64 column's; "
            "keep it as a sketch, and use zetasketch_merge_partial and zetasketch_extract",
            precision, k);
    }
    return ZS_FAIL(&context->core.error, ZS_TOO_COARSE,
                   "sketch has precision %u, below this function's %u; use "
                   "zetasketch_to_uniq_combined64_p%u%s and a uniqCombined64(%u) column",
                   precision, k, precision, ending, precision);
}

zs_status zs_sketch_check(zs_context *context, zs_bytes sketch, unsigned k) {
    zs_sketch decoded;
    return decode_for_k(context, sketch, k, " or its _compact form,", &decoded);
}

zs_status zs_sketch_to_state(zs_context *context, zs_bytes sketch, unsigned k, zs_state_form form,
                             uint8_t *state, size_t capacity, size_t *size) {
    if (capacity < zs_state_capacity(k)) {
        return ZS_FAIL(&context->core.error, ZS_BAD_ARGUMENT,
                       "a buffer of %zu bytes is too small; give it zs_state_capacity(%u)",
                       capacity, k);
    }
    zs_sketch decoded;
    ZS_TRY(decode_for_k(context, sketch, k, form == ZS_STATE_COMPACT ? "_compact" : "", &decoded));
    return form == ZS_STATE_COMPACT || decoded.hll.form == ZS_HLL_ABSENT
               ? zs_state_encode_compact(&context->core, &decoded.hll, k, state, size)
               : zs_state_encode_large(&context->core, &decoded.hll, k, state, size);
}

zs_status zs_sketch_audit(zs_context *context, zs_bytes sketch, unsigned k, zs_audit *audit) {
    *audit = (zs_audit){0};
    ZS_TRY(check_k(context, k));
    zs_sketch decoded;
    ZS_TRY(zs_sketch_decode(&context->core, &context->sketch, sketch, &decoded));
    audit->precision = decoded.hll.precision;
    audit->value_type = decoded.value_type;
    ZS_TRY(zs_hll_estimate(&context->core, &decoded.hll, &audit->estimate));
    if (decoded.hll.form == ZS_HLL_ABSENT || decoded.hll.precision < k) {
        return ZS_OK;
    }
    ZS_TRY(zs_buffer_reserve(&context->audited_state, zs_large_size(k), &context->core.error));
    uint8_t *const state = context->audited_state.data;
    ZS_TRY(zs_state_encode_compact(&context->core, &decoded.hll, k, state, &audit->state_size));
    audit->digest = zs_state_digest((zs_bytes){state, audit->state_size});
    return ZS_OK;
}

static zs_status decode_state(zs_context *context, zs_bytes bytes, unsigned k, zs_state *state) {
    ZS_TRY(check_k(context, k));
    return zs_state_decode(&context->core, &context->decoded_state, bytes, k, state);
}

zs_status zs_state_estimate(zs_context *context, zs_bytes state, unsigned k, uint64_t *estimate) {
    zs_state decoded;
    ZS_TRY(decode_state(context, state, k, &decoded));
    if (decoded.lineage != ZS_LINEAGE_BIGQUERY && decoded.lineage != ZS_LINEAGE_NATIVE) {
        return zs_lineage_refuse(&context->core.error, decoded.lineage, k);
    }
    return zs_hll_estimate(&context->core, &decoded.hll, estimate);
}

zs_status zs_state_to_sketch(zs_context *context, zs_bytes state, unsigned k, int32_t type,
                             zs_bytes *sketch) {
    *sketch = (zs_bytes){0};
    zs_state decoded;
    ZS_TRY(decode_state(context, state, k, &decoded));
    if (decoded.lineage != ZS_LINEAGE_BIGQUERY) {
        return zs_lineage_refuse(&context->core.error, decoded.lineage, k);
    }
    if (zs_hll_is_empty(&decoded.hll)) {
        return ZS_OK;
    }
    uint64_t estimate = 0;
    ZS_TRY(zs_hll_estimate(&context->core, &decoded.hll, &estimate));
    const zs_sketch result = {decoded.hll, type, (int64_t)estimate};
    return zs_sketch_encode(&context->core, &context->sketch, &result, sketch);
}
