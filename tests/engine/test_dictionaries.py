"""Values that a server sends although no chosen row holds them, as from a dictionary."""

import re

import pytest

from engine import ROOT
from sql import CONVERT, fails
from vectors import ONE

PRECISION = "12 + number % 3"
BACK = f"uniq_combined64_to_zetasketch_p15((SELECT {CONVERT}_compact('{ONE.hex()}')), {{}})"


def results(engine, call, argument):
    return engine.column(f"SELECT {call.format(argument)} FROM numbers(7)")


@pytest.mark.parametrize(
    "call",
    [
        "hex(zetasketch_init_int64([1, 2], {}))",
        "hex(zetasketch_init_string(['a', 'b'], {}))",
        f"zetasketch_audit({{}}, '{ONE.hex()}')",
    ],
)
@pytest.mark.parametrize("value", [PRECISION, "materialize(15)"])
def test_a_low_cardinality_precision_gives_what_a_plain_one_does(engine, call, value):
    assert results(engine, call, f"toLowCardinality({value})") == results(engine, call, value)


def test_precision_0_is_bigquery_s_default(engine):
    init = "hex(zetasketch_init_int64(range(99), {}))"
    assert results(engine, init, 0) == results(engine, init, 15)


@pytest.mark.parametrize(
    ("call", "value", "remedy"),
    [
        ("zetasketch_init_int64([1, 2], {})", f"toNullable({PRECISION})", "assumeNotNull({})"),
        (BACK, "materialize('INT64')", "CAST({} AS String)"),
    ],
)
def test_a_value_with_no_safe_meaning_is_explained_and_the_remedy_works(
    engine, call, value, remedy
):
    call, argument = f"hex({call})", f"toLowCardinality({value})"
    fails(engine, f"SELECT {call.format(argument)} FROM numbers(7)", "that no row holds")
    assert results(engine, call, remedy.format(argument)) == results(engine, call, value)


@pytest.mark.parametrize(
    ("column", "rows"),
    [
        ("coded", "WHERE id > 0"),
        ("plain", "ARRAY JOIN range(id > 0) AS place"),
        ("plain", "ARRAY JOIN [1] AS place WHERE id + place > place"),
        ("plain", ""),
    ],
)
def test_the_manuals_guard_keeps_a_bad_value_from_a_function(engine, column, rows):
    manual = (ROOT / "docs" / "functions.md").read_text()
    (guarded,) = re.findall(r"^`(zetasketch_extract\(if.*)`\.$", manual, re.M)
    engine.run(
        "CREATE OR REPLACE TABLE guarded ENGINE = MergeTree ORDER BY () AS SELECT number AS id, "
        f"if(id = 0, 'bad!', '{ONE.hex()}') AS plain, toLowCardinality(plain) AS coded "
        "FROM numbers(100)"
    )
    assert (
        engine.value(f"WITH {column} AS s SELECT toUInt8(sum({guarded})) FROM guarded {rows}") == 99
    )
