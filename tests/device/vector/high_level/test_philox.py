"""PhiloxRandom against its page's example, and the known answers of the generator's authors."""

import numpy as np
import pytest

from ascend_opcheck import Device, DeviceError

ONES = "0xffffffff"


def draw(dtype, count, key="0, 0", counter="0, 0, 0, 0", last=None, product="atlas-350"):
    device = Device(product)
    device.tensor("y", dtype, count)
    device.run(f"PhiloxRandom<10>(y, {{{key}}}, {{{counter}}}, {last or count});")
    return device.read("y")


def test_the_example_of_the_page():
    numbers = draw("float", 1024)
    ends = np.float32([0.31179297, 0.8263413, 0.6849456, 0.10521233, 0.29894042, 0.96700084])
    assert [*numbers[:3], *numbers[-3:]] == list(ends)


def test_known_answers_and_a_counter_that_wraps():
    numbers = draw("uint32", 8, f"{ONES}, {ONES}", ", ".join([ONES] * 4)).tolist()
    assert numbers[:4] == [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]
    assert numbers[4:] == draw("uint32", 4, f"{ONES}, {ONES}").tolist()


def test_rows_are_a_stride_apart_in_the_sequence():
    rows = draw("int32", 16, counter="1, 0, 0, 0", last="{8, 4, 4}").reshape(4, 4)
    assert rows.tolist() == draw("int32", 32).reshape(4, 8)[:, 4:].tolist()


@pytest.mark.parametrize(
    ("keywords", "code"),
    [
        ({"product": "atlas-a2"}, "unsupported-product"),
        ({"last": "{6, 2, 4}"}, "unsupported-shape"),
        ({"last": "17"}, "out-of-bounds"),
        ({"key": "0"}, "unsupported-mode"),
    ],
)
def test_what_is_refused(keywords, code):
    with pytest.raises(DeviceError) as refusal:
        draw("float", 16, **keywords)
    assert refusal.value.code == code
