"""What all sources have in common."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import MappingProxyType

from ..base.errors import Refusal
from ..base.words import named, quoted, shown
from ..clickhouse.session import Session
from ..clickhouse.sql import Settings
from ..clickhouse.types import Struct, Type, scalars

# In a source's query: the index of a row's file, and its number there, from 0.
FILE, ROW = "_zs_file", "_zs_row"

# An optional column: in each row, the number of rows that its day has in BigQuery.
DAY_ROWS = "zetasketch_day_rows"

_VIRTUAL_COLUMNS = {"_file", "_path", "_row_number", "_partition_id"}


def raw(index: int) -> str:
    """The name of a column in a source's query. Users' names appear only inside it."""
    return f"_zs_raw{index}"


@dataclass(frozen=True)
class Field:
    """A column of the source, or a field of one of its structs."""

    name: str
    type: Type
    expression: str  # over the table `t`
    guessable: tuple[str, ...] = ()  # the types that its text may stand for, by name
    path: tuple[str, ...] = ()  # through the structs that hold it
    has_own_name: bool = True  # otherwise its name is not the one that BigQuery has for it


@dataclass(frozen=True)
class Rule:
    """Refuses each row for which `broken` holds. `cause` is SQL for the cause and the remedy."""

    column: str
    broken: str
    cause: str


def flattened(path: tuple[str, ...], kind: Type, expression: str) -> Iterator[Field]:
    if not isinstance(kind, Struct):
        yield Field("_".join(path), kind, expression, path=path)
        return
    for place, (name, inner) in enumerate(kind.fields, 1):
        yield from flattened((*path, name), inner, f"tupleElement({expression}, {place})")


def by_name(fields: Sequence[Field]) -> dict[str, Field]:
    """Refuses what no table could hold."""
    if garbled := [field.name for field in fields if "\ufffd" in field.name]:
        raise Refusal(
            f"the name of the column {named(garbled)} is not UTF-8; rename it in the export"
        )
    counts = Counter(field.name for field in fields)
    if twice := [name for name, count in counts.items() if count > 1]:
        raise Refusal(
            f"the source has two columns named {named(twice)}, counting a STRUCT's fields as "
            "parent_field; rename one in the export"
        )
    for field in fields:
        if not field.name or field.name in _VIRTUAL_COLUMNS or field.name.startswith("_zs_"):
            raise Refusal(f"a column cannot be named {quoted(field.name)}; rename it in the export")
        for scalar in scalars(field.type):
            if not scalar.is_supported:
                raise Refusal(
                    f"column {quoted(field.name)} is of type {shown(scalar.bare)}, which cannot be "
                    "checked; export it as a STRING"
                )
    return {field.name: field for field in fields}


class Source(ABC):
    session: Session  # in which its query runs
    label: str
    contents: str  # such as "12 Parquet files"
    fields: dict[str, Field]
    file_sizes: Sequence[int] = ()
    parts: Sequence[str] = ()  # of a source that lies on several shards; FILE numbers them
    file_names: Sequence[str] = ()  # each from the folder that the user named on
    has_row_numbers = False
    settings_for_all_fields: Settings = MappingProxyType({})  # for a query that reads every one
    omits_nulls = False
    remedy_for_first_row = ""

    @property
    def columns(self) -> dict[str, Field]:
        """The fields that are to be stored."""
        return {name: field for name, field in self.fields.items() if name != DAY_ROWS}

    @property
    def has_day_rows(self) -> bool:
        return DAY_ROWS in self.fields

    @abstractmethod
    def select(self, names: Sequence[str], indexes: range | None = None) -> str:
        """A query for those fields as raw(0), raw(1) and so on, and for FILE and ROW."""

    def _select_from(self, table: str, names: Sequence[str]) -> str:
        """select() for a source that is one table, whose rows have no numbers."""
        columns = aliased([self.fields[name].expression for name in names])
        return f"SELECT {columns}0 AS {FILE}, 0 AS {ROW} FROM {table} AS t"

    def check_unchanged(self) -> None:  # noqa: B027 (a table is read as one snapshot)
        """Refuses a source that is no longer what it was when it was opened."""

    @abstractmethod
    def place(self, index: int, row: int) -> str:
        """Where a person finds a row."""

    @abstractmethod
    @contextmanager
    def reading(self) -> Iterator[None]:
        """Rewords a failure to read the source."""


def aliased(expressions: Sequence[str]) -> str:
    """The start of a source's list of columns."""
    return "".join(f"{expression} AS {raw(at)}, " for at, expression in enumerate(expressions))
