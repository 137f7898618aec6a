"""The APIs that set and read the core's state: masks, CmpMask and the saturation switch."""

from __future__ import annotations

from collections.abc import Callable

from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.model import DeviceModel
from ascend_opcheck.numerics.dtypes import BOOL, INT32, INT64, UINT64
from ascend_opcheck.snippet.calls.call import Call, integer_setting, named_setting
from ascend_opcheck.snippet.interpreter.arithmetic import Number, boolean
from ascend_opcheck.snippet.interpreter.values import Value


def without_arguments(
    action: Callable[[DeviceModel], Value | None],
) -> Callable[[Call], Value | None]:
    def run(call: Call) -> Value | None:
        call.expect("")
        call.template_arguments("")
        return action(call.device)

    return run


def _set_vector_mask(call: Call) -> None:
    call.expect("len", "maskHigh maskLow")
    templates = call.template_arguments("T MaskMode", required=1)
    dtype = call.element_type(templates)
    if len(call) == 2:
        high, low = call.integer(0, UINT64, "maskHigh"), call.integer(1, UINT64, "maskLow")
        call.device.masks.set_words(high, low)
    else:
        counter = named_setting(templates, "MaskMode", "NORMAL") == "COUNTER"
        call.device.masks.set_length(dtype, call.integer(0, INT32, "len"), counter=counter)


def _only_tensor(call: Call) -> Tensor:
    call.expect("tensor")
    tensor = call.tensor(0)
    call.check_types(call.template_arguments("T"), {"T": tensor.dtype})
    return tensor


def _control_bits(call: Call, shape: str) -> range:
    call.expect(shape)
    templates = call.template_arguments("startBit endBit", required=2)
    start, end = (integer_setting(templates, name, 0) for name in ("startBit", "endBit"))
    if not 0 <= start <= end < 64:
        raise call.refuse(f"has no bits {start} to {end}", f"write {call.name}<48, 48>, or another")
    return range(start, end + 1)


def _set_control(call: Call) -> None:
    for place, bit in enumerate(_control_bits(call, "value")):
        call.device.control.set_bit(bit, call.integer(0, INT64) >> place)


def _get_control(call: Call) -> Value:
    bits = enumerate(_control_bits(call, ""))
    return Number(INT64, sum(call.device.control.get_bit(bit) << place for place, bit in bits))


def _reset_control(call: Call) -> None:
    for bit in _control_bits(call, ""):
        call.device.control.reset_bit(bit)


def _saturation_mode(call: Call, shape: str) -> str:
    call.expect(shape)
    return named_setting(
        call.template_arguments("SaturationMode", required=1), "SaturationMode", ""
    )


STATE_CALLS: dict[str, Callable[[Call], Value | None]] = {
    "SetMaskNorm": without_arguments(lambda device: device.masks.set_norm()),
    "SetMaskCount": without_arguments(lambda device: device.masks.set_count()),
    "ResetMask": without_arguments(lambda device: device.masks.reset()),
    "SetVectorMask": _set_vector_mask,
    "GetCmpMask": lambda call: call.device.vector.get_cmp_mask(_only_tensor(call)),
    "SetCmpMask": lambda call: call.device.vector.set_cmp_mask(_only_tensor(call)),
    "SetCtrlSpr": _set_control,
    "GetCtrlSpr": _get_control,
    "ResetCtrlSpr": _reset_control,
    "SetSaturationFlag": lambda call: call.device.control.set_flag(
        _saturation_mode(call, "enable"), bool(call.integer(0, BOOL))
    ),
    "GetSaturationFlag": lambda call: boolean(
        call.device.control.get_flag(_saturation_mode(call, ""))
    ),
}
