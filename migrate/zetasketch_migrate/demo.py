"""Migrates a BigQuery export to a temporary folder, and compares the counts."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace

from . import terminal
from .base.errors import Refusal
from .base.words import aligned, named, plural, quoted, shown
from .checks.users import ALL_MONTHS, count_users
from .clickhouse.context import Context, open_context
from .commands.run import Options, run
from .model.days import Selection
from .model.layout import SketchColumn, ValueColumn
from .model.plan import CsvOptions, Pin, Plan
from .report.summary import summary
from .scan.checksums import stored_rows
from .scan.rows import value
from .scan.scan import Scan, open_source
from .source.base import FILE, ROW
from .target.tables import Tables

TABLE = "audience"
SHOWN_ROWS, SHOWN_LABELS, WIDEST_LABEL = 20, 4, 28
ALL = Selection()


def _figures(state: str, k: int) -> str:
    return (
        f"zetasketch_count_p{k}({state}), finalizeAggregation({state}), "
        f"length(CAST({state} AS String))"
    )


def _converted(sketch: str, k: int) -> list[str]:
    return [f"zetasketch_to_uniq_combined64_p{k}{form}({sketch})" for form in ("", "_compact")]


def _first_rows(scan: Scan, column: SketchColumn, labels: Sequence[str]) -> list[list[object]]:
    sketch = value(scan.layout.index(column.name))
    texts = [f"ifNull(toString({value(scan.layout.index(name))}), '')" for name in labels]
    figures = [_figures(s, column.k) for s in _converted(sketch, column.k) if column.has_states]
    columns = [*(texts or [f"toString({ROW} + 1)"]), f"zetasketch_extract({sketch})", *figures]
    return scan.rows.source.session.rows(
        f"SELECT {', '.join(columns)} "
        f"FROM (SELECT * FROM ({scan.rows.select(ALL)}) ORDER BY {FILE}, {ROW} LIMIT {SHOWN_ROWS})"
    )


def _rolled_up(context: Context, scan: Scan, column: SketchColumn) -> list[object]:
    """Of the migrated table. Its union's way back to a sketch gives the LARGE form."""
    table, k = Tables(context.target.database, TABLE).history, column.k
    users = count_users(context, scan, [(context.local, table)], column, ALL).get(ALL_MONTHS)
    bigquery = users.bigquery if users else 0
    if not column.has_states:
        return [bigquery]
    state = value(scan.layout.index(column.name))
    sketch = f"uniq_combined64_to_zetasketch_p{k}(merged, 'INT64')"
    (figures,) = context.local.rows(
        f"SELECT {_figures(_converted(sketch, k)[0], k)}, {_figures('merged', k)} FROM ("
        f"SELECT uniqCombined64MergeState({k})({state}) AS merged "
        f"FROM ({stored_rows(table, scan.layout, ALL)}))"
    )
    return [bigquery, *figures]


def _counts(context: Context, scan: Scan, column: SketchColumn) -> Iterator[str]:
    """The first rows, and then all rows merged."""
    labels = [c.name for c in scan.layout.columns if isinstance(c, ValueColumn)][:SHOWN_LABELS]
    head = [*(labels or ["row"]), "BigQuery", *["count", "native", "bytes"] * 2 * column.has_states]
    texts = len(labels) or 1
    total: list[object] = ["rolled up", *[""] * (texts - 1), *_rolled_up(context, scan, column)]
    rows: list[Sequence[object]] = [head, *_first_rows(scan, column, labels), total]
    cells = [
        [f"{cell:,}" if isinstance(cell, int) else shown(str(cell), WIDEST_LABEL) for cell in row]
        for row in rows
    ]
    groups = [aligned([row[: texts + 1] for row in cells], texts)]
    if column.has_states:
        groups += [aligned([row[at : at + 3] for row in cells], 0) for at in (texts + 1, texts + 4)]
    widths = [len(group[0]) for group in groups]
    titles = zip(["", "LARGE state", "compact state"], widths, strict=False)
    first, *body, last = (" | ".join(parts) for parts in zip(*groups, strict=True))
    rule = "-+-".join("-" * width for width in widths)
    if scan.row_count > len(body):
        body.append(f"... and {plural(scan.row_count - len(body), 'more row')}")
    yield " | ".join(title.ljust(width) for title, width in titles).rstrip()
    yield from (first, rule, *body, rule, last, "")
    yield "BigQuery  zetasketch_extract(sketch): what HLL_COUNT.EXTRACT and MERGE give"
    if column.has_states:
        yield f"count     zetasketch_count_p{column.k}(state): BigQuery's estimator, in ClickHouse"
        yield "native    finalizeAggregation(state): ClickHouse's own estimator"
        yield "The table holds the compact states, which lose nothing."


def _with_column(context: Context, plan: Plan, chosen: str) -> tuple[Plan, str]:
    """Pins the column as one of sketches, so that a refusal says why its values are none."""
    names = list(open_source(context, plan, None, ALL, whole=False).columns)
    name = f"c{chosen}" if chosen.isdigit() and chosen not in names else chosen
    if name not in names:
        raise Refusal(f"no column {quoted(chosen)}; the export has {named(names)}")
    return replace(plan, columns={own: Pin(sketch=own == name) for own in names}), name


def demo(context: Context, plan: Plan, chosen: str | None) -> Iterator[str]:
    if chosen:
        plan, chosen = _with_column(context, plan, chosen)
    outcome = run(context, plan, ALL, Options(is_trial=True))
    scan = outcome.scan
    assert scan, "the plan has paths"
    column = next(own for own in scan.layout.sketches if chosen in (None, own.name))
    yield from summary(outcome, TABLE, "a temporary folder").lines()
    yield from (f"For a real run, a plan must decide: {q.text}." for q in scan.questions)
    yield ""
    if len(scan.layout.sketches) > 1:
        yield f"The counts of {quoted(column.name)}; choose another column with --column.\n"
    yield from _counts(context, scan, column)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = terminal.Parser(prog="scripts/demo", description=__doc__)
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="files or folders of one export: Parquet, Avro, CSV or JSON (default: a sample)",
    )
    parser.add_argument(
        "--column", help="the column of sketches; in CSV with no header, its number from 1"
    )
    terminal.add_csv_options(parser)
    options = parser.parse_args(arguments)
    paths = options.paths or [os.path.relpath(os.environ["ZETASKETCH_SAMPLE"])]
    csv = CsvOptions(options.delimiter, options.header, options.names)

    def work() -> int:
        with (
            tempfile.TemporaryDirectory(prefix="zetasketch-demo-") as folder,
            open_context([folder], terminal.progress(), writes=True) as context,
        ):
            terminal.show(demo(context, Plan(TABLE, tuple(paths), csv=csv), options.column))
        step = "scripts/migrate run YOUR_EXPORT --table NAME --to TARGET"
        print(f"\nNext: {step if options.paths else 'scripts/demo YOUR_EXPORT'}")
        return 0

    return terminal.exit_status(work)


if __name__ == "__main__":
    sys.exit(main())
