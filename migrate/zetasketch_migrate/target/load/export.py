"""Converts days into a staging table, checks them there, and publishes them."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

from ...base.errors import MigrationError
from ...base.words import indented, listed
from ...clickhouse.context import Context
from ...model.days import Day, Selection, day_text
from ...scan.checksums import Checksum, SourceDay, checksum_table, difference, stored_rows
from ...scan.rows import DAY, Rows, converted
from ..shard import SETTINGS, Shard
from .batches import Batch, batches, scattered, waves
from .publishing import publisher
from .sorted_copy import drop_sorted_copy, sorted_copy

MOST_WORKERS = 4  # each holds a batch in memory, as sketches and as states


@contextmanager
def _workers() -> Iterator[ThreadPoolExecutor]:
    """After a failure, no further batch begins."""
    workers = ThreadPoolExecutor(min(MOST_WORKERS, (os.cpu_count() or 1) + 1))  # one often waits
    try:
        yield workers
    finally:
        workers.shutdown(cancel_futures=True)


class Loader:
    def __init__(
        self,
        context: Context,
        shard: Shard,
        staging: str,
        rows: Rows,
        days: Mapping[Day, SourceDay],
    ) -> None:
        self._context = context
        self._shard = shard
        self._publisher = publisher(shard, staging, rows.layout)
        self._table = shard.tables.sql(staging)
        self._rows = rows
        self._days = days
        self._batches = list(batches({day: own for day, own in days.items() if own.checksum.rows}))
        self._emptied = [day for day, own in days.items() if not own.checksum.rows]

    def statements(self) -> Iterator[str]:
        """What load() comes to, less its temporary copies and its checks."""
        for batch in self._batches:
            yield (
                f"INSERT INTO {self._table} "
                f"{converted(self._rows.layout, batch.select(self._rows))}"
            )
            yield from self._publisher.statements(batch.days)

    def load(self) -> None:
        if self._shard.target.folder:
            drop_sorted_copy(self._context.local)  # a dead run's
        if self._emptied:
            self._publisher.empty(self._emptied)
        progress = self._context.progress
        total, done = sum(batch.size for batch in self._batches), 0
        for wave in waves(self._batches):
            with (
                sorted_copy(self._rows, scattered(self._rows, wave), progress) as copies,
                progress.step("Converting, checking and publishing") as watch,
                _workers() as workers,
            ):
                for loaded in as_completed(
                    workers.submit(
                        self._load, batch, copies.get(batch) or [batch.select(self._rows)]
                    )
                    for batch in wave
                ):
                    self._publisher.add(loaded.result().days)
                    done += loaded.result().size
                    watch(done / total)
            self._publisher.finish()
        if self._days:
            self._check_published()

    def _check_published(self) -> None:
        """The rows are those that were checked, unless a replica published before it had them."""
        shard, days = self._shard, Selection(frozenset(self._days))
        rows = stored_rows(shard.tables.history, self._rows.layout, days)
        counts = dict(shard.session.rows(f"SELECT {DAY}, count() FROM ({rows}) GROUP BY {DAY}"))
        if wrong := [
            d for d, own in self._days.items() if int(counts.get(d, 0)) != own.checksum.rows
        ]:
            raise MigrationError(
                f"after publishing, {shard.target.label} has other rows for "
                f"{listed(map(day_text, wrong))}. Unless another run has replaced them, run again "
                "with --replace"
            )

    def _load(self, batch: Batch, pieces: list[str]) -> Batch:
        for rows in pieces:
            self._convert(batch, rows)
        self._check(batch)
        return batch

    def _convert(self, batch: Batch, rows: str) -> None:
        source, target = self._rows.source, self._shard.session.using(batch.settings)
        session = source.session.using({**SETTINGS, **batch.settings})
        select = converted(self._rows.layout, rows)
        with source.reading():
            if session.place == target.place:
                replicated = session.using(self._shard.replication.settings)
                replicated.run(f"INSERT INTO {self._table} {select}")
            else:
                states = self._context.scratch / f"states{batch.days[0]}.lz4"
                session.save(select, states)
                target.insert(self._table, states)
                states.unlink()

    def _check(self, batch: Batch) -> None:
        layout = self._rows.layout
        staged = checksum_table(self._shard.session, self._table, layout, batch.selection)
        wrong = [
            f"{day_text(day)}: {difference(layout, self._days[day].checksum, found)}"
            for day in batch.days
            if (found := staged.get(day, Checksum())) != self._days[day].checksum
        ]
        if wrong:
            raise MigrationError(
                f"what was converted is not what was checked, so it is not published:"
                f"{indented(wrong)}\nIf the source is still being written, wait for that to end, "
                "and run again"
            )
