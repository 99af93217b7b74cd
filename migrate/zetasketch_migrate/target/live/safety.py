"""The calls that no value can make fail, which alone may stand in a feed.

A feed runs inside the user's INSERT. If it failed, the events would stay but go uncounted. The
tests put the extreme values of every type through each call that this file allows.
"""

import math
import re
from dataclasses import dataclass

from ...clickhouse.types import Array, Map, Scalar, Struct, Type

ADDING = ("sum", "sumIf", "count", "countIf")

_KINDS = {
    "integer": r"U?Int(8|16|32|64)|Bool",
    "wide integer": r"U?Int(128|256)",
    "float": r"Float(32|64)",
    "decimal": r"Decimal",
    "text": r"String",
    "bytes": r"FixedString",
    "date": r"Date(32)?",
    "time": r"DateTime(64)?",
    "uuid": r"UUID",
    "enum": r"Enum(8|16)",
    "ip": r"IPv[46]",
    "null": r"Nothing",
}

# What an argument may be. A constant is the same in every row, so one trial shows whether it fails.
CONSTANT = {"constant"}
INTEGER = {"integer"}
PLAIN_NUMBER = {"integer", "wide integer", "float"}
NUMBER = PLAIN_NUMBER | {"decimal"}
TEXT = {"text"}
STRING = {"text", "bytes"}
CALENDAR = {"date", "time"}
SCALAR = set(_KINDS)
CONTAINER = {"array", "map"}

_INTEGERS = [f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64, 128, 256)]
_NUMBERS = [*_INTEGERS, "Float32", "Float64"]
_DECIMALS = [f"Decimal{bits}" for bits in (32, 64, 128, 256)]


def _lenient(*names: str) -> str:
    return " ".join(f"{name}Or{fallback}" for name in names for fallback in ("Null", "Zero"))


_TEXT_TO_TIME = _lenient(
    "toDateTime", "toDateTime64", "parseDateTimeBestEffort", "parseDateTime64BestEffort"
)
_OF_CALENDAR = "toYYYYMMDD toYear toMonth toDayOfMonth toStartOfDay toStartOfMonth"
_OF_TIME = "toHour toStartOfMinute toStartOfHour"
COMPARISONS = ("equals", "notEquals", "less", "greater", "lessOrEquals", "greaterOrEquals")

# Functions, and what their arguments may be. The last set holds for any further ones.
_SIGNATURES: list[tuple[str, list[set[str]]]] = [
    ("and or not", [INTEGER]),
    ("isNull isNotNull toNullable", [SCALAR]),
    ("count", [SCALAR]),
    ("countIf", [INTEGER]),
    ("sum sumIf", [NUMBER, INTEGER]),
    (" ".join([*COMPARISONS, "nullIf ifNull coalesce if multiIf"]), [SCALAR]),
    ("in notIn", [SCALAR - CALENDAR - {"decimal"}, CONSTANT]),
    ("plus minus multiply divide abs negate", [NUMBER]),
    ("intDiv modulo", [INTEGER, CONSTANT]),
    ("empty notEmpty length", [STRING | CONTAINER]),
    ("has mapContains arrayElement", [CONTAINER, CONSTANT]),
    ("tupleElement", [{"tuple"}, CONSTANT]),
    ("toString", [SCALAR, CONSTANT]),
    ("concat", [SCALAR - {"time"}]),
    ("lower upper hex unhex MD5 SHA1 SHA256", [STRING]),
    ("startsWith endsWith", [STRING]),
    ("domain domainWithoutWWW path", [TEXT]),
    ("trimBoth trimLeft trimRight substring replaceAll replaceOne", [TEXT, CONSTANT]),
    ("like notLike ilike notILike match", [STRING, CONSTANT]),
    ("extract replaceRegexpAll replaceRegexpOne extractURLParameter", [TEXT, CONSTANT]),
    ("splitByChar", [CONSTANT, TEXT, CONSTANT]),
    (
        " ".join(f"JSONExtract{to}" for to in ("String", "Int", "UInt", "Float", "Bool", "Raw")),
        [TEXT, CONSTANT],
    ),
    ("cityHash64 farmFingerprint64", [SCALAR]),
    ("reinterpretAsString reinterpretAsFixedString", [SCALAR - {"null"}]),
    ("reinterpretAsInt64 reinterpretAsUInt64 reinterpretAsUUID", [STRING | INTEGER]),
    (" ".join(f"to{name}" for name in _INTEGERS), [INTEGER | {"wide integer", "enum"}]),
    ("toFloat32 toFloat64", [NUMBER]),
    ("toDecimal128 toDecimal256", [INTEGER | {"decimal"}, CONSTANT]),
    (
        _lenient(*(f"to{name}" for name in [*_NUMBERS, *_DECIMALS, "UUID", "Date", "Date32"])),
        [STRING, CONSTANT],
    ),
    (_TEXT_TO_TIME, [TEXT, CONSTANT]),
    ("accurateCastOrNull", [PLAIN_NUMBER | TEXT, CONSTANT]),
    ("toDate toDate32 toDateTime", [CALENDAR | INTEGER, CONSTANT]),
    ("fromUnixTimestamp64Milli fromUnixTimestamp64Micro", [INTEGER, CONSTANT]),
    (_OF_CALENDAR, [CALENDAR, CONSTANT]),
    (f"{_OF_TIME} toTimeZone", [{"time"}, CONSTANT]),
]
SAFE = {name: arguments for names, arguments in _SIGNATURES for name in names.split()}

_DECIMAL_BITS = {9: 32, 18: 64, 38: 128, 76: 256}  # by the most digits

_USE_ANOTHER = (
    "Use a function that ends in OrNull, or compute the value in a MATERIALIZED column of the "
    "events table"
)
_WIDEN = "Widen each Decimal in it with toDecimal128 or toDecimal256"
_SAME_TYPE = "Convert its arguments to one type"


@dataclass(frozen=True)
class Argument:
    type: Type
    is_constant: bool = False
    bound: int = 0  # of a Decimal's integer, if it was computed from narrower values

    @property
    def name(self) -> str:
        return self.type.name if isinstance(self.type, Scalar) else ""

    @property
    def kind(self) -> str:
        if not isinstance(self.type, Scalar):
            return {Array: "array", Map: "map", Struct: "tuple"}[type(self.type)]
        return next((kind for kind, own in _KINDS.items() if re.fullmatch(own, self.name)), "")

    @property
    def scale(self) -> int:
        if not isinstance(self.type, Scalar) or self.name not in ("Decimal", "DateTime64"):
            return 0
        return int(self.type.arguments[self.name == "Decimal"])

    @property
    def bits(self) -> int:
        """Of the integer that holds a number."""
        if isinstance(self.type, Scalar) and self.kind == "decimal":
            digits = int(self.type.arguments[0])
            return next(bits for most, bits in _DECIMAL_BITS.items() if digits <= most)
        return int(re.sub(r"\D", "", self.name) or 8)

    def largest(self, scale: int) -> int:
        """The most that this integer can be at a scale. A Decimal's digits do not bound it."""
        stored = self.bound or 1 << (self.bits - (not self.name.startswith("U")))
        return int(stored * 10 ** max(scale - self.scale, 0))

    @property
    def has_zone(self) -> bool:
        return isinstance(self.type, Scalar) and self.kind == "time" and "'" in self.type.bare


def _fit_one_scale(values: list[Argument]) -> bool:
    """ClickHouse brings numbers to the largest scale, in the widest Decimal, and can overflow."""
    bits = max(own.bits for own in values if own.kind == "decimal")
    scale = max(own.scale for own in values)
    return all(own.largest(scale) <= 1 << (bits - 1) for own in values)


def _remedy_for_mixing(values: list[Argument]) -> str:
    """For values that ClickHouse has to bring to one type."""
    values = [own for own in values if own.kind != "null"]
    kinds = {own.kind for own in values}
    if kinds <= NUMBER:
        is_safe = "decimal" not in kinds or "float" in kinds or _fit_one_scale(values)
        return "" if is_safe else _WIDEN
    if kinds <= STRING or kinds == {"date"} or len({(own.name, own.scale) for own in values}) == 1:
        return ""
    return _SAME_TYPE


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple[Argument, ...]
    result: Type

    def __str__(self) -> str:
        types = (
            own.type.bare if isinstance(own.type, Scalar) else own.kind for own in self.arguments
        )
        return f"{self.function}({', '.join(types)})"

    @property
    def bound(self) -> int:
        """The most that its integer can be, if it computes a Decimal. Otherwise 0."""
        result, name = Argument(self.result), self.function
        if result.kind != "decimal":
            return 0
        if name == "multiply":
            return math.prod(own.largest(own.scale) for own in self.arguments)
        if name in ("plus", "minus"):
            return sum(own.largest(result.scale) for own in self.arguments)
        if name in ("toDecimal128", "toDecimal256"):
            return self.arguments[0].largest(result.scale)
        return 0

    def remedy_if_it_can_fail(self) -> str:
        """'' if no value can make it fail."""
        name, arguments = self.function, list(self.arguments)
        if name not in SAFE:
            return _USE_ANOTHER
        for at, own in enumerate(arguments):
            allowed = SAFE[name][min(at, len(SAFE[name]) - 1)]
            if own.kind not in allowed and not (own.is_constant and allowed == CONSTANT):
                return _USE_ANOTHER
        if name in ("if", "multiIf"):
            return _remedy_for_mixing([*arguments[1::2], arguments[-1]])
        if name in ("ifNull", "coalesce"):
            return _remedy_for_mixing(arguments)
        if name in (*COMPARISONS, "nullIf"):
            return self._remedy_for_comparing()
        result = Argument(self.result)
        if result.kind == "decimal" and name == "divide":  # only floats can be divided by zero
            return _USE_ANOTHER
        if self.bound >= 1 << (result.bits - 1) and result.kind == "decimal":
            return _WIDEN
        if name == "toDateTime" and arguments[-1].kind != "text" and len(arguments) > 1:
            return _USE_ANOTHER  # a scale makes it toDateTime64
        if name == "accurateCastOrNull" and (
            result.kind not in PLAIN_NUMBER or result.name == "Bool"
        ):
            return _USE_ANOTHER
        if name in ("intDiv", "modulo"):
            # The least integer cannot be divided by -1, which the divisor becomes in its width.
            dividend, divisor = arguments
            is_narrower = divisor.bits < dividend.bits or dividend.name.startswith("U")
            return "" if divisor.name.startswith("U") and is_narrower else _USE_ANOTHER
        return ""

    def _remedy_for_comparing(self) -> str:
        column, constant = sorted(self.arguments, key=lambda own: own.is_constant)
        if constant.is_constant and column.kind not in NUMBER | STRING:
            # A text is read once, as the column's type. A date or a time in seconds always fits.
            if constant.kind == "text" or (column.kind == "enum" and constant.kind == "integer"):
                return ""
            if {column.kind, constant.kind} <= CALENDAR and not constant.scale:
                return ""
        return _remedy_for_mixing([column, constant])

    @property
    def needs_time_zone(self) -> bool:
        """Whether it goes between an instant and a calendar, and nothing says in which zone."""
        name, arguments = self.function, self.arguments
        if not arguments or any(own.is_constant and own.kind == "text" for own in arguments[1:]):
            return False
        first = arguments[0]
        if name in _TEXT_TO_TIME.split() or re.fullmatch(
            r"toDateTime(32|64)?|parseDateTime\w*", name
        ):
            return first.kind in STRING | {"date"}
        if first.kind in NUMBER:
            return name in ("toDate", "toDate32")
        if first.kind == "date":
            return name == "toStartOfDay"
        is_calendar = re.fullmatch(r"toDate(32)?|toString|toStartOf\w+|toYYYY\w+", name)
        is_calendar_part = name in (*_OF_CALENDAR.split(), *_OF_TIME.split())
        return first.kind == "time" and not first.has_zone and bool(is_calendar or is_calendar_part)
