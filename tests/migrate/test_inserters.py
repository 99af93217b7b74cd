"""The materialized view, as the users and the retries of a production INSERT meet it."""

import pytest

from dual_run import EVENTS, EVENTS_TABLE, events_of, export_day, insert, planned
from listening import PASSWORD, Listening
from zetasketch_migrate.clickhouse.server import Address, server

WINDOW = "non_replicated_deduplication_window"


@pytest.fixture
def plan(migrate, db, export, tmp_path, monkeypatch):
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", PASSWORD)
    db.run(EVENTS_TABLE)
    export_day(export, 28)
    return planned(migrate, tmp_path / "plan.toml", EVENTS).into(db.url_for("eccentric"))


def counted(db):
    return db.value("SELECT count() FROM events"), db.value("SELECT sum(impressions) FROM t_live")


@pytest.mark.parametrize(("user", "is_definer"), [("administrator", False), ("cutter", True)])
def test_a_user_who_may_only_insert_is_counted(plan, db, user, is_definer):
    summary = plan.into(db.url_for(user)).run()
    assert ("runs with this user's grants" in summary) == is_definer
    with server(Address.parse(db.url_for("inserter"))) as inserter:
        inserter.run(f"INSERT INTO {db.name}.events (time) VALUES ('2026-03-30 12:00:00')")
    assert counted(db) == (1, 1)
    plan.into(db.url_for("auditor")).verify()


@pytest.mark.parametrize("windows", [[100], [None, 100], [100, 0], [100, None]])
def test_an_insert_that_is_sent_twice_counts_as_in_the_events_table(plan, db, windows):
    for window in windows:
        change = (
            f"RESET SETTING {WINDOW}" if window is None else f"MODIFY SETTING {WINDOW} = {window}"
        )
        db.run(f"ALTER TABLE events {change}")
        plan.run()
    for _ in range(2):
        insert(db, events_of(30, 10))
    assert counted(db) == ((10, 10) if windows[-1] else (20, 20))


def test_other_events_that_add_up_to_the_same_row_are_not_taken_for_a_retry(plan, db):
    db.run(f"ALTER TABLE events MODIFY SETTING {WINDOW} = 100")
    plan.run()
    for hour in "10", "11":
        insert(db, [(f"2026-03-30 {hour}:00:00", 1, "DE", 7, "s", 1)])
    assert counted(db) == (2, 2)


def test_a_server_that_would_count_a_retry_twice_is_refused(plan, db):
    db.run(f"ALTER TABLE events MODIFY SETTING {WINDOW} = 100")
    plan.into(db.url_for("undeduplicated")).refuses("Set deduplicate_blocks_in_dependent_")
    assert db.tables() == ["events"]


def test_replicated_events_are_refused_where_the_view_would_be_on_one_replica(plan, monkeypatch):
    with Listening() as alone:  # with no Keeper, the table can be attached but never dropped
        attach = "ATTACH TABLE events UUID '00000000-0000-4000-8000-000000000001'"
        statement = EVENTS_TABLE.replace("MergeTree", "ReplicatedMergeTree('/events', 'one')")
        alone.run("CREATE DATABASE d")
        alone.run(statement.replace("CREATE TABLE events", attach), "d")
        monkeypatch.delenv("CLICKHOUSE_PASSWORD")
        plan.into(f"{alone.url}/d").refuses("would miss what is inserted on its other replicas")
