"""Keeps two runs from publishing the same day, with no lock that a dead run could hold.

A run can publish only from its own staging table, whose comment lists its days. It makes that
table first, and then drops every older one that shares a day with it. So of two such runs, the
older has either published before the newer looks at the history, or never will.
"""

import re
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from ...base.errors import MigrationError, QueryError
from ...clickhouse.sql import literal
from ...model.days import Day
from ..shard import Shard
from ..tables import read_comment

# A staging table of other days is taken for a dead run's after so long. Dropping one is safe.
ABANDONED_AFTER_DAYS = 7


class Overtaken(MigrationError):
    def __init__(self) -> None:
        super().__init__(
            "a later run has taken over some of these days. No day is half written; when it has "
            "ended, run again"
        )


@dataclass(frozen=True, order=True)
class _Claim:
    turn: int
    staging: str
    days: frozenset[Day]


def _claims(shard: Shard, condition: str = "1") -> list[_Claim]:
    prefix = shard.tables.staging_prefix
    claims = []
    for name, text in shard.comments(
        f"startsWith(name, {literal(prefix)}) AND {condition}"
    ).items():
        turn = re.fullmatch(r"(\d+)_[0-9a-f]+", name.removeprefix(prefix))
        facts = turn and read_comment(name, text, "staging")
        if turn and facts and facts["name"] == name:
            claims.append(_Claim(int(turn[1]), name, frozenset(facts["days"])))
    return claims


def _drop(shard: Shard, claimed: _Claim) -> None:
    if shard.target.folder:
        shard.session.run(shard.tables.drop(shard.tables.aside(claimed.staging)))
    shard.session.run(shard.tables.drop(claimed.staging))


@contextmanager
def claim(shard: Shard, days: Collection[Day]) -> Iterator[str]:
    """Gives the name of an empty staging table, and drops it in the end."""
    session, tables = shard.session, shard.tables
    turn = max((other.turn for other in _claims(shard)), default=0) + 1
    own = _Claim(turn, f"{tables.staging_prefix}{turn}_{secrets.token_hex(6)}", frozenset(days))
    try:
        session.run(tables.create_staging(own.staging, days, shard.clauses()))
        is_alone = shard.target.folder is not None  # so any other claim is a dead run's
        rivals = [
            other
            for other in _claims(shard)
            if other != own and (is_alone or other.days & own.days)
        ]
        if any(rival > own for rival in rivals):
            raise Overtaken
        # The time is 0 in a database that keeps none.
        old = f"metadata_modification_time BETWEEN 1 AND now() - {ABANDONED_AFTER_DAYS * 86400}"
        for other in rivals + _claims(shard, old):
            _drop(shard, other)
        session.run(tables.stop_merges(own.staging))
        yield own.staging
    except BaseException as error:
        is_gone = False
        with suppress(MigrationError):  # with the server out of reach, the next run tidies up
            is_gone = isinstance(error, QueryError) and own not in _claims(shard)
            _drop(shard, own)
        if is_gone and own.staging in str(error):
            raise Overtaken from None
        raise
    _drop(shard, own)
