"""A roll-up, and the columns of its view."""

from dataclasses import dataclass, replace

from ..base.errors import Refusal
from ..base.words import named, quoted
from ..clickhouse.types import Scalar
from .events import Events
from .layout import Column, Layout, ValueColumn


@dataclass(frozen=True)
class Rollup:
    """`by` and `sums` name columns of the table."""

    by: tuple[str, ...]
    sums: tuple[str, ...]
    # Release 2.0 gave the date of a time column the name of that column.
    keeps_time_name: bool = False

    def of_table(self, layout: Layout) -> "Rollup":
        """A plan may name the date of a time column as the view does."""
        date = f"{layout.day}_date"
        if not layout.day or not layout.has_times or date in layout.names:
            return self
        return replace(self, by=tuple(layout.day if key == date else key for key in self.by))

    def shown_name(self, column: str, layout: Layout) -> str:
        is_date_of_time = column == layout.day and layout.has_times
        return f"{column}_date" if is_date_of_time and not self.keeps_time_name else column

    def layout(self, table: Layout) -> Layout:
        """Of its view, in which a day that is a time has become a date."""
        keys: list[Column] = [
            ValueColumn(self.shown_name(name, table), Scalar("Date32"))
            if name == table.day and table.has_times
            else table.value_column(name)
            for name in self.by
        ]
        columns = (*keys, *table.states, *map(table.value_column, self.sums))
        day = self.shown_name(table.day, table) if table.day and table.day in self.by else None
        return Layout(columns, day, ())

    def check(self, name: str, layout: Layout, events: Events | None) -> None:
        keys = list(events.sql.keys) if events else [column.name for column in layout.values]
        sums = list(events.sql.sums) if events else [c.name for c in layout.values if c.is_number]
        for key, given, allowed in (("by", self.by, keys), ("sums", self.sums, sums)):
            if wrong := [
                n for n in given if n not in allowed or [*self.by, *self.sums].count(n) > 1
            ]:
                raise Refusal(
                    f"the roll-up {quoted(name)} cannot have {named(wrong)} in `{key}`, which "
                    f"takes each of {named(allowed)} once"
                )
        names = self.layout(layout).names
        if twice := {own for own in names if names.count(own) > 1}:
            raise Refusal(
                f"the roll-up {quoted(name)} would have two columns named {named(twice)}, since "
                "that is its name for the date of the day column; leave one out"
            )
