"""The includes of src/ and the imports of migrate/ point one way."""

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


PACKAGE = ROOT / "migrate" / "zetasketch_migrate"
LAYERS = ["base", "clickhouse", "model", "source", "scan", "target", "checks", "report", "commands"]


def test_every_folder_of_the_migration_is_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_of_the_migration_imports_only_those_below_it(layer):
    imported = set()
    for path in (PACKAGE / layer).rglob("*.py"):
        to_the_top = "." * len(path.relative_to(PACKAGE).parts)
        imported |= set(re.findall(rf"from {re.escape(to_the_top)}(\w*) ?\.?\w", path.read_text()))
    assert imported <= set(LAYERS[: LAYERS.index(layer)])
