"""Running the command, and looking at what it left."""

import io
import json
import re
import subprocess
import sys
import uuid
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace

from zetasketch_migrate import cli, terminal
from zetasketch_migrate.base.progress import Lines
from zetasketch_migrate.target.grants import ENGINE_GRANTS, GRANTS


def granted(grants, *everywhere):
    """`grants` hold in the tests' own databases only, and so not for the system's tables."""
    whole = ", ".join([f"{grants} ON test_*.*", ENGINE_GRANTS, *everywhere])
    return f"<grants><query>GRANT {whole}</query></grants>"


def profile(constraints="", **settings):
    own = "".join(f"<{name}>{value}</{name}>" for name, value in settings.items())
    return f"{own}<constraints>{constraints}</constraints>"


CUT_READS = {"max_rows_to_read": 2, "read_overflow_mode": "break"}
PROFILES = {
    "readonly": profile(readonly=1),
    "limited": profile(limit=1),
    "widely_limited": profile(limit=1000),
    "held": profile("<read_overflow_mode><const/></read_overflow_mode>", **CUT_READS),
    "held_reader": profile(**CUT_READS, readonly=1),
    "cached_reader": profile(
        use_query_cache=1,
        query_cache_system_table_handling="save",
        query_cache_nondeterministic_function_handling="save",
        readonly=1,
    ),
    "eccentric": profile(
        "<max_query_size><max>1000000</max></max_query_size>",
        async_insert=1,
        wait_for_async_insert=0,
        use_query_cache=1,
        query_cache_nondeterministic_function_handling="save",
        query_cache_system_table_handling="save",
        session_timezone="Asia/Tokyo",
        empty_result_for_aggregation_by_empty_set=1,
    ),
    "cut": profile(max_rows_to_read_leaf=2, read_overflow_mode_leaf="break"),
    "filtered": profile(additional_table_filters="{'test_filtered.raw': 'dte > \\'2026-03-01\\''}"),
    "undeduplicated": profile(deduplicate_blocks_in_dependent_materialized_views=0),
}

FOR_EVENTS = (
    f"{GRANTS}, ALTER PROJECTION, ALTER MODIFY COMMENT, ALTER VIEW MODIFY QUERY",
    "TABLE ENGINE ON AggregatingMergeTree",
    "CREATE FUNCTION ON *.*",
)
# For each grant, a user who lacks only that one.
LACKING = {f"lacks{at}": grant for at, grant in enumerate(GRANTS.split(", "))}
USERS = {
    **{name: f"<profile>{name}</profile>" for name in PROFILES},
    "migrator": granted(GRANTS),
    "cutter": granted(*FOR_EVENTS),
    "sharder": granted(
        *FOR_EVENTS, "SELECT ON system.clusters", "REMOTE ON *.*", "TABLE ENGINE ON Distributed"
    ),
    "local": granted(*FOR_EVENTS, "SELECT ON system.clusters"),
    "administrator": "<access_management>1</access_management>",
    "inserter": granted("INSERT"),
    "auditor": "<profile>readonly</profile>" + granted("SELECT"),
    **{
        user: granted(", ".join(grant for grant in LACKING.values() if grant != lacked))
        for user, lacked in LACKING.items()
    },
}


class Database:
    def __init__(self, server, name=None):
        self.server = server
        self.name = name or f"test_{uuid.uuid4().hex}"
        self.url = f"{server.url}/{self.name}"

    def __enter__(self):
        self.server.run(f"CREATE DATABASE {self.name}")
        return self

    def __exit__(self, *_):
        self.server.run(f"DROP DATABASE IF EXISTS {self.name} SYNC")

    def url_for(self, user):
        return self.url.replace("://", f"://{user}@")

    def run(self, sql):
        return self.server.run(sql, self.name)

    def rows(self, sql):
        return self.server.rows(sql, self.name)

    def column(self, sql):
        return [value for (value,) in self.rows(sql)]

    def value(self, sql):
        (value,) = self.column(sql)
        return value

    def tables(self):
        return self.column("SHOW TABLES")

    def types(self, table="t"):
        return {name: kind for name, kind, *_ in self.rows(f"DESCRIBE {table}")}

    def partitions(self):
        """The rows of each."""
        if "t_history" not in self.tables():
            return {}
        return dict(self.rows("SELECT _partition_id, count() FROM t_history GROUP BY 1"))


@dataclass
class Result:
    status: int
    out: str
    err: str


def words(text):
    """Without the line breaks that wrapping has put in."""
    return " ".join(text.split())


def at_step(monkeypatch, title, action):
    """Has the command call the action when it begins the step of that title."""
    monkeypatch.setattr(
        terminal, "progress", lambda: Lines(lambda line: line == title and action())
    )


def call(main, *arguments):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return Result(status, out.getvalue(), err.getvalue())


@dataclass(frozen=True)
class Command:
    source: object
    to: object
    table: str = "t"

    def of(self, source):
        return replace(self, source=source)

    def into(self, to):
        return replace(self, to=to)

    def arguments(self, name, *more):
        sources = self.source if isinstance(self.source, list) else [self.source]
        if name == "remove":
            sources = []
        targets = self.to if isinstance(self.to, list) else [self.to]
        return [
            name,
            *map(str, [*sources, "--table", self.table, *(f"--to={to}" for to in targets), *more]),
        ]

    def attempt(self, name, *more):
        return call(cli.main, *self.arguments(name, *more))

    def succeeds(self, name, *more):
        result = self.attempt(name, *more)
        assert result.status == 0, result.err + result.out
        return result.out

    def run(self, *more):
        return self.succeeds("run", *more)

    def verify(self, *more):
        return self.succeeds("verify", *more)

    def recount(self, *more):
        return self.succeeds("recount", *more)

    def remove(self, *more):
        return self.succeeds("remove", *more)

    def differences(self, *more):
        result = self.attempt("verify", "--json", *more)
        assert result.out, result.err
        report = json.loads(result.out)
        failed = bool(report["differences"])
        assert (result.status, report["passed"]) == (int(failed), not failed)
        return [f"{own['day']}: {own['what']}" for own in report["differences"]]

    def run_and_verify(self, *more):
        summary = self.run(*more)
        self.verify(*more)
        return summary

    def plan(self, path, *edits):
        """Writes the plan, with each (old, new) replaced, and returns the command that runs it."""
        text = self.succeeds("plan")
        for old, new in edits:
            assert old in text, text
            text = text.replace(old, new, 1)
        path.write_text(text)
        return self.of(path)

    def refuses(self, pattern, *more, name="run"):
        result = self.attempt(name, *more)
        assert result.status == 1, result.err + result.out
        message = result.err.partition("error: ")[2] or result.out
        assert re.search(pattern, message, re.DOTALL), message
        return message

    def start(self, *more, **options):
        """`run` in a process of its own."""
        command = [sys.executable, "-m", "zetasketch_migrate", *self.arguments("run", *more)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, **pipes, **options)
