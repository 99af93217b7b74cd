"""States that show themselves wrong are refused alike by both counts and by the way back."""

import random
import struct

import pytest

import formats
from engine import Engine
from examples import own_database
from sql import CONVERT, blob, fails, state_type

EVERY_K = range(12, 21)
READERS = [
    "hll_count_extract_p15({})",
    "zetasketch_count_p15({})",
    "uniq_combined64_to_zetasketch_p15({}, 'INT64')",
]
REMEDY = ".*build those rows again .*hll_count_init_int64_p15"


@pytest.fixture(scope="module")
def both(version):
    with Engine(version, precisions=EVERY_K) as started:
        started.add_plain_sql(EVERY_K)
        yield started


def keyed(key_k, state_k=15):
    ids = "number" if key_k is None else f"zetasketch_key_int64_p{key_k}(number)"
    return f"uniqCombined64State({state_k})({ids})"


def refusal(engine, reader, states, cause):
    message = fails(engine, f"SELECT {reader.format('u')} FROM ({states})", cause + REMEDY)
    assert cause in message.lower().split("while executing")[0]


@pytest.mark.parametrize("reader", READERS)
def test_migrated_users_and_the_same_with_no_key_are_refused(both, reader):
    sketch = "zetasketch_init_int64(groupArray(number), 15)"
    union = (
        f"SELECT uniqCombined64MergeState(15)(s) AS u FROM (SELECT "
        f"{CONVERT}_compact({sketch}) AS s "
        f"FROM numbers(400) UNION ALL SELECT {keyed(None)} FROM numbers(400))"
    )
    refusal(both, reader, union, "mixes lineages")


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("key_k", "users", "cause"),
    [(14, 10**6, "impossible number"), (14, 900, "impossible number"), (16, 900, "mixes lineages")],
)
def test_keys_of_another_k_are_refused(both, reader, key_k, users, cause):
    refusal(both, reader, f"SELECT {keyed(key_k)} AS u FROM numbers({users})", cause)


@pytest.mark.parametrize("users", [1, 2, 1000, 10**5])
def test_a_purely_native_state_still_counts_with_the_id_zero_in_it(both, users):
    counts = ", ".join(reader.format("u") for reader in READERS[:2])
    ((in_sql, in_c),) = both.rows(
        f"SELECT {counts} FROM (SELECT {keyed(None)} AS u FROM numbers({users}))"
    )
    assert in_sql == in_c == pytest.approx(users, rel=0.02)


@pytest.mark.parametrize("k", EVERY_K)
def test_a_table_refuses_ids_with_no_key_or_that_of_any_other_k(both, k):
    with own_database(both):
        both.run(
            f"CREATE TABLE t (g UInt8, u {state_type(k)}, "
            f"CONSTRAINT one_lineage CHECK hll_count_fits_p{k}(u) = 1) ENGINE = MergeTree "
            f"ORDER BY g"
        )
        insert = "INSERT INTO t SELECT number % 100 AS g, {} FROM numbers(10000) GROUP BY g"
        for key_k in [None, *(other for other in EVERY_K if other != k)]:
            fails(both, insert.format(keyed(key_k, k)), "one_lineage")
        both.run(insert.format(f"hll_count_init_int64_p{k}(number)"))
        both.run(insert.format(keyed(k, k)))
        assert both.value("SELECT count() FROM t") == 200


def test_sql_and_c_draw_the_line_at_the_same_states(both):
    """Each state has some of the kinds of key that the evidence counts."""
    gap, beneath_gap = 1 << 54, 1 << 53
    kinds = {
        "zero": 0,
        "top": 1,
        "top too": 2,
        "gap": gap | 3,
        "beneath": beneath_gap | 4,
        "misfit": 99 << 15,
    }
    rng = random.Random(11)
    chosen = [set(rng.sample(sorted(kinds), rng.randint(1, 5))) for _ in range(16)]
    chosen += [{"zero", "top"}, {"zero", "misfit"}]  # the key 0 is no evidence either way

    def verdict(names, is_large):
        if "misfit" in names and not is_large:
            return "mixes lineages" if names - {"misfit", "zero"} else "native"
        return "impossible number" if {"top", "top too"} <= names and "gap" not in names else ""

    for names in chosen:
        keys = [kinds[name] for name in names]
        compact = bytes([formats.SMALL, len(keys)]) + struct.pack(f"<{len(keys)}Q", *keys)
        empty = f"{CONVERT}({blob(formats.dense_sketch(bytes(2**15)))})"
        state = f"CAST({blob(compact)} AS {state_type(15)})"
        large = f"arrayReduce('uniqCombined64MergeState(15)', [{state}, {empty}])"
        for form, cause in ((state, verdict(names, False)), (large, verdict(names, True))):
            assert both.value(f"SELECT hll_count_fits_p15({form})") == (cause == ""), names
            if cause in ("", "native"):
                assert both.value(f"SELECT {' = '.join(r.format(form) for r in READERS[:2])}") == 1
            else:
                for reader in READERS[:2]:
                    refusal(both, reader, f"SELECT {form} AS u", cause)
