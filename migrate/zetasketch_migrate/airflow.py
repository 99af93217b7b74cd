"""For a task of Airflow 3: migrates one day, over the connections of its ClickHouse provider."""

import logging
import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from airflow.providers.clickhousedb.hooks.clickhouse import ClickHouseHook
from airflow.sdk.exceptions import AirflowFailException, AirflowTaskTerminated

from .base.errors import Refusal
from .base.interrupts import cancel_work
from .base.progress import Lines
from .clickhouse.context import Target, context_of_servers
from .clickhouse.server import CLIENT_OPTIONS, Server, explained
from .commands.run import Options, run
from .model import clock
from .model.days import Selection, day_of_date, day_text
from .model.plan_reader import read_plan
from .report.summary import summary

log = logging.getLogger(__name__)


def _target(stack: ExitStack, connection_id: str) -> Target:
    hook = ClickHouseHook(clickhouse_conn_id=connection_id, client_kwargs=CLIENT_OPTIONS)
    with explained(connection_id):
        client = stack.enter_context(hook.get_client())
    database = client.database or "default"
    return Target(Server(client, connection_id), database, f"{connection_id} ({database})")


@contextmanager
def _ended_by_sigterm() -> Iterator[None]:
    """Airflow's own handler lets a task that was cleared or marked failed go on, and publish."""

    def end(*_: object) -> None:
        cancel_work()
        raise AirflowTaskTerminated("stopped; the day is whole or as it was")

    before = signal.signal(signal.SIGTERM, end)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _day_of(logical_date: datetime | None, zone: str) -> Selection:
    if logical_date is None:
        raise AirflowFailException("this run has no logical date; set it to the day to migrate")
    day = day_of_date(logical_date.astimezone(ZoneInfo(zone)).date())
    # A run that is triggered by hand has the present time as its logical date, unless told.
    if day >= clock.today(ZoneInfo(zone)):
        raise AirflowFailException(
            f"{day_text(day)} is not over in {zone}, so the source can have only a part of it; set "
            "the logical date to a time in the day to migrate"
        )
    return Selection.of([day])


def migrate_day(
    plan: Path,
    logical_date: datetime | None,
    connections: Sequence[str] = ("clickhouse_default",),
    *,
    replace: bool = False,
) -> None:
    """The day is that of the logical date, in the plan's time zone or else in UTC.

    There is a connection for each shard. A refusal fails the task with no retry, since a retry
    would find the same.
    """
    try:
        with _ended_by_sigterm(), ExitStack() as stack:
            chosen = read_plan(plan)
            day = _day_of(logical_date, chosen.time_zone or "UTC")
            targets = [_target(stack, connection_id) for connection_id in connections]
            context = stack.enter_context(context_of_servers(targets, Lines(log.info)))
            outcome = run(context, chosen, day, Options(replace, is_unattended=True))
            log.info("%s", "\n".join(summary(outcome, chosen.table, context.label).lines()))
    except Refusal as refusal:
        raise AirflowFailException(str(refusal)) from None
