/*
 * The keys of SMALL and MEDIUM states. Users' tables hold them, so this formula never changes.
 *
 * ClickHouse does not hash a stored key again: when it promotes a state, a key's low K bits are
 * its bucket, and its rank is one more than the trailing zeros of the rest. So the bits after a
 * hash's bucket go in reversed, which turns leading zeros into trailing ones:
 *
 *     hash    | bucket | f: 5 bits | ...        key    | 0 ... 0 | f reversed | bucket |
 *
 * If f is zero, the key has the hash's first set bit instead, or no bit if there is none. Every
 * sketch with a sparse precision of K + 5 or more knows just these bits, so a value gets one key
 * whatever the precision of the sketch that it came from.
 */
#ifndef ZS_STATE_KEY_H
#define ZS_STATE_KEY_H

#include "hll/prefix.h"

/* uniqCombined64 makes a UInt64 into a key with MurmurHash3's finalizer: three xor-shifts by 33,
 * each its own inverse, around multiplications by 0xff51afd7ed558ccd and 0xc4ceb9fe1a85ec53.
 * zs_state_input() undoes it, with their inverses modulo 2^64. */
static const uint64_t ZS_UNMIX_FIRST = 0x9cb4b2f8129337db;
static const uint64_t ZS_UNMIX_SECOND = 0x4f74430c22a54005;

static inline uint64_t zs_reverse_5_bits(uint64_t bits) {
    static const uint8_t REVERSED[32] = {0, 16, 8, 24, 4, 20, 12, 28, 2, 18, 10, 26, 6, 22, 14, 30,
                                         1, 17, 9, 25, 5, 21, 13, 29, 3, 19, 11, 27, 7, 23, 15, 31};
    return REVERSED[bits & 31];
}

static inline uint64_t zs_key(uint64_t prefix, unsigned k) {
    const uint64_t rest = prefix << k;
    uint64_t upper = zs_reverse_5_bits(rest >> 59);
    if (upper == 0 && rest != 0) {
        upper = 1ULL << __builtin_clzll(rest);
    }
    return upper << k | zs_bucket(prefix, k);
}

/* The prefix with any key's bucket, f and rank. zs_key() gives the key back only if it made it. */
static inline uint64_t zs_key_prefix(uint64_t key, unsigned k) {
    const uint64_t upper = key >> k;
    uint64_t rest = zs_reverse_5_bits(upper) << 59;
    if (rest == 0 && upper != 0) {
        rest = 1ULL << 63 >> __builtin_ctzll(upper);
    }
    return key << (64 - k) | rest >> k;
}

#endif
