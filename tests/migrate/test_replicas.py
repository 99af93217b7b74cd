"""What can be shown of replicated tables with an engine that does not replicate."""

from driving import Database
from listening import Listening
from writing import audience, parquet
from zetasketch_migrate.clickhouse.tables import clauses_of
from zetasketch_migrate.model.layout import Layout, SketchColumn
from zetasketch_migrate.target.metadata import HistoryMark
from zetasketch_migrate.target.replication import Replication, count_replicas
from zetasketch_migrate.target.tables import Tables


def test_the_statements_for_a_replicated_database_parse_and_name_no_keeper_path(db):
    tables = Tables("d", "t", Replication("Replicated", 3).engine("MergeTree"))
    layout = Layout((SketchColumn("s", 15, "INT64"),), None, ())
    clauses = clauses_of("ReplicatedMergeTree('/tables/{uuid}/\\')', '{replica}') ORDER BY (a, b)")
    assert clauses == "ORDER BY (a, b)"
    statements = [
        tables.create_history(HistoryMark(layout, None, "")),
        tables.create_staging("s", [0], clauses),
    ]
    for statement in statements:
        formatted = db.value(f"SELECT formatQuerySingleLine($x${statement}$x$)")
        assert "ENGINE = ReplicatedMergeTree ORDER BY" in formatted


def test_a_configured_cluster_of_the_database_s_name_is_not_counted_among_its_replicas():
    replica = "<replica><host>127.0.0.1</host><port>9</port></replica>"
    config = f"<remote_servers><default><shard>{replica}</shard></default></remote_servers>"
    with Listening(config=config) as server, Database(server) as db:
        assert db.value("SELECT count() FROM system.clusters WHERE cluster = 'default'") == 1
        assert db.rows(count_replicas("default")) == [(0, 0)]


def test_the_staging_table_spells_out_the_history_s_keys_and_settings(migrate, db, export):
    parquet(export / "a", audience())
    migrate.run("--day", "2026-03-01")
    db.run("ALTER TABLE t_history MODIFY SETTING min_bytes_for_wide_part = 7")
    db.run("ALTER TABLE t_history ADD INDEX by_day dte TYPE minmax")
    assert "min_bytes_for_wide_part = 7" in migrate.run("--dry-run")
    migrate.run_and_verify()
    kinds = "SELECT DISTINCT part_type FROM system.parts WHERE database = currentDatabase()"
    assert db.column(f"{kinds} AND partition_id = '20260303'") == ["Wide"]
