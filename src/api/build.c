/* HLL_COUNT.INIT and HLL_COUNT.MERGE_PARTIAL, which are one union. */
#include "api/context.h"
#include "api/internal.h"
#include "base/bytes.h"

void zs_build_begin(zs_context *context) {
    zs_build *const build = &context->build;
    zs_union_begin(&build->set);
    zs_backlog_clear(&build->held);
    build->value_type = ZS_TYPE_ABSENT;
    build->num_values = 0;
}

static const char *type_label(int32_t type) {
    const char *const name = zs_type_name(type);
    return name != NULL ? name : "another writer's type";
}

/* Takes in what an input has beside its hashes. An absent type merges with any. */
static zs_status admit(zs_context *context, int32_t type, uint64_t num_values) {
    zs_build *const build = &context->build;
    if (type != ZS_TYPE_ABSENT) {
        if (build->value_type != ZS_TYPE_ABSENT && build->value_type != type) {
            return ZS_FAIL(&context->core.error, ZS_MIXED_TYPES,
                           "sketches have different value types, %s (%d) and %s (%d), which hash "
                           "one user differently; merge each type by itself",
                           type_label(build->value_type), build->value_type, type_label(type),
                           type);
        }
        build->value_type = type;
    }
    const uint64_t room = (uint64_t)(INT64_MAX - build->num_values);
    build->num_values += (int64_t)ZS_MIN(num_values, room);
    return ZS_OK;
}

/* Makes the build ready for the hashes of `count` values. */
static zs_status admit_values(zs_context *context, int32_t type, unsigned precision,
                              uint64_t count) {
    if (precision < ZS_MIN_PRECISION || precision > ZS_MAX_PRECISION) {
        return ZS_FAIL(&context->core.error, ZS_BAD_ARGUMENT,
                       "precision %u is out of range; use one from 4 to 24", precision);
    }
    if (count == 0) {
        return ZS_OK;
    }
    ZS_TRY(admit(context, type, count));
    const unsigned sparse_precision =
        ZS_MIN(precision + ZS_SPARSE_EXTRA_BITS, (unsigned)ZS_MAX_SPARSE_PRECISION);
    return zs_union_lower(&context->core, &context->build.set, precision, sparse_precision);
}

zs_status zs_build_add(zs_context *context, int32_t type, unsigned precision,
                       const uint64_t *hashes, size_t count) {
    ZS_TRY(admit_values(context, type, precision, count));
    return zs_union_add_hashes(&context->core, &context->build.set, hashes, count);
}

zs_status zs_build_hold(zs_context *context, const uint64_t *hashes, size_t count) {
    return zs_backlog_add(&context->core, &context->build.held, hashes, count);
}

zs_status zs_build_add_held(zs_context *context, int32_t type, unsigned precision) {
    zs_build *const build = &context->build;
    ZS_TRY(admit_values(context, type, precision, build->held.count));
    return zs_backlog_drain(&context->core, &build->held, &build->set);
}

zs_status zs_build_merge(zs_context *context, zs_bytes sketch) {
    zs_sketch decoded;
    ZS_TRY(zs_sketch_decode(&context->core, &context->sketch, sketch, &decoded));
    ZS_TRY(admit(context, decoded.value_type, (uint64_t)decoded.num_values));
    return zs_union_add(&context->core, &context->build.set, &decoded.hll);
}

zs_status zs_build_finish(zs_context *context, zs_bytes *sketch) {
    zs_build *const build = &context->build;
    *sketch = (zs_bytes){0};
    if (build->set.hll.form == ZS_HLL_ABSENT) {
        return ZS_OK;
    }
    ZS_TRY(zs_union_settle(&context->core, &build->set));
    const zs_sketch result = {build->set.hll, build->value_type, build->num_values};
    return zs_sketch_encode(&context->core, &context->sketch, &result, sketch);
}
