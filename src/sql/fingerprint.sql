-- BigQuery's hash, Fingerprint2011, step for step as in src/sketch/fingerprint.c.
--
-- A SQL function is a macro, so an argument that is used twice is written out twice, and a chain of
-- such steps doubles in size with each. To name a value instead, it goes into a "box", an array of
-- one element, and arrayMap's lambda takes it out. A caller's expression only ever stands outside
-- a lambda, so its columns cannot be mistaken for the lambda's variables.

CREATE OR REPLACE FUNCTION zetasketch__fold_down AS (value) -> bitXor(value, bitShiftRight(value, 47));

CREATE OR REPLACE FUNCTION zetasketch__combine AS (high, low) ->
    zetasketch__fold_down(
        bitXor(zetasketch__fold_down(bitXor(high, low) * {MURMUR}), high) * {MURMUR}
    ) * {MURMUR};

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
    murmurHash2_64(concat(reinterpretAsFixedString({SEED_BY_LENGTH}[length(bytes) + 1]), bytes));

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
    zetasketch__word(bytes, 0) + (length(bytes) + zetasketch__word(bytes, -16)) * {PRIME_0};

CREATE OR REPLACE FUNCTION zetasketch__back_seed AS (bytes) ->
    zetasketch__word(bytes, 16) + zetasketch__word(bytes, -32);

CREATE OR REPLACE FUNCTION zetasketch__crossed AS (bytes) ->
    (zetasketch__end_first(bytes, 0, zetasketch__front_seed(bytes))
        + zetasketch__end_second(bytes, -32, zetasketch__back_seed(bytes))) * {PRIME_2}
    + (zetasketch__end_first(bytes, -32, zetasketch__back_seed(bytes))
        + zetasketch__end_second(bytes, 0, zetasketch__front_seed(bytes))) * {PRIME_0};

CREATE OR REPLACE FUNCTION zetasketch__hash_up_to_64 AS (bytes) ->
    arrayMap((crossed, front_second) ->
        zetasketch__fold_down(zetasketch__fold_down(crossed) * {PRIME_0} + front_second) * {PRIME_2},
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
                bitXor(last_word_1, {PRIME_0}) + zetasketch__fold_down(start_low.2) * {PRIME_1}
                    + first_word, 39) * {PRIME_1},
            bitRotateRight(start_seed, 33) * {PRIME_1},
            bitXor(last_word_1, {PRIME_0}) + zetasketch__fold_down(start_low.2) * {PRIME_1}),
        [zetasketch__digest_block(
            bytes, -64, length(bytes), bitXor(zetasketch__word(bytes, -16), {PRIME_1}))],
        [zetasketch__digest_block(bytes, -32, length(bytes) * {PRIME_1}, {PRIME_0})],
        [zetasketch__word(bytes, 0)],
        [zetasketch__word(bytes, -56)],
        [bitXor(zetasketch__word(bytes, -16), {PRIME_1})])[1];

CREATE OR REPLACE FUNCTION zetasketch__long_step AS (loop, block) ->
    arrayMap((step_block, step_low, step_high, stirred, new_left, new_right) -> (
            zetasketch__digest_block(step_block, 0, step_low.2 * {PRIME_1}, stirred + step_high.1),
            zetasketch__digest_block(step_block, 32, new_left + step_high.2, new_right),
            new_left,
            new_right,
            stirred),
        [block],
        [loop.1],
        [loop.2],
        [bitXor(
            bitRotateRight(loop.3 + loop.4 + (loop.1).1 + zetasketch__word(block, 16), 37) * {PRIME_1},
            (loop.2).2)],
        [bitRotateRight(bitXor(loop.5, (loop.2).1), 33)],
        [bitXor(
            bitRotateRight(loop.4 + (loop.1).2 + zetasketch__word(block, 48), 42) * {PRIME_1},
            (loop.1).1)])[1];

-- Every whole 64 bytes that leave a byte after them.
CREATE OR REPLACE FUNCTION zetasketch__blocks AS (bytes) -> extractAll(substring(bytes, 1, -1), '\\C{64}');

CREATE OR REPLACE FUNCTION zetasketch__hash_long AS (bytes) ->
    arrayMap(halves -> zetasketch__combine(halves.1, halves.2),
        arrayMap(final -> (
                zetasketch__combine((final.1).1, (final.2).1)
                    + zetasketch__fold_down(final.4) * {PRIME_1} + final.5,
                zetasketch__combine((final.1).2, (final.2).2) + final.3),
            [arrayFold((so_far, next_block) -> zetasketch__long_step(so_far, next_block),
                zetasketch__blocks(bytes), zetasketch__long_start(bytes))]))[1];

-- Of the three arrays, two are empty. In a branch of if(), a value that is used twice would be
-- computed twice.
CREATE OR REPLACE FUNCTION zetasketch__body AS (box) ->
    arraySum(short -> zetasketch__hash_up_to_32(short),
        arrayFilter(text -> length(text) <= {MURMUR_BYTES}, box))
    + arraySum(medium -> zetasketch__hash_up_to_64(medium),
        arrayFilter(text -> length(text) BETWEEN {MURMUR_BYTES} + 1 AND 64, box))
    + arraySum(long -> zetasketch__hash_long(long), arrayFilter(text -> length(text) > 64, box));

-- The word, in a box, if the value has at least so many bytes.
CREATE OR REPLACE FUNCTION zetasketch__word_if AS (bytes, least_size, word) ->
    arrayMap((is_long_enough, its_word) -> if(is_long_enough, its_word, {PRIME_0}),
        [length(bytes) >= least_size], [word]);

CREATE OR REPLACE FUNCTION zetasketch__hash_bytes AS (bytes) ->
    zetasketch__finish(
        [zetasketch__body([bytes])],
        zetasketch__word_if(bytes, 8, reinterpretAsUInt64(bytes)),
        zetasketch__word_if(bytes, 9, zetasketch__word(bytes, -8)));

-- Of 8 bytes in a box, for which MurmurHash64A needs no string.
CREATE OR REPLACE FUNCTION zetasketch__hash_word AS (box) ->
    zetasketch__finish(
        arrayMap(taken -> zetasketch__fold_down(zetasketch__fold_down(taken) * {MURMUR}),
            arrayMap(word ->
                bitXor({SEED_FOR_8}, zetasketch__fold_down(word * {MURMUR}) * {MURMUR}) * {MURMUR},
                box)),
        box,
        [{PRIME_0}]);
