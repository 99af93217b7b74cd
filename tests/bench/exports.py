"""Exports of the benchmark's sketches, as BigQuery writes them: in numbered files of mixed days."""

import math
from dataclasses import dataclass
from pathlib import Path

from engine import literal
from workloads import SKETCHES, Workloads

FILE_BYTES = 100 << 20
_EXTENSIONS = {"Parquet": "parquet", "CSVWithNames": "csv.gz", "JSONEachRow": "json"}


@dataclass(frozen=True)
class Export:
    workload: str
    rows: int
    days: int = 30
    files: int = 0  # by default, as many as its size asks for
    format: str = "Parquet"
    more_columns: int = 0

    def _columns(self, workloads: Workloads) -> str:
        sketch = "toNullable(s)" if self.format == "Parquet" else "base64Encode(s)"
        kinds = ["toInt64({} % 1000)", "concat('text-', toString({} % 50))", "({} % 10000) / 8"]
        more = (
            f", {kinds[at % 3].format(workloads.random(str(at), 'n'))} AS column{at}"
            for at in range(self.more_columns)
        )
        return (
            f"toDate32('2024-01-01') + n % {self.days} AS dte, "
            f"toInt64(intDiv(n, {self.days})) AS campaign_id, {sketch} AS sketch{''.join(more)}"
        )

    def write(self, workloads: Workloads, folder: Path) -> None:
        """A piece of rows is made once, and each file has it under new keys."""
        engine = workloads.engine
        kind = SKETCHES.get(self.workload)
        row_bytes = min(2**kind.precision, 2 * kind.most) if kind else 700
        files = self.files or math.ceil(self.rows * row_bytes / FILE_BYTES)
        each = self.rows // files
        piece = workloads.sketches(self.workload, max(each, 1000) if kind is None else each)
        engine.run(f"CREATE OR REPLACE TABLE piece ENGINE = Memory AS {piece}")
        size = engine.value("SELECT count() FROM piece")
        folder.mkdir()
        for number in range(files):
            path = folder / f"part-{number:012}.{_EXTENSIONS[self.format]}"
            start = number * each % (size - each + 1)
            engine.run(
                f"INSERT INTO FUNCTION file({literal(path)}, {self.format}) "
                f"SELECT {self._columns(workloads)} FROM (SELECT p.n - {start} + "
                f"{number * each} AS n, s "
                f"FROM piece AS p WHERE p.n BETWEEN {start} AND {start + each - 1}) SETTINGS "
                "output_format_parquet_compression_method = 'snappy', "
                "output_format_parquet_max_dictionary_size = 1, "
                "output_format_parquet_string_as_string = 0, output_format_compression_level = 1, "
                f"output_format_parquet_batch_size = {max(1, min(1024, 2**20 // row_bytes))}"
            )
        engine.run("DROP TABLE piece SYNC")
