"""zetasketch_to_uniq_combined64_pK in the engine."""

import base64
import hashlib
import re

import pytest

import formats
from sql import CONVERT, blob, bytes_of, casts_arguments, each, each_bytes, fails, state_type, table
from vectors import DENSE, INVALID, ONE, SKETCHES, STATES, TWENTY_FIVE, UNUSUAL, WORDS

ALL_K = range(12, 21)
FORMS = ["", "_compact", "_or_empty", "_compact_or_empty"]


@pytest.mark.parametrize("k", ALL_K)
def test_states_are_those_that_clickhouse_wrote(engine, k):
    rows = [row for row in STATES if row["k"] == k]
    sketches = [SKETCHES[row["id"]]["sketch"] for row in rows]
    state = f"zetasketch_to_uniq_combined64_p{k}(s)"
    digests = [hashlib.sha256(s).hexdigest() for s in each_bytes(engine, state, sketches)]
    assert digests == [row["large_sha256"] for row in rows] != []
    counts = each(engine, f"finalizeAggregation({state})", sketches)
    assert counts == [row["clickhouse_count"] for row in rows]


def test_the_published_rows_insert_and_count(engine):
    ids = ["one_value", "range_1_25", "range_1_5000", "range_1_50000"]
    source = table(engine, [SKETCHES[name]["sketch"].hex().encode() for name in ids])
    engine.run(
        f"CREATE TABLE published (n UInt32, users {state_type(15)}) "
        "ENGINE = AggregatingMergeTree ORDER BY n"
    )
    engine.run(f"INSERT INTO published SELECT n, {CONVERT}(unhex(s)) FROM {source}")
    counts = engine.column(
        "SELECT uniqCombined64Merge(15)(users) FROM published GROUP BY n ORDER BY n"
    )
    assert counts == [1, 25, 5001, 49706]


@pytest.mark.parametrize("k", ALL_K)
def test_a_native_state_is_rebuilt_from_its_registers(engine, k):
    native = bytes_of(engine, f"uniqCombined64State({k})(number)", "FROM numbers(100000)")
    sketch = formats.dense_sketch(formats.registers_of_state(native, k))
    assert each_bytes(engine, f"zetasketch_to_uniq_combined64_p{k}(s)", [sketch]) == [native]


@pytest.mark.parametrize("name", INVALID)
def test_a_bad_row_fails_its_query_with_the_cause_and_spares_the_next(engine, name):
    bad = INVALID[name]["sketch"]
    source = table(engine, [ONE, bad, ONE])
    error = fails(engine, f"SELECT {CONVERT}(s) FROM {source}", WORDS[INVALID[name]["cause"]])
    assert f"starts {bad[:24].hex()}" in error
    causes = engine.column(f"SELECT zetasketch_error_p15(s) FROM {source} ORDER BY n")
    assert causes[0] == causes[2] == ""
    assert re.fullmatch("[^;]+; [^;]+", causes[1])
    assert causes[1].replace(" or its _compact form,", "") in error
    assert engine.value(f"SELECT finalizeAggregation({CONVERT}({blob(TWENTY_FIVE)}))") == 25


@pytest.mark.parametrize("position", [0, 150_000, 299_999])
def test_the_cause_arrives_from_anywhere_in_a_long_chunk(engine, position):
    sketch = f"if(number = {position}, 'not a sketch', {blob(TWENTY_FIVE)})"
    fails(
        engine,
        f"SELECT {CONVERT}_compact({sketch}) FROM numbers(300000) "
        "SETTINGS max_block_size = 300000 FORMAT Null",
        "not a whole protobuf message.*as text 'not a sketch'",
    )


@pytest.mark.parametrize("form", ["_or_empty", "_compact_or_empty"])
def test_or_empty_empties_the_bad_rows_only(engine, form):
    values = [value for row in INVALID.values() for value in (row["sketch"], TWENTY_FIVE)]
    for _ in range(3):  # the log line of one query must not fail another
        states = each_bytes(engine, f"{CONVERT}{form}(s)", values)
        assert set(states[::2]) == {formats.EMPTY_STATE}
        assert each(engine, f"finalizeAggregation({CONVERT}{form}(s))", values)[1::2] == [25] * 34


@pytest.mark.parametrize("form", FORMS)
def test_unusual_values_give_their_count(engine, form):
    values = [row["value"] for row in UNUSUAL]
    counts = each(engine, f"finalizeAggregation({CONVERT}{form}(s))", values)
    assert counts == [row["count"] for row in UNUSUAL]


def test_text_gives_the_state_of_its_bytes(engine):
    sketches = [row["sketch"] for row in SKETCHES.values() if row["precision"] == 15]
    expected = each_bytes(engine, f"{CONVERT}(s)", sketches)
    for encode in (base64.b16encode, base64.b64encode, base64.urlsafe_b64encode):
        assert each_bytes(engine, f"{CONVERT}(s)", map(encode, sketches)) == expected


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("nothing", ["NULL", "''", "materialize(NULL)", "materialize('')"])
def test_null_and_no_bytes_are_the_empty_state(engine, form, nothing):
    assert bytes_of(engine, f"{CONVERT}{form}({nothing})") == formats.EMPTY_STATE
    assert engine.value(f"SELECT zetasketch_error_p15({nothing})") == ""


def test_a_sketch_with_no_entries_is_a_state_with_none(engine):
    sketches = [SKETCHES[name]["sketch"] for name in ("empty_sparse", "empty_no_sparse_mode")]
    sketches.append(formats.dense_sketch(bytes(2**15)))
    for state in each_bytes(engine, f"{CONVERT}(s)", sketches):
        assert formats.registers_of_state(state, 15) == bytes(2**15)
    assert each(engine, f"finalizeAggregation({CONVERT}(s))", sketches) == [0] * 3
    assert each_bytes(engine, f"{CONVERT}_compact(s)", sketches) == [formats.EMPTY_STATE] * 3


@pytest.mark.parametrize(
    "column_type",
    [
        "String",
        "Nullable(String)",
        "LowCardinality(String)",
        "LowCardinality(Nullable(String))",
        "SimpleAggregateFunction(any, String)",
        "SimpleAggregateFunction(anyLast, Nullable(String))",
    ],
)
def test_a_column_of_any_string_type_gives_each_row_its_own_count(engine, column_type):
    value = "nullIf(s, '')" if "Nullable" in column_type else "s"
    source = table(engine, [b"", ONE, b"", b"", TWENTY_FIVE, DENSE, b"", ONE])
    engine.run(f"CREATE OR REPLACE TABLE typed (n UInt32, s {column_type}) ENGINE = Memory")
    engine.run(f"INSERT INTO typed SELECT n, {value} FROM {source}")
    counts = engine.column(f"SELECT finalizeAggregation({CONVERT}(s)) FROM typed ORDER BY n")
    assert counts == [0, 1, 0, 0, 25, 49706, 0, 1]


def test_a_fixed_string_gives_its_count_or_an_error(engine):
    def count(sketch, wrap="{}"):
        fixed = wrap.format(f"toFixedString({blob(sketch)}, {len(sketch)})")
        return f"SELECT finalizeAggregation({CONVERT}({fixed}))"

    assert engine.value(count(ONE)) == 1
    ends_in_zero = formats.dense_sketch(bytes([1]) + bytes(2**15 - 1))
    if casts_arguments(engine):
        fails(engine, count(ends_in_zero), "not a whole protobuf message")
    else:
        assert engine.value(count(ends_in_zero)) == 1
    assert engine.value(count(ends_in_zero, "hex({})")) == 1


@pytest.mark.parametrize("form", FORMS)
def test_a_type_that_cannot_be_read_is_refused_by_name(engine, form):
    query = f"SELECT {CONVERT}{form}(number + 1) FROM numbers(200000) FORMAT Null"
    if not casts_arguments(engine):
        fails(engine, query, "cannot be of type UInt64; pass a String")
    elif "or_empty" not in form:  # the server has made the numbers into text
        fails(engine, query, "value is not a sketch")
    assert engine.value(f"SELECT finalizeAggregation({CONVERT}{form}({blob(ONE)}))") == 1


def test_a_value_over_the_limit_is_named(engine):
    huge = "repeat(repeat(materialize('x'), 1000000), 68)"
    fails(engine, f"SELECT {CONVERT}({huge})", "68000000 bytes is over the limit of 64 MiB")


def test_a_state_of_another_k_does_not_go_into_a_column(engine):
    engine.run(f"CREATE TABLE narrow (users {state_type(14)}) ENGINE = Memory")
    fails(engine, f"INSERT INTO narrow SELECT {CONVERT}({blob(ONE)})", "Conversion from")


def test_the_version_query_answers(engine):
    assert re.fullmatch(r"\d+\.\d+\.\d+", engine.value("SELECT zetasketch_version(dummy)"))


@pytest.mark.parametrize("form", ["", "_compact"])
def test_too_low_a_precision_is_sent_to_the_converter_of_the_same_form(engine, form):
    query = f"SELECT zetasketch_to_uniq_combined64_p16{form}({blob(ONE)})"
    fails(engine, query, rf"; use {CONVERT}{form} and a uniqCombined64\(15\) column")


@pytest.mark.parametrize(("layers", "words"), [(2, "twice"), (3, "three times")])
def test_a_sketch_that_was_encoded_again_is_named_as_such(engine, layers, words):
    encoders = (base64.b64encode, base64.urlsafe_b64encode, base64.b16encode)
    values = [ONE, TWENTY_FIVE, DENSE]
    for _ in range(layers):
        values = [encode(value) for value in values for encode in encoders]
    errors = each(engine, "zetasketch_error_p15(s)", [*values, b" " + values[0] + b"\r\n"])
    assert {error.partition(",")[0] for error in errors} == {f"sketch was encoded {words}"}


def test_other_text_is_not_said_to_be_encoded_twice(engine):
    values = [base64.b64encode(text) for text in (b"hello", base64.b64encode(b"hello"), ONE[:-1])]
    for error in each(engine, "zetasketch_error_p15(s)", values):
        assert error.startswith("value is not a sketch")
