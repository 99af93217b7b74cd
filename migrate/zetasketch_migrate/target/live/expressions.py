"""Checks a plan's SQL expression as the server resolves it, before it counts any event."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...base.errors import QueryError, Refusal
from ...clickhouse.session import Session
from ...clickhouse.sql import identifier, literal
from ...clickhouse.types import Type, parse_type
from .safety import ADDING, Argument, Call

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
    def column(self) -> str:
        found = re.match(r", column_name: (.*?), result_type: ", self.facts)
        return found[1] if found else ""

    @property
    def declared(self) -> str:
        found = re.search(r"(?:result|constant_value)_type: (.*?)(, source_id: \d+)?$", self.facts)
        return found[1] if found else "Nothing"

    @property
    def type(self) -> Type:
        return parse_type(re.sub(r"^SimpleAggregateFunction\(\w+, (.*)\)$", r"\1", self.declared))

    @property
    def call(self) -> Call:
        arguments = (
            Argument(own.type, own.kind == "CONSTANT", own.bound) for own in self.arguments
        )
        return Call(self.function, tuple(arguments), self.type)

    @property
    def bound(self) -> int:
        return self.call.bound if self.kind == "FUNCTION" else 0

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


def _try_on_one_row(session: Session, expression: str, root: Node) -> None:
    """A bad constant, such as a pattern or a time zone, fails on every row, and so on this one."""
    columns = {node.column: node.declared for node in root.walk() if node.column}
    row = [
        f"materialize(defaultValueOfTypeName({literal(declared)})) AS {identifier(name)}"
        for name, declared in columns.items()
    ]
    every_branch = session.using({"short_circuit_function_evaluation": "disable"})
    try:
        every_branch.fetch(
            f"SELECT {bracketed(expression)} FROM (SELECT {', '.join(row) or 1})", "Null"
        )
    except QueryError as error:
        if error.name != "UNKNOWN_IDENTIFIER":  # a column that is named with its table
            raise


def checked(
    session: Session, table: str, expression: str, what: str, *, adds: bool, in_feed: bool
) -> Type:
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
    for node in [root, *inner]:
        is_aggregate = "type: aggregate" in node.facts and not (adds and node is root)
        if node.kind in ("QUERY", "UNION", "TABLE") or is_aggregate or node.function == "arrayJoin":
            raise refusal("must depend on one row alone")
        if not node.function:
            continue
        if in_feed and (remedy := node.call.remedy_if_it_can_fail()):
            raise refusal(
                f"calls {node.call}, which some value could make fail. Your INSERT would fail with "
                f"it, and its events would go uncounted. {remedy}"
            )
        if node.call.needs_time_zone:
            raise refusal(
                f"depends on the server's time zone; give {node.function} the zone that BigQuery "
                "used, as in toDate(time, 'UTC')"
            )
    try:
        if in_feed:
            _try_on_one_row(session, expression, root)
    except QueryError as error:
        raise refusal(f"is not valid: {error}") from None
    return root.type
