"""zetasketch-udf install and install --check, always under a temporary root."""

import os
import re
import resource
import shutil
import signal
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

import formats
from engine import BINARY, Engine, config_of
from sql import CONVERT, blob, fails
from vectors import ONE, TWENTY_FIVE

VERSION = subprocess.check_output([BINARY, "--version"], text=True).split()[1]
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root may give files away")


def install(*arguments, program=BINARY, **options):
    command = [program, "install", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)


class Server:
    """A server's folders under a root."""

    def __init__(self, root):
        self.root = root
        self.binary = root / "var/lib/clickhouse/user_scripts/zetasketch-udf"
        self.xml = root / "etc/clickhouse-server/zetasketch_function.xml"

    def install(self, *arguments, **options):
        result = install("--root", self.root, *arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def snapshot(self):
        return {
            path: (path.stat().st_mode, path.stat().st_ino, path.is_file() and path.read_bytes())
            for path in self.root.rglob("*")
        }

    def findings(self, *arguments):
        """The lines of a check that fails, and that changes nothing."""
        before = self.snapshot()
        result = install("--root", self.root, "--check", *arguments)
        lines = result.stdout.splitlines()
        assert result.returncode == 1
        assert re.fullmatch(f"zetasketch-udf: {len(lines)} problems? found\n", result.stderr)
        assert self.snapshot() == before
        return lines


@pytest.fixture
def bare(tmp_path):
    return Server(tmp_path)


@pytest.fixture
def server(bare):
    bare.install()
    return bare


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_the_binary_and_its_xml_go_to_the_standard_paths_whatever_the_umask(bare):
    bare.install(umask=0o077)
    assert bare.binary.read_bytes() == BINARY.read_bytes()
    assert bare.xml.read_text() == config_of(BINARY, [15])
    assert {path for path in bare.root.rglob("*") if path.is_file()} == {bare.binary, bare.xml}
    assert (mode(bare.binary), mode(bare.xml)) == (0o755, 0o644)
    assert {mode(path) for path in bare.root.rglob("*") if path.is_dir()} == {0o755}


@as_root
def test_new_files_and_folders_belong_to_the_owner_of_the_servers_folders(bare):
    for folder, owner in (bare.binary.parents[1], 101), (bare.xml.parent, 102):
        folder.mkdir(parents=True)
        os.chown(folder, owner, owner + 10)
    bare.install()
    made = [bare.binary.parent.stat(), bare.binary.stat(), bare.xml.stat()]
    assert [(s.st_uid, s.st_gid) for s in made] == [(101, 111), (101, 111), (102, 112)]


@pytest.mark.parametrize("rooted", [False, True])
def test_both_folders_can_be_chosen(tmp_path, rooted):
    root, prefix = (["--root", tmp_path], "") if rooted else ([], tmp_path)
    folders = [*root, "--config-dir", f"{prefix}/a b/", "--scripts-dir", f"{prefix}/c/d"]
    assert install(*folders).returncode == 0
    files = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {"a b/zetasketch_function.xml", "c/d/zetasketch-udf"}
    assert install(*folders, "--check").returncode == 0


def test_an_empty_root_is_not_taken_for_the_real_one():
    result = install("--check", "--root", "")
    assert result.returncode == 2
    assert "name is empty" in result.stderr


def test_an_upgrade_keeps_the_registered_precisions(bare):
    bare.install("--precision", "12,17")
    bare.xml.write_text(bare.xml.read_text().replace(VERSION, "0.9.0"))
    assert "(precision 12,17)" in bare.install()
    assert bare.xml.read_text() == config_of(BINARY, [12, 17])


def test_an_upgrade_keeps_the_pool_size_until_another_is_given(bare):
    def sizes():
        return [f.findtext("pool_size") for f in ElementTree.parse(bare.xml).getroot()]

    bare.install("--pool-size", "64")
    assert "(precision 14,15, pool size 64)" in bare.install("--precision", "14")
    assert set(sizes()) == {"64"}
    assert bare.install("--check").endswith("for precision 14,15, pool size 64\n")
    assert bare.findings("--pool-size", "8") == [
        f"{bare.xml}: has another pool size; run zetasketch-udf install --pool-size 8"
    ]
    bare.install("--pool-size", "8")
    assert set(sizes()) == {"8"}
    printed = [BINARY, "config", "--precision", "14,15", "--pool-size", "8"]
    assert bare.xml.read_bytes() == subprocess.check_output(printed)


@pytest.mark.parametrize(
    ("added", "kept"),
    [
        ("<pool_size>40</pool_size>", {"40"}),
        ("<pool_size>\n 4\n</pool_size><!-- <pool_size>90</pool_size> -->", {"4"}),
        ("<!-- <pool_size>90</pool_size> -->", set()),
        ("<pool_size>0</pool_size>", {"1024"}),
    ],
)
def test_a_pool_size_that_was_added_by_hand_is_kept(server, added, kept):
    server.xml.write_text(server.xml.read_text().replace("</command>", "</command>" + added, 1))
    server.install()
    assert set(re.findall(r"<pool_size>(\d+)", server.xml.read_text())) == kept


@pytest.mark.parametrize("size", ["0", "-1", "", "8x", "1025", "4294967297"])
def test_a_bad_pool_size_is_refused(bare, size):
    result = install("--root", bare.root, "--pool-size", size)
    assert (result.returncode, bare.snapshot()) == (2, {})
    assert "give a number from 1 to 1024" in result.stderr


def test_the_next_install_deletes_the_drafts_of_a_killed_one(server):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    for name in ".zetasketch-aB3dE9", ".zetasketch-notes":
        server.xml.with_name(name).touch()
    assert install("--root", server.root, preexec_fn=limit_file_size).returncode == -signal.SIGXFSZ
    assert len(list(server.binary.parent.iterdir())) == 2
    server.install()
    files = {path.name for path in server.root.rglob("*") if path.is_file()}
    assert files == {server.binary.name, server.xml.name, ".zetasketch-notes"}


def test_pipes_and_devices_among_the_servers_files_are_passed_over(server):
    os.mkfifo(server.xml.with_name("x.xml"))
    server.xml.with_name("endless_function.xml").symlink_to("/dev/zero")
    server.install()
    assert "is installed" in server.install("--check")


@pytest.mark.parametrize("name", ["xml", "binary"])
def test_a_pipe_in_place_of_our_own_file_is_named(server, name):
    path = getattr(server, name)
    path.unlink()
    os.mkfifo(path)
    result = install("--root", server.root, "--check")
    assert result.returncode == 1
    assert f"{path} is not a regular file" in result.stderr


def test_precisions_registered_under_another_file_name_are_kept(bare):
    bare.xml.parent.mkdir(parents=True)
    bare.xml.with_name("hll_function.xml").write_text(config_of(BINARY, [14]))
    assert "hll_function.xml: registers names" in bare.install()
    assert bare.xml.read_text() == config_of(BINARY, [14])


def test_a_precision_is_added_and_is_removed_only_when_asked(server):
    assert "Removed" not in server.install("--precision", "14")
    assert server.xml.read_text() == config_of(BINARY, [14, 15])
    assert "Removed precision 15" in server.install("--remove-precision", "15")
    for options in (["14"], ["12", "--check"], ["12", "--precision", "12"]):
        assert install("--root", server.root, "--remove-precision", *options).returncode != 0
    assert server.xml.read_text() == config_of(BINARY, [14])


def test_the_installed_binary_can_replace_itself(server):
    server.install("--precision", "15,16", program=server.binary)
    assert server.binary.read_bytes() == BINARY.read_bytes()
    assert server.xml.read_text() == config_of(BINARY, [15, 16])


def test_a_write_that_fails_leaves_everything_as_it_was(server):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    before = server.snapshot()
    result = install("--root", server.root, "--precision", "12", preexec_fn=limit_file_size)
    assert result.returncode == 1
    assert f"cannot write in {server.binary.parent}" in result.stderr
    assert server.snapshot() == before


def test_the_binary_stays_if_the_xml_cannot_be_written(server):
    before = server.snapshot()
    (server.root / "nowhere").symlink_to("missing")
    result = install("--root", server.root, "--config-dir", "nowhere")
    (server.root / "nowhere").unlink()
    assert result.returncode == 1
    assert "cannot write in" in result.stderr
    assert server.snapshot() == before


def test_a_worker_in_the_middle_of_a_chunk_is_not_disturbed(server):
    row, pipe = formats.string(ONE), subprocess.PIPE
    expected = subprocess.check_output([BINARY], input=b"2\n" + row * 2)
    with subprocess.Popen([server.binary], stdin=pipe, stdout=pipe, bufsize=0) as worker:
        worker.stdin.write(b"2\n" + row)
        server.install()
        assert worker.communicate(row, timeout=60)[0] == expected


def test_queries_and_installs_can_run_side_by_side(version):
    count = f"SELECT sum(finalizeAggregation({CONVERT}({blob(TWENTY_FIVE)}))) FROM numbers(2000)"
    with Engine(version) as engine, ThreadPoolExecutor(2) as pool:
        folders = ["--config-dir", engine.scripts, "--scripts-dir", engine.scripts]
        installs = [pool.submit(install, *folders) for _ in range(40)]
        while True:
            assert engine.value(count) == 50_000
            engine.run("SYSTEM RELOAD FUNCTIONS")
            if all(future.done() for future in installs):
                break
        assert {(f.result().returncode, f.result().stderr) for f in installs} == {(0, "")}


def test_the_printed_sql_loads_the_functions_and_shows_the_version(version):
    with Engine(version, config="<functions/>") as engine:
        fails(engine, "SELECT zetasketch_version(dummy)", "UNKNOWN_FUNCTION")
        printed = install("--config-dir", engine.scripts, "--scripts-dir", engine.scripts).stdout
        reload, ask, _, ask_all = re.findall(r"^  (.*);$", printed, re.MULTILINE)
        engine.run(reload)
        assert engine.value(ask) == VERSION
        # An embedded engine has no cluster, so its own system.one stands for the replicas'.
        alone = ask_all.replace("clusterAllReplicas('default', system.one)", "system.one")
        assert [answer for _, answer in engine.rows(alone)] == [VERSION]


def test_installs_within_one_second_each_reach_the_server(version):
    with Engine(version) as engine:
        folders = ["--config-dir", engine.scripts, "--scripts-dir", engine.scripts]
        for k in 12, 13, 14:
            install(*folders, "--precision", str(k))
            engine.run("SYSTEM RELOAD FUNCTIONS")
            assert engine.value(f"SELECT zetasketch_error_p{k}('')") == ""


def test_a_reload_replaces_the_workers_of_the_old_binary(version):
    with Engine(version) as engine:
        older = BINARY.read_bytes().replace(VERSION.encode(), b"0" * len(VERSION))
        (engine.scripts / "zetasketch-udf").write_bytes(older)
        assert engine.value("SELECT zetasketch_version(dummy)") == "0" * len(VERSION)
        install("--config-dir", engine.scripts, "--scripts-dir", engine.scripts)
        engine.run("SYSTEM RELOAD FUNCTIONS")
        assert engine.value("SELECT zetasketch_version(dummy)") == VERSION


def test_check_passes_a_sound_installation_among_other_files(server):
    shutil.copy(server.xml, server.xml.with_suffix(".xml.bak"))
    server.xml.with_name("config.xml").write_text("<clickhouse/>")
    server.xml.with_name("own_function.xml").write_text(
        "<functions><function><name>own</name><command>zetasketch-udf</command></function></functions>"
    )
    assert server.install("--check") == f"Version {VERSION} is installed, for precision 15\n"


def test_check_finds_missing_files(bare):
    assert bare.findings() == [
        f"{path}: missing; run zetasketch-udf install" for path in (bare.binary, bare.xml)
    ]


def test_check_finds_xml_in_config_d(server):
    stray = server.xml.parent / "config.d" / server.xml.name
    stray.parent.mkdir()
    server.xml.rename(stray)
    missing, misplaced = server.findings()
    assert missing.startswith(f"{server.xml}: missing")
    assert re.fullmatch(f"{stray}: in config.d, .*; move it up to {server.xml.parent}", misplaced)


@pytest.mark.parametrize("name", ["zetasketch_functions.xml", "zetasketch-function.xml"])
def test_check_finds_a_name_that_misses_the_glob(server, name):
    stray = server.xml.rename(server.xml.with_name(name))
    assert server.findings()[1:] == [
        f"{stray}: its name misses the server's pattern *_function.*ml; rename or delete it"
    ]


def test_check_finds_functions_that_are_registered_twice(server):
    copy = shutil.copy(server.xml, server.xml.with_name("old_function.xml"))
    (finding,) = server.findings()
    assert re.fullmatch(f"{copy}: registers names that belong in .*delete it", finding)


def test_check_finds_a_binary_with_no_execute_bit(server):
    server.binary.chmod(0o644)
    assert server.findings() == [f"{server.binary}: no execute bit for the server; chmod 755 it"]


@as_root
def test_check_finds_files_that_only_root_may_use(server):
    for path, private in (server.binary, 0o700), (server.xml, 0o600):
        path.chmod(private)
        os.chown(path.parent, 101, 101)
    assert server.findings() == [
        f"{server.binary}: no execute bit for the server; chmod 755 it",
        f"{server.xml}: the server may not read it; chmod 644 it",
    ]
    for path in server.binary, server.xml:
        os.chown(path, 101, 101)
    assert "is installed" in server.install("--check")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("</command>", ""),
        ("        <send_chunk_header>true</send_chunk_header>\n", ""),
        (">throw<", ">none<"),
        ("uniqCombined64(15)", "uniqCombined64(14)"),
        ("</functions>\n", "</functions>\n\0"),
    ],
)
def test_check_finds_any_change_to_the_xml(server, old, new):
    sound = server.xml.read_text()
    server.xml.write_text(sound.replace(old, new, 1))
    pairs = zip(sound.split("\n"), server.xml.read_text().split("\n"), strict=False)
    line = next(number for number, (ours, theirs) in enumerate(pairs, 1) if ours != theirs)
    assert server.findings() == [
        f"{server.xml}: line {line} differs from what install writes; run zetasketch-udf install"
    ]


@as_root
@pytest.mark.parametrize(
    ("folder", "private", "verb"),
    [
        ("var/lib/clickhouse/user_scripts", 0o700, "enter"),
        ("var/lib", 0o744, "enter"),
        ("etc/clickhouse-server", 0o711, "list"),
    ],
)
@pytest.mark.parametrize("owner", [0, 102])
def test_check_finds_a_folder_that_is_closed_to_the_server(server, folder, private, verb, owner):
    os.chown(server.binary.parents[1], 101, 101)
    closed = server.root / folder
    os.chown(closed, owner, 0)
    closed.chmod(private)
    (finding,) = server.findings()
    assert finding.startswith(f"{closed}: the server may not {verb} it; give it to")
    os.chown(closed, 101, 101)
    assert "is installed" in server.install("--check")


@as_root
def test_check_finds_a_closed_scripts_folder_where_root_owns_everything(server):
    server.binary.parent.chmod(0o700)
    (finding,) = server.findings()
    assert finding.startswith(f"{server.binary.parent}: the server may not enter it")


def test_check_finds_xml_from_another_version(server):
    server.xml.write_text(server.xml.read_text().replace(VERSION, "0.9.0"))
    assert server.findings() == [
        f"{server.xml}: written by version 0.9.0, and this is {VERSION}; run zetasketch-udf install"
    ]


@pytest.mark.parametrize("kept", [slice(0), slice(2000), slice(100, None)])
def test_check_finds_xml_that_is_cut_short_or_unsigned(server, kept):
    server.xml.write_text(server.xml.read_text()[kept])
    (finding,) = server.findings()
    assert finding.startswith(f"{server.xml}: cut short, or not written by zetasketch-udf; run")


def test_check_finds_a_precision_that_is_not_registered(server):
    assert server.findings("--precision", "12") == [
        f"{server.xml}: no functions for precision 12; run zetasketch-udf install --precision 12"
    ]


def test_check_finds_a_binary_for_the_wrong_cpu(server):
    program = bytearray(BINARY.read_bytes())
    own, other, program[18] = {62: ("amd64", "arm64", 183), 183: ("arm64", "amd64", 62)}[
        program[18]
    ]
    server.binary.write_bytes(program)
    assert server.findings() == [
        f"{server.binary}: built for {other}, and this machine is {own}; run zetasketch-udf install"
    ]


def test_check_finds_a_binary_that_is_not_this_one(server):
    server.binary.write_bytes(BINARY.read_bytes()[:-1])
    (finding,) = server.findings()
    assert finding.startswith(f"{server.binary}: differs from this binary, version {VERSION}; run")


def test_check_finds_a_binary_that_is_no_program(server):
    server.binary.write_text("<html>404</html>")
    assert server.findings() == [
        f"{server.binary}: not a Linux program; run zetasketch-udf install"
    ]
