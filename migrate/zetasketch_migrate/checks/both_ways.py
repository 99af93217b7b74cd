"""Compares the export with the events on the days that have come both ways.

Only that can show that the plan's expressions count what BigQuery counted.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ..base.words import named, quoted
from ..model.clock import Clock
from ..model.days import NO_DAY, Day, Selection, days_text
from ..model.events import Events
from ..model.layout import Layout, SketchColumn
from ..target.live.change import miscounted
from ..target.live.sides import EventsTables, LiveTables
from ..target.metadata import FeedMark
from ..target.record import Origin, Published
from ..target.shard import Shard
from ..target.shards import Shards
from .figures import Figures, Side
from .findings import Findings
from .shortfall import events_parts, history_parts, shortfalls, totals_shape

DAYS_BEFORE_CUT_OVER = 14  # the latest of them are compared
STRANGERS_ALLOWED = 0.05  # of the smaller side, since two pipelines drop slightly different events
TELLING_USERS = 20  # so many must be able to show that they are new to the other side

# Other spellings of a STRING id, to try when the plan's finds strangers.
_SPELLINGS = {
    "lower({})": "in lower case",
    "upper({})": "in upper case",
    "trimBoth({})": "with no spaces around them",
    "replaceAll({}, '-', '')": "with no hyphens",
}


@dataclass(frozen=True)
class Overlap:
    """The users of one day."""

    day: Day
    column: SketchColumn
    history: int
    live: int
    together: int

    @property
    def _step(self) -> float:
        """A full state notices only one in so many new users, and its count then jumps by that."""
        return max(1, max(self.history, self.live) / (1 << self.column.k))

    @property
    def can_tell(self) -> bool:
        return min(self.history, self.live) / self._step >= TELLING_USERS

    @property
    def shares_users(self) -> bool:
        """With the same ids, the side that has only part of the day adds no one to the other."""
        strangers = self.together - max(self.history, self.live)
        return strangers <= STRANGERS_ALLOWED * min(self.history, self.live) + 3 * (self._step - 1)


@dataclass(frozen=True)
class SumPair:
    day: Day
    column: str
    history: str
    live: str


@dataclass
class BothWays:
    overlaps: list[Overlap] = field(default_factory=list)
    sums: list[SumPair] = field(default_factory=list)
    whole: set[Day] = field(default_factory=set)
    partial: set[Day] = field(default_factory=set)  # of which the events have only a part


def _overlaps(history: Side, live: Side, column: SketchColumn) -> Iterator[Overlap]:
    for day, together in sorted(history.together(live, column).items()):
        counts = [history[day].count(column.name), live[day].count(column.name), together]
        if all(count.own for count in counts):
            yield Overlap(day, column, *(count.beside(*counts) for count in counts))


def _beyond_tolerance(history: Figures, live: Figures, tolerance: float) -> Iterator[str]:
    for name, count in history.users.items():
        pair = count.beside(live.count(name)), live.count(name).beside(count)
        if min(pair) < max(pair) * (1 - tolerance):
            yield f"{quoted(name)} counts {pair[0]:,} in the export, and {pair[1]:,} in the events"
    for name, total in history.sums.items():
        if not total.is_near(live.sum(name), tolerance):
            yield (
                f"{quoted(name)} sums to {total} in the export, and to {live.sum(name)} in "
                "the events"
            )


class BothWaysCheck:
    def __init__(
        self, shards: Shards, layout: Layout, events: Mapping[Shard, Events], findings: Findings
    ) -> None:
        self._shards = shards
        self._layout = layout
        self._events = events
        self._first = events[shards.first]
        self._findings = findings
        self._shape = totals_shape(layout, self._first)
        self._result = BothWays()

    def run(self, published: Published, clock: Clock, days: Selection) -> BothWays:
        first, context, layout = self._first, self._shards.context, self._layout
        exported = published.of(Origin.EXPORTED) - published.torn
        counted = self._days_with_events()
        for day in counted - published.entries.keys():
            if min(exported - {NO_DAY}, default=day) < day < first.cut_over and day in days:
                self._findings.differ(
                    day,
                    "it has events, but shows nothing, since it is before the cut-over and was not "
                    "exported; export it, or `recount` it with --day",
                )
        both = sorted(day for day in exported & counted if day in days)
        early = [day for day in both if day < first.cut_over]
        chosen = both[max(0, len(early) - DAYS_BEFORE_CUT_OVER) :]
        if chosen:
            live = Side(context, self._shape, events_parts(self._events, layout, chosen))
            parts = history_parts(self._shards, layout, Selection.of(live.days))
            history = Side(context, self._shape, parts)
            self._compare_totals(history, live, min(counted), clock)
            for column in layout.states:
                self._compare_ids(history, live, column)
        self._conclude()
        return self._result

    def _days_with_events(self) -> set[Day]:
        layout, everything = self._layout, Selection()
        found = set(LiveTables(self._events, layout).counts(everything))
        if not self._first.has_feed or miscounted(self._events):
            found.update(EventsTables(self._events, layout).counts(everything))
        return found

    def _compare_totals(self, history: Side, live: Side, first_day: Day, clock: Clock) -> None:
        events, result = self._first, self._result
        marks = [shard.mark(shard.tables.feed_name) for shard in self._shards]
        feeds = [mark for mark in marks if isinstance(mark, FeedMark)]
        last_missed = max((mark.last_missed for mark in feeds), default=NO_DAY)
        for day, figures in sorted(live.days.items()):
            # Before the cut-over, and on their first day, the events may have begun in mid-day.
            # That leaves them short in users and in every sum, which no one wrong sum does.
            short = {name for name, *_ in shortfalls(figures, history[day], events.tolerance)}
            filled = {name for name, own in history[day].sums.items() if own.total}
            began_late = short >= filled and bool(short & history[day].users.keys())
            may_be_partial = day < events.cut_over or day == first_day
            if day <= last_missed or day > clock.last_export or (may_be_partial and began_late):
                result.partial.add(day)
                continue
            result.whole.add(day)
            for name, total in history[day].sums.items():
                result.sums.append(SumPair(day, name, str(total), str(figures.sum(name))))
            for text in _beyond_tolerance(history[day], figures, events.tolerance):
                self._findings.differ(
                    day, f"{text}, which is beyond events.tolerance; check the plan's expressions"
                )

    def _compare_ids(self, history: Side, live: Side, column: SketchColumn) -> None:
        overlaps = list(_overlaps(history, live, column))
        self._result.overlaps += overlaps
        telling = [own for own in overlaps if own.can_tell]
        # A part of a day may be its late events, whose users the export cannot have.
        telling = [own for own in telling if own.day in self._result.whole] or telling
        name = quoted(column.name)
        if wrong := [own.day for own in telling if not own.shares_users]:
            cause = self._cause(history, column, wrong[-1])
            for day in wrong:
                self._findings.differ(
                    day, f"history and events count the users of {name} twice: {cause}"
                )
        elif telling:
            self._findings.proven.append(
                f"The events' ids in {name} are those that BigQuery hashed: both sides have the "
                f"same users on {days_text(own.day for own in telling)}."
            )

    def _cause(self, history: Side, column: SketchColumn, day: Day) -> str:
        raw = EventsTables(self._events, self._layout)
        is_text = column.value_type == "STRING" and raw.are_readable
        for spelling, words in _SPELLINGS.items() if is_text else ():
            parts = raw.with_id(column.name, spelling).parts(Selection.of([day]))
            tried = Side(self._shards.context, self._shape, parts)
            if any(own.shares_users for own in _overlaps(history, tried, column)):
                return f"BigQuery hashed the ids {words}, so use {spelling.format('id')}"
        return (
            f"the expression gives other {column.value_type} ids than BigQuery hashed, or ids of "
            "another type written as that one"
        )

    def _conclude(self) -> None:
        result, findings = self._result, self._findings
        told = {own.column.name for own in result.overlaps if own.can_tell}
        seen = {own.column.name for own in result.overlaps}
        names = [column.name for column in self._layout.states]
        for columns, why in (
            ([name for name in names if name not in seen], "No day has its users on both sides."),
            ([name for name in names if name in seen - told], "Too few users overlap to tell."),
        ):
            if columns:
                findings.not_proven.append(
                    f"That the events' ids in {named(columns)} are those that BigQuery "
                    f"hashed. {why}"
                )
        if agreeing := result.whole - findings.wrong_days:
            findings.proven.append(
                f"The export and the events agree to within {100 * self._first.tolerance:g}% in "
                f"their users and sums on {days_text(agreeing)}."
            )
        if not result.whole:
            findings.not_proven.append(
                "That the events give the sums that BigQuery gave. That takes a whole day that has "
                "come both ways."
            )
        if result.partial:
            findings.not_proven.append(
                f"The sums of {days_text(result.partial)} were not compared with the events, which "
                "have only a part of the day."
            )
