"""Sources that change under a run, runs that overtake each other, and answers that are false."""

import os
from decimal import Decimal

import pyarrow as pa
import pytest

from driving import at_step
from relay import Gate, Relay
from writing import audience, csv_text, day, parquet, sketch


def rewrite(path):
    """With as many bytes, and the same time."""
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"6455.58", b"6455.59"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("change", [os.unlink, lambda path: path.write_bytes(b""), rewrite])
@pytest.mark.parametrize("command", [["run", "--replace"], ["verify"]])
def test_a_file_that_changes_after_it_was_opened_is_refused(
    migrate, db, export, monkeypatch, change, command
):
    for campaign in (1, 2):
        (export / f"f{campaign}").write_text(csv_text(audience(campaigns=[campaign])))
    migrate.run()
    at_step(monkeypatch, "Checking the source", lambda: change(export / "f2"))
    migrate.refuses(
        "f2 was (changed|deleted) while it was being read", *command[1:], name=command[0]
    )
    assert db.rows("SELECT count(), toString(sum(spend)) FROM t") == [(6, "38733.48")]


@pytest.mark.slow
@pytest.mark.parametrize("later", ["correction", "removal"])
def test_a_slow_run_does_not_undo_what_a_later_one_did(migrate, db, tmp_path, later):
    old, new = (migrate.of(parquet(tmp_path / f"f{c}", audience([1], [c]))) for c in (1, 2))
    old.run()
    gate = Gate(b"_staging_")
    with Relay(db, gate) as relay:
        slow = old.into(relay.url).start("--replace")
        gate.wait()
        new.run("--replace") if later == "correction" else new.remove("--day", day(1))
        gate.open()
        assert "another run has changed 2026-03-01 since this one began" in slow.communicate()[1]
    assert db.column("SELECT campaign_id FROM t") == ([2] if later == "correction" else [])
    old.run("--replace")
    assert db.column("SELECT campaign_id FROM t") == [1]


def test_a_proxys_empty_answer_does_not_pass_for_a_replacement(migrate, db, export):
    parquet(export / "a", audience())
    migrate.run()
    parquet(export / "a", [row | {"impressions": 0} for row in audience()])

    def answer_for_the_server(data):
        start = data.find(b"ALTER TABLE")
        if b"REPLACE PARTITION" in data:
            return data[:start] + b"SELECT 1 WHERE 0 --".ljust(len(data) - start)
        return None

    with Relay(db, answer_for_the_server) as relay:
        migrate.into(relay.url).refuses("has other rows for 2026-03-01 to 2026-03-03", "--replace")
    migrate.refuses("differs from what is published")
    assert "3 replaced" in migrate.run("--replace")


def test_the_server_is_told_not_to_replace_a_day_with_nothing(migrate, db, export):
    parquet(export / "a", audience())
    migrate.run()
    parquet(export / "a", audience(campaigns=[1]))
    sent = []
    with Relay(db, sent.append) as relay:
        migrate.into(relay.url).run("--replace")
    requests = b"".join(sent).split(b"POST ")
    replacing = [request for request in requests if b"REPLACE PARTITION" in request]
    assert replacing
    assert all(b"allow_replace_partition_from_empty_source=0" in own for own in replacing)


def test_the_empty_tables_of_a_failed_first_run_do_not_refuse_the_mended_export(
    migrate, db, export
):
    parquet(export / "a", audience())

    def cut(data):
        if b"REPLACE PARTITION" in data:
            relay.cut()

    with Relay(db, cut) as relay:
        migrate.into(relay.url).refuses("no answer")
    parquet(export / "a", [row | {"clicks": 1} for row in audience()])
    migrate.refuses("A real run drops its tables", "--dry-run")
    migrate.run_and_verify()
    assert db.tables() == ["t", "t_history", "t_history_days"]
    migrate.remove("--since", day(1))
    parquet(export / "a", audience())
    migrate.refuses("lacks 'clicks'")


def test_huge_bignumerics_sum_to_their_true_total(migrate, export):
    huge = Decimal("9" * 38 + "." + "9" * 38)
    rows = [{"n": n, "big": huge, "less": huge.copy_negate(), "s": sketch(1)} for n in range(16)]
    parquet(export / "a", rows, big=pa.decimal256(76, 38), less=pa.decimal256(76, 38))
    migrate.run()
    digits = str(16 * (10**76 - 1))
    report = migrate.verify("--json")
    assert report.count(f'"{digits[:-38]}.{digits[-38:]}"') == 4
    assert report.count(f'"-{digits[:-38]}.{digits[-38:]}"') == 4
