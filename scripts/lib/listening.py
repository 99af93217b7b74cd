"""ClickHouse on loopback ports, for the tests and the benchmark. From 26.9, chDB can listen."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from engine import BINARY, DEFAULT_VERSION, ROOT, QueryError, config_of

PASSWORD = "s3cret&'\"word"

# It listens for as long as its last statement runs, and ends when its parent does.
_PROGRAM = """
import chdb, os, sys, threading
threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
print(chdb._chdb.query(
    "SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP; "
    "SELECT sleepEachRow(1) FROM numbers(86400) SETTINGS max_block_size = 1 FORMAT Null",
    "TSV", path=sys.argv[1]).error_message())
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as held:
        return int(held.getsockname()[1])


def _users(users: Mapping[str, str], profiles: Mapping[str, str]) -> str:
    local = "<networks><ip>127.0.0.1</ip></networks>"
    password = PASSWORD.replace("&", "&amp;")
    named = "".join(f"<{name}>{xml}</{name}>" for name, xml in profiles.items())
    return (
        f"<clickhouse><profiles><default/>{named}</profiles>"
        f"<users><default><password/>{local}</default>"
        + "".join(
            f"<{name}><password>{password}</password>{local}{xml}</{name}>"
            for name, xml in users.items()
        )
        + "</users></clickhouse>"
    )


class Listening:
    """It has no UDF unless `precisions` are given.

    `users` and `profiles` have the XML under their names, and the users have PASSWORD. `config` is
    more of the server's XML.
    """

    def __init__(
        self,
        version: str = DEFAULT_VERSION,
        *,
        precisions: Iterable[int] = (),
        users: Mapping[str, str] | None = None,
        profiles: Mapping[str, str] | None = None,
        config: str = "",
        tcp_port: int | None = None,
    ) -> None:
        self._package = ROOT / "build" / "engines" / version
        if not self._package.is_dir():
            raise FileNotFoundError(f"no ClickHouse {version} in {self._package}; run scripts/test")
        self.folder = Path(tempfile.mkdtemp(prefix="zetasketch-server-"))
        self.port, self.tcp_port = free_port(), tcp_port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        if precisions:
            (self.folder / "scripts").mkdir()
            shutil.copy(BINARY, self.folder / "scripts")
            (self.folder / "functions.xml").write_text(config_of(BINARY, precisions))
            config += (
                f"<user_scripts_path>{self.folder}/scripts/</user_scripts_path>"
                f"<user_defined_executable_functions_config>{self.folder}/functions.xml"
                "</user_defined_executable_functions_config>"
            )
        (self.folder / "users.xml").write_text(_users(users or {}, profiles or {}))
        (self.folder / "config.xml").write_text(
            f"<clickhouse><listen_host>127.0.0.1</listen_host><http_port>{self.port}</http_port>"
            f"<tcp_port>{self.tcp_port}</tcp_port><timezone>America/Los_Angeles</timezone>"
            f"<users_config>{self.folder}/users.xml</users_config>{config}</clickhouse>"
        )
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", _PROGRAM, self.folder / "data"],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": str(self._package)},
        )
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                self.run("SELECT 1")
                return
            time.sleep(0.05)
        raise RuntimeError("ClickHouse did not start to listen")

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()

    def restart(self) -> None:
        self.kill()
        self.start()

    def __enter__(self) -> "Listening":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def run(self, sql: str, database: str = "default") -> bytes:
        options = {
            "database": database,
            "default_format": "JSONCompactEachRow",
            "wait_end_of_query": 1,
            "mutations_sync": 1,
        }
        try:
            url = f"{self.url}/?{urlencode(options)}"
            with build_opener(ProxyHandler({})).open(url, sql.encode(), timeout=600) as answer:
                return bytes(answer.read())
        except HTTPError as error:
            raise QueryError(error.read().decode(errors="replace")) from None

    def rows(self, sql: str, database: str = "default") -> list[tuple[Any, ...]]:
        lines = self.run(sql, database).decode(errors="replace").split("\n")
        return [tuple(json.loads(line)) for line in lines if line]


@contextmanager
def listening_shards(**options: Any) -> Iterator[list[Listening]]:
    """Two servers, each of which knows them as the cluster `both`, with Listening's `options`."""
    ports = [free_port(), free_port()]
    shards = "".join(
        f"<shard><replica><host>127.0.0.1</host><port>{port}</port></replica></shard>"
        for port in ports
    )
    config = f"<remote_servers><both>{shards}</both></remote_servers>"
    with ExitStack() as stack:
        yield [
            stack.enter_context(Listening(config=config, tcp_port=port, **options))
            for port in ports
        ]
