/*
 * The entries of a HyperLogLog start with an ascending run. Sorting orders the rest, in the core's
 * spare buffer, and merges it into that run.
 */
#include "hll/entries.h"

#include "base/bytes.h"

enum {
    FEW = 32, /* below this, insertion beats a radix sort's fixed cost */
    MAX_DIGIT_BITS = 11
};

static bool is_ascending(const uint32_t *entries, size_t count) {
    size_t i = 1;
    while (i < count && entries[i - 1] <= entries[i]) {
        i++;
    }
    return i >= count;
}

/* The first `sorted` entries are in order already. */
static void insertion_sort(uint32_t *entries, size_t sorted, size_t count) {
    for (; sorted < count; sorted++) {
        const uint32_t entry = entries[sorted];
        size_t place = sorted;
        for (; place > 0 && entries[place - 1] > entry; place--) {
            entries[place] = entries[place - 1];
        }
        entries[place] = entry;
    }
}

/* A stable counting sort by the digit of `digit_bits` bits that starts at bit `shift`. */
static void sort_by_digit(const uint32_t *from, size_t count, unsigned shift, unsigned digit_bits,
                          uint32_t *to) {
    const uint32_t mask = (1U << digit_bits) - 1;
    uint32_t places[1 << MAX_DIGIT_BITS]; /* first each digit's count, then its next place */
    memset(places, 0, (mask + 1) * sizeof *places);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        places[from[i] >> shift & mask]++;
    }
    uint32_t total = 0;
#pragma GCC unroll 4
    for (size_t digit = 0; digit <= mask; digit++) {
        const uint32_t found = places[digit];
        places[digit] = total;
        total += found;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint32_t entry = from[i];
        to[places[entry >> shift & mask]++] = entry;
    }
}

/* Orders by the top `bits` bits, lowest digit first, and leaves the result in `spare`. */
static void radix_sort(uint32_t *entries, size_t count, unsigned bits, uint32_t *spare) {
    /* With many more digits than entries, a pass would spend its time on the table of digits. */
    const unsigned bits_of_count = 64U - (unsigned)__builtin_clzll(count);
    const unsigned widest_digit = ZS_MIN(bits_of_count, (unsigned)MAX_DIGIT_BITS);
    uint32_t *from = entries;
    uint32_t *to = spare;
    for (unsigned passes = (bits + widest_digit - 1) / widest_digit; passes > 0; passes--) {
        const unsigned digit_bits = bits / passes;
        sort_by_digit(from, count, 32 - bits, digit_bits, to);
        bits -= digit_bits;
        uint32_t *const filled = to;
        to = from;
        from = filled;
    }
    if (from != spare) {
        memcpy(spare, from, count * sizeof *spare);
    }
}

/* Two ascending runs. They are merged from their ends, into the room after `ours`, so that no
 * entry is overwritten before it has moved. The counts are of the entries that have not. */
typedef struct runs {
    uint32_t *ours;
    size_t our_count;
    const uint32_t *theirs;
    size_t their_count;
} runs;

/* Until one run ends. It has no branch on whose turn it is, which no predictor could guess. */
static runs merge_in_turns(runs left) {
    while (left.our_count > 0 && left.their_count > 0) {
        const uint32_t ours = left.ours[left.our_count - 1];
        const uint32_t theirs = left.theirs[left.their_count - 1];
        left.ours[left.our_count + left.their_count - 1] = ZS_MAX(ours, theirs);
        left.our_count -= ours > theirs;
        left.their_count -= ours <= theirs;
    }
    return left;
}

/* To the end. It is the quicker where long stretches of ours lie between few of theirs. */
static void merge_in_stretches(runs left) {
    for (; left.their_count > 0; left.their_count--) {
        const uint32_t theirs = left.theirs[left.their_count - 1];
        uint32_t *const moved = left.ours + left.their_count;
        for (; left.our_count > 0 && left.ours[left.our_count - 1] > theirs; left.our_count--) {
            moved[left.our_count - 1] = left.ours[left.our_count - 1];
        }
        left.ours[left.our_count + left.their_count - 1] = theirs;
    }
}

static void merge(runs both) {
    const bool theirs_are_few = both.their_count <= both.our_count / 8;
    merge_in_stretches(theirs_are_few ? both : merge_in_turns(both));
}

/* Entries that share their top `bits` bits end up as neighbours, in no particular order. */
static zs_status sort_by_top(zs_core *core, zs_hll *hll, unsigned bits) {
    const size_t rest_count = hll->entry_count - hll->ascending;
    if (rest_count == 0 || hll->entry_count < FEW) {
        insertion_sort(hll->entries, hll->ascending, hll->entry_count);
        return ZS_OK;
    }
    uint32_t *const rest = hll->entries + hll->ascending;
    ZS_TRY(zs_buffer_reserve(&core->spare, rest_count * sizeof *rest, &core->error));
    if (is_ascending(rest, rest_count)) {
        zs_copy(core->spare.data, (uint8_t *)rest, rest_count * sizeof *rest);
    } else {
        radix_sort(rest, rest_count, bits, core->spare.data);
    }
    merge((runs){hll->entries, hll->ascending, core->spare.data, rest_count});
    return ZS_OK;
}

zs_status zs_entries_sort(zs_core *core, zs_hll *hll) {
    ZS_TRY(sort_by_top(core, hll, 32));
    hll->ascending = hll->entry_count;
    return ZS_OK;
}

/* Of each group of neighbours with one sparse index, keeps the smallest entry: it has the most
 * zeros, and so the highest rank. Returns how many are left. Every step stores the least of its
 * group so far, which spares a branch on where a group ends. */
static size_t keep_least_of_each_index(uint32_t *entries, size_t count, unsigned sparse_precision) {
    uint32_t previous = entries[0];
    uint32_t least = previous;
    size_t group = 0;
    for (size_t i = 1; i < count; i++) {
        const uint32_t entry = entries[i];
        const bool starts_group = (entry ^ previous) >> (32 - sparse_precision) != 0;
        const uint32_t least_before = least | (starts_group ? UINT32_MAX : 0);
        least = ZS_MIN(entry, least_before);
        group += starts_group;
        entries[group] = least;
        previous = entry;
    }
    return group + 1;
}

zs_status zs_entries_settle(zs_core *core, zs_hll *hll) {
    if (hll->form != ZS_HLL_SPARSE) {
        return ZS_OK;
    }
    ZS_TRY(sort_by_top(core, hll, hll->sparse_precision));
    hll->entry_count =
        keep_least_of_each_index(hll->entries, hll->entry_count, hll->sparse_precision);
    hll->ascending = hll->entry_count;
    return ZS_OK;
}
