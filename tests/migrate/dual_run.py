"""A table of raw events, its export as BigQuery would make it, and a plan that joins the two."""

import random
from collections import defaultdict
from decimal import Decimal

from writing import day, parquet, sketch_of

EVENTS_TABLE = """CREATE TABLE events (time DateTime, campaign_id UInt32, country Nullable(String),
    user_id Nullable(Int64), session String, spend Decimal(12, 2))
    ENGINE = MergeTree ORDER BY time"""

EVENTS = """
[events]
table = "events"
cut_over = 2026-03-29
keys = { dte = "toDate(time, 'UTC')", campaign_id = "campaign_id", country = "country" }
ids = { users = "user_id", sessions = "session" }
sums = { impressions = "count()", spend = "sum(spend)" }
"""

ROLLUPS = """
[rollups.daily]
by = ["dte"]
sums = ["impressions", "spend"]

[rollups.campaigns]
by = ["campaign_id"]
sums = ["spend"]
"""


def events_of(number, count=200):
    """A day's events, as rows of the events table. The same users return on other days."""
    rng = random.Random(number)
    return [
        (
            f"{day(number)} {rng.randrange(24):02}:30:00",
            rng.randrange(1, 4),
            rng.choice(["DE", None]),
            rng.choice([None, *[rng.randrange(3000)] * 9]),
            f"s{rng.randrange(10**5)}",
            Decimal(rng.randrange(1000)) / 100,
        )
        for _ in range(count)
    ]


def insert(db, events, table="events"):
    def row(time, *rest):
        texts = ("NULL" if v is None else repr(v) if isinstance(v, str) else str(v) for v in rest)
        return f"(toDateTime('{time}', 'UTC'), {', '.join(texts)})"

    db.run(f"INSERT INTO {table} VALUES {', '.join(row(*event) for event in events)}")


def export_day(folder, number, events=None):
    groups = defaultdict(list)
    for event in events or events_of(number):
        groups[event[1:3]].append(event)
    rows = [
        {
            "campaign_id": campaign,
            "country": country,
            "users": sketch_of([event[3] for event in own if event[3] is not None]),
            "sessions": sketch_of([event[4].encode() for event in own]),
            "impressions": len(own),
            "spend": sum(event[5] for event in own),
        }
        for (campaign, country), own in groups.items()
    ]
    parquet(folder / f"dte={day(number)}" / "a", rows)


def planned(migrate, path, text, *edits, zone=None):
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    top = f'time_zone = "{zone}"\n' if zone else ""
    path.write_text(
        f'version = 1\ntable = "t"\n{top}[source]\npaths = ["{migrate.source}"]\n{text}'
    )
    return migrate.of(path)


def totals_of(events):
    """What shown() gives for these events. Under 1,024 users, a count is exact."""
    users = {event[3] for event in events} - {None}
    keys = {(event[0][:10], *event[1:3]) for event in events}
    return len(keys), len(events), sum(event[5] for event in events), len(users)


def shown(db, number, view="t"):
    """A day's rows, impressions, spend and users."""
    ((rows, impressions, spend, users),) = db.rows(
        "SELECT count(), ifNull(sum(impressions), 0), toString(ifNull(sum(spend), 0)), "
        f"hll_count_merge_p15(users) FROM {view} WHERE dte = '{day(number)}'"
    )
    return rows, impressions, Decimal(spend), users
