import os
import socket
import subprocess
from xml.etree import ElementTree

import pytest

from engine import BINARY, ROOT
from vectors import ONE
from worker import chunk, reply_to, run, start


def names_in(config):
    return [function.findtext("name") for function in ElementTree.fromstring(config)]


def test_the_shipped_xml_is_what_config_prints():
    assert (ROOT / "udf-config" / "zetasketch_function.xml").read_bytes() == reply_to(b"", "config")


def test_config_has_each_function_once_for_each_precision():
    default = names_in(reply_to(b"", "config"))
    names = names_in(reply_to(b"", "config", "--precision", "15,12,15"))
    assert sorted(names) == sorted({*default, *(name.replace("p15", "p12") for name in default)})


def test_help_and_the_manual_name_every_function():
    manual = (ROOT / "docs" / "functions.md").read_text()
    for name in names_in(reply_to(b"", "config")):
        assert f"  {name.replace('p15', 'pK')}(" in reply_to(b"", "--help").decode()
        assert name.replace("p15", "pK") in manual


def test_a_worker_does_not_keep_a_socket_open_that_its_server_leaked():
    client, leaked = socket.socketpair()
    with client, start(pass_fds=[leaked.fileno()]):
        leaked.close()
        client.settimeout(10)
        assert client.recv(1) == b""


def test_version_names_the_kernels():
    assert reply_to(b"", "--version", kernels="portable").endswith(b" (portable kernels)\n")


@pytest.mark.parametrize(
    ("arguments", "size"),
    [
        ([], 24783),
        (["--format", "row-binary", "--precision", "12"], 3291),
        (["--compact"], 10),
        (["--function=zetasketch_extract"], 8),
    ],
)
def test_flags_choose_the_function(arguments, size):
    assert len(reply_to(chunk([ONE]), *arguments)) == size


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--precision 11", "bad precision '11'"),
        ("--precision 21", "bad precision '21'"),
        ("--precision 15x", "bad precision '15x'"),
        ("--precision 4294967311", "bad precision"),
        ("--precision 12,15", "one precision"),
        ("--precision", "lacks its value"),
        ("config --precision 15,", "bad precision '15,'"),
        ("config --compact", "config does not take --compact"),
        ("config extra", "unexpected argument 'extra'"),
        ("--format csv", "unknown format 'csv'"),
        ("--function zetasketch_count_p21", "unknown function"),
        ("--function zetasketch_info --compact", "give --function alone"),
        ("--frobnicate", "unknown option '--frobnicate'"),
        ("-x", "unknown option '-x'"),
        ("convert", "unknown command 'convert'"),
    ],
)
def test_a_bad_command_line_fails_before_any_row(arguments, cause):
    result = run(chunk([ONE]), *arguments.split())
    assert (result.returncode, result.stdout, result.stderr.count(b"\n")) == (2, b"", 1)
    assert cause in result.stderr.decode()


def test_kernels_that_cannot_run_are_refused():
    result = run(chunk([ONE]), kernels="mmx")
    assert (result.returncode, result.stdout) == (2, b"")
    assert b"no kernels named 'mmx'" in result.stderr


def test_a_terminal_gets_a_hint_and_not_silence():
    ends = os.openpty()
    result = subprocess.run([BINARY], stdin=ends[1], capture_output=True, timeout=10)
    for end in ends:
        os.close(end)
    assert b"see --help" in result.stderr


def test_output_that_cannot_be_written_is_a_failure():
    with open("/dev/full", "wb") as full:
        result = subprocess.run([BINARY, "config"], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert b"No space left" in result.stderr
