"""Converts days into a staging table, checks them there, and publishes them."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

from ..days import Day, Selection, day_text
from ..errors import MigrationError
from ..plan.rows import DAY, Rows, converted
from ..tally import SourceDay, Tally, difference, stored_rows, tally_table
from ..words import indented, listed
from ..workplace import Workplace
from .batches import Batch, batches, scattered, waves
from .history import SETTINGS, History
from .publishing import publisher
from .spool import drop_spool, spooled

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
        place: Workplace,
        history: History,
        staging: str,
        rows: Rows,
        days: Mapping[Day, SourceDay],
    ) -> None:
        self._place = place
        self._history = history
        self._publisher = publisher(history, staging, rows.layout)
        self._table = history.tables.sql(staging)
        self._rows = rows
        self._days = days
        self._batches = list(batches({day: own for day, own in days.items() if own.tally.rows}))
        self._emptied = [day for day, own in days.items() if not own.tally.rows]

    def statements(self) -> Iterator[str]:
        """What load() comes to, less its temporary copies and its checks."""
        for batch in self._batches:
            yield (
                f"INSERT INTO {self._table} "
                f"{converted(self._rows.layout, batch.select(self._rows))}"
            )
            yield from self._publisher.statements(batch.days)

    def load(self) -> None:
        if self._history.target.folder:
            drop_spool(self._place.local)  # a dead run's
        if self._emptied:
            self._publisher.empty(self._emptied)
        progress = self._place.progress
        total, done = sum(batch.size for batch in self._batches), 0
        for wave in waves(self._batches):
            with (
                spooled(self._rows, scattered(self._rows, wave), progress) as copies,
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
        history, days = self._history, Selection(frozenset(self._days))
        rows = stored_rows(history.tables.history, self._rows.layout, days)
        counts = dict(history.session.rows(f"SELECT {DAY}, count() FROM ({rows}) GROUP BY {DAY}"))
        if wrong := [d for d, own in self._days.items() if int(counts.get(d, 0)) != own.tally.rows]:
            raise MigrationError(
                f"after publishing, {history.target.label} has other rows for "
                f"{listed(map(day_text, wrong))}. Unless another run has replaced them, run again "
                "with --replace"
            )

    def _load(self, batch: Batch, pieces: list[str]) -> Batch:
        for rows in pieces:
            self._convert(batch, rows)
        self._check(batch)
        return batch

    def _convert(self, batch: Batch, rows: str) -> None:
        source, target = self._rows.source, self._history.session.using(batch.settings)
        session = source.session.using({**SETTINGS, **batch.settings})
        select = converted(self._rows.layout, rows)
        with source.reading():
            if session.place == target.place:
                replicated = session.using(self._history.replication.settings)
                replicated.run(f"INSERT INTO {self._table} {select}")
            else:
                states = self._place.scratch / f"states{batch.days[0]}.lz4"
                session.save(select, states)
                target.insert(self._table, states)
                states.unlink()

    def _check(self, batch: Batch) -> None:
        layout = self._rows.layout
        staged = tally_table(self._history.session, self._table, layout, batch.selection)
        wrong = [
            f"{day_text(day)}: {difference(layout, self._days[day].tally, found)}"
            for day in batch.days
            if (found := staged.get(day, Tally())) != self._days[day].tally
        ]
        if wrong:
            raise MigrationError(
                f"what was converted is not what was checked, so it is not published:"
                f"{indented(wrong)}\nIf the source is still being written, wait for that to end, "
                "and run again"
            )
