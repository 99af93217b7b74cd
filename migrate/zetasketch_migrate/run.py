"""The command `run`."""

from collections.abc import Iterator
from dataclasses import dataclass

from .days import Day, Selection, day_text
from .errors import Refusal
from .plan.layout import SketchColumn
from .plan.plan import Plan
from .study import Study, study_afresh, study_for_table
from .tally import Tally, difference, tally_table
from .target.claim import claim
from .target.history import History
from .target.load import Loader
from .words import aligned, indented, listed, plural, shown
from .workplace import Workplace


@dataclass(frozen=True)
class Outcome:
    study: Study
    new: list[Day]
    replaced: list[Day]
    statements: list[str]  # of a dry run


def _study(place: Workplace, plan: Plan, history: History, days: Selection, trial: bool) -> Study:
    if layout := history.layout():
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


def _compare(
    study: Study, published: dict[Day, Tally], history: History, replace: bool
) -> tuple[list[Day], list[Day]]:
    """The days that are new, and those that are to be replaced."""
    changed = [day for day, own in study.days.items() if published.get(day, own.tally) != own.tally]
    if changed and not replace:
        lines = [
            f"{day_text(day)}: {difference(study.layout, study.days[day].tally, published[day])}"
            for day in changed
        ]
        raise Refusal(
            f"the source differs from what is published for {plural(len(changed), 'day')}:"
            f"{indented(lines)}\nNothing was changed. If the source has all rows of these days, "
            "and is right, run again with --replace"
        )
    if changed:
        history.check_replaceable()
    return [day for day in study.days if day not in published], changed


def run(
    place: Workplace,
    plan: Plan,
    days: Selection,
    *,
    replace: bool = False,
    dry_run: bool = False,
    trial: bool = False,
) -> Outcome:
    """A `trial`, whose table is thrown away, takes part of an export, and needs no answers."""
    history = History(place.target, plan.table)
    tables = history.tables
    if not dry_run:
        history.check_writable()
    study = _study(place, plan, history, days, trial)
    layout = study.layout

    def prepare(staging: str, has_history: bool) -> tuple[Outcome, Loader]:
        published: dict[Day, Tally] = {}
        if has_history:
            with place.progress.step("Comparing with the published days"):
                own_days = Selection(frozenset(study.days))
                published = tally_table(history.session, tables.history, layout, own_days)
        new, replaced = _compare(study, published, history, replace)
        wanted = {day: study.days[day] for day in sorted(new + replaced)}
        return Outcome(study, new, replaced, []), Loader(
            place, history, staging, study.rows, wanted
        )

    if dry_run:
        staging = f"{tables.staging_prefix}N"
        outcome, loader = prepare(staging, history.layout() is not None)
        outcome.statements.extend(history.creation(layout))
        if loading := loader.statements():
            start = [tables.create_staging(staging, study.days), tables.stop_merges(staging)]
            outcome.statements.extend([*start, *loading, tables.drop(staging)])
        return outcome

    history.create(layout)
    with claim(history, study.days) as staging:
        outcome, loader = prepare(staging, True)
        loader.load()
    return outcome


def describe_sketches(study: Study, column: SketchColumn) -> str:
    seen = study.sketches(column.name)
    text = f"{plural(seen.precisions.total(), 'sketch')} of {column.value_type or 'untyped'} ids"
    if not column.has_states:
        return (
            f"{text}, kept as they are, since no state has precision {column.precision}. "
            f"Count with "
            "zetasketch_extract(zetasketch_merge_partial(groupArray(column))), which needs the UDF"
        )
    folded = {p: count for p, count in sorted(seen.precisions.items()) if p > column.precision}
    if folded:
        text += f"; {sum(folded.values()):,} folded down from {listed(map(str, folded))}"
    return text


def summary(outcome: Outcome, name: str, target: str) -> Iterator[str]:
    study, layout = outcome.study, outcome.study.layout
    source = study.rows.source
    yield f"{shown(name)} in {target}, from {source.label} ({source.contents})"
    yield ""
    table = []
    for column in layout.columns:
        if isinstance(column, SketchColumn):
            kind = f"uniqCombined64({column.k})" if column.has_states else column.declared
            table.append([shown(column.name), kind, describe_sketches(study, column)])
        else:
            note = "the day" if column.name == layout.day else "only NULLs so far" * column.blank
            table.append([shown(column.name), shown(column.declared), note])
    yield from (f"  {line}" for line in aligned(table, labels=3))
    yield ""
    dated = [day for day in study.days if day]
    span = f" from {day_text(dated[0])} to {day_text(dated[-1])}" if dated else ""
    unit = "day" if layout.day else "partition"
    same = len(study.days) - len(outcome.new) - len(outcome.replaced)
    yield (
        f"{plural(study.row_count, 'row')} in {plural(len(study.days), unit)}{span}: "
        f"{len(outcome.new):,} published, {len(outcome.replaced):,} replaced, {same:,} "
        f"already there."
    )
    if not layout.day:
        yield "No column holds a day, so the table is published as a whole."
