"""Reduces each day of some rows to figures that do not depend on how a key is split into rows.

So a view, the live table, a roll-up and the raw events can be compared, on any number of shards.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

from ..base.words import plural, quoted
from ..clickhouse.context import Context
from ..clickhouse.fetching import SPILLING, Part, fetched
from ..clickhouse.sql import identifier, literal
from ..clickhouse.types import plain
from ..model.days import Day, Selection
from ..model.events import shown_sum_type
from ..model.layout import Layout, SketchColumn
from ..scan.checksums import EXACT, read_sum, sum_text
from ..scan.hashes import row_hash, value_hash
from ..scan.rows import DAY, value

_ZERO = Decimal(0)
_FLOAT_ERROR = Decimal("1e-6")  # of the sum of the terms' sizes; a Float32 has seven digits


@dataclass(frozen=True)
class Count:
    """The distinct users of a state."""

    own: int = 0
    as_large: int = 0
    is_large: bool = False

    def beside(self, *others: "Count") -> int:
        """Small states count more finely, so they are compared with a LARGE one at its detail."""
        return self.as_large if any(own.is_large for own in (self, *others)) else self.own

    @staticmethod
    def sql(column: SketchColumn, state: str) -> str:
        k = column.k
        large = (
            f"zetasketch_to_uniq_combined64_p{k}("
            f"uniq_combined64_to_zetasketch_p{k}({state}, 'INT64'))"
        )
        return (
            f"(zetasketch_count_p{k}({state}), zetasketch_count_p{k}({large}), "
            f"length(CAST({state} AS String)) = length(CAST({large} AS String)))"
        )

    @staticmethod
    def read(found: Sequence[Any]) -> "Count":
        own, as_large, is_large = found
        return Count(int(own), int(as_large), bool(is_large))


@dataclass(frozen=True)
class Sum:
    total: Decimal = _ZERO
    error: Decimal = _ZERO  # by which the order of its terms can move a sum of floats

    def is_near(self, other: "Sum", tolerance: float = 0) -> bool:
        if not (self.total.is_finite() and other.total.is_finite()):
            return str(self.total) == str(other.total)
        larger = max(self.total.copy_abs(), other.total.copy_abs())
        allowed = max(self.error, other.error, EXACT.multiply(larger, Decimal(str(tolerance))))
        return EXACT.subtract(self.total, other.total).copy_abs() <= allowed

    def __str__(self) -> str:
        return sum_digits(self.total, is_float=bool(self.error))


def sum_digits(total: Decimal, *, is_float: bool, separator: str = ",") -> str:
    """A sum of floats depends on their order in its last digits, so those are left out."""
    digits = f"{Decimal(f'{total:.11e}') if is_float else total:{separator}f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


@dataclass(frozen=True)
class Figures:
    rows: int = 0
    keys: int = 0
    digest: int = 0  # of the keys, and of which key has which exact sums
    sums: Mapping[str, Sum] = field(default_factory=dict)
    users: Mapping[str, Count] = field(default_factory=dict)
    users_of_half: Mapping[str, int] = field(default_factory=dict)  # of the keys with an even hash

    def sum(self, name: str) -> Sum:
        return self.sums.get(name, Sum())

    def count(self, name: str) -> Count:
        return self.users.get(name, Count())

    def differences(self, other: "Figures", ours: str, theirs: str) -> Iterator[str]:
        """`ours` and `theirs` name the two sides."""
        if not self.rows or not other.rows:
            if self.rows or other.rows:
                yield f"{ours} has {plural(self.keys, 'key')}, and {theirs} {other.keys:,}"
            return
        for name, own in self.sums.items():
            if not own.is_near(other.sum(name)):
                yield (
                    f"{quoted(name)} sums to {own} in {ours}, and to {other.sum(name)} in {theirs}"
                )
        for name, count in self.users.items():
            if count.beside(other.count(name)) != other.count(name).beside(count):
                yield (
                    f"{quoted(name)} counts {count.own:,} in {ours}, and "
                    f"{other.count(name).own:,} in {theirs}"
                )
        if self.keys != other.keys:
            yield f"{ours} has {plural(self.keys, 'key')}, and {theirs} {other.keys:,}"
        if (self.digest, self.users_of_half) != (other.digest, other.users_of_half):
            yield f"{ours} and {theirs} have the same totals, but under other keys"


@dataclass(frozen=True)
class Shape:
    """The columns of a layout that count: all states, and the values that are named here."""

    layout: Layout
    keys: Sequence[str]
    sums: Sequence[str]


def rows_of(table: str, layout: Layout, days: Selection) -> str:
    day = layout.day_of_row
    return f"SELECT * FROM {table} AS t WHERE {days.condition(day)}"


def _by_day(shape: Shape, rows: str) -> str:
    """The query that reduces one part, where it lies."""
    layout = shape.layout
    values, hashes, sums, sizes, weights = [], ["0"], [], [], ["0"]
    for at, column in enumerate(layout.columns):
        own = f"t.{identifier(column.name)}"
        if isinstance(column, SketchColumn):
            values += [f"{own} AS {value(at)}"] if column.has_states else []
        elif column.name in shape.keys:
            kind = plain(column.type)
            hashes.append(value_hash(kind, f"CAST({own}, {literal(kind)})"))
        elif column.name in shape.sums:
            kind = shown_sum_type(column)
            zero = f"CAST(0, {literal(kind)})"
            values.append(
                f"assumeNotNull(ifNull(CAST({own}, {literal(kind)}), {zero})) AS {value(at)}"
            )
            sums.append(sum_text(column, at))
            if column.is_float:
                sizes.append(f"toString(sum(abs({value(at)})))")
            else:
                # The last 64 bits of a sum are the sum of the last 64 bits of its terms.
                sizes.append("'0'")
                low_bits = f"reinterpretAsUInt64(reinterpretAsFixedString({value(at)}))"
                weights.append(f"cityHash64(_zs_key, {at}) * {low_bits}")
    day = layout.day_of_row
    values += [f"toUInt32({day}) AS {DAY}", f"{row_hash(hashes)} AS _zs_key"]
    columns = [
        f"{DAY} AS day",
        "_zs_key % 2 AS half",
        "count() AS rows",
        "groupUniqArrayState(_zs_key) AS keys",
        f"sum(toUInt64({' + '.join(weights)})) AS weight",
        f"CAST([{', '.join(sums)}], 'Array(String)') AS sums",
        f"CAST([{', '.join(sizes)}], 'Array(String)') AS sizes",
        *(
            f"uniqCombined64MergeState({own.k})({value(layout.index(own.name))}) AS state{at}"
            for at, own in enumerate(layout.states)
        ),
    ]
    return (
        f"SELECT {', '.join(columns)} FROM (SELECT {', '.join(values)} FROM ({rows}) AS t) "
        "GROUP BY day, half"
    )


def _added(by_part: list[list[str]]) -> list[Decimal]:
    return [read_sum(" ".join(texts)) for texts in zip(*by_part, strict=True)]


class Side:
    """Reads its rows once, when it is made. Each part is a query for the layout's columns."""

    def __init__(self, context: Context, shape: Shape, parts: Sequence[Part]) -> None:
        self._local = context.local.using(SPILLING)
        self._shape = shape
        self._rows = fetched(context, [(session, _by_day(shape, own)) for session, own in parts])

    @cached_property
    def days(self) -> dict[Day, Figures]:
        if not self._rows:
            return {}
        layout = self._shape.layout
        merges, whole, half = "", [], []
        for at, column in enumerate(layout.states):
            merges += (
                f", uniqCombined64MergeState({column.k})(state{at}) AS whole{at}"
                f", uniqCombined64MergeStateIf({column.k})(state{at}, half = 0) AS half{at}"
            )
            whole.append(Count.sql(column, f"whole{at}"))
            half.append(f"{Count.sql(column, f'half{at}')}.2")
        found = self._local.rows(
            "SELECT day, all_rows, length(all_keys), arraySum(all_keys) + weights, all_sums, "
            f"all_sizes, [{', '.join(whole)}], [{', '.join(half)}] FROM ("
            "SELECT day, sum(rows) AS all_rows, groupUniqArrayMerge(keys) AS all_keys, "
            "sum(weight) AS weights, groupArray(sums) AS all_sums, groupArray(sizes) AS all_sizes"
            f"{merges} FROM ({self._rows}) GROUP BY day)"
        )
        summed = [name for name in layout.names if name in self._shape.sums]
        states = [column.name for column in layout.states]
        return {
            day: Figures(
                int(rows),
                int(keys),
                int(digest),
                {
                    name: Sum(total, size * _FLOAT_ERROR if size.is_finite() else _ZERO)
                    for name, total, size in zip(summed, _added(sums), _added(sizes), strict=True)
                },
                dict(zip(states, map(Count.read, counts), strict=True)),
                dict(zip(states, map(int, halves), strict=True)),
            )
            for day, rows, keys, digest, sums, sizes, counts, halves in found
        }

    def __getitem__(self, day: Day) -> Figures:
        return self.days.get(day, Figures())

    def together(self, other: "Side", column: SketchColumn) -> dict[Day, Count]:
        """The users that either side has."""
        state = f"state{self._shape.layout.states.index(column)}"
        both = " UNION ALL ".join(
            f"SELECT day, {state} FROM ({own._rows})" for own in (self, other) if own._rows
        )
        found = both and self._local.rows(
            f"SELECT day, {Count.sql(column, 'whole')} FROM (SELECT day, "
            f"uniqCombined64MergeState({column.k})({state}) AS whole FROM ({both}) GROUP BY day)"
        )
        return {day: Count.read(count) for day, count in found or []}
