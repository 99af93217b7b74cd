"""A plan: a source, a table's name, and the choices that are not left to the run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..clickhouse.types import Type
from .days import Day
from .events import DEFAULT_TOLERANCE, Expressions
from .rollup import Rollup

VERSION = 1
BUCKET_SCHEMES = ("s3://", "gs://")
PRECISIONS = range(4, 21)
VALUE_TYPES = ("INT64", "STRING", "NUMERIC", "BIGNUMERIC")


@dataclass(frozen=True)
class CsvOptions:
    """What is not given is found from the files."""

    delimiter: str | None = None
    header: bool | None = None
    names: tuple[str, ...] | None = None  # for files with no header


def parse_delimiter(text: str) -> str:
    character = "\t" if text in ("tab", r"\t") else text
    if len(character) != 1 or not character.isascii() or character in '"\r\n':
        raise ValueError("expected one character, or 'tab'")
    return character


@dataclass(frozen=True)
class Pin:
    """A column has a type, or else it holds sketches."""

    type: Type | None = None
    sketch: bool = False
    precision: int | None = None
    value_type: str | None = None


@dataclass(frozen=True)
class EventsPlan:
    table: str
    cut_over: Day
    expressions: Expressions
    has_feed: bool = True
    tolerance: float = DEFAULT_TOLERANCE


@dataclass(frozen=True)
class Plan:
    table: str = ""
    paths: tuple[str, ...] = ()
    staging_table: str | None = None
    csv: CsvOptions = field(default_factory=CsvOptions)
    is_complete: bool = False  # the user knows that the source never has only a part of a day
    time_zone: str | None = None
    day: str | None = None  # '' for no day column
    order_by: tuple[str, ...] | None = None
    columns: Mapping[str, Pin] = field(default_factory=dict)  # all of the source's, or none
    events: EventsPlan | None = None
    rollups: Mapping[str, Rollup] = field(default_factory=dict)

    @property
    def has_source(self) -> bool:
        return bool(self.paths or self.staging_table)

    def pin(self, column: str) -> Pin:
        return self.columns.get(column, Pin())
