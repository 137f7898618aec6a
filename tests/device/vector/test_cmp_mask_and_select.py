"""The CmpMask register, and Select with and without a mask argument."""

import pytest
from oracle.bench import Bench, Trial, computed, packed, refused, scalar
from oracle.catalogue import A2, EDGE, INFERENCE, NEWEST, RELATIONS, TRAINING
from oracle.exact import FORMATS
from oracle.operands import pairs, patterns_of, random_patterns

from ascend_opcheck.device.vector.masks import FirstN, Strided
from ascend_opcheck.numerics.modes import CmpMode, SelMode

REUSED, WITH_SCALAR, PER_LANE = SelMode
FLAGS = random_patterns("bool", 256, 0)


def cmp_mask(device):
    dst = device.blank("uint8", 128)
    device.vector.get_cmp_mask(dst)
    assert computed(dst) == list(range(16))
    return dst.bits[:16].tolist()


def load(device, contents):
    device.vector.set_cmp_mask(device.holding("uint8", contents))


@pytest.mark.parametrize("product", [NEWEST, A2, INFERENCE])
@pytest.mark.parametrize("dtype", ["half", "float"])
@pytest.mark.parametrize("mode", RELATIONS)
def test_model_and_reference_of_get_cmp_mask(product, dtype, mode):
    trial = Trial("GetCmpMask", dtype, "uint8", mode, product)
    lanes = 2048 // FORMATS[dtype].width
    columns = [column[::11][:lanes] for column in pairs(dtype)]
    results = Trial("Compare", dtype, "uint8", mode, product).on_oracle(*columns)
    assert trial.on_reference(*columns) == results
    scattered = 0x9E3779B97F4A7C15_F39CC0605CEDC834 % 2**lanes
    for mask, bits in (
        (lanes, 2**lanes - 1),
        (11, 2**11 - 1),
        ((scattered % 2**64, scattered >> 64), scattered),
    ):
        device = Bench(product)
        load(device, [255] * 16)
        sources = (device.holding(dtype, column) for column in columns)
        device.vector.compare_to_register(*sources, trial.settings().mode, Strided(mask))
        expected = [bits >> lane & 1 and results[lane] for lane in range(128)]
        assert cmp_mask(device) == packed(expected)
        in_doubt = product != NEWEST and bits != 2**128 - 1
        assert ("cmpmask_idle_bits" in device.assume.touched) == in_doubt


@pytest.mark.parametrize(
    ("settings", "unjudged"),
    [
        ("product: atlas-350", 0),
        ("product: atlas-a2", 125),
        ("product: atlas-a2, assume: {cmpmask_idle_bits: zero}", 0),
    ],
)
def test_idle_bits_are_judged_only_where_they_are_known(settings, unjudged, opcheck, case_file):
    path = case_file(
        f"{{op: GetCmpMask, dtype: float, cmp_mode: le, count: 64, mask: [0x8101, 0], {settings}}}"
    )
    (case,) = opcheck("run", path, "--format", "json").json["cases"]
    assert (case["status"], case["outputs"]["dst"]["unjudged"]) == ("passed", unjudged)


@pytest.mark.parametrize(
    ("dtype", "length", "placement", "least", "code", "recorded"),
    [
        ("uint8", 128, {}, "128", None, False),
        ("float", 32, {"address": 1040}, "16", None, False),
        ("uint8", 128, {"address": 1032}, "128", "misaligned", False),
        ("uint8", 128, {"position": "GM"}, "128", "bad-position", False),
        ("uint64", 16, {}, "128", "unsupported-dtype", False),
        ("uint8", 127, {}, "128", "buffer-too-small", True),
        ("uint8", 16, {}, "16", None, True),
        ("uint8", 15, {}, "16", "buffer-too-small", True),
    ],
)
def test_the_destination_of_get_cmp_mask(dtype, length, placement, least, code, recorded):
    device = Bench(cmpmask_min_bytes=least)
    load(device, range(16))
    dst = device.blank(dtype, length, **placement)
    with refused(code):
        device.vector.get_cmp_mask(dst)
    assert dst.bits.tobytes().startswith(bytes(range(16))) == (code is None)
    assert device.assume.touched == ({"cmpmask_min_bytes": least} if recorded else {})


def test_the_source_of_set_cmp_mask():
    device = Bench()
    with refused("uninitialized-read"):
        cmp_mask(device)
    words = device.holding("uint64", [0, 0, 1, 2**63, 0])
    for offset, code in ((1, "misaligned"), (4, "out-of-bounds"), (2, None)):
        with refused(code):
            device.vector.set_cmp_mask(words.at(offset))
    assert cmp_mask(device) == [1, *[0] * 14, 128]


@pytest.mark.parametrize("product", [EDGE, TRAINING])
def test_products_without_the_register(product):
    device = Bench(product)
    tensor = device.holding("half", [0] * 128)
    for call in (
        lambda: device.vector.get_cmp_mask(tensor),
        lambda: device.vector.set_cmp_mask(tensor),
        lambda: device.vector.compare_to_register(tensor, tensor, CmpMode.EQ, Strided(1)),
    ):
        with refused("unsupported-product"):
            call()


def test_64_bit_comparisons_fill_whole_words():
    device = Bench()
    dst, source = device.holding("uint8", [7] * 10), device.holding("int64", [0] * 32)
    device.vector.call("Compare", dst, source, source, extent=FirstN(32), mode=CmpMode.EQ)
    assert dst.bits.tolist() == [255] * 4 + [0] * 4 + [7] * 2


@pytest.mark.parametrize(("mask", "warnings"), [(64, set()), (63, {"argument-ignored"})])
def test_older_products_say_that_they_ignore_the_mask_of_compare(mask, warnings):
    device = Bench(A2)
    dst, source = device.blank("uint8", 8), device.holding("float", [0] * 64)
    device.vector.call("Compare", dst, source, source, extent=Strided(mask), mode=CmpMode.EQ)
    assert (dst.bits.tolist(), device.warned) == ([255] * 8, warnings)


def operands(device, dtype="float"):
    """dst holds 7s. Selecting between the next two gives back the selection bits."""
    tensors = (device.numbers(dtype, [value] * 256) for value in (7, 1, 0))
    return *tensors, device.holding("uint8", packed(FLAGS))


@pytest.mark.parametrize("product", [NEWEST, A2, INFERENCE])
@pytest.mark.parametrize("mode", SelMode)
@pytest.mark.parametrize("has_mask_argument", [True, False])
def test_select(product, mode, has_mask_argument):
    device = Bench(product)
    dst, ones, zeros, bits = operands(device)
    if has_mask_argument:
        second = scalar("float", 5) if mode is WITH_SCALAR else zeros
        device.vector.call("Select", dst, ones, second, bits, extent=Strided(50, 3), mode=mode)
    else:
        supplied = {
            REUSED: bits,
            WITH_SCALAR: device.numbers("float", [5] * 4),
            PER_LANE: device.holding("uint64", [bits.address, 0]),
        }
        device.vector.set_cmp_mask(supplied[mode])
        device.masks.set_length(dst.dtype, 50)
        sources = (bits, ones) if mode is WITH_SCALAR else (ones, zeros)
        device.vector.select_by_cmp_mask(dst, *sources, mode, Strided(None, 3))
    otherwise = 5 if mode is WITH_SCALAR else 0
    expected = [
        (FLAGS[k % 64 if mode is REUSED else k] or otherwise) if k % 64 < 50 and k < 192 else 7
        for k in range(256)
    ]
    assert dst.bits.tolist() == patterns_of("float", *expected)


@pytest.mark.parametrize("mode", SelMode)
def test_select_needs_cmp_mask_to_have_been_written(mode):
    device = Bench()
    dst, ones, zeros, bits = operands(device)
    sources = (bits, ones) if mode is WITH_SCALAR else (ones, zeros)
    with refused("uninitialized-read"):
        device.vector.select_by_cmp_mask(dst, *sources, mode, Strided(None))


def test_compare_to_register_feeds_select():
    device = Bench(A2)
    first, second = device.numbers("float", range(64)), device.numbers("float", [20] * 64)
    device.vector.compare_to_register(first, second, CmpMode.LT, Strided(64))
    device.vector.select_by_cmp_mask(first, first, second, REUSED, Strided(None))
    assert first.bits.tolist() == patterns_of("float", *(min(k, 20) for k in range(64)))


@pytest.mark.parametrize("mode", SelMode)
@pytest.mark.parametrize(
    ("product", "count", "survives"), [(NEWEST, 64, True), (A2, 64, False), (A2, 0, True)]
)
def test_whether_select_overwrites_cmp_mask(mode, product, count, survives):
    device = Bench(product)
    dst, ones, zeros, bits = operands(device)
    load(device, [0xAB] * 16)
    second = scalar("float", 5) if mode is WITH_SCALAR else zeros
    device.vector.call("Select", dst, ones, second, bits, extent=FirstN(count), mode=mode)
    assert (cmp_mask(device) == [0xAB] * 16) == survives


@pytest.mark.parametrize("period", [64, 32])
def test_how_many_bits_64_bit_select_reuses(period, opcheck, case_file):
    device = Bench(select_reuse_64bit=str(period))
    dst, *sources = operands(device, "int64")
    device.vector.call("Select", dst, *sources, extent=FirstN(256), mode=PER_LANE)
    assert (dst.bits.tolist(), device.assume.touched) == (FLAGS, {})
    device.vector.call("Select", dst, *sources, extent=FirstN(256), mode=REUSED)
    assert dst.bits.tolist() == FLAGS[:period] * (256 // period)

    assume = f"{{select_reuse_64bit: {period}}}"
    path = case_file(f"{{op: Select, dtype: int64, sel_mode: 0, count: 200, assume: {assume}}}")
    (case,) = opcheck("run", path, "--format", "json").json["cases"]
    assert (case["status"], case["assumptions"]) == ("passed", {"select_reuse_64bit": str(period)})


@pytest.mark.parametrize(
    ("mode", "dtype", "length", "code"),
    [
        (REUSED, "uint64", 1, None),
        (REUSED, "uint8", 7, "out-of-bounds"),
        (REUSED, "int8", 8, "unsupported-dtype"),
        (PER_LANE, "uint16", 8, None),
        (PER_LANE, "uint16", 7, "out-of-bounds"),
        (WITH_SCALAR, "uint8", 16, "unsupported-mode"),
    ],
)
def test_the_selection_tensor(mode, dtype, length, code):
    device = Bench()
    *tensors, _ = operands(device)
    bits = device.holding(dtype, [0] * length)
    with refused(code):
        device.vector.call("Select", *tensors, bits, extent=FirstN(128), mode=mode)


@pytest.mark.parametrize(
    ("mode", "address", "code"),
    [
        (PER_LANE, 184 * 1024, "buffer-too-small"),
        (PER_LANE, 184 * 1024 - 32, None),
        (REUSED, 184 * 1024, None),
    ],
)
def test_select_needs_the_scratch_area(mode, address, code):
    device = Bench(A2)
    tensors = operands(device)
    device.holding("uint8", [0] * 32, address=address)
    with refused(code):
        device.vector.call("Select", *tensors, extent=FirstN(64), mode=mode)


def test_select_ignores_the_mask_flag():
    device = Bench(A2)
    dst, *sources = operands(device)
    device.masks.set_words(0, 1)
    device.vector.call("Select", dst, *sources, extent=Strided(3, set_mask=False), mode=REUSED)
    assert (computed(dst), device.warned) == ([0, 1, 2], {"argument-ignored"})
