"""An export: files of one format, and the columns that their hive folders add."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ..clickhouse.session import Session
from ..clickhouse.sql import literal
from ..clickhouse.types import STRING
from ..errors import QueryError, Refusal
from ..progress import Watch
from ..words import named, plural, quoted
from .base import FILE, ROW, Field, Source, aliased, by_name
from .csv_header import CsvOptions
from .csv_reader import CsvReader
from .json_reader import JsonReader
from .names import hive_values
from .reader import ANY_TYPE, Reader
from .shards import Shard, for_each, identify, unreadable
from .stores import File
from .typed_reader import TypedReader


class Export(Source):
    def __init__(
        self, session: Session, label: str, files: Sequence[File], csv: CsvOptions, watch: Watch
    ) -> None:
        self.label = label
        self._files = files
        self.file_sizes = [file.size for file in files]
        shards = identify(session, files)
        if not shards:
            raise Refusal(f"{label} has no rows")
        readers: dict[str, Callable[[], Reader]] = {
            "CSV": lambda: CsvReader(session, shards, csv, watch),
            "JSON": lambda: JsonReader(session, shards, watch),
        }
        with self.reading():
            self._reader = readers.get(shards[0].format, lambda: TypedReader(session, shards))()
            self.session = self._reader.session
            self.fields = by_name([*self._hive_fields(shards), *self._reader.fields])
        self.contents = plural(len(shards), f"{shards[0].format} file")
        self.omits_nulls = shards[0].format == "JSON"
        self.remedy_for_first_row = self._reader.remedy_for_first_row

    def _hive_fields(self, shards: Sequence[Shard]) -> Iterator[Field]:
        values = {shard.index: hive_values(shard.file.path, shard.file.root) for shard in shards}
        first = values[shards[0].index]
        for shard in shards:
            if values[shard.index].keys() != first.keys():
                raise Refusal(
                    f"the folders of {shard.file.name} give the columns "
                    f"{named(values[shard.index]) or 'none'}, but those of {shards[0].file.name} "
                    f"give {named(first) or 'none'}; put all files in folders of one kind"
                )
        in_files = {field.name: field for field in self._reader.fields}
        for name in first:
            texts = (values.get(index, {}).get(name) for index in range(len(self._files)))
            array = ", ".join("NULL" if text is None else literal(text) for text in texts)
            value = f"CAST([{array}], 'Array(Nullable(String))')[{FILE} + 1]"
            if name in in_files:
                self._check_folders_agree(in_files[name], value)
            else:
                yield Field(name, STRING, value, ANY_TYPE)

    def _check_folders_agree(self, field: Field, in_folder: str) -> None:
        """A column that both the files and their folders have is one column."""
        both = f"toString({field.expression}) AS own, {in_folder} AS folder, "
        for file, row in self.session.rows(
            f"SELECT {FILE}, {ROW} FROM ({self._reader.select(both, self._reader.shards)}) "
            "WHERE NOT ifNull(own = folder, own IS NULL AND folder IS NULL) LIMIT 1"
        ):
            raise Refusal(
                f"{self.place(file, row)}: column {quoted(field.name)} differs from the value in "
                "its folder's name; move the file, or rename the folder"
            )

    def select(self, names: Sequence[str], files: range | None = None) -> str:
        shards = [shard for shard in self._reader.shards if files is None or shard.index in files]
        columns = aliased([self.fields[name].expression for name in names])
        return self._reader.select(columns, shards)

    def place(self, file: int, row: int) -> str:
        return self._reader.place(file, row)

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except QueryError as error:
            message = str(error)
            for store in {file.store for file in self._files}:
                message = store.reworded(message)
            found = re.search(r"\(in file/uri (.*?)\)(?::|$)", message, re.MULTILINE)
            if found and error.name not in ("MEMORY_LIMIT_EXCEEDED", "QUERY_WAS_CANCELLED"):
                raise unreadable(found[1], message) from None
            if "avro::" in message:  # Avro's library does not say which file it was reading
                for_each(self._reader.shards, self._read_whole)
            raise QueryError(message, error.name) from None

    def _read_whole(self, shard: Shard) -> None:
        self.session.run(self.select(list(self.fields), range(shard.index, shard.index + 1)))
