"""An export that states how many rows each day has."""

import json
import re
from collections import Counter
from dataclasses import replace

import pytest

from driving import Command, Database, words
from engine import ROOT
from writing import audience, csv_text, day, json_text, parquet
from zetasketch_migrate.base.errors import Refusal
from zetasketch_migrate.base.progress import Lines
from zetasketch_migrate.clickhouse.context import open_context
from zetasketch_migrate.commands.run import Options, run
from zetasketch_migrate.model.days import Selection
from zetasketch_migrate.model.plan import Plan

ROWS = [*audience(campaigns=(1, 2, 3)), audience()[0] | {"dte": None}]


def stated(rows):
    counts = Counter(row["dte"] for row in rows)
    return [row | {"zetasketch_day_rows": counts[row["dte"]]} for row in rows]


@pytest.mark.parametrize("write", [parquet, csv_text, json_text])
def test_the_column_is_checked_and_not_stored(migrate, db, export, tmp_path, write):
    def save(rows):
        if write is parquet:
            parquet(export / "a", rows)
        else:
            (export / "a").write_text(write(rows))

    rows = stated(ROWS)
    save(rows[:4] + rows[5:])
    migrate.refuses("2026-03-02: 2 rows, where zetasketch_day_rows says 3\n")
    assert db.tables() == []
    migrate.run("--day", day(1))
    migrate.refuses("2026-03-02: 2 rows, where", name="verify")
    save(rows)
    assert "as many rows as zetasketch_day_rows says" in migrate.plan(tmp_path / "plan.toml").run()
    assert "zetasketch_day_rows" not in db.types()
    assert json.loads(migrate.verify("--json"))["day_rows_checked"]
    save([rows[0] | {"zetasketch_day_rows": None}, *rows[1:]])
    migrate.refuses("2026-03-01: 3 rows, where zetasketch_day_rows says nothing or 3", "--replace")
    save(ROWS)
    assert "It has no column zetasketch_day_rows" in words(migrate.verify())


def test_files_that_an_earlier_export_left_are_refused(migrate, export):
    for rows, files in ((stated(ROWS), 3), (stated(ROWS[1:]), 2)):
        for number in range(files):
            parquet(export / f"part-{number:012}.parquet", rows[number::files])
    migrate.refuses("2026-03-01: 3 rows, where zetasketch_day_rows says 2 or 3.*empty folder")


def test_an_unattended_run_needs_the_column_or_the_plans_word(db, export):
    parquet(export / "a", audience())
    plan, options = Plan("t", (str(export),)), Options(is_unattended=True)
    with open_context([db.url], Lines(len), writes=True) as context:
        with pytest.raises(Refusal, match="half-loaded day"):
            run(context, plan, Selection(), options)
        assert len(run(context, replace(plan, is_complete=True), Selection(), options).new) == 3


def test_a_day_that_is_wholly_missing_is_listed(migrate, export):
    parquet(export / "a", stated(audience(days=[1, 4, 5])))
    assert "no rows for 2026-03-02 to 2026-03-03, between days" in migrate.run()
    assert "That BigQuery has no rows for 2026-03-02 to 2026-03-03" in words(migrate.verify())


def test_the_manuals_query_keeps_null_days_and_shows_a_half_loaded_table(udf_server):
    """ClickHouse stands in for BigQuery, whose SQL this is."""
    text = (ROOT / "examples" / "sql" / "export_from_bigquery.sql").read_text()
    query = re.search(r"\) AS\n(.*);", text, re.DOTALL)[1].replace("my_dataset.", "")
    with Database(udf_server) as db:
        db.run(
            "CREATE TABLE audience_daily ENGINE = Log AS SELECT number AS n, "
            "if(n < 2, NULL, toDate('2026-03-01') + n % 2) AS dte, "
            "hex(zetasketch_init_int64([n], 15)) AS users FROM numbers(9)"
        )
        db.run(
            "CREATE TABLE raw ENGINE = MergeTree ORDER BY n AS "
            f"{query.replace('STRING', 'Nullable(String)')}"
        )
        Command("raw", db.url).run_and_verify()
        assert db.partitions() == {"0": 2, "20260301": 4, "20260302": 3}
        db.run("DELETE FROM raw WHERE n = 0")
        Command("raw", db.url).refuses("no day: 1 row, where .* says 2", "--replace")
