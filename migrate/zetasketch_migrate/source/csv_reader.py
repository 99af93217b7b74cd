"""CSV. Every field is read as its exact text, and only an empty unquoted one is NULL."""

import re
import uuid
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..base.errors import QueryError, Refusal
from ..base.progress import Watch
from ..base.words import plural
from ..clickhouse.session import Session
from ..clickhouse.sql import Settings, literal
from ..clickhouse.types import STRING
from ..model.plan import CsvOptions
from . import csv_header, limits
from .base import FILE, ROW, Field
from .files import ExportFile, for_each, locating
from .reader import ANY_TYPE, Reader, check_same_names, read

SETTINGS: Settings = {
    "input_format_csv_detect_header": 0,
    "input_format_csv_trim_whitespaces": 0,
    "input_format_csv_allow_whitespace_or_tab_as_delimiter": 1,  # or spaces are skipped anyway
    "input_format_csv_allow_cr_end_of_line": 1,
    "format_csv_allow_single_quotes": 0,
    "format_csv_null_representation": "",
    "input_format_csv_empty_as_default": 0,
    "input_format_null_as_default": 0,
    # Lines of any length are read, so that blank ones can be skipped and the others named.
    "input_format_csv_allow_variable_number_of_columns": 1,
}

# The value of a field that its line does not have. No export holds it.
_ABSENT = literal(uuid.uuid4().hex)
_MARK = literal("\ufeff")
_LINES_SEEN = 20


def _structure(order: Sequence[int]) -> str:
    """A file's columns, under their numbers in the first file, and one more for long lines."""
    names = [*(f"c{number}" for number in order), "beyond"]
    return ", ".join(f"{name} Nullable(String) DEFAULT {_ABSENT}" for name in names)


class CsvReader(Reader):
    input_format = "CSV"
    unit = "line"

    def __init__(
        self, session: Session, files: Sequence[ExportFile], options: CsvOptions, watch: Watch
    ) -> None:
        self.files = files
        starts = for_each(files, lambda file: csv_header.first_lines(session, file, _LINES_SEEN))
        sampled, sample = max(zip(files, starts, strict=True), key=lambda own: len(own[1]))
        self._delimiter = options.delimiter or csv_header.find_delimiter(sample)
        self.session = session.using({**SETTINGS, "format_csv_delimiter": self._delimiter})
        if options.header is None:
            found = csv_header.starts_with_header(session, sampled, sample, self._delimiter)
            options = replace(options, header=found and not options.names)
        if not options.header:
            self.remedy_for_first_row = "If line 1 is a header, pass --header."

        numbers, records = zip(
            *(csv_header.records(lines, self._delimiter)[0] for lines in starts), strict=True
        )
        headers = [
            csv_header.column_names(file, record, options)
            for file, record in zip(files, records, strict=True)
        ]
        check_same_names(files, headers, ". If a header is misjudged, pass --header or --no-header")
        names = headers[0]
        self._orders = {
            file.index: [names.index(name) for name in header]
            for file, header in zip(files, headers, strict=True)
        }
        self.structures = {index: _structure(order) for index, order in self._orders.items()}
        self._header_rows = (
            {file.index: number for file, number in zip(files, numbers, strict=True)}
            if options.header
            else {}
        )
        self._header = names if options.header else []
        self._width = len(names)
        self._last_is_unnamed = not names[-1]

        values = [f"t.c{number}" for number in range(self._width)]
        if self._width == 1:
            values[0] = f"nullIf({values[0]}, {_ABSENT})"
        if not options.header:
            values[0] = _without_byte_order_mark(values[0])
        for column, places in self._check_lines(watch).items():
            values[column] = f"if(({FILE}, {ROW}) IN ({places}), NULL, {values[column]})"
        given = (
            {cell.strip() for cell in records[0]} if options.header else set(options.names or ())
        )
        self.fields = [
            Field(name, STRING, value, ANY_TYPE, has_own_name=name in given)
            for name, value in zip(names, values, strict=True)
            if name
        ]

    @property
    def _cells(self) -> str:
        """SQL for the array of a line's fields, in the order of the first file, and one more."""
        return f"[{''.join(f't.c{number}, ' for number in range(self._width))}t.beyond]"

    def _by_position(self, position: int) -> str:
        """SQL for the field at that place of its line, whatever the order of its file's columns."""
        by_column: dict[int, list[int]] = {}
        for index, order in self._orders.items():
            by_column.setdefault(order[position], []).append(index)
        usual, *others = by_column
        value = f"t.c{usual}"
        for column in others:
            value = f"if(has({by_column[column]}, {FILE}), t.c{column}, {value})"
        return value

    def row_filter(self) -> str:
        """Neither a header nor a blank line. In a file of one column, a blank line is a NULL."""
        late = {index: number for index, number in self._header_rows.items() if number}
        header_row = f"transform({FILE}, {list(late)}, {list(late.values())}, 0)" if late else "0"
        conditions = [f"{ROW} > {header_row}"] if self._header_rows else ["1"]
        if self._width > 1:
            blank = f"ifNull(trimBoth({self._by_position(0)}) IN ('', {_MARK}, {_ABSENT}), 1)"
            conditions.append(f"NOT ({blank} AND ifNull({self._by_position(1)} = {_ABSENT}, 0))")
            # Spreadsheets write rows of nothing but delimiters below their data.
            filled = " OR ".join(f"isNotNull(t.c{number})" for number in range(self._width))
            conditions.append(f"({filled} OR ifNull(t.beyond != {_ABSENT}, 0))")
        return " AND ".join(conditions)

    def _shapes(self, watch: Watch, files: Sequence[ExportFile]) -> list[list[Any]]:
        """For each file: its first line of another width, its first repeated header, the length
        of its longest line, and the number, the emptiness and the line breaks of its last field."""
        width = f"greatest(length(cells) - countEqual(cells, {_ABSENT}), 1)"
        if self._last_is_unnamed:
            width += f" + ifNull(last NOT IN ('', {_ABSENT}), 0)"
        names = [(at, name) for at, name in enumerate(self._header) if name][1:][-3:]
        is_header = " AND ".join(
            f"trimBoth(cells[{at + 1}]) = {literal(name)}" for at, name in names
        )
        columns = f"{self._cells} AS cells, {self._by_position(-1)} AS last, "
        return limits.with_little_memory(self.session).rows(
            f"SELECT {FILE}, minIf(({ROW}, {width}), {width} != {self._width}), "
            f"countIf({width} != {self._width}), minIf({ROW}, ifNull({is_header or 0}, 0)), "
            f"max(byteSize(cells)), max({ROW}), argMax(ifNull(last = '', 0), {ROW}), "
            f"argMax(ifNull(position(last, '\\n') > 0, 0), {ROW}) "
            f"FROM ({self.select(columns, files)}) GROUP BY {FILE} ORDER BY {FILE}",
            watch,
        )

    def _check_quotes(self) -> None:
        """For files that ClickHouse cannot parse, since that is a cause that it does not name."""
        structures = {file.index: "line String" for file in self.files}
        lines = read("LineAsString", structures, "t.line AS line, ", self.files)
        escaped = literal(rf'\\"[^"{re.escape(self._delimiter)}\r]')
        for file, row in self.session.rows(
            f"SELECT {FILE}, {ROW} FROM ({lines}) WHERE match(line, {escaped}) ORDER BY ALL LIMIT 1"
        ):
            raise Refusal(
                f"{self.place(file, row)} escapes a quote with a backslash, where CSV doubles it; "
                """write "" in the place of \\", as Spark does with the option escape = '"'"""
            )

    def _check_lines(self, watch: Watch) -> dict[int, str]:
        """Refuses lines of another width and open quotes, which ClickHouse would let pass.

        Returns, by column, the places of NULLs that ClickHouse reads as '': those that end a file.
        """
        try:
            found = locating(self.files, partial(self._shapes, watch))
        except QueryError as error:
            if error.name in ("CANNOT_PARSE_INPUT_ASSERTION_FAILED", "INCORRECT_DATA"):
                self._check_quotes()
            raise
        files = {file.index: file for file in self.files}
        nulls: dict[int, list[tuple[int, int]]] = {}
        for index, (row, found_width), wrong, header_row, longest, *end in found:
            last_row, ends_empty, spans_lines = end
            if int(longest) > limits.LINE_BYTES:
                raise limits.long_line(files[index].stored.name)
            if header_row:
                raise Refusal(
                    f"{self.place(index, header_row)} is the header again, as when files are "
                    "joined; delete it, or name the files themselves"
                )
            file = files[index]
            quotes, ends_in_delimiter = self._ending(file) if ends_empty or spans_lines else (0, 0)
            if spans_lines and quotes % 2:
                raise Refusal(
                    f"{self.place(index, last_row)}: a quote is never closed, and would "
                    "swallow the lines after it; close it, or export the file again"
                )
            if wrong:
                fields = (
                    plural(found_width, "field") if found_width < self._width else "more fields"
                )
                raise Refusal(
                    f"{self.place(index, row)}: {fields} where the first line has "
                    f"{self._width}, with {self._delimiter!r} as the --delimiter; delete any title "
                    "or note, and quote the values that hold the delimiter"
                )
            if ends_in_delimiter:
                nulls.setdefault(self._orders[index][-1], []).append((index, last_row))
        return {column: ", ".join(map(str, places)) for column, places in nulls.items()}

    def _ending(self, file: ExportFile) -> list[int]:
        """How many quotes a file has, and whether its last line ends in the delimiter."""
        lines = read("LineAsString", {file.index: "line String"}, "t.line AS line, ", [file])
        return self.session.rows(
            "SELECT sum(countSubstrings(line, '\"')), "
            f"argMax(endsWith(line, {literal(self._delimiter)}), {ROW}) FROM ({lines})"
        )[0]


def _without_byte_order_mark(value: str) -> str:
    """The mark hides the quotes of a file's first field from ClickHouse too."""
    rest = f"""replaceRegexpOne(substring({value}, 4), '^"(.*)"$', '\\\\1')"""
    return f"if({ROW} = 0 AND startsWith({value}, {_MARK}), nullIf({rest}, ''), {value})"
