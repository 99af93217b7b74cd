"""The views as users reach them, which is where `verify` takes ClickHouse's figures from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..base.errors import QueryError
from ..base.words import quoted, shown
from ..clickhouse.fetching import Part
from ..clickhouse.session import Session
from ..model.days import Selection
from ..model.layout import Layout
from ..target.metadata import Mark
from ..target.shard import Shard
from ..target.shards import Shards
from ..target.views.views import OWN_ROWS
from .figures import rows_of
from .findings import Findings

# These say nothing of the view.
_SERVER_ERRORS = (
    "MEMORY_LIMIT_EXCEEDED",
    "TIMEOUT_EXCEEDED",
    "QUERY_WAS_CANCELLED",
    "TOO_MANY_ROWS",
)


@dataclass(frozen=True)
class Reader:
    """One server's views of the whole table, or else the own views of all shards together."""

    shards: tuple[Shard, ...]
    suffix: str = ""
    where: str = ""  # for messages, if there are several servers

    def label(self, name: str) -> str:
        return quoted(name + self.suffix) + self.where

    def tables(self, name: str) -> list[tuple[Session, str]]:
        # A roll-up is read from its projections, as users' queries read it.
        return [
            (own.session.using({"optimize_use_projections": 1}), own.tables.sql(name + self.suffix))
            for own in self.shards
        ]

    def parts(self, name: str, layout: Layout, days: Selection) -> list[Part]:
        return [(session, rows_of(table, layout, days)) for session, table in self.tables(name)]

    def marks(self, name: str) -> list[Mark | None]:
        return [shard.mark(name + self.suffix) for shard in self.shards]

    @contextmanager
    def reading(self, name: str, findings: Findings) -> Iterator[None]:
        """A view that is gone, or lacks a column, is a difference."""
        try:
            yield
        except QueryError as error:
            if error.name in _SERVER_ERRORS:
                raise
            findings.differ(None, f"{self.label(name)} cannot be checked: {shown(str(error), 300)}")


def readers(shards: Shards, findings: Findings) -> list[Reader]:
    if len(shards) == 1:
        return [Reader((shards.first,))]
    found = []
    for shard in shards:
        if shard.has_table(shards.name):
            found.append(Reader((shard,), where=f" in {shard.target.label}"))
        else:
            findings.not_proven.append(
                f"{shard.target.label} has no {quoted(shards.name)} over all shards. `run` makes "
                "it, or says what that needs."
            )
    return found or [Reader(tuple(shards), OWN_ROWS)]
