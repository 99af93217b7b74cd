#include "base/bytes.h"
#include "udf/handlers.h"
#include "udf/worker.h"

udf_status udf_count(udf_worker *worker) {
    udf_value state;
    UDF_TRY(udf_read_value(&worker->input, &worker->arguments[0], &state));
    uint64_t estimate = 0;
    if (zs_state_estimate(worker->context, state.bytes, worker->call.k, &estimate) != ZS_OK) {
        return udf_refuse_value(worker, state.bytes);
    }
    return udf_write_uint64(&worker->output, estimate);
}

/* Keeps bytes from the input's window, which the next read may move. */
static udf_status hold(udf_worker *worker, zs_bytes *bytes) {
    if (bytes->size > 0) {
        UDF_TRY(udf_status_of(zs_buffer_reserve(&worker->held, bytes->size, &worker->error)));
        zs_copy(worker->held.data, bytes->data, bytes->size);
        bytes->data = worker->held.data;
    }
    return UDF_OK;
}

static udf_status read_value_type(udf_worker *worker, int32_t *type) {
    udf_value name;
    UDF_TRY(udf_read_value(&worker->input, &worker->arguments[1], &name));
    *type = zs_type_named(name.bytes);
    if (*type == ZS_TYPE_ABSENT) {
        const zs_bytes shown = name.null ? udf_bytes_of("NULL") : name.bytes;
        return ZS_FAIL(&worker->error, UDF_REFUSED,
                       "unknown type name '%.*s'%s; pass the type that BigQuery hashed: 'INT64', "
                       "'STRING', 'BYTES', 'NUMERIC' or 'BIGNUMERIC', as a plain String",
                       (int)ZS_MIN(shown.size, 40U), (const char *)shown.data,
                       name.bytes.size == 0 ? " " UDF_UNHELD : "");
    }
    return UDF_OK;
}

udf_status udf_to_sketch(udf_worker *worker) {
    udf_value state;
    UDF_TRY(udf_read_value(&worker->input, &worker->arguments[0], &state));
    UDF_TRY(hold(worker, &state.bytes));
    int32_t type = ZS_TYPE_ABSENT;
    UDF_TRY(read_value_type(worker, &type));
    zs_bytes sketch;
    if (zs_state_to_sketch(worker->context, state.bytes, worker->call.k, type, &sketch) != ZS_OK) {
        return udf_refuse_value(worker, state.bytes);
    }
    return udf_write_sketch(&worker->output, sketch);
}
