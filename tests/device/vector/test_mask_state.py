"""What each form of call reads from the mask state, and leaves in it, on each product."""

import pytest
from oracle.bench import Bench, computed, refused, scalar
from oracle.catalogue import A2, A3, EDGE, INFERENCE, NEWEST, TRAINING, VECTOR_CORE

from ascend_opcheck.device.vector.masks import FirstN, Strided
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, INT64
from ascend_opcheck.numerics.modes import CmpMode, SelMode

ONES = 2**128 - 1
NORMAL, COUNTER = False, True
HARDWARE = (A2, A3, INFERENCE)
BY_HAND = Strided(0, 1, set_mask=False)


def started(product, mode=NORMAL, register=None, **assume):
    device = Bench(product, **assume)
    if mode is COUNTER:
        device.masks.set_count()
    if register is not None:
        device.masks.set_words(register >> 64, register % 2**64)
    return device


def state(device):
    return device.masks.counter_mode, device.masks.register


def adds(device, extent, dtype="half"):
    """The elements that one call writes."""
    dst, source = device.blank(dtype, 1024), device.holding(dtype, [0] * 1024)
    device.vector.call("Adds", dst, source, scalar(dtype, 1), extent=extent)
    return computed(dst)


def first(count):
    return list(range(count))


# The register starts as 6: lanes 1 and 2, or a count of six.
# Mode, call, then (elements, mode after, register after) with hardware masks and on Atlas 350.
FORMS = [
    (NORMAL, FirstN(9), (first(9), NORMAL, ONES), (first(9), NORMAL, 6)),
    (COUNTER, FirstN(9), (first(9), NORMAL, ONES), (first(9), COUNTER, 6)),
    (NORMAL, FirstN(1, set_mask=False), ([1, 2], NORMAL, 6), ([0], NORMAL, 6)),
    (COUNTER, FirstN(1, set_mask=False), (first(6), COUNTER, 6), ([0], COUNTER, 6)),
    (NORMAL, Strided(2, 2), ([0, 1, 128, 129], NORMAL, 3), ([0, 1, 128, 129], NORMAL, 6)),
    (NORMAL, Strided((16, 4)), *[([4, 66], NORMAL, 16 + 4 * 2**64)] * 2),
    (COUNTER, Strided((300, 0)), (first(300), COUNTER, 300), (first(300), COUNTER, 6)),
    (COUNTER, Strided(4), (first(15), COUNTER, 15), (first(4), COUNTER, 6)),
    (NORMAL, Strided(0, 2, set_mask=False), *[([1, 2, 129, 130], NORMAL, 6)] * 2),
    (COUNTER, Strided(0, 5, set_mask=False), *[(first(6), COUNTER, 6)] * 2),
    (COUNTER, Strided(0, 0, set_mask=False), *[(first(6), COUNTER, 6)] * 2),
]


@pytest.mark.parametrize("product", [NEWEST, *HARDWARE])
@pytest.mark.parametrize(("mode", "extent", "in_hardware", "emulated"), FORMS)
def test_what_a_form_reads_and_leaves(product, mode, extent, in_hardware, emulated):
    device = started(product, mode, 6)
    assert (adds(device, extent), *state(device)) == (
        emulated if product == NEWEST else in_hardware
    )


@pytest.mark.parametrize(
    ("dtype", "count", "register"),
    [("half", 130, 0b11), ("half", 256, ONES), ("float", 69, 0b11111), ("float", 128, 2**64 - 1)],
)
def test_first_n_leaves_the_mask_of_its_last_repeat_on_atlas_training(dtype, count, register):
    device = started(TRAINING, NORMAL, 6)
    assert adds(device, FirstN(count), dtype) == first(count)
    assert state(device) == (NORMAL, register)
    device.masks.warn_if_not_restored()
    assert device.warned == set()


def test_first_n_select_resets_the_mask_after_a_tail_on_atlas_training():
    device = started(TRAINING, NORMAL, 6)
    dst, source = device.blank("float", 128), device.holding("float", [0] * 128)
    bits, mode = device.holding("uint8", [0] * 16), SelMode.VSEL_CMPMASK_SPR
    device.vector.call("Select", dst, source, source, bits, extent=FirstN(70), mode=mode)
    assert state(device) == (NORMAL, ONES)


@pytest.mark.parametrize("extent", [FirstN(9), Strided(9)])
def test_only_a_bitwise_mask_reaches_the_register_on_atlas_200i(extent):
    device = started(EDGE, NORMAL, 6)
    assert adds(device, extent) == first(9)
    assert state(device) == (NORMAL, 6)
    adds(device, Strided((5, 0)))
    assert state(device) == (NORMAL, 5)


@pytest.mark.parametrize("product", HARDWARE)
@pytest.mark.parametrize("mode", [NORMAL, COUNTER])
@pytest.mark.parametrize("extent", [FirstN(64), Strided(3), Strided((5, 0)), BY_HAND])
def test_compare_to_a_tensor_neither_reads_nor_writes_hardware_masks(product, mode, extent):
    device = started(product, mode, 6)
    dst, source = device.blank("uint8", 8), device.holding("float", [0] * 64)
    device.vector.call("Compare", dst, source, source, extent=extent, mode=CmpMode.EQ)
    assert dst.bits.tolist() == [255] * 8
    assert state(device) == (mode, 6)


def test_select_stores_its_counter_even_on_atlas_350():
    device = started(NEWEST, COUNTER, 6)
    dst, source = device.blank("float", 128), device.holding("float", [0] * 128)
    bits, mode = device.holding("uint8", [0] * 16), SelMode.VSEL_TENSOR_TENSOR_MODE
    device.vector.call("Select", dst, source, source, bits, extent=Strided((70, 0)), mode=mode)
    assert (computed(dst), *state(device)) == (first(70), COUNTER, 70)


@pytest.mark.parametrize("product", [NEWEST, A2])
def test_counter_mode_obeys_strides(product):
    device = started(product, COUNTER, 131)
    written = adds(device, Strided(0, 1, (2, 1, 20, 8), set_mask=False))
    whole = [32 * block + lane for block in range(8) for lane in range(16)]
    assert written == [*whole, 320, 321, 322]


def test_the_setters():
    device = Bench()
    masks = device.masks
    assert state(device) == (NORMAL, ONES)
    masks.set_words(1, 2)
    assert masks.register == 2**64 + 2
    for dtype, length, register in [
        (HALF, 0, 0),
        (HALF, 70, 2**70 - 1),
        (HALF, 500, ONES),
        (FLOAT, 32, 2**32 - 1),
        (INT64, 31, 2**31 - 1),
        (INT64, 32, ONES),
    ]:
        masks.set_length(dtype, length)
        assert state(device) == (NORMAL, register)
    masks.set_length(HALF, 500, counter=True)
    assert state(device) == (NORMAL, 500)
    masks.set_count()
    assert state(device) == (COUNTER, 500)
    masks.reset()
    assert state(device) == (COUNTER, ONES)
    masks.set_norm()
    assert state(device) == (NORMAL, ONES)


@pytest.mark.parametrize("product", [NEWEST, *HARDWARE, EDGE, TRAINING, VECTOR_CORE])
def test_which_products_have_which_setters(product):
    masks = Bench(product).masks
    for call, lacking in [
        (masks.set_norm, (TRAINING, VECTOR_CORE)),
        (masks.set_count, (TRAINING, VECTOR_CORE)),
        (masks.reset, (TRAINING, VECTOR_CORE)),
        (lambda: masks.set_length(HALF, 5, counter=True), (TRAINING, VECTOR_CORE)),
        (lambda: masks.set_length(HALF, 5), (VECTOR_CORE,)),
        (lambda: masks.set_words(0, 5), (VECTOR_CORE,)),
    ]:
        with refused("unsupported-product" if product in lacking else None):
            call()


def test_a_length_set_without_counter_is_expanded_to_bits():
    device = started(A2, COUNTER)
    device.masks.set_length(HALF, 3)
    assert adds(device, BY_HAND) == first(7)
    device.masks.reset()
    with refused("out-of-bounds"):
        adds(device, BY_HAND)


@pytest.mark.parametrize(
    ("product", "mode", "register", "extent", "warnings"),
    [
        (A2, NORMAL, 6, BY_HAND, set()),
        (A2, NORMAL, 6, Strided(5, 1, set_mask=False), {"argument-ignored"}),
        (A2, COUNTER, 6, BY_HAND, set()),
        (A2, COUNTER, 6, Strided(0, 2, set_mask=False), {"argument-ignored"}),
        (A2, COUNTER, 2**32 + 6, BY_HAND, {"argument-ignored"}),
        (A2, COUNTER, 6, FirstN(1, set_mask=False), set()),
        (A2, COUNTER, 6, FirstN(6, set_mask=False), set()),
        (A2, COUNTER, 6, FirstN(7, set_mask=False), {"argument-ignored"}),
        (NEWEST, COUNTER, 6, FirstN(1, set_mask=False), {"argument-ignored"}),
        (A2, COUNTER, 6, Strided(4), {"mask-not-restored"}),
        (A2, COUNTER, 6, Strided((4, 0)), set()),
        (NEWEST, COUNTER, 6, Strided(4), set()),
        (EDGE, COUNTER, 6, Strided((4, 0)), {"unsettled"}),
        (EDGE, NORMAL, 6, BY_HAND, {"unsettled"}),
        (EDGE, NORMAL, 6, Strided((0, 0), set_mask=False), set()),
        (EDGE, NORMAL, 6, Strided(4), set()),
        (EDGE, NORMAL, 6, FirstN(1, set_mask=False), {"unsettled"}),
        (A2, NORMAL, None, FirstN(0), {"no-op"}),
        (A2, NORMAL, None, FirstN(1), set()),
        (A2, NORMAL, None, Strided(1, 0), {"no-op"}),
        (A2, NORMAL, None, Strided(0, 1), {"no-op"}),
        (NEWEST, NORMAL, None, Strided((0, 0), 1), {"no-op"}),
        (A2, COUNTER, 0, BY_HAND, {"no-op"}),
    ],
)
def test_warnings_of_one_call(product, mode, register, extent, warnings):
    device = started(product, mode, register)
    written = adds(device, extent)
    assert device.warned == warnings
    assert (written == []) == ("no-op" in warnings)


@pytest.mark.parametrize("restored", [False, True])
def test_counter_mode_left_on_changes_the_next_call(restored):
    device = started(NEWEST, COUNTER, 6)
    adds(device, BY_HAND)
    if restored:
        device.masks.set_norm()
    assert adds(device, Strided(128, 2)) == first(256 if restored else 128)
    assert ("mask-not-restored" in device.warned) != restored


@pytest.mark.parametrize(
    ("mode", "register", "last_step", "warns"),
    [
        (COUNTER, None, None, True),
        (COUNTER, 6, lambda device: device.masks.reset(), True),
        (COUNTER, 6, lambda device: device.masks.set_norm(), True),
        (COUNTER, 6, lambda device: adds(device, FirstN(1)), False),
        (NORMAL, 6, None, True),
        (NORMAL, 6, lambda device: device.masks.reset(), False),
        (NORMAL, None, lambda device: adds(device, Strided(5)), False),
    ],
)
def test_state_left_on_at_the_end(mode, register, last_step, warns):
    device = started(A2, mode, register)
    if last_step:
        last_step(device)
    device.masks.warn_if_not_restored()
    assert device.warned == ({"mask-not-restored"} if warns else set())


@pytest.mark.parametrize("extent", [FirstN(0), Strided(1, 0)])
def test_the_empty_call_assumption(extent):
    for product, recorded in ((NEWEST, {"empty_call": "no-op"}), (A2, {})):
        device = Bench(product)
        adds(device, FirstN(1))
        assert device.assume.touched == {}
        adds(device, extent)
        assert device.assume.touched == recorded
    with refused("repeat-range"):
        adds(Bench(empty_call="error"), extent)


@pytest.mark.parametrize(("value", "written"), [("obeyed", first(6)), ("ignored", [1, 2])])
def test_the_counter_mode_assumption(value, written):
    device = started(EDGE, NORMAL, 6, counter_mode=value)
    adds(device, BY_HAND)
    assert device.assume.touched == {}
    device.masks.set_count()
    assert adds(device, BY_HAND) == written
    assert device.assume.touched == {"counter_mode": value}
