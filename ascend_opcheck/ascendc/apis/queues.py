"""TPipe, TQue, TBuf and the other ways of getting a part of the Unified Buffer."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.tensors import method
from ascend_opcheck.ascendc.declarations import Arguments, Declaration
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.sync.queues import filled_event


def _enqueue(core: Core, args: Arguments) -> None:
    has_positions = args.get("srcUserPos") is not None
    args.self.enqueue(
        args.tensor, filled_event(args.srcUserPos, args.dstUserPos) if has_positions else None
    )


def _allocate_in_place(core: Core, args: Arguments) -> None:
    args.tensor = args.self.allocate(args.T)


def _allocate_static(core: Core, args: Arguments) -> Tensor:
    tensor: Tensor = args.self.allocate(args.pos, args.DataType, args.tileSize)
    return tensor


_USER_POSITIONS = "TPosition srcUserPos, TPosition dstUserPos"

DECLARATIONS: list[Declaration] = [
    *method(
        "TPipe::InitBuffer",
        lambda core, args: args.self.init_queue(args.que, args.num, args.len),
        "(TPipe self, TQue que, uint8_t num, uint32_t len)",
    ),
    *method(
        "TPipe::InitBuffer",
        lambda core, args: args.self.init_buffer(args.buf, args.len),
        "(TPipe self, TBuf buf, uint32_t len)",
    ),
    *method(
        "TQue::AllocTensor",
        lambda core, args: args.self.allocate(args.T),
        "LocalTensor<T> <typename T>(TQue self)",
    ),
    *method(
        "TQue::EnQue",
        _enqueue,
        "<typename T>(TQue self, LocalTensor<T> tensor)",
        f"<{_USER_POSITIONS}, typename T>(TQue self, LocalTensor<T> tensor)",
    ),
    *method(
        "TQue::DeQue",
        lambda core, args: args.self.dequeue(args.T, args.get("tensor")),
        "LocalTensor<T> <typename T>(TQue self)",
        f"LocalTensor<T> <{_USER_POSITIONS}, typename T>(TQue self)",
    ),
    *method(
        "TQue::FreeTensor",
        lambda core, args: args.self.free(args.tensor),
        "<typename T>(TQue self, LocalTensor<T> tensor)",
    ),
    *method(
        "TBuf::Get",
        lambda core, args: args.self.get(args.T, args.get("len")),
        "LocalTensor<T> <typename T>(TBuf self)",
        "LocalTensor<T> <typename T>(TBuf self, uint32_t len)",
    ),
    *method(
        "TBuf::GetWithOffset",
        lambda core, args: args.self.get(args.T, args.size, args.bufOffset),
        "LocalTensor<T> <typename T>(TBuf self, uint32_t size, uint32_t bufOffset)",
    ),
    *method(
        "LocalMemAllocator::Alloc",
        _allocate_static,
        "LocalTensor<DataType> <typename DataType>(LocalMemAllocator self, uint32_t tileSize)",
        "LocalTensor<DataType> <typename DataType, uint32_t tileSize>(LocalMemAllocator self)",
        "LocalTensor<DataType> <TPosition pos, typename DataType>(LocalMemAllocator self, "
        "uint32_t tileSize)",
        "LocalTensor<DataType> <TPosition pos, typename DataType, uint32_t tileSize>("
        "LocalMemAllocator self)",
    ),
]
