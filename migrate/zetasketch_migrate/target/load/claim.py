"""Keeps two runs from publishing the same day, with no lock that a dead run could hold.

A run can publish only from its own staging table, whose comment lists its days. It makes that
table first, and then drops every older one that shares a day with it. So of two such runs, the
older has either published before the newer looks at the history, or never will.
"""

import re
import secrets
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from ...base.errors import MigrationError, QueryError
from ...clickhouse.sql import literal
from ...model.days import Day
from ..metadata import StagingMark
from ..shard import Shard
from ..shards import Shards

# A staging table of other days is taken for a dead run's after so long. Dropping one is safe.
ABANDONED_AFTER_DAYS = 7


class Overtaken(MigrationError):
    def __init__(self) -> None:
        super().__init__(
            "a later run has taken over some of these days. No day is half written; when it has "
            "ended, run again"
        )


@dataclass(frozen=True)
class Claim:
    stagings: dict[Shard, str]  # the names of empty staging tables
    time: int  # in microseconds. Of two claims of one day, the one that goes on has the later.


@dataclass(frozen=True, order=True)
class _Turn:
    number: int
    staging: str
    days: frozenset[Day]


def _turns(shard: Shard, condition: str = "1") -> list[_Turn]:
    prefix = shard.tables.staging_prefix
    turns = []
    for name, mark in shard.marks(f"startsWith(name, {literal(prefix)}) AND {condition}").items():
        number = re.fullmatch(r"(\d+)_[0-9a-f]+", name.removeprefix(prefix))
        if number and isinstance(mark, StagingMark) and mark.name == name:
            turns.append(_Turn(int(number[1]), name, mark.days))
    return turns


def _drop(shard: Shard, turn: _Turn) -> None:
    if shard.target.folder:
        shard.execute(shard.tables.drop(shard.tables.aside(turn.staging)))
    shard.execute(shard.tables.drop(turn.staging))


@contextmanager
def _claim_on(shard: Shard, days: Collection[Day]) -> Iterator[tuple[str, int]]:
    """Gives the name of the staging table and the time, and drops the table in the end."""
    tables = shard.tables
    number = max((other.number for other in _turns(shard)), default=0) + 1
    own = _Turn(number, f"{tables.staging_prefix}{number}_{secrets.token_hex(6)}", frozenset(days))
    try:
        shard.execute(tables.create_staging(own.staging, days, shard.clauses()))
        time = shard.now()
        is_alone = shard.target.folder is not None  # so any other claim is a dead run's
        rivals = [
            other for other in _turns(shard) if other != own and (is_alone or other.days & own.days)
        ]
        if any(rival > own for rival in rivals):
            raise Overtaken
        # The time is 0 in a database that keeps none.
        old = f"metadata_modification_time BETWEEN 1 AND now() - {ABANDONED_AFTER_DAYS * 86400}"
        for other in rivals + _turns(shard, old):
            _drop(shard, other)
        shard.execute(tables.stop_merges(own.staging))
        yield own.staging, time
    except BaseException as error:
        is_gone = False
        with suppress(MigrationError):  # with the server out of reach, the next run tidies up
            is_gone = isinstance(error, QueryError) and own not in _turns(shard)
            _drop(shard, own)
        if is_gone and own.staging in str(error):
            raise Overtaken from None
        raise
    _drop(shard, own)


@contextmanager
def claim(shards: Shards, days: Collection[Day]) -> Iterator[Claim]:
    with ExitStack() as stack:
        found = {shard: stack.enter_context(_claim_on(shard, days)) for shard in shards}
        yield Claim({shard: name for shard, (name, _) in found.items()}, found[shards.first][1])
