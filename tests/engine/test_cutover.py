"""Runs the SQL for new events of docs/by-hand.md."""

import uuid

import pytest

import formats
import manual
from engine import ROOT, QueryError
from examples import own_database
from sql import CONVERT, blob, bytes_of, state_type

TARGET = (ROOT / "examples" / "sql" / "target_table.sql").read_text()


@pytest.fixture
def db(engine):
    with own_database(engine):
        engine.run(TARGET)
        engine.run(manual.EVENTS)
        yield engine


def sketch_of(count):
    return f"(SELECT zetasketch_init_int64(groupArray(number), 15) FROM numbers({count}))"


def add_events(db, first, count):
    """Each user twice, among NULLs."""
    db.run(
        "INSERT INTO events SELECT toDateTime('2026-03-01', 'UTC'), 1, "
        f"arrayJoin([NULL, number, number]) FROM numbers({first}, {count})"
    )


def test_the_view_counts_returning_users_once_and_they_go_back_as_one_sketch(db):
    db.run(
        f"INSERT INTO audience_daily SELECT '2026-03-01', 1, {CONVERT}_compact({sketch_of(300)})"
    )
    db.run(manual.VIEW)
    add_events(db, 150, 300)
    assert db.value("SELECT hll_count_merge_p15(users) FROM audience_daily") == 450
    ((_, _, text),) = db.rows(manual.WAY_BACK)
    assert bytes.fromhex(text) == bytes_of(db, sketch_of(450))


def test_the_view_counts_an_id_above_the_largest_int64_as_bigquery_holds_it(db):
    db.run("ALTER TABLE events MODIFY COLUMN user_id Nullable(UInt64)")
    db.run(manual.VIEW)
    db.run(f"INSERT INTO events VALUES (0, 1, {2**64 - 1}), (0, 1, 5)")
    held = f"{CONVERT}_compact(zetasketch_init_int64([-1, 5], 15))"
    db.run(f"INSERT INTO audience_daily SELECT '2026-03-01', 1, {held}")
    assert db.rows("SELECT count(), hll_count_merge_p15(users) FROM audience_daily") == [(2, 2)]


@pytest.mark.parametrize(
    ("row", "value"),
    [
        (("NUMERIC", "Decimal"), f"toDecimal256('{'9' * 60}', 0)"),
        (("BIGNUMERIC", "digits as text"), "'none'"),
    ],
)
def test_a_value_that_bigquery_cannot_have_held_is_no_user(engine, row, value):
    count = f"hll_count_extract_p15({manual.KEYS[row]})"
    assert engine.value(f"SELECT {count} FROM (SELECT materialize({value}) AS id)") == 0


def test_a_function_of_another_k_than_the_column_s_fails(db):
    def count_events():  # which of the two fails depends on the version
        db.run(manual.VIEW.replace("_p15", "_p14"))
        add_events(db, 0, 10)

    with pytest.raises(QueryError, match=r"uniqCombined64\(14\)"):
        count_events()
    assert db.value("SELECT count() FROM audience_daily") == 0


ON_SKETCHES = {
    "INIT": "zetasketch_init_string(groupArray(id), 15)",
    "EXTRACT": "zetasketch_extract(users)",
    "MERGE_PARTIAL": "zetasketch_merge_partial(groupArray(users))",
    "MERGE": "zetasketch_extract(zetasketch_merge_partial(groupArray(users)))",
}


@pytest.mark.parametrize("sql", [manual.TRANSLATIONS, ON_SKETCHES], ids=["states", "sketches"])
def test_the_translations_give_bigquery_s_count(engine, sql):
    ids = "SELECT number % 7 AS part, concat('user-', toString(362938 + number)) AS id"
    parts = f"(SELECT {sql['INIT']} AS users FROM ({ids} FROM numbers(60000)) GROUP BY part)"
    merged = f"(SELECT m AS users FROM (SELECT {sql['MERGE_PARTIAL']} AS m FROM {parts}))"
    assert engine.value(f"SELECT {sql['MERGE']} FROM {parts}") == 60290
    assert engine.value(f"SELECT {sql['EXTRACT']} FROM {merged}") == 60290


UUID = uuid.UUID("0a1b2c3d-4e5f-4a6b-8c7d-9e0f1a2b3c4d")


@pytest.mark.parametrize(
    ("row", "value", "hashed"),
    [
        (("INT64", "any integer"), "toInt16(-2)", (-2).to_bytes(8, "little", signed=True)),
        (("STRING", "UUID"), f"toUUID('{UUID}')", str(UUID).encode()),
        (("NUMERIC", "Decimal"), "toDecimal64('1.5', 2)", (15 * 10**8).to_bytes(16, "little")),
        (("NUMERIC", "Decimal"), "toDecimal32(0, 0)", bytes(16)),
        (("BIGNUMERIC", "Decimal"), "toDecimal64('1.5', 2)", (15 * 10**37).to_bytes(32, "little")),
        (("BIGNUMERIC", "digits as text"), "'7'", (7 * 10**38).to_bytes(32, "little")),
        (
            ("BIGNUMERIC", "digits as text"),
            "'-0.05'",
            (-5 * 10**36).to_bytes(32, "little", signed=True),
        ),
    ],
)
def test_each_key_hashes_the_bytes_that_bigquery_does(engine, row, value, hashed):
    state = f"CAST({manual.KEYS[row]} AS {state_type(15)})"
    actual = bytes_of(engine, state, f"FROM (SELECT materialize({value}) AS id)")
    expected = bytes_of(engine, f"{CONVERT}_compact(zetasketch_init_string([{blob(hashed)}], 15))")
    assert formats.keys_of_state(actual) == formats.keys_of_state(expected)
