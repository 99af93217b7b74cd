"""examples/dbt, as it is."""

import os
import shutil
import subprocess

from driving import Command, Database
from engine import ROOT
from listening import Listening
from writing import audience, parquet

MODEL = (
    "SELECT month, campaign_id, hll_count_extract_p15(users), impressions FROM monthly_campaigns"
)


def test_the_model_follows_the_migration_and_its_test_sees_a_corrected_month(tmp_path):
    project = shutil.copytree(ROOT / "examples" / "dbt", tmp_path / "project")
    with Listening() as server, Database(server) as db:
        environment = {
            name: value for name, value in os.environ.items() if name != "PYTHONPATH"
        } | {
            "CLICKHOUSE_HOST": "127.0.0.1",
            "CLICKHOUSE_PORT": str(server.port),
            "CLICKHOUSE_DATABASE": db.name,
        }

        def build(*options):
            command = [ROOT / "build/dbt-venv/bin/dbt", "build", "--no-version-check", *options]
            return subprocess.run(
                command, cwd=project, env=environment, capture_output=True, text=True
            ).stdout

        def migrate(days, campaigns):
            export = parquet(tmp_path / "export", audience(days, campaigns))
            Command(export, db.url, "audience").run("--replace")

        migrate([1, 2, 32], [1])
        assert "PASS=2 WARN=0 ERROR=0" in (log := build()), log
        migrate([33, 62], [1, 2])
        assert "PASS=2 WARN=0 ERROR=0" in (log := build()), log
        assert db.rows(f"{MODEL} ORDER BY 1, 2") == [
            ("2026-03-01", 1, 10, 302),
            ("2026-04-01", 1, 10, 6502),
            ("2026-04-01", 2, 20, 3302),
            ("2026-05-01", 1, 10, 6201),
            ("2026-05-01", 2, 20, 6202),
        ]
        migrate([2], [3])
        assert "FAIL 1 months_equal_their_days" in (log := build()), log
        assert "PASS=2 WARN=0 ERROR=0" in (log := build("--full-refresh")), log
