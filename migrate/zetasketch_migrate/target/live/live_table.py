"""The statement that makes the live table."""

from ...clickhouse.sql import identifier, identifiers
from ...clickhouse.tables import Table
from ...clickhouse.types import plain
from ...model.events import Events, sum_type
from ...model.layout import Layout, SketchColumn
from ..metadata import LiveMark
from ..shard import Shard
from ..tables import state_definition
from .counting import COUNT
from .retries import window_settings

# An INSERT fails if it has rows of over 100 partitions. Months beyond these share one.
MONTHS_BEFORE, YEARS_AFTER = 12, 7


def create_live_table(shard: Shard, layout: Layout, events: Events, source: Table) -> str:
    columns = []
    for column in layout.columns:
        if isinstance(column, SketchColumn):
            kind = state_definition(column)
        elif column.name in events.sql.sums:
            kind = f"SimpleAggregateFunction(sum, {sum_type(column)})"
        else:
            kind = str(plain(column.type))
        columns.append(f"    {identifier(column.name)} {kind},\n")
    month = f"intDiv({layout.day_of(identifier(layout.day or ''))}, 100)"
    start = events.cut_over // 100
    months = f"{start - 100 * MONTHS_BEFORE // 12} AND {start + 100 * YEARS_AFTER}"
    order = dict.fromkeys(
        [*(name for name in layout.order_by if name in events.sql.keys), *events.sql.keys]
    )
    settings = [
        "allow_nullable_key = 1",
        "deduplicate_merge_projection_mode = 'rebuild'",
        *window_settings(source, shard.replication.is_on),
    ]
    return (
        f"CREATE TABLE IF NOT EXISTS {shard.tables.live}\n(\n{''.join(columns)}"
        f"    {COUNT} SimpleAggregateFunction(sum, UInt64)\n)\n"
        f"ENGINE = {shard.replication.engine('AggregatingMergeTree')}\n"
        f"PARTITION BY if({month} BETWEEN {months}, {month}, 0)\nORDER BY ({identifiers(order)})\n"
        f"SETTINGS {', '.join(settings)}\n"
        f"{shard.tables.comment(LiveMark(events))}"
    )
