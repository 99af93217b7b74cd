"""The digest that the binary gives a sketch is the one that plain SQL gives its stored state."""

import base64
import subprocess

import pytest

import formats
from engine import BINARY
from examples import own_database
from sql import each, fails, state_type, table
from vectors import DENSE, INVALID, ONE, SKETCHES, STATES

DIGEST = subprocess.check_output([BINARY, "digest-sql"], text=True)


@pytest.mark.parametrize("k", sorted({row["k"] for row in STATES}))
def test_a_state_keeps_its_sketchs_digest_through_a_merge_of_parts(engine, k):
    rows = [row for row in STATES if row["k"] == k]
    values = [b"", *(SKETCHES[row["id"]]["sketch"] for row in rows)]
    audits = each(engine, f"toString(zetasketch_audit({k}, s).6)", values)
    with own_database(engine):
        engine.run(f"CREATE TABLE t (n UInt32, u {state_type(k)}) ENGINE = MergeTree ORDER BY n")
        for half in (0, 1):
            engine.run(
                f"INSERT INTO t SELECT n, zetasketch_to_uniq_combined64_p{k}_compact(s) "
                f"FROM {table(engine, values)} WHERE n % 2 = {half}"
            )
        engine.run("OPTIMIZE TABLE t FINAL")
        stored = engine.rows(
            f"WITH {DIGEST} AS digest SELECT toString(digest(u)), hex(toString(u)) FROM t "
            f"ORDER BY n"
        )
    assert [digest for digest, _ in stored] == audits
    assert len(set(audits)) == len({state for _, state in stored})


def test_one_raised_register_or_one_other_key_changes_the_digest(engine):
    registers = bytearray(formats.registers_of_sketch(DENSE))
    registers[-1] += 1
    keys = [formats.sparse_sketch([1 << 44, other << 44], 15, 20) for other in (2, 3)]
    values = [DENSE, formats.dense_sketch(registers), *keys]
    assert len(set(each(engine, "zetasketch_audit(15, s).6", values))) == 4


def test_the_audit_describes_a_sketch(engine):
    fields = "(a.1, a.2, a.3, a.4, a.5)".replace("a.", "zetasketch_audit({k}, s).")
    assert each(engine, fields.format(k=15), [ONE, DENSE, b""]) == [
        ["", 15, "INT64", 1, 10],
        ["", 15, "INT64", 49886, 24783],
        ["", 0, "", 0, 0],
    ]
    assert each(engine, fields.format(k=16), [ONE]) == [["", 15, "INT64", 1, 0]]


def test_the_audit_gives_the_converters_cause_for_each_damaged_sketch(engine):
    values = [row["sketch"] for row in INVALID.values() if "below" not in row["cause"]]
    causes = each(engine, "zetasketch_audit(15, s).1", values)
    assert all(causes)
    assert causes == each(engine, "zetasketch_error_p15(s)", values)


def test_the_audit_refuses_a_k_that_no_state_has(engine):
    fails(engine, "SELECT zetasketch_audit(materialize(11), '')", "from 12 to 20")


def test_a_damaged_sketch_is_told_from_a_value_that_is_none(engine):
    text = base64.b64encode(DENSE)
    backwards = formats.message(dict(reversed((formats.fields(ONE) | {3: 1}).items())))
    expected = {
        0: [b"", ONE, text, DENSE.hex().encode()],
        1: [b"CHANNEL", b"CHAIR", b"0870", b"117000", b"\x08\x70", b"http://a.example", bytes(32)],
        2: [
            *(
                whole[:size]
                for whole in (DENSE, text, DENSE.hex().encode())
                for size in range(16, 21)
            ),
            base64.b64encode(text),
            backwards,
        ],
    }
    for code, values in expected.items():
        assert each(engine, "toUInt8(zetasketch_fault(s))", values) == [code] * len(values)
