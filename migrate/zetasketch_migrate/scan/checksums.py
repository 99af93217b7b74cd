"""Reduces each day of a source or a table to a few numbers, which are equal only if the rows are.

A row's hash covers all of its values, with each sketch or state as the digest that the binary
defines. A day's digest is the sum of those hashes, so it does not depend on the order of rows, and
a row that is there twice counts twice.
"""

import decimal
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from functools import reduce
from typing import Any

from ..base import binary
from ..base.errors import QueryError, Refusal
from ..base.progress import Watch
from ..base.words import indented, named, plural, quoted, shown
from ..clickhouse.session import Session
from ..clickhouse.sql import identifier, literal
from ..clickhouse.types import STRING, Scalar, plain
from ..model.days import Day, Selection
from ..model.layout import Layout, ValueColumn
from ..source.base import FILE, ROW, Source, raw
from ..source.limits import TOO_LONG, VALUE_BYTES
from .hashes import column_hashes, row_hash
from .rows import DAY, Rows, any_broken, audit, value

EXACT = decimal.Context(prec=200, traps=[])
_STATE_OVERHEAD = 200  # bytes that even an empty state takes in ClickHouse's memory


@dataclass(frozen=True)
class Checksum:
    rows: int = 0
    digest: int = 0
    column_digests: tuple[int, ...] = ()  # only to say where a difference is
    sums: dict[str, Decimal] = field(default_factory=dict, compare=False)

    def __add__(self, other: "Checksum") -> "Checksum":
        if not self.rows or not other.rows:
            return self if self.rows else other
        pairs = zip(self.column_digests, other.column_digests, strict=True)
        return Checksum(
            self.rows + other.rows,
            (self.digest + other.digest) % 2**64,
            tuple((ours + theirs) % 2**64 for ours, theirs in pairs),
            {name: EXACT.add(total, other.sums[name]) for name, total in self.sums.items()},
        )


@dataclass(frozen=True)
class Sketches:
    precisions: Counter[int] = field(default_factory=Counter)
    value_types: Counter[str] = field(default_factory=Counter)
    sum_of_counts: int = 0  # of HLL_COUNT.EXTRACT

    def __add__(self, other: "Sketches") -> "Sketches":
        return Sketches(
            self.precisions + other.precisions,
            self.value_types + other.value_types,
            self.sum_of_counts + other.sum_of_counts,
        )


@dataclass(frozen=True)
class SourceDay:
    checksum: Checksum = field(default_factory=Checksum)
    bad_rows: int = 0
    bad_days: int = 0  # of those, the rows whose day is unreadable
    size: int = 0  # in memory, before or after the conversion
    files: range = range(0)  # from the first that has one of its rows to the last
    parts: frozenset[int] = frozenset()  # those of the source's that have one
    sketches: dict[str, Sketches] = field(default_factory=dict)
    stated_rows: frozenset[int] = frozenset()  # the least and the most that its DAY_ROWS says

    def __add__(self, other: "SourceDay") -> "SourceDay":
        if not self.checksum.rows:
            return other
        return SourceDay(
            self.checksum + other.checksum,
            self.bad_rows + other.bad_rows,
            self.bad_days + other.bad_days,
            self.size + other.size,
            range(min(self.files.start, other.files.start), max(self.files.stop, other.files.stop)),
            self.parts | other.parts,
            {name: own + other.sketches[name] for name, own in self.sketches.items()},
            self.stated_rows | other.stated_rows,
        )


def summed(layout: Layout) -> list[ValueColumn]:
    """The columns whose sum may mean something to a person."""
    return [column for column in layout.values if column.is_metric and column.name != layout.day]


def _sum_in_halves(integer: str, scale: int) -> str:
    """No type is wider than 256 bits, so its high and low digits are summed apart."""
    high = f"toInt256(intDiv({integer}, toUInt128('{10**38}')))"
    low = f"toInt256({integer}) - {high} * toInt256('{10**38}')"
    terms = f"toString(sum({high})), 'e{38 - scale} ', toString(sum({low})), 'e{-scale}'"
    return f"ifNull(concat({terms}), '0')"


def read_sum(text: str) -> Decimal:
    """What sum_text() gives: one number, or several to be added."""
    return reduce(EXACT.add, map(Decimal, text.split()))


def sum_text(column: ValueColumn, at: int) -> str:
    """In a wider type, since ClickHouse lets a sum wrap."""
    match column.type:
        case Scalar(name="Decimal", arguments=(digits, scale)) if int(digits) > 38:
            return _sum_in_halves(f"reinterpretAsInt256({value(at)})", int(scale))
        case Scalar(name="Int256" | "UInt256"):
            return _sum_in_halves(value(at), 0)
        case Scalar(name="Decimal", arguments=(_, scale)):
            total = f"sum(toDecimal256({value(at)}, {scale}))"
        case Scalar(name="Float32" | "Float64"):
            total = f"sumKahan(toFloat64({value(at)}))"
        case _:
            total = f"sum(toInt256({value(at)}))"
    return f"ifNull(toString({total}), '0')"


def _aggregates(layout: Layout, hashes: list[str], with_sums: bool) -> str:
    sums = [sum_text(column, layout.index(column.name)) for column in summed(layout) if with_sums]
    return (
        f"count(), sum({row_hash(hashes)}), [{', '.join(f'sum({own})' for own in hashes)}], "
        f"CAST([{', '.join(sums)}], 'Array(String)')"
    )


def _checksum(
    layout: Layout, rows: Any, digest: Any, columns: list[Any], sums: list[str]
) -> Checksum:
    by_name = {
        column.name: read_sum(text) for column, text in zip(summed(layout), sums, strict=False)
    }
    return Checksum(int(rows), int(digest), tuple(map(int, columns)), by_name)


def stored_rows(table: str, layout: Layout, days: Selection) -> str:
    """A query for value(i) and DAY, from a migrated table or its view, whose types may be wider."""
    values = [
        f"CAST(t.{identifier(column.name)}, {literal(plain(column.type))})"
        if isinstance(column, ValueColumn)
        else f"t.{identifier(column.name)}"
        for column in layout.columns
    ]
    day = layout.day_of_row
    columns = [*(f"{sql} AS {value(at)}" for at, sql in enumerate(values)), f"{day} AS {DAY}"]
    return f"SELECT {', '.join(columns)} FROM {table} AS t WHERE {days.condition(day)}"


def checksum_table(
    session: Session, table: str, layout: Layout, days: Selection, *, with_sums: bool = False
) -> dict[Day, Checksum]:
    """Needs no UDF."""
    hashes = column_hashes(layout, value, lambda at: f"_zs_digest({value(at)})")
    found = session.rows(
        f"WITH {binary.digest_lambda()} AS _zs_digest "
        f"SELECT {DAY}, {_aggregates(layout, hashes, with_sums)} "
        f"FROM ({stored_rows(table, layout, days)}) GROUP BY {DAY}"
    )
    return {day: _checksum(layout, *numbers) for day, *numbers in found}


def added(parts: Iterable[Mapping[Day, Checksum]]) -> dict[Day, Checksum]:
    """The days of several shards together."""
    total: dict[Day, Checksum] = {}
    for part in parts:
        for day, checksum in part.items():
            total[day] = total.get(day, Checksum()) + checksum
    return total


def _counter(pairs: list[list[Any]]) -> Counter[Any]:
    return Counter({key: int(count) for key, count in zip(*pairs, strict=True) if int(count)})


def checksum_source(
    rows: Rows, days: Selection, watch: Watch, *, with_sums: bool = False
) -> list[dict[Day, SourceDay]]:
    """The days of each share."""
    layout = rows.layout
    sizes, sketches = [], []
    for at, column in enumerate(layout.columns):
        if isinstance(column, ValueColumn):
            sizes.append(f"byteSize({value(at)})")
            continue
        found, one = audit(at), f"[toUInt64({audit(at)}.precision > 0)]"
        sizes.append(f"greatest(byteSize({value(at)}), {found}.state_bytes) + {_STATE_OVERHEAD}")
        sketches.append(
            f"(sumMap([{found}.precision], {one}), sumMap([{found}.value_type], {one}), "
            f"toString(sum(toUInt128({found}.estimate))))"
        )
    parts = f"groupUniqArray({FILE})" if rows.source.parts else "emptyArrayUInt8()"
    with rows.source.reading():
        result = rows.source.session.using(rows.source.settings_for_all_fields).rows(
            f"SELECT {rows.share} AS _zs_share, {DAY}, countIf({any_broken(list(rows.rules()))}), "
            f"countIf({rows.has_bad_day}), sum(arraySum([{', '.join(sizes)}])), "
            f"min({FILE}), max({FILE}), {parts}, [{', '.join(sketches)}], "
            f"[min({rows.day_rows}), max({rows.day_rows})], "
            f"{_aggregates(layout, rows.hashes, with_sums)} "
            f"FROM ({rows.audited(days)}) GROUP BY _zs_share, {DAY} ORDER BY {DAY}",
            watch,
        )
    shares: list[dict[Day, SourceDay]] = [{} for _ in range(rows.shares)]
    for share, day, bad_rows, bad_days, size, first, last, *rest in result:
        own_parts, seen, stated_rows, *numbers = rest
        shares[int(share)][day] = SourceDay(
            _checksum(layout, *numbers),
            int(bad_rows),
            int(bad_days),
            int(size),
            range(first, last + 1),
            frozenset(own_parts),
            {
                column.name: Sketches(_counter(precisions), _counter(types), int(counts))
                for column, (precisions, types, counts) in zip(layout.sketches, seen, strict=True)
            },
            frozenset(map(int, stated_rows)),
        )
    return shares


@contextmanager
def naming_long_values(source: Source) -> Iterator[None]:
    """The binary fails on a value that is too long, and cannot say where it is."""
    try:
        yield
    except QueryError:
        names = [name for name, own in source.columns.items() if own.type == STRING]
        lengths = ", ".join([*(f"ifNull(length({raw(at)}), 0)" for at in range(len(names))), "0"])
        for file, row, at in source.session.rows(
            f"SELECT {FILE}, {ROW}, arrayFirstIndex(size -> size > {VALUE_BYTES}, "
            f"[{lengths}]) AS at FROM ({source.select(names)}) WHERE at > 0 LIMIT 1"
        ):
            raise Refusal(
                f"{source.place(file, row)}, column {quoted(names[at - 1])}: {TOO_LONG}"
            ) from None
        raise


def bad_rows(rows: Rows, days: Selection, count: int) -> Refusal:
    """Names the first of the rows that break a rule."""
    rules, layout, source = list(rows.rules()), rows.layout, rows.source
    causes = ", ".join(
        f"ifNull({rule.broken}, 0), ({literal(rule.column)}, ifNull({rule.cause}, ''))"
        for rule in rules
    )
    keys = "".join(f"toString({value(layout.index(name))}), " for name in layout.order_by)
    found = source.session.rows(
        f"SELECT {FILE}, {ROW}, [{keys}NULL], multiIf({causes}, ('', '')) "
        f"FROM ({rows.audited(days)}) WHERE {any_broken(rules)} ORDER BY {FILE}, {ROW} LIMIT 10"
    )

    def lines() -> Iterator[str]:
        for file, row, key, (column, cause) in found:
            pairs = zip(layout.order_by, key, strict=False)
            which = ", ".join(f"{shown(n)} = {shown('NULL' if v is None else v)}" for n, v in pairs)
            place = source.place(file, row) + ("" if source.has_row_numbers else f" ({which})")
            yield f"{place}, column {quoted(column)}: {shown(cause, 600)}"

    hint = source.remedy_for_first_row if found and int(found[0][1]) == 0 else ""
    listing = indented(list(lines()), count)
    return Refusal(f"{plural(count, 'row')} cannot be migrated:{listing}\n{hint}".rstrip())


def difference(layout: Layout, source: Checksum, stored: Checksum) -> str:
    """How two checksums that are not equal differ."""
    if source.rows != stored.rows:
        return f"{plural(source.rows, 'row')} in the source, and {stored.rows:,} in ClickHouse"
    pairs = zip(layout.names, source.column_digests, stored.column_digests, strict=True)
    if columns := [name for name, ours, theirs in pairs if ours != theirs]:
        return f"other values in {named(columns)}"
    return "the same values, but in other rows"
