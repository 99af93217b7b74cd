#include "base/bytes.h"
#include "hll/entries.h"
#include "state/key.h"
#include "state/state.h"

#define BAD_STATE(error, k, cause, ...)                                                            \
    ZS_FAIL(error, ZS_BAD_STATE,                                                                   \
            "state is damaged or of another K: " cause                                             \
            "; pass an AggregateFunction(uniqCombined64(%u), UInt64), or use the function for "    \
            "the state's own K",                                                                   \
            __VA_ARGS__, k)

zs_status zs_state_measure(zs_error *error, zs_bytes start, unsigned k, size_t *size) {
    *size = start.size + 1;
    if (start.size == 0) {
        return ZS_OK;
    }
    const unsigned container = start.data[0];
    if (container == ZS_LARGE) {
        *size = zs_large_size(k);
        return ZS_OK;
    }
    if (container != ZS_SMALL && container != ZS_MEDIUM) {
        return BAD_STATE(error, k, "its first byte %u names no container", container);
    }
    uint64_t count = 0;
    const size_t count_size = zs_load_varint(start.data + 1, start.size - 1, &count);
    if (count_size == 0 && start.size <= ZS_VARINT_MAX) {
        return ZS_OK;
    }
    const size_t limit = container == ZS_SMALL ? ZS_SMALL_KEYS : zs_medium_keys(k);
    if (count_size == 0 || count > limit) {
        return BAD_STATE(error, k, "it claims more than the %zu keys that its container holds",
                         limit);
    }
    *size = 1 + count_size + count * ZS_KEY_SIZE;
    return ZS_OK;
}

static zs_evidence evidence_of_ranks(const uint32_t buckets[ZS_RANKS], unsigned first_rank,
                                     unsigned k) {
    const unsigned top = zs_max_rank(k);
    zs_evidence evidence = {.at_top = buckets[top] - (first_rank == top)};
    for (unsigned rank = top - ZS_TELLING_GAP; rank < top; rank++) {
        evidence.below_top += buckets[rank];
    }
    return evidence;
}

static void add_evidence_of_key(zs_evidence *evidence, uint64_t key, bool fits, unsigned k) {
    const uint64_t upper = key >> k; /* its trailing zeros give the rank */
    evidence->fitting += fits && key != 0;
    evidence->misfitting += !fits;
    evidence->at_top += upper == 0 && key != 0;
    evidence->below_top += upper != 0 && upper << (k + ZS_TELLING_GAP) == 0;
}

/* ClickHouse estimates from the counts alone, so they must be those of the registers. */
static zs_status decode_large(zs_core *core, zs_buffer *buffer, const uint8_t *packed, unsigned k,
                              zs_state *state) {
    ZS_TRY(zs_buffer_reserve(buffer, zs_bucket_count(k), &core->error));
    core->kernels->unpack(packed, zs_bucket_count(k), buffer->data);
    uint32_t buckets[ZS_RANKS] = {0};
    core->kernels->histogram(buffer->data, zs_bucket_count(k), buckets);
    for (unsigned rank = zs_max_rank(k) + 1; rank < ZS_RANKS; rank++) {
        if (buckets[rank] != 0) {
            return BAD_STATE(&core->error, k, "rank %u is above %u", rank, zs_max_rank(k));
        }
    }
    const uint8_t *const histogram = packed + zs_packed_size(k);
    if (memcmp(histogram, buckets, zs_histogram_size(k)) != 0 ||
        zs_load(histogram + zs_histogram_size(k), zs_zeros_size(k)) != buckets[0]) {
        return BAD_STATE(&core->error, k, "%s", "its rank counts disagree with its registers");
    }
    zs_hll_set_registers(&state->hll, k, buffer->data);
    state->lineage = zs_lineage_of(evidence_of_ranks(buckets, state->hll.registers[0], k));
    return ZS_OK;
}

static zs_status decode_keys(zs_core *core, zs_buffer *buffer, zs_bytes body, unsigned k,
                             zs_state *state) {
    uint64_t count = 0;
    const uint8_t *const keys = body.data + zs_load_varint(body.data, body.size, &count);
    ZS_TRY(zs_buffer_reserve(buffer, count * sizeof(uint32_t), &core->error));
    uint32_t *const entries = buffer->data;
    zs_evidence evidence = {0};
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = zs_load(keys + i * ZS_KEY_SIZE, ZS_KEY_SIZE);
        const uint64_t prefix = zs_key_prefix(key, k);
        add_evidence_of_key(&evidence, key, zs_key(prefix, k) == key, k);
        entries[i] = zs_entry(prefix, k, k + ZS_SPARSE_EXTRA_BITS);
    }
    state->lineage = zs_lineage_of(evidence);
    state->hll.entries = entries;
    state->hll.entry_count = count;
    state->hll.form = count > 0 ? ZS_HLL_SPARSE : ZS_HLL_BLANK;
    return zs_entries_settle(core, &state->hll);
}

zs_status zs_state_decode(zs_core *core, zs_buffer *buffer, zs_bytes bytes, unsigned k,
                          zs_state *state) {
    *state = (zs_state){.hll = {.form = ZS_HLL_BLANK,
                                .precision = k,
                                .sparse_precision = k + ZS_SPARSE_EXTRA_BITS}};
    if (bytes.size == 0) {
        return ZS_OK;
    }
    size_t size = 0;
    ZS_TRY(zs_state_measure(&core->error, bytes, k, &size));
    if (size != bytes.size) {
        return BAD_STATE(&core->error, k, "it has %zu bytes where %zu are due", bytes.size, size);
    }
    const zs_bytes body = {bytes.data + 1, bytes.size - 1};
    return bytes.data[0] == ZS_LARGE ? decode_large(core, buffer, body.data, k, state)
                                     : decode_keys(core, buffer, body, k, state);
}
