from contextlib import closing

import pytest

from google_library import Google


@pytest.fixture(scope="session")
def google(tmp_path_factory):
    """Calls one of our SQL functions, as Google's library does it, on rows of RowBinary."""
    path = tmp_path_factory.mktemp("google") / "request"

    def call(function, rows):
        path.write_bytes(b"%d\n" % len(rows) + b"".join(rows))
        parse = int if function == "zetasketch_extract" else bytes.fromhex
        return list(map(parse, library.answers(function, path)))

    with closing(Google()) as library:
        yield call
