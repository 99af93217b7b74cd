"""What users wait for after the migration: new events, and dashboards."""

import subprocess
import sys
from functools import partial

from engine import QueryError, literal
from exports import Export
from listening import Listening
from measure import Bench, medians, timed
from migration import job
from report import figure, judged, table

IDS = [
    ("INT64", "int64", "toInt64({})", 0.4),
    (
        "Strings of 15 bytes",
        "string",
        "concat('user-', toString({} % 9000000000 + 1000000000))",
        0.7,
    ),
    ("Strings of 32 bytes", "string", "hex(sipHash128({}))", 0.7),
    ("UUID text", "string", "toString(reinterpretAsUUID(sipHash128({})))", 1),
    ("Strings of 96 bytes", "string", "repeat(hex(sipHash128({})), 3)", 0),
]

_MERGE = "zetasketch_merge_partial"
_WEEK = "OVER (ORDER BY dte ROWS 6 PRECEDING)"
_ROLLING = f"SELECT dte, hll_count_extract_p15(uniqCombined64MergeState(15)(s) {_WEEK}) FROM ({{}})"
_SKETCH_BY_DAY = f"SELECT dte, {_MERGE}(groupArray(sketch)) AS s FROM raw GROUP BY dte"
# ClickHouse answers from the roll-up by itself, even when the query names the whole table.
_NO_ROLLUP = " SETTINGS optimize_use_projections = 0"

# On the raw sketches, on the states, and on their roll-up.
DASHBOARDS = {
    "Daily uniques": (
        f"SELECT dte, zetasketch_extract(s) FROM ({_SKETCH_BY_DAY})",
        "SELECT dte, hll_count_merge_p15(sketch) FROM audience GROUP BY dte" + _NO_ROLLUP,
        "SELECT dte, hll_count_extract_p15(sketch) FROM audience_daily",
    ),
    "Rolling 7 days": (
        f"SELECT dte, zetasketch_extract({_MERGE}(groupArray(s) {_WEEK})) FROM ({_SKETCH_BY_DAY})",
        _ROLLING.format(
            "SELECT dte, hll_count_merge_partial_p15(sketch) AS s FROM audience GROUP BY dte"
        )
        + _NO_ROLLUP,
        _ROLLING.format("SELECT dte, sketch AS s FROM audience_daily"),
    ),
}


def events(bench: Bench) -> str:
    engine, lines = bench.engine, []
    for name, kind, expression, target in IDS:
        rows = 4_000_000 if target else 500_000
        engine.run(
            f"CREATE OR REPLACE TABLE ids ENGINE = Memory AS SELECT "
            f"{expression.format(bench.workloads.random('id'))} AS id FROM numbers({rows}) "
            "SETTINGS min_insert_block_size_rows = 0, min_insert_block_size_bytes = 0"
        )
        states = {
            "sql": f"hll_count_init_{kind}_p15(id)",
            "udf": f"uniqCombined64State(15)(zetasketch_key_{kind}_p15(id))",
        }
        timers = {
            way: partial(timed, partial(engine.run, f"SELECT {state} FROM ids FORMAT Null"))
            for way, state in states.items()
        }
        in_sql, by_udf = (taken / rows * 1e9 for taken in medians(timers, bench.rounds).values())
        lines.append(
            [name, figure(in_sql), figure(by_udf), *judged(in_sql / by_udf, at_most=target)]
        )
    return table(["Ids", "`hll_count_init`: ns", "Key UDF: ns", "× as long", "Target"], lines)


def billion(bench: Bench) -> str:
    """The constraint must not take a very large right state for a wrong one."""
    engine, lines = bench.engine, []
    for k in (12, 15, 20):
        engine.run(
            f"CREATE OR REPLACE TABLE checked (u AggregateFunction(uniqCombined64({k}), UInt64), "
            f"CONSTRAINT one_lineage CHECK hll_count_fits_p{k}(u) = 1) ENGINE = Memory"
        )
        state = f"hll_count_init_int64_p{k}(toInt64(number + {bench.workloads.seed} * 10000000000))"
        try:
            engine.run(f"INSERT INTO checked SELECT {state} FROM numbers_mt(1000000000)")
            count = f"{engine.value(f'SELECT hll_count_merge_p{k}(u) FROM checked'):,}"
        except QueryError as error:
            count = f"refused: {error}"
        lines.append([f"K = {k}", count])
    return table(["A billion ids, through the constraint", "Count"], lines)


def dashboards(bench: Bench) -> str:
    with (
        job(bench, Export("skewed", 600_000, days=90)) as own,
        Listening(precisions=[15]) as server,
    ):
        plan = own.export / "plan.toml"
        plan.write_text('version = 1\nsource.paths = ["."]\nrollups.daily.by = ["dte"]')
        arguments = ["run", str(plan), "--table", "audience", "--to", f"{server.url}/default"]
        subprocess.run(
            [sys.executable, "-m", "zetasketch_migrate", *arguments],
            check=True,
            capture_output=True,
        )
        server.run(
            "CREATE TABLE raw (dte Date, campaign_id Int64, sketch String CODEC(ZSTD(1))) "
            "ENGINE = MergeTree ORDER BY (dte, campaign_id)"
        )
        server.run(f"INSERT INTO raw SELECT * FROM file({literal(own.export / '*.parquet')})")
        server.run("OPTIMIZE TABLE raw FINAL")
        lines = []
        for name, queries in DASHBOARDS.items():
            first, *others = (sorted(server.rows(query)) for query in queries)
            if others != [first, first]:
                raise RuntimeError(f"the three ways give other counts for: {name}")
            timers = {query: partial(timed, partial(server.run, query)) for query in queries}
            times = list(medians(timers, bench.rounds).values())
            milliseconds = (figure(taken * 1e3) for taken in times)
            lines.append([f"{name}: ms", *milliseconds, *judged(times[0] / times[2], at_least=10)])
        raw, history, rollup = (
            server.rows(f"SELECT sum(bytes_on_disk) / 1e6 FROM system.{where} AND active")[0][0]
            for where in (
                "parts WHERE table = 'raw'",
                "parts WHERE table = 'audience_history'",
                "projection_parts WHERE table = 'audience_history'",
            )
        )
    lines.append(["On disk: MB", figure(raw), figure(history - rollup), figure(rollup), "", ""])
    header = ["600,000 skewed rows of 90 days", "Raw sketches", "States", "Roll-up"]
    return table([*header, "× faster than raw", "Target"], lines)
