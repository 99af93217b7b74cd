"""A ClickHouse server over HTTP."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, cast
from urllib.parse import unquote, urlsplit

from ..base.errors import Denied, MigrationError, Refusal
from ..base.progress import Watch
from ..base.words import listed
from .session import Session, not_clickhouse, query_error
from .settings import BINDING
from .sql import literal

if TYPE_CHECKING:
    from clickhouse_connect.driver.client import Client
    from clickhouse_connect.driver.httpclient import HttpClient

FORM = "http(s)://[user@]host:port/database"

# For every client. A session takes one query at a time. A statement may be silent for long: a
# read-only user gets no progress reports. TCP's keep-alive finds a server that has gone.
CLIENT_OPTIONS: dict[str, Any] = {"autogenerate_session_id": False, "send_receive_timeout": 86400}


@dataclass(frozen=True)
class Address:
    secure: bool
    host: str
    port: int
    user: str
    database: str

    @staticmethod
    def parse(url: str) -> "Address":
        """No message quotes the URL, which may hold a password by mistake."""
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            raise Refusal(f"the target is not of the form {FORM}") from None
        if parts.password is not None or parts.query or parts.fragment or "@" in parts.path:
            raise Refusal(
                f"the target has more than {FORM}; put a password in CLICKHOUSE_PASSWORD, where "
                "the list of processes and the shell's history do not show it"
            )
        database = parts.path.strip("/")
        if parts.scheme not in ("http", "https") or not parts.hostname or "/" in database:
            raise Refusal(f"the target is not of the form {FORM}; ports 8123 and 8443 are usual")
        secure = parts.scheme == "https"
        return Address(
            secure,
            parts.hostname,
            port or (8443 if secure else 8123),
            unquote(parts.username or "") or os.environ.get("CLICKHOUSE_USER", "default"),
            unquote(database) or "default",
        )

    @property
    def url_host(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host

    def __str__(self) -> str:
        return f"http{'s' * self.secure}://{self.url_host}:{self.port}"


@contextmanager
def explained(place: str) -> Iterator[None]:
    from clickhouse_connect.driver.exceptions import ClickHouseError
    from urllib3.exceptions import HTTPError

    try:
        yield
    except (ClickHouseError, HTTPError, ConnectionError) as error:
        if "DB::Exception" not in str(error):
            cause: BaseException = error
            while cause.__cause__ or cause.__context__:
                cause = cause.__cause__ or cause.__context__ or cause
            raise MigrationError(
                f"no answer from ClickHouse at {place}: {' '.join(str(cause).split())[:300]}. "
                "Check the address, its HTTP port and the network, and run again"
            ) from None
        failure = query_error(str(error))
        if failure.name in ("AUTHENTICATION_FAILED", "REQUIRED_PASSWORD"):
            raise Refusal(
                f"{place} did not accept the user or the password; name the user in the target, "
                "and put the password in CLICKHOUSE_PASSWORD"
            ) from None
        if failure.name in ("ACCESS_DENIED", "READONLY"):
            raise Denied(f"{place}: {failure}. docs/migration.md lists the grants") from None
        raise failure from None


def _check_profile(client: "Client", place: str) -> None:
    known = client.server_settings
    # The client has read these under the user's own `limit`, which newer servers show as 0.
    with explained(place):
        counted = client.query("SELECT count() FROM system.settings").result_rows
    if list(counted) != [(len(known),)]:
        raise Refusal(f"{place} cuts this user's results short; use one with no `limit`")
    if held := [
        f"{name} = {literal(known[name].value)}"
        for name, value in BINDING.items()
        if name in known and known[name].readonly and known[name].value != str(value)
    ]:
        raise Refusal(
            f"{place} holds this user to {listed(held)}, under which a query can silently give "
            "other rows; use a user who has ClickHouse's default there, or may change it"
        )


class Server(Session):
    """The client must have been made with CLIENT_OPTIONS."""

    def __init__(self, client: "Client", place: str) -> None:
        _check_profile(client, place)
        # After a fault of TLS, urllib3 would send any statement again, an INSERT too.
        cast("HttpClient", client).http_retries = 0
        self._client = client
        self.place = place
        with explained(place):
            bounded = client.query(
                "SELECT name, toInt64OrNull(min), toInt64OrNull(max) FROM system.settings "
                "WHERE isNotNull(min) OR isNotNull(max)"
            )
        self._bounds = {name: (least, most) for name, least, most in bounded.result_rows}

    def _within_bounds(self, name: str, value: int | str) -> int | str:
        """A value that the profile's constraints forbid would fail every statement."""
        least, most = self._bounds.get(name, (None, None))
        if isinstance(value, int):
            value = value if least is None else max(value, least)
            value = value if most is None else min(value, most)
        return value

    @property
    def _sent_settings(self) -> dict[str, int | str]:
        """Those that this server has, and lets this user change."""
        known = self._client.server_settings
        settings = {
            name: self._within_bounds(name, value)
            for name, value in self.settings.items()
            if name in known and not known[name].readonly
        }
        # Otherwise a failure after the first bytes of an answer comes with a status of success.
        return {**settings, "wait_end_of_query": 1}

    def fetch(self, sql: str, output_format: str, watch: Watch | None = None) -> bytes:
        with explained(self.place):
            return self._client.raw_query(
                sql, settings=self._sent_settings, fmt=output_format or None
            )

    def run(self, sql: str, watch: Watch | None = None) -> None:
        with explained(self.place):
            self._client.command(sql, settings=self._sent_settings)

    def save(self, select: str, file: Path) -> None:
        with explained(self.place), file.open("wb") as out:
            answer = self._client.raw_stream(select, settings=self._sent_settings, fmt="Native")
            with cast(BinaryIO, answer) as stream:
                shutil.copyfileobj(stream, out)

    def insert(self, table: str, file: Path) -> None:
        with explained(self.place), file.open("rb") as body:
            pieces = (piece for piece in iter(lambda: body.read(1 << 20), b""))
            self._client.raw_insert(table, None, pieces, self._sent_settings, "Native", "lz4")


def _check_environment(address: Address) -> None:
    """No message quotes a value, since a proxy's address may hold a password too."""
    from urllib3.util import parse_url

    for name, text in (("CLICKHOUSE_PASSWORD", _password()), ("the user's name", address.user)):
        if re.search(r"[\udc80-\udcff]", text):
            raise Refusal(f"{name} is not UTF-8; set it again from a terminal that uses UTF-8")
    variable = "https_proxy" if address.secure else "http_proxy"
    for name in (variable, variable.upper()):
        try:
            parse_url(os.environ.get(name, ""))
        except ValueError:
            raise Refusal(
                f"{name} is not of the form http://[user:password@]host:port; mend or unset it"
            ) from None


def _password() -> str:
    return os.environ.get("CLICKHOUSE_PASSWORD", "")


@contextmanager
def server(address: Address) -> Iterator[Server]:
    import clickhouse_connect  # a run to a folder need not wait for it

    _check_environment(address)
    with ExitStack() as stack:
        try:
            with explained(str(address)):
                client = clickhouse_connect.get_client(
                    interface="https" if address.secure else "http",
                    host=address.url_host,
                    port=address.port,
                    username=address.user,
                    password=_password(),
                    ca_cert=os.environ.get("CLICKHOUSE_CA_CERT"),
                    client_name="zetasketch-migrate",
                    **CLIENT_OPTIONS,
                )
            session = Server(stack.enter_context(closing(client)), str(address))
        except (MigrationError, OSError):
            raise
        except Exception:  # the client fails in many ways on an answer that it cannot parse
            raise not_clickhouse(str(address)) from None
        yield session
