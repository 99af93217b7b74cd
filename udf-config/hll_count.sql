-- Written by zetasketch-udf 2.0.0. BigQuery's HLL_COUNT in plain SQL.
-- Only the functions named hll_count_* are for use; the others are their steps.

-- BigQuery's hash, Fingerprint2011, step for step as in src/sketch/fingerprint.c.
--
-- A SQL function is a macro, so an argument that is used twice is written out twice, and a chain of
-- such steps doubles in size with each. To name a value instead, it goes into a "box", an array of
-- one element, and arrayMap's lambda takes it out. A caller's expression only ever stands outside
-- a lambda, so its columns cannot be mistaken for the lambda's variables.

CREATE OR REPLACE FUNCTION zetasketch__fold_down AS (value) -> bitXor(value, bitShiftRight(value, 47));

CREATE OR REPLACE FUNCTION zetasketch__combine AS (high, low) ->
    zetasketch__fold_down(
        bitXor(zetasketch__fold_down(bitXor(high, low) * 0xc6a4a7935bd1e995), high) * 0xc6a4a7935bd1e995
    ) * 0xc6a4a7935bd1e995;

-- The 8 bytes from an offset on. A negative one counts from the end.
CREATE OR REPLACE FUNCTION zetasketch__word AS (bytes, offset) ->
    reinterpretAsUInt64(substring(bytes, offset + (offset >= 0), 8));

-- Takes three boxes, and gives the hash in a box. 0 and 1 are never fingerprints.
CREATE OR REPLACE FUNCTION zetasketch__finish AS (body, first, last) ->
    arrayMap(mixed -> if(mixed < 2, mixed + 0xfffffffffffffffe, mixed),
        arrayMap((sum, start) -> zetasketch__combine(sum, start),
            arrayMap((middle, ending) -> middle + ending, body, last), first));

-- murmurHash2_64 has no seed. The 8 bytes before the value bring it to where the seed would.
CREATE OR REPLACE FUNCTION zetasketch__hash_up_to_32 AS (bytes) ->
    murmurHash2_64(concat(reinterpretAsFixedString([
        0xfd0f5b04b33ba6f3, 0x12f3a7871f3526fc, 0x99a3af9ac892f746, 0x467d4fb70420b25d,
        0xab32280829090611, 0xe79d062016cc040f, 0x35d66815b14f727a, 0x0ea3c320bfdbfaa9,
        0xddf9a0508b8e6b0f, 0x35f2f99a7a692070, 0x58edaf63b81d4ed7, 0x06be0d34d068a78c,
        0x51b9578948cad698, 0xaaa220d84cdaa612, 0x2ef6211a8b14f7a4, 0xcd83ba746fce1e44,
        0x1fdb881e75ac3459, 0x374458bd2a8a4d52, 0x6fae19c0730407b6, 0x5c351171db2a73d0,
        0x574ba4b6e96c1260, 0x3999b2e0ea8b8384, 0x1b6fe5059cec90f3, 0x9eeb6778f203b7ec,
        0xcc9941f4266be169, 0x4cd00139516ff6ea, 0x23c25cf4d44bbd2e, 0x929778c2910271f1,
        0xc56ca489fa5529f6, 0xfee93d88f90954dd, 0x2c66d59eaca4cfdf, 0xf2d56f62a3fe0245,
        0xd26887389573c52f][length(bytes) + 1]), bytes));

-- The two halves of digest_end(), for the 32 bytes from an offset on.
CREATE OR REPLACE FUNCTION zetasketch__end_first AS (bytes, offset, seed) ->
    seed + zetasketch__word(bytes, offset + 8) + zetasketch__word(bytes, offset + 16)
        + zetasketch__word(bytes, offset + 24);

CREATE OR REPLACE FUNCTION zetasketch__end_second AS (bytes, offset, seed) ->
    bitRotateRight(seed + zetasketch__word(bytes, offset + 24), 52)
        + bitRotateRight(seed, 37)
        + bitRotateRight(seed + zetasketch__word(bytes, offset + 8), 7)
        + bitRotateRight(
            seed + zetasketch__word(bytes, offset + 8) + zetasketch__word(bytes, offset + 16), 31);

CREATE OR REPLACE FUNCTION zetasketch__front_seed AS (bytes) ->
    zetasketch__word(bytes, 0) + (length(bytes) + zetasketch__word(bytes, -16)) * 0xa5b85c5e198ed849;

CREATE OR REPLACE FUNCTION zetasketch__back_seed AS (bytes) ->
    zetasketch__word(bytes, 16) + zetasketch__word(bytes, -32);

CREATE OR REPLACE FUNCTION zetasketch__crossed AS (bytes) ->
    (zetasketch__end_first(bytes, 0, zetasketch__front_seed(bytes))
        + zetasketch__end_second(bytes, -32, zetasketch__back_seed(bytes))) * 0xc47b6e9e3a970ed3
    + (zetasketch__end_first(bytes, -32, zetasketch__back_seed(bytes))
        + zetasketch__end_second(bytes, 0, zetasketch__front_seed(bytes))) * 0xa5b85c5e198ed849;

CREATE OR REPLACE FUNCTION zetasketch__hash_up_to_64 AS (bytes) ->
    arrayMap((crossed, front_second) ->
        zetasketch__fold_down(zetasketch__fold_down(crossed) * 0xa5b85c5e198ed849 + front_second) * 0xc47b6e9e3a970ed3,
        [zetasketch__crossed(bytes)],
        [zetasketch__end_second(bytes, 0, zetasketch__front_seed(bytes))])[1];

-- Gives a pair, for the 32 bytes from an offset on.
CREATE OR REPLACE FUNCTION zetasketch__digest_block AS (bytes, offset, seed_first, seed_second) ->
    arrayMap((one, between, four, second) -> (
            one + between + four,
            bitRotateRight(second + one + four, 51) + bitRotateRight(one + between, 23) + one),
        [seed_first + zetasketch__word(bytes, offset)],
        [zetasketch__word(bytes, offset + 8) + zetasketch__word(bytes, offset + 16)],
        [zetasketch__word(bytes, offset + 24)],
        [seed_second])[1];

-- The variables of hash_long()'s loop are a tuple: (low, high, left, right, carry).
CREATE OR REPLACE FUNCTION zetasketch__long_start AS (bytes) ->
    arrayMap((start_low, start_high, first_word, last_word_1, start_seed) -> (
            start_low,
            start_high,
            bitRotateRight(
                bitXor(last_word_1, 0xa5b85c5e198ed849) + zetasketch__fold_down(start_low.2) * 0x8d58ac26afe12e47
                    + first_word, 39) * 0x8d58ac26afe12e47,
            bitRotateRight(start_seed, 33) * 0x8d58ac26afe12e47,
            bitXor(last_word_1, 0xa5b85c5e198ed849) + zetasketch__fold_down(start_low.2) * 0x8d58ac26afe12e47),
        [zetasketch__digest_block(
            bytes, -64, length(bytes), bitXor(zetasketch__word(bytes, -16), 0x8d58ac26afe12e47))],
        [zetasketch__digest_block(bytes, -32, length(bytes) * 0x8d58ac26afe12e47, 0xa5b85c5e198ed849)],
        [zetasketch__word(bytes, 0)],
        [zetasketch__word(bytes, -56)],
        [bitXor(zetasketch__word(bytes, -16), 0x8d58ac26afe12e47)])[1];

CREATE OR REPLACE FUNCTION zetasketch__long_step AS (loop, block) ->
    arrayMap((step_block, step_low, step_high, stirred, new_left, new_right) -> (
            zetasketch__digest_block(step_block, 0, step_low.2 * 0x8d58ac26afe12e47, stirred + step_high.1),
            zetasketch__digest_block(step_block, 32, new_left + step_high.2, new_right),
            new_left,
            new_right,
            stirred),
        [block],
        [loop.1],
        [loop.2],
        [bitXor(
            bitRotateRight(loop.3 + loop.4 + (loop.1).1 + zetasketch__word(block, 16), 37) * 0x8d58ac26afe12e47,
            (loop.2).2)],
        [bitRotateRight(bitXor(loop.5, (loop.2).1), 33)],
        [bitXor(
            bitRotateRight(loop.4 + (loop.1).2 + zetasketch__word(block, 48), 42) * 0x8d58ac26afe12e47,
            (loop.1).1)])[1];

-- Every whole 64 bytes that leave a byte after them.
CREATE OR REPLACE FUNCTION zetasketch__blocks AS (bytes) -> extractAll(substring(bytes, 1, -1), '\\C{64}');

CREATE OR REPLACE FUNCTION zetasketch__hash_long AS (bytes) ->
    arrayMap(halves -> zetasketch__combine(halves.1, halves.2),
        arrayMap(final -> (
                zetasketch__combine((final.1).1, (final.2).1)
                    + zetasketch__fold_down(final.4) * 0x8d58ac26afe12e47 + final.5,
                zetasketch__combine((final.1).2, (final.2).2) + final.3),
            [arrayFold((so_far, next_block) -> zetasketch__long_step(so_far, next_block),
                zetasketch__blocks(bytes), zetasketch__long_start(bytes))]))[1];

-- Of the three arrays, two are empty. In a branch of if(), a value that is used twice would be
-- computed twice.
CREATE OR REPLACE FUNCTION zetasketch__body AS (box) ->
    arraySum(short -> zetasketch__hash_up_to_32(short),
        arrayFilter(text -> length(text) <= 32, box))
    + arraySum(medium -> zetasketch__hash_up_to_64(medium),
        arrayFilter(text -> length(text) BETWEEN 32 + 1 AND 64, box))
    + arraySum(long -> zetasketch__hash_long(long), arrayFilter(text -> length(text) > 64, box));

-- The word, in a box, if the value has at least so many bytes.
CREATE OR REPLACE FUNCTION zetasketch__word_if AS (bytes, least_size, word) ->
    arrayMap((is_long_enough, its_word) -> if(is_long_enough, its_word, 0xa5b85c5e198ed849),
        [length(bytes) >= least_size], [word]);

CREATE OR REPLACE FUNCTION zetasketch__hash_bytes AS (bytes) ->
    zetasketch__finish(
        [zetasketch__body([bytes])],
        zetasketch__word_if(bytes, 8, reinterpretAsUInt64(bytes)),
        zetasketch__word_if(bytes, 9, zetasketch__word(bytes, -8)));

-- Of 8 bytes in a box, for which MurmurHash64A needs no string.
CREATE OR REPLACE FUNCTION zetasketch__hash_word AS (box) ->
    zetasketch__finish(
        arrayMap(taken -> zetasketch__fold_down(zetasketch__fold_down(taken) * 0xc6a4a7935bd1e995),
            arrayMap(word ->
                bitXor(0xd9bea27c5277b475, zetasketch__fold_down(word * 0xc6a4a7935bd1e995) * 0xc6a4a7935bd1e995) * 0xc6a4a7935bd1e995,
                box)),
        box,
        [0xa5b85c5e198ed849]);

-- Ids as BigQuery hashed them. Any other type is refused, since its bytes would be a guess.
-- What a NULL becomes here is not counted.

CREATE OR REPLACE FUNCTION zetasketch__is_of_type AS (id, pattern) ->
    match(toTypeName(id), concat(
        '^(SimpleAggregateFunction\\(\\w+, )?(LowCardinality\\()?(Nullable\\()?(Nothing|',
        pattern, ')\\)*$'));

CREATE OR REPLACE FUNCTION zetasketch__int64_id AS (id) -> [
    reinterpretAsUInt64(ifNull(accurateCastOrNull(id, 'Int64'), 0))
    + throwIf(NOT zetasketch__is_of_type(id, 'U?Int\\d+'), concat(
        'hll_count_init_int64: id cannot be of type ', toTypeName(id), '; pass the integer that ',
        'BigQuery hashed, such as toInt64(id), or use the string function if it hashed a STRING'))
    + throwIf(isNotNull(id) AND isNull(accurateCastOrNull(id, 'Int64')), concat(
        'hll_count_init_int64: id holds an integer outside the range of INT64; pass it as ',
        'BigQuery held it: toInt64(x) if wrapped around, or toString(x) to the string function'))];

-- Unlike a cast, concat keeps the zeros at the end of a FixedString.
CREATE OR REPLACE FUNCTION zetasketch__string_id AS (id) -> CAST(ifNull(concat(id, ''), ''), 'String');

CREATE OR REPLACE FUNCTION zetasketch__refuse_unless_string AS (id) ->
    throwIf(NOT zetasketch__is_of_type(id, 'String|FixedString\\(\\d+\\)'), concat(
        'hll_count_init_string: id cannot be of type ', toTypeName(id), '; pass the String that ',
        'BigQuery hashed, such as toString(id), or use the int64 function if it hashed an INT64'));

-- The key of a hash, as in src/state/key.h. Both are in a box.
CREATE OR REPLACE FUNCTION zetasketch__key AS (box, k) ->
    arrayMap(hash -> bitOr(
        bitShiftRight(hash, toUInt8(64 - k)),
        bitShiftLeft(
            if(bitShiftRight(bitShiftLeft(hash, k), 59) != 0,
                toUInt64([
        0, 16, 8, 24, 4, 20, 12, 28, 2, 18, 10, 26, 6, 22, 14, 30,
        1, 17, 9, 25, 5, 21, 13, 29, 3, 19, 11, 27, 7, 23, 15, 31][bitShiftRight(bitShiftLeft(hash, k), 59) + 1]),
                intDivOrZero(0x8000000000000000, roundToExp2(bitShiftLeft(hash, k)))),
            k)), box);

CREATE OR REPLACE FUNCTION zetasketch__shift_33 AS (value) -> bitXor(value, bitShiftRight(value, 33));

-- What uniqCombined64 hashes to the key in a box, as in src/state/key.c.
CREATE OR REPLACE FUNCTION zetasketch__state_input AS (box) ->
    arrayMap(key -> zetasketch__shift_33(
        zetasketch__shift_33(zetasketch__shift_33(key) * 0x9cb4b2f8129337db) * 0x4f74430c22a54005), box)[1];

-- Reading a state's bytes, as in src/state/decode.c and src/state/lineage.h.

CREATE OR REPLACE FUNCTION zetasketch__is_large AS (bytes) -> startsWith(bytes, char(3));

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
    arrayCount(topmost -> topmost != 0 AND bitShiftRight(topmost, k) = 0, keys) >= 2
    AND NOT arrayExists(high_key -> bitShiftRight(high_key, k) != 0
        AND bitShiftLeft(bitShiftRight(high_key, k), k + 10) = 0, keys);

CREATE OR REPLACE FUNCTION zetasketch__ranks_show_lower_k AS (ranks, first_rank, k) ->
    ranks[-1] - (first_rank = 65 - k) >= 2
    AND arraySum(arraySlice(ranks, -10 - 1, 10)) = 0;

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
            greatest(1, arrayFirstIndex(point -> point.1 >= raw, points) - 6),
            2 * 6)),
        1, 6);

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

-- HLL_COUNT for states of AggregateFunction(uniqCombined64(15), UInt64).

CREATE OR REPLACE FUNCTION zetasketch__bias_points_p15 AS () -> [
        (23635.0036, 23634.0036), (24030.8034, 23210.8034), (24431.4744, 22792.4744),
        (24837.1524, 22379.1524), (25246.7928, 21969.7928), (25661.326, 21565.326),
        (26081.3532, 21165.3532), (26505.2806, 20770.2806), (26933.9892, 20379.9892),
        (27367.7098, 19994.7098), (27805.318, 19613.318), (28248.799, 19236.799),
        (28696.4382, 18865.4382), (29148.8244, 18498.8244), (29605.5138, 18136.5138),
        (30066.8668, 17778.8668), (30534.2344, 17426.2344), (31006.32, 17079.32),
        (31480.778, 16734.778), (31962.2418, 16397.2418), (32447.3324, 16063.3324),
        (32938.0232, 15734.0232), (33432.731, 15409.731), (33930.728, 15088.728),
        (34433.9896, 14772.9896), (34944.1402, 14464.1402), (35457.5588, 14157.5588),
        (35974.5958, 13855.5958), (36497.3296, 13559.3296), (37021.9096, 13264.9096),
        (37554.326, 12978.326), (38088.0826, 12692.0826), (38628.8816, 12413.8816),
        (39171.3192, 12137.3192), (39723.2326, 11870.2326), (40274.5554, 11602.5554),
        (40832.3142, 11340.3142), (41390.613, 11079.613), (41959.5908, 10829.5908),
        (42532.5466, 10583.5466), (43102.0344, 10334.0344), (43683.5072, 10095.5072),
        (44266.694, 9859.694), (44851.2822, 9625.2822), (45440.7862, 9395.7862),
        (46038.0586, 9174.0586), (46640.3164, 8957.3164), (47241.064, 8738.064),
        (47846.155, 8524.155), (48454.7396, 8313.7396), (49076.9168, 8116.9168),
        (49692.542, 7913.542), (50317.4778, 7718.4778), (50939.65, 7521.65),
        (51572.5596, 7335.5596), (52210.2906, 7154.2906), (52843.7396, 6968.7396),
        (53481.3996, 6786.3996), (54127.236, 6613.236), (54770.406, 6437.406),
        (55422.6598, 6270.6598), (56078.7958, 6107.7958), (56736.7174, 5945.7174),
        (57397.6784, 5787.6784), (58064.5784, 5635.5784), (58730.308, 5482.308),
        (59404.9784, 5337.9784), (60077.0864, 5190.0864), (60751.9158, 5045.9158),
        (61444.1386, 4919.1386), (62115.817, 4771.817), (62808.7742, 4645.7742),
        (63501.4774, 4518.4774), (64187.5454, 4385.5454), (64883.6622, 4262.6622),
        (65582.7468, 4142.7468), (66274.5318, 4015.5318), (66976.9276, 3897.9276),
        (67688.7764, 3790.7764), (68402.138, 3685.138), (69109.6274, 3573.6274),
        (69822.9706, 3467.9706), (70543.6108, 3368.6108), (71265.5202, 3271.5202),
        (71983.3848, 3170.3848), (72708.4656, 3076.4656), (73433.384, 2982.384),
        (74158.4664, 2888.4664), (74896.4868, 2806.4868), (75620.9564, 2711.9564),
        (76362.1434, 2634.1434), (77098.3204, 2551.3204), (77835.7662, 2469.7662),
        (78582.6114, 2396.6114), (79323.9902, 2318.9902), (80067.8658, 2243.8658),
        (80814.9246, 2171.9246), (81567.0136, 2105.0136), (82310.8536, 2028.8536),
        (83061.9952, 1960.9952), (83821.4096, 1901.4096), (84580.8608, 1841.8608),
        (85335.547, 1777.547), (86092.5802, 1714.5802), (86851.6506, 1654.6506),
        (87612.311, 1596.311), (88381.2016, 1546.2016), (89146.3296, 1492.3296),
        (89907.8974, 1433.8974), (90676.846, 1383.846), (91451.4152, 1339.4152),
        (92224.5518, 1293.5518), (92995.8686, 1245.8686), (93763.5066, 1193.5066),
        (94551.2796, 1162.2796), (95315.1944, 1107.1944), (96096.1806, 1069.1806),
        (96881.0918, 1035.0918), (97665.679, 999.679), (98442.68, 957.68),
        (99229.3002, 925.3002), (100011.0994, 888.0994), (100790.6386, 848.6386),
        (101580.1564, 818.1564), (102377.7484, 796.7484), (103152.1392, 752.1392),
        (103944.2712, 725.2712), (104730.216, 692.216), (105528.6336, 671.6336),
        (106324.9398, 647.9398), (107117.6706, 621.6706), (107890.3988, 575.3988),
        (108695.2266, 561.2266), (109485.238, 532.238), (110294.7876, 521.7876),
        (111075.0958, 483.0958), (111878.0496, 467.0496), (112695.2864, 465.2864),
        (113464.5486, 415.5486), (114270.0474, 401.0474), (115068.608, 380.608),
        (115884.3626, 377.3626), (116673.2588, 347.2588), (117483.3716, 338.3716),
        (118275.097, 310.097), (119085.4092, 301.4092), (119879.2808, 276.2808),
        (120687.5868, 265.5868), (121499.9944, 258.9944), (122284.916, 223.916),
        (123095.9254, 215.9254), (123912.5038, 213.5038), (124709.0454, 191.0454),
        (125503.7182, 166.7182), (126323.259, 166.259), (127138.9412, 162.9412),
        (127943.8294, 148.8294), (128755.646, 141.646), (129556.5354, 123.5354),
        (130375.3298, 122.3298), (131161.4734, 89.4734), (131971.1962, 80.1962),
        (132787.5458, 77.5458), (133588.1056, 59.1056), (134431.351, 83.351),
        (135220.2906, 52.2906), (136023.398, 36.398), (136846.6558, 40.6558),
        (137667.0004, 42.0004), (138463.663, 19.663), (139283.7154, 19.7154),
        (140074.6146, -8.3854), (140901.3072, -0.6928), (141721.8548, 0.8548),
        (142543.2322, 3.2322), (143356.1096, -3.8904), (144173.7412, -5.2588),
        (144973.0948, -24.9052), (145794.3162, -22.6838), (146609.5714, -26.4286),
        (147420.003, -34.997), (148237.9784, -37.0216), (149050.5696, -43.4304),
        (149854.761, -58.239), (150663.1966, -68.8034), (151494.0754, -56.9246),
        (152313.1416, -57.8584), (153112.6902, -77.3098), (153935.7206, -73.2794),
        (154746.9262, -81.0738), (155559.547, -87.453), (156401.9746, -65.0254),
        (157228.7036, -57.2964), (158008.7254, -96.2746), (158820.75, -103.25),
        (159646.9184, -96.0816), (160470.4458, -91.5542), (161279.5348, -102.4652),
        (162093.3114, -107.6886), (162918.542, -101.458), (163729.2842, -109.7158)]::Array(Tuple(Float64, Float64));

CREATE OR REPLACE FUNCTION zetasketch__dense_estimate_p15 AS (ranks) ->
    arrayMap((linear, raw_estimate) -> if(linear <= 20000, linear,
            raw_estimate - zetasketch__bias(raw_estimate, zetasketch__bias_points_p15())),
        [zetasketch__linear_count(32768, 32768 - ranks[1])],
        [0.72127624947896773 * 32768 * 32768 / zetasketch__harmonic_sum(ranks)])[1];

CREATE OR REPLACE FUNCTION zetasketch__refuse_other_k_p15 AS (state) ->
    throwIf(NOT zetasketch__has_k(state, 15), concat(
        'state cannot be of type ', toTypeName(state), '; pass an ',
        'AggregateFunction(uniqCombined64(15), UInt64), or use the function for its own K'));

CREATE OR REPLACE FUNCTION hll_count_init_int64_p15 AS (id) ->
    uniqCombined64StateIf(15)(
        zetasketch__state_input(zetasketch__key(zetasketch__hash_word(zetasketch__int64_id(id)), 15)),
        isNotNull(id));

CREATE OR REPLACE FUNCTION hll_count_init_string_p15 AS (id) ->
    uniqCombined64StateIf(15)(
        zetasketch__state_input(zetasketch__key(zetasketch__hash_bytes(zetasketch__string_id(id)), 15))
            + zetasketch__refuse_unless_string(id),
        isNotNull(id));

CREATE OR REPLACE FUNCTION hll_count_merge_partial_p15 AS (state) -> uniqCombined64MergeState(15)(state);

CREATE OR REPLACE FUNCTION zetasketch__count_p15 AS (parts) ->
    arrayMap(counted -> zetasketch__rounded(counted),
        [if(empty(parts.2),
            zetasketch__sparse_estimate(parts.1, 15),
            zetasketch__dense_estimate_p15(parts.2))])[1]
    + throwIf(zetasketch__is_mixed(parts.1, 15),
        'state mixes lineages: some of its ids were added with no key, or with the key of a higher K, so users count twice; build those rows again from sketches, or with hll_count_init_int64_p15 or hll_count_init_string_p15')
    + throwIf(zetasketch__shows_lower_k(parts, 15),
        'state has an impossible number of ids at the highest rank: they were added with the key of a lower K, so its count is too high; build those rows again from sketches, or with hll_count_init_int64_p15 or hll_count_init_string_p15');

CREATE OR REPLACE FUNCTION hll_count_extract_p15 AS (state) ->
    zetasketch__refuse_other_k_p15(state)
    + arrayMap(its_parts -> zetasketch__count_p15(its_parts), zetasketch__parts(state, 15))[1];

CREATE OR REPLACE FUNCTION hll_count_merge_p15 AS (state) ->
    hll_count_extract_p15(hll_count_merge_partial_p15(state));

-- For a table's CONSTRAINT. A LARGE state cannot show ids with no key, so they must stop there.
CREATE OR REPLACE FUNCTION hll_count_fits_p15 AS (state) ->
    zetasketch__has_k(state, 15) AND arrayAll(
        its_parts -> zetasketch__misfits(its_parts.1, 15) = 0
            AND NOT zetasketch__shows_lower_k(its_parts, 15),
        zetasketch__parts(state, 15));
