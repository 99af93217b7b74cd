"""Small pieces of messages and reports."""

import re
import textwrap
from collections.abc import Iterable, Sequence


def plural(count: int, noun: str) -> str:
    ending = "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{ending * (count != 1)}"


def shown(text: str, widest: int = 60) -> str:
    """A user's text, fit for one line of a terminal."""
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    return text if len(text) <= widest else text[: widest - 3] + "..."


def printable(text: str) -> str:
    """With no character that a terminal would obey or cannot be sent, as a file's name may have."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def without_secrets(text: str) -> str:
    """Hides the password of any URL in a message."""
    text = re.sub(r"(://?[^/\s:@]*):\S*@", r"\1:***@", text)
    return re.sub(r"(?i)([?&]password=)\S+", r"\1***", text)


def quoted(name: str) -> str:
    return f"'{shown(name)}'"


def listed(items: Iterable[str], most: int = 12) -> str:
    every = list(items)
    rest = [f"and {len(every) - most:,} more"] if len(every) > most else []
    return ", ".join(every[:most] + rest)


def named(names: Iterable[str]) -> str:
    return listed(map(quoted, names), most=40)


def indented(lines: Sequence[str], total: int = 0, most: int = 10) -> str:
    """The first of `total` lines, each after a line break."""
    rest = max(total, len(lines)) - len(lines[:most])
    return "".join(f"\n  {line}" for line in [*lines[:most], *[f"and {rest:,} more"] * (rest > 0)])


def wrapped(text: str, first: str = "", later: str = "") -> list[str]:
    """A paragraph's lines, the `first` and the `later` ones after these beginnings."""
    return textwrap.wrap(
        text,
        100,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )


def aligned(rows: Sequence[Sequence[str]], labels: int = 1) -> list[str]:
    """Rows in columns. The first `labels` columns are text, and the others numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if at < labels else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
