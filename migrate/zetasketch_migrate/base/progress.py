"""Shows long work and the time left: as a bar on a terminal, and as plain lines in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from typing import Protocol

Watch = Callable[[float], None]  # is told the share of the work that is done


class Progress(Protocol):
    def step(self, title: str) -> AbstractContextManager[Watch]: ...


class Lines:
    """A line when a step begins, and then one every `interval` seconds."""

    def __init__(self, write: Callable[[str], object], interval: float = 10) -> None:
        self._write = write
        self._interval = interval

    @contextmanager
    def step(self, title: str) -> Iterator[Watch]:
        self._write(title)
        start = last = time.monotonic()

        def watch(share: float) -> None:
            nonlocal last
            if 0 < share < 1 and time.monotonic() - last >= self._interval:
                last = time.monotonic()
                left = timedelta(seconds=round((last - start) * (1 - share) / share))
                self._write(f"{title}: {share:.0%}, {left} left")

        yield watch


class Bars:
    @contextmanager
    def step(self, title: str) -> Iterator[Watch]:
        from rich import console, progress  # only a terminal pays for the import

        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
            console=console.Console(stderr=True),
            transient=True,
        ) as bars:
            task = bars.add_task(title, total=None)
            yield lambda share: bars.update(task, total=1, completed=share)
