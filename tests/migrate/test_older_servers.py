"""Targets of other versions. Those before 26.9 cannot listen, so their statements go by a pipe."""

from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

import engine
import manual
from writing import audience, day, parquet, sketch, sketch_of
from zetasketch_migrate.base.errors import Refusal
from zetasketch_migrate.base.progress import Lines
from zetasketch_migrate.clickhouse.context import Target, open_context
from zetasketch_migrate.clickhouse.session import Session, query_error
from zetasketch_migrate.clickhouse.sql import assignments, literal
from zetasketch_migrate.clickhouse.types import STRING
from zetasketch_migrate.commands.recount import recount
from zetasketch_migrate.commands.remove import remove
from zetasketch_migrate.commands.run import Options, run
from zetasketch_migrate.commands.verify import verify
from zetasketch_migrate.model.days import Selection
from zetasketch_migrate.model.plan import Pin, Plan
from zetasketch_migrate.model.plan_reader import read_plan


class Piped(Session):
    place = "piped"

    def __init__(self, started):
        self._engine = started
        self._known = set(started.column("SELECT name FROM system.settings"))

    def fetch(self, sql, output_format, watch=None):
        try:
            known = {name: value for name, value in self.settings.items() if name in self._known}
            self._engine.run(f"SET {assignments(known)}")
            return self._engine.run(sql, output_format or "TSV")
        except engine.QueryError as error:
            raise query_error(str(error)) from None

    def run(self, sql, watch=None):
        # Old chDB has no thread that finishes a DROP, so it would wait for ever.
        self.fetch(sql.removesuffix(" SYNC"), "")

    def save(self, select, file):
        file.write_bytes(self.fetch(select, "Native"))

    def insert(self, table, file):
        self.run(f"INSERT INTO {table} SELECT * FROM file({literal(file)}, Native)")


@pytest.fixture
def context(version):
    with (
        engine.Engine(version, config="<functions/>") as started,
        open_context([], Lines(len), writes=False) as local,
    ):
        yield replace(local, targets=[Target(Piped(started), "main", version)])


def test_every_type_has_the_same_digest_on_both_sides(context, export):
    more = {
        "at": datetime(2026, 3, 1, 1, 2, 3, 4, UTC),
        "big": Decimal("-1.5"),
        "ratio": -0.1,
        "flag": True,
        "tags": [{"key": "a", "values": [date(2026, 1, 1), None]}],
    }
    rows = [row | more for row in audience()]
    parquet(export / "a", [*rows, dict.fromkeys(rows[0])], big=pa.decimal256(76, 38))
    plan = Plan("t", (str(export),))
    assert len(run(context, plan, Selection()).new) == 4
    assert run(context, plan, Selection()).new == set()
    assert verify(context, plan, Selection(), None).differences == []
    session = context.target.session
    assert session.value("SELECT count() FROM t WHERE dte IS NULL") == 1
    assert (
        session.value("SELECT uniqCombined64Merge(15)(users) FROM t WHERE dte = '2026-03-02'") == 30
    )
    session.run(
        "ALTER TABLE t_history UPDATE ratio = 0 WHERE dte = '2026-03-02' SETTINGS "
        "mutations_sync = 1"
    )
    assert verify(context, plan, Selection(), None).differences == [
        ("2026-03-02", "other values in 'ratio'")
    ]
    assert run(context, plan, Selection(), Options(replace=True)).replaced == {20260302}


def test_a_date_arrives_or_is_refused_where_the_target_cannot_show_it(context, export, version):
    parquet(export / "a", [{"d": day(1), "until": date(9999, 12, 31), "s": sketch(1)}])
    plan = Plan("t", (str(export),), day="d")
    if version in ("24.8", "25.8", "26.3", "26.5"):
        with pytest.raises(Refusal, match=r"row 1, column 'until': .* to 2299-12-31; pin"):
            run(context, plan, Selection())
        plan = replace(plan, columns={"d": Pin(), "until": Pin(STRING), "s": Pin()})
    run(context, plan, Selection())
    assert context.target.session.value("SELECT toString(until) FROM t") == "9999-12-31"


def test_the_manuals_plan_and_dashboards_give_the_counts_of_plain_sets(context, export):
    """Under 1,024 users, a count is exact."""

    def users(number, campaign):
        first = 10 * number + 15 * campaign
        return range(first, first + 20 * campaign)

    def uniques(days, campaigns=(1, 2, 3)):
        return len(set().union(*(users(n, c) for n in days for c in campaigns if n in every_day)))

    every_day = [n for n in range(1, 41) if n not in (5, 6)]
    rows = [
        {"dte": day(n), "campaign_id": c, "users": sketch_of(users(n, c)), "impressions": 20 * c}
        for n in every_day[:31]
        for c in (1, 2, 3)
    ]
    parquet(export / "a", rows)
    session = context.target.session
    session.run(manual.EVENTS)
    text = f'version = 1\ntable = "audience"\nsource.paths = ["."]\n{manual.PLAN}'
    (export / "plan.toml").write_text(text)
    with pytest.raises(Refusal, match="bad cut_over"):
        read_plan(export / "plan.toml")
    (export / "plan.toml").write_text(text.replace("YYYY-MM-DD", "2026-04-01"))
    plan = read_plan(export / "plan.toml")
    run(context, replace(plan, events=None), Selection())
    assert not any("hll_count" in note for note in run(context, plan, Selection()).notes)
    events = (
        f"('{day(n)} 12:00:00', {c}, {u})"
        for n in range(31, 41)
        for c in (1, 2, 3)
        for u in users(n, c)
    )
    session.run(f"INSERT INTO events VALUES {', '.join(events)}")
    assert verify(context, plan, Selection(), None).differences == []

    recount(context, plan, Selection(until=20260405))
    remove(context, "audience", Selection.of([20260403]))
    sums = {"impressions": "countIf(campaign_id > 0)"}
    changed = replace(plan.events, expressions=replace(plan.events.expressions, sums=sums))
    plan = replace(plan, events=changed)
    notes = run(context, plan, Selection(), Options(replace=True)).notes
    assert "Recounted with the present expressions: 2026-04-03 to 2026-04-09." in notes
    assert verify(context, plan, Selection(), None).differences == []

    def answer(query):
        return session.using({"optimize_use_projections": 1, "force_optimize_projection": 1}).rows(
            query
        )

    march = range(1, 32)
    assert answer(manual.TOTALS) == [[uniques(march), 29 * 120]]
    assert answer(manual.DAILY) == [[str(day(n)), uniques([n]), 120] for n in every_day]
    assert answer(manual.ROLLING) == [
        [str(day(n)), uniques(range(n - 6, n + 1)), uniques(range(n - 29, n + 1))]
        for n in every_day
    ]
    assert answer(manual.TOP) == [[c, uniques(march, [c]), 29 * 20 * c] for c in (3, 2, 1)]
    both = uniques(every_day, [1]) + uniques(every_day, [2]) - uniques(every_day, [1, 2])
    assert answer(manual.OVERLAP) == [[both]]
