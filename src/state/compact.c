#include "base/bytes.h"
#include "hll/entries.h"
#include "state/key.h"
#include "state/state.h"

/* Writes the distinct keys of ascending entries, among which equal keys are neighbours. Stops at
 * one more than a MEDIUM state holds. */
static size_t write_keys(const uint32_t *entries, size_t entry_count, unsigned k, uint8_t *keys) {
    uint64_t last = UINT64_MAX; /* no key has every bit set */
    size_t count = 0;
    for (size_t i = 0; i < entry_count && count <= zs_medium_keys(k); i++) {
        const uint64_t key = zs_key(zs_entry_prefix(entries[i]), k);
        zs_store(keys + count * ZS_KEY_SIZE, key, ZS_KEY_SIZE);
        count += key != last;
        last = key;
    }
    return count;
}

static uint8_t *write_header(uint8_t *state, size_t count) {
    return zs_store_varint(zs_store(state, count <= ZS_SMALL_KEYS ? ZS_SMALL : ZS_MEDIUM, 1),
                           count);
}

/* A smaller sparse precision lacks bits of the keys, and users would count twice in a merge. */
static bool has_keys(const zs_hll *hll, unsigned k) {
    return zs_hll_is_empty(hll) ||
           (hll->form == ZS_HLL_SPARSE && hll->sparse_precision >= k + ZS_SPARSE_EXTRA_BITS);
}

/* Whether the first entries of a long list already show too many keys, which spares its sort. */
static bool starts_too_long(const zs_hll *hll, unsigned k, uint8_t *scratch) {
    return hll->ascending > zs_medium_keys(k) &&
           write_keys(hll->entries, hll->ascending, k, scratch) > zs_medium_keys(k);
}

/* Keys go in the order of their hashes, so that equal sets give equal bytes. */
zs_status zs_state_encode_compact(zs_core *core, zs_hll *hll, unsigned k, uint8_t *state,
                                  size_t *size) {
    if (!has_keys(hll, k) || starts_too_long(hll, k, state)) {
        return zs_state_encode_large(core, hll, k, state, size);
    }
    ZS_TRY(zs_entries_sort(core, hll));
    /* The header's size depends on the count of keys, which is nearly always that of entries. */
    uint8_t *const written = write_header(state, ZS_MIN(hll->entry_count, zs_medium_keys(k)));
    const size_t count = write_keys(hll->entries, hll->entry_count, k, written);
    if (count > zs_medium_keys(k)) {
        return zs_state_encode_large(core, hll, k, state, size);
    }
    uint8_t *const keys = write_header(state, count);
    if (keys != written) {
        memmove(keys, written, count * ZS_KEY_SIZE);
    }
    *size = (size_t)(keys - state) + count * ZS_KEY_SIZE;
    return ZS_OK;
}
