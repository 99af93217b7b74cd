"""What a migration needs of a ClickHouse."""

import copy
import json
import re
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

from ..errors import QueryError
from ..progress import Watch
from .sql import Settings

# Whatever a user's profile says, a query sees all rows as they are now, and means what it says.
EXACT: Settings = {
    "use_query_cache": 0,
    "limit": 0,
    "offset": 0,
    "final": 0,
    "optimize_use_projections": 0,
    "read_overflow_mode": "throw",
    "result_overflow_mode": "throw",
    "timeout_overflow_mode": "throw",
    "group_by_overflow_mode": "throw",
    "aggregate_functions_null_for_empty": 0,
    "prefer_column_name_to_alias": 0,
    "cast_keep_nullable": 0,
    "data_type_default_nullable": 0,
    "flatten_nested": 0,
    "precise_float_parsing": 1,
    "session_timezone": "UTC",
    "output_format_json_quote_64bit_integers": 0,
    # Compiling takes longer than most of these queries.
    "compile_expressions": 0,
    "compile_aggregate_expressions": 0,
    "compile_sort_description": 0,
    # Wide tables and long lists of files make long statements.
    "max_query_size": 1 << 28,
    "max_ast_elements": 1 << 24,
    "max_expanded_ast_elements": 1 << 24,
}


def query_error(text: str) -> QueryError:
    """ClickHouse's message, less its codes, its version and its stack."""
    text = text.partition("Stack trace (when copying")[0]
    names = re.findall(r"\(([A-Z][A-Z0-9_]{5,})\)", text)
    noise = r"Code: \d+\. |DB::Exception: | \(version \d.*|: While executing \w+| \([A-Z0-9_]{6,}\)"
    text = re.sub(noise, "", text.partition("server response: ")[2] or text)
    text = re.split(r"[.:]? In scope |: while executing '", text)[0]  # these quote the statement
    return QueryError(text.strip().removesuffix("."), names[-1] if names else "")


class Session(ABC):
    """Safe to share between threads."""

    place: str  # equal for sessions that see the same tables
    settings: Settings = EXACT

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
        return [json.loads(line) for line in text.split("\n") if line]

    def value(self, sql: str) -> Any:
        ((value,),) = self.rows(sql)
        return value
