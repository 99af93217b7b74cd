"""The command `verify`: compares a table with its source, day by day. Changes nothing."""

import decimal
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from ..days import Day, Selection, day_text, month_text
from ..errors import Refusal
from ..plan.plan import Plan
from ..study import Study, study_for_table
from ..tally import Tally, difference, summed, tally_table
from ..target.history import History
from ..words import quoted
from ..workplace import Workplace
from . import totals
from .users import ALL_MONTHS, Users, count_users

_EXACT = decimal.Context(prec=200, traps=[])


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


def _total(tallies: Iterable[Tally], column: str) -> Decimal:
    with decimal.localcontext(_EXACT):
        return sum((tally.sums[column] for tally in tallies), Decimal(0))


def verify(place: Workplace, plan: Plan, days: Selection, totals_file: Path | None) -> Verdict:
    history = History(place.target, plan.table)
    if not (layout := history.layout()):
        raise Refusal(f"{place.target.label} has no migrated table {quoted(plan.table)}")
    bigquery = totals.read_totals(totals_file, layout) if totals_file else None
    study = study_for_table(place, plan, layout, days, with_sums=True).only(days)
    table = history.tables.history
    with place.progress.step("Reading the table"):
        stored = tally_table(history.session, table, layout, days, with_sums=True)
    source = {day: found.tally for day, found in study.days.items()}
    if not source and not stored:
        raise Refusal(f"neither the source nor the table has rows for {days}")

    wrong: list[tuple[Day, str]] = [
        (day, difference(layout, source.get(day, Tally()), stored.get(day, Tally())))
        for day in sorted(source.keys() | stored.keys())
        if source.get(day) != stored.get(day)
    ]
    if bigquery is not None:
        wrong += totals.differences(bigquery, study, days)
    differences = [(day_text(day), text) for day, text in sorted(wrong)]

    users = {}
    with place.progress.step("Counting users by month") as watch:
        for column in layout.sketches:
            users[column.name] = count_users(place, study, table, column, days)
            watch(len(users) / len(layout.sketches))

    periods = []
    for month in [*sorted({day // 100 for day in source.keys() | stored.keys()}), ALL_MONTHS]:
        name = "all" if month == ALL_MONTHS else month_text(month)
        ours, theirs = (
            [tally for day, tally in side.items() if month in (day // 100, ALL_MONTHS)]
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
                (sum(tally.rows for tally in ours), sum(tally.rows for tally in theirs)),
                {c.name: (_total(ours, c.name), _total(theirs, c.name)) for c in summed(layout)},
                counts,
                days_agree and not unequal,
            )
        )
    return Verdict(
        plan.table, place.target.label, study, days, periods, differences, bigquery is not None
    )
