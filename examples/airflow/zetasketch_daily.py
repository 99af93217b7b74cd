"""Each run migrates one day of the plan's source. Trigger it with `replace` to correct a day."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from airflow.sdk import DAG, CronDataIntervalTimetable, Param, task

from zetasketch_migrate.airflow import migrate_day

PLAN = Path(__file__).with_name("audience.toml")
CONNECTIONS = ["clickhouse_default"]  # one for each shard


@task(retries=2, retry_delay=timedelta(minutes=5))
def migrate(logical_date: datetime | None = None, params: dict[str, Any] | None = None) -> None:
    migrate_day(PLAN, logical_date, CONNECTIONS, replace=bool(params and params["replace"]))


with DAG(
    "zetasketch_daily",
    # A day's run starts when the day is over. With "@daily" it would start when the day begins.
    schedule=CronDataIntervalTimetable("0 0 * * *", timezone="UTC"),
    start_date=datetime(2020, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=2,
    params={"replace": Param(False, type="boolean")},
    doc_md=__doc__,
) as dag:
    migrate()
