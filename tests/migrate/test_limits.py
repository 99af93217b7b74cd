"""Sources beyond the limits are refused quickly, by name, and in bounded memory."""

import gzip
import os
import re

import pytest

from writing import csv_text, json_text, parquet, sketch, text_of

pytestmark = pytest.mark.slow

TEXT = text_of(1)


def refusal(migrate):
    process = migrate.start()
    message = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 1
    assert "Traceback" not in message
    assert usage.ru_maxrss < 3 << 20
    return message


@pytest.mark.parametrize(
    "start",
    ["", f"s,x\n{TEXT},a\n" + f"{TEXT},a\n" * 50, f'{{"s":"{TEXT}","x":"'],
    ids=["first", "late", "json"],
)
@pytest.mark.parametrize("megabytes", [96, 4096])
def test_an_endless_line_is_refused(migrate, export, start, megabytes):
    piece = gzip.compress(b"x" * (32 << 20))
    end = gzip.compress(b'"}\n' if start.startswith("{") else b",y\n")
    (export / "bomb").write_bytes(gzip.compress(start.encode()) + piece * (megabytes // 32) + end)
    assert re.search("bomb has a row of over 64 MB", refusal(migrate))


@pytest.mark.parametrize("column", ["s", "note"])
def test_a_value_of_100_mb_is_named(migrate, export, column):
    rows = [{"s": sketch(1), "note": b"a"} for _ in range(2)]
    rows[1][column] = b"!" * 100_000_000
    parquet(export / "a", rows)
    assert f"a, row 2, column '{column}': the value is over 64 MB" in refusal(migrate)


def test_deep_nesting_is_refused(migrate, export):
    (export / "a").write_text(f'{{"s":"{TEXT}","x":{"[" * 300}{"]" * 300}}}')
    assert "a, row 1 nests its values over 32 levels deep" in refusal(migrate)
    value = 1
    for _ in range(40):
        value = {"x": value}
    parquet(export / "a", [{"s": sketch(1), "x": value}])
    assert "a nests its values over 32 levels deep" in refusal(migrate)


def test_bigquerys_own_depth_is_taken(migrate, db, export):
    (export / "a").write_text('{"s":"' + TEXT + '","x":' + '{"y":' * 15 + "7" + "}" * 16)
    migrate.run()
    assert db.value(f"SELECT x{'_y' * 15} FROM t") == 7


@pytest.mark.parametrize("form", ["csv", "json", "parquet"])
def test_too_many_columns_are_refused(migrate, export, form):
    row = {f"n{at}": 1 for at in range(2000)} | {"s": sketch(1)}
    if form == "parquet":
        parquet(export / "a", [row])
    else:
        (export / "a").write_text({"csv": csv_text, "json": json_text}[form]([row]))
    assert "a has over 2,000 columns" in refusal(migrate)
