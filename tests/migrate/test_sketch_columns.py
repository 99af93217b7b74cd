"""Which columns hold sketches, and the precision and value type that each keeps."""

import pyarrow as pa
import pytest

import formats
from vectors import INVALID, ONE
from writing import day, parquet, sketch, text_of


def state(k):
    return f"AggregateFunction(uniqCombined64({k}), UInt64)"


def test_a_sketch_column_is_found_where_the_first_file_has_only_nulls(migrate, db, export):
    parquet(export / "a", [{"sketch": "text", "x": None}] * 70000, x=pa.binary())
    parquet(export / "b", [{"sketch": "text", "x": sketch(5)}])
    migrate.run()
    assert db.types() == {"sketch": "Nullable(String)", "x": state(15)}
    assert db.value("SELECT uniqCombined64Merge(15)(x) FROM t") == 5


def test_a_column_that_mostly_holds_sketches_has_bad_rows_and_is_not_text(migrate, db, export):
    rows = [{"a": ONE, "b": b"n/a"}] * 300 + [{"a": ONE, "b": ONE}] * 1000
    parquet(export / "f", rows)
    message = migrate.refuses(r"300 rows cannot.*f, row 1, column 'b': value is not a sketch")
    assert "and 290 more" in message
    assert db.tables() == []


def test_a_column_of_damaged_sketches_alone_is_not_text(migrate, export):
    damaged = next(row["sketch"] for row in INVALID.values() if "dense length" in row["cause"])
    parquet(export / "f", [{"a": ONE, "b": damaged}])
    migrate.refuses("column 'b': sketch is damaged")


def test_a_bad_row_of_another_day_does_not_stop_this_one(migrate, db, export):
    parquet(export / "f", [{"d": day(1), "s": ONE}, {"d": day(2), "s": ONE[:-1]}])
    migrate.refuses("f, row 2, column 's': .*not a whole protobuf")
    migrate.run("--day", "2026-03-01")
    assert db.partitions() == {"20260301": 1}


def test_each_column_takes_its_own_lowest_precision_and_at_most_twenty(migrate, db, export):
    precisions = [(14, 24), (18, 22)]
    rows = [{"a": sketch(9, 0, a), "b": sketch(9, 0, b)} for a, b in precisions]
    parquet(export / "f", rows)
    summary = migrate.run_and_verify()
    assert db.types() == {"a": state(14), "b": state(20)}
    assert "1 folded down from 18" in summary
    assert "2 folded down from 22, 24" in summary


def test_the_first_run_looks_at_all_days_and_later_runs_keep_its_precision(migrate, db, export):
    rows = [{"d": day(2), "s": sketch(50)}] * 300 + [{"d": day(1), "s": sketch(60, 0, 12)}] * 30
    parquet(export / "f", rows)
    migrate.run("--day", "2026-03-02")
    parquet(export / "g", [{"d": day(3), "s": sketch(70, 0, 16)}])
    migrate.run_and_verify()
    assert db.types()["s"] == state(12)
    assert db.value("SELECT uniqCombined64Merge(12)(s) FROM t") == 70


def test_a_later_sketch_below_the_tables_precision_is_refused(migrate, export):
    parquet(export / "f", [{"d": day(1), "s": ONE}])
    migrate.run()
    parquet(export / "g", [{"d": day(2), "s": sketch(1, 0, 14)}])
    migrate.refuses("g, row 1, column 's': .*precision 14, below the column's 15; pin")


def test_a_few_strays_do_not_lower_the_precision_of_all_unless_a_plan_says(migrate, db, export):
    parquet(export / "f", [{"s": ONE}] * 100 + [{"s": sketch(1, 0, 12)}])
    migrate.refuses("only 1 of the 101 sketches in 's' have precision 12")
    plan = export / "plan.toml"
    migrate.plan(plan).refuses("a plan must decide")
    migrate.plan(plan, ("# precision = 12\n", "precision = 15\n")).refuses("f, row 101, column 's'")
    migrate.plan(plan, ("# precision = 12\n", "precision = 12\n")).run()
    assert db.types() == {"s": state(12)}


def test_precision_ten_stays_a_sketch_and_the_summary_says_how_to_count(migrate, db, export):
    parquet(export / "f", [{"s": sketch(9, 0, 10)}, {"s": sketch(9, 5, 11)}, {"s": None}])
    assert "zetasketch_merge_partial" in migrate.run()
    assert set(db.column("SELECT hex(s) FROM t")) == {
        sketch(9, 0, 10).hex().upper(),
        sketch(9, 5, 11).hex().upper(),
        None,
    }
    assert ["all", "14", "14", "14"] in map(str.split, migrate.verify().splitlines())


def test_two_value_types_in_one_column_are_refused(migrate, db, export):
    parquet(export / "f", [{"s": sketch(400)}] * 2 + [{"s": sketch(400, kind="string")}])
    migrate.refuses("f, row 3, column 's': the sketch is of STRING ids, and the column of INT64")
    assert db.tables() == []


@pytest.mark.parametrize("options", [[], ["--replace"]])
def test_a_column_keeps_its_value_type_across_runs(migrate, db, export, options):
    parquet(export / "f", [{"d": day(1), "s": sketch(400)}])
    migrate.run()
    parquet(export / "f", [{"d": day(2), "s": sketch(400, kind="string")}])
    migrate.refuses("of STRING ids, and the column of INT64", *options)
    assert db.value("SELECT uniqCombined64Merge(15)(s) FROM t") == 400


def test_a_sketch_that_records_no_type_joins_any_column(migrate, db, export):
    untyped = formats.message({n: v for n, v in formats.fields(sketch(3)).items() if n != 4})
    parquet(export / "f", [{"s": untyped}, {"s": untyped}, {"s": sketch(5)}])
    assert "of INT64 ids" in migrate.run_and_verify()


def test_sketches_cannot_slip_into_a_column_that_began_empty(migrate, db, export):
    (export / "f").write_text(f"d,a,b\n2026-03-01,{text_of(1)},\n")
    pinned = migrate.plan(export / "plan.toml", ('# type = "Nullable(String)"', "precision = 14"))
    assert "only NULLs so far" in migrate.run()
    (export / "g").write_text(f"d,a,b\n2026-03-02,{text_of(1)},{text_of(2)}\n")
    migrate.refuses("g, line 2, column 'b': it holds a sketch, but was made a text column")
    pinned.refuses("the plan does not fit")
    db.run("DROP TABLE t_history")
    pinned.run_and_verify()
    assert db.value("SELECT uniqCombined64Merge(14)(b) FROM t") == 2


def test_a_full_set_of_keys_and_an_empty_sketch_verify(migrate, export):
    """Each sits on an edge between a compact state and a LARGE one."""
    full = formats.sparse_sketch([(n << 5 | 1) << 47 for n in range(128)], 12, 17)
    empty = formats.sketch({3: 12}, num_values=0)
    rows = [(1, full), (2, full), (32, sketch(5, 0, 12)), (33, empty)]
    parquet(export / "f", [{"d": day(number), "s": own} for number, own in rows])
    migrate.run_and_verify()
