"""What every command works with: a temporary folder, the embedded engine, and the targets."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from ..base.errors import Refusal
from ..base.progress import Progress
from ..base.scratch import scratch_folder
from .embedded import Embedded, embedded
from .server import FORM, Address, server
from .session import Session
from .types import ALL_DATES, Dates

# What ClickHouse writes into a new folder before its `metadata`.
_FIRST_FILES = {
    "status",
    "tmp",
    "store",
    "data",
    "user_defined",
    "preprocessed_configs",
    "lost+found",
}


@dataclass(frozen=True)
class Target:
    session: Session
    database: str
    label: str
    folder: Path | None = None

    @cached_property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.session.value("SELECT version()"))))

    @cached_property
    def dates(self) -> Dates:
        """Older servers show any date beyond theirs as their first or last."""
        shows_all = self.session.value(
            "SELECT min(toString(toDate32(day)) = day AND "
            "startsWith(toString(toDateTime64(day, 6, 'UTC')), day)) "
            "FROM (SELECT arrayJoin(['0001-01-01', '9999-12-31']) AS day)"
        )
        return ALL_DATES if shows_all else (date(1900, 1, 1), date(2299, 12, 31))


@dataclass(frozen=True)
class Context:
    scratch: Path
    local: Embedded
    targets: Sequence[Target]  # one for each shard
    progress: Progress

    @property
    def target(self) -> Target:
        return self.targets[0]

    @property
    def label(self) -> str:
        return " and ".join(target.label for target in self.targets)

    @property
    def dates(self) -> Dates:
        return max(target.dates for target in self.targets)


def _database_folder(text: str) -> Path:
    if not text or re.match(r"[^/]*[@:]", text) or "?" in str(Path(text).resolve()):
        raise Refusal(f"a target is {FORM}, or a folder with no ? in its path, such as ./audience")
    folder = Path(text).resolve()
    is_new = not folder.exists() or (folder.is_dir() and set(os.listdir(folder)) <= _FIRST_FILES)
    if not is_new and not (folder / "metadata").is_dir():
        raise Refusal(f"{text} holds something other than a database; name a new folder")
    return folder


@contextmanager
def context_of_servers(servers: Sequence[Target], progress: Progress) -> Iterator[Context]:
    with scratch_folder() as scratch, embedded(scratch) as local:
        yield Context(scratch, local, servers, progress)


@contextmanager
def open_context(to: Sequence[str], progress: Progress, *, writes: bool) -> Iterator[Context]:
    """With no target, or a folder that is not there and not to be written, the target is empty."""
    with ExitStack() as stack:
        if len(to) > 1 or any("://" in text for text in to):
            servers = [
                Target(stack.enter_context(server(own)), own.database, f"{own}/{own.database}")
                for own in map(Address.parse, to)
            ]
            yield stack.enter_context(context_of_servers(servers, progress))
        else:
            folder = _database_folder(to[0]) if to else None
            is_used = folder and (writes or (folder / "metadata").is_dir())
            scratch = stack.enter_context(scratch_folder())
            local = stack.enter_context(embedded(scratch, folder if is_used else None))
            yield Context(scratch, local, [Target(local, "default", "".join(to), folder)], progress)
