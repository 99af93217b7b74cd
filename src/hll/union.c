#include "hll/union.h"

#include "base/bytes.h"
#include "hll/entries.h"

/* New entries wait unsorted until there are as many as settled ones, and at least this many. Most
 * unions end or turn dense before then, and so sort once or never. */
static size_t least_waiting(unsigned precision) {
    return zs_bucket_count(ZS_MAX(12U, ZS_MIN(precision, 15U)));
}

void zs_union_begin(zs_union *set) {
    set->hll = (zs_hll){
        .precision = ZS_MAX_PRECISION, .sparse_precision = ZS_MAX_SPARSE_PRECISION, .empty = true};
    set->settle_at = least_waiting(ZS_MAX_PRECISION);
}

/* Replaces the contents with their registers at a precision. */
static zs_status make_dense(zs_core *core, zs_union *set, unsigned precision) {
    zs_hll *const hll = &set->hll;
    if (hll->registers != NULL && hll->precision == precision) {
        return ZS_OK;
    }
    const uint8_t *registers = NULL;
    ZS_TRY(zs_hll_registers(core, hll, precision, &registers));
    /* The result is in the core's buffer, which is taken over rather than copied. */
    const zs_buffer old = set->registers;
    set->registers = core->registers;
    core->registers = old;
    hll->registers = registers;
    hll->precision = precision;
    hll->entry_count = 0;
    hll->ascending = 0;
    return ZS_OK;
}

/* Cuts entries down to what the precisions keep of them. `to` may be `from`. */
static void coarsen(const uint32_t *from, size_t count, unsigned precision,
                    unsigned sparse_precision, uint32_t *to) {
    for (size_t i = 0; i < count; i++) {
        to[i] = zs_entry(zs_entry_prefix(from[i]), precision, sparse_precision);
    }
}

zs_status zs_union_lower(zs_core *core, zs_union *set, unsigned precision,
                         unsigned sparse_precision) {
    zs_hll *const hll = &set->hll;
    precision = ZS_MIN(precision, hll->precision);
    sparse_precision = ZS_MIN(sparse_precision, hll->sparse_precision);
    if (precision == hll->precision && sparse_precision == hll->sparse_precision) {
        return ZS_OK;
    }
    if (hll->registers != NULL || (sparse_precision == 0 && !hll->empty)) {
        ZS_TRY(make_dense(core, set, precision));
    } else if (sparse_precision != 0) {
        coarsen(hll->entries, hll->entry_count, precision, sparse_precision, hll->entries);
    }
    set->settle_at = ZS_MIN(set->settle_at, hll->entry_count + least_waiting(precision));
    hll->ascending = 0;
    hll->precision = precision;
    hll->sparse_precision = sparse_precision;
    return ZS_OK;
}

zs_status zs_union_settle(zs_core *core, zs_union *set) {
    zs_hll *const hll = &set->hll;
    ZS_TRY(zs_entries_settle(core, hll));
    /* An entry takes at least a byte, so from here on a sparse list is sure to be too long. The
     * count never falls as input is added, which keeps the outcome free of the input's order. */
    if (hll->entry_count >= zs_sparse_limit(hll->precision)) {
        return make_dense(core, set, hll->precision);
    }
    const size_t doubled = ZS_MIN(2 * hll->entry_count, zs_bucket_count(hll->precision));
    set->settle_at = ZS_MAX(doubled, hll->entry_count + least_waiting(hll->precision));
    return ZS_OK;
}

/* Makes room for up to `wanted` entries after the present ones. `*room` is 0 if the union is dense,
 * and so takes no entries. */
static zs_status make_room(zs_core *core, zs_union *set, size_t wanted, size_t *room) {
    zs_hll *const hll = &set->hll;
    hll->empty = false;
    if (hll->sparse_precision == 0) {
        ZS_TRY(make_dense(core, set, hll->precision));
    } else if (hll->entry_count >= set->settle_at) {
        ZS_TRY(zs_union_settle(core, set));
    }
    *room = hll->registers != NULL ? 0 : ZS_MIN(wanted, set->settle_at - hll->entry_count);
    const size_t size = (hll->entry_count + *room) * sizeof *hll->entries;
    ZS_TRY(zs_buffer_reserve(&set->entries, size, &core->error));
    hll->entries = set->entries.data;
    return ZS_OK;
}

zs_status zs_union_add_hashes(zs_core *core, zs_union *set, const uint64_t *hashes, size_t count) {
    const unsigned precision = set->hll.precision;
    const unsigned sparse_precision = set->hll.sparse_precision;
    for (size_t room = 1; count > 0 && room > 0; hashes += room, count -= room) {
        ZS_TRY(make_room(core, set, count, &room));
        uint32_t *const entries = set->hll.entries + set->hll.entry_count;
        for (size_t i = 0; i < room; i++) {
            entries[i] = zs_entry(hashes[i], precision, sparse_precision);
        }
        set->hll.entry_count += room;
    }
    uint8_t *const registers = set->registers.data;
    for (size_t i = 0; i < count; i++) {
        const uint8_t rank = (uint8_t)zs_rank(hashes[i], precision);
        uint8_t *const bucket = registers + zs_bucket(hashes[i], precision);
        *bucket = ZS_MAX(*bucket, rank);
    }
    return ZS_OK;
}

static zs_status add_entries(zs_core *core, zs_union *set, const zs_hll *other) {
    zs_hll *const hll = &set->hll;
    const bool is_finer =
        other->precision != hll->precision || other->sparse_precision != hll->sparse_precision;
    const uint32_t *entries = other->entries;
    size_t count = other->entry_count;
    for (size_t room = 1; count > 0 && room > 0; entries += room, count -= room) {
        ZS_TRY(make_room(core, set, count, &room));
        uint32_t *const end = hll->entries + hll->entry_count;
        if (is_finer) {
            coarsen(entries, room, hll->precision, hll->sparse_precision, end);
        } else {
            zs_copy((uint8_t *)end, (const uint8_t *)entries, room * sizeof *entries);
        }
        hll->entry_count += room;
    }
    zs_registers_raise(core->kernels, set->registers.data, hll->precision, entries, count);
    return ZS_OK;
}

static void keep_highest(uint8_t *restrict ours, const uint8_t *restrict theirs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ours[i] = ZS_MAX(ours[i], theirs[i]);
    }
}

zs_status zs_union_add(zs_core *core, zs_union *set, const zs_hll *other) {
    ZS_TRY(zs_union_lower(core, set, other->precision, other->sparse_precision));
    if (other->registers == NULL) {
        return add_entries(core, set, other);
    }
    const unsigned precision = set->hll.precision;
    ZS_TRY(make_dense(core, set, precision));
    const uint8_t *theirs = NULL;
    ZS_TRY(zs_hll_registers(core, other, precision, &theirs));
    keep_highest(set->registers.data, theirs, zs_bucket_count(precision));
    set->hll.empty = set->hll.empty && other->empty;
    return ZS_OK;
}
