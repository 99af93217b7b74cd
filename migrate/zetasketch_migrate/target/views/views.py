"""Keeps the views equal to the record of published days, the events and the roll-ups.

What earlier runs have added is kept in the tables' comments, so a run with no plan keeps it.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ...base.words import named, quoted
from ...clickhouse.sql import literal, literals
from ...model.days import Day, spans
from ...model.events import Events
from ...model.layout import Layout
from ...model.rollup import Rollup
from ..metadata import RecordMark, ViewMark
from ..record import Published, Record
from ..shard import Shard
from ..shards import Shards
from .cluster import find_cluster
from .selects import Owners, Projection, Selects, digest

TABLES_OF_QUERIES = (26, 9)  # the first version known to take a query inside CREATE TABLE AS
OWN_ROWS = "_shard"  # ends the name of a view that has the rows of one shard only


@dataclass(frozen=True)
class View:
    name: str
    mark: ViewMark
    select: str = ""
    projection: Projection | None = None
    table_clauses: str = ""  # in the place of a select, for one that ClickHouse calls a table


def _distributed(shard: Shard, cluster: str, table: str) -> str:
    place = literals([cluster, shard.tables.database, table])
    return f"AS {shard.tables.sql(table)} ENGINE = Distributed({place})"


def stored_rollups(shard: Shard) -> dict[str, Rollup]:
    marks = shard.marks(f"startsWith(name, {literal(shard.tables.name)})").values()
    return {
        mark.rollup_name: mark.rollup
        for mark in marks
        if isinstance(mark, ViewMark) and mark.rollup_name and mark.rollup
    }


def time_name_warnings(
    shard: Shard, layout: Layout, rollups: Mapping[str, Rollup]
) -> Iterator[str]:
    for name, rollup in rollups.items():
        if rollup.keeps_time_name and layout.has_times and layout.day in rollup.by:
            yield (
                f"In {quoted(shard.tables.rollup_name(name))}, {quoted(layout.day or '')} is a "
                "date in UTC, so a filter in another time zone gives wrong numbers. `run "
                f"--replace` renames it to {quoted(f'{layout.day}_date')}."
            )


class Views:
    def __init__(
        self,
        shards: Shards,
        layout: Layout,
        events: Mapping[Shard, Events] | None = None,
        rollups: Mapping[str, Rollup] | None = None,
    ) -> None:
        """`events` and `rollups` are a plan's, and go before the stored ones."""
        self.shards = shards
        self.layout = layout
        self.record = Record(shards, layout)
        self._events = events
        self._rollups = rollups or {}
        self._planned: dict[tuple[Shard, str], ViewMark] = {}  # a dry run's
        # The views of release 2.0 take sums from the events. They stay until upgrade() is called.
        self.await_upgrade = any(
            mark and mark.is_of_release_2 and shard.events()
            for shard in shards
            for name in {shards.name, self._local(shards.name)}
            for mark in [shard.owned(name, ViewMark)]
        )

    def _local(self, name: str) -> str:
        return name + OWN_ROWS if len(self.shards) > 1 else name

    def rollups(self) -> dict[str, Rollup]:
        stored: dict[str, Rollup] = {}
        for shard in self.shards:
            stored = stored_rollups(shard) | stored
        return stored | dict(self._rollups)

    def check_names(self) -> None:
        """Refuses a name that someone else's table has."""
        first = self.shards.first
        first.owned(first.tables.record_name, RecordMark)
        names = [self.shards.name, *map(first.tables.rollup_name, self.rollups())]
        for shard in self.shards:
            for name in {*names, *map(self._local, names)}:
                shard.owned(name, ViewMark)

    def upgrade(self) -> None:
        if self.await_upgrade:
            self.await_upgrade = False
            self.refresh()

    def refresh(self, changing: Collection[Day] = ()) -> None:
        """Days that are `changing` are not taken from the history until the next call."""
        published, written = self.record.read(), None
        # Another run may publish meanwhile, and write its views before these. So look again.
        while published != written and not self.await_upgrade:
            if not self._write(published, changing):
                return
            written, published = published, self.record.read()

    def _write(self, published: Published, changing: Collection[Day]) -> bool:
        """Returns whether any view was out of date."""
        events, rollups = self._events or self.shards.events(), self.rollups()
        cut_over = events[self.shards.first].cut_over if events else None
        hidden = published.torn.union(changing)
        owners = Owners(
            cut_over,
            frozenset(d for d in published.entries.keys() - hidden if cut_over and d >= cut_over),
            frozenset(day for day in hidden if not cut_over or day < cut_over),
        )
        selects = {
            shard: Selects(shard.tables, self.layout, events.get(shard), owners)
            for shard in self.shards
        }
        # A view of the cluster reads each shard's own, so those come first on all of them. The last
        # shard begins, so that it stops merging the events before an earlier one takes that over.
        written = [
            self._write_view(shard, view, bool(events))
            for views_of in (self._of_shard, self._of_cluster)
            for shard in reversed(list(self.shards))
            for view in views_of(shard, selects[shard], rollups)
        ]
        return any(written)

    def _of_shard(
        self, shard: Shard, selects: Selects, rollups: dict[str, Rollup]
    ) -> Iterator[View]:
        tables = shard.tables
        mark = ViewMark(published=tuple(spans(selects.owners.published)))
        yield View(self._local(tables.name), mark, selects.main())
        for name, rollup in rollups.items():
            projection = Projection.of(name, rollup, self.layout)
            own = ViewMark(rollup_name=name, rollup=rollup, projection=projection.name)
            select = selects.rollup(name, rollup)
            yield View(self._local(tables.rollup_name(name)), own, select, projection)
        if not selects.events or not any(self.clusters.values()):
            return
        # A key may have events on every shard. The first merges them all, and the others add none.
        merging = next(own for own, cluster in self.clusters.items() if cluster)
        live, condition = tables.live, "0"
        if shard is merging:
            name = f"{tables.live_name}_all"
            clauses = _distributed(shard, self.clusters[shard] or "", tables.live_name)
            yield View(name, ViewMark(), table_clauses=clauses)
            live, condition = tables.sql(name), "1"
        yield View(f"{tables.live_name}_merged", ViewMark(), selects.merged_events(live, condition))

    def _of_cluster(
        self, shard: Shard, selects: Selects, rollups: dict[str, Rollup]
    ) -> Iterator[View]:
        """Each sends its own query to the shards, so all of them take a day from the same side."""
        if not (cluster := self.clusters.get(shard)):
            return
        tables = shard.tables

        def on_all(select: str) -> str:
            return f"cluster({literal(cluster)}, view({select}))"

        main = on_all(selects.main(tables.sql(f"{tables.live_name}_merged")))
        mark = ViewMark(cluster=cluster, published=tuple(spans(selects.owners.published)))
        # A table has the shards aggregate. To a view they send their rows.
        if shard.target.version >= TABLES_OF_QUERIES:
            yield View(tables.name, mark, table_clauses=f"AS {main}")
        elif selects.events:
            yield View(tables.name, mark, f"SELECT * FROM {main}")
        else:
            own = self._local(tables.name)
            yield View(tables.name, mark, table_clauses=_distributed(shard, cluster, own))
        for name, rollup in rollups.items():
            select = selects.rolled_up(rollup, on_all(selects.rollup(name, rollup)))
            yield View(tables.rollup_name(name), ViewMark(), select)

    @cached_property
    def clusters(self) -> dict[Shard, str | None]:
        """The plain names never stand for one shard alone, whose numbers would look right."""
        if len(self.shards) == 1 or not all(shard.history() for shard in self.shards):
            return {}
        uuids = sorted(shard.uuid() for shard in self.shards)
        return {shard: find_cluster(shard, uuids) for shard in self.shards}

    def _write_view(self, shard: Shard, view: View, has_events: bool) -> bool:
        tables = shard.tables
        name = tables.sql(view.name)
        definition = f"VIEW {name} AS ({view.select})"
        if view.table_clauses:
            definition = f"TABLE {name} {view.table_clauses}"
        # A view keeps the types that it was made with, so they are part of its digest.
        mark = replace(view.mark, digest=digest(definition, self.layout.stored()))
        stored = shard.owned(view.name, ViewMark)
        if self._planned.get((shard, view.name)) == mark or (
            stored == mark and not self._was_edited(shard, view)
        ):
            return False
        stored = self._planned.get((shard, view.name), stored)
        projected = [tables.history_name, *([tables.live_name] if has_events else [])]
        is_new = not stored or stored.projection != mark.projection
        for table in projected:
            if view.projection and (is_new or not self._has(shard, table, view.projection)):
                for statement in view.projection.statements(tables.sql(table)):
                    shard.execute(statement)
        shard.execute(f"CREATE OR REPLACE {definition} {tables.comment(mark)}")
        if stored and stored.projection not in (None, mark.projection):
            for table in projected:
                shard.execute(
                    f"ALTER TABLE {tables.sql(table)} DROP PROJECTION IF EXISTS {stored.projection}"
                )
        if self.shards.dry_run:
            self._planned[shard, view.name] = mark
        return True

    def _has(self, shard: Shard, table: str, projection: Projection) -> bool:
        """A live table may be younger than the roll-up."""
        return bool(
            shard.session.value(
                f"SELECT count() FROM system.tables WHERE {shard.here} AND name = {literal(table)} "
                f"AND position(create_table_query, {literal(projection.name)}) > 0"
            )
        )

    def _was_edited(self, shard: Shard, view: View) -> bool:
        """Someone may have changed its query and kept its comment. The server spells both."""
        return bool(view.select) and not shard.session.value(
            "SELECT formatQuerySingleLine(as_select) = "
            f"formatQuerySingleLine({literal(view.select)}) "
            f"FROM (SELECT any(as_select) AS as_select FROM system.tables "
            f"WHERE {shard.here} AND name = {literal(view.name)})"
        )

    def notes(self) -> Iterator[str]:
        name, rollups = self.shards.name, self.rollups()
        for shard, cluster in self.clusters.items():
            if not cluster:
                yield (
                    f"{shard.target.label} has only {quoted(self._local(name))}, with its own "
                    f"rows. For {quoted(name)}, define a cluster of exactly these servers in its "
                    "remote_servers, with one database name on all, and run again."
                )
        yield from time_name_warnings(self.shards.first, self.layout, rollups)
        if rollups:
            yield f"Roll-ups: {named(map(self.shards.first.tables.rollup_name, sorted(rollups)))}."
