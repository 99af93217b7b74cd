"""A staging table, which is converted where it lies."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ..clickhouse.session import Session
from ..clickhouse.sql import identifier, literal, qualified
from ..clickhouse.types import parse_type, plain
from ..errors import QueryError, Refusal
from .base import FILE, ROW, Source, aliased, by_name, flattened


class StagingTable(Source):
    contents = "a staging table"

    def __init__(self, session: Session, database: str, table: str) -> None:
        self.session = session
        self.label = f"{database}.{table}"
        self._table = qualified(database, table)
        fields = []
        for column, declared, *_ in session.rows(f"DESCRIBE (SELECT * FROM {self._table})"):
            for field in flattened(
                (column,), plain(parse_type(declared)), f"t.{identifier(column)}"
            ):
                # The cast also keeps a LowCardinality column from sending other rows' values.
                cast = f"CAST({field.expression}, {literal(field.type)})"
                fields.append(replace(field, expression=cast))
        self.fields = by_name(fields)

    def select(self, names: Sequence[str], files: range | None = None) -> str:
        columns = aliased([self.fields[name].expression for name in names])
        return f"SELECT {columns}0 AS {FILE}, 0 AS {ROW} FROM {self._table} AS t"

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
                "a staging table is converted by the server, which lacks a function: "
                f"{error}. Run this release's `zetasketch-udf "
                "install --precision K` there, then SYSTEM RELOAD FUNCTIONS; or migrate the "
                "export's files, which needs nothing on the server"
            ) from None


def has_table(session: Session, database: str, table: str) -> bool:
    where = f"database = {literal(database)} AND name = {literal(table)}"
    return bool(session.rows(f"SELECT 1 FROM system.tables WHERE {where}"))
