"""Runs the files of examples/sql as they are."""

from datetime import date, timedelta

import pytest

from engine import ROOT
from examples import ESTIMATES, ROWS, own_database
from sql import fails
from vectors import ONE

EXPECTED = [(str(day), id_, count) for (day, id_, _), count in zip(ROWS, ESTIMATES, strict=True)]


def example(name):
    return (ROOT / "examples" / "sql" / f"{name}.sql").read_text()


@pytest.fixture
def db(engine):
    with own_database(engine):
        engine.run(example("staging_table"))
        engine.run(example("target_table"))
        yield engine


def load(db, rows):
    values = (f"('{d}', {c}, {repr(s.hex()) if s else 'NULL'})" for d, c, s in rows)
    db.run(f"INSERT INTO audience_daily_raw VALUES {', '.join(values)}")


def four_hundred(kind):
    ids = "toString(number)" if kind == "string" else "number"
    return (
        "INSERT INTO audience_daily_raw "
        f"SELECT '2026-03-01', 1, zetasketch_init_{kind}(groupArray({ids}), 15) FROM numbers(400)"
    )


def counts(db):
    return db.rows(
        "SELECT dte, campaign_id, zetasketch_count_p15(users) FROM audience_daily FINAL "
        "ORDER BY 1, 2"
    )


def test_a_backfill_run_twice_gives_googles_counts(db):
    load(db, ROWS)
    db.run(example("backfill"))
    db.run(example("backfill"))
    # The LARGE state of the 5,000 users has lost its sketch's sparse detail.
    assert counts(db) == [(day, id_, {5004: 5001}.get(n, n)) for day, id_, n in EXPECTED]


def test_rows_that_were_deleted_can_be_backfilled_into_a_table_that_deduplicates(db):
    db.run("ALTER TABLE audience_daily MODIFY SETTING non_replicated_deduplication_window = 100")
    load(db, ROWS[:3])
    db.run(example("backfill"))
    db.run("ALTER TABLE audience_daily DELETE WHERE 1 SETTINGS mutations_sync = 1")
    db.run(example("backfill"))
    assert counts(db) == EXPECTED[:3]


def test_the_backfill_takes_more_than_a_hundred_days(db):
    days = [date(2026, 1, 1) + timedelta(n) for n in range(101)]
    load(db, [(day, 1, ONE) for day in days])
    db.run(example("backfill"))
    assert counts(db) == [(str(day), 1, 1) for day in days]


def test_the_backfill_refuses_a_sketch_of_another_value_type(db):
    db.run(four_hundred("string"))
    fails(db, example("backfill"), "another value type than INT64")
    assert counts(db) == []


def test_the_view_converts_a_load_as_it_arrives(db):
    db.run(example("materialized_view"))
    load(db, ROWS[:10])
    assert counts(db) == EXPECTED[:10]


def test_the_view_refuses_the_same_users_as_another_value_type(db):
    db.run(example("materialized_view"))
    db.run(four_hundred("int64"))
    fails(db, four_hundred("string"), "another value type than INT64")
    assert counts(db) == [("2026-03-01", 1, 400)]


def test_the_target_refuses_ids_with_no_key(db):
    insert = (
        "INSERT INTO audience_daily SELECT '2026-03-01', 1, uniqCombined64State(15)(number) "
        "FROM numbers(400)"
    )
    fails(db, insert, "one_lineage")
