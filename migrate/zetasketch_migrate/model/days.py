"""Days, which are the unit of publishing, and the choice of some of them.

A day is the number YYYYMMDD, which is also the id of its partition.
"""

from dataclasses import dataclass
from datetime import date

Day = int

# Of the rows whose day is NULL, and of all rows of a table that has no day column.
NO_DAY: Day = 0


def parse_day(text: str) -> Day:
    if text.lower() == "null":
        return NO_DAY
    day = date.fromisoformat(text)
    return day.year * 10000 + day.month * 100 + day.day


def day_text(day: Day) -> str:
    return f"{month_text(day // 100)}-{day % 100:02}" if day else "no day"


def month_text(month: int) -> str:
    return f"{month // 100:04}-{month % 100:02}" if month else "no day"


@dataclass(frozen=True)
class Selection:
    """The `days`, if any are given, from `since` to `until`, both included."""

    days: frozenset[Day] = frozenset()
    since: Day | None = None
    until: Day | None = None

    @property
    def is_everything(self) -> bool:
        return self == Selection()

    @property
    def _bounds(self) -> tuple[Day, Day]:
        """The rows with no day lie in no range."""
        ranged = self.since is not None or self.until is not None
        return self.since or int(ranged), 99991231 if self.until is None else self.until

    def __contains__(self, day: Day) -> bool:
        first, last = self._bounds
        return first <= day <= last and (not self.days or day in self.days)

    def condition(self, day: str) -> str:
        """The same test in SQL, of an expression that gives a Day."""
        if self.is_everything:
            return "1"
        first, last = self._bounds
        among = f" AND {day} IN ({', '.join(map(str, sorted(self.days)))})" if self.days else ""
        return f"({day} BETWEEN {first} AND {last}{among})"

    def __str__(self) -> str:
        parts = [", ".join(map(day_text, sorted(self.days)))] if self.days else []
        parts += [f"from {day_text(self.since)}"] if self.since else []
        parts += [f"until {day_text(self.until)}"] if self.until else []
        return " ".join(parts) or "all days"
