"""What the command and the demo do alike as programs: options, progress, and the exit."""

import argparse
import logging
import os
import sys
from collections.abc import Callable, Iterable
from typing import NoReturn, TypeVar

from .base.errors import MigrationError
from .base.interrupts import STATUS, Interruption
from .base.progress import Bars, Lines, Progress
from .base.words import printable, without_secrets
from .model.plan import parse_delimiter

T = TypeVar("T")


def option(parse: Callable[[str], T], expected: str) -> Callable[[str], T]:
    def parsed(text: str) -> T:
        try:
            return parse(text)
        except ValueError:
            raise argparse.ArgumentTypeError(f"expected {expected}") from None

    return parsed


def add_csv_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("CSV, if what is found from the files is wrong")
    group.add_argument(
        "--delimiter", type=option(parse_delimiter, "one character, or 'tab'"), metavar="C"
    )
    group.add_argument(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether each file starts with the names of the columns",
    )
    group.add_argument(
        "--names",
        type=lambda text: tuple(name.strip() for name in text.split(",")),
        metavar="A,B,...",
        help="the names of the columns, for files with no header (default: c1, c2, ...)",
    )


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(without_secrets(printable(message)))


def show(lines: Iterable[str]) -> None:
    print(printable("\n".join(lines)))


def progress() -> Progress:
    if sys.stderr.isatty():
        return Bars()
    return Lines(lambda line: print(line, file=sys.stderr, flush=True))


def exit_status(work: Callable[[], int]) -> int:
    """Runs the work, and turns its failure into one message."""
    logging.getLogger("clickhouse_connect").setLevel(logging.CRITICAL)
    logging.getLogger("urllib3").setLevel(logging.CRITICAL)
    interruption = Interruption()
    try:
        status = work()
        sys.stdout.flush()
        return status
    except BaseException as error:
        # A library may have turned the interruption into an error of its own.
        if interruption.has_come:
            interruption.tell()
            return STATUS
        if isinstance(error, BrokenPipeError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        elif isinstance(error, MigrationError | OSError):
            print(f"error: {without_secrets(printable(str(error)))}", file=sys.stderr)
        else:
            raise
        return 1
