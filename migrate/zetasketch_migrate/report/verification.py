"""A verdict as a report to sign, and as JSON."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ..base import binary
from ..base.words import aligned, indented, plural, shown, wrapped
from ..checks.both_ways import BothWays
from ..checks.export import Period
from ..checks.figures import sum_digits
from ..checks.findings import Findings
from ..model.days import Day, Selection, day_text
from ..model.layout import Layout
from ..scan.checksums import summed
from ..scan.scan import Scan

VERSION = 1


@dataclass(frozen=True)
class EventsVerdict:
    cut_over: Day
    compared: set[Day]  # with the events table
    arriving: set[Day]
    both_ways: BothWays


@dataclass
class Verdict:
    table: str
    target: str
    layout: Layout
    scan: Scan | None  # None with no source
    days: Selection
    findings: Findings
    periods: list[Period] = field(default_factory=list)  # the months, and then all together
    gaps: list[tuple[Day, Day]] = field(default_factory=list)
    has_totals: bool = False
    events: EventsVerdict | None = None

    @property
    def differences(self) -> list[tuple[str, str]]:
        """Where, and what."""
        every = sorted(self.findings.differences, key=lambda own: -1 if own[0] is None else own[0])
        return [("all" if day is None else day_text(day), text) for day, text in every]


def _sums(verdict: Verdict, period: Period, separator: str) -> dict[str, list[str]]:
    return {
        column.name: [
            sum_digits(total, is_float=column.is_float, separator=separator)
            for total in period.sums[column.name]
        ]
        for column in summed(verdict.layout)
    }


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")


def _table(title: str, heads: list[str], rows: list[list[str]]) -> Iterator[str]:
    """A row is a period, the source's figure, ClickHouse's, and any more."""
    marked = [[*row, "differs" if row[1] != row[2] else ""] for row in rows]
    *lines, last = aligned([[title, *heads, ""], *marked])
    yield from ["", *lines, "-" * max(map(len, [*lines, last])), last]


def _months(verdict: Verdict) -> Iterator[str]:
    periods, sides = verdict.periods, ["source", "ClickHouse"]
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
    if any(own.source != own.bigquery for period in periods for own in period.users.values()):
        yield ""
        yield "A large sparse or a folded sketch holds more detail than a state, so BigQuery shows"
        yield "another estimate of the same users. The source is counted at the state's detail."


def _both_ways(both: BothWays) -> Iterator[str]:
    users = [
        [f"{day_text(own.day)} {shown(own.column.name)}", *(f"{n:,}" for n in counts)]
        for own in both.overlaps
        for counts in [(own.history, own.live, own.together)]
    ]
    sums = [
        [f"{day_text(own.day)} {shown(own.column)}", str(own.history), str(own.live)]
        for own in both.sums
    ]
    if users:
        yield from [
            "",
            *aligned([["Users both ways", "export", "events", "together"], *sorted(users)]),
        ]
    if sums:
        yield from ["", *aligned([["Sums both ways", "export", "events"], *sums])]


def text_report(verdict: Verdict) -> Iterator[str]:
    scan, findings = verdict.scan, verdict.findings
    source = f"{scan.rows.source.label} ({scan.rows.source.contents})" if scan else "none"
    yield from aligned(
        [
            ["Table", f"{shown(verdict.table)} in {verdict.target}"],
            ["Source", f"{source}, {verdict.days}"],
            ["Checked", f"{_now()}, by zetasketch-migrate {binary.version()}"],
        ],
        labels=2,
    )
    if verdict.periods:
        yield from _months(verdict)
    if verdict.events:
        yield from _both_ways(verdict.events.both_ways)
    for title, texts in (("Proven:", findings.proven), ("Not proven:", findings.not_proven)):
        yield from ["", title] if texts else []
        for text in dict.fromkeys(texts):
            yield from wrapped(text, "- ", "  ")
    yield ""
    if verdict.differences:
        lines = [f"{where}: {what}" for where, what in verdict.differences]
        yield f"FAILED, with {plural(len(lines), 'difference')}:{indented(lines, most=100)}"
        if any(what.startswith("0 rows in the source") for _, what in verdict.differences):
            yield from wrapped(
                "If the source has only some of the table's days, choose them with --since and "
                "--until. To unpublish a day that BigQuery no longer has, use `remove`."
            )
    elif scan and scan.days:
        rows = plural(scan.row_count, "row")
        yield f"PASSED: every value and every register of {rows} equals the source's."
    else:
        yield "PASSED: no difference was found."


def _json_events(events: EventsVerdict) -> dict[str, object]:
    return {
        "cut_over": day_text(events.cut_over),
        "days_compared": sorted(map(day_text, events.compared)),
        "days_arriving": sorted(map(day_text, events.arriving)),
        "users_both_ways": [
            {
                "day": day_text(own.day),
                "column": own.column.name,
                "history": own.history,
                "live": own.live,
                "together": own.together,
            }
            for own in events.both_ways.overlaps
        ],
        "sums_both_ways": [
            {
                "day": day_text(own.day),
                "column": own.column,
                "history": str(own.history).replace(",", ""),
                "live": str(own.live).replace(",", ""),
            }
            for own in events.both_ways.sums
        ],
    }


def json_report(verdict: Verdict) -> str:
    """Sums are text, since a JSON number need not keep 38 digits."""
    periods = [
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
    ]
    source = verdict.scan.rows.source if verdict.scan else None
    report = {
        "version": VERSION,
        "passed": not verdict.differences,
        "table": verdict.table,
        "target": verdict.target,
        "source": source and source.label,
        "days": str(verdict.days),
        "checked": _now(),
        "release": binary.version(),
        "bigquery_totals_checked": verdict.has_totals,
        "day_rows_checked": bool(source and source.has_day_rows),
        "gaps": [{"from": day_text(a), "until": day_text(b)} for a, b in verdict.gaps],
        "differences": [{"day": where, "what": what} for where, what in verdict.differences],
        "proven": list(dict.fromkeys(verdict.findings.proven)),
        "not_proven": list(dict.fromkeys(verdict.findings.not_proven)),
        "events": verdict.events and _json_events(verdict.events),
        "months": periods[:-1],
        "total": periods[-1] if periods else None,
    }
    return json.dumps(report, indent=2)
