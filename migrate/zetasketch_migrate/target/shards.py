"""A migrated table on all of a run's servers. One server is the case of one shard.

An exported row belongs to the shard whose place in the stored list is its hash modulo their number.
The list has the UUIDs of their tables, so the order and the addresses on the command line do not
matter.
"""

import secrets
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..base.errors import Refusal
from ..base.words import listed, plural, quoted
from ..clickhouse.context import Context
from ..model.days import Day, Selection
from ..model.events import Events
from ..model.layout import Layout
from ..scan.checksums import Checksum, checksum_table
from .metadata import UNSETTLED, HistoryMark
from .preflight import check_columns, check_writable
from .shard import Shard


class Shards:
    def __init__(self, context: Context, name: str, *, dry_run: bool = False) -> None:
        self.context = context
        self.name = name
        self.dry_run = dry_run
        self.statements: list[tuple[str, str]] = []  # a dry run's, each after its server's label

        def note(label: str, statement: str) -> None:
            self.statements.append((label, statement))

        self._all = [
            Shard(target, name, partial(note, target.label) if dry_run else None)
            for target in context.targets
        ]
        for shard in self._all if len(self._all) > 1 else ():
            if shard.replication.is_on or shard.target.folder:
                raise Refusal(
                    f"{shard.target.label} is a folder, or a Replicated or Shared database; each "
                    "of several shards must be an Atomic database on a server"
                )

    def __iter__(self) -> Iterator[Shard]:
        """In the stored order, once layout() has found it or create() has made it."""
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    @property
    def first(self) -> Shard:
        return self._all[0]

    def check_writable(self) -> None:
        for shard in self if not self.dry_run else ():
            check_writable(shard)

    def layout(self) -> Layout | None:
        """None if no table exists yet. Refuses servers that are not exactly the table's shards."""
        found = {shard: mark for shard in self if (mark := shard.history())}
        if not found:
            return None
        layout, *others = (mark.layout for mark in found.values())
        if any(other != layout for other in others):
            raise Refusal(f"the servers have different tables named {quoted(self.name)}")
        for shard, mark in found.items():
            check_columns(shard, layout)
            if not isinstance(mark.shards, str):
                self._put_in_order(shard, mark.shards, len(found))
        return layout

    def existing_layout(self) -> Layout:
        layout = self.layout()
        if not layout or not all(shard.history() for shard in self):
            raise Refusal(f"{self.context.label} has no migrated table {quoted(self.name)}")
        return layout

    def _put_in_order(self, witness: Shard, stored: list[str] | None, present: int) -> None:
        if stored is None and len(self) == 1:
            return
        uuids = {shard.uuid(): shard for shard in self} if present == len(self) else {}
        if stored is None or len(uuids) != len(self) or sorted(uuids) != stored:
            raise Refusal(
                f"{quoted(self.name)} in {witness.target.label} was made on "
                f"{plural(len(stored or [0]), 'shard')}, and these are not the same: rows would "
                "be missed, or land twice. Give --to once for each of its shards"
                + (f", whose tables have the UUIDs {listed(stored)}" if stored else "")
            )
        self._all = [uuids[uuid] for uuid in stored]

    def check_layout_is(self, layout: Layout) -> None:
        if self.layout() != layout:
            raise Refusal(
                f"another run has just made {quoted(self.name)}, with another layout; run again to "
                "follow it"
            )

    def create(self, layout: Layout) -> None:
        shards = None if len(self) == 1 else UNSETTLED
        for shard in self:
            if not shard.replication.database_engine:
                shard.execute(shard.tables.create_database())
                shard.notice_database()
            if not shard.history():
                mark = HistoryMark(layout, shards, secrets.token_hex(8))
                can_part_arrays = shard.target.version >= (26, 5)
                shard.execute(shard.tables.create_history(mark, can_part_arrays=can_part_arrays))
        if self.dry_run:
            return
        self.check_layout_is(layout)
        marks = {shard: own for shard in self if (own := shard.history())}
        if unsettled := [shard for shard, own in marks.items() if own.shards == UNSETTLED]:
            uuids = sorted({shard.uuid() for shard in self})
            if len(uuids) < len(self):
                raise Refusal("two of the targets are the same database; give each shard once")
            for shard in unsettled:
                mark = replace(marks[shard], shards=uuids if len(uuids) > 1 else None)
                shard.execute(shard.tables.change_mark(shard.tables.history_name, mark))
            self.layout()

    def checksums(self, layout: Layout, days: Selection) -> list[dict[Day, Checksum]]:
        """Of each shard's history."""
        found = []
        for shard in self:
            if not days.is_nothing and shard.history():
                shard.sync(shard.tables.history_name)
                found.append(checksum_table(shard.session, shard.tables.history, layout, days))
            else:
                found.append({})
        return found

    def events(self) -> dict[Shard, Events]:
        """Those of every shard, or of none."""
        found = {shard: events for shard in self if (events := shard.events())}
        versions = {(own.digest, own.cut_over, own.has_feed) for own in found.values()}
        if found and (len(found) < len(self) or len(versions) > 1):
            raise Refusal(
                "the shards count events in different ways, since a run stopped between them; "
                "`run` the plan again"
            )
        return found
