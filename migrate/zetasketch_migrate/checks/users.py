"""Distinct users by month: from the source's sketches, and from what the target stores."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..clickhouse.context import Context
from ..clickhouse.fetching import SPILLING, fetched
from ..clickhouse.session import Session
from ..model.days import Selection
from ..model.layout import SketchColumn
from ..scan.checksums import stored_rows
from ..scan.rows import DAY, value
from ..scan.scan import Scan

ALL_MONTHS = -1
_LOT_BYTES = 8 << 20  # of sketches that are merged in one call
_MERGE = "zetasketch_merge_partial(groupArray(merged))"


@dataclass(frozen=True)
class Users:
    bigquery: int = 0  # HLL_COUNT.MERGE of the source's sketches
    source: int = 0  # the same at the detail of a state
    stored: int = 0


def _merged_sketches(rows: str, column: str, lots: int) -> str:
    """A query for (month, merged). No array holds more than a lot of a month's sketches."""
    return (
        "SELECT month, zetasketch_merge_partial(groupArray(part)) AS merged FROM ("
        f"SELECT intDiv({DAY}, 100) AS month, zetasketch_merge_partial(groupArray({column})) "
        f"AS part "
        f"FROM ({rows}) "
        # An empty sketch adds nothing to a state, but would lend its precisions to a merge.
        f"WHERE zetasketch_info({column}).representation != 'empty' "
        f"GROUP BY month, rand() % {lots}) GROUP BY month"
    )


def _counts(context: Context, by_month: str, merge: str, figures: str) -> dict[int, list[int]]:
    """`figures` of the `whole` of each month, and of all months. `by_month` is '' for no rows."""
    if not by_month:
        return {}
    found = context.local.using(SPILLING).rows(
        f"SELECT period, {figures} FROM (SELECT period, {merge} AS whole FROM ({by_month}) "
        f"ARRAY JOIN [toInt32(month), {ALL_MONTHS}] AS period GROUP BY period)"
    )
    return {period: numbers for period, *numbers in found}


def count_users(
    context: Context,
    scan: Scan,
    tables: Sequence[tuple[Session, str]],
    column: SketchColumn,
    days: Selection,
) -> dict[int, Users]:
    """Each side merges where its rows lie, and is counted here, so the target needs no UDF."""
    layout, k = scan.layout, column.k
    own = value(layout.index(column.name))
    months = Counter[int]()
    for day, found in scan.days.items():
        months[day // 100] += found.size
    lots = math.ceil(max(months.values(), default=1) / _LOT_BYTES)

    def from_tables(columns: str, rest: str = "") -> str:
        selects = (
            (session, f"SELECT {columns} FROM ({stored_rows(table, layout, days)}) {rest}")
            for session, table in tables
        )
        return fetched(context, selects)

    if column.has_states:
        merge = f"uniqCombined64MergeState({k})"
        states = from_tables(
            f"intDiv({DAY}, 100) AS month, {merge}({own}) AS merged", "GROUP BY month"
        )
        figures = f"zetasketch_count_p{k}(whole), length(CAST(whole AS String))"
        theirs = _counts(context, states, f"{merge}(merged)", figures)
        large, compact = (
            f"zetasketch_to_uniq_combined64_p{k}{end}(whole)" for end in ("", "_compact")
        )
        at_detail = (
            f"zetasketch_count_p{k}({compact}), zetasketch_count_p{k}({large}), "
            f"length(CAST({large} AS String))"
        )
    else:
        kept = from_tables(f"{DAY}, {own}")
        merged = kept and _merged_sketches(kept, own, lots)
        theirs = _counts(context, merged, _MERGE, "zetasketch_extract(whole), 0")
        at_detail = "zetasketch_extract(whole), 0, 1"
    source = scan.rows.source
    with source.reading():
        select = _merged_sketches(scan.rows.select(days), own, lots)
        sketches = fetched(context, [(source.session, select)])
    ours = _counts(context, sketches, _MERGE, f"zetasketch_extract(whole), {at_detail}")

    users = {}
    for month in ours.keys() | theirs.keys():
        count, size = theirs.get(month, (0, 0))
        bigquery, as_compact, as_large, large_size = ours.get(month, (0, 0, 0, 0))
        # A union of compact states can outgrow its keys where the union of the sketches does not.
        users[month] = Users(bigquery, as_large if size == large_size else as_compact, count)
    return users
