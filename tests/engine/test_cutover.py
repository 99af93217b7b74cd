"""Runs docs/cutover.md."""

import uuid

import pytest

import formats
import manual
from engine import ROOT, QueryError
from examples import own_database
from sql import CONVERT, blob, bytes_of, fails, state_type

TARGET = (ROOT / "examples" / "sql" / "target_table.sql").read_text()


@pytest.fixture
def db(engine):
    with own_database(engine):
        engine.run(TARGET)
        engine.run(manual.EVENTS)
        yield engine


def sketch_of(first, count, kind="string"):
    ids = "toString(number)" if kind == "string" else "number"
    return f"(SELECT zetasketch_init_{kind}(groupArray({ids}), 15) FROM numbers({first}, {count}))"


def migrate(db, sketch, campaign=1):
    db.run(
        f"INSERT INTO audience_daily SELECT '2026-03-01', {campaign}, {CONVERT}_compact({sketch})"
    )


def add_events(db, first, count):
    """Each user twice, among NULLs."""
    db.run(
        "INSERT INTO events SELECT '2026-03-01', 1, arrayJoin([NULL, toString(number), "
        f"toString(number)]) FROM numbers({first}, {count})"
    )


@pytest.mark.parametrize("users", [300, 50000])
@pytest.mark.parametrize(("hashed", "factor"), [("string", 1), ("int64", 2)])
def test_the_proof_tells_the_right_key_from_the_wrong(db, users, hashed, factor):
    migrate(db, sketch_of(0, users, hashed))
    add_events(db, 0, users)
    ((history, raw_events, together),) = db.rows(manual.PROOF)
    assert together == pytest.approx(factor * users, rel=0.03)
    assert (history == raw_events == together) == (factor == 1)


def test_the_view_counts_returning_users_once_and_they_go_back_as_one_sketch(db):
    migrate(db, sketch_of(0, 300))
    db.run(manual.VIEW)
    add_events(db, 150, 300)
    assert db.value("SELECT uniqCombined64Merge(15)(users) FROM audience_daily") == 450
    ((_, _, text),) = db.rows(manual.WAY_BACK)
    assert bytes.fromhex(text) == bytes_of(db, sketch_of(0, 450))


def test_a_key_of_another_k_than_the_column_s_fails(db):
    def at_14(sql):
        return sql.replace(
            "StateIf(15)(zetasketch_key_string_p15", "StateIf(14)(zetasketch_key_string_p14"
        )

    fails(db, at_14(manual.PROOF), r"uniqCombined64\(14\)")

    def count_events():  # which of the two fails depends on the version
        db.run(at_14(manual.VIEW))
        add_events(db, 0, 10)

    with pytest.raises(QueryError, match=r"uniqCombined64\(14\)"):
        count_events()
    assert db.value("SELECT count() FROM audience_daily") == 0


@pytest.mark.parametrize(("size", "shared", "error"), [(300, 150, 0), (60000, 20000, 1700)])
def test_an_intersection_is_within_three_of_its_standard_errors(db, size, shared, error):
    migrate(db, sketch_of(0, size), campaign=1)
    migrate(db, sketch_of(size - shared, size), campaign=2)
    assert db.value(manual.INTERSECTION) == pytest.approx(shared, abs=error)


@pytest.mark.parametrize("side", [0, 1], ids=["states", "sketches"])
def test_the_translations_give_bigquery_s_count(engine, side):
    sql = {name: expressions[side] for name, expressions in manual.TRANSLATIONS.items()}
    name = ["users", "sketch"][side]
    ids = "SELECT number % 7 AS part, concat('user-', toString(362938 + number)) AS id"
    parts = f"(SELECT {sql['INIT']} AS {name} FROM ({ids} FROM numbers(60000)) GROUP BY part)"
    merged = f"(SELECT m AS {name} FROM (SELECT {sql['MERGE_PARTIAL']} AS m FROM {parts}))"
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
    state = f"CAST(uniqCombined64State(15)({manual.KEYS[row]}) AS {state_type(15)})"
    actual = bytes_of(engine, state, f"FROM (SELECT materialize({value}) AS id)")
    expected = bytes_of(engine, f"{CONVERT}_compact(zetasketch_init_string([{blob(hashed)}], 15))")
    assert formats.keys_of_state(actual) == formats.keys_of_state(expected)
