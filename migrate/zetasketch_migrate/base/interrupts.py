"""Ends a command promptly on a signal, whatever its threads are waiting for."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

STATUS = 130
MESSAGE = "Interrupted. Each day is whole or as it was; run again to go on."
SECONDS_TO_TIDY_UP = 2.5

Action = Callable[[], object]

_cancellations: list[Action] = []
_last_actions: list[Action] = []


@contextmanager
def _listed(actions: list[Action], action: Action) -> Iterator[None]:
    actions.append(action)
    try:
        yield
    finally:
        actions.remove(action)


def cancelling_with(action: Action) -> AbstractContextManager[None]:
    """Meanwhile, a signal calls the action, in another thread, to stop work that is under way."""
    return _listed(_cancellations, action)


def ending_with(action: Action) -> AbstractContextManager[None]:
    """Meanwhile, the action is called if the process must end with no time to unwind."""
    return _listed(_last_actions, action)


def _call(actions: list[Action]) -> None:
    for action in list(actions):
        with suppress(Exception):
            action()


def cancel_work() -> None:
    threading.Thread(target=_call, args=[_cancellations], daemon=True).start()


class _Interrupted(KeyboardInterrupt):
    """Python would end with a signal after a plain one, even a handled one, from inside exec()."""


class Interruption:
    """The first signal raises KeyboardInterrupt. If tidying up then takes too long, as when a
    server stalls, the process just ends. That is as safe as a kill, which every step survives."""

    def __init__(self) -> None:
        self.has_come = False
        self._is_told = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._handle)

    def _handle(self, *_: object) -> None:
        if not self.has_come:
            self.has_come = True
            deadline = threading.Timer(SECONDS_TO_TIDY_UP, self._end)
            deadline.daemon = True
            deadline.start()
            cancel_work()
            raise _Interrupted

    def tell(self) -> None:
        if not self._is_told:
            self._is_told = True
            print(MESSAGE, file=sys.stderr, flush=True)

    def _end(self) -> None:
        _call([*_last_actions, self.tell])
        os._exit(STATUS)
