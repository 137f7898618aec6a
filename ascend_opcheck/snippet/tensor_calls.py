"""The APIs that compute on LocalTensors."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ascend_opcheck.device.memory.tensor import Tensor, TensorOrScalar
from ascend_opcheck.device.products import REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import Rule
from ascend_opcheck.device.vector.instruction import Instruction, Trait
from ascend_opcheck.device.vector.masks import MAX_COUNTER, Extent, FirstN, Mask, Strided
from ascend_opcheck.numerics.dtypes import BOOL, INT32, UINT8, UINT16, UINT32, UINT64, DType
from ascend_opcheck.numerics.modes import CmpMode, Mode, RoundMode, SelMode
from ascend_opcheck.snippet.calls.call import (
    Call,
    integer_setting,
    mode_setting,
    named_setting,
    settings_of,
)
from ascend_opcheck.snippet.interpreter.arithmetic import Number
from ascend_opcheck.snippet.interpreter.conversions import mismatch, new_array, to_integer
from ascend_opcheck.snippet.interpreter.values import (
    Braces,
    CArray,
    Enumerator,
    Type,
    Value,
    type_of,
)
from ascend_opcheck.snippet.limits import CALL_STEPS, ELEMENTS_PER_STEP
from ascend_opcheck.snippet.signatures import signature, source_names

_BINARY, _UNARY = "BinaryRepeatParams", "UnaryRepeatParams"


def call_instruction(instruction: Instruction, call: Call) -> None:
    if len(call) == 5 and Trait.PACKED_SELECTION in instruction:
        _select_by_cmp_mask(call)
    elif len(call) == 5 and instruction.name == "Compare" and isinstance(call.value(2), Enumerator):
        _compare_to_register(call)
    else:
        _compute(instruction, call)


def _compute(instruction: Instruction, call: Call) -> None:
    shapes = signature(instruction)
    index = {name: place for place, name in enumerate(call.expect(*shapes.overloads))}
    if instruction.name == "Trunc" and len(call) == 3 and isinstance(call.value(2), Tensor):
        index["sharedTmpBuffer"] = index.pop("count")
    templates = call.template_arguments(
        *(shapes.strided_templates if "mask" in index else shapes.first_n_templates),
        required=2 if shapes.mode_kind and "mode" not in index else 0,
    )
    settings = settings_of(templates)
    dst = call.tensor(0)
    mode: Mode | None = None
    if shapes.mode_kind and "mode" in index:
        mode = call.mode(index["mode"], shapes.mode_kind)
    elif shapes.mode_kind:
        mode = mode_setting(settings, RoundMode.NONE)
    positions = [index[name] for name in source_names(instruction)]
    sources = _sources(instruction, call, positions, dst, mode, settings)
    binary = Trait.SELECTS in instruction or sum(isinstance(s, Tensor) for s in sources) == 2
    actual: dict[str, Type] = {"T": dst.dtype, "DstT": dst.dtype, "SrcT": sources[0].dtype}
    if templates:
        given = [call.value(position) for position in positions]
        actual |= zip(("Src0", "Src1"), map(_source_type, given, sources), strict=False)
        actual["ScalarT"] = (given[-1] if isinstance(given[-1], Tensor) else sources[-1]).dtype
    if Trait.SELECTS in instruction:
        sources.append(call.tensor(index.get("selMask") or index["condition"]))
        actual["SelT"] = sources[-1].dtype
    call.check_types(templates, actual)
    if integer_setting(settings, "isReuseSource", 0):
        call.device.journal.warn(
            Rule.ARGUMENT_IGNORED, f"{call.name} ignores isReuseSource, which is reserved"
        )
    extent = _extent(instruction, call, index, _BINARY if binary else _UNARY)
    if not integer_setting(settings, "isSetMask", 1):
        extent = replace(extent, set_mask=False)
    call.device.vector.call(
        instruction.name,
        dst,
        *sources,
        extent=extent,
        mode=mode,
        scratch=call.tensor(index["sharedTmpBuffer"]) if "sharedTmpBuffer" in index else None,
        algorithm=named_setting(settings, "algo", "INTRINSIC"),
        round_shift="roundEn" in index and bool(call.integer(index["roundEn"], BOOL)),
    )
    _charge(call, extent, dst.dtype)


def _source_type(given: Value, source: TensorOrScalar) -> Type:
    return type_of(given) if isinstance(source, Tensor) else source.dtype


def _sources(
    instruction: Instruction,
    call: Call,
    positions: list[int],
    dst: Tensor,
    mode: Mode | None,
    settings: Mapping[str, Value | None],
) -> list[TensorOrScalar]:
    values = [call.value(position) for position in positions]
    tensors = [value for value in values if isinstance(value, Tensor)]
    dtype = (tensors[0] if tensors else dst).dtype
    sources: list[TensorOrScalar] = []
    for side, (position, value) in enumerate(zip(positions, values, strict=True)):
        if isinstance(value, Tensor):
            sources.append(value)
        elif not isinstance(value, Number):
            raise mismatch(
                call.describe(position), "a LocalTensor or a scalar", call.value(position)
            )
        elif Trait.HIGH_LEVEL in instruction and f"Src{side}" not in settings:
            sources.append(value.scalar)  # Its type is deduced, so nothing converts it.
        else:
            sources.append(call.number(position, dtype).scalar)
    if len(tensors) < len(values):
        return sources
    wants_scalar = "T" * len(values) not in instruction.sources
    if (wants_scalar or mode is SelMode.VSEL_TENSOR_SCALAR_MODE) and (
        call.device.product.arch is Arch.V3510
    ):
        side = integer_setting(settings, "scalarTensorIndex", len(values) - 1)
        if not 0 <= side < len(values):
            raise call.refuse(f"has no source {side}", "set scalarTensorIndex to 0 or 1")
        sources[side] = call.device.get_value(tensors[side], 0)
    elif Trait.FIRST_N_MASK_FLAG in instruction:
        sources[-1] = shift_amounts(tensors[-1], dtype)
    return sources


def shift_amounts(amounts: Tensor, dtype: DType) -> Tensor:
    """Amounts are signed even for unsigned values, but the device takes operands of one type."""
    fits = (dtype.kind, amounts.dtype.kind, amounts.dtype.bits) == (
        "unsigned",
        "signed",
        dtype.bits,
    )
    return amounts.reinterpret(dtype) if fits else amounts


def _extent(instruction: Instruction, call: Call, index: Mapping[str, int], params: str) -> Extent:
    if "count" in index:
        unsigned = instruction.traits & (Trait.FIRST_N_ONLY | Trait.IGNORES_MASK_FLAG)
        return FirstN(call.integer(index["count"], UINT32 if unsigned else INT32, "count"))
    if "mask" not in index:
        return FirstN(call.tensor(1).length)
    if "repeatParams" in index:
        strides = call.fields(index["repeatParams"], params)
    else:
        strides = tuple(
            call.integer(index[name], dtype, name)
            for name, dtype in (("dstBlockStride", UINT16), ("dstRepeatStride", UINT8))
        )
    repeats = call.integer(index["repeatTimes"], UINT8, "repeatTimes")
    return Strided(_mask(call, index["mask"]), repeats, strides)


def _mask(call: Call, position: int) -> Mask:
    value = call.value(position)
    if isinstance(value, Braces):
        value = new_array(call.machine, "mask", UINT64, None, value)
    if not isinstance(value, CArray):
        return call.integer(position, UINT64, "mask")
    if value.element is not UINT64 or len(value.cells) > 2:
        raise mismatch(f"mask of {call.name}", "one or two uint64_t words", value)
    low, high, *_ = *(to_integer(call.machine.load(cell), "mask") for cell in value.cells), 0
    return low, high


def _charge(call: Call, extent: Extent, dtype: DType) -> None:
    """Count a finished call's work towards the step limit."""
    masks, lanes = call.device.masks, REPEAT_BYTES // dtype.size
    elements = extent.count if isinstance(extent, FirstN) else extent.repeats * lanes
    if masks.counter_mode:
        given = extent.mask if isinstance(extent, Strided) and extent.set_mask else None
        counter = given[0] if isinstance(given, tuple) else given or masks.register
        elements = min(counter & MAX_COUNTER, call.device.product.buffer_bytes)
    steps = elements // ELEMENTS_PER_STEP
    if isinstance(extent, Strided) and extent.strides and 0 in extent.strides:
        steps += elements // lanes * CALL_STEPS  # Such repeats may have to run one by one.
    call.machine.at = call.at
    call.machine.spend(CALL_STEPS + steps)


def _compare_to_register(call: Call) -> None:
    templates = call.template_arguments("T isSetMask")
    src0, src1 = call.tensor(0), call.tensor(1)
    call.check_types(templates, {"T": src0.dtype})
    set_mask = bool(integer_setting(templates, "isSetMask", 1))
    extent = Strided(_mask(call, 3), 1, call.fields(4, _BINARY), set_mask)
    call.device.vector.compare_to_register(src0, src1, call.mode(2, CmpMode), extent)
    call.machine.spend(CALL_STEPS)


def _select_by_cmp_mask(call: Call) -> None:
    if isinstance(call.value(4), Enumerator):
        raise call.refuse("has no count", "pass a count, or mask, repeatTimes and repeatParams")
    templates = call.template_arguments("T SELMODE", "T SelT")
    dst, first, second = map(call.tensor, range(3))
    call.check_types(templates, {"T": dst.dtype, "SelT": first.dtype})
    mode = mode_setting(templates, SelMode.VSEL_TENSOR_SCALAR_MODE)
    if "SELMODE" in templates and mode is SelMode.VSEL_TENSOR_SCALAR_MODE:
        raise call.refuse(
            "takes mode 1 without naming it",
            "write Select(dst, selMask, src0, repeatTimes, params)",
        )
    extent = Strided(None, call.integer(3, UINT8, "repeatTimes"), call.fields(4, _BINARY))
    call.device.vector.select_by_cmp_mask(dst, first, second, mode, extent)
    _charge(call, extent, dst.dtype)
