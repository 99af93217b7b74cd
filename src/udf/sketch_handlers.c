#include "api/internal.h"
#include "base/bytes.h"
#include "udf/handlers.h"
#include "udf/worker.h"

#include <stdio.h>

/* As opposed to a failure of the worker, which no function may hide. */
static bool is_bad_row(zs_status status) {
    return status == ZS_BAD_SKETCH || status == ZS_TOO_COARSE;
}

static void note_emptied(udf_worker *worker, zs_bytes sketch) {
    if (worker->emptied++ == 0) {
        udf_refuse_value(worker, sketch);
        udf_log(worker, "gave the empty state for a bad row, the first of this process: %s",
                worker->error.text);
    }
}

udf_status udf_to_state(udf_worker *worker) {
    const udf_function *const function = worker->call.function;
    const unsigned k = worker->call.k;
    udf_value sketch;
    UDF_TRY(udf_read_value(&worker->input, &worker->arguments[0], &sketch));

    const size_t capacity = zs_state_capacity(k);
    uint8_t *state = NULL;
    size_t size = 0;
    UDF_TRY(udf_begin_row(&worker->output, capacity, &state));
    zs_status status = zs_sketch_to_state(worker->context, sketch.bytes, k, function->form, state,
                                          capacity, &size);
    if (is_bad_row(status) && function->or_empty) {
        note_emptied(worker, sketch.bytes);
        const zs_bytes none = {0};
        status =
            zs_sketch_to_state(worker->context, none, k, function->form, state, capacity, &size);
    }
    if (status != ZS_OK) {
        return udf_refuse_value(worker, sketch.bytes);
    }
    udf_end_row(&worker->output, state + size);
    return UDF_OK;
}

udf_status udf_error(udf_worker *worker) {
    udf_value sketch;
    UDF_TRY(udf_read_value(&worker->input, &worker->arguments[0], &sketch));
    const zs_status status = zs_sketch_check(worker->context, sketch.bytes, worker->call.k);
    if (status != ZS_OK && !is_bad_row(status)) {
        return udf_refuse_value(worker, sketch.bytes);
    }
    return udf_write_text(&worker->output, status == ZS_OK ? "" : zs_error_text(worker->context));
}

/* BigQuery's name for it, or else its number; '' if none is recorded. */
static uint8_t *store_value_type(uint8_t *row, int32_t type) {
    char number[16] = "";
    const char *const name = zs_type_name(type);
    if (name == NULL && type != ZS_TYPE_ABSENT) {
        snprintf(number, sizeof number, "%d", type);
    }
    return udf_store_string(row, udf_bytes_of(name != NULL ? name : number));
}

udf_status udf_info(udf_worker *worker) {
    static const char *const REPRESENTATIONS[] = {
        [ZS_EMPTY] = "empty", [ZS_SPARSE] = "sparse", [ZS_DENSE] = "dense"};
    udf_value sketch;
    UDF_TRY(udf_read_value(&worker->input, &worker->arguments[0], &sketch));
    zs_sketch_info info;
    if (zs_sketch_describe(worker->context, sketch.bytes, &info) != ZS_OK) {
        return udf_refuse_value(worker, sketch.bytes);
    }
    uint8_t *row = NULL;
    UDF_TRY(udf_begin_row(&worker->output, 64, &row)); /* two short names and three numbers */
    row = zs_store(row, info.precision, 1);
    row = zs_store(row, info.sparse_precision, 1);
    row = store_value_type(row, info.value_type);
    row = udf_store_string(row, udf_bytes_of(REPRESENTATIONS[info.representation]));
    udf_end_row(&worker->output, zs_store(row, (uint64_t)info.num_values, 8));
    return UDF_OK;
}

udf_status udf_extract(udf_worker *worker) {
    udf_value sketch;
    UDF_TRY(udf_read_value(&worker->input, &worker->arguments[0], &sketch));
    uint64_t estimate = 0;
    if (zs_sketch_estimate(worker->context, sketch.bytes, &estimate) != ZS_OK) {
        return udf_refuse_value(worker, sketch.bytes);
    }
    return udf_write_uint64(&worker->output, estimate);
}

udf_status udf_audit(udf_worker *worker) {
    udf_value k;
    udf_value sketch;
    UDF_TRY(udf_read_value(&worker->input, &worker->arguments[0], &k));
    UDF_TRY(udf_read_value(&worker->input, &worker->arguments[1], &sketch));
    if (k.integer < ZS_MIN_K || k.integer > ZS_MAX_K) {
        return ZS_FAIL(&worker->error, UDF_REFUSED, "k is out of range; %s",
                       worker->arguments[0].parameter->remedy);
    }
    zs_audit audit;
    const zs_status status =
        zs_sketch_audit(worker->context, sketch.bytes, (unsigned)k.integer, &audit);
    if (status != ZS_OK && !is_bad_row(status)) {
        return udf_refuse_value(worker, sketch.bytes);
    }
    const zs_bytes error = udf_bytes_of(status == ZS_OK ? "" : zs_error_text(worker->context));
    uint8_t *row = NULL;
    UDF_TRY(udf_begin_row(&worker->output, error.size + 64, &row));
    row = udf_store_string(row, error);
    row = zs_store(row, audit.precision, 1);
    row = store_value_type(row, audit.value_type);
    row = zs_store(row, audit.estimate, 8);
    row = zs_store(row, audit.state_size, 4);
    udf_end_row(&worker->output, zs_store(row, audit.digest, 8));
    return UDF_OK;
}

udf_status udf_fault(udf_worker *worker) {
    udf_value value;
    UDF_TRY(udf_read_value(&worker->input, &worker->arguments[0], &value));
    zs_fault fault = ZS_FAULT_NONE;
    if (zs_value_fault(worker->context, value.bytes, &fault) != ZS_OK) {
        return udf_refuse_value(worker, value.bytes);
    }
    return udf_write_uint64(&worker->output, fault);
}
