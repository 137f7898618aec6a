"""The executor against a lane-by-lane walk over plain bytes, and the forms against each other."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle.bench import Bench, Trial, computed, packed, refused
from oracle.catalogue import A2, EDGE, INFERENCE, NEWEST, TRAINING, offered
from oracle.exact import FORMATS
from oracle.meaning import Oracle
from oracle.operands import random_patterns

from ascend_opcheck.device.memory.tensor import Scalar
from ascend_opcheck.device.vector.instructions import INSTRUCTIONS
from ascend_opcheck.device.vector.masks import FirstN, Strided
from ascend_opcheck.numerics.dtypes import dtype_named
from ascend_opcheck.operators.registry import operator_named

ARENA = 8192
CALLS = [
    (Trial("Add", "int16", "int16"), 2),
    (Trial("Add", "int32", "int32"), 2),
    (Trial("Sub", "half", "half"), 2),
    (Trial("Or", "uint16", "uint16"), 2),
    (Trial("Abs", "float", "float"), 1),
    (Trial("Cast", "half", "int32", "floor"), 1),
    (Trial("Cast", "float", "half", "odd"), 1),
    (Trial("Cast", "uint8", "half", "none"), 1),
    (Trial("Cast", "int64", "float", "rint"), 1),
]


def size_of(dtype):
    return FORMATS[dtype].width // 8


def as_words(bits):
    return bits % 2**64, bits >> 64


def place(layout, repeat, lane):
    start, size, block_stride, repeat_stride = layout
    block, within = divmod(lane * size, 32)
    first = start + 32 * (repeat * repeat_stride + block * block_stride) + within
    return range(first, first + size)


def broken_rule(trial, layouts, repeats):
    """The rule that the call breaks, from the set of bytes that each repeat uses."""
    dst, *sources = (
        [[place(layout, repeat, lane) for lane in lanes] for repeat, lanes in enumerate(repeats)]
        for layout in layouts
    )
    if any(cell.stop > ARENA for each in (dst, *sources) for cells in each for cell in cells):
        return "out-of-bounds"
    for index, source in enumerate(sources):
        accumulates = (
            trial.op in ("Add", "Sub")
            and trial.dtype != "int16"
            and index == 1
            and 0 in (layouts[0][3], layouts[2][3])
        )
        earlier = set()
        for written, read in zip(dst, source, strict=True):
            written_bytes, read_bytes = set().union(*written), set().union(*read)
            if written_bytes & read_bytes and written != read:
                return "overlap"
            if earlier & read_bytes and not accumulates:
                return "overlap"
            earlier |= written_bytes
    return None


def walk(memory, oracle, layouts, repeats):
    for repeat, lanes in enumerate(repeats):
        before = bytes(memory)
        for lane in lanes:
            target, *cells = (place(layout, repeat, lane) for layout in layouts)
            values = (int.from_bytes(before[cell.start : cell.stop], "little") for cell in cells)
            memory[target.start : target.stop] = oracle(*values).to_bytes(len(target), "little")


def random_extent(draw, device, dtype, per_repeat, strides):
    """One of the ways to enable lanes, and the lanes that it enables in each repeat."""
    form = draw.choice(("contiguous", "bitwise", "register", "counter", "counter argument"))
    repeats = draw.randint(1, 4)
    if form.startswith("counter"):
        count = draw.randint(1, repeats * per_repeat)
        lanes = [range(min(per_repeat, count - done)) for done in range(0, count, per_repeat)]
        device.masks.set_count()
        if form == "counter argument":
            return Strided((count, 0), 1, strides), lanes
        device.masks.set_length(dtype, count, counter=True)
        return Strided(0, 1, strides, set_mask=False), lanes
    if form == "contiguous":
        count = draw.randint(1, per_repeat)
        return Strided(count, repeats, strides), [range(count)] * repeats
    lanes = sorted(draw.sample(range(per_repeat), draw.choice((1, 3, 20, per_repeat))))
    low, high = as_words(sum(1 << lane for lane in lanes))
    if form == "bitwise":
        return Strided((low, high), repeats, strides), [lanes] * repeats
    device.masks.set_words(high, low)
    return Strided(0, repeats, strides, set_mask=False), [lanes] * repeats


@pytest.mark.parametrize(("trial", "arity"), CALLS, ids=str)
def test_random_masks_strides_and_overlaps(trial, arity):
    draw, outcomes = random.Random(str(trial)), Counter()
    dtypes = [trial.to] + [trial.dtype] * arity
    per_repeat = 256 // max(map(size_of, dtypes))
    for _ in range(200):
        device, memory = Bench(draw.choice((NEWEST, A2))), bytearray(draw.randbytes(ARENA))
        arena = device.holding("uint8", memory)
        layouts = [
            (
                32 * draw.choice((0, 1, 8, 70, 140, 210, 245)),
                size_of(dtype),
                draw.choice((1, 1, 2, 3) + (0,) * (index > 0)),
                draw.choice((0, 1, 4, 8, 8, 9, 16)),
            )
            for index, dtype in enumerate(dtypes)
        ]
        if draw.random() < 0.3:
            layouts[-1] = (layouts[0][0], layouts[-1][1], *layouts[0][2:])
        tensors = [
            arena.at(layout[0]).reinterpret(dtype_named(dtype))
            for layout, dtype in zip(layouts, dtypes, strict=True)
        ]
        strides = tuple(layout[field] for field in (2, 3) for layout in layouts)
        extent, repeats = random_extent(draw, device, tensors[1].dtype, per_repeat, strides)
        rule = broken_rule(trial, layouts, repeats)
        with refused(rule):
            device.vector.call(trial.op, *tensors, extent=extent, mode=trial.settings().mode)
        if rule is None:
            walk(memory, trial.oracle(), layouts, repeats)
        assert arena.bits.tobytes() == memory, (layouts, extent)
        outcomes[rule] += 1
    assert outcomes[None] > 50
    assert outcomes["overlap"] > 10
    assert outcomes["out-of-bounds"] > 5


@settings(max_examples=60)
@given(
    st.sampled_from(["half", "float"]),
    st.sampled_from([NEWEST, EDGE, A2, TRAINING]),
    st.integers(1, 2**128 - 1),
    st.integers(1, 3),
    st.tuples(*[st.integers(0, 2)] * 3, *[st.integers(0, 12)] * 3),
)
def test_compare_packs_bits_without_gaps(dtype, product, bits, repeats, strides):
    device, size = Bench(product), size_of(dtype)
    per_repeat = 256 // size
    bits = bits % 2**per_repeat or 1
    columns = [random_patterns(dtype, 1024, seed) for seed in (0, 1)]
    sources = [device.holding(dtype, column) for column in columns]
    trial, dst = Trial("Compare", dtype, "uint8", "le", product), device.blank("uint8", 64)
    extent = Strided(as_words(bits), repeats, strides)
    device.vector.call("Compare", dst, *sources, extent=extent, mode=trial.settings().mode)

    def lane_result(repeat, lane):
        values = (
            column[place((0, size, *strides[index::3]), repeat, lane).start // size]
            for index, column in enumerate(columns, 1)
        )
        return trial.oracle()(*values) and (bits >> lane & 1 or product in (A2, TRAINING))

    expected = packed(lane_result(*at) for at in np.ndindex(repeats, per_repeat))
    assert dst.bits[computed(dst)].tolist() == expected


@settings(max_examples=40)
@given(
    st.sampled_from([NEWEST, A2, EDGE, INFERENCE]),
    st.sampled_from(["int16", "int32"]),
    st.integers(1, 700) | st.integers(255 * 64 - 2, 257 * 64),
)
def test_first_n_normal_mode_with_a_tail_and_counter_mode_agree(product, dtype, count):
    device, per_repeat = Bench(product), 256 // size_of(dtype)
    values = np.arange(count + 64) % 30000
    source = device.holding(dtype, values)
    dst = device.blank(dtype, count + 64)

    def add(offset, extent):
        device.vector.call("Add", *(t.at(offset) for t in (dst, source, source)), extent=extent)

    def normal_mode():
        done = 0
        while whole := min((count - done) // per_repeat, 255):
            add(done, Strided(per_repeat, whole))
            done += whole * per_repeat
        if done < count:
            add(done, Strided(count - done))

    def counter_mode():
        device.masks.set_count()
        device.masks.set_length(dst.dtype, count, counter=True)
        add(0, Strided(0, set_mask=False))

    for form in (lambda: add(0, FirstN(count)), normal_mode, counter_mode):
        device.copy_in(dst, np.full(dst.length, 7, dst.bits.dtype))
        form()
        assert dst.bits.tolist() == (2 * values[:count]).tolist() + [7] * 64


FIRST_N_ONLY = (
    *("IsInf", "IsNan", "IsFinite", "Where", "Truncate", "Xor"),
    *("Floor", "Ceil", "Round", "Rint", "Trunc"),
)


@pytest.mark.slow
@pytest.mark.parametrize("product", [NEWEST, A2, EDGE, INFERENCE, TRAINING])
def test_the_three_forms_agree_for_every_instruction(product):
    for op, dtype, to, mode in offered(product):
        if op == "GetCmpMask" or (op, mode) == ("Truncate", "none"):
            continue
        trial, operator = Trial(op, dtype, to, mode, product), operator_named(op)
        chosen, is_packed = trial.settings(), operator.outputs[0].is_packed
        per_repeat = chosen.per_repeat
        device, count = Bench(product), 2 * per_repeat
        columns, sources = [], []
        for seed, operand in enumerate(operator.inputs):
            kind = "bool" if operand.is_packed else operand.dtype(chosen).name
            column = [3] if op.startswith("Shift") and seed else random_patterns(kind, count, seed)
            if operator.is_scalar(operand, chosen):
                column = column[:1] * count
                sources.append(Scalar(chosen.dtype, column[0]))
            elif operand.is_packed:
                sources.append(device.holding("uint8", packed(column)))
                period = count if mode != "0" else max(per_repeat, 64)
                column = (column[:period] * 2)[:count]
            else:
                sources.append(device.holding(kind, column))
            columns.append(column)
        expected = trial.on_oracle(*columns)
        expected = packed(expected) if is_packed else expected
        has_strides = op not in FIRST_N_ONLY and (op == "Cast" or size_of(dtype) in (2, 4))
        all_bits = as_words(2**per_repeat - 1)
        for extent in (FirstN(count), Strided(per_repeat, 2), Strided(all_bits, 2)):
            dst = device.blank(to, len(expected))
            legal = has_strides or isinstance(extent, FirstN)
            with refused(None if legal else "unsupported-dtype"):
                device.vector.call(op, dst, *sources, extent=extent, mode=chosen.mode)
            assert dst.bits[computed(dst)].tolist() == expected * legal, (trial, extent)


@pytest.mark.parametrize(
    ("api", "dtype"),
    [(api, "half") for api in ("Adds", "Subs", "Muls", "Divs", "Maxs", "Mins")]
    + [("Ands", "int16"), ("Ors", "uint16")],
)
def test_a_scalar_on_either_side_in_every_form(api, dtype):
    device, per_repeat = Bench(), 256 // size_of(dtype)
    *column, one = random_patterns(dtype, per_repeat + 1, 0)
    tensor, oracle = device.holding(dtype, column), Oracle(api, dtype)
    for order in (1, -1):
        for extent in (
            FirstN(per_repeat),
            Strided(per_repeat),
            Strided(as_words(2**per_repeat - 1)),
        ):
            dst = device.blank(dtype, per_repeat)
            device.vector.call(api, dst, *(tensor, Scalar(dst.dtype, one))[::order], extent=extent)
            assert dst.bits.tolist() == [oracle(*(value, one)[::order]) for value in column]


def test_no_instruction_escapes_the_two_tests_above():
    covered = {row[0] for row in offered(NEWEST)} | {"Subs", "Divs", "Ands", "Ors"}
    # These have no operator. tests/ascendc/apis/test_compound.py holds them to the oracle.
    covered |= {"Axpy", "MulAddDst", "FusedMulAdd", "MulAddRelu", "FusedMulAddRelu"}
    covered |= {"AddRelu", "SubRelu", "LeakyRelu"}
    assert set(INSTRUCTIONS) <= covered
