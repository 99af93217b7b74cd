"""SQL that gives a value another type, and tells whether it is still the same value."""

from dataclasses import dataclass

from ..clickhouse.sql import literal
from ..clickhouse.types import STRING, Scalar

# By the names that a Field's `guessable` has.
GUESSES = {
    "Int64": Scalar("Int64"),
    "Bool": Scalar("Bool"),
    "Date32": Scalar("Date32"),
    "DateTime64": Scalar("DateTime64", ("6", "'UTC'")),
    "NUMERIC": Scalar("Decimal", ("38", "9")),
    "Float64": Scalar("Float64"),
    "BIGNUMERIC": Scalar("Decimal", ("76", "38")),
}

# With neither a point nor a sign, 12e45 is more likely an id than a number.
_FLOAT = r"^(-?(0|[1-9]\d*)(\.\d+([eE][-+]?\d+)?|[eE][-+]\d+)?|-?(inf|Infinity)|nan|NaN)$"


@dataclass(frozen=True)
class Conversion:
    """Neither expression throws. `survives` is NULL for NULL, and None where all values do."""

    value: str
    survives: str | None


def convert(value: str, old: Scalar, new: Scalar) -> Conversion:
    """Between different types, a value goes by way of its text."""
    if old.bare == new.bare:
        return Conversion(value, None)
    text = value if old.bare == STRING.bare else f"toString({value})"
    if new.bare == STRING.bare:
        return Conversion(text, None)
    parse = {"Decimal": _decimal, "Float64": _float, "DateTime64": _time, "DateTime": _time}
    parsed, survives = parse.get(new.name, _spelled_alike)(text, new)
    return Conversion(parsed, f"if({value} IS NULL, NULL, ifNull({survives}, 0))")


def _cast(text: str, kind: Scalar) -> str:
    return f"accurateCastOrNull({text}, {literal(kind.bare)})"


def _spelled_alike(text: str, kind: Scalar) -> tuple[str, str]:
    if kind.name == "Bool":  # the cast throws on text that it does not know
        return f"CAST({text} = 'true', 'Nullable(Bool)')", f"{text} IN ('true', 'false')"
    return _cast(text, kind), f"toString({_cast(text, kind)}) = {text}"


def _fraction(scale: int) -> str:
    return rf"(?:\.\d{{1,{scale}}}0*)?" if scale else r"(?:\.0+)?"


def _decimal(text: str, kind: Scalar) -> tuple[str, str]:
    digits, scale = map(int, kind.arguments)
    whole = rf"(0|[1-9]\d{{0,{digits - scale - 1}}})" if digits > scale else "0"
    pattern = literal(f"^-?{whole}{_fraction(scale)}$")
    is_minus_zero = f"match({text}, '^-0[.0]*$')"
    value = _cast(text, kind)
    return value, f"match({text}, {pattern}) AND NOT {is_minus_zero} AND {value} IS NOT NULL"


def _float(text: str, kind: Scalar) -> tuple[str, str]:
    """It survives if it has the digits of the shortest text that gives the same Float64."""

    def digits(number: str) -> str:
        return f"replaceRegexpAll({number}, '^[-0.]+|[0.]*([eE].*)?$|[.]|inity', '')"

    value = f"toFloat64OrNull({text})"
    same = f"lower({digits(text)}) = {digits(f'toString({value})')}"
    return value, f"match({text}, {literal(_FLOAT)}) AND {same}"


def _time(text: str, kind: Scalar) -> tuple[str, str]:
    """BigQuery's TIMESTAMP ends in UTC. Its DATETIME has no zone, and is taken for UTC."""
    scale = int(kind.arguments[0]) if kind.name == "DateTime64" else 0
    offset = r"[-+](?:0\d|1[0-4])(?::?[0-5]\d)?"
    pattern = rf"^(\d{{4}}-\d\d-\d\d[ T]\d\d:\d\d:\d\d{_fraction(scale)})(?: UTC|Z| ?{offset})?$"
    core = f"replaceOne(extract({text}, {literal(pattern)}), 'T', ' ')"
    local = _cast(core if scale else f"substring({core}, 1, 19)", kind)
    # The sign, the hours and the minutes of its offset, or else nothing.
    zone = f"replaceOne(extract(substring({text}, 20), {literal(f'({offset})$')}), ':', '')"
    hours, minutes = (f"toInt32OrZero(substring({zone}, {at}, 2))" for at in (2, 4))
    ahead = f"if(startsWith({zone}, '-'), -1, 1) * (60 * {hours} + {minutes})"
    survives = f"substring(toString({local}), 1, 19) = substring({core}, 1, 19)"
    return f"subtractMinutes({local}, {ahead})", survives


def convert_day(value: str, old: Scalar, new: Scalar) -> Conversion:
    """A day may also be written as YYYYMMDD."""
    if new.is_date and (old.is_integer or old.bare == STRING.bare):
        digits, dashed = literal(r"^(\d{4})(\d\d)(\d\d)$"), literal(r"\1-\2-\3")
        return convert(f"replaceRegexpOne(toString({value}), {digits}, {dashed})", STRING, new)
    return convert(value, old, new)


def is_day(value: str, kind: Scalar) -> str:
    """For an integer or a text: whether it is YYYYMMDD, or the text YYYY-MM-DD."""
    text = f"toString({value})"
    date = f"toDate32OrNull({text})"
    spellings = [f"toString(toYYYYMMDD({date}))"] + [f"toString({date})"] * (not kind.is_integer)
    same = " OR ".join(f"{spelling} = {text}" for spelling in spellings)
    return f"if({value} IS NULL, NULL, ifNull(({same}) AND {text} BETWEEN '19' AND '23', 0))"
