from datetime import datetime

import pytest

from driving import PROFILES, USERS, Command, Database
from dual_run import EVENTS, EVENTS_TABLE, export_day, planned
from listening import Listening, listening_shards
from zetasketch_migrate.model import clock


@pytest.fixture(scope="session")
def server():
    """With no UDF."""
    with Listening(users=USERS, profiles=PROFILES) as started:
        yield started


@pytest.fixture(scope="session")
def udf_server():
    with Listening(precisions=(12, 15), users=USERS, profiles=PROFILES) as started:
        yield started


@pytest.fixture
def db(server):
    with Database(server) as database:
        yield database


@pytest.fixture
def export(tmp_path):
    (tmp_path / "export").mkdir()
    return tmp_path / "export"


@pytest.fixture
def migrate(db, export):
    """The command, from `export` to the table `t` in `db`."""
    return Command(export, db.url)


@pytest.fixture
def plan(migrate, db, export, tmp_path):
    """Days 27 and 28 are exported. Gives the command for a plan with each (old, new) replaced."""
    db.run(EVENTS_TABLE)
    for number in (27, 28):
        export_day(export, number)

    def command(*edits, text=EVENTS, zone=None):
        return planned(migrate, tmp_path / "plan.toml", text, *edits, zone=zone)

    return command


@pytest.fixture
def set_time(monkeypatch):
    """Sets the command's clock to a time in UTC."""
    return lambda text: monkeypatch.setattr(
        clock, "now", lambda: datetime.fromisoformat(text + "Z")
    )


@pytest.fixture(scope="session")
def servers():
    with listening_shards(users=USERS, profiles=PROFILES) as started:
        yield started


@pytest.fixture
def shards(servers):
    with Database(servers[0]) as one, Database(servers[1], one.name) as two:
        yield [one, two]
