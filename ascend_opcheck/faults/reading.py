"""Faults of how bytes are read: the type, the byte order and the bit order."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ascend_opcheck.faults.fault import Variant, fault
from ascend_opcheck.faults.sample import OutputSample
from ascend_opcheck.numerics.dtypes import BFLOAT16, HALF, UINT8, Bits, DType
from ascend_opcheck.numerics.rounding import decode, encode
from ascend_opcheck.numerics.sources import pack_lanes, unpack_lanes

_OTHER_16_BIT_FLOAT = {HALF: BFLOAT16, BFLOAT16: HALF}


@fault(
    "wrong-dtype",
    "half and bfloat16 have the same size: make the kernel's template type, the host's and --dtype "
    "agree",
    "add ordinary values: `specials: all` with random inputs",
    fix_on_model="half and bfloat16 have the same size: make the kernel's types those of the case",
)
def wrong_dtype(sample: OutputSample) -> Iterator[Variant]:
    """Half is taken for bfloat16, or the reverse."""
    dtype = sample.dtype
    if other := _OTHER_16_BIT_FLOAT.get(dtype):
        yield Variant(
            f"the results are stored as {other}, not {dtype}",
            lambda: sample.spread(encode(decode(sample.expected[sample.inside], dtype), other)),
        )
        if sample.observed:
            # If the golden is bfloat16, a right result stored as half has more digits than the
            # golden, and we cannot predict them. Accept any that round to the golden.
            def coarser_golden() -> Bits:
                agrees = encode(decode(sample.actual, other), dtype) == sample.expected
                agrees &= (sample.expected & dtype.magnitude_mask) != 0
                return np.where(
                    agrees, sample.actual, encode(decode(sample.expected, dtype), other)
                )

            yield Variant(f"the results are stored as {other}, not {dtype}", coarser_golden)
    if sample.computation is None:
        return
    source, result = sample.computation.settings.dtype, sample.computation.settings.dst_dtype
    if misread := _OTHER_16_BIT_FLOAT.get(source):
        yield Variant(
            f"the kernel computes in {misread}, but its inputs are {source}",
            lambda: sample.recompute(
                dtype=misread, dst_dtype=misread if result is source else result
            ),
        )


@fault(
    "byte-order",
    "device data is little-endian: write and read the files without swapping bytes",
    "add ordinary values: `specials: all` with random inputs",
)
def byte_order(sample: OutputSample) -> Iterator[Variant]:
    """The bytes of each element are reversed."""
    if sample.context.on_model:
        return  # No file was read or written.
    if sample.dtype.size > 1:
        yield Variant(
            "the results are big-endian",
            lambda: sample.spread(sample.expected[sample.inside].byteswap()),
        )
    if sample.observed and sample.computation and sample.computation.settings.dtype.size > 1:

        def swap(bits: Bits, dtype: DType) -> Bits:
            return bits.byteswap()

        yield Variant("the inputs are read as big-endian", lambda: sample.with_inputs(swap))
        yield Variant(
            "both files are taken as big-endian", lambda: sample.with_inputs(swap).byteswap()
        )


def _reverse_each_byte(lanes: Bits) -> Bits:
    whole = lanes.size // 8 * 8
    return np.concatenate([lanes[:whole].reshape(-1, 8)[:, ::-1].ravel(), lanes[whole:]])


@fault(
    "bit-order",
    "lane k is bit k % 8 of byte k // 8, least significant first: np.packbits needs "
    "bitorder='little'",
    "add inputs that give neighbouring lanes different bits",
)
def bit_order(sample: OutputSample) -> Iterator[Variant]:
    """The bits of each byte of a packed mask are reversed."""
    detail = "the mask is packed most significant bit first"
    if sample.pair.packed:
        yield Variant(detail, lambda: _reverse_each_byte(sample.expected))
    elif sample.observed and sample.dtype is UINT8:
        yield Variant(detail, lambda: pack_lanes(_reverse_each_byte(unpack_lanes(sample.expected))))
    if sample.computation is None:
        return
    packed = [each.name for each in sample.computation.operator.inputs if each.is_packed]
    if packed:
        yield Variant(
            f"{packed[0]} is read most significant bit first",
            lambda: sample.recompute(
                {name: _reverse_each_byte(sample.lanes[name]) for name in packed}
            ),
        )
