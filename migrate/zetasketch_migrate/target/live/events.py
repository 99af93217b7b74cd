"""A plan's events, as SQL that gives the live table's columns from the events table."""

import re
from dataclasses import dataclass

from ...base.errors import Refusal
from ...base.words import named, quoted, shown
from ...clickhouse.session import Session
from ...clickhouse.sql import identifier, literal, qualified
from ...clickhouse.tables import Table, find_table
from ...clickhouse.types import Scalar, Type, plain
from ...model.days import Day
from ...model.layout import Layout, SketchColumn, ValueColumn
from ...model.plan import EventsPlan
from .expressions import bracketed, checked

# The live table's count of events, by which `verify` knows that none is missing.
COUNT = "zetasketch_events"

_DECIMAL_IDS = {"NUMERIC": (38, 9), "BIGNUMERIC": (76, 38)}
_FITS_INT64 = r"Int(8|16|32|64)|UInt(8|16|32)"


@dataclass(frozen=True)
class Events:
    """The live table's comment keeps this. By column, `keys`, `ids` and `sums` are SQL."""

    database: str
    table: str
    cut_over: Day
    where: str
    keys: dict[str, str]
    ids: dict[str, str]
    sums: dict[str, str]

    @property
    def rows(self) -> str:
        """The end of a query over the events that count."""
        return f"FROM {qualified(self.database, self.table)} WHERE {self.where}"

    def day(self, layout: Layout) -> str:
        return layout.day_of(self.keys[layout.day or ""])

    def select(self, layout: Layout) -> str:
        """The plan's expressions get other names first, which cannot hide an event's column."""
        columns = {**self.keys, **self.sums, COUNT: "count()"}
        columns |= {c.name: state_of(c, self.ids[c.name]) for c in layout.sketches}
        inner = {name: f"_zs_live{at}" for at, name in enumerate(columns)}
        return (
            f"SELECT {', '.join(f'{inner[name]} AS {identifier(name)}' for name in columns)} FROM ("
            f"SELECT {', '.join(f'{sql} AS {inner[name]}' for name, sql in columns.items())} "
            f"{self.rows} GROUP BY {', '.join(inner[name] for name in self.keys)})"
        )


def state_of(column: SketchColumn, ids: str) -> str:
    kind = "int64" if column.value_type == "INT64" else "string"
    return f"hll_count_init_{kind}_p{column.k}({ids})"


def sum_type(column: ValueColumn) -> Scalar:
    """The type that ClickHouse sums the column in."""
    match column.type:
        case Scalar(name="Decimal", arguments=(digits, scale)):
            return Scalar("Decimal", ("38" if int(digits) <= 38 else "76", scale), nullable=False)
        case Scalar(is_integer=True):
            return Scalar("Int64", nullable=False)
        case Scalar(is_number=True):
            return Scalar("Float64", nullable=False)
    raise Refusal(f"{quoted(column.name)} is {shown(column.declared)}, which cannot be summed")


def _misfit(name: str, kind: Type, wanted: str) -> Refusal:
    return Refusal(f"the events' expression for {quoted(name)} is {shown(str(kind))}, but {wanted}")


def _fits_decimal(kind: Scalar, digits: int, scale: int) -> bool:
    if kind.name != "Decimal":
        return bool(re.fullmatch(r"U?Int(8|16|32|64)", kind.name))
    own_digits, own_scale = map(int, kind.arguments)
    return own_scale <= scale and own_digits - own_scale <= digits - scale


def _id(column: SketchColumn, sql: str, kind: Type) -> str:
    """The bytes that BigQuery hashed."""
    hashed, name = column.value_type, kind.name if isinstance(kind, Scalar) else ""
    if not column.has_states or hashed not in ("INT64", "STRING", *_DECIMAL_IDS):
        raise Refusal(
            f"new events cannot join {quoted(column.name)}: that takes a precision of 12 or more, "
            "and sketches of one of BigQuery's value types"
        )
    if hashed == "INT64" and re.fullmatch(_FITS_INT64, name):
        return sql
    if hashed == "STRING" and name in ("String", "FixedString", "UUID"):
        return f"toString({sql})" if name == "UUID" else sql
    if isinstance(kind, Scalar) and hashed in _DECIMAL_IDS:
        digits, scale = _DECIMAL_IDS[hashed]
        if _fits_decimal(kind, digits, scale):
            return f"reinterpretAsFixedString(CAST({sql}, 'Nullable(Decimal({digits}, {scale}))'))"
    examples = {"INT64": "toInt64(id) or toInt64OrNull(id)", "STRING": "toString(id)"}
    example = examples.get(hashed, "a Decimal whose digits all fit that type")
    raise _misfit(
        column.name,
        kind,
        f"BigQuery hashed {hashed} ids, and as another type each user would count twice; give it "
        f"{example}",
    )


def _family(kind: Type) -> str:
    if not isinstance(kind, Scalar):
        return str(plain(kind))
    families = {"integer": kind.is_integer, "date": kind.is_date, "time": kind.is_time}
    return next((family for family, holds in families.items() if holds), kind.bare)


def _key(column: ValueColumn, sql: str, kind: Type) -> str:
    wanted = plain(column.type)
    if isinstance(wanted, Scalar) and isinstance(kind, Scalar):
        if wanted.bare == "String" and not kind.is_time:
            return f"CAST(toString({sql}), {literal(wanted)})"
        if _family(kind) == _family(wanted) or (wanted.name, kind.name) == ("Bool", "UInt8"):
            # An integer that the column cannot hold becomes NULL, and is not taken for another.
            cast = "accurateCastOrNull" if wanted.is_integer else "CAST"
            return f"{cast}({sql}, {literal(wanted.bare if wanted.is_integer else wanted)})"
    elif _family(kind) == _family(wanted):
        return f"CAST({sql}, {literal(wanted)})"
    raise _misfit(column.name, kind, f"the column is {shown(column.declared)}; convert it")


def _sum(column: ValueColumn, sql: str, kind: Type) -> str:
    wanted = sum_type(column)
    if isinstance(kind, Scalar):
        has_scale = kind.name == wanted.name == "Decimal"
        is_exact = kind.is_integer or (
            has_scale and int(kind.arguments[1]) <= int(wanted.arguments[1])
        )
        if is_exact or wanted.name == "Float64":
            cast = "accurateCastOrNull" if wanted.name == "Decimal" else "CAST"
            exact = wanted.bare if wanted.name == "Decimal" else plain(wanted)
            return f"ifNull({cast}({sql}, {literal(exact)}), CAST(0, {literal(wanted)}))"
    raise _misfit(
        column.name,
        kind,
        f"the column is {shown(column.declared)}, and each INSERT would round its sum. Convert "
        "inside the sum, as in sum(toDecimal128OrZero(toString(x), 9))",
    )


def _check_columns(plan: EventsPlan, layout: Layout) -> None:
    sketches = [column.name for column in layout.sketches]
    values = [name for name in layout.names if name not in sketches]
    given = [*plan.keys, *plan.sums, *plan.ids]
    if lacking := [name for name in layout.names if name not in given]:
        raise Refusal(
            f"the events have no expression for {named(lacking)}, which would stay empty; give one "
            "under events.keys, events.sums or events.ids"
        )
    strays = [name for name in plan.ids if name not in sketches]
    strays += [n for n in [*plan.keys, *plan.sums] if n not in values or given.count(n) > 1]
    if strays:
        raise Refusal(
            f"the events cannot have {named(dict.fromkeys(strays))} there: events.ids takes "
            f"{named(sketches)}, and either events.keys or events.sums each of {named(values)}"
        )
    if layout.day not in plan.keys or COUNT in layout.names:
        raise Refusal(f"new events need a day column among their keys, and no column {COUNT}")


def events_table(session: Session, database: str, plan: EventsPlan) -> Table:
    table = find_table(session, database, plan.table)
    if not table:
        raise Refusal(f"there is no events table {quoted(plan.table)}")
    if not table.keeps_every_row:
        raise Refusal(
            f"the events table {quoted(plan.table)} is a {table.engine}, whose rows need not be "
            "those that a view sees; name a MergeTree table that keeps every event"
        )
    return table


def resolve(session: Session, table: Table, plan: EventsPlan, layout: Layout) -> Events:
    _check_columns(plan, layout)

    def typed(expression: str, what: str, *, adds: bool = False) -> tuple[str, Type]:
        return bracketed(expression), checked(session, table.sql, expression, what, adds=adds)

    keys, ids, sums = {}, {}, {}
    for column in layout.columns:
        name = column.name
        if isinstance(column, SketchColumn):
            ids[name] = _id(column, *typed(plan.ids[name], quoted(name)))
        elif name in plan.sums:
            sums[name] = _sum(column, *typed(plan.sums[name], quoted(name), adds=True))
        else:
            sql, kind = typed(plan.keys[name], quoted(name))
            if name == layout.day and isinstance(kind, Scalar) and kind.nullable:
                raise _misfit(
                    name, kind, "an event with no day has no side of the cut-over; use ifNull"
                )
            keys[name] = _key(column, sql, kind)
    where = typed(plan.where, "`where`")[0] if plan.where else "1"
    return Events(table.database, table.name, plan.cut_over, where, keys, ids, sums)
