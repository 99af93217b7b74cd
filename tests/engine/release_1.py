"""Every kind of value that a user may have stored. As a program, prints fixtures/release-1's
digests.tsv for the binary that ZETASKETCH_BINARY names."""

import hashlib
import struct

from formats import string
from vectors import SKETCHES
from worker import chunk, reply_to

INTEGERS = [(n * 0x9E3779B97F4A7C15 + 2**63) % 2**64 - 2**63 for n in range(20_000)]
STRINGS = [hashlib.shake_128(b"%d" % n).digest(n % 200) for n in range(20_000)]


def requests():
    for k in range(12, 21):
        sketches = chunk([row["sketch"] for row in SKETCHES.values() if row["precision"] >= k])
        yield f"zetasketch_to_uniq_combined64_p{k}", sketches
        yield f"zetasketch_to_uniq_combined64_p{k}_compact", sketches
        yield f"zetasketch_key_int64_p{k}", b"20000\n" + struct.pack("<20000q", *INTEGERS)
        yield f"zetasketch_key_string_p{k}", chunk(STRINGS)
    arrays = (b"\x64" + b"".join(map(string, STRINGS[:100])) + bytes([p]) for p in range(4, 25))
    yield "zetasketch_init_string", b"21\n" + b"".join(arrays)


def digests():
    return "function\tsha256\n" + "".join(
        f"{name}\t{hashlib.sha256(reply_to(request, '--function', name)).hexdigest()}\n"
        for name, request in requests()
    )


if __name__ == "__main__":
    print(digests(), end="")
