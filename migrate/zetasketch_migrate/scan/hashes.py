"""SQL for the hashes of a row, which are the same for the source and for the stored table.

A row's shard depends on them, so they are part of the stored format.
"""

from collections.abc import Callable

from ..clickhouse.types import STRING, Array, Scalar, Type, parts
from ..model.layout import Layout, SketchColumn, ValueColumn

_NULL_HASH = 0x9E3779B97F4A7C15


def value_hash(kind: Type, inner: str) -> str:
    """From scalars alone, whose hashes all versions of ClickHouse agree on."""
    if isinstance(kind, Scalar):
        return f"ifNull(cityHash64({inner}), {_NULL_HASH})"
    if isinstance(kind, Array):
        hashes = f"arrayMap({kind.variable} -> {value_hash(kind.element, kind.variable)}, {inner})"
        return f"cityHash64(arrayStringConcat({hashes}, ','))"
    return f"cityHash64({', '.join(value_hash(*part) for part in parts(kind, inner))})"


def column_hashes(
    layout: Layout, value: Callable[[int], str], state_digest: Callable[[int], str]
) -> list[str]:
    """Both functions give SQL for the column of an index."""
    return [
        state_digest(at)
        if isinstance(column, SketchColumn) and column.has_states
        else value_hash(column.type if isinstance(column, ValueColumn) else STRING, value(at))
        for at, column in enumerate(layout.columns)
    ]


def row_hash(hashes: list[str]) -> str:
    return f"cityHash64({', '.join(hashes)})"
