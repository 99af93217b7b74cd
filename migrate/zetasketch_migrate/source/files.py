"""An export's files, each with its format, which is told by content and not by name."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

from ..base.errors import QueryError, Refusal
from ..clickhouse.session import Session
from ..clickhouse.sql import literal
from . import limits
from .stores import Disk, StoredFile

T = TypeVar("T")

_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\xfd7zXZ\x00": "xz",
    b"\x04\x22\x4d\x18": "lz4",
}
_FORMATS = {
    rb"PAR1\x15": "Parquet",
    rb"Obj\x01": "Avro",
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?(\{\s*["}]|\]\s*$)': "JSON",
    rb"(\xef\xbb\xbf)?\s*$": "empty",
}


@dataclass(frozen=True)
class ExportFile:
    index: int
    stored: StoredFile
    compression: str = "none"
    format: str = "empty"

    def table(self, input_format: str, structure: str = "auto") -> str:
        return self.stored.store.one(self.stored, self.arguments(input_format, structure))

    def arguments(self, input_format: str, structure: str) -> str:
        return f"{literal(input_format)}, {literal(structure)}, {literal(self.compression)}"

    def start(self, session: Session, size: int) -> bytes:
        if isinstance(self.stored.store, Disk) and self.compression == "none":
            with open(self.stored.path, "rb") as opened:
                return opened.read(size)
        return session.fetch(
            f"SELECT b FROM {self.table('RowBinary', 'b UInt8')} LIMIT {size} "
            f"SETTINGS max_block_size = {size}, max_threads = 1",
            "RowBinary",
        )


@contextmanager
def blaming(file: ExportFile) -> Iterator[None]:
    try:
        yield
    except QueryError as error:
        if error.name == "MEMORY_LIMIT_EXCEEDED" and file.format in ("CSV", "JSON"):
            raise limits.long_line(file.stored.name) from None
        raise unreadable(file.stored.name, file.stored.store.reworded(str(error))) from None


# By what ClickHouse says of a file: the cause, if its own words would not do, and the remedy.
_FAULTS = {
    r"Unexpected logical.*?name=(.*?), num_children": (
        r"ClickHouse does not know the type of its column '\1'",
        "Export it as a STRING or as BYTES, as with ST_ASBINARY for a GEOGRAPHY",
    ),
    r"INT96 timestamp out of range.*column: ([^:\n]*)": (
        r"its column '\1' has an INT96 time beyond the years 1677 to 2262",
        "Write it in microseconds, as Spark does with outputTimestampType = TIMESTAMP_MICROS",
    ),
    r"Column (.*) was not found in parquet schema": (
        r"ClickHouse does not find its column '\1'",
        "Rename it in the export",
    ),
    r"(?i)end of|\beof\b|truncated|magic|footer|too short|decompress|inflate|corrupt|checksum": (
        "",
        "It seems cut short or damaged; fetch or export it again",
    ),
}


def unreadable(name: str, message: str) -> Refusal:
    if "Size of JSON object" in message:
        return limits.long_line(name)
    cause = re.sub(r":? ?\(in file/uri .*\)|The table structure .* Error:\n", "", message)
    where = ""
    if row := re.search(r":? ?\(at row (\d+)\)", cause):
        where, cause = f" at row {row[1]}", cause.replace(row[0], "")
    remedy = "Mend it, or export it again"
    for pattern, (own_cause, own_remedy) in _FAULTS.items():
        if found := re.search(pattern, cause):
            cause, remedy = found.expand(own_cause) or cause, own_remedy
            break
    cause = cause.strip().splitlines()[0][:300].rstrip(":. ")
    return Refusal(f"{name} cannot be read{where}: {cause}. {remedy}")


def locating(files: Sequence[ExportFile], query: Callable[[Sequence[ExportFile]], T]) -> T:
    """Runs a query on all files. If it runs out of memory, finds the one with the long line."""
    try:
        return query(files)
    except QueryError as error:
        for file in files if error.name == "MEMORY_LIMIT_EXCEEDED" else ():
            with blaming(file):
                if len(files) == 1:
                    raise
                query([file])
        raise


def for_each(files: Sequence[ExportFile], look: Callable[[ExportFile], T]) -> list[T]:
    """Many at a time, since a bucket answers slowly."""

    def blamed(file: ExportFile) -> T:
        with blaming(file):
            return look(file)

    with ThreadPoolExecutor(min(16, 2 * (os.cpu_count() or 1))) as threads:
        return list(threads.map(blamed, files))


def identify(session: Session, listed: Sequence[StoredFile]) -> list[ExportFile]:
    """Leaves out the files that hold nothing."""

    def identified(file: ExportFile) -> ExportFile:
        start = file.start(session, 1024) if file.stored.size else b""
        for magic, compression in _COMPRESSIONS.items():
            if start.startswith(magic):
                file = replace(file, compression=compression)
                start = file.start(session, 1024)
                break
        for pattern, name in _FORMATS.items():
            if re.match(pattern, start) and (name != "empty" or len(start) < 1024):
                return replace(file, format=name)
        if b"\0" in start:
            raise Refusal(
                f"{file.stored.name} is not Parquet, Avro or UTF-8 text; unpack it if it is an "
                "archive, save it as UTF-8 if it is UTF-16, or move it out of the export"
            )
        return replace(file, format="CSV")

    files = for_each([ExportFile(index, own) for index, own in enumerate(listed)], identified)
    files = [file for file in files if file.format != "empty"]
    for file in files:
        if file.format != files[0].format:
            raise Refusal(
                f"{file.stored.name} is {file.format}, but {files[0].stored.name} is "
                f"{files[0].format}; an export has one format, so name only its files"
            )
    return files
