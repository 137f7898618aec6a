"""The Reg API."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from ascend_opcheck.device.memory.tensor import Tensor, TensorOrScalar
from ascend_opcheck.device.vector.instruction import Instruction
from ascend_opcheck.device.vector.registers import REGISTER_INSTRUCTIONS, MaskRegister
from ascend_opcheck.numerics.dtypes import INT32, UINT32, DType
from ascend_opcheck.numerics.modes import CmpMode, RoundMode
from ascend_opcheck.snippet.calls.call import (
    Call,
    integer_setting,
    mode_setting,
    named_setting,
    settings_of,
)
from ascend_opcheck.snippet.interpreter.arithmetic import Number
from ascend_opcheck.snippet.interpreter.conversions import mismatch
from ascend_opcheck.snippet.interpreter.values import MASK_REG, Cell, Pointer, Register, Value
from ascend_opcheck.snippet.signatures import mode_kind, source_names
from ascend_opcheck.snippet.tensor_calls import shift_amounts
from ascend_opcheck.snippet.vocabulary import STRUCTS


def _is_mask(call: Call, index: int) -> bool:
    place = call.places[index]
    return isinstance(place, Cell) and (
        place.type == MASK_REG or isinstance(place.value, MaskRegister)
    )


def _register(call: Call, index: int) -> Tensor:
    if _is_mask(call, index) and index == 0:
        raise call.refuse("on MaskRegs is not modelled", "compute with Reg::Select on RegTensors")
    return call.of_kind(index, Register, "a RegTensor").tensor


def _mask(call: Call, index: int) -> MaskRegister:
    return call.of_kind(index, MaskRegister, "a MaskReg")


def _operand(call: Call, index: int, dtype: DType) -> TensorOrScalar:
    if isinstance(call.value(index), Number):
        return call.number(index, dtype).scalar
    return _register(call, index)


def _compute(instruction: Instruction, call: Call) -> None:
    api = instruction.name.removeprefix("Reg::")
    names = source_names(instruction)
    only_scalars = not any("T" in shape for shape in instruction.sources)
    operands = " ".join(("dst", *names))
    masked = "mask" in call.expect(f"{operands} mask", *[operands] * only_scalars)
    shapes = ["T RoundMode MaskMergeMode" if mode_kind(instruction) else "T MaskMergeMode"]
    if f"{api}SpecificMode" in STRUCTS:
        shapes.append(f"T {api}SpecificMode")
    if any("S" in shape for shape in instruction.sources):
        shapes.append("T ScalarT MaskMergeMode")
    templates = call.template_arguments(*shapes)
    settings = settings_of(templates)
    if integer_setting(settings, "precisionMode", 0):
        raise call.refuse("with precisionMode is not modelled", "choose the precision with `algo`")
    dst = _register(call, 0)
    call.check_types(templates, {"T": dst.dtype})
    sources = [_operand(call, index + 1, dst.dtype) for index in range(len(names))]
    if isinstance(last := sources[-1], Tensor):
        if only_scalars:
            sources[-1] = call.device.get_value(last, 0)
        elif "TS" in instruction.sources:
            sources[-1] = shift_amounts(last, dst.dtype)
    merge_mode = named_setting(settings, "MaskMergeMode", named_setting(settings, "mrgMode", ""))
    call.device.reg.call(
        api,
        dst,
        *sources,
        mask=_mask(call, len(call) - 1) if masked else call.device.reg.create_mask(dst.dtype),
        mode=mode_setting(settings, RoundMode.NONE) if mode_kind(instruction) else None,
        merging=merge_mode == "MERGING",
        algorithm=named_setting(settings, "algo", "INTRINSIC"),
    )


def _compare(call: Call, *, with_scalar: bool) -> None:
    call.expect(f"dstMask src0 {'scalar' if with_scalar else 'src1'} mask")
    templates = call.template_arguments("T CMPMODE")
    src0 = _register(call, 1)
    call.check_types(templates, {"T": src0.dtype})
    src1 = call.number(2, src0.dtype).scalar if with_scalar else _register(call, 2)
    mode = mode_setting(templates, CmpMode.EQ)
    call.assign(0, call.device.reg.compare(src0, src1, mode, _mask(call, 3)))


def _select(call: Call) -> None:
    call.expect("dst src0 src1 mask")
    dst, src0, src1 = (_register(call, index) for index in range(3))
    call.check_types(call.template_arguments("T"), {"T": dst.dtype})
    call.device.reg.select(dst, src0, src1, _mask(call, 3))


def _create_mask(call: Call) -> Value:
    call.expect("")
    templates = call.template_arguments("T MaskPattern RegTrait", required=1)
    pattern = named_setting(templates, "MaskPattern", "ALL")
    return call.device.reg.create_mask(call.element_type(templates), pattern)


def _update_mask(call: Call) -> Value:
    call.expect("count")
    dtype = call.element_type(call.template_arguments("T RegTrait", required=1))
    count, place = call.of_kind(0, Number, "a uint32_t variable"), call.places[0]
    if count.dtype is not UINT32 or (isinstance(place, Cell) and place.constant):
        raise call.refuse(
            "lowers its count, so that must be a uint32_t variable that is not const",
            "copy it before the loop: uint32_t left = count;",
        )
    mask, left = call.device.reg.update_mask(dtype, count.raw)
    call.assign(0, Number(UINT32, left))
    return mask


def _move_mask(call: Call) -> Value:
    call.expect("")
    return call.device.reg.move_mask(call.element_type(call.template_arguments("T", required=1)))


def _transfer_templates(call: Call, distribution: str) -> tuple[Mapping[str, Value], str]:
    """The template arguments of a load or store, and the `step` parameter if they call for one."""
    templates = call.template_arguments(f"T {distribution}", f"T PostLiteral {distribution}")
    if named_setting(templates, "PostLiteral", "") == "POST_MODE_NORMAL":
        raise call.refuse("with POST_MODE_NORMAL is not modelled", "add the offset to the address")
    return templates, "step" * ("PostLiteral" in templates)


def _address(
    call: Call, index: int, templates: Mapping[str, Value], *, step_in_bytes: bool
) -> Tensor:
    """The addressed elements. In the post-update forms, the pointer then moves on by argument 3."""
    value = call.value(index)
    pointer = Pointer(value) if isinstance(value, Tensor) else value
    if not isinstance(pointer, Pointer):
        raise mismatch(call.describe(index), "an address", value)
    call.check_types(templates, {"T": pointer.base.dtype})
    if "PostLiteral" in templates:
        if isinstance(value, Tensor):
            raise call.refuse(
                "moves its address, so that must be a pointer variable",
                "declare one: __ubuf__ T* address = (__ubuf__ T*)tensor.GetPhyAddr();",
            )
        unit = pointer.base.dtype.size if step_in_bytes else 1
        step, rest = divmod(call.integer(2, INT32, "step"), unit)
        if rest:
            raise call.refuse("would leave its pointer inside an element", "step by 32 bytes")
        call.assign(index, pointer.moved(step))
    return pointer.view()


def _load(call: Call) -> None:
    of_mask = len(call) > 0 and _is_mask(call, 0)
    templates, step = _transfer_templates(call, "MaskDist" if of_mask else "LoadDist")
    call.expect(f"reg address {step}")
    source = _address(call, 1, templates, step_in_bytes=of_mask)
    if of_mask:
        call.assign(0, call.device.reg.load_mask(source))
    else:
        call.device.reg.load_align(_register(call, 0), source)


def _store(call: Call) -> None:
    of_mask = len(call) > 1 and _is_mask(call, 1)
    templates, step = _transfer_templates(call, "MaskDist" if of_mask else "StoreDist")
    call.expect(f"address reg {step} {'' if of_mask else 'mask'}")
    dst = _address(call, 0, templates, step_in_bytes=of_mask)
    if of_mask:
        call.device.reg.store_mask(dst, _mask(call, 1))
        return
    distribution = named_setting(templates, "StoreDist", "DIST_NORM")
    if distribution not in ("DIST_NORM", f"DIST_NORM_B{min(dst.dtype.bits, 32)}"):
        raise call.refuse(f"of {dst.dtype} with {distribution} is not modelled", "use DIST_NORM")
    call.device.reg.store_align(dst, _register(call, 1), _mask(call, len(call) - 1))


REGISTER_CALLS: dict[str, Callable[[Call], Value | None]] = {
    **{name: partial(_compute, record) for name, record in REGISTER_INSTRUCTIONS.items()},
    "ShiftLefts": partial(_compute, REGISTER_INSTRUCTIONS["ShiftLeft"]),
    "ShiftRights": partial(_compute, REGISTER_INSTRUCTIONS["ShiftRight"]),
    "Compare": partial(_compare, with_scalar=False),
    "Compares": partial(_compare, with_scalar=True),
    "CompareScalar": partial(_compare, with_scalar=True),
    "Select": _select,
    "CreateMask": _create_mask,
    "UpdateMask": _update_mask,
    "MoveMask": _move_mask,
    "LoadAlign": _load,
    "StoreAlign": _store,
    "LocalMemBar": lambda call: None,
}
