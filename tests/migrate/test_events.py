"""New events beside the history, on a server with no UDF."""

import re
import threading
import uuid

import pytest

import formats
from driving import Command, Database, words
from dual_run import EVENTS, EVENTS_TABLE, ROLLUPS, events_of, export_day, insert, planned
from listening import Listening
from writing import day, parquet, sketch, sketch_of

pytestmark = pytest.mark.slow

NUMBERS = (
    "toString(sum(spend)), sum(impressions), hll_count_merge_p15(users), "
    "hll_count_merge_p15(sessions)"
)
RAW_NUMBERS = (
    "toString(sum(spend)), count(), hll_count_extract_p15(hll_count_init_int64_p15(user_id)), "
    "hll_count_extract_p15(hll_count_init_string_p15(session))"
)


def test_the_whole_dual_run_loses_no_event_and_counts_each_user_once(export, tmp_path):
    with Listening() as server, Database(server) as db:
        db.run(EVENTS_TABLE)
        db.run("CREATE TABLE truth AS events")
        migrate = Command(export, db.url)
        for number in [*range(1, 10), *range(11, 28)]:
            export_day(export, number, events_of(number)[: 150 if number == 5 else 200])
        migrate.run()

        # The view starts in the middle of day 28, whose first events it misses.
        insert(db, events_of(28)[:80])
        with_events = planned(migrate, tmp_path / "plan.toml", EVENTS + ROLLUPS)
        with_events.run()
        arriving = [*events_of(28)[80:], *(e for n in range(29, 36) for e in events_of(n))]
        sent, backfilled = [], threading.Event()

        def send():
            while not backfilled.is_set() or arriving:
                batch = [arriving.pop(0) for _ in range(min(10, len(arriving)))] or events_of(36, 3)
                insert(db, batch)
                sent.extend(batch)

        sender = threading.Thread(target=send)
        sender.start()
        try:
            for number in (10, 28, 29, 30):
                export_day(export, number)
                migrate.run("--day", day(number))
            export_day(export, 5)
            assert "1 replaced" in with_events.run("--replace")
            with_events.verify("--until", "2026-03-27")
        finally:
            backfilled.set()
            sender.join()
        server.restart()
        insert(db, events_of(37))

        insert(db, [e for n in (*range(1, 28), 37) for e in events_of(n)], "truth")
        insert(db, events_of(28)[:80] + sent, "truth")
        by_day = db.rows(
            f"SELECT toDate(time, 'UTC'), {RAW_NUMBERS} FROM truth GROUP BY 1 ORDER BY 1"
        )
        for view in ("t", "t_daily"):
            assert db.rows(f"SELECT dte, {NUMBERS} FROM {view} GROUP BY 1 ORDER BY 1") == by_day
            assert db.rows(f"SELECT {NUMBERS} FROM {view}") == db.rows(
                f"SELECT {RAW_NUMBERS} FROM truth"
            )
        assert db.rows(
            "SELECT campaign_id, toString(spend), hll_count_extract_p15(users) FROM "
            "t_campaigns ORDER BY 1"
        ) == db.rows(
            "SELECT campaign_id, toString(sum(spend)), "
            "hll_count_extract_p15(hll_count_init_int64_p15(user_id)) FROM truth GROUP BY 1 "
            "ORDER BY 1"
        )
        everyone = "SELECT hex(toString({})) FROM {}"
        assert db.value(everyone.format("hll_count_merge_partial_p15(sessions)", "t")) == db.value(
            everyone.format("hll_count_init_string_p15(session)", "truth")
        )
        report = with_events.verify()
        assert re.search(r"2026-03-29 users +(\d+) +\1 +\1\n", report)


UUIDS = [str(uuid.UUID(int=n * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128)) for n in range(50)]


def decimals(scale, size):
    return [(-n * 10**scale // 4).to_bytes(size, "little", signed=True) for n in range(50)]


@pytest.mark.parametrize(
    ("hashed", "type_number", "column", "value"),
    [
        (list(range(-25, 25)), 8, "Int16", "number - 25"),
        (
            [b"%d" % n for n in range(50)],
            11,
            "LowCardinality(Nullable(String))",
            "toString(number)",
        ),
        ([bytes([n, 0]) for n in range(50)], 11, "FixedString(2)", "char(number, 0)"),
        ([text.encode() for text in UUIDS], 11, "Nullable(UUID)", f"{UUIDS}[number + 1]"),
        (decimals(9, 16), 188553293, "Decimal(9, 2)", "-toDecimal32(number, 2) / 4"),
        (decimals(38, 32), 188553294, "Nullable(Decimal(20, 4))", "-toDecimal32(number, 2) / 4"),
    ],
    ids=["INT64", "STRING", "BYTES", "UUID", "NUMERIC", "BIGNUMERIC"],
)
def test_each_value_type_shares_its_users(
    migrate, db, export, tmp_path, hashed, type_number, column, value
):
    typed = formats.message(formats.fields(sketch_of(hashed)) | {4: type_number})
    parquet(export / "a", [{"d": day(1), "s": typed}])
    db.run(f"CREATE TABLE e (d Date, id {column}) ENGINE = MergeTree ORDER BY d")
    text = '[events]\ntable = "e"\ncut_over = "2026-03-02"\nkeys.d = "d"\nids.s = "id"'
    migrate = planned(migrate, tmp_path / "plan.toml", text)
    migrate.run()
    db.run(f"INSERT INTO e SELECT '{day(1)}', {value} FROM numbers(50)")
    assert db.rows("SELECT count(), hll_count_merge_p15(s) FROM t") == [(1, 50)]
    assert re.search("2026-03-01 s +50 +50 +50", migrate.verify())


@pytest.mark.parametrize(
    ("stored", "expression", "cause"),
    [
        (
            str.lower,
            "upper(toString(id))",
            r"BigQuery hashed the ids in lower case, so use lower\(id\)",
        ),
        (str.upper, "id", "BigQuery hashed the ids in upper case"),
        (lambda text: text.replace("-", ""), "id", "with no hyphens"),
        (str.lower, "reinterpretAsFixedString(id)", "other STRING ids than BigQuery hashed"),
    ],
)
def test_a_wrong_spelling_of_the_id_fails_verify_with_its_cause(
    migrate, db, export, tmp_path, stored, expression, cause
):
    parquet(export / "a", [{"d": day(1), "s": sketch_of([stored(u).encode() for u in UUIDS])}])
    db.run("CREATE TABLE e (d Date, id UUID) ENGINE = MergeTree ORDER BY d")
    text = f'[events]\ntable = "e"\ncut_over = 2026-03-02\nkeys.d = "d"\nids.s = "{expression}"'
    migrate = planned(migrate, tmp_path / "plan.toml", text)
    migrate.run()
    assert "No day has its users on both sides" in words(migrate.verify())
    db.run(f"INSERT INTO e SELECT '{day(1)}', arrayJoin({UUIDS[:30]})")
    migrate.refuses(
        f"2026-03-01: history and events count the users of 's' twice: .*{cause}", name="verify"
    )


@pytest.mark.parametrize("command", ["run", "verify"])
def test_an_id_of_the_other_type_fails_with_its_cause(plan, migrate, command):
    migrate.run()
    plan(('"user_id"', '"toString(user_id)"')).refuses("BigQuery hashed INT64 ids", name=command)
    plan(('"session"', '"user_id"')).refuses(
        r"BigQuery hashed STRING ids.*toString\(id\)", name=command
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (', country = "country"', "", "no expression for 'country', which would stay empty"),
        (', spend = "sum(spend)"', "", "no expression for 'spend'"),
        (
            'ids = { users = "user_id", ',
            'ids = { land = "1", users = "user_id", ',
            "cannot have 'land'",
        ),
        ("cut_over", "cutover", "unknown key 'cutover'; did you mean 'cut_over'"),
        ("2026-03-29", '"soon"', "bad cut_over"),
        ('"events"', '"evnts"', "there is no events table 'evnts'"),
        ('"user_id"', '"usr_id"', "for 'users', usr_id, is not valid"),
        ('"user_id"', '"toUInt64(user_id)"', r"is Nullable\(UInt64\).*toInt64\(id\)"),
        (
            '"user_id"',
            '"toInt64(session)"',
            "calls toInt64.String., which some value could make fail",
        ),
        ('"user_id"', '"intDiv(7, user_id)"', "calls intDiv"),
        ('"user_id"', '"user_id), (1"', "must be one expression"),
        ('"user_id"', '"user_id); DROP TABLE events; SELECT (1"', "is not valid"),
        ('"user_id"', '"max(user_id)"', "must depend on one row alone"),
        (
            '= "country"',
            '= "if(campaign_id IN (SELECT 1), country, NULL)"',
            "calls in|one row alone",
        ),
        ("toDate(time, 'UTC')", "toDate(time)", "depends on the server's time zone"),
        ("toDate(time, 'UTC')", "time", "is DateTime, but the column is"),
        ("toDate(time, 'UTC')", "toDateOrNull(session)", "an event with no day"),
        ('"user_id"', '"toInt64(arrayJoin([1, 2]))"', "must depend on one row alone"),
        ("[events]", "[events]\nwhere = \"match(session, '(')\"", "is not valid"),
        ("[events]", '[events]\nwhere = "session"', "must be a condition"),
        ("[events]", "[events]\ntolerance = 5", "bad tolerance"),
        (
            '"count()"',
            '"countIf(spend < user_id)"',
            r"calls less\(Decimal\(12, 2\), Int64\).*Widen",
        ),
        ("toDate(time, 'UTC')", "toDate(campaign_id)", "depends on the server's time zone"),
        ('"sum(spend)"', '"max(spend)"', "must be one call of sum"),
        ('"sum(spend)"', '"sum(spend * 2)"', "calls multiply"),
        ('"sum(spend)"', '"sum(toFloat64(spend))"', "each INSERT would round its sum"),
        ('by = ["dte"]', 'by = ["spend"]', "roll-up 'daily' cannot have 'spend' in `by`"),
        ("rollups.daily", "rollups.live", "a name other than"),
    ],
)
def test_events_that_could_go_uncounted_are_refused_before_anything_is_made(
    plan, db, old, new, message
):
    plan((old, new), text=EVENTS + ROLLUPS).refuses(message)
    assert db.tables() == ["events"]


def test_no_value_of_an_event_makes_the_view_throw(plan, db):
    plan(
        (
            '"sum(spend)"',
            "\"sumIf(toDecimal128(spend, 2) * campaign_id, session LIKE 's%') -- net\"",
        ),
        ('= "campaign_id"', '= "toUInt64OrNull(session)"'),
        ("[events]", '[events]\nwhere = "user_id != 13"'),
    ).run()
    db.run(
        "INSERT INTO events SELECT number * 2600000, 4294967295, NULL, number, "
        "['18446744073709551615', 's', ''][number % 3 + 1], 9999999999.99 FROM numbers(1600)"
    )
    assert db.value("SELECT sum(zetasketch_events) FROM t_live") == 1599


def test_the_cut_over_must_be_later_than_the_events_that_the_view_has_missed(plan, db):
    insert(db, events_of(29))
    plan().refuses("had events of 2026-03-29 before the feed was there")
    plan(("03-29", "03-31")).run()
    insert(db, events_of(30))
    plan(("03-29", "03-30")).run()
    assert db.value("SELECT sum(impressions) FROM t WHERE dte > '2026-03-28'") == 200
    plan().refuses("had events of 2026-03-29")


def test_verify_names_a_day_whose_events_the_view_has_missed(plan, db):
    migrate = plan()
    migrate.run()
    insert(db, events_of(29) + events_of(30))
    assert migrate.differences() == []
    db.run("DETACH TABLE t_feed")
    insert(db, events_of(30, 5))
    db.run("ATTACH TABLE t_feed")
    db.run(f"ALTER TABLE events UPDATE spend = 0 WHERE toDate(time, 'UTC') = '{day(29)}'")
    first, second = migrate.differences()
    assert re.match(r"2026-03-29: 'spend' sums to [\d.,]+ in 't', and to 0 in 'events'", first)
    assert second.startswith("2026-03-30: 'impressions' sums to 200 in 't', and to 205 in 'events'")


def test_verify_names_a_day_before_the_cut_over_that_was_never_exported(plan, db):
    migrate = plan(("03-29", "03-30"))
    migrate.run()
    insert(db, events_of(29))
    (difference,) = migrate.differences()
    assert difference.startswith("2026-03-29: it has events, but shows nothing")
    migrate.recount("--day", day(29))
    assert migrate.differences() == []
    assert db.value("SELECT sum(impressions) FROM t WHERE dte = '2026-03-29'") == 200


def test_the_plans_own_example_counts_events_once_it_is_uncommented(migrate, db, export, tmp_path):
    parquet(export / "a", [{"d": day(1), "it's": "x", "s": sketch(3), "n": 5}])
    db.run(
        "CREATE TABLE events (d Date, `it's` String, user_id Int64, n UInt8) ENGINE = "
        "MergeTree ORDER BY d"
    )
    text = re.sub(r"(?m)^# (\[|\S+ = )", r"\1", migrate.succeeds("plan"))
    (tmp_path / "plan.toml").write_text(text)
    migrate = migrate.of(tmp_path / "plan.toml")
    migrate.run()
    db.run("INSERT INTO events VALUES ('2100-01-01', 'x', 7, 2)")
    assert db.rows("SELECT sum(n), hll_count_merge_p15(s) FROM t_daily") == [(7, 4)]
    assert migrate.succeeds("plan") == text


def test_a_roll_up_is_added_changed_and_kept_with_no_source(plan, migrate, db, tmp_path):
    migrate.run()

    def add(text):
        (tmp_path / "more.toml").write_text(f"version = 1\n{text}")
        return migrate.of(tmp_path / "more.toml").run()

    assert "Roll-ups: 't_campaigns', 't_daily'" in add(ROLLUPS)
    add(EVENTS)
    add('[rollups.daily]\nby = ["dte", "country"]\nsums = ["impressions"]')
    export_day(migrate.source, 26)
    migrate.run_and_verify()
    insert(db, events_of(29))
    served = "SELECT count(), sum(impressions) FROM t_daily SETTINGS force_optimize_projection = 1"
    assert db.rows(served) == [(8, 800)]
    for table in ("t_history", "t_live"):
        assert db.value(f"SHOW CREATE {table}").count("PROJECTION") == 2
    read = db.run("EXPLAIN SELECT dte, hll_count_merge_p15(users) FROM t_daily GROUP BY dte")
    assert read.count(b"ReadFromMergeTree (zetasketch_") == 2
