"""Looks at a whole source to learn what its columns hold.

The columns are stacked into one, so the query has each test once, however many they are.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..base.progress import Watch
from ..clickhouse.sql import literal
from ..clickhouse.types import STRING, Scalar, any_inside
from ..source.base import Field, Source, raw
from ..source.limits import VALUE_BYTES
from .casts import GUESSES, convert, is_day

FIRST_ROWS = 200
SAMPLE_SIZE = 64
_DAMAGED = 2  # of zetasketch_fault

# What may hold for every value of a column, beside surviving as one of GUESSES.
DAY = "is a day"
NO_PADDING = "has no zero at the end of its fraction"
POINTED = "has a fraction, and no more of it than it needs"
SAME_SCALE = "has as many decimals as the others"
CLOCK = "is a time of day, with no date"
SERIAL = "is a number that a spreadsheet could show as a date"
# For most of them.
LIKE_DATE = "looks like a date, in any spelling"
LIKE_NUMBER = "looks like a number, in any spelling"
# And for any.
HAS_DIGIT = "has a digit"

_DATE_SPELLINGS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?",
    r"(\d\d?[- ])?(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\w*[- ](\d\d?,? )?\d{2,4}",
)
_NUMBER = r"\pN{1,30}([,.' \x{a0}\x{202f}]\pN{3})*([.,]\pN+)?([eE][-+]\d+)?"
_LIKE_NUMBER = rf"^\s*[-+(−]?[$€£]? ?{_NUMBER} ?[%€)-]?\s*$"
_NO_VALUE = r"^\s*(?i:#?n/?a|null|none|nan|-|\\N|)\s*$"

_DECIMALS = "if(position(text, '.') > 0, length(text) - position(text, '.'), 0)"
_OF_EVERY_VALUE = {
    **{name: str(convert("text", STRING, kind).survives) for name, kind in GUESSES.items()},
    DAY: is_day("text", STRING),
    CLOCK: "toInt64OrNull(text) BETWEEN 0 AND 86399",
    NO_PADDING: "NOT match(text, '[.][0-9]*0$')",
    POINTED: "match(text, '[.](0|[0-9]*[1-9])$|[a-zA-Z]')",
    SERIAL: "toInt64OrZero(text) BETWEEN 36526 AND 54789",  # the years 2000 to 2049
}
_OF_NUMBERS = (NO_PADDING, POINTED, SAME_SCALE, LIKE_NUMBER, SERIAL, LIKE_DATE, HAS_DIGIT)


@dataclass
class Profile:
    blank: bool = True
    holds: set[str] = field(default_factory=set)
    sketches: Counter[tuple[int, str]] = field(default_factory=Counter)  # of a sample of values
    is_sketch: bool = False
    why_no_sketch: str = ""

    @property
    def has_one_spelling(self) -> bool:
        """Otherwise 1.1 and 1.10 may be two versions, and not one number."""
        return bool(self.holds & {NO_PADDING, POINTED, SAME_SCALE})


def _tests(source_field: Field) -> set[str]:
    """Those that could hold, by the field's type."""
    kind = source_field.type
    if not isinstance(kind, Scalar):
        return set()
    tests = set(source_field.guessable)
    if kind.is_integer or kind == STRING:
        tests.add(DAY)
    if kind.is_time:
        tests.add(CLOCK)
    return tests.union(_OF_NUMBERS) if "NUMERIC" in source_field.guessable else tests


def _as_text(source_field: Field, value: str, tests: set[str]) -> str:
    """A value of which only its presence matters stands as any text."""
    kind = source_field.type
    if kind == STRING:
        return value
    if isinstance(kind, Scalar) and tests:
        return f"toString(toInt64({value}))" if kind.is_time else f"toString({value})"
    return f"if({any_inside(kind, value, lambda _, inner: f'{inner} IS NOT NULL')}, '1', NULL)"


def _aggregate(test: str, is_open: str) -> str:
    """SQL for whether a test holds. It is computed only in the columns where it `is_open`."""

    def own(sql: str) -> str:
        return f"if({is_open}, {sql}, NULL)"

    if test == SAME_SCALE:
        return f"min({own(_DECIMALS)}) = max({own(_DECIMALS)})"
    if test == LIKE_DATE:
        date = literal(rf"^\s*({'|'.join(_DATE_SPELLINGS)})(\b|T)")
        return f"avg({own(f'match(text, {date})')}) >= 0.5"
    if test == LIKE_NUMBER:
        # A word for no value has no say, and a leading zero marks a column of codes.
        votes = f"if(match(text, {literal(_NO_VALUE)}), NULL, match(text, {literal(_LIKE_NUMBER)}))"
        is_code = "match(text, '^0[0-9]')"
        return f"avg({own(votes)}) > 0.5 AND NOT max({own(is_code)})"
    if test == HAS_DIGIT:
        return r"max(match(text, '\\pN'))"
    return f"min({own(_OF_EVERY_VALUE[test])})"


def _look(
    source: Source, profiles: dict[str, Profile], names: Sequence[str], rest: str, watch: Watch
) -> None:
    """Updates the profiles of those columns from the rows that `rest` leaves."""
    fields = [source.fields[name] for name in names]
    tests = sorted(set().union(*(profiles[name].holds for name in names)))
    texts = [_as_text(own, raw(at), profiles[own.name].holds) for at, own in enumerate(fields)]

    def among(chosen: list[bool]) -> str:
        return f"{list(map(int, chosen))}[at] = 1"

    passed = [
        f"ifNull({_aggregate(test, among([test in profiles[name].holds for name in names]))}, 1)"
        for test in tests
    ]
    is_text = among([own.type == STRING for own in fields])
    stacked = (
        f"SELECT at, text FROM (SELECT CAST([{', '.join(texts)}], 'Array(Nullable(String))') "
        f"AS texts FROM ({source.select(names)}) {rest}) "
        "ARRAY JOIN texts AS text, arrayEnumerate(texts) AS at"
    )
    audit = "zetasketch_audit(20, value)"
    # Otherwise, ClickHouse would compute a test in every column.
    found = source.session.using({"short_circuit_function_evaluation": "force_enable"}).rows(
        "SELECT at, any(filled), any(passed), groupArray(("
        f"{audit}.precision, {audit}.value_type, {audit}.error, toUInt8(zetasketch_fault(value)))) "
        "FROM (SELECT at, max(ifNull(text != '', 0)) AS filled, "
        f"[{', '.join([*passed, '1'])}] AS passed, groupArraySampleIf({SAMPLE_SIZE}, 1)("
        f"ifNull(text, ''), {is_text} AND length(text) BETWEEN 1 AND {VALUE_BYTES}) "
        f"AS sample FROM ({stacked}) GROUP BY at) "
        "LEFT ARRAY JOIN sample AS value GROUP BY at ORDER BY at",
        watch,
    )
    for name, (_, filled, results, audits) in zip(names, found, strict=bool(found)):
        profile = profiles[name]
        profile.blank = not filled
        profile.holds &= {test for test, holds in zip(tests, results, strict=False) if holds}
        profile.sketches = Counter((p, kind) for p, kind, error, _ in audits if p and not error)
        is_damaged = any(fault == _DAMAGED for *_, fault in audits)
        profile.is_sketch = bool(profile.sketches) or is_damaged
        profile.why_no_sketch = audits[0][2]


def profile(source: Source, watch: Watch) -> dict[str, Profile]:
    """The first rows rule out most guesses, and show most sketch columns, which are the heavy ones.
    Only what is left needs all rows."""
    profiles = {name: Profile(holds=_tests(own)) for name, own in source.columns.items()}
    with source.reading():
        _look(source, profiles, list(profiles), f"LIMIT {FIRST_ROWS}", lambda _: None)
        open_ones = []
        for name, found in profiles.items():
            if LIKE_NUMBER in found.holds:
                found.holds.add(HAS_DIGIT)  # a later row may have the first
            is_open = found.holds or found.blank or source.fields[name].type == STRING
            open_ones += [name] if is_open and not found.is_sketch else []
        if open_ones:
            _look(source, profiles, open_ones, "", watch)
    return profiles
