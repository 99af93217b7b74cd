"""What a command has done, in words."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..base.words import aligned, listed, plural, shown, wrapped
from ..model.days import Day, day_text
from ..model.layout import Layout, SketchColumn
from ..scan.scan import Scan
from ..source.base import DAY_ROWS


@dataclass
class Outcome:
    """Of a run."""

    layout: Layout
    scan: Scan | None  # None for a plan with no source
    notes: list[str]
    statements: list[tuple[str, str]]
    new: set[Day] = field(default_factory=set)
    replaced: set[Day] = field(default_factory=set)


@dataclass(frozen=True)
class Report:
    """What a command that changes the table prints."""

    head: list[str]
    notes: list[str]  # each is a paragraph
    statements: list[tuple[str, str]]  # a dry run's, each after its server's label

    def lines(self) -> Iterator[str]:
        yield from self.head
        for note in self.notes:
            yield from wrapped(note)

    def dry_run_lines(self, *, names_servers: bool) -> Iterator[str]:
        yield "-- A dry run: nothing was changed. A real one would end with this summary.\n--"
        yield from (f"-- {line}".rstrip() for line in self.lines())
        for server, statement in self.statements:
            yield f"\n-- On {server}\n{statement};" if names_servers else f"\n{statement};"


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
            note = "the day" if is_day else "only NULLs so far" if column.blank else ""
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
    if scan.rows.source.has_day_rows:
        yield f"Each has as many rows as {DAY_ROWS} says."
    if not scan.layout.day:
        yield "No column holds a day, so the table is published as a whole."


def summary(outcome: Outcome, name: str, target: str) -> Report:
    head = [f"{shown(name)} in {target} is as the plan says. It has no source to publish."]
    if scan := outcome.scan:
        source = scan.rows.source
        head = [f"{shown(name)} in {target}, from {source.label} ({source.contents})", ""]
        head += [f"  {line}" for line in aligned(list(_columns(scan)), labels=3)]
        head += ["", *_days(outcome, scan)]
    return Report(head, outcome.notes, outcome.statements)
