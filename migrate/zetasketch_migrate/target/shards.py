"""The history on each of a run's servers. One server is the case of one shard.

A row belongs to the shard whose place in the stored list is its hash modulo their number. The list
has the UUIDs of their tables, so the order and the addresses on the command line do not matter.
"""

from collections.abc import Iterator

from ..base.errors import Refusal
from ..base.words import listed, plural, quoted
from ..clickhouse.context import Context
from ..model.layout import Layout
from .shard import Shard

# In place of the list while the tables are being made. Such a table has never had a row.
UNSETTLED = "unsettled"


class Shards:
    def __init__(self, context: Context, name: str) -> None:
        self.name = name
        self._all = [Shard(target, name) for target in context.targets]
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

    def layout(self) -> Layout | None:
        """None if no table exists yet. Refuses servers that are not exactly the table's shards."""
        found = {shard: facts for shard in self if (facts := shard.facts())}
        if not found:
            return None
        layout, *others = (Layout.from_stored(facts) for facts in found.values())
        if any(other != layout for other in others):
            raise Refusal(f"the servers have different tables named {quoted(self.name)}")
        for shard, facts in found.items():
            shard.check_columns(layout)
            if facts["shards"] != UNSETTLED:
                self._put_in_order(shard, facts["shards"], len(found))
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

    def creation(self, layout: Layout) -> Iterator[tuple[Shard, str]]:
        for shard in self:
            if not shard.facts():
                if not shard.replication.database_engine:
                    yield shard, shard.tables.create_database()
                yield (
                    shard,
                    shard.tables.create_history(layout, None if len(self) == 1 else UNSETTLED),
                )

    def create(self, layout: Layout) -> None:
        for shard, statement in list(self.creation(layout)):
            shard.session.run(statement)
            if not shard.replication.database_engine:
                shard.notice_database()
        if self.layout() != layout:
            raise Refusal(
                f"another run has just made {quoted(self.name)}, with another layout; run again to "
                "follow it"
            )
        if unsettled := [h for h in self if (h.facts() or {}).get("shards") == UNSETTLED]:
            uuids = sorted({shard.uuid() for shard in self})
            if len(uuids) < len(self):
                raise Refusal("two of the targets are the same database; give each shard once")
            for shard in unsettled:
                mark = shard.tables.mark_history(layout, uuids if len(uuids) > 1 else None)
                shard.session.run(f"ALTER TABLE {shard.tables.history} MODIFY {mark}")
            self.layout()
