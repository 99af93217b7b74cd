"""Reruns, corrections, and the tables that are not ours."""

import json
import random
from decimal import Decimal

import pytest

from driving import Command
from relay import Relay
from writing import audience, day, parquet, sketch
from zetasketch_migrate.target.load import batches, sorted_copy

TOTALS = (
    "SELECT count(), toString(sum(spend)), sum(impressions), uniqCombined64Merge(15)(users), "
    "uniqCombined64Merge(15)(sessions) > 2900, countIf(country = 'DE') FROM t"
)
WHOLE = [(6, "38733.48", 1209, 30, 1, 3)]
THREE_DAYS = {"20260301": 2, "20260302": 2, "20260303": 2}


@pytest.fixture
def published(migrate, export):
    parquet(export / "a", audience())
    migrate.run()
    return migrate


def parts(db):
    own = f"database = '{db.name}' AND table = 't_history'"
    return db.column(f"SELECT name FROM system.parts WHERE {own} ORDER BY 1")


def test_every_column_arrives_and_only_the_view_and_the_history_remain(published, db):
    assert db.rows(TOTALS) == WHOLE
    assert db.value("SELECT uniqCombined64Merge(15)(users) FROM t WHERE country = 'DE'") == 10
    assert db.tables() == ["t", "t_history", "t_history_days"]
    assert db.partitions() == THREE_DAYS


@pytest.mark.parametrize("options", [[], ["--replace"]])
def test_running_again_changes_no_number_and_writes_nothing(published, db, options):
    before = parts(db)
    assert "0 published, 0 replaced, 3 already there" in published.run(*options)
    assert db.rows(TOTALS) == WHOLE
    assert parts(db) == before


def test_identical_rows_stay_two_even_after_a_merge(migrate, db, export):
    for name in "ab":
        parquet(export / name, audience(days=[1]))
    migrate.run()
    db.run("OPTIMIZE TABLE t_history FINAL")
    migrate.verify()
    assert db.rows("SELECT count(), toString(sum(spend)) FROM t") == [(4, "25822.32")]


def test_a_day_from_only_some_of_its_files_is_refused(migrate, db, export):
    parquet(export / "a", audience(campaigns=[1]))
    parquet(export / "b", audience(days=[2], campaigns=[2]))
    migrate.run()
    parquet(export / "a", audience(days=[1, 2, 3, 4], campaigns=[1]))
    migrate.of(export / "a").refuses(
        "2026-03-02: 1 row in the source, and 2 in ClickHouse.*--replace"
    )
    assert db.partitions() == {"20260301": 1, "20260302": 2, "20260303": 1}
    assert db.tables() == ["t", "t_history", "t_history_days"]


def test_a_corrected_day_holds_exactly_the_new_source(migrate, db, export):
    parquet(export / "a", [{"d": day(n), "s": sketch(900, 5000), "v": Decimal(9)} for n in (1, 2)])
    migrate.run()
    parquet(export / "a", [{"d": day(2), "s": sketch(300), "v": Decimal(1)}])
    migrate.refuses("2026-03-02: other values in 's', 'v'")
    assert "1 replaced" in migrate.run("--replace")
    assert db.rows("SELECT uniqCombined64Merge(15)(s), sum(v) FROM t GROUP BY d ORDER BY d") == [
        (900, 9),
        (300, 1),
    ]


def test_an_emptied_day_stays_published_and_is_then_loaded_from_the_new_source_alone(
    published, db, export
):
    db.run("ALTER TABLE t_history DROP PARTITION 20260302")
    parquet(export / "a", audience(days=[2], campaigns=[5]))
    published.refuses("2026-03-02: 1 row in the source, and 0 in ClickHouse")
    published.run("--replace")
    assert db.value("SELECT uniqCombined64Merge(15)(users) FROM t WHERE dte = '2026-03-02'") == 50


def test_the_day_filters_choose_days(migrate, db, export):
    parquet(export / "a", audience(days=range(1, 8), campaigns=[1]))
    migrate.run("--since", "2026-03-02", "--until", "2026-03-03")
    migrate.run("--day", "2026-03-05", "--day", "2026-03-07")
    assert sorted(db.partitions()) == ["20260302", "20260303", "20260305", "20260307"]
    migrate.refuses("has no rows for 2026-03-09", "--day", "2026-03-09", "--day", "2026-03-01")
    migrate.refuses("has no rows for from 2027-01-01", "--since", "2027-01-01")


def test_a_table_with_no_day_is_published_whole(migrate, db, export):
    parquet(export / "a", [{"k": 1, "s": sketch(3)}])
    migrate.refuses("has no day column", "--day", "2026-03-01")
    migrate.run_and_verify()
    parquet(export / "a", [{"k": 2, "s": sketch(4)}] * 2)
    migrate.refuses("1 in ClickHouse")
    migrate.run("--replace")
    assert db.partitions() == {"all": 2}


def test_a_dry_run_prints_the_statements_and_changes_nothing(migrate, db, export, tmp_path):
    parquet(export / "a", audience())
    statements = migrate.run("--dry-run")
    assert "CREATE TABLE" in statements
    assert "REPLACE PARTITION ID '20260303'" in statements
    assert db.tables() == []
    migrate.into(tmp_path / "folder").run("--dry-run")
    assert not (tmp_path / "folder").exists()
    migrate.run()
    assert "REPLACE" not in migrate.run("--dry-run")


def test_a_day_that_was_converted_wrongly_is_not_published(migrate, db, export):
    parquet(export / "a", audience())

    def spoil(data):
        if b"_zs_digest" in data and b"t_staging" in data:
            staging = db.tables()[-1]
            db.run(f"ALTER TABLE {staging} UPDATE impressions = 0 WHERE dte = '2026-03-02'")

    with Relay(db, spoil) as relay:
        migrate.into(relay.url).refuses(
            "not published:\n  2026-03-02: other values in 'impressions'"
        )
    assert db.partitions() == {}


def test_a_source_that_changes_under_a_run_is_not_published(migrate, db, export):
    parquet(export / "a", audience())

    def shrink(data):
        if b"MODIFY SETTING" in data:
            parquet(export / "a", audience()[:-1])

    with Relay(db, shrink) as relay:
        migrate.into(relay.url).refuses("2026-03-03: 2 rows in the source, and 1 in ClickHouse")
    assert db.partitions() == {}


@pytest.mark.parametrize("name", ["t", "t_history", "t_history_days"])
def test_someone_elses_table_is_not_touched(migrate, db, export, name):
    parquet(export / "a", audience())
    db.run(f"CREATE TABLE {name} ENGINE = MergeTree ORDER BY n AS SELECT 7 AS n")
    migrate.refuses(f"'{name}' exists .* did not make it", "--replace")
    assert (db.tables(), db.value(f"SELECT n FROM {name}")) == ([name], 7)


def test_a_table_that_is_only_named_like_a_staging_table_is_not_dropped(published, db):
    mark = {
        "zetasketch_migrate": 1,
        "role": "staging",
        "of": "t",
        "name": "other",
        "days": [20260301],
    }
    for name, comment in (("t_staging_1_ab", ""), ("t_staging_1_cd", json.dumps(mark))):
        db.run(f"CREATE TABLE {name} (n Int8) ENGINE = Log COMMENT '{comment}'")
    published.run()
    assert db.tables() == ["t", "t_history", "t_history_days", "t_staging_1_ab", "t_staging_1_cd"]


def test_a_column_that_someone_added_is_not_blanked(published, db, export):
    db.run("ALTER TABLE t_history ADD COLUMN doubled Int64 ALIAS impressions * 2")
    db.run("ALTER TABLE t_history ADD INDEX i impressions TYPE minmax")
    parquet(export / "b", audience(days=[4]))
    published.run()
    db.run("ALTER TABLE t_history ADD COLUMN clicks Int64")
    published.refuses("was altered in 'clicks'", "--replace")


def test_users_that_a_view_added_to_a_day_are_not_erased(migrate, db, export):
    parquet(export / "a", [{"d": day(1), "s": sketch(300)}])
    migrate.run()
    db.run("CREATE TABLE events (d Date32, id UInt64) ENGINE = Null")
    db.run(
        "CREATE MATERIALIZED VIEW v TO t_history AS "
        "SELECT d, uniqCombined64State(15)(id) AS s FROM events GROUP BY d"
    )
    db.run("INSERT INTO events SELECT '2026-03-01', number FROM numbers(600)")
    migrate.refuses("differs from what is published")
    migrate.refuses("'v' writes to 't_history', and --replace would erase", "--replace")
    assert db.value("SELECT uniqCombined64Merge(15)(s) FROM t") == 900


def test_a_view_that_would_miss_the_published_days_is_refused(published, db):
    db.run("CREATE MATERIALIZED VIEW v ENGINE = Log AS SELECT dte FROM t_history")
    published.refuses("'v' reads 't_history', and would miss the new days")


def test_the_stored_format_is_pinned_and_a_later_one_is_refused(migrate, db, export):
    comment = {
        "zetasketch_migrate": 1,
        "role": "history",
        "of": "t",
        "shards": None,
        "day": "d",
        "order_by": ["d"],
        "columns": [
            {"name": "d", "type": "Nullable(Date32)", "blank": False},
            {"name": "s", "precision": 14, "value_type": "INT64"},
        ],
    }
    db.run(
        "CREATE TABLE t_history (d Nullable(Date32), s AggregateFunction(uniqCombined64(14), "
        "UInt64)) ENGINE = MergeTree PARTITION BY ifNull(toYYYYMMDD(d), 0) ORDER BY d "
        f"SETTINGS allow_nullable_key = 1 COMMENT '{json.dumps(comment)}'"
    )
    db.run("INSERT INTO t_history (d) VALUES ('2026-02-01')")
    parquet(export / "a", [{"d": day(1), "s": sketch(3)}])
    assert "uniqCombined64(14)" in migrate.run_and_verify("--day", day(1))
    later = json.dumps(comment | {"zetasketch_migrate": 3})
    db.run(f"ALTER TABLE t_history MODIFY COMMENT '{later}'")
    migrate.refuses("made by a later release")


@pytest.mark.parametrize("files", ["by day", "shuffled"])
def test_many_batches_give_each_small_day_one_part(migrate, db, export, monkeypatch, files):
    monkeypatch.setattr(batches, "BATCH_BYTES", 100_000)
    monkeypatch.setattr(sorted_copy, "BATCH_BYTES", 100_000)
    monkeypatch.setattr(batches, "WAVE_BYTES", 500_000)
    rows = [{"dte": day(n), "s": sketch(40_000, n * 10**6)} for n in range(1, 25)]
    rows = rows * 2 + [rows[4]] * 10
    random.Random(1).shuffle(rows)
    for number in range(12):
        chosen = [row for row in rows if row["dte"].day % 12 == number]
        parquet(export / f"f{number:02}", chosen if files == "by day" else rows[number::12])
    progress = migrate.attempt("run").err
    migrate.verify()
    assert "Sorting rows by day" in progress or files == "by day"
    small_days = [name[:8] for name in parts(db) if not name.startswith("20260305")]
    assert len(small_days) == len(set(small_days)) == 23


def test_a_folder_is_a_target(export, tmp_path):
    parquet(export / "a", audience())
    migrate = Command(export, export / "database")
    migrate.refuses("has no migrated table", name="verify")
    migrate.run_and_verify()
    parquet(export / "a", audience(campaigns=[3]))
    assert "EXCHANGE TABLES" in migrate.run("--replace", "--dry-run")
    assert "3 replaced" in migrate.run("--replace")
    migrate.verify()
    migrate.into(export).refuses("holds something other than a database")
