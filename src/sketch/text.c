#include "sketch/text.h"

#include "base/bytes.h"

static bool is_space(uint8_t c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static zs_bytes trimmed(zs_bytes text) {
    while (text.size > 0 && is_space(text.data[0])) {
        text.data++;
        text.size--;
    }
    while (text.size > 0 && is_space(text.data[text.size - 1])) {
        text.size--;
    }
    return text;
}

static bool from_hex(const zs_kernels *kernels, zs_bytes text, uint8_t *bytes, size_t *size) {
    if (text.size >= 2 && text.data[0] == '0' && (text.data[1] == 'x' || text.data[1] == 'X')) {
        text.data += 2;
        text.size -= 2;
    }
    *size = text.size / 2;
    return text.size % 2 == 0 && kernels->decode_hex(text.data, text.size, bytes);
}

static bool from_base64(const zs_kernels *kernels, zs_bytes text, uint8_t *bytes, size_t *size) {
    for (int padding = 0; padding < 2 && text.size > 2 && text.data[text.size - 1] == '=';
         padding++) {
        text.size--;
    }
    const size_t whole = text.size / 4 * 4;
    const size_t rest = text.size % 4;
    uint8_t last_group[4] = {'A', 'A', 'A', 'A'};
    memcpy(last_group, text.data + whole, rest);
    *size = text.size * 3 / 4;
    return rest != 1 && kernels->decode_base64(text.data, whole, bytes) &&
           kernels->decode_base64(last_group, sizeof last_group, bytes + whole / 4 * 3);
}

static bool from_text(const zs_kernels *kernels, zs_bytes text, uint8_t *bytes, size_t *size) {
    return from_hex(kernels, text, bytes, size) || from_base64(kernels, text, bytes, size);
}

zs_status zs_text_decode(zs_core *core, zs_buffer *binary, zs_bytes *value) {
    /* Sketches as BigQuery writes them start with 0x08, and need no further look. */
    if (value->size == 0 || value->data[0] < '\t') {
        return ZS_OK;
    }
    const zs_bytes text = trimmed(*value);
    ZS_TRY(zs_buffer_reserve(binary, text.size / 4 * 3 + 3, &core->error));
    size_t size = 0;
    if (from_text(core->kernels, text, binary->data, &size)) {
        *value = (zs_bytes){binary->data, size};
    }
    return ZS_OK;
}

unsigned zs_text_layers(const zs_kernels *kernels, zs_bytes value) {
    /* The first field of every sketch that BigQuery writes: aggregator type 112. */
    static const uint8_t SKETCH_START[] = {0x08, 0x70};
    enum {
        START_SIZE = 64, /* of each layer, which is enough to leave bytes after the last */
        MAX_LAYERS = 3
    };
    uint8_t decoded[MAX_LAYERS][START_SIZE];
    zs_bytes start = trimmed(value);
    for (unsigned layer = 0; layer < MAX_LAYERS; layer++) {
        const zs_bytes text = {start.data, ZS_MIN(start.size, (size_t)START_SIZE) / 4 * 4};
        start.data = decoded[layer];
        if (!from_text(kernels, text, decoded[layer], &start.size)) {
            break;
        }
        if (start.size >= sizeof SKETCH_START &&
            memcmp(start.data, SKETCH_START, sizeof SKETCH_START) == 0) {
            return layer + 1;
        }
    }
    return 0;
}
