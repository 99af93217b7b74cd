"""The calls that no value can make fail, which alone may stand in a feed.

A feed runs inside the user's INSERT. If it failed, the events would stay but go uncounted. The
tests put the extreme values of every type through each call that this file allows.
"""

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
_COMPARISONS = "equals notEquals less greater lessOrEquals greaterOrEquals"

# Functions, and what their arguments may be. The last set holds for any further ones.
_SIGNATURES: list[tuple[str, list[set[str]]]] = [
    ("and or not", [INTEGER]),
    ("isNull isNotNull toNullable", [SCALAR]),
    ("count", [SCALAR]),
    ("countIf", [INTEGER]),
    ("sum sumIf", [NUMBER, INTEGER]),
    (f"{_COMPARISONS} nullIf ifNull coalesce if multiIf", [SCALAR]),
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

_USE_ANOTHER = (
    "Use a function that ends in OrNull, or compute the value in a MATERIALIZED column of the "
    "events table"
)
_WIDEN = "Widen the Decimal with toDecimal128 or toDecimal256"
_SAME_TYPE = "Convert its arguments to one type"


@dataclass(frozen=True)
class Argument:
    type: Type
    is_constant: bool = False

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
    def room(self) -> int:
        """Of a Decimal: the number of digits that always fit in the integer that holds it."""
        if not isinstance(self.type, Scalar) or self.kind != "decimal":
            return 0
        return next(room for room in (9, 18, 38, 76) if int(self.type.arguments[0]) <= room)

    @property
    def digits(self) -> int:
        """The most that its bytes can hold. A Decimal's type does not bound its values."""
        bits = re.search(r"\d+", self.name)
        return self.room + 1 if self.room else len(str(2 ** int(bits[0] if bits else 8)))

    @property
    def has_zone(self) -> bool:
        return isinstance(self.type, Scalar) and self.kind == "time" and "'" in self.type.bare


def _fit_one_scale(values: list[Argument]) -> bool:
    """ClickHouse brings numbers to the largest scale, in the widest Decimal, and can overflow."""
    room, scale = max(own.room for own in values), max(own.scale for own in values)
    return all(
        (own.room and own.scale == scale) or own.digits + scale - own.scale <= room
        for own in values
    )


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
        if name in (*_COMPARISONS.split(), "nullIf"):
            return self._remedy_for_comparing()
        if name in ("plus", "minus", "multiply", "divide"):
            # ClickHouse checks narrow Decimals for overflow, and divides only floats by zero.
            room = max(own.room for own in arguments)
            if room and not any(own.kind == "float" for own in arguments):
                return _USE_ANOTHER if name == "divide" else _WIDEN if room <= 18 else ""
        if name.startswith("toDecimal") and name[-1].isdigit():
            room = 38 if name == "toDecimal128" else 76
            gain = Argument(self.result).scale - arguments[0].scale
            return "" if arguments[0].digits + max(gain, 0) <= room else _USE_ANOTHER
        if name == "accurateCastOrNull" and (
            Argument(self.result).kind not in PLAIN_NUMBER or Argument(self.result).name == "Bool"
        ):
            return _USE_ANOTHER
        if name in ("intDiv", "modulo") and arguments[1].name not in ("UInt8", "UInt16", "UInt32"):
            return _USE_ANOTHER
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
