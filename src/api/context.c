#include "api/context.h"

#include "base/bytes.h"

#include <stdlib.h>

static void for_each_buffer(zs_context *context, void (*action)(zs_buffer *)) {
    zs_buffer *const buffers[] = {
        &context->core.registers,      &context->core.spare,        &context->sketch.binary,
        &context->sketch.arena,        &context->sketch.entries,    &context->sketch.list,
        &context->sketch.encoded,      &context->decoded_state,     &context->audited_state,
        &context->build.set.registers, &context->build.set.entries, &context->build.held.list,
        &context->build.held.table,
    };
    for (size_t i = 0; i < ZS_COUNT_OF(buffers); i++) {
        action(buffers[i]);
    }
}

zs_context *zs_context_new(void) {
    zs_context *const context = calloc(1, sizeof *context);
    if (context != NULL) {
        context->core.kernels = zs_kernels_at(0);
        zs_build_begin(context);
    }
    return context;
}

void zs_context_free(zs_context *context) {
    if (context != NULL) {
        for_each_buffer(context, zs_buffer_free);
        free(context);
    }
}

void zs_context_trim(zs_context *context) {
    zs_build_begin(context);
    for_each_buffer(context, zs_buffer_trim);
}

const char *zs_error_text(const zs_context *context) {
    return context->core.error.text;
}

const char *zs_context_kernels(const zs_context *context) {
    return context->core.kernels->name;
}

zs_status zs_context_use_kernels(zs_context *context, const char *name) {
    for (size_t i = 0; zs_kernels_at(i) != NULL; i++) {
        if (strcmp(zs_kernels_at(i)->name, name) == 0) {
            context->core.kernels = zs_kernels_at(i);
            return ZS_OK;
        }
    }
    return ZS_FAIL(&context->core.error, ZS_BAD_ARGUMENT,
                   "this CPU and build have no kernels named '%.40s'; the fastest here are '%s'",
                   name, zs_kernels_at(0)->name);
}
