"""Brings all that stands around the history up to date: functions, new events, views, roll-ups.

What earlier runs have added is kept in the tables' comments, so a run with no plan keeps it.
"""

from collections.abc import Iterator

from ..base.errors import Denied, MigrationError, Refusal
from ..base.words import named, quoted
from ..clickhouse.sql import literal
from ..model.days import day_text
from ..model.layout import Layout
from ..model.plan import Plan, Rollup
from .functions import functions
from .live import feed as live_feed
from .live.events import Events, events_table, resolve
from .shard import Shard
from .shards import Shards
from .tables import read_comment
from .views import View, Views, check_rollup


def _stored_rollups(shard: Shard) -> dict[str, Rollup]:
    rollups = {}
    for name, text in shard.comments(f"startsWith(name, {literal(shard.tables.name)})").items():
        facts = read_comment(name, text, "view") or {}
        if facts.get("of") == shard.tables.name and "rollup" in facts:
            rollups[facts["rollup"]] = Rollup(tuple(facts["by"]), tuple(facts["sums"]))
    return rollups


def _outdated(shard: Shard, views: list[View]) -> Iterator[str]:
    for view in views:
        facts = shard.owned(view.name, "view") or {}
        if facts.get("digest") != view.digest:
            yield from view.statements(shard.tables)
            if facts.get("projection", view.facts.get("projection")) != view.facts.get(
                "projection"
            ):
                tables = shard.tables
                has_live = shard.owned(tables.live_name, "live")
                for table in [tables.history, *[tables.live] * bool(has_live)]:
                    yield f"ALTER TABLE {table} DROP PROJECTION IF EXISTS {facts['projection']}"


class ShardSetup:
    """Finds out what one server needs, and refuses what cannot be done, before anything is made."""

    def __init__(self, shard: Shard, layout: Layout, plan: Plan, is_sharded: bool) -> None:
        self.shard = shard
        self.functions = functions(shard, layout)
        self.events: Events | None = live_feed.stored_events(shard)
        self.statements: list[str] = []
        if plan.events:
            source = events_table(shard.session, shard.target.database, plan.events)
            self.events = resolve(shard.session, source, plan.events, layout)
            self.statements += live_feed.statements(shard, layout, self.events, source)
        self.rollups = _stored_rollups(shard) | dict(plan.rollups)
        for name, rollup in self.rollups.items():
            check_rollup(name, rollup, layout, self.events)
        self.views = Views(shard.tables, layout, self.events, is_sharded)
        self._needs_functions = bool(self.statements)
        local = [self.views.main(), *(self.views.rollup(*each) for each in self.rollups.items())]
        self.statements += _outdated(shard, local)
        for name in [
            shard.tables.name,
            *(f"{shard.tables.name}_{own}" for own in self.rollups),
        ]:
            shard.owned(name, "view")

    def apply(self) -> Iterator[str]:
        """Gives notes for the user."""
        if trouble := self.functions.install():
            if self._needs_functions:
                raise Refusal(f"new events need the hll_count_* functions. {trouble}")
            yield trouble
        for statement in self.statements:
            self.shard.session.run(statement)

    def _cluster(self, uuids: list[str]) -> str | None:
        """The one that was found before, or else one that has exactly the shards."""
        shard, tables = self.shard, self.shard.tables
        if known := (shard.owned(tables.name, "view") or {}).get("cluster"):
            return str(known)
        for (cluster,) in shard.session.rows(
            f"SELECT cluster FROM system.clusters GROUP BY cluster HAVING count() = {len(uuids)} "
            f"AND uniqExact(shard_num) = {len(uuids)} ORDER BY cluster"
        ):
            if self._histories_in(cluster) == uuids:
                return str(cluster)
        return None

    def _histories_in(self, cluster: str) -> list[str]:
        """Their UUIDs, or none if the cluster is out of reach."""
        tables = self.shard.tables
        # Outside a view, system.tables would take a grant of its own.
        own = (
            f"view(SELECT uuid FROM system.tables WHERE database = {literal(tables.database)} "
            f"AND name = {literal(tables.history_name)})"
        )
        try:
            found = self.shard.session.rows(f"SELECT uuid FROM cluster({literal(cluster)}, {own})")
        except Denied:
            raise
        except MigrationError:
            return []
        return sorted(uuid for (uuid,) in found)

    def cover_all(self, uuids: list[str]) -> Iterator[str]:
        """The plain names never stand for one shard alone, whose numbers would look right."""
        shard, views = self.shard, self.views
        if not (cluster := self._cluster(uuids)):
            yield (
                f"{shard.target.label} has only {quoted(views.local(shard.tables.name))}, with "
                f"its own rows. For {quoted(shard.tables.name)}, define a cluster of exactly "
                "these servers in its remote_servers, with one database name on all, and run again."
            )
            return
        rollups = (views.rollup_of_cluster(*each, cluster) for each in self.rollups.items())
        for statement in list(_outdated(shard, [views.main_of_cluster(cluster), *rollups])):
            shard.session.run(statement)


class Setup:
    def __init__(self, shards: Shards, layout: Layout, plan: Plan) -> None:
        self._shards = shards
        self._servers = [ShardSetup(shard, layout, plan, len(shards) > 1) for shard in shards]

    def statements(self) -> Iterator[tuple[Shard, str]]:
        for server in self._servers:
            for statement in [*server.functions.missing, *server.statements]:
                yield server.shard, statement

    def apply(self) -> list[str]:
        """Returns notes for the user."""
        notes = [note for server in self._servers for note in server.apply()]
        if len(self._servers) > 1:
            uuids = sorted(shard.uuid() for shard in self._shards)
            notes += [note for server in self._servers for note in server.cover_all(uuids)]
        first = self._servers[0]
        if first.events:
            notes.append(
                f"New events come from {quoted(first.events.table)}, with the sums from "
                f"{day_text(first.events.cut_over)} on. `verify` proves their ids on a day that "
                "has come both ways."
            )
        if any(
            live_feed.AS_DEFINER in own for server in self._servers for own in server.statements
        ):
            notes.append(
                f"{quoted(first.shard.tables.feed_name)} runs with this user's grants. Keep the "
                "user and its grants, or every INSERT of events will fail."
            )
        if first.rollups:
            notes.append(f"Roll-ups: {named(f'{self._shards.name}_{n}' for n in first.rollups)}.")
        return notes
