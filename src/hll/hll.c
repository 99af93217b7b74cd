#include "hll/hll.h"

#include "base/bytes.h"

bool zs_hll_is_empty(const zs_hll *hll) {
    if (hll->form != ZS_HLL_DENSE) {
        return hll->form != ZS_HLL_SPARSE;
    }
    for (size_t i = 0; i < zs_bucket_count(hll->precision); i += 8) {
        if (zs_load(hll->registers + i, 8) != 0) {
            return false;
        }
    }
    return true;
}

void zs_registers_raise(const zs_kernels *kernels, uint8_t *registers, unsigned precision,
                        const uint32_t *entries, size_t count) {
    uint32_t slots[ZS_SLOT_BATCH];
    for (size_t done = 0; done < count; done += ZS_SLOT_BATCH) {
        const size_t batch = ZS_MIN(count - done, (size_t)ZS_SLOT_BATCH);
        kernels->locate(entries + done, batch, precision, slots);
#pragma GCC unroll 4
        for (size_t i = 0; i < batch; i++) {
            const uint8_t rank = (uint8_t)slots[i];
            uint8_t *const bucket = registers + (slots[i] >> 8);
            *bucket = ZS_MAX(*bucket, rank);
        }
    }
}

/* Among ascending entries a bucket's first has its highest rank. So going backwards over empty
 * registers, each entry can be stored with no look at what is there. */
static void set_from_ascending(const zs_kernels *kernels, uint8_t *registers, unsigned precision,
                               const uint32_t *entries, size_t count) {
    uint32_t slots[ZS_SLOT_BATCH];
    while (count > 0) {
        const size_t batch = ZS_MIN(count, (size_t)ZS_SLOT_BATCH);
        count -= batch;
        kernels->locate(entries + count, batch, precision, slots);
#pragma GCC unroll 8
        for (size_t i = batch; i > 0; i--) {
            registers[slots[i - 1] >> 8] = (uint8_t)slots[i - 1];
        }
    }
}

/* Folds piece by piece, so that the steps between the two precisions stay in the cache.
 * No piece writes past its own input, so `folded` may be the registers themselves. */
static void fold(const zs_kernels *kernels, const zs_hll *hll, unsigned precision,
                 uint8_t *folded) {
    const unsigned steps = hll->precision - precision;
    const size_t total = zs_bucket_count(hll->precision);
    const size_t piece = ZS_MIN(total, zs_bucket_count(ZS_MAX(steps, 14U)));
    for (size_t done = 0; done < total; done += piece) {
        uint8_t *const out = folded + (done >> steps);
        const uint8_t *in = hll->registers + done;
        for (unsigned step = 1; step <= steps; step++) {
            kernels->halve(in, piece >> step, out);
            in = out;
        }
    }
}

zs_status zs_hll_write_registers(zs_core *core, const zs_hll *hll, unsigned precision,
                                 zs_buffer *buffer) {
    if (hll->form == ZS_HLL_DENSE) {
        /* The first step needs half of its input's size, of which it touches little. So a buffer
         * that holds the input has room, and stays where it is. */
        ZS_TRY(zs_buffer_reserve(buffer, zs_bucket_count(hll->precision - 1), &core->error));
        fold(core->kernels, hll, precision, buffer->data);
        return ZS_OK;
    }
    ZS_TRY(zs_buffer_reserve(buffer, zs_bucket_count(precision), &core->error));
    memset(buffer->data, 0, zs_bucket_count(precision));
    if (hll->form == ZS_HLL_SPARSE) {
        set_from_ascending(core->kernels, buffer->data, precision, hll->entries, hll->ascending);
        zs_registers_raise(core->kernels, buffer->data, precision, hll->entries + hll->ascending,
                           hll->entry_count - hll->ascending);
    }
    return ZS_OK;
}

zs_status zs_hll_registers(zs_core *core, const zs_hll *hll, unsigned precision,
                           const uint8_t **registers) {
    if (hll->form == ZS_HLL_DENSE && hll->precision == precision) {
        *registers = hll->registers;
        return ZS_OK;
    }
    ZS_TRY(zs_hll_write_registers(core, hll, precision, &core->registers));
    *registers = core->registers.data;
    return ZS_OK;
}

zs_status zs_hll_histogram(zs_core *core, const zs_hll *hll, uint32_t buckets[ZS_RANKS]) {
    const uint8_t *registers = NULL;
    ZS_TRY(zs_hll_registers(core, hll, hll->precision, &registers));
    memset(buckets, 0, ZS_RANKS * sizeof *buckets);
    core->kernels->histogram(registers, zs_bucket_count(hll->precision), buckets);
    return ZS_OK;
}
