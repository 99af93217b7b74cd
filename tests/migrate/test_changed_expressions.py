"""`run --replace` with other expressions than those that have counted."""

import threading
from itertools import count

import pytest

from driving import words
from dual_run import EVENTS, EVENTS_TABLE, ROLLUPS, events_of, export_day, insert, shown, totals_of
from relay import Gate, Relay
from writing import day

pytestmark = pytest.mark.slow

WRONG = ('"sum(spend)"', '"sum(campaign_id)"')
WHOLE = EVENTS + ROLLUPS


@pytest.fixture
def miscounted(plan, db, set_time):
    """On day 31, a feed with a wrong sum has counted since day 29."""
    set_time("2026-03-31T15:00")
    plan(WRONG, text=WHOLE).run()
    insert(db, events_of(29) + events_of(30) + events_of(31, 100))
    return plan


def test_a_mended_expression_recounts_its_days_and_loses_none(miscounted, migrate, db, set_time):
    mended = miscounted(text=WHOLE)
    mended.refuses("changes events.sums.spend.*--replace")
    mended.refuses("does not have the plan's events", name="verify")
    assert "MODIFY QUERY" in mended.run("--replace", "--dry-run")
    summary = words(mended.run("--replace"))
    assert "Recounted with the present expressions: 2026-03-29 to 2026-03-30." in summary
    assert "still as earlier expressions counted: 2026-03-31." in summary
    insert(db, events_of(31)[100:] + events_of(34))
    assert mended.differences() == [
        "2026-03-31: it was counted with earlier expressions; a `run` after it is over recounts it"
    ]
    set_time("2026-04-01T12:00")
    assert "Recounted with the present expressions: 2026-03-31." in migrate.run("--day", day(28))
    for number in (27, 28, 29, 30, 31, 34):
        assert shown(db, number) == totals_of(events_of(number))
        assert shown(db, number, "t_daily")[1:] == totals_of(events_of(number))[1:]
    mended.verify()
    miscounted(WRONG, text=WHOLE).refuses("changes events.sums.spend")


def test_the_view_answers_and_no_event_is_missed_while_the_feed_changes(miscounted, db):
    sent, done = [], threading.Event()

    def send():
        while not done.is_set():
            insert(db, events_of(31, 3))
            sent.append(db.value("SELECT sum(impressions) FROM t"))

    sender = threading.Thread(target=send)
    sender.start()
    try:
        miscounted(text=WHOLE).run("--replace")
    finally:
        done.set()
        sender.join()
    assert len(sent) > 3
    assert sent == list(range(903, 901 + 3 * len(sent), 3))


def test_a_run_that_began_before_the_change_does_not_count_with_the_old_expressions(
    miscounted, migrate, db
):
    gate = Gate(b"_staging_")
    with Relay(db, gate) as relay:
        slow = migrate.into(relay.url).start("--day", day(27))
        gate.wait()
        miscounted().run("--replace", "--day", day(28))
        gate.open()
        assert slow.communicate()[0]
    assert shown(db, 30) == totals_of(events_of(30))


def test_spaces_and_comments_are_no_change(plan):
    plan().run()
    plan(('"sum(spend)"', '"sum( spend ) -- net"')).run_and_verify()


def test_days_that_were_recounted_before_follow_the_change_and_exported_ones_do_not(
    miscounted, db, export
):
    miscounted(WRONG).recount()
    export_day(export, 30, events_of(30, 201))
    assert "Recounted with the present expressions: 2026-03-29." in miscounted().run("--replace")
    assert (shown(db, 29), shown(db, 30)) == (
        totals_of(events_of(29)),
        totals_of(events_of(30, 201)),
    )


@pytest.mark.parametrize("is_recounted", [False, True])
def test_a_day_whose_events_are_partly_gone_stays_as_it_was_counted(miscounted, db, is_recounted):
    if is_recounted:
        miscounted(WRONG).recount()
        db.run("TRUNCATE TABLE t_live")
    before = shown(db, 30)
    db.run(f"DELETE FROM events WHERE campaign_id = 1 AND toDate(time, 'UTC') = '{day(30)}'")
    summary = words(miscounted().run("--replace"))
    assert "does not have all their events: 2026-03-30." in summary
    assert (shown(db, 29), shown(db, 30)) == (totals_of(events_of(29)), before)
    assert "The numbers of 2026-03-30." in words(miscounted().verify("--until", day(30)))
    miscounted().refuses("2026-03-30: 'events' has lost some", name="recount")


def test_the_days_of_a_null_table_stay_as_they_were_counted(plan, db):
    db.run(EVENTS_TABLE.replace("CREATE", "REPLACE").replace("MergeTree ORDER BY time", "Null"))
    plan(WRONG).run()
    insert(db, events_of(29))
    before = shown(db, 29)
    assert "does not have all their events: 2026-03-29." in words(plan().run("--replace"))
    insert(db, events_of(30))
    assert (shown(db, 29), shown(db, 30)) == (before, totals_of(events_of(30)))


def test_another_condition_adds_days_empties_days_and_drops_wrong_dates(plan, db):
    def only(condition):
        return plan(("[events]", f'[events]\nwhere = "{condition}"'))

    only(f"toDate(time, 'UTC') != '{day(29)}'").run()
    insert(db, [*events_of(29), *events_of(30), ("2036-01-01 00:00:00", 1, "DE", 1, "s", 1)])
    changed = only(f"toDate(time, 'UTC') < '{day(30)}'")
    changed.run("--replace")
    assert db.value("SELECT max(dte) FROM t") == str(day(29))
    assert shown(db, 29) == totals_of(events_of(29))
    changed.verify()


def test_the_feed_can_move_to_another_table_or_be_turned_off_and_on(plan, db):
    plan().run()
    db.run("CREATE TABLE newer AS events")
    for table in ("events", "newer"):
        insert(db, events_of(29), table)
    moved = ('"events"', '"newer"')
    plan(moved).run("--replace")
    insert(db, events_of(30), "newer")
    insert(db, events_of(30, 7))
    assert shown(db, 30) == totals_of(events_of(30))
    plan(moved, ("[events]", "[events]\nfeed = false")).run("--replace")
    assert "t_feed" not in db.tables()
    insert(db, events_of(31), "newer")
    plan(moved).run("--replace")
    insert(db, events_of(32), "newer")
    for number in (29, 30, 31, 32):
        assert shown(db, number) == totals_of(events_of(number))
    plan(moved).verify()


def test_a_sum_cannot_become_a_key(plan):
    plan().run()
    as_key = [('impressions = "count()", ', ""), ("keys = { ", 'keys = { impressions = "1", ')]
    plan(*as_key).refuses("'impressions' cannot move", "--replace")


def test_a_change_that_is_cut_off_at_any_statement_is_finished_by_a_later_run(
    miscounted, migrate, db
):
    mended = miscounted()
    for last in count():
        changes = count()

        def cut(data, last=last, changes=changes):
            is_change = any(
                word in data for word in (b"ALTER TABLE", b"INSERT INTO", b"OR REPLACE")
            )
            if is_change and next(changes) == last:
                relay.cut()

        with Relay(db, cut) as relay:
            result = mended.into(relay.url).attempt("run", "--replace")
        assert db.value("SELECT sum(impressions) FROM t") == 900
        has_begun = "sum(campaign_id)" not in db.value("SHOW CREATE t_live")
        if has_begun:
            assert mended.differences()
            migrate.run()
            assert shown(db, 30) == totals_of(events_of(30))
            assert "sum(campaign_id)" not in db.value("SHOW CREATE t_feed")
            miscounted(WRONG).run("--replace")
            mended = miscounted()
        if result.status == 0:
            break
    assert last > 6
