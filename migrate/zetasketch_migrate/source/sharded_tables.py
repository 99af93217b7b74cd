"""A staging table on each of several shards. A row's place depends on its values and not on where
it was staged, so the rows are gathered into local files first, and go on as an export's do."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..base.errors import Refusal
from ..base.words import plural
from ..clickhouse.session import Session
from ..clickhouse.sql import literal
from .base import FILE, ROW, Source, aliased, raw
from .staging_table import StagingTable


class ShardedTables(Source):
    def __init__(
        self,
        local: Session,
        scratch: Path,
        tables: Sequence[StagingTable],
        wanted: Callable[[StagingTable], tuple[Sequence[str], str]],
    ) -> None:
        """`wanted` gives the names of a table's columns, and a query for them as raw(i)."""
        first = tables[0]
        self.session = local
        self.label = first.label
        self.contents = plural(len(tables), "staging table")
        self.fields = first.fields
        self.parts = [f"{table.label} on {table.session.place}" for table in tables]
        self._files: dict[int, str] = {}
        folder = Path(tempfile.mkdtemp(dir=scratch))
        seen: dict[str, str] = {}
        for index, table in enumerate(tables):
            if table.fields != first.fields or not table.table.engine.endswith("MergeTree"):
                raise Refusal(
                    f"{self.parts[index]} must be a MergeTree of the shard's own rows, with the "
                    "same columns on every shard"
                )
            self._names, select = wanted(table)
            columns = ", ".join(map(raw, range(len(self._names))))
            file = folder / str(index)
            table.session.using({"max_block_size": 2048}).save(
                f"SELECT {columns} FROM ({select})", file
            )
            if not file.stat().st_size:
                continue
            self._files[index] = f"file({literal(file)}, Native)"
            digest = local.value(
                f"SELECT sum(cityHash64(toString(tuple(*)))) FROM {self._files[index]}"
            )
            if seen.setdefault(digest, self.parts[index]) != self.parts[index]:
                raise Refusal(
                    f"{self.parts[index]} has the same rows as {seen[digest]}, and they would "
                    "count twice; stage each row on one shard only"
                )
        if not self._files:
            raise Refusal(f"{self.label} has no rows for the chosen days")

    def select(self, names: Sequence[str], indexes: range | None = None) -> str:
        columns = aliased([f"t.{raw(self._names.index(name))}" for name in names])
        return " UNION ALL ".join(
            f"SELECT {columns}toUInt32({index}) AS {FILE}, 0 AS {ROW} FROM {file} AS t"
            for index, file in self._files.items()
            if indexes is None or index in indexes
        )

    def place(self, index: int, row: int) -> str:
        return self.parts[index]

    @contextmanager
    def reading(self) -> Iterator[None]:
        yield
