"""The includes of src/ point one way, a floor at a time."""

import re

import pytest

from engine import ROOT

BELOW = {
    "cli": {"udf", "sql", "api"},
    "sql": {"sketch", "state", "hll"},
    "udf": {"api"},
    "api": {"sketch", "state", "hll"},
    "sketch": {"hll"},
    "state": {"hll"},
    "hll": {"kernels"},
    "kernels": set(),
    "base": set(),
}


@pytest.mark.parametrize("folder", sorted(path.name for path in (ROOT / "src").iterdir()))
def test_a_folder_includes_only_itself_the_base_and_the_floor_below(folder):
    text = "".join(path.read_text() for path in (ROOT / "src" / folder).glob("*.[ch]"))
    assert set(re.findall(r'#include "(\w+)/', text)) - {folder, "base"} <= BELOW[folder]
    assert folder == "api" or "api/context.h" not in text
