"""The command `run`."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field

from .days import Day, Selection, day_text
from .errors import Refusal
from .plan.choose import check_plan_fits_table
from .plan.layout import Layout
from .plan.plan import Plan
from .study import Study, study_afresh, study_for_table
from .tally import SourceDay, Tally, difference, tally_table
from .target.claim import claim
from .target.history import History
from .target.load import Loader
from .target.serving import Serving
from .target.shards import Shards
from .words import indented, listed, plural, quoted
from .workplace import Workplace


@dataclass
class Outcome:
    layout: Layout
    study: Study | None  # None for a plan with no source
    new: set[Day] = field(default_factory=set)
    replaced: set[Day] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    statements: list[tuple[str, str]] = field(default_factory=list)  # a dry run's, by server


def _study(
    place: Workplace, plan: Plan, layout: Layout | None, days: Selection, trial: bool
) -> Study:
    if layout:
        study = study_for_table(place, plan, layout, days)
    else:
        study = study_afresh(place, plan, days, whole=not trial)
    if study.questions and not trial:
        questions = [question.text for question in study.questions]
        raise Refusal(
            f"a plan must decide:{indented(questions)}\nThe command `plan` prints one to edit"
        )
    study = study.only(days)
    missing = listed(map(day_text, sorted(days.days - study.days.keys())))
    if missing or not study.days:
        raise Refusal(f"{study.rows.source.label} has no rows for {missing or days}")
    return study


def _check_has_users(study: Study) -> None:
    for day, found in study.days.items():
        if not any(sketches.sum_of_counts for sketches in found.sketches.values()):
            raise Refusal(
                f"{study.rows.source.label} has only NULL or empty sketches for {day_text(day)}"
            )


def _check_no_part_is_missing(study: Study, replaced: set[Day]) -> None:
    """A staging table that has not been loaded yet must not pass for a correction."""
    for day in sorted(replaced):
        for index, part in enumerate(study.rows.source.parts):
            if index not in study.days[day].parts:
                raise Refusal(
                    f"{part} has no rows for {day_text(day)}, which is published; load them, or, "
                    "if it has none, drop that partition on every shard first"
                )


def _work(
    place: Workplace, shards: Shards, outcome: Outcome, study: Study, replace: bool
) -> list[dict[Day, SourceDay]]:
    """For each shard, the days to load. All shards are compared before any is changed."""
    work, conflicts = [], []
    for history, share in zip(shards, study.shares, strict=True):
        published: dict[Day, Tally] = {}
        if history.facts():
            with place.progress.step("Comparing with the published days"):
                history.sync()
                days = Selection(frozenset(study.days))
                published = tally_table(history.session, history.tables.history, study.layout, days)
        ours = {day: share.get(day, SourceDay()) for day in study.days}
        differing = {d: own for d, own in ours.items() if published.get(d, Tally()) != own.tally}
        changed = [day for day in differing if day in published]
        where = f" in {history.target.label}" * (len(shards) > 1)
        conflicts += [
            f"{day_text(day)}{where}: {difference(study.layout, ours[day].tally, published[day])}"
            for day in changed
        ]
        if changed and replace:
            history.check_replaceable()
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
    _check_no_part_is_missing(study, outcome.replaced)
    return work


def _loading(
    place: Workplace, shards: Shards, outcome: Outcome, study: Study, replace: bool
) -> Iterator[tuple[History, str]]:
    """The statements that _load() comes to."""
    work = _work(place, shards, outcome, study, replace)
    for share, (history, days) in enumerate(zip(shards, work, strict=True)):
        tables = history.tables
        staging = f"{tables.staging_prefix}N"
        loader = Loader(place, history, staging, study.rows.of_share(share), days)
        start = [
            tables.create_staging(staging, study.days, history.clauses()),
            tables.stop_merges(staging),
        ]
        for statement in [*start, *loader.statements(), tables.drop(staging)] if days else []:
            yield history, statement


def _load(place: Workplace, shards: Shards, outcome: Outcome, study: Study, replace: bool) -> None:
    with ExitStack() as stack:
        stagings = [stack.enter_context(claim(history, study.days)) for history in shards]
        work = _work(place, shards, outcome, study, replace)
        for share, (history, staging, days) in enumerate(zip(shards, stagings, work, strict=True)):
            Loader(place, history, staging, study.rows.of_share(share), days).load()


def run(
    place: Workplace,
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
    shards = Shards(place, plan.table)
    for history in shards if not dry_run else ():
        history.check_writable()
    layout, study = shards.layout(), None
    if plan.paths or plan.staging_table:
        study = _study(place, plan, layout, days, trial)
        layout = study.layout
        if needs_users:
            _check_has_users(study)
    elif layout:
        check_plan_fits_table(plan, layout)
    else:
        raise Refusal(f"there is no table {quoted(plan.table)} yet, so the plan needs a [source]")

    outcome = Outcome(layout, study)
    serving = Serving(shards, layout, plan)
    if dry_run:
        loading = _loading(place, shards, outcome, study, replace) if study else []
        every = [*shards.creation(layout), *serving.statements(), *loading]
        outcome.statements = [(history.target.label, statement) for history, statement in every]
        return outcome
    shards.create(layout)
    outcome.notes = serving.apply()
    if study:
        _load(place, shards, outcome, study, replace)
    return outcome
