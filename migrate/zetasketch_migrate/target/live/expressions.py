"""Checks a plan's SQL expression as the server resolves it, before it goes into the user's INSERT.

If the view throws, the events stay but go uncounted. So only functions that no value can make throw
are let in.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...base.errors import QueryError, Refusal
from ...clickhouse.session import Session
from ...clickhouse.types import Scalar, Type, parse_type

ADDING = ("sum", "sumIf", "count", "countIf")

_NEVER_THROWS = re.compile(
    r"equals|notEquals|less|greater|lessOrEquals|greaterOrEquals|and|or|not|if|multiIf|ifNull"
    r"|nullIf|coalesce|isNull|isNotNull|empty|notEmpty|length|has|tupleElement|arrayElement"
    r"|toString|toNullable|toLowCardinality|lower|upper|trim(Both|Left|Right)|concat|substring"
    r"|startsWith|endsWith|replace(All|One)|splitByChar|hex|unhex|MD5|SHA1|SHA256|cityHash64"
    r"|farmFingerprint64|reinterpretAs\w+|JSONExtract(String|Int|UInt|Float|Bool|Raw)|domain\w*"
    r"|path|extractURLParameter|toTimeZone|toYYYYMMDD|toStartOf(Minute|Hour|Day|Month)"
    r"|(to|parse)\w+Or(Null|Zero|Default)|accurateCastOrNull|abs|negate"
)
# These compile or build their second argument, which must then be the same for every row.
_WITH_CONSTANT = re.compile(
    r"(not)?[iI]n|(not)?I?[lL]ike|ilike|match|extract|replaceRegexp(All|One)"
)
_FROM_NUMBERS = re.compile(r"to(U?Int\d+|Float\d+|Date|Date32|DateTime|DateTime64)")
_BY_TIME_ZONE = re.compile(r"toDate(32)?|toYYYYMMDD|toStartOf\w+|toString")

_NODE = re.compile(r"( *)(FUNCTION|COLUMN|CONSTANT|QUERY|UNION|TABLE|LAMBDA) id: \d+(.*)")


@dataclass
class Node:
    kind: str
    facts: str
    arguments: list["Node"] = field(default_factory=list)

    @property
    def function(self) -> str:
        found = re.match(r", function_name: (\w+)", self.facts)
        return found[1] if found else ""

    @property
    def type(self) -> Type:
        found = re.search(r"(?:result|constant_value)_type: (.*?)(, source_id: \d+)?$", self.facts)
        kind = found[1] if found else "Nothing"
        return parse_type(re.sub(r"^SimpleAggregateFunction\(\w+, (.*)\)$", r"\1", kind))

    def walk(self) -> Iterator["Node"]:
        """A constant has been computed already, so what it was made of does not matter."""
        yield self
        for argument in self.arguments if self.kind != "CONSTANT" else []:
            yield from argument.walk()


def bracketed(expression: str) -> str:
    """On a line of its own, so that a comment in it ends with it."""
    return f"({expression}\n)" if re.search("--|#|//", expression) else f"({expression})"


def _resolved(session: Session, table: str, expression: str) -> list[Node]:
    text = session.using({"allow_experimental_analyzer": 1}).fetch(
        f"EXPLAIN QUERY TREE passes = 1 SELECT {bracketed(expression)} FROM {table}", "TSVRaw"
    )
    path = [(-1, Node("", ""))]
    projection = text.decode(errors="replace").partition("\n  PROJECTION\n")[2]
    for line in projection.partition("\n  JOIN TREE\n")[0].splitlines():
        if found := _NODE.match(line):
            while path[-1][0] >= len(found[1]):
                path.pop()
            node = Node(found[2], found[3])
            path[-1][1].arguments.append(node)
            path.append((len(found[1]), node))
    return path[0][1].arguments


def _digits(kind: Scalar) -> int:
    return int(kind.arguments[0]) if kind.name == "Decimal" else 0


def _can_throw(node: Node) -> bool:
    name, result = node.function, node.type
    if _NEVER_THROWS.fullmatch(name) or name in ADDING:
        return False
    if _WITH_CONSTANT.fullmatch(name):
        return node.arguments[1].kind != "CONSTANT"
    first = node.arguments[0].type if node.arguments else None
    if not isinstance(first, Scalar) or not isinstance(result, Scalar):
        return True
    if _FROM_NUMBERS.fullmatch(name):
        is_exact = first.is_integer or first.is_date or first.is_time or first.name == "Bool"
        return not (is_exact or (first.is_number and name.startswith("toFloat")))
    if name in ("toDecimal128", "toDecimal256"):
        is_narrow = 0 < _digits(first) <= 18 or re.fullmatch(r"U?Int(8|16|32|64)", first.name)
        return not (is_narrow and int(result.arguments[1]) <= 18)
    if name in ("plus", "minus", "multiply", "divide"):
        # ClickHouse checks narrow Decimals for overflow, and divides only floats by zero.
        return _digits(result) > 0 and (name == "divide" or _digits(result) <= 18)
    return True


def _has_unknown_zone(node: Node) -> bool:
    if not _BY_TIME_ZONE.fullmatch(node.function) or len(node.arguments) != 1:
        return False
    time = node.arguments[0].type
    return isinstance(time, Scalar) and time.is_time and "'" not in time.bare


def checked(session: Session, table: str, expression: str, what: str, *, adds: bool) -> Type:
    """The expression's type. One that `adds` is an aggregate whose results add up."""

    def refusal(cause: str) -> Refusal:
        return Refusal(f"the events' expression for {what}, {expression}, {cause}")

    try:
        roots = _resolved(session, table, expression)
    except QueryError as error:
        raise refusal(f"is not valid: {error}") from None
    if len(roots) != 1:
        raise refusal("must be one expression")
    root, *inner = roots[0].walk()
    if adds and root.function not in ADDING:
        raise refusal(
            f"must be one call of {', '.join(ADDING)}, since each INSERT adds its own result"
        )
    for node in inner if adds else [root, *inner]:
        if node.kind not in ("FUNCTION", "COLUMN", "CONSTANT") or "type: aggregate" in node.facts:
            raise refusal("must depend on one row alone")
        if node.function and _can_throw(node):
            raise refusal(
                f"calls {node.function}, which some value could make fail, and the view with it. "
                "Use a function that ends in OrNull, widen a Decimal with toDecimal128, or compute "
                "it in a MATERIALIZED column of the events table"
            )
        if _has_unknown_zone(node):
            raise refusal(
                f"depends on the server's time zone; give {node.function} the zone that BigQuery "
                "used, as in toDate(time, 'UTC')"
            )
    return root.type
