/* Every check that a sketch must pass. Later code relies on them and checks nothing again. */
#include "sketch/envelope.h"
#include "sketch/sketch.h"
#include "sketch/sparse.h"
#include "sketch/text.h"

#include <inttypes.h>

static zs_status check_envelope(zs_core *core, const Zs__Wire__Sketch *message) {
    if (message->aggregator_type != ZS_AGGREGATOR_HLL) {
        return ZS_FAIL(&core->error, ZS_BAD_SKETCH,
                       "value is not an HLL++ sketch: its aggregator type is %" PRId64
                       ", not 112; pass a result of HLL_COUNT.INIT or HLL_COUNT.MERGE_PARTIAL",
                       message->aggregator_type);
    }
    if (message->encoding_version != ZS_ENCODING_VERSION) {
        return ZS_FAIL(&core->error, ZS_BAD_SKETCH,
                       "sketch has encoding version %" PRId64
                       "%s, and only version 2 is read; build it again with HLL_COUNT.INIT",
                       message->encoding_version,
                       message->has_encoding_version ? "" : " (the default)");
    }
    if (message->n_payload == 0) {
        return ZS_DAMAGED(core, "%s", "field 112, which holds the HLL++ state, is missing");
    }
    if (message->n_payload > 1) {
        return ZS_FAIL(&core->error, ZS_BAD_SKETCH,
                       "value is several sketches joined together: field 112 occurs %zu times; "
                       "pass one sketch per value, or merge them with zetasketch_merge_partial",
                       message->n_payload);
    }
    if (message->num_values < 0) {
        return ZS_DAMAGED(core, "num_values %" PRId64 " is negative", message->num_values);
    }
    return ZS_OK;
}

static zs_status decode_precisions(zs_core *core, const Zs__Wire__Payload *payload, zs_hll *hll) {
    const int64_t precision = payload->precision;
    const int64_t sparse_precision = payload->sparse_precision;
    if (precision < ZS_MIN_PRECISION || precision > ZS_MAX_PRECISION) {
        return ZS_DAMAGED(core, "precision %" PRId64 " is out of range 4 to 24", precision);
    }
    const bool sparse_mode = sparse_precision != ZS_NO_SPARSE_MODE || payload->sparse_data.len > 0;
    if (sparse_mode &&
        (sparse_precision < precision || sparse_precision > ZS_MAX_SPARSE_PRECISION)) {
        return ZS_DAMAGED(core, "sparse precision %" PRId64 " is out of range %" PRId64 " to 25",
                          sparse_precision, precision);
    }
    hll->form = ZS_HLL_BLANK;
    hll->precision = (unsigned)precision;
    hll->sparse_precision = (unsigned)sparse_precision;
    return ZS_OK;
}

static zs_status decode_sparse(zs_core *core, zs_buffer *buffer, const Zs__Wire__Payload *payload,
                               zs_hll *hll) {
    const zs_bytes list = {payload->sparse_data.data, payload->sparse_data.len};
    if (list.size > 0) {
        ZS_TRY(zs_sparse_decode(core, buffer, list, hll));
    }
    if (payload->sparse_size != (int64_t)hll->entry_count) {
        return ZS_DAMAGED(core, "sparse_size %" PRId64 " disagrees with the list's %zu values",
                          payload->sparse_size, hll->entry_count);
    }
    return ZS_OK;
}

/* Any sparse entries beside the registers become part of them. */
static zs_status decode_dense(zs_core *core, ProtobufCBinaryData dense, zs_hll *hll) {
    if (dense.len != zs_bucket_count(hll->precision)) {
        return ZS_DAMAGED(core, "dense length %zu is not 2^%u", dense.len, hll->precision);
    }
    const unsigned highest = core->kernels->highest(dense.data, dense.len);
    if (highest > zs_max_rank(hll->precision)) {
        return ZS_DAMAGED(core, "dense rank %u is above %u, the highest at precision %u", highest,
                          zs_max_rank(hll->precision), hll->precision);
    }
    zs_registers_raise(core->kernels, dense.data, hll->precision, hll->entries, hll->entry_count);
    zs_hll_set_registers(hll, hll->precision, dense.data);
    return ZS_OK;
}

static zs_status decode_message(zs_core *core, zs_sketch_buffers *buffers, zs_bytes bytes,
                                zs_sketch *sketch) {
    Zs__Wire__Sketch *message = NULL;
    ZS_TRY(zs_envelope_unpack(core, &buffers->arena, bytes, &message));
    ZS_TRY(check_envelope(core, message));
    sketch->value_type = message->value_type;
    sketch->num_values = message->num_values;

    const Zs__Wire__Payload *const payload = message->payload[0];
    ZS_TRY(decode_precisions(core, payload, &sketch->hll));
    ZS_TRY(decode_sparse(core, &buffers->entries, payload, &sketch->hll));
    if (payload->dense_data.len > 0) {
        ZS_TRY(decode_dense(core, payload->dense_data, &sketch->hll));
    }
    if (sketch->num_values > 0 && zs_hll_is_empty(&sketch->hll)) {
        return ZS_DAMAGED(core, "num_values is %" PRId64 " but there are no registers set",
                          sketch->num_values);
    }
    return ZS_OK;
}

zs_status zs_sketch_decode(zs_core *core, zs_sketch_buffers *buffers, zs_bytes value,
                           zs_sketch *sketch) {
    *sketch = (zs_sketch){.hll.form = ZS_HLL_ABSENT};
    zs_bytes bytes = value;
    ZS_TRY(zs_text_decode(core, &buffers->binary, &bytes));
    if (bytes.size == 0) {
        return ZS_OK;
    }
    const zs_status status = decode_message(core, buffers, bytes, sketch);
    const unsigned layers = status == ZS_BAD_SKETCH ? zs_text_layers(core->kernels, value) : 0;
    if (layers > 1) {
        return ZS_FAIL(&core->error, ZS_BAD_SKETCH,
                       "sketch was encoded %s, as by TO_BASE64 in an export that encodes BYTES "
                       "itself; export the BYTES column as it is, or undo each encoding but one "
                       "with base64Decode or unhex",
                       layers == 2 ? "twice" : "three times");
    }
    return status;
}

zs_status zs_sketch_was_one(zs_core *core, zs_sketch_buffers *buffers, zs_bytes value,
                            bool *was_one) {
    *was_one = zs_starts_as_sketch(value) || zs_text_layers(core->kernels, value) > 0;
    if (*was_one) {
        return ZS_OK;
    }
    /* Another writer may order the fields differently. */
    Zs__Wire__Sketch *message = NULL;
    ZS_TRY(zs_text_decode(core, &buffers->binary, &value));
    const zs_status status = zs_envelope_unpack(core, &buffers->arena, value, &message);
    *was_one =
        status == ZS_OK && message->aggregator_type == ZS_AGGREGATOR_HLL && message->n_payload > 0;
    return status == ZS_BAD_SKETCH ? ZS_OK : status;
}
