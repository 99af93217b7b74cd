"""The delimiter and the column names of CSV files, from their first lines."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from ..base.errors import Refusal
from ..base.words import named
from ..clickhouse.session import Session
from ..clickhouse.sql import literals
from ..model.plan import CsvOptions
from . import limits
from .files import ExportFile

DELIMITERS = ",\t|;^~\x01"

_LONGEST_SKETCH = 34 << 20  # as hex

csv.field_size_limit(2**30)


def first_lines(session: Session, file: ExportFile, count: int) -> list[str]:
    text = limits.with_little_memory(session).fetch(
        f"SELECT line FROM {file.table('LineAsString', 'line String')} LIMIT {count} "
        f"SETTINGS max_block_size = {count}, max_threads = 1, input_format_parallel_parsing = 0",
        "LineAsString",
    )
    if max(map(len, text.splitlines()), default=0) > limits.LINE_BYTES:
        raise limits.long_line(file.stored.name)
    return re.split(r"\r\n?|\n", text.decode("utf-8-sig", errors="replace"))[:count]


def records(lines: Sequence[str], delimiter: str) -> list[tuple[int, list[str]]]:
    """Those that are not blank, each with its number from 0. A quoted field may span lines."""
    every = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter)
    found = [(at, own) for at, own in enumerate(every) if len(own) > 1 or "".join(own).strip(" ")]
    return found or [(0, [""])]


def find_delimiter(lines: Sequence[str]) -> str:
    """The one that parts the most lines into as many fields as each other, and more than one."""
    text = "".join(lines)

    def score(delimiter: str) -> float:
        widths = [len(record) for _, record in records(lines, delimiter)]
        return max(Counter(n for n in widths if n > 1).values(), default=0) / len(widths)

    return max((own for own in DELIMITERS if own in text), key=score, default=",")


def starts_with_header(
    session: Session, file: ExportFile, lines: Sequence[str], delimiter: str
) -> bool:
    """Not if a field of the first line is empty, a number or a date, or starts as sketches do."""
    every = records(lines, delimiter)
    limits.check_columns(file.stored.name, len(every[0][1]))
    cells = {cell for _, record in every for cell in record if len(cell) <= _LONGEST_SKETCH}
    starts = session.rows(
        f"SELECT DISTINCT substring(cell, 1, 4) FROM (SELECT arrayJoin([{literals([*cells, ''])}]) "
        "AS cell) WHERE trimBoth(cell) != '' AND zetasketch_fault(cell) != 1"
    )
    ends_in_delimiter = all(line.endswith(delimiter) for line in lines if line)

    def is_header(record: list[str]) -> bool:
        names = record[:-1] if ends_in_delimiter else record
        # A data frame writes its index first, with no name.
        names = names[1:] if len(names) > 1 and not names[0] else names
        return not any(
            re.fullmatch(r"|(?i:null)|[-+.]?\d[-+\d.:/T ]*", name.strip())
            or any(name.startswith(start) for (start,) in starts)
            for name in names
        )

    titles = list(takewhile(lambda own: len(own[1]) > 1 and not any(own[1][1:]), every))
    for number, record in every[len(titles) : len(titles) + 1] if titles and starts else ():
        if is_header(record):
            raise Refusal(
                f"{file.stored.name}: line {titles[0][0] + 1} is a title, and line {number + 1} "
                "the header; delete what is above that, or pass --no-header if both are rows"
            )
    return is_header(every[0][1])


def column_names(file: ExportFile, cells: Sequence[str], options: CsvOptions) -> list[str]:
    """The last name is '' if every line ends in the delimiter."""
    limits.check_columns(file.stored.name, len(cells))
    if not options.header:
        return list(options.names or (f"c{place}" for place in range(1, len(cells) + 1)))
    names = [cells[0].strip() or "c1", *(cell.strip() for cell in cells[1:])]
    if not all(names[:-1]) or len(set(names)) < len(names) or "\ufffd" in "".join(names):
        raise Refusal(
            f"{file.stored.name}: the header {named(names)} must give each column a name of its "
            "own, in UTF-8; mend it, or pass --no-header if it is a row"
        )
    return names
