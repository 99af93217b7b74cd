"""Brings all that stands around the history up to date: functions, new events, views, roll-ups."""

from collections.abc import Iterator
from dataclasses import replace

from ..base.errors import Refusal
from ..base.words import listed, quoted
from ..model.days import Day, Selection, day_text, days_text
from ..model.layout import Layout
from ..model.plan import Plan
from ..model.rollup import Rollup
from .functions import functions
from .live.change import begin_change, finish_change
from .live.feed import Feed, planned_events, warnings
from .live.sides import LiveTables
from .shards import Shards
from .views.views import Views, stored_rollups


class Setup:
    """Finds out what the servers need, and refuses what cannot be done, before anything is made."""

    def __init__(self, shards: Shards, layout: Layout, plan: Plan, *, may_change: bool) -> None:
        self._shards = shards
        self._layout = layout
        planned = {shard: planned_events(shard, layout, plan, len(shards) > 1) for shard in shards}
        self.events = {shard: own for shard, own in planned.items() if own}
        if not plan.events:
            shards.events()  # refuses shards that disagree
        # With no events in the plan, the feed is left alone unless a change of it is unfinished.
        is_unfinished = any(own.is_changing for own in self.events.values())
        self._feeds = [
            Feed(shard, layout, own)
            for shard, own in self.events.items()
            if plan.events or is_unfinished
        ]
        rollups = self._rollups(plan, may_change)
        self.views = Views(shards, layout, self.events if plan.events else None, rollups)
        for name, rollup in self.views.rollups().items():
            rollup.check(name, layout, self.events.get(shards.first))
        self.views.check_names()
        self._hidden = self._hidden_days()
        if not may_change and not is_unfinished:
            self._check_changes_nothing()
        for feed in self._feeds if not shards.dry_run else ():
            feed.check_grants()

    def _rollups(self, plan: Plan, may_change: bool) -> dict[str, Rollup]:
        """Those that differ from the stored ones."""
        stored = stored_rollups(self._shards.first)
        rollups = {
            name: replace(
                own.of_table(self._layout),
                keeps_time_name=not may_change and name in stored and stored[name].keeps_time_name,
            )
            for name, own in (stored | dict(plan.rollups)).items()
        }
        return {name: own for name, own in rollups.items() if own != stored.get(name)}

    def _check_changes_nothing(self) -> None:
        for feed in self._feeds:
            if feed.changes:
                raise Refusal(
                    f"the plan changes {listed(feed.changes)}, with which "
                    f"{quoted(feed.shard.tables.live_name)} has counted. Run it with --replace: "
                    "the feed then changes in place, and the days that it has counted are recounted"
                )
        if self._hidden:
            raise Refusal(
                f"with the later cut_over, {days_text(self._hidden)} would show nothing, since "
                "only the events have it. Publish it first with `run` or `recount`, or run again "
                "with --replace"
            )

    def _hidden_days(self) -> set[Day]:
        """Those that show the events now, and would be before the plan's cut-over."""
        days: set[Day] = set()
        for feed in self._feeds:
            if feed.stored and feed.stored.cut_over < feed.events.cut_over:
                live = LiveTables({feed.shard: feed.stored}, self._layout)
                counted = live.counts(Selection(since=feed.stored.cut_over))
                days.update(day for day in counted if day < feed.events.cut_over)
        return days and days - self.views.record.read().entries.keys()

    def apply(self) -> list[str]:
        """Call it once the history is there. Returns notes for the user."""
        notes = list(self._install_functions())
        self.views.record.create()
        is_changing = any(feed.is_changing for feed in self._feeds)
        if is_changing:
            begin_change(self._feeds, self._layout, self.views.record.read())
        notes += [note for feed in self._feeds for note in feed.apply()]
        if is_changing:
            finish_change(self._feeds, self._layout)
        self.events.update({feed.shard: feed.events for feed in self._feeds})
        self.views.refresh()
        return list(dict.fromkeys([*notes, *self._notes(), *self.views.notes()]))

    def _install_functions(self) -> Iterator[str]:
        starting = [feed.shard for feed in self._feeds if not feed.stored or feed.is_changing]
        for shard in self._shards:
            if trouble := functions(shard, self._layout).install():
                if shard in starting:
                    raise Refusal(f"new events need the hll_count_* functions. {trouble}")
                yield trouble

    def _notes(self) -> Iterator[str]:
        if not (events := self.events.get(self._shards.first)):
            return
        if events.has_feed:
            yield (
                f"From {day_text(events.cut_over)} on, a day that is not published shows the "
                f"events of {quoted(events.table)}. `verify` compares the two sides on days that "
                "have come both ways."
            )
        else:
            yield f"There is no feed, so `recount` publishes the days of {quoted(events.table)}."
        if self._hidden:
            yield (
                f"The later cut_over hides the events of {days_text(self._hidden)}. Unless a day "
                "is published, it now shows nothing; move the cut_over back to show it again."
            )
        if self._feeds:
            yield from warnings(self._shards.first, self._layout, events)
