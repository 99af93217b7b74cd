"""Compares the view with the source, value for value, and sums both up by month."""

from dataclasses import dataclass
from decimal import Decimal

from ..base.errors import QueryError
from ..base.words import quoted
from ..model.days import Day, Selection, month_text
from ..model.layout import Layout
from ..scan.checksums import Checksum, added, checksum_table, difference, summed
from ..scan.scan import Scan
from ..target.shards import Shards
from .findings import Findings
from .readers import Reader
from .users import ALL_MONTHS, Users, count_users

_ZERO = Decimal(0)


@dataclass(frozen=True)
class Period:
    """Pairs are the source's figure, and then ClickHouse's."""

    name: str
    rows: tuple[int, int]
    sums: dict[str, tuple[Decimal, Decimal]]
    users: dict[str, Users]
    agrees: bool


def compare_rows(
    shards: Shards,
    layout: Layout,
    reader: Reader,
    expected: dict[Day, Checksum],
    days: Selection,
    fed: Selection,
    findings: Findings,
) -> dict[Day, Checksum]:
    """Returns the view's checksums. A day of `fed` may get its first event meanwhile."""
    shown: dict[Day, Checksum] = {}
    with reader.reading(shards.name, findings):
        shown = added(
            checksum_table(session, table, layout, days, with_sums=True)
            for session, table in reader.tables(shards.name)
        )
        shown = {day: own for day, own in shown.items() if day in expected or day not in fed}
        wrong = {
            day: difference(layout, ours, theirs)
            for day in expected.keys() | shown.keys()
            if (ours := expected.get(day, Checksum())) != (theirs := shown.get(day, Checksum()))
        }
        stored = added(shards.checksums(layout, Selection.of(wrong)))
        for day, text in wrong.items():
            if stored.get(day, Checksum()) == expected.get(day, Checksum()):
                text += f". The history is right, but {reader.label(shards.name)} is not; run again"
            findings.differ(day, text)
    return shown


def periods(
    shards: Shards, scan: Scan, reader: Reader, shown: dict[Day, Checksum], findings: Findings
) -> list[Period]:
    """The months, and then all of them together."""
    context, layout, wrong = shards.context, scan.layout, findings.wrong_days
    source = {day: found.checksum for day, found in scan.days.items()}
    days = source.keys() | shown.keys()
    users = {}
    with context.progress.step("Counting users by month") as watch:
        for column in layout.sketches:
            try:
                tables = reader.tables(shards.name)
                users[column.name] = count_users(context, scan, tables, column, Selection.of(days))
            except QueryError:
                if not findings.differences:  # otherwise a state may be one that no count takes
                    raise
            watch(len(users) / len(layout.sketches))

    scan.rows.source.check_unchanged()

    found = []
    for month in [*sorted({day // 100 for day in days}), ALL_MONTHS]:
        name = "all" if month == ALL_MONTHS else month_text(month)
        ours, theirs = (
            sum((own for day, own in side.items() if month in (day // 100, ALL_MONTHS)), Checksum())
            for side in (source, shown)
        )
        counts = {column: by_month.get(month, Users()) for column, by_month in users.items()}
        days_agree = not any(month in (day // 100, ALL_MONTHS) for day in wrong)
        unequal = [column for column, own in counts.items() if own.source != own.stored]
        for column_name in unequal if days_agree else ():
            findings.differ(None, f"another number of users in {quoted(column_name)} for {name}")
        sums = {
            own.name: (ours.sums.get(own.name, _ZERO), theirs.sums.get(own.name, _ZERO))
            for own in summed(layout)
        }
        found.append(
            Period(name, (ours.rows, theirs.rows), sums, counts, days_agree and not unequal)
        )
    return found
