"""Files as users have them give the table that clean ones do, or a message with the cause."""

import bz2
import gzip
import json
import lzma
from datetime import date
from functools import partial

import pyarrow as pa
import pytest

import formats
import writing
from examples import ESTIMATES, FORMATS, ROWS, delimited, json_lines, parquet, write_shards
from vectors import ONE
from writing import text_of

TEXT = text_of(1)
# The LARGE state of the 5,000 users has lost its sketch's sparse detail, and ClickHouse's own
# estimator counts the two dense ones.
NATIVE = {5004: 5001, 49886: 49706, 81577: 83500}
SAMPLE = [(str(d), c, NATIVE.get(n, n)) for (d, c, _), n in zip(ROWS, ESTIMATES, strict=True)]


def json_array(rows):
    return json.dumps(
        [json.loads(line) for line in json_lines(rows).splitlines()], indent=2
    ).encode()


def reordered(rows):
    def backwards(sketch):
        return formats.message(dict(reversed(formats.fields(sketch).items())))

    return [(d, c, s and backwards(s)) for d, c, s in rows]


WRITERS = {name: write for name, (_, write) in FORMATS.items()} | {
    "csv-bare": partial(delimited, header=False),
    "csv-tabs": partial(delimited, delimiter="\t"),
    "csv-semicolons": partial(delimited, delimiter=";"),
    "csv-bare-pipes": partial(delimited, header=False, delimiter="|", encode=bytes.hex),
    "csv-windows": lambda rows: b"\xef\xbb\xbf" + delimited(rows).replace(b"\n", b"\r\n"),
    "csv-bare-windows": lambda rows: b"\xef\xbb\xbf" + delimited(rows, header=False),
    "csv-blank-end": lambda rows: delimited(rows) + b"\n\r\n\n",
    "csv-blank-lines": lambda rows: b"\n" + delimited(rows).replace(b"\n", b"\n  \n"),
    "csv-trailing-commas": lambda rows: delimited(rows).replace(b"\n", b",\n"),
    "csv-no-last-newline": lambda rows: delimited(rows).rstrip(),
    "csv-xz": lambda rows: lzma.compress(delimited(rows), preset=0),
    "json-zstd": lambda rows: pa.compress(json_lines(rows), "zstd", asbytes=True),
    "json-array": json_array,
    "parquet-gzip": lambda rows: gzip.compress(parquet(rows), 1),
    "parquet-fields-reordered": lambda rows: parquet(reordered(rows)),
    "csv-fields-reordered": lambda rows: delimited(reordered(rows)),
}


@pytest.fixture
def write(export):
    def write(*shards):
        for number, data in enumerate(shards):
            (export / f"s{number}").write_bytes(data.encode() if isinstance(data, str) else data)

    return write


def counted(db):
    *keys, state = (f"`{name}`" for name in db.types())
    return db.rows(f"SELECT {', '.join(keys)}, finalizeAggregation({state}) FROM t ORDER BY ALL")


@pytest.mark.parametrize("form", WRITERS)
def test_each_format_gives_the_same_table_from_files_with_no_extension(migrate, db, export, form):
    write_shards(export, WRITERS[form])
    migrate.run()
    assert counted(db) == SAMPLE
    assert list(db.types().values())[:2] == ["Nullable(Date32)", "Nullable(Int64)"]


def test_a_day_published_from_one_format_verifies_against_the_others(migrate, export):
    (export / "a").write_bytes(parquet(ROWS))
    migrate.run()
    for form in ("avro", "csv-hex", "json-gzip"):
        (export / "a").write_bytes(WRITERS[form](ROWS))
        assert "PASSED" in migrate.verify()


def test_an_avro_date_that_is_written_as_a_string_is_the_day(migrate, db, export):
    rows = [{"d": "2026-03-01", "code": "7", "s": ONE}, {"d": "2026-03-02", "code": "8", "s": ONE}]
    date_text = {"type": "string", "sqlType": "DATE"}
    writing.avro(export / "a", rows, d=date_text, code="string", s="bytes")
    migrate.run()
    assert db.partitions() == {"20260301": 1, "20260302": 1}
    assert list(db.types().values())[:2] == ["Nullable(Date32)", "Nullable(String)"]


def test_files_may_have_their_columns_in_another_order(migrate, db, write):
    write(f"a,b,s\n1,x,{TEXT}\n", f"s,a,b\n{TEXT},2,y\n\n,3,")
    migrate.run()
    assert counted(db) == [(1, "x", 1), (2, "y", 1), (3, None, 0)]


@pytest.mark.parametrize("write_table", [parquet, delimited, json_lines])
def test_the_names_of_files_tables_and_columns_stay_text(migrate, db, export, write_table):
    names = ("t", "it's `a`.b {x:Int8} %s", "x'] \\ --\"; DROP")
    path = export / "it's {a,b}*?.gz"
    path.write_bytes(write_table(ROWS[:2], names))
    (export / "it's a-1.gz").write_bytes(write_table(ROWS[2:4], names))
    command = type(migrate)(path, db.url, "a`b'; DROP TABLE c --")
    command.run_and_verify()
    table = "`a\\`b'; DROP TABLE c --`"
    assert tuple(db.types(table)) == names
    assert db.value(f"SELECT count() FROM {table}") == 2
    assert "already there" in command.plan(export / "plan.toml").run()


def test_a_file_named_twice_is_read_once_and_clutter_never(migrate, db, export):
    (export / "a").write_text(TEXT)
    (export / "link").symlink_to(export / "a")
    for name in (".DS_Store", "_SUCCESS", "._a"):
        (export / name).write_bytes(b"\0\xff")
    migrate.of([export, export / "a"]).run()
    assert db.value("SELECT count() FROM t") == 1


def test_a_glob_takes_only_its_files(migrate, db, export):
    for name, rows in (("a1.csv", ROWS[:2]), ("a2.csv", ROWS[2:3]), ("b.csv", ROWS[3:])):
        (export / name).write_bytes(delimited(rows))
    migrate.of(export / "a*.csv").run()
    assert counted(db) == SAMPLE[:3]


@pytest.mark.parametrize("first", ["US,", "US,NULL", f"US,{TEXT[:6]}", "7,oops"])
def test_a_first_row_with_a_null_or_damaged_sketch_is_not_taken_for_a_header(
    migrate, db, write, first
):
    write(f"{first}\nFR,{TEXT}\n")
    if first == "US,":
        migrate.run()
        assert counted(db) == [("FR", 1), ("US", 0)]
    else:
        migrate.refuses(r"s0, line 1, column 'c2'.*If line 1 is a header, pass --header")


def test_a_blank_line_in_a_single_column_is_a_null(migrate, db, write):
    write(f"{TEXT}\n\n{TEXT}\n")
    migrate.run()
    assert db.rows("SELECT count(), sum(finalizeAggregation(c1)) FROM t") == [(3, 2)]


def test_options_choose_the_delimiter_the_header_and_the_names(migrate, db, write):
    write(f"2025:2026\n7:{TEXT}\n")
    migrate.run("--delimiter", ":", "--header")
    write(f"7:{TEXT}\n")
    migrate.verify("--delimiter", ":", "--names", "2025,2026")
    assert list(db.types()) == ["2025", "2026"]


def test_json_has_structs_arrays_and_keys_that_appear_late(migrate, db, write):
    late = {"geo": {"city": "Ulm", "reach": TEXT}, "tags": ["a", "b"], "pairs": [{"k": "1"}]}
    write('{"id":"1"}\n' * 30000 + json.dumps({"id": "2", **late}))
    migrate.run_and_verify()
    columns = "id, geo_city, finalizeAggregation(geo_reach), tags, pairs.k"
    assert db.rows(f"SELECT DISTINCT {columns} FROM t ORDER BY id") == [
        (1, None, 0, [], []),
        (2, "Ulm", 1, ["a", "b"], ["1"]),
    ]


def test_a_later_json_export_may_lack_the_keys_of_its_nulls(migrate, db, export):
    rows = [{"d": date(2026, 3, 1), "country": "DE", "tags": ["a"], "s": ONE}]
    (export / "a").write_text(writing.json_text(rows))
    migrate.run()
    (export / "a").write_text('{"d":"2026-03-02"}\n')
    migrate.run_and_verify("--day", "2026-03-02")
    assert counted(db)[1] == ("2026-03-02", None, [], 0)
    (export / "a").write_text(f'{{"d":"2026-03-03","sketch":"{TEXT}"}}\n')
    migrate.refuses("lacks .*'s'.* and also has 'sketch'")


@pytest.mark.parametrize(
    ("shards", "message"),
    [
        (["a,b\n1,2\n"], "no sketch in any of the columns 'a', 'b'"),
        (["a,b\n", ""], "has no rows"),
        ([""], "has no rows"),
        (["[]"], "has no rows"),
        ([f"a,b\n1,{TEXT}\n2\n"], "s0, line 3: 1 field where the first line has 2"),
        ([f"a,b\n1,{TEXT}\n2,{TEXT},3\n"], "s0, line 3: more fields where"),
        ([f"Audience\na,b\n1,{TEXT}\n"], "s0, line 2: more fields .* delete any title"),
        ([f'a,b\n1,{TEXT}\n"2,{TEXT}\n3,{TEXT}\n'], "s0, line 3: 1 field"),
        ([f'a,b\n{TEXT},"x\n{TEXT},y\n'], "s0, line 2: a quote is never closed"),
        (["a,b,\n" + f"1,{TEXT},\n" * 30 + f"2,{TEXT},x\n"], "s0, line 32: more fields"),
        ([f"k,n,s\nDE,1,{TEXT}\nTotal,1,\n"], "s0, line 3, column 'k': .* row of totals"),
        ([f"a,a\n1,{TEXT}\n"], "s0: the header .* a name of its own"),
        ([f"a,b\nUS,{TEXT}\n", "a\nFR\n"], "s1 has the columns 'a', but .*s0 has 'a', 'b'"),
        ([f"a,b\nUS,{TEXT}\n", f"FR,{TEXT}\n"], "s1 has the columns 'FR', "),
        ([f"a,b\nK\xf6ln,{TEXT}\n".encode("latin-1")], "s0, line 2, column 'a': .* not UTF-8"),
        ([f"a,b\n1,{TEXT}\n".encode("utf-16")], "s0 is not Parquet, Avro or UTF-8 text"),
        ([bz2.compress(delimited(ROWS))], "s0 is not Parquet, .* unpack it"),
        ([f'{{"s":"{TEXT}"}}\n{{"s":"{TEXT}'], "s0 cannot be read"),
        ([f'{{"s":"{TEXT}","s":null}}'], "s0, row 1: .* has a key twice"),
        ([f'{{"s":"{TEXT}","a":1}}\n{{"a":[1]}}'], "s0, row 2: 'a' is an object or an array"),
        ([f'{{"s":"{TEXT}","a_b":1,"a":{{"b":2}}}}'], "two columns named 'a_b'"),
        ([gzip.compress(delimited(ROWS), 1)[:-100]], "s0 cannot be read"),
        ([parquet(ROWS)[:-100]], "s0 cannot be read"),
        ([FORMATS["avro"][1](ROWS)[:-100]], "s0 cannot be read"),
        ([parquet(ROWS), delimited(ROWS)], "s1 is CSV, but .*s0 is Parquet"),
        ([parquet(ROWS), parquet(ROWS, ("dte", "campaign_id", "hll"))], "s1 has the columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_or_ambiguous_export_is_refused_with_its_cause(
    migrate, db, write, shards, message
):
    write(*shards)
    migrate.refuses(message)
    assert db.tables() == []


def test_files_that_disagree_on_a_type_are_refused(migrate, export):
    writing.parquet(export / "a", [{"n": 1, "s": ONE}])
    writing.parquet(export / "b", [{"n": 1.5, "s": ONE}])
    migrate.refuses(r"'n' is Nullable\(Float64\) in .*b, but Nullable\(Int64\) in .*a")


@pytest.mark.parametrize(("numbers", "missing"), [((0, 1, 3), 2), ((1, 2), 0)])
def test_a_gap_in_bigquerys_file_numbers_is_refused(migrate, export, numbers, missing):
    for number in numbers:
        (export / f"part-{number:012}.parquet").write_bytes(parquet(ROWS[number : number + 1]))
    migrate.refuses(f"part-{missing:012}.parquet is missing")
    (export / f"part-{missing:012}.parquet").touch()
    migrate.run()


@pytest.mark.parametrize("copy", ["part (1).csv", "part - Copy.csv", "part.csv.gz"])
def test_a_second_copy_of_a_file_is_refused(migrate, export, copy):
    (export / "part.csv").write_bytes(delimited(ROWS))
    (export / copy).write_bytes(gzip.compress(delimited(ROWS), 1))
    migrate.refuses("look like copies of one file")


def test_hive_folders_become_columns_with_their_exact_values(migrate, db, export):
    for folder in ("dt=2026-03-01/shop=007", "dt=2026-03-02/shop=a%2Fb", "dt=2026-03-02/shop=7"):
        writing.parquet(export / folder / "000000000000.parquet", [{"s": ONE}])
    nulls = "dt=__HIVE_DEFAULT_PARTITION__/shop=__HIVE_DEFAULT_PARTITION__"
    writing.parquet(export / nulls / "000000000000.parquet", [{"s": ONE}])
    migrate.run_and_verify()
    assert counted(db) == [
        ("2026-03-01", "007", 1),
        ("2026-03-02", "7", 1),
        ("2026-03-02", "a/b", 1),
        (None, None, 1),
    ]


def test_one_hive_folder_as_the_source_keeps_its_column(migrate, db, export):
    for number in (1, 2):
        folder = export / f"dt=2026-03-0{number}"
        writing.parquet(folder / "a", [{"s": ONE}])
        migrate.of(folder).run()
    migrate.verify()
    assert db.partitions() == {"20260301": 1, "20260302": 1}


def test_a_daily_run_does_not_open_the_hive_folders_of_other_days(migrate, db, export):
    writing.parquet(export / "dt=2026-03-01" / "a", [{"s": ONE}])
    migrate.run()
    writing.parquet(export / "dt=2026-03-02" / "a", [{"s": ONE}])
    (export / "dt=2026-03-01" / "a").write_bytes(b"\0 being written")
    migrate.run("--day", "2026-03-02")
    assert db.partitions() == {"20260301": 1, "20260302": 1}


def test_a_column_of_both_a_file_and_its_folder_must_agree(migrate, db, export):
    writing.parquet(export / "d=2026-03-01" / "a", [{"d": date(2026, 3, 1), "s": ONE}])
    migrate.run()
    assert list(db.types()) == ["d", "s"]
    writing.parquet(export / "d=2026-03-02" / "a", [{"d": date(2026, 3, 3), "s": ONE}])
    migrate.refuses("a, row 1: column 'd' differs from the value in its folder")


def test_files_in_and_out_of_hive_folders_are_refused(migrate, export):
    writing.parquet(export / "dt=2026-03-01" / "a", [{"s": ONE}])
    writing.parquet(export / "stray", [{"s": ONE}])
    migrate.refuses("the folders of .*stray give the columns none")
