"""The queries behind the views, in which each day comes from one side only. Nothing runs here."""

import hashlib
import json
from dataclasses import dataclass

from ...clickhouse.sql import identifier, literal
from ...clickhouse.types import plain
from ...model.days import Day, is_among
from ...model.events import Events, shown_sum_type
from ...model.layout import Layout, SketchColumn
from ...model.rollup import Rollup
from ..tables import Tables


def digest(*definition: object) -> str:
    return hashlib.sha256(json.dumps(definition).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Owners:
    """Which side shows which day. A view holds these as constants, so a query sees one choice."""

    cut_over: Day | None  # None with no events
    published: frozenset[Day]  # from the cut-over on
    withheld: frozenset[Day]  # before the cut-over: days that are changing on the shards

    def is_history(self, day: str) -> str:
        tests = [] if self.cut_over is None else [f"{day} < {self.cut_over}"]
        if self.withheld:
            tests.append(f"NOT {is_among(day, self.withheld)}")
        early = " AND ".join(tests) or "1"
        return f"({early}) OR {is_among(day, self.published)}" if self.published else early

    def is_events(self, day: str) -> str:
        late = f"{day} >= {self.cut_over}"
        return f"{late} AND NOT {is_among(day, self.published)}" if self.published else late


def _column(name: str) -> str:
    return f"t.{identifier(name)}"


def _select(columns: dict[str, str], rows: str, condition: str = "1") -> str:
    listing = ", ".join(f"{sql} AS {identifier(name)}" for name, sql in columns.items())
    return f"SELECT {listing} FROM {rows} AS t" + (
        f" WHERE {condition}" if condition != "1" else ""
    )


def _grouping(keys: list[str]) -> str:
    return f" GROUP BY {', '.join(keys)}" if keys else ""


def merge_of(column: SketchColumn, state: str) -> str:
    return f"uniqCombined64MergeState({column.k})({state})"


def merged(layout: Layout, keys: list[str], rows: str, condition: str = "1") -> str:
    """One row for each key of `rows`, which has the layout's columns. The other values are sums."""
    columns = {}
    for column in layout.columns:
        value = _column(column.name)
        if isinstance(column, SketchColumn):
            value = merge_of(column, value)
        elif column.name not in keys:
            value = f"sum({value})"
        columns[column.name] = value
    return _select(columns, rows, condition) + _grouping([_column(key) for key in keys])


@dataclass(frozen=True)
class Projection:
    """A roll-up as a table keeps it: by day in any case, since days are published one by one."""

    name: str
    columns: dict[str, str]  # by the name of the table's column
    keys: list[str]

    @staticmethod
    def of(name: str, rollup: Rollup, layout: Layout) -> "Projection":
        keys = {
            key: layout.date_of(identifier(key)) if key == layout.day else identifier(key)
            for key in filter(None, [layout.day, *rollup.by])
        }
        columns = keys | {own.name: merge_of(own, identifier(own.name)) for own in layout.states}
        columns |= {own: f"sum({identifier(own)})" for own in rollup.sums}
        query = Projection("", columns, list(keys)).query
        return Projection(f"zetasketch_{digest(name, query)}", columns, list(keys))

    @property
    def grouping(self) -> str:
        return _grouping([self.columns[key] for key in self.keys])

    @property
    def query(self) -> str:
        return f"SELECT {', '.join(self.columns.values())}{self.grouping}"

    def statements(self, table: str) -> list[str]:
        """They are safe to repeat."""
        return [
            f"ALTER TABLE {table} ADD PROJECTION IF NOT EXISTS {self.name} ({self.query})",
            f"ALTER TABLE {table} MATERIALIZE PROJECTION {self.name} SETTINGS mutations_sync = 2",
        ]


@dataclass(frozen=True)
class Selects:
    tables: Tables
    layout: Layout
    events: Events | None
    owners: Owners

    def _in_common_types(self, layout: Layout, sources: dict[str, str]) -> dict[str, str]:
        """The two sides have different types for sums, and for keys whose type a plan pinned."""
        columns = dict(sources)
        for column in layout.values if self.events else ():
            is_sum = self.events and column.name in self.events.sql.sums
            kind = shown_sum_type(column) if is_sum else plain(column.type)
            if is_sum or kind != column.type:
                columns[column.name] = f"CAST({sources[column.name]}, {literal(kind)})"
        return columns

    def merged_events(self, live: str, condition: str = "1") -> str:
        keys = list(self.events.sql.keys) if self.events else []
        return merged(self.layout, keys, live, condition)

    def main(self, merged_events: str | None = None) -> str:
        """`merged_events` names a view to read in the place of this server's live table."""
        layout, history = self.layout, self.tables.history
        day = layout.day_of_row
        columns = self._in_common_types(layout, {name: _column(name) for name in layout.names})
        select = _select(columns, history, self.owners.is_history(day))
        if not self.events:
            return select
        is_events = self.owners.is_events(day)
        if merged_events:
            return f"{select} UNION ALL {_select(columns, merged_events, is_events)}"
        rows = self.merged_events(self.tables.live, is_events)
        return f"{select} UNION ALL {_select(columns, f'({rows})')}"

    def rollup(self, name: str, rollup: Rollup) -> str:
        """A projection serves no query through UNION ALL, so each side has its own query."""
        projection, layout = Projection.of(name, rollup, self.layout), rollup.layout(self.layout)
        inner = {column: f"_zs_rolled{at}" for at, column in enumerate(projection.columns)}
        aliased = ", ".join(f"{sql} AS {inner[own]}" for own, sql in projection.columns.items())
        sources = {rollup.shown_name(own, self.layout): f"t.{inner[own]}" for own in inner}
        columns = self._in_common_types(layout, {own: sources[own] for own in layout.names})
        by_day = Rollup(tuple(projection.keys), ()).layout(self.layout)
        day = by_day.day_of(f"t.{inner.get(self.layout.day or '')}")
        sides = {self.tables.history: self.owners.is_history(day)}
        if self.events:
            sides[self.tables.live] = self.owners.is_events(day)
        rows = " UNION ALL ".join(
            _select(columns, f"(SELECT {aliased} FROM {table}{projection.grouping})", condition)
            for table, condition in sides.items()
        )
        # Merging a state costs as much when it is the only one of its key.
        if set(projection.keys) == set(rollup.by):
            return rows
        return self.rolled_up(rollup, f"({rows})")

    def rolled_up(self, rollup: Rollup, rows: str) -> str:
        """Merges rows that have the roll-up's columns."""
        keys = [rollup.shown_name(key, self.layout) for key in rollup.by]
        return merged(rollup.layout(self.layout), keys, rows)
