"""A staging table, which is converted where it lies."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ..clickhouse.session import Session
from ..clickhouse.sql import literal, qualified
from ..errors import QueryError, Refusal
from .base import FILE, ROW, Source, aliased, by_name
from .reader import described_columns, fields_of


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


class StagingTable(Source):
    contents = "a staging table"

    def __init__(self, session: Session, table: Table) -> None:
        self.session = session
        self.table = table
        self.label = f"{table.database}.{table.name}"
        # A replica that lags would give part of a day, and agree with itself about it.
        if table.engine.startswith("Shared"):
            self.session = session.using({"select_sequential_consistency": 1})
        elif table.is_replicated:
            session.run(f"SYSTEM SYNC REPLICA {table.sql} LIGHTWEIGHT")
        columns = described_columns(session.rows(f"DESCRIBE (SELECT * FROM {table.sql})"))
        # The cast also keeps a LowCardinality column from sending other rows' values.
        fields = [
            replace(field, expression=f"CAST({field.expression}, {literal(field.type)})")
            for field in fields_of(columns, ())
        ]
        self.fields = by_name(fields)

    def select(self, names: Sequence[str], files: range | None = None) -> str:
        columns = aliased([self.fields[name].expression for name in names])
        return f"SELECT {columns}0 AS {FILE}, 0 AS {ROW} FROM {self.table.sql} AS t"

    def place(self, file: int, row: int) -> str:
        return self.label

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except QueryError as error:
            if error.name != "UNKNOWN_FUNCTION":
                raise
            raise Refusal(
                f"a staging table is converted by the server, which lacks a function: {error}. Run "
                "this release's `zetasketch-udf install --precision K` there, then SYSTEM RELOAD "
                "FUNCTIONS; or migrate the export's files, which needs nothing on the server"
            ) from None
