"""Installs the hll_count_* functions that a table's states need. It never replaces a function.

So a function whose body changes in a later release needs a new name, or this one's will be taken
for someone else's.
"""

import re
from dataclasses import dataclass

from ..base import binary
from ..base.errors import Denied
from ..base.words import named
from ..clickhouse.sql import literals
from ..model.layout import Layout
from .shard import Shard


@dataclass(frozen=True)
class Functions:
    shard: Shard
    precisions: str
    missing: list[str]  # statements
    foreign: list[str]  # names

    def install(self) -> str:
        """Returns what is wrong and what to do about it, or ''."""
        by_hand = f"zetasketch-udf sql --precision {self.precisions}"
        label = self.shard.target.label
        if self.foreign:
            return (
                f"{label} has other functions named {named(self.foreign)}, which were left alone. "
                f"To replace them, run there the statements that `{by_hand}` prints."
            )
        try:
            for statement in self.missing:
                self.shard.execute(statement)
        except Denied:
            return (
                f"The hll_count_* functions could not be made in {label}; "
                f"{self.shard.grants.ask_for('CREATE FUNCTION ON *.*')}, and run again. Or "
                f"have the statements run that `{by_hand}` prints."
            )
        return ""


def functions(shard: Shard, layout: Layout) -> Functions:
    ks = sorted({column.k for column in layout.states})
    precisions = ",".join(map(str, ks))
    script = binary.output("sql", "--precision", precisions) if ks else ""
    ours = {
        found[1]: f"CREATE FUNCTION IF NOT EXISTS {found[1]}{found[2]}"
        for found in re.finditer(r"^CREATE OR REPLACE FUNCTION (\w+)(.*?);$", script, re.M | re.S)
    }
    # The server spells both, so that only their meaning can differ.
    body = "extract(formatQuerySingleLine({}), ' AS .*')"
    present = (
        shard.session.rows(
            f"SELECT name, {body.format('create_query')} = "
            f"{body.format(f'[{literals(ours.values())}][indexOf([{literals(ours)}], name)]')} "
            f"FROM (SELECT groupArray((name, create_query)) AS every FROM system.functions "
            f"WHERE name IN ({literals(ours)}) AND create_query != '') "
            "ARRAY JOIN every.1 AS name, every.2 AS create_query"
        )
        if ours
        else []
    )
    is_same = dict(present)
    return Functions(
        shard,
        precisions,
        [statement for name, statement in ours.items() if name not in is_same],
        sorted(name for name, same in is_same.items() if not same),
    )
