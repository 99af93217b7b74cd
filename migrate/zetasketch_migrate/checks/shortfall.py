"""Finds exports that have less of a day than its events do, and so are only a part of it."""

from collections.abc import Collection, Iterator, Mapping

from ..base.errors import Refusal
from ..base.words import quoted
from ..clickhouse.fetching import Part
from ..model.clock import Clock
from ..model.days import Day, Selection, causes_text
from ..model.events import Events
from ..model.layout import Layout
from ..scan.rows import converted
from ..scan.scan import Scan
from ..target.live.change import miscounted
from ..target.live.sides import EventsTables, LiveTables
from ..target.record import Origin, Published
from ..target.shard import Shard
from ..target.shards import Shards
from .figures import Figures, Shape, Side, rows_of


def totals_shape(layout: Layout, events: Events) -> Shape:
    return Shape(layout, (), list(events.sql.sums))


def history_parts(shards: Shards, layout: Layout, days: Selection) -> list[Part]:
    return [(shard.session, rows_of(shard.tables.history, layout, days)) for shard in shards]


def events_parts(
    events: Mapping[Shard, Events], layout: Layout, days: Collection[Day]
) -> list[Part]:
    """The days as today's expressions count them: from the feed, or else from the raw events."""
    has_feed = all(own.has_feed for own in events.values())
    fed = set(days) - miscounted(events) if has_feed else set()
    parts = LiveTables(events, layout).parts(Selection.of(fed)) if fed else []
    if others := set(days) - fed:
        raw = EventsTables(events, layout)
        if kept := [day for day in others if day > raw.last_expired]:
            parts += raw.parts(Selection.of(kept))
    return parts


def shortfalls(part: Figures, whole: Figures, tolerance: float) -> Iterator[tuple[str, str, str]]:
    """Each column in which `part` has less by over the tolerance, and the two figures."""
    for name, count in whole.users.items():
        own = part.count(name)
        if own.beside(count) < count.beside(own) * (1 - tolerance):
            yield name, f"{own.own:,}", f"{count.own:,}"
    for name, total in whole.sums.items():
        if not total.is_near(part.sum(name), tolerance):
            sizes = [abs(float(side.total)) for side in (part.sum(name), total)]
            if sizes[0] < sizes[1]:
                yield name, str(part.sum(name)), str(total)


def _short_days(export: Side, counted: Side, tolerance: float) -> dict[Day, str]:
    return {
        day: f"{quoted(name)} is {ours} in the export, and {theirs} in the events"
        for day, figures in counted.days.items()
        for name, ours, theirs in list(shortfalls(export[day], figures, tolerance))[:1]
    }


def check_source_is_whole(
    shards: Shards,
    events: Mapping[Shard, Events],
    scan: Scan,
    days: Collection[Day],
    published: Published,
) -> None:
    """Of the days that are about to be published."""
    layout, first, context = scan.layout, events[shards.first], shards.context
    recounted = {
        day
        for day in published.of(Origin.RECOUNTED) - published.torn
        if day in days and published.entries[day].expressions == first.digest
    }
    others = [day for day in days if day >= first.cut_over and day not in recounted]
    if not recounted and not others:
        return
    shape = totals_shape(layout, first)
    with context.progress.step("Comparing with the events"):
        parts = events_parts(events, layout, others)
        parts += history_parts(shards, layout, Selection.of(recounted)) if recounted else []
        counted = Side(context, shape, parts)
        if not counted.days:
            return
        source, rows = scan.rows.source, scan.rows.select(Selection.of(counted.days))
        with source.reading():
            export = Side(context, shape, [(source.session, converted(layout, rows))])
    if short := _short_days(export, counted, first.tolerance):
        raise Refusal(
            f"the source has less than the events, by over {100 * first.tolerance:g}%:"
            f"{causes_text(short)}\nNo day was changed. If the export was made too early or lacks "
            "files, make it again. If an expression of the events is wrong, mend it. If the source "
            "is right, run again with --replace"
        )


def check_upgrade(
    shards: Shards, layout: Layout, published: Published, clock: Clock, days: Selection
) -> None:
    """The views of release 2.0 hid half an export, whose sums the new ones would show."""
    events = shards.events()
    first = events[shards.first]
    chosen = [d for d in published.of(Origin.EXPORTED) if d >= first.cut_over and d in days]
    if not chosen:
        return
    shape = totals_shape(layout, first)
    export, counted = (
        Side(shards.context, shape, parts)
        for parts in (
            history_parts(shards, layout, Selection.of(chosen)),
            events_parts(events, layout, chosen),
        )
    )
    short = {day: "it is not over" for day in chosen if day > clock.last_export}
    if short := short | _short_days(export, counted, first.tolerance):
        raise Refusal(
            f"{quoted(shards.name)} is a view of release 2.0. The new one would take these days "
            "from the history alone, which has only a part of "
            f"them:{causes_text(short)}\nLeave them "
            "to the events with `remove`, or export them again and run with --replace"
        )
