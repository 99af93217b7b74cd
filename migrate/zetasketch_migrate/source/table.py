"""A staging table, which is converted where it lies."""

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
    has_ttl: bool

    @property
    def sql(self) -> str:
        return qualified(self.database, self.name)

    @property
    def keeps_every_row(self) -> bool:
        return self.engine in ("MergeTree", "ReplicatedMergeTree", "SharedMergeTree")


def find_table(session: Session, database: str, name: str) -> Table | None:
    """`name` is in the database, or has another's name and a dot before it."""
    for where in ((database, name), name.partition(".")[::2]):
        for engine, has_ttl in session.rows(
            "SELECT engine, position(engine_full, ' TTL ') > 0 FROM system.tables "
            f"WHERE database = {literal(where[0])} AND name = {literal(where[1])}"
        ):
            return Table(where[0], where[1], engine, bool(has_ttl))
    return None


class StagingTable(Source):
    contents = "a staging table"

    def __init__(self, session: Session, table: Table) -> None:
        self.session = session
        self.table = table
        self.label = f"{table.database}.{table.name}"
        if table.engine.startswith(("Replicated", "Shared")):
            # A replica that lags would give part of a day, and agree with itself about it.
            session.run(f"SYSTEM SYNC REPLICA {table.sql}")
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
