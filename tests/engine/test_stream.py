"""The binary on a pipe: framing, broken streams, awkward pipes and memory."""

import contextlib
import fcntl
import hashlib
import os
import resource
import signal
import struct
import threading
import time

import pytest

import formats
from formats import string, varint
from vectors import DENSE, INVALID, ONE, SKETCHES, STATES, TWENTY_FIVE
from worker import TYPED, chunk, header, kernel_sets, memory_kib, reply_to, run, start

MIB = 2**20
OR_EMPTY = ["--function", "zetasketch_to_uniq_combined64_p15_or_empty"]
MIXED = chunk([ONE, b"", DENSE]) + chunk([]) + chunk([TWENTY_FIVE] * 30)


def within_256_mib():
    resource.setrlimit(resource.RLIMIT_AS, (256 * MIB, 256 * MIB))


@contextlib.contextmanager
def sending(write):
    thread = threading.Thread(target=write, daemon=True)
    thread.start()
    yield
    thread.join(30)


def exchange(process, request, reply_size):
    """Leaves the process waiting for its next chunk."""

    def write():
        process.stdin.write(request)
        process.stdin.flush()

    with sending(write):
        return process.stdout.read(reply_size)


@pytest.mark.parametrize("kernels", kernel_sets())
@pytest.mark.parametrize("k", range(12, 21))
def test_every_kernel_set_gives_clickhouse_s_bytes(kernels, k):
    rows = [row for row in STATES if row["k"] == k]
    request = chunk([SKETCHES[row["id"]]["sketch"] for row in rows])
    reply, size = reply_to(request, "--precision", str(k), kernels=kernels), formats.large_size(k)
    digests = [
        hashlib.sha256(reply[at : at + size]).hexdigest() for at in range(0, len(reply), size)
    ]
    assert digests == [row["large_sha256"] for row in rows]


def test_each_chunk_has_its_own_types_and_reply_header():
    request = b"1\n" + header("String") + string(ONE) + b"0\n" + header("String")
    request += b"2\n" + header("Nullable(String)") + b"\1\0" + string(TWENTY_FIVE)
    reply = reply_to(request, "--function", "zetasketch_extract", *TYPED)
    results = reply.split(b"\1" + string(b"result") + b"\x86\0UInt64")
    assert results == [b"", struct.pack("<Q", 1), b"", struct.pack("<2Q", 0, 25)]


@pytest.mark.parametrize(
    ("arguments", "stream", "cause"),
    [
        ([], b"x\n", "chunk header is not a row count"),
        ([], b"\n", "chunk header is not a row count"),
        ([], b"-1\n", "chunk header is not a row count"),
        ([], b"1\r\n", "chunk header is not a row count"),
        ([], b"9" * 30, "chunk header is not a row count"),
        ([], string(ONE), "chunk header is not a row count"),
        ([], b"1\n" + varint(64 * MIB + 1), "over the limit of 64 MiB"),
        ([], b"1\n" + varint(2**64 - 1), "over the limit of 64 MiB"),
        ([], b"1\n" + b"\xff" * 10, "not a varint"),
        (OR_EMPTY, b"1\n" + varint(2**40), "over the limit of 64 MiB"),
        (TYPED, b"1\n" + header("String", "String"), "has 2 columns, not 1"),
        (TYPED, b"1\n" + header("Nullable(String)") + b"\2", "NULL flag"),
        (TYPED, b"1\n" + header("Array(String)"), "cannot be of type Array(String)"),
        (TYPED, b"1\n" + header("FixedString(0)"), "cannot be of type FixedString(0)"),
        (TYPED, b"1\n" + header("Tuple(\n    a String)"), "cannot be of type Tuple(?    a String)"),
        (["--function", "zetasketch_count_p15"], b"1\n\x09", "names no container"),
        (
            ["--function", "zetasketch_count_p15", *TYPED],
            b"1\n" + header("AggregateFunction(uniqCombined64(14), UInt64)"),
            "whose K is this function's",
        ),
    ],
)
def test_a_broken_stream_gets_one_line_while_the_pipe_stays_open(arguments, stream, cause):
    with start(*arguments, preexec_fn=within_256_mib) as process:
        process.stdin.write(stream)
        process.stdin.flush()
        assert process.wait(10) == 1
        (line,) = process.stderr.read().decode().splitlines()
        assert cause in line


def test_a_request_cut_anywhere_gets_one_line_and_whole_rows():
    request = chunk([ONE, TWENTY_FIVE])
    for size in range(1, len(request)):
        result = run(request[:size], "--compact")
        assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
        assert b"ends in the middle" in result.stderr
        assert len(result.stdout) == (10 if size >= len(chunk([ONE])) else 0)


@pytest.mark.parametrize("rows", [1, 2, 3, 4, 101])
@pytest.mark.parametrize("sketch", [ONE, TWENTY_FIVE, ONE + b"\x4a\x19" + bytes(25)])
def test_a_nullable_column_in_plain_row_binary_never_gets_a_whole_reply(rows, sketch):
    result = run(b"%d\n" % rows + (b"\0" + string(sketch)) * rows, "--function=zetasketch_extract")
    assert result.returncode == 1
    assert b"rows are shifted" in result.stderr
    assert len(result.stdout) < 8 * rows


def test_a_short_pause_after_a_null_flag_does_not_give_a_zero():
    for _ in range(20):  # until the machine keeps the pause short
        with start("--function=zetasketch_extract", bufsize=0) as worker:
            worker.stdin.write(chunk([ONE]))
            assert worker.stdout.read(8) == struct.pack("<q", 1)
            began = time.monotonic()
            worker.stdin.write(b"1\n\0")
            time.sleep(0.003)
            worker.stdin.write(string(ONE))
            paused = time.monotonic() - began
            reply, log = worker.communicate(timeout=10)
        if paused < 0.015:
            break
    assert reply == b""
    assert b"rows are shifted" in log


def test_a_bad_row_stops_the_reply_short_and_the_rest_is_still_read():
    with start("--compact") as process:
        process.stdin.write(chunk([ONE, b"bad!", *[DENSE] * 300]))  # a broken pipe would raise
        reply, log = process.communicate(timeout=10)
    assert (process.returncode, len(reply), log.count(b"\n")) == (1, 10, 1)


def test_or_empty_writes_at_most_three_lines_in_its_life():
    bad = chunk([row["sketch"] for row in INVALID.values()])
    result = run(bad * 50 + b"1\n\5", *OR_EMPTY)
    first, tally, last = result.stderr.decode().splitlines()
    assert result.stdout == formats.EMPTY_STATE * 34 * 50
    assert "starts deadbeef" in first
    assert "1700 bad rows" in tally
    assert "ends in the middle" in last


def test_a_closed_reply_pipe_is_a_quiet_exit():
    with start() as process:
        process.stdout.close()
        process.stdin.write(chunk([ONE] * 100))
        process.stdin.flush()
        assert (process.wait(10), process.stderr.read()) == (0, b"")


def test_a_reply_that_cannot_be_written_is_a_failure():
    with open("/dev/full", "wb") as full, start(stdout=full) as process:
        _, log = process.communicate(chunk([ONE]), timeout=10)
    assert process.returncode == 1
    assert b"cannot write the reply" in log


@pytest.mark.parametrize("blocking", [True, False])
def test_tiny_reads_short_writes_and_signals_change_nothing(blocking):
    request_out, request_in = os.pipe()
    reply_out, reply_in = os.pipe()
    os.set_blocking(request_out, blocking)
    os.set_blocking(reply_in, blocking)
    with start(stdin=request_out, stdout=reply_in) as process:
        os.close(request_out)
        os.close(reply_in)

        def write():
            for at in range(len(MIXED)):
                os.write(request_in, MIXED[at : at + 1])
                if at < 60 or len(MIXED) - at < 200:
                    time.sleep(0.0005)
            os.close(request_in)

        reply = bytearray()
        with sending(write):
            while piece := os.read(reply_out, 5000):
                reply += piece
                process.send_signal(signal.SIGSTOP)  # cuts a write short, and interrupts a poll
                process.send_signal(signal.SIGCONT)
        os.close(reply_out)
        assert process.wait(10) == 0
    assert reply == reply_to(MIXED)


def test_a_first_argument_outlasts_the_read_of_the_second():
    state = reply_to(chunk([TWENTY_FIVE]), "--compact")
    with start("--function", "uniq_combined64_to_zetasketch_p15") as process:
        process.stdin.write(b"1\n" + state)
        process.stdin.flush()
        time.sleep(0.2)
        reply, _ = process.communicate(string(b"INT64"), timeout=10)
    assert reply == b"\0" + string(TWENTY_FIVE)


@pytest.mark.parametrize("log", ["full", "closed"])
def test_a_log_that_nobody_reads_blocks_nothing(log):
    log_out, log_in = os.pipe()
    os.write(log_in, bytes(fcntl.fcntl(log_in, fcntl.F_GETPIPE_SZ)))
    if log == "closed":
        os.close(log_out)
    with start(*OR_EMPTY, stderr=log_in) as process:
        reply, _ = process.communicate(chunk([b"bad!"] * 3) + b"1\n\5", timeout=10)
    os.close(log_in)
    assert (process.returncode, reply) == (1, formats.EMPTY_STATE * 3)


def test_pipes_are_widened_only_when_they_fill():
    with start() as process:
        exchange(process, chunk([ONE]), 24783)
        assert fcntl.fcntl(process.stdout, fcntl.F_GETPIPE_SZ) == 16 * resource.getpagesize()
        exchange(process, chunk([ONE] * 20), 24783 * 20)
        assert fcntl.fcntl(process.stdout, fcntl.F_GETPIPE_SZ) >= 256 * 1024


def test_memory_is_small_and_comes_back_after_a_huge_row():
    huge = formats.dense_sketch(bytes([1]) * 2**24).hex().encode()
    with start("--compact", preexec_fn=within_256_mib) as process:
        exchange(process, chunk([ONE] * 1_000_000 + [DENSE] * 100), 10_000_000 + 2_478_300)
        assert memory_kib(process.pid, "VmHWM") < 8 * 1024
        state = exchange(process, chunk([huge]), 24783)
        assert formats.registers_of_state(state, 15) == bytes([10]) * 2**15
        exchange(process, chunk([ONE]), 10)
        assert memory_kib(process.pid, "VmRSS") < 8 * 1024


def test_the_largest_value_fits_256_mib():
    padded = formats.message({9: bytes(64 * MIB - len(ONE) - 5)}) + ONE
    assert len(padded) == 64 * MIB
    reply = reply_to(chunk([padded]), "--compact", preexec_fn=within_256_mib)
    assert reply == reply_to(chunk([ONE]), "--compact")


@pytest.mark.parametrize("function", ["zetasketch_error_p15", OR_EMPTY[1]])
def test_lack_of_memory_is_never_taken_for_a_bad_row(function):
    def within_32_mib():
        resource.setrlimit(resource.RLIMIT_AS, (32 * MIB, 32 * MIB))

    request = chunk([formats.dense_sketch(bytes([1]) * 2**24)])
    result = run(request, "--function", function, preexec_fn=within_32_mib)
    assert (result.returncode, result.stdout) == (1, b"")
    assert b"out of memory" in result.stderr


@pytest.mark.parametrize(
    ("function", "block", "after", "blocks"),
    [
        ("zetasketch_merge_partial", (1000, string(TWENTY_FIVE) * 1000), b"", 10),
        ("zetasketch_init_int64", (200_000, struct.pack("<200000q", *range(200_000))), b"\x0f", 6),
    ],
    ids=["merge_partial", "init"],
)
def test_memory_does_not_grow_with_an_array(function, block, after, blocks):
    length, data = block
    peaks = []
    for times in (blocks, 10 * blocks):
        with start("--function", function) as process:
            exchange(process, b"1\n" + varint(length * times) + data * times + after, 1)
            peaks.append(memory_kib(process.pid, "VmHWM"))
    assert peaks[1] < peaks[0] + 512
