"""Counts days from the raw events into the staging tables."""

from ...clickhouse.fetching import SPILLING, fetched
from ...clickhouse.sql import identifier, literal
from ...clickhouse.types import plain
from ...model.days import Selection
from ...model.events import Events
from ...model.layout import Layout, SketchColumn
from ...scan.hashes import row_hash, value_hash
from ..live.sides import EventsTables
from ..shards import Shards
from ..views.selects import merged
from .claim import Claim


def _as_history(layout: Layout, rows: str) -> str:
    """A value that its column cannot hold changes here, which the check then finds."""
    columns = []
    for column in layout.columns:
        value = f"t.{identifier(column.name)}"
        if not isinstance(column, SketchColumn):
            default = f"defaultValueOfTypeName({literal(column.declared)})"
            value = f"ifNull(CAST({value}, {literal(plain(column.type))}), {default})"
        columns.append(f"CAST({value}, {literal(column.declared)}) AS {identifier(column.name)}")
    day = layout.day_of_row
    return f"SELECT {', '.join(columns)} FROM ({rows}) AS t ORDER BY {day}"


def stage_recount(
    shards: Shards, claim: Claim, layout: Layout, events: Events, raw: EventsTables, days: Selection
) -> None:
    parts = raw.parts(days)
    tables = [shard.tables.sql(claim.stagings[shard]) for shard in shards]
    if len(shards) == 1 or shards.dry_run:
        for shard, table, (session, rows) in zip(shards, tables, parts, strict=True):
            shard.execute(
                f"INSERT INTO {table} {_as_history(layout, rows)}", session.using(SPILLING)
            )
        return
    # A key may have events on every shard, so their counts are merged here, and dealt out again.
    context, keys = shards.context, list(events.sql.keys)
    if not (counts := fetched(context, parts)):
        return
    hashes = [value_hash(layout.value_column(key).type, f"t.{identifier(key)}") for key in keys]
    for at, (shard, table) in enumerate(zip(shards, tables, strict=True)):
        own = merged(layout, keys, f"({counts})", f"{row_hash(hashes)} % {len(shards)} = {at}")
        file = context.scratch / "recounted.lz4"
        context.local.using(SPILLING).save(_as_history(layout, own), file)
        if int(context.local.value(f"SELECT count() FROM ({own})")):
            shard.session.insert(table, file)
