"""The wheel, and the last commit's git URL, each in a new environment outside the checkout."""

import os
import platform
import shutil
import sys
import zipfile

import pytest
from installed import run

from engine import ROOT

PACKAGES = ROOT / "dist" / "packages"


def wheel(cpu):
    (path,) = PACKAGES.glob(f"*_{cpu}.whl")
    return path


@pytest.mark.parametrize(("cpu", "machine"), [("x86_64", "X86-64"), ("aarch64", "AArch64")])
def test_each_wheel_has_its_cpus_static_binary_and_its_notices(cpu, machine, tmp_path):
    zipfile.ZipFile(wheel(cpu)).extractall(tmp_path)
    (binary,) = tmp_path.glob("*.data/scripts/zetasketch-udf")
    headers = run("readelf", "--file-header", "--program-headers", binary)
    assert machine in headers
    assert "INTERP" not in headers
    assert len(list(tmp_path.rglob("LICENSE.*"))) == 2


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_migrates_the_sample(origin, tmp_path):
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in ("PYTHONPATH", "ZETASKETCH_BINARY")
    }
    options = {"cwd": tmp_path, "env": environment}
    commands = tmp_path / "an environment" / "bin"
    run(sys.executable, "-m", "venv", commands.parent, **options)
    package = wheel(platform.machine()) if origin == "wheel" else f"git+{ROOT.as_uri()}"
    run(commands / "python", "-m", "pip", "install", "-q", "--no-compile", package, **options)
    shutil.copy(ROOT / "fixtures" / "audience_daily.csv", tmp_path)

    arguments = ["audience_daily.csv", "--table", "audience", "--to", "database"]
    assert "3 published" in run(commands / "zetasketch-migrate", "run", *arguments, **options)
    assert "101,625" in run(commands / "zetasketch-migrate", "verify", *arguments, **options)
    assert "kernels" in run(commands / "zetasketch-udf", "--version", **options)
    shutil.rmtree(commands.parent)
