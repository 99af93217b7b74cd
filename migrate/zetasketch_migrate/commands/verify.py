"""The command `verify`: compares a table with its source, day by day. Changes nothing."""

from decimal import Decimal
from pathlib import Path

from ..base.errors import QueryError, Refusal
from ..base.words import quoted
from ..checks import totals
from ..checks.events import LiveVerdict, verify_live
from ..checks.users import ALL_MONTHS, Users, count_users
from ..clickhouse.context import Context
from ..model.days import Day, Selection, day_text, month_text
from ..model.layout import Layout
from ..model.plan import Plan
from ..report.verification import Period, Verdict
from ..scan.checksums import Checksum, SourceDay, checksum_table, difference, summed
from ..scan.scan import Scan, scan_for_table
from ..target.live.events import events_table, resolve
from ..target.live.feed import stored_events
from ..target.shards import Shards

_ZERO = Decimal(0)


def _compare(
    context: Context, shards: Shards, scan: Scan, days: Selection
) -> tuple[dict[Day, Checksum], list[tuple[Day, str]]]:
    """The checksums of all shards together, and the differences on each."""
    together: dict[Day, Checksum] = {}
    wrong = []
    for shard, share in zip(shards, scan.shares, strict=True):
        with context.progress.step("Reading the table"):
            table = shard.tables.history
            stored = checksum_table(shard.session, table, scan.layout, days, with_sums=True)
        where = f" ({shard.target.label})" * (len(shards) > 1)
        for day in share.keys() | stored.keys():
            ours, theirs = share.get(day, SourceDay()).checksum, stored.get(day, Checksum())
            together[day] = together.get(day, Checksum()) + theirs
            if ours != theirs:
                wrong.append((day, difference(scan.layout, ours, theirs) + where))
    return together, wrong


def _live(
    context: Context, shards: Shards, plan: Plan, layout: Layout, days: Selection
) -> LiveVerdict | None:
    every = list(shards)
    for shard in every:
        wanted = plan.events and resolve(
            shard.session,
            events_table(shard.session, shard.target.database, plan.events),
            plan.events,
            layout,
        )
        if wanted and wanted != stored_events(shard):
            raise Refusal(f"{shard.target.label} does not have the plan's events; `run` the plan")
    events = stored_events(every[0])
    if not events:
        return None
    with context.progress.step("Checking the new events"):
        return verify_live(context, every, layout, events, days)


def verify(context: Context, plan: Plan, days: Selection, totals_file: Path | None) -> Verdict:
    shards = Shards(context, plan.table)
    layout = shards.layout()
    if not layout or not all(shard.facts() for shard in shards):
        raise Refusal(f"{context.label} has no migrated table {quoted(plan.table)}")
    bigquery = totals.read_totals(totals_file, layout) if totals_file else None
    live = _live(context, shards, plan, layout, days)
    scan = scan_for_table(context, plan, layout, days, with_sums=True).only(days)
    stored, wrong = _compare(context, shards, scan, days)
    source = {day: found.checksum for day, found in scan.days.items()}
    if not stored:
        raise Refusal(f"neither the source nor the table has rows for {days}")
    wrong += live.differences if live else []
    if bigquery is not None:
        wrong += totals.differences(bigquery, scan, days)
    differences = [(day_text(day), text) for day, text in sorted(wrong)]

    users = {}
    tables = [(shard.session, shard.tables.history) for shard in shards]
    with context.progress.step("Counting users by month") as watch:
        for column in layout.sketches:
            try:
                users[column.name] = count_users(context, scan, tables, column, days)
            except QueryError:
                if not wrong:  # otherwise a changed state may be one that no count takes
                    raise
            watch(len(users) / len(layout.sketches))

    periods = []
    for month in [*sorted({day // 100 for day in source.keys() | stored.keys()}), ALL_MONTHS]:
        name = "all" if month == ALL_MONTHS else month_text(month)
        ours, theirs = (
            sum((own for day, own in side.items() if month in (day // 100, ALL_MONTHS)), Checksum())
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
        plan.table, context.label, scan, days, periods, differences, bigquery is not None, live
    )
