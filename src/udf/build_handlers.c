#include "api/internal.h"
#include "base/bytes.h"
#include "udf/handlers.h"
#include "udf/worker.h"

#include <inttypes.h>

enum {
    DEFAULT_PRECISION = 15 /* BigQuery's. 0 stands for it, since a LowCardinality column sends 0 */
};

static uint64_t hash_of(const udf_argument *id, const udf_value *value) {
    return id->parameter->hashed_as == ZS_TYPE_STRING ? zs_hash_bytes(value->bytes)
                                                      : zs_hash_int64(value->integer);
}

udf_status udf_key(udf_worker *worker) {
    const udf_argument *const id = &worker->arguments[0];
    udf_value value;
    UDF_TRY(udf_read_value(&worker->input, id, &value));
    if (value.null) {
        return ZS_FAIL(&worker->error, UDF_REFUSED,
                       "id is NULL, which is not a user " UDF_UNHELD
                       "; write uniqCombined64StateIf(%u)(%s(assumeNotNull(id)), id IS NOT NULL)",
                       worker->call.k, worker->call.name);
    }
    return udf_write_uint64(&worker->output, zs_state_input(hash_of(id, &value), worker->call.k));
}

static udf_status from_library(udf_worker *worker, zs_status status) {
    return status == ZS_OK
               ? UDF_OK
               : ZS_FAIL(&worker->error, UDF_REFUSED, "%s", zs_error_text(worker->context));
}

static udf_status write_built_sketch(udf_worker *worker) {
    zs_bytes sketch;
    UDF_TRY(from_library(worker, zs_build_finish(worker->context, &sketch)));
    return udf_write_sketch(&worker->output, sketch);
}

static udf_status hold_ids(udf_worker *worker) {
    udf_argument id;
    uint64_t length = 0;
    UDF_TRY(udf_read_array(&worker->input, &worker->arguments[0], &id, &length));
    /* In batches, so that the next id is read while this one's hash is still being multiplied. */
    uint64_t hashes[256];
    while (length > 0) {
        size_t count = 0;
        for (; length > 0 && count < ZS_COUNT_OF(hashes); length--) {
            udf_value value;
            UDF_TRY(udf_read_value(&worker->input, &id, &value));
            if (!value.null) {
                hashes[count++] = hash_of(&id, &value);
            }
        }
        UDF_TRY(from_library(worker, zs_build_hold(worker->context, hashes, count)));
    }
    return UDF_OK;
}

static udf_status read_precision(udf_worker *worker, unsigned *precision) {
    const udf_argument *const argument = &worker->arguments[1];
    udf_value value;
    UDF_TRY(udf_read_value(&worker->input, argument, &value));
    if (value.null) {
        return ZS_FAIL(&worker->error, UDF_REFUSED,
                       "precision is NULL " UDF_UNHELD "; %s, such as assumeNotNull(p)",
                       argument->parameter->remedy);
    }
    const int64_t given = value.integer == 0 ? DEFAULT_PRECISION : value.integer;
    if (given < ZS_MIN_PRECISION || given > ZS_MAX_PRECISION) {
        return ZS_FAIL(&worker->error, UDF_REFUSED, "precision %" PRId64 " is out of range; %s",
                       given, argument->parameter->remedy);
    }
    *precision = (unsigned)given;
    return UDF_OK;
}

udf_status udf_init(udf_worker *worker) {
    unsigned precision = 0;
    zs_build_begin(worker->context);
    UDF_TRY(hold_ids(worker));
    UDF_TRY(read_precision(worker, &precision));
    const int32_t type = worker->arguments[0].parameter->hashed_as;
    UDF_TRY(from_library(worker, zs_build_add_held(worker->context, type, precision)));
    return write_built_sketch(worker);
}

udf_status udf_merge_partial(udf_worker *worker) {
    udf_argument element;
    uint64_t length = 0;
    UDF_TRY(udf_read_array(&worker->input, &worker->arguments[0], &element, &length));
    zs_build_begin(worker->context);
    for (uint64_t i = 0; i < length; i++) {
        udf_value sketch;
        UDF_TRY(udf_read_value(&worker->input, &element, &sketch));
        if (zs_build_merge(worker->context, sketch.bytes) != ZS_OK) {
            return udf_refuse_value(worker, sketch.bytes);
        }
    }
    return write_built_sketch(worker);
}
