"""Opens a plan's source, settles its layout, and checksums its days. Changes nothing."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from ..base.errors import Refusal
from ..base.words import indented, listed, named, plural, quoted
from ..clickhouse.context import Context
from ..clickhouse.tables import find_table
from ..model.days import Day, Selection, day_text, parse_day
from ..model.layout import Layout, SketchColumn
from ..model.plan import Plan
from ..source import names, stores
from ..source.base import DAY_ROWS, Source
from ..source.export import Export
from ..source.lake import LakeTable, lake_of
from ..source.sharded_tables import ShardedTables
from ..source.staging_table import StagingTable
from . import choose
from .checksums import Sketches, SourceDay, bad_rows, checksum_source, naming_long_values
from .profile import profile
from .questions import Question, about_numbers, about_the_day
from .rows import Rows


@dataclass(frozen=True)
class Scan:
    rows: Rows
    shares: list[dict[Day, SourceDay]]
    questions: list[Question] = field(default_factory=list)

    @cached_property
    def days(self) -> dict[Day, SourceDay]:
        return {
            day: sum((share[day] for share in self.shares if day in share), SourceDay())
            for day in sorted(set().union(*self.shares))
        }

    @property
    def layout(self) -> Layout:
        return self.rows.layout

    @property
    def row_count(self) -> int:
        return sum(day.checksum.rows for day in self.days.values())

    def sketches(self, column: str) -> Sketches:
        return sum((day.sketches[column] for day in self.days.values()), Sketches())

    def only(self, selection: Selection) -> "Scan":
        """The selected days, if all of their rows can be migrated."""
        bad = sum(
            own.bad_rows if day in selection else own.bad_days for day, own in self.days.items()
        )
        if bad:
            raise bad_rows(self.rows, selection, bad)
        shares = [{d: own for d, own in share.items() if d in selection} for share in self.shares]
        return replace(self, shares=shares)

    def check_days_are_whole(self) -> None:
        """By the source's own statement of how many rows each day has, if it makes one."""
        source, wrong = self.rows.source, []
        for day, own in self.days.items() if source.has_day_rows else ():
            if own.stated_rows != {own.checksum.rows}:
                stated = " or ".join(f"{n:,}" if n else "nothing" for n in sorted(own.stated_rows))
                rows = plural(own.checksum.rows, "row")
                wrong.append(f"{day_text(day)}: {rows}, where {DAY_ROWS} says {stated}")
        if wrong:
            raise Refusal(
                f"{source.label} does not have the rows that BigQuery had:{indented(wrong)}\n"
                "With too few, a file is missing or cut short, or the load has not ended. With too "
                "many, rows of an earlier export are still there; export again into an empty "
                f"folder. {DAY_ROWS} must count the rows by the same day as the table does"
            )


def _files_of_days(
    files: Iterable[stores.StoredFile], day: str, days: Selection
) -> list[stores.StoredFile]:
    """Leaves out the hive folders of other days, so that a daily run need not open them."""
    kept = []
    for file in files:
        with suppress(ValueError):
            text = names.hive_values(file.path, file.root).get(day) or ""
            if text[:1].isdigit() and parse_day(text) not in days:
                continue
        kept.append(file)
    return kept


def _staging_tables(context: Context, name: str, layout: Layout | None, days: Selection) -> Source:
    tables = []
    for target in context.targets:
        if not (table := find_table(target.session, target.database, name)):
            raise Refusal(f"there is no file, folder or staging table {name} for {target.label}")
        tables.append(StagingTable(target.session, table))
    if len(tables) == 1:
        return tables[0]

    def wanted(table: StagingTable) -> tuple[list[str], str]:
        if layout and set(layout.names) == set(table.columns):
            rows = Rows(table, layout, context.dates, 1)
            return rows.names, rows.to_check(days)
        return list(table.fields), table.select(list(table.fields))

    with context.progress.step("Gathering the staging tables"):
        return ShardedTables(context.local, context.scratch, tables, wanted)


def open_source(
    context: Context, plan: Plan, layout: Layout | None, days: Selection, *, whole: bool = True
) -> Source:
    """Given a layout, it may leave out other days. An export that is not `whole` may have gaps."""
    if plan.staging_table:
        return _staging_tables(context, plan.staging_table, layout, days)
    session = context.local.using(stores.SETTINGS)
    with context.progress.step("Opening the files") as watch:
        files = stores.find_files(session, context.scratch, plan.paths, context.target.folder)
        if lake := lake_of(files):
            return LakeTable(session.for_lakes(), listed(plan.paths, 3), lake, files)
        if layout and layout.day:
            files = _files_of_days(files, layout.day, days) or files[:1]
        names.check_for_copies(file.name for file in files)
        if whole:
            names.check_for_gaps(file.name for file in files)
        return Export(session, listed(plan.paths, 3), files, plan.csv, watch)


def _check_has_days(layout: Layout, days: Selection) -> None:
    if not layout.day and not days.is_everything:
        raise Refusal("the table has no day column, so leave out --day, --since and --until")


def _scanned(
    context: Context, source: Source, layout: Layout, days: Selection, *, with_sums: bool = False
) -> Scan:
    rows = Rows(source, layout, context.dates, len(context.targets))
    with context.progress.step("Checking the source") as watch, naming_long_values(source):
        shares = checksum_source(rows, days, watch, with_sums=with_sums)
    source.check_unchanged()
    return Scan(rows, shares)


def scan_for_table(
    context: Context, plan: Plan, layout: Layout, days: Selection, *, with_sums: bool = False
) -> Scan:
    """For a table that exists, only the selected days matter."""
    _check_has_days(layout, days)
    choose.check_plan_fits_table(plan, layout)
    source = open_source(context, plan, layout, days)
    # JSON has no key for NULL, so a column may be missing unless another has come in its place.
    implied = (
        layout.names if source.omits_nulls and set(source.columns) <= set(layout.names) else []
    )
    present = list({**source.columns, **dict.fromkeys(implied)})
    choose.check_names(layout.names, present, "the source", f"the table {quoted(plan.table)}")
    return _scanned(context, source, layout, days, with_sums=with_sums)


def scan_afresh(context: Context, plan: Plan, days: Selection, *, whole: bool = True) -> Scan:
    """For a new table, all days have a say in the layout."""
    source = open_source(context, plan, None, days, whole=whole)
    if plan.columns:
        choose.check_names(list(plan.columns), list(source.columns), "the source", "the plan")
    with context.progress.step("Finding the columns") as watch:
        profiles = profile(source, watch)
    guess, questions = choose.first_layout(plan, source.columns, profiles)
    if guess.day is None and plan.day is None and not questions:
        questions += islice(about_the_day(source, profiles), 1)
    questions += about_numbers(source, plan, guess, profiles)
    if not questions:
        _check_has_days(guess, days)

    scan = _scanned(context, source, guess, Selection())
    if not scan.days:
        raise Refusal(f"{source.label} has no rows")
    if not guess.sketches:
        scan.only(Selection())  # repeated sketches have a message of their own
        texts = [found.why_no_sketch for found in profiles.values() if found.why_no_sketch]
        raise Refusal(
            f"no sketch in any of the columns {named(source.columns)}"
            + (f". In the last that has text, the {texts[-1]}" if texts else "")
            + ". If a sketch column holds only NULLs so far, give it a precision and a value_type "
            "in a plan"
        )

    columns = list(guess.columns)
    for at, column in enumerate(columns):
        if isinstance(column, SketchColumn):
            pin, seen = plan.pin(column.name), scan.sketches(column.name)
            columns[at] = settled = choose.fitted(
                column.name, pin, seen.precisions, seen.value_types
            )
            questions += filter(None, [choose.precision_question(settled, pin, seen.precisions)])
    layout = replace(guess, columns=tuple(columns))
    if layout != guess:
        scan = _scanned(context, source, layout, Selection())
    return replace(scan, questions=questions)
