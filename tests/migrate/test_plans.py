"""Plans: printed, edited, mistyped and outgrown."""

import tomllib

import pytest

from driving import call
from writing import audience, day, parquet, sketch, text_of
from zetasketch_migrate import cli


@pytest.fixture
def plan(export, tmp_path):
    parquet(export / "a", audience())
    return tmp_path / "plan.toml"


def test_a_plan_needs_no_target_and_runs_as_it_is_printed(db, export, plan):
    plan.write_text(call(cli.main, "plan", export, "--table", "audience").out)
    assert tomllib.loads(plan.read_text())["columns"]["sessions"] == {
        "precision": 15,
        "value_type": "STRING",
    }
    for command in ("run", "verify"):
        assert call(cli.main, command, plan, "--to", db.url).status == 0
    assert db.tables() == ["audience", "audience_history", "audience_history_days"]


def test_a_short_plan_has_paths_relative_to_itself(migrate, db, plan):
    plan.write_bytes(b'\xef\xbb\xbfversion = 1\r\nday = ""\r\n[source]\r\npaths = ["export"]\r\n')
    migrate.of(plan).run()
    assert db.partitions() == {"all": 6}


def test_other_files_may_follow_a_plan(migrate, db, plan, tmp_path):
    migrate.plan(plan)
    migrate.of([plan, parquet(tmp_path / "later", audience(days=[9]))]).run()
    assert db.partitions() == {"20260309": 2}


def test_a_plan_pins_types_a_lower_precision_and_the_order(migrate, db, plan):
    migrate.plan(
        plan,
        ("Nullable(Date32)", "Date"),
        ("Nullable(Int64)", "UInt16"),
        ("Nullable(String)", "LowCardinality(Nullable(String))"),
        ("Nullable(Decimal(38, 9))", "Decimal(18,2)"),
        ("precision = 15", "precision = 12"),
        ('["dte", "campaign_id", "country"]', '["country"]'),
    ).run_and_verify()
    assert list(db.types().values())[:4] == [
        "Date",
        "UInt16",
        "LowCardinality(Nullable(String))",
        "AggregateFunction(uniqCombined64(12), UInt64)",
    ]
    assert db.value("SELECT toString(sum(spend)) FROM t") == "38733.48"
    assert "ORDER BY country" in db.value("SHOW CREATE t_history").replace("(", "")
    assert "3 already there" in migrate.run()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "precision = 15",
            "precison = 15",
            "users has the unknown key 'precison'; did you mean 'precision'",
        ),
        ("order_by", "keys", "unknown key 'keys'; it takes"),
        ("[source]", "[sources]", "unknown key 'sources'"),
        ("version = 1", "version = 2", "a later release"),
        ("precision = 15", 'precision = "15"', "bad precision: expected a whole number"),
        ("precision = 15", "precision = 21", "bad precision"),
        ("precision = 15", "precision = ", "plan.toml: .*line"),
        ("Nullable(Int64)", "Int64) ENGINE = Log --", "not a type that can be checked"),
        ("Nullable(Int64)", "Integer", "not a type that can be checked"),
        ('"INT64"', '"FLOAT"', "bad value_type"),
        ('day = "dte"', 'day = "date"', "has 'date'; choose from 'dte'"),
        ('day = "dte"', 'day = "spend"', "'spend' cannot be the day"),
        ('day = "dte"', 'day = "campaign_id"', "row 1, column 'campaign_id': 1 is not a day"),
        ("columns.country", "columns.land", "it lacks 'land' and also has 'country'"),
        ("precision = 15", "precision = 16", "precision 15, below the column's 16"),
        ('"INT64"', '"STRING"', "of INT64 ids, and the column of STRING"),
        ("Nullable(String)", "String", "row 2, column 'country': it is NULL"),
        ("Nullable(Decimal(38, 9))", "Int64", "column 'spend': '6455.58' would not be"),
        ("Nullable(Decimal(38, 9))", "Decimal(9, 1)", "column 'spend': '6455.58' would not be"),
        ("Nullable(Decimal(38, 9))", "Array(Int64)", "cannot become Array"),
        (
            'impressions]\ntype = "Nullable(Int64)"',
            'impressions]\ntype = "UInt8"',
            "'301' would not",
        ),
    ],
)
def test_a_plan_that_is_mistyped_or_does_not_fit_is_refused(migrate, db, plan, old, new, message):
    migrate.plan(plan, (old, new)).refuses(message)
    assert db.tables() == []


def test_a_plan_is_refused_once_its_source_has_another_column(migrate, export, plan):
    planned = migrate.plan(plan)
    parquet(export / "a", [row | {"clicks": 1} for row in audience()])
    planned.refuses("does not have the columns of the plan: it also has 'clicks'")


def test_a_source_that_lacks_a_column_of_the_table_is_refused(migrate, export, plan):
    migrate.run()
    parquet(
        export / "a", [{k: v for k, v in row.items() if k != "country"} for row in audience([4])]
    )
    migrate.refuses("does not have the columns of the table 't': it lacks 'country'", "--replace")


def test_a_plan_cannot_change_a_table(migrate, plan):
    migrate.run()
    migrate.plan(plan, ("precision = 15", "precision = 14")).refuses(
        "'users' has INT64 sketches of precision 15"
    )


def test_of_several_days_a_plan_must_choose(migrate, db, export, plan):
    parquet(export / "a", [{"cohort": day(1), "d": day(n), "s": sketch(1)} for n in (2, 3)])
    migrate.refuses("any of 'cohort', 'd' could be the day")
    migrate.plan(plan).refuses("a plan must decide")
    migrate.plan(plan, ('# day = ""', 'day = "d"')).run()
    assert db.partitions() == {"20260302": 1, "20260303": 1}


@pytest.mark.parametrize("second", ["02/03/2026", "2026-02-30", "2 March 2026", "Total"])
def test_days_in_another_spelling_are_not_guessed_at(migrate, export, second):
    (export / "a").write_text(f"d,s\n2026-03-01,{text_of(1)}\n{second},{text_of(1)}\n")
    migrate.refuses(f"'d' looks like a day, but .*a, line 3 has '{second}'")
