"""How new events are counted: the value that the live table's comment keeps."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from ..base.errors import Refusal
from ..base.words import quoted, shown
from ..clickhouse.types import Scalar, Type, plain
from .days import Day
from .layout import ValueColumn

DEFAULT_TOLERANCE = 0.01


@dataclass(frozen=True)
class Expressions:
    """SQL over the events table. `keys`, `ids` and `sums` have one expression for each column."""

    where: str
    keys: Mapping[str, str]
    ids: Mapping[str, str]
    sums: Mapping[str, str]

    def by_plan_key(self) -> dict[str, str]:
        parts = {"keys": self.keys, "ids": self.ids, "sums": self.sums}
        return {"where": self.where} | {
            f"{part}.{name}": sql for part, own in parts.items() for name, sql in own.items()
        }


@dataclass(frozen=True)
class Events:
    database: str
    table: str
    cut_over: Day
    written: Expressions  # as in the plan
    sql: Expressions  # the same, in the types of the live table
    has_feed: bool = True
    tolerance: float = DEFAULT_TOLERANCE
    time_zone: str | None = None
    # The days whose rows in the live table were not all counted with these expressions.
    miscounted: frozenset[Day] = frozenset()
    # The days of which the events table had lost events when the expressions last changed.
    lost: frozenset[Day] = frozenset()
    # A change has begun, so the feed may still run the earlier expressions.
    is_changing: bool = False

    @property
    def digest(self) -> str:
        """A recounted day keeps this, to show which expressions counted it."""
        text = json.dumps([self.table, asdict(self.written)], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]


def sum_type(column: ValueColumn) -> Scalar:
    """The type that the live table sums the column in."""
    match column.type:
        case Scalar(name="Decimal", arguments=(digits, scale)):
            return Scalar("Decimal", ("38" if int(digits) <= 38 else "76", scale), nullable=False)
        case Scalar(is_integer=True):
            return Scalar("Int64", nullable=False)
        case Scalar(is_number=True):
            return Scalar("Float64", nullable=False)
    raise Refusal(f"{quoted(column.name)} is {shown(column.declared)}, which cannot be summed")


def shown_sum_type(column: ValueColumn) -> Type:
    """The type in which a view shows the sums of both the history and the events."""
    kind = column.type
    is_wide = isinstance(kind, Scalar) and kind.name.endswith(("UInt64", "Int128", "Int256"))
    return plain(kind if is_wide else sum_type(column))
