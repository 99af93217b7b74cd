"""Tables, plans and functions that release 2.0 made."""

import pytest

import manual
from driving import Command, words
from dual_run import events_of, export_day, insert, shown, totals_of
from engine import QueryError
from release_2 import plan_of, restore
from writing import day

pytestmark = pytest.mark.slow

DAYS = (27, 28, 29, 30)


def restored(name, tmp_path, *shards):
    restore(name, *shards)
    return Command(plan_of(name, tmp_path), [shard.url for shard in shards])


def edit(migrate, old, new):
    text = migrate.source.read_text()
    assert old in text
    migrate.source.write_text(text.replace(old, new))


@pytest.mark.parametrize("name", ["dual-run", "shards"])
def test_a_dual_run_is_upgraded_by_its_own_plan_with_no_row_lost(request, tmp_path, name):
    shards = (
        request.getfixturevalue("shards") if name == "shards" else [request.getfixturevalue("db")]
    )
    migrate = restored(name, tmp_path, *shards)
    assert shown(shards[0], 29)[0] > 6
    assert "is a view of release 2.0" in migrate.differences()[0]
    feeds = [shard.value("SHOW CREATE t_feed") for shard in shards]
    summary = migrate.run_and_verify()
    assert "0 published, 0 replaced, 3 already there" in summary
    assert "other functions" not in summary
    assert [shard.value("SHOW CREATE t_feed") for shard in shards] == feeds
    for at, shard in enumerate(shards):
        insert(shard, events_of(31)[at :: len(shards)])
        assert shard.value("SHOW CREATE t_history").count("PROJECTION") == 2
    for shard in shards:
        for number in (*DAYS, 31):
            assert shown(shard, number) == totals_of(events_of(number))
            assert shown(shard, number, "t_daily")[1:] == totals_of(events_of(number))[1:]
    assert "2 published" in migrate.recount()
    edit(migrate, '"session"', '"lower(session)"')
    migrate.run("--replace")
    migrate.remove("--day", day(29))
    migrate.run_and_verify()
    assert [shown(shards[-1], n) for n in DAYS] == [totals_of(events_of(n)) for n in DAYS]


def test_its_functions_are_those_of_this_release(db, tmp_path):
    assert "other functions" not in restored("text-days", tmp_path, db).run()
    assert db.value("SELECT hll_count_merge_p15(users) FROM t") == 100


@pytest.mark.parametrize("remedy", ["remove", "replace"])
def test_a_view_that_hid_half_an_export_is_not_upgraded_until_that_is_mended(db, tmp_path, remedy):
    migrate = restored("dual-run", tmp_path, db)
    db.run(f"ALTER TABLE t_history DELETE WHERE dte = '{day(29)}' AND campaign_id = 1")
    for command, options in (("run", ["--day", day(27), "--replace"]), ("recount", [])):
        migrate.refuses("view of release 2.0.*2026-03-29: 'users' is", *options, name=command)
    assert "still a view of release 2.0" in migrate.remove("--day", day(27))
    assert shown(db, 29)[1:] == totals_of(events_of(29))[1:]
    if remedy == "remove":
        migrate.remove("--day", day(29))
    else:
        migrate.run("--replace")
    assert shown(db, 29) == totals_of(events_of(29))
    migrate.run_and_verify()


def test_a_view_with_an_export_of_today_is_not_upgraded(db, tmp_path, set_time):
    migrate = restored("dual-run", tmp_path, db)
    set_time("2026-03-29T23:00")
    migrate.refuses("2026-03-29: it is not over")


def test_a_feed_with_an_expression_that_is_now_refused_still_runs(db, tmp_path):
    migrate = restored("unsafe", tmp_path, db)
    advice = "The feed still runs, but the events' expression for 'impressions'"
    assert advice in words(migrate.run())
    assert advice in words(migrate.verify())
    export_day(tmp_path / "export", 30)
    assert "1 published" in migrate.run()
    edit(migrate, "countIf(spend <", "countIf(toDecimal128(spend, 2) <")
    assert advice not in words(migrate.run("--replace"))
    assert [shown(db, n) for n in DAYS] == [totals_of(events_of(n)) for n in DAYS]


def test_a_roll_up_of_hours_keeps_its_name_until_replace(db, tmp_path):
    migrate = restored("hourly", tmp_path, db)
    assert "`run --replace` renames it to 'hour_date'" in words(migrate.run_and_verify())
    by_day = [(str(day(number)), 10) for number in (1, 2)]
    assert db.rows("SELECT hour, impressions FROM t_daily ORDER BY 1") == by_day
    migrate.run("--replace")
    assert "renames" not in migrate.run_and_verify()
    assert db.rows("SELECT hour_date, impressions FROM t_daily ORDER BY 1") == by_day


def test_a_day_of_text_stays_text_and_the_manuals_queries_refuse_it(db, tmp_path):
    migrate = restored("text-days", tmp_path, db)
    assert "10 already there" in migrate.run_and_verify()
    assert db.rows("SELECT min(dte), count() FROM t") == [("20260325", 10)]
    for query in (manual.TOTALS, manual.ROLLING):
        with pytest.raises(QueryError):
            db.run(query.replace("audience_", "t_"))


def test_a_day_that_is_emptied_of_release_2_s_rows_stays_published(db, tmp_path):
    migrate = restored("dual-run", tmp_path, db)
    migrate.run("--day", day(27))
    db.run("ALTER TABLE t_history DROP PARTITION 20260329")
    migrate.run("--day", day(27))
    assert shown(db, 29)[0] == 0
