"""Distinct users by month: from the source's sketches, and from what the target stores."""

import math
from collections import Counter
from dataclasses import dataclass

from ..clickhouse.session import Session
from ..clickhouse.sql import Settings, literal
from ..days import Selection
from ..plan.layout import SketchColumn
from ..plan.rows import DAY, value
from ..study import Study
from ..tally import stored_rows
from ..workplace import Workplace

ALL_MONTHS = -1
_LOT_BYTES = 8 << 20  # of sketches that are merged in one call

_SPILLING: Settings = {
    "max_bytes_before_external_group_by": 256 << 20,
    "max_block_size": 2048,
    "engine_file_truncate_on_insert": 1,
}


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


def _with_all_months(by_month: str, merge: str) -> str:
    return (
        f"(SELECT period, {merge} AS whole FROM ({by_month}) "
        f"ARRAY JOIN [toInt32(month), {ALL_MONTHS}] AS period GROUP BY period)"
    )


def count_users(
    place: Workplace, study: Study, table: str, column: SketchColumn, days: Selection
) -> dict[int, Users]:
    """Each side merges where its rows lie, and is counted here, so the target needs no UDF."""
    layout, k = study.layout, column.k
    own = value(layout.index(column.name))
    months = Counter[int]()
    for day, found in study.days.items():
        months[day // 100] += found.size
    lots = math.ceil(max(months.values(), default=1) / _LOT_BYTES)

    def fetched(session: Session, select: str, name: str) -> str:
        file = place.scratch / name
        session.using(_SPILLING).save(select, file)
        return f"SELECT * FROM file({literal(file)}, Native)" if file.stat().st_size else ""

    merge = "zetasketch_merge_partial(groupArray(merged))"
    with study.rows.source.reading():
        select = _merged_sketches(study.rows.select(days), own, lots)
        sketches = fetched(study.rows.source.session, select, "sketches")
    stored = stored_rows(table, layout, days)
    if column.has_states:
        select = (
            f"SELECT intDiv({DAY}, 100) AS month, uniqCombined64MergeState({k})({own}) AS merged "
            f"FROM ({stored}) GROUP BY month"
        )
        states = fetched(place.target.session, select, "stored")
        theirs = _counts(
            place.local,
            states and _with_all_months(states, f"uniqCombined64MergeState({k})(merged)"),
            f"zetasketch_count_p{k}(whole), length(CAST(whole AS String))",
        )
        large, compact = (
            f"zetasketch_to_uniq_combined64_p{k}{form}(whole)" for form in ("", "_compact")
        )
        at_detail = (
            f"zetasketch_count_p{k}({compact}), zetasketch_count_p{k}({large}), "
            f"length(CAST({large} AS String))"
        )
    else:
        kept = fetched(place.target.session, f"SELECT {DAY}, {own} FROM ({stored})", "stored")
        theirs = _counts(
            place.local.using(_SPILLING),
            kept and _with_all_months(_merged_sketches(kept, own, lots), merge),
            "zetasketch_extract(whole), 0",
        )
        at_detail = "zetasketch_extract(whole), 0, 1"
    ours = _counts(
        place.local,
        sketches and _with_all_months(sketches, merge),
        f"zetasketch_extract(whole), {at_detail}",
    )

    users = {}
    for month in ours.keys() | theirs.keys():
        count, size = theirs.get(month, (0, 0))
        bigquery, as_compact, as_large, large_size = ours.get(month, (0, 0, 0, 0))
        # A union of compact states can outgrow its keys where the union of the sketches does not.
        users[month] = Users(bigquery, as_large if size == large_size else as_compact, count)
    return users


def _counts(session: Session, merged: str, figures: str) -> dict[int, list[int]]:
    found = session.rows(f"SELECT period, {figures} FROM {merged}") if merged else []
    return {period: numbers for period, *numbers in found}
