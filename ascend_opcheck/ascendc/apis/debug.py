"""DumpTensor and its kind. Each returns the text to print."""

from __future__ import annotations

from ascend_opcheck.ascendc.declarations import (
    Arguments,
    Declaration,
    Handler,
    Overload,
    Use,
    enum,
    overloads,
)
from ascend_opcheck.ascendc.values import Pointer
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.dumps import dump


def _dump_tensor(core: Core, args: Arguments) -> str:
    # As on a device, where this barrier is why a race can vanish once a dump is added.
    core.pipes.drain()
    tensor = args.tensor.at(args.get("countOff", 0)).resized(args.dumpSize)
    desc = args.get("desc", args.get("index"))
    return dump(core, args.api, tensor, desc, args.get("shapeInfo", ()))


def _dump_input(core: Core, args: Arguments) -> str:
    core.pipes.drain()
    tensor = args.input
    if isinstance(tensor, Pointer):
        tensor = tensor.base.at(tensor.offset)
    return dump(core, args.api, tensor.resized(args.dump_size), args.desc)


def _printing(names: str, handler: Handler, *parameters: str) -> list[Overload]:
    """The header declares them, so that ASCENDC_DUMP=0 can turn them off."""
    prototypes = [f"string <typename T>({each})" for each in parameters]
    return overloads(names, handler, *prototypes, use=Use.KERNELS, declared_by_hand=True)


_TENSORS = ("LocalTensor<T> tensor", "GlobalTensor<T> tensor")
_DESC_AND_SIZE = "uint32_t desc, uint32_t dump_size"

DECLARATIONS: list[Declaration] = [
    enum("DataFormat", "ND NZ NCHW NC1HWC0 NHWC NCDHW NDC1HWC0 FRACTAL_Z_3D"),
    *_printing(
        "DumpTensor",
        _dump_tensor,
        *(f"{tensor}, uint32_t desc, uint32_t dumpSize" for tensor in _TENSORS),
        *(
            f"{tensor}, uint32_t desc, uint32_t dumpSize, uint32_t shapeInfo[]"
            for tensor in _TENSORS
        ),
    ),
    *_printing(
        "DumpAccChkPoint",
        _dump_tensor,
        *(f"{tensor}, uint32_t index, uint32_t countOff, uint32_t dumpSize" for tensor in _TENSORS),
    ),
    *_printing(
        "::asc_dump ::asc_dump_gm ::asc_dump_ubuf", _dump_input, f"T* input, {_DESC_AND_SIZE}"
    ),
    *_printing("::asc_dump ::asc_dump_reg", _dump_input, f"RegTensor<T> input, {_DESC_AND_SIZE}"),
]
