"""An export: files of one format, and the columns that their hive folders add."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ..base.errors import MigrationError, QueryError, Refusal
from ..base.progress import Watch
from ..base.words import named, plural, quoted
from ..clickhouse.session import Session
from ..clickhouse.sql import literal
from ..clickhouse.types import STRING
from ..model.plan import CsvOptions
from . import limits
from .base import FILE, ROW, Field, Source, aliased, by_name
from .csv_reader import CsvReader
from .files import ExportFile, for_each, identify, unreadable
from .json_reader import JsonReader
from .names import hive_values
from .reader import ANY_TYPE, Reader
from .stores import StoredFile, check_unchanged
from .typed_reader import TypedReader


class Export(Source):
    has_row_numbers = True

    def __init__(
        self,
        session: Session,
        label: str,
        listed: Sequence[StoredFile],
        csv: CsvOptions,
        watch: Watch,
    ) -> None:
        self.label = label
        self._listed = listed
        self.file_sizes = [file.size for file in listed]
        self.session = session
        self.file_names = [
            os.path.relpath(file.path, os.path.dirname(file.root)) for file in listed
        ]
        with self._unless_changed():
            self._open(csv, watch)

    def _open(self, csv: CsvOptions, watch: Watch) -> None:
        session, label = self.session, self.label
        files = identify(session, self._listed)
        if not files:
            raise Refusal(f"{label} has no rows")
        readers: dict[str, Callable[[], Reader]] = {
            "CSV": lambda: CsvReader(session, files, csv, watch),
            "JSON": lambda: JsonReader(session, files, watch),
        }
        with self.reading():
            self._reader = readers.get(files[0].format, lambda: TypedReader(session, files))()
            self.session = self._reader.session
            self.fields = by_name([*self._hive_fields(files), *self._reader.fields])
        limits.check_columns(files[0].stored.name, len(self.fields))
        self.contents = plural(len(files), f"{files[0].format} file")
        self.settings_for_all_fields = self._reader.settings_for_all_fields
        self.omits_nulls = files[0].format == "JSON"
        self.remedy_for_first_row = self._reader.remedy_for_first_row

    def _hive_fields(self, files: Sequence[ExportFile]) -> Iterator[Field]:
        values = {file.index: hive_values(file.stored.path, file.stored.root) for file in files}
        first = values[files[0].index]
        for file in files:
            if values[file.index].keys() != first.keys():
                raise Refusal(
                    f"the folders of {file.stored.name} give the columns "
                    f"{named(values[file.index]) or 'none'}, but those of {files[0].stored.name} "
                    f"give {named(first) or 'none'}; put all files in folders of one kind"
                )
        in_files = {field.name: field for field in self._reader.fields}
        for name in first:
            texts = (values.get(index, {}).get(name) for index in range(len(self._listed)))
            array = ", ".join("NULL" if text is None else literal(text) for text in texts)
            value = f"CAST([{array}], 'Array(Nullable(String))')[{FILE} + 1]"
            if name in in_files:
                self._check_folders_agree(in_files[name], value)
            else:
                yield Field(name, STRING, value, ANY_TYPE, has_own_name=False)

    def _check_folders_agree(self, field: Field, in_folder: str) -> None:
        """A column that both the files and their folders have is one column."""
        both = f"toString({field.expression}) AS own, {in_folder} AS folder, "
        for file, row in self.session.rows(
            f"SELECT {FILE}, {ROW} FROM ({self._reader.select(both, self._reader.files)}) "
            "WHERE NOT ifNull(own = folder, own IS NULL AND folder IS NULL) LIMIT 1"
        ):
            raise Refusal(
                f"{self.place(file, row)}: column {quoted(field.name)} differs from the value in "
                "its folder's name; move the file, or rename the folder"
            )

    def select(self, names: Sequence[str], indexes: range | None = None) -> str:
        files = [file for file in self._reader.files if indexes is None or file.index in indexes]
        columns = aliased([self.fields[name].expression for name in names])
        return self._reader.select(columns, files)

    def place(self, index: int, row: int) -> str:
        return self._reader.place(index, row)

    def check_unchanged(self) -> None:
        check_unchanged(self.session, self._listed)

    @contextmanager
    def _unless_changed(self) -> Iterator[None]:
        """A file that changes under the run can seem to have any fault."""
        try:
            yield
        except (MigrationError, OSError):
            self.check_unchanged()
            raise

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            with self._unless_changed():
                yield
        except QueryError as error:
            message = str(error)
            for store in {file.store for file in self._listed}:
                message = store.reworded(message)
            found = re.search(r"\(in file/uri (.*?)\)(?::|$)", message, re.MULTILINE)
            if found and error.name not in ("MEMORY_LIMIT_EXCEEDED", "QUERY_WAS_CANCELLED"):
                raise unreadable(found[1], message) from None
            if "avro::" in message:  # Avro's library does not say which file it was reading
                for_each(self._reader.files, self._read_whole)
            raise QueryError(message, error.name) from None

    def _read_whole(self, file: ExportFile) -> None:
        self.session.run(self.select(list(self.fields), range(file.index, file.index + 1)))
