"""Builds each mutant in build/mutant, and reports the first test that fails on it."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from cut_over_guards import CUT_OVER_GUARDS
from guards import GUARDS
from mutants import MUTANTS
from sql_guards import SQL_GUARDS

from engine import ROOT

COPY = ROOT / "build" / "mutant"
BUILD = COPY / "build"

# The engine tests to run, by the mutant's folder in src/.
OWN_TESTS = {"cli": ["install", "command_line"], "sql": ["wrong_states", "plain_sql"]}
OTHER_TESTS = [
    "stream",
    "command_line",
    "convert",
    "compact",
    "lineage",
    "hll_count",
    "faults",
    "dictionaries",
]
# This test fails for any change of the SQL's text, so it says nothing of what the SQL does.
NOT_THE_TEXT = "not the_shipped_sql_is_what_the_binary_prints"


def first_failure(engine_tests: list[str]) -> str | None:
    subprocess.run(["cmake", "--build", BUILD, "-j", "2"], check=True, stdout=subprocess.DEVNULL)
    files = [*(f"tests/engine/test_{name}.py" for name in engine_tests), "tests/google"]
    suites = [
        ["ctest", "--test-dir", str(BUILD), "-j", "2", "--output-on-failure", "--timeout", "60"],
        [sys.executable, "-m", "pytest", "-q", "-x", "--tb=no", "-k", NOT_THE_TEXT, *files],
    ]
    environment = os.environ | {"ZETASKETCH_BINARY": str(BUILD / "zetasketch-udf")}
    for command in suites:
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, errors="replace"
        )
        if result.returncode != 0:
            named = re.search(r"(?:FAILED  \] |::)([a-z]\w+)", result.stdout + result.stderr)
            return named[1] if named else "a crash in the unit tests"
    return None


def first_migration_failure(tests: str) -> str | None:
    """`tests` is an expression for pytest's -k."""
    path = f"{COPY / 'migrate'}:{os.environ['PYTHONPATH']}"
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-x", "--tb=no", "tests/migrate", "-k", tests],
        env=os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    named = re.search(r"FAILED \S+::(\w+)", result.stdout)
    return named[1] if named else None


def caught(name: str, path: Path, old: str, new: str, test: Callable[[], str | None]) -> bool:
    source = path.read_text()
    if old not in source:
        sys.exit(f"{name}: {path.relative_to(COPY)} no longer has: {old}")
    path.write_text(source.replace(old, new, 1))
    failure = test()
    path.write_text(source)
    print(f"{name}: {failure or 'MISSED'}", flush=True)
    return failure is not None


def configure() -> None:
    options = ["-S", str(COPY), "-B", str(BUILD), "-DZS_TESTS=ON", "-DCMAKE_C_FLAGS=-w"]
    subprocess.run(["cmake", *options], check=True, stdout=subprocess.DEVNULL)
    if failure := first_failure([*OTHER_TESTS, *OWN_TESTS["cli"], *OWN_TESTS["sql"]]):
        sys.exit(f"{failure} fails with no mutation")


def main(wanted: list[str]) -> None:
    shutil.rmtree(COPY, ignore_errors=True)
    ignored = shutil.ignore_patterns("build", "dist", ".git", "__pycache__")
    shutil.copytree(ROOT, COPY, ignore=ignored)

    def is_chosen(name: str) -> bool:
        return any(part in name for part in wanted or [""])

    results = []
    if in_c := [mutant for mutant in MUTANTS + SQL_GUARDS if is_chosen(mutant[0])]:
        configure()
    for name, file, old, new in in_c:
        tests = OWN_TESTS.get(Path(file).parts[0], OTHER_TESTS)
        results.append(caught(name, COPY / "src" / file, old, new, partial(first_failure, tests)))
    for name, file, old, new, tests in GUARDS + CUT_OVER_GUARDS:
        if is_chosen(name):
            path = COPY / "migrate" / "zetasketch_migrate" / file
            results.append(caught(name, path, old, new, partial(first_migration_failure, tests)))
    print(f"{sum(results)} of {len(results)} mutants fail a test")
    sys.exit(not all(results))


if __name__ == "__main__":
    main(sys.argv[1:])
