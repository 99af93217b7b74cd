"""What a migration needs of a ClickHouse."""

import copy
import json
import re
from abc import ABC, abstractmethod
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

from ..base.errors import MigrationError, QueryError
from ..base.progress import Watch
from .settings import BINDING, PREFERRED
from .sql import Settings


def query_error(text: str) -> QueryError:
    """ClickHouse's message, less its codes, its version and its stack."""
    text = text.partition("Stack trace (when copying")[0]
    names = re.findall(r"\(([A-Z][A-Z0-9_]{5,})\)", text)
    noise = r"Code: \d+\. |DB::Exception: | \(version \d.*|: While executing \w+| \([A-Z0-9_]{6,}\)"
    text = re.sub(noise, "", text.partition("server response: ")[2] or text)
    text = re.split(r"[.:]? In scope |: while executing '", text)[0]  # these quote the statement
    return QueryError(text.strip().removesuffix("."), names[-1] if names else "")


def not_clickhouse(place: str) -> MigrationError:
    return MigrationError(
        f"the answer from {place} is not ClickHouse's. Check the address, and any proxy or "
        "gateway on the way, which may have sent a page of its own"
    )


class Session(ABC):
    """Safe to share between threads."""

    place: str  # equal for sessions that see the same tables
    settings: Settings = MappingProxyType({**BINDING, **PREFERRED})

    @abstractmethod
    def fetch(self, sql: str, output_format: str, watch: Watch | None = None) -> bytes:
        """A format of '' is for statements that take none, and gives plain text."""

    @abstractmethod
    def run(self, sql: str, watch: Watch | None = None) -> None: ...

    @abstractmethod
    def save(self, select: str, file: Path) -> None:
        """Writes the result to a local file in the Native format, compressed as its name says."""

    @abstractmethod
    def insert(self, table: str, file: Path) -> None:
        """Inserts a file that was saved as *.lz4."""

    def using(self, settings: Settings) -> Self:
        session = copy.copy(self)
        session.settings = {**self.settings, **settings}
        return session

    def rows(self, sql: str, watch: Watch | None = None) -> list[list[Any]]:
        """For small results. A read-only user may get large integers as text, so call int()."""
        text = self.fetch(sql, "JSONCompactEachRow", watch).decode(errors="replace")
        try:
            return [json.loads(line) for line in text.split("\n") if line]
        except ValueError:
            raise not_clickhouse(self.place) from None

    def value(self, sql: str) -> Any:
        match self.rows(sql):
            case [[value]]:
                return value
        raise not_clickhouse(self.place)
