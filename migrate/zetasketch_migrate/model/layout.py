"""The layout of a migrated table: every choice that the run which creates it makes for good."""

from dataclasses import asdict, dataclass
from typing import Any

from ..base.binary import STATE_PRECISIONS
from ..clickhouse.sql import identifier, literal
from ..clickhouse.types import Scalar, Type, parse_type


@dataclass(frozen=True)
class ValueColumn:
    name: str
    type: Type
    blank: bool = False  # it is text only because it held nothing, so sketches must not slip in

    @property
    def declared(self) -> str:
        return str(self.type)

    @property
    def is_number(self) -> bool:
        return isinstance(self.type, Scalar) and self.type.is_number

    @property
    def is_float(self) -> bool:
        return isinstance(self.type, Scalar) and self.type.name.startswith("Float")

    @property
    def is_metric(self) -> bool:
        """A guess, which decides only the default order of rows, and the sums in a report."""
        return self.is_number and self.name.lower().rpartition("_")[2] != "id"


@dataclass(frozen=True)
class SketchColumn:
    name: str
    precision: int
    value_type: str  # '' if its sketches record none

    @property
    def has_states(self) -> bool:
        """Otherwise its precision is too low for a state, and it keeps the sketches."""
        return self.precision in STATE_PRECISIONS

    @property
    def k(self) -> int:
        """The K to call functions with."""
        return max(self.precision, STATE_PRECISIONS[0])

    @property
    def declared(self) -> str:
        state = f"AggregateFunction(uniqCombined64({self.k}), UInt64)"
        return state if self.has_states else "Nullable(String)"


Column = ValueColumn | SketchColumn


@dataclass(frozen=True)
class Layout:
    columns: tuple[Column, ...]
    day: str | None
    order_by: tuple[str, ...]
    time_zone: str | None = None  # in which a day that is a time begins; None for UTC

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def sketches(self) -> list[SketchColumn]:
        return [column for column in self.columns if isinstance(column, SketchColumn)]

    @property
    def states(self) -> list[SketchColumn]:
        return [column for column in self.sketches if column.has_states]

    @property
    def values(self) -> list[ValueColumn]:
        return [column for column in self.columns if isinstance(column, ValueColumn)]

    def value_column(self, name: str) -> ValueColumn:
        return next(column for column in self.values if column.name == name)

    @property
    def has_times(self) -> bool:
        """Whether the day column holds times."""
        return bool(self.day_type and self.day_type.is_time)

    def _in_zone(self, time: str) -> str:
        return f"{time}, {literal(self.time_zone)}" if self.time_zone else time

    def date_of(self, value: str) -> str:
        """SQL for a value of the day column as a roll-up has it."""
        return f"toDate32({self._in_zone(value)})" if self.has_times else value

    @property
    def day_type(self) -> Scalar | None:
        for column in self.columns:
            if isinstance(column, ValueColumn) and column.name == self.day:
                return column.type if isinstance(column.type, Scalar) else None
        return None

    def index(self, name: str) -> int:
        return self.names.index(name)

    def day_of(self, value: str) -> str:
        """SQL for the Day of a value of the day column. It is the tables' partition key too."""
        kind = self.day_type
        if kind is None:
            return "0"
        if kind.is_date or kind.is_time:
            return f"ifNull(toYYYYMMDD({self._in_zone(value)}), 0)"
        if kind.is_integer:
            return f"toUInt32(ifNull({value}, 0))"
        return f"toUInt32OrZero(replaceAll(ifNull({value}, ''), '-', ''))"

    @property
    def day_of_row(self) -> str:
        """SQL for the Day of a row of `t`, which has this layout's columns."""
        return self.day_of(f"t.{identifier(self.day or '')}")

    def stored(self) -> dict[str, Any]:
        """As a table's comment keeps it."""
        columns = [
            asdict(column)
            if isinstance(column, SketchColumn)
            else {"name": column.name, "type": column.declared, "blank": column.blank}
            for column in self.columns
        ]
        return {
            "day": self.day,
            "order_by": self.order_by,
            "columns": columns,
            "time_zone": self.time_zone,
        }

    @staticmethod
    def from_stored(stored: dict[str, Any]) -> "Layout":
        columns = tuple(
            ValueColumn(column["name"], parse_type(column["type"]), column["blank"])
            if "type" in column
            else SketchColumn(**column)
            for column in stored["columns"]
        )
        return Layout(columns, stored["day"], tuple(stored["order_by"]), stored["time_zone"])
