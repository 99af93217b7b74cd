"""Two listening engines as shards give the answers of one."""

import pytest

from driving import Command, Database
from dual_run import (
    EVENTS,
    EVENTS_TABLE,
    ROLLUPS,
    events_of,
    export_day,
    insert,
    planned,
    shown,
    totals_of,
)
from listening import PASSWORD
from relay import Gate, Relay
from writing import audience, day, parquet, sketch
from zetasketch_migrate.target.views import views

pytestmark = pytest.mark.slow

ANSWERS = (
    "SELECT dte, count(), toString(sum(spend)), sum(impressions), hll_count_merge_p15(users), "
    "hll_count_merge_p15(sessions) FROM t GROUP BY dte ORDER BY dte"
)
ROWS = audience(campaigns=range(1, 21)) * 2


@pytest.fixture
def sharded(shards, export):
    parquet(export / "a", ROWS)
    return Command(export, [shard.url for shard in shards])


@pytest.fixture
def answers_of_one(migrate, db, sharded):
    migrate.run()
    return db.rows(ANSWERS)


def stage(shard, rows):
    shard.run(
        "CREATE OR REPLACE TABLE raw (dte Date32, campaign_id Int64, country "
        "Nullable(String), users "
        "String, sessions String, impressions Int64, spend Decimal(38, 9)) ENGINE = "
        "MergeTree ORDER BY dte"
    )
    for row in rows[:1]:
        values = (
            ", ".join(
                "NULL" if v is None else f"'{v.hex() if isinstance(v, bytes) else v}'"
                for v in own.values()
            )
            for own in rows
        )
        shard.run(f"INSERT INTO raw ({', '.join(row)}) VALUES ({'), ('.join(values)})")


def test_an_export_lands_once_and_each_server_covers_all(sharded, shards, answers_of_one):
    sharded.run_and_verify()
    assert [shard.rows(ANSWERS) for shard in shards] == [answers_of_one] * 2
    assert sorted(shard.tables() for shard in shards) == [
        ["t", "t_history", "t_history_days", "t_shard"],
        ["t", "t_history", "t_shard"],
    ]


def test_the_shards_aggregate_and_a_reader_needs_only_select(
    sharded, shards, tmp_path, monkeypatch
):
    for shard in shards:
        shard.run(EVENTS_TABLE)
    planned(sharded, tmp_path / "plan.toml", EVENTS).run()
    plan = shards[0].run("EXPLAIN SELECT dte, count() FROM t WHERE dte < '2026-03-20' GROUP BY dte")
    assert plan.index(b"MergingAggregated") < plan.index(b"Union")
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", PASSWORD)
    sharded.into([shard.url_for("auditor") for shard in shards]).verify()
    shards[1].server.restart()
    assert shards[1].value("SELECT count() FROM t") == len(ROWS)


def test_the_views_for_servers_before_26_9_give_the_same_answers(
    shards, export, tmp_path, monkeypatch
):
    monkeypatch.setattr(views, "TABLES_OF_QUERIES", (99,))
    export_day(export, 28)
    sharded = Command(export, [shard.url for shard in shards])
    sharded.run_and_verify()
    assert "Distributed" in shards[0].value("SHOW CREATE t")
    for shard in shards:
        shard.run(EVENTS_TABLE)
    planned(sharded, tmp_path / "plan.toml", EVENTS).run()
    for half, shard in enumerate(shards):
        insert(shard, events_of(29)[half::2])
    sharded.verify()
    for shard in shards:
        assert [shown(shard, n) for n in (28, 29)] == [totals_of(events_of(n)) for n in (28, 29)]


def test_the_shares_are_even_although_the_rows_have_no_keys(sharded, shards, export):
    parquet(export / "a", [{"s": sketch(1, first)} for first in range(600)])
    sharded.run()
    assert all(260 < shard.value("SELECT count() FROM t_shard") < 340 for shard in shards)


def test_a_rows_shard_is_pinned(sharded, shards):
    sharded.run()
    first = min(
        shards,
        key=lambda s: s.value(
            "SELECT toString(uuid) FROM system.tables WHERE database = currentDatabase() AND "
            "name = 't_history'"
        ),
    )
    campaigns = "SELECT DISTINCT campaign_id FROM t_shard WHERE dte = '2026-03-01' ORDER BY 1"
    assert first.column(campaigns)[:6] == [1, 2, 4, 5, 7, 9]


def test_staging_tables_give_the_table_that_an_export_does(sharded, shards, answers_of_one):
    stage(shards[0], ROWS[:100])
    stage(shards[1], ROWS[100:])
    sharded.of("raw").run("--day", day(1))
    sharded.of("raw").run_and_verify()
    assert shards[1].rows(ANSWERS) == answers_of_one
    assert "3 already there" in sharded.run()


def test_staging_tables_that_are_copies_missing_or_not_yet_loaded_are_refused(sharded, shards):
    stage(shards[0], ROWS[:30])
    sharded.of("raw").refuses("there is no file, folder or staging table raw for")
    stage(shards[1], ROWS[:30])
    sharded.of("raw").refuses("has the same rows as .* count twice")
    stage(shards[1], ROWS[30:])
    sharded.of("raw").run()
    stage(shards[1], [])
    sharded.of("raw").refuses("has no rows for 2026-03-01, which is published", "--replace")


def test_shards_in_another_order_change_nothing_and_other_shards_are_refused(sharded, shards, db):
    sharded.run()
    one, two = sharded.to
    assert "3 already there" in sharded.into([two, one]).run_and_verify()
    for wrong in ([one], [one, one], [one, db.url], [one, two, db.url]):
        for command in ("run", "verify"):
            sharded.into(wrong).refuses(
                "was made on 2 shards, and these are not the same", name=command
            )
    assert db.tables() == []


def test_a_table_of_one_server_does_not_become_a_shard(sharded, shards):
    sharded.into(sharded.to[0]).run()
    sharded.refuses("was made on 1 shard")
    assert shards[1].tables() == []


def test_the_same_server_twice_is_refused_and_blocks_nothing(sharded):
    sharded.into([sharded.to[0]] * 2).refuses("the same database")
    sharded.run_and_verify()


@pytest.mark.parametrize("source", ["export", "raw"])
@pytest.mark.parametrize(
    "moment", [b"CREATE TABLE IF NOT", b"MODIFY COMMENT", b"REPLACE PARTITION"]
)
def test_a_run_killed_between_the_shards_is_finished_by_the_next(
    sharded, shards, answers_of_one, source, moment
):
    if source == "raw":
        stage(shards[0], ROWS[:50])
        stage(shards[1], ROWS[50:])
        sharded = sharded.of("raw")
    gate, seen = Gate(moment), []

    def hold_the_second(data):
        if moment in data:
            seen.append(data)
        if len(seen) == 2:
            gate(data)

    with Relay(shards[0], hold_the_second) as one, Relay(shards[1], hold_the_second) as two:
        process = sharded.into([one.url, two.url]).start()
        gate.wait()
        process.kill()
        process.communicate()
    if moment == b"REPLACE PARTITION":
        assert sorted(len(shard.partitions()) for shard in shards) == [0, 3]
        assert shards[0].value("SELECT count() FROM t") == 0
        assert "a run stopped between two shards" in str(sharded.differences())
    sharded.into(sharded.to[::-1]).run_and_verify()
    assert [shard.rows(ANSWERS) for shard in shards] == [answers_of_one] * 2
    assert not any("staging" in name for shard in shards for name in shard.tables())


def test_a_correction_empties_a_shard_that_has_no_share_of_it(sharded, shards, export):
    sharded.run()
    parquet(export / "a", audience(days=[2], campaigns=[1]))
    sharded.refuses("2026-03-02: 1 row in the source, and 40")
    sharded.run("--replace")
    sharded.verify("--day", day(2))
    assert shards[0].value("SELECT count() FROM t WHERE dte = '2026-03-02'") == 1


def test_events_and_roll_ups_cover_all_shards_with_the_documented_grants(
    shards, export, tmp_path, monkeypatch
):
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", PASSWORD)
    export_day(export, 28)
    for shard in shards:
        shard.run(EVENTS_TABLE)
    sharded = Command(export, [shard.url_for("sharder") for shard in shards])
    sharded.run()
    planned(sharded, tmp_path / "plan.toml", EVENTS + ROLLUPS).run()
    events = events_of(28) + events_of(29)
    for half, shard in enumerate(shards):
        insert(shard, events[half::2])
    sharded.verify()
    users = [len({event[3] for event in events_of(n)} - {None}) for n in (28, 29)]
    expected = [(str(day(28)), 200, users[0]), (str(day(29)), 200, users[1])]
    for shard in shards:
        assert (
            shard.rows(
                "SELECT dte, impressions, hll_count_extract_p15(users) FROM t_daily ORDER BY 1"
            )
            == expected
        )
        assert (
            shard.rows(
                "SELECT dte, sum(impressions), hll_count_merge_p15(users) FROM t GROUP BY 1 "
                "ORDER BY 1"
            )
            == expected
        )


def test_a_missing_grant_is_not_taken_for_a_missing_cluster(sharded, shards, monkeypatch):
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", PASSWORD)
    sharded.into([shard.url_for("local") for shard in shards]).refuses("the grant .*REMOTE")


def test_with_no_cluster_the_plain_name_is_not_given_to_one_shard(server, export):
    parquet(export / "a", ROWS)
    with Database(server) as one, Database(server) as two:
        assert "define a cluster" in " ".join(Command(export, [one.url, two.url]).run().split())
        assert set(one.tables()) - {"t_history_days"} == {"t_history", "t_shard"}
        assert "has no 't' over all shards" in Command(export, [one.url, two.url]).verify()
