"""A source's rows in a layout's types, as SQL, and the rules that each row must keep."""

from collections.abc import Iterator
from datetime import date

from ..base.errors import Refusal
from ..base.words import quoted, shown
from ..clickhouse.sql import identifier, literal
from ..clickhouse.types import STRING, Dates, Scalar, any_inside, plain
from ..model.days import Selection
from ..model.layout import Column, Layout, SketchColumn, ValueColumn
from ..source.base import DAY_ROWS, FILE, ROW, Field, Rule, Source, raw
from ..source.limits import TOO_LONG, VALUE_BYTES
from .casts import Conversion, convert, convert_day, is_day
from .hashes import column_hashes, row_hash

DAY = "_zs_day"
_EPOCH = date(1970, 1, 1)

_PIN = "pin a type that holds it in a plan, such as Nullable(String), for a new table"


def value(index: int) -> str:
    """The name of a column in the layout's type. Sketches are not yet converted."""
    return f"_zs_value{index}"


def audit(index: int) -> str:
    return f"_zs_audit{index}"


def _conversion(column: Column, source_field: Field, old_value: str, day: str | None) -> Conversion:
    old = source_field.type
    new = column.type if isinstance(column, ValueColumn) else STRING
    if isinstance(old, Scalar) and isinstance(new, Scalar):
        if isinstance(column, ValueColumn) or old == STRING:
            return (convert_day if column.name == day else convert)(old_value, old, new)
        if old.name == "FixedString":  # its text would lose the zeros at its end
            return Conversion(f"hex({old_value})", None)
    elif old == new:
        return Conversion(old_value, None)
    elif old == STRING and source_field.guessable:  # JSON in which it is always null
        return Conversion(f"defaultValueOfTypeName({literal(new)})", f"{old_value} IS NULL")
    raise Refusal(
        f"column {quoted(column.name)} is {shown(str(old))} in the source, which cannot become "
        f"{shown(column.declared)}; export it as before, or make a new plan for a new table"
    )


def _sketch_rules(column: SketchColumn, found: str) -> Iterator[Rule]:
    yield Rule(column.name, f"{found}.error != ''", f"{found}.error")
    yield Rule(
        column.name,
        f"{found}.precision BETWEEN 1 AND {column.precision - 1}",
        f"'the sketch has precision ' || toString({found}.precision) || "
        + literal(
            f", below the column's {column.precision}; pin the lower precision in a plan, for a "
            "new table"
        ),
    )
    yield Rule(
        column.name,
        f"{found}.value_type NOT IN ('', {literal(column.value_type)})",
        f"'the sketch is of ' || {found}.value_type || "
        + literal(
            f" ids, and the column of {column.value_type or 'untyped'} ids. One user would count "
            "twice; build it from ids of the column's type, or put it in another table"
        ),
    )


class Rows:
    def __init__(self, source: Source, layout: Layout, dates: Dates, shares: int) -> None:
        """The rows are divided into so many `shares`, one for each shard."""
        self.shares = shares
        self.source = source
        self.layout = layout
        self._dates = dates
        # JSON has no key for a column that is NULL in all rows.
        self.names = [name for name in [*layout.names, DAY_ROWS] if name in source.fields]
        self._conversions = [
            _conversion(column, source.fields[column.name], self._raw(column), layout.day)
            if column.name in source.fields
            else Conversion(f"defaultValueOfTypeName({literal(self._absent_type(column))})", None)
            for column in layout.columns
        ]

    @staticmethod
    def _absent_type(column: Column) -> str:
        if isinstance(column, SketchColumn):
            return str(STRING)
        return str(plain(column.type))

    def _raw(self, column: Column) -> str:
        return raw(self.names.index(column.name)) if column.name in self.names else "NULL"

    def select(self, days: Selection, files: range | None = None) -> str:
        """A query for value(i), DAY, FILE and ROW."""
        return self._selected(days, files, with_bad_days=False)

    def share_of(self, rows: str, share: int) -> str:
        """Those rows of a query for value(i) that belong to one shard."""
        if self.shares == 1:
            return rows
        return f"SELECT * FROM ({self._audited(rows)}) WHERE {self.share} = {share}"

    @property
    def day_rows(self) -> str:
        """SQL for a row's DAY_ROWS, which is 0 where it is NULL, absent or no number."""
        if not self.source.has_day_rows:
            return "toUInt64(0)"
        return f"ifNull(toUInt64OrNull(toString({raw(self.names.index(DAY_ROWS))})), 0)"

    def to_check(self, days: Selection) -> str:
        """The same with raw(i). A row whose day is unreadable may be of any day, so it is there."""
        return self._selected(days, None, with_bad_days=True)

    def audited(self, days: Selection) -> str:
        """The same with audit(i) for each sketch column, which is all that the rules need."""
        return self._audited(self.to_check(days))

    @property
    def hashes(self) -> list[str]:
        return column_hashes(self.layout, value, lambda at: f"{audit(at)}.digest")

    @property
    def share(self) -> str:
        return f"{row_hash(self.hashes)} % {self.shares}" if self.shares > 1 else "0"

    def _selected(self, days: Selection, files: range | None, *, with_bad_days: bool) -> str:
        layout = self.layout
        values = "".join(
            f"{conversion.value} AS {value(at)}, "
            for at, conversion in enumerate(self._conversions)
        )
        day = layout.day_of(value(layout.index(layout.day)) if layout.day else "")
        wanted = days.condition(DAY)
        if with_bad_days and not days.is_everything:
            wanted = f"{wanted} OR {self.has_bad_day}"
        raws = "".join(f"{raw(at)}, " for at in range(len(self.names)))
        return (
            f"SELECT {raws}{values}{day} AS {DAY}, {FILE}, {ROW} "
            f"FROM ({self.source.select(self.names, files)}) WHERE {wanted}"
        )

    def _audited(self, rows: str) -> str:
        audits = "".join(
            f", zetasketch_audit({column.k}, {value(at)}) AS {audit(at)}"
            for at, column in enumerate(self.layout.columns)
            if isinstance(column, SketchColumn)
        )
        return f"SELECT *{audits} FROM ({rows})"

    @property
    def has_bad_day(self) -> str:
        if not self.layout.day:
            return "0"
        return any_broken(list(self._misfits(self.layout.index(self.layout.day))))

    def rules(self) -> Iterator[Rule]:
        for at, column in enumerate(self.layout.columns):
            if isinstance(column, SketchColumn):
                yield from _sketch_rules(column, audit(at))
            else:
                yield from self._misfits(at)
                yield from self._value_rules(column, value(at))

    def _misfits(self, at: int) -> Iterator[Rule]:
        column, kind = self.layout.columns[at], self.layout.day_type
        example = f"substring(toString({self._raw(column)}), 1, 60)"
        if survives := self._conversions[at].survives:
            cause = literal(
                f"' would not be the same value as {column.declared}; mend it, or {_PIN}"
            )
            yield Rule(column.name, f"NOT {survives}", f"'\\'' || {example} || {cause}")
        if kind and column.name == self.layout.day and not (kind.is_date or kind.is_time):
            cause = literal(" is not a day such as 20260301; mend it, or make it NULL")
            yield Rule(column.name, f"NOT {is_day(value(at), kind)}", f"{example} || {cause}")

    def _value_rules(self, column: ValueColumn, new_value: str) -> Iterator[Rule]:
        name, kind = column.name, column.type
        if isinstance(kind, Scalar) and not kind.nullable:
            cause = literal(f"it is NULL, which {kind} is not; {_PIN}")
            yield Rule(name, f"{self._raw(column)} IS NULL", cause)
        if beyond := any_inside(kind, new_value, self._is_beyond_dates):
            first, last = self._dates
            cause = literal(f"the target shows only the dates from {first} to {last}; {_PIN}")
            yield Rule(name, beyond, cause)
        if kind == STRING:
            yield Rule(name, f"length({new_value}) > {VALUE_BYTES}", literal(TOO_LONG))
        source_field = self.source.fields.get(name)
        if kind == STRING and source_field and "NUMERIC" in source_field.guessable:
            cause = "the text is not UTF-8; save the file as UTF-8"
            yield Rule(name, f"NOT isValidUTF8({new_value})", literal(cause))
            empty = [f"{value(self.layout.index(c.name))} IS NULL" for c in self.layout.sketches]
            is_label = f"lower({new_value}) IN ('total', 'totals', 'grand total', 'sum')"
            cause = "it is a spreadsheet's row of totals, and would double the sums; delete it"
            yield Rule(name, " AND ".join([is_label, f"{DAY} = 0", *empty]), literal(cause))
        if (column.blank or not isinstance(kind, Scalar)) and (
            sketch := any_inside(kind, new_value, _is_sketch)
        ):
            cause = (
                "it holds a sketch, but was made a text column when it held nothing; give it a "
                "precision and a value_type in a plan, for a new table"
                if isinstance(kind, Scalar)
                else "it holds repeated sketches; export a row for each with UNNEST, or their "
                "union with (SELECT HLL_COUNT.MERGE_PARTIAL(s) FROM UNNEST(column) AS s)"
            )
            yield Rule(name, sketch, literal(cause))

    def _is_beyond_dates(self, kind: Scalar, inner: str) -> str | None:
        first, last = ((day - _EPOCH).days for day in self._dates)
        if kind.name == "Date32":
            return f"toInt32({inner}) NOT BETWEEN {first} AND {last}"
        if kind.name == "DateTime64":
            return f"toInt64({inner}) NOT BETWEEN {first * 86400} AND {(last + 1) * 86400 - 1}"
        return None


def _is_sketch(kind: Scalar, inner: str) -> str | None:
    return f"zetasketch_audit(20, {inner}).precision > 0" if kind.bare == "String" else None


def any_broken(rules: list[Rule]) -> str:
    return f"({' OR '.join([*(f'ifNull({rule.broken}, 0)' for rule in rules), '0'])})"


def converted(layout: Layout, rows: str) -> str:
    """A query for the table's columns, from one for value(i)."""
    columns = []
    for at, column in enumerate(layout.columns):
        result = f"CAST({value(at)}, {literal(column.declared)})"
        if isinstance(column, SketchColumn) and column.has_states:
            result = f"zetasketch_to_uniq_combined64_p{column.k}_compact({value(at)})"
        columns.append(f"{result} AS {identifier(column.name)}")
    return f"SELECT {', '.join(columns)} FROM ({rows})"
