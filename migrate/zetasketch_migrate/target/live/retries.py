"""An INSERT that is sent twice must count in the live table exactly as often as in the events'.

A table with a deduplication window drops a block that it has lately seen, but passes it on to its
views all the same. So the live table needs the same window, and the server must apply it there.
"""

import re

from ...base.errors import Refusal
from ...base.words import quoted
from ...clickhouse.session import Session
from ...clickhouse.sql import literal
from ...clickhouse.tables import Table

IN_VIEWS = "deduplicate_blocks_in_dependent_materialized_views"


def _setting(is_replicated: bool) -> str:
    return f"{'' if is_replicated else 'non_'}replicated_deduplication_window"


def _own_window(table: Table) -> int | None:
    """None if it has the server's default, which only a user with a further grant could read."""
    own = re.search(rf"\b{_setting(table.is_replicated)} = '?(\d+)", table.clauses)
    return int(own[1]) if own else None


def _wanted_window(events: Table, is_replicated: bool) -> int | None:
    own = _own_window(events)
    # A replicated table has a window by default, and a plain one has none.
    return 0 if own is None and is_replicated and not events.is_replicated else own


def window_settings(events: Table, is_replicated: bool) -> list[str]:
    """For a new live table."""
    wanted = _wanted_window(events, is_replicated)
    return [] if wanted is None else [f"{_setting(is_replicated)} = {wanted}"]


def window_changes(events: Table, live: Table) -> list[str]:
    wanted, name = _wanted_window(events, live.is_replicated), _setting(live.is_replicated)
    if wanted == _own_window(live):
        return []
    change = f"RESET SETTING {name}" if wanted is None else f"MODIFY SETTING {name} = {wanted}"
    return [f"ALTER TABLE {live.sql} {change}"]


def check_views_deduplicate(session: Session, events: Table) -> None:
    """The setting is that of each INSERT, for which this user's own has to stand."""
    own = _own_window(events)
    has_window = events.is_replicated if own is None else own > 0
    if has_window and not session.value(f"SELECT toUInt8(getSetting({literal(IN_VIEWS)}))"):
        raise Refusal(
            f"{quoted(events.name)} drops an INSERT that is sent twice, but this server would "
            f"count it twice in a view. Set {IN_VIEWS} = 1 in the profile of every user who "
            f"inserts events, and of this one; or give the table "
            f"{_setting(events.is_replicated)} = 0"
        )
