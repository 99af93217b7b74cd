"""ClickHouse's column types as values. `str()` spells one with its names quoted."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date

from .sql import identifier

_TOKEN = re.compile(r"`(?:[^`\\]|\\.)*`|'(?:[^'\\]|\\.)*'|[(),]|[^\s(),]+", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "b": "\b", "f": "\f"}

# The scalars that a table may have. A plan's types must match, so they cannot carry other SQL.
_SUPPORTED = re.compile(
    r"String|Bool|UUID|IPv[46]|Date|Date32|Float(32|64)|U?Int(8|16|32|64|128|256)"
    r"|FixedString\(\d+\)|Decimal\(\d+, \d+\)|DateTime\('UTC'\)|DateTime64\(\d, 'UTC'\)"
)


@dataclass(frozen=True)
class Scalar:
    name: str
    arguments: tuple[str, ...] = ()
    nullable: bool = True
    low_cardinality: bool = False

    @property
    def bare(self) -> str:
        return f"{self.name}({', '.join(self.arguments)})" if self.arguments else self.name

    @property
    def is_supported(self) -> bool:
        return bool(_SUPPORTED.fullmatch(self.bare))

    @property
    def is_integer(self) -> bool:
        return self.name.startswith(("Int", "UInt"))

    @property
    def is_number(self) -> bool:
        return self.is_integer or self.name.startswith(("Float", "Decimal"))

    @property
    def is_date(self) -> bool:
        return self.name in ("Date", "Date32")

    @property
    def is_time(self) -> bool:
        return self.name.startswith("DateTime")

    def __str__(self) -> str:
        inner = f"Nullable({self.bare})" if self.nullable else self.bare
        return f"LowCardinality({inner})" if self.low_cardinality else inner


@dataclass(frozen=True)
class Array:
    element: "Type"

    @property
    def variable(self) -> str:
        """For a lambda over the elements. An array inside them has another."""
        return f"_zs_element{len(str(self))}"

    def __str__(self) -> str:
        return f"Array({self.element})"


@dataclass(frozen=True)
class Map:
    key: "Type"
    value: "Type"

    def __str__(self) -> str:
        return f"Map({self.key}, {self.value})"


@dataclass(frozen=True)
class Struct:
    fields: tuple[tuple[str, "Type"], ...]

    def __str__(self) -> str:
        return f"Tuple({self.columns})"

    @property
    def columns(self) -> str:
        return ", ".join(f"{identifier(name)} {kind}" for name, kind in self.fields)


Type = Scalar | Array | Map | Struct

STRING = Scalar("String")

# The first and the last date that a ClickHouse can show.
Dates = tuple[date, date]
ALL_DATES: Dates = (date.min, date.max)


def parse_type(text: str) -> Type:
    """Raises ValueError."""
    tokens = ["", *reversed(_TOKEN.findall(text))]
    try:
        parsed = _parse(tokens)
    except IndexError:
        raise ValueError(text) from None
    if tokens != [""]:
        raise ValueError(text)
    return parsed


def _parse(tokens: list[str]) -> Type:
    """Takes one type off the end of `tokens`, which are in reverse order."""
    name = tokens.pop()
    if tokens[-1] != "(":
        return Scalar(name, nullable=False)
    if name == "Tuple":
        return Struct(tuple(_field(tokens, place) for place in _arguments(tokens)))
    if name not in ("Nullable", "LowCardinality", "Array", "Map"):
        return Scalar(name, tuple(_argument(tokens) for _ in _arguments(tokens)), nullable=False)
    match name, [_parse(tokens) for _ in _arguments(tokens)]:
        case "Array", [element]:
            return Array(element)
        case "Map", [key, value]:
            return Map(key, value)
        case "Nullable", [Scalar() as scalar]:
            return replace(scalar, nullable=True)
        case "Nullable", [Struct() as struct]:
            return struct
        case "LowCardinality", [Scalar() as scalar]:
            return replace(scalar, low_cardinality=True)
    raise ValueError(name)


def _arguments(tokens: list[str]) -> Iterator[int]:
    """Takes the brackets and commas, and stops before each argument with its number."""
    place = 0
    while (token := tokens.pop()) != ")":
        if token != ("," if place else "("):
            raise ValueError(token)
        place += 1
        yield place


def _argument(tokens: list[str]) -> str:
    taken: list[str] = []
    while tokens[-1] not in ",)" or taken.count("(") > taken.count(")"):
        taken.append(tokens.pop())
    return " ".join(taken)


def _field(tokens: list[str], place: int) -> tuple[str, Type]:
    name = str(place) if tokens[-2] in "(,)" else tokens.pop()
    if name.startswith("`"):
        name = re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), name[1:-1])
    return name, _parse(tokens)


def scalars(kind: Type) -> Iterator[Scalar]:
    match kind:
        case Scalar():
            yield kind
        case Array():
            yield from scalars(kind.element)
        case Map():
            yield from (*scalars(kind.key), *scalars(kind.value))
        case Struct():
            for _, field in kind.fields:
                yield from scalars(field)


def plain(kind: Type) -> Type:
    """The type that holds the same values in the migrated table: NULL is allowed, times are UTC."""
    match kind:
        case Array():
            return Array(plain(kind.element))
        case Map(Scalar() as key):
            return Map(replace(_plain_scalar(key), nullable=False), plain(kind.value))
        case Struct():
            return Struct(tuple((name, plain(field)) for name, field in kind.fields))
        case Scalar():
            return _plain_scalar(kind)
    return kind


def _plain_scalar(kind: Scalar) -> Scalar:
    if kind.name.startswith("Enum") or kind.name == "Nothing":
        return STRING
    if kind.name == "Time64":  # Parquet's TIME from 26.12 on; the table must not depend on that
        kind = replace(kind, name="DateTime64")
    if kind.is_time:
        scale = kind.arguments[:1] if kind.name == "DateTime64" else ()
        return Scalar(kind.name, (*scale, "'UTC'"))
    return Scalar(kind.name, kind.arguments)


def parts(kind: Map | Struct, value: str) -> list[tuple[Type, str]]:
    """The types of what a value is made of, each with its SQL."""
    if isinstance(kind, Map):
        return [(Array(kind.key), f"mapKeys({value})"), (Array(kind.value), f"mapValues({value})")]
    return [
        (field, f"tupleElement({value}, {place})")
        for place, (_, field) in enumerate(kind.fields, 1)
    ]


def any_inside(kind: Type, value: str, test: Callable[[Scalar, str], str | None]) -> str | None:
    """SQL for whether `test` holds for any scalar in `value`. None if it applies to none."""
    if isinstance(kind, Scalar):
        return test(kind, value)
    if isinstance(kind, Array):
        inner = any_inside(kind.element, kind.variable, test)
        return inner and f"arrayExists({kind.variable} -> ifNull({inner}, 0), {value})"
    found = [inner for part in parts(kind, value) if (inner := any_inside(*part, test))]
    return f"({' OR '.join(found)})" if found else None
