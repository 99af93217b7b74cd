"""Converts a source's days into the staging tables, checks them there, and has them published."""

import os
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

from ...base.errors import MigrationError
from ...base.words import indented
from ...model.days import Day, day_text
from ...scan.checksums import Checksum, SourceDay, checksum_table, difference
from ...scan.rows import converted
from ...scan.scan import Scan
from ..shard import SETTINGS, Shard
from ..shards import Shards
from .batches import Batch, batches, scattered, waves
from .claim import Claim
from .publishing import Publisher, StagedDay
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
    def __init__(self, shards: Shards, claim: Claim, publisher: Publisher, scan: Scan) -> None:
        self._shards = shards
        self._context = shards.context
        self._claim = claim
        self._publisher = publisher
        self._scan = scan
        self._rows = scan.rows

    def load(self, days: Collection[Day]) -> None:
        every = list(batches({day: own for day, own in self._scan.days.items() if day in days}))
        if self._shards.dry_run:
            for batch in every:
                self._publisher.add(self._stage(batch, [batch.select(self._rows)]))
            self._publisher.finish()
            return
        if self._context.target.folder:
            drop_sorted_copy(self._context.local)  # a dead run's
        progress = self._context.progress
        total, done = sum(batch.size for batch in every), 0
        for wave in waves(every):
            with (
                sorted_copy(self._rows, scattered(self._rows, wave), progress) as copies,
                progress.step("Converting, checking and publishing") as watch,
                _workers() as workers,
            ):
                for staged in as_completed(
                    workers.submit(
                        self._stage, batch, copies.get(batch) or [batch.select(self._rows)]
                    )
                    for batch in wave
                ):
                    self._publisher.add(staged.result())
                    done += sum(self._scan.days[day].size for day in staged.result())
                    watch(done / total)
            self._publisher.finish()

    def _stage(self, batch: Batch, pieces: list[str]) -> dict[Day, StagedDay]:
        """A batch is checked on all shards before it is published on any."""
        shares = [
            {day: share.get(day, SourceDay()).checksum for day in batch.days}
            for share in self._scan.shares
        ]
        for at, (shard, share) in enumerate(zip(self._shards, shares, strict=True)):
            if any(checksum.rows for checksum in share.values()):
                for rows in pieces:
                    self._convert(shard, batch, self._rows.share_of(rows, at))
                self._check(shard, batch, share)
        return {day: StagedDay([share[day] for share in shares]) for day in batch.days}

    def _convert(self, shard: Shard, batch: Batch, rows: str) -> None:
        source, target = self._rows.source, shard.session.using(batch.settings)
        session = source.session.using({**SETTINGS, **batch.settings})
        table = shard.tables.sql(self._claim.stagings[shard])
        select = converted(self._rows.layout, rows)
        with source.reading():
            if session.place == target.place or self._shards.dry_run:
                replicated = session.using(shard.replication.settings)
                shard.execute(f"INSERT INTO {table} {select}", replicated)
            else:
                states = self._context.scratch / f"states{batch.days[0]}.lz4"
                session.save(select, states)
                target.insert(table, states)
                states.unlink()

    def _check(self, shard: Shard, batch: Batch, share: dict[Day, Checksum]) -> None:
        if self._shards.dry_run:
            return
        layout, table = self._rows.layout, shard.tables.sql(self._claim.stagings[shard])
        staged = checksum_table(shard.session, table, layout, batch.selection)
        wrong = [
            f"{day_text(day)}: {difference(layout, checksum, found)}"
            for day, checksum in share.items()
            if (found := staged.get(day, Checksum())) != checksum
        ]
        if wrong:
            raise MigrationError(
                f"what was converted is not what was checked, so it is not published:"
                f"{indented(wrong)}\nIf the source is still being written, wait for that to end, "
                "and run again"
            )
