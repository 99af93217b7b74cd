"""Five tables of Google's sketches go to a server with no UDF, with no edit.

The expected sums are plain Python's. The expected counts are those of Google's library, for a
sketch that it builds from all ids at once.
"""

import json
import os
import random
import struct
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest

import formats
from driving import Command, Database
from formats import string, varint
from listening import Listening
from writing import day, parquet

ROWS = 300_000 if os.environ.get("FULL_SIZE") else 12_000


@dataclass(frozen=True)
class Ids:
    numbers: range
    precision: int = 15
    kind: str = "int64"


def request(numbers, precision, kind):
    if kind == "string":
        array = b"".join(string(b"user-%d" % number) for number in numbers)
    else:
        array = struct.pack(f"<{len(numbers)}q", *numbers)
    return varint(len(numbers)) + array + bytes([precision])


def sketched(google, rows):
    """The rows, with Google's sketch in place of each Ids."""
    every = {value for row in rows for value in row.values() if isinstance(value, Ids)}
    sketches = {}
    for kind in ("int64", "string"):
        own = [ids for ids in every if ids.kind == kind]
        requests = [request(ids.numbers, ids.precision, kind) for ids in own]
        sketches |= zip(own, google(f"zetasketch_init_{kind}", requests), strict=True)
    return [
        {name: sketches[value] if isinstance(value, Ids) else value for name, value in row.items()}
        for row in rows
    ]


def googles_count(google, every, k, is_large):
    """At a state's detail: a LARGE one has registers only, as a sketch with no sparse mode."""
    numbers = list(set().union(*(ids.numbers for ids in set(every))))
    kind = every[0].kind
    (sketch,) = google(f"zetasketch_init_{kind}", [request(numbers, k, kind)])
    if is_large:
        dense = formats.sketch({3: k, 5: bytes(2**k)}, 0, formats.fields(sketch)[4])
        (sketch,) = google("zetasketch_merge_partial", [b"\2" + string(dense) + string(sketch)])
    return google("zetasketch_extract", [string(sketch)])[0]


@pytest.fixture(scope="module")
def server():
    with Listening() as started:
        yield started


@pytest.fixture
def check(server, google, tmp_path):
    def check(rows, day_column, precisions, metrics):
        """Migrates the export in tmp_path, and compares each month with the flat `rows`."""
        months = defaultdict(list)
        for row in rows:
            months[f"{row[day_column]:%Y-%m}" if row[day_column] else "no day"].append(row)
        with Database(server) as db:
            migrate = Command(tmp_path, db.url)
            migrate.run()
            report = json.loads(migrate.verify("--json"))
            assert [month["period"] for month in report["months"]] == sorted(
                months, key=lambda name: (name != "no day", name)
            )
            for month in report["months"]:
                own = months[month["period"]]
                month_of = f"ifNull(formatDateTime({day_column}, '%Y-%m'), 'no day')"
                where = f"FROM t WHERE {month_of} = '{month['period']}'"
                assert db.value(f"SELECT count() {where}") == len(own)
                for name in metrics:
                    total = sum(row[name] or 0 for row in own)
                    assert Decimal(db.value(f"SELECT toString(sum({name})) {where}")) == total
                    assert Decimal(month["sums"][name]["clickhouse"]) == total
                for name, k in precisions.items():
                    merged = f"CAST(uniqCombined64MergeState({k})({name}) AS String)"
                    is_large = k >= 12 and db.value(f"SELECT ascii({merged}) = 3 {where}")
                    every = [row[name] for row in own if row[name]]
                    expected = googles_count(google, every, k, is_large)
                    assert month["users"][name]["clickhouse"] == expected, (month["period"], name)

    return check


def heavy_tailed(rng, precision=15, kind="int64", most=60_000):
    size = min(most, int(rng.paretovariate(0.7)))
    first = rng.randrange(200_000)
    return Ids(range(first, first + size), precision, kind)


def test_hive_folders_with_three_sketch_columns_of_heavy_tailed_sizes(check, google, tmp_path):
    rng = random.Random(1)
    rows = [
        {
            "dt": day(1 + n % 60),
            "campaign_id": n // 60,
            "country": rng.choice(["DE", "FR", "US"]),
            "users": heavy_tailed(rng),
            "sessions": heavy_tailed(rng, kind="string", most=30_000),
            "buyers": heavy_tailed(rng, most=500) if n % 3 == 0 else None,
            "impressions": rng.randrange(10**9),
        }
        for n in range(ROWS)
    ]
    exported = sketched(google, rows)
    for n in range(120):
        own = [{k: v for k, v in row.items() if k != "dt"} for row in exported[n::120]]
        path = tmp_path / f"dt={rows[n]['dt']}" / f"{n // 60:012}.parquet"
        parquet(path, own, buyers=pa.binary())
    check(rows, "dt", {"users": 15, "sessions": 15, "buyers": 15}, ["impressions"])


def test_precision_twelve_in_the_first_year_and_fifteen_later(check, google, tmp_path):
    rng = random.Random(2)
    rows = [
        {"d": day(n), "site": site, "users": heavy_tailed(rng, 12 if n < 0 else 15), "hits": n}
        for n in range(-365, 200, 2)
        for site in "abc"
    ]
    parquet(tmp_path / "a", sketched(google, rows))
    check(rows, "d", {"users": 12}, ["hits"])


def test_timestamps_null_keys_a_struct_numerics_and_identical_rows(check, google, tmp_path):
    rng = random.Random(3)
    rows = [
        {
            "hour": datetime(2026, 3, 30, tzinfo=UTC) + timedelta(hours=n) if n % 50 else None,
            "country": rng.choice(["DE", "", None]),
            "reach_users": heavy_tailed(rng, kind="string") if n % 7 else None,
            "spend": Decimal(rng.randrange(10**20)).scaleb(-9) if n % 11 else None,
        }
        for n in range(300)
    ]
    rows.append(rows[1])
    nested = sketched(google, rows)
    for row in nested:
        users = row.pop("reach_users")
        row["reach"] = users and {"users": users}
    parquet(tmp_path / "a", nested)
    check(rows, "hour", {"reach_users": 15}, ["spend"])


def test_precision_ten(check, google, tmp_path):
    rng = random.Random(4)
    rows = [{"d": day(n % 70), "users": heavy_tailed(rng, 10), "hits": n} for n in range(500)]
    parquet(tmp_path / "a", sketched(google, rows))
    check(rows, "d", {"users": 10}, ["hits"])


def test_one_column_at_fourteen_and_one_at_twelve(check, google, tmp_path):
    rng = random.Random(5)
    rows = [
        {"d": day(n % 63), "users": heavy_tailed(rng, 14), "buyers": heavy_tailed(rng, 12, most=9)}
        for n in range(500)
    ]
    parquet(tmp_path / "a", sketched(google, rows))
    check(rows, "d", {"users": 14, "buyers": 12}, [])
