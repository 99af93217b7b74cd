/* The digest of a state, in C and in SQL. A server with no UDF computes the second from what it
 * stored, and it must equal the first, which comes from the sketch. */
#include "base/murmur.h"
#include "state/state.h"

/* ClickHouse's intHash64. */
static uint64_t scatter(uint64_t key) {
    key ^= 0x4cf2d2baae6da887;
    key = (key ^ key >> 33) * 0xff51afd7ed558ccd;
    key = (key ^ key >> 33) * 0xc4ceb9fe1a85ec53;
    return key ^ key >> 33;
}

/* A server writes keys in the order of its hash table, so their digest is a sum. */
uint64_t zs_state_digest(zs_bytes state) {
    if (state.data[0] == ZS_LARGE) {
        return zs_murmur(state.data, state.size, 0);
    }
    uint64_t count = 0;
    const uint8_t *const keys =
        state.data + 1 + zs_load_varint(state.data + 1, state.size - 1, &count);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += scatter(zs_load(keys + i * ZS_KEY_SIZE, ZS_KEY_SIZE));
    }
    return sum;
}

/* After its first byte, a state with keys has the bytes of a groupArray state. */
const char *zs_state_digest_sql(void) {
    return "state -> if(startsWith(CAST(state AS String), char(3)), "
           "murmurHash2_64(CAST(state AS String)), "
           "arraySum(arrayMap(key -> intHash64(key), finalizeAggregation(CAST("
           "if(startsWith(CAST(state AS String), char(3)), char(0), "
           "substring(CAST(state AS String), 2)) AS AggregateFunction(groupArray, UInt64))))))";
}
