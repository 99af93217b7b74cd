#include "state/key.h"

#include <zetasketch/zetasketch.h>

uint64_t zs_state_input(uint64_t hash, unsigned k) {
    uint64_t value = zs_key(hash, k);
    value = (value ^ value >> 33) * ZS_UNMIX_FIRST;
    value = (value ^ value >> 33) * ZS_UNMIX_SECOND;
    return value ^ value >> 33;
}
