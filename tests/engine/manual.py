"""The SQL and the plans of the manual, so that the tests run what its pages say."""

import re

from engine import ROOT

CUTOVER, QUERIES = ((ROOT / "docs" / name).read_text() for name in ("cutover.md", "queries.md"))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?);?\n```", page, re.DOTALL)


EVENTS, VIEW, WAY_BACK = blocks(CUTOVER, "sql")
TOTALS, DAILY, ROLLING, TOP, OVERLAP = blocks(QUERIES, "sql")
PLAN = "\n".join(blocks(CUTOVER, "toml") + blocks(QUERIES, "toml"))

# By BigQuery's type and the description of the column, the state of an `id`.
KEYS = {
    (hashed, column): key
    for hashed, column, key in re.findall(r"^\| ([A-Z0-9]+) \| (.+?) \| `(.+)` \|$", CUTOVER, re.M)
}

# By BigQuery's function, the first expression that stands for it.
TRANSLATIONS = dict(re.findall(r"`HLL_COUNT\.(\w+)\(.*?` \| `(.+?)`", QUERIES))
