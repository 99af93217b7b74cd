"""Moves checked days from the staging tables into the history, the record and the views."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...base.errors import MigrationError
from ...model.days import Day, Selection, days_text
from ...scan.checksums import Checksum, added, stored_rows
from ...scan.rows import DAY
from ..record import Entry, Origin, checksum_text
from ..shard import Shard
from ..views.views import Views
from .claim import Claim

SECONDS_BETWEEN_EXCHANGES = 30
# For a query that has read a view to begin on every shard, before a day that it shows changes.
SECONDS_FOR_READERS = 0.5


@dataclass(frozen=True)
class StagedDay:
    shares: Sequence[Checksum]  # of each shard's rows
    events: int = 0  # that a recount has counted


class Publisher:
    """No kill can leave half of a day in the views, and no reader sees a day from two sides."""

    def __init__(self, views: Views, claim: Claim, origin: Origin, expressions: str = "") -> None:
        self._views = views
        self._shards = views.shards
        self._claim = claim
        self._origin = origin
        self._expressions = expressions
        self._waiting: dict[Day, StagedDay] = {}
        self._last = time.monotonic()
        self._cut_over = min((own.cut_over for own in self._shards.events().values()), default=None)
        self.before = views.record.settle()

    def add(self, days: Mapping[Day, StagedDay]) -> None:
        """They are published by the time that finish() returns."""
        self._waiting |= days
        is_due = time.monotonic() - self._last > SECONDS_BETWEEN_EXCHANGES
        if is_due or not self._shards.first.target.folder:
            self.finish()

    def finish(self) -> None:
        if self._waiting:
            self._publish(self._waiting)
        self._waiting, self._last = {}, time.monotonic()

    def _publish(self, days: Mapping[Day, StagedDay]) -> None:
        views, is_sharded = self._views, len(self._shards) > 1
        stored = self._checksums(Selection.of(days.keys() - self.before.torn)) if is_sharded else {}
        now = self._shards.first.now()
        entries = [
            replace(self._entry(day, own, stored.get(day, Checksum())), published=now)
            for day, own in days.items()
        ]
        views.record.write(entries)
        # Shards cannot change at one moment, so the views leave the days out meanwhile.
        if is_sharded or self._origin == Origin.REMOVED:
            views.refresh(changing=days.keys())
            if (stored or self._origin == Origin.REMOVED) and not self._shards.dry_run:
                time.sleep(SECONDS_FOR_READERS)
        for at, shard in enumerate(self._shards):
            self._replace(shard, {day: own.shares[at].rows > 0 for day, own in days.items()})
        if not self._shards.dry_run:
            self._check_published(days)
        views.record.write([replace(entry, is_done=True) for entry in entries])
        is_listed = self._cut_over is not None and max(days) >= self._cut_over
        if is_sharded or is_listed or self._origin == Origin.REMOVED:
            views.refresh()

    def _checksums(self, days: Selection) -> dict[Day, Checksum]:
        return added(self._shards.checksums(self._views.layout, days))

    def _entry(self, day: Day, staged: StagedDay, stored: Checksum) -> Entry:
        earlier = self.before.entries.get(day) or self.before.removals.get(day)
        is_known = len(self._shards) > 1 and day not in self.before.torn
        return Entry(
            day,
            self._origin,
            max(self._claim.time, earlier.time + 1 if earlier else 0),
            is_done=False,
            checksum=checksum_text(sum(staged.shares, Checksum())),
            checksum_before=checksum_text(stored) if is_known else "",
            expressions=self._expressions,
            events=staged.events,
        )

    def _check_published(self, days: Mapping[Day, StagedDay]) -> None:
        """A proxy may have answered for the server, or a replica published before it had rows.
        A day that had no rows before can only have the checked ones, so their number is enough."""
        staged = {day: sum(own.shares, Checksum()) for day, own in days.items()}
        replaced = days.keys() & (self.before.entries.keys() | self.before.torn)
        found = self._checksums(Selection.of(replaced))
        wrong = [day for day in replaced if found.get(day, Checksum()) != staged[day]]
        counts, new = Counter[Day](), days.keys() - replaced
        for shard in self._shards if new else ():
            rows = stored_rows(shard.tables.history, self._views.layout, Selection.of(new))
            sql = f"SELECT {DAY}, count() FROM ({rows}) GROUP BY {DAY}"
            counts.update({day: int(count) for day, count in shard.session.rows(sql)})
        wrong += [day for day in new if counts[day] != staged[day].rows]
        if wrong:
            raise MigrationError(
                f"after publishing, {self._shards.context.label} has other rows for "
                f"{days_text(wrong)}. Unless another run has replaced them, run again"
            )

    def _replace(self, shard: Shard, has_rows: dict[Day, bool]) -> None:
        """On a server, REPLACE PARTITION ends whatever becomes of the run that asked for it."""
        if shard.target.folder:
            self._exchange(shard, has_rows)
            return
        tables, staging = shard.tables, self._claim.stagings[shard]
        # Unlike a DROP, a replacement with nothing fails once another run has taken the claim.
        emptying = shard.session.using({"allow_replace_partition_from_empty_source": 1})
        for filled, session in ((True, shard.session), (False, emptying)):
            if days := [day for day, own in has_rows.items() if own == filled]:
                statement = tables.replace_days(
                    tables.history_name, staging, self._views.layout, days
                )
                shard.execute(statement, session)

    def _exchange(self, shard: Shard, has_rows: dict[Day, bool]) -> None:
        """An embedded engine dies with its run, and one that dies in REPLACE PARTITION comes back
        with both the old parts and the new. So the next history is put together aside, from hard
        links, and takes the old one's place in one rename. No other program can have it open."""
        tables, staging, mark = shard.tables, self._claim.stagings[shard], shard.history()
        aside = tables.aside(staging)
        comment = tables.comment(mark) if mark else ""
        shard.execute(f"CREATE TABLE {tables.sql(aside)} AS {tables.history} {comment}")
        # The run would only wait for them to stop.
        shard.execute(f"SYSTEM STOP MERGES {tables.sql(aside)}")
        for origin, days in (
            (tables.history_name, sorted(shard.days() - has_rows.keys())),
            (staging, [day for day, own in has_rows.items() if own]),
        ):
            if days:
                shard.execute(tables.replace_days(aside, origin, self._views.layout, days))
        shard.execute(f"EXCHANGE TABLES {tables.sql(aside)} AND {tables.history}")
        shard.execute(tables.drop(aside))
