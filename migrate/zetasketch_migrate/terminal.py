"""What the command and the demo do alike as programs: options, progress, and the exit."""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Callable
from typing import TypeVar

from .base.errors import MigrationError
from .base.progress import Bars, Lines, Progress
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


def progress() -> Progress:
    if sys.stderr.isatty():
        return Bars()
    return Lines(lambda line: print(line, file=sys.stderr, flush=True))


def exit_status(work: Callable[[], int]) -> int:
    """Runs the work, and turns its failure into one message."""
    logging.getLogger("clickhouse_connect").setLevel(logging.CRITICAL)
    logging.getLogger("urllib3").setLevel(logging.CRITICAL)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = work()
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (MigrationError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Each day is whole or as it was; run again to go on.", file=sys.stderr)
        return 130
