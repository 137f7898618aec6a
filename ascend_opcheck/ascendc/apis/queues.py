"""TPipe, TQue, TBuf and the other ways of getting a part of the Unified Buffer."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.tensors import method
from ascend_opcheck.ascendc.declarations import Arguments, Declaration, Handler, Overload, Use
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.sync.queues import filled_event, static_tensor
from ascend_opcheck.numerics.dtypes import UINT8


def _enqueue(core: Core, args: Arguments) -> None:
    has_positions = args.get("srcUserPos") is not None
    args.self.enqueue(
        args.tensor, filled_event(args.srcUserPos, args.dstUserPos) if has_positions else None
    )


def _static_bytes(core: Core, args: Arguments) -> Tensor:
    return static_tensor(core, args.pos, args.addr, args.size).tensor(UINT8)


def _allocate_static(core: Core, args: Arguments) -> None:
    raise AssertionError("each front end keeps this allocator's one counter for itself")


def _in_kernels(name: str, handler: Handler, *prototypes: str) -> list[Overload]:
    return method(name, handler, *prototypes, use=Use.KERNELS)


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
    *_in_kernels("TPipe::Init", lambda core, args: args.self.init_pipe(), "(TPipe self)"),
    *_in_kernels("TPipe::Reset", lambda core, args: args.self.reset_pipe(), "(TPipe self)"),
    *_in_kernels("TPipe::Destroy", lambda core, args: args.self.destroy(), "(TPipe self)"),
    *_in_kernels("TBufPool::Reset", lambda core, args: args.self.reset(), "(TPipe self)"),
    *_in_kernels(
        "TPipe::InitBufPool",
        lambda core, args: args.self.init_pool(args.bufPool, args.len, args.get("shareBuf")),
        "(TPipe self, TPipe bufPool, uint32_t len)",
        "(TPipe self, TPipe bufPool, uint32_t len, TPipe shareBuf)",
    ),
    *_in_kernels(
        "PopStackBuffer",
        lambda core, args: args.pipe.stack().tensor(args.T),
        "LocalTensor<T> <typename T>(TPipe pipe)",
    ),
    *_in_kernels(
        "LocalTensor::LocalTensor",
        _static_bytes,
        "LocalTensor<uint8_t> (TPosition pos, uint32_t addr, uint64_t size)",
    ),
    *_in_kernels(
        "TQue::FreeAllEvent", lambda core, args: args.self.wait_for_freed(), "(TQue self)"
    ),
    *_in_kernels(
        "TQue::GetTensorCountInQue",
        lambda core, args: args.self.queued_count,
        "int32_t (TQue self)",
    ),
    *_in_kernels(
        "TQue::HasIdleBuffer", lambda core, args: args.self.has_idle_buffer, "bool (TQue self)"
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
        "<typename T>(TQue self, LocalTensor<T> tensor)",
    ),
    *method(
        "TQue::FreeTensor",
        lambda core, args: args.self.free(args.tensor),
        "<typename T>(TQue self, LocalTensor<T> tensor)",
    ),
    *method(
        "TBuf::Get",
        lambda core, args: args.self.get(core, args.T, args.get("len")),
        "LocalTensor<T> <typename T>(TBuf self)",
        "LocalTensor<T> <typename T>(TBuf self, uint32_t len)",
    ),
    *method(
        "TBuf::GetWithOffset",
        lambda core, args: args.self.get(core, args.T, args.size, args.bufOffset),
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
