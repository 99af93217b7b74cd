"""`recount`, and events tables of every kind."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from driving import words
from dual_run import EVENTS, EVENTS_TABLE, ROLLUPS, events_of, export_day, insert, shown, totals_of
from listening import PASSWORD
from relay import Relay
from writing import day
from zetasketch_migrate.clickhouse.server import Address
from zetasketch_migrate.clickhouse.server import server as connected
from zetasketch_migrate.clickhouse.tables import table_named

pytestmark = pytest.mark.slow

NO_FEED = ("[events]", "[events]\nfeed = false")
LATE = [(f"{day(29)} 10:00:00", 9, "FR", 10**9, "late", Decimal(5))]
TODAY = (datetime.now(UTC).date() - day(1)).days + 1


def with_engine(db, engine, column=""):
    table = EVENTS_TABLE.replace("MergeTree ORDER BY time", engine)
    db.run(table.replace("CREATE", "CREATE OR REPLACE").replace("(12, 2)", f"(12, 2){column}"))


@pytest.fixture
def counted(plan, db):
    migrate = plan(text=EVENTS + ROLLUPS)
    migrate.run()
    insert(db, events_of(29) + events_of(30))
    return migrate


def test_a_recount_publishes_what_the_events_give_and_again_changes_nothing(counted, db):
    assert "REPLACE PARTITION ID '20260330'" in counted.recount("--dry-run")
    assert len(db.partitions()) == 2
    assert "400 events in 2 days (2026-03-29 to 2026-03-30): 2 published" in counted.recount()
    db.run("TRUNCATE TABLE t_live")
    for number in (29, 30):
        assert shown(db, number) == totals_of(events_of(number))
        assert shown(db, number, "t_daily")[1:] == totals_of(events_of(number))[1:]
    assert "0 published, 0 replaced, 2 already there" in counted.recount()
    assert "For 2026-03-29 to 2026-03-30, 't' has the keys" in words(counted.verify())
    origins = "SELECT DISTINCT day, origin FROM t_history_days WHERE time > now() - 600 ORDER BY 1"
    assert [origin for _, origin in db.rows(origins)] == ["exported"] * 2 + ["recounted"] * 2


def test_a_late_event_of_a_recounted_day_fails_verify_until_it_is_counted(counted, db):
    counted.recount()
    insert(db, LATE)
    assert shown(db, 29) == totals_of(events_of(29))
    (difference,) = counted.differences()
    assert difference.startswith("2026-03-29: 'impressions' sums to 200 in 't', and to 201")
    counted.refuses("2026-03-29: .*--replace", name="recount")
    assert "1 replaced, 1 already there" in counted.recount("--replace")
    assert shown(db, 29) == totals_of(events_of(29) + LATE)
    counted.verify()


def test_a_recount_that_stops_before_its_record_is_still_known_for_one(counted, db, export):
    entries = []

    def cut(data):
        entries.extend([data] if b"t_history_days` VALUES" in data else [])
        if len(entries) == 2:
            relay.cut()

    with Relay(db, cut) as relay:
        counted.into(relay.url).refuses("no answer", name="recount")
    export_day(export, 29, events_of(29, 201))
    assert "0 published, 1 replaced" in counted.run_and_verify()
    assert "0 published, 0 replaced, 1 already there" in counted.recount()


def test_an_export_replaces_a_recounted_day_and_never_the_other_way(counted, db, export):
    counted.recount()
    export_day(export, 29, events_of(29, 100))
    counted.refuses("less than the events")
    export_day(export, 29, events_of(29, 201))
    assert "the source has it, but it shows the events" in counted.differences()[0]
    assert "1 replaced" in counted.run()
    assert "Left out 2026-03-29: an exported day" in counted.recount("--replace")
    counted.refuses("`remove` it first", "--day", day(29), "--replace", name="recount")
    assert shown(db, 29) == totals_of(events_of(29, 201))


@pytest.mark.parametrize(
    ("zone", "before", "after"),
    [
        (None, "2026-03-31T11:59", "2026-03-31T12:00"),
        ("America/New_York", "2026-03-31T03:59", "2026-03-31T04:00"),
        ("Asia/Tokyo", "2026-03-30T23:59", "2026-03-31T00:00"),  # its expression names UTC
    ],
)
def test_a_recount_waits_until_the_day_is_over(counted, plan, set_time, zone, before, after):
    migrate = plan(zone=zone)
    set_time(before)
    assert "Left out 2026-03-30: a day must be over" in migrate.recount()
    migrate.refuses("must be over", "--day", day(30), name="recount")
    set_time(after)
    assert "1 published" in migrate.recount()


def test_days_before_the_cut_over_are_recounted_only_when_asked_for(plan, db):
    insert(db, events_of(26, 20))
    plan().run()
    assert "0 events in 0 days" in plan().recount()
    plan().refuses("no events that count", "--day", day(31), name="recount")
    assert "1 published" in plan().recount("--since", day(20))


@pytest.mark.parametrize(
    "change",
    [
        "MODIFY TTL time + INTERVAL 10 DAY",
        "MODIFY TTL time + INTERVAL 1 DAY RECOMPRESS CODEC(ZSTD(3)), "
        "toDate(time, 'UTC') + INTERVAL 10 DAY DELETE WHERE campaign_id = 1",
        "MODIFY COLUMN user_id Nullable(Int64) TTL time + INTERVAL 10 DAY",
    ],
)
def test_a_day_whose_events_have_begun_to_expire_is_refused(plan, db, change):
    migrate = plan()
    migrate.run()
    db.run("SYSTEM STOP MERGES events")
    db.run(f"ALTER TABLE events {change} SETTINGS materialize_ttl_after_modify = 0")
    insert(db, events_of(TODAY - 9) + events_of(TODAY - 4))
    refusal = f"no longer has all events of {day(TODAY - 9)}.*--since {day(TODAY - 8)}"
    migrate.refuses(refusal, "--replace", name="recount")
    assert "1 published" in migrate.recount("--since", day(TODAY - 8))
    assert f"That no event of {day(TODAY - 9)} was missed" in words(migrate.verify())


def test_only_the_rules_of_a_ttl_that_remove_rows_count(db):
    db.run(
        "CREATE TABLE e (t DateTime, `a, TTL b` String, n Int64) ENGINE = MergeTree "
        "ORDER BY (t, `a, TTL b`) TTL t + INTERVAL 1 DAY TO DISK 'default', addDays(t, 2) WHERE "
        "`a, TTL b` IN ('x', ', y'), t + INTERVAL 3 DAY GROUP BY t, `a, TTL b` SET n = sum(n)"
    )
    with connected(Address.parse(db.url)) as session:
        ttls = table_named(session, db.name, "e").deleting_ttls
    assert ttls == ["addDays(t, 2)", "t + toIntervalDay(3)"]


def test_a_day_whose_events_were_deleted_needs_replace(counted, db):
    db.run(f"DELETE FROM events WHERE campaign_id = 1 AND toDate(time, 'UTC') = '{day(30)}'")
    counted.refuses(r"2026-03-30: 'events' has \d+ events, and the feed saw 200", name="recount")
    assert len(db.partitions()) == 2
    counted.recount("--replace")
    assert shown(db, 30) == totals_of([event for event in events_of(30) if event[1] != 1])


def test_a_recount_that_was_staged_wrongly_is_not_published(counted, db):
    spoiled = []

    def spoil(data):
        if b"groupUniqArrayState" in data and b"t_staging" in data and not spoiled:
            spoiled.append(db.run(f"ALTER TABLE {db.tables()[-1]} UPDATE impressions = 0 WHERE 1"))

    with Relay(db, spoil) as relay:
        counted.into(relay.url).refuses("not published:\n  2026-03-29: 'impr", name="recount")
    assert len(db.partitions()) == 2


def test_a_sum_or_a_key_that_a_pinned_type_cannot_hold_is_refused(plan, db):
    names = ("dte", "country", "users", "sessions", "spend")
    pins = "".join(f"[columns.{name}]\n" for name in names)
    pins += '[columns.impressions]\ntype = "UInt8"\n[columns.campaign_id]\ntype = "UInt8"\n'
    migrate = plan(text=EVENTS + ROLLUPS + pins)
    migrate.run()
    insert(
        db, events_of(29, 3000) + events_of(30) + [(f"{day(31)} 10:00:00", 256, "DE", 1, "s", 1)]
    )
    assert shown(db, 29)[:3] == totals_of(events_of(29, 3000))[:3]
    for number in (29, 31):
        migrate.refuses("does not fit the type", "--day", day(number), name="recount")
    migrate.recount("--day", day(30))
    migrate.verify()


def test_a_null_table_gets_a_feed_and_cannot_be_recounted(plan, db, set_time):
    with_engine(db, "Null")
    plan(NO_FEED).refuses("keeps no events to recount")
    set_time("2026-03-29T15:00")
    migrate = plan()
    migrate.run()
    insert(db, events_of(29) + events_of(30))
    assert shown(db, 30) == totals_of(events_of(30))
    migrate.refuses("keeps no events", name="recount")
    report = words(migrate.verify())
    assert "That no event of 2026-03-29 to 2026-03-30 was missed" in report
    assert "That the feed saw all of 2026-03-29, on which it was made" in report


@pytest.mark.parametrize(
    ("engine", "signs"),
    [
        ("ReplacingMergeTree ORDER BY session", [1, 1]),
        ("CollapsingMergeTree(sign) ORDER BY session", [1, -1, 1]),
    ],
)
def test_with_no_feed_a_table_that_merges_its_rows_is_recounted_as_merged(plan, db, engine, signs):
    with_engine(db, engine, ", sign Int8")
    db.run("SYSTEM STOP MERGES events")
    plan().refuses("set events.feed = false")
    events = list({event[4]: event for event in events_of(29)}.values())
    for sign in signs:
        insert(db, [(*event, sign) for event in events])
    migrate = plan(NO_FEED, ('"sum(spend)"', '"sum(spend * 1)"'), text=EVENTS + ROLLUPS)
    migrate.run()
    assert "t_feed" not in db.tables()
    assert shown(db, 29)[0] == 0
    assert "2026-03-29, whose events no view shows until `recount`" in words(migrate.verify())
    migrate.recount()
    assert shown(db, 29) == totals_of(events)
    migrate.verify()


def test_with_no_feed_the_events_are_compared_with_the_export(plan, db):
    insert(db, events_of(27) + events_of(28))
    migrate = plan(NO_FEED, ('"sum(spend)"', '"sum(campaign_id)"'))
    migrate.run()
    assert [text[:24] for text in migrate.differences()] == [
        f"{day(number)}: 'spend' sums" for number in (27, 28)
    ]


def test_the_documented_grants_suffice(plan, db, monkeypatch):
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", PASSWORD)
    plan(text=EVENTS + ROLLUPS).into(db.url_for("cutter")).run()
    insert(db, events_of(29))
    daily = plan().into(db.url_for("migrator"))
    daily.recount()
    daily.remove("--day", day(29))
    changed = plan(('"session"', '"upper(session)"'))
    changed.into(db.url_for("migrator")).refuses("GRANT ALTER VIEW MODIFY QUERY", "--replace")
    changed.into(db.url_for("cutter")).run("--replace")
    changed.into(db.url_for("auditor")).verify()


def test_a_day_is_read_through_the_index_of_the_events_table(plan, db):
    plan(NO_FEED).run()
    db.run(
        f"INSERT INTO events (time, user_id) SELECT toDateTime('{day(29)}', 'UTC') + number * 20, "
        "number FROM numbers(400000)"
    )
    statements = plan(NO_FEED).recount("--day", day(40), "--dry-run")
    select = statements.partition("INSERT INTO `" + db.name + "`.`t_staging_")[2].split(";\n")[0]
    ((*_, rows, _),) = db.rows(f"EXPLAIN ESTIMATE {select.partition('` ')[2]}")
    assert rows < 20000
