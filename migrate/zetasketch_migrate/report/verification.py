"""A verdict as a report to sign, and as JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from decimal import Decimal

from ..base import binary
from ..base.words import aligned, indented, listed, plural, shown
from ..checks.events import LiveVerdict
from ..checks.users import Users
from ..clickhouse.types import Scalar
from ..model.days import Selection, day_text
from ..scan.checksums import summed
from ..scan.scan import Scan

VERSION = 1


@dataclass(frozen=True)
class Period:
    """Pairs are the source's figure, and then ClickHouse's."""

    name: str
    rows: tuple[int, int]
    sums: dict[str, tuple[Decimal, Decimal]]
    users: dict[str, Users]
    agrees: bool


@dataclass(frozen=True)
class Verdict:
    table: str
    target: str
    scan: Scan
    days: Selection
    periods: list[Period]  # the months, and then all of them together
    differences: list[tuple[str, str]]  # where, and what
    has_totals: bool
    live: LiveVerdict | None


def _sums(verdict: Verdict, period: Period, separator: str) -> dict[str, list[str]]:
    """A sum of floats depends on their order in its last digits, so those are left out."""

    def text(total: Decimal, is_float: bool) -> str:
        digits = f"{Decimal(f'{total:.11e}') if is_float else total:{separator}f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits

    return {
        column.name: [
            text(total, isinstance(column.type, Scalar) and column.type.name.startswith("Float"))
            for total in period.sums[column.name]
        ]
        for column in summed(verdict.scan.layout)
    }


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")


def _table(title: str, heads: list[str], rows: list[list[str]]) -> Iterator[str]:
    """A row is a period, the source's figure, ClickHouse's, and any more."""
    marked = [[*row, "differs" * (row[1] != row[2])] for row in rows]
    *lines, last = aligned([[title, *heads, ""], *marked])
    yield from ["", *lines, "-" * max(map(len, [*lines, last])), last]


def _live(live: LiveVerdict) -> Iterator[str]:
    if live.overlaps:
        rows = [
            [
                f"{day_text(own.day)} {shown(own.column)}",
                f"{own.history:,}",
                f"{own.live:,}",
                f"{own.together:,}",
            ]
            for own in live.overlaps
        ]
        yield from aligned([["Users both ways", "history", "events", "together"], *rows])
    else:
        yield (
            "Not proven: that the events' ids are BigQuery's. That takes a day that has come "
            "both ways."
        )
    yield (
        f"The events' counts and sums were compared for "
        f"{plural(len(live.compared - live.arriving), 'day')} "
        f"from {day_text(live.events.cut_over)} on."
    )
    if live.arriving:
        yield f"Events were still arriving for {listed(map(day_text, sorted(live.arriving)))}."
    yield ""


def text_report(verdict: Verdict) -> Iterator[str]:
    scan, periods = verdict.scan, verdict.periods
    source = scan.rows.source
    yield from aligned(
        [
            ["Table", f"{shown(verdict.table)} in {verdict.target}"],
            ["Source", f"{source.label} ({source.contents}), {verdict.days}"],
            ["Checked", f"{_now()}, by zetasketch-migrate {binary.version()}"],
        ],
        labels=2,
    )
    sides = ["source", "ClickHouse"]
    yield from _table("Rows", sides, [[p.name, *(f"{n:,}" for n in p.rows)] for p in periods])
    sums = [_sums(verdict, period, ",") for period in periods]
    for name in sums[0]:
        rows = [[period.name, *own[name]] for period, own in zip(periods, sums, strict=True)]
        yield from _table(f"Sum of {shown(name)}", sides, rows)
    for name in periods[0].users:
        rows = [
            [period.name, *(f"{n:,}" for n in (own.source, own.stored, own.bigquery))]
            for period in periods
            for own in [period.users[name]]
        ]
        yield from _table(f"Distinct {shown(name)}", [*sides, "BigQuery shows"], rows)
    yield ""
    if any(own.source != own.bigquery for period in periods for own in period.users.values()):
        yield "A large sparse or a folded sketch holds more detail than a state, so BigQuery shows"
        yield "another estimate of the same users. The source is counted at the state's detail."
        yield ""
    if verdict.live:
        yield from _live(verdict.live)
    if verdict.differences:
        lines = [f"{where}: {what}" for where, what in verdict.differences]
        yield f"FAILED, with {plural(len(lines), 'difference')}:{indented(lines, most=100)}"
        yield (
            "If the source has only some of the table's days, choose them with --since and --until."
        )
        return
    yield (
        f"PASSED: every value and every register of {plural(scan.row_count, 'row')} equals the "
        "source's."
    )
    if verdict.has_totals:
        yield "The source has BigQuery's own totals for each day."
    else:
        yield "Not checked: that the source has all of BigQuery's rows. For that, pass --totals."


def json_report(verdict: Verdict) -> str:
    """Sums are text, since a JSON number need not keep 38 digits."""
    *months, total = (
        {
            "period": period.name,
            "agrees": period.agrees,
            "rows": dict(zip(("source", "clickhouse"), period.rows, strict=True)),
            "sums": {
                name: dict(zip(("source", "clickhouse"), pair, strict=True))
                for name, pair in _sums(verdict, period, "").items()
            },
            "users": {
                name: {"source": own.source, "clickhouse": own.stored, "bigquery": own.bigquery}
                for name, own in period.users.items()
            },
        }
        for period in verdict.periods
    )
    report = {
        "version": VERSION,
        "passed": not verdict.differences,
        "table": verdict.table,
        "target": verdict.target,
        "source": verdict.scan.rows.source.label,
        "days": str(verdict.days),
        "checked": _now(),
        "release": binary.version(),
        "bigquery_totals_checked": verdict.has_totals,
        "differences": [{"day": where, "what": what} for where, what in verdict.differences],
        "events": verdict.live
        and {
            "cut_over": day_text(verdict.live.events.cut_over),
            "days_compared": sorted(map(day_text, verdict.live.compared - verdict.live.arriving)),
            "days_arriving": sorted(map(day_text, verdict.live.arriving)),
            "users_both_ways": [
                asdict(own) | {"day": day_text(own.day)} for own in verdict.live.overlaps
            ],
        },
        "months": months,
        "total": total,
    }
    return json.dumps(report, indent=2)
