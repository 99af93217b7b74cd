"""Writes the fuzzers' first inputs, made from fixtures/, into a folder for each target."""

import base64
import struct
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import formats
from engine import BINARY, config_of
from formats import string
from vectors import INVALID, ONE, SKETCHES, TWENTY_FIVE, UNUSUAL

MAX_SIZE = 9000


def convert(sketch, *flags):
    command = [BINARY, "--precision", "12", *flags]
    return subprocess.run(command, input=b"1\n" + string(sketch), capture_output=True).stdout


def streams():
    state = "AggregateFunction(uniqCombined64(12), UInt64)"
    sketch = [("String", string(ONE)), ("Nullable(String)", b"\0" + string(TWENTY_FIVE))]
    number = [("UInt8", b"\x0c"), ("Dynamic", b"\x08\x0c\0"), ("Int128", b"\x0c" + bytes(15))]
    values = {
        "sketch": [*sketch, ("FixedString(22)", ONE), ("Nullable(Nothing)", b"\1")],
        "sketches": [(f"Array({name})", b"\2" + value * 2) for name, value in sketch],
        "state": [
            (state, convert(TWENTY_FIVE, "--compact")),
            (state, convert(ONE)),
            ("String", string(formats.EMPTY_STATE)),
        ],
        "type": [("String", string(b"INT64"))],
        "id": [
            ("String", string(b"user-12")),
            ("Dynamic", b"\x2e\3any\0\1\x15" + string(b"user")),
            ("Dynamic", b"\x16\2ab"),
            ("SimpleAggregateFunction(any, LowCardinality(String))", b"\0"),
            *number,
        ],
        "ids": [
            ("Array(Int64)", b"\2" + struct.pack("<2q", 1, -1)),
            ("Dynamic", b"\x1e\x23\x15\2\1\0" + string(b"user")),
            ("Dynamic", b"\x1e\x2b\x20\2\x01\7\0"),
        ],
        "k": number,
        "precision": number,
        "dummy": number,
    }
    for index, function in enumerate(ElementTree.fromstring(config_of(BINARY, [12]))):
        names = [argument.findtext("name") for argument in function.iter("argument")]
        for choice in range(7):
            chosen = [values[name][choice % len(values[name])] for name in names]
            header = [*names, *(type_name for type_name, _ in chosen)]
            types = bytes([len(names)]) + b"".join(string(text.encode()) for text in header)
            row = b"".join(value for _, value in chosen)
            yield bytes([2 * index, choice]) + b"2\n" + row * 2
            yield bytes([2 * index + 1, choice]) + (b"1\n" + types + row) * 2


def main(folder):
    sketches = [row["sketch"] for row in [*SKETCHES.values(), *INVALID.values()]]
    sketches = [s for s in sketches + [row["value"] for row in UNUSUAL] if len(s) <= MAX_SIZE]
    encoders = (base64.b16encode, base64.b64encode, base64.urlsafe_b64encode)
    seeds = {
        "sketch": sketches,
        "text": [encode(s[:200]) for s in sketches for encode in encoders],
        "state": [convert(s, *flags) for s in sketches for flags in ([], ["--compact"])],
        "stream": streams(),
    }
    for target, inputs in seeds.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / target / f"seed-{number}").write_bytes(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
