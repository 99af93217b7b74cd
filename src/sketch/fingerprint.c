/*
 * Fingerprint2011, the hash of BigQuery's sketches: MurmurHash64A up to 32 bytes and an early
 * CityHash above, then one more mix with the value's first and last words. It is not FarmHash's
 * Fingerprint64. src/sql/fingerprint.sql has the same steps.
 */
#include "sketch/fingerprint.h"

#include "base/murmur.h"

#include <zetasketch/zetasketch.h>

typedef struct pair {
    uint64_t first;
    uint64_t second;
} pair;

static uint64_t word(const uint8_t *bytes, size_t index) {
    return zs_load(bytes + 8 * index, 8);
}

static uint64_t rotate(uint64_t value, unsigned right) {
    return value >> right | value << (64 - right);
}

static uint64_t combine(uint64_t high, uint64_t low) {
    return zs_fold_down((zs_fold_down((high ^ low) * ZS_MURMUR) ^ high) * ZS_MURMUR) * ZS_MURMUR;
}

/* Digests the last three words of a 32-byte block, from a seed that stands for the first. */
static pair digest_end(const uint8_t *block, uint64_t seed) {
    const uint64_t two = seed + word(block, 1);
    const uint64_t three = two + word(block, 2);
    return (pair){three + word(block, 3), rotate(seed + word(block, 3), 52) + rotate(seed, 37) +
                                              rotate(two, 7) + rotate(three, 31)};
}

static uint64_t hash_up_to_64(const uint8_t *bytes, size_t size) {
    const uint8_t *const last = bytes + size - 32;
    const pair front = digest_end(bytes, word(bytes, 0) + (size + word(last, 2)) * PRIME_0);
    const pair back = digest_end(last, word(bytes, 2) + word(last, 0));
    const uint64_t crossed =
        (front.first + back.second) * PRIME_2 + (back.first + front.second) * PRIME_0;
    return zs_fold_down(zs_fold_down(crossed) * PRIME_0 + front.second) * PRIME_2;
}

static pair digest_block(const uint8_t *block, pair seed) {
    const uint64_t one = seed.first + word(block, 0);
    const uint64_t three = one + word(block, 1) + word(block, 2);
    return (pair){three + word(block, 3),
                  rotate(seed.second + one + word(block, 3), 51) + rotate(three, 23) + one};
}

/* Starts from the last 64 bytes, then takes every whole 64 that leaves a byte after it. */
static uint64_t hash_long(const uint8_t *bytes, size_t size) {
    const uint8_t *const last = bytes + size - 64;
    const uint64_t seed = word(last, 6) ^ PRIME_1;
    pair low = digest_block(last, (pair){size, seed});
    pair high = digest_block(last + 32, (pair){size * PRIME_1, PRIME_0});
    uint64_t carry = (word(last, 1) ^ PRIME_0) + zs_fold_down(low.second) * PRIME_1;
    uint64_t left = rotate(carry + word(bytes, 0), 39) * PRIME_1;
    uint64_t right = rotate(seed, 33) * PRIME_1;
    for (size_t done = 0; done + 64 < size; done += 64) {
        const uint8_t *const block = bytes + done;
        const uint64_t stirred =
            rotate(left + right + low.first + word(block, 2), 37) * PRIME_1 ^ high.second;
        right = rotate(right + low.second + word(block, 6), 42) * PRIME_1 ^ low.first;
        left = rotate(carry ^ high.first, 33);
        carry = stirred;
        low = digest_block(block, (pair){low.second * PRIME_1, stirred + high.first});
        high = digest_block(block + 32, (pair){left + high.second, right});
    }
    return combine(combine(low.first, high.first) + zs_fold_down(right) * PRIME_1 + carry,
                   combine(low.second, high.second) + left);
}

static inline uint64_t fingerprint(const uint8_t *bytes, size_t size) {
    const uint64_t body = size <= ZS_MURMUR_BYTES ? zs_murmur(bytes, size, zs_fingerprint_seed())
                          : size <= 64            ? hash_up_to_64(bytes, size)
                                                  : hash_long(bytes, size);
    const uint64_t first = size >= 8 ? word(bytes, 0) : PRIME_0;
    const uint64_t last = size > 8 ? word(bytes + size - 8, 0) : PRIME_0;
    const uint64_t hash = combine(body + last, first);
    return hash < 2 ? hash - 2 : hash; /* 0 and 1 are never fingerprints */
}

uint64_t zs_hash_bytes(zs_bytes value) {
    return fingerprint(value.data, value.size);
}

uint64_t zs_hash_int64(int64_t value) {
    uint8_t bytes[8];
    zs_store(bytes, (uint64_t)value, sizeof bytes);
    return fingerprint(bytes, sizeof bytes);
}
