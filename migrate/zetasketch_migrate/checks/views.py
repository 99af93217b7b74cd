"""Checks that the views show each day that comes from events, and each roll-up, rightly."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..base.words import quoted
from ..clickhouse.context import Context
from ..clickhouse.fetching import Part
from ..clickhouse.sql import identifier
from ..model.days import Day, Selection, days_text
from ..model.events import Events
from ..model.layout import Layout
from ..model.rollup import Rollup
from ..target.live.change import Outdated
from ..target.live.sides import EventsTables, LiveTables
from ..target.metadata import ViewMark
from ..target.record import Origin, Published
from ..target.shard import Shard
from ..target.shards import Shards
from .figures import Figures, Shape, Side
from .findings import Findings
from .readers import Reader
from .shortfall import history_parts

SECONDS_FOR_AN_INSERT = 1  # to reach the live table after the events table

Rows = Callable[[Selection], list[Part]]


@dataclass
class Comparison:
    equal: set[Day] = field(default_factory=set)
    arriving: set[Day] = field(default_factory=set)
    wrong: dict[Day, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ViewCheck:
    """A view that must have one row for each key of some other rows, with their figures."""

    context: Context
    shape: Shape
    reader: Reader
    name: str
    may_change: bool  # a feed is adding to it

    def _difference(self, shown: Figures, expected: Figures, origin: str) -> str:
        label = self.reader.label(self.name)
        if shown.rows != shown.keys and len(self.reader.shards) == 1:
            return f"{label} has {shown.rows:,} rows for {shown.keys:,} keys"
        return next(shown.differences(expected, label, origin), "")

    def against(self, rows: Rows, origin: str, days: Selection) -> Comparison:
        """Days that differ are read again, since an INSERT may have come between the two sides."""

        def both(chosen: Selection) -> tuple[Side, Side]:
            view = self.reader.parts(self.name, self.shape.layout, chosen)
            return Side(self.context, self.shape, view), Side(
                self.context, self.shape, rows(chosen)
            )

        first = both(days)
        every = first[0].days.keys() | first[1].days.keys()
        wrong = {
            d: text for d in every if (text := self._difference(first[0][d], first[1][d], origin))
        }
        result = Comparison(every - wrong.keys(), wrong=wrong)
        if wrong and self.may_change:
            time.sleep(SECONDS_FOR_AN_INSERT)
            second = both(Selection.of(wrong))
            for day in list(wrong):
                pairs = zip(first, second, strict=True)
                if any(any(old[day].differences(new[day], "", "")) for old, new in pairs):
                    del wrong[day]
                    has_settled = not self._difference(second[0][day], second[1][day], origin)
                    (result.equal if has_settled else result.arriving).add(day)
        return result


def check_ownership(
    reader: Reader, name: str, events: Events | None, published: Published, findings: Findings
) -> None:
    """By the view's own list of days, since two sides that agree do not show which is read."""
    for day in published.torn:
        findings.differ(
            day, "a run stopped between two shards, so no view shows its history; run that again"
        )
    for mark in reader.marks(name) if events else ():
        if not events or not isinstance(mark, ViewMark):
            continue
        if mark.is_of_release_2:
            findings.differ(
                None,
                f"{reader.label(name)} is a view of release 2.0, which mixes the history and the "
                "events in one day; `run` replaces it",
            )
            continue
        for day in published.entries.keys() - published.torn:
            if day >= events.cut_over and not any(a <= day <= b for a, b in mark.published):
                findings.differ(
                    day,
                    f"it is published, but {reader.label(name)} still shows its events, since a "
                    "run was stopped; run again",
                )


def check_counted_days(
    shards: Shards,
    layout: Layout,
    events: Mapping[Shard, Events],
    reader: Reader,
    published: Published,
    outdated: Outdated,
    days: Selection,
    findings: Findings,
) -> Comparison:
    """The days of the feed and of recounts, against the events table while it has them."""
    first = events[shards.first]
    raw, live, table = EventsTables(events, layout), LiveTables(events, layout), quoted(first.table)
    shape = Shape(layout, list(first.sql.keys), list(first.sql.sums))
    check = ViewCheck(shards.context, shape, reader, shards.name, may_change=first.has_feed)
    recounted = {day for day in published.of(Origin.RECOUNTED) - published.torn if day in days}
    fed = days.starting(first.cut_over).without(published.entries.keys() | published.torn)

    def is_gone(day: Day) -> bool:
        return day <= raw.last_expired or day in outdated.days

    gone = {day for day in [*recounted, *live.counts(fed)] if is_gone(day)}
    remedy = "; `recount --replace` counts it again once it is over"
    results = []
    if raw.are_readable and first.has_feed:
        kept = fed.starting(raw.last_expired + 1).without(outdated.days)
        results.append((check.against(raw.parts, table, kept), remedy))
    if recounted - gone:
        results.append((check.against(raw.parts, table, Selection.of(recounted - gone)), remedy))
    total = Comparison()
    for result, _ in results:
        total.equal |= result.equal
        total.arriving |= result.arriving

    # For the other days, the view can still be compared with what is stored.
    def stored(chosen: Selection) -> list[Part]:
        return history_parts(shards, layout, chosen)

    others = fed if not (raw.are_readable and first.has_feed) else Selection.of(gone - recounted)
    if not others.is_nothing:
        results.append((check.against(live.parts, "the live table", others), ""))
    if gone & recounted:
        results.append((check.against(stored, "the history", Selection.of(gone & recounted)), ""))
    for result, advice in results:
        for day, text in result.wrong.items():
            findings.differ(day, text + advice)
    if unproven := gone - outdated.days:
        findings.not_proven.append(
            f"That no event of {days_text(unproven)} was missed: {table} does not have them all to "
            "compare with."
        )
    return total


def check_rollup(
    shards: Shards,
    layout: Layout,
    reader: Reader,
    name: str,
    rollup: Rollup,
    days: Selection,
    findings: Findings,
) -> Comparison:
    """Against the main view, which the other checks compare with the source and the events."""
    own = rollup.layout(layout)
    columns = ", ".join(
        f"{layout.date_of(column) if key == layout.day else column} "
        f"AS {identifier(rollup.shown_name(key, layout))}"
        for key in [*rollup.by, *(state.name for state in layout.states), *rollup.sums]
        for column in [f"t.{identifier(key)}"]
    )

    def main(chosen: Selection) -> list[Part]:
        parts = reader.parts(shards.name, layout, chosen if own.day else Selection())
        return [(session, f"SELECT {columns} FROM ({rows}) AS t") for session, rows in parts]

    view = shards.first.tables.rollup_name(name)
    shape = Shape(own, [rollup.shown_name(key, layout) for key in rollup.by], rollup.sums)
    check = ViewCheck(shards.context, shape, reader, view, may_change=bool(shards.events()))
    result = check.against(main, quoted(shards.name), days if own.day else Selection())
    for day, text in result.wrong.items():
        findings.differ(day if own.day else None, text)
    if result.arriving:
        when = f" for {days_text(result.arriving)}" if own.day else ""
        findings.not_proven.append(f"{reader.label(view)}{when}, since events were still arriving.")
    return result
