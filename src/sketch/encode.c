#include "sketch/envelope.h"
#include "sketch/sketch.h"
#include "sketch/sparse.h"

/* protobuf-c has one type for the bytes that it reads and those that it owns. */
static ProtobufCBinaryData lend(const uint8_t *data, size_t size) {
    const union {
        const uint8_t *given;
        uint8_t *taken;
    } pointer = {data};
    return (ProtobufCBinaryData){size, pointer.taken};
}

static zs_status encode_data(zs_core *core, zs_buffer *buffer, const zs_hll *hll,
                             Zs__Wire__Payload *payload) {
    if (hll->form != ZS_HLL_DENSE) {
        zs_bytes list = {0};
        ZS_TRY(zs_sparse_encode(core, buffer, hll, &list));
        if (list.size < zs_sparse_limit(hll->precision)) {
            payload->has_sparse_size = hll->form == ZS_HLL_SPARSE;
            payload->sparse_size = (int64_t)hll->entry_count;
            payload->has_sparse_data = hll->sparse_precision != ZS_NO_SPARSE_MODE;
            payload->sparse_data = lend(list.data, list.size);
            return ZS_OK;
        }
    }
    const uint8_t *registers = NULL;
    ZS_TRY(zs_hll_registers(core, hll, hll->precision, &registers));
    payload->has_dense_data = true;
    payload->dense_data = lend(registers, zs_bucket_count(hll->precision));
    return ZS_OK;
}

zs_status zs_sketch_encode(zs_core *core, zs_sketch_buffers *buffers, const zs_sketch *sketch,
                           zs_bytes *encoded) {
    Zs__Wire__Payload payload = ZS__WIRE__PAYLOAD__INIT;
    payload.has_precision = true;
    payload.precision = sketch->hll.precision;
    payload.has_sparse_precision = sketch->hll.sparse_precision != ZS_NO_SPARSE_MODE;
    payload.sparse_precision = sketch->hll.sparse_precision;
    ZS_TRY(encode_data(core, &buffers->list, &sketch->hll, &payload));

    Zs__Wire__Payload *payloads[] = {&payload};
    Zs__Wire__Sketch message = ZS__WIRE__SKETCH__INIT;
    message.has_aggregator_type = true;
    message.aggregator_type = ZS_AGGREGATOR_HLL;
    message.has_num_values = true;
    message.num_values = sketch->num_values;
    message.has_encoding_version = true;
    message.encoding_version = ZS_ENCODING_VERSION;
    message.has_value_type = sketch->value_type != ZS_TYPE_ABSENT;
    message.value_type = sketch->value_type;
    message.n_payload = 1;
    message.payload = payloads;
    return zs_envelope_pack(core, &buffers->encoded, &message, encoded);
}
