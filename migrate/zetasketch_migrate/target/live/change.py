"""What a change of the events' expressions means for the days that were counted before it.

The live table's comment says `is_changing` from before the feed changes until these days are
listed, so the next run finishes a change that was killed.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ...base.errors import QueryError
from ...clickhouse.sql import identifier
from ...model import clock
from ...model.days import Day, Selection, is_among, shifted
from ...model.events import Events
from ...model.layout import Layout
from ..record import Origin, Published
from ..shard import Shard
from .feed import Feed
from .sides import EventsTables, LiveTables


def _lost_days(feeds: Sequence[Feed], layout: Layout, published: Published) -> frozenset[Day]:
    """Only the earlier expressions can tell whether the table still has what they counted."""
    old = {feed.shard: feed.stored for feed in feeds if feed.stored}
    new = {feed.shard: feed.events for feed in feeds}
    before, after = (next(iter(own.values())) for own in (old, new))
    known = frozenset().union(*(own.lost for own in old.values()))
    if any(own.is_changing for own in old.values()):
        return known
    counted = LiveTables(old, layout).counts(Selection().without(miscounted(old)))
    for day, entry in published.entries.items():
        if entry.expressions == before.digest:
            counted[day] = max(counted[day], entry.events)
    left: Counter[Day] | None = None
    if (before.database, before.table) == (after.database, after.table):
        with suppress(QueryError):  # a column that they name may be gone
            left = EventsTables(old, layout).counts(Selection.of(counted))
    if left is None:
        left = EventsTables(new, layout).counts(Selection.of(counted))
    short = {day for day, count in counted.items() if left[day] < count * (1 - after.tolerance)}
    return (known - counted.keys()) | short


def begin_change(feeds: Sequence[Feed], layout: Layout, published: Published) -> None:
    """Call it before the feeds are applied."""
    lost = _lost_days(feeds, layout, published)
    for feed in feeds:
        earlier = feed.stored.miscounted if feed.stored else frozenset()
        feed.events = replace(feed.events, lost=lost, miscounted=earlier, is_changing=True)


def finish_change(feeds: Sequence[Feed], layout: Layout) -> None:
    """Call it once all feeds run the new expressions."""
    events = {feed.shard: feed.events for feed in feeds}
    raw = EventsTables(events, layout)
    arrived = raw.counts(Selection()).keys()
    counted = LiveTables(events, layout).counts(Selection()).keys()
    # A day that has not begun, and that the new expressions leave empty, had only wrong dates.
    latest = clock.today(clock.FIRST_ZONE)
    strays = {day for day in counted - arrived if day > latest and raw.are_readable}
    days = set(counted - strays)
    if feeds[0].events.has_feed:
        # An INSERT that began before the change may still add to a day that is not over.
        days |= arrived | {latest, shifted(latest, -1), clock.today(clock.LAST_ZONE)}
    for feed in feeds:
        if strays:
            day = layout.day_of(identifier(layout.day or ""))
            feed.shard.execute(
                f"ALTER TABLE {feed.shard.tables.live} DELETE WHERE {is_among(day, strays)} "
                "SETTINGS mutations_sync = 2"
            )
        feed.store(replace(feed.events, miscounted=frozenset(days), is_changing=False))


def miscounted(events: Mapping[Shard, Events]) -> frozenset[Day]:
    return frozenset().union(*(own.miscounted for own in events.values()))


@dataclass(frozen=True)
class Outdated:
    """The days that the views show as earlier expressions counted them."""

    due: set[Day]  # can be recounted now
    waiting: set[Day]  # are not over
    lost: set[Day]  # cannot be recounted

    @property
    def days(self) -> set[Day]:
        return self.due | self.waiting | self.lost

    @staticmethod
    def of(
        events: Mapping[Shard, Events], layout: Layout, published: Published, last_over: Day
    ) -> "Outdated":
        first, raw = next(iter(events.values())), EventsTables(events, layout)
        listed = Selection.of(
            day for day in miscounted(events) - published.entries.keys() if day >= first.cut_over
        )
        days = {
            day
            for day, entry in published.entries.items()
            if entry.origin == Origin.RECOUNTED and entry.expressions != first.digest
        }
        if listed.days:
            days.update(LiveTables(events, layout).counts(listed), raw.counts(listed))
        known = frozenset().union(*(own.lost for own in events.values()))
        lost = {day for day in days if day in known or day <= raw.last_expired}
        due = {day for day in days - lost if day <= last_over}
        return Outdated(due, days - lost - due, lost)
