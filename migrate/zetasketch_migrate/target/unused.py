"""Tables in which nothing was ever published or counted, and whose layout may still change."""

from ..base.errors import Refusal
from ..base.words import quoted
from ..clickhouse.sql import literal
from ..model.layout import Layout
from .metadata import FeedMark, StagingMark
from .record import Record
from .shards import Shards


def is_unused(shards: Shards, layout: Layout) -> bool:
    for shard in shards:
        tables = [shard.tables.history] if shard.history() else []
        tables += [shard.tables.live] if shard.events() else []
        if any(shard.session.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in tables):
            return False
    published = Record(shards, layout).read()
    return not published.entries and not published.removals


def drop_unused(shards: Shards, layout: Layout) -> None:
    """Once the staging tables and the feed are gone, nothing can add a row."""
    if shards.dry_run:
        raise Refusal(
            f"{quoted(shards.name)} has never had a row, and does not fit this source. A real run "
            "drops its tables, and makes them anew"
        )
    ours = f"startsWith(name, {literal(shards.name)})"
    for shard in shards:
        for name, mark in shard.marks(ours).items():
            if isinstance(mark, StagingMark | FeedMark):
                shard.execute(shard.tables.drop(name))
    if not is_unused(shards, layout):
        raise Refusal(f"{quoted(shards.name)} has just got its first rows; run again to follow it")
    for shard in shards:
        names = [name for name, mark in shard.marks(ours).items() if mark]
        # The history goes last, so that a run that is killed here finds it unused again.
        for name in sorted(names, key=lambda own: own == shard.tables.history_name):
            shard.execute(shard.tables.drop(name))
