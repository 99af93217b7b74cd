"""What the names of an export's files say: which to skip, hive columns, missing files."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from urllib.parse import unquote

from ..base.errors import Refusal

# Only names that are known to hold no rows. A stranger is refused later, which loses nothing.
_CLUTTER = re.compile(
    r"|\..*|_SUCCESS|_(started|committed)_\d+|_(common_)?metadata|_temporary|__MACOSX"
    r"|Thumbs\.db|desktop\.ini|.*_\$folder\$|.*\.toml"
)
# After another digit, only many zeros tell a file's number from the end of a timestamp.
_FILE_NUMBER = re.compile(r"(.*)((?<!\d)0000\d{8}|0{7}\d{5})(?!\d)([^/]*)", re.DOTALL)
_COPY_MARK = re.compile(r"( ?\(\d+\)| - Copy| copy( \d+)?)(?=\.|$)|\.(gz|zst|bz2|xz|lz4)$")


def is_clutter(name: str) -> bool:
    return bool(_CLUTTER.fullmatch(name))


def hive_values(path: str, root: str) -> dict[str, str | None]:
    """From folders such as dt=2026-03-01: those below the root, and those in which it ends."""
    ending = list(takewhile(lambda folder: "=" in folder, reversed(root.split("/"))))
    values: dict[str, str | None] = {}
    for folder in [*reversed(ending), *path[len(root) :].split("/")[:-1]]:
        name, is_pair, value = folder.partition("=")
        if name and is_pair:
            is_null = value == "__HIVE_DEFAULT_PARTITION__"
            values[unquote(name)] = None if is_null else unquote(value, errors="surrogateescape")
    return values


def check_for_copies(names: Iterable[str]) -> None:
    originals: dict[str, str] = {}
    for name in names:
        folder, _, file = name.rpartition("/")
        other = originals.setdefault(f"{folder}/{_COPY_MARK.sub('', file)}", name)
        if other != name:
            raise Refusal(
                f"{name} and {other} look like copies of one file, whose rows would count twice; "
                "remove one, or rename it if they differ"
            )


def check_for_gaps(names: Iterable[str]) -> None:
    """BigQuery numbers an export's files from 000000000000."""
    series: dict[tuple[str, str], set[int]] = defaultdict(set)
    for name in names:
        if found := _FILE_NUMBER.fullmatch(name):
            series[found[1], _COPY_MARK.sub("", found[3])].add(int(found[2]))
    for (before, after), numbers in series.items():
        missing = next(number for number in range(len(numbers) + 1) if number not in numbers)
        if missing < len(numbers):
            raise Refusal(
                f"{before}{missing:012}{after} is missing: the export's files go up to number "
                f"{max(numbers)}, but there are only {len(numbers)}. Fetch the others, or, if they "
                "held no rows, put empty files in their place"
            )
