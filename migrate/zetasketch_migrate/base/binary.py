"""The static binary, which holds everything that is known of sketches and states."""

import os
import subprocess
import sysconfig
from functools import cache
from importlib import metadata
from pathlib import Path

from .errors import Refusal

NAME = "zetasketch-udf"
STATE_PRECISIONS = range(12, 21)


@cache
def path() -> Path:
    """ZETASKETCH_BINARY, which a checkout's scripts set, or else the one that the wheel brought."""
    if named := os.environ.get("ZETASKETCH_BINARY"):
        return Path(named).resolve()
    for distribution in metadata.distributions(name=NAME):
        for file in distribution.files or []:
            if file.name == NAME:
                return Path(str(file.locate())).resolve()
    return Path(sysconfig.get_path("scripts"), NAME)


@cache
def output(*arguments: str) -> str:
    try:
        return subprocess.check_output([path(), *arguments], text=True).strip()
    except (OSError, subprocess.CalledProcessError) as error:
        raise Refusal(f"cannot run {path()}: {error}; install the package again") from None


def version() -> str:
    return output("--version").split()[1]


def registration() -> str:
    """The XML for the functions of every K."""
    return output("config", "--precision", ",".join(map(str, STATE_PRECISIONS)))


def digest_lambda() -> str:
    """SQL that gives a stored state the digest that zetasketch_audit gives its sketch."""
    return output("digest-sql")
