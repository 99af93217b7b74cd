/* MurmurHash64A, which is part of BigQuery's hash, and is ClickHouse's murmurHash2_64 at seed 0. */
#ifndef ZS_BASE_MURMUR_H
#define ZS_BASE_MURMUR_H

#include "base/bytes.h"

static const uint64_t ZS_MURMUR = 0xc6a4a7935bd1e995;

static inline uint64_t zs_fold_down(uint64_t value) {
    return value ^ value >> 47;
}

static inline uint64_t zs_murmur(const uint8_t *bytes, size_t size, uint64_t seed) {
    uint64_t hash = seed ^ size * ZS_MURMUR;
    for (size_t i = 0; i < size / 8; i++) {
        hash = (hash ^ zs_fold_down(zs_load(bytes + 8 * i, 8) * ZS_MURMUR) * ZS_MURMUR) * ZS_MURMUR;
    }
    if (size % 8 != 0) {
        hash = (hash ^ zs_load_short(bytes + size / 8 * 8, size % 8)) * ZS_MURMUR;
    }
    return zs_fold_down(zs_fold_down(hash) * ZS_MURMUR);
}

#endif
