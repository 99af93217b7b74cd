"""Times one case through each interface, with its contenders taking turns."""

import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import port
from cases import Case
from engine import BINARY, ROOT, Engine, config_of
from google_library import Google
from workloads import Workloads

PROGRAMS = ROOT / "build" / "bench" / "tests" / "bench"
FLOOR, BASELINE, LIBRARY = (PROGRAMS / f"bench-{name}" for name in ("floor", "baseline", "library"))
PRECISIONS = (12, 15, 20)

Timer = Callable[[], float]


@dataclass
class Result:
    case: Case
    # Microseconds per row, by interface and contender.
    times: dict[tuple[str, str], float] = field(default_factory=dict)
    peak_kib: int = 0
    stored_bytes: float = 0


def config_for(answer: Path, rivals: dict[str, Path]) -> str:
    """Our functions, a floor for each, and each rival's converters in plain RowBinary."""
    ours = config_of(BINARY, PRECISIONS)
    root = ElementTree.fromstring(ours)
    floors = re.sub(r"zetasketch-udf --function (\w+) [^<]*", rf"{FLOOR.name} \1 {answer}-\1", ours)
    for function in ElementTree.fromstring(floors):
        function[0].text = f"floor_{function[0].text}"
        root.append(function)
    for name, program in rivals.items():
        for k in PRECISIONS:
            root.append(
                ElementTree.fromstring(
                    f"<function><name>{name}_p{k}</name><type>executable_pool</type>"
                    "<argument><type>String</type></argument><format>RowBinary</format>"
                    f"<return_type>AggregateFunction(uniqCombined64({k}), UInt64)</return_type>"
                    "<send_chunk_header>true</send_chunk_header><command/></function>"
                )
            )
            root[-1][-1].text = f"{program.name} --precision {k}"
    return ElementTree.tostring(root, encoding="unicode")


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def alone(command: list[str], request: Path, kernels: str = "") -> float:
    environment = os.environ | ({"ZETASKETCH_KERNELS": kernels} if kernels else {})
    with request.open("rb") as file:
        run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL, env=environment)
        return timed(lambda: run(command, stdin=file))


def piped(command: list[str], request: Path) -> float:
    script = 'set -o pipefail; cat "$0" | "$@" | cat >/dev/null'
    return timed(lambda: subprocess.run(["bash", "-c", script, request, *command], check=True))


def peak_kib(command: list[str], request: Path) -> int:
    """Sampled from /proc, since a child's own account starts at the size of its parent."""
    peak = 0
    with (
        request.open("rb") as file,
        subprocess.Popen(command, stdin=file, stdout=subprocess.DEVNULL) as process,
    ):
        while found := re.search(
            r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()
        ):
            peak = int(found[1])
    return peak


def medians(timers: Mapping[str, Timer], rounds: int, warm_up: bool = True) -> dict[str, float]:
    turns = [{name: timer() for name, timer in timers.items()} for _ in range(warm_up + rounds)]
    return {name: statistics.median(turn[name] for turn in turns[-rounds:]) for name in timers}


class Bench:
    def __init__(self, seed: int, rounds: int, peer: Path | None) -> None:
        self.rounds = rounds
        self.rivals = {"baseline": BASELINE} | ({"peer": peer} if peer else {})
        self.answer = PROGRAMS / "answer"
        self.engine = Engine(
            config=config_for(self.answer, self.rivals), programs=[FLOOR, *self.rivals.values()]
        )
        self.engine.add_plain_sql(PRECISIONS)
        self.workloads = Workloads(self.engine, seed)
        self.google = Google()

    def close(self) -> None:
        self.google.close()
        self.engine.close()

    def prepare(self, case: Case, table: str, rows: int) -> Path:
        self.workloads.load(table, case.source(self.workloads, rows), case.block)
        request = self.engine.folder / f"{table}.request"
        self.workloads.request(table, case.arguments, request)
        return request

    def set_floor(self, case: Case, table: str = "full") -> None:
        """The floor answers with the one of our results whose size is nearest the mean."""
        call = f"{case.function}({case.arguments})"
        size = f"length(toString({call}))"
        mean = self.engine.value(f"SELECT avg({size}) FROM {table}")
        typical = f"SELECT {call} FROM {table} ORDER BY abs({size} - {mean}), n LIMIT 1"
        answer = self.engine.run(typical, "RowBinary")
        Path(f"{self.answer}-{case.function}").write_bytes(answer)
        self.engine.run(f"SYSTEM RELOAD FUNCTION floor_{case.function}")

    def in_sql(self, case: Case, insert: bool, threads: int, contender: str) -> float:
        function = {"ours": case.function, "floor": f"floor_{case.function}"}.get(contender)
        call = f"{function or f'{contender}_p{case.k}'}({case.arguments})"
        table = "full" if function else "few"
        settings = f"SETTINGS max_threads = {threads}, max_insert_threads = {threads}"
        if not insert:
            return timed(
                lambda: self.engine.run(f"SELECT {call} FROM {table} {settings} FORMAT Null")
            )
        self.engine.run("TRUNCATE TABLE target SYNC")
        return timed(
            lambda: self.engine.run(f"INSERT INTO target SELECT n, {call} FROM {table} {settings}")
        )

    def create_target(self, case: Case) -> None:
        (column,) = self.engine.rows(
            f"DESCRIBE (SELECT {case.function}({case.arguments}) FROM full)"
        )
        kind = "AggregatingMergeTree" if case.converts else "MergeTree"
        self.engine.run(
            f"CREATE OR REPLACE TABLE target (n UInt64, result {column[1]}) "
            f"ENGINE = {kind} ORDER BY n"
        )
        self.engine.run("SYSTEM STOP MERGES target")

    def timers(self, case: Case, request: Path, few: Path | None) -> dict[str, dict[str, Timer]]:
        ours = [str(BINARY), "--function", case.function]
        processes = {"ours": (ours, request)} | {
            name: ([str(program), "--precision", str(case.k)], few)
            for name, program in self.rivals.items()
            if few
        }
        library = [str(LIBRARY), case.function, str(request)]
        timers: dict[str, dict[str, Timer]] = {
            "library": {"ours": lambda: float(subprocess.check_output(library))},
            "alone": {name: partial(alone, *process) for name, process in processes.items()},
            "pipe": {name: partial(piped, *process) for name, process in processes.items()},
        }
        floor = [str(FLOOR), case.function, f"{self.answer}-{case.function}", "plain"]
        timers["pipe"]["floor"] = partial(piped, floor, request)
        timers["alone"]["portable"] = partial(alone, ours, request, "portable")
        if case.google:
            timers["library"]["google"] = partial(self.google.seconds, case.function, request)
            if work := port.work_for(case.function, request):
                timers["library"]["port"] = partial(timed, work)
        for statement in ("select", "insert"):
            for suffix, threads in (("", 1), (", all", os.cpu_count() or 1)):
                timers[statement + suffix] = {
                    name: partial(self.in_sql, case, statement == "insert", threads, name)
                    for name in ["floor", *reversed(processes)]
                }
        return timers

    def measure(self, case: Case, interfaces: str) -> Result:
        request = self.prepare(case, "full", case.rows)
        few = self.prepare(case, "few", case.baseline_rows) if case.baseline_rows else None
        self.set_floor(case)
        self.create_target(case)
        result = Result(
            case, peak_kib=peak_kib([str(BINARY), "--function", case.function], request)
        )
        for interface, timers in self.timers(case, request, few).items():
            if not re.search(interfaces, interface):
                continue
            # An INSERT is long and steady, and has no target.
            once = interface.startswith("insert")
            for name, seconds in medians(timers, 1 if once else self.rounds, not once).items():
                rows = case.baseline_rows if name in self.rivals else case.rows
                result.times[interface, name] = seconds / rows * 1e6
        stored = "SELECT sum(bytes_on_disk) FROM system.parts WHERE table = 'target' AND active"
        result.stored_bytes = self.engine.value(stored) / case.rows  # ours had the last turn
        return result
