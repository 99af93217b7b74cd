"""Parquet and Avro, whose files declare their columns."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..base.errors import QueryError, Refusal
from ..base.words import named, quoted, shown
from ..clickhouse.session import Session
from ..clickhouse.sql import Settings
from ..clickhouse.types import STRING, Struct, Type
from .base import by_name
from .files import ExportFile, for_each
from .reader import Reader, check_same_names, described_columns, fields_of, read

SETTINGS: Settings = {
    # JSON and GEOGRAPHY keep their bytes.
    "input_format_parquet_enable_json_parsing": 0,
    "input_format_parquet_allow_geoparquet_parser": 0,
    "input_format_parquet_memory_high_watermark": 256 << 20,
}


@dataclass(frozen=True)
class _Footer:
    schema: object  # equal for files with the same columns
    rows: int
    untyped: list[str]


def _too_wide(schema: Any, name: str = "") -> Iterator[str]:
    """The fields of an Avro schema that have more digits than any Decimal."""
    if isinstance(schema, dict):
        if schema.get("precision", 0) > 76:
            yield name
        name = schema.get("name", name)
    if isinstance(schema, dict | list):
        for inner in schema.values() if isinstance(schema, dict) else schema:
            yield from _too_wide(inner, name)


class TypedReader(Reader):
    def __init__(self, session: Session, files: Sequence[ExportFile]) -> None:
        self.session = session.using(SETTINGS)
        self.files = files
        self.input_format = files[0].format
        self._footers = self._read_footers()
        samples = self._one_of_each_schema()
        columns = self._common_columns(samples)
        if self.input_format == "Parquet":
            by_name(list(fields_of(columns, ())))  # a bad name has a message of its own
            for_each(samples, partial(self._check_finds, columns))
        self.structures = {file.index: columns.columns for file in self.files}
        # Avro has no type for a DATETIME, and without use_avro_logical_types none for a DATE.
        guessable = ("Date32", "DateTime64") if self.input_format == "Avro" else ()
        self.fields = list(fields_of(columns, guessable))

    def _check_finds(self, columns: Struct, file: ExportFile) -> None:
        """ClickHouse fills a column that it does not find with NULLs. The setting against that
        cannot stay on, since it takes the names of the files for such a column."""
        strict = self.session.using(
            {
                "input_format_parquet_allow_missing_columns": 0,
                "input_format_parquet_max_block_size": 1024,
            }
        )
        strict.run(f"SELECT * FROM {file.table(file.format, columns.columns)} LIMIT 1")

    def _read_footers(self) -> dict[int, _Footer]:
        """One query reads all of Parquet's, which spares a DESCRIBE of each file."""
        if self.input_format != "Parquet":
            return {}
        facts = (
            "cityHash64(arrayMap(c -> (c.path, c.physical_type, c.logical_type, "
            "c.max_definition_level, c.max_repetition_level), t.columns)) AS schema, t.num_rows, "
            "arrayMap(c -> c.path, arrayFilter(c -> c.logical_type = 'Null', t.columns)), "
        )
        structures = {file.index: "auto" for file in self.files}
        try:
            found = self.session.rows(read("ParquetMetadata", structures, facts, self.files))
        except QueryError:
            return {}  # it does not say which file is damaged, but a DESCRIBE will
        return {index: _Footer(schema, int(rows), nulls) for schema, rows, nulls, index, _ in found}

    def _one_of_each_schema(self) -> Sequence[ExportFile]:
        """A file with no rows has no say in the columns, and is not read."""
        if not self._footers:
            return self.files
        self.files = [own for own in self.files if self._footers[own.index].rows] or self.files
        firsts = {self._footers[own.index].schema: own for own in reversed(self.files)}
        return sorted(firsts.values(), key=lambda own: own.index)

    def _common_columns(self, files: Sequence[ExportFile]) -> Struct:
        declared = for_each(files, self._columns)
        check_same_names(files, [[name for name, _ in own.fields] for own in declared], "")
        typed: dict[str, tuple[Type, ExportFile]] = {}
        for file, own in zip(files, declared, strict=True):
            # A writer that saw only NULLs in a column gives it no type.
            untyped = self._footers[file.index].untyped if self._footers else []
            for name, kind in own.fields:
                if name in untyped:
                    continue
                first, witness = typed.setdefault(name, (kind, file))
                if kind != first:
                    raise Refusal(
                        f"column {quoted(name)} is {shown(str(kind))} in {file.stored.name}, but "
                        f"{shown(str(first))} in {witness.stored.name}; export all files from one "
                        "query"
                    )
        names = [name for name, _ in declared[0].fields]
        return Struct(tuple((name, typed[name][0] if name in typed else STRING) for name in names))

    def _columns(self, file: ExportFile) -> Struct:
        try:
            described = self.session.rows(f"DESCRIBE {file.table(file.format)}")
        except QueryError as error:
            if file.format == "Avro" and "Wrong precision" in str(error):
                self._refuse_bignumeric(file)
            raise
        # ClickHouse 26.12 describes the type, and fails on it later.
        if file.format == "Avro" and any("Decimal(77," in kind for _, kind, *_ in described):
            self._refuse_bignumeric(file)
        return described_columns(file.stored.name, described)

    def _refuse_bignumeric(self, file: ExportFile) -> None:
        header = file.start(self.session, 1 << 20).partition(b"avro.schema")[2]
        text = header[header.find(b'{"') :].decode(errors="replace")
        schema, _ = json.JSONDecoder().raw_decode(text)
        raise Refusal(
            f"{file.stored.name}: ClickHouse cannot read the BIGNUMERIC in "
            f"{named(_too_wide(schema))}"
            " from Avro; export as Parquet, or select CAST(column AS STRING)"
        )
