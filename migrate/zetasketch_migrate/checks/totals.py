"""BigQuery's own totals, which alone can show that an export lacks its last file."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..base.errors import Refusal
from ..base.words import named, quoted
from ..model.days import NO_DAY, Day, Selection, parse_day
from ..model.layout import Layout
from ..scan.scan import Scan
from ..source.base import Source

Totals = dict[Day, dict[str, int]]


def _headings(layout: Layout) -> dict[str, str]:
    """By sketch column, the name of its total. BigQuery's names are narrower than ours."""
    names = [re.sub(r"\W", "_", column.name, flags=re.ASCII) for column in layout.sketches]
    return {
        column.name: f"sum_of_{name}{f'_{at}' * (names.count(name) > 1)}"
        for at, (column, name) in enumerate(zip(layout.sketches, names, strict=True))
    }


def totals_query(layout: Layout, source: Source) -> Iterator[str]:
    """In BigQuery's SQL."""

    def column(name: str) -> str:
        if not source.fields[name].has_own_name:
            return f"<BigQuery's column for {name}>"
        steps = source.fields[name].path or (name,)
        return "t." + ".".join("`" + re.sub(r"([`\\])", r"\\\1", step) + "`" for step in steps)

    day = "CAST(NULL AS STRING)"
    if layout.day and (kind := layout.day_type):
        zone = f", '{layout.time_zone}'" if layout.time_zone else ""
        day = f"DATE({column(layout.day)}{zone})" if kind.is_time else column(layout.day)
    yield f"SELECT {day} AS day, COUNT(*) AS row_count,"
    headings = list(_headings(layout).items())
    for at, (name, heading) in enumerate(headings, 1):
        yield f"    SUM(HLL_COUNT.EXTRACT({column(name)})) AS {heading}{',' * (at < len(headings))}"
    yield "FROM my_dataset.my_table AS t GROUP BY 1"


def _records(text: str) -> list[dict[str, Any]]:
    if text.lstrip().startswith("["):
        return list(json.loads(text))
    if text.lstrip().startswith("{"):
        return [json.loads(line) for line in text.splitlines() if line.strip()]
    dialect = csv.Sniffer().sniff(text.strip().partition("\n")[0], ",;\t")
    return list(csv.DictReader(io.StringIO(text.strip()), delimiter=dialect.delimiter))


def read_totals(file: Path, layout: Layout) -> Totals:
    headings = ["row_count", *_headings(layout).values()]
    totals: Totals = {}
    try:
        for record in _records(file.read_text(encoding="utf-8-sig")):
            day = parse_day(str(record["day"])) if record.get("day") else NO_DAY
            if day in totals:
                raise ValueError(f"the day {record.get('day')} is there twice")
            totals[day] = {heading: int(record[heading] or 0) for heading in headings}
    except (OSError, ValueError, TypeError, KeyError, AttributeError, csv.Error) as error:
        raise Refusal(
            f"{file} is not the result of the plan's query, with the columns "
            f"{named(['day', *headings])}, as CSV or JSON: {error}"
        ) from None
    return totals


def differences(totals: Totals, scan: Scan, days: Selection) -> Iterator[tuple[Day, str]]:
    headings = _headings(scan.layout)
    for day in sorted(day for day in totals.keys() | scan.days.keys() if day in days):
        if day not in totals:
            yield day, "not in BigQuery's totals; bq prints only 100 rows without --max_rows"
            continue
        rows = scan.days[day].checksum.rows if day in scan.days else 0
        if rows != totals[day]["row_count"]:
            yield day, f"BigQuery has {totals[day]['row_count']:,} rows, and the source {rows:,}"
            continue
        for name, heading in headings.items():
            ours = scan.days[day].sketches[name].sum_of_counts if rows else 0
            if ours != totals[day][heading]:
                theirs = f"{totals[day][heading]:,} in BigQuery"
                yield day, f"the counts of {quoted(name)} add up to {theirs}, and here to {ours:,}"
