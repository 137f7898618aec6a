"""Random copies of every form, against a loop that moves one byte at a time."""

import random

import numpy as np
import pytest
from oracle.api_calls import Caller

from ascend_opcheck.ascendc.values import Enumerator
from ascend_opcheck.device.memory.door import forget_contents
from ascend_opcheck.numerics.dtypes import UINT8, UINT16, UINT32, UINT64

SIZE = 4096
TRIALS = 80


def as_bytes(tensor):
    raw = tensor.reinterpret(UINT8)
    pairs = zip(raw.bits.tolist(), raw.written().tolist(), strict=True)
    return [byte if is_defined else None for byte, is_defined in pairs]


def random_tensor(make, dtype, rng):
    """Random bytes, of which one stretch was never written."""
    raw = make(UINT8, np.frombuffer(rng.randbytes(SIZE), np.uint8))
    forget_contents(raw.at(rng.randrange(200)).resized(rng.choice((0, 0, 3, 70))))
    return raw.reinterpret(dtype)


def random_loop_mode(call, rng, direction):
    """Perhaps switch it on. The result is each pass's offsets in global memory and the buffer."""
    if call.chip.product.name != "atlas-350" or rng.random() < 0.5:
        return [(0, 0)]
    inner, outer = rng.randint(1, 2), rng.randint(1, 2)
    in_global, in_buffer = (rng.randrange(800, 900), rng.randrange(1800, 1900)), (896, 1920)
    source, target = (in_global, in_buffer) if direction == "OUT_TO_UB" else (in_buffer, in_global)
    params = (inner, outer, source[0], target[0], source[1], target[1])
    call("SetLoopModePara", params, Enumerator("DataCopyMVType", direction))
    return [
        (i * in_global[0] + j * in_global[1], i * in_buffer[0] + j * in_buffer[1])
        for j in range(outer)
        for i in range(inner)
    ]


def trials(product):
    rng = random.Random(product)
    for _ in range(TRIALS):
        yield rng, Caller(product, races=True), rng.choice((UINT8, UINT16, UINT32, UINT64))


def random_mode(rng, product):
    is_compact = product == "atlas-350" and rng.random() < 0.3
    return is_compact, Enumerator("PaddingMode", "Compact" if is_compact else "Normal")


@pytest.mark.parametrize("product", ["atlas-a2", "atlas-350", "atlas-inference"])
@pytest.mark.parametrize("direction", ["OUT_TO_UB", "UB_TO_OUT", "within"])
def test_whole_blocks(product, direction):
    for rng, call, dtype in trials(product):
        src = random_tensor(call.in_global if direction == "OUT_TO_UB" else call.local, dtype, rng)
        dst = random_tensor(call.in_global if direction == "UB_TO_OUT" else call.local, dtype, rng)
        rows, length = rng.randint(1, 4), rng.randint(1, 3)
        src_gap, dst_gap = rng.randint(0, 2), rng.randint(0, 2)
        passes = [(0, 0)] if direction == "within" else random_loop_mode(call, rng, direction)
        source, expected = as_bytes(src), as_bytes(dst)
        for offsets in passes:
            read, write = offsets if direction == "OUT_TO_UB" else reversed(offsets)
            for _ in range(rows):
                for _ in range(32 * length):
                    expected[write] = source[read]
                    read, write = read + 1, write + 1
                read, write = read + 32 * src_gap, write + 32 * dst_gap
        call("DataCopy", dst, src, (rows, length, src_gap, dst_gap))
        assert as_bytes(dst) == expected


@pytest.mark.parametrize("product", ["atlas-a2", "atlas-350"])
def test_padded_copy_out(product):
    for rng, call, dtype in trials(product):
        src, dst = random_tensor(call.local, dtype, rng), random_tensor(call.in_global, dtype, rng)
        rows, length = rng.randint(1, 4), rng.choice((32, rng.randint(1, 70)))
        src_gap, dst_gap = rng.randint(0, 2), rng.choice((0, rng.randint(0, 40)))
        is_compact, mode = random_mode(rng, product)
        source, expected = as_bytes(src), as_bytes(dst)
        for write, read in random_loop_mode(call, rng, "UB_TO_OUT"):
            for _ in range(rows):
                for _ in range(length):
                    expected[write] = source[read]
                    read, write = read + 1, write + 1
                write += dst_gap
                if not is_compact:
                    read += -read % 32 + 32 * src_gap
        params = (rows, length, src_gap, dst_gap, *rng.choice(((), (0,))))
        call("DataCopyPad", dst, src, params, templates=(dtype, mode))
        assert as_bytes(dst) == expected


@pytest.mark.parametrize("product", ["atlas-a2", "atlas-350"])
def test_padded_copy_in(product):
    for rng, call, dtype in trials(product):
        size = dtype.size
        src, dst = random_tensor(call.in_global, dtype, rng), random_tensor(call.local, dtype, rng)
        rows, length = rng.randint(1, 4), rng.choice((32, size * rng.randint(1, 64 // size)))
        src_gap, dst_gap = rng.choice((0, rng.randint(0, 40))), rng.randint(0, 1)
        if product == "atlas-350" and rng.random() < 0.2:
            src_gap = -rng.randint(1, length)
        left, right = (rng.choice((0, rng.randint(0, 32 // size))) for _ in range(2))
        is_pad, value = rng.random() < 0.6, 0 if size == 8 else rng.getrandbits(8 * size)
        is_compact, mode = random_mode(rng, product)
        pads = (is_pad, left, right, value)
        if is_compact:
            left = right = 0
        source, expected = as_bytes(src), as_bytes(dst)
        for read, write in random_loop_mode(call, rng, "OUT_TO_UB"):
            for row in range(rows):
                data = source[read : read + length]
                if not is_pad:
                    filler = [None] * size
                elif left or right or product == "atlas-350":
                    filler = list(value.to_bytes(size, "little"))
                else:
                    filler = data[:size]
                for byte in filler * left + data + filler * right:
                    expected[write] = byte
                    write += 1
                if not is_compact or row == rows - 1:
                    while write % 32:
                        expected[write] = filler[write % size]
                        write += 1
                    write += 32 * dst_gap
                read += length + src_gap
        params = (rows, length, src_gap, dst_gap)
        if src_gap < 0 or rng.random() < 0.5:
            params += (0,)
        call("DataCopyPad", dst, src, params, pads, templates=(dtype, mode))
        assert as_bytes(dst) == expected
