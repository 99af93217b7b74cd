"""A Delta or an Iceberg table. Its folder also holds files that were overwritten, so only its log
says which rows it has. ClickHouse's own readers follow that."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..base.errors import QueryError, Refusal
from ..clickhouse.session import Session
from .base import Source, by_name
from .reader import described_columns, fields_of
from .stores import Disk, StoredFile, check_unchanged
from .typed_reader import SETTINGS

# By the name of ClickHouse's reader: the table's kind, and where in its folder the log lies.
_LAKES = {
    "deltaLake": ("Delta", "_delta_log/*.json"),
    "iceberg": ("Iceberg", "metadata/*.metadata.json"),
}


class LakeTable(Source):
    """Each query reads one version of the table, and a day is published only if two agree."""

    def __init__(
        self, session: Session, label: str, lake: str, listed: Sequence[StoredFile]
    ) -> None:
        self.session = session.using(SETTINGS)
        self.label = label
        self.contents = f"{_LAKES[lake][0]} table"
        self.file_sizes = [sum(file.size for file in listed)]
        self._listed = listed
        self._table = listed[0].store.lake_table(lake, listed[0].root)
        with self.reading():
            columns = described_columns(label, self.session.rows(f"DESCRIBE {self._table}"))
        self.fields = by_name(list(fields_of(columns, ())))

    def select(self, names: Sequence[str], indexes: range | None = None) -> str:
        return self._select_from(self._table, names)

    def check_unchanged(self) -> None:
        check_unchanged(self.session, self._listed)

    def place(self, index: int, row: int) -> str:
        return self.label

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except QueryError as error:
            self.check_unchanged()
            raise QueryError(f"while reading {self.label}: {error}", error.name) from None


def lake_of(listed: Sequence[StoredFile]) -> str | None:
    """The reader for the table that the files make up. Refuses files that are a part of one."""
    folders = {Path(file.path).parent for file in listed if isinstance(file.store, Disk)}
    around = {own for folder in folders for own in (folder, *folder.parents)}
    for lake, (kind, log) in _LAKES.items():
        pattern = re.escape(log).replace(r"\*", "[^/]*")
        tables = {
            found[1] for file in listed if (found := re.fullmatch(f"(.*)/{pattern}", file.path))
        }
        if len(tables) == 1 and {file.root for file in listed} == tables:
            return lake
        if tables := tables | {str(folder) for folder in around if any(folder.glob(log))}:
            raise Refusal(
                f"{min(tables)} is a table in the {kind} format, whose files alone may hold rows "
                "that were overwritten; name that folder, and nothing else"
            )
    return None
