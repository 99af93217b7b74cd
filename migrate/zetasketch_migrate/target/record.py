"""The record of published days: a table, on the first shard, to which entries are only added.

A day and its entry cannot be written in one statement. So a run writes each entry twice: before it
publishes, and again as done. If it is killed between the two, the checksum of the day's rows tells
whether the publishing took place.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from ..clickhouse.sql import literal, literals
from ..model.days import Day, Selection
from ..model.layout import Layout
from ..scan.checksums import Checksum, added
from .metadata import RecordMark
from .shards import Shards


class Origin(StrEnum):
    EXPORTED = "exported"
    RECOUNTED = "recounted"
    REMOVED = "removed"


@dataclass(frozen=True)
class Entry:
    day: Day
    origin: Origin
    # When its run claimed the day, in microseconds since 1970. The latest entry of a day holds.
    # It is 0 for a day that was there before the record.
    time: int = 0
    is_done: bool = True
    checksum: str = ""
    checksum_before: str = ""  # on shards, unless the day was already torn
    expressions: str = ""  # for a recount, their digest
    events: int = 0  # for a recount, their number
    published: int = 0  # when its run began to change the day, in microseconds too


def checksum_text(checksum: Checksum) -> str:
    return f"{checksum.rows}:{checksum.digest}"


@dataclass(frozen=True)
class Published:
    entries: dict[Day, Entry]  # of the days that are published
    # The days that a run has changed on only some of the shards. No view shows their history.
    torn: frozenset[Day] = frozenset()
    removals: dict[Day, Entry] = field(default_factory=dict)

    def of(self, origin: Origin) -> set[Day]:
        return {day for day, entry in self.entries.items() if entry.origin == origin}


_COLUMNS = """(
    day UInt32,
    origin Enum8('exported' = 1, 'recounted' = 2, 'removed' = 3),
    time DateTime64(6, 'UTC'),
    is_done Bool,
    checksum String,
    checksum_before String,
    expressions String,
    events UInt64,
    published DateTime64(6, 'UTC'),
    history String
)"""


class Record:
    def __init__(self, shards: Shards, layout: Layout) -> None:
        self._shards = shards
        self._layout = layout
        self._unwritten: list[Entry] = []  # a dry run's

    @cached_property
    def _identity(self) -> str:
        mark = self._shards.first.history()
        return mark.identity if mark else ""

    @cached_property
    def _days_with_rows(self) -> set[Day]:
        return set().union(*(shard.days() for shard in self._shards))

    def _stored(self) -> list[Entry]:
        shard = self._shards.first
        name = shard.tables.record_name
        if not shard.owned(name, RecordMark):
            return []
        shard.sync(name)
        found = shard.session.rows(
            "SELECT day, origin, toUnixTimestamp64Micro(time), is_done, checksum, checksum_before, "
            f"expressions, events, toUnixTimestamp64Micro(published) "
            f"FROM {shard.tables.sql(name)} WHERE history = {literal(self._identity)}"
        )
        return [
            Entry(day, Origin(origin), int(time), done, after, before, digest, int(events), int(at))
            for day, origin, time, done, after, before, digest, events, at in found
        ]

    def _resolved(self) -> tuple[Published, list[Entry]]:
        """Also gives the entries that hold but are not yet written as done."""
        # The rows are looked at first, since a run writes its entry before its rows.
        days_with_rows = self._days_with_rows
        every = sorted(self._stored() + self._unwritten, key=lambda own: (own.time, own.is_done))
        latest = {entry.day: entry for entry in every}
        implied = [Entry(day, Origin.EXPORTED) for day in sorted(days_with_rows - latest.keys())]
        torn = set()
        if unfinished := {day: entry for day, entry in latest.items() if not entry.is_done}:
            stored = added(self._shards.checksums(self._layout, Selection.of(unfinished)))
            for day, entry in unfinished.items():
                found = checksum_text(stored.get(day, Checksum()))
                if found == entry.checksum:
                    implied.append(replace(entry, is_done=True))
                elif found != entry.checksum_before and len(self._shards) > 1:
                    torn.add(day)
        done = {entry.day: entry for entry in [*every, *implied] if entry.is_done}
        entries = {day: entry for day, entry in done.items() if entry.origin != Origin.REMOVED}
        removals = {day: entry for day, entry in done.items() if day not in entries}
        return Published(entries, frozenset(torn), removals), implied

    def read(self) -> Published:
        return self._resolved()[0]

    def create(self) -> None:
        shard = self._shards.first
        tables = shard.tables
        if not shard.owned(tables.record_name, RecordMark):
            shard.execute(
                f"CREATE TABLE IF NOT EXISTS {tables.sql(tables.record_name)}\n{_COLUMNS}\n"
                f"ENGINE = {tables.engine} ORDER BY (day, time)\n{tables.comment(RecordMark())}"
            )
        self.settle()

    def settle(self) -> Published:
        """Reads the record, and writes down what so far only the history's rows show."""
        published, implied = self._resolved()
        self.write(implied)
        return published

    def write(self, entries: Sequence[Entry]) -> None:
        rows = [
            f"({own.day}, '{own.origin}', fromUnixTimestamp64Micro(toInt64({own.time})), "
            f"{int(own.is_done)}, "
            f"{literals([own.checksum, own.checksum_before, own.expressions])}, {own.events}, "
            f"fromUnixTimestamp64Micro(toInt64({own.published})), {literal(self._identity)})"
            for own in entries
        ]
        if rows:
            shard = self._shards.first
            table = shard.tables.sql(shard.tables.record_name)
            shard.execute(f"INSERT INTO {table} VALUES {', '.join(rows)}")
        if self._shards.dry_run:
            self._unwritten += entries
