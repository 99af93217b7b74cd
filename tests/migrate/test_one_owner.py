"""Each day shows the history or the events, and `verify` reads what users read."""

import json
import re
import shutil
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from driving import words
from dual_run import EVENTS, ROLLUPS, events_of, export_day, insert, planned, shown, totals_of
from relay import Relay
from writing import audience, day, parquet, sketch

pytestmark = pytest.mark.slow

NOTHING = (0, 0, 0, 0)


def test_exported_days_keep_their_sums_although_the_events_start_late(plan, db, export):
    for number in (27, 28, 29, 30):
        export_day(export, number, events_of(number, 1000))
    migrate = plan(("03-29", "03-28"), text=EVENTS + ROLLUPS)
    migrate.run()
    insert(db, events_of(30, 400))
    for view in ("t", "t_daily"):
        assert db.value(f"SELECT sum(impressions) FROM {view}") == 4000
    assert "The sums of 2026-03-30 were not compared" in words(migrate.verify())


def test_a_wrong_sum_does_not_show_on_an_exported_day_and_fails_verify(plan, db, export):
    migrate = plan(('"sum(spend)"', '"sum(campaign_id)"'))
    migrate.run()
    events = [(f"{day(29)} 10:00:00", 1, "DE", n, f"s{n}", Decimal(100)) for n in range(4)]
    insert(db, events)
    export_day(export, 29, events)
    migrate.run()
    assert shown(db, 29) == (1, 4, 400, 4)
    report = migrate.refuses("'spend' sums to 400 in the export, and to 4 in the ev", name="verify")
    assert re.search("2026-03-29 spend +400 +4\n", report)


def test_the_tolerance_says_how_far_the_two_sides_may_differ(plan, db, export):
    plan().run()
    insert(db, events_of(29) + events_of(30, 194))
    for number in (29, 30):
        export_day(export, number)
    plan().run()
    assert {text[:10] for text in plan().differences()} == {"2026-03-30"}
    report = words(plan(("[events]", "[events]\ntolerance = 0.06")).verify())
    assert "agree to within 6% in their users and sums on 2026-03-29 to 2026-03-30" in report


def test_a_key_has_one_row_however_many_inserts_made_it(plan, db, export):
    migrate = plan()
    migrate.run()
    db.run("SYSTEM STOP MERGES t_live")
    events = [(f"{day(29)} 10:00:00", 1, "DE", n, "s", Decimal(1)) for n in range(4)]
    for event in events:
        insert(db, [event])
    question = f"SELECT count(), avg(impressions), max(impressions) FROM t WHERE dte = '{day(29)}'"
    assert db.rows(question) == [(1, 4, 4)]
    export_day(export, 29, events)
    migrate.run_and_verify()
    assert db.rows(question) == [(1, 4, 4)]


def test_a_late_event_before_the_cut_over_is_in_neither_the_users_nor_the_sums(plan, db):
    migrate = plan(text=EVENTS + ROLLUPS)
    migrate.run()
    insert(db, [(f"{day(28)} 10:00:00", 1, "DE", 10**9, "late", Decimal(1))])
    assert shown(db, 28) == totals_of(events_of(28))
    assert shown(db, 28, "t_daily")[1:] == totals_of(events_of(28))[1:]
    assert "Too few users overlap to tell" in words(migrate.verify())


COLUMNS = "dte, campaign_id, country, users, sessions, impressions, spend"
EARLY = "SELECT * FROM t_history UNION ALL "
MERGED = (
    "SELECT dte, {key}, country, uniqCombined64MergeState(15)(users), uniqCombined64MergeState(15)"
    "(sessions), sum(impressions), sum(spend) FROM t_live GROUP BY dte, campaign_id, country"
)


@pytest.mark.parametrize(
    ("view", "query", "found"),
    [
        ("t", "SELECT * FROM t_history", "2026-03-29: 't' has 0 keys, and 'events' 6"),
        ("t", "SELECT * FROM t_history WHERE campaign_id != 2", "03-27: .* The history is right"),
        ("t", f"{EARLY} SELECT {COLUMNS} FROM t_live", "2026-03-29: 't' has 12 rows for 6 keys"),
        ("t", EARLY + MERGED.format(key="4 - campaign_id"), "2026-03-29: .* under other keys"),
        ("t", "SELECT 1", "all: 't' cannot be checked"),
        (
            "t_daily",
            "SELECT dte, hll_count_merge_partial_p15(users) AS users, hll_count_merge_partial_p15"
            "(sessions) AS sessions, max(impressions) AS impressions, sum(spend) AS spend FROM t "
            "GROUP BY dte",
            r"2026-03-27: 'impressions' sums to \d+ in 't_daily', and to 200 in 't'",
        ),
    ],
)
@pytest.mark.parametrize("keeps_comment", [False, True])
def test_a_wrong_view_fails_verify_and_a_run_mends_it(plan, db, view, query, found, keeps_comment):
    migrate = plan(text=EVENTS + ROLLUPS)
    migrate.run()
    db.run("SYSTEM STOP MERGES t_live")
    for half in (0, 1):
        insert(db, events_of(29)[half::2])
    assert migrate.differences() == []
    own = f"database = currentDatabase() AND name = '{view}'"
    comment = db.value(f"SELECT comment FROM system.tables WHERE {own}") if keeps_comment else ""
    db.run(f"CREATE OR REPLACE VIEW {view} AS ({query}) COMMENT '{comment}'")
    assert re.search(found, "\n".join(migrate.differences()))
    db.run("SYSTEM START MERGES t_live")
    if not keeps_comment:
        migrate.refuses("did not make it .* drop it")
        db.run(f"DROP VIEW {view}")
    migrate.run_and_verify()


def test_a_run_that_changes_nothing_leaves_the_views_alone(plan):
    migrate = plan(text=EVENTS + ROLLUPS)
    assert "MATERIALIZED VIEW" in migrate.run("--dry-run")
    migrate.run()
    assert not re.search("VIEW|PROJECTION|MODIFY COMMENT|INSERT", migrate.run("--dry-run"))


def test_a_day_that_is_not_over_is_left_to_the_events(plan, db, export, set_time):
    migrate = plan()
    migrate.run()
    insert(db, events_of(29, 50))
    export_day(export, 29, events_of(29, 50))
    set_time("2026-03-29T23:59")
    assert "left to the events: 2026-03-29" in migrate.run_and_verify("--day", day(29))
    insert(db, events_of(29)[50:])
    assert shown(db, 29) == totals_of(events_of(29))
    export_day(export, 29)
    set_time("2026-03-30T03:59")
    in_new_york = plan(zone="America/New_York")
    assert "left to the events: 2026-03-29" in in_new_york.run()
    set_time("2026-03-30T04:00")
    assert "1 published" in in_new_york.run_and_verify()


@pytest.mark.parametrize(
    ("short", "cause"),
    [
        (events_of(29, 100), "'users' is \\d+ in the export"),
        ([(*event[:5], event[5] / 2) for event in events_of(29)], "'spend' is"),
    ],
)
def test_an_export_with_less_than_the_events_is_refused(plan, db, export, short, cause):
    migrate = plan()
    migrate.run()
    insert(db, events_of(29))
    export_day(export, 26)
    export_day(export, 29, short)
    migrate.refuses(f"less than the events, by over 1%:\n  2026-03-29: {cause}")
    assert (shown(db, 26), shown(db, 29)) == (NOTHING, totals_of(events_of(29)))
    migrate.run("--replace")
    assert shown(db, 29) == totals_of(short)


def test_a_run_that_stops_before_the_view_leaves_the_day_to_the_events_and_verify_names_it(
    plan, db, export
):
    migrate = plan()
    migrate.run()
    insert(db, events_of(29, 199))
    export_day(export, 29)

    def cut(data):
        if b"CREATE OR REPLACE VIEW" in data:
            relay.cut()

    with Relay(db, cut) as relay:
        migrate.into(relay.url).refuses("no answer")
    assert shown(db, 29) == totals_of(events_of(29, 199))
    assert "2026-03-29: it is published, but 't' still shows its events" in str(
        migrate.differences()
    )
    migrate.run_and_verify()
    assert shown(db, 29) == totals_of(events_of(29))


def test_a_run_that_writes_the_view_late_does_not_hide_a_day_of_another(plan, migrate, db, export):
    plan().run()
    for number in (29, 30):
        export_day(export, number)
    others = []

    def let_another_finish(data):
        if b"CREATE OR REPLACE VIEW" in data and not others:
            others.append(migrate.start("--day", day(30)))
            others[0].communicate()

    with Relay(db, let_another_finish) as relay:
        migrate.into(relay.url).run("--day", day(29))
    assert [shown(db, n) for n in (29, 30)] == [totals_of(events_of(n)) for n in (29, 30)]


def test_a_day_that_the_source_has_lost_is_named_and_can_be_removed(migrate, db, export):
    parquet(export / "a", audience())
    migrate.run()
    parquet(export / "a", audience(days=[1, 3]))
    summary = words(migrate.run("--replace", "--since", day(1), "--until", day(3)))
    assert "no rows for them: 2026-03-02. " in summary
    assert "`remove --table t --to TARGET --day 2026-03-02`" in summary
    migrate.refuses("has no rows for 2026-03-02.*`remove`", "--replace", "--day", day(2))
    migrate.refuses("say which days", name="remove")
    assert "REPLACE PARTITION ID '20260302'" in migrate.remove("--day", day(2), "--dry-run")
    assert len(db.partitions()) == 3
    assert "removed 1 day: 2026-03-02" in migrate.remove("--day", day(2))
    assert db.column("SELECT DISTINCT dte FROM t ORDER BY 1") == ["2026-03-01", "2026-03-03"]
    assert json.loads(migrate.verify("--json"))["gaps"] == [
        {"from": "2026-03-02", "until": "2026-03-02"}
    ]
    assert "removed 0 days" in migrate.remove("--day", day(2))
    parquet(export / "a", audience())
    assert "1 published" in migrate.run_and_verify()


def test_days_are_removed_from_a_folder(migrate, export, tmp_path):
    parquet(export / "a", audience())
    migrate = migrate.into(tmp_path / "database")
    migrate.run()
    migrate.remove("--since", day(2))
    assert [text[:10] for text in migrate.differences()] == ["2026-03-02", "2026-03-03"]
    migrate.remove("--day", day(1))
    assert "3 published" in migrate.run_and_verify()


def test_a_removed_day_goes_back_to_the_events_and_an_emptied_one_does_not(plan, db, export):
    migrate = plan(text=EVENTS + ROLLUPS)
    migrate.run()
    for number in (29, 30):
        insert(db, events_of(number, 100))
        export_day(export, number)
    migrate.run()
    db.run("ALTER TABLE t_history DROP PARTITION 20260330")
    assert "The events now show for 2026-03-29" in migrate.remove("--day", day(29))
    for view in ("t", "t_daily"):
        assert shown(db, 29, view)[1:] == totals_of(events_of(29, 100))[1:]
        assert shown(db, 30, view) == NOTHING


def test_a_history_that_is_made_again_starts_a_new_record(migrate, db, export):
    parquet(export / "a", audience())
    migrate.run()
    db.run("DROP TABLE t_history SYNC")
    assert "3 published" in migrate.run_and_verify()


def test_a_later_cut_over_does_not_hide_days_that_only_the_events_have(plan, db):
    plan().run()
    insert(db, events_of(29))
    plan(("03-29", "03-31")).refuses("2026-03-29 would show nothing")
    assert "hides the events of 2026-03-29" in words(plan(("2026", "2062")).run("--replace"))
    assert "hides" not in plan().run()
    assert shown(db, 29) == totals_of(events_of(29))
    plan().recount()
    plan(("03-29", "03-31")).run_and_verify()
    assert shown(db, 29) == totals_of(events_of(29))


def test_an_event_with_a_wrong_date_can_be_left_out(plan, db):
    insert(db, [("2036-01-01 00:00:00", 1, "DE", 1, "s", 1)])
    plan().refuses("had events of 2036-01-01 .* events.where")
    plan(("[events]", "[events]\nwhere = \"time < '2030-01-01'\"")).run_and_verify()


def test_the_events_are_verified_once_the_exports_are_gone(plan, migrate, db, export):
    plan(text=EVENTS + ROLLUPS).run()
    insert(db, events_of(29))
    shutil.rmtree(export)
    report = words(migrate.of([]).verify())
    assert "For 2026-03-29, 't' has the keys, the sums and the users of the events" in report
    assert "That the 2 exported days equal their source, since none was given" in report
    db.run("DROP TABLE t_feed")
    migrate.of([]).refuses("has no feed", name="verify")


def hourly(export):
    """Twenty impressions on 1 March in New York, of which ten are on 2 March in UTC."""
    hours = [datetime(2026, 3, 1, 15, tzinfo=UTC), datetime(2026, 3, 2, 2, tzinfo=UTC)]
    parquet(export / "a", [{"hour": hour, "s": sketch(1), "n": 10} for hour in hours])


@pytest.mark.parametrize("key", ["hour", "hour_date"])
def test_a_roll_ups_date_does_not_pass_for_the_time(migrate, db, export, tmp_path, key):
    hourly(export)
    text = f'[rollups.daily]\nby = ["{key}"]\nsums = ["n"]'
    planned(migrate, tmp_path / "plan.toml", text).run_and_verify()
    assert db.rows("SELECT hour_date, n FROM t_daily ORDER BY 1") == [
        (str(day(n)), 10) for n in (1, 2)
    ]
    question = "SELECT sum(n) FROM {} WHERE toDate(hour, 'America/New_York') = '2026-03-01'"
    assert db.value(question.format("t")) == 20
    with pytest.raises(Exception, match="UNKNOWN_IDENTIFIER"):
        db.run(question.format("t_daily"))


def test_a_new_table_of_times_has_the_days_of_its_plans_zone(migrate, db, export, tmp_path):
    hourly(export)
    text = '[rollups.daily]\nby = ["hour"]\nsums = ["n"]'
    planned(migrate, tmp_path / "plan.toml", text, zone="America/New_York").run_and_verify()
    assert db.partitions() == {"20260301": 2}
    assert db.rows("SELECT hour_date, n FROM t_daily") == [("2026-03-01", 20)]
    assert "1 already there" in migrate.run()
    planned(migrate, tmp_path / "plan.toml", "", zone="UTC").refuses("those of America/New_York")
    planned(migrate, tmp_path / "plan.toml", "", zone="New York").refuses("bad time_zone")
