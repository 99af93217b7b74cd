"""Any table of a server, as its catalogue describes it."""

import re
from dataclasses import dataclass

from .session import Session
from .sql import literal, qualified


@dataclass(frozen=True)
class Table:
    database: str
    name: str
    engine: str
    clauses: str  # all that follows the engine and its arguments: keys, TTL and settings

    @property
    def sql(self) -> str:
        return qualified(self.database, self.name)

    @property
    def has_ttl(self) -> bool:
        return " TTL " in f" {self.clauses}"

    @property
    def is_replicated(self) -> bool:
        return self.engine.startswith(("Replicated", "Shared"))

    @property
    def keeps_every_row(self) -> bool:
        return self.engine in ("MergeTree", "ReplicatedMergeTree", "SharedMergeTree")


def table_named(session: Session, database: str, name: str) -> Table | None:
    for engine, whole in session.rows(
        "SELECT engine, engine_full FROM system.tables "
        f"WHERE database = {literal(database)} AND name = {literal(name)}"
    ):
        return Table(database, name, engine, clauses_of(whole))
    return None


def clauses_of(engine_full: str) -> str:
    """The arguments of a replicated engine that keeps every row are two strings."""
    return re.sub(r"^\w+(\(('(\\.|[^'\\])*'(, )?)*\))? ?", "", engine_full)


def find_table(session: Session, database: str, name: str) -> Table | None:
    """`name` is in the database, or has another's name and a dot before it."""
    return table_named(session, database, name) or table_named(session, *name.partition(".")[::2])
