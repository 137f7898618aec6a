"""The reductions."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.common import SET_MASK, mask_of
from ascend_opcheck.ascendc.declarations import Arguments, Declaration, overloads
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.vector.instructions.reductions import WHOLE_REDUCE_SUM
from ascend_opcheck.device.vector.lanes import Stride
from ascend_opcheck.device.vector.masks import Strided
from ascend_opcheck.device.vector.reductions import reduce_repeats


def _whole_reduce_sum(core: Core, args: Arguments) -> None:
    extent = Strided(mask_of(args, args.T), args.repeatTime, set_mask=args.isSetMask)
    src_stride = Stride(args.srcBlkStride, args.srcRepStride)
    reduce_repeats(
        core.unit, WHOLE_REDUCE_SUM, args.dst, args.src, extent, src_stride, args.dstRepStride
    )


DECLARATIONS: list[Declaration] = [
    *overloads(
        "WholeReduceSum",
        _whole_reduce_sum,
        f"<typename T, {SET_MASK}>(LocalTensor<T> dst, LocalTensor<T> src, MASK, "
        "int32_t repeatTime, int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride)",
    ),
]
