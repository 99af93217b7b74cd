"""The history on each of a run's servers. One server is the case of one shard.

A row belongs to the shard whose place in the stored list is its hash modulo their number. The list
has the UUIDs of their tables, so the order and the addresses on the command line do not matter.
"""

from collections.abc import Iterator

from ..errors import Refusal
from ..plan.layout import Layout
from ..words import listed, plural, quoted
from ..workplace import Workplace
from .history import History

# In place of the list while the tables are being made. Such a table has never had a row.
UNSETTLED = "unsettled"


class Shards:
    def __init__(self, place: Workplace, name: str) -> None:
        self.name = name
        self._all = [History(target, name) for target in place.targets]
        for history in self._all if len(self._all) > 1 else ():
            if history.replication.is_on or history.target.folder:
                raise Refusal(
                    f"{history.target.label} is a folder, or a Replicated or Shared database; each "
                    "of several shards must be an Atomic database on a server"
                )

    def __iter__(self) -> Iterator[History]:
        """In the stored order, once layout() has found it or create() has made it."""
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    def layout(self) -> Layout | None:
        """None if no table exists yet. Refuses servers that are not exactly the table's shards."""
        found = {history: facts for history in self if (facts := history.facts())}
        if not found:
            return None
        layout, *others = (Layout.from_stored(facts) for facts in found.values())
        if any(other != layout for other in others):
            raise Refusal(f"the servers have different tables named {quoted(self.name)}")
        for history, facts in found.items():
            history.check_columns(layout)
            if facts["shards"] != UNSETTLED:
                self._put_in_order(history, facts["shards"], len(found))
        return layout

    def _put_in_order(self, witness: History, stored: list[str] | None, present: int) -> None:
        if stored is None and len(self) == 1:
            return
        uuids = {history.uuid(): history for history in self} if present == len(self) else {}
        if stored is None or len(uuids) != len(self) or sorted(uuids) != stored:
            raise Refusal(
                f"{quoted(self.name)} in {witness.target.label} was made on "
                f"{plural(len(stored or [0]), 'shard')}, and these are not the same: rows would "
                "be missed, or land twice. Give --to once for each of its shards"
                + (f", whose tables have the UUIDs {listed(stored)}" if stored else "")
            )
        self._all = [uuids[uuid] for uuid in stored]

    def creation(self, layout: Layout) -> Iterator[tuple[History, str]]:
        for history in self:
            if not history.facts():
                if not history.replication.database_engine:
                    yield history, history.tables.create_database()
                yield (
                    history,
                    history.tables.create_history(layout, None if len(self) == 1 else UNSETTLED),
                )

    def create(self, layout: Layout) -> None:
        for history, statement in list(self.creation(layout)):
            history.session.run(statement)
            if not history.replication.database_engine:
                history.notice_database()
        if self.layout() != layout:
            raise Refusal(
                f"another run has just made {quoted(self.name)}, with another layout; run again to "
                "follow it"
            )
        if unsettled := [h for h in self if (h.facts() or {}).get("shards") == UNSETTLED]:
            uuids = sorted({history.uuid() for history in self})
            if len(uuids) < len(self):
                raise Refusal("two of the targets are the same database; give each shard once")
            for history in unsettled:
                mark = history.tables.mark_history(layout, uuids if len(uuids) > 1 else None)
                history.session.run(f"ALTER TABLE {history.tables.history} MODIFY {mark}")
            self.layout()
