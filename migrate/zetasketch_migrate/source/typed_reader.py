"""Parquet and Avro, whose files declare their columns."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ..base.errors import QueryError, Refusal
from ..base.words import named, quoted, shown
from ..clickhouse.session import Session
from ..clickhouse.sql import Settings
from ..clickhouse.types import Struct
from .base import FILE
from .files import ExportFile, for_each
from .reader import Reader, check_same_names, described_columns, fields_of, read

SETTINGS: Settings = {
    # JSON and GEOGRAPHY keep their bytes.
    "input_format_parquet_enable_json_parsing": 0,
    "input_format_parquet_allow_geoparquet_parser": 0,
    "input_format_parquet_memory_high_watermark": 256 << 20,
}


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
        files = self._one_of_each_schema()
        declared = for_each(files, self._columns)
        check_same_names(files, [[name for name, _ in own.fields] for own in declared], "")
        first = dict(declared[0].fields)
        for file, own in zip(files, declared, strict=True):
            for name, kind in own.fields:
                if kind != first[name]:
                    raise Refusal(
                        f"column {quoted(name)} is {shown(str(kind))} in {file.stored.name}, but "
                        f"{shown(str(first[name]))} in {files[0].stored.name}; export all files "
                        "from one query"
                    )
        self.structures = {file.index: declared[0].columns for file in self.files}
        # Without use_avro_logical_types, BigQuery writes a DATE as a string.
        guessable = ("Date32",) if self.input_format == "Avro" else ()
        self.fields = list(fields_of(declared[0], guessable))

    def _one_of_each_schema(self) -> Sequence[ExportFile]:
        """One query reads all of Parquet's footers, which spares a DESCRIBE of each file."""
        if self.input_format != "Parquet":
            return self.files
        schema = (
            "arrayMap(c -> (c.path, c.physical_type, c.logical_type, c.max_definition_level, "
            "c.max_repetition_level), t.columns) AS schema, "
        )
        structures = {file.index: "auto" for file in self.files}
        footers = read("ParquetMetadata", structures, schema, self.files)
        try:
            found = self.session.rows(f"SELECT min({FILE}) FROM ({footers}) GROUP BY schema")
        except QueryError:
            return self.files  # it does not say which file is damaged, but a DESCRIBE will
        return [file for file in self.files if [file.index] in found]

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
        return described_columns(described)

    def _refuse_bignumeric(self, file: ExportFile) -> None:
        header = file.start(self.session, 1 << 20).partition(b"avro.schema")[2]
        text = header[header.find(b'{"') :].decode(errors="replace")
        schema, _ = json.JSONDecoder().raw_decode(text)
        raise Refusal(
            f"{file.stored.name}: ClickHouse cannot read the BIGNUMERIC in "
            f"{named(_too_wide(schema))}"
            " from Avro; export as Parquet, or select CAST(column AS STRING)"
        )
