"""Any table of a server, as its catalogue describes it."""

import re
from dataclasses import dataclass

from .session import Session
from .sql import literal, qualified

_TOKEN = r"`(?:[^`\\]|\\.)*`|'(?:[^'\\]|\\.)*'|\w+|."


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
    def deleting_ttls(self) -> list[str]:
        """The expressions of its TTL that remove rows, and do not only move or recompress them."""
        rules: list[str] = []
        in_ttl, depth = False, 0
        for token in re.findall(_TOKEN, self.clauses):
            depth += (token in "([") - (token in ")]")
            if not depth and token in ("TTL", "SETTINGS"):
                in_ttl = token == "TTL"
            if in_ttl and not depth and token in ("TTL", ","):
                rules.append("")
            elif in_ttl:
                rules[-1] += token
        # The keys and assignments of a GROUP BY are parted by commas too, but add no interval.
        grouping = next((at for at, rule in enumerate(rules) if " GROUP BY " in rule), len(rules))
        return [
            re.split(r" (?:DELETE|WHERE|GROUP BY)\b", rule)[0].strip()
            for at, rule in enumerate(rules)
            if not re.search(r" (TO DISK|TO VOLUME|RECOMPRESS) ", rule)
            and (at <= grouping or "toInterval" in rule)
        ]

    @property
    def is_replicated(self) -> bool:
        return self.engine.startswith(("Replicated", "Shared"))

    @property
    def keeps_every_row(self) -> bool:
        return self.engine in ("MergeTree", "ReplicatedMergeTree", "SharedMergeTree")


def caught_up(session: Session, table: Table) -> Session:
    """A replica that lags would give part of a day, and agree with itself about it."""
    if table.engine.startswith("Shared"):
        return session.using({"select_sequential_consistency": 1})
    if table.is_replicated:
        session.run(f"SYSTEM SYNC REPLICA {table.sql} LIGHTWEIGHT")
    return session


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
