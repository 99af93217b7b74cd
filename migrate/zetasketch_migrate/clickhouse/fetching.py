"""Brings merged states and sketches from any server to the embedded engine, to be counted."""

import uuid
from collections.abc import Iterable

from .context import Context
from .session import Session
from .sql import Settings, literal

# A query, and where it runs. The rows of several parts together are one table.
Part = tuple[Session, str]

SPILLING: Settings = {"max_bytes_before_external_group_by": 256 << 20, "max_block_size": 2048}


def fetched(context: Context, selects: Iterable[Part]) -> str:
    """A query for the rows of all the selects, which runs in the embedded engine. '' for none."""
    files = []
    for session, select in selects:
        file = context.scratch / uuid.uuid4().hex
        session.using(SPILLING).save(select, file)
        files += [file] * (file.stat().st_size > 0)
    return " UNION ALL ".join(f"SELECT * FROM file({literal(file)}, Native)" for file in files)
