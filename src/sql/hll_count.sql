-- HLL_COUNT for states of AggregateFunction(uniqCombined64({K}), UInt64).

CREATE OR REPLACE FUNCTION zetasketch__bias_points_p{K} AS () -> {BIAS_TABLE};

CREATE OR REPLACE FUNCTION zetasketch__dense_estimate_p{K} AS (ranks) ->
    arrayMap((linear, raw_estimate) -> if(linear <= {LINEAR_LIMIT}, linear,
            raw_estimate - zetasketch__bias(raw_estimate, zetasketch__bias_points_p{K}())),
        [zetasketch__linear_count({BUCKETS}, {BUCKETS} - ranks[1])],
        [{ALPHA} * {BUCKETS} * {BUCKETS} / zetasketch__harmonic_sum(ranks)])[1];

CREATE OR REPLACE FUNCTION zetasketch__refuse_other_k_p{K} AS (state) ->
    throwIf(NOT zetasketch__has_k(state, {K}), concat(
        'state cannot be of type ', toTypeName(state), '; pass an ',
        'AggregateFunction(uniqCombined64({K}), UInt64), or use the function for its own K'));

CREATE OR REPLACE FUNCTION hll_count_init_int64_p{K} AS (id) ->
    uniqCombined64StateIf({K})(
        zetasketch__state_input(zetasketch__key(zetasketch__hash_word(zetasketch__int64_id(id)), {K})),
        isNotNull(id));

CREATE OR REPLACE FUNCTION hll_count_init_string_p{K} AS (id) ->
    uniqCombined64StateIf({K})(
        zetasketch__state_input(zetasketch__key(zetasketch__hash_bytes(zetasketch__string_id(id)), {K}))
            + zetasketch__refuse_unless_string(id),
        isNotNull(id));

CREATE OR REPLACE FUNCTION hll_count_merge_partial_p{K} AS (state) -> uniqCombined64MergeState({K})(state);

CREATE OR REPLACE FUNCTION zetasketch__count_p{K} AS (parts) ->
    arrayMap(counted -> zetasketch__rounded(counted),
        [if(empty(parts.2),
            zetasketch__sparse_estimate(parts.1, {K}),
            zetasketch__dense_estimate_p{K}(parts.2))])[1]
    + throwIf(zetasketch__is_mixed(parts.1, {K}),
        '{MIXED}')
    + throwIf(zetasketch__shows_lower_k(parts, {K}),
        '{LOWER_K}');

CREATE OR REPLACE FUNCTION hll_count_extract_p{K} AS (state) ->
    zetasketch__refuse_other_k_p{K}(state)
    + arrayMap(its_parts -> zetasketch__count_p{K}(its_parts), zetasketch__parts(state, {K}))[1];

CREATE OR REPLACE FUNCTION hll_count_merge_p{K} AS (state) ->
    hll_count_extract_p{K}(hll_count_merge_partial_p{K}(state));

-- For a table's CONSTRAINT. A LARGE state cannot show ids with no key, so they must stop there.
CREATE OR REPLACE FUNCTION hll_count_fits_p{K} AS (state) ->
    zetasketch__has_k(state, {K}) AND arrayAll(
        its_parts -> zetasketch__misfits(its_parts.1, {K}) = 0
            AND NOT zetasketch__shows_lower_k(its_parts, {K}),
        zetasketch__parts(state, {K}));
