"""Gives a plan's expressions the types of the table's columns, or refuses them."""

import re

from ...base.errors import Refusal
from ...base.words import named, quoted, shown
from ...clickhouse.session import Session
from ...clickhouse.sql import literal
from ...clickhouse.tables import Table
from ...clickhouse.types import Scalar, Type, plain
from ...model.events import Expressions, sum_type
from ...model.layout import Layout, SketchColumn, ValueColumn
from .counting import COUNT
from .expressions import bracketed, checked

_DECIMAL_IDS = {"NUMERIC": (38, 9), "BIGNUMERIC": (76, 38)}
_FITS_INT64 = r"Int(8|16|32|64)|UInt(8|16|32)"


def _misfit(name: str, kind: Type, wanted: str) -> Refusal:
    return Refusal(f"the events' expression for {quoted(name)} is {shown(str(kind))}, but {wanted}")


def _fits_decimal(kind: Scalar, digits: int, scale: int) -> bool:
    if kind.name != "Decimal":
        return bool(re.fullmatch(r"U?Int(8|16|32|64)", kind.name))
    own_digits, own_scale = map(int, kind.arguments)
    return own_scale <= scale and own_digits - own_scale <= digits - scale


def as_id(column: SketchColumn, sql: str, kind: Type) -> str:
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


def as_key(column: ValueColumn, sql: str, kind: Type) -> str:
    wanted = plain(column.type)
    if isinstance(wanted, Scalar) and isinstance(kind, Scalar):
        if wanted.bare == "String" and not kind.is_time:
            return f"CAST(toString({sql}), {literal(wanted)})"
        if kind.name == wanted.name == "DateTime64" and kind.arguments[0] < wanted.arguments[0]:
            # A cast to more decimals fails on a time that is far out of range. This wraps around.
            factor = 10 ** (int(wanted.arguments[0]) - int(kind.arguments[0]))
            ticks = f"reinterpret(reinterpretAsInt64({sql}) * {factor}, {literal(wanted.bare)})"
            return f"CAST({ticks}, {literal(wanted)})"
        if _family(kind) == _family(wanted) or (wanted.name, kind.name) == ("Bool", "UInt8"):
            # An integer that the column cannot hold becomes NULL, and is not taken for another.
            cast = "accurateCastOrNull" if wanted.is_integer else "CAST"
            return f"{cast}({sql}, {literal(wanted.bare if wanted.is_integer else wanted)})"
    elif _family(kind) == _family(wanted):
        return f"CAST({sql}, {literal(wanted)})"
    raise _misfit(column.name, kind, f"the column is {shown(column.declared)}; convert it")


def _check_day(column: ValueColumn, kind: Type) -> None:
    if isinstance(kind, Scalar) and kind.nullable:
        raise _misfit(
            column.name, kind, "an event with no day has no side of the cut-over; use ifNull"
        )
    is_text = isinstance(column.type, Scalar) and column.type.bare == "String"
    if is_text and isinstance(kind, Scalar) and kind.is_date:
        raise _misfit(
            column.name,
            kind,
            "the column is text, and a day must not have two spellings; write it as the export "
            "does, with toString(day) or toString(toYYYYMMDD(day))",
        )


def as_sum(column: ValueColumn, sql: str, kind: Type) -> str:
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


def _check_columns(written: Expressions, layout: Layout) -> None:
    sketches = [column.name for column in layout.sketches]
    values = [name for name in layout.names if name not in sketches]
    given = [*written.keys, *written.sums, *written.ids]
    if lacking := [name for name in layout.names if name not in given]:
        raise Refusal(
            f"the events have no expression for {named(lacking)}, which would stay empty; give one "
            "under events.keys, events.sums or events.ids"
        )
    strays = [name for name in written.ids if name not in sketches]
    strays += [n for n in [*written.keys, *written.sums] if n not in values or given.count(n) > 1]
    if strays:
        raise Refusal(
            f"the events cannot have {named(dict.fromkeys(strays))} there: events.ids takes "
            f"{named(sketches)}, and either events.keys or events.sums each of {named(values)}"
        )
    if layout.day not in written.keys or COUNT in layout.names:
        raise Refusal(f"new events need a day column among their keys, and no column {COUNT}")


def resolve(
    session: Session, table: Table, written: Expressions, layout: Layout, *, in_feed: bool
) -> Expressions:
    """The same expressions, in the types of the live table. Refuses any that are not sound."""
    _check_columns(written, layout)

    def typed(expression: str, what: str, *, adds: bool = False) -> tuple[str, Type]:
        kind = checked(session, table.sql, expression, what, adds=adds, in_feed=in_feed)
        return bracketed(expression), kind

    keys, ids, sums = {}, {}, {}
    for column in layout.columns:
        name = column.name
        if isinstance(column, SketchColumn):
            ids[name] = as_id(column, *typed(written.ids[name], quoted(name)))
        elif name in written.sums:
            sums[name] = as_sum(column, *typed(written.sums[name], quoted(name), adds=True))
        else:
            sql, kind = typed(written.keys[name], quoted(name))
            if name == layout.day:
                _check_day(column, kind)
            keys[name] = as_key(column, sql, kind)
    where = "1"
    if written.where:
        where, kind = typed(written.where, "`where`")
        if not isinstance(kind, Scalar) or kind.name not in ("UInt8", "Bool"):
            raise Refusal(
                f"the events' `where`, {written.where}, must be a condition, as in x != 0"
            )
    return Expressions(where, keys, ids, sums)
