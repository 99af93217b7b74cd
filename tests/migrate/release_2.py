"""Tables as release 2.0 left them, restored from fixtures/release-2.

As a program, it writes those fixtures: pass the folder `migrate` of that release.
"""

import gzip
import os
import re
import subprocess
import sys
import tempfile
import uuid
from datetime import UTC, datetime
from pathlib import Path

from driving import Database
from dual_run import EVENTS_TABLE, events_of, export_day, insert
from engine import ROOT
from listening import Listening, listening_shards
from writing import day, parquet, sketch

FIXTURES = ROOT / "fixtures" / "release-2"
NAME = "test_release_2"
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def statements(name):
    return gzip.decompress((FIXTURES / f"{name}.sql.gz").read_bytes()).decode().splitlines()


def restore(name, *shards):
    """Each copy gets UUIDs of its own, which sort as the originals do."""
    ending = uuid.uuid4().hex[:12]
    for statement in statements("functions"):
        for shard in shards:
            shard.run(statement.replace("FUNCTION", "OR REPLACE FUNCTION", 1))
    for number, shard in enumerate(shards, 1):
        for statement in statements(name if len(shards) == 1 else f"{name}-{number}"):
            own = re.sub(UUID, lambda found: found[0][:-12] + ending, statement)
            shard.run(own.replace(NAME, shard.name))


def plan_of(name, folder):
    """The plan that made the tables, beside their export."""
    EXPORTS[name](folder / "export")
    (folder / "plan.toml").write_text((FIXTURES / f"{name}.toml").read_text())
    return folder / "plan.toml"


def _dual_run(export):
    for number in (27, 28, 29):
        export_day(export, number)


def _hourly(export):
    """Twenty impressions on 1 March in New York, of which ten are on 2 March in UTC."""
    hours = [datetime(2026, 3, 1, 15, tzinfo=UTC), datetime(2026, 3, 2, 2, tzinfo=UTC)]
    rows = [{"hour": hour, "users": sketch(10), "impressions": 10} for hour in hours]
    parquet(export / "a", rows)


def _text_days(export):
    rows = [
        {"dte": f"{day(n):%Y%m%d}", "users": sketch(10, 10 * n), "impressions": n}
        for n in range(25, 35)
    ]
    parquet(export / "a", rows)


EXPORTS = {
    "dual-run": _dual_run,
    "shards": _dual_run,
    "unsafe": _dual_run,
    "hourly": _hourly,
    "text-days": _text_days,
}
COUNTED_DAYS = (28, 29, 30)


def _dump(db):
    """The feed comes last, or it would count the events again."""
    tables = db.rows(
        "SELECT name, engine, create_table_query FROM system.tables WHERE database = "
        "currentDatabase() ORDER BY engine = 'MaterializedView', engine NOT LIKE '%MergeTree', "
        "name NOT LIKE '%shard', name SETTINGS show_table_uuid_in_table_create_query_if_not_nil = 1"
    )
    for name, engine, statement in tables:
        yield statement
        if engine.endswith("MergeTree") and (rows := db.run(f"SELECT * FROM {name} FORMAT Native")):
            yield f"INSERT INTO {name} SELECT * FROM format(Native, unhex('{rows.hex()}'))"


def _save(name, lines):
    (FIXTURES / f"{name}.sql.gz").write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


def _make(name, release, servers):
    shards = [Database(server, NAME).__enter__() for server in servers]
    with tempfile.TemporaryDirectory() as folder:
        plan = plan_of(name, Path(folder))
        has_events = "[events]" in plan.read_text()
        for shard in shards if has_events else ():
            shard.run(EVENTS_TABLE)
        targets = [f"--to={shard.url}" for shard in shards]
        subprocess.run(
            [sys.executable, "-m", "zetasketch_migrate", "run", plan, *targets],
            env=os.environ | {"PYTHONPATH": f"{release}:{os.environ['PYTHONPATH']}"},
            check=True,
        )
    for at, shard in enumerate(shards):
        for number in COUNTED_DAYS if has_events else ():
            insert(shard, events_of(number)[at :: len(shards)])
    for number, shard in enumerate(shards, 1):
        _save(name if len(shards) == 1 else f"{name}-{number}", _dump(shard))
    for shard in shards:
        shard.__exit__()


def main(release):
    with Listening() as server, listening_shards() as both:
        for name in EXPORTS:
            _make(name, release, both if name == "shards" else [server])
        functions = "SELECT create_query FROM system.functions WHERE create_query != '' ORDER BY 1"
        _save("functions", [statement for (statement,) in server.rows(functions)])


if __name__ == "__main__":
    main(sys.argv[1])
