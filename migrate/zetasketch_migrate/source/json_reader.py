"""JSON, as one object a line or as an array of objects. Every scalar is read as its text."""

from collections.abc import Sequence

from ..base.errors import Refusal
from ..base.progress import Watch
from ..base.words import quoted
from ..clickhouse.session import Session
from ..clickhouse.sql import literal
from ..clickhouse.types import STRING, Array, Struct, Type
from .base import FILE, ROW
from .files import ExportFile
from .reader import ANY_TYPE, Reader, fields_of, read

# The way to a value: a key of an object, or None for the elements of an array.
Path = tuple[str | None, ...]

_UNSOUND = "!"  # no JSON value starts with it
_IS_EMPTY = r"match(v, '^{\\s*}$')"


def _values_at(path: Path) -> str:
    """SQL for the array of a row's values at the path, as JSON."""
    values = "[json]"
    for step in path:
        if step is None:
            values = f"arrayFlatten(arrayMap(v -> JSONExtractArrayRaw(v), {values}))"
        else:
            values = f"arrayMap(v -> JSONExtractRaw(v, {literal(step)}), {values})"
    return values


def _children(path: Path, kind: str) -> str:
    """SQL for a row's (key, first character of the value) under the path."""
    pairs = "JSONExtractKeysAndValuesRaw(v)"
    if not path:
        # Keys that were missed here would be skipped as unknown when the rows are read.
        is_sound = f"arrayUniq({pairs}.1) = length({pairs}) AND (notEmpty({pairs}) OR {_IS_EMPTY})"
        pairs = f"arrayConcat({pairs}, arrayResize([('', '{_UNSOUND}')], NOT ({is_sound})))"
    if kind == "[":
        pairs = "arrayMap(element -> ('', element), JSONExtractArrayRaw(v))"
    return (
        "arrayMap(pair -> (pair.1, substring(pair.2, 1, 1)), "
        f"arrayFlatten(arrayMap(v -> {pairs}, {_values_at(path)})))"
    )


class JsonReader(Reader):
    """BigQuery leaves out the key of a NULL, so only all rows together show the columns."""

    input_format = "JSONEachRow"

    def __init__(self, session: Session, files: Sequence[ExportFile], watch: Watch) -> None:
        self.session = session
        self.files = files
        self._watch = watch
        structures = {file.index: "json String" for file in files}
        self._objects = read("JSONAsString", structures, "t.json AS json, ", files)
        columns = self._type_at((), "{")
        if not isinstance(columns, Struct):
            raise Refusal(f"{files[0].stored.name}: the export has no rows with values")
        self.structures = {file.index: columns.columns for file in files}
        self.fields = list(fields_of(columns, ANY_TYPE))

    def _type_at(self, path: Path, kind: str) -> Type:
        """Reads the export once for each object or array, which `kind` tells by its bracket."""
        if kind not in ("{", "["):
            return STRING
        found = self.session.rows(
            f"SELECT child.1, multiIf(child.2 IN "
            f"('{{', '[', '{_UNSOUND}'), child.2, child.2 = 'n', '', '\"') "
            f"AS kind, min(({FILE}, {ROW}, place)) AS first "
            f"FROM (SELECT {FILE}, {ROW}, {_children(path, kind)} AS children "
            f"FROM ({self._objects})) "
            "ARRAY JOIN children AS child, arrayEnumerate(children) AS place "
            "GROUP BY child.1, kind ORDER BY first",
            self._watch,
        )
        kinds: dict[str, str] = {}
        for key, own, (file, row, _) in found:
            kinds[key] = kinds.get(key) or own
            if own == _UNSOUND:
                raise Refusal(
                    f"{self.place(file, row)}: it is not valid JSON in UTF-8, or has a key twice; "
                    "mend it, or export the file again"
                )
            if own and own != kinds[key]:
                name = ".".join(filter(None, [*path, key]))
                raise Refusal(
                    f"{self.place(file, row)}: {quoted(name)} is an object or an array in some "
                    "rows, and something else in others; export all files from one query"
                )
        if kind == "[":
            return Array(self._type_at((*path, None), kinds.get("", "")))
        fields = tuple((key, self._type_at((*path, key), own)) for key, own in kinds.items())
        return Struct(fields) if fields else STRING
