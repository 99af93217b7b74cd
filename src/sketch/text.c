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

/* Fewer would not do: the base64 of the first field alone is "CHA", with which words begin. */
bool zs_starts_as_sketch(zs_bytes bytes) {
    static const uint8_t TYPE_112_THEN_NUM_VALUES[] = {0x08, 0x70, 0x10};
    static const uint8_t ENCODING_VERSION_2[] = {0x18, 0x02};
    size_t at = sizeof TYPE_112_THEN_NUM_VALUES;
    if (bytes.size < at || memcmp(bytes.data, TYPE_112_THEN_NUM_VALUES, at) != 0) {
        return false;
    }
    while (at < bytes.size && bytes.data[at] >= 0x80) {
        at++;
    }
    at++;
    return bytes.size >= at + sizeof ENCODING_VERSION_2 &&
           memcmp(bytes.data + at, ENCODING_VERSION_2, sizeof ENCODING_VERSION_2) == 0;
}

unsigned zs_text_layers(const zs_kernels *kernels, zs_bytes value) {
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
        if (zs_starts_as_sketch(start)) {
            return layer + 1;
        }
    }
    return 0;
}
