"""When a day is over, so that all of its rows or events can be there."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from .days import Day, day_of_date, shifted
from .events import Events
from .layout import Layout

FIRST_ZONE = timezone(timedelta(hours=14))  # where each day begins
LAST_ZONE = timezone(timedelta(hours=-12))  # where each day ends


def now() -> datetime:
    return datetime.now(UTC)


def today(zone: tzinfo = UTC) -> Day:
    return day_of_date(now().astimezone(zone).date())


def parse_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError("expected the name of a time zone, such as America/New_York") from None


def _zones_named_in(sql: str) -> Iterator[tzinfo]:
    for text in re.findall(r"'([^']+)'", sql):
        with suppress(ValueError):
            yield ZoneInfo(parse_zone(text))


@dataclass(frozen=True)
class Clock:
    """The last day that is over, for an export and for a recount."""

    last_export: Day
    last_recount: Day

    def left_to_events(self, events: Events | None, days: Iterable[Day]) -> set[Day]:
        """Of a source's days. Publishing one that is not over would hide the rest of its events."""
        if not events or not events.has_feed:
            return set()
        return {day for day in days if day >= events.cut_over and day > self.last_export}

    @staticmethod
    def of(plan_zone: str | None, layout: Layout, events: Events | None) -> "Clock":
        name = plan_zone or (events and events.time_zone) or layout.time_zone
        for_export: list[tzinfo] = [ZoneInfo(name) if name else UTC]
        for_recount: list[tzinfo] = [ZoneInfo(name) if name else LAST_ZONE]
        # Where the table or the events say in which zone they cut their days, that must pass too.
        if layout.has_times:
            for zones in (for_export, for_recount):
                zones.append(ZoneInfo(layout.time_zone or "UTC"))
        if events:
            for_recount += _zones_named_in(events.written.keys[layout.day or ""])
        return Clock(*(shifted(min(map(today, own)), -1) for own in (for_export, for_recount)))
