"""Parquet and Avro, whose files declare their columns."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ..clickhouse.session import Session
from ..clickhouse.sql import Settings
from ..clickhouse.types import Struct
from ..errors import QueryError, Refusal
from ..words import named, quoted, shown
from .base import FILE
from .reader import Reader, check_same_names, described_columns, fields_of, read
from .shards import Shard, for_each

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
    def __init__(self, session: Session, shards: Sequence[Shard]) -> None:
        self.session = session.using(SETTINGS)
        self.shards = shards
        self.input_format = shards[0].format
        shards = self._one_of_each_schema()
        declared = for_each(shards, self._columns)
        check_same_names(shards, [[name for name, _ in own.fields] for own in declared], "")
        first = dict(declared[0].fields)
        for shard, own in zip(shards, declared, strict=True):
            for name, kind in own.fields:
                if kind != first[name]:
                    raise Refusal(
                        f"column {quoted(name)} is {shown(str(kind))} in {shard.file.name}, but "
                        f"{shown(str(first[name]))} in {shards[0].file.name}; export all files "
                        "from one query"
                    )
        self.structures = {shard.index: declared[0].columns for shard in self.shards}
        # Without use_avro_logical_types, BigQuery writes a DATE as a string.
        guessable = ("Date32",) if self.input_format == "Avro" else ()
        self.fields = list(fields_of(declared[0], guessable))

    def _one_of_each_schema(self) -> Sequence[Shard]:
        """One query reads all of Parquet's footers, which spares a DESCRIBE of each file."""
        if self.input_format != "Parquet":
            return self.shards
        schema = (
            "arrayMap(c -> (c.path, c.physical_type, c.logical_type, c.max_definition_level, "
            "c.max_repetition_level), t.columns) AS schema, "
        )
        structures = {shard.index: "auto" for shard in self.shards}
        footers = read("ParquetMetadata", structures, schema, self.shards)
        try:
            found = self.session.rows(f"SELECT min({FILE}) FROM ({footers}) GROUP BY schema")
        except QueryError:
            return self.shards  # it does not say which file is damaged, but a DESCRIBE will
        return [shard for shard in self.shards if [shard.index] in found]

    def _columns(self, shard: Shard) -> Struct:
        try:
            described = self.session.rows(f"DESCRIBE {shard.table(shard.format)}")
        except QueryError as error:
            if shard.format == "Avro" and "Wrong precision" in str(error):
                self._refuse_bignumeric(shard)
            raise
        # ClickHouse 26.12 describes the type, and fails on it later.
        if shard.format == "Avro" and any("Decimal(77," in kind for _, kind, *_ in described):
            self._refuse_bignumeric(shard)
        return described_columns(described)

    def _refuse_bignumeric(self, shard: Shard) -> None:
        header = shard.start(self.session, 1 << 20).partition(b"avro.schema")[2]
        text = header[header.find(b'{"') :].decode(errors="replace")
        schema, _ = json.JSONDecoder().raw_decode(text)
        raise Refusal(
            f"{shard.file.name}: ClickHouse cannot read the BIGNUMERIC in "
            f"{named(_too_wide(schema))}"
            " from Avro; export as Parquet, or select CAST(column AS STRING)"
        )
