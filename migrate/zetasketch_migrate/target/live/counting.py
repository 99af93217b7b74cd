"""The query that counts events into the table's columns, for the feed and for a recount."""

from ...clickhouse.sql import identifier, qualified
from ...model.events import Events
from ...model.layout import Layout, SketchColumn
from .expressions import bracketed

# The live table's count of events, by which `verify` knows that none is missing.
COUNT = "zetasketch_events"


def state_of(column: SketchColumn, ids: str) -> str:
    kind = "int64" if column.value_type == "INT64" else "string"
    return f"hll_count_init_{kind}_p{column.k}({ids})"


def day_of_event(events: Events, layout: Layout) -> str:
    """SQL for an event's Day. With no cast around a date, a filter on it can use an index."""
    name, kind = layout.day or "", layout.day_type
    if kind and kind.is_date:
        return f"toYYYYMMDD({bracketed(events.written.keys[name])})"
    return layout.day_of(events.sql.keys[name])


def counted_rows(events: Events, condition: str = "", *, final: bool = False) -> str:
    """The end of a query over the events that count."""
    table = qualified(events.database, events.table) + (" FINAL" if final else "")
    return f"FROM {table} WHERE {events.sql.where}" + (f" AND {condition}" if condition else "")


def counting(events: Events, layout: Layout, rows: str) -> str:
    """The plan's expressions get other names first, which cannot hide an event's column."""
    sql = events.sql
    columns = {**sql.keys, **sql.sums, COUNT: "count()"}
    columns |= {own.name: state_of(own, sql.ids[own.name]) for own in layout.sketches}
    inner = {name: f"_zs_live{at}" for at, name in enumerate(columns)}
    return (
        f"SELECT {', '.join(f'{inner[name]} AS {identifier(name)}' for name in columns)} FROM ("
        f"SELECT {', '.join(f'{own} AS {inner[name]}' for name, own in columns.items())} "
        f"{rows} GROUP BY {', '.join(inner[name] for name in sql.keys)})"
    )
