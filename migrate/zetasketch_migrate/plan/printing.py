"""The command `plan`: what a study found and chose, as a plan to review and edit."""

import os
import textwrap
from collections.abc import Iterator

import tomlkit

from ..days import day_text
from ..run import describe_sketches
from ..source.stores import BUCKET_SCHEMES
from ..study import Study
from ..verify.totals import totals_query
from ..words import plural, shown
from .layout import SketchColumn
from .plan import VERSION, Plan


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
    }
    yield from (_setting(key, value) for key, value in settings.items() if value is not None)


def plan_lines(plan: Plan, study: Study) -> Iterator[str]:
    layout, source = study.layout, study.rows.source
    questions = {question.column: f"TO DECIDE: {question.text}." for question in study.questions}
    dated = [day_text(day) for day in study.days if day]
    span = f", in {plural(len(dated), 'day')} from {dated[0]} to {dated[-1]}" if dated else ""
    yield from _comment(f"Found {plural(study.row_count, 'row')} in {source.contents}{span}.")
    if bad := sum(day.bad_rows for day in study.days.values()):
        yield from _comment(f"{plural(bad, 'row')} cannot be migrated; `run --dry-run` names them.")
    yield from _comment("Review this plan, then: zetasketch-migrate run PLAN.toml --to TARGET")
    yield _setting("version", VERSION)
    yield _setting("table", plan.table)
    yield ""
    usual = 'Each day is a partition, and is published whole. With "", the table has one partition.'
    yield from _comment(questions.get(None, usual))
    yield _setting("day", layout.day or "", is_open=None in questions)
    yield ""
    yield from _comment("The sorting key. It changes no number; put first what queries filter by.")
    yield _setting("order_by", list(layout.order_by), is_open=None in questions)
    yield ""
    yield from _source(plan)
    for column in layout.columns:
        yield ""
        yield f"[columns.{tomlkit.key(column.name).as_string()}]"
        if isinstance(column, SketchColumn):
            yield from _comment(questions.get(column.name, f"{describe_sketches(study, column)}."))
            yield _setting("precision", column.precision, is_open=column.name in questions)
            yield _setting("value_type", column.value_type)
        else:
            if column.blank:
                yield from _comment(
                    "Only NULLs so far. If it is for sketches, give it a precision and a "
                    "value_type."
                )
            yield _setting("type", column.declared, is_open=column.blank)
    yield ""
    yield from _comment(
        "Only BigQuery knows whether the export has its last file. Run this there, on the "
        "rows that "
        "were exported, and give the result as CSV or JSON to `verify --totals`."
    )
    yield "#"
    yield from (f"#   {shown(line, 2000)}" for line in totals_query(layout, source))
