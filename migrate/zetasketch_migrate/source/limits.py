"""The most that a source may have. Each is far above what BigQuery exports."""

from ..base.errors import Refusal
from ..clickhouse.session import Session

LINE_BYTES = 64 << 20  # of a CSV line, or of a JSON row
VALUE_BYTES = 64 << 20  # which is also the most that the binary takes
DEPTH = 32  # of structs and arrays in each other; BigQuery allows 15
COLUMNS = 2000

TOO_LONG = (
    f"the value is over {VALUE_BYTES >> 20} MB, which is the limit; leave it out of the export"
)


def check_depth(name: str, depth: int) -> None:
    if depth > DEPTH:
        raise Refusal(
            f"{name} nests its values over {DEPTH} levels deep, which is the limit; export that "
            "column as a STRING"
        )


def check_columns(name: str, count: int) -> None:
    if count > COLUMNS:
        raise Refusal(
            f"{name} has over {COLUMNS:,} columns, which is the limit; export only those that you "
            "need. If it has fewer, check the delimiter and the ends of its lines"
        )


def with_little_memory(session: Session) -> Session:
    """For the first reading of a text file, which would otherwise hold a line of any length.
    The thread that cuts a file up for parallel parsing would not heed the limit."""
    threads = int(session.settings.get("max_threads", 1))
    return session.using(
        {"max_memory_usage": (16 + threads) * LINE_BYTES, "input_format_parallel_parsing": 0}
    )


def long_line(place: str) -> Refusal:
    return Refusal(
        f"{place} has a row of over {LINE_BYTES >> 20} MB, which is the limit. If no row should "
        "be so long, a quote or a bracket is never closed, or the file is not text"
    )
