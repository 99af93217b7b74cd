"""Makes the live table and its materialized view on one server, or checks those that it has."""

from dataclasses import asdict, replace

from ...base.errors import Refusal
from ...base.words import quoted
from ...clickhouse.sql import identifier, identifiers
from ...clickhouse.tables import Table, table_named
from ...clickhouse.types import plain
from ...model.days import NO_DAY, Day, day_text
from ...model.layout import Layout, SketchColumn
from ..shard import Shard
from .events import COUNT, Events, sum_type
from .retries import check_views_deduplicate, window_changes, window_settings

# An INSERT fails if it has rows of over 100 partitions. Months beyond these share one.
MONTHS_BEFORE, YEARS_AFTER = 12, 7

AS_DEFINER = "DEFINER = CURRENT_USER SQL SECURITY DEFINER"


def stored_events(shard: Shard) -> Events | None:
    facts = shard.owned(shard.tables.live_name, "live")
    return Events(**facts["events"]) if facts else None


def _create_table(shard: Shard, layout: Layout, events: Events, source: Table) -> str:
    columns = []
    for column in layout.columns:
        if isinstance(column, SketchColumn):
            kind = f"{column.declared} CODEC(ZSTD(1))"
        elif column.name in events.sums:
            kind = f"SimpleAggregateFunction(sum, {sum_type(column)})"
        else:
            kind = str(plain(column.type))
        columns.append(f"    {identifier(column.name)} {kind},\n")
    month = f"intDiv({layout.day_of(identifier(layout.day or ''))}, 100)"
    start = events.cut_over // 100
    months = f"{start - 100 * MONTHS_BEFORE // 12} AND {start + 100 * YEARS_AFTER}"
    order = dict.fromkeys(
        [*(name for name in layout.order_by if name in events.keys), *events.keys]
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
        f"{shard.tables.comment('live', events=asdict(events))}"
    )


def _check_cut_over(events: Events, last_missed: Day) -> None:
    if last_missed >= events.cut_over:
        raise Refusal(
            f"{quoted(events.table)} had events of {day_text(last_missed)} before the view was "
            "there to count them; choose a later cut_over, and export the days before it"
        )


def _check_sees_every_insert(shard: Shard, source: Table) -> None:
    if source.is_replicated and not shard.replication.is_on:
        raise Refusal(
            f"the events table {quoted(source.name)} is a {source.engine}, and a view on this "
            "server alone would miss what is inserted on its other replicas; migrate into a "
            "Replicated database, whose view is on all of them"
        )


def _security(shard: Shard) -> str:
    """By default a view runs with the grants of whoever inserts, and fails for a user who may only
    insert. The best is to need nobody's grants, since a migration's user may later be removed."""
    if shard.is_granted("ALLOW SQL SECURITY NONE ON *.*"):
        return "SQL SECURITY NONE"
    return AS_DEFINER


def statements(shard: Shard, layout: Layout, events: Events, source: Table) -> list[str]:
    """What is still to do for these events."""
    tables = shard.tables
    stored = stored_events(shard)
    if stored and replace(stored, cut_over=events.cut_over) != events:
        raise Refusal(
            f"{quoted(tables.live_name)} was counted with other expressions than the plan's, and "
            f"the two must not mix. To start again, drop {quoted(tables.feed_name)} and then "
            f"{quoted(tables.live_name)}, and choose a later cut_over"
        )
    _check_sees_every_insert(shard, source)
    check_views_deduplicate(shard.session, source)
    live = table_named(shard.session, tables.database, tables.live_name)
    missing = (
        window_changes(source, live) if live else [_create_table(shard, layout, events, source)]
    )
    if stored and stored != events:
        missing.append(
            f"ALTER TABLE {tables.live} MODIFY {tables.comment('live', events=asdict(events))}"
        )

    feed = shard.owned(tables.feed_name, "feed")
    if feed and not stored:
        raise Refusal(f"{quoted(tables.feed_name)} has lost its table; drop it too")
    if feed:
        _check_cut_over(events, feed["last_missed"])
        return missing
    last_missed = int(
        shard.session.value(f"SELECT max({events.day(layout)}) {events.rows}") or NO_DAY
    )
    _check_cut_over(events, last_missed)
    return [
        *missing,
        f"CREATE MATERIALIZED VIEW IF NOT EXISTS {tables.sql(tables.feed_name)} TO {tables.live} "
        f"{_security(shard)} AS ({events.select(layout)}) "
        f"{tables.comment('feed', last_missed=last_missed)}",
    ]
