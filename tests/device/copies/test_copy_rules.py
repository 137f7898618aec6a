"""What the copies refuse and warn of, their switches, and the vendor's worked examples."""

import pytest
from oracle.api_calls import Caller, breaks, values

from ascend_opcheck.ascendc.values import Enumerator
from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.numerics.dtypes import (
    BFLOAT16,
    FLOAT,
    HALF,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
)

NO_PADS = (False, 0, 0, 0)
COMPACT = Enumerator("PaddingMode", "Compact")
INWARDS = Enumerator("DataCopyMVType", "OUT_TO_UB")


def test_a_count_is_rounded_down_to_blocks():
    call = Caller()
    dst, src = call.local(FLOAT, 16), call.in_global(FLOAT, range(16))
    call("DataCopy", dst, src, 8)
    assert call.warnings == []
    call("DataCopy", dst, src, 15)
    assert values(dst) == [*range(8), *[None] * 8]
    assert call.warnings == ["copy-rounded-down"]


def test_a_copy_may_run_to_the_end_of_the_last_block_and_no_further():
    call = Caller()
    dst, src = call.local(FLOAT, 24), call.in_global(FLOAT, range(10))
    call("DataCopy", dst, src, 16)
    assert values(dst)[:16] == [*range(10), *[None] * 6]
    assert call.warnings == ["rounded-past-end"]
    with breaks("out-of-bounds"):
        call("DataCopy", dst, src, 24)


def test_pads_count_towards_the_bound_but_discarded_bytes_do_not():
    call = Caller()
    local, in_global = call.local(FLOAT, 8), call.in_global(FLOAT, range(7))
    call("DataCopyPad", local, in_global, (1, 28, 0, 0, 0), (True, 0, 1, 0))
    call("DataCopyPad", in_global, local, (1, 28, 0, 0, 0))
    assert call.warnings == []
    with breaks("out-of-bounds", "writes bytes 0 to 63"):
        call("DataCopyPad", local, in_global, (1, 28, 0, 0, 0), (True, 0, 2, 0))


def test_rows_that_cannot_fit_are_refused_before_they_are_listed():
    call = Caller("atlas-350")
    local, in_global = call.local(UINT8, 64), call.in_global(UINT8, 2**20)
    with breaks("out-of-bounds"):
        call("DataCopyPad", local, in_global, (4095, 2**20, -(2**20), 1, 0), NO_PADS)
    call("SetLoopModePara", (2**20, 2**20, 0, 0, 0, 0), INWARDS)
    with breaks("overlap"):
        call("DataCopy", local, in_global, 32)


@pytest.mark.parametrize(
    ("dtype", "params", "pads", "words"),
    [
        (HALF, (4096, 2, 0, 0, 0), NO_PADS, "blockCount is 4096"),
        (HALF, (1, 2**21, 0, 0, 0), NO_PADS, "blockLen is 2097152"),
        (HALF, (1, 3, 0, 0, 0), NO_PADS, "not a whole number"),
        (HALF, (1, 2, 0, 0, 0), (True, 17, 0, 0), "leftPadding is 17"),
        (FLOAT, (1, 4, 0, 0, 0), (True, 0, 9, 0), "rightPadding is 9"),
        (INT64, (1, 8, 0, 0, 0), (True, 0, 3, 1), "can only be 0"),
        (HALF, (2, 2, -3, 0, 0), NO_PADS, "global memory is -3"),
        (HALF, (2, 2, 0, 65536, 0), NO_PADS, "buffer is 65536"),
    ],
)
def test_parameters_out_of_range(dtype, params, pads, words):
    call = Caller("atlas-350")
    with breaks("copy-range", words):
        call("DataCopyPad", call.local(dtype, 64), call.in_global(dtype, 64), params, pads)


def test_a_negative_stride_is_a_huge_one_before_atlas_350():
    call = Caller()
    with breaks("out-of-bounds"):
        local, in_global = call.local(HALF, 64), call.in_global(HALF, 64)
        call("DataCopyPad", local, in_global, (2, 2, -2, 0, 0), NO_PADS)


def test_alignment():
    call = Caller()
    local, in_global = call.local(HALF, 64), call.in_global(HALF, range(64))
    odd = in_global.reinterpret(UINT8).at(1).reinterpret(HALF)
    call("DataCopy", local, in_global.at(1), 16)
    call("DataCopyPad", local, odd, (1, 2, 0, 0, 0), NO_PADS)
    with breaks("misaligned", "inside a half"):
        call("DataCopy", local, odd, 16)
    with breaks("misaligned"):
        call("DataCopy", local.at(8), in_global, 16)
    with breaks("misaligned"):
        call("DataCopyPad", in_global, local.at(8), (1, 2, 0, 0, 0))


@pytest.mark.parametrize(
    ("product", "warnings"), [("atlas-a2", []), ("atlas-350", []), ("atlas-200i-a2", ["no-op"])]
)
def test_an_empty_copy_does_nothing(product, warnings):
    call = Caller(product)
    local, in_global = call.local(HALF, 16), call.in_global(HALF, range(16))
    call("DataCopy", local, in_global.at(100), 0)
    call("DataCopy", local, in_global, (0, 1, 0, 0))
    call("DataCopyPad", local, in_global, (1, 0, 0, 0, 0), (True, 0, 4, 0))
    assert values(local) == [None] * 16
    assert call.warnings == warnings


def test_products_refuse_the_forms_that_they_lack():
    def padded(product, dtype, templates=()):
        call = Caller(product)
        operands = (call.in_global(dtype, 16), call.local(dtype, 16))
        call("DataCopyPad", *operands, (1, 8, 0, 0, 0), templates=templates)

    padded("atlas-200i-a2", INT32)
    with breaks("unsupported-dtype"):
        padded("atlas-200i-a2", INT64)
    with breaks("unsupported-product"):
        padded("atlas-inference", HALF)
    with breaks("unsupported-product", "Compact"):
        padded("atlas-a2", HALF, (HALF, COMPACT))
    with breaks("unsupported-product"):
        Caller()("ResetLoopModePara", INWARDS)
    with breaks("unsupported-product"):
        Caller("atlas-200i-a2")("SetPadValue", 1, templates=[HALF])
    with breaks("unsupported-product"):
        Caller("atlas-200i-a2")("SetAtomicMax", templates=[HALF])
    with breaks("unsupported-dtype"):
        Caller()("SetAtomicAdd", templates=[UINT16])


def test_set_pad_value_lasts_until_a_copy_brings_its_own():
    call = Caller()
    local, in_global = call.local(HALF, 32), call.in_global(HALF, range(20))

    def pads_after(*pads):
        call("DataCopyPad", local, in_global, (1, 40, 0, 0, 0), pads)
        assert values(local)[:20] == list(range(20))
        return set(values(local)[20:])

    assert pads_after(False, 0, 12, 5) == {None}
    call("SetPadValue", 1, templates=[HALF])
    assert pads_after(False, 0, 12, 5) == {1}
    assert pads_after(True, 0, 12, 7) == {7}
    assert pads_after(False, 0, 12, 5) == {7}
    call("SetPadValue", 1, templates=[FLOAT])
    assert pads_after(False, 0, 12, 5) == {None}


def test_the_loop_mode_example_and_its_reset():
    call = Caller("atlas-350")
    data = [n % 100 for n in range(320)]
    local, in_global = call.local(INT8, [0] * 576), call.in_global(INT8, data)
    call("SetLoopModePara", (2, 2, 80, 128, 160, 288), INWARDS)
    arguments = (local, in_global, (2, 40, 0, 0, 0), (True, 0, 0, -1))
    call("DataCopyPad", *arguments, templates=(INT8, COMPACT))
    expected = [0] * 576
    for number, start in enumerate((0, 128, 288, 416)):
        expected[start : start + 96] = data[80 * number : 80 * number + 80] + [-1] * 16
    assert values(local) == expected
    call("ResetLoopModePara", INWARDS)
    call("DataCopy", local, in_global.at(1), 32)
    assert values(local) == data[1:33] + expected[32:]
    with breaks("misaligned"):
        call("SetLoopModePara", (2, 1, 32, 40, 0, 0), INWARDS)


@pytest.mark.parametrize("params", [(1, 2, 0, 0), (2, 1, 1, 1)])
def test_a_copy_within_the_buffer_may_not_overtake_its_source(params):
    call = Caller()
    local = call.local(INT32, range(64))
    shift = 8 * (1 + params[2])
    call("DataCopy", local, local, params)
    call("DataCopy", local, local.at(shift), params)
    assert values(local)[:8] == list(range(shift, shift + 8))
    with pytest.raises(NotModelled, match="yet to read"):
        call("DataCopy", local.at(shift), local, params)


@pytest.mark.parametrize("dtype", [INT8, INT16, INT32, HALF, FLOAT])
@pytest.mark.parametrize(
    ("switch", "expected"),
    [("SetAtomicAdd", [-2, 7, 0]), ("SetAtomicMax", [1, 5, 4]), ("SetAtomicMin", [-3, 2, -4])],
)
def test_atomic_copies(dtype, switch, expected):
    call = Caller()
    local, in_global = call.local(dtype, [1, 2, -4, 9]), call.in_global(dtype, [-3, 5, 4, 6])
    params = (1, 3 * dtype.size, 0, 0, 0)
    call(switch, templates=[dtype])
    call("DataCopyPad", in_global, local, params)
    assert values(in_global) == [*expected, 6]
    call("SetAtomicNone")
    call("DataCopyPad", in_global, local, params)
    assert values(in_global) == [1, 2, -4, 6]


def test_the_switch_decides_the_type_and_governs_only_copies_out():
    call = Caller()
    local, in_global = call.local(UINT16, [0] * 16), call.in_global(UINT16, [0x3F80] * 16)
    call("SetAtomicAdd", templates=[HALF])
    call("SetAtomicType", templates=[BFLOAT16])
    for _ in range(2):
        call("DataCopy", local, in_global, 16)
    call("DataCopy", in_global, local, 16)
    assert values(in_global) == [0x4000] * 16


def test_adding_to_bytes_never_written_gives_undefined_ones():
    call = Caller()
    local, in_global = call.local(FLOAT, [1] * 8), call.in_global(FLOAT, 8)
    call("DataCopyPad", in_global, local, (1, 12, 0, 0, 0))
    call("SetAtomicAdd", templates=[FLOAT])
    call("DataCopy", in_global, local, 8)
    assert values(in_global) == [2, 2, 2, *[None] * 5]
    assert "20 bytes of global" in call.chip.journal.undefined_reads[0].message


@pytest.mark.parametrize(
    ("last", "warnings"), [(None, ["atomic-left-on"]), ("DisableDmaAtomic", [])]
)
def test_atomic_mode_left_on(last, warnings):
    call = Caller()
    call("SetAtomicAdd", templates=[FLOAT])
    if last:
        call(last)
    call.core.copies.warn_if_atomic_left_on()
    assert call.warnings == warnings


def test_what_the_race_check_makes_of_two_copies_out():
    def twice(second_source, atomic=(False, False)):
        call = Caller(races=True)
        local, in_global = call.local(FLOAT, range(16)), call.in_global(FLOAT, [0] * 8)
        for source, is_atomic in zip((local, local.at(second_source)), atomic, strict=True):
            if is_atomic:
                call("SetAtomicAdd", templates=[FLOAT])
            call("DataCopy", in_global, source, 8)
        return call.warnings

    assert twice(0) == ["same-bytes-race"]
    assert twice(8, (True, True)) == []
    with breaks("race"):
        twice(8)
    with breaks("race"):
        twice(0, (False, True))
