-- Reading a state's bytes, as in src/state/decode.c and src/state/lineage.h.

CREATE OR REPLACE FUNCTION zetasketch__is_large AS (bytes) -> startsWith(bytes, char({LARGE}));

-- After its first byte, a state with keys has the bytes of a groupArray state. A LARGE one has none.
CREATE OR REPLACE FUNCTION zetasketch__keys AS (bytes) ->
    finalizeAggregation(CAST(if(zetasketch__is_large(bytes), char(0), substring(bytes, 2)),
        'AggregateFunction(groupArray, UInt64)'));

CREATE OR REPLACE FUNCTION zetasketch__packed_size AS (k) -> 3 * bitShiftLeft(toUInt64(1), k - 2);

-- For each rank from 0 on, the number of buckets that have it. A state with keys has none.
CREATE OR REPLACE FUNCTION zetasketch__ranks AS (bytes, k) ->
    finalizeAggregation(CAST(
        if(zetasketch__is_large(bytes) AND length(bytes) > zetasketch__packed_size(k) + 4 * (66 - k),
            concat(char(66 - k), substring(bytes, 2 + zetasketch__packed_size(k), 4 * (66 - k))),
            char(0)),
        'AggregateFunction(groupArray, UInt32)'));

-- In a box, all that is needed of a state: (keys, ranks, the rank of bucket 0).
CREATE OR REPLACE FUNCTION zetasketch__parts AS (state, k) ->
    arrayMap(state_bytes -> (
            zetasketch__keys(state_bytes),
            zetasketch__ranks(state_bytes, k),
            bitAnd(reinterpretAsUInt8(substring(state_bytes, 2, 1)), 63)),
        [CAST(state, 'String')]);

-- Above its bucket, a key that fits has 5 bits, or one.
CREATE OR REPLACE FUNCTION zetasketch__misfits AS (keys, k) ->
    arrayCount(upper -> upper >= 32 AND bitCount(upper) > 1,
        arrayMap(stored -> bitShiftRight(stored, k), keys));

CREATE OR REPLACE FUNCTION zetasketch__is_mixed AS (keys, k) ->
    zetasketch__misfits(keys, k) BETWEEN 1 AND length(keys) - has(keys, 0) - 1;

CREATE OR REPLACE FUNCTION zetasketch__keys_show_lower_k AS (keys, k) ->
    arrayCount(topmost -> topmost != 0 AND bitShiftRight(topmost, k) = 0, keys) >= {TELLING_AT_TOP}
    AND NOT arrayExists(high_key -> bitShiftRight(high_key, k) != 0
        AND bitShiftLeft(bitShiftRight(high_key, k), k + {TELLING_GAP}) = 0, keys);

CREATE OR REPLACE FUNCTION zetasketch__ranks_show_lower_k AS (ranks, first_rank, k) ->
    ranks[-1] - (first_rank = 65 - k) >= {TELLING_AT_TOP}
    AND arraySum(arraySlice(ranks, -{TELLING_GAP} - 1, {TELLING_GAP})) = 0;

CREATE OR REPLACE FUNCTION zetasketch__shows_lower_k AS (parts, k) ->
    zetasketch__keys_show_lower_k(parts.1, k) OR zetasketch__ranks_show_lower_k(parts.2, parts.3, k);

CREATE OR REPLACE FUNCTION zetasketch__has_k AS (state, k) ->
    match(toTypeName(state),
        concat('^AggregateFunction\\(uniqCombined64\\w*\\(', toString(k), '\\), UInt64[,)]'));

-- BigQuery's estimate, as in src/hll/estimate.c. ClickHouse's log() is not exact, but its log1p() is.

CREATE OR REPLACE FUNCTION zetasketch__linear_count AS (buckets, used) -> buckets * log1p(used / (buckets - used));

CREATE OR REPLACE FUNCTION zetasketch__sparse_estimate AS (keys, k) ->
    zetasketch__linear_count(exp2(k + 5),
        arrayUniq(arrayMap(indexed -> bitShiftLeft(indexed, toUInt8(64 - (k + 5))), keys)));

-- The sum of 2^-rank, from the smallest term up.
CREATE OR REPLACE FUNCTION zetasketch__harmonic_sum AS (ranks) ->
    arraySum(arrayReverse(
        arrayMap((buckets, place) -> buckets * exp2(1 - place), ranks, arrayEnumerate(ranks))));

-- Of the points (raw estimate, bias), the nearest lie on either side of the first that is not below.
CREATE OR REPLACE FUNCTION zetasketch__nearest AS (raw, points) ->
    arraySlice(
        arraySort(near -> (abs(near.1 - raw), near.1), arraySlice(points,
            greatest(1, arrayFirstIndex(point -> point.1 >= raw, points) - {BIAS_POINTS}),
            2 * {BIAS_POINTS})),
        1, {BIAS_POINTS});

-- The mean of the nearest biases, weighted by 1 / distance^2. It is 0 outside the table.
CREATE OR REPLACE FUNCTION zetasketch__bias AS (raw, points) ->
    if(raw < (points[1]).1 OR raw > (points[-1]).1, 0,
        arrayMap((nearest, weights) -> if((nearest[1]).1 = raw, (nearest[1]).2,
                arraySum((weight, weighed) -> weight * weighed.2, weights, nearest) / arraySum(weights)),
            [zetasketch__nearest(raw, points)],
            [arrayMap(one_near -> 1 / ((one_near.1 - raw) * (one_near.1 - raw)),
                zetasketch__nearest(raw, points))])[1]);

CREATE OR REPLACE FUNCTION zetasketch__rounded AS (estimate) ->
    if(estimate < exp2(63), toUInt64(least(estimate, exp2(63)) + 0.5), 0x7fffffffffffffff);
