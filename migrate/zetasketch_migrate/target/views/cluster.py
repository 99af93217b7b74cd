"""Finds the cluster through which a server reads all shards of a table."""

from ...base.errors import Denied, MigrationError
from ...clickhouse.sql import literal
from ..metadata import ViewMark
from ..shard import Shard


def find_cluster(shard: Shard, uuids: list[str]) -> str | None:
    """The one that was found before, or else one whose histories have exactly these UUIDs."""
    mark = shard.owned(shard.tables.name, ViewMark)
    if mark and mark.cluster:
        return mark.cluster
    for (cluster,) in shard.session.rows(
        f"SELECT cluster FROM system.clusters GROUP BY cluster HAVING count() = {len(uuids)} "
        f"AND uniqExact(shard_num) = {len(uuids)} ORDER BY cluster"
    ):
        if _histories_in(shard, cluster) == uuids:
            return str(cluster)
    return None


def _histories_in(shard: Shard, cluster: str) -> list[str]:
    """Their UUIDs, or none if the cluster is out of reach."""
    # Outside a view, system.tables would take a grant of its own.
    own = (
        f"view(SELECT uuid FROM system.tables WHERE {shard.here} "
        f"AND name = {literal(shard.tables.history_name)})"
    )
    try:
        found = shard.session.rows(f"SELECT uuid FROM cluster({literal(cluster)}, {own})")
    except Denied:
        raise
    except MigrationError:
        return []
    return sorted(uuid for (uuid,) in found)
