"""ClickHouse in this process, with the functions registered. A process has one at a time."""

import os
import re
import shutil
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from ..base import binary
from ..base.errors import MigrationError, Refusal
from ..base.interrupts import cancelling_with, ending_with
from ..base.progress import Watch
from ..base.scratch import PREFIX, disk_is_full
from .session import Session, query_error
from .sql import assignments, literal

# A worker holds a process for as long as its block takes, and each thread may want one.
MOST_THREADS = 16


def _last_binary_error(connection: Any) -> str:
    """Debian 12's Python drops the whole text of an exception if a byte of it is not UTF-8."""
    found = connection.query(
        "SELECT concat(toValidUTF8(last_error_message), ' (', name, ')') FROM system.errors "
        "ORDER BY isValidUTF8(last_error_message), last_error_time DESC LIMIT 1",
        "RawBLOB",
    )
    return bytes(found.bytes()).decode()


def _end_workers() -> None:
    """A cancelled query no longer reads its UDF's reply, but goes on sending. Each would then wait
    for the other until a timeout."""
    for children in Path("/proc/self/task").glob("*/children"):
        with suppress(OSError):
            for child in children.read_text().split():
                with suppress(OSError):
                    if Path(f"/proc/{child}/exe").resolve() == binary.path():
                        os.kill(int(child), signal.SIGKILL)


class _InRootFolder:
    """Makes / the working folder for as long as any thread is inside."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._before = ""

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._before = os.getcwd()
                os.chdir("/")
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                os.chdir(self._before)


class Embedded(Session):
    place = "embedded"
    _folder: AbstractContextManager[None] = nullcontext()

    def __init__(self, address: str, folders: Sequence[Path], threads: ThreadPoolExecutor) -> None:
        """`folders` are those that it writes in."""
        self._address = address
        self._folders = folders
        self._threads = threads

    def for_lakes(self) -> Self:
        """ClickHouse 26.9 reads a Delta or an Iceberg table only below the working folder."""
        session = self.using({})
        session._folder = _InRootFolder()
        return session

    def connect(self) -> Any:
        import chdb  # takes most of a second, which --help and a usage error need not wait for

        return chdb.connect(self._address)

    def _query(self, sql: str, output_format: str, watch: Watch | None) -> bytes:
        def report(progress: dict[str, int]) -> None:
            if watch and progress["total_bytes_to_read"]:
                watch(min(1, progress["read_bytes"] / progress["total_bytes_to_read"]))

        with self._folder, closing(self.connect()) as connection:
            try:
                connection.query(f"SET {assignments(self.settings)}")
                if watch:
                    connection.set_progress_callback(report)
                return bytes(connection.query(sql, output_format or "TSV").bytes())
            except UnicodeDecodeError as error:  # the message quotes a binary value
                raise query_error(error.object.decode(errors="replace")) from None
            except RuntimeError as error:
                if re.search(r"No space left on device|\(NOT_ENOUGH_SPACE\)", str(error)):
                    fullest = min(self._folders, key=lambda own: shutil.disk_usage(own).free)
                    raise disk_is_full(fullest) from None
                raise query_error(str(error) or _last_binary_error(connection)) from None

    def fetch(self, sql: str, output_format: str, watch: Watch | None = None) -> bytes:
        # In another thread, so that this one can be interrupted.
        return self._threads.submit(self._query, sql, output_format, watch).result()

    def run(self, sql: str, watch: Watch | None = None) -> None:
        self.fetch(sql, "Null", watch)

    def save(self, select: str, file: Path) -> None:
        # An INSERT INTO FUNCTION file() would first read all of a file source into memory.
        # The default level of LZ4 is its slow, thorough kind.
        compression = "COMPRESSION 'lz4' LEVEL 1" if file.suffix == ".lz4" else ""
        self.run(
            f"SELECT * FROM ({select}) INTO OUTFILE {literal(file)} TRUNCATE {compression} "
            f"FORMAT Native"
        )
        # ClickHouse does not report it if the last of its writes fails.
        if not shutil.disk_usage(file.parent).free:
            raise disk_is_full(self._folders[0])

    def insert(self, table: str, file: Path) -> None:
        self.run(f"INSERT INTO {table} SELECT * FROM file({literal(file)}, Native)")

    def cancel_queries(self) -> None:
        with suppress(MigrationError):  # ClickHouse 26.12 calls it an error that none is running
            self._query("KILL QUERY WHERE query NOT LIKE 'KILL%' ASYNC", "Null", None)
        _end_workers()


@contextmanager
def embedded(scratch: Path, database: Path | None = None) -> Iterator[Embedded]:
    """`database` is the folder of its tables. Without one, they do not outlast the engine."""
    if set(str(scratch)) & set("?&"):  # chDB splits its address at these, even where quoted
        raise Refusal(f"{scratch.parent} has a ? or & in its path; set TMPDIR to another folder")
    scripts = scratch / "functions"
    scripts.mkdir()
    (scripts / "zetasketch_function.xml").write_text(binary.registration())
    (scripts / binary.NAME).symlink_to(binary.path())
    # Outside AWS, asking for an instance's role only times out.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    folder = database or scratch / "database"
    with ThreadPoolExecutor(2 * MOST_THREADS) as threads:
        address = f"{folder}?udf_path={quote(str(scripts))}"
        session = Embedded(address, [scratch.parent, database or scratch.parent], threads)
        try:
            keeper = session.connect()  # the engine lives as long as any connection
        except RuntimeError as error:
            raise Refusal(
                f"cannot open the database in {folder}: {query_error(str(error))}. A folder "
                "serves one program at a time, so close any other that has it open"
            ) from None
        with closing(keeper), cancelling_with(session.cancel_queries), ending_with(_end_workers):
            try:
                yield session.using({"max_threads": min(os.cpu_count() or 1, MOST_THREADS)})
            finally:
                if sys.exception():
                    session.cancel_queries()
                threads.shutdown(cancel_futures=True)
                # ClickHouse keeps a copy of each run's XML, under the name of its scratch folder.
                for copy in folder.glob(f"preprocessed_configs/*{PREFIX}*"):
                    copy.unlink()
