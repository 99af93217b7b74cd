"""What users query: the view over the history and the live table, and its roll-ups. Only SQL."""

import hashlib
import json
from dataclasses import asdict, dataclass, field

from ..base.errors import Refusal
from ..base.words import named, quoted
from ..clickhouse.sql import identifier, literal
from ..clickhouse.types import plain
from ..model.layout import Layout, ValueColumn
from ..model.plan import Rollup
from .live.events import Events
from .tables import Tables


def _digest(*definition: object) -> str:
    return hashlib.sha256(json.dumps(definition).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class View:
    name: str
    definition: str  # a CREATE OR REPLACE, up to its comment
    digest: str
    facts: dict[str, object] = field(default_factory=dict)
    before: tuple[str, ...] = ()  # statements that it needs, which are safe to repeat

    def statements(self, tables: Tables) -> list[str]:
        comment = tables.comment("view", digest=self.digest, **self.facts)
        return [*self.before, f"{self.definition} {comment}"]


def _column(name: str) -> str:
    return f"t.{identifier(name)}"


def check_rollup(name: str, rollup: Rollup, layout: Layout, events: Events | None) -> None:
    values = [column for column in layout.columns if isinstance(column, ValueColumn)]
    keys = list(events.keys) if events else [column.name for column in values]
    sums = list(events.sums) if events else [c.name for c in values if c.is_number]
    for key, given, allowed in (("by", rollup.by, keys), ("sums", rollup.sums, sums)):
        if wrong := [
            n for n in given if n not in allowed or [*rollup.by, *rollup.sums].count(n) > 1
        ]:
            raise Refusal(
                f"the roll-up {quoted(name)} cannot have {named(wrong)} in `{key}`, which takes "
                f"each of {named(allowed)} once"
            )


@dataclass(frozen=True)
class Views:
    tables: Tables
    layout: Layout
    events: Events | None
    is_sharded: bool

    def _view(
        self, name: str, select: str, facts: dict[str, object], before: tuple[str, ...] = ()
    ) -> View:
        """A view keeps the types that it was made with, so they are part of its digest."""
        definition = f"CREATE OR REPLACE VIEW {self.tables.sql(name)} AS ({select})"
        digest = _digest(definition, self.layout.stored(), self.events is not None)
        return View(name, definition, digest, facts, before)

    def local(self, name: str) -> str:
        """On a shard, the view of its own rows has a name that says so."""
        return name + "_shard" * self.is_sharded

    def _sides(self) -> list[tuple[str, str]]:
        """Each table, and how a day compares with the cut-over if that table has its sums."""
        return [(self.tables.history, "<"), *[(self.tables.live, ">=")] * bool(self.events)]

    def _sum_of_side(self, total: str, day: str, side: str) -> str:
        if not self.events:
            return total
        return f"if({self.layout.day_of(day)} {side} {self.events.cut_over}, {total}, NULL)"

    def main(self) -> View:
        select = f"SELECT * FROM {self.tables.history}"
        if self.events:
            branches = []
            for table, side in self._sides():
                columns = []
                for column in self.layout.columns:
                    value = _column(column.name)
                    if column.name in self.events.sums:
                        value = self._sum_of_side(value, _column(self.layout.day or ""), side)
                    elif isinstance(column, ValueColumn) and column.type != plain(column.type):
                        value = f"CAST({value}, {literal(plain(column.type))})"
                    columns.append(f"{value} AS {identifier(column.name)}")
                branches.append(f"SELECT {', '.join(columns)} FROM {table} AS t")
            select = " UNION ALL ".join(branches)
        return self._view(self.local(self.tables.name), select, {})

    def _merges(self, rollup: Rollup, source: dict[str, str]) -> dict[str, str]:
        """By column, the aggregate of its expression in `source`."""
        states = [column for column in self.layout.sketches if column.has_states]
        merges = {c.name: f"uniqCombined64MergeState({c.k})({source[c.name]})" for c in states}
        return merges | {name: f"sum({source[name]})" for name in rollup.sums}

    def _merged(self, rollup: Rollup, source: dict[str, str], rows: str) -> str:
        """One row for each of the roll-up's keys."""
        keys = [source[name] for name in rollup.by]
        columns = dict(zip(rollup.by, keys, strict=True)) | self._merges(rollup, source)
        listing = ", ".join(f"{sql} AS {identifier(name)}" for name, sql in columns.items())
        return f"SELECT {listing} FROM {rows}" + f" GROUP BY {', '.join(keys)}" * bool(keys)

    def rollup(self, name: str, rollup: Rollup) -> View:
        """A projection serves no query through UNION ALL, so each branch has the projection's own
        query. It is by day in any case, as the tables' parts and the cut-over are."""
        layout, day_type = self.layout, self.layout.day_type
        own = {column: identifier(column) for column in layout.names}
        if layout.day and day_type and day_type.is_time:
            own[layout.day] = f"toDate32({own[layout.day]})"
        keys = {key: own[key] for key in filter(None, [layout.day, *rollup.by])}
        columns = keys | self._merges(rollup, own)
        grouping = f" GROUP BY {', '.join(keys.values())}" * bool(keys)
        query = f"SELECT {', '.join(columns.values())}{grouping}"
        projection = f"zetasketch_{_digest(name, query)}"

        inner = {column: f"_zs_rolled{at}" for at, column in enumerate(columns)}
        aliased = ", ".join(f"{sql} AS {inner[column]}" for column, sql in columns.items())
        branches, before = [], []
        for table, side in self._sides():
            day = inner.get(layout.day or "", "")
            values = {column: f"t.{alias}" for column, alias in inner.items()}
            values |= {own: self._sum_of_side(values[own], f"t.{day}", side) for own in rollup.sums}
            taken = (f"{value} AS {inner[column]}" for column, value in values.items())
            branches.append(
                f"SELECT {', '.join(taken)} FROM (SELECT {aliased} FROM {table}{grouping}) AS t"
            )
            before += [
                f"ALTER TABLE {table} ADD PROJECTION IF NOT EXISTS {projection} ({query})",
                f"ALTER TABLE {table} MATERIALIZE PROJECTION {projection} SETTINGS "
                f"mutations_sync = 2",
            ]
        rows = f"({' UNION ALL '.join(branches)})"
        # Merging a state costs as much when it is the only one of its key.
        if len(branches) == 1 and keys.keys() == set(rollup.by):
            names = [*rollup.by, *self._merges(rollup, own)]
            listing = ", ".join(f"{inner[column]} AS {identifier(column)}" for column in names)
            select = f"SELECT {listing} FROM {rows}"
        else:
            select = self._merged(rollup, inner, rows)
        facts: dict[str, object] = {"rollup": name, "projection": projection, **asdict(rollup)}
        return self._view(self.local(f"{self.tables.name}_{name}"), select, facts, tuple(before))

    def main_of_cluster(self, cluster: str) -> View:
        """A table, since the shards would send a view their rows and not their aggregates."""
        tables, local = self.tables, self.local(self.tables.name)
        definition = (
            f"CREATE OR REPLACE TABLE {tables.sql(tables.name)} AS {tables.sql(local)} "
            f"ENGINE = Distributed({literal(cluster)}, {literal(tables.database)}, "
            f"{literal(local)})"
        )
        return View(
            tables.name, definition, _digest(definition, self.main().digest), {"cluster": cluster}
        )

    def rollup_of_cluster(self, name: str, rollup: Rollup, cluster: str) -> View:
        whole = f"{self.tables.name}_{name}"
        rows = f"cluster({literal(cluster)}, {self.tables.sql(self.local(whole))}) AS t"
        source = {column: _column(column) for column in self.layout.names}
        return self._view(whole, self._merged(rollup, source, rows), {})
