"""The command `verify`: compares a table with its source, day by day. Changes nothing."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from ..days import Day, Selection, day_text, month_text
from ..errors import QueryError, Refusal
from ..live.events import events_table, resolve
from ..live.setup import stored_events
from ..plan.layout import Layout
from ..plan.plan import Plan
from ..study import Study, study_for_table
from ..tally import SourceDay, Tally, difference, summed, tally_table
from ..target.shards import Shards
from ..words import quoted
from ..workplace import Workplace
from . import totals
from .live import LiveVerdict, verify_live
from .users import ALL_MONTHS, Users, count_users

_ZERO = Decimal(0)


@dataclass(frozen=True)
class Period:
    """Pairs are the source's figure, and then ClickHouse's."""

    name: str
    rows: tuple[int, int]
    sums: dict[str, tuple[Decimal, Decimal]]
    users: dict[str, Users]
    agrees: bool


@dataclass(frozen=True)
class Verdict:
    table: str
    target: str
    study: Study
    days: Selection
    periods: list[Period]  # the months, and then all of them together
    differences: list[tuple[str, str]]  # where, and what
    has_totals: bool
    live: LiveVerdict | None


def _compare(
    place: Workplace, shards: Shards, study: Study, days: Selection
) -> tuple[dict[Day, Tally], list[tuple[Day, str]]]:
    """The tallies of all shards together, and the differences on each."""
    together: dict[Day, Tally] = {}
    wrong = []
    for history, share in zip(shards, study.shares, strict=True):
        with place.progress.step("Reading the table"):
            table = history.tables.history
            stored = tally_table(history.session, table, study.layout, days, with_sums=True)
        where = f" ({history.target.label})" * (len(shards) > 1)
        for day in share.keys() | stored.keys():
            ours, theirs = share.get(day, SourceDay()).tally, stored.get(day, Tally())
            together[day] = together.get(day, Tally()) + theirs
            if ours != theirs:
                wrong.append((day, difference(study.layout, ours, theirs) + where))
    return together, wrong


def _live(
    place: Workplace, shards: Shards, plan: Plan, layout: Layout, days: Selection
) -> LiveVerdict | None:
    every = list(shards)
    for history in every:
        wanted = plan.events and resolve(
            history.session,
            events_table(history.session, history.target.database, plan.events),
            plan.events,
            layout,
        )
        if wanted and wanted != stored_events(history):
            raise Refusal(f"{history.target.label} does not have the plan's events; `run` the plan")
    events = stored_events(every[0])
    if not events:
        return None
    with place.progress.step("Checking the new events"):
        return verify_live(place, every, layout, events, days)


def verify(place: Workplace, plan: Plan, days: Selection, totals_file: Path | None) -> Verdict:
    shards = Shards(place, plan.table)
    layout = shards.layout()
    if not layout or not all(history.facts() for history in shards):
        raise Refusal(f"{place.label} has no migrated table {quoted(plan.table)}")
    bigquery = totals.read_totals(totals_file, layout) if totals_file else None
    live = _live(place, shards, plan, layout, days)
    study = study_for_table(place, plan, layout, days, with_sums=True).only(days)
    stored, wrong = _compare(place, shards, study, days)
    source = {day: found.tally for day, found in study.days.items()}
    if not stored:
        raise Refusal(f"neither the source nor the table has rows for {days}")
    wrong += live.differences if live else []
    if bigquery is not None:
        wrong += totals.differences(bigquery, study, days)
    differences = [(day_text(day), text) for day, text in sorted(wrong)]

    users = {}
    tables = [(history.session, history.tables.history) for history in shards]
    with place.progress.step("Counting users by month") as watch:
        for column in layout.sketches:
            try:
                users[column.name] = count_users(place, study, tables, column, days)
            except QueryError:
                if not wrong:  # otherwise a changed state may be one that no count takes
                    raise
            watch(len(users) / len(layout.sketches))

    periods = []
    for month in [*sorted({day // 100 for day in source.keys() | stored.keys()}), ALL_MONTHS]:
        name = "all" if month == ALL_MONTHS else month_text(month)
        ours, theirs = (
            sum((own for day, own in side.items() if month in (day // 100, ALL_MONTHS)), Tally())
            for side in (source, stored)
        )
        counts = {column: by_month.get(month, Users()) for column, by_month in users.items()}
        days_agree = not any(month in (day // 100, ALL_MONTHS) for day, _ in wrong)
        unequal = [column for column, own in counts.items() if own.source != own.stored]
        if days_agree:
            differences += [(name, f"another number of users in {quoted(c)}") for c in unequal]
        periods.append(
            Period(
                name,
                (ours.rows, theirs.rows),
                {
                    c.name: (ours.sums.get(c.name, _ZERO), theirs.sums.get(c.name, _ZERO))
                    for c in summed(layout)
                },
                counts,
                days_agree and not unequal,
            )
        )
    return Verdict(
        plan.table, place.label, study, days, periods, differences, bigquery is not None, live
    )
