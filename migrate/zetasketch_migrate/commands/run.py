"""The command `run`."""

from collections.abc import Iterator
from contextlib import ExitStack

from ..base.errors import Refusal
from ..base.words import indented, listed, plural, quoted
from ..clickhouse.context import Context
from ..model.days import Day, Selection, day_text
from ..model.layout import Layout
from ..model.plan import Plan
from ..report.summary import Outcome
from ..scan.checksums import Checksum, SourceDay, checksum_table, difference
from ..scan.choose import check_plan_fits_table
from ..scan.scan import Scan, scan_afresh, scan_for_table
from ..target.load.claim import claim
from ..target.load.export import Loader
from ..target.setup import Setup
from ..target.shard import Shard
from ..target.shards import Shards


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
    missing = listed(map(day_text, sorted(days.days - scan.days.keys())))
    if missing or not scan.days:
        raise Refusal(f"{scan.rows.source.label} has no rows for {missing or days}")
    return scan


def _check_has_users(scan: Scan) -> None:
    for day, found in scan.days.items():
        if not any(sketches.sum_of_counts for sketches in found.sketches.values()):
            raise Refusal(
                f"{scan.rows.source.label} has only NULL or empty sketches for {day_text(day)}"
            )


def _check_no_part_is_missing(scan: Scan, replaced: set[Day]) -> None:
    """A staging table that has not been loaded yet must not pass for a correction."""
    for day in sorted(replaced):
        for index, part in enumerate(scan.rows.source.parts):
            if index not in scan.days[day].parts:
                raise Refusal(
                    f"{part} has no rows for {day_text(day)}, which is published; load them, or, "
                    "if it has none, drop that partition on every shard first"
                )


def _work(
    context: Context, shards: Shards, outcome: Outcome, scan: Scan, replace: bool
) -> list[dict[Day, SourceDay]]:
    """For each shard, the days to load. All shards are compared before any is changed."""
    work, conflicts = [], []
    for shard, share in zip(shards, scan.shares, strict=True):
        published: dict[Day, Checksum] = {}
        if shard.facts():
            with context.progress.step("Comparing with the published days"):
                shard.sync()
                days = Selection(frozenset(scan.days))
                published = checksum_table(shard.session, shard.tables.history, scan.layout, days)
        ours = {day: share.get(day, SourceDay()) for day in scan.days}
        differing = {
            d: own for d, own in ours.items() if published.get(d, Checksum()) != own.checksum
        }
        changed = [day for day in differing if day in published]
        where = f" in {shard.target.label}" * (len(shards) > 1)
        conflicts += [
            f"{day_text(day)}{where}: {difference(scan.layout, ours[day].checksum, published[day])}"
            for day in changed
        ]
        if changed and replace:
            shard.check_replaceable()
        outcome.replaced.update(changed)
        outcome.new.update(differing)
        work.append(differing)
    outcome.new -= outcome.replaced
    if conflicts and not replace:
        raise Refusal(
            f"the source differs from what is published for {plural(len(outcome.replaced), 'day')}:"
            f"{indented(sorted(conflicts))}\nNo day was changed. If the source has all rows of "
            "these days, and is right, run again with --replace"
        )
    _check_no_part_is_missing(scan, outcome.replaced)
    return work


def _loading(
    context: Context, shards: Shards, outcome: Outcome, scan: Scan, replace: bool
) -> Iterator[tuple[Shard, str]]:
    """The statements that _load() comes to."""
    work = _work(context, shards, outcome, scan, replace)
    for share, (shard, days) in enumerate(zip(shards, work, strict=True)):
        tables = shard.tables
        staging = f"{tables.staging_prefix}N"
        loader = Loader(context, shard, staging, scan.rows.of_share(share), days)
        start = [
            tables.create_staging(staging, scan.days, shard.clauses()),
            tables.stop_merges(staging),
        ]
        for statement in [*start, *loader.statements(), tables.drop(staging)] if days else []:
            yield shard, statement


def _load(context: Context, shards: Shards, outcome: Outcome, scan: Scan, replace: bool) -> None:
    with ExitStack() as stack:
        stagings = [stack.enter_context(claim(shard, scan.days)) for shard in shards]
        work = _work(context, shards, outcome, scan, replace)
        for share, (shard, staging, days) in enumerate(zip(shards, stagings, work, strict=True)):
            Loader(context, shard, staging, scan.rows.of_share(share), days).load()


def run(
    context: Context,
    plan: Plan,
    days: Selection,
    *,
    replace: bool = False,
    dry_run: bool = False,
    trial: bool = False,
    needs_users: bool = False,
) -> Outcome:
    """A `trial`, whose table is thrown away, takes part of an export, and needs no answers. A run
    that nobody watches `needs_users`: it refuses a day that has only NULL sketches."""
    shards = Shards(context, plan.table)
    for shard in shards if not dry_run else ():
        shard.check_writable()
    layout, scan = shards.layout(), None
    if plan.paths or plan.staging_table:
        scan = _scan(context, plan, layout, days, trial)
        layout = scan.layout
        if needs_users:
            _check_has_users(scan)
    elif layout:
        check_plan_fits_table(plan, layout)
    else:
        raise Refusal(f"there is no table {quoted(plan.table)} yet, so the plan needs a [source]")

    outcome = Outcome(layout, scan)
    setup = Setup(shards, layout, plan)
    if dry_run:
        loading = _loading(context, shards, outcome, scan, replace) if scan else []
        every = [*shards.creation(layout), *setup.statements(), *loading]
        outcome.statements = [(shard.target.label, statement) for shard, statement in every]
        return outcome
    shards.create(layout)
    outcome.notes = setup.apply()
    if scan:
        _load(context, shards, outcome, scan, replace)
    return outcome
