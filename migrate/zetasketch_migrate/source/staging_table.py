"""A staging table, which is converted where it lies."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ..base.errors import QueryError, Refusal
from ..clickhouse.session import Session
from ..clickhouse.sql import literal
from ..clickhouse.tables import Table, caught_up
from .base import Source, by_name
from .reader import described_columns, fields_of


class StagingTable(Source):
    contents = "a staging table"

    def __init__(self, session: Session, table: Table) -> None:
        self.session = caught_up(session, table)
        self.table = table
        self.label = f"{table.database}.{table.name}"
        columns = described_columns(
            self.label, session.rows(f"DESCRIBE (SELECT * FROM {table.sql})")
        )
        # The cast also keeps a LowCardinality column from sending other rows' values.
        fields = [
            replace(field, expression=f"CAST({field.expression}, {literal(field.type)})")
            for field in fields_of(columns, ())
        ]
        self.fields = by_name(fields)

    def select(self, names: Sequence[str], indexes: range | None = None) -> str:
        return self._select_from(self.table.sql, names)

    def place(self, index: int, row: int) -> str:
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
