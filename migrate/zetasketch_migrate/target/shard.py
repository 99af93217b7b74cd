"""A migration's tables on one server: what its catalogue says, and the way to change them."""

import re
from collections.abc import Callable
from typing import TypeVar

from ..base.errors import Refusal
from ..base.words import quoted
from ..clickhouse.context import Target
from ..clickhouse.session import Session
from ..clickhouse.sql import Settings, literal
from ..clickhouse.tables import table_named
from ..model.days import Day
from ..model.events import Events
from .grants import Grants
from .metadata import HistoryMark, LiveMark, Mark, read_comment
from .replication import replication_of
from .tables import Tables

M = TypeVar("M", bound=Mark)

# load/batches.py has the reason for the first three.
SETTINGS: Settings = {
    "min_insert_block_size_rows": 0,
    "min_insert_block_size_bytes": 0,
    "optimize_on_insert": 0,
    "max_partitions_per_insert_block": 0,
    # Equal blocks are equal rows, and an INSERT is done when it returns.
    "insert_deduplicate": 0,
    "deduplicate_insert": "disable",
    "async_insert": 0,
    # Otherwise a replica that lags behind the staging table could erase a day.
    "allow_replace_partition_from_empty_source": 0,
    "max_table_size_to_drop": 0,
    "max_partition_size_to_drop": 0,
}


class Shard:
    def __init__(self, target: Target, name: str, dry_run: Callable[[str], None] | None) -> None:
        """`dry_run`, if given, gets each statement that would change something."""
        self.target = target
        self._dry_run = dry_run
        self.notice_database()
        self.tables = Tables(target.database, name, self.replication.engine("MergeTree"))
        self.grants = Grants(self.session, target)
        self.here = f"database = {literal(target.database)}"

    def notice_database(self) -> None:
        """Call it again once the database is made, which ClickHouse Cloud makes a Shared one."""
        self.replication = replication_of(self.target)
        self.session = self.target.session.using({**SETTINGS, **self.replication.settings})

    def execute(self, statement: str, session: Session | None = None) -> None:
        """Every change to the target goes through here, so a dry run takes the same steps."""
        if self._dry_run:
            self._dry_run(statement)
        else:
            (session or self.session).run(statement)

    def marks(self, condition: str) -> dict[str, Mark | None]:
        """Of the database's tables that meet the condition. None for a table that is not ours."""
        # A table that stands for a table function shows its comment only in its statement.
        found = self.session.rows(
            "SELECT name, comment, if(engine = 'Proxy', create_table_query, '') "
            f"FROM system.tables WHERE {self.here} AND {condition}"
        )
        marks = {}
        for name, text, statement in found:
            if in_statement := re.search(r" COMMENT '((?:[^'\\]|\\.)*)'$", statement):
                text = re.sub(r"\\(.)", r"\1", in_statement[1])
            marks[name] = read_comment(name, text, self.tables.name)
        return marks

    def has_table(self, name: str) -> bool:
        return bool(self.marks(f"name = {literal(name)}"))

    def mark(self, name: str) -> Mark | None:
        return self.marks(f"name = {literal(name)}").get(name)

    def owned(self, name: str, kind: type[M]) -> M | None:
        """A table's mark, or None if there is no such table. Refuses someone else's."""
        for mark in self.marks(f"name = {literal(name)}").values():
            if not isinstance(mark, kind):
                raise Refusal(
                    f"{quoted(name)} exists in {self.target.label}, and this command did not make "
                    f"it for {quoted(self.tables.name)}; rename or drop it, or choose another name"
                )
            return mark
        return None

    def history(self) -> HistoryMark | None:
        return self.owned(self.tables.history_name, HistoryMark)

    def events(self) -> Events | None:
        mark = self.owned(self.tables.live_name, LiveMark)
        return mark.events if mark else None

    def now(self) -> int:
        """By the server's clock, in microseconds since 1970."""
        return int(self.session.value("SELECT toUnixTimestamp64Micro(now64(6))"))

    def uuid(self) -> str:
        """Of the history."""
        name = literal(self.tables.history_name)
        sql = f"SELECT uuid FROM system.tables WHERE {self.here} AND name = {name}"
        return str(self.session.value(sql))

    def clauses(self) -> str:
        """The history's keys and settings as they are now; none if it is yet to be made."""
        table = table_named(self.session, self.target.database, self.tables.history_name)
        return table.clauses if table else ""

    def days(self) -> set[Day]:
        """Those with rows in the history. Reading system.parts would take a grant of its own."""
        if not self.history():
            return set()
        found = self.session.rows(
            f"SELECT toUInt32OrZero(_partition_id) FROM {self.tables.history} "
            "GROUP BY _partition_id"
        )
        return {day for (day,) in found}

    def sync(self, table: str) -> None:
        """A replica that lags would take a published day for a new one."""
        if self.replication.database_engine == "Replicated" and not self._dry_run:
            self.session.run(f"SYSTEM SYNC REPLICA {self.tables.sql(table)} LIGHTWEIGHT")
