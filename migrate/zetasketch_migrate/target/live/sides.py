"""Reads the events of all shards: as the feed has counted them, or anew from the events table."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from ...clickhouse.fetching import Part
from ...clickhouse.sql import Settings, qualified
from ...clickhouse.tables import Table, caught_up, table_named
from ...model import clock
from ...model.days import LAST_DAY, NO_DAY, Day, Selection, shifted
from ...model.events import Events
from ...model.layout import Layout
from ..shard import Shard
from .counting import COUNT, counted_rows, counting, day_of_event

# As in the user's INSERT, a time with no zone of its own is in the server's.
AS_IN_THE_FEED: Settings = {
    "session_timezone": "",
    "do_not_merge_across_partitions_select_final": 0,
}
LONGEST_DAY_SECONDS = 25 * 3600


def keeps_events(table: Table) -> bool:
    """Otherwise it only passes them on, and a SELECT would give nothing, or consume them."""
    return not re.fullmatch(r"Null|Kafka|RabbitMQ|NATS|FileLog|\w*Queue", table.engine)


class LiveTables:
    """What the feeds have counted."""

    def __init__(self, events: Mapping[Shard, Events], layout: Layout) -> None:
        self._shards = [shard for shard in events if shard.events()]  # a dry run has made none
        self._day = layout.day_of_row

    def parts(self, days: Selection) -> list[Part]:
        condition = days.condition(self._day)
        return [
            (shard.session, f"SELECT * FROM {shard.tables.live} AS t WHERE {condition}")
            for shard in self._shards
        ]

    def counts(self, days: Selection) -> Counter[Day]:
        found = Counter[Day]()
        for session, rows in self.parts(days):
            sql = f"SELECT {self._day}, sum(t.{COUNT}) FROM ({rows}) AS t GROUP BY 1"
            found.update({day: int(count) for day, count in session.rows(sql)})
        return found


class EventsTables:
    """The raw events."""

    def __init__(self, events: Mapping[Shard, Events], layout: Layout) -> None:
        self._events = events
        self._layout = layout
        self._tables = {
            shard: table
            for shard, own in events.items()
            if (table := table_named(shard.session, own.database, own.table))
        }
        self.are_readable = len(self._tables) == len(events) and all(
            map(keeps_events, self._tables.values())
        )
        self._sessions = {}
        for shard, table in self._tables.items():
            # The setting reaches the tables behind a view or a Distributed table.
            final = int(not table.engine.endswith("MergeTree"))
            self._sessions[shard] = shard.session.using({**AS_IN_THE_FEED, "final": final})

    def catch_up(self) -> None:
        for shard, table in self._tables.items():
            self._sessions[shard] = caught_up(self._sessions[shard], table)

    def _rows(self, shard: Shard, days: Selection) -> str:
        events, table = self._events[shard], self._tables[shard]
        final = table.engine.endswith("MergeTree") and not table.keeps_every_row
        return counted_rows(events, days.condition(day_of_event(events, self._layout)), final=final)

    def parts(self, days: Selection) -> list[Part]:
        """Each has one row for each of its own keys."""
        return [
            (session, counting(self._events[shard], self._layout, self._rows(shard, days)))
            for shard, session in self._sessions.items()
        ]

    def with_id(self, column: str, spelling: str) -> "EventsTables":
        """The same events, with a column's id put in the place of {} in the spelling."""
        changed = {}
        for shard, own in self._events.items():
            ids = {**own.sql.ids, column: spelling.format(f"concat({own.sql.ids[column]}, '')")}
            changed[shard] = replace(own, sql=replace(own.sql, ids=ids))
        return EventsTables(changed, self._layout)

    def counts(self, days: Selection) -> Counter[Day]:
        found = Counter[Day]()
        for shard, session in self._sessions.items() if self.are_readable else ():
            day = day_of_event(self._events[shard], self._layout)
            sql = f"SELECT {day} AS _zs_day, count() {self._rows(shard, days)} GROUP BY _zs_day"
            found.update({day: int(count) for day, count in session.rows(sql)})
        return found

    def _ttls(self, shard: Shard) -> list[str]:
        """Those of the table, and of the columns that the expressions name."""
        table = self._tables[shard]
        text = " ".join(self._events[shard].written.by_plan_key().values())
        described = self._sessions[shard].rows(f"DESCRIBE {table.sql}")
        of_columns = [
            ttl for name, *_, ttl in described if ttl and re.search(rf"\b{re.escape(name)}\b", text)
        ]
        return [*table.deleting_ttls, *of_columns]

    @cached_property
    def last_expired(self) -> Day:
        """The tables no longer have all events of this day, or of any before it."""
        if not self.are_readable:
            return LAST_DAY
        first, expiring = LAST_DAY + 1, NO_DAY
        for shard, session in self._sessions.items():
            events = self._events[shard]
            day = day_of_event(events, self._layout)
            # The events that are left may expire up to a day later than those that are gone.
            is_due = [
                f"toDateTime64({ttl}, 0) <= now() + {LONGEST_DAY_SECONDS}"
                for ttl in self._ttls(shard)
            ]
            ((count, oldest, latest_due),) = session.rows(
                f"SELECT count(), min({day}), "
                f"maxIf({day}, {day} <= {clock.today()} AND ({' OR '.join(is_due) or 0})) "
                f"FROM {qualified(events.database, events.table)}"
            )
            first = min(first, oldest) if int(count) else first
            expiring = max(expiring, latest_due)
        return max(shifted(first, -1), expiring)
