"""Brings one shard's live table and feed to what a plan says. It refuses before it changes any."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ...base.errors import QueryError, Refusal
from ...base.words import named, quoted
from ...clickhouse.sql import literal
from ...clickhouse.tables import Table, find_table, table_named
from ...model import clock
from ...model.days import NO_DAY, Day, Selection, day_text
from ...model.events import Events, Expressions
from ...model.layout import Layout
from ...model.plan import EventsPlan, Plan
from ..metadata import FeedMark, LiveMark
from ..shard import Shard
from ..shards import Shards
from .counting import counted_rows, counting
from .expressions import bracketed
from .live_table import create_live_table
from .resolve import resolve
from .retries import check_views_deduplicate, window_changes
from .sides import EventsTables, keeps_events

AS_DEFINER = "DEFINER = CURRENT_USER SQL SECURITY DEFINER"


def _events_table(shard: Shard, plan: EventsPlan, is_sharded: bool) -> Table:
    table = find_table(shard.session, shard.target.database, plan.table)
    if not table:
        raise Refusal(f"there is no events table {quoted(plan.table)}")
    what = f"the events table {quoted(plan.table)} is a {table.engine}"
    if not keeps_events(table) and not (plan.has_feed and table.engine == "Null"):
        raise Refusal(
            f"{what}, which keeps no events to recount; name the table that it fills, or a Null "
            "table with events.feed = true"
        )
    if plan.has_feed and not (table.keeps_every_row or table.engine == "Null"):
        raise Refusal(
            f"{what}, whose rows need not be those that a feed sees; set events.feed = false, and "
            "publish its days with `recount`"
        )
    if is_sharded and not table.engine.endswith(("MergeTree", "Null")):
        raise Refusal(f"{what}, which every shard might read whole; name each shard's own table")
    return table


def changed_expressions(shard: Shard, old: Expressions, new: Expressions) -> list[str]:
    """Their keys in a plan. The server spells both, so that spaces and comments do not count."""
    before, after = old.by_plan_key(), new.by_plan_key()

    def differ(one: str, other: str) -> bool:
        if one and other and one != other:
            spelled = (
                f"formatQuerySingleLine({literal(f'SELECT {bracketed(own)}')})"
                for own in (one, other)
            )
            with suppress(QueryError):
                return bool(shard.session.value(f"SELECT {' != '.join(spelled)}"))
        return one != other

    return [key for key in before | after if differ(before.get(key, ""), after.get(key, ""))]


def planned_events(shard: Shard, layout: Layout, plan: Plan, is_sharded: bool) -> Events | None:
    """The stored events as the plan would have them. Expressions that it keeps are not checked."""
    stored, wanted = shard.events(), plan.events
    if not wanted:
        return stored
    table = _events_table(shard, wanted, is_sharded)
    is_kept = (
        stored
        and (stored.database, stored.table) == (table.database, table.name)
        and stored.has_feed == wanted.has_feed
        and not changed_expressions(shard, stored.written, wanted.expressions)
    )
    if stored and is_kept:
        events = stored
    else:
        sql = resolve(shard.session, table, wanted.expressions, layout, in_feed=wanted.has_feed)
        events = Events(
            table.database, table.name, wanted.cut_over, wanted.expressions, sql, wanted.has_feed
        )
    return replace(
        events,
        cut_over=wanted.cut_over,
        tolerance=wanted.tolerance,
        time_zone=plan.time_zone or (stored.time_zone if stored else None),
    )


def events_of_plan(shards: Shards, layout: Layout, plan: Plan) -> dict[Shard, Events]:
    """For a command that changes no expressions: the stored ones, if the plan has no others."""
    stored, events = shards.events(), {}
    for shard in shards:
        if planned := planned_events(shard, layout, plan, len(shards) > 1):
            own = stored.get(shard)
            if not own or own != replace(planned, tolerance=own.tolerance, time_zone=own.time_zone):
                raise Refusal(
                    f"{shard.target.label} does not have the plan's events; `run` the plan first"
                )
            events[shard] = planned
    return events


def warnings(shard: Shard, layout: Layout, events: Events) -> Iterator[str]:
    """Of a feed that an earlier release made from an expression that is no longer allowed."""
    if table := table_named(shard.session, events.database, events.table):
        try:
            resolve(shard.session, table, events.written, layout, in_feed=events.has_feed)
        except Refusal as refusal:
            yield (
                f"The feed still runs, but {refusal}. Change it in the plan, and `run` that with "
                "--replace."
            )


class Feed:
    def __init__(self, shard: Shard, layout: Layout, events: Events) -> None:
        self.shard = shard
        self.events = events
        self.stored = stored = shard.events()
        self._layout = layout
        self._mark = shard.owned(shard.tables.feed_name, FeedMark)
        self._table = table_named(shard.session, events.database, events.table)
        self.changes = self._changes(stored) if stored else []
        self.is_changing = bool(self.changes) or events.is_changing
        self.is_new = events.has_feed and not self._mark
        if self._mark and not stored:
            raise Refusal(f"{quoted(shard.tables.feed_name)} has lost its table; drop it too")
        if events.has_feed and self._table:
            self._check_sees_every_insert(self._table)
            check_views_deduplicate(shard.session, self._table)
            self._mark = self._mark or self._new_mark(self._table)
            self._check_cut_over(self._mark.last_missed)

    def _changes(self, stored: Events) -> list[str]:
        events, tables = self.events, self.shard.tables
        if moved := stored.sql.sums.keys() ^ events.sql.sums.keys():
            raise Refusal(
                f"{named(sorted(moved))} cannot move between events.keys and events.sums, since "
                f"{quoted(tables.live_name)} is built on that choice. Publish its days with `run` "
                f"or `recount`, drop {quoted(tables.feed_name)} and {quoted(tables.live_name)}, "
                "and `run` the plan with a later cut_over"
            )
        changes = changed_expressions(self.shard, stored.written, events.written)
        if (stored.database, stored.table) != (events.database, events.table):
            changes.append("table")
        if stored.has_feed != events.has_feed:
            changes.append("feed")
        return [f"events.{key}" for key in changes]

    def _new_mark(self, table: Table) -> FeedMark:
        if not keeps_events(table):
            return FeedMark(NO_DAY, started=clock.today())
        if self.is_changing:  # the days that it misses are recounted
            return FeedMark(NO_DAY)
        missed = EventsTables({self.shard: self.events}, self._layout).counts(Selection())
        return FeedMark(max(missed, default=NO_DAY))

    def _check_cut_over(self, last_missed: Day) -> None:
        if last_missed >= self.events.cut_over:
            raise Refusal(
                f"{quoted(self.events.table)} had events of {day_text(last_missed)} before the "
                "feed was there to count them; choose a later cut_over, and export the days before "
                "it. If those events have a wrong date, leave them out with events.where"
            )

    def _check_sees_every_insert(self, table: Table) -> None:
        if table.is_replicated and not self.shard.replication.is_on:
            raise Refusal(
                f"the events table {quoted(table.name)} is a {table.engine}, and a view on this "
                "server alone would miss what is inserted on its other replicas; migrate into a "
                "Replicated database, whose view is on all of them"
            )

    def check_grants(self) -> None:
        if self.is_changing and self.events.has_feed and not self.is_new:
            self.shard.grants.need("ALTER VIEW MODIFY QUERY")

    def store(self, events: Events) -> None:
        """Writes the live table's comment."""
        tables = self.shard.tables
        if events != self.stored:
            self.shard.execute(tables.change_mark(tables.live_name, LiveMark(events)))
        self.events = self.stored = events

    def apply(self) -> Iterator[str]:
        """Gives notes for the user. The feed's query changes in place, so it misses no event."""
        shard, tables, table = self.shard, self.shard.tables, self._table
        if not table:
            return
        if live := table_named(shard.session, tables.database, tables.live_name):
            for statement in window_changes(table, live) if self.events.has_feed else ():
                shard.execute(statement)
            self.store(self.events)
        else:
            shard.execute(create_live_table(shard, self._layout, self.events, table))
        feed = tables.sql(tables.feed_name)
        query = counting(self.events, self._layout, counted_rows(self.events))
        if not self.events.has_feed:
            if self._mark:
                shard.execute(tables.drop(tables.feed_name))
        elif self.is_new and self._mark:
            # By default a view runs with the grants of whoever inserts, and fails for a user who
            # may only insert. It is best to need nobody's, since this user may later be removed.
            may_need_none = shard.grants.has("ALLOW SQL SECURITY NONE ON *.*")
            shard.execute(
                f"CREATE MATERIALIZED VIEW IF NOT EXISTS {feed} TO {tables.live} "
                f"{'SQL SECURITY NONE' if may_need_none else AS_DEFINER} AS ({query}) "
                f"{tables.comment(self._mark)}"
            )
            if not may_need_none:
                yield (
                    f"{quoted(tables.feed_name)} runs with this user's grants. Keep the user and "
                    "its grants, or every INSERT of events will fail."
                )
        elif self.is_changing:
            shard.execute(f"ALTER TABLE {feed} MODIFY QUERY {query}")
