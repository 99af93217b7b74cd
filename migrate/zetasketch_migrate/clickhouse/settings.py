"""The settings that every statement carries, whatever the user's profile says."""

from .sql import Settings

_OVERFLOWS = (
    "read",
    "result",
    "timeout",
    "group_by",
    "sort",
    "distinct",
    "set",
    "join",
    "transfer",
)

# Each has its default value here. With another, a query could silently give other rows, and two
# such queries could agree with each other. So a user who is held to another value is refused.
BINDING: Settings = {
    **{f"{what}_overflow_mode": "throw" for what in _OVERFLOWS},
    "read_overflow_mode_leaf": "throw",
    "timeout_overflow_mode_leaf": "throw",
    "limit": 0,
    "offset": 0,
    "additional_result_filter": "",
    "additional_table_filters": "{}",
    "final": 0,
    "use_query_cache": 0,
    "empty_result_for_aggregation_by_empty_set": 0,
    "aggregate_functions_null_for_empty": 0,
    "prefer_column_name_to_alias": 0,
    "cast_keep_nullable": 0,
    "data_type_default_nullable": 0,
}

# These are sent where the user may change them. A read-only user can verify without them.
PREFERRED: Settings = {
    "optimize_use_projections": 0,
    "flatten_nested": 0,
    "precise_float_parsing": 1,
    "session_timezone": "UTC",
    "output_format_json_quote_64bit_integers": 0,
    # Compiling takes longer than most of these queries.
    "compile_expressions": 0,
    "compile_aggregate_expressions": 0,
    "compile_sort_description": 0,
    # Wide tables and long lists of files make long statements.
    "max_query_size": 1 << 28,
    "max_ast_elements": 1 << 24,
    "max_expanded_ast_elements": 1 << 24,
}
