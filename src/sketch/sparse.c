#include "sketch/sparse.h"

#include "base/bytes.h"
#include "sketch/sketch.h"

enum {
    RANK_BITS = 6,
    MAX_VALUE_BYTES = 5
};

static uint32_t flag_of(const zs_hll *hll) {
    return 1U << ZS_MAX(hll->sparse_precision, hll->precision + RANK_BITS);
}

/* Turns the flagged values at the end into entries, and leaves the number of the others.
 * Only the precisions of `hll` are read, here and for the unflagged values. */
static zs_status decode_flagged(zs_core *core, const zs_hll *hll, uint32_t *values, size_t count,
                                size_t *unflagged) {
    const unsigned sparse_precision = hll->sparse_precision;
    const unsigned extra_bits = sparse_precision - hll->precision;
    const size_t buckets = zs_bucket_count(hll->precision);
    const uint32_t flag = flag_of(hll);
    size_t i = count;
    for (; i > 0 && values[i - 1] >= flag; i--) {
        const uint32_t bucket = (values[i - 1] - flag) >> RANK_BITS;
        const unsigned rank = values[i - 1] % (1 << RANK_BITS);
        if (bucket >= buckets) {
            return ZS_DAMAGED(core, "sparse value %u is out of range", values[i - 1]);
        }
        if (rank < 1 || rank > zs_max_rank(sparse_precision)) {
            return ZS_DAMAGED(core, "sparse rank %u is out of range 1 to %u", rank,
                              zs_max_rank(sparse_precision));
        }
        values[i - 1] = zs_ranked_entry(bucket << extra_bits, rank, sparse_precision);
    }
    *unflagged = i;
    return ZS_OK;
}

static zs_status decode_unflagged(zs_core *core, const zs_hll *hll, uint32_t *values,
                                  size_t count) {
    if (count > 0 && values[count - 1] >= zs_bucket_count(hll->sparse_precision)) {
        return ZS_DAMAGED(core, "sparse value %u is out of range", values[count - 1]);
    }
    const unsigned shift = 32 - hll->sparse_precision;
    const uint32_t extra_mask = (1U << (hll->sparse_precision - hll->precision)) - 1;
    uint32_t borrows = 0; /* the top bit is set if any value's extra bits are all zero */
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        borrows |= (values[i] & extra_mask) - 1;
        values[i] <<= shift;
    }
    if (borrows >> 31 != 0) {
        return ZS_DAMAGED(core, "%s", "an unflagged sparse value's low bits are all zero");
    }
    return ZS_OK;
}

zs_status zs_sparse_decode(zs_core *core, zs_buffer *buffer, zs_bytes list, zs_hll *hll) {
    /* Writers go dense well before this, and it bounds the memory for the entries. */
    if (list.size > zs_bucket_count(ZS_MAX_PRECISION)) {
        return ZS_DAMAGED(core, "its sparse list of %zu bytes is longer than any dense sketch",
                          list.size);
    }
    if (list.data[list.size - 1] >= 0x80) {
        return ZS_DAMAGED(core, "%s", "its sparse list ends inside a varint");
    }
    ZS_TRY(zs_buffer_reserve(buffer, list.size * sizeof *hll->entries, &core->error));
    uint32_t *const values = buffer->data;
    size_t count = 0;
    if (!core->kernels->sum_varints(list.data, list.size, values, &count)) {
        return ZS_DAMAGED(core, "%s", "a sparse value is out of range, beyond 31 bits");
    }
    size_t unflagged = 0;
    ZS_TRY(decode_flagged(core, hll, values, count, &unflagged));
    ZS_TRY(decode_unflagged(core, hll, values, unflagged));
    hll->form = ZS_HLL_SPARSE;
    hll->entries = values;
    hll->entry_count = count;
    hll->ascending = unflagged;
    return ZS_OK;
}

/* Writes 4 bytes or more whatever the varint's size, with no branch on the usual sizes. */
static uint8_t *store_difference(uint8_t *out, uint32_t difference) {
    if (difference >> 21 != 0) {
        return zs_store_varint(out, difference);
    }
    const uint32_t second = difference >> 7 != 0;
    const uint32_t third = difference >> 14 != 0;
    const uint32_t digits =
        (difference & 0x7f) | (difference << 1 & 0x7f00) | (difference << 2 & 0x7f0000);
    zs_store(out, digits | second << 7 | third << 15, 4);
    return out + 1 + second + third;
}

zs_status zs_sparse_encode(zs_core *core, zs_buffer *buffer, const zs_hll *hll, zs_bytes *list) {
    ZS_TRY(zs_buffer_reserve(buffer, hll->entry_count * MAX_VALUE_BYTES, &core->error));
    ZS_TRY(zs_buffer_reserve(&core->spare, hll->entry_count * sizeof(uint32_t), &core->error));
    const unsigned precision = hll->precision;
    const unsigned sparse_precision = hll->sparse_precision;
    const uint32_t *const entries = hll->entries;
    uint32_t *const flagged = core->spare.data;
    size_t flagged_count = 0;
    uint8_t *out = buffer->data;
    uint32_t last = 0;
    for (size_t i = 0, count = hll->entry_count; i < count; i++) {
        const uint32_t index = entries[i] >> (32 - sparse_precision);
        if (index << (32 - sparse_precision) << precision == 0) {
            flagged[flagged_count++] = entries[i];
        } else {
            out = store_difference(out, index - last);
            last = index;
        }
    }
    for (size_t i = 0; i < flagged_count; i++) {
        const uint64_t prefix = zs_entry_prefix(flagged[i]);
        const uint32_t value = flag_of(hll) | zs_bucket(prefix, precision) << RANK_BITS |
                               zs_rank(prefix, sparse_precision);
        out = store_difference(out, value - last);
        last = value;
    }
    *list = (zs_bytes){buffer->data, (size_t)(out - (uint8_t *)buffer->data)};
    return ZS_OK;
}
