"""What scripts/package leaves in dist/packages, each unpacked outside the checkout."""

import os
import platform
import subprocess

import pytest
from installed import BINARY, LARGE_DIGESTS, ROWS, SAMPLE, XML, converted_under, digests, run

from engine import ROOT, Engine
from sql import CONVERT, each_bytes, state_type

PACKAGES = ROOT / "dist" / "packages"
OWN, OTHER = ("arm64", "amd64") if platform.machine() == "aarch64" else ("amd64", "arm64")
MACHINES = {"amd64": "X86-64", "arm64": "AArch64"}

CLOUD_XML = f"""<functions><function>
    <name>cloud</name>
    <argument><name>sketch</name><type>Nullable(String)</type></argument>
    <return_type>{state_type(15)}</return_type>
    <type>executable_pool</type>
    <command>main</command>
    <format>RowBinaryWithNamesAndTypes</format>
    <send_chunk_header>true</send_chunk_header>
</function></functions>"""


def package(pattern):
    (path,) = PACKAGES.glob(pattern)
    return path


def unpack(pattern, folder):
    path = package(pattern)
    if path.suffix == ".deb":
        run("dpkg-deb", "--extract", path, folder)
    elif path.suffix == ".zip":
        run("unzip", "-q", path, "-d", folder)
    else:
        run("tar", "-xf", path, "-C", folder, "--strip-components=1")
    return folder


def dpkg(root, *arguments):
    """The real dpkg, with a database of its own under the root."""
    (root / "var/lib/dpkg").mkdir(parents=True, exist_ok=True)
    options = [f"--root={root}", f"--log={root}/dpkg.log", "--force-script-chrootless,not-root"]
    path = os.environ["PATH"] + ":/usr/sbin:/sbin"
    return run("dpkg", *options, *arguments, env={**os.environ, "PATH": path})


@pytest.fixture
def server(tmp_path):
    """A root that has a server's configuration folder, and then the deb."""
    (tmp_path / XML).parent.mkdir(parents=True)
    dpkg(tmp_path, "--install", package(f"*_{OWN}.deb"))
    return tmp_path


def test_the_deb_converts_the_sample(server):
    assert converted_under(server) == LARGE_DIGESTS


def test_the_deb_keeps_the_precisions_on_upgrade(server):
    program = server / "usr/bin/zetasketch-udf"
    run(program, "install", "--root", server, "--precision", "12,15")
    dpkg(server, "--install", package(f"*_{OWN}.deb"))
    assert run(program, "install", "--root", server, "--check").endswith("precision 12,15\n")


def test_only_a_purge_takes_the_functions_from_the_server(server):
    for action, there in ("--remove", True), ("--purge", False):
        dpkg(server, action, "zetasketch-udf")
        assert [(server / path).exists() for path in (BINARY, XML)] == [there, there]


def test_the_deb_makes_no_servers_folders_where_there_is_no_server(tmp_path):
    assert "No ClickHouse server" in dpkg(tmp_path, "--install", package(f"*_{OWN}.deb"))
    assert not list(tmp_path.rglob("clickhouse*"))


def test_the_tarball_converts_the_sample(tmp_path):
    unpack(f"*-{OWN}.tar.gz", tmp_path)
    run(tmp_path / "bin/zetasketch-udf", "install", "--root", tmp_path / "root")
    assert converted_under(tmp_path / "root") == LARGE_DIGESTS


def test_the_other_cpus_tarball_installs_and_check_names_its_cpu(tmp_path):
    unpack(f"*-{OTHER}.tar.gz", tmp_path)
    qemu = "qemu-aarch64" if OTHER == "arm64" else "qemu-x86_64"
    run(qemu, tmp_path / "bin/zetasketch-udf", "install", "--root", tmp_path)
    unpack(f"*-{OWN}.tar.gz", tmp_path)
    command = [tmp_path / "bin/zetasketch-udf", "install", "--root", tmp_path, "--check"]
    check = subprocess.run(command, capture_output=True, text=True)
    assert check.returncode == 1
    assert f"built for {OTHER}, and this machine is {OWN}" in check.stdout


def cloud_states(form, folder):
    main = unpack(f"*-cloud-p15-{form}.zip", folder) / OWN / "main"
    with Engine(config=CLOUD_XML, programs=[main]) as engine:
        assert (
            engine.value(
                "SELECT finalizeAggregation(cloud(materialize(CAST(NULL AS Nullable(String)))))"
            )
            == 0
        )
        return each_bytes(engine, "cloud(toNullable(s))", SAMPLE)


def test_the_large_zip_converts_the_sample_with_no_arguments(tmp_path):
    assert digests(cloud_states("large", tmp_path)) == LARGE_DIGESTS


def test_the_compact_zip_converts_the_sample_with_no_arguments(tmp_path):
    states = cloud_states("compact", tmp_path)
    assert [len(state) for state in states] == [row["compact_bytes"] for row in ROWS]
    with Engine() as engine:
        assert states == each_bytes(engine, f"{CONVERT}_compact(s)", SAMPLE)


@pytest.mark.parametrize("arch", MACHINES)
@pytest.mark.parametrize(
    ("pattern", "binary", "notices"),
    [
        ("*_{}.deb", "usr/bin/zetasketch-udf", "usr/share/doc/zetasketch-udf"),
        ("*-{}.tar.gz", "bin/zetasketch-udf", "share/doc/zetasketch-udf"),
        ("*-large.zip", "{}/main", "{}"),
        ("*-compact.zip", "{}/main", "{}"),
    ],
)
def test_a_binary_is_static_stripped_and_has_its_notices(tmp_path, arch, pattern, binary, notices):
    unpack(pattern.format(arch), tmp_path)
    elf = run("readelf", "--headers", tmp_path / binary.format(arch))
    assert MACHINES[arch] in elf
    assert "INTERP" not in elf
    assert ".symtab" not in elf
    folder = tmp_path / notices.format(arch)
    assert "Apache License" in (folder / "LICENSE").read_text()
    assert "Rich Felker" in (folder / "LICENSE.musl").read_text()
    assert "Dave Benson" in (folder / "LICENSE.protobuf-c").read_text()


def test_the_checksums_cover_every_package():
    checked = run("sha256sum", "--check", "SHA256SUMS", cwd=PACKAGES).splitlines()
    assert len(checked) == len(list(PACKAGES.glob("zetasketch?udf*"))) == 8
