"""Each rule, broken and then kept by the nearest legal call."""

import pytest
from oracle.bench import Bench, computed, read_each, refused, scalar
from oracle.catalogue import A2, A3, EDGE, INFERENCE, NEWEST, PRODUCT_NAMES, TRAINING, VECTOR_CORE
from oracle.operands import patterns_of

from ascend_opcheck.device.core import temporary_size
from ascend_opcheck.device.products import PRODUCTS, product_named
from ascend_opcheck.device.vector.masks import FirstN, Strided
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.modes import CmpMode, RoundMode


def absolute(extent, dtype="half", product=NEWEST, lengths=(512, 512), **placement):
    device = Bench(product)
    dst = device.blank(dtype, lengths[0], **placement)
    source = device.holding(dtype, [0] * lengths[1])
    try:
        device.vector.call("Abs", dst, source, extent=extent)
    except Exception:
        assert computed(dst) == []
        raise


DENSE = (1, 1, 8, 8)
NEIGHBOURS = [
    ("unsupported-product", {"product": VECTOR_CORE}, {"product": INFERENCE}),
    ("unsupported-dtype", {"dtype": "int16", "product": A2}, {"dtype": "int16", "product": EDGE}),
    ("unsupported-dtype", {"dtype": "int64", "extent": Strided(1)}, {"dtype": "int64"}),
    ("unsupported-mode", {"extent": FirstN(1, set_mask=False)}, {}),
    *(
        ("bad-position", {"position": bad}, {"position": good})
        for bad, good in (("GM", "VECIN"), ("A1", "VECOUT"), ("B1", "VECCALC"), ("CO1", "LCM"))
    ),
    ("misaligned", {"address": 16}, {"address": 32}),
    ("misaligned", {"address": 4, "dtype": "float"}, {"address": 32, "dtype": "float"}),
    ("out-of-bounds", {"lengths": (7, 8)}, {"lengths": (8, 8)}),
    ("out-of-bounds", {"lengths": (8, 7)}, {"lengths": (8, 8)}),
    ("out-of-bounds", {"extent": FirstN(-1)}, {"extent": FirstN(1)}),
    ("out-of-bounds", {"extent": Strided(1, 5)}, {"extent": Strided(128, 4)}),
    ("out-of-bounds", {"address": 248 * 1024 - 992}, {"address": 247 * 1024}),
    (
        "out-of-bounds",
        {"extent": Strided(17, 1, (32, 1, 8, 8))},
        {"extent": Strided(16, 1, (32, 1, 8, 8))},
    ),
    ("mask-range", {"extent": Strided(129)}, {"extent": Strided(128)}),
    ("mask-range", {"extent": Strided(-1)}, {"extent": Strided(1)}),
    ("mask-range", *({"extent": Strided(mask), "dtype": "float"} for mask in (65, 64))),
    ("mask-range", *({"extent": Strided((1, 1)), "dtype": dtype} for dtype in ("float", "half"))),
    ("mask-range", *({"extent": Strided(0), "product": each} for each in (INFERENCE, A2))),
    ("mask-range", *({"extent": Strided((0, 0)), "product": each} for each in (TRAINING, NEWEST))),
    ("repeat-range", *({"extent": Strided(1, times, (1, 1, 0, 0))} for times in (256, 255))),
    ("repeat-range", *({"extent": Strided(1, 1, (1, 1, 8, step))} for step in (256, 255))),
    ("repeat-range", *({"extent": Strided(1, 1, (1, step, 8, 8))} for step in (65536, 65535))),
    ("repeat-range", *({"extent": Strided(128, 1, (*b, 8, 8))} for b in ((0, 1), (1, 0)))),
    ("repeat-range", *({"extent": Strided(1, 1, steps)} for steps in ((1, 8), DENSE))),
]


@pytest.mark.parametrize(("code", "illegal", "legal"), NEIGHBOURS)
def test_a_rule_and_its_legal_neighbour(code, illegal, legal):
    with refused(code):
        absolute(**{"extent": FirstN(8)} | illegal)
    absolute(**{"extent": FirstN(8)} | legal)


@pytest.mark.parametrize(("step", "code"), [(255, None), (256, "repeat-range")])
def test_binary_block_strides_have_8_bits(step, code):
    device = Bench()
    tensor = device.holding("half", [0] * 16)
    with refused(code):
        device.vector.call("Add", *[tensor] * 3, extent=Strided(1, 1, (1, step, 1, 8, 8, 8)))


@pytest.mark.parametrize(
    ("extent", "code"),
    [
        (Strided((5, 0)), None),
        (Strided((5, 1)), "mask-range"),
        (Strided(2**32), "mask-range"),
        (Strided(2**32 - 1), "out-of-bounds"),
        (Strided(2**32 - 1, 1, (1, 1, 0, 0)), "repeat-range"),
    ],
)
def test_counters(extent, code):
    device = Bench()
    dst, source = device.blank("half", 128), device.holding("half", [0] * 128)
    device.masks.set_count()
    with refused(code):
        device.vector.call("Abs", dst, source, extent=extent)


@pytest.mark.parametrize(
    ("product", "kib"),
    [(NEWEST, 248), (A3, 192), (A2, 192), (EDGE, 248), (INFERENCE, 256), (TRAINING, 256)],
)
def test_the_buffer_holds_exactly_its_size(product, kib):
    device = Bench(product)
    device.blank("uint8", 1)
    with refused("buffer-too-small"):
        device.blank("uint8", kib * 1024 - 31)
    assert device.blank("uint8", kib * 1024 - 32).address == 32


@pytest.mark.parametrize(
    ("api", "dst", "source", "count", "code"),
    [
        ("Abs", 0, 0, 256, None),
        ("Abs", 16, 0, 17, "overlap"),
        ("Abs", 16, 0, 16, None),
        ("Abs", 128, 0, 256, "overlap"),
        ("Abs", 0, 128, 256, None),
        *((api, 0, 0, 16, "overlap") for api in ("IsInf", "IsNan", "IsFinite")),
        *((api, 0, 0, 256, None) for api in ("Trunc", "Round", "Floor", "Ceil", "Rint")),
        ("Trunc", 16, 0, 17, "overlap"),
        ("IsInf", 0, 128, 129, "overlap"),
        ("IsInf", 0, 128, 128, None),
    ],
)
def test_overlap(api, dst, source, count, code):
    device = Bench()
    shared = device.holding("half", [0] * 512)
    with refused(code):
        device.vector.call(api, shared.at(dst), shared.at(source), extent=FirstN(count))


@pytest.mark.parametrize(
    ("dtype", "to", "source_byte", "dst_byte", "count", "code"),
    [
        ("float", "half", 0, 0, 512, None),
        ("float", "half", 512, 0, 512, "overlap"),
        ("float", "half", 32, 0, 64, None),
        ("half", "float", 0, 0, 8, "overlap"),
        ("half", "float", 1024, 0, 512, None),
        ("half", "float", 992, 0, 512, "overlap"),
        # The vendor's check accepts this, but the writes overtake the reads.
        ("int8", "int32", 512, 0, 512, "overlap"),
        ("int8", "int32", 1536, 0, 512, None),
    ],
)
def test_a_first_n_cast_follows_the_vendors_check(dtype, to, source_byte, dst_byte, count, code):
    device = Bench()
    source = device.holding(dtype, [0] * count, address=source_byte)
    dst = device.blank(to, count, address=dst_byte)
    with refused(code):
        device.vector.call("Cast", dst, source, extent=FirstN(count), mode=RoundMode.NONE)


@pytest.mark.parametrize("shared", [None, 0, 1, 2])
def test_where_shares_bytes_with_no_source(shared):
    device = Bench()
    dst, *sources = (device.holding("bool", [1] * 32) for _ in range(4))
    with refused(None if shared is None else "overlap"):
        device.vector.call(
            "Where", dst if shared is None else sources[shared], *sources, extent=FirstN(32)
        )


@pytest.mark.parametrize(
    ("api", "dtype", "side", "total"),
    [
        ("Add", "float", 1, 16),
        ("Mul", "int32", 1, 125),
        ("Max", "half", 1, 5),
        ("Add", "float", 0, None),
        ("Add", "int16", 1, None),
        ("Div", "float", 1, None),
    ],
)
def test_only_some_calls_may_accumulate_and_only_through_src1(api, dtype, side, total):
    device = Bench(A2)
    dst, terms = device.numbers(dtype, [1]), device.numbers(dtype, [5] * 512)
    sources, steps = ((terms, dst), (8, 0)) if side else ((dst, terms), (0, 8))
    with refused(None if total else "overlap"):
        device.vector.call(api, dst, *sources, extent=Strided(1, 3, (1, 1, 1, 0, *steps)))
    assert dst.bits.tolist() == patterns_of(dtype, total or 1)


@pytest.mark.parametrize(
    ("extent", "code"),
    [
        (FirstN(5), None),
        (FirstN(6), "uninitialized-read"),
        (Strided((0b10000, 0)), None),
        (Strided((0b100000, 0)), "uninitialized-read"),
    ],
)
def test_only_enabled_lanes_need_written_bytes(extent, code):
    device = Bench()
    source = device.holding("uint8", [0] * 11).resized(256).reinterpret(scalar("half", 0).dtype)
    dst = device.blank("half", 128, address=512)
    device.vector.call("Abs", dst, source, extent=extent)
    with refused(code):
        read_each(device, dst)


@pytest.mark.parametrize(("condition", "code"), [(1, None), (0, "uninitialized-read")])
def test_the_side_not_chosen_may_be_unwritten(condition, code):
    device = Bench()
    sources = device.holding("half", [7]), device.blank("half", 1)
    dst, chooser = device.blank("half", 1), device.holding("bool", [condition])
    device.vector.call("Where", dst, *sources, chooser, extent=FirstN(1))
    with refused(code):
        read_each(device, dst)


def test_single_elements():
    device = Bench()
    tensor = device.blank("float", 4)
    device.set_value(tensor, 3, scalar("float", 2))
    assert device.get_value(tensor, 3) == scalar("float", 2)
    for index, code in ((2, "uninitialized-read"), (4, "out-of-bounds"), (-1, "out-of-bounds")):
        with refused(code):
            device.get_value(tensor, index)
    device.release_all()
    with refused("uninitialized-read"):
        device.get_value(tensor, 3)


@pytest.mark.parametrize(
    ("api", "dtype", "to", "count", "code"),
    [
        ("Compare", "float", "uint8", 64, None),
        ("Compare", "float", "uint8", 65, "count-alignment"),
        ("Compares", "half", "uint8", 64, "count-alignment"),
        ("Compares", "half", "uint8", 128, None),
        ("Compares", "half", "uint8", 256, "out-of-bounds"),
        ("Compare", "half", "int8", 128, None),
        ("Compares", "half", "int8", 128, "unsupported-dtype"),
        ("Compare", "half", "uint16", 128, "unsupported-dtype"),
    ],
)
def test_comparisons_to_a_tensor(api, dtype, to, count, code):
    device = Bench()
    dst, source = device.blank(to, 31), device.holding(dtype, [0] * 256)
    second = source if api == "Compare" else scalar(dtype, 0)
    with refused(code):
        device.vector.call(api, dst, source, second, extent=FirstN(count), mode=CmpMode.EQ)


def test_operand_kinds_and_types():
    device = Bench(A2)
    half, single = device.holding("half", [0]), device.holding("float", [0])
    for api, sources, code in [
        ("Add", (half, half), None),
        ("Add", (half, single), "unsupported-dtype"),
        ("Add", (half, scalar("half", 1)), "unsupported-dtype"),
        ("Adds", (half, scalar("half", 1)), None),
        ("Adds", (scalar("half", 1), half), "unsupported-product"),
    ]:
        with refused(code):
            device.vector.call(api, half, *sources, extent=FirstN(1))


@pytest.mark.parametrize(("dtype", "code"), [("bool", None), ("uint8", "unsupported-dtype")])
def test_a_condition_is_bool(dtype, code):
    device, one = Bench(), scalar("half", 1)
    dst, condition = device.blank("half", 1), device.holding(dtype, [1])
    with refused(code):
        device.vector.call("Where", dst, one, one, condition, extent=FirstN(1))


@pytest.mark.parametrize(
    ("mode", "code"), [(RoundMode.RINT, None), (RoundMode.NONE, "unsupported-mode")]
)
def test_truncate_on_tensors_needs_a_named_mode(mode, code):
    device = Bench()
    dst, source = device.blank("half", 1), device.holding("half", [0])
    with refused(code):
        device.vector.call("Truncate", dst, source, extent=FirstN(1), mode=mode)


@pytest.mark.parametrize(
    ("product", "places", "code"),
    [
        (A2, 16, None),
        (A2, 17, "unsupported-mode"),
        (NEWEST, 17, None),
        (NEWEST, -1, "unsupported-mode"),
    ],
)
def test_shift_amounts(product, places, code):
    device = Bench(product)
    tensor = device.holding("int16", [1])
    with refused(code):
        device.vector.call("ShiftRight", tensor, tensor, scalar("int16", places), extent=FirstN(1))


@pytest.mark.parametrize(
    ("api", "dtype", "length", "placement", "code"),
    [
        ("IsInf", "uint8", 32, {}, None),
        ("IsNan", "uint8", 1, {}, None),
        ("IsInf", "uint8", 0, {}, "buffer-too-small"),
        ("IsInf", "half", 32, {}, "unsupported-dtype"),
        ("IsFinite", "uint8", 32, {}, "unsupported-dtype"),
        ("IsInf", "uint8", 32, {"position": "GM"}, "bad-position"),
        ("IsInf", "uint8", 32, {"address": 1000}, "misaligned"),
        ("IsInf", "uint8", 32, {"address": 0}, "overlap"),
    ],
)
def test_the_scratch_overload(api, dtype, length, placement, code):
    device = Bench()
    source, dst = device.numbers("half", ["inf", "nan", "inf"]), device.holding("bool", [9] * 3)
    scratch = device.blank(dtype, length, **placement)
    with refused(code):
        device.vector.call(api, dst, source, extent=FirstN(2), scratch=scratch)
    assert dst.bits.tolist() == ([9] * 3 if code else [api == "IsInf", api == "IsNan", 9])
    assert computed(scratch) == []


def test_no_scratch_space_is_needed():
    assert [temporary_size(api) for api in ("IsInf", "IsNan", "Where")] == [(0, 0)] * 3


@pytest.mark.parametrize(
    ("statement", "warnings"),
    [
        ("Abs(dst, src, 100);", []),
        ("Abs(dst, src, 101);", ["wrote-past-count"]),
        ("uint8_t n = 255; Abs(dst, src, count);", []),
        ("uint8_t n = count + 156; Abs(dst, src, count);", ["integer-wrapped"]),
    ],
)
def test_warnings_that_need_a_program(statement, warnings, opcheck, case_file):
    path = case_file(f'{{op: Abs, dtype: half, count: 100, program: "{statement}"}}')
    assert opcheck("run", path, "--format", "json").json["cases"][0]["warnings"] == warnings


CHIPS = {
    NEWEST: "Ascend950 Ascend950PR_9599 Ascend950DT_9591 Ascend350_355e dav-c310 dav-3510 "
    "dav-c310-vec",
    A3: "Ascend910_93 Ascend910_9391 Ascend910_9362",
    A2: "Ascend910B Ascend910B1 Ascend910B4 Ascend910B2C Ascend910B4-1 dav-c220 dav-2201 "
    "dav-c220-vec dav-c220-cube",
    EDGE: "Ascend310B Ascend310B1 Ascend310B4 dav-m300",
    INFERENCE: "Ascend310P Ascend310P1 Ascend310P2 Ascend310P7 dav-m200 dav-2002 "
    "Ascend310P3vir01 Ascend310P3Vir08",
    VECTOR_CORE: "dav-m200-vec",
    TRAINING: "Ascend910 Ascend910A Ascend910ProA Ascend910ProB Ascend910PremiumA dav-c100",
}


@pytest.mark.parametrize("product", PRODUCT_NAMES)
def test_soc_names(product):
    for name in (product, *CHIPS[product].split()):
        assert {product_named(each).name for each in (name, name.upper())} == {product}
    assert Bench(product).vector_length == (256 if product == NEWEST else 0)


@pytest.mark.parametrize("name", ["", "Ascend910B5", "Ascend310P6", "Ascend310", "atlas-a4"])
def test_unknown_products(name):
    assert tuple(product.name for product in PRODUCTS) == PRODUCT_NAMES
    with pytest.raises(OpcheckError, match="unknown product"):
        product_named(name)
