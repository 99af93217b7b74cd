"""`run` installs the hll_count_* functions. They belong to a server, so each test has its own."""

import pytest

from driving import PROFILES, USERS, Command
from dual_run import EVENTS, EVENTS_TABLE, ROLLUPS, export_day, planned
from listening import PASSWORD, Listening
from writing import parquet, sketch

pytestmark = pytest.mark.slow

NAMES = "SELECT name FROM system.functions WHERE name LIKE 'hll_count_merge_p__' ORDER BY 1"


@pytest.fixture
def server():
    with Listening(users=USERS, profiles=PROFILES) as started:
        yield started


def test_the_functions_of_each_k_are_made_once_and_outlast_a_restart(migrate, db, server, export):
    parquet(export / "a", [{"a": sketch(5000, 1), "b": sketch(7, 0, 12)}])
    migrate.run()
    server.restart()
    assert db.column(NAMES) == ["hll_count_merge_p12", "hll_count_merge_p15"]
    assert db.rows("SELECT hll_count_merge_p15(a), hll_count_merge_p12(b) FROM t") == [(5001, 7)]
    assert "FUNCTION" not in migrate.run("--dry-run")
    assert migrate.run().endswith("is published as a whole.\n")


def test_someone_elses_function_is_left_alone(migrate, db, export):
    db.run("CREATE FUNCTION hll_count_merge_p15 AS state -> 42")
    parquet(export / "a", [{"a": sketch(5)}])
    assert "other functions named 'hll_count_merge_p15'" in " ".join(migrate.run().split())
    assert db.value("SELECT hll_count_merge_p15(a) FROM t") == 42


def test_without_the_grant_it_migrates_and_says_what_to_ask_for(db, export, tmp_path, monkeypatch):
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", PASSWORD)
    migrate = Command(export, db.url_for("migrator"))
    export_day(export, 1)
    assert "GRANT CREATE FUNCTION ON *.* TO `migrator`" in " ".join(
        migrate.run_and_verify().split()
    )
    assert db.column(NAMES) == []
    db.run(EVENTS_TABLE)
    planned(migrate, tmp_path / "plan.toml", EVENTS).refuses("new events need the hll_count_")
    assert db.tables() == ["events", "t", "t_history", "t_history_days"]


def test_the_documented_grants_suffice_for_events_and_roll_ups(db, export, tmp_path, monkeypatch):
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", PASSWORD)
    export_day(export, 1)
    db.run(EVENTS_TABLE)
    migrate = Command(export, db.url_for("cutter"))
    planned(migrate, tmp_path / "plan.toml", EVENTS + ROLLUPS).run_and_verify()
    edits = [("03-29", "03-30"), ('["campaign_id"]', '["country"]')]
    planned(migrate, tmp_path / "plan.toml", EVENTS + ROLLUPS, *edits).run_and_verify()
