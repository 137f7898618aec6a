"""The member functions of tensors, of pipes, queues and buffers, and of numeric_limits."""

from __future__ import annotations

from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.numerics.dtypes import INT8, UINT8, UINT32, DType
from ascend_opcheck.numerics.literals import parse_value
from ascend_opcheck.numerics.spans import round_up
from ascend_opcheck.snippet.calls.call import Call, integer_setting
from ascend_opcheck.snippet.interpreter.arithmetic import Number, wrap
from ascend_opcheck.snippet.interpreter.conversions import store
from ascend_opcheck.snippet.interpreter.values import (
    Cell,
    CType,
    Element,
    Place,
    Pointer,
    Pool,
    Value,
    type_of,
)
from ascend_opcheck.snippet.limits import CALL_STEPS

TENSOR_SOURCES = ("AllocTensor", "DeQue", "Get", "GetWithOffset", "Alloc")
"""The methods whose result is the case's tensor, if the case has one of the variable's name."""
_EVENT_METHODS = ("FetchEventID", "AllocEventID", "ReleaseEventID")
POOL_METHODS = (*TENSOR_SOURCES, *_EVENT_METHODS, "InitBuffer", "EnQue", "FreeTensor")
_TENSOR_METHODS = ("GetValue", "SetValue", "GetSize", "SetSize", "GetPhyAddr", "ReinterpretCast")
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
    if isinstance(value, Tensor) and isinstance(owner, Cell) and call.name in _TENSOR_METHODS:
        return _tensor_method(owner, value, call)
    if isinstance(value, Pool) and call.name in POOL_METHODS:
        call.machine.spend(CALL_STEPS // 5)
        if call.name in TENSOR_SOURCES:
            return _obtain(value, call, variable)
        return _pool_method(value, call)
    is_limits = isinstance(value, CType) and value.name == "numeric_limits"
    if is_limits and isinstance(value, CType) and value.element and call.name in _LIMITS:
        return _limit(value.element, call)
    raise call.refuse(f"is not a member of {type_of(value)}", "check what it is called on")


def _tensor_method(owner: Cell, tensor: Tensor, call: Call) -> Value | None:
    takes_type = call.name in ("ReinterpretCast", "SetValue")
    templates = call.template_arguments("T" * takes_type)
    match call.name:
        case "GetValue":
            call.expect("index")
            return call.machine.load(Element(tensor, call.integer(0, UINT32, "index")))
        case "SetValue":
            call.expect("index value")
            element = Element(tensor, call.integer(0, UINT32, "index"))
            value = call.number(1, call.element_type(templates)) if templates else call.value(1)
            store(call.machine, element, value)
        case "GetSize":
            call.expect("")
            return Number(UINT32, tensor.length)
        case "SetSize":
            call.expect("size")
            owner.value = tensor.resized(call.integer(0, UINT32, "size"))
        case "GetPhyAddr":
            return Pointer(tensor, call.integer(0, UINT32) if call.expect("", "offset") else 0)
        case _:
            call.expect("")
            return tensor.reinterpret(call.element_type(templates))
    return None


def _pool_method(pool: Pool, call: Call) -> Value | None:
    if call.name in _EVENT_METHODS:
        return Number(INT8, 0)
    if call.name == "InitBuffer":
        call.expect("queue depth bytes", "buffer bytes")
        target = call.of_kind(0, Pool, "a queue or buffer")
        target.size = round_up(call.integer(len(call) - 1, UINT32, "bytes"), BLOCK_BYTES)
        if len(call) == 3:
            target.depth = call.integer(1, UINT8, "depth")
        return None
    call.expect("tensor")
    tensor = call.tensor(0)
    call.check_types(call.template_arguments("T"), {"T": tensor.dtype})
    if call.name == "FreeTensor":
        call.machine.storage.free(tensor)
        return None
    pool.queued.append(tensor)
    if len(pool.queued) > pool.depth + (pool.queued[0] is None):
        # A pasted Compute() has no CopyOut() to empty its queue, so let the oldest tensors go.
        pool.queued[0] = None
        while len(pool.queued) > pool.depth + 1:
            del pool.queued[1]
    return None


def _obtain(pool: Pool, call: Call, variable: str) -> Tensor:
    overloads = {"Get": ("", "length"), "Alloc": ("", "length"), "GetWithOffset": ("length bytes",)}
    call.expect(*overloads.get(call.name, ("",)))
    shapes = ("T length", "TPosition T length") if call.name == "Alloc" else ("T",)
    templates = call.template_arguments(*shapes, required=1)
    dtype, storage = call.element_type(templates), call.machine.storage
    length = call.integer(0, UINT32, "length") if len(call) else None
    if "length" in templates:
        length = wrap(integer_setting(templates, "length", 0), UINT32)
    offset = call.integer(1, UINT32, "bytes") if len(call) > 1 else 0
    call.machine.at = call.at
    queued = pool.queued.popleft() if call.name == "DeQue" and pool.queued else None
    if attached := storage.attach(variable, dtype):
        if call.name == "Get":
            pool.block = pool.block or attached
        return attached
    name = variable or f"a tensor of {pool.name}"
    if call.name in ("AllocTensor", "Alloc"):
        return storage.allocate(name, dtype, pool, length)
    if call.name != "DeQue":
        return storage.view_buffer(name, dtype, pool, length, offset)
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
