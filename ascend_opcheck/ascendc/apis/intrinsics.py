"""Calls on raw pointers that the vendor's headers are made of, and that kernels use too.

They have no page. Each is what the documented call that is built from it does.
"""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.common import SET_MASK, mask_of
from ascend_opcheck.ascendc.declarations import Arguments, Declaration, Use, overloads
from ascend_opcheck.device.copies.unit import Extent
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.device.vector.lanes import Stride
from ascend_opcheck.device.vector.masks import FirstN, Strided
from ascend_opcheck.device.vector.reductions import ONLY_VALUE, Group, Reduction, reduce_groups
from ascend_opcheck.device.vector.total_reductions import last_sum, sum_to_register


def _vcadd(core: Core, args: Arguments) -> None:
    if core.product.arch is not Arch.V2201:
        raise NotModelled(f"vcadd on {core.product}")
    extent = Strided(None, args.repeatTime, set_mask=False)
    stride = Stride(args.srcBlkStride, args.srcRepStride)
    if args.toRegister:
        sum_to_register(core.unit, args.src.view(), extent, stride)
    else:
        reduction = Reduction(args.api, "SUM", Group.REPEAT, ONLY_VALUE)
        dst, src = args.dst.view(), args.src.view()
        reduce_groups(core.unit, reduction, dst, src, extent, stride, args.dstRepStride)


def _duplicate_first_n(core: Core, args: Arguments) -> None:
    core.vector.call("Duplicate", args.dst.view(), args.scalarValue, extent=FirstN(args.count))


def _duplicate_strided(core: Core, args: Arguments) -> None:
    strides = (args.dstBlockStride, args.dstRepeatStride)
    extent = Strided(mask_of(args, args.T), args.repeatTime, strides, args.isSetMask)
    core.vector.call("Duplicate", args.dst.view(), args.scalarValue, extent=extent)


def _copy_out(core: Core, args: Arguments) -> None:
    params = args.params
    extent = Extent(params.blockCount, params.blockLen, params.srcStride, params.dstStride)
    core.copies.copy_blocks(args.dst.view(), args.src.view(), extent)


DECLARATIONS: list[Declaration] = [
    *overloads(
        "::vcadd",
        _vcadd,
        "<typename T>(T* dst, T* src, uint8_t repeatTime, uint16_t dstRepStride, "
        "uint16_t srcBlkStride, uint16_t srcRepStride, bool toRegister)",
    ),
    *overloads(
        "::get_acc_val", lambda core, args: last_sum(core.unit, args.api, None), "int64_t ()"
    ),
    *overloads(
        "DuplicateImpl", _duplicate_first_n, "<typename T>(T* dst, T scalarValue, int32_t count)"
    ),
    *overloads(
        "DuplicateImpl",
        _duplicate_strided,
        f"<typename T, {SET_MASK}>(T* dst, T scalarValue, MASK, uint8_t repeatTime, "
        "uint16_t dstBlockStride, uint8_t dstRepeatStride)",
    ),
    *overloads(
        "DataCopyUB2GMImpl",
        _copy_out,
        "<typename T>(T* dst, T* src, DataCopyParams params)",
        use=Use.KERNELS,
    ),
]
