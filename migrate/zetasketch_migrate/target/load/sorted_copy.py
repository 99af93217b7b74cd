"""A local copy of the rows of some batches, in their order, for a source whose files mix the days.

It is a table and not files, since ClickHouse keeps all rows in memory on their way from one file
into another.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate

from ...base.progress import Progress
from ...clickhouse.session import Session
from ...model.days import Selection
from ...scan.rows import DAY, Rows, value
from ..tables import NO_MERGES
from .batches import BATCH_BYTES, Batch

_DATABASE = "zetasketch_migrate_spool"  # of the embedded engine
_TABLE = f"{_DATABASE}.rows"
_LOT = "_zs_lot"  # a batch, or a piece of one that is too large for the memory
_MOST_PARTS = 256  # a lot is read from each of them


def drop_sorted_copy(local: Session) -> None:
    local.run(f"DROP DATABASE IF EXISTS {_DATABASE} SYNC")


def _fill(rows: Rows, lots: dict[Batch, range], progress: Progress) -> None:
    days = [day for batch in lots for day in batch.days]
    first, count = (
        f"transform({DAY}, {days}, {numbers}, toUInt32(1))"
        for numbers in (
            [own.start for batch, own in lots.items() for _ in batch.days],
            [len(own) for batch, own in lots.items() for _ in batch.days],
        )
    )
    files = range(min(b.files.start for b in lots), max(b.files.stop for b in lots))
    values = "".join(f"{value(at)}, " for at in range(len(rows.layout.columns)))
    select = (
        f"SELECT {values}{DAY}, toUInt32({first} + rand() % {count}) AS {_LOT} "
        f"FROM ({rows.select(Selection(frozenset(days)), files)})"
    )
    part_bytes = max(sum(batch.size for batch in lots) // _MOST_PARTS, 4 << 20)
    session = rows.source.session.using(
        {
            "min_insert_block_size_rows": 0,
            "min_insert_block_size_bytes": min(part_bytes, BATCH_BYTES),
            "deduplicate_insert": "disable",
        }
    )
    session.run(f"CREATE DATABASE {_DATABASE} ENGINE = Atomic")
    session.run(
        f"CREATE TABLE {_TABLE} ENGINE = MergeTree ORDER BY {_LOT} SETTINGS "
        "default_compression_codec = 'NONE', index_granularity_bytes = 131072, "
        f"{NO_MERGES} EMPTY AS {select}"
    )
    with progress.step("Sorting rows by day") as watch, rows.source.reading():
        session.run(f"INSERT INTO {_TABLE} {select}", watch)


@contextmanager
def sorted_copy(
    rows: Rows, batches: Sequence[Batch], progress: Progress
) -> Iterator[dict[Batch, list[str]]]:
    """Reads the source once. Gives for each batch the queries that together have its rows."""
    if not batches:
        yield {}
        return
    ends = [0, *accumulate(batch.pieces for batch in batches)]
    lots = {batch: range(ends[at], ends[at + 1]) for at, batch in enumerate(batches)}
    try:
        _fill(rows, lots, progress)
        yield {
            batch: [f"SELECT * FROM {_TABLE} WHERE {_LOT} = {lot} ORDER BY {DAY}" for lot in own]
            for batch, own in lots.items()
        }
    finally:
        drop_sorted_copy(rows.source.session)
