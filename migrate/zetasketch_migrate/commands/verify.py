"""The command `verify`: compares what users read with the source and the events."""

from collections.abc import Mapping
from pathlib import Path

from ..base.errors import Refusal
from ..base.words import named, plural, quoted
from ..checks import totals
from ..checks.both_ways import BothWaysCheck
from ..checks.export import compare_rows, periods
from ..checks.findings import Findings
from ..checks.readers import Reader, readers
from ..checks.views import Comparison, check_counted_days, check_ownership, check_rollup
from ..clickhouse.context import Context
from ..model.clock import Clock
from ..model.days import Day, Selection, days_text, gaps, spans_text
from ..model.events import Events
from ..model.layout import Layout
from ..model.plan import Plan
from ..report.verification import EventsVerdict, Verdict
from ..scan.checksums import added
from ..scan.choose import check_plan_fits_table
from ..scan.scan import Scan, scan_for_table
from ..source.base import DAY_ROWS
from ..target.live.change import Outdated
from ..target.live.feed import events_of_plan, warnings
from ..target.live.sides import EventsTables, LiveTables
from ..target.metadata import FeedMark
from ..target.record import Origin, Record
from ..target.shard import Shard
from ..target.shards import Shards
from ..target.views.views import stored_rollups, time_name_warnings


class _Verification:
    def __init__(self, context: Context, plan: Plan, days: Selection) -> None:
        self.context = context
        self.plan = plan
        self.days = days
        self.findings = Findings()
        self.shards = Shards(context, plan.table)
        self.layout: Layout = self.shards.existing_layout()
        check_plan_fits_table(plan, self.layout)
        self.events: Mapping[Shard, Events] = events_of_plan(self.shards, self.layout, plan)
        self.first = self.events.get(self.shards.first)
        self.clock = Clock.of(plan.time_zone, self.layout, self.first)
        self.published = Record(self.shards, self.layout).read()
        self.readers: list[Reader] = readers(self.shards, self.findings)
        # The days that the view takes from the feed or from a recount.
        self.counted = self.published.of(Origin.RECOUNTED)
        self.fed = Selection.of([])
        if self.first:
            self.fed = Selection(since=self.first.cut_over).without(self.published.entries)
            self.counted.update(LiveTables(self.events, self.layout).counts(self.fed))

    def scan(self) -> Scan | None:
        if not self.plan.has_source:
            return None
        scan = scan_for_table(self.context, self.plan, self.layout, self.days, with_sums=True)
        left = self.clock.left_to_events(self.first, scan.days) - self.published.entries.keys()
        scan = scan.only(self.days.without(left))
        scan.check_days_are_whole()
        return scan

    def exported_days(self, scan: Scan | None) -> Verdict:
        shards, layout, findings = self.shards, self.layout, self.findings
        exported = {day for day in self.published.of(Origin.EXPORTED) if day in self.days}
        if scan:
            expected = {day: own.checksum for day, own in scan.days.items()}
        else:
            expected = added(shards.checksums(layout, Selection.of(exported)))
        for day in expected.keys() & self.counted:
            findings.differ(day, "the source has it, but it shows the events; `run` publishes it")
        expected = {day: own for day, own in expected.items() if day not in self.counted}
        days = self.days.without(self.counted)
        shown = {}
        with self.context.progress.step("Reading the table"):
            for reader in reversed(self.readers):
                check_ownership(reader, shards.name, self.first, self.published, findings)
                shown = compare_rows(shards, layout, reader, expected, days, self.fed, findings)
        is_counted = any(day in self.days for day in self.counted)
        if not (expected or shown or is_counted or findings.differences):
            raise Refusal(f"neither the source nor the table has rows for {self.days}")
        verdict = Verdict(shards.name, self.context.label, layout, scan, self.days, findings)
        if scan:
            verdict.periods = periods(shards, scan, self.readers[0], shown, findings)
        elif exported:
            findings.not_proven.append(
                f"That the {plural(len(exported), 'exported day')} equal their source, since none "
                "was given. They were compared with the history."
            )
        verdict.gaps = gaps(
            day for day in {*exported, *expected, *self.counted} if day in self.days
        )
        return verdict

    def completeness(self, verdict: Verdict, bigquery: totals.Totals | None) -> None:
        scan, findings = verdict.scan, self.findings
        if scan and bigquery is not None:
            verdict.has_totals = True
            left = self.clock.left_to_events(self.first, bigquery) - scan.days.keys()
            wrong = list(totals.differences(bigquery, scan, self.days.without(left)))
            for day, text in wrong:
                findings.differ(day, text)
            if not wrong:
                findings.proven.append("The source has BigQuery's own totals for each day.")
        if scan and scan.rows.source.has_day_rows:
            findings.proven.append(f"Each day of the source has as many rows as {DAY_ROWS} says.")
        elif scan and bigquery is None:
            findings.not_proven.append(
                f"That the source has all of BigQuery's rows. It has no column {DAY_ROWS}; export "
                "that too, or pass --totals."
            )
        if verdict.gaps and bigquery is None:
            findings.not_proven.append(
                f"That BigQuery has no rows for {spans_text(verdict.gaps)}, for which the table "
                "has none."
            )

    def counted_days(self, events: Events) -> EventsVerdict:
        shards, layout, findings = self.shards, self.layout, self.findings
        outdated = Outdated.of(self.events, layout, self.published, self.clock.last_recount)
        self._name_outdated(events, outdated)
        result = Comparison()
        for reader in self.readers:
            with reader.reading(shards.name, findings):
                result = check_counted_days(
                    shards,
                    layout,
                    self.events,
                    reader,
                    self.published,
                    outdated,
                    self.days,
                    findings,
                )
        if equal := result.equal - findings.wrong_days:
            findings.proven.append(
                f"For {days_text(equal)}, {quoted(shards.name)} has the keys, the sums and the "
                f"users of the events in {quoted(events.table)}."
            )
        if result.arriving:
            findings.not_proven.append(
                f"The events of {days_text(result.arriving)}, since more were still arriving."
            )
        self._name_what_no_feed_saw(events)
        findings.not_proven += warnings(shards.first, layout, events)
        check = BothWaysCheck(shards, layout, self.events, findings)
        both_ways = check.run(self.published, self.clock, self.days)
        return EventsVerdict(events.cut_over, result.equal, result.arriving, both_ways)

    def _name_outdated(self, events: Events, outdated: Outdated) -> None:
        if any(own.is_changing for own in self.events.values()):
            self.findings.differ(None, "a change of the events' expressions was stopped; run again")
        for days, remedy in (
            (outdated.due, "`run` recounts it"),
            (outdated.waiting, "a `run` after it is over recounts it"),
        ):
            for day in self._chosen(days):
                self.findings.differ(day, f"it was counted with earlier expressions; {remedy}")
        if lost := self._chosen(outdated.lost):
            self.findings.not_proven.append(
                f"The numbers of {days_text(lost)}. Earlier expressions counted them, and "
                f"{quoted(events.table)} does not have all their events to recount."
            )

    def _name_what_no_feed_saw(self, events: Events) -> None:
        unpublished = self.days.starting(events.cut_over).without(self.published.entries)
        if not events.has_feed:
            waiting = EventsTables(self.events, self.layout).counts(unpublished)
            if over := [day for day in waiting if day <= self.clock.last_recount]:
                self.findings.not_proven.append(
                    f"{days_text(over)}, whose events no view shows until `recount` publishes them."
                )
            return
        for shard in self.shards:
            mark = shard.mark(shard.tables.feed_name)
            if not isinstance(mark, FeedMark):
                self.findings.differ(
                    None,
                    f"{shard.target.label} has no feed, so new events go uncounted; run the plan",
                )
            elif mark.started and mark.started in unpublished:
                self.findings.not_proven.append(
                    f"That the feed saw all of {days_text([mark.started])}, on which it was made. "
                    "Export that day."
                )

    def _chosen(self, days: set[Day]) -> list[Day]:
        return [day for day in days if day in self.days]

    def rollups(self) -> None:
        shards, findings = self.shards, self.findings
        planned = {name: own.of_table(self.layout) for name, own in self.plan.rollups.items()}
        # A view that someone has replaced no longer says which roll-up it was.
        rollups = planned | stored_rollups(shards.first)
        findings.not_proven += time_name_warnings(shards.first, self.layout, rollups)
        right = []
        for name, rollup in rollups.items():
            rollup.check(name, self.layout, self.first)
            view, before = shards.first.tables.rollup_name(name), len(findings.differences)
            for reader in self.readers:
                with reader.reading(view, findings):
                    check_rollup(shards, self.layout, reader, name, rollup, self.days, findings)
            if len(findings.differences) == before:
                right.append(view)
        if right:
            findings.proven.append(
                f"The keys, the sums and the users of {named(right)} are those of "
                f"{quoted(shards.name)}."
            )


def verify(context: Context, plan: Plan, days: Selection, totals_file: Path | None) -> Verdict:
    own = _Verification(context, plan, days)
    if totals_file and not plan.has_source:
        raise Refusal("--totals are compared with a source; name one")
    bigquery = totals.read_totals(totals_file, own.layout) if totals_file else None
    verdict = own.exported_days(own.scan())
    own.completeness(verdict, bigquery)
    if own.first:
        with context.progress.step("Checking the new events"):
            verdict.events = own.counted_days(own.first)
    own.rollups()
    return verdict
