"""The rule of one owner for each day, in plain Python, with no sketch and no SQL."""

from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

CUT_OVER = 29
TOLERANCE = Decimal("0.01")


class Refused(Exception):
    pass


@dataclass(frozen=True)
class Expressions:
    sums_campaigns: bool = False  # in the place of the spend
    skips_campaign_2: bool = False

    def counted(self, events):
        """Each as (key, user, session, spend)."""
        return [
            (
                (campaign, country),
                user,
                session,
                Decimal(campaign) if self.sums_campaigns else spend,
            )
            for _, campaign, country, user, session, spend in events
            if not (self.skips_campaign_2 and campaign == 2)
        ]


def figures(counted):
    """Impressions, spend, users and sessions."""
    _, users, sessions, spends = zip(*counted, strict=True) if counted else [()] * 4
    return len(spends), sum(spends), len(set(users) - {None}), len(set(sessions))


def by_key(counted):
    groups = defaultdict(list)
    for event in counted:
        groups[event[0]].append(event)
    return {key: figures(own) for key, own in groups.items()}


@dataclass
class Table:
    today: int
    expressions: Expressions = Expressions()
    events: dict = field(default_factory=lambda: defaultdict(list))
    live: dict = field(default_factory=lambda: defaultdict(list))
    history: dict = field(default_factory=dict)
    recounted_with: dict = field(default_factory=dict)
    miscounted: set = field(default_factory=set)

    def of_events(self, day):
        return self.live[day] if day >= CUT_OVER else []

    def shown(self, day):
        return self.history.get(day, self.of_events(day))

    def _raw(self, day):
        return self.expressions.counted(self.events[day])

    def _is_exported(self, day):
        return day in self.history and day not in self.recounted_with

    def _publish_recount(self, day):
        self.history[day], self.recounted_with[day] = self._raw(day), self.expressions

    @property
    def outdated(self):
        fed = {d for d in self.miscounted - self.history.keys() if self.live[d] or self._raw(d)}
        recounted = {d for d, own in self.recounted_with.items() if own != self.expressions}
        return {day for day in fed if day >= CUT_OVER} | recounted

    def _end_run(self):
        for day in self.outdated:
            if day < self.today:
                self._publish_recount(day)

    def insert(self, day, events):
        self.events[day] += events
        self.live[day] += self.expressions.counted(events)

    def export(self, day, events, replace):
        rows = Expressions().counted(events)
        if day < self.today or day < CUT_OVER:
            if self._is_exported(day):
                if sorted(map(repr, rows)) != sorted(map(repr, self.history[day])) and not replace:
                    raise Refused
            elif not replace:
                is_miscounted = (
                    day in self.miscounted and day >= CUT_OVER and day not in self.history
                )
                whole = self._raw(day) if is_miscounted else self.shown(day)
                pairs = zip(figures(rows), figures(whole), strict=True)
                if any(ours < theirs * (1 - TOLERANCE) for ours, theirs in pairs):
                    raise Refused
            self.history[day] = rows
            self.recounted_with.pop(day, None)
        self._end_run()

    def recount(self, day, replace):
        if self._is_exported(day) or day >= self.today or not self._raw(day):
            raise Refused
        is_current = self.recounted_with.get(day) == self.expressions
        if is_current and self.history[day] != self._raw(day) and not replace:
            raise Refused
        self._publish_recount(day)

    def remove(self, day):
        self.history.pop(day, None)
        self.recounted_with.pop(day, None)

    def change(self, expressions, replace):
        if expressions != self.expressions:
            if not replace:
                raise Refused
            self.expressions = expressions
            had = {day for day in list(self.events) if self.live[day] or self._raw(day)}
            self.miscounted = had | {self.today, self.today + 1}
        self._end_run()
