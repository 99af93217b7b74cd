"""The release binaries under qemu-user give the bytes that this machine's gives, on all vectors."""

import functools
import hashlib
import os
import struct
import subprocess
import tempfile
from base64 import b16encode, b64encode

import pytest

from engine import BINARY, ROOT
from formats import string, varint
from vectors import HASHES, INVALID, MERGES, SKETCHES, STATES, UNUSUAL

ARM64 = ("qemu-aarch64", ROOT / "dist/arm64/zetasketch-udf")
# The command, the kernels asked for, and the kernels that must then run.
CPUS = {
    "arm64": (ARM64, "", "neon"),
    "arm64-portable": (ARM64, "portable", "portable"),
    "amd64-without-avx2": (("qemu-x86_64", "-cpu", "qemu64", BINARY), "", "portable"),
}

SOUND = [row["sketch"] for row in SKETCHES.values()] + [row["value"] for row in UNUSUAL]
ALL = SOUND + [row["sketch"] for row in INVALID.values()]
TEXTS = [spell(row["sketch"]) for row in SKETCHES.values() for spell in (b16encode, b64encode)]
BYTES = [row["input"] for row in HASHES]
INTEGERS = [struct.pack("<q", n * 0x1234567) for n in range(-20_000, 20_000)]


def array(items):
    return varint(len(items)) + b"".join(items)


def strings(values):
    return [string(value) for value in values]


def request(rows):
    return b"%d\n" % len(rows) + b"".join(rows)


def states(k):
    """The states of states.tsv at one K, in both forms."""
    sketches = [SKETCHES[row["id"]]["sketch"] for row in STATES if row["k"] == k]
    return [
        subprocess.check_output([BINARY, "--precision", str(k), *form], input=request([row]))
        for row in strings(sketches)
        for form in ([], ["--compact"])
    ]


def workloads():
    """Functions, each with its rows."""
    convert = "zetasketch_to_uniq_combined64"
    for k in range(12, 21):
        yield f"{convert}_p{k}_or_empty", strings(ALL)
        yield f"{convert}_p{k}_compact_or_empty", strings(ALL)
        yield f"zetasketch_count_p{k}", states(k)
        yield f"uniq_combined64_to_zetasketch_p{k}", [s + string(b"INT64") for s in states(k)]
    yield "zetasketch_error_p15", strings(ALL)
    yield "zetasketch_info", strings(SOUND)
    yield "zetasketch_audit", [b"\x0f" + row for row in strings(SOUND)]
    yield "zetasketch_extract", strings(SOUND + TEXTS)
    yield "zetasketch_merge_partial", [array(strings(row["inputs"])) for row in MERGES]
    yield "zetasketch_key_string_p15", strings(BYTES)
    yield "zetasketch_key_int64_p15", INTEGERS
    yield "zetasketch_init_string", [array(strings(BYTES)) + bytes([p]) for p in range(4, 25)]
    yield "zetasketch_init_int64", [array(INTEGERS) + bytes([p]) for p in range(4, 25)]


WORKLOADS = dict(workloads())


def environment(kernels):
    return {**os.environ, "ZETASKETCH_KERNELS": kernels}


@functools.cache
def reply_digest(command, kernels, function):
    with tempfile.TemporaryFile() as rows:
        rows.write(request(WORKLOADS[function]))
        rows.seek(0)
        with subprocess.Popen(
            [*command, "--function", function],
            stdin=rows,
            stdout=subprocess.PIPE,
            env=environment(kernels),
        ) as worker:
            assert worker.stdout.peek()
            digest = hashlib.sha256()
            while block := worker.stdout.read(1 << 20):
                digest.update(block)
    assert worker.returncode == 0
    return digest.hexdigest()


@pytest.mark.parametrize("cpu", CPUS)
def test_each_cpu_runs_its_own_kernels(cpu):
    command, asked, expected = CPUS[cpu]
    version = subprocess.check_output([*command, "--version"], env=environment(asked), text=True)
    assert version.endswith(f"({expected} kernels)\n")


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize("function", WORKLOADS)
def test_each_cpu_gives_the_same_bytes(function, cpu):
    command, asked, _ = CPUS[cpu]
    assert reply_digest(command, asked, function) == reply_digest((BINARY,), "", function)
