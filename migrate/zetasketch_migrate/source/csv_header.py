"""The delimiter and the column names of CSV files, from their first lines."""

import csv
import re
from collections.abc import Sequence

from ..base.errors import Refusal
from ..base.words import named
from ..clickhouse.session import Session
from ..clickhouse.sql import literals
from ..model.plan import CsvOptions
from .files import ExportFile

DELIMITERS = ",\t|;^~\x01"

csv.field_size_limit(2**30)


def first_lines(session: Session, file: ExportFile, count: int) -> list[str]:
    text = session.fetch(
        f"SELECT line FROM {file.table('LineAsString', 'line String')} LIMIT {count} "
        f"SETTINGS max_block_size = {count}, max_threads = 1, input_format_parallel_parsing = 0",
        "LineAsString",
    )
    return re.split(r"\r\n?|\n", text.decode("utf-8-sig", errors="replace"))[:count]


def find_delimiter(lines: Sequence[str]) -> str:
    try:
        return csv.Sniffer().sniff("\n".join(filter(str.strip, lines)), DELIMITERS).delimiter
    except csv.Error:
        return ","


def first_record(lines: Sequence[str], delimiter: str) -> tuple[int, list[str]]:
    """The first line that is not blank: its number from 0, and its fields."""
    for number, line in enumerate(lines):
        if line.strip(" "):
            return number, next(csv.reader([line], delimiter=delimiter))
    return 0, [""]


def starts_with_header(session: Session, lines: Sequence[str], delimiter: str) -> bool:
    """Not if a field of the first line is empty, a number or a date, or starts as sketches do."""
    _, first = first_record(lines, delimiter)
    if all(line.endswith(delimiter) for line in lines if line):
        first = first[:-1]
    if any(re.fullmatch(r"|(?i:null)|[-+.]?\d[-+\d.:/T ]*", cell.strip()) for cell in first):
        return False
    cells = {cell for record in csv.reader(lines, delimiter=delimiter) for cell in record}
    starts = session.rows(
        f"SELECT DISTINCT substring(cell, 1, 4) FROM (SELECT arrayJoin([{literals(cells)}]) "
        f"AS cell)"
        " WHERE zetasketch_audit(20, cell).precision > 0"
    )
    return not any(cell.startswith(start) for cell in first for (start,) in starts)


def column_names(file: ExportFile, cells: Sequence[str], options: CsvOptions) -> list[str]:
    """The last name is '' if every line ends in the delimiter."""
    if not options.header:
        return list(options.names or (f"c{place}" for place in range(1, len(cells) + 1)))
    names = [cell.strip() for cell in cells]
    if not all(names[:-1]) or len(set(names)) < len(names) or "\ufffd" in "".join(names):
        raise Refusal(
            f"{file.stored.name}: the header {named(names)} must give each column a name of its "
            "own, in UTF-8; mend it, or pass --no-header if it is a row"
        )
    return names
