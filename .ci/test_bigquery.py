"""Sketches that other people captured from BigQuery and from Google's C++ library. The file is
theirs, so it stays outside the project; BIGQUERY_VECTORS names it."""

import ast
import os
import re
from decimal import Decimal
from pathlib import Path

import pytest

import formats
import manual
import vectors
from engine import Engine, literal
from sql import blob, bytes_of, each, each_bytes

ROWS = {row["id"]: row for row in vectors.read(Path(os.environ["BIGQUERY_VECTORS"]))}
LISTED = [row for row in ROWS.values() if row["inputs"].startswith("[")]
RANGE = r"INIT\(x, (\d+)\) for x in (\d+)\.\.(\d+)"


@pytest.fixture(scope="module", params=["26.5", "26.9"])
def engine(request):
    with Engine(request.param) as started:
        started.add_plain_sql()
        yield started


def test_every_reported_count_is_our_estimate(engine):
    rows = [row for row in ROWS.values() if row["reported_count"] != ""]
    counts = each(engine, "zetasketch_extract(s)", [row["sketch"] for row in rows])
    assert counts == [row["reported_count"] for row in rows] != []


def test_init_and_merge_give_bigquery_s_bytes(engine):
    rows = [row for row in ROWS.values() if re.search(RANGE, row["inputs"])]
    for row in rows:
        parts = [
            f"zetasketch_init_int64(range({first}, {last} + 1), {p})"
            for p, first, last in re.findall(RANGE, row["inputs"])
        ]
        call = parts[0] if len(parts) == 1 else f"zetasketch_merge_partial([{', '.join(parts)}])"
        assert bytes_of(engine, call) == row["sketch"], row["id"]
    assert len(rows) == 19


def test_merges_of_a_sketch_with_no_value_type_give_google_s_payload(engine):
    for times in (1, 2, 3):
        inputs = ", ".join([blob(ROWS["compliance_legacy_field7"]["sketch"])] * times)
        merged = bytes_of(engine, f"zetasketch_merge_partial([{inputs}])")
        expected = formats.fields(ROWS[f"compliance_merged_x{times}"]["sketch"])
        del expected[4]  # that library finds a type in a field that no current writer uses
        assert formats.fields(merged) == expected


def spellings(row):
    """Each documented key for the row's type, with the SQL of its ids."""
    kind = row["type"]
    values = ast.literal_eval(re.sub("(BIG)?NUMERIC ", "", row["inputs"]).replace("NULL", "None"))
    values = [value.decode() if kind == "BYTES" else value for value in values if value is not None]
    if kind == "INT64":
        yield manual.KEYS[kind, "any integer"], map(str, values)
    elif kind in ("STRING", "BYTES"):
        yield manual.KEYS["STRING", "String"], map(literal, values)
    else:
        (text,) = (f"{Decimal(value):f}" for value in values)
        if len(text.lstrip("-").partition(".")[0]) <= 38:
            scale = 9 if kind == "NUMERIC" else 38
            yield manual.KEYS[kind, "Decimal"], [f"toDecimal256('{text}', {scale})"]
        if kind == "BIGNUMERIC":
            yield manual.KEYS[kind, "digits as text"], [literal(text)]


@pytest.mark.parametrize("row", LISTED, ids=lambda row: row["id"])
def test_the_documented_key_and_the_way_back_give_bigquery_s_sketch(engine, row):
    checked = 0
    for state, ids in spellings(row):
        source = f"FROM (SELECT arrayJoin([{', '.join(ids)}]) AS id)"
        back = f"uniq_combined64_to_zetasketch_p15({state}, '{row['type']}')"
        if row["precision"] == 15:
            (converted,) = each_bytes(
                engine, "zetasketch_to_uniq_combined64_p15_compact(s)", [row["sketch"]]
            )
            keys = formats.keys_of_state(bytes_of(engine, state, source))
            assert sorted(keys) == sorted(formats.keys_of_state(converted))
        else:
            empty = formats.sketch({3: row["precision"], 4: row["precision"] + 5}, 0, 11)
            back = f"zetasketch_merge_partial([{back}, {blob(empty)}])"
        ours, theirs = formats.fields(bytes_of(engine, back, source)), formats.fields(row["sketch"])
        assert (ours[4], ours[112]) == (theirs[4], theirs[112])
        checked += 1
    assert checked > 0


def test_every_bigquery_type_has_a_row():
    assert {row["type"] for row in LISTED} == {"INT64", "STRING", "BYTES", "NUMERIC", "BIGNUMERIC"}
