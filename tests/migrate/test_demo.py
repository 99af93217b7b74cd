import random
import re

import pytest

from driving import call
from examples import ESTIMATES, MERGED, ROWS, delimited, parquet
from formats import sparse_sketch
from vectors import FIXTURES, ONE
from zetasketch_migrate import demo

HASHES = [random.Random(seed).getrandbits(64) for seed in range(200)]


def table_of(output):
    """For each row, and the roll-up: BigQuery's count, then count, native and bytes per state."""
    lines = [line.replace(",", "") for line in output.splitlines() if re.search(r"\d \|", line)]
    parts = (line.split("|", 1) for line in lines)
    return [[int(n) for n in [left.split()[-1], *re.findall(r"\d+", rest)]] for left, rest in parts]


@pytest.fixture(scope="module")
def sample():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ZETASKETCH_SAMPLE", str(FIXTURES / "audience_daily.csv"))
        return table_of(call(demo.main).out)


@pytest.fixture
def run(tmp_path):
    def run(data, *options, name="export"):
        (tmp_path / name).write_bytes(data)
        return call(demo.main, tmp_path / name, *options)

    return run


def export_of(sketches):
    return delimited(enumerate(sketches), ("id", "hll"))


def test_the_samples_bigquery_column_equals_googles_counts(sample):
    assert [row[0] for row in sample] == [*ESTIMATES, MERGED]


def test_the_samples_compact_states_count_as_bigquery_does_but_for_the_mid_one(sample):
    assert [(row[0], row[4]) for row in sample if row[0] != row[4]] == [(5004, 5001)]
    assert (sample[0][3], sample[0][6]) == (24783, 10)


def test_one_shard_of_parquet_gives_the_same_table(sample, run):
    assert table_of(run(parquet(ROWS), name="part-000000000007").out) == sample


def test_a_bad_row_ends_the_demo_with_its_place_and_cause(run):
    result = run(export_of([ONE, ONE[:-1], ONE]))
    assert (result.status, result.out) == (1, "")
    assert re.search(r"1 row cannot .*\n  .*export, line 3, .*not a whole protobuf", result.err)


def test_a_long_export_prints_twenty_rows_and_rolls_up_all(run):
    sketches = [sparse_sketch([value], 15, 20) for value in HASHES]
    output = run(export_of([None] * 8800 + sketches)).out
    *rows, total = table_of(output)
    assert len(rows) == 20
    assert "and 8,980 more rows" in output
    assert (total[0], total[3:]) == (200, [24783, 200, 200, 1603])


def test_the_options_choose_the_column_the_delimiter_and_the_header(run):
    nine = sparse_sketch(HASHES[:9], 15, 20)
    data = f"{ONE.hex()}:{nine.hex()}\n".encode()
    assert table_of(run(data, "--delimiter", ":", "--no-header", "--column", "2").out)[0][0] == 9
    assert "no column '3'" in run(data, "--delimiter", ":", "--column", "3").err
    assert "column 'id': value is not a sketch" in run(b"id\nx\n", "--column", "id").err


def test_sketches_below_precision_twelve_show_bigquerys_count_alone(run):
    output = run(export_of([sparse_sketch(HASHES[:9], 10, 15)])).out
    assert ["rolled", "up", "9"] in map(str.split, output.splitlines())
