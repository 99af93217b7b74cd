"""Whole backfills with examples/sql: its settings against others, and ten million rows."""

from functools import partial

from engine import ROOT, Engine
from measure import Bench, medians, timed
from report import figure, table
from workloads import CONVERT

MEMORY_LIMIT = "max_memory_usage = 2000000000"

# A name, a codec in place of the documented one, and settings on top of the documented ones.
VARIANTS = [
    ("As documented", "", ""),
    ("No codec", "NONE", ""),
    ("Default codec", "LZ4", ""),
    ("", "", "optimize_on_insert = 1"),
    ("", "", "max_block_size = 512, min_insert_block_size_rows = 2048"),
    ("", "", "max_block_size = 8192, min_insert_block_size_rows = 32768"),
]


def example(name: str) -> str:
    return (ROOT / "examples" / "sql" / f"{name}.sql").read_text().rstrip().removesuffix(";")


def stage(bench: Bench, workload: str, rows: int) -> None:
    engine = bench.engine
    engine.run("DROP TABLE IF EXISTS audience_daily_raw SYNC")
    engine.run(example("staging_table"))
    engine.run(
        f"INSERT INTO audience_daily_raw SELECT toDate('2026-01-01') + n % 10, intDiv(n, 10), s "
        f"FROM ({bench.workloads.sketches(workload, rows)})"
    )
    engine.run("OPTIMIZE TABLE audience_daily_raw FINAL")


def create_target(engine: Engine, codec: str = "") -> None:
    engine.run("DROP TABLE IF EXISTS audience_daily SYNC")
    engine.add_plain_sql()
    engine.run(example("target_table"))
    if codec:
        engine.run(f"ALTER TABLE audience_daily MODIFY COLUMN users CODEC({codec})")


def stored_megabytes(engine: Engine) -> float:
    parts = "system.parts WHERE table = 'audience_daily' AND active"
    return float(engine.value(f"SELECT sum(bytes_on_disk) FROM {parts}")) / 1e6


def roll_up(state: str = "users", source: str = "audience_daily") -> str:
    merge = f"uniqCombined64Merge(15)({state})"
    return f"SELECT campaign_id % 100 AS bunch, {merge} FROM {source} GROUP BY bunch ORDER BY bunch"


def settings(bench: Bench) -> str:
    engine = bench.engine
    figures: list[list[str]] = [[name or f"`{extra}`"] for name, _, extra in VARIANTS]
    for workload, rows in (("skewed", 80000), ("dense", 2000)):
        stage(bench, workload, rows)
        sizes: dict[int, float] = {}

        def backfill(index: int, sizes: dict[int, float] = sizes) -> float:
            _, codec, extra = VARIANTS[index]
            create_target(engine, codec)
            statement = ",\n".join(filter(None, [example("backfill"), extra]))
            steps = [statement, "OPTIMIZE TABLE audience_daily FINAL", roll_up()]
            seconds = timed(lambda: [engine.run(step) for step in steps])
            sizes[index] = stored_megabytes(engine)
            return seconds

        timers = {str(index): partial(backfill, index) for index in range(len(VARIANTS))}
        for index, seconds in enumerate(medians(timers, 3, warm_up=False).values()):
            figures[index] += [figure(seconds), figure(sizes[index])]
    return table(["", "80,000 skewed: s", "MB", "2,000 dense: s", "MB"], figures)


def ten_million(bench: Bench) -> str:
    engine = bench.engine
    stage(bench, "tiny", 10**7)
    create_target(engine)
    # Each insert thread gathers a block of a million rows, which takes about 1 GB.
    limits = f"{MEMORY_LIMIT}, max_insert_threads = 1"
    convert = f"SELECT dte, campaign_id, {CONVERT}15_compact(sketch) FROM audience_daily_raw"
    steps = {
        "INSERT": f"INSERT INTO audience_daily {convert} SETTINGS {limits}",
        "OPTIMIZE FINAL": f"OPTIMIZE TABLE audience_daily FINAL SETTINGS {MEMORY_LIMIT}",
    }
    lines = [[name, f"{figure(timed(partial(engine.run, sql)))} s"] for name, sql in steps.items()]
    engine.restart()
    bench.workloads.made.clear()  # Memory tables do not outlast the restart
    rows = engine.value("SELECT count() FROM audience_daily")
    seconds = timed(lambda: engine.run(f"{roll_up()} SETTINGS {MEMORY_LIMIT}"))
    sample = "WHERE campaign_id < 5000"
    compact = engine.rows(roll_up(source=f"audience_daily {sample}"))
    large_sql = roll_up(f"{CONVERT}15(sketch)", f"audience_daily_raw {sample}")
    large = engine.rows(f"{large_sql} SETTINGS max_block_size = 2048")
    if rows != 10**7 or compact != large or len(large) != 100:
        raise RuntimeError("the compact states do not roll up as their LARGE forms do")
    lines += [
        ["Rows after a restart", f"{rows:,}"],
        ["On disk", f"{figure(stored_megabytes(engine))} MB"],
        ["Roll-up of all rows into 100 groups", f"{figure(seconds)} s"],
        ["Roll-ups of 500 rows that equal those of LARGE states", f"{len(large)} of 100"],
    ]
    return table(["", "Result"], lines)
