"""The SQL and the plans of the manual, so that the tests run what its pages say."""

import re

from engine import ROOT

CUTOVER, QUERIES, BY_HAND = (
    (ROOT / "docs" / f"{name}.md").read_text() for name in ("cutover", "queries", "by-hand")
)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?);?\n```", page, re.DOTALL)


(EVENTS,) = blocks(CUTOVER, "sql")
VIEW, WAY_BACK = blocks(BY_HAND, "sql")
TOTALS, DAILY, ROLLING, TOP, OVERLAP = blocks(QUERIES, "sql")
PLAN = "\n".join(blocks(CUTOVER, "toml") + blocks(QUERIES, "toml"))

# By BigQuery's type and the description of the column, the state of an `id`.
KEYS = {
    (hashed, column): key
    for hashed, column, key in re.findall(r"^\| ([A-Z0-9]+) \| (.+?) \| `(.+)` \|$", BY_HAND, re.M)
}

# By BigQuery's function, the first expression that stands for it.
TRANSLATIONS = dict(re.findall(r"`HLL_COUNT\.(\w+)\(.*?` \| `(.+?)`", QUERIES))
