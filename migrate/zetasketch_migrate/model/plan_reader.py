"""Reads a plan from its TOML file, and refuses what it does not know."""

import difflib
import os
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ..base.errors import Refusal
from ..base.words import named, quoted
from ..clickhouse.types import Type, parse_type, scalars
from .clock import parse_zone
from .days import Day, parse_day
from .events import DEFAULT_TOLERANCE, Expressions
from .plan import (
    BUCKET_SCHEMES,
    PRECISIONS,
    VALUE_TYPES,
    VERSION,
    CsvOptions,
    EventsPlan,
    Pin,
    Plan,
    parse_delimiter,
)
from .rollup import Rollup

T = TypeVar("T")


class Section:
    """A table of a plan file, with none but its own keys."""

    def __init__(self, values: dict[str, Any], where: str, keys: str) -> None:
        self._values = values
        self.where = where
        for key in values:
            if key not in keys.split():
                close = difflib.get_close_matches(key, keys.split(), 1)
                hint = f"did you mean {close[0]!r}?" if close else f"it takes {named(keys.split())}"
                raise Refusal(f"{where} has the unknown key {quoted(key)}; {hint}")

    def get(self, key: str, kind: type[T]) -> T | None:
        value = self._values.get(key)
        if value is not None and type(value) is not kind:
            names = {str: "text in quotes", int: "a whole number", bool: "true or false"}
            raise self.bad(key, f"expected {names.get(kind, 'a list or a table')}")
        return value

    def parsed(self, key: str, parse: Callable[[str], T]) -> T | None:
        text = self.get(key, str)
        try:
            return None if text is None else parse(text)
        except ValueError as error:
            raise self.bad(key, str(error)) from None

    def texts(self, key: str) -> tuple[str, ...] | None:
        values = self.get(key, list)
        if values is not None and not all(isinstance(value, str) for value in values):
            raise self.bad(key, "expected a list of texts in quotes")
        return None if values is None else tuple(values)

    def section(self, key: str, keys: str) -> "Section":
        return Section(self.get(key, dict) or {}, f"{self.where}: {key}", keys)

    def sections(self, key: str, keys: str) -> dict[str, "Section"]:
        """The tables under a key whose own keys are the user's names."""
        values = self.get(key, dict) or {}
        if not all(isinstance(value, dict) for value in values.values()):
            raise self.bad(key, f"expected a table for each name, as in [{key}.NAME]")
        return {
            name: Section(value, f"{self.where}: {key}.{name}", keys)
            for name, value in values.items()
        }

    def expressions(self, key: str) -> dict[str, str]:
        values = self.get(key, dict) or {}
        if not all(isinstance(value, str) and value.strip() for value in values.values()):
            raise self.bad(key, "expected SQL in quotes for each column")
        return values

    def share(self, key: str, default: float) -> float:
        value = self._values.get(key, default)
        if type(value) not in (int, float) or not 0 <= value < 1:
            raise self.bad(key, "expected a share of at least 0 and below 1, such as 0.01 for 1%")
        return float(value)

    def day(self, key: str) -> Day | None:
        """TOML's own date, or one in quotes."""
        try:
            return parse_day(str(self._values[key])) if key in self._values else None
        except ValueError:
            raise self.bad(key, "expected a date such as 2026-03-01") from None

    def bad(self, key: str, cause: str) -> Refusal:
        return Refusal(f"{self.where}: bad {key}: {cause}")


def _type(text: str) -> Type:
    """Decimal(38,9) and the like are taken too, and spelled as ClickHouse spells them."""
    try:
        kind = parse_type(text)
        if all(scalar.is_supported for scalar in scalars(kind)):
            return kind
    except ValueError:
        pass
    raise ValueError(
        f"{quoted(text)} is not a type that can be checked; examples are Nullable(String), Int64, "
        "Date32, Decimal(38, 9) and DateTime64(6, 'UTC')"
    )


def _value_type(text: str) -> str:
    name = "STRING" if text.upper() == "BYTES" else text.upper()
    if name and name not in VALUE_TYPES and not name.isdigit():
        raise ValueError(f"expected one of {', '.join(VALUE_TYPES)} or BYTES")
    return name


def _pin(column: Section) -> Pin:
    precision = column.get("precision", int)
    if precision is not None and precision not in PRECISIONS:
        raise column.bad("precision", "a state has 12 to 20, and a sketch that stays one 4 to 11")
    value_type = column.parsed("value_type", _value_type)
    sketch = precision is not None or value_type is not None
    kind = column.parsed("type", _type)
    if sketch and kind:
        raise column.bad("type", "a sketch column has a precision and a value_type, and no type")
    return Pin(kind, sketch, precision, value_type)


def _events(events: Section) -> EventsPlan:
    table, cut_over = events.get("table", str), events.day("cut_over")
    if not table or not cut_over:
        raise Refusal(f"{events.where} needs a table and a cut_over")
    by_column = (events.expressions(key) for key in ("keys", "ids", "sums"))
    return EventsPlan(
        table,
        cut_over,
        Expressions(events.get("where", str) or "", *by_column),
        has_feed=events.get("feed", bool) is not False,
        tolerance=events.share("tolerance", DEFAULT_TOLERANCE),
    )


def _rollup(name: str, rollup: Section) -> Rollup:
    by = rollup.texts("by")
    if by is None or re.fullmatch(
        r"|history(_days)?|live(_all|_merged)?|feed|(.*_)?shard|staging.*", name
    ):
        raise Refusal(
            f"{rollup.where} needs `by`, and a name other than history, live, feed, shard or "
            f"staging"
        )
    return Rollup(by, rollup.texts("sums") or ())


def read_plan(file: Path) -> Plan:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise Refusal(f"{file}: {getattr(error, 'strerror', None) or error}") from None
    if values.get("version") != VERSION:
        raise Refusal(
            f"{file} must have `version = {VERSION}`; if a later release wrote it, use that release"
        )
    top = Section(
        values, str(file), "version table day time_zone order_by source columns events rollups"
    )
    source = top.section("source", "paths table delimiter header names complete")
    paths = tuple(
        path
        if path.startswith(BUCKET_SCHEMES)
        else os.path.normpath(file.parent / os.path.expanduser(path))
        for path in source.texts("paths") or ()
    )
    staging_table = source.get("table", str)
    if paths and staging_table:
        raise source.bad("table", "a source has paths or a table, and not both")
    columns = top.sections("columns", "type precision value_type")
    events = top.section("events", "table cut_over feed tolerance where keys ids sums")
    return Plan(
        table=top.get("table", str) or "",
        paths=paths,
        staging_table=staging_table,
        csv=CsvOptions(
            source.parsed("delimiter", parse_delimiter),
            source.get("header", bool),
            source.texts("names"),
        ),
        is_complete=bool(source.get("complete", bool)),
        time_zone=top.parsed("time_zone", parse_zone),
        day=top.get("day", str),
        order_by=top.texts("order_by"),
        columns={name: _pin(column) for name, column in columns.items()},
        events=_events(events) if "events" in values else None,
        rollups={
            name: _rollup(name, own) for name, own in top.sections("rollups", "by sums").items()
        },
    )
