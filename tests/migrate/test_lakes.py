"""Delta and Iceberg tables, whose folders hold rows that are no longer theirs."""

import os
import subprocess
import sys

import pytest

from engine import ROOT
from writing import text_of

DELTA = ROOT / "fixtures" / "exports" / "delta-table"

WRITE_ICEBERG = f"""
import chdb, sys
connection = chdb.connect(":memory:")
for statement in (
    "SET allow_experimental_insert_into_iceberg = 1, allow_insert_into_iceberg = 1",
    f"CREATE TABLE i (d Date, n Int64, s String) ENGINE = IcebergLocal('{{sys.argv[1]}}/')",
    "INSERT INTO i SELECT toDate('2026-03-01') + number % 2, number, '{text_of(3)}' FROM "
    "numbers(5)",
    "ALTER TABLE i DELETE WHERE n = 1",
):
    connection.query(statement)
"""


def test_an_iceberg_table_is_read_without_its_deleted_rows(migrate, db, export):
    subprocess.run([sys.executable, "-c", WRITE_ICEBERG, export], cwd="/", check=True)
    before = os.getcwd()
    assert "Iceberg table" in migrate.run_and_verify()
    assert db.rows("SELECT sum(n), hll_count_merge_p15(s), uniqExact(d) FROM t") == [(9, 3, 2)]
    assert os.getcwd() == before
    migrate.of(export / "data").refuses("in the Iceberg format")


@pytest.mark.parametrize("part", ["*.parquet", "part-a.parquet", ".."])
def test_the_files_of_a_delta_table_are_refused_without_its_log(migrate, part):
    migrate.of(DELTA / part).refuses("delta-table is a table in the Delta format.*name that folder")
