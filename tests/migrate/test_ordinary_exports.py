"""The exports of fixtures/exports, each of which stands for a kind of fault."""

import os
import re

import pytest

from engine import ROOT
from writing import text_of

EXPORTS = ROOT / "fixtures" / "exports"

# By folder: an expression over the table, and its value.
LOADED = {
    "all-null-file": ("(count(), count(c))", [2, 1]),
    "avro-datetime": ("groupArraySorted(9)(toYYYYMMDD(hour))", [20260301, 20260302]),
    "delta-table": ("groupArray(n)", [20]),
    "dotted-arrays": ("(any(`a.x`), any(`a.y`))", [[1], [5, 6]]),
    "empty-file-other-columns": ("count()", 1),
    "newline-in-first-row": ("groupArraySorted(9)(c2)", ["plain", "two\nlines"]),
    "pipes-in-a-value": ("any(c)", "Brand|'spring'|DE"),
    "real-text": ("groupArraySorted(9)(n)", ["(not set)", "1.2.3", "3", "4"]),
    "rows-of-separators": ("count()", 1),
    "time-with-offset": ("toString(min(hour))", "2026-03-01 09:00:00.000000"),
    "unnamed-index": ("groupArray((c1, toYYYYMMDD(dte), c))", [[0, 20260301, "a"]]),
    "unsigned-exponent": ("sum(n)", 12345690.5),
}
REFUSED = {
    "backslash-quote": "line 2 escapes a quote with a backslash",
    "cut-sketches": "line 2, column 'sessions': .* uncut",
    "day-only-in-path": "the path day-only-in-path/2026-03-01/a.csv .* dt=2026-03-01",
    "gap-after-a-digit": "audience_20260301000000000001.csv is missing",
    "geography": "column 'place'. .* ST_ASBINARY",
    "int96-year-9999": "column 'valid_to' has an INT96 time .* TIMESTAMP_MICROS",
    "latin-1-name": "'pr.is' is not UTF-8",
    "not-available": "'n' looks like numbers, but .*line 4 has 'n/a'",
    "repeated-header": "line 3 is the header again",
    "spreadsheet-day": "'date' may be a spreadsheet's day numbers: .*line 2 has '46082'",
    "thousands": "'n' looks like numbers, but .*line 4 has '1,200'",
    "title-row": "line 1 is a title",
    "trailing-zero": "'n' looks like numbers, but .*line 3 has '12.50'",
}
if os.environ.get("MIGRATE_ENGINE") == "26.12":  # it knows Parquet's GEOMETRY
    LOADED["geography"] = ("hex(any(place))", "0101000000000000000000F03F0000000000000040")


@pytest.mark.parametrize("name", sorted(path.name for path in EXPORTS.iterdir()))
def test_an_export_is_loaded_rightly_or_refused_with_its_true_cause(migrate, db, name):
    migrate = migrate.of(EXPORTS / name)
    if name in LOADED:
        migrate.run_and_verify()
        expression, value = LOADED[name]
        assert db.value(f"SELECT {expression} FROM t") == value
        assert all(day.startswith("2026") for day in db.partitions())
    else:
        assert "cut short" not in migrate.refuses(REFUSED[name])
        assert db.tables() == []


@pytest.mark.parametrize(
    ("name", "old", "new", "expression", "value"),
    [
        (
            "trailing-zero",
            '# type = "Nullable(String)"',
            'type = "Nullable(Decimal(38, 9))"',
            "sum(n)",
            25,
        ),
        ("thousands", "# type = ", "type = ", "min(n)", "1,200"),
        ("spreadsheet-day", '# day = ""', 'day = ""', "min(date)", 46082),
        ("day-only-in-path", '# day = ""', 'day = ""', "count()", 2),
    ],
)
def test_a_plan_settles_what_was_asked(migrate, db, tmp_path, name, old, new, expression, value):
    migrate = migrate.of(EXPORTS / name)
    migrate.plan(tmp_path / "plan.toml").refuses("a plan must decide")
    migrate.plan(tmp_path / "plan.toml", (old, new)).run()
    assert db.value(f"SELECT {expression} FROM t") == value


@pytest.mark.parametrize("odd", ["#DIV/0!", "about 12", "\uff11\uff12", "$12", "12%", "(12)"])
def test_one_odd_cell_does_not_make_a_metric_text(migrate, export, odd):
    cells = "".join(f"{cell},{text_of(1)}\n" for cell in (3, odd, 4))
    (export / "a").write_text(f"n,users\n{cells}")
    migrate.refuses(f"'n' looks like numbers, but .*line 3 has '{re.escape(odd)}'")
