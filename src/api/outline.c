/* A first look at a value, before it is known what it is or where it ends. */
#include "api/context.h"
#include "api/internal.h"
#include "base/bytes.h"
#include "sketch/text.h"
#include "state/state.h"

zs_status zs_state_extent(zs_error *error, zs_bytes start, unsigned k, size_t *size) {
    return zs_state_measure(error, start, k, size);
}

zs_status zs_value_fault(zs_context *context, zs_bytes value, zs_fault *fault) {
    *fault = ZS_FAULT_NONE;
    zs_sketch decoded;
    const zs_status status = zs_sketch_decode(&context->core, &context->sketch, value, &decoded);
    if (status != ZS_BAD_SKETCH) {
        return status;
    }
    bool was_one = false;
    ZS_TRY(zs_sketch_was_one(&context->core, &context->sketch, value, &was_one));
    *fault = was_one ? ZS_FAULT_DAMAGED : ZS_FAULT_NO_SKETCH;
    return ZS_OK;
}

zs_status zs_value_outline(zs_context *context, zs_bytes value, zs_outline *outline) {
    static const char *const CONTAINERS[] = {
        [ZS_SMALL] = "SMALL", [ZS_MEDIUM] = "MEDIUM", [ZS_LARGE] = "LARGE"};
    *outline = (zs_outline){0};
    ZS_TRY(zs_text_decode(&context->core, &context->sketch.binary, &value));
    /* No sketch starts with a container's number, since protobuf has no field 0. */
    if (value.size == 0 || value.data[0] < ZS_SMALL || value.data[0] > ZS_LARGE) {
        return ZS_OK;
    }
    *outline = (zs_outline){.is_state = true,
                            .state = value,
                            .container = CONTAINERS[value.data[0]],
                            .has_keys = value.data[0] != ZS_LARGE};
    if (outline->has_keys) {
        zs_load_varint(value.data + 1, value.size - 1, &outline->keys);
    }
    return ZS_OK;
}
