"""What users registered, ran and stored with release 1.0 goes on working."""

import pytest

import release_1
from engine import Engine, literal
from examples import ESTIMATES, FORMATS, ROWS, own_database
from vectors import FIXTURES

RELEASE = FIXTURES / "release-1"
# The LARGE state of the 5,000 users has lost its sketch's sparse detail.
COUNTS = [{5004: 5001}.get(count, count) for count in ESTIMATES]


def step(name):
    (path,) = RELEASE.glob(f"??_{name}.sql")
    return path.read_text()


@pytest.fixture(scope="module")
def old(version):
    with Engine(version, config=(RELEASE / "zetasketch_function.xml").read_text()) as engine:
        yield engine


def test_states_keys_and_sketches_have_the_bytes_that_its_binary_gave():
    assert release_1.digests() == (RELEASE / "digests.tsv").read_text()


@pytest.mark.parametrize("form", ["parquet", "avro", "csv", "json"])
@pytest.mark.parametrize("way", ["backfill", "materialized_view"])
def test_its_xml_and_sql_migrate_the_sample(old, tmp_path, form, way):
    extension, write = FORMATS[form]
    (tmp_path / f"part.{extension}").write_bytes(write(ROWS))
    steps = [f"load_{form}", way] if way == "backfill" else [way, f"load_{form}"]
    with own_database(old):
        old.run(f"SET param_files = {literal(tmp_path / '*')}")
        for name in ["staging_table", "target_table", *steps]:
            old.run(step(name))
        counts = "SELECT zetasketch_count_p15(users) FROM audience_daily ORDER BY dte, campaign_id"
        assert old.column(counts) == COUNTS
        assert old.rows(step("check_sketches")) == old.rows(step("reconcile")) == []
        assert old.rows(step("check_totals")) == [(16, 15, sum(ESTIMATES), [15], ["INT64"])]
        assert old.rows(step("roll_up"))[1] == ("2026-03-01", 102, 41, 41)
