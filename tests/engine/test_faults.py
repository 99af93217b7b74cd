"""Trouble in the engine ends in the right answer or an error, never in a shifted row or a hang."""

import os
import shutil
import signal
import threading
import time
from pathlib import Path

import pytest

from engine import BINARY, Engine, QueryError, config_of
from sql import CONVERT, blob, fails
from vectors import ONE, TWENTY_FIVE


def wrong_rows(rows, form="_compact", bad_row=-1, settings=""):
    """A query for the number of rows whose count is not that of their own sketch."""
    sketches = f"[{blob(ONE)}, '', {blob(TWENTY_FIVE)}]"
    sketch = f"if(number = {bad_row}, 'bad!', {sketches}[number % 3 + 1])"
    count = f"finalizeAggregation({CONVERT}{form}({sketch}))"
    return f"SELECT countIf({count} != [1, 0, 25][number % 3 + 1]) FROM numbers({rows}) {settings}"


@pytest.fixture(scope="module")
def lone(version):
    """An engine whose pools have one process, so that each query inherits the last one's."""
    config = config_of(BINARY, [15]).replace("</command>", "</command><pool_size>1</pool_size>")
    with Engine(version, config=config) as engine:
        yield engine


def workers_of(engine):
    tasks = Path(f"/proc/{engine.process.pid}/task").glob("*/children")
    pids = []
    for task in tasks:
        try:
            pids += map(int, task.read_text().split())
        except OSError:  # the thread has ended
            continue
    return pids


def during(engine, action, sql):
    """The query's result or error, with the action repeated for as long as it runs."""
    done = threading.Event()

    def repeat():
        while not done.wait(0.05):
            action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        return engine.concurrently([sql], timeout=120)[0]
    finally:
        done.set()
        thread.join()


def test_good_and_failing_queries_alternate_a_thousand_times(lone):
    for turn in range(500):
        fails(lone, wrong_rows(50, bad_row=turn % 50), "as text 'bad!'")
        assert lone.value(wrong_rows(50 + turn)) == 0


def test_a_failing_query_spares_those_beside_it(lone):
    if int(lone.version.split(".")[0]) < 26:  # one connection: its threads share the pool instead
        fails(lone, wrong_rows(9000, bad_row=5000).replace("numbers", "numbers_mt"), "bad!")
        assert lone.value(wrong_rows(9000)) == 0
        return
    for _ in range(10):
        answers = lone.concurrently([wrong_rows(3000, bad_row=row) for row in (-1, 9, -1, 2999)])
        assert answers[0::2] == [b"0\n", b"0\n"]
        assert all("as text 'bad!'" in str(error) for error in answers[1::2])


def test_a_worker_killed_in_mid_reply_fails_its_query_only(lone):
    def kill():
        for pid in workers_of(lone):
            os.kill(pid, signal.SIGKILL)

    assert lone.value(wrong_rows(10, form="")) == 0
    long = wrong_rows(10**7, form="", settings="SETTINGS max_block_size = 4096")
    assert isinstance(during(lone, kill, long), QueryError)
    for form in ("", "_compact"):
        # A process that died while it was idle can fail the one query that finds it so.
        first = lone.concurrently([wrong_rows(10, form)])[0]
        assert isinstance(first, QueryError) or first == b"0\n"
        assert lone.value(wrong_rows(1000, form)) == 0


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("max_execution_time = 0.05", "Timeout exceeded"), ("max_memory_usage = 3e7", "(?i)memory")],
)
def test_a_query_that_ends_in_mid_chunk_leaves_no_rows_for_the_next(lone, limit, cause):
    for _ in range(3):
        settings = f"SETTINGS max_block_size = 10000, {limit}"
        fails(lone, wrong_rows(10**7, form="", settings=settings), cause)
        assert lone.value(wrong_rows(100, form="")) == 0


def test_a_worker_may_be_silent_for_longer_than_the_server_s_default_of_10_s():
    """Its pipe fills meanwhile, so the server waits both to write and to read."""
    with Engine() as engine:
        assert engine.value(wrong_rows(10)) == 0
        (worker,) = workers_of(engine)
        os.kill(worker, signal.SIGSTOP)
        threading.Timer(11, os.kill, [worker, signal.SIGCONT]).start()
        assert engine.value(wrong_rows(60_000)) == 0


def test_the_binary_is_replaced_under_load(lone):
    replaced = []

    def replace():
        shutil.copy(BINARY, lone.scripts / "next")
        replaced.append((lone.scripts / "next").replace(lone.scripts / "zetasketch-udf"))

    while len(replaced) < 3:
        assert during(lone, replace, wrong_rows(500_000)) == b"0\n"
    before = set(workers_of(lone))
    lone.run("SYSTEM RELOAD FUNCTIONS")
    assert lone.value(wrong_rows(100)) == 0
    deadline = time.monotonic() + 10
    while before & set(workers_of(lone)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not before & set(workers_of(lone))


@pytest.mark.parametrize(
    "settings",
    [
        "max_block_size = 1",
        "input_format_with_names_use_header = 0",
        "input_format_with_types_use_header = 0",
        "input_format_skip_unknown_fields = 0, input_format_defaults_for_omitted_fields = 0",
        "input_format_null_as_default = 0, input_format_allow_errors_num = 100",
        "input_format_parallel_parsing = 1, output_format_parallel_formatting = 1",
        "output_format_write_statistics = 1, extremes = 0, max_read_buffer_size = 100",
        "short_circuit_function_evaluation = 'force_enable'",
    ],
)
def test_unusual_settings_change_nothing(lone, settings):
    assert lone.value(wrong_rows(200, settings=f"SETTINGS {settings}")) == 0
    fails(lone, wrong_rows(200, bad_row=100, settings=f"SETTINGS {settings}"), "bad!")


@pytest.mark.parametrize(
    "call",
    [
        f"{CONVERT}({blob(ONE)})",
        f"{CONVERT}_or_empty(toNullable(''))",
        "zetasketch_key_int64_p15(materialize(65))",
        "zetasketch_init_string(['a'], 15)",
        "zetasketch_count_p15(uniqCombined64State(15)(toUInt64(1)))",
    ],
)
def test_binary_type_headers_are_refused_by_name(lone, call):
    setting = "output_format_binary_encode_types_in_binary_format"
    fails(lone, f"SELECT {call} SETTINGS {setting} = 1", f"set {setting} = 0")


@pytest.mark.parametrize("checked", [0, 1])
@pytest.mark.parametrize(
    "call", [f"{CONVERT}_compact({blob(ONE)})", "zetasketch_key_int64_p15(materialize(1))"]
)
def test_a_server_that_misreads_the_reply_s_header_gives_no_rows(lone, call, checked):
    settings = (
        "input_format_binary_decode_types_in_binary_format = 1, "
        f"input_format_with_types_use_header = {checked}"
    )
    fails(lone, f"SELECT {call} SETTINGS {settings}", "(?i)type")
    assert lone.value(wrong_rows(10)) == 0
