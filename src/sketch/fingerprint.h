/* The constants of Fingerprint2011, for fingerprint.c and its twin in SQL. */
#ifndef ZS_SKETCH_FINGERPRINT_H
#define ZS_SKETCH_FINGERPRINT_H

#include <stdint.h>

static const uint64_t PRIME_0 = 0xa5b85c5e198ed849;
static const uint64_t PRIME_1 = 0x8d58ac26afe12e47;
static const uint64_t PRIME_2 = 0xc47b6e9e3a970ed3;

enum {
    ZS_MURMUR_BYTES = 32 /* up to this size, the hash's body is MurmurHash64A */
};

static inline uint64_t zs_fingerprint_seed(void) {
    return PRIME_0 ^ PRIME_1 ^ PRIME_2;
}

#endif
