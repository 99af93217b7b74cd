"""Seeded random sequences, run by us and by Google's ZetaSketch library for Java."""

import random
import struct

import pytest

import formats
from formats import string, varint
from worker import chunk, reply_to

INIT_INT64, INIT_STRING = "zetasketch_init_int64", "zetasketch_init_string"
MERGE, EXTRACT = "zetasketch_merge_partial", "zetasketch_extract"


def request(rows):
    return b"%d\n" % len(rows) + b"".join(rows)


def ours(function, rows):
    reply = reply_to(request(rows), "--function", function)
    if function == EXTRACT:
        return list(struct.unpack(f"<{len(rows)}Q", reply))
    sketches, at = [], 0
    while at < len(reply):
        size, at = formats.read_varint(reply, at + 1)
        sketches.append(reply[at : at + size])
        at += size
    return sketches


def array(elements):
    return varint(len(elements)) + b"".join(elements)


def random_ids(rng, function, count):
    if function == INIT_INT64:
        return [rng.randbytes(8) for _ in range(count)]
    return [
        string(rng.randbytes(rng.choice([8, 30, 60, 200]) - rng.randrange(9))) for _ in range(count)
    ]


def assert_same_sketches(google, actual, expected):
    """Google's library looks at a list's size only now and then, so near the limit it can keep one
    that we make dense. Those must have the same registers, and all others the same bytes."""
    for mine, theirs in zip(actual, expected, strict=True):
        if mine != theirs:
            payload = formats.fields(formats.fields(theirs)[112])
            assert len(payload.get(6, b"")) >= 0.75 * 2 ** payload[3]
            assert formats.registers_of_sketch(mine) == formats.registers_of_sketch(theirs)
    for sketches in (actual, expected):
        rows = list(map(string, sketches))
        assert ours(EXTRACT, rows) == google(EXTRACT, rows)


@pytest.mark.parametrize("function", [INIT_INT64, INIT_STRING])
@pytest.mark.parametrize("seed", range(3))
def test_init_and_estimate_agree(google, function, seed):
    rng = random.Random(seed)
    ids = random_ids(rng, function, 40000)
    rows = []
    for _ in range(100):
        p = rng.randint(10, 24)  # the library takes no less
        count = int(min(8 * 2**p, len(ids)) ** rng.random())
        rows.append(array(rng.choices(ids, k=count)) + bytes([p]))
    assert_same_sketches(google, ours(function, rows), google(function, rows))


@pytest.mark.parametrize("p", range(10, 20))
def test_dense_estimates_agree_across_the_bias_table(google, p):
    rng = random.Random(p)
    step = ours(
        INIT_INT64, [array(random_ids(rng, INIT_INT64, 2**p // 8)) + bytes([p]) for _ in range(48)]
    )
    rows = list(
        map(string, ours(MERGE, [array(list(map(string, step[:n]))) for n in range(1, 49)]))
    )
    assert ours(EXTRACT, rows) == google(EXTRACT, rows)


@pytest.mark.parametrize("precisions", [1, 2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_merges_agree(google, precisions, seed):
    rng = random.Random(seed)
    ids = random_ids(rng, INIT_INT64, 20000)
    merges, direct = [], []
    for _ in range(40):
        choices = rng.sample(range(10, 21), precisions)
        parts = [
            (rng.sample(ids, int(8000 ** rng.random())), rng.choice(choices)) for _ in range(5)
        ]
        sketches = ours(INIT_INT64, [array(part) + bytes([p]) for part, p in parts])
        merges.append(array(list(map(string, sketches))))
        everyone = [value for part, _ in parts for value in part]
        direct.append(array(everyone) + bytes([min(p for _, p in parts)]))
    actual = ours(MERGE, merges)
    assert_same_sketches(google, actual, google(INIT_INT64, direct))
    if precisions < 3:  # with more, Google's library has known faults
        registers = [formats.registers_of_sketch(sketch) for sketch in google(MERGE, merges)]
        assert list(map(formats.registers_of_sketch, actual)) == registers


@pytest.mark.parametrize("k", [12, 15, 20])
@pytest.mark.parametrize("flags", [[], ["--compact"]])
def test_google_reads_and_merges_what_comes_back_from_a_state(google, k, flags):
    rng = random.Random(k)
    rows = [array(random_ids(rng, INIT_INT64, count)) + bytes([k]) for count in (1, 17, 128, 40000)]
    originals = google(INIT_INT64, rows)
    states = [reply_to(chunk([sketch]), "--precision", str(k), *flags) for sketch in originals]
    back = ours(
        f"uniq_combined64_to_zetasketch_p{k}", [state + string(b"INT64") for state in states]
    )
    assert google(EXTRACT, list(map(string, back))) == [
        formats.fields(sketch)[2] for sketch in back
    ]
    merged = google(
        MERGE, [array([string(a), string(b)]) for a, b in zip(back, originals, strict=True)]
    )
    for sketches in (back, merged):
        registers = list(map(formats.registers_of_sketch, sketches))
        assert registers == list(map(formats.registers_of_sketch, originals))
