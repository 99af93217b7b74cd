"""The comments that mark a table as ours, as typed values. docs/tables.md has the format."""

import json
import re
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from ..base.errors import Refusal
from ..clickhouse.sql import literal
from ..model.days import NO_DAY, Day
from ..model.events import Events, Expressions
from ..model.layout import Layout
from ..model.rollup import Rollup

MARK = "zetasketch_migrate"
VERSION = 2

# In place of the list of shards while their tables are being made. Such a table has no rows.
UNSETTLED = "unsettled"


@dataclass(frozen=True)
class HistoryMark:
    role: ClassVar = "history"
    layout: Layout
    shards: list[str] | str | None  # the sorted UUIDs of their tables; None on one server
    identity: str  # tells this table's record of days from that of a dropped one


@dataclass(frozen=True)
class RecordMark:
    role: ClassVar = "record"


@dataclass(frozen=True)
class LiveMark:
    role: ClassVar = "live"
    events: Events


@dataclass(frozen=True)
class FeedMark:
    role: ClassVar = "feed"
    last_missed: Day  # the latest day of which the events table had events before the feed
    started: Day = NO_DAY  # the day on which it was made, if its table keeps no events to tell by


@dataclass(frozen=True)
class ViewMark:
    role: ClassVar = "view"
    digest: str = ""
    cluster: str | None = None
    rollup_name: str | None = None
    rollup: Rollup | None = None
    projection: str | None = None
    # The spans of days, from the cut-over on, that it takes from the history.
    published: tuple[tuple[Day, Day], ...] = ()
    is_of_release_2: bool = False


@dataclass(frozen=True)
class StagingMark:
    role: ClassVar = "staging"
    name: str
    days: frozenset[Day]


Mark = HistoryMark | RecordMark | LiveMark | FeedMark | ViewMark | StagingMark


def comment(of: str, mark: Mark) -> str:
    """The COMMENT clause of a table that belongs to the view named `of`."""
    facts = asdict(mark)
    if isinstance(mark, HistoryMark):
        del facts["layout"]
        facts |= mark.layout.stored()
    whole = {MARK: VERSION, "role": mark.role, "of": of, **facts}
    return f"COMMENT {literal(json.dumps(whole, default=sorted))}"


def read_comment(table: str, text: str, of: str) -> Mark | None:
    """None if the table is not ours, or belongs to another name."""
    try:
        facts = json.loads(text)
        version, role, owner = facts.pop(MARK), facts.pop("role"), facts.pop("of")
    except (ValueError, TypeError, KeyError, AttributeError):
        return None
    if owner != of:
        return None
    if version not in (1, VERSION):
        raise Refusal(f"{table} was made by a later release, in format {version}; use that release")
    return _typed(role, _upgraded(role, facts) if version == 1 else facts)


def _typed(role: str, facts: dict[str, Any]) -> Mark | None:
    match role:
        case "history":
            return HistoryMark(Layout.from_stored(facts), facts["shards"], facts["identity"])
        case "record":
            return RecordMark()
        case "live":
            events = facts["events"]
            events |= {key: Expressions(**events[key]) for key in ("written", "sql")}
            events |= {key: frozenset(events.get(key, ())) for key in ("miscounted", "lost")}
            return LiveMark(Events(**events))
        case "feed":
            return FeedMark(**facts)
        case "view":
            if own := facts.get("rollup"):
                facts["rollup"] = Rollup(
                    tuple(own["by"]), tuple(own["sums"]), own["keeps_time_name"]
                )
            facts["published"] = tuple(map(tuple, facts.get("published", ())))
            return ViewMark(**facts)
        case "staging":
            return StagingMark(facts["name"], frozenset(facts["days"]))
    return None


def _as_written(sql: str) -> str:
    """Version 1 kept only the feed's SQL, which has the plan's expression inside these calls."""
    kind = r"'(?:[^'\\]|\\.)*'"
    for before, after in (
        ("", ""),
        (r"toString\(", r"\)"),
        (r"CAST\(toString\(", rf"\), {kind}\)"),
        (r"(?:CAST|accurateCastOrNull)\(", rf", {kind}\)"),
        (r"reinterpretAsFixedString\(CAST\(", rf", {kind}\)\)"),
        (r"ifNull\(\w+\(", rf", {kind}\), CAST\(0, {kind}\)\)"),
    ):
        if found := re.fullmatch(rf"{before}\((.*?)\n?\){after}", sql, re.DOTALL):
            return found[1]
    return ""  # the plan had no `where`


def _upgraded(role: str, facts: dict[str, Any]) -> dict[str, Any]:
    """From version 1."""
    match role:
        case "history":
            return facts | {"time_zone": None, "identity": ""}
        case "live":
            events = facts["events"]
            sql = {key: events.pop(key) for key in ("keys", "ids", "sums")}
            written: dict[str, Any] = {
                key: {name: _as_written(own) for name, own in by_column.items()}
                for key, by_column in sql.items()
            }
            sql["where"] = events.pop("where")
            written["where"] = _as_written(sql["where"])
            return {"events": events | {"sql": sql, "written": written}}
        case "view":
            if "rollup" in facts:
                rollup = {"by": facts.pop("by"), "sums": facts.pop("sums"), "keeps_time_name": True}
                facts |= {"rollup_name": facts["rollup"], "rollup": rollup}
            return facts | {"is_of_release_2": True}
    return facts
