"""The command `recount`, and the recount that follows a change of the events' expressions."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from ..base.errors import MigrationError, Refusal
from ..base.words import plural, quoted
from ..checks.figures import Shape, Side, rows_of
from ..checks.shortfall import check_upgrade, history_parts
from ..clickhouse.context import Context
from ..model.clock import Clock
from ..model.days import Day, Selection, causes_text, day_text, days_text, shifted
from ..model.events import Events
from ..model.plan import Plan
from ..report.summary import Report
from ..scan.checksums import Checksum, checksum_table
from ..scan.choose import check_plan_fits_table
from ..target.live.change import Outdated, miscounted
from ..target.live.feed import events_of_plan
from ..target.live.sides import EventsTables, LiveTables
from ..target.load.claim import Claim, claim
from ..target.load.publishing import Publisher, StagedDay
from ..target.load.recounted import stage_recount
from ..target.preflight import check_replaceable
from ..target.record import Origin, Published
from ..target.shard import Shard
from ..target.shards import Shards
from ..target.views.views import Views

BATCH_EVENTS = 20_000_000  # only a batch of one day has more
BATCH_DAYS = 31


def _batches(days: Collection[Day], counts: Counter[Day]) -> Iterator[list[Day]]:
    batch: list[Day] = []
    for day in sorted(days):
        events = sum(counts[own] for own in [*batch, day])
        if batch and (len(batch) == BATCH_DAYS or events > BATCH_EVENTS):
            yield batch
            batch = []
        batch.append(day)
    yield from [batch] if batch else []


class _Recount:
    def __init__(self, views: Views, events: Mapping[Shard, Events]) -> None:
        self.views = views
        self.shards, self.layout = views.shards, views.layout
        self.events = events[self.shards.first]
        self.raw = EventsTables(events, self.layout)
        if not self.shards.dry_run:
            self.raw.catch_up()
        self._shape = Shape(self.layout, list(self.events.sql.keys), list(self.events.sql.sums))

    def differences(self, stored: Side, days: Collection[Day], name: str) -> dict[Day, str]:
        """Between some rows and the events as they are now."""
        counted = Side(self.shards.context, self._shape, self.raw.parts(Selection.of(days)))
        found: dict[Day, str] = {}
        for day in sorted(days):
            for text in counted[day].differences(stored[day], quoted(self.events.table), name):
                found.setdefault(day, text)
            if stored[day].rows != stored[day].keys:
                found.setdefault(day, f"{name} has several rows for one key")
        return found

    def changed(self, days: Collection[Day]) -> dict[Day, str]:
        """Of days that are published."""
        if not days:
            return {}
        parts = history_parts(self.shards, self.layout, Selection.of(days))
        return self.differences(Side(self.shards.context, self._shape, parts), days, "the history")

    def publish(
        self, own: Claim, publisher: Publisher, days: Collection[Day], counts: Counter[Day]
    ) -> None:
        """`counts` has the number of events of each day."""
        done = 0
        if publisher.before.entries.keys() & days:
            for shard in self.shards:
                check_replaceable(shard)
        with self.shards.context.progress.step("Recounting, checking and publishing") as watch:
            for batch in _batches(days, counts):
                chosen = Selection.of(batch)
                stage_recount(self.shards, own, self.layout, self.events, self.raw, chosen)
                shares = self._checked(own, batch)
                publisher.add(
                    {
                        day: StagedDay(
                            [share.get(day, Checksum()) for share in shares], counts[day]
                        )
                        for day in batch
                    }
                )
                done += len(batch)
                watch(done / len(days))
            publisher.finish()

    def _checked(self, own: Claim, days: list[Day]) -> list[dict[Day, Checksum]]:
        """The checksums of each shard's staged rows."""
        if self.shards.dry_run:
            return [dict.fromkeys(days, Checksum(1)) for _ in self.shards]
        layout, chosen = self.layout, Selection.of(days)
        tables = [(shard.session, shard.tables.sql(own.stagings[shard])) for shard in self.shards]
        parts = [(session, rows_of(table, layout, chosen)) for session, table in tables]
        staged = Side(self.shards.context, self._shape, parts)
        if wrong := self.differences(staged, days, "the recount"):
            raise MigrationError(
                f"what was recounted is not what the events give, so it is not published:"
                f"{causes_text(wrong)}\nIf late events were arriving, run again. Otherwise a "
                "key or a sum does not fit the type of its column"
            )
        return [checksum_table(session, table, layout, chosen) for session, table in tables]


def recount_outdated(views: Views, events: Mapping[Shard, Events], clock: Clock) -> Iterator[str]:
    """Recounts the days that earlier expressions have counted. Gives notes for the user."""
    shards, first = views.shards, events[views.shards.first]
    outdated = Outdated.of(events, views.layout, views.record.read(), clock.last_recount)
    if outdated.due:
        with claim(shards, outdated.due) as own:
            publisher = Publisher(views, own, Origin.RECOUNTED, first.digest)
            days = outdated.due - publisher.before.of(Origin.EXPORTED)
            counter = _Recount(views, events)
            counter.publish(own, publisher, days, counter.raw.counts(Selection.of(days)))
        yield f"Recounted with the present expressions: {days_text(days)}."
    if outdated.waiting:
        yield (
            "Not over, and so still as earlier expressions counted: "
            f"{days_text(outdated.waiting)}. A later `run` recounts each once it is over."
        )
    if outdated.lost:
        yield (
            "These days stay as earlier expressions counted them, since "
            f"{quoted(first.table)} does not have all their events: {days_text(outdated.lost)}."
        )


def _chosen_days(
    counter: _Recount, published: Published, clock: Clock, days: Selection, notes: list[str]
) -> Counter[Day]:
    """With their numbers of events. A day that was named must be done, and others may be left."""
    raw, table = counter.raw, quoted(counter.events.table)
    # Before the cut-over the events may have only a part of a day, so those days must be asked for.
    is_asked = days.days or days.since
    counts = raw.counts(days if is_asked else days.starting(counter.events.cut_over))
    every = counts.keys() | days.days
    exported = every & published.of(Origin.EXPORTED)
    not_over = {day for day in every - exported if day > clock.last_recount}
    expired = {day for day in every - exported - not_over if day <= raw.last_expired}
    if refused := expired & days.days or expired - published.entries.keys():
        raise Refusal(
            f"{table} no longer has all events of {days_text(refused)}, or they are about to "
            f"expire; recount with --since {day_text(shifted(raw.last_expired, 1))}"
        )
    for left, cause in (
        (exported, "an exported day is never recounted; to do so, `remove` it first"),
        (not_over, "a day must be over, in the plan's time_zone or else everywhere"),
        (expired, "the events have begun to expire"),
        (every - counts.keys() - exported - not_over, f"{table} has no events that count"),
    ):
        if left & days.days:
            raise Refusal(f"{days_text(left & days.days)} cannot be recounted: {cause}")
        if left:
            notes.append(f"Left out {days_text(left)}: {cause}.")
    return Counter({day: counts[day] for day in every - exported - not_over - expired})


def recount(
    context: Context, plan: Plan, days: Selection, *, replace: bool = False, dry_run: bool = False
) -> Report:
    shards = Shards(context, plan.table, dry_run=dry_run)
    shards.check_writable()
    layout = shards.existing_layout()
    check_plan_fits_table(plan, layout)
    if not (events := events_of_plan(shards, layout, plan)):
        raise Refusal(f"{quoted(plan.table)} has no events; add [events] to its plan, and `run` it")
    if any(own.is_changing for own in events.values()):
        raise Refusal("a change of the events' expressions was stopped; `run` the plan again first")
    views = Views(shards, layout)
    counter = _Recount(views, events)
    first, table = counter.events, quoted(counter.events.table)
    if not counter.raw.are_readable:
        raise Refusal(
            f"the events table {table} keeps no events, or is gone, so none can be recounted"
        )
    clock, published = Clock.of(plan.time_zone, layout, first), views.record.read()
    if views.await_upgrade:
        check_upgrade(shards, layout, published, clock, Selection())
    notes: list[str] = []
    counts = _chosen_days(counter, published, clock, days, notes)
    views.record.create()
    views.upgrade()
    with claim(shards, counts) as own:
        publisher = Publisher(views, own, Origin.RECOUNTED, first.digest)
        before = publisher.before
        chosen = counts.keys() - before.of(Origin.EXPORTED)
        new = chosen - before.entries.keys()
        current = {day for day in chosen - new if before.entries[day].expressions == first.digest}
        with context.progress.step("Comparing with the published days"):
            conflicts = counter.changed(current)
        replaced = (chosen - new - current) | conflicts.keys() | (before.torn & current)
        fed = LiveTables(events, layout).counts(Selection.of(new - miscounted(events)))
        for day in new | (replaced - current):
            if counts[day] < fed[day] * (1 - first.tolerance):
                conflicts[day] = (
                    f"{table} has {counts[day]:,} events, and the feed saw {fed[day]:,}"
                )
            elif any(day in one.lost for one in events.values()):
                conflicts[day] = f"{table} has lost some of the events that were counted"
        if conflicts and not replace:
            raise Refusal(
                f"the events differ from what is shown for {plural(len(conflicts), 'day')}:"
                f"{causes_text(conflicts)}\nNo day was changed. If {table} has all events of these "
                "days, run again with --replace"
            )
        counter.publish(own, publisher, new | replaced, counts)
    views.refresh()
    span = f" ({days_text(chosen)})" if chosen else ""
    headline = (
        f"{plural(sum(counts[day] for day in chosen), 'event')} in {plural(len(chosen), 'day')}"
        f"{span}: {len(new):,} published, {len(replaced):,} replaced, "
        f"{len(chosen) - len(new) - len(replaced):,} already there."
    )
    title = f"{plan.table} in {context.label}, from {first.database}.{first.table}"
    return Report([title, headline], notes, shards.statements)
