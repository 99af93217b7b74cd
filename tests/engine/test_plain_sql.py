"""The hll_count_* functions, on engines with no UDF, against the binary and Google's vectors."""

import math
import random
import re
import struct
import subprocess

import pytest

import formats
from engine import BINARY, ROOT, Engine, plain_sql
from examples import own_database
from formats import string
from listening import listening_shards
from sql import bytes_of, each, fails, state_type, table
from vectors import HASHES, SKETCHES, STATES
from worker import reply_to

EVERY_K = range(12, 21)


@pytest.fixture(scope="module")
def bare(version):
    with Engine(version, config="<functions/>") as started:
        started.add_plain_sql(EVERY_K)
        started.run("SET allow_suspicious_low_cardinality_types = 1")
        yield started


@pytest.fixture
def db(bare):
    with own_database(bare):
        yield bare


def binary(function, rows):
    return reply_to(b"%d\n" % len(rows) + b"".join(rows), "--function", function)


def numbers(function, rows):
    return list(struct.unpack(f"<{len(rows)}Q", binary(function, rows)))


def state_of(sketch, k, form="_compact"):
    return binary(f"zetasketch_to_uniq_combined64_p{k}{form}", [string(sketch)])


def count_of_ids(ids, kind="int64"):
    """By the binary, for the state that the ids' sketch gives at K = 15."""
    array = [struct.pack("<q", i) if kind == "int64" else string(i) for i in ids]
    reply = binary(
        f"zetasketch_init_{kind}", [formats.varint(len(ids)) + b"".join(array) + b"\x0f"]
    )
    sketch = reply[formats.read_varint(reply, 1)[1] :]
    return numbers("zetasketch_count_p15", [state_of(sketch, 15)])[0]


def assert_same_keys(engine, k, kind, values, expression):
    """A state of one id holds its key, so the two states are equal only if the keys are."""
    inputs = numbers(
        f"zetasketch_key_{kind}_p{k}", [string(v) if kind == "string" else v for v in values]
    )
    rows = table(engine, [struct.pack("<Q", i) + v for i, v in zip(inputs, values, strict=True)])
    wrong = engine.column(
        f"SELECT n FROM (SELECT n, s, substring(s, 9) AS id FROM {rows}) GROUP BY n "
        f"HAVING toString(hll_count_init_{kind}_p{k}({expression})) "
        f"!= toString(uniqCombined64State({k})(reinterpretAsUInt64(s)))"
    )
    assert [values[n].hex() for n in wrong] == []


def test_the_shipped_sql_is_what_the_binary_prints():
    printed = subprocess.check_output([BINARY, "sql"], text=True)
    assert (ROOT / "udf-config" / "hll_count.sql").read_text() == printed
    assert all("\nCREATE OR REPLACE FUNCTION " in statement for statement in plain_sql(EVERY_K))


@pytest.mark.parametrize("k", EVERY_K)
def test_integers_get_the_binarys_keys(bare, k):
    rng = random.Random(k)
    edges = [0, 1, -1, 2**63 - 1, -(2**63)]
    ids = edges + [rng.getrandbits(rng.randint(1, 63)) * rng.choice([1, -1]) for _ in range(3000)]
    assert_same_keys(
        bare, k, "int64", [struct.pack("<q", i) for i in ids], "reinterpretAsInt64(id)"
    )


@pytest.mark.parametrize("k", EVERY_K)
def test_strings_of_every_length_get_the_binarys_keys(bare, k):
    rng = random.Random(k)
    values = [rng.randbytes(size) for size in [*range(1001), 5000]]
    values += [bytes(size) for size in range(200)] + [row["input"] for row in HASHES]
    assert_same_keys(bare, k, "string", values, "id")


def test_the_whole_hash_is_googles_with_or_without_short_circuits(bare):
    for mode in ("disable", "enable"):
        bare.run(f"SET short_circuit_function_evaluation = '{mode}'")
        hashes = each(bare, "zetasketch__hash_bytes(s)[1]", [row["input"] for row in HASHES])
        assert hashes == [row["fingerprint"] for row in HASHES]


@pytest.mark.parametrize("k", EVERY_K)
def test_hashes_with_any_rank_get_the_pinned_key(bare, k):
    hashes = [0, 2**64 - 1, *(2**63 + 2**bit + low for bit in range(63) for low in (0, 2**bit - 1))]
    keys = each(
        bare,
        f"zetasketch__key([reinterpretAsUInt64(s)], {k})[1]",
        [struct.pack("<Q", h) for h in hashes],
    )
    assert keys == [formats.key(hashed, k) for hashed in hashes]


@pytest.mark.parametrize("k", EVERY_K)
def test_every_vector_and_merges_of_them_get_the_binarys_counts(bare, k):
    rows = [row for row in STATES if row["k"] == k]
    sketches = [SKETCHES[row["id"]]["sketch"] for row in rows]
    states = [state_of(sketch, k, form) for form in ("", "_compact") for sketch in sketches]
    typed = f"CAST(s AS {state_type(k)})"
    counts = each(bare, f"hll_count_extract_p{k}({typed})", states)
    assert counts == numbers(f"zetasketch_count_p{k}", states)
    assert counts[: len(rows)] == [row["dense_estimate"] for row in rows]
    assert set(each(bare, f"hll_count_fits_p{k}({typed})", states)) == {1}

    merged = bare.rows(
        f"SELECT hll_count_merge_p{k}({typed}), "
        f"hex(toString(hll_count_merge_partial_p{k}({typed}))) "
        f"FROM {table(bare, states)} ARRAY JOIN [0, 1] AS shift GROUP BY shift, intDiv(n + "
        f"shift, 2)"
    )
    unions = [bytes.fromhex(state) for _, state in merged]
    assert [count for count, _ in merged] == numbers(f"zetasketch_count_p{k}", unions)


@pytest.mark.parametrize("k", EVERY_K)
def test_counts_through_all_ranges_of_the_estimator_are_the_binarys(bare, k):
    steps = 120 if k < 18 else 24
    found = bare.rows(
        f"SELECT hll_count_extract_p{k}(u), hex(toString(u)) FROM ("
        f"SELECT uniqCombined64MergeState({k})(part) OVER (ORDER BY step) AS u FROM ("
        f"SELECT number % {steps} AS step, uniqCombined64State({k})(number + {k}) AS part "
        f"FROM numbers({6 * 2**k}) GROUP BY step))"
    )
    states = [bytes.fromhex(state) for _, state in found]
    assert [count for count, _ in found] == numbers(f"zetasketch_count_p{k}", states)


def test_two_keys_of_one_sparse_index_count_as_one_as_in_bigquery(bare):
    sketches = [formats.sparse_sketch([7 << 49 | 1 << bit], 15, 20) for bit in (30, 40)]
    rows = table(bare, [state_of(sketch, 15) for sketch in sketches])
    state = f"CAST(s AS {state_type(15)})"
    counts = f"toUInt8(uniqCombined64Merge(15)({state})), toUInt8(hll_count_merge_p15({state}))"
    assert bare.rows(f"SELECT {counts} FROM {rows}") == [(2, 1)]


@pytest.mark.parametrize("bits", range(12, 26))
def test_linear_counting_rounds_as_in_c_for_every_possible_state(bare, bits):
    m = 2**bits
    most = int(m * 0.93) if bits <= 20 else m // 1024
    counts = bare.run(
        f"SELECT zetasketch__rounded(zetasketch__linear_count({m}, number)) FROM "
        f"numbers({most + 1})",
        "RowBinary",
    )
    expected = (int(m * math.log(m / (m - used)) + 0.5) for used in range(most + 1))
    assert counts == struct.pack(f"<{most + 1}Q", *expected)


@pytest.mark.parametrize(
    ("kind", "column", "same"),
    [
        *(("int64", f"to{sign}Int{bits}(42)", 42) for sign in ("", "U") for bits in (8, 64, 256)),
        ("int64", "toInt8(-1)", -1),
        ("int64", "toLowCardinality(toNullable(toInt128(-1)))", -1),
        ("string", r"'ab\0\0'", b"ab\0\0"),
        ("string", "toFixedString('ab', 4)", b"ab\0\0"),
        ("string", "toNullable(toFixedString('ab', 4))", b"ab\0\0"),
        ("string", "toLowCardinality(toFixedString('ab', 4))", b"ab\0\0"),
        ("string", r"CAST('ab\0\0' AS SimpleAggregateFunction(any, String))", b"ab\0\0"),
    ],
)
@pytest.mark.parametrize("wrap", ["{}", "materialize({})"])
def test_every_type_that_a_key_function_takes_gives_its_key(bare, kind, column, same, wrap):
    row = struct.pack("<q", same) if kind == "int64" else string(same)
    (key,) = numbers(f"zetasketch_key_{kind}_p15", [row])
    state = bytes_of(bare, f"hll_count_init_{kind}_p15({wrap.format(column)})")
    assert state == bytes_of(bare, f"uniqCombined64State(15)(toUInt64({key}))")


@pytest.mark.parametrize(
    ("kind", "column", "cause"),
    [
        ("int64", "'42'", "cannot be of type String; .*use the string function"),
        ("int64", "1.0", "cannot be of type Float64"),
        ("int64", "toDecimal64(42, 0)", "cannot be of type Decimal"),
        ("int64", "true", "cannot be of type Bool"),
        ("int64", "toDate(42)", "cannot be of type Date"),
        ("int64", "toIPv4('1.2.3.4')", "IPv4"),
        ("int64", "[42]", r"Array\(UInt8\)"),
        ("int64", "toUInt64(9223372036854775808)", "outside the range of INT64"),
        ("int64", "toInt128('-9223372036854775809')", "outside the range of INT64"),
        ("int64", "toUInt256('18446744073709551658')", "outside the range of INT64"),
        ("string", "42", "cannot be of type UInt8; .*use the int64 function"),
        ("string", "generateUUIDv4()", r"cannot be of type UUID; .*toString\(id\)"),
        ("string", "CAST('a' AS Enum8('a' = 1))", "cannot be of type Enum8"),
    ],
)
def test_an_id_that_a_key_function_refuses_is_refused(bare, kind, column, cause):
    message = fails(bare, f"SELECT hll_count_init_{kind}_p15(materialize({column}))", cause)
    assert re.search(cause, re.split("[wW]hile executing|In scope", message)[0])


@pytest.mark.parametrize("kind", ["int64", "string"])
def test_nulls_and_no_rows_are_no_users(bare, kind):
    for argument, rest in (("NULL", ""), ("materialize(NULL)", ""), ("NULL", "WHERE 0")):
        state = f"hll_count_init_{kind}_p15({argument})"
        assert bare.rows(f"SELECT toTypeName({state}), hll_count_extract_p15({state}) {rest}") == [
            (state_type(15), 0)
        ]


@pytest.mark.parametrize("function", ["extract", "merge", "merge_partial"])
def test_a_state_of_another_k_is_refused(bare, function):
    for users in (1, 5000):
        state = f"(SELECT hll_count_init_int64_p14(toInt64(number)) AS u FROM numbers({users}))"
        fails(bare, f"SELECT hll_count_{function}_p15(u) FROM {state}", r"uniqCombined64\(14\)")
        assert bare.value(f"SELECT hll_count_fits_p15(u) FROM {state}") == 0


@pytest.mark.parametrize(
    "id_type",
    ["Int64", "Nullable(Int32)", "LowCardinality(Nullable(String))", "Nullable(FixedString(3))"],
)
def test_a_view_counts_events_before_and_after_a_restart(version, id_type):
    kind = "string" if "String" in id_type else "int64"
    with Engine(version, config="<functions/>") as db:
        db.add_plain_sql()
        db.run(f"CREATE TABLE events (id {id_type}) ENGINE = MergeTree ORDER BY ()")
        db.run(
            f"CREATE TABLE a (users {state_type(15)}, CONSTRAINT c CHECK "
            f"hll_count_fits_p15(users) = 1) "
            "ENGINE = AggregatingMergeTree ORDER BY ()"
        )
        db.run(
            f"CREATE MATERIALIZED VIEW v TO a AS SELECT hll_count_init_{kind}_p15(id) AS "
            f"users FROM events"
        )
        value = "if(number % 2, NULL, toString(number))" if "Null" in id_type else "number"
        db.run(f"INSERT INTO events SELECT {value} FROM numbers(100, 200)")
        db.restart()
        db.run(f"INSERT INTO events SELECT {value} FROM numbers(200, 200)")
        assert db.value("SELECT hll_count_merge_p15(users) FROM a") == (
            150 if "Null" in id_type else 300
        )
        fails(
            db, "INSERT INTO a SELECT uniqCombined64State(15)(number) FROM numbers(9)", "Constraint"
        )


def test_rollup_totals_windows_and_two_calls_in_one_query(bare):
    states = (
        "(SELECT number % 2 AS g, hll_count_init_int64_p15(toInt64(number)) AS a, "
        "hll_count_init_string_p15(toString(intDiv(number, 2))) AS b FROM numbers(6000) GROUP BY g)"
    )
    a, b = count_of_ids(range(6000)), count_of_ids([b"%d" % n for n in range(3000)], "string")
    both = f"SELECT hll_count_merge_p15(a), hll_count_merge_p15(b) FROM {states} GROUP BY g"
    assert max(bare.rows(f"{both} WITH ROLLUP")) == (a, b)
    assert bare.run(f"{both} WITH TOTALS").split()[-2:] == [b"%d" % a, b"%d" % b]
    window = "hll_count_extract_p15(uniqCombined64MergeState(15)(a) OVER (ORDER BY g))"
    assert bare.column(f"SELECT {window} FROM {states} ORDER BY g")[1] == a
    direct = "hll_count_extract_p15(hll_count_init_int64_p15(toInt64(number)))"
    assert (
        max(bare.column(f"SELECT {direct} FROM numbers(6000) GROUP BY number % 2 WITH ROLLUP")) == a
    )


def test_columns_may_have_the_names_of_the_functions_own_variables(db):
    heads = re.findall(r"(\([\w, ]+\)|\w+) ->", re.sub("--.*", "", "".join(plain_sql())))
    names = sorted(set(re.findall(r"\w+", " ".join(heads))))
    assert len(names) > 50
    every = ", ".join(f"`{name}`" for name in names)
    db.run(f"CREATE TABLE e ({', '.join(f'`{name}` String' for name in names)}) ENGINE = Memory")
    init = (
        f"SELECT hll_count_init_string_p15(concat({every})) AS a, "
        f"hll_count_init_int64_p15(toInt64(arrayMax([{every}]))) AS b FROM e"
    )
    db.run(f"CREATE MATERIALIZED VIEW v ENGINE = Memory AS {init}")
    db.run(
        f"INSERT INTO e SELECT {', '.join(['toString(number)'] * len(names))} FROM numbers(3000)"
    )
    expected = (
        count_of_ids([b"%d" % n * len(names) for n in range(3000)], "string"),
        count_of_ids(range(3000)),
    )
    for source in ("v", f"({init})"):
        assert db.rows(f"SELECT hll_count_merge_p15(a), hll_count_merge_p15(b) FROM {source}") == [
            expected
        ]

    aliases = ", ".join(f"a AS `{name}`" for name in names)
    db.run(f"CREATE TABLE s ENGINE = Memory AS SELECT {aliases} FROM v")
    union = f"arrayReduce('uniqCombined64MergeState(15)', [{every}])"
    counts = f"SELECT hll_count_extract_p15({union}), hll_count_fits_p15({union}) FROM s"
    db.run(f"CREATE VIEW counts AS {counts}")
    assert db.rows(counts) == db.rows("SELECT * FROM counts") == [(expected[0], 1)]


def test_a_distributed_table_over_two_servers_counts_as_one():
    with listening_shards() as (one, two):
        for server, first in ((one, 0), (two, 2000)):
            for statement in plain_sql():
                server.run(statement)
            server.run(
                f"CREATE TABLE e ENGINE = Log AS SELECT toString(number) AS id FROM "
                f"numbers({first}, 3000)"
            )
            server.run(
                "CREATE TABLE a ENGINE = Log AS SELECT hll_count_init_string_p15(id) AS u FROM e"
            )
        for name in "ea":
            one.run(
                f"CREATE TABLE all_{name} AS {name} ENGINE = Distributed(both, default, {name})"
            )
        expected = [(count_of_ids([b"%d" % n for n in range(5000)], "string"),)]
        for local in (0, 1):
            setting = f"SETTINGS prefer_localhost_replica = {local}"
            assert one.rows(f"SELECT hll_count_merge_p15(u) FROM all_a {setting}") == expected
            count = "hll_count_extract_p15(hll_count_init_string_p15(id))"
            assert one.rows(f"SELECT {count} FROM all_e {setting}") == expected
