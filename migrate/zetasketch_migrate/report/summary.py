"""What a run has done, in words."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..base.words import aligned, listed, plural, shown
from ..model.days import Day, day_text
from ..model.layout import Layout, SketchColumn
from ..scan.scan import Scan


@dataclass
class Outcome:
    layout: Layout
    scan: Scan | None  # None for a plan with no source
    new: set[Day] = field(default_factory=set)
    replaced: set[Day] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    statements: list[tuple[str, str]] = field(default_factory=list)  # a dry run's, by server


def describe_sketches(scan: Scan, column: SketchColumn) -> str:
    seen = scan.sketches(column.name)
    text = f"{plural(seen.precisions.total(), 'sketch')} of {column.value_type or 'untyped'} ids"
    if not column.has_states:
        return (
            f"{text}, kept as they are, since no state has precision {column.precision}. Count "
            "with zetasketch_extract(zetasketch_merge_partial(groupArray(column))), which needs "
            "the UDF"
        )
    folded = {p: count for p, count in sorted(seen.precisions.items()) if p > column.precision}
    if folded:
        text += f"; {sum(folded.values()):,} folded down from {listed(map(str, folded))}"
    return text


def _columns(scan: Scan) -> Iterator[list[str]]:
    for column in scan.layout.columns:
        if isinstance(column, SketchColumn):
            kind = f"uniqCombined64({column.k})" if column.has_states else column.declared
            yield [shown(column.name), kind, describe_sketches(scan, column)]
        else:
            is_day = column.name == scan.layout.day
            note = "the day" if is_day else "only NULLs so far" * column.blank
            yield [shown(column.name), shown(column.declared), note]


def _days(outcome: Outcome, scan: Scan) -> Iterator[str]:
    dated = [day for day in scan.days if day]
    span = f" from {day_text(dated[0])} to {day_text(dated[-1])}" if dated else ""
    unit = "day" if scan.layout.day else "partition"
    same = len(scan.days) - len(outcome.new) - len(outcome.replaced)
    yield (
        f"{plural(scan.row_count, 'row')} in {plural(len(scan.days), unit)}{span}: "
        f"{len(outcome.new):,} published, {len(outcome.replaced):,} replaced, "
        f"{same:,} already there."
    )
    if not scan.layout.day:
        yield "No column holds a day, so the table is published as a whole."


def summary(outcome: Outcome, name: str, target: str) -> Iterator[str]:
    if scan := outcome.scan:
        source = scan.rows.source
        yield f"{shown(name)} in {target}, from {source.label} ({source.contents})"
        yield from ["", *(f"  {line}" for line in aligned(list(_columns(scan)), labels=3)), ""]
        yield from _days(outcome, scan)
    else:
        yield f"{shown(name)} in {target} is as the plan says. It has no source, so no day changed."
    for note in outcome.notes:
        yield from textwrap.wrap(note, 100, break_long_words=False, break_on_hyphens=False)
