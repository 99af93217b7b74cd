"""Puts the static binary into the wheel. ZETASKETCH_ARCH, amd64 or arm64, chooses another CPU's."""

import os
import platform
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

CPUS = {"amd64": "x86_64", "arm64": "aarch64"}

BUILD = """source scripts/lib/setup.sh; source scripts/lib/cross.sh
arch=${1:-$(own_arch)}; build_release "$arch"; rm -rf "$2"; install_release "$arch" program "$2"
"""


class BinaryHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        arch = os.environ.get("ZETASKETCH_ARCH", "")
        files = Path(self.root, "build", "wheel")
        subprocess.run(["bash", "-c", BUILD, "-", arch, files], cwd=self.root, check=True)
        build_data["shared_scripts"] = {str(files / "bin" / "zetasketch-udf"): "zetasketch-udf"}
        build_data["shared_data"] = {str(files / "share"): "share"}
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-manylinux_2_17_{CPUS.get(arch, platform.machine())}"
