"""The manual's queries, and new events, on every type that a day can have."""

import re
from datetime import UTC, datetime, time

import pytest

import manual
from dual_run import planned
from engine import QueryError
from writing import day, parquet, sketch

pytestmark = pytest.mark.slow

DAYS = range(25, 35)
ROLLUPS = manual.blocks(manual.QUERIES, "toml")[0]
SPELLINGS = {
    "date": day,
    "digits": lambda number: f"{day(number):%Y%m%d}",
    "dashed": lambda number: str(day(number)),
    "integer": lambda number: int(f"{day(number):%Y%m%d}"),
    "time": lambda number: datetime.combine(day(number), time(23), UTC),
}


def exported(export, spelling):
    """Each day has ten users of its own."""
    rows = [
        {
            "dte": SPELLINGS[spelling](n),
            "campaign_id": 1,
            "users": sketch(10, 10 * n),
            "impressions": n,
        }
        for n in DAYS
    ]
    parquet(export / "a", rows)


def pins(kind):
    others = "".join(f"[columns.{name}]\n" for name in ("campaign_id", "users", "impressions"))
    return f'[columns.dte]\ntype = "{kind}"\n{others}' if kind else ""


@pytest.mark.parametrize(
    ("spelling", "pinned", "is_date"),
    [
        ("date", "Date", True),
        ("digits", "", True),
        ("dashed", "", True),
        ("integer", "Nullable(Date32)", True),
        ("digits", "Nullable(String)", False),
        ("dashed", "String", False),
        ("integer", "", False),
        ("integer", "UInt32", False),
        ("time", "", False),
    ],
)
def test_the_manuals_queries_are_right_or_fail(
    migrate, db, export, tmp_path, spelling, pinned, is_date
):
    exported(export, spelling)
    planned(migrate, tmp_path / "plan.toml", ROLLUPS + "\n" + pins(pinned)).run_and_verify()
    right = {
        manual.TOTALS: [(70, sum(range(25, 32)))],
        manual.ROLLING: [(10 * min(at + 1, 7), 10 * (at + 1)) for at in range(len(DAYS))],
        manual.TOP: [(70, sum(range(25, 32)))],
    }
    for query, answer in right.items():
        query = query.replace("audience_", "t_")
        if not is_date:
            with pytest.raises(QueryError):
                db.run(query)
            as_told = "dte_date" if spelling == "time" else "toDate32(toString(dte))"
            query = re.sub(r"\bdte\b", as_told, query)
        assert [row[-2:] for row in db.rows(query)] == answer


@pytest.mark.parametrize(
    ("spelling", "pinned", "zone", "expression", "shown"),
    [
        ("integer", "", None, "toYYYYMMDD(at)", 20260405),
        ("digits", "String", None, "toString(toYYYYMMDD(at))", "20260405"),
        ("time", "", None, "at", "2026-04-05 02:30:00.125000"),
        ("time", "", "America/New_York", "toStartOfHour(at)", "2026-04-05 02:00:00.000000"),
    ],
)
def test_events_are_fed_and_recounted(
    migrate, db, export, tmp_path, spelling, pinned, zone, expression, shown
):
    exported(export, spelling)
    db.run("CREATE TABLE e (at DateTime64(3, 'UTC'), id Int64) ENGINE = MergeTree ORDER BY at")
    events = (
        f'[events]\ntable = "e"\ncut_over = 2026-04-04\nids.users = "id"\n'
        f'keys = {{ dte = "{expression}", campaign_id = "7" }}\nsums.impressions = "count()"\n'
    )
    text = f"{events}{ROLLUPS}\n{pins(pinned)}"
    if pinned:
        wrong = planned(migrate, tmp_path / "plan.toml", text, (expression, "toDate(at)"))
        wrong.refuses("a day must not have two spellings")
    migrate = planned(migrate, tmp_path / "plan.toml", text, zone=zone)
    migrate.run()
    db.run("INSERT INTO e SELECT '2026-04-05 02:30:00.125', number FROM numbers(30)")
    for step in (migrate.verify, migrate.recount, migrate.verify):
        step()
        assert db.rows("SELECT dte, impressions FROM t WHERE campaign_id = 7") == [(shown, 30)]
    assert max(db.partitions()) == ("20260404" if zone else "20260405")
