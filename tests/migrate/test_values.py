"""Every value arrives unchanged, or the run is refused with its place."""

import os
import random
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest

from vectors import ONE
from writing import avro, csv_text, day, parquet, sketch, text_of

TEXT = text_of(1)
TIME = "DateTime64(6, 'UTC')"

# A column's fields, its type, and its values as text.
COLUMNS = [
    (["7", "-12", ""], "Int64", ["7", "-12", None]),
    (["007", "7", "8"], "String", ["007", "7", "8"]),
    (["+7", "7", "8"], "String", ["+7", "7", "8"]),
    (["-0", "0", "1"], "Float64", ["-0", "0", "1"]),
    ([" 7", "7 ", " "], "String", [" 7", "7 ", " "]),
    (['""', "\\N", "NULL"], "String", ["", "\\N", "NULL"]),
    (['"a,""b""\nc"', "'d'", '5" disk'], "String", ['a,"b"\nc', "'d'", '5" disk']),
    (["9223372036854775808", "1", "2"], "Decimal(38, 9)", ["9223372036854775808", "1", "2"]),
    (["true", "false", ""], "Bool", ["true", "false", None]),
    (["true", "yes", "1"], "String", ["true", "yes", "1"]),
    (["12.5", "7", "-0.000000001"], "Decimal(38, 9)", ["12.5", "7", "-0.000000001"]),
    (["12.50", "7.00", "0.10"], "Decimal(38, 9)", ["12.5", "7", "0.1"]),
    (["1.1", "1.10", "2"], "String", ["1.1", "1.10", "2"]),
    (["0.30000000000000004", "1e-07", "1.0"], "Float64", ["0.30000000000000004", "1e-7", "1"]),
    (["Infinity", "NaN", "100"], "Float64", ["inf", "nan", "100"]),
    (["1e5", "100000", "2"], "String", ["1e5", "100000", "2"]),
    (
        ["0.1234567890123456789012", "1", ""],
        "Decimal(76, 38)",
        ["0.1234567890123456789012", "1", None],
    ),
    (["0001-01-01", "9999-12-31", ""], "Date32", ["0001-01-01", "9999-12-31", None]),
    (["2026-02-30", "2026-03-01", ""], "String", ["2026-02-30", "2026-03-01", None]),
    (
        ["2026-03-01 23:59:59.5 UTC", "2026-03-01T00:00:00", ""],
        TIME,
        ["2026-03-01 23:59:59.500000", "2026-03-01 00:00:00.000000", None],
    ),
    (
        ["2026-03-01 10:00:00+02", "2026-03-01T23:00:00.5-0330", "2026-03-01 05:45:00 +05:45"],
        TIME,
        ["2026-03-01 08:00:00.000000", "2026-03-02 02:30:00.500000", "2026-03-01 00:00:00.000000"],
    ),
    (
        ["2026-03-01 10:00:00.1234567", "", ""],
        "String",
        ["2026-03-01 10:00:00.1234567", None, None],
    ),
    (["", "", ""], "String", [None, None, None]),
]


def test_csv_text_gets_a_type_only_if_every_value_survives_it(migrate, db, export):
    names = [f"v{at}" for at in range(len(COLUMNS))]
    lines = [["n", "s", *names]]
    lines += [[str(n), TEXT, *(fields[n] for fields, _, _ in COLUMNS)] for n in range(3)]
    (export / "a.csv").write_text("\n".join(map(",".join, lines)))
    keep_text = [("# type = ", "type = ")] * 5
    migrate.plan(export / "plan.toml", ('day = "v17"', 'day = ""'), *keep_text).run_and_verify()
    types = db.types()
    for name, (fields, kind, values) in zip(names, COLUMNS, strict=True):
        stored = db.column(f"SELECT toString({name}) FROM t ORDER BY n")
        assert (types[name], stored) == (f"Nullable({kind})", values), fields


def test_random_text_survives_csv(migrate, db, export):
    rng = random.Random(10)
    texts = ["".join(rng.choices("\"',;\\N \t\n0é", k=rng.randint(1, 6))) for _ in range(500)]
    rows = [{"n": n, "s": ONE, "a": text, "b": text[::-1]} for n, text in enumerate(texts)]
    (export / "a.csv").write_text(csv_text(rows))
    migrate.run()
    assert db.rows("SELECT a, b FROM t ORDER BY n") == [(text, text[::-1]) for text in texts]


def test_one_late_value_keeps_a_column_text(migrate, db, export):
    (export / "a.csv").write_text("shop,s\n" + f"7,{TEXT}\n" * 70000 + f"007,{TEXT}\n")
    migrate.run()
    assert db.rows("SELECT shop, count() FROM t GROUP BY 1 ORDER BY 1") == [
        ("007", 1),
        ("7", 70000),
    ]


def test_a_later_value_that_the_tables_type_would_change_is_refused(migrate, db, export):
    (export / "a.csv").write_text(f"d,shop,s\n2026-03-01,7,{TEXT}\n")
    migrate.run()
    (export / "b.csv").write_text(f"d,shop,s\n2026-03-02,8,{TEXT}\n2026-03-02,007,{TEXT}\n")
    migrate.refuses(r"b.csv, line 3, column 'shop': '007' would not be .*Int64.*pin a type")
    assert db.partitions() == {"20260301": 1}


def test_a_row_with_an_unreadable_day_stops_the_run_of_any_day(migrate, export):
    (export / "a.csv").write_text(f"d,s\n2026-03-01,{TEXT}\n")
    migrate.run()
    (export / "a.csv").write_text(f"d,s\n2026-03-02,{TEXT}\n2.3.2026,{TEXT}\n")
    migrate.refuses("line 3, column 'd': '2.3.2026'", "--day", "2026-03-02")


def test_parquets_types_arrive_whole(migrate, db, export):
    wide = Decimal("12345678901234567890123456789012345678.12345678901234567890123456789012345678")
    full = {
        "n": 1,
        "at": datetime(2026, 3, 1, 23, 30, 0, 1, UTC),
        "clock": time(1, 2, 3),
        "big": wide,
        "raw": b"\0\xff\0",
        "flag": True,
        "tags": ["a", None],
        "params": [{"key": "k", "until": date(9999, 12, 31)}],
        "geo": {"city": "Ulm", "reach": {"users": ONE}},
    }
    parquet(export / "a", [full, dict.fromkeys(full)], big=pa.decimal256(76, 38))
    migrate.run_and_verify()
    assert db.rows(
        "SELECT toString(at), toString(clock), toString(big), hex(raw), flag, tags, params.until, "
        "geo_city, finalizeAggregation(geo_reach_users) FROM t ORDER BY n"
    ) == [
        (
            *("2026-03-01 23:30:00.000001", "1970-01-01 01:02:03.000000", str(wide), "00FF00"),
            *(True, ["a", None], ["9999-12-31"], "Ulm", 1),
        ),
        (None, None, None, None, None, [], [], None, 0),
    ]
    assert db.partitions() == {"20260301": 1, "0": 1}


def test_a_null_avro_struct_has_null_fields(migrate, db, export):
    fields = [{"name": "n", "type": "long"}, {"name": "s", "type": "bytes"}]
    rows = [{"geo": {"n": 7, "s": ONE}}, {"geo": None}]
    avro(export / "a", rows, geo={"type": "record", "name": "geo", "fields": fields})
    migrate.run()
    assert db.rows("SELECT geo_n, finalizeAggregation(geo_s) FROM t ORDER BY 1") == [
        (7, 1),
        (None, 0),
    ]


def test_days_are_utc_whatever_the_zones_of_the_machine_and_the_server(migrate, db, export):
    micros = {"type": "long", "logicalType": "timestamp-micros"}
    rows = [{"at": datetime(2026, 3, 1, hour, 30, tzinfo=UTC), "s": ONE} for hour in (0, 23)]
    avro(export / "a", rows, at=micros, s="bytes")
    process = migrate.start(env=os.environ | {"TZ": "Pacific/Auckland"})
    assert process.wait() == 0, process.communicate()
    assert db.partitions() == {"20260301": 2}
    assert db.column("SELECT toHour(at) FROM t ORDER BY 1") == [0, 23]


@pytest.mark.parametrize(
    ("days", "stored", "cause"),
    [
        ((20260301, 20260302), (20260301, 20260302), "20260399 is not a day"),
        (("20260301", "20260302"), ("2026-03-01", "2026-03-02"), "'20260399' would not be"),
    ],
)
def test_an_integer_day_stays_one_and_a_text_becomes_a_date(
    migrate, db, export, days, stored, cause
):
    parquet(export / "a", [{"d": own, "s": ONE} for own in days])
    migrate.run_and_verify()
    assert db.partitions() == {"20260301": 1, "20260302": 1}
    assert tuple(db.column("SELECT d FROM t ORDER BY d")) == stored
    parquet(export / "a", [{"d": type(days[0])(20260399), "s": ONE}])
    migrate.refuses(f"row 1, column 'd': {cause}")


def test_null_days_and_keys_stay_null_and_can_be_found(migrate, db, export):
    rows = [{"d": d, "k": k, "s": ONE} for d in (day(1), None) for k in (0, None)]
    parquet(export / "a", rows)
    migrate.run("--since", "2026-01-01")
    assert db.partitions() == {"20260301": 2}
    migrate.run("--day", "null")
    migrate.verify()
    for condition, count in (
        ("d IS NULL", 2),
        ("d IS NULL AND k IS NULL", 1),
        ("d > '2026-01-01'", 2),
    ):
        assert db.value(f"SELECT count() FROM t WHERE {condition}") == count


def test_a_sum_that_a_numeric_cannot_hold_is_reported_whole(migrate, export):
    most = Decimal("99999999999999999999999999999.999999999")
    parquet(export / "a", [{"n": 2**63 - 1, "spend": most, "s": ONE}] * 3)
    migrate.run()
    report = migrate.verify()
    assert "299,999,999,999,999,999,999,999,999,999.999999997" in report
    assert f"{3 * (2**63 - 1):,}" in report


def test_avros_bignumeric_is_refused_by_name(migrate, export):
    wide = {"type": "bytes", "logicalType": "decimal", "precision": 77, "scale": 38}
    avro(export / "a", [{"revenue": Decimal(1), "s": ONE}], revenue=wide, s="bytes")
    migrate.refuses("BIGNUMERIC in 'revenue' from Avro; export as Parquet")


@pytest.mark.parametrize("repeated", [[sketch(2)], [{"kind": "a", "s": sketch(2)}]])
@pytest.mark.parametrize("beside", [{}, {"s": ONE}])
def test_repeated_sketches_are_refused_by_name(migrate, export, repeated, beside):
    parquet(export / "a", [{"many": None, **beside}, {"many": repeated, **beside}])
    migrate.refuses("row 2, column 'many': it holds repeated sketches; .*UNNEST")
