"""JSON, as one object a line or as an array of objects. Every scalar is read as its text."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from types import MappingProxyType
from typing import Any

from ..base.errors import Refusal
from ..base.progress import Watch
from ..base.words import quoted
from ..clickhouse.session import Session
from ..clickhouse.sql import Settings
from ..clickhouse.types import STRING, Array, Struct, Type
from . import limits
from .base import FILE, ROW
from .files import ExportFile, locating
from .reader import ANY_TYPE, Reader, fields_of, read

SETTINGS: Settings = {"input_format_json_max_object_size": limits.LINE_BYTES}

# The way to a value: a key of each object, and '' for the elements of an array.
Path = tuple[str, ...]

_UNSOUND = "!"  # no JSON value starts with it
_NULL, _SCALAR = "", '"'


def _values_at(depth: int) -> str:
    """SQL for the array of a row's values at a depth, each as (path, json)."""
    pairs = "JSONExtractKeysAndValuesRaw(json)"
    is_empty = r"match(json, '^{\\s*}$')"
    is_sound = f"arrayUniq({pairs}.1) = length({pairs}) AND (notEmpty({pairs}) OR {is_empty})"
    pairs = f"arrayConcat({pairs}, arrayResize([('', '{_UNSOUND}')], NOT ({is_sound})))"
    values = f"arrayMap(pair -> ([pair.1], pair.2), {pairs})"
    for _ in range(1, depth):
        inside = (
            "arrayConcat(JSONExtractKeysAndValuesRaw(parent.2), "
            "arrayMap(element -> ('', element), JSONExtractArrayRaw(parent.2)))"
        )
        values = (
            "arrayFlatten(arrayMap(parent -> "
            f"arrayMap(pair -> (arrayPushBack(parent.1, pair.1), pair.2), {inside}), "
            f"arrayFilter(value -> substring(value.2, 1, 1) IN ('{{', '['), {values})))"
        )
    return values


class JsonReader(Reader):
    """BigQuery leaves out the key of a NULL, so only all rows together show the columns."""

    input_format = "JSONEachRow"
    # A key that ClickHouse does not match to its column would leave that column NULL.
    settings_for_all_fields = MappingProxyType(
        {
            "input_format_skip_unknown_fields": 0,
            "input_format_json_ignore_unknown_keys_in_named_tuple": 0,
        }
    )

    def __init__(self, session: Session, files: Sequence[ExportFile], watch: Watch) -> None:
        self.session = session.using(SETTINGS)
        self.files = files
        self._watch = watch
        # By the path of each object or array, the bracket or the kind of each value in it.
        self._inside: dict[Path, dict[str, str]] = defaultdict(dict)
        depth = 1
        while self._read_level(depth):
            depth += 1
        columns = self._type_at((), "{")
        if not isinstance(columns, Struct):
            raise Refusal(f"{files[0].stored.name}: the export has no rows with values")
        self.structures = {file.index: columns.columns for file in files}
        self.fields = list(fields_of(columns, ANY_TYPE))

    def _level(self, depth: int, files: Sequence[ExportFile]) -> list[list[Any]]:
        structures = {file.index: "json String" for file in files}
        rows = read("JSONAsString", structures, "t.json AS json, ", files)
        values = (
            f"SELECT {FILE}, {ROW}, child.1 AS path, child.2 AS json, place FROM ("
            f"SELECT {FILE}, {ROW}, {_values_at(depth)} AS children FROM ({rows})) "
            "ARRAY JOIN children AS child, arrayEnumerate(children) AS place"
        )
        return limits.with_little_memory(self.session).rows(
            f"SELECT path, multiIf(substring(json, 1, 1) IN ('{{', '[', '{_UNSOUND}'), "
            f"substring(json, 1, 1), json = 'null', '{_NULL}', '{_SCALAR}') AS kind, "
            f"min(({FILE}, {ROW}, place)) AS first FROM ({values}) GROUP BY path, kind "
            f"ORDER BY first LIMIT {4 * limits.COLUMNS + 1}",
            self._watch,
        )

    def _read_level(self, depth: int) -> bool:
        """Reads the export once. Returns whether any value at this depth holds others."""
        found = locating(self.files, partial(self._level, depth))
        for (*parent, key), own, (file, row, _) in found:
            place, kinds = self.place(file, row), self._inside[tuple(parent)]
            kinds[key] = kinds.get(key) or own
            if own == _UNSOUND:
                raise Refusal(
                    f"{place}: it is not valid JSON in UTF-8, or has a key twice; mend it, or "
                    "export the file again"
                )
            if own and own != kinds[key]:
                name = ".".join(filter(None, [*parent, key]))
                raise Refusal(
                    f"{place}: {quoted(name)} is an object or an array in some rows, and something "
                    "else in others; export all files from one query"
                )
            limits.check_depth(place, depth)
        limits.check_columns(self.files[0].stored.name, len({tuple(path) for path, *_ in found}))
        return any(kind in ("{", "[") for _, kind, _ in found)

    def _type_at(self, path: Path, kind: str) -> Type:
        kinds = self._inside[path]
        if kind == "[":
            return Array(self._type_at((*path, ""), kinds.get("", _NULL)))
        fields = tuple((key, self._type_at((*path, key), own)) for key, own in kinds.items())
        return Struct(fields) if fields else STRING
