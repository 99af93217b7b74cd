"""Every call that a feed may have, on the extreme values of every type, in a real INSERT."""

from contextlib import suppress
from itertools import product

import pytest

from engine import Engine, QueryError
from extremes import COLUMNS, CONSTANTS
from zetasketch_migrate.base.errors import Refusal
from zetasketch_migrate.clickhouse.sql import literal
from zetasketch_migrate.clickhouse.types import parse_type
from zetasketch_migrate.model.layout import Layout, SketchColumn, ValueColumn
from zetasketch_migrate.target.live.resolve import as_id, as_key, as_sum
from zetasketch_migrate.target.live.safety import (
    ADDING,
    COMPARISONS,
    CONSTANT,
    NUMBER,
    SAFE,
    Argument,
    Call,
)

pytestmark = pytest.mark.slow

AT_ONCE = 60
ROWS = max(map(len, COLUMNS.values()))
OF_ONE_ARGUMENT = ("isNull", "isNotNull", "toNullable", "count", "abs", "negate")
OF_TWO_ARGUMENTS = (*COMPARISONS, "nullIf", "intDiv", "modulo")
# For some functions, the last two arguments vary and these stand before them.
CONDITIONS = {"if": ["a_flag"], "multiIf": ["a_flag"]}
LAST_ARGUMENTS = {
    "replaceAll": "'b'",
    "replaceOne": "'b'",
    "replaceRegexpAll": "'b'",
    "replaceRegexpOne": "'b'",
}


class Events:
    """Two columns of each type, whose rows pair each extreme value with every other."""

    def __init__(self, engine):
        self.engine = engine
        self.arguments = {"a_flag": Argument(parse_type("UInt8"))}
        columns, values = ["a_flag UInt8"], ["number % 2"]
        for side, index in (("a", "number"), ("b", f"intDiv(number, {ROWS})")):
            for at, (kind, extremes) in enumerate(COLUMNS.items()):
                self.arguments[f"{side}{at}"] = Argument(parse_type(kind))
                columns.append(f"{side}{at} {kind}")
                plain = kind.replace("LowCardinality", "")[1:-1] if "LowCard" in kind else kind
                every = ", ".join(f"CAST({own}, {literal(plain)})" for own in extremes)
                values.append(f"[{every}][{index} % {len(extremes)} + 1]")
        for own in CONSTANTS:
            self.arguments[own] = Argument(
                parse_type(engine.value(f"SELECT toTypeName({own})")), True
            )
        self.widened = []
        for side, (at, kind), (to, scale) in product(
            "ab", enumerate(COLUMNS), ((128, 2), (256, 9))
        ):
            if kind in ("Decimal(12, 2)", "Int64"):
                result = f"Decimal({38 * to // 128}, {scale})"
                bound = self.call(f"toDecimal{to}", [f"{side}{at}"], result).bound
                self.widened.append(sql := f"toDecimal{to}({side}{at}, {scale})")
                self.arguments[sql] = Argument(parse_type(result), bound=bound)
        engine.run(f"CREATE TABLE extreme ({', '.join(columns)}) ENGINE = Memory")
        engine.run(f"INSERT INTO extreme SELECT {', '.join(values)} FROM numbers({ROWS * ROWS})")
        engine.run("CREATE TABLE events AS extreme ENGINE = Null")
        engine.run("CREATE TABLE usual AS extreme ENGINE = Memory")
        engine.run("INSERT INTO usual (a_flag) VALUES (0)")
        engine.run("CREATE TABLE counted (n UInt64) ENGINE = Null")
        engine.run("SET short_circuit_function_evaluation = 'disable', compile_expressions = 0")

    def call(self, function, names, result="Nothing"):
        return Call(function, tuple(self.arguments[name] for name in names), parse_type(result))

    def candidates(self, function):
        """The lists of arguments that its signature may allow."""
        left, right = ([f"{side}{at}" for at in range(len(COLUMNS))] for side in "ab")
        left, right = left + self.widened[:4], right + self.widened[4:]
        lists = [] if function in OF_TWO_ARGUMENTS else [[one] for one in left]
        if function not in OF_ONE_ARGUMENT:
            lists += [list(own) for own in product(left, right + CONSTANTS)]
        if SAFE[function][0] == CONSTANT or function in ("minus", "divide", "less"):
            lists += [list(own) for own in product(CONSTANTS, left)]
        if "DateTime64" in function:
            lists += [[one, scale, "'America/New_York'"] for one in left for scale in ("2", "9")]
        last = [LAST_ARGUMENTS[function]] if function in LAST_ARGUMENTS else []
        self.arguments |= dict.fromkeys(last, self.arguments["'a'"])
        return [[*CONDITIONS.get(function, []), *own, *last] for own in lists]

    def allowed(self, function):
        """As for a plan: valid, right on a row of default values, and safe by the rules."""
        found = {}
        results = {"accurateCastOrNull": "Int8"}
        for names in self.candidates(function):
            if not self.call(
                function, names, results.get(function, "Nothing")
            ).remedy_if_it_can_fail():
                sql = f"{function}({', '.join(names)})"
                try:
                    result = self.engine.value(
                        f"SELECT concat(toTypeName({sql}), toString(ignore({sql}))) FROM usual"
                    )
                except QueryError:
                    continue
                call = self.call(function, names, result[:-1])
                if not call.remedy_if_it_can_fail():
                    found[sql] = call
        return found

    def failures(self, calls):
        """Halves the list until each call that fails stands alone."""
        engine = self.engine
        inner = ", ".join(f"{sql} AS x{at}" for at, sql in enumerate(calls))
        hashes = ", ".join(f"ifNull(cityHash64(x{at}), 0)" for at in range(len(calls)))
        try:
            engine.run(
                f"CREATE MATERIALIZED VIEW feed TO counted AS SELECT cityHash64({hashes}) AS n "
                f"FROM (SELECT {inner} FROM events)"
            )
            engine.run("INSERT INTO events SELECT * FROM extreme")
        except QueryError as error:
            failure = str(error)[:90]
        else:
            return {}
        finally:
            engine.run("DROP TABLE IF EXISTS feed")
        if len(calls) == 1:
            return {calls[0]: failure}
        return self.failures(calls[::2]) | self.failures(calls[1::2])

    def depending_on_the_zone(self, calls):
        hashes = ", ".join(f"sum(ifNull(cityHash64({sql}), 1))" for sql in calls)
        one, other = (
            self.engine.rows(f"SELECT {hashes} FROM extreme SETTINGS session_timezone = '{zone}'")[
                0
            ]
            for zone in ("America/New_York", "Asia/Kathmandu")
        )
        return [sql for sql, a, b in zip(calls, one, other, strict=True) if a != b]


@pytest.fixture(scope="module")
def events(version):
    with Engine(version, config="<functions/>") as engine:
        yield Events(engine)


@pytest.mark.parametrize("function", sorted(SAFE))
def test_no_value_makes_an_allowed_call_fail(events, function):
    calls = events.allowed(function)
    assert calls
    every, failed = list(calls), {}
    for start in range(0, len(every), AT_ONCE):
        failed |= events.failures(every[start : start + AT_ONCE])
    assert not failed, "\n".join(f"{calls[sql]} as {sql}: {why}" for sql, why in failed.items())
    if function not in (*ADDING, *COMPARISONS, "nullIf"):
        zoneless = [sql for sql, call in calls.items() if not call.needs_time_zone]
        for start in range(0, len(zoneless), AT_ONCE):
            wrong = events.depending_on_the_zone(zoneless[start : start + AT_ONCE])
            assert not wrong, "\n".join(f"{calls[sql]} as {sql} needs a zone" for sql in wrong)


def test_the_calls_that_are_known_to_fail_do_so_here_and_are_refused(events):
    names = {kind: at for at, kind in enumerate(COLUMNS)}
    decimal, integer, text = (names[kind] for kind in ("Decimal(12, 2)", "Int64", "String"))
    for function, arguments in (
        ("multiply", [f"a{decimal}", "9"]),
        ("intDiv", [f"a{integer}", f"b{integer}"]),
        ("toInt64", [f"a{text}"]),
    ):
        assert events.failures([f"{function}({', '.join(arguments)})"])
        assert events.call(function, arguments, "Decimal(18, 2)").remedy_if_it_can_fail()


# Those that an export gives, and some that a plan may pin.
COLUMN_TYPES = [
    *("Nullable(Int64)", "UInt8", "UInt64", "Bool", "Float32", "Nullable(Float64)", "String"),
    *("Decimal(9, 2)", "Decimal(38, 9)", "Decimal(76, 38)", "Date", "Date32", "DateTime('UTC')"),
    *("DateTime64(3, 'UTC')", "DateTime64(6, 'UTC')", "DateTime64(9, 'UTC')", "UUID", "IPv4"),
    *("FixedString(3)", "Array(Nullable(String))", "Map(String, Nullable(String))"),
]


def test_no_value_fails_on_its_way_into_a_column(events):
    converted = {}
    for at, kind in enumerate(map(parse_type, COLUMNS)):
        for declared in COLUMN_TYPES:
            column = ValueColumn("c", parse_type(declared))
            with suppress(Refusal):
                key = converted[f"{kind} as {declared}"] = as_key(column, f"a{at}", kind)
                if declared.startswith("Date") or declared in ("Nullable(Int64)", "String"):
                    converted[f"day of {key}"] = Layout((column,), "c", ()).day_of(key)
            if events.arguments[f"a{at}"].kind in NUMBER:
                total = f"arrayReduce('sum', [a{at}, b{at}])"
                summed = parse_type(events.engine.value(f"SELECT toTypeName({total}) FROM usual"))
                with suppress(Refusal):
                    converted[f"sum of {kind} as {declared}"] = as_sum(column, total, summed)
        for hashed in ("INT64", "STRING", "NUMERIC", "BIGNUMERIC"):
            with suppress(Refusal):
                converted[f"{kind} as {hashed}"] = as_id(
                    SketchColumn("c", 15, hashed), f"a{at}", kind
                )
    assert len(converted) > 200
    names = {sql: name for name, sql in converted.items()}
    failed = events.failures(list(names))
    assert not failed, "\n".join(f"{names[sql]}: {why}" for sql, why in failed.items())
