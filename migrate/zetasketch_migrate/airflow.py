"""For a task of Airflow 3: migrates one day, over the connections of its ClickHouse provider."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook
from airflow.sdk.exceptions import AirflowFailException

from .clickhouse.server import Server, explained
from .days import Selection, parse_day
from .errors import Refusal
from .plan.plan import read_plan
from .progress import Lines
from .run import run
from .summary import summary
from .workplace import Target, workplace_at

log = logging.getLogger(__name__)


def _target(stack: ExitStack, connection_id: str) -> Target:
    hook = ClickHouseHook(
        clickhouse_conn_id=connection_id, client_kwargs={"autogenerate_session_id": False}
    )
    with explained(connection_id):
        client = stack.enter_context(hook.get_client())
    database = client.database or "default"
    return Target(Server(client, connection_id), database, f"{connection_id} ({database})")


def migrate_day(
    plan: Path,
    logical_date: datetime | None,
    connections: Sequence[str] = ("clickhouse_default",),
    *,
    replace: bool = False,
) -> None:
    """The day is that of the logical date, in UTC. There is a connection for each shard.

    A refusal fails the task with no retry, since a retry would find the same.
    """
    if logical_date is None:
        raise AirflowFailException("this run has no logical date; set it to the day to migrate")
    day = Selection(frozenset([parse_day(logical_date.astimezone(UTC).date().isoformat())]))
    try:
        with ExitStack() as stack:
            chosen = read_plan(plan)
            targets = [_target(stack, connection_id) for connection_id in connections]
            place = stack.enter_context(workplace_at(targets, Lines(log.info)))
            outcome = run(place, chosen, day, replace=replace, needs_users=True)
            log.info("%s", "\n".join(summary(outcome, chosen.table, place.label)))
    except Refusal as refusal:
        raise AirflowFailException(str(refusal)) from None
