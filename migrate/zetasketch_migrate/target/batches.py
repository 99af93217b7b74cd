"""Divides the days to load into batches that fit in memory, and finds each a cheap way to its rows.

ClickHouse joins small blocks by copying their states a register at a time, which costs more than
all the rest. So a batch's rows are put in order of their days while they are still sketches, and
each block is written as it is.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..clickhouse.sql import Settings, literal
from ..days import Day, Selection
from ..plan.rows import DAY, Rows, value
from ..progress import Watch
from ..tally import SourceDay

BATCH_BYTES = 128 << 20
BLOCK_BYTES = 32 << 20
BLOCK_ROWS = 1 << 18
BATCHES_IN_WAVE = 256  # each has an open file while the wave is sorted out


@dataclass(frozen=True)
class Batch:
    days: tuple[Day, ...]
    rows: int
    size: int
    files: range

    @property
    def selection(self) -> Selection:
        return Selection(frozenset(self.days))

    @property
    def settings(self) -> Settings:
        rows = max(1, min(BLOCK_ROWS, BLOCK_BYTES * self.rows // self.size))
        return {
            "max_block_size": rows,
            "max_insert_block_size": rows,
            "input_format_parquet_max_block_size": rows,
            "input_format_max_block_size_bytes": BLOCK_BYTES,
            "preferred_block_size_bytes": BLOCK_BYTES,
        }

    def in_order(self, rows: str) -> str:
        """Only a batch of one day can be larger than BATCH_BYTES, and it needs no sorting."""
        return rows if self.size > BATCH_BYTES else f"SELECT * FROM ({rows}) ORDER BY {DAY}"


def _joined(days: Mapping[Day, SourceDay]) -> Batch:
    every = days.values()
    return Batch(
        tuple(days),
        sum(day.tally.rows for day in every),
        sum(day.size for day in every),
        range(min(day.files.start for day in every), max(day.files.stop for day in every)),
    )


def batches(days: Mapping[Day, SourceDay]) -> Iterator[Batch]:
    """Of about equal size, so that the workers end together."""
    total = sum(day.size for day in days.values())
    fair = total / -(-total // BATCH_BYTES) if total else 0
    group: dict[Day, SourceDay] = {}
    size = 0
    for number, day in days.items():
        if group and (size >= fair or size + day.size > BATCH_BYTES):
            yield _joined(group)
            group, size = {}, 0
        group[number] = day
        size += day.size
    if group:
        yield _joined(group)


def waves(every: Sequence[Batch]) -> Iterator[Sequence[Batch]]:
    for start in range(0, len(every), BATCHES_IN_WAVE):
        yield every[start : start + BATCHES_IN_WAVE]


def scattered(rows: Rows, wave: Sequence[Batch]) -> list[Batch]:
    """The batches that would read files that are mostly other days', if that adds up."""
    sizes = rows.source.file_sizes
    thin = [b for b in wave if sum(sizes[b.files.start : b.files.stop]) > 1.5 * b.size]
    return thin if sum(batch.size for batch in thin) > BATCH_BYTES else []


def sort_out(rows: Rows, wave: Sequence[Batch], folder: Path, watch: Watch) -> dict[Batch, Path]:
    """Reads the source once, and writes each batch's rows to a file of its own."""
    days = [day for batch in wave for day in batch.days]
    owners = [batch.days[0] for batch in wave for _ in batch.days]
    files = range(min(b.files.start for b in wave), max(b.files.stop for b in wave))
    values = "".join(f"{value(at)}, " for at in range(len(rows.layout.columns)))
    rows.source.session.using(
        {"min_insert_block_size_rows": 0, "min_insert_block_size_bytes": 0}
    ).run(
        f"INSERT INTO FUNCTION file({literal(folder / 'rows{_partition_id}')}, "
        f"RowBinaryWithNamesAndTypes) PARTITION BY transform({DAY}, {days}, {owners}, toUInt32(0)) "
        f"SELECT {values}{DAY} FROM ({rows.select(Selection(frozenset(days)), files)})",
        watch,
    )
    return {batch: folder / f"rows{batch.days[0]}" for batch in wave}


def batch_rows(rows: Rows, batch: Batch, file: Path | None) -> str:
    """A query for value(i), from the file that sort_out() gave, or else from the source."""
    if file:
        return batch.in_order(f"SELECT * FROM file({literal(file)}, RowBinaryWithNamesAndTypes)")
    return batch.in_order(rows.select(batch.selection, batch.files))
