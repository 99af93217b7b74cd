"""Divides the days to load into batches that fit in memory.

ClickHouse joins small blocks, and later merges small parts, by copying their states a register at a
time, which costs more than all the rest. So a batch's rows are put in order of their days while
they are still sketches, and written as one block, which gives each day one part.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

from ...clickhouse.sql import Settings
from ...model.days import Day, Selection
from ...scan.checksums import SourceDay
from ...scan.rows import DAY, Rows

BATCH_BYTES = 128 << 20  # only a batch of one day is larger
LEAST_BATCH_BYTES = 24 << 20  # small batches stay in memory that is already mapped
WAVE_BYTES = 32 << 30  # of the batches that may be on the local disk at a time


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
    def pieces(self) -> int:
        """How many it takes for each to fit in memory."""
        return -(-self.size // BATCH_BYTES)

    @property
    def settings(self) -> Settings:
        """The workers keep the cores busy with small batches, but may wait for a large one."""
        rows = self.rows if self.pieces == 1 else max(1, self.rows // self.pieces // 2)
        return {
            "max_block_size": rows,
            "max_insert_block_size": rows,
            "input_format_parquet_max_block_size": rows,
            "input_format_max_block_size_bytes": BATCH_BYTES // 4,
            "preferred_block_size_bytes": BATCH_BYTES // 4,
            **({"max_threads": 1, "max_insert_threads": 1} if self.pieces == 1 else {}),
        }

    def select(self, rows: Rows) -> str:
        """Only a batch of one day can be larger than BATCH_BYTES, and it needs no sorting."""
        own = rows.select(self.selection, self.files)
        return own if self.size > BATCH_BYTES else f"SELECT * FROM ({own}) ORDER BY {DAY}"


def _joined(days: Mapping[Day, SourceDay]) -> Batch:
    every = days.values()
    return Batch(
        tuple(days),
        sum(day.checksum.rows for day in every),
        sum(day.size for day in every),
        range(min(day.files.start for day in every), max(day.files.stop for day in every)),
    )


def batches(days: Mapping[Day, SourceDay]) -> Iterator[Batch]:
    total = sum(day.size for day in days.values())
    wanted = min(max(total // 64, LEAST_BATCH_BYTES), BATCH_BYTES)
    group: dict[Day, SourceDay] = {}
    size = 0
    for number, day in days.items():
        if group and (size >= wanted or size + day.size > BATCH_BYTES):
            yield _joined(group)
            group, size = {}, 0
        group[number] = day
        size += day.size
    if group:
        yield _joined(group)


def waves(every: Sequence[Batch]) -> Iterator[Sequence[Batch]]:
    ends = accumulate(batch.size for batch in every)
    for _, wave in groupby(zip(every, ends, strict=True), lambda own: own[1] // WAVE_BYTES):
        yield [batch for batch, _ in wave]


def scattered(rows: Rows, wave: Sequence[Batch]) -> list[Batch]:
    """The batches that would read files that are mostly other days', if that adds up."""
    sizes = rows.source.file_sizes
    thin = [b for b in wave if sum(sizes[b.files.start : b.files.stop]) > 1.5 * b.size]
    return thin if len(thin) > 2 or any(batch.size > BATCH_BYTES for batch in thin) else []
