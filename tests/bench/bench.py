"""Measures the migration and the functions, and writes the tables that the manual shows."""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import accuracy
import counting
import limits
import migration
import report
from cases import CASES
from engine import BINARY, ROOT
from measure import Bench

DOCS = ROOT / "docs"
REPORTED_SEED = 2027

# The cases that the manual shows.
SHOWN = (
    *("tiny, compact", "mid, compact", "skewed mix, compact", "sparse", "dense"),
    *("fold, dense p = 18", "count, skewed compact", "extract, skewed"),
    *("merge, 30 tiny", "merge, 100 skewed"),
)


def functions(bench: Bench) -> str:
    cases = {case.name: case for case in CASES}
    return report.short_table([bench.measure(cases[name], "^select$") for name in SHOWN])


STUDIES: dict[str, Callable[[Bench], str]] = {
    "whole-job": migration.whole_job,
    "scaling": migration.scaling,
    "shapes": migration.shapes,
    "columns": migration.columns,
    "events": counting.events,
    "billion": counting.billion,
    "dashboards": counting.dashboards,
    "functions": functions,
    "growth": limits.growth,
    "cold-start": limits.cold_start,
    "soak": limits.soak,
    "accuracy": accuracy.accuracy,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parts = [*STUDIES, "every-interface"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--workloads", metavar="REGEX", help="only these, through every interface")
    parser.add_argument(
        "--interfaces", metavar="REGEX", help="the same, of: library, alone, pipe, select, insert"
    )
    parser.add_argument(
        "--peer",
        type=lambda path: Path(path).absolute(),
        help="a plain RowBinary converter that takes --precision K",
    )
    parser.add_argument(
        "--seed", type=int, default=REPORTED_SEED, help="tune on another, which writes no page"
    )
    parser.add_argument("--rounds", type=int, default=7)
    return parser.parse_args()


def describe_run(bench: Bench, options: argparse.Namespace) -> str:
    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{subprocess.check_output([BINARY, '--version'], text=True).strip()}, "
        f"embedded ClickHouse {bench.engine.value('SELECT version()')}, "
        f"{os.cpu_count()} cores of {model[0] if model else os.uname().machine}; "
        f"seed {options.seed}; medians of {options.rounds} rounds, or {migration.ROUNDS} of "
        f"whole jobs."
    )


def every_interface(bench: Bench, workloads: str, interfaces: str) -> None:
    cases = [case for case in CASES if re.search(workloads, case.name)]
    results = []
    for number, case in enumerate(cases, 1):
        print(f"[{number}/{len(cases)}] {case.name}", file=sys.stderr)
        results.append(bench.measure(case, interfaces))
    rivals = list(bench.rivals)
    for name, text in (
        ("select", report.select_table(results, rivals)),
        ("process", report.process_table(results, rivals)),
        ("insert", report.insert_table(results, rivals)),
        ("libraries", report.libraries_table(results)),
    ):
        print(f"\n{name}:\n\n{text}")


def main() -> None:
    options = parse_arguments()
    parts = ["every-interface"] if options.workloads or options.interfaces else options.parts

    def publish(name: str, text: str) -> None:
        print(f"\n{name}:\n\n{text}", flush=True)
        if options.seed == REPORTED_SEED and parts != ["every-interface"]:
            report.fill(DOCS, name, text)

    with closing(Bench(options.seed, options.rounds, options.peer)) as bench:
        publish("run", describe_run(bench, options))
        for name in parts:
            if name in STUDIES:
                publish(name, STUDIES[name](bench))
            else:
                every_interface(bench, options.workloads or "", options.interfaces or "")


if __name__ == "__main__":
    main()
