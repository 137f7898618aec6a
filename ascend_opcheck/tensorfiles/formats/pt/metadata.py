"""What torch and torch_npu save beside a tensor's layout, and whether its bytes can be trusted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ascend_opcheck.errors import Location, OpcheckError, quote
from ascend_opcheck.tensorfiles.formats.pt.inert_pickle import PickledCall

NPU_FORMAT_CLASS = "torch_npu.npu._format.Format"

_PENDING_OPERATIONS = {"neg": "negation", "conj": "conjugation"}
_FORMAT_PREFIX = "npu_format_/"
# The formats in which strides alone give the order. The others are the NPU's private tilings.
_BASE_FORMATS = {0: "NCHW", 1: "NHWC", 2: "ND", 30: "NCDHW"}
_PRIVATE_FORMATS = {
    3: "NC1HWC0",
    4: "FRACTAL_Z",
    27: "NDHWC",
    29: "FRACTAL_NZ",
    32: "NDC1HWC0",
    33: "FRACTAL_Z_3D",
}


def check(metadata: Sequence[Any], location: Location) -> None:
    """Refuse a tensor whose stored bytes may not be its values in the order of its strides."""
    for flag in _flags(metadata):
        if flag in _PENDING_OPERATIONS:
            raise OpcheckError(
                f"the tensor was saved with a pending {_PENDING_OPERATIONS[flag]}",
                "save x.resolve_conj().resolve_neg()",
                location,
            )
        npu_format = flag.removeprefix(_FORMAT_PREFIX)
        if flag.startswith(_FORMAT_PREFIX) and npu_format not in _BASE_FORMATS.values():
            raise OpcheckError(
                f"the tensor was saved from the NPU's private format {quote(npu_format)}",
                "save x.cpu()",
                location,
            )


def _flags(metadata: Sequence[Any]) -> list[str]:
    """The flags that are set. Older torch_npu gives a format's number, here turned into a flag."""
    flags = []
    for item in metadata:
        match item:
            case bool():  # The oldest torch_npu says only whether the tensor was on an NPU.
                pass
            case int(number) | PickledCall(arguments=(int(number),)) if abs(number) < 1 << 32:
                names = _BASE_FORMATS | _PRIVATE_FORMATS
                flags.append(_FORMAT_PREFIX + names.get(number, str(number)))
            case PickledCall(items=items):
                pairs = zip(items[::2], items[1::2], strict=False)
                flags += [key for key, is_set in pairs if isinstance(key, str) and is_set]
    return flags
