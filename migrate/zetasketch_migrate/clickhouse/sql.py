"""Quoting. Every name and text of a user's enters SQL through this file."""

import re
from collections.abc import Iterable, Mapping

Settings = Mapping[str, int | str]


def _quoted(text: str, quote: str) -> str:
    def escaped(found: re.Match[str]) -> str:
        if found[0] in (quote, "\\"):
            return "\\" + found[0]
        return f"\\x{found[0].encode(errors='surrogateescape')[0]:02x}"

    return quote + re.sub(f"[{quote}\\\\\\x00-\\x1f\\udc80-\\udcff]", escaped, text) + quote


def literal(value: object) -> str:
    return _quoted(str(value), "'")


def identifier(name: str) -> str:
    return _quoted(name, "`")


def literals(values: Iterable[object]) -> str:
    return ", ".join(map(literal, values))


def identifiers(names: Iterable[str]) -> str:
    return ", ".join(map(identifier, names))


def qualified(database: str, table: str) -> str:
    return f"{identifier(database)}.{identifier(table)}"


def assignments(settings: Settings) -> str:
    return ", ".join(
        f"{name} = {value if isinstance(value, int) else literal(value)}"
        for name, value in settings.items()
    )
