"""The DAG as shipped, run by Airflow."""

import asyncio
import copy
import logging
import os
import signal
import socket
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from airflow.sdk.exceptions import AirflowFailException, AirflowTaskTerminated, ParamValidationError
from airflow.settings import dispose_async_engine
from harness import DAY, NUMBERS, airflow, airflow_until_killed, sketch, stage, wait_for

from zetasketch_daily import PLAN, dag
from zetasketch_migrate.airflow import log, migrate_day

DAG = "zetasketch_daily"
MIDNIGHT = datetime(DAY.year, DAY.month, DAY.day, tzinfo=UTC)


@pytest.fixture(scope="module", autouse=True)
def _metadata_database():
    for command in (("db", "migrate"), ("dags", "reserialize")):
        result = airflow(*command)
        assert result.returncode == 0, result.stdout
    yield
    asyncio.run(dispose_async_engine())  # or Airflow prints a traceback at exit


def metadata(sql):
    with closing(sqlite3.connect(Path(os.environ["AIRFLOW_HOME"]) / "airflow.db", 30)) as database:
        return database.execute(sql).fetchall()


def state_rows(db):
    """As if BigQuery had exactly the staged rows."""
    count = db.value("SELECT count() FROM audience_daily_raw")
    db.run(f"ALTER TABLE audience_daily_raw UPDATE zetasketch_day_rows = {count} WHERE 1")


def run_day(**params):
    """What `airflow dags test` does, without the seconds that it takes to start."""
    return dag.test(logical_date=MIDNIGHT, run_conf=params).state


def test_the_scheduler_backfills_30_days(db, monkeypatch):
    days = [DAY + timedelta(100 + n) for n in range(30)]
    expected = []
    for n, day in enumerate([days[0] - timedelta(1), *days, days[-1] + timedelta(1)]):
        stage(db, "DE", sketch(n + 1), sketch(50_000, 1), 1000 + n, day)
        stage(db, "FR", "NULL", sketch(25), 7, day)
        if day in days:
            expected += [(str(day), "DE", n + 1, 49886, 1000 + n), (str(day), "FR", 0, 25, 7)]

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    for name, value in {
        "CORE__EXECUTION_API_SERVER_URL": f"http://127.0.0.1:{port}/execution/",
        "CORE__PARALLELISM": "4",
        "SCHEDULER__USE_JOB_SCHEDULE": "False",  # no run for yesterday
        "SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.2",
    }.items():
        monkeypatch.setenv(f"AIRFLOW__{name}", value)

    def listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    def states():
        return [state for (state,) in metadata("SELECT state FROM dag_run WHERE backfill_id")]

    address = ("--host", "127.0.0.1", "--port", str(port))
    with airflow_until_killed("api-server", "--apps", "execution", *address) as server:
        for command in (
            f"dags unpause {DAG}",
            f"backfill create --dag-id {DAG} --from-date {days[0]} --to-date {days[-1]} "
            "--max-active-runs 2",
        ):
            result = airflow(*command.split())
            assert result.returncode == 0, result.stdout
        wait_for(listening, server)
        with airflow_until_killed("scheduler", "--skip-serve-logs") as scheduler:
            wait_for(lambda: set(states()) <= {"success", "failed"}, server, scheduler, seconds=400)

    assert states() == ["success"] * 30
    assert db.rows(NUMBERS) == expected
    assert db.tables() == [
        "audience",
        "audience_daily_raw",
        "audience_history",
        "audience_history_days",
    ]
    # The first two runs make the table at the same time, and neither may need its retry.
    assert metadata("SELECT max(try_number) FROM task_instance") == [(1,)]


@pytest.fixture
def published(db):
    stage(db, "DE", sketch(100), sketch(300), 5)
    stage(db, "FR", sketch(20, 500), sketch(40), 6)
    migrate_day(PLAN, MIDNIGHT)
    return [(str(DAY), "DE", 100, 300, 5), (str(DAY), "FR", 20, 40, 6)]


def test_every_column_and_key_is_kept_although_the_dag_names_none(db, published):
    assert run_day() == "success"
    assert db.rows(NUMBERS) == published


def test_a_half_loaded_day_is_refused(db, capfd):
    stage(db, "DE", sketch(100))
    assert run_day() == "failed"
    assert "1 row, where zetasketch_day_rows says 2" in "".join(capfd.readouterr())
    assert db.tables() == ["audience_daily_raw"]


def test_a_source_that_cannot_prove_itself_whole_needs_the_plan_to_vouch_for_it(db, tmp_path):
    stage(db, "DE", sketch(100), sketch(1))
    db.run("ALTER TABLE audience_daily_raw DROP COLUMN zetasketch_day_rows")
    with pytest.raises(AirflowFailException, match=r"source\.complete = true"):
        migrate_day(PLAN, MIDNIGHT)
    (tmp_path / "plan.toml").write_text(f"{PLAN.read_text()}complete = true\n")
    migrate_day(tmp_path / "plan.toml", MIDNIGHT)
    assert db.rows(NUMBERS) == [(str(DAY), "DE", 100, 1, 1)]


def test_the_day_is_that_of_the_plans_time_zone(db, published, tmp_path):
    (tmp_path / "plan.toml").write_text(f'time_zone = "Asia/Tokyo"\n{PLAN.read_text()}')
    stage(db, "DE", sketch(7), sketch(1), day=DAY + timedelta(1), rows=1)
    migrate_day(tmp_path / "plan.toml", MIDNIGHT + timedelta(hours=15))
    assert db.rows(NUMBERS) == [*published, (str(DAY + timedelta(1)), "DE", 7, 1, 1)]


@pytest.mark.parametrize(
    ("empties", "users", "replace", "message"),
    [
        (False, "unhex('deadbeef')", True, "country = US), column 'users': value is not a sketch"),
        (False, "zetasketch_init_string(['a'], 15)", True, "the sketch is of STRING ids"),
        (True, None, True, "audience_daily_raw has no rows for 2026-03-10"),
        (True, "NULL", True, "has only NULL or empty sketches"),
        (False, sketch(5), False, "3 rows in the source, and 2 in ClickHouse"),
    ],
)
def test_a_bad_day_fails_with_its_cause_and_no_retry(
    db, published, capfd, empties, users, replace, message
):
    if empties:
        db.run("TRUNCATE TABLE audience_daily_raw")
    if users:
        stage(db, "US", users)
        state_rows(db)
    assert run_day(replace=replace) == "failed"
    assert message in "".join(capfd.readouterr())
    assert db.rows(NUMBERS) == published


def test_the_old_dags_table_is_not_written_to(db):
    stage(db, "DE", sketch(1))
    db.run("CREATE TABLE audience (n Int8) ENGINE = Log")
    with pytest.raises(AirflowFailException, match="did not make it"):
        migrate_day(PLAN, MIDNIGHT)


def test_a_run_with_no_logical_date_is_refused():
    with pytest.raises(AirflowFailException, match="no logical date"):
        migrate_day(PLAN, None)


def test_a_day_that_is_not_over_is_refused():
    with pytest.raises(AirflowFailException, match="is not over in UTC"):
        migrate_day(PLAN, datetime.now(UTC) + timedelta(seconds=5))


def test_the_text_false_is_not_taken_for_replace():
    params = copy.deepcopy(dag.params)
    with pytest.raises(ParamValidationError, match="not of type 'boolean'"):
        params["replace"] = "false"


def test_a_task_that_is_told_to_stop_publishes_nothing(db, published, caplog):
    class Stop(logging.Handler):
        def emit(self, record):
            if record.getMessage().startswith("Comparing"):
                os.kill(os.getpid(), signal.SIGTERM)

    stage(db, "US", sketch(5))
    state_rows(db)
    caplog.set_level(logging.INFO, log.name)
    log.addHandler(stop := Stop())
    before = signal.getsignal(signal.SIGTERM)
    try:
        with pytest.raises(AirflowTaskTerminated):
            migrate_day(PLAN, MIDNIGHT, replace=True)
    finally:
        log.removeHandler(stop)
    assert signal.getsignal(signal.SIGTERM) == before
    assert db.rows(NUMBERS) == published
    assert db.tables() == [
        "audience",
        "audience_daily_raw",
        "audience_history",
        "audience_history_days",
    ]


def test_each_connection_is_a_shard_and_none_may_be_left_out(connect):
    shards = [connect("one"), connect("two")]
    for number in range(8):
        stage(shards[number % 2], f"C{number}", sketch(10, number), sketch(1), rows=8)
    migrate_day(PLAN, MIDNIGHT, ["one", "two"])
    assert sum(shard.value("SELECT count() FROM audience_shard") for shard in shards) == 8
    with pytest.raises(AirflowFailException, match="was made on 2 shards"):
        migrate_day(PLAN, MIDNIGHT, ["two"])
