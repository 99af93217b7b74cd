"""Checks new events: that the view has missed none, and that they share users with the history."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from ..base.words import quoted
from ..clickhouse.context import Context
from ..clickhouse.sql import identifier
from ..clickhouse.tables import find_table
from ..model.days import Day, Selection
from ..model.layout import Layout, SketchColumn, ValueColumn
from ..target.live.events import COUNT, Events, state_of, sum_type
from ..target.shard import Shard
from .fetching import fetched

DAYS_PROVED = 14  # the latest of those that both sides have
STRANGERS_ALLOWED = 0.05  # of the smaller side, since two pipelines drop slightly different events

# Other spellings of a STRING id, to try when the plan's finds strangers.
_SPELLINGS = {
    "lower({})": "in lower case",
    "upper({})": "in upper case",
    "trimBoth({})": "with no spaces around them",
    "replaceAll({}, '-', '')": "with no hyphens",
}


@dataclass(frozen=True)
class Overlap:
    day: Day
    column: str
    history: int
    live: int
    together: int

    @property
    def shares_users(self) -> bool:
        """With the same ids, the side that has only part of the day adds no one to the other."""
        strangers = self.together - max(self.history, self.live)
        return strangers <= STRANGERS_ALLOWED * min(self.history, self.live)


@dataclass
class LiveVerdict:
    events: Events
    overlaps: list[Overlap] = field(default_factory=list)
    compared: set[Day] = field(default_factory=set)
    arriving: set[Day] = field(default_factory=set)
    differences: list[tuple[Day, str]] = field(default_factory=list)


def _live_day(layout: Layout) -> str:
    return layout.day_of(f"t.{identifier(layout.day or '')}")


def _by_day(shard: Shard, day: str, sums: Sequence[str], rows: str) -> dict[Day, list[Decimal]]:
    texts = ", ".join(f"toString({own})" for own in sums)
    found = shard.session.rows(f"SELECT {day} AS _zs_day, {texts} {rows} GROUP BY _zs_day")
    return {number: [Decimal(text) for text in totals] for number, *totals in found}


def _agree(raw: Decimal, live: Decimal, *, is_float: bool) -> bool:
    """The order of its terms moves a sum of floats."""
    return str(raw) == str(live) or (is_float and math.isclose(raw, live, rel_tol=1e-9))


def _compare_sums(shard: Shard, layout: Layout, days: Selection, verdict: LiveVerdict) -> None:
    """Each side is read twice if they differ, since an INSERT reaches one before the other."""
    events, live_day = verdict.events, _live_day(layout)
    names = [COUNT, *events.sums]
    floats = [
        column.name
        for column in layout.columns
        if isinstance(column, ValueColumn)
        and column.name in events.sums
        and sum_type(column).name == "Float64"
    ]

    def wanted(day: str) -> str:
        return f"{day} >= {events.cut_over} AND {days.condition(day)}"

    def both() -> tuple[dict[Day, list[Decimal]], dict[Day, list[Decimal]]]:
        day = events.day(layout)
        live_sums = [f"sum(t.{identifier(name)})" for name in names]
        live_rows = f"FROM {shard.tables.live} AS t WHERE {wanted(live_day)}"
        return (
            _by_day(
                shard, day, ["count()", *events.sums.values()], f"{events.rows} AND {wanted(day)}"
            ),
            _by_day(shard, live_day, live_sums, live_rows),
        )

    def unequal(ours: list[Decimal] | None, theirs: list[Decimal] | None) -> Iterator[str]:
        zeros = [Decimal(0)] * len(names)
        for name, raw, live in zip(names, ours or zeros, theirs or zeros, strict=True):
            if not _agree(raw, live, is_float=name in floats):
                what = "events" if name == COUNT else f"as the sum of {quoted(name)}"
                yield f"{raw:,} {what} in {quoted(events.table)}, and {live:,} in the live table"

    raw, live = both()
    every = raw.keys() | live.keys()
    table = find_table(shard.session, events.database, events.table)
    if table and table.has_ttl:  # its first day may have begun to expire
        oldest = shard.session.value(f"SELECT min({events.day(layout)}) {events.rows}")
        every = {day for day in every if raw and day > oldest}
    wrong = {day: text for day in every for text in list(unequal(raw.get(day), live.get(day)))[:1]}
    if wrong:
        time.sleep(1)
        raw_again, live_again = both()
        for day in wrong:
            counts = [
                [side.get(day, [0])[0] for side in pair]
                for pair in ((raw, live), (raw_again, live_again))
            ]
            if counts[0] == counts[1]:
                verdict.differences.append((day, wrong[day]))
            else:
                verdict.arriving.add(day)
    verdict.compared |= every


def _overlaps(context: Context, column: SketchColumn, history: str, live: str) -> Iterator[Overlap]:
    """Each side is a query for (day, state)."""
    k = column.k

    def count(condition: str) -> str:
        return f"zetasketch_count_p{k}(uniqCombined64MergeStateIf({k})(state, {condition}))"

    for day, *counts in context.local.rows(
        f"SELECT day, {count('side = 0')}, {count('side = 1')}, {count('1')} FROM ("
        f"SELECT *, 0 AS side FROM ({history}) UNION ALL SELECT *, 1 AS side FROM ({live})) "
        "GROUP BY day ORDER BY day"
    ):
        if all(counts):
            yield Overlap(day, column.name, *counts)


def _prove(
    context: Context,
    shards: Sequence[Shard],
    layout: Layout,
    days: Selection,
    verdict: LiveVerdict,
) -> None:
    events, day = verdict.events, _live_day(layout)

    def stored(column: SketchColumn, table: str) -> str:
        merge = f"uniqCombined64MergeState({column.k})(t.{identifier(column.name)})"
        return fetched(
            context,
            [
                (
                    shard.session,
                    f"SELECT _zs_day AS day, _zs_state AS state FROM (SELECT {day} AS _zs_day, "
                    f"{merge} AS _zs_state FROM {getattr(shard.tables, table)} AS t "
                    f"WHERE {days.condition(day)} GROUP BY _zs_day)",
                )
                for shard in shards
            ],
        )

    def cause(column: SketchColumn, history: str, overlap: Overlap) -> str:
        for spelling, words in _SPELLINGS.items() if column.value_type == "STRING" else ():
            state = state_of(column, spelling.format(f"concat({events.ids[column.name]}, '')"))
            select = (
                f"SELECT toUInt32({overlap.day}) AS day, _zs_state AS state FROM ("
                f"SELECT {state} AS _zs_state {events.rows} AND {events.day(layout)} = "
                f"{overlap.day})"
            )
            tried = fetched(context, [(shard.session, select) for shard in shards])
            if any(own.shares_users for own in _overlaps(context, column, history, tried)):
                return f"BigQuery hashed the ids {words}, so use {spelling.format('id')}"
        return (
            f"the expression gives other {column.value_type} ids than BigQuery hashed, or ids of "
            "another type written as that one"
        )

    for column in layout.sketches:
        history = stored(column, "history")
        overlaps = list(_overlaps(context, column, history, stored(column, "live")))
        verdict.overlaps += overlaps
        if wrong := [overlap for overlap in overlaps if not overlap.shares_users]:
            why = cause(column, history, wrong[-1])
            verdict.differences += [
                (
                    own.day,
                    f"history and events count the users of {quoted(own.column)} twice: {why}",
                )
                for own in wrong
            ]


def verify_live(
    context: Context, shards: Sequence[Shard], layout: Layout, events: Events, days: Selection
) -> LiveVerdict:
    verdict = LiveVerdict(events)
    exported: set[Day] = set()
    counted: set[Day] = set()
    for shard in shards:
        _compare_sums(shard, layout, days, verdict)
        exported |= shard.days()
        found = shard.session.rows(
            f"SELECT DISTINCT {_live_day(layout)} FROM {shard.tables.live} AS t"
        )
        counted |= {day for (day,) in found if day in days}
    verdict.differences += [
        (day, "it is before the cut-over, so its sums come from the history, which lacks it")
        for day in counted - exported
        if min(exported - {0}, default=0) < day < events.cut_over
    ]
    if on_both_sides := sorted(exported & counted)[-DAYS_PROVED:]:
        _prove(context, shards, layout, Selection(frozenset(on_both_sides)), verdict)
    return verdict
