"""Runs that are killed, cut off, or not alone."""

import json
import os
import random
import signal
import time
from itertools import count

import pytest

from driving import Command
from engine import Engine
from relay import Gate, Relay
from writing import audience, parquet, sketch

pytestmark = pytest.mark.slow

DAYS = range(1, 13)


@pytest.fixture
def old_and_new(migrate, tmp_path):
    """Two exports of the same days, with 2 and with 3 rows in each."""
    for name, campaigns in (("old", (1, 2)), ("new", (1, 2, 3))):
        parquet(tmp_path / name / "a", audience(DAYS, campaigns))
    return migrate.of(tmp_path / "old"), migrate.of(tmp_path / "new")


def finished(process):
    _, err = process.communicate(timeout=120)
    assert "Traceback" not in err
    return process.returncode, err


def test_a_run_cut_off_at_any_request_leaves_whole_days_and_the_next_tidies_up(old_and_new, db):
    old, new = old_and_new
    old.run("--until", "2026-03-06")
    for last in count():
        requests = count()

        def cut(data, last=last, requests=requests):
            if data.startswith(b"POST") and next(requests) == last:
                relay.cut()

        with Relay(db, cut) as relay:
            result = new.into(relay.url).attempt("run", "--replace")
        assert set(db.partitions().values()) <= {2, 3}
        if result.status == 0:
            break
        assert "no answer from ClickHouse" in result.err
    assert last > 12
    assert db.tables() == ["t", "t_history", "t_history_days"]
    new.verify()


def test_an_upload_that_is_cut_short_publishes_nothing(migrate, db, export):
    rows = [{"s": sketch(40000, first)} for first in range(0, 800000, 40000)]
    parquet(export / "a", rows)
    uploaded = []

    def cut(data):
        if uploaded or b"INSERT+INTO" in data:
            uploaded.append(len(data))
        if sum(uploaded) > 70_000:
            relay.cut()

    with Relay(db, cut) as relay:
        migrate.into(relay.url).refuses("no answer from ClickHouse")
    assert db.partitions() == {}
    migrate.run_and_verify()
    assert db.tables() == ["t", "t_history", "t_history_days"]


def test_a_dead_run_does_not_block_the_next_which_removes_what_it_left(old_and_new, db, tmp_path):
    old, _ = old_and_new
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    gate = Gate(b"REPLACE PARTITION")
    with Relay(db, gate) as relay:
        process = old.into(relay.url).start(env=environment)
        gate.wait()
        process.kill()
        finished(process)
    assert (len(db.tables()), db.partitions()) == (4, {})
    assert len(list(tmp_path.glob("zetasketch-migrate-*"))) == 1
    assert finished(old.start(env=environment))[0] == 0
    assert db.tables() == ["t", "t_history", "t_history_days"]
    assert list(tmp_path.glob("zetasketch-migrate-*")) == []


def test_an_interrupted_run_tidies_up_itself(old_and_new, db):
    old, _ = old_and_new
    gate = Gate(b"INSERT+INTO")
    with Relay(db, gate) as relay:
        process = old.into(relay.url).start()
        gate.wait()
        process.send_signal(signal.SIGTERM)
        gate.open()
        status, err = finished(process)
    assert (status, "Interrupted" in err) == (130, True)
    assert db.tables() == ["t", "t_history", "t_history_days"]


def test_a_run_that_is_overtaken_cannot_overwrite_the_day(old_and_new, db):
    old, new = old_and_new
    gate = Gate(b"REPLACE PARTITION")
    with Relay(db, gate) as relay:
        slow = old.into(relay.url).start()
        gate.wait()
        new.run()
        gate.open()
        status, err = finished(slow)
    assert (status, "a later run has taken over" in err) == (1, True), err
    new.verify()
    assert db.tables() == ["t", "t_history", "t_history_days"]


def test_a_run_that_claims_late_gives_way_or_sees_what_was_published(old_and_new, db):
    """The slow run has chosen its turn, but not made its table, when the other one starts."""
    old, new = old_and_new
    first, second = Gate(b"_staging_1_"), Gate(b"REPLACE PARTITION")
    with Relay(db, first) as one, Relay(db, second) as two:
        runs = [old.into(one.url).start()]
        first.wait()
        runs.append(new.into(two.url).start())
        second.wait()
        first.open()
        statuses = [finished(runs[0])[0]]
        second.open()
        statuses.append(finished(runs[1])[0])
    assert sorted(statuses) == [0, 1]
    (old, new)[statuses.index(0)].verify()


def test_two_runs_on_different_days_both_finish(old_and_new, db):
    old, _ = old_and_new
    gate = Gate(b"REPLACE PARTITION")
    with Relay(db, gate) as relay:
        slow = old.into(relay.url).start("--until", "2026-03-06")
        gate.wait()
        old.run("--since", "2026-03-07")
        gate.open()
        assert finished(slow)[0] == 0
    old.verify()


def test_two_first_runs_cannot_give_a_column_two_value_types(migrate, db, tmp_path):
    rows = audience()
    swapped = [row | {"users": row["sessions"]} for row in audience(days=[9])]
    gate = Gate(b"CREATE TABLE IF NOT EXISTS")
    with Relay(db, gate) as relay:
        slow = Command(parquet(tmp_path / "swapped", swapped), relay.url).start()
        gate.wait()
        migrate.of(parquet(tmp_path / "right", rows)).run()
        gate.open()
        status, err = finished(slow)
    assert (status, "with another layout" in err) == (1, True), err
    assert len(db.partitions()) == 3


def test_a_folder_that_another_program_has_open_is_refused(export):
    parquet(export / "a", audience())
    with Engine() as engine:
        engine.run("CREATE TABLE x (n Int8) ENGINE = Log")
        status, err = finished(Command(export, engine.folder / "data").start())
    assert (status, "one program at a time" in err) == (1, True), err


@pytest.mark.parametrize("target", ["server", "folder"])
def test_a_run_killed_at_twenty_random_moments_leaves_each_day_old_or_new(db, tmp_path, target):
    to = db.url if target == "server" else tmp_path / "database"
    sides = []
    for name, campaigns in (("old", range(3, 6)), ("new", range(4, 9))):
        parquet(tmp_path / name / "a", audience(range(1, 151), campaigns))
        sides.append(Command(tmp_path / name, to))

    def wrong_days(side):
        return {
            own["day"] for own in json.loads(side.attempt("verify", "--json").out)["differences"]
        }

    def until_it_loads(side):
        process = side.start("--replace", env=os.environ | {"PYTHONUNBUFFERED": "1"})
        while (line := process.stderr.readline()) and not line.startswith("Converting"):
            pass
        return process, time.monotonic()

    sides[1].run()
    process, start = until_it_loads(sides[0])
    process.stdout.readline()
    duration, rng = time.monotonic() - start, random.Random(2027)
    assert finished(process)[0] == 0
    killed, wrong = 0, [set(), {"all"}]
    for _ in range(60):
        process, _ = until_it_loads(sides[len(wrong[1]) > len(wrong[0])])
        time.sleep(rng.uniform(0, duration))
        process.kill()
        killed += finished(process)[0] == -signal.SIGKILL
        time.sleep(0.2)  # the server ends the statement that it has begun
        wrong = [wrong_days(side) for side in sides]
        assert wrong[0] & wrong[1] == set()
        if killed == 20:
            break
    assert killed == 20
    sides[1].run("--replace")
    sides[1].verify()
    tables = db.tables() if target == "server" else [f.stem for f in to.glob("metadata/default/*")]
    assert sorted(tables) == ["t", "t_history", "t_history_days"]
