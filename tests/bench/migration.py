"""The whole job: from an export to a checked table, start-up included."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine import ROOT, Engine, literal
from exports import Export
from listening import Listening
from measure import Bench, Timer, medians
from report import figure, judged, table

ROUNDS = 3
SKEWED, DENSE = Export("skewed", 600_000), Export("dense", 30_000)

# The way of release 1.0, from the project's history.
RELEASE_1 = "588d716"
FILES_OF_1 = [
    *("02_staging_table", "03_load_parquet", "04_check_sketches", "04_check_totals"),
    *("05_target_table", "07_backfill", "08_reconcile"),
]

SHAPES = {
    "300,000 skewed rows in one day": Export("skewed", 300_000, days=1),
    "The same over 30 days, in 1,000 files": Export("skewed", 300_000, files=1000),
    "The same as gzipped CSV": Export("skewed", 300_000, format="CSVWithNames"),
    "The same as JSON": Export("skewed", 300_000, format="JSONEachRow"),
    "100,000 skewed rows of 100 columns": Export("skewed", 100_000, more_columns=97),
    "3 million tiny rows": Export("tiny", 3_000_000),
    "2,400 dense rows at K = 20, in two days": Export("dense_p20", 2400, days=2),
}


class Job:
    """An export on disk, and the ways to migrate it. Each gives its seconds."""

    def __init__(self, folder: Path) -> None:
        self.export, self._database = folder / "export", folder / "database"
        self.peak_mb = 0.0

    def _command(self, name: str, to: object) -> float:
        arguments = [name, str(self.export), "--table", "audience", "--to", str(to)]
        start = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-m", "zetasketch_migrate", *arguments],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        ) as process:
            assert process.stderr
            log = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(log.decode())
        self.peak_mb = max(self.peak_mb, usage.ru_maxrss * 1024 / 1e6 * (name == "run"))
        return time.perf_counter() - start

    def to_folder(self) -> float:
        shutil.rmtree(self._database, ignore_errors=True)
        os.sync()
        return self.again()

    def again(self) -> float:
        return self._command("run", self._database)

    def verify(self) -> float:
        return self._command("verify", self._database)

    def over_http(self) -> float:
        os.sync()
        with Listening() as server:
            return self._command("run", f"{server.url}/default")

    def by_release_1(self) -> float:
        show = ["git", "-C", str(ROOT), "show"]
        files = [
            subprocess.check_output([*show, f"{RELEASE_1}:examples/sql/{name}.sql"], text=True)
            for name in FILES_OF_1
        ]
        os.sync()
        start = time.perf_counter()
        with Engine() as engine:
            engine.run(f"SET param_files = {literal(self.export / '*')}")
            for sql in files:
                engine.run(sql)
            return time.perf_counter() - start


@contextmanager
def job(bench: Bench, export: Export) -> Iterator[Job]:
    with tempfile.TemporaryDirectory(prefix="zetasketch-bench-") as folder:
        made = Job(Path(folder))
        export.write(bench.workloads, made.export)
        yield made


def seconds(timers: dict[str, Timer]) -> list[float]:
    return list(medians(timers, ROUNDS, warm_up=False).values())


def whole_job(bench: Bench) -> str:
    lines = []
    for name, export, target in (
        ("600,000 skewed rows", SKEWED, 3),
        ("30,000 dense rows", DENSE, 5),
    ):
        with job(bench, export) as own:
            old, folder, http, again, verify = seconds(
                {
                    "1.0": own.by_release_1,
                    "folder": own.to_folder,
                    "http": own.over_http,
                    "again": own.again,
                    "verify": own.verify,
                }
            )
        lines.append(
            [
                *(name, figure(old), figure(folder), *judged(old / folder, at_least=target)),
                *(*judged(http / folder, at_most=1.5), figure(again), figure(verify)),
                *judged(own.peak_mb, at_most=2000),
            ]
        )
    header = [
        "Export",
        "1.0's SQL files: s",
        "`run`: s",
        "× faster",
        "Target",
        "Over HTTP: × as long",
    ]
    return table([*header, "Target", "Rerun: s", "`verify`: s", "Peak MB", "Target"], lines)


def scaling(bench: Bench) -> str:
    lines = []
    for name, small, large in (
        (
            "3 million skewed rows, against 300,000",
            Export("skewed", 300_000),
            Export("skewed", 3_000_000),
        ),
        (
            "1,000 days of 600 rows, against 100",
            Export("skewed", 60_000, 100),
            Export("skewed", 600_000, 1000),
        ),
    ):
        with job(bench, small) as once, job(bench, large) as tenfold:
            short, long = seconds({"once": once.to_folder, "tenfold": tenfold.to_folder})
        lines.append(
            [
                name,
                figure(long),
                *judged(long / short, at_most=11),
                *judged(tenfold.peak_mb, at_most=2000),
            ]
        )
    return table(["Ten times as much", "s", "× as long", "Target", "Peak MB", "Target"], lines)


def shapes(bench: Bench) -> str:
    lines = []
    for name, export in SHAPES.items():
        with job(bench, export) as own:
            size = sum(file.stat().st_size for file in own.export.iterdir())
            (taken,) = seconds({"folder": own.to_folder})
        lines.append([name, figure(size / 1e6), figure(taken), *judged(own.peak_mb, at_most=2000)])
    return table(["Export", "MB", "`run`: s", "Peak MB", "Target"], lines)


def columns(bench: Bench) -> str:
    lines = []
    for name, form in (("CSV", "CSVWithNames"), ("JSON", "JSONEachRow"), ("Parquet", "Parquet")):
        narrow, wide = (Export("tiny", 3, 3, 1, form, count - 3) for count in (100, 1000))
        with job(bench, narrow) as once, job(bench, wide) as tenfold:
            short, long = seconds({"once": once.to_folder, "tenfold": tenfold.to_folder})
        lines.append([name, figure(long), *judged(long / short, at_most=10)])
    return table(["Three rows of 1,000 columns, against 100", "s", "× as long", "Target"], lines)
