import json
import os
import tempfile

import pytest
from harness import EXAMPLE, RAW_TABLE

from driving import PROFILES, USERS, Database
from listening import PASSWORD, Listening


def pytest_configure(config):
    """Airflow reads its settings when it is first imported."""
    home = tempfile.TemporaryDirectory(prefix="zetasketch-airflow-")
    config.add_cleanup(home.cleanup)
    for name in [name for name in os.environ if name.startswith("AIRFLOW")]:
        del os.environ[name]
    os.environ.update(
        AIRFLOW_HOME=home.name,
        AIRFLOW__CORE__DAGS_FOLDER=str(EXAMPLE),
        AIRFLOW__CORE__LOAD_EXAMPLES="False",
    )


@pytest.fixture(scope="session")
def server():
    with Listening(precisions=[15], users=USERS, profiles=PROFILES) as started:
        yield started


@pytest.fixture
def connect(server, monkeypatch):
    """Makes a database with a staging table, and an Airflow connection to it."""
    made = []

    def make(name):
        made.append(database := Database(server).__enter__())
        database.run(RAW_TABLE)
        connection = {
            "conn_type": "clickhouse",
            "host": "127.0.0.1",
            "port": server.port,
            "login": "sharder",
            "password": PASSWORD,
            "schema": database.name,
        }
        monkeypatch.setenv(f"AIRFLOW_CONN_{name.upper()}", json.dumps(connection))
        return database

    yield make
    for database in made:
        database.__exit__()


@pytest.fixture
def db(connect):
    return connect("clickhouse_default")
