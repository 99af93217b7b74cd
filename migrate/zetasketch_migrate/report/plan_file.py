"""The command `plan`: what a scan found and chose, as a plan to review and edit."""

import os
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from datetime import date

import tomlkit

from ..base.words import plural, shown
from ..checks.totals import totals_query
from ..clickhouse.sql import identifier
from ..model import clock
from ..model.days import day_text, shifted
from ..model.events import DEFAULT_TOLERANCE, Expressions
from ..model.layout import Layout, SketchColumn
from ..model.plan import BUCKET_SCHEMES, VERSION, EventsPlan, Plan
from ..model.rollup import Rollup
from ..scan.checksums import summed
from ..scan.scan import Scan
from .summary import describe_sketches


def _comment(text: str) -> list[str]:
    return textwrap.wrap(shown(text, 2000), 100, initial_indent="# ", subsequent_indent="# ")


def _setting(key: str, value: object, *, is_open: bool = False) -> str:
    return "# " * is_open + tomlkit.dumps({key: value}).rstrip("\n")


def _source(plan: Plan) -> Iterator[str]:
    yield "[source]"
    paths = [p if p.startswith(BUCKET_SCHEMES) else os.path.abspath(p) for p in plan.paths]
    settings = {
        "paths": paths or None,
        "table": plan.staging_table,
        "delimiter": plan.csv.delimiter,
        "header": plan.csv.header,
        "names": plan.csv.names and list(plan.csv.names),
        "complete": plan.is_complete or None,
    }
    yield from (_setting(key, value) for key, value in settings.items() if value is not None)


def _events_section(events: EventsPlan) -> dict[str, object]:
    section = {
        "table": events.table,
        "cut_over": date.fromisoformat(day_text(events.cut_over)),
        "feed": None if events.has_feed else False,
        "tolerance": None if events.tolerance == DEFAULT_TOLERANCE else events.tolerance,
        **{key: own or None for key, own in asdict(events.expressions).items()},
    }
    return {key: own for key, own in section.items() if own is not None}


def _events(plan: Plan, layout: Layout) -> Iterator[str]:
    """The plan's own, or an example that takes each column from one of the same name."""
    sums = [column.name for column in summed(layout)]
    events = plan.events or EventsPlan(
        "events",
        shifted(clock.today(), 2),
        Expressions(
            "",
            {own.name: identifier(own.name) for own in layout.values if own.name not in sums},
            {column.name: "user_id" for column in layout.sketches},
            {name: f"sum({identifier(name)})" for name in sums},
        ),
    )
    rollups = plan.rollups or {"daily": Rollup(tuple(filter(None, [layout.day])), tuple(sums))}
    for purpose, content, is_example in (
        (
            "To count new events too, give each column's SQL over an events table. From the "
            "cut-over day on, a day that is not exported shows the events. That day must be later "
            "than any event so far.",
            {"events": _events_section(events)},
            not plan.events,
        ),
        (
            f"A roll-up is a fast view, such as {plan.table}_daily, with a row for each key.",
            {"rollups": {name: {"by": own.by, "sums": own.sums} for name, own in rollups.items()}},
            not plan.rollups,
        ),
    ):
        yield from ["", *_comment(purpose)]
        lines = filter(None, tomlkit.dumps(content).split("\n"))
        yield from ("# " * is_example + line for line in lines)


def plan_lines(plan: Plan, scan: Scan) -> Iterator[str]:
    layout, source = scan.layout, scan.rows.source
    questions = {question.column: f"TO DECIDE: {question.text}." for question in scan.questions}
    dated = [day_text(day) for day in scan.days if day]
    span = f", in {plural(len(dated), 'day')} from {dated[0]} to {dated[-1]}" if dated else ""
    yield from _comment(f"Found {plural(scan.row_count, 'row')} in {source.contents}{span}.")
    if bad := sum(day.bad_rows for day in scan.days.values()):
        yield from _comment(f"{plural(bad, 'row')} cannot be migrated; `run --dry-run` names them.")
    yield from _comment("Review this plan, then: zetasketch-migrate run PLAN.toml --to TARGET")
    yield _setting("version", VERSION)
    yield _setting("table", plan.table)
    yield ""
    usual = 'Each day is a partition, and is published whole. With "", the table has one partition.'
    yield from _comment(questions.get(None, usual))
    yield _setting("day", layout.day or "", is_open=None in questions)
    if plan.time_zone:
        yield _setting("time_zone", plan.time_zone)
    yield ""
    yield from _comment("The sorting key. It changes no number; put first what queries filter by.")
    yield _setting("order_by", list(layout.order_by), is_open=None in questions)
    yield ""
    yield from _source(plan)
    for column in layout.columns:
        yield ""
        yield f"[columns.{tomlkit.key(column.name).as_string()}]"
        if isinstance(column, SketchColumn):
            yield from _comment(questions.get(column.name, f"{describe_sketches(scan, column)}."))
            yield _setting("precision", column.precision, is_open=column.name in questions)
            yield _setting("value_type", column.value_type)
        else:
            if column.blank:
                yield from _comment(
                    "Only NULLs so far. If it is for sketches, give it a precision and a "
                    "value_type."
                )
            if column.name in questions:
                yield from _comment(questions[column.name])
            yield _setting(
                "type", column.declared, is_open=column.blank or column.name in questions
            )
    if layout.day or plan.events or plan.rollups:
        yield from _events(plan, layout)
    yield ""
    yield from _comment(
        "To compare with BigQuery itself, run this there on the rows that were exported, with `bq "
        "query --use_legacy_sql=false --format=csv --max_rows=100000`, and give the result to "
        "`verify --totals`."
    )
    yield "#"
    yield from (f"#   {shown(line, 2000)}" for line in totals_query(layout, source))
