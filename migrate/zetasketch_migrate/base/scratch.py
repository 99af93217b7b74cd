"""A run's temporary folder."""

import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from .errors import MigrationError
from .interrupts import ending_with

PREFIX = "zetasketch-migrate-"
LOCK = "in-use"


def _remove_abandoned() -> None:
    """A killed run leaves its folder behind, but not its lock on it."""
    for lock in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{LOCK}"):
        with suppress(OSError), lock.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if lock.stat().st_uid == os.getuid():
                shutil.rmtree(lock.parent)


def disk_is_full(folder: Path) -> MigrationError:
    remedy = (
        ", or set TMPDIR to a folder with more" if folder == Path(tempfile.gettempdir()) else ""
    )
    return MigrationError(f"there is no space left in {folder}; make room{remedy}")


@contextmanager
def _naming_a_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        raise disk_is_full(Path(tempfile.gettempdir())) from None


@contextmanager
def scratch_folder() -> Iterator[Path]:
    _remove_abandoned()
    with _naming_a_full_disk():
        folder = Path(tempfile.mkdtemp(prefix=PREFIX)).resolve()
        remove = partial(shutil.rmtree, folder, ignore_errors=True)
        with ending_with(remove), ExitStack() as stack:
            stack.callback(remove)  # again, since a signal may cut the first time short
            stack.callback(remove)
            # The lock gets its name only once it is held, or another run could take it first.
            fcntl.flock(stack.enter_context((folder / "lock").open("w")), fcntl.LOCK_EX)
            (folder / "lock").rename(folder / LOCK)
            yield folder
