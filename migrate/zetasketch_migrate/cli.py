"""The command line of zetasketch-migrate."""

import argparse
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from . import terminal
from .base import binary
from .base.errors import Refusal
from .clickhouse.context import Context, open_context
from .clickhouse.server import FORM
from .commands.recount import recount
from .commands.remove import remove
from .commands.run import Options, run
from .commands.verify import verify
from .model.days import Selection, parse_day
from .model.plan import CsvOptions, Plan
from .model.plan_reader import read_plan
from .report.plan_file import plan_lines
from .report.summary import Report, summary
from .report.verification import json_report, text_report
from .scan.scan import scan_afresh

ENVIRONMENT = """environment:
  CLICKHOUSE_PASSWORD   the password of the target's user
  CLICKHOUSE_CA_CERT    a file of certificates to trust for https
  AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_ENDPOINT_URL
                        for s3://, and with HMAC keys for gs://
  TMPDIR                where rows wait on their way"""


def _printed(report: Report, context: Context, options: argparse.Namespace) -> int:
    names_servers = len(context.targets) > 1
    lines = report.dry_run_lines(names_servers=names_servers) if options.dry_run else report.lines()
    terminal.show(lines)
    return 0


def _run(context: Context, plan: Plan, options: argparse.Namespace) -> int:
    outcome = run(context, plan, _days(options), Options(options.replace, options.dry_run))
    return _printed(summary(outcome, plan.table, context.label), context, options)


def _recount(context: Context, plan: Plan, options: argparse.Namespace) -> int:
    days = _days(options)
    report = recount(context, plan, days, replace=options.replace, dry_run=options.dry_run)
    return _printed(report, context, options)


def _remove(context: Context, plan: Plan, options: argparse.Namespace) -> int:
    report = remove(context, plan.table, _days(options), dry_run=options.dry_run)
    return _printed(report, context, options)


def _plan(context: Context, plan: Plan, _: argparse.Namespace) -> int:
    terminal.show(plan_lines(plan, scan_afresh(context, plan, Selection())))
    return 0


def _verify(context: Context, plan: Plan, options: argparse.Namespace) -> int:
    verdict = verify(context, plan, _days(options), options.totals)
    terminal.show([json_report(verdict)] if options.json else text_report(verdict))
    return 1 if verdict.differences else 0


def _days(options: argparse.Namespace) -> Selection:
    return Selection(frozenset(options.day), options.since, options.until)


def _add_source(command: argparse.ArgumentParser, how_many: str) -> None:
    command.add_argument(
        "sources",
        nargs=how_many,
        metavar="SOURCE",
        help="an export (folder, files, glob, s3:// or gs://), a staging table on the target, "
        "or PLAN.toml, whose own source any further ones replace",
    )
    terminal.add_csv_options(command)


def _add_days(command: argparse.ArgumentParser) -> None:
    day = terminal.option(parse_day, "a date such as 2026-03-01")
    command.add_argument(
        "--day", type=day, action="append", default=[], help="only this day; may be repeated"
    )
    command.add_argument("--since", type=day, metavar="DAY", help="this day and later ones")
    command.add_argument("--until", type=day, metavar="DAY", help="this day and earlier ones")


def parser() -> argparse.ArgumentParser:
    top = terminal.Parser(
        prog="zetasketch-migrate",
        description="Migrates a table of BigQuery's HLL_COUNT sketches into ClickHouse.",
    )
    top.add_argument("--version", action="store_true", help="print the release")
    commands = top.add_subparsers(dest="command", metavar="COMMAND")
    for name, work, purpose in (
        ("run", _run, "create what is missing, then convert, check and publish each day"),
        ("plan", _plan, "print what is found and chosen, as a plan to review and edit"),
        ("verify", _verify, "compare the views with the source and the events, and print a report"),
        ("recount", _recount, "publish days that are over from the raw events"),
        ("remove", _remove, "unpublish days"),
    ):
        command = commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose.capitalize()}.",
            epilog=ENVIRONMENT,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        command.set_defaults(work=work)
        if name in ("recount", "remove"):
            command.add_argument("plan", nargs="?", type=Path, metavar="PLAN", help="a plan's file")
        else:
            _add_source(command, "*" if name == "verify" else "+")
        command.add_argument("--table", metavar="NAME", help="the name that users query")
        command.add_argument(
            "--to",
            action="append",
            required=name != "plan",
            metavar="TARGET",
            help=f"{FORM}, or a folder for an embedded database; repeat it for shards",
        )
        if name != "plan":
            _add_days(command)
        if name in ("run", "recount"):
            command.add_argument("--replace", action="store_true", help="let published days change")
        if name in ("run", "recount", "remove"):
            command.add_argument(
                "--dry-run", action="store_true", help="print the statements, and change nothing"
            )
        if name == "verify":
            command.add_argument(
                "--totals",
                type=Path,
                metavar="FILE",
                help="the result of the plan's BigQuery query",
            )
            command.add_argument("--json", action="store_true", help="print the report as JSON")
    return top


def _plan_with_sources(options: argparse.Namespace) -> Plan:
    sources: list[str] = options.sources
    plan = Plan()
    if sources and sources[0].endswith(".toml"):
        plan, sources = read_plan(Path(sources[0])), sources[1:]
    if sources:
        first = sources[0]
        is_table = options.to and len(sources) == 1 and not re.search(r"[/*?\[]", first)
        if is_table and not os.path.lexists(first):
            plan = replace(plan, paths=(), staging_table=first)
        else:
            plan = replace(plan, paths=tuple(sources), staging_table=None)
    csv = CsvOptions(
        options.delimiter or plan.csv.delimiter,
        plan.csv.header if options.header is None else options.header,
        options.names or plan.csv.names,
    )
    return replace(plan, csv=csv)


def _plan_of(options: argparse.Namespace) -> Plan:
    """The command line has the last word."""
    if "sources" in options:
        plan = _plan_with_sources(options)
    else:
        plan = read_plan(options.plan) if options.plan else Plan()
    plan = replace(plan, table=options.table or plan.table)
    if not plan.table:
        raise Refusal("name the table with --table")
    if not plan.has_source and options.command == "plan":
        raise Refusal("the plan has no source; name one after it, or under [source]")
    return plan


def main(arguments: Sequence[str] | None = None) -> int:
    commands = parser()
    options = commands.parse_args(arguments)
    if not options.command and not options.version:
        commands.error("choose a command: run, plan, verify, recount or remove")

    def work() -> int:
        if options.version:
            print(f"zetasketch-migrate {binary.version()}")
            return 0
        plan = _plan_of(options)
        writes = options.command == "run" and not options.dry_run  # and so may make a folder
        with open_context(options.to or [], terminal.progress(), writes=writes) as context:
            return int(options.work(context, plan, options))

    return terminal.exit_status(work)
