"""Moves checked days into the history, so that no kill can leave half of one."""

import time
from collections.abc import Sequence

from ...model.days import Day
from ...model.layout import Layout
from ..shard import Shard

SECONDS_BETWEEN_EXCHANGES = 30


class Publisher:
    """On a server, REPLACE PARTITION ends whatever becomes of the run that asked for it."""

    def __init__(self, shard: Shard, staging: str, layout: Layout) -> None:
        self._shard = shard
        self._staging = staging
        self._layout = layout

    def statements(self, days: Sequence[Day]) -> list[str]:
        tables = self._shard.tables
        return [tables.replace_days(tables.history_name, self._staging, self._layout, days)]

    def add(self, days: Sequence[Day]) -> None:
        """They are published by the time that finish() returns."""
        self._publish(days)

    def finish(self) -> None:
        pass

    def empty(self, days: Sequence[Day]) -> None:
        """For a shard that no longer has a share of them. Unlike a DROP, this needs the claim."""
        session = self._shard.session.using({"allow_replace_partition_from_empty_source": 1})
        for statement in self.statements(days):
            session.run(statement)

    def _publish(self, days: Sequence[Day]) -> None:
        for statement in self.statements(days):
            self._shard.session.run(statement)


class FolderPublisher(Publisher):
    """An embedded engine dies with its run, and one that dies in REPLACE PARTITION comes back with
    both the old parts and the new. So the next history is put together aside, from hard links,
    and takes the old one's place in one rename. No other program can have the folder open."""

    def __init__(self, shard: Shard, staging: str, layout: Layout) -> None:
        super().__init__(shard, staging, layout)
        self._waiting: list[Day] = []
        self._last = time.monotonic()

    def statements(self, days: Sequence[Day]) -> list[str]:
        tables, layout = self._shard.tables, self._layout
        aside = tables.aside(self._staging)
        kept = sorted(self._shard.days() - set(days))
        return [
            f"CREATE TABLE {tables.sql(aside)} AS {tables.history} {tables.mark_history(layout)}",
            f"SYSTEM STOP MERGES {tables.sql(aside)}",  # the run would only wait for them to stop
            *([tables.replace_days(aside, tables.history_name, layout, kept)] if kept else []),
            tables.replace_days(aside, self._staging, layout, days),
            f"EXCHANGE TABLES {tables.sql(aside)} AND {tables.history}",
            tables.drop(aside),
        ]

    def add(self, days: Sequence[Day]) -> None:
        self._waiting += days
        if time.monotonic() - self._last > SECONDS_BETWEEN_EXCHANGES:
            self.finish()

    def finish(self) -> None:
        if self._waiting:
            self._publish(self._waiting)
        self._waiting, self._last = [], time.monotonic()


def publisher(shard: Shard, staging: str, layout: Layout) -> Publisher:
    return (FolderPublisher if shard.target.folder else Publisher)(shard, staging, layout)
