"""Days, which are the unit of publishing, and the choice of some of them.

A day is the number YYYYMMDD, which is also the id of its partition.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise

from ..base.words import indented, listed

Day = int

# Of the rows whose day is NULL, and of all rows of a table that has no day column.
NO_DAY: Day = 0
LAST_DAY: Day = 99991231


def day_of_date(day: date) -> Day:
    return day.year * 10000 + day.month * 100 + day.day


def parse_day(text: str) -> Day:
    return NO_DAY if text.lower() == "null" else day_of_date(date.fromisoformat(text))


def day_text(day: Day) -> str:
    return f"{month_text(day // 100)}-{day % 100:02}" if day else "no day"


def month_text(month: int) -> str:
    return f"{month // 100:04}-{month % 100:02}" if month else "no day"


def shifted(day: Day, days: int) -> Day:
    """An event's expression can give a number that is no date. That is shifted as a number."""
    try:
        return day_of_date(date.fromisoformat(day_text(day)) + timedelta(days))
    except (ValueError, OverflowError):
        return day + days


def spans(days: Iterable[Day]) -> list[tuple[Day, Day]]:
    """The first and the last day of each unbroken run of days."""
    found: list[tuple[Day, Day]] = []
    for day in sorted(set(days)):
        first = found.pop()[0] if found and shifted(found[-1][1], 1) == day else day
        found.append((first, day))
    return found


def gaps(days: Iterable[Day]) -> list[tuple[Day, Day]]:
    """The spans between the first and the last of the days that are not among them."""
    return [
        (shifted(before, 1), shifted(after, -1))
        for (_, before), (after, _) in pairwise(spans(day for day in days if day != NO_DAY))
    ]


def spans_text(every: Iterable[tuple[Day, Day]]) -> str:
    return listed(
        day_text(first) if first == last else f"{day_text(first)} to {day_text(last)}"
        for first, last in every
    )


def days_text(days: Iterable[Day]) -> str:
    return spans_text(spans(days))


def causes_text(causes: Mapping[Day, str]) -> str:
    """For a message: an indented line for each day."""
    return indented([f"{day_text(day)}: {cause}" for day, cause in sorted(causes.items())])


def is_among(day: str, days: Iterable[Day]) -> str:
    """SQL for whether an expression that gives a Day is one of the days."""
    every = spans(days)
    tests = [f"{day} BETWEEN {first} AND {last}" for first, last in every if first != last]
    if singles := [str(first) for first, last in every if first == last]:
        tests.append(f"{day} IN ({', '.join(singles)})")
    return f"({' OR '.join(tests) or 0})"


@dataclass(frozen=True)
class Selection:
    """The `days`, if any are given, from `since` to `until` inclusive, less those `left_out`."""

    days: frozenset[Day] = frozenset()
    since: Day | None = None
    until: Day | None = None
    left_out: frozenset[Day] = frozenset()

    @staticmethod
    def of(days: Iterable[Day]) -> "Selection":
        """Exactly these days, and so nothing if there are none."""
        chosen = frozenset(days)
        return Selection(chosen) if chosen else Selection(until=NO_DAY)

    def without(self, days: Iterable[Day]) -> "Selection":
        return replace(self, left_out=self.left_out.union(days))

    def starting(self, day: Day) -> "Selection":
        return replace(self, since=max(day, self.since or day))

    @property
    def is_everything(self) -> bool:
        return self == Selection()

    @property
    def is_nothing(self) -> bool:
        first, last = self._bounds
        return first > last

    @property
    def _bounds(self) -> tuple[Day, Day]:
        """The rows with no day lie in no range."""
        ranged = self.since is not None or self.until is not None
        return self.since or int(ranged), LAST_DAY if self.until is None else self.until

    def __contains__(self, day: Day) -> bool:
        first, last = self._bounds
        is_named = not self.days or day in self.days
        return first <= day <= last and is_named and day not in self.left_out

    def condition(self, day: str) -> str:
        """The same test in SQL, of an expression that gives a Day."""
        if self.is_everything:
            return "1"
        first, last = self._bounds
        tests = [f"{day} BETWEEN {first} AND {last}"]
        if self.days:
            tests.append(is_among(day, self.days))
        if self.left_out:
            tests.append(f"NOT {is_among(day, self.left_out)}")
        return f"({' AND '.join(tests)})"

    def __str__(self) -> str:
        parts = [days_text(self.days)] if self.days else []
        parts += [f"from {day_text(self.since)}"] if self.since else []
        parts += [f"until {day_text(self.until)}"] if self.until else []
        return " ".join(parts) or "all days"
