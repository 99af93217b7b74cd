import pytest

from engine import Engine


@pytest.fixture(scope="session")
def engine(version):
    """Shared by the tests, with the functions of every K."""
    with Engine(version, precisions=range(12, 21)) as started:
        started.add_plain_sql((14, 15))
        yield started
