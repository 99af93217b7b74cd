"""What a source leaves open, so that only a plan may decide it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..base.words import quoted
from ..clickhouse.sql import literal
from ..clickhouse.types import STRING
from ..model.layout import Layout
from ..model.plan import Plan
from ..source.base import FILE, ROW, Source, raw
from .casts import is_day
from .profile import HAS_DIGIT, LIKE_DATE, LIKE_NUMBER, SERIAL, Profile

_MOST_PLACES = 10  # each takes a reading of the source
_IS_PLAIN_NUMBER = "match(text, " + literal(r"^-?\d+(\.\d*[1-9])?$") + ")"
_DATE_IN_NAME = re.compile(r"(?<![\dA-Za-z])20\d\d([-/_]?)(0[1-9]|1[0-2])\1([0-2]\d|3[01])")
_ONE_PARTITION = 'in a plan, set day = "" for a table of one partition'


@dataclass(frozen=True)
class Question:
    """A choice that only a plan may make. The layout has a provisional answer."""

    column: str | None  # whose type or precision is open, or None for the day
    text: str


def _first_misfit(source: Source, name: str, fits: str) -> str:
    """Names a column's first `text` that does not fit, or else its first."""
    with source.reading():
        ((file, row, text),) = source.session.rows(
            f"SELECT {FILE}, {ROW}, substring(toString({raw(0)}), 1, 60) AS text "
            f"FROM ({source.select([name])}) WHERE text IS NOT NULL "
            f"ORDER BY toUInt8({fits}), {FILE}, {ROW} LIMIT 1"
        )
    return f"{source.place(file, row)} has {quoted(text)}"


def about_the_day(source: Source, profiles: Mapping[str, Profile]) -> Iterator[Question]:
    """For a source in which no day was found. Its table would be replaced whole by each export."""
    for name, found in profiles.items():
        if found.blank:
            continue
        if LIKE_DATE in found.holds:
            odd = _first_misfit(source, name, is_day("text", STRING))
            yield Question(
                None,
                f"{quoted(name)} looks like a day, but {odd}, which is neither a date as "
                "YYYY-MM-DD nor among times as YYYY-MM-DD hh:mm:ss. Write it so; or, "
                f'{_ONE_PARTITION}, or give the column the type "Date32" to list the other values',
            )
        elif SERIAL in found.holds and re.search(r"(?i)da(y|te)|^dte?$", name):
            yield Question(
                None,
                f"{quoted(name)} may be a spreadsheet's day numbers: "
                f"{_first_misfit(source, name, '0')}. Save it with its dates as YYYY-MM-DD; or, "
                f"{_ONE_PARTITION}",
            )
    for name in filter(_DATE_IN_NAME.search, source.file_names):
        yield Question(
            None,
            f"no column holds a day, but the path {name} does. Put each day's files in a folder "
            f"named as dt=2026-03-01; or, {_ONE_PARTITION}",
        )


def about_numbers(
    source: Source, plan: Plan, layout: Layout, profiles: Mapping[str, Profile]
) -> Iterator[Question]:
    """A metric that became text could never be summed, and a table keeps its types."""
    names = [
        column.name
        for column in layout.values
        if column.type == STRING
        and not (column.blank or plan.pin(column.name).type)
        and profiles[column.name].holds >= {LIKE_NUMBER, HAS_DIGIT}
    ]
    for at, name in enumerate(names):
        odd = _first_misfit(source, name, _IS_PLAIN_NUMBER) if at < _MOST_PLACES else "not all are"
        yield Question(
            name,
            f"{quoted(name)} looks like numbers, but {odd}. Write each as 1200.5, and leave a "
            f'missing one empty; or, in a plan, set the column\'s type to "Nullable(String)" to '
            'keep the text, or to "Nullable(Decimal(38, 9))" if 1.5 and 1.50 are one number',
        )
