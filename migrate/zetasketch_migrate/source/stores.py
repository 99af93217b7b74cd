"""Where an export's files lie, on a disk or in a bucket, and how ClickHouse reads them there."""

import glob
import os
import re
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..base.errors import MigrationError, QueryError, Refusal
from ..clickhouse.session import Session
from ..clickhouse.sql import Settings, literal, literals
from ..model.plan import BUCKET_SCHEMES
from .names import is_clutter

SETTINGS: Settings = {
    "use_hive_partitioning": 0,  # it guesses types, and 007 would become 7
    "use_cache_for_count_from_files": 0,
    "schema_inference_use_cache_for_file": 0,
    "schema_inference_use_cache_for_s3": 0,
    "storage_file_read_method": "pread",
    "s3_retry_attempts": 3,
    "s3_skip_empty_files": 0,  # an empty file has its place among the file numbers
}


@dataclass(frozen=True)
class StoredFile:
    name: str  # as the user knows it
    path: str  # in full, as its store knows it
    size: int
    root: str  # the folder that the user named
    store: "Store"
    version: object = None  # changes whenever its content does


@dataclass(frozen=True)
class Reading:
    """SQL that reads some files: `table` is to be named t, and `index` numbers a row's file."""

    table: str
    condition: str
    index: str


class Store(ABC):
    @abstractmethod
    def one(self, file: StoredFile, arguments: str) -> str:
        """A table function. The arguments are the format, the structure and the compression."""

    @abstractmethod
    def many(self, files: dict[int, StoredFile], arguments: str) -> Reading: ...

    @abstractmethod
    def versions(self, session: Session, files: Sequence[StoredFile]) -> list[object]:
        """As they are now, and None for a file that is gone."""

    @abstractmethod
    def lake_table(self, lake: str, root: str) -> str:
        """The table function for a Delta or an Iceberg table, which `lake` names as it does."""

    def reworded(self, message: str) -> str:
        """ClickHouse's message, with the files under the names that the user knows."""
        return message


def _version(path: str) -> object:
    try:
        facts = os.stat(path)
    except OSError:
        return None
    return facts.st_dev, facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns


class Disk(Store):
    """ClickHouse takes *, ? and { in a path for a pattern, so it reads through numbered links."""

    def __init__(self, scratch: Path) -> None:
        self._links = Path(tempfile.mkdtemp(prefix="links", dir=scratch))
        self._numbers: dict[str, int] = {}
        self._seen: set[Path] = set()
        self._names: list[str] = []
        self._sets: dict[tuple[int, ...], Path] = {}
        self._lock = threading.Lock()

    def files(self, location: str, apart: Path | None) -> Iterator[StoredFile]:
        """`apart` is a folder that is no part of the export, even if it lies inside."""
        matches = [location] if os.path.lexists(location) else glob.glob(location, recursive=True)
        if not matches:
            raise Refusal(f"there is no file or folder {location}")
        fixed = location if matches == [location] else re.split(r"[*?\[]", location)[0]
        root = os.path.abspath(fixed if os.path.isdir(fixed) else os.path.dirname(fixed))
        for match in sorted(matches):
            if match == location or not is_clutter(Path(match).name):
                yield from self._walk(Path(match), root, apart, set())

    def _walk(
        self, path: Path, root: str, apart: Path | None, above: set[Path]
    ) -> Iterator[StoredFile]:
        try:
            real = path.resolve(strict=True)
            if path.is_dir():
                if real != apart and real not in above:
                    for child in sorted(path.iterdir()):
                        if not is_clutter(child.name):
                            yield from self._walk(child, root, apart, above | {real})
            elif not path.is_file():
                raise Refusal(f"{path}: a pipe cannot be read twice; save it to a file")
            elif real not in self._seen:
                path.open("rb").close()
                self._seen.add(real)
                self._numbers[os.path.abspath(path)] = len(self._names)
                (self._links / str(len(self._names))).symlink_to(real)
                self._names.append(str(path))
                yield StoredFile(
                    str(path),
                    os.path.abspath(path),
                    path.stat().st_size,
                    root,
                    self,
                    _version(str(path)),
                )
        except OSError as error:
            raise Refusal(f"{path}: {error.strerror}") from None

    def _number(self, file: StoredFile) -> int:
        return self._numbers[file.path]

    def versions(self, session: Session, files: Sequence[StoredFile]) -> list[object]:
        return [_version(file.path) for file in files]

    def lake_table(self, lake: str, root: str) -> str:
        return f"{lake}Local({literal(os.path.realpath(root))})"

    def one(self, file: StoredFile, arguments: str) -> str:
        return f"file({literal(self._links / str(self._number(file)))}, {arguments})"

    def many(self, files: dict[int, StoredFile], arguments: str) -> Reading:
        # A folder of links for each set of files, in which a file's name is its index.
        with self._lock:
            folder = self._sets.setdefault(tuple(files), self._links / f"set{len(self._sets)}")
            if not folder.exists():
                folder.mkdir()
                for index, file in files.items():
                    (folder / f"{index}.{self._number(file)}").symlink_to(file.path)
        index_of = "toUInt32(splitByChar('.', t._file)[1])"
        return Reading(f"file({literal(folder / '*')}, {arguments})", "1", index_of)

    def reworded(self, message: str) -> str:
        link = re.escape(str(self._links)) + r"/(?:set\d+/\d+\.)?(\d+)"
        return re.sub(link, lambda found: self._names[int(found[1])], message)


class Bucket(Store):
    """One location in S3 or Cloud Storage. ClickHouse finds the keys in the environment."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._scheme, rest = location[:5], location[5:]
        self._bucket, _, self._key = rest.partition("/")
        if not re.fullmatch(r"[\w.-]+", self._bucket) or re.search(r"\?.*=", rest):
            raise Refusal(
                f"a bucket is named as {self._scheme}bucket/path and nothing more; put its keys in "
                "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            )
        self._fixed = re.split(r"[*?{]", self._key)[0]
        self._is_pattern = self._fixed != self._key

    def _url(self, key: str) -> str:
        endpoint = os.environ.get("AWS_ENDPOINT_URL", "").rstrip("/")
        if not endpoint and self._scheme == "gs://":
            endpoint = "https://storage.googleapis.com"
        base = f"{endpoint}/{self._bucket}" if endpoint else f"s3://{self._bucket}"
        return literal(f"{base}/{quote(key, safe='/=*?{},')}")

    @property
    def _pattern(self) -> str:
        return self._url(self._key if self._is_pattern else self._key + "**")

    def _listing(self, session: Session) -> list[list[Any]]:
        """The path, the size and the ETag of each object."""
        try:
            return session.rows(
                f"SELECT _path, _size, _etag FROM s3({self._pattern}, One) ORDER BY 1"
            )
        except QueryError as error:
            copy = (
                ", which must be HMAC keys. If you may not have those, fetch the files with "
                "`gcloud storage cp --recursive`, and name their folder"
            )
            raise Refusal(
                f"cannot list {self._location}: {error}. Check the name, and the keys in "
                "AWS_ACCESS_KEY_ID and "
                f"AWS_SECRET_ACCESS_KEY{copy if self._scheme == 'gs://' else ''}"
            ) from None

    def versions(self, session: Session, files: Sequence[StoredFile]) -> list[object]:
        now = {path: (int(size), etag) for path, size, etag in self._listing(session)}
        return [now.get(file.path) for file in files]

    def lake_table(self, lake: str, root: str) -> str:
        return f"{lake}S3({self._url(root.partition('/')[2] + '/')})"

    def files(self, session: Session) -> Iterator[StoredFile]:
        folder = f"{self._bucket}/{self._fixed}".rstrip("/")
        found = False
        for path, size, etag in self._listing(session):
            inside = path.startswith(folder + "/")
            root = folder if inside else f"{self._bucket}/{self._fixed}".rpartition("/")[0]
            wanted = self._is_pattern or inside or path == folder
            if wanted and not any(map(is_clutter, path[len(root) + 1 :].split("/"))):
                if re.search(r"[*?{]", path):
                    raise Refusal(f"{self._scheme}{path}: rename it without *, ? and {{")
                found = True
                yield StoredFile(
                    self._scheme + path, path, int(size), root, self, (int(size), etag)
                )
        if not found:
            raise Refusal(f"there is no file at {self._location}")

    def one(self, file: StoredFile, arguments: str) -> str:
        return f"s3({self._url(file.path.partition('/')[2])}, {arguments})"

    def many(self, files: dict[int, StoredFile], arguments: str) -> Reading:
        paths = literals(file.path for file in files.values())
        index = f"transform(toString(t._path), [{paths}], {list(files)}, toUInt32(0))"
        return Reading(f"s3({self._pattern}, {arguments})", f"t._path IN ({paths})", index)


def check_unchanged(session: Session, files: Sequence[StoredFile]) -> None:
    """A source is read several times, and every pass must have seen the same bytes."""
    for store in {file.store for file in files}:
        own = [file for file in files if file.store is store]
        for file, version in zip(own, store.versions(session, own), strict=True):
            if version != file.version:
                raise MigrationError(
                    f"{file.name} was {'changed' if version else 'deleted'} while it was being "
                    "read. Wait until nothing writes to the source, and run again"
                )


def find_files(
    session: Session, scratch: Path, locations: Sequence[str], apart: Path | None
) -> list[StoredFile]:
    """Each file once, however many of the locations name it."""
    disk = Disk(scratch)
    files: dict[str, StoredFile] = {}
    for location in locations:
        in_bucket = location.startswith(BUCKET_SCHEMES)
        if "://" in location and not in_bucket:
            raise Refusal("a source is a local path, or starts with s3:// or gs://")
        for file in Bucket(location).files(session) if in_bucket else disk.files(location, apart):
            files.setdefault(file.path, file)
    return list(files.values())
