"""Refuses a history into which publishing would fail half way, or would lose something."""

from ..base.errors import Refusal
from ..base.words import named, quoted
from ..clickhouse.sql import literal
from ..clickhouse.types import parse_type
from ..model.layout import Layout
from .grants import ENGINE_GRANTS, GRANTS
from .shard import Shard


def check_columns(shard: Shard, layout: Layout) -> None:
    """Publishing a day would blank a column that someone has added."""
    columns = shard.session.rows(
        f"SELECT name, type FROM system.columns WHERE {shard.here} "
        f"AND table = {literal(shard.tables.history_name)} "
        "AND default_kind NOT IN ('ALIAS', 'MATERIALIZED')"
    )
    now = {(name, parse_type(declared)) for name, declared in columns}
    made = {(column.name, parse_type(column.declared)) for column in layout.columns}
    if now != made:
        raise Refusal(
            f"{quoted(shard.tables.history_name)} was altered in "
            f"{named(sorted({name for name, _ in now ^ made}))}; undo that, or use another "
            "--table. ALIAS and MATERIALIZED columns may be added"
        )


def check_writable(shard: Shard) -> None:
    """What would fail, or go wrong, only once days are being published."""
    syncs = ", SYSTEM SYNC REPLICA" if shard.replication.database_engine == "Replicated" else ""
    shard.grants.need(GRANTS + syncs, ENGINE_GRANTS.replace("MergeTree", shard.tables.engine))
    name = quoted(shard.tables.history_name)
    for engine, readers in shard.session.rows(
        f"SELECT engine, dependencies_table FROM system.tables WHERE {shard.here} "
        f"AND name = {literal(shard.tables.history_name)}"
    ):
        if engine.startswith("Replicated") and not shard.replication.is_on:
            raise Refusal(
                f"{name} is a {engine} outside a Replicated database, where runs on two "
                "replicas cannot see each other; migrate into a Replicated database"
            )
        if readers:
            raise Refusal(
                f"the materialized view {named(readers)} reads {name}, and would miss the new "
                "days, which are not INSERTed; use a plan's roll-up or a refreshable view"
            )


def check_replaceable(shard: Shard) -> None:
    """Rows that a view wrote exist nowhere in the source."""
    spelled = "replaceAll(create_table_query, '`', '')"
    into = literal(f" TO {shard.target.database}.{shard.tables.history_name} ")
    for (view,) in shard.session.rows(
        "SELECT name FROM system.tables "
        f"WHERE engine = 'MaterializedView' AND position({spelled}, {into}) > 0"
    ):
        raise Refusal(
            f"the materialized view {quoted(view)} writes to "
            f"{quoted(shard.tables.history_name)}, and --replace would erase its rows; "
            "count new events with a plan's [events], which gives them a table of their own"
        )
