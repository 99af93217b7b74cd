"""A table on the server as the source."""

import pytest

from driving import Command, Database
from listening import PASSWORD

STAGE = """CREATE TABLE raw ENGINE = MergeTree ORDER BY dte AS SELECT
    toDate('2026-03-01') + number % 3 AS dte,
    toLowCardinality(if(number % 2, 'DE', NULL)) AS country,
    CAST('web' AS Enum8('web' = 1)) AS channel,
    toDateTime('2026-03-01 23:00:00', 'Asia/Tokyo') AS seen,
    CAST((number, [1.5]) AS Tuple(n UInt8, weights Array(Float32))) AS more,
    hex(zetasketch_init_int64(range(number * 10), 15)) AS users
FROM numbers(6)"""


@pytest.fixture
def db(udf_server):
    with Database(udf_server) as database:
        database.run(STAGE)
        yield database


def test_a_staging_table_is_converted_where_it_lies(db, tmp_path):
    migrate = Command("raw", db.url)
    migrate.run_and_verify()
    assert "3 already there" in migrate.of(f"{db.name}.raw").plan(tmp_path / "plan.toml").run()
    assert db.rows(
        "SELECT count(), count(country), any(channel), toString(any(seen)), sum(more_n), "
        "uniqCombined64Merge(15)(users) FROM t"
    ) == [(6, 3, "web", "2026-03-01 14:00:00", 15, 50)]
    assert db.tables() == ["raw", "t", "t_history", "t_history_days"]


def test_a_profile_that_hides_rows_loses_none(udf_server, monkeypatch):
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", PASSWORD)
    with Database(udf_server, "test_filtered") as db:
        db.run(STAGE)
        Command("raw", db.url_for("cut")).refuses("max_rows_to_read_leaf")
        assert db.tables() == ["raw"]
        Command("raw", db.url_for("filtered")).run_and_verify()
        assert db.value("SELECT count() FROM t") == db.value("SELECT count() FROM raw")


def test_a_day_that_was_staged_twice_is_refused(db):
    Command("raw", db.url).run()
    db.run("INSERT INTO raw SELECT * FROM raw WHERE dte = '2026-03-02'")
    Command("raw", db.url).refuses("2026-03-02: 4 rows in the source, and 2 in ClickHouse")


def test_a_bad_row_is_named_by_its_keys(db):
    db.run("INSERT INTO raw (dte, country, users) VALUES ('2026-03-09', 'FR', '0870')")
    Command("raw", db.url).refuses(r"raw \(dte = 2026-03-09, country = FR, .*column 'users'")


def test_a_column_that_cannot_be_checked_is_refused_by_name(db):
    db.run("ALTER TABLE raw ADD COLUMN total AggregateFunction(quantiles(0.5, 0.9), UInt64)")
    Command("raw", db.url).refuses("column 'total' is of type AggregateFunction")


def test_a_precision_that_the_server_has_not_registered_is_named(db):
    db.run("ALTER TABLE raw ADD COLUMN other String DEFAULT ''")
    db.run("INSERT INTO raw (other) SELECT zetasketch_init_int64([1], 14)")
    Command("raw", db.url).refuses("p14_compact.*zetasketch-udf install --precision K")


def test_a_server_with_no_udf_says_what_to_do(server):
    with Database(server) as db:
        db.run("CREATE TABLE raw ENGINE = Log AS SELECT 'a' AS s")
        Command("raw", db.url).refuses("lacks a function.*or migrate the export's files")
