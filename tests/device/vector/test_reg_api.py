"""Vector and mask registers."""

import pytest
from oracle.bench import Bench, computed, packed, read_each, refused, scalar
from oracle.catalogue import NEWEST, PRODUCT_NAMES
from oracle.meaning import Oracle
from oracle.operands import patterns_of, random_patterns

from ascend_opcheck.device.vector.registers.instructions import REGISTER_INSTRUCTIONS
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, INT8, INT16, INT32, dtype_named
from ascend_opcheck.numerics.modes import CmpMode, RoundMode


@pytest.fixture
def device():
    return Bench()


def loaded(device, dtype, patterns):
    register = device.reg.vector("register", dtype_named(dtype))
    device.reg.transfers.load_align(register, device.holding(dtype, patterns))
    return register


def enabled(device, mask, dtype):
    """The lanes that a store under this mask writes."""
    lanes = 256 // dtype.size
    dst = device.blank(dtype.name, lanes)
    device.reg.transfers.store_align(dst, loaded(device, dtype.name, [0] * lanes), mask)
    return computed(dst)


@pytest.mark.parametrize("product", PRODUCT_NAMES)
def test_only_atlas_350_has_registers(product):
    reg = Bench(product).reg
    for call in (
        lambda: reg.vector("a", HALF),
        lambda: reg.create_mask(HALF),
        lambda: reg.update_mask(HALF, 1),
        lambda: reg.move_mask(HALF),
    ):
        with refused(None if product == NEWEST else "unsupported-product"):
            call()


@pytest.mark.parametrize("dtype", [INT8, HALF, FLOAT])
def test_mask_patterns(device, dtype):
    lanes = range(256 // dtype.size)
    patterns = {"ALL": lanes, "ALLF": [], "M3": lanes[::3], "M4": lanes[::4]}
    patterns |= {"H": lanes[: len(lanes) // 2], "Q": lanes[: len(lanes) // 4]}
    patterns |= {f"VL{n}": lanes[:n] for n in (1, 2, 3, 4, 8, 16, 32, 64, 128)}
    for pattern, expected in patterns.items():
        assert enabled(device, device.reg.create_mask(dtype, pattern), dtype) == list(expected)
    assert device.assume.touched == ({"long_mask_pattern": "clamp"} if dtype is FLOAT else {})


def test_a_long_pattern_may_be_made_an_error():
    reg = Bench(long_mask_pattern="error").reg
    reg.create_mask(FLOAT, "VL64")
    with refused("mask-range"):
        reg.create_mask(FLOAT, "VL128")


def test_update_mask_counts_down(device):
    left, seen = 133, []
    for _ in range(4):
        mask, left = device.reg.update_mask(FLOAT, left)
        seen.append((enabled(device, mask, FLOAT), left))
    assert seen == [(list(range(n)), rest) for n, rest in ((64, 69), (64, 5), (5, 0), (0, 0))]


def test_a_mask_means_other_lanes_at_another_width(device):
    for_floats, for_halves = (device.reg.create_mask(dtype, "VL3") for dtype in (FLOAT, HALF))
    assert enabled(device, for_floats, HALF) == [0, 2, 4]
    assert enabled(device, for_floats, INT8) == [0, 4, 8]
    assert enabled(device, for_halves, FLOAT) == [0, 1]


def test_move_mask_widens_the_vector_mask(device):
    device.masks.set_words(1, 0b101)
    assert enabled(device, device.reg.move_mask(HALF), HALF) == [0, 2, 64]
    assert enabled(device, device.reg.move_mask(FLOAT), HALF) == [0, 1, 4, 5]
    with refused("unsupported-dtype"):
        device.reg.move_mask(INT8)


def test_masks_in_memory_have_one_bit_per_byte(device):
    stored = device.blank("uint8", 32)
    with refused("uninitialized-read"):
        enabled(device, device.reg.transfers.load_mask(stored), FLOAT)
    device.reg.transfers.store_mask(stored, device.reg.create_mask(FLOAT, "M3"))
    assert stored.bits.tolist() == packed(bit % 12 == 0 for bit in range(256))
    assert enabled(device, device.reg.transfers.load_mask(stored), FLOAT) == list(range(0, 64, 3))


@pytest.mark.parametrize(("merging", "idle"), [(False, 0), (True, 9)])
@pytest.mark.parametrize("in_place", [False, True])
def test_disabled_lanes_are_zeroed_or_merged(device, merging, idle, in_place):
    source = loaded(device, "int32", [9] * 64)
    dst = source if in_place else loaded(device, "int32", [9] * 64)
    for pattern, expected in (("M4", [18, idle, idle, idle]), ("ALLF", [2 * idle, *[idle] * 3])):
        mask = device.reg.create_mask(INT32, pattern)
        device.reg.call("Add", dst, source, source, mask=mask, merging=merging)
        assert dst.bits.tolist() == expected * 16


@pytest.mark.parametrize(("store", "expected"), [("VL2", [1, 1, 7, 7]), ("VL3", [1, 1, 0, 7])])
def test_zeros_reach_memory_only_under_a_wider_store(device, store, expected):
    reg, dst = device.reg, device.numbers("half", [7] * 4)
    source, result = loaded(device, "half", patterns_of("half", 1.5, 1.5)), reg.vector("r", HALF)
    reg.call("Truncate", result, source, mask=reg.create_mask(HALF, "VL2"), mode=RoundMode.FLOOR)
    reg.transfers.store_align(dst, result, reg.create_mask(HALF, store))
    assert dst.bits.tolist() == patterns_of("half", *expected)


@pytest.mark.parametrize(
    ("dtype", "mode", "merging", "code"),
    [
        ("half", RoundMode.NONE, False, None),
        ("half", RoundMode.NONE, True, "unsupported-mode"),
        ("half", RoundMode.ODD, False, "unsupported-mode"),
        ("half", RoundMode.HYBRID, False, "unsupported-mode"),
        ("int16", RoundMode.RINT, False, "unsupported-dtype"),
    ],
)
def test_what_truncate_refuses(device, dtype, mode, merging, code):
    register, mask = loaded(device, dtype, [0] * 128), device.reg.create_mask(HALF)
    with refused(code):
        device.reg.call("Truncate", register, register, mask=mask, mode=mode, merging=merging)


@pytest.mark.parametrize(("pattern", "code"), [("VL3", None), ("VL4", "uninitialized-read")])
def test_unwritten_lanes_are_harmless_until_they_are_used(device, pattern, code):
    reg = device.reg
    short = loaded(device, "int16", [1, 2, 3])
    device.holding("int16", [5] * 128)
    total, mask = reg.vector("total", INT16), reg.create_mask(INT16, pattern)
    reg.call("Add", total, short, short, mask=reg.create_mask(INT16))
    stored = device.blank("int16", 128)
    reg.transfers.store_align(stored, total, mask)
    with refused(code):
        read_each(device, stored)
    equal = reg.compare(total, short, CmpMode.EQ, mask)
    with refused(code):
        reg.transfers.store_align(stored, total, equal)
    reg.select(total, short, short, equal)
    assert total.written()[:4].tolist() == [True, True, True, False]


def test_merging_into_a_fresh_register_leaves_unwritten_lanes(device):
    reg = device.reg
    source, fresh = loaded(device, "int16", [1] * 128), reg.vector("fresh", INT16)
    reg.call("Max", fresh, source, source, mask=reg.create_mask(INT16, "H"), merging=True)
    stored = device.blank("int16", 128)
    reg.transfers.store_align(stored, fresh, reg.create_mask(INT16))
    with refused("uninitialized-read"):
        read_each(device, stored)


@pytest.mark.parametrize(
    ("dtype", "offset", "code"),
    [("float", 8, None), ("float", 4, "misaligned"), ("int32", 8, "unsupported-dtype")],
)
def test_loads_and_stores_are_aligned_and_typed(device, dtype, offset, code):
    memory, register = (
        device.holding(dtype, [0] * 128).at(offset),
        loaded(device, "float", [0] * 64),
    )
    with refused(code):
        device.reg.transfers.load_align(register, memory)
    with refused(code):
        device.reg.transfers.store_align(memory, register, device.reg.create_mask(FLOAT))


def test_a_store_stays_inside_its_tensor(device):
    with refused("out-of-bounds"):
        device.reg.transfers.store_align(
            device.blank("float", 63),
            loaded(device, "float", [0] * 64),
            device.reg.create_mask(FLOAT),
        )


@pytest.mark.parametrize("dtype", ["int8", "bfloat16", "float", "uint64"])
@pytest.mark.parametrize("mode", CmpMode)
def test_compare_then_select(device, dtype, mode):
    reg, kind = device.reg, dtype_named(dtype)
    first, second = (random_patterns(dtype, 256 // kind.size, seed) for seed in (0, 1))
    second[0], first[3] = first[0], kind.magnitude_mask
    a, b, dst = loaded(device, dtype, first), loaded(device, dtype, second), reg.vector("d", kind)
    holds = Oracle("Compare", dtype, "uint8", str(mode))
    reg.select(dst, a, b, mask := reg.compare(a, b, mode, reg.create_mask(kind, "M3")))
    chosen = [k for k in range(0, a.length, 3) if holds(first[k], second[k])]
    assert enabled(device, mask, kind) == chosen
    assert dst.bits.tolist() == [(first if k in chosen else second)[k] for k in range(a.length)]


# tests/ascendc/apis/registers has these, whose oracles take several steps.
COMPOSED = {"Neg", "AbsSub", "LeakyRelu", "Prelu", "Log", "Axpy", "MulAddDst", "MulDstAdd", "Move"}


@pytest.mark.parametrize("api", sorted(REGISTER_INSTRUCTIONS.keys() - COMPOSED))
def test_each_register_instruction_against_the_oracle(device, api):
    dtype = "int16" if api.startswith(("And", "Or", "Xor", "Shift")) else "half"
    shape = next(iter(REGISTER_INSTRUCTIONS[api].sources))
    columns = [
        random_patterns(dtype, 128, seed) if kind == "T" else patterns_of(dtype, 3) * 128
        for seed, kind in enumerate(shape)
    ]
    if api.startswith("Shift"):
        columns[1] = [amount % 17 for amount in columns[1]]
    sources = [
        loaded(device, dtype, column) if kind == "T" else scalar(dtype, 3)
        for kind, column in zip(shape, columns, strict=True)
    ]
    dst, mode = device.reg.vector("dst", sources[0].dtype), RoundMode.CEIL
    device.reg.call(api, dst, *sources, mask=device.reg.create_mask(HALF, "H"), mode=mode)
    expected = list(
        map(Oracle(api.removesuffix("s") if "Shift" in api else api, dtype, mode="ceil"), *columns)
    )
    assert dst.bits.tolist() == expected[:64] + [0] * 64
