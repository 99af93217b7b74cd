"""Looks at a whole source to learn what its columns hold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..base.progress import Watch
from ..clickhouse.sql import literal
from ..clickhouse.types import STRING, Scalar, any_inside
from ..source.base import Field, Source, raw
from .casts import GUESSES, convert, is_day

FIRST_ROWS = 200
SAMPLE_SIZE = 64

# What may hold for every value of a column, beside surviving as one of GUESSES.
DAY = "is a day"
NO_PADDING = "has no zero at the end of its fraction"
POINTED = "has a fraction, and no more of it than it needs"
SAME_SCALE = "has as many decimals as the others"
CLOCK = "is a time of day, with no date"
# And for most of them.
LIKE_DATE = "looks like a date, in any spelling"

_DATE_SPELLINGS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?",
    r"(\d\d?[- ])?(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\w*[- ](\d\d?,? )?\d{2,4}",
)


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


def _tests(source_field: Field, value: str) -> Iterator[tuple[str, str]]:
    """By name, aggregates that say whether a test holds."""
    kind = source_field.type
    if not isinstance(kind, Scalar):
        return
    if kind.is_integer or kind == STRING:
        yield DAY, f"min({is_day(value, kind)})"
    if kind.is_time:
        yield CLOCK, f"min(toInt64({value}) BETWEEN 0 AND 86399)"
    for name in source_field.guessable:
        yield name, f"min({convert(value, kind, GUESSES[name]).survives})"
    if "NUMERIC" in source_field.guessable:
        decimals = f"if(position({value}, '.') > 0, length({value}) - position({value}, '.'), 0)"
        yield NO_PADDING, f"min(NOT match({value}, '[.][0-9]*0$'))"
        yield POINTED, f"min(match({value}, '[.](0|[0-9]*[1-9])$|[a-zA-Z]'))"
        yield SAME_SCALE, f"min({decimals}) = max({decimals})"
        date = literal(rf"^\s*({'|'.join(_DATE_SPELLINGS)})\b")
        yield LIKE_DATE, f"avg(match({value}, {date})) >= 0.5"


def _filled(source_field: Field, value: str) -> str:
    found = any_inside(source_field.type, value, lambda _, inner: f"{inner} IS NOT NULL")
    return f"max({f'''ifNull({value} != '', 0)''' if source_field.type == STRING else found})"


def _look(
    source: Source, profiles: dict[str, Profile], names: Sequence[str], rest: str, watch: Watch
) -> None:
    """Updates the profiles of those columns from the rows that `rest` leaves."""
    aggregates = []
    tested = {}
    for at, name in enumerate(names):
        source_field, value = source.fields[name], raw(at)
        tests = {n: sql for n, sql in _tests(source_field, value) if n in profiles[name].holds}
        tested[name] = list(tests)
        sample = "emptyArrayString()"
        if source_field.type == STRING:
            sample = f"groupArraySampleIf({SAMPLE_SIZE}, 1)(ifNull({value}, ''), {value} != '')"
        passed = ", ".join(f"ifNull({sql}, 1)" for sql in tests.values())
        aggregates.append(f"({_filled(source_field, value)}, [1, {passed or 1}], {sample})")
    audit = "zetasketch_audit(20, value)"
    found = source.session.rows(
        "SELECT at, any(filled), any(passed), "
        f"groupArray(({audit}.precision, {audit}.value_type, {audit}.error)) "
        f"FROM (SELECT [{', '.join(aggregates)}] AS every "
        f"FROM (SELECT * FROM ({source.select(names)}) {rest})) "
        "ARRAY JOIN arrayEnumerate(every) AS at, every.1 AS filled, every.2 AS passed, "
        "every.3 AS sample LEFT ARRAY JOIN sample AS value GROUP BY at ORDER BY at",
        watch,
    )
    for name, (_, filled, passed, audits) in zip(names, found, strict=True):
        profile = profiles[name]
        profile.blank = not filled
        profile.holds = {
            test for test, holds in zip(tested[name], passed[1:], strict=False) if holds
        }
        profile.sketches = Counter((p, kind) for p, kind, error in audits if p and not error)
        # The converter tells a damaged sketch from a value that is none.
        damaged = any(error.startswith("sketch ") for *_, error in audits)
        profile.is_sketch = bool(profile.sketches) or damaged
        profile.why_no_sketch = audits[0][2]


def profile(source: Source, watch: Watch) -> dict[str, Profile]:
    """The first rows rule out most guesses, and show most sketch columns, which are the heavy ones.
    Only what is left needs all rows."""
    profiles = {
        name: Profile(holds={test for test, _ in _tests(source_field, "")})
        for name, source_field in source.columns.items()
    }
    with source.reading():
        _look(source, profiles, list(profiles), f"LIMIT {FIRST_ROWS}", lambda _: None)
        if open_ones := [name for name, found in profiles.items() if not found.is_sketch]:
            _look(source, profiles, open_ones, "", watch)
    return profiles
