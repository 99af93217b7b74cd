"""The command `remove`, which unpublishes days."""

from ..base.errors import Refusal
from ..base.words import plural, quoted
from ..checks.shortfall import check_upgrade
from ..clickhouse.context import Context
from ..model.clock import Clock
from ..model.days import Selection, days_text
from ..report.summary import Report
from ..scan.checksums import Checksum
from ..target.load.claim import claim
from ..target.load.publishing import Publisher, StagedDay
from ..target.preflight import check_replaceable
from ..target.record import Origin
from ..target.shards import Shards
from ..target.views.views import Views


def remove(context: Context, name: str, days: Selection, *, dry_run: bool = False) -> Report:
    if days.is_everything:
        raise Refusal("say which days to remove, with --day, --since or --until")
    shards = Shards(context, name, dry_run=dry_run)
    shards.check_writable()
    layout = shards.existing_layout()
    events = shards.events().get(shards.first)
    views = Views(shards, layout)
    published = views.record.read()
    chosen = {day for day in published.entries.keys() | published.torn if day in days}
    notes = []
    if absent := days.days - chosen:
        notes.append(f"Not published, and so left alone: {days_text(absent)}.")
    if chosen:
        for shard in shards:
            check_replaceable(shard)
        views.record.create()
        with claim(shards, chosen) as own:
            publisher = Publisher(views, own, Origin.REMOVED)
            publisher.add(dict.fromkeys(chosen, StagedDay([Checksum()] * len(shards))))
            publisher.finish()
        notes.append("A later `run` publishes a day again if the source still has it.")
    if events and views.await_upgrade:
        try:
            clock = Clock.of(None, layout, events)
            check_upgrade(shards, layout, views.record.read(), clock, Selection())
            views.upgrade()
        except Refusal:
            notes.append(f"{quoted(name)} is still a view of release 2.0; `run` says why.")
    views.refresh()
    if events and (fed := [day for day in chosen if events.has_feed and day >= events.cut_over]):
        notes.insert(0, f"The events now show for {days_text(fed)}.")
    span = f": {days_text(chosen)}" if chosen else ""
    headline = f"{name} in {context.label}: removed {plural(len(chosen), 'day')}{span}."
    return Report([headline], notes, shards.statements)
