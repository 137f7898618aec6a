"""A call of one of the element-wise high-level APIs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Scalar, Tensor, TensorOrScalar
from ascend_opcheck.device.rules import Rule
from ascend_opcheck.device.vector.high_level.formulas import is_even
from ascend_opcheck.device.vector.high_level.functions import AXPY, MathsFunction
from ascend_opcheck.device.vector.high_level.steps import (
    check_apart,
    first,
    run_one_step,
    run_steps,
    spoil_stack,
    works_in_registers,
)
from ascend_opcheck.device.vector.ports import Port
from ascend_opcheck.device.vector.softfloat import widen
from ascend_opcheck.numerics.dtypes import FLOAT, Array


def apply(
    core: Core,
    function: MathsFunction,
    dst: Tensor,
    sources: Sequence[TensorOrScalar],
    count: int,
    scratch: Tensor | None = None,
    *,
    spoils_source: bool = False,
    takes_any_value: bool = False,
) -> None:
    """`spoils_source` lets the call use its source as scratch space.

    `takes_any_value` says that the chosen algorithm is free of the function's usual domain.
    """
    api, dtype = function.instruction.name, dst.dtype
    function.instruction.check(core.product, dtype, dtype, None)
    dst = first(core, api, dst, count, is_write=True)
    sources = [
        first(core, api, each, count) if isinstance(each, Tensor) else each for each in sources
    ]
    tensors = [each for each in sources if isinstance(each, Tensor)]
    rereads = spoils_source or dtype in function.rereads_source
    for source in tensors:
        may_be_in_place = works_in_registers(core) or not rereads
        if api == "Power" and not may_be_in_place and source.address == dst.address:
            may_be_in_place = source is sources[0] and _needs_no_signs(source, sources[1])
        check_apart(api, dst, source, may_be_in_place=may_be_in_place)
    if function.domain and not takes_any_value:
        _warn_if_outside(core, api, tensors[0], *function.domain)
    ports = [Port(each) if isinstance(each, Tensor) else each for each in sources]
    closes = dtype not in function.lacks_last_barrier
    if function.is_one_step:
        run_one_step(core, function.instruction, dst, ports)
    elif dtype not in function.uses_scratch:
        run_steps(core, function.instruction, dst, ports, ends_with_barrier=closes)
    else:
        run_steps(core, function.instruction, dst, ports, scratch, ends_with_barrier=closes)
        if scratch is None:
            spoil_stack(core, api)
    if spoils_source and tensors[0].address != dst.address:
        core.vector.spoil(api, tensors[0])


def axpy(
    core: Core, dst: Tensor, source: Tensor, factor: Scalar, count: int, scratch: Tensor
) -> None:
    """Add a multiple of the source to `dst`."""
    api = AXPY.name
    AXPY.check(core.product, source.dtype, dst.dtype, None)
    dst, source = first(core, api, dst, count, is_write=True), first(core, api, source, count)
    check_apart(api, dst, source, may_be_in_place=dst.dtype is source.dtype)
    used = None if source.dtype is FLOAT else scratch  # Only half is widened there.
    run_steps(core, AXPY, dst, [Port(dst), Port(source), factor], used)


def _defined_values(operand: TensorOrScalar) -> Array:
    """With 0 for each undefined element. This only looks: the call reads through the door."""
    with np.errstate(all="ignore"):
        if isinstance(operand, Scalar):
            return widen(operand.dtype.array(operand.pattern), operand.dtype)
        return widen(operand.bits * operand.written(), operand.dtype)


def _needs_no_signs(base: Tensor, exponent: TensorOrScalar) -> bool:
    """A float Power puts |base| ^ exponent in dst, and only then looks at the base's sign."""
    if base.dtype is not FLOAT:
        return False
    return bool(np.all((_defined_values(base) >= 0) | is_even(_defined_values(exponent))))


def _warn_if_outside(core: Core, api: str, source: Tensor, lowest: float, highest: float) -> None:
    values = _defined_values(source)
    outside = np.flatnonzero(((values < lowest) | (values > highest)) & source.written())
    if outside.size:
        core.journal.warn(
            Rule.OUTSIDE_DOMAIN,
            f"{api}: element {outside[0]} of {source.name} is {values[outside[0]]:g}, outside the "
            f"documented {lowest} to {highest}",
        )
