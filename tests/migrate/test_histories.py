"""Random lives of a table, against the rule. HISTORIES sets how many run on each layout."""

import copy
import os
import random
import shutil
import threading
from collections import Counter
from contextlib import ExitStack, contextmanager
from decimal import Decimal

import pytest

from driving import Command
from dual_run import EVENTS, EVENTS_TABLE, ROLLUPS, export_day, insert
from relay import Relay
from rule import Expressions, Refused, Table, by_key, figures
from writing import day

pytestmark = pytest.mark.slow

STEPS = 40
DAYS = range(27, 37)
NUMBERS = {str(day(number)): number for number in DAYS}
CHANGES = (b"ALTER TABLE", b"INSERT INTO", b"INSERT+INTO", b"CREATE OR REPLACE")
FIGURES = (
    "impressions, toString(spend), hll_count_extract_p15(users), hll_count_extract_p15(sessions)"
)


class Life:
    def __init__(self, seed, shards, folder, set_time):
        self.rng = random.Random(seed)
        self.shards = shards
        self.folder = folder
        self.set_time = set_time
        self.table = Table(today=30)
        self.exports = {}
        self.done = Counter()
        for shard in shards:
            shard.run(EVENTS_TABLE)
        self.tick(0)
        events = self.exports[27] = self.some_events(27, 30)
        export_day(folder / "export", 27, events)
        self.command(Expressions(), has_source=True).run()
        self.table.export(27, events, replace=False)

    def some_events(self, number, count):
        rng = self.rng
        return [
            (
                f"{day(number)} {rng.randrange(24):02}:00:00",
                rng.randrange(1, 4),
                rng.choice(["DE", None]),
                rng.choice([None, *[rng.randrange(150)] * 9]),
                f"s{rng.randrange(300)}",
                Decimal(rng.randrange(300, 1000)) / 100,
            )
            for _ in range(count)
        ]

    def command(self, expressions, *, has_source=False):
        text = EVENTS + ROLLUPS
        if expressions.sums_campaigns:
            text = text.replace("sum(spend)", "sum(campaign_id)")
        if expressions.skips_campaign_2:
            text = text.replace("[events]", '[events]\nwhere = "campaign_id != 2"')
        source = 'source.paths = ["export"]\n' if has_source else ""
        (self.folder / "plan.toml").write_text(f"version = 1\n{source}{text}")
        return Command(self.folder / "plan.toml", [shard.url for shard in self.shards])

    def seen(self, shard):
        """By day: the rows of the view by key, and those of the roll-up."""
        rows, rolled = ({number: {} for number in DAYS} for _ in range(2))
        for found, keys, view in ((rows, "campaign_id, country", "t"), (rolled, "0, 0", "t_daily")):
            for text, a, b, count, spend, *users in shard.rows(
                f"SELECT dte, {keys}, {FIGURES} FROM {view}"
            ):
                assert (a, b) not in found[NUMBERS[text]]
                found[NUMBERS[text]][a, b] = (count, Decimal(spend), *users)
        return {number: (rows[number], rolled[number]) for number in DAYS}

    @staticmethod
    def expected(counted):
        return by_key(counted), {(0, 0): figures(counted)} if counted else {}

    def check(self):
        for shard in self.shards:
            assert self.seen(shard) == {n: self.expected(self.table.shown(n)) for n in DAYS}

    def meanwhile(self, after, number):
        """What a day may show while a command runs: always one side, whole, or else nothing."""
        before = self.table
        allowed = [before.shown(number), after.shown(number)]
        old, new = (
            (own.history.get(number), own.recounted_with.get(number)) for own in (before, after)
        )
        if old != new and len(self.shards) > 1:
            allowed.append(before.of_events(number))
        return allowed

    @contextmanager
    def reading(self, after):
        seen, failures, stop = [], [], threading.Event()

        def read():
            try:
                while not stop.wait(0.05):
                    for shard in self.shards:
                        for view in ("t", "t_daily"):
                            sql = f"SELECT dte, count(), sum(impressions) FROM {view} GROUP BY dte"
                            seen.extend((view, *row) for row in shard.rows(sql))
            except Exception as error:
                failures.append(error)

        reader = threading.Thread(target=read)
        reader.start()
        try:
            yield
        finally:
            stop.set()
            reader.join()
        assert failures == []
        for view, text, *found in set(seen):
            sides = self.meanwhile(after, NUMBERS[text])
            assert found in [[len(by_key(own)) if view == "t" else 1, len(own)] for own in sides]
        self.done["rows read meanwhile"] += len(seen)

    def killed(self, command, name, options, after):
        """Cuts the command off before a random one of its changes, or right after it."""
        last, is_after, changes = (
            self.rng.randrange(1, 9 * len(self.shards)),
            self.rng.random() < 0.5,
            [],
        )

        def cut(data):
            is_due = len(changes) == last
            changes.extend([data] if any(word in data for word in CHANGES) else [])
            if (is_due and data.startswith(b"POST")) or (len(changes) == last and not is_after):
                for relay in relays:
                    relay.cut()

        with ExitStack() as stack:
            relays = [stack.enter_context(Relay(shard, cut)) for shard in self.shards]
            result = command.into([relay.url for relay in relays]).attempt(name, *options)
        self.done["kills"] += "no answer" in result.err
        for shard in self.shards:
            for number, views in self.seen(shard).items():
                sides = [self.expected(own) for own in self.meanwhile(after, number)]
                assert all(view in [side[at] for side in sides] for at, view in enumerate(views))

    def attempt(self, command, name, options, change):
        after = copy.deepcopy(self.table)
        try:
            change(after)
        except Refused:
            command.refuses("", *options, name=name)
            self.done["refusals"] += 1
            return
        with self.reading(after):
            if self.rng.random() < 0.5:
                self.killed(command, name, options, after)
            command.succeeds(name, *options)
        self.table = after
        self.done[name] += 1

    def a_day(self):
        return self.rng.randrange(max(27, self.table.today - 4), self.table.today + 1)

    def replace(self):
        return ["--replace"] if self.rng.random() < 0.6 else []

    def tick(self, days=1):
        self.table.today = min(self.table.today + days, DAYS[-1])
        self.set_time(f"{day(self.table.today)}T15:00")

    def insert(self):
        for number in {self.a_day(), self.table.today}:
            for shard in self.shards * 2:
                events = self.some_events(number, self.rng.randrange(1, 12))
                insert(shard, events)
                self.table.insert(number, events)

    def export(self):
        """The day's events and some more, a half of those, or the last export again."""
        number, options = self.a_day(), self.replace()
        whole = self.table.events[number] + self.some_events(number, 4)
        events = self.rng.choice([whole, whole, whole[::2], self.exports.get(number, whole)])
        self.exports[number] = events
        shutil.rmtree(self.folder / "export")
        export_day(self.folder / "export", number, events)
        command = self.command(self.table.expressions, has_source=True)
        self.attempt(command, "run", options, lambda own: own.export(number, events, options))

    def recount(self):
        number, options = self.a_day(), self.replace()
        command, chosen = self.command(self.table.expressions), ["--day", day(number), *options]
        self.attempt(command, "recount", chosen, lambda own: own.recount(number, options))

    def remove(self):
        number = self.rng.choice([self.a_day(), *self.table.history])
        command = self.command(self.table.expressions)
        self.attempt(command, "remove", ["--day", day(number)], lambda own: own.remove(number))

    def change(self):
        wanted, options = Expressions(*(self.rng.random() < 0.4 for _ in range(2))), self.replace()
        self.attempt(self.command(wanted), "run", options, lambda own: own.change(wanted, options))


@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORIES", "1"))))
@pytest.mark.parametrize("layout", ["one server", "two shards"])
def test_after_each_step_the_views_are_what_the_rule_says(
    request, tmp_path, set_time, layout, seed
):
    is_sharded = layout == "two shards"
    shards = request.getfixturevalue("shards") if is_sharded else [request.getfixturevalue("db")]
    life = Life(f"{layout} {seed}", shards, tmp_path, set_time)
    kinds = [
        *[life.insert, life.export, life.recount] * 2,
        life.change,
        life.export,
        life.remove,
        life.tick,
    ]
    for _ in range(STEPS // len(kinds)):
        for step in life.rng.sample(kinds, len(kinds)):
            step()
            life.check()
    print(life.done)
    assert all(life.done[what] for what in ("run", "remove", "kills", "rows read meanwhile"))

    # With right expressions and whole exports, every history ends in a table that passes.
    life.attempt(
        life.command(Expressions()),
        "run",
        ["--replace"],
        lambda own: own.change(Expressions(), True),
    )
    life.set_time(f"{day(DAYS[-1] + 2)}T15:00")
    shutil.rmtree(tmp_path / "export")
    final = life.command(Expressions(), has_source=True)
    for number in DAYS:
        if events := life.table.events[number]:
            export_day(tmp_path / "export", number, events)
        elif number in life.table.history:
            final.remove("--day", day(number))
    final.run("--replace")
    final.verify()
