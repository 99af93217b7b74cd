"""What the readers of the formats have in common."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from types import MappingProxyType

from ..base.errors import Refusal
from ..base.words import named
from ..clickhouse.session import Session
from ..clickhouse.sql import Settings, identifier
from ..clickhouse.types import STRING, Struct, parse_type, plain
from . import limits
from .base import FILE, ROW, Field, flattened
from .files import ExportFile
from .stores import Store

# In order of preference, the types that text may turn out to be.
ANY_TYPE = ("Int64", "Bool", "Date32", "DateTime64", "NUMERIC", "Float64", "BIGNUMERIC")


class Reader:
    """Finds the columns of the files, and refuses files that disagree on them."""

    session: Session
    files: Sequence[ExportFile]
    input_format: str
    fields: list[Field]
    structures: dict[int, str]  # by file; they differ in the order of columns at most
    unit = "row"
    settings_for_all_fields: Settings = MappingProxyType({})  # for a query that reads every one
    remedy_for_first_row = ""

    @cached_property
    def _names(self) -> dict[int, str]:
        return {file.index: file.stored.name for file in self.files}

    def place(self, index: int, row: int) -> str:
        return f"{self._names[index]}, {self.unit} {row + 1}"

    def row_filter(self) -> str:
        """Leaves out what is not a row of the table."""
        return "1"

    def select(self, columns: str, files: Sequence[ExportFile]) -> str:
        """`columns` are over the table t and FILE, and end in a comma."""
        return read(self.input_format, self.structures, columns, files, self.row_filter())


def read(
    input_format: str,
    structures: dict[int, str],
    columns: str,
    files: Sequence[ExportFile],
    condition: str = "1",
) -> str:
    """One table function for all the files that are read alike."""
    groups: dict[tuple[Store, str], list[ExportFile]] = defaultdict(list)
    for file in files:
        arguments = file.arguments(input_format, structures[file.index])
        groups[file.stored.store, arguments].append(file)
    selects = []
    for (store, arguments), group in groups.items():
        reading = store.many({file.index: file.stored for file in group}, arguments)
        selects.append(
            f"SELECT {columns}{reading.index} AS {FILE}, assumeNotNull(t._row_number) AS {ROW} "
            f"FROM {reading.table} AS t WHERE {reading.condition} AND {condition}"
        )
    return " UNION ALL ".join(selects)


def described_columns(place: str, described: Sequence[Sequence[str]]) -> Struct:
    """From the rows of a DESCRIBE, in the types that the migrated table has for them."""
    limits.check_columns(place, len(described))
    for _, kind, *_ in described:
        depth = max(accumulate((letter == "(") - (letter == ")") for letter in kind))
        limits.check_depth(place, depth - 1)  # the last is a Nullable
    return Struct(tuple((name, plain(parse_type(kind))) for name, kind, *_ in described))


def fields_of(columns: Struct, guessable: tuple[str, ...]) -> Iterator[Field]:
    for column, declared in columns.fields:
        for field in flattened((column,), declared, f"t.{identifier(column)}"):
            yield replace(field, guessable=guessable) if field.type == STRING else field


def check_same_names(
    files: Sequence[ExportFile], names: Sequence[Sequence[str]], hint: str
) -> None:
    for file, own in zip(files, names, strict=True):
        if sorted(own) != sorted(names[0]):
            raise Refusal(
                f"{file.stored.name} has the columns {named(own)}, but {files[0].stored.name} has "
                f"{named(names[0])}; export all files from one query{hint}"
            )
