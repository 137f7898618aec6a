"""Member functions: those of tensors and numeric_limits, and the lenient ones of queues.

A pasted Compute() has no Init(), CopyIn() or CopyOut() around it. So a snippet's queues need no
declaration, hand out the case's own tensors, and never fill up. A kernel's queues are strict.
"""

from __future__ import annotations

from dataclasses import replace

from ascend_opcheck.ascendc import table
from ascend_opcheck.ascendc.declarations import Arguments, Use, unqualified
from ascend_opcheck.ascendc.numbers import Number
from ascend_opcheck.ascendc.values import CType
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.numerics.dtypes import INT8, DType
from ascend_opcheck.numerics.literals import parse_value
from ascend_opcheck.snippet.calls.api import bind, call_api
from ascend_opcheck.snippet.calls.call import Call
from ascend_opcheck.snippet.interpreter.values import Place, SnippetPool, Value, type_of
from ascend_opcheck.snippet.limits import CALL_STEPS

TENSOR_SOURCES = ("AllocTensor", "DeQue", "Get", "GetWithOffset", "Alloc")
"""The methods whose result is the case's tensor, if the case has one of the variable's name."""


def _methods_of(*classes: str) -> dict[str, str]:
    """Each method's own name to its name in the table."""
    return {
        unqualified(name): name
        for name, overloads in table.FUNCTIONS.items()
        if name.partition("::")[0] in classes and overloads[0].use is not Use.KERNELS
    }


POOL_METHODS = _methods_of("TPipe", "TQue", "TBuf", "LocalMemAllocator")
_TENSOR_METHODS = _methods_of("LocalTensor")
_LIMITS = {
    "max": "max",
    "lowest": "min",
    "min": "min_normal",
    "infinity": "inf",
    "quiet_NaN": "nan",
    "epsilon": "eps",
}
METHODS = (*_TENSOR_METHODS, *POOL_METHODS, *_LIMITS)


def call_method(owner: Place, call: Call, variable: str) -> Value | None:
    """`variable` names what the result will be assigned to, if anything."""
    value = call.machine.load(owner)
    with_self = replace(call, places=[owner, *call.places], offsets=[call.at, *call.offsets])
    if isinstance(value, Tensor) and call.name in _TENSOR_METHODS:
        return call_api(_TENSOR_METHODS[call.name], with_self)
    if isinstance(value, SnippetPool) and call.name in POOL_METHODS:
        call.machine.spend(CALL_STEPS // 5)
        return _pool_method(value, with_self, variable)
    is_limits = isinstance(value, CType) and value.name == "numeric_limits"
    if is_limits and isinstance(value, CType) and value.element and call.name in _LIMITS:
        return _limit(value.element, call)
    raise call.refuse(f"is not a member of {type_of(value)}", "check what it is called on")


def _pool_method(pool: SnippetPool, call: Call, variable: str) -> Value | None:
    name = POOL_METHODS[call.name]
    if table.FUNCTIONS[name][0].use is Use.ORDERING:
        return Number(INT8, 0)
    _, args = bind(name, call)
    storage = call.machine.storage
    if call.name in TENSOR_SOURCES:
        return _obtain(pool, call, args, variable)
    if call.name == "InitBuffer":
        storage.init_buffer(args.get("que") or args.buf, args.get("num"), args.len)
    elif call.name == "FreeTensor":
        storage.free(args.tensor)
    else:
        _enqueue(pool, args.tensor)
    return None


def _enqueue(pool: SnippetPool, tensor: Tensor) -> None:
    pool.queued.append(tensor)
    kept = len(pool.queued) - 1 if pool.queued[0] is None else len(pool.queued)
    if kept > pool.depth:
        # Nothing may ever empty the queue, so let the oldest tensors go.
        pool.queued[0] = None
        while len(pool.queued) > pool.depth + 1:
            del pool.queued[1]


def _obtain(pool: SnippetPool, call: Call, args: Arguments, variable: str) -> Tensor:
    dtype, storage = args.get("T") or args.DataType, call.machine.storage
    if not isinstance(dtype, DType):
        raise call.refuse("needs an element type", f"write {call.name}<half>, or another type")
    length = args.get("len", args.get("size", args.get("tileSize")))
    queued = pool.queued.popleft() if call.name == "DeQue" and pool.queued else None
    if attached := storage.attach(variable, dtype):
        if call.name == "Get":
            pool.block = pool.block or attached
        return storage.as_held_by(pool, attached, args.get("bufOffset", 0))
    name = variable or f"a tensor of {pool.name}"
    if call.name in ("AllocTensor", "Alloc"):
        return storage.allocate(name, dtype, pool, length)
    if call.name != "DeQue":
        return storage.view_buffer(name, dtype, pool, length, args.get("bufOffset", 0))
    if queued is None:
        raise call.refuse(
            f"finds nothing in {pool.name}, or more than its {pool.depth} tensors were enqueued, "
            f"and the case has no tensor named {variable or 'for it'}",
            storage.how_to_supply(variable or "NAME"),
        )
    return queued.reinterpret(dtype)


def _limit(dtype: DType, call: Call) -> Number:
    call.expect("")
    name = "min" if call.name == "min" and not dtype.is_float else _LIMITS[call.name]
    return Number.of(Number(dtype, parse_value(name, dtype)).scalar)
