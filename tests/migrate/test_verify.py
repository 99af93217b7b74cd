"""`verify` names the day of any difference, and raises no false alarm."""

import json
import random

import pytest

import formats
from writing import audience, day, parquet, sketch

THE_ROW = "dte = '2026-03-02' AND campaign_id = 2"


@pytest.fixture
def published(migrate, export):
    parquet(export / "a", audience(days=(1, 2, 3, 40)))
    migrate.run()
    return migrate


def test_the_report_has_rows_sums_and_users_by_month(published):
    lines = [line.split() for line in published.verify().splitlines()]
    start = lines.index(["Sum", "of", "spend", "source", "ClickHouse"])
    assert lines[start + 1 : start + 3] == [
        ["2026-03", "38,733.48", "38,733.48"],
        ["2026-04", "12,911.16", "12,911.16"],
    ]
    report = json.loads(published.verify("--json"))
    assert [month["period"] for month in report["months"]] == ["2026-03", "2026-04"]
    assert report["total"]["rows"] == {"source": 8, "clickhouse": 8}
    assert report["total"]["sums"]["spend"] == {"source": "51644.64", "clickhouse": "51644.64"}
    assert report["total"]["users"]["users"] == {"source": 30, "clickhouse": 30, "bigquery": 30}


@pytest.mark.parametrize(
    ("change", "found"),
    [
        (f"ALTER TABLE t_history DELETE WHERE {THE_ROW}", "2 rows in the source, and 1 in"),
        (f"DELETE FROM t_history WHERE {THE_ROW}", "2 rows in the source, and 1 in"),
        (f"INSERT INTO t_history SELECT * FROM t WHERE {THE_ROW}", "2 rows in the source, and 3"),
        ("ALTER TABLE t_history DROP PARTITION 20260302", "2 rows in the source, and 0 in"),
        (
            f"ALTER TABLE t_history UPDATE spend = spend + toDecimal64('1e-9', 9) WHERE {THE_ROW}",
            "other values in 'spend'",
        ),
        (
            f"ALTER TABLE t_history UPDATE users = sessions, sessions = users WHERE {THE_ROW}",
            "other values in 'users', 'sessions'",
        ),
        (
            "ALTER TABLE t_history UPDATE impressions = 403 - impressions WHERE dte = '2026-03-02'",
            "the same values, but in other rows",
        ),
    ],
)
def test_a_changed_table_fails_with_the_day(published, db, change, found):
    db.run(change)
    (difference,) = published.differences()
    assert difference.startswith(f"2026-03-02: {found}")
    assert "2026-03-02" in published.refuses("FAILED", name="verify")


def test_one_raised_register_fails_with_the_day(published, db):
    state = bytes.fromhex(db.value(f"SELECT hex(toString(sessions)) FROM t WHERE {THE_ROW}"))
    registers = formats.registers_of_state(state, 15)
    bucket = registers.index(1)
    # The UInt64 that uniqCombined64 hashes to this bucket and rank 2.
    key = bucket | 1 << 16
    for inverse in (0x9CB4B2F8129337DB, 0x4F74430C22A54005):
        key = (key ^ key >> 33) * inverse % 2**64
    one = f"initializeAggregation('uniqCombined64State(15)', toUInt64({key ^ key >> 33}))"
    raised = f"arrayReduce('uniqCombined64MergeState(15)', [sessions, {one}])"
    db.run(f"ALTER TABLE t_history UPDATE sessions = {raised} WHERE {THE_ROW}")
    state = bytes.fromhex(db.value(f"SELECT hex(toString(sessions)) FROM t WHERE {THE_ROW}"))
    assert sum(formats.registers_of_state(state, 15)) == sum(registers) + 1
    assert published.differences() == ["2026-03-02: other values in 'sessions'"]


def test_null_is_not_zero_nor_empty_text(migrate, db, export):
    rows = [{"d": day(1), "n": n, "x": x, "s": sketch(1)} for n, x in ((None, None), (1, "a"))]
    parquet(export / "a", rows)
    migrate.plan(export / "plan.toml", ('["d", "x"]', '["d"]')).run()
    db.run("ALTER TABLE t_history UPDATE n = ifNull(n, 0), x = ifNull(x, '') WHERE 1")
    assert migrate.differences() == ["2026-03-01: other values in 'n', 'x'"]


def test_a_day_that_only_clickhouse_has_is_a_difference_unless_it_is_left_out(published, export):
    parquet(export / "a", audience())
    assert published.differences() == ["2026-04-09: 0 rows in the source, and 2 in ClickHouse"]
    assert published.differences("--until", "2026-03-31") == []


def test_right_rows_at_precision_twelve_raise_no_alarm(migrate, export):
    rng = random.Random(12)
    sizes = [(round(10 ** rng.uniform(0, 4)), rng.randrange(10**6), 12) for _ in range(100)]
    rows = [{"d": day(n % 365), "k": n, "s": sketch(*rng.choice(sizes))} for n in range(14600)]
    parquet(export / "a", rows)
    migrate.run()
    assert migrate.differences() == []


def test_the_report_shows_bigquerys_estimate_beside_the_states(migrate, export):
    parquet(export / "a", [{"s": sketch(5000, 1)}])
    migrate.run()
    users = json.loads(migrate.verify("--json"))["total"]["users"]["s"]
    assert users == {"source": 5001, "clickhouse": 5001, "bigquery": 5004}


@pytest.mark.parametrize("form", ["csv", "json"])
def test_bigquerys_totals_show_a_missing_last_file(migrate, export, tmp_path, form):
    rows = [{"d": day(1), "s": sketch(7)}, {"d": None, "s": None}, {"d": day(2), "s": sketch(9)}]
    totals = tmp_path / "totals"
    records = [("2026-03-01", "1", "7"), (None, "1", None), ("2026-03-02", "2", "18")]
    names = ("day", "row_count", "sum_of_s")
    totals.write_text(
        json.dumps([dict(zip(names, record, strict=True)) for record in records])
        if form == "json"
        else "".join(",".join(cell or "" for cell in line) + "\n" for line in [names, *records])
    )
    parquet(export / "part-000000000000", rows)
    assert "SUM(HLL_COUNT.EXTRACT(t.`s`)) AS sum_of_s" in migrate.succeeds("plan")
    migrate.run()
    assert migrate.differences("--totals", totals) == [
        "2026-03-02: BigQuery has 2 rows, and the source 1"
    ]
    parquet(export / "part-000000000001", [{"d": day(2), "s": sketch(8)}])
    migrate.run("--replace")
    assert "add up to 18 in BigQuery, and here to 17" in migrate.differences("--totals", totals)[0]
    parquet(export / "part-000000000001", rows[2:])
    migrate.run("--replace")
    assert "has BigQuery's own totals" in migrate.verify("--totals", totals)
    totals.write_text("a,b\n1,2\n")
    migrate.refuses("not the result of the plan's query", "--totals", totals, name="verify")
