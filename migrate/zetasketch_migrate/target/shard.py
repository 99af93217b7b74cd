"""The table that holds the migrated rows on one server, and the checks that it is ours to write."""

import re
from functools import cached_property
from typing import Any

from ..base.errors import Refusal
from ..base.words import named, quoted
from ..clickhouse.context import Target
from ..clickhouse.sql import Settings, identifier, literal
from ..clickhouse.tables import table_named
from ..clickhouse.types import parse_type
from ..model.days import Day
from ..model.layout import Layout
from .replication import replication_of
from .tables import Tables, read_comment

GRANTS = "SELECT, INSERT, CREATE TABLE, DROP TABLE, ALTER DELETE, ALTER SETTINGS"
ENGINE_GRANTS = "TABLE ENGINE ON MergeTree"

# batches.py has the reason for the first three.
SETTINGS: Settings = {
    "min_insert_block_size_rows": 0,
    "min_insert_block_size_bytes": 0,
    "optimize_on_insert": 0,
    "max_partitions_per_insert_block": 0,
    # Equal blocks are equal rows, and an INSERT is done when it returns.
    "insert_deduplicate": 0,
    "deduplicate_insert": "disable",
    "async_insert": 0,
    "max_table_size_to_drop": 0,
    "max_partition_size_to_drop": 0,
}


class Shard:
    def __init__(self, target: Target, name: str) -> None:
        self.target = target
        self.notice_database()
        self.tables = Tables(target.database, name, self.replication.engine("MergeTree"))
        self._here = f"database = {literal(target.database)}"
        self._itself = f"{self._here} AND name = {literal(self.tables.history_name)}"

    def notice_database(self) -> None:
        """Call it again once the database is made, which ClickHouse Cloud makes a Shared one."""
        self.replication = replication_of(self.target)
        self.session = self.target.session.using({**SETTINGS, **self.replication.settings})

    def comments(self, condition: str) -> dict[str, str]:
        """Of the database's tables, by name."""
        sql = f"SELECT name, comment FROM system.tables WHERE {self._here} AND {condition}"
        return dict(self.session.rows(sql))

    def owned(self, name: str, role: str) -> dict[str, Any] | None:
        """What a table's comment says; None if there is no such table. Refuses someone else's."""
        for text in self.comments(f"name = {literal(name)}").values():
            facts = read_comment(name, text, role)
            if not facts or facts["of"] != self.tables.name:
                raise Refusal(
                    f"{quoted(name)} exists in {self.target.label}, and this command did not make "
                    f"it for {quoted(self.tables.name)}; choose another name, or rename it"
                )
            return facts
        return None

    def facts(self) -> dict[str, Any] | None:
        return self.owned(self.tables.history_name, "history")

    def check_columns(self, layout: Layout) -> None:
        """Publishing a day would blank a column that someone has added."""
        columns = self.session.rows(
            f"SELECT name, type FROM system.columns WHERE {self._here} "
            f"AND table = {literal(self.tables.history_name)} "
            "AND default_kind NOT IN ('ALIAS', 'MATERIALIZED')"
        )
        now = {(name, parse_type(declared)) for name, declared in columns}
        made = {(column.name, parse_type(column.declared)) for column in layout.columns}
        if now != made:
            raise Refusal(
                f"{quoted(self.tables.history_name)} was altered in "
                f"{named(sorted({name for name, _ in now ^ made}))}; undo that, or use another "
                "--table. ALIAS and MATERIALIZED columns may be added"
            )

    def uuid(self) -> str:
        return str(self.session.value(f"SELECT uuid FROM system.tables WHERE {self._itself}"))

    def clauses(self) -> str:
        """Its keys and settings as they are now; none if it is yet to be made."""
        table = table_named(self.session, self.target.database, self.tables.history_name)
        return table.clauses if table else ""

    def days(self) -> set[Day]:
        """Reading system.parts would take a grant of its own."""
        if not self.facts():
            return set()
        found = self.session.rows(
            f"SELECT toUInt32OrZero(_partition_id) FROM {self.tables.history} "
            "GROUP BY _partition_id"
        )
        return {day for (day,) in found}

    def sync(self) -> None:
        """A replica that lags would take a published day for a new one."""
        if self.replication.database_engine == "Replicated":
            self.session.run(f"SYSTEM SYNC REPLICA {self.tables.history} LIGHTWEIGHT")

    @cached_property
    def _can_check_grants(self) -> bool:
        version = self.session.value("SELECT version()")
        return tuple(map(int, re.findall(r"\d+", version))) >= (24, 12)

    def is_granted(self, grants: str) -> bool | None:
        """None if the server is too old to say."""
        if not self._can_check_grants:
            return None
        return b"1" in self.session.fetch(f"CHECK GRANT {grants}", "")

    def need_grants(self, in_database: str, elsewhere: str = "") -> None:
        """An older server refuses the first statement that needs them."""
        grants = f"{in_database} ON {identifier(self.target.database)}.*, {elsewhere}".strip(", ")
        if self.is_granted(grants) is False:
            raise Refusal(f"the user lacks a grant in {self.target.label}; {self.ask_for(grants)}")

    def ask_for(self, grants: str) -> str:
        return (
            f"ask for: GRANT {grants} TO {identifier(self.session.value('SELECT currentUser()'))}"
        )

    def check_writable(self) -> None:
        """What would fail, or go wrong, only once days are being published."""
        syncs = ", SYSTEM SYNC REPLICA" * (self.replication.database_engine == "Replicated")
        self.need_grants(GRANTS + syncs, ENGINE_GRANTS.replace("MergeTree", self.tables.engine))
        name = quoted(self.tables.history_name)
        for engine, readers in self.session.rows(
            f"SELECT engine, dependencies_table FROM system.tables WHERE {self._itself}"
        ):
            if engine.startswith("Replicated") and not self.replication.is_on:
                raise Refusal(
                    f"{name} is a {engine} outside a Replicated database, where runs on two "
                    "replicas cannot see each other; migrate into a Replicated database"
                )
            if readers:
                raise Refusal(
                    f"the materialized view {named(readers)} reads {name}, and would miss the new "
                    "days, which are not INSERTed; use a plan's roll-up or a refreshable view"
                )

    def check_replaceable(self) -> None:
        """Rows that a view wrote exist nowhere in the source."""
        spelled = "replaceAll(create_table_query, '`', '')"
        into = literal(f" TO {self.target.database}.{self.tables.history_name} ")
        for (view,) in self.session.rows(
            "SELECT name FROM system.tables "
            f"WHERE engine = 'MaterializedView' AND position({spelled}, {into}) > 0"
        ):
            raise Refusal(
                f"the materialized view {quoted(view)} writes to "
                f"{quoted(self.tables.history_name)}, and --replace would erase its rows; "
                "count new events with a plan's [events], which gives them a table of their own"
            )
