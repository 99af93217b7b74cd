import pytest

from driving import PROFILES, USERS, Command, Database
from listening import Listening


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
