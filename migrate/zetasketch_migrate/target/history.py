"""The table that holds the migrated rows, and the checks that it is ours to write."""

import re

from ..clickhouse.sql import Settings, identifier, literal, literals
from ..clickhouse.types import parse_type
from ..days import Day
from ..errors import Refusal
from ..plan.layout import Layout
from ..words import named, quoted
from ..workplace import Target
from .tables import Tables, read_comment

GRANTS = "SELECT, INSERT, CREATE TABLE, DROP TABLE, ALTER DELETE, ALTER SETTINGS"
ENGINE_GRANTS = "TABLE ENGINE ON MergeTree"

# Section "Writing states" of docs/architecture.md has the reasons for the first three.
SETTINGS: Settings = {
    "min_insert_block_size_rows": 0,
    "min_insert_block_size_bytes": 0,
    "optimize_on_insert": 0,
    "max_partitions_per_insert_block": 0,
    # Equal blocks are equal rows, and an INSERT is done when it returns.
    "insert_deduplicate": 0,
    "async_insert": 0,
    "max_table_size_to_drop": 0,
    "max_partition_size_to_drop": 0,
}


class History:
    def __init__(self, target: Target, name: str) -> None:
        self.target = target
        self.session = target.session.using(SETTINGS)
        self.tables = Tables(target.database, name)
        self._here = f"database = {literal(target.database)}"

    def comments(self, condition: str) -> dict[str, str]:
        """Of the database's tables, by name."""
        sql = f"SELECT name, comment FROM system.tables WHERE {self._here} AND {condition}"
        return dict(self.session.rows(sql))

    def layout(self) -> Layout | None:
        """None if there is no history yet. Refuses a name that someone else's table has."""
        roles = {self.tables.name: "view", self.tables.history_name: "history"}
        found = {}
        for name, text in self.comments(f"name IN ({literals(roles)})").items():
            if not (facts := read_comment(name, text, roles[name])):
                raise Refusal(
                    f"{quoted(name)} exists in {self.target.label}, and this command did not make "
                    "it; choose another --table, or rename it"
                )
            found[roles[name]] = facts
        if "history" not in found:
            return None
        layout = Layout.from_stored(found["history"])
        self._check_columns(layout)
        return layout

    def _check_columns(self, layout: Layout) -> None:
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

    def days(self) -> set[Day]:
        found = self.session.rows(
            f"SELECT DISTINCT toUInt32OrZero(partition_id) FROM system.parts WHERE {self._here} "
            f"AND table = {literal(self.tables.history_name)} AND active"
        )
        return {day for (day,) in found}

    def _database_engine(self) -> str | None:
        name = literal(self.target.database)
        found = self.session.rows(f"SELECT engine FROM system.databases WHERE name = {name}")
        return str(found[0][0]) if found else None

    def check_writable(self) -> None:
        """What would fail, or go wrong, only once days are being published."""
        if self._database_engine() == "Replicated":
            raise Refusal(
                f"{quoted(self.target.database)} is a Replicated database, where the table's rows "
                "would lie on one replica only; use an Atomic database"
            )
        version = tuple(map(int, re.findall(r"\d+", self.session.value("SELECT version()"))))
        grants = f"{GRANTS} ON {identifier(self.target.database)}.*, {ENGINE_GRANTS}"
        if version >= (24, 12) and b"1" not in self.session.fetch(f"CHECK GRANT {grants}", ""):
            raise Refusal(
                f"the user lacks a grant in {self.target.label}; ask for: GRANT {grants} TO "
                f"{identifier(self.session.value('SELECT currentUser()'))}"
            )
        name = literal(self.tables.history_name)
        for (readers,) in self.session.rows(
            f"SELECT dependencies_table FROM system.tables WHERE {self._here} AND name = {name} "
            "AND notEmpty(dependencies_table)"
        ):
            raise Refusal(
                f"the materialized view {named(readers)} reads {quoted(self.tables.history_name)}, "
                "and would miss the new days, which are not INSERTed; use a projection or a "
                "refreshable view in its place"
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
                f"{quoted(self.tables.history_name)}, and --replace would erase its rows; give new "
                "events a table of their own"
            )

    def _table_creation(self, layout: Layout) -> list[str]:
        if self.layout():
            return []
        database = [] if self._database_engine() else [self.tables.create_database()]
        return [*database, self.tables.create_history(layout)]

    def _view_creation(self, layout: Layout) -> list[str]:
        view = self.tables.view(layout)
        comment = self.comments(f"name = {literal(view.name)}").get(view.name, "")
        facts = read_comment(view.name, comment, "view") or {}
        return [] if facts.get("digest") == view.digest else [view.create()]

    def creation(self, layout: Layout) -> list[str]:
        """The statements that make whatever is missing."""
        return self._table_creation(layout) + self._view_creation(layout)

    def create(self, layout: Layout) -> None:
        for statement in self._table_creation(layout):
            self.session.run(statement)
        if self.layout() != layout:
            raise Refusal(
                f"another run has just made {quoted(self.tables.name)}, with another layout; run "
                "again to follow it"
            )
        for statement in self._view_creation(layout):
            self.session.run(statement)
