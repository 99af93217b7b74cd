"""The names of a migration's tables, and the statements that make and fill them. Nothing runs."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..clickhouse.sql import identifier, identifiers, qualified
from ..clickhouse.types import Array
from ..model.days import Day
from ..model.layout import Layout, SketchColumn
from .metadata import HistoryMark, Mark, StagingMark, comment

# The settings of a short-lived table that keeps its parts as they were written.
NO_MERGES = (
    "max_bytes_to_merge_at_max_space_in_pool = 1, "
    "parts_to_delay_insert = 100000, parts_to_throw_insert = 100000"
)


def state_definition(column: SketchColumn) -> str:
    return f"{column.declared} CODEC(ZSTD(1))"


def _apart(layout: Layout) -> str:
    """ClickHouse takes the arrays a.x and a.y for one structure, in which they must be as long."""
    arrays = [column.name for column in layout.values if isinstance(column.type, Array)]
    parents = [name.partition(".")[0] for name in arrays if "." in name]
    return ", share_nested_offsets = 0" if len(set(parents)) < len(parents) else ""


@dataclass(frozen=True)
class Tables:
    database: str
    name: str  # of the view that users query
    engine: str = "MergeTree"

    @property
    def history_name(self) -> str:
        return f"{self.name}_history"

    @property
    def record_name(self) -> str:
        return f"{self.name}_history_days"

    @property
    def live_name(self) -> str:
        return f"{self.name}_live"

    @property
    def feed_name(self) -> str:
        """Of the materialized view that fills the live table."""
        return f"{self.name}_feed"

    @property
    def staging_prefix(self) -> str:
        return f"{self.name}_staging_"

    def rollup_name(self, rollup: str) -> str:
        return f"{self.name}_{rollup}"

    def sql(self, table: str) -> str:
        return qualified(self.database, table)

    @property
    def history(self) -> str:
        return self.sql(self.history_name)

    @property
    def live(self) -> str:
        return self.sql(self.live_name)

    def comment(self, mark: Mark) -> str:
        return comment(self.name, mark)

    def change_mark(self, table: str, mark: Mark) -> str:
        return f"ALTER TABLE {self.sql(table)} MODIFY {self.comment(mark)}"

    def create_database(self) -> str:
        return f"CREATE DATABASE IF NOT EXISTS {identifier(self.database)}"

    def create_history(self, mark: HistoryMark, *, can_part_arrays: bool = True) -> str:
        layout = mark.layout
        columns = ",\n".join(
            f"    {identifier(column.name)} "
            + (state_definition(column) if isinstance(column, SketchColumn) else column.declared)
            for column in layout.columns
        )
        settings = _apart(layout) if can_part_arrays else ""
        partition = f"PARTITION BY {layout.day_of(identifier(layout.day))}\n" if layout.day else ""
        return (
            f"CREATE TABLE IF NOT EXISTS {self.history}\n(\n{columns}\n)\nENGINE = {self.engine}\n"
            f"{partition}ORDER BY ({identifiers(layout.order_by)})\n"
            f"SETTINGS allow_nullable_key = 1{settings}\n{self.comment(mark)}"
        )

    def create_staging(self, staging: str, days: Iterable[Day], clauses: str) -> str:
        """AS alone would copy a replicated history's path in Keeper. With an engine beside it, it
        copies columns, indexes and projections, so the `clauses` give the keys and settings."""
        mark = self.comment(StagingMark(staging, frozenset(days)))
        engine = f"ENGINE = {self.engine} {clauses} " if clauses else ""
        return f"CREATE TABLE {self.sql(staging)} AS {self.history} {engine}{mark}"

    def stop_merges(self, staging: str) -> str:
        """A merge copies every state, and would be wasted here. This needs no SYSTEM grant."""
        return f"ALTER TABLE {self.sql(staging)} MODIFY SETTING {NO_MERGES}"

    def aside(self, staging: str) -> str:
        """The name under which a folder's next history is put together."""
        return f"{staging}_next"

    def replace_days(self, table: str, origin: str, layout: Layout, days: Iterable[Day]) -> str:
        replacements = (
            f"REPLACE PARTITION ID '{day if layout.day else 'all'}' FROM {self.sql(origin)}"
            for day in days
        )
        return f"ALTER TABLE {self.sql(table)} {', '.join(replacements)}"

    def drop(self, table: str) -> str:
        """SYNC waits for the statements that still use the table."""
        return f"DROP TABLE IF EXISTS {self.sql(table)} SYNC"
