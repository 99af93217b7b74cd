"""Every call that a feed may have, on the extreme values of every type, in a real INSERT."""

from itertools import product

import pytest

from engine import Engine, QueryError
from extremes import COLUMNS, CONSTANTS
from zetasketch_migrate.clickhouse.sql import literal
from zetasketch_migrate.clickhouse.types import parse_type
from zetasketch_migrate.target.live.safety import CONSTANT, SAFE, Argument, Call

pytestmark = pytest.mark.slow

AT_ONCE = 60
ROWS = max(map(len, COLUMNS.values()))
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
        lists = [[one] for one in left] + [list(own) for own in product(left, right + CONSTANTS)]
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
        sizes = ", ".join(f"byteSize(x{at})" for at in range(len(calls)))
        try:
            engine.run(
                f"CREATE MATERIALIZED VIEW feed TO counted AS SELECT cityHash64({sizes}) AS n "
                f"FROM (SELECT {inner} FROM events)"
            )
            engine.run("INSERT INTO events SELECT * FROM extreme")
        except QueryError as error:
            failure = str(error)[:200]
        else:
            return {}
        finally:
            engine.run("DROP TABLE IF EXISTS feed")
        if len(calls) == 1:
            return {calls[0]: failure}
        return self.failures(calls[::2]) | self.failures(calls[1::2])

    def in_zone(self, zone, calls):
        hashes = ", ".join(f"sum(ifNull(cityHash64({sql}), 1))" for sql in calls)
        return self.engine.rows(
            f"SELECT {hashes} FROM extreme SETTINGS session_timezone = '{zone}'"
        )[0]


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
    assert {f"{calls[sql]} as {sql}": cause for sql, cause in failed.items()} == {}


def test_the_calls_that_are_known_to_fail_do_so_here_and_are_refused(events):
    names = {kind: at for at, kind in enumerate(COLUMNS)}
    decimal, integer, text = (names[kind] for kind in ("Decimal(12, 2)", "Int64", "String"))
    for function, arguments in (
        ("less", [f"a{decimal}", f"b{integer}"]),
        ("multiply", [f"a{decimal}", "9"]),
        ("intDiv", [f"a{integer}", f"b{integer}"]),
        ("toInt64", [f"a{text}"]),
    ):
        assert events.failures([f"{function}({', '.join(arguments)})"])
        assert events.call(function, arguments).remedy_if_it_can_fail()
