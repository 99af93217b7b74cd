"""The command `run`."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..base.errors import MigrationError, Refusal
from ..base.words import indented, plural, quoted
from ..checks.shortfall import check_source_is_whole, check_upgrade
from ..clickhouse.context import Context
from ..model.clock import Clock
from ..model.days import Day, Selection, causes_text, day_text, days_text, gaps, spans_text
from ..model.layout import Layout
from ..model.plan import Plan
from ..report.summary import Outcome
from ..scan.checksums import Checksum, SourceDay, added, difference
from ..scan.choose import check_plan_fits_table
from ..scan.scan import Scan, scan_afresh, scan_for_table
from ..source.base import DAY_ROWS
from ..target.load.claim import claim
from ..target.load.export import Loader
from ..target.load.publishing import Publisher
from ..target.preflight import check_replaceable
from ..target.record import Origin, Published
from ..target.setup import Setup
from ..target.shards import Shards
from ..target.unused import drop_unused, is_unused
from .recount import recount_outdated


@dataclass(frozen=True)
class Options:
    replace: bool = False
    dry_run: bool = False
    # Its table is thrown away, so it takes part of an export, and needs no answers.
    is_trial: bool = False
    # Nobody reads its summary, so the source must prove that it has all of each day.
    is_unattended: bool = False


def _scan(
    context: Context, plan: Plan, layout: Layout | None, days: Selection, trial: bool
) -> Scan:
    if layout:
        scan = scan_for_table(context, plan, layout, days)
    else:
        scan = scan_afresh(context, plan, days, whole=not trial)
    if scan.questions and not trial:
        questions = [question.text for question in scan.questions]
        raise Refusal(
            f"a plan must decide:{indented(questions)}\nThe command `plan` prints one to edit"
        )
    scan = scan.only(days)
    missing = days_text(days.days - scan.days.keys())
    if missing or not scan.days:
        advice = ". To unpublish a day, use `remove`" if layout else ""
        raise Refusal(f"{scan.rows.source.label} has no rows for {missing or days}{advice}")
    return scan


def _check_needs_no_watching(plan: Plan, scan: Scan) -> None:
    source = scan.rows.source
    if not source.has_day_rows and not plan.is_complete:
        raise Refusal(
            f"{source.label} has no column {DAY_ROWS}, so a half-loaded day would pass for a small "
            "one. Export that column; or, if the task only ever starts after the load has ended, "
            "set source.complete = true in the plan"
        )
    for day, found in scan.days.items():
        if not any(sketches.sum_of_counts for sketches in found.sketches.values()):
            raise Refusal(f"{source.label} has only NULL or empty sketches for {day_text(day)}")


def _check_no_part_is_missing(scan: Scan, replaced: set[Day]) -> None:
    """A staging table that has not been loaded yet must not pass for a correction."""
    for day in sorted(replaced) if not scan.rows.source.has_day_rows else ():
        for index, part in enumerate(scan.rows.source.parts):
            if index not in scan.days[day].parts:
                raise Refusal(
                    f"{part} has no rows for {day_text(day)}, which is published; load them, or, "
                    "if it has none, `remove` the day first"
                )


def _conflicts(shards: Shards, scan: Scan, published: Published) -> dict[Day, str]:
    """How the source differs from each exported day that it would change."""
    exported = scan.days.keys() & published.of(Origin.EXPORTED)
    with shards.context.progress.step("Comparing with the published days"):
        stored = shards.checksums(scan.layout, Selection.of(exported))
    together, conflicts = added(stored), {}
    for day in exported:
        ours, theirs = scan.days[day].checksum, together.get(day, Checksum())
        pairs = zip(scan.shares, stored, strict=True)
        if day in published.torn:
            conflicts[day] = "a run that was changing it stopped between two shards"
        elif ours != theirs:
            conflicts[day] = difference(scan.layout, ours, theirs)
        elif any(a.get(day, SourceDay()).checksum != b.get(day, Checksum()) for a, b in pairs):
            conflicts[day] = "the same rows, but on other shards"
    return conflicts


def _check_is_the_latest(days: set[Day], published: Published, began: int) -> None:
    """This run has read its source before those days changed, so its rows may be the older ones."""
    entries = published.entries | published.removals
    if later := [
        day
        for day in days & entries.keys()
        if entries[day].published > began and entries[day].origin != Origin.RECOUNTED
    ]:
        raise MigrationError(
            f"another run has changed {days_text(later)} since this one began, so no day was "
            "changed. If this source is the right one, run again"
        )


def _load(
    shards: Shards, setup: Setup, scan: Scan, outcome: Outcome, *, replace: bool, began: int
) -> None:
    with claim(shards, scan.days) as own:
        if not shards.dry_run:
            shards.check_layout_is(scan.layout)
        publisher = Publisher(setup.views, own, Origin.EXPORTED)
        before = publisher.before
        conflicts = _conflicts(shards, scan, before)
        _check_is_the_latest(
            conflicts.keys() | (scan.days.keys() - before.entries.keys()), before, began
        )
        if conflicts and not replace:
            raise Refusal(
                f"the source differs from what is published for {plural(len(conflicts), 'day')}:"
                f"{causes_text(conflicts)}\nNo day was changed. If the source has all rows "
                "of these days, and is right, run again with --replace"
            )
        outcome.new = scan.days.keys() - before.entries.keys()
        outcome.replaced = conflicts.keys() | (scan.days.keys() & before.of(Origin.RECOUNTED))
        days = outcome.new | outcome.replaced
        for shard in shards if outcome.replaced else ():
            check_replaceable(shard)
        _check_no_part_is_missing(scan, set(conflicts))
        if setup.events and not replace:
            check_source_is_whole(shards, setup.events, scan, days, before)
        Loader(shards, own, publisher, scan).load(days)


def _missing_days(
    name: str, source: set[Day], published: Published, days: Selection, replace: bool
) -> Iterator[str]:
    """A source that lacks a day cannot say whether BigQuery does too."""
    dated = sorted(day for day in source if day)
    if not dated:
        return
    first, last = days.since or dated[0], days.until or dated[-1]
    absent = {
        day
        for day in published.of(Origin.EXPORTED) - source
        if day in days and (replace or first <= day <= last)
    }
    if absent:
        yield (
            f"These days stay published, although the source has no rows for them: "
            f"{days_text(absent)}. To unpublish one that BigQuery no longer has, use `remove "
            f"--table {name} --to TARGET --day {day_text(min(absent))}`."
        )
    inner = {day for day in published.entries if dated[0] < day < dated[-1]}
    if not days.days and (empty := gaps([*dated, *inner])):
        yield f"The source has no rows for {spans_text(empty)}, between days that it has."


def run(context: Context, plan: Plan, days: Selection, options: Options | None = None) -> Outcome:
    options = options or Options()
    shards = Shards(context, plan.table, dry_run=options.dry_run)
    shards.check_writable()
    layout, scan = shards.layout(), None
    began = shards.first.now()
    if plan.has_source:
        # A first run that failed has left only empty tables, and the export may have been mended.
        is_open = layout is None or is_unused(shards, layout)
        scan = _scan(context, plan, None if is_open else layout, days, options.is_trial)
        if layout and layout != scan.layout:
            drop_unused(shards, layout)
        layout = scan.layout
    elif layout:
        check_plan_fits_table(plan, layout)
    else:
        raise Refusal(f"there is no table {quoted(plan.table)} yet, so the plan needs a [source]")

    setup = Setup(shards, layout, plan, may_change=options.replace)
    views, events = setup.views, setup.events.get(shards.first)
    clock = Clock.of(plan.time_zone, layout, events)
    source_days = set(scan.days if scan else ())
    left = clock.left_to_events(events, source_days)
    if scan:
        scan = scan.only(days.without(left))
        if not options.is_trial:
            scan.check_days_are_whole()
        if options.is_unattended:
            _check_needs_no_watching(plan, scan)
    if views.await_upgrade:
        # --replace vouches for the days that it loads, and for no others.
        others = Selection().without(scan.days if scan and options.replace else ())
        check_upgrade(shards, layout, views.record.read(), clock, others)

    shards.create(layout)
    outcome = Outcome(layout, scan, notes=setup.apply(), statements=shards.statements)
    if scan and scan.days:
        _load(shards, setup, scan, outcome, replace=options.replace, began=began)
    views.upgrade()
    if left:
        outcome.notes.append(f"Not over, and so left to the events: {days_text(left)}.")
    # Another run may have changed the expressions while this one was loading.
    present = setup.events if options.dry_run else shards.events()
    if present and not any(own.is_changing for own in present.values()):
        outcome.notes += recount_outdated(views, present, clock)
    outcome.notes += _missing_days(
        plan.table, source_days, views.record.read(), days, options.replace
    )
    return outcome
