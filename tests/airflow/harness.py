"""The example's staging table, and Airflow's commands, for the tests."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples" / "airflow"
AIRFLOW = Path(sys.executable).with_name("airflow")
DAY = date(2026, 3, 10)


RAW_TABLE = """CREATE TABLE audience_daily_raw (dte Date, country String, users Nullable(String),
    sessions Nullable(String), impressions Int64, zetasketch_day_rows Int64)
    ENGINE = MergeTree ORDER BY dte"""

NUMBERS = """SELECT dte, country, hll_count_merge_p15(users), hll_count_merge_p15(sessions),
    sum(impressions) FROM audience GROUP BY ALL ORDER BY ALL"""


def sketch(count, first=0):
    """SQL for a sketch of consecutive INT64 ids."""
    return f"zetasketch_init_int64(CAST(range({first}, {first} + {count}) AS Array(Int64)), 15)"


def stage(db, country, users, sessions="NULL", impressions=1, day=DAY, rows=2):
    """`rows` is the number that the day has in BigQuery."""
    db.run(
        f"INSERT INTO audience_daily_raw SELECT '{day}', '{country}', {users}, {sessions}, "
        f"{impressions}, {rows}"
    )


def airflow(*arguments):
    return subprocess.run(
        [AIRFLOW, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
    )


@contextmanager
def airflow_until_killed(*arguments):
    """On leaving, sends SIGKILL to the command and its children."""
    with subprocess.Popen([AIRFLOW, *arguments], start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for(condition, *processes, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert all(process.poll() is None for process in processes), "Airflow has exited"
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
