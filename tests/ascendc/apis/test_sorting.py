"""Sorting and merging, against Python's own stable sort and a merge of one record at a time."""

import math
import random

import pytest
from oracle.catalogue import A2, EDGE, INFERENCE, NEWEST
from snippet.harness import Run, broken_rule, refusal, result_of

from ascend_opcheck.device.rules import DeviceError, NotModelled
from ascend_opcheck.device.vector import sorting

EXTRACT = "Extract(values, order, records, 3);"


def with_ties(count, seed=0):
    generator = random.Random(seed)
    return [generator.randrange(-20, 20) for _ in range(count)]


def tensors(dtype="float", **changed):
    return {
        "scores": (dtype, with_ties(96)),
        "indices": ("uint32", range(96)),
        "records": (dtype, 384),
        "tmp": (dtype, [0] * 384),
        "values": (dtype, 96),
        "order": ("uint32", 96),
    } | changed


@pytest.mark.parametrize("dtype", ["half", "float"])
@pytest.mark.parametrize(
    ("call", "length"),
    [
        ("Sort32(records, scores, indices, 3);", 32),
        ("Sort<T, false>(records, scores, indices, tmp, 3);", 32),
        (
            "LocalTensor<T> joined = tmp; Concat(joined, scores, tmp, 6);"
            "Sort<T, true>(records, joined, indices, tmp, 3);",
            96,
        ),
    ],
)
def test_scores_descend_and_ties_keep_their_order(dtype, call, length):
    run = Run(f"using T = {dtype}; {call} {EXTRACT}", A2, **tensors(dtype))
    scores = run["scores"]
    order = sorted(range(96), key=lambda index: (index // length, -scores[index]))
    assert (run["order"], run["values"]) == (order, [scores[index] for index in order])
    assert (None in run["tmp"]) == (length == 96)


def test_padding_needs_a_score_but_no_index():
    text = f"""Duplicate(scores, 1.0f, 95); Duplicate(indices, 7u, 30);
               Sort32(records, scores, indices, 3); {EXTRACT}"""
    run = Run(text, **tensors(scores=("float", 96), indices=("uint32", 96)))
    assert (run["values"], run["order"]) == ([1] * 64 + [None] * 32, [7] * 30 + [None] * 66)


@pytest.mark.parametrize(
    ("product", "dtype", "elements"),
    [(A2, "float", 20), (NEWEST, "half", 40), (INFERENCE, "half", 80)],
)
def test_the_length_of_ten_records(product, dtype, elements):
    for api in ("GetSortLen", "GetSortOffset"):
        assert result_of(f"{api}<{dtype}>(10)", product=product) == elements


def test_refusals():
    sort = "Sort<float, true>(records, scores, indices, tmp, 3);"
    assert broken_rule(sort, **tensors(tmp=("float", 184))) == "out-of-bounds"
    assert broken_rule(sort, product=EDGE, **tensors()) == "unsupported-product"
    assert broken_rule("Sort32(tmp, tmp, indices, 3);", **tensors()) == "overlap"
    assert isinstance(refusal(sort, product=INFERENCE, **tensors()), NotModelled)
    assert isinstance(refusal(sort, **tensors(scores=("float", [math.nan] * 96))), NotModelled)


def merged(queues, *, repeats=1, stops_early=False, valid_bits=None):
    """Each record's second word is its number, as a float."""
    scores = [score for queue in queues for score in queue]
    words = [word for number, score in enumerate(scores) for word in (score, number)]
    run = Run(product=A2, src=("float", words), dst=("float", len(words)))
    lengths = [len(queue) for queue in queues[:4]]
    sorting.merge(
        run.device.unit,
        run.variables["dst"],
        [run.variables["src"].at(2 * sum(lengths[:number])) for number in range(len(lengths))],
        lengths,
        valid_bits=valid_bits or (1 << len(lengths)) - 1,
        repeats=repeats,
        stops_early=stops_early,
    )
    return [number for number in run["dst"][1::2] if number is not None], run.device.unit


def merged_by_heads(queues, stops_early):
    numbers = iter(range(1000))
    left = [[(score, next(numbers)) for score in queue] for queue in queues]
    taken = []
    while all(left) if stops_early else any(left):
        taken.append(max(filter(None, left), key=lambda queue: queue[0][0]).pop(0)[1])
    return taken, [len(queue) - len(rest) for queue, rest in zip(queues, left, strict=True)]


@pytest.mark.parametrize("stops_early", [False, True])
@pytest.mark.parametrize("is_sorted", [True, False])
@pytest.mark.parametrize("lengths", [(5, 40), (33, 1, 20), (9, 30, 17, 25)])
def test_a_merge_takes_the_largest_head(lengths, is_sorted, stops_early):
    queues = [with_ties(length, length) for length in lengths]
    if is_sorted:
        queues = [sorted(queue, reverse=True) for queue in queues]
    numbers, unit = merged(queues, stops_early=stops_early)
    expected, counts = merged_by_heads(queues, stops_early)
    assert numbers == expected
    if stops_early:
        assert sorting.merged_counts(unit) == (*counts, 0, 0)[:4]
    else:
        with pytest.raises(DeviceError, match="did not count"):
            sorting.merged_counts(unit)


def test_each_repeat_merges_the_next_four_queues():
    assert merged([[1], [4], [2], [3], [9], [6], [7], [8]], repeats=2)[0] == [
        1,
        3,
        2,
        0,
        4,
        7,
        6,
        5,
    ]
    assert merged([[1], [], [2]])[0] == [1, 0]
    with pytest.raises(NotModelled):
        merged([[1], [4], [2]], repeats=2)
    with pytest.raises(DeviceError, match="validBit"):
        merged([[1], [4], [2]], valid_bits=5)
