"""The benchmark's tables."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from measure import Result


def figure(value: float | None) -> str:
    """Three significant digits."""
    if value is None:
        return ""
    return f"{value:.3g}" if value < 999.5 else f"{float(f'{value:.3g}'):,.0f}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def ratio(result: Result, interface: str, slower: str, faster: str) -> float | None:
    times = [result.times.get((interface, name)) for name in (slower, faster)]
    return times[0] / times[1] if times[0] and times[1] else None


def judged(value: float | None, *, at_most: float = 0, at_least: float = 0) -> list[str]:
    """The ratio and its target."""
    if value is None or not (at_most or at_least):
        return [figure(value), ""]
    met = value <= at_most if at_most else value >= at_least
    target = f"≤ {at_most:g}" if at_most else f"≥ {at_least:g}"
    return [figure(value), target if met else f"{target}, **missed**"]


def times(result: Result, *columns: tuple[str, str]) -> list[str]:
    return [figure(result.times.get(column)) for column in columns]


def select_table(results: list[Result], rivals: list[str]) -> str:
    header = ["Workload", "Ours", "Floor", "× floor", "Target", *map(str.title, rivals)]
    return table(
        [*header, "All threads: ours", "× floor"],
        (
            [
                r.case.name,
                *times(r, ("select", "ours"), ("select", "floor")),
                *judged(ratio(r, "select", "ours", "floor"), at_most=r.case.floor_target),
                *times(r, *(("select", name) for name in rivals), ("select, all", "ours")),
                figure(ratio(r, "select, all", "ours", "floor")),
            ]
            for r in results
        ),
    )


def process_table(results: list[Result], rivals: list[str]) -> str:
    header = ["Workload", "Library", "Alone", *map(str.title, rivals), "× faster", "Target"]
    on_a_pipe = ["ours", "floor", *rivals]
    return table(
        [*header, "Portable kernels", *(f"Pipe: {name}" for name in on_a_pipe), "Peak KiB"],
        (
            [
                r.case.name,
                *times(r, ("library", "ours"), *(("alone", name) for name in ["ours", *rivals])),
                *judged(ratio(r, "alone", "baseline", "ours"), at_least=r.case.baseline_target),
                *times(r, ("alone", "portable"), *(("pipe", name) for name in on_a_pipe)),
                f"{r.peak_kib:,}",
            ]
            for r in results
        ),
    )


def insert_table(results: list[Result], rivals: list[str]) -> str:
    contenders = ["ours", "floor", *rivals]
    columns = [(interface, name) for interface in ("insert", "insert, all") for name in contenders]
    header = [*map(str.title, contenders), *(f"All threads: {name}" for name in contenders)]
    return table(
        ["Workload", *header, "Stored bytes"],
        ([r.case.name, *times(r, *columns), figure(r.stored_bytes)] for r in results),
    )


def libraries_table(results: list[Result]) -> str:
    def against_the_faster(result: Result) -> float:
        return min(filter(None, (ratio(result, "library", name, "ours") for name in others)))

    others = ["google", "port"]
    return table(
        ["Workload", "Ours", "Google's", "zetasketch-py", "× the faster", "Target"],
        (
            [
                r.case.name,
                *times(r, *(("library", name) for name in ["ours", *others])),
                *judged(against_the_faster(r), at_least=3),
            ]
            for r in results
            if ("library", "google") in r.times
        ),
    )


def short_table(results: list[Result]) -> str:
    return table(
        ["Workload", "Function", "µs a row", "× the floor", "Target"],
        (
            [
                r.case.name,
                "`" + r.case.function.replace("zetasketch_to_uniq_combined64", "…") + "`",
                *times(r, ("select", "ours")),
                *judged(ratio(r, "select", "ours", "floor"), at_most=r.case.floor_target),
            ]
            for r in results
        ),
    )


def save_chart(chart: Figure, path: Path) -> None:
    """The same figures give the same file."""
    chart.axes[0].spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "chart"}):
        chart.savefig(path, metadata={"Date": None})


def without_targets(text: str) -> str:
    rows = [line.split("|") for line in text.splitlines()]
    kept = [at for at, heading in enumerate(rows[0]) if heading.strip() != "Target"]
    return "\n".join("|".join(row[at] for at in kept) for row in rows)


def fill(docs: Path, name: str, text: str) -> None:
    """Replaces what stands between <!-- name --> and <!-- end -->, if a page has that."""
    start, end = f"<!-- {name} -->\n", "<!-- end -->"
    for page in docs.glob("*.md"):
        before, found, rest = page.read_text().partition(start)
        if found:
            page.write_text(
                f"{before}{start}\n{without_targets(text)}\n\n{rest[rest.index(end) :]}"
            )
