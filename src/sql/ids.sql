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
                toUInt64({REVERSED_5_BITS}[bitShiftRight(bitShiftLeft(hash, k), 59) + 1]),
                intDivOrZero(0x8000000000000000, roundToExp2(bitShiftLeft(hash, k)))),
            k)), box);

CREATE OR REPLACE FUNCTION zetasketch__shift_33 AS (value) -> bitXor(value, bitShiftRight(value, 33));

-- What uniqCombined64 hashes to the key in a box, as in src/state/key.c.
CREATE OR REPLACE FUNCTION zetasketch__state_input AS (box) ->
    arrayMap(key -> zetasketch__shift_33(
        zetasketch__shift_33(zetasketch__shift_33(key) * {UNMIX_FIRST}) * {UNMIX_SECOND}), box)[1];
