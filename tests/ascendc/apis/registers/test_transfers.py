"""Loads and stores, against the layouts that their pages spell out."""

import pytest
from snippet.on_registers import c_type, lanes_of, on_pointers, on_registers

from ascend_opcheck.device.rules import DeviceError, NotModelled

_ = None
UPDATE = "PostLiteral::POST_MODE_UPDATE"
BY_BLOCKS = "DataCopyMode::DATA_BLOCK_COPY"


def counting(dtype, count):
    """No zeros, which several distributions add."""
    return dtype, [1 + k % 251 for k in range(count)]


@pytest.mark.parametrize(
    ("dist", "bits", "start", "element_of_lane"),
    [
        *((f"BRC_B{bits}", bits, 3, lambda k: 3) for bits in (8, 16, 32)),
        *((f"US_B{bits}", bits, 0, lambda k: k // 2) for bits in (8, 16)),
        *((f"DS_B{bits}", bits, 0, lambda k: 2 * k) for bits in (8, 16)),
        *((f"UNPACK_B{bits}", bits, 0, lambda k: _ if k % 2 else k // 2) for bits in (8, 16, 32)),
        ("UNPACK4_B8", 8, 0, lambda k: _ if k % 4 else k // 4),
        ("BLK", 16, 16, lambda k: 16 + k % 16),
        ("E2B_B16", 16, 8, lambda k: 8 + k // 16),
        ("E2B_B32", 32, 8, lambda k: 8 + k // 8),
    ],
)
def test_load_distributions(dist, bits, start, element_of_lane):
    dtype, values = counting(f"uint{bits}", 512)
    text = f"LoadAlign<{dtype}_t, LoadDist::DIST_{dist}>(r, px + {start});"
    elements = map(element_of_lane, range(lanes_of(dtype)))
    expected = [0 if element is None else values[element] for element in elements]
    assert on_registers(text, dtype, x=(dtype, values))["out"] == expected


def test_the_width_of_a_distribution_counts_and_not_the_type():
    text = "LoadAlign<uint32_t, LoadDist::DIST_UNPACK_B16>(r, px);"
    assert on_registers(text, "uint32", x=("uint32", [0x20001] * 32))["out"] == [1, 2] * 32


def test_lanes_past_the_end_of_a_short_tensor_are_undefined():
    text = "LoadAlign<uint16_t, LoadDist::DIST_UNPACK_B16>(r, px);"
    assert on_registers(text, "uint16", x=("uint16", [7, 8]))["out"] == [7, 0, 8, 0] + [_, 0] * 62


@pytest.mark.parametrize(
    ("dist", "bits", "lane_bits"),
    [("PACK_B16", 8, 16), ("PACK_B32", 16, 32), ("PACK_B64", 32, 64), ("PACK4_B32", 8, 32)],
)
@pytest.mark.parametrize(
    ("pattern", "is_on"), [("VL3", lambda k: k < 3), ("M3", lambda k: k % 3 == 0)]
)
def test_packing_stores_read_the_mask_at_the_wide_lanes(dist, bits, lane_bits, pattern, is_on):
    dtype, values = counting(f"uint{bits}", 2048 // bits)
    low_parts = values[:: lane_bits // bits]
    run = on_pointers(
        f"""RegTensor<{dtype}_t> r; LoadAlign(r, px);
        m = CreateMask<uint{lane_bits}_t, MaskPattern::{pattern}>();
        StoreAlign<{dtype}_t, StoreDist::DIST_{dist}>(py, r, m);""",
        x=(dtype, values),
        y=(dtype, len(low_parts)),
    )
    assert run["y"] == [value if is_on(k) else _ for k, value in enumerate(low_parts)]


@pytest.mark.parametrize("bits", [8, 16, 32])
def test_the_first_element_is_stored_anywhere_whatever_the_mask(bits):
    dtype = f"uint{bits}"
    text = f"""RegTensor<{dtype}_t> r; LoadAlign(r, px);
    m = CreateMask<half, MaskPattern::ALLF>();
    StoreAlign<{dtype}_t, StoreDist::DIST_FIRST_ELEMENT_B{bits}>(py + 1, r, m);"""
    assert on_pointers(text, x=counting(dtype, 9), y=(dtype, 3))["y"] == [_, 1, _]


@pytest.mark.parametrize("bits", [8, 16, 32])
def test_two_registers_are_dealt_and_merged(bits):
    dtype, values = counting(f"uint{bits}", 4096 // bits)
    text = f"""RegTensor<{dtype}_t> a, b; m = CreateMask<half, MaskPattern::VL1>();
    LoadAlign<{dtype}_t, LoadDist::DIST_DINTLV_B{bits}>(a, b, px); StoreAlign(pz, b, all);
    StoreAlign<{dtype}_t, StoreDist::DIST_INTLV_B{bits}>(py, b, a, m);"""
    count = len(values)
    run = on_pointers(text, x=(dtype, values), y=(dtype, count), z=(dtype, count // 2))
    assert run["z"] == values[1::2]
    assert run["y"] == [values[k ^ 1] for k in range(count)]


@pytest.mark.parametrize(
    "moves",
    [
        f"Reg::DataCopy<float, {UPDATE}>(r, px, 64);"
        f"Reg::DataCopy<float, {UPDATE}>(py, r, 64, all);",
        "auto at = CreateAddrReg<float>(i, 128, j, 64); LoadAlign(r, px, at);"
        "StoreAlign(py, r, at, all);",
        f"LoadAlign<float, {BY_BLOCKS}, {UPDATE}>(r, px, 1, 8, all);"
        f"StoreAlign<float, {BY_BLOCKS}, PostLiteral::POST_MODE_NORMAL>"
        "(py, r, 1, 16 * i + 8 * j, all);",
        "Load(r, px + 128 * i + 64 * j); Store(py + 128 * i + 64 * j, r);",
    ],
)
def test_each_way_of_moving_on(moves):
    loops = "for (int i = 0; i < 2; i++) for (int j = 0; j < 2; j++)"
    run = on_pointers(
        f"RegTensor<float> r; {loops} {{ {moves} }}", x=counting("float", 256), y=("float", 256)
    )
    assert run["y"] == run["x"]


def test_blocks_are_loaded_whole_and_stored_by_lane():
    values = list(range(1, 33))
    nine = "uint32_t n = 9; m = UpdateMask<int32_t>(n);"
    text = f"{nine} LoadAlign<int32_t, {BY_BLOCKS}>(r, px, 3, m);"
    loaded = on_registers(text, "int32", x=("int32", values))["out"]
    assert loaded == values[:8] + values[24:] + [0] * 48
    text = f"""{nine} RegTensor<int32_t> r; LoadAlign(r, px);
    StoreAlign<int32_t, {BY_BLOCKS}>(py, r, 2, m);"""
    stored = on_pointers(text, x=("int32", values), y=("int32", 18))["y"]
    assert stored == [*values[:8], *[_] * 8, 9, _]


def unaligned_copy(
    step, passes, prepare="LoadUnAlignPre(u, px);", finish="StoreUnAlignPost(py, v, 0);"
):
    text = f"""RegTensor<uint32_t> r; UnalignRegForLoad u; UnalignRegForStore v; px += 12; py += 12;
    {prepare}
    for (int i = 0; i < {passes}; i++) {{
        LoadUnAlign(r, u, px, {step}); StoreUnAlign(py, r, v, {step});
    }}
    {finish}"""
    return on_pointers(text, x=("uint32", [0] * 12 + list(range(1, 129))), y=("uint32", 141))["y"]


@pytest.mark.parametrize(("step", "passes"), [(64, 2), (1, 11), (13, 5)])
def test_an_unaligned_copy_writes_just_its_elements(step, passes):
    count = step * passes
    expected = [_] * 12 + list(range(1, count + 1)) + [_] * (129 - count)
    assert unaligned_copy(step, passes) == expected


def test_the_ends_of_an_unaligned_copy_need_their_own_calls():
    """The pages' example: 1 to 4 come through the one UnalignReg, and 125 to 128 the other."""
    assert unaligned_copy(64, 2, prepare="")[12:18] == [_, _, _, _, 5, 6]
    assert unaligned_copy(64, 2, finish="")[134:140] == [123, 124, _, _, _, _]
    with pytest.raises(NotModelled, match="ended at byte"):
        unaligned_copy(64, 1, finish="StoreUnAlignPost(py - 64, v, 0);")


def test_a_store_of_a_count_at_any_address():
    text = "RegTensor<half> r; Load(r, px + 1); Store(py + 1, r, 2);"
    assert on_pointers(text, x=counting("half", 9), y=("half", 4))["y"] == [_, 2, 3, _]


@pytest.mark.parametrize(
    ("dtype", "result", "index", "values", "expected"),
    [
        ("float", "float", "uint32", [5, 6, 7], [7, 5, 7]),
        ("int8", "int16", "uint16", [40, 0, -40], [216, 40, 216]),
        ("int64", "int64", "uint32", [-5, 6, 1 << 40], [1 << 40, -5, 1 << 40]),
    ],
)
def test_gather_follows_only_enabled_indices(dtype, result, index, values, expected):
    text = f"m = CreateMask<{c_type(result)}, MaskPattern::VL3>(); Gather(r, px, ri, m);"
    run = on_registers(text, result, x=(dtype, values), i=(index, [2, 0, 2, 60000]))
    assert run["out"] == expected + [0] * (lanes_of(result) - 3)


def test_gather_by_blocks():
    text = "m = CreateMask<float, MaskPattern::VL2>(); GatherB(r, px, ri, m);"
    run = on_registers(text, "half", x=counting("half", 64), i=("uint32", [96, 0]))
    assert run["out"] == [*range(49, 65), *range(1, 17)] + [0] * 96


@pytest.mark.parametrize(
    ("dtype", "indices", "expected"),
    [
        ("int16", [3, 0, 1], [2, 3, _, 1]),
        ("int8", [3, 0, 1], [3, 5, _, 1]),
        ("int16", [3, 0, 3], [2, _, _, _]),
    ],
)
def test_scatter(dtype, indices, expected):
    text = f"""RegTensor<{dtype}_t> r; RegTensor<uint16_t> at; LoadAlign(r, px); LoadAlign(at, pi);
    Scatter(py, r, at, CreateMask<half, MaskPattern::VL3>());"""
    run = on_pointers(text, x=counting(dtype, 9), i=("uint16", indices), y=(dtype, 4))
    assert run["y"] == expected


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("LoadAlign<uint32_t, LoadDist::DIST_UNPACK_B16>(r, px + 4);", "misaligned"),
        ("LoadAlign<uint32_t, LoadDist::DIST_E2B_B32>(r, px + 4);", "misaligned"),
        ("LoadAlign<uint32_t, LoadDist::DIST_DINTLV_B32>(r, px);", "unsupported-mode"),
        ("StoreAlign<uint32_t, StoreDist::DIST_PACK_B32>(px + 40, rx, all);", "out-of-bounds"),
        ("StoreAlign<uint32_t, StoreDist::DIST_INTLV_B32>(px, rx, rx, all);", "out-of-bounds"),
        (f"StoreAlign<uint32_t, {BY_BLOCKS}>(px, rx, 2, all);", "out-of-bounds"),
        ("UnalignReg u; px += 63; StoreUnAlign(px, rx, u, 2);", "out-of-bounds"),
        ("Store(px, rx, 65);", "copy-range"),
        ("Gather(r, px, rx, all);", "out-of-bounds"),
        ("Gather(r, px + 1, rx, all);", "misaligned"),
        ("Gather(rx, px, r, all);", "uninitialized-read"),
        ("GatherB(r, px, rx, all);", "misaligned"),
        ("Scatter(px, rx, rx, all);", "out-of-bounds"),
        ("RegTensor<int32_t> i; Scatter(px, rx, i, all);", "unsupported-dtype"),
    ],
)
def test_broken_rules(text, code):
    with pytest.raises(DeviceError, match=code):
        on_registers(text, "uint32", x=counting("uint32", 64))
