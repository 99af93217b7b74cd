"""One signal ends any step promptly, with no traceback and no day half written."""

import os
import random
import signal
import time

import pytest

from driving import Command
from relay import Gate, Relay
from writing import audience, day, parquet, sketch

pytestmark = pytest.mark.slow

MOST_SECONDS = 5


def stopped(process, number, *, to_group=False):
    """Its exit status. A terminal sends Ctrl-C to the command's children too."""
    (os.killpg if to_group else os.kill)(process.pid, number)
    _, err = process.communicate(timeout=MOST_SECONDS)
    assert "Traceback" not in err
    assert process.returncode != 130 or "Interrupted" in err
    return process.returncode


@pytest.mark.parametrize("target", ["server", "folder"])
def test_twenty_signals_at_random_moments_each_end_the_run(db, tmp_path, target):
    to = db.url if target == "server" else tmp_path / "database"
    sides = []
    for rows in (2000, 2001):
        values = [
            {"d": day(n % 4 + 1), "k": n, "s": sketch(n % 50 * 40 + 1)} for n in range(4 * rows)
        ]
        sides.append(Command(parquet(tmp_path / str(rows) / "a", values), to))
    (tmp_path / "tmp").mkdir()
    options = {"env": os.environ | {"TMPDIR": str(tmp_path / "tmp")}, "start_new_session": True}
    start = time.monotonic()
    sides[0].start(**options).communicate()
    duration, rng, interrupted = time.monotonic() - start, random.Random(19), 0
    for attempt in range(60):
        process = sides[attempt % 2 == 0].start("--replace", **options)
        time.sleep(rng.uniform(0.1, duration))
        number = rng.choice([signal.SIGINT, signal.SIGTERM])
        status = stopped(process, number, to_group=number == signal.SIGINT)
        assert status in (0, 130, -number)
        interrupted += status != 0
        if interrupted == 20:
            break
    assert interrupted == 20
    one, other = ({text[:10] for text in side.differences()} for side in sides)
    assert one & other == set()
    sides[0].run("--replace")
    sides[0].verify()


@pytest.mark.parametrize("request_", [b"SELECT version", b"INSERT+INTO", b"REPLACE PARTITION"])
def test_a_signal_ends_a_run_whose_server_has_stalled(migrate, db, export, tmp_path, request_):
    parquet(export / "a", audience())
    gate, has_stalled = Gate(request_), []

    def stall(data):
        if has_stalled or request_ in data:
            has_stalled.append(True)
            gate(data)
            time.sleep(60)

    with Relay(db, stall) as relay:
        process = migrate.into(relay.url).start(env=os.environ | {"TMPDIR": str(tmp_path)})
        gate.wait()
        assert stopped(process, signal.SIGTERM) == 130
    assert db.partitions() == {}
    assert list(tmp_path.glob("zetasketch-migrate-*")) == []
    migrate.run_and_verify()
