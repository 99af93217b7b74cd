/*
 * A sparse union appends each new entry, unsorted and perhaps a duplicate. Now and then it settles:
 * it sorts them in and drops the duplicates. When too many remain for a sparse list, it turns
 * dense for good, and from then on raises its registers directly.
 */
#include "hll/union.h"

#include "base/bytes.h"
#include "hll/entries.h"

/* The count of entries at which a union that has so many now should settle. Waiting until they
 * have doubled keeps all the sorting within a few times that of the final list. Most unions end or
 * turn dense within the least wait, and so sort once or never. */
static size_t next_settling(const zs_hll *hll) {
    const size_t least_wait = zs_bucket_count(ZS_MAX(12U, ZS_MIN(hll->precision, 15U)));
    const size_t doubled = ZS_MIN(2 * hll->entry_count, zs_bucket_count(hll->precision));
    return ZS_MAX(doubled, hll->entry_count + least_wait);
}

void zs_union_begin(zs_union *set) {
    set->hll = (zs_hll){.form = ZS_HLL_ABSENT};
}

/* Replaces the contents with their registers at a precision. */
static zs_status make_dense(zs_core *core, zs_union *set, unsigned precision) {
    if (set->hll.form != ZS_HLL_DENSE || set->hll.precision != precision) {
        ZS_TRY(zs_hll_write_registers(core, &set->hll, precision, &set->registers));
        zs_hll_set_registers(&set->hll, precision, set->registers.data);
    }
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
    if (hll->form == ZS_HLL_ABSENT) {
        *hll = (zs_hll){ZS_HLL_BLANK, precision, sparse_precision, .entry_count = 0};
        set->settle_at = next_settling(hll);
        return ZS_OK;
    }
    precision = ZS_MIN(precision, hll->precision);
    sparse_precision = ZS_MIN(sparse_precision, hll->sparse_precision);
    if (precision == hll->precision && sparse_precision == hll->sparse_precision) {
        return ZS_OK;
    }
    if (hll->form == ZS_HLL_SPARSE && sparse_precision != ZS_NO_SPARSE_MODE) {
        coarsen(hll->entries, hll->entry_count, precision, sparse_precision, hll->entries);
        hll->ascending = 0;
    } else if (hll->form != ZS_HLL_BLANK) {
        ZS_TRY(make_dense(core, set, precision));
    }
    hll->precision = precision;
    hll->sparse_precision = sparse_precision;
    set->settle_at = ZS_MIN(set->settle_at, next_settling(hll));
    return ZS_OK;
}

zs_status zs_union_settle(zs_core *core, zs_union *set) {
    zs_hll *const hll = &set->hll;
    if (hll->form != ZS_HLL_SPARSE) {
        return ZS_OK;
    }
    ZS_TRY(zs_entries_settle(core, hll));
    /* An entry takes at least a byte, so from here on a sparse list is sure to be too long. The
     * count never falls as input is added, which keeps the outcome free of the input's order. */
    if (hll->entry_count >= zs_sparse_limit(hll->precision)) {
        return make_dense(core, set, hll->precision);
    }
    set->settle_at = next_settling(hll);
    return ZS_OK;
}

/* Where the next entries go: the caller must write all `count` of them. */
typedef struct room {
    uint32_t *entries;
    size_t count;
} room;

/* Appends room for at least one of the entries that are wanted. If the union is dense, or turns
 * dense now, there is none: the caller must raise the registers instead. */
static zs_status append_room(zs_core *core, zs_union *set, size_t wanted, room *made) {
    zs_hll *const hll = &set->hll;
    *made = (room){0};
    if (hll->sparse_precision == ZS_NO_SPARSE_MODE) {
        ZS_TRY(make_dense(core, set, hll->precision));
    } else if (hll->entry_count >= set->settle_at) {
        ZS_TRY(zs_union_settle(core, set));
    }
    if (hll->form == ZS_HLL_DENSE) {
        return ZS_OK;
    }
    const size_t before = hll->entry_count;
    const size_t count = ZS_MIN(wanted, set->settle_at - before);
    ZS_TRY(zs_buffer_reserve(&set->entries, (before + count) * sizeof(uint32_t), &core->error));
    hll->form = ZS_HLL_SPARSE;
    hll->entries = set->entries.data;
    hll->entry_count += count;
    *made = (room){hll->entries + before, count};
    return ZS_OK;
}

static void raise_by_hashes(uint8_t *registers, unsigned precision, const uint64_t *hashes,
                            size_t count) {
    for (size_t i = 0; i < count; i++) {
        const uint8_t rank = (uint8_t)zs_rank(hashes[i], precision);
        uint8_t *const bucket = registers + zs_bucket(hashes[i], precision);
        *bucket = ZS_MAX(*bucket, rank);
    }
}

zs_status zs_union_add_hashes(zs_core *core, zs_union *set, const uint64_t *hashes, size_t count) {
    const unsigned precision = set->hll.precision;
    const unsigned sparse_precision = set->hll.sparse_precision;
    while (count > 0) {
        room next;
        ZS_TRY(append_room(core, set, count, &next));
        if (set->hll.form == ZS_HLL_DENSE) {
            raise_by_hashes(set->registers.data, precision, hashes, count);
            break;
        }
        for (size_t i = 0; i < next.count; i++) {
            next.entries[i] = zs_entry(hashes[i], precision, sparse_precision);
        }
        hashes += next.count;
        count -= next.count;
    }
    return ZS_OK;
}

static zs_status add_entries(zs_core *core, zs_union *set, const zs_hll *other) {
    const zs_hll *const hll = &set->hll;
    const bool is_finer =
        other->precision != hll->precision || other->sparse_precision != hll->sparse_precision;
    const uint32_t *entries = other->entries;
    size_t count = other->entry_count;
    while (count > 0) {
        room next;
        ZS_TRY(append_room(core, set, count, &next));
        if (hll->form == ZS_HLL_DENSE) {
            zs_registers_raise(core->kernels, set->registers.data, hll->precision, entries, count);
            break;
        }
        if (is_finer) {
            coarsen(entries, next.count, hll->precision, hll->sparse_precision, next.entries);
        } else {
            zs_copy((uint8_t *)next.entries, (const uint8_t *)entries,
                    next.count * sizeof *entries);
        }
        entries += next.count;
        count -= next.count;
    }
    return ZS_OK;
}

static void keep_highest(uint8_t *restrict ours, const uint8_t *restrict theirs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ours[i] = ZS_MAX(ours[i], theirs[i]);
    }
}

static zs_status add_registers(zs_core *core, zs_union *set, const zs_hll *other) {
    const unsigned precision = set->hll.precision;
    ZS_TRY(make_dense(core, set, precision));
    const uint8_t *theirs = NULL;
    ZS_TRY(zs_hll_registers(core, other, precision, &theirs));
    keep_highest(set->registers.data, theirs, zs_bucket_count(precision));
    return ZS_OK;
}

zs_status zs_union_add(zs_core *core, zs_union *set, const zs_hll *other) {
    if (other->form == ZS_HLL_ABSENT) {
        return ZS_OK;
    }
    ZS_TRY(zs_union_lower(core, set, other->precision, other->sparse_precision));
    return other->form == ZS_HLL_DENSE ? add_registers(core, set, other)
                                       : add_entries(core, set, other);
}
