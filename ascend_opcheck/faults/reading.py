"""Faults of how bytes are read: the type, the byte order and the bit order."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ascend_opcheck.faults.fault import Variant, fault
from ascend_opcheck.faults.scene import Scene
from ascend_opcheck.numerics.dtypes import BFLOAT16, HALF, UINT8, Bits, DType
from ascend_opcheck.numerics.rounding import decode, encode
from ascend_opcheck.numerics.sources import pack_lanes, unpack_lanes

_OTHER_16_BIT_FLOAT = {HALF: BFLOAT16, BFLOAT16: HALF}


@fault(
    "wrong-dtype",
    "half and bfloat16 have the same size: make the kernel's template type, the host's and --dtype "
    "agree",
    "add ordinary values: `specials: all` with random inputs",
)
def wrong_dtype(scene: Scene) -> Iterator[Variant]:
    """Half is taken for bfloat16, or the reverse."""
    dtype = scene.dtype
    if other := _OTHER_16_BIT_FLOAT.get(dtype):
        yield Variant(
            f"the results are stored as {other}, not {dtype}",
            lambda: scene.spread(encode(decode(scene.expected[scene.inside], dtype), other)),
        )
        if scene.observed:
            # The golden may be the side that was rounded more.
            def coarser_golden() -> Bits:
                agrees = encode(decode(scene.actual, other), dtype) == scene.expected
                agrees &= (scene.expected & dtype.magnitude_mask) != 0
                return np.where(agrees, scene.actual, encode(decode(scene.expected, dtype), other))

            yield Variant(f"the results are stored as {other}, not {dtype}", coarser_golden)
    if scene.problem and (
        misread := _OTHER_16_BIT_FLOAT.get(source := scene.problem.settings.dtype)
    ):
        result = scene.problem.settings.dst_dtype
        yield Variant(
            f"the kernel computes in {misread}, but its inputs are {source}",
            lambda: scene.recompute(
                dtype=misread, dst_dtype=misread if result is source else result
            ),
        )


@fault(
    "byte-order",
    "device data is little-endian: write and read the files without swapping bytes",
    "add ordinary values: `specials: all` with random inputs",
)
def byte_order(scene: Scene) -> Iterator[Variant]:
    """The bytes of each element are reversed."""
    if scene.dtype.size > 1:
        yield Variant(
            "the results are big-endian",
            lambda: scene.spread(scene.expected[scene.inside].byteswap()),
        )
    if scene.observed and scene.problem and scene.problem.settings.dtype.size > 1:

        def swap(bits: Bits, dtype: DType) -> Bits:
            return bits.byteswap()

        yield Variant("the inputs are read as big-endian", lambda: scene.with_inputs(swap))
        yield Variant(
            "both files are taken as big-endian", lambda: scene.with_inputs(swap).byteswap()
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
def bit_order(scene: Scene) -> Iterator[Variant]:
    """The bits of each byte of a packed mask are reversed."""
    detail = "the mask is packed most significant bit first"
    if scene.pair.packed:
        yield Variant(detail, lambda: _reverse_each_byte(scene.expected))
    elif scene.observed and scene.dtype is UINT8:
        yield Variant(detail, lambda: pack_lanes(_reverse_each_byte(unpack_lanes(scene.expected))))
    packed = (
        [each.name for each in scene.problem.operator.inputs if each.is_packed]
        if scene.problem
        else []
    )
    if packed:
        yield Variant(
            f"{packed[0]} is read most significant bit first",
            lambda: scene.recompute(
                {name: _reverse_each_byte(scene.lanes[name]) for name in packed}
            ),
        )
