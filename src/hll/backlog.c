/*
 * The list has an entry for each hash, at the highest sparse precision, 25. The table has a cell
 * of one byte for each bucket of precision 24, and so for two sparse indexes: one that ends in 0,
 * the even one, and one that ends in 1. The odd one shows its rank at every precision by that last
 * bit, so only the even one needs a rank:
 *
 *     | odd index seen: 1 bit | 0 | the even index's rank at precision 25, or 0: 6 bits |
 *
 * Whether an index is odd, or a cell is in use, is as random as the hashes. So the loops compute
 * both cases and keep one, where a branch would be mispredicted half of the time.
 */
#include "hll/backlog.h"

#include "base/bytes.h"

enum {
    LIST_LIMIT = 1 << 20,
    TABLE_SIZE = 1 << ZS_MAX_PRECISION,
    ODD_SEEN = 0x80,
    RANK_MASK = 0x3f,
    BATCH = 1024,   /* how many entries or cells are made into hashes at a time */
    LOOK_AHEAD = 32 /* entries, whose cells are fetched into the cache meanwhile */
};

static bool has_table(const zs_backlog *backlog) {
    return backlog->count > backlog->listed;
}

static uint32_t cell_of(uint32_t entry) {
    return entry >> (32 - ZS_MAX_PRECISION);
}

static uint8_t cell_with(unsigned cell, uint32_t entry) {
    const unsigned is_odd = entry >> (32 - ZS_MAX_SPARSE_PRECISION) & 1;
    const unsigned rank = zs_max_rank(ZS_MAX_SPARSE_PRECISION) - (entry & ZS_TAIL_MASK);
    const unsigned even_rank = rank * (1 - is_odd);
    const unsigned odd_seen = (cell & ODD_SEEN) | is_odd * ODD_SEEN;
    return (uint8_t)(odd_seen | ZS_MAX(cell & RANK_MASK, even_rank));
}

static zs_status move_list_to_table(zs_core *core, zs_backlog *backlog) {
    if (!has_table(backlog)) {
        ZS_TRY(zs_buffer_reserve(&backlog->table, TABLE_SIZE, &core->error));
        memset(backlog->table.data, 0, TABLE_SIZE);
    }
    const uint32_t *const list = backlog->list.data;
    uint8_t *const table = backlog->table.data;
    for (size_t i = 0, count = backlog->listed; i < count; i++) {
        __builtin_prefetch(table + cell_of(list[ZS_MIN(i + LOOK_AHEAD, count - 1)]), 1);
        uint8_t *const cell = table + cell_of(list[i]);
        *cell = cell_with(*cell, list[i]);
    }
    backlog->listed = 0;
    return ZS_OK;
}

void zs_backlog_clear(zs_backlog *backlog) {
    backlog->count = 0;
    backlog->listed = 0;
}

zs_status zs_backlog_add(zs_core *core, zs_backlog *backlog, const uint64_t *hashes, size_t count) {
    if (backlog->listed + count > LIST_LIMIT) {
        ZS_TRY(move_list_to_table(core, backlog));
    }
    const size_t size = (backlog->listed + count) * sizeof(uint32_t);
    ZS_TRY(zs_buffer_reserve(&backlog->list, size, &core->error));
    uint32_t *const entries = (uint32_t *)backlog->list.data + backlog->listed;
    for (size_t i = 0; i < count; i++) {
        entries[i] =
            zs_ranked_entry(zs_bucket(hashes[i], ZS_MAX_SPARSE_PRECISION),
                            zs_rank(hashes[i], ZS_MAX_SPARSE_PRECISION), ZS_MAX_SPARSE_PRECISION);
    }
    backlog->listed += count;
    backlog->count += count;
    return ZS_OK;
}

static zs_status drain_list(zs_core *core, const zs_backlog *backlog, zs_union *set) {
    const uint32_t *const list = backlog->list.data;
    uint64_t hashes[BATCH];
    for (size_t done = 0; done < backlog->listed; done += BATCH) {
        const size_t count = ZS_MIN(backlog->listed - done, (size_t)BATCH);
        for (size_t i = 0; i < count; i++) {
            hashes[i] = zs_entry_prefix(list[done + i]);
        }
        ZS_TRY(zs_union_add_hashes(core, set, hashes, count));
    }
    return ZS_OK;
}

/* Lists the cells in use of the batch that starts at `first`, and returns their number. */
static size_t list_used_cells(const uint8_t *table, uint32_t first, uint32_t used[BATCH]) {
    size_t count = 0;
    for (uint32_t cell = first; cell < first + BATCH; cell++) {
        used[count] = cell;
        count += table[cell] != 0;
    }
    return count;
}

/* Writes a hash for each index that the cell has seen, and returns their number. */
static size_t hashes_of_cell(const uint8_t *table, uint32_t cell, uint64_t hashes[2]) {
    const uint64_t bucket = (uint64_t)cell << (64 - ZS_MAX_PRECISION);
    const uint64_t odd_bit = 1ULL << (64 - ZS_MAX_SPARSE_PRECISION);
    const unsigned even_rank = table[cell] & RANK_MASK;
    const size_t has_even = even_rank != 0;
    const size_t has_odd = (table[cell] & ODD_SEEN) != 0;
    hashes[0] = bucket | odd_bit >> even_rank;
    hashes[has_even] = bucket | odd_bit;
    return has_even + has_odd;
}

static zs_status drain_table(zs_core *core, const uint8_t *table, zs_union *set) {
    uint32_t used[BATCH];
    uint64_t hashes[2 * BATCH];
    for (uint32_t first = 0; first < TABLE_SIZE; first += BATCH) {
        const size_t used_count = list_used_cells(table, first, used);
        size_t count = 0;
        for (size_t i = 0; i < used_count; i++) {
            count += hashes_of_cell(table, used[i], hashes + count);
        }
        ZS_TRY(zs_union_add_hashes(core, set, hashes, count));
    }
    return ZS_OK;
}

zs_status zs_backlog_drain(zs_core *core, zs_backlog *backlog, zs_union *set) {
    ZS_TRY(drain_list(core, backlog, set));
    if (has_table(backlog)) {
        ZS_TRY(drain_table(core, backlog->table.data, set));
    }
    zs_backlog_clear(backlog);
    return ZS_OK;
}
