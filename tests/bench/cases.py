"""What is measured, and the targets."""

from collections.abc import Callable
from dataclasses import dataclass

from workloads import CONVERT, Workloads

Source = Callable[[Workloads, int], str]  # a query for (n, s), of so many rows


@dataclass(frozen=True)
class Case:
    name: str
    function: str
    source: Source
    rows: int
    k: int = 15
    second_argument: str = ""
    block: int = 2048
    baseline_rows: int = 0  # the plain baseline takes part if it is given rows
    floor_target: float = 0  # at most so many times the floor, in SELECT
    baseline_target: float = 0  # at least so many times faster than the baseline, alone
    google: bool = False

    @property
    def arguments(self) -> str:
        return ", ".join(filter(None, ["s", self.second_argument]))

    @property
    def converts(self) -> bool:
        return self.function.startswith(CONVERT)


def sketches(name: str, expression: str = "s") -> Source:
    return lambda w, rows: (
        f"SELECT n, v AS s FROM (SELECT n, {expression} AS v FROM ({w.sketches(name, rows)}))"
    )


def ids(expression: str) -> Source:
    return lambda w, rows: (
        f"SELECT number AS n, {expression.format(w.random('id'))} AS s FROM numbers({rows})"
    )


def id_arrays(least: int, most: int, element: str = "x") -> Source:
    def query(w: Workloads, rows: int) -> str:
        array = w.ids(w.log_uniform(least, most, "length"), "array")
        return f"SELECT number AS n, arrayMap(x -> {element}, {array}) AS s FROM numbers({rows})"

    return query


def sketch_arrays(name: str, length: int) -> Source:
    return lambda w, rows: (
        f"SELECT g AS n, a AS s FROM (SELECT intDiv(n, {length}) AS g, groupArray(s) AS a "
        f"FROM ({w.sketches(name, rows * length)}) GROUP BY g)"
    )


def converter(
    name: str,
    workload: str,
    rows: int,
    baseline_rows: int,
    targets: tuple[float, float] = (0, 0),
    *,
    k: int = 15,
    suffix: str = "",
    text: str = "s",
    block: int = 2048,
) -> Case:
    function, source = f"{CONVERT}{k}{suffix}", sketches(workload, text)
    return Case(name, function, source, rows, k, "", block, baseline_rows, *targets)


def reader(name: str, function: str, source: Source, rows: int, second_argument: str = "") -> Case:
    google = function == "zetasketch_extract"
    return Case(name, function, source, rows, 15, second_argument, floor_target=1.5, google=google)


def key(name: str, kind: str, expression: str) -> Case:
    return Case(
        name, f"zetasketch_key_{kind}_p15", ids(expression), 2**21, block=65409, floor_target=1.5
    )


def builder(
    name: str, function: str, source: Source, rows: int, block: int, target: float = 0
) -> Case:
    precision = "15" if "init" in function else ""
    return Case(
        name, function, source, rows, 15, precision, block, floor_target=target, google=True
    )


COMPACT, LARGE = f"{CONVERT}15_compact(s)", f"{CONVERT}15(s)"
BACK, COUNT = "uniq_combined64_to_zetasketch_p15", "zetasketch_count_p15"
INIT, MERGE = "zetasketch_init_int64", "zetasketch_merge_partial"

CASES = [
    converter("tiny", "tiny", 16384, 2048, (1.25, 60)),
    converter("tiny, compact", "tiny", 2**19, 2048, (3, 150), suffix="_compact"),
    converter("mid", "mid", 16384, 2048, (1.25, 25)),
    converter("sparse", "sparse", 8192, 1024, (1.25, 10)),
    converter("dense", "dense", 8192, 1024, (1.25, 15)),
    converter("fold, dense p = 18", "dense_p18", 1024, 128, (1.25, 15), block=512),
    converter("mid, compact", "mid", 32768, 2048, (1.5, 0), suffix="_compact"),
    converter("skewed mix", "skewed", 16000, 2000),
    converter("skewed mix, compact", "skewed", 64000, 2000, (1.5, 0), suffix="_compact"),
    converter("skewed mix, or_empty", "skewed", 16000, 0, suffix="_or_empty"),
    converter("skewed mix, compact_or_empty", "skewed", 64000, 0, suffix="_compact_or_empty"),
    converter("tiny, hex", "tiny", 16384, 0, (1.5, 0), text="hex(s)"),
    converter("tiny, base64", "tiny", 16384, 0, (1.5, 0), text="base64Encode(s)"),
    converter("dense, hex", "dense", 4096, 0, (1.5, 0), text="hex(s)"),
    converter("dense, base64", "dense", 4096, 0, (1.5, 0), text="base64Encode(s)"),
    converter("fold, sparse p = 18", "sparse_p18", 4096, 256),
    converter("fold, dense p = 24", "dense_p24", 12, 2, block=2),
    converter("tiny, K = 12", "tiny_p12", 65536, 8192, k=12),
    converter("dense, K = 12", "dense_p12", 32768, 4096, k=12),
    converter("tiny, K = 20", "tiny_p20", 256, 64, k=20, block=64),
    converter("dense, K = 20", "dense_p20", 128, 32, k=20, block=32),
    converter("tiny, one-row blocks", "tiny", 512, 512, block=1),
    key("key, int64", "int64", "toInt64({})"),
    key("key, string", "string", "concat('user-', toString({} % 10000000000))"),
    reader("count, skewed compact", COUNT, sketches("skewed", COMPACT), 64000),
    reader("count, dense", COUNT, sketches("dense", LARGE), 8192),
    reader("back, skewed compact", BACK, sketches("skewed", COMPACT), 64000, "'INT64'"),
    reader("back, dense", BACK, sketches("dense", LARGE), 4096, "'INT64'"),
    reader("extract, tiny", "zetasketch_extract", sketches("tiny"), 2**19),
    reader("extract, skewed", "zetasketch_extract", sketches("skewed"), 128000),
    reader("extract, dense", "zetasketch_extract", sketches("dense"), 8192),
    reader("info, skewed", "zetasketch_info", sketches("skewed"), 128000),
    reader("fault, skewed", "zetasketch_fault", sketches("skewed"), 128000),
    reader("error, skewed", "zetasketch_error_p15", sketches("skewed"), 128000),
    builder("init, 1–50 integers", INIT, id_arrays(1, 50), 131072, 2048),
    builder("init, 100–15,000 integers", INIT, id_arrays(100, 15000), 1024, 256),
    builder("init, 30,000–1,000,000 integers", INIT, id_arrays(30000, 10**6), 32, 4),
    builder(
        "init, 100–15,000 strings",
        "zetasketch_init_string",
        id_arrays(100, 15000, "toString(x)"),
        1024,
        256,
    ),
    builder("merge, 30 tiny", MERGE, sketch_arrays("tiny", 30), 8192, 2048, 2.5),
    builder("merge, 100 skewed", MERGE, sketch_arrays("skewed", 100), 640, 128, 2.5),
    builder("merge, 30 dense", MERGE, sketch_arrays("dense", 30), 256, 64),
]
