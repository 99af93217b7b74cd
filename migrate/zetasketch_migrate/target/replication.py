"""What replicas change in a migration. No test can run these paths: see docs/shards.md."""

from dataclasses import dataclass

from ..base.errors import Refusal
from ..base.words import quoted
from ..clickhouse.context import Target
from ..clickhouse.sql import Settings, literal


@dataclass(frozen=True)
class Replication:
    database_engine: str | None  # None if the database is yet to be made
    replicas: int = 1

    @property
    def is_on(self) -> bool:
        return self.database_engine in ("Replicated", "Shared")

    def engine(self, name: str) -> str:
        """A Replicated database chooses the Keeper paths itself, and refuses any others."""
        return f"Replicated{name}" if self.database_engine == "Replicated" else name

    @property
    def settings(self) -> Settings:
        """A load balancer may send the next statement to any replica, so each waits for all."""
        if not self.is_on:
            return {}
        # With a timeout of 0, a CREATE or DROP would return before the other replicas have run it.
        waits: Settings = {"alter_sync": 2, "distributed_ddl_task_timeout": 600}
        if self.database_engine == "Shared":
            return {**waits, "select_sequential_consistency": 1}
        return {**waits, "insert_quorum": self.replicas}


def count_replicas(database: str) -> str:
    """A cluster in the server's configuration may have the database's name, as the operator's
    `default` does. Only the database's own rows have a replica name."""
    return (
        "SELECT uniqExact(shard_num), count() FROM system.clusters "
        f"WHERE cluster = {literal(database)} AND database_replica_name != ''"
    )


def replication_of(target: Target) -> Replication:
    name = literal(target.database)
    found = target.session.rows(f"SELECT engine FROM system.databases WHERE name = {name}")
    engine = found[0][0] if found else None
    if engine != "Replicated":
        return Replication(engine)
    ((shards, replicas),) = target.session.rows(count_replicas(target.database))
    if int(shards) != 1:
        raise Refusal(
            f"{quoted(target.database)} is a Replicated database of {shards} shards. There every "
            "CREATE and DROP reaches all shards, as REPLACE PARTITION did before 2026, so one "
            "shard's day could empty another's. Use an Atomic database on each shard"
        )
    return Replication(engine, int(replicas))
