#include "base/bytes.h"
#include "state/state.h"

/* With few entries, setting each in the packed bits beats three passes over all buckets. */
static bool has_few_entries(const zs_hll *hll, unsigned k) {
    return hll->form != ZS_HLL_DENSE && hll->entry_count <= zs_bucket_count(k) / 16;
}

/* Reads and writes back the byte after the packed bits. */
static void pack_entries(const zs_kernels *kernels, const zs_hll *hll, unsigned k, uint8_t *packed,
                         uint32_t buckets[ZS_RANKS]) {
    memset(packed, 0, zs_packed_size(k) + 1);
    uint32_t empty = (uint32_t)zs_bucket_count(k);
    uint32_t slots[ZS_SLOT_BATCH];
    for (size_t done = 0; done < hll->entry_count; done += ZS_SLOT_BATCH) {
        const size_t batch = ZS_MIN(hll->entry_count - done, (size_t)ZS_SLOT_BATCH);
        kernels->locate(hll->entries + done, batch, k, slots);
        for (size_t i = 0; i < batch; i++) {
            const uint32_t rank = slots[i] & 0xff;
            const uint32_t bit = (slots[i] >> 8) * 6;
            const uint64_t bits = zs_load(packed + bit / 8, 2);
            const uint32_t old = bits >> bit % 8 & 63;
            if (old == 0) {
                empty--;
            } else if (rank > old) {
                buckets[old]--;
            } else {
                continue;
            }
            buckets[rank]++;
            zs_store(packed + bit / 8, bits ^ (old ^ rank) << bit % 8, 2);
        }
    }
    buckets[0] = empty;
}

zs_status zs_state_encode_large(zs_core *core, const zs_hll *hll, unsigned k, uint8_t *state,
                                size_t *size) {
    uint8_t *const packed = zs_store(state, ZS_LARGE, 1);
    uint32_t buckets[ZS_RANKS] = {0};
    if (has_few_entries(hll, k)) {
        pack_entries(core->kernels, hll, k, packed, buckets);
    } else {
        const uint8_t *registers = NULL;
        ZS_TRY(zs_hll_registers(core, hll, k, &registers));
        core->kernels->pack(registers, zs_bucket_count(k), packed);
        core->kernels->histogram(registers, zs_bucket_count(k), buckets);
    }
    uint8_t *const histogram = packed + zs_packed_size(k);
    memcpy(histogram, buckets, zs_histogram_size(k));
    zs_store(histogram + zs_histogram_size(k), buckets[0], zs_zeros_size(k));
    *size = zs_large_size(k);
    return ZS_OK;
}
