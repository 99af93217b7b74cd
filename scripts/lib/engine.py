"""Embedded ClickHouse with the functions registered, for the demo, the tests and the benchmark.

chDB allows one engine in a process, so each runs in a child (engine_process.py).
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("ZETASKETCH_BINARY", ROOT / "dist" / "zetasketch-udf"))
DEFAULT_VERSION = "26.9"


class QueryError(Exception):
    """A query failed. The text is the server's."""


def literal(text: object) -> str:
    """A SQL string literal."""
    return "'" + str(text).replace("\\", "\\\\").replace("'", "\\'") + "'"


def identifier(name: str) -> str:
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def config_of(binary: Path, precisions: Iterable[int]) -> str:
    listed = ",".join(map(str, precisions))
    return subprocess.check_output([binary, "config", "--precision", listed], text=True)


class Engine:
    """`config` is the registration XML, by default what `binary` prints for `precisions`.

    `programs` are further executables for it to name. `folder` holds the data, and is deleted on
    close.
    """

    def __init__(
        self,
        version: str = DEFAULT_VERSION,
        *,
        binary: Path = BINARY,
        precisions: Iterable[int] = (15,),
        config: str | None = None,
        programs: Iterable[Path] = (),
        environment: Mapping[str, str] | None = None,
    ) -> None:
        package = ROOT / "build" / "engines" / version
        if not package.is_dir():
            raise FileNotFoundError(f"no ClickHouse {version} in {package}; run scripts/test")
        self.version = version
        self.folder = Path(tempfile.mkdtemp(prefix="zetasketch-"))
        self.scripts = self.folder / "user_scripts"
        self.scripts.mkdir()
        shutil.copy(binary, self.scripts / "zetasketch-udf")
        for program in programs:
            shutil.copy(program, self.scripts)
        xml = config_of(binary, precisions) if config is None else config
        (self.scripts / "zetasketch_function.xml").write_text(xml)
        self._environment = {**os.environ, **(environment or {}), "PYTHONPATH": str(package)}
        self._start()

    def _start(self) -> None:
        self._channel, theirs = Pipe()
        target = f"{self.folder / 'data'}?udf_path={self.scripts}"
        program = Path(__file__).with_name("engine_process.py")
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, program, str(theirs.fileno()), target],
                pass_fds=[theirs.fileno()],
                env=self._environment,
                stdin=subprocess.DEVNULL,
            )
        running = self.value("SELECT version()")
        if not running.startswith(self.version + "."):
            raise RuntimeError(f"asked for ClickHouse {self.version} and got {running}")

    def _stop(self) -> None:
        self._channel.close()
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def restart(self) -> None:
        """Ends the engine's process, and opens the same data in a new one."""
        self._stop()
        self._start()

    def close(self) -> None:
        self._stop()
        shutil.rmtree(self.folder)

    def __enter__(self) -> "Engine":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def concurrently(
        self, queries: list[str], output_format: str = "TSV", timeout: float = 600
    ) -> list[bytes | QueryError]:
        """Runs each query on a connection of its own. Engines before 26 have only one."""
        self._channel.send((queries, output_format))
        if not self._channel.poll(timeout):
            self.process.kill()
            raise TimeoutError(f"no answer in {timeout} s to: {queries[0][:200]}")
        answers: list[bytes | str] = self._channel.recv()
        return [QueryError(answer) if isinstance(answer, str) else answer for answer in answers]

    def run(self, sql: str, output_format: str = "TSV", timeout: float = 600) -> bytes:
        (answer,) = self.concurrently([sql], output_format, timeout)
        if isinstance(answer, QueryError):
            raise answer
        return answer

    def add_plain_sql(self, precisions: Iterable[int] = (15,)) -> None:
        for statement in plain_sql(precisions):
            self.run(statement)
        self.run("SELECT 1")  # until it has run a SELECT, chDB 24.8 overlooks them in a CREATE

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        """Select binary values as hex(): the rows travel as JSON."""
        lines = self.run(sql, "JSONCompactEachRow").decode(errors="replace").split("\n")
        return [tuple(json.loads(line)) for line in lines if line]

    def column(self, sql: str) -> list[Any]:
        return [value for (value,) in self.rows(sql)]

    def value(self, sql: str) -> Any:
        (value,) = self.column(sql)
        return value


def plain_sql(precisions: Iterable[int] = (15,), binary: Path = BINARY) -> list[str]:
    """The statements that make the hll_count_* functions."""
    listed = ",".join(map(str, precisions))
    return subprocess.check_output([binary, "sql", "--precision", listed], text=True).split(";\n")[
        :-1
    ]
