"""High-level calls that are one instruction of the model: classifying, Where, rounding, Xor."""

from __future__ import annotations

from ascend_opcheck.ascendc.declarations import (
    Arguments,
    Constant,
    Declaration,
    StructType,
    overloads,
)
from ascend_opcheck.ascendc.values import Struct
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.masks import FirstN

REUSE_SOURCE = "typename T, bool isReuseSource = false"
_TWO_SOURCES = "LocalTensor<T> dstTensor, LocalTensor<T> src0Tensor, LocalTensor<T> src1Tensor"
_TENSORS = "LocalTensor<T> dstTensor, LocalTensor<T> srcTensor"


def with_and_without_scratch(templates: str, operands: str, count: str = "") -> list[str]:
    """The two prototypes that most high-level APIs have. `count` names their last parameter."""
    ending = f", uint32_t {count}" if count else ""
    return [
        f"<{templates}>({operands}{ending})",
        f"<{templates}>({operands}, LocalTensor<uint8_t> sharedTmpBuffer{ending})",
    ]


def scratch_between(templates: str, operands: str, ending: str) -> list[str]:
    """The two prototypes of an API whose sharedTmpBuffer comes before its last parameters."""
    return [
        f"<{templates}>({operands}, {ending})",
        f"<{templates}>({operands}, LocalTensor<uint8_t> sharedTmpBuffer, {ending})",
    ]


def numbers_struct(name: str, fields: str) -> StructType:
    """An aggregate of uint32_t fields. A `*` marks one that is a float."""
    declared = [
        f"float {word[:-1]} = 0" if word.endswith("*") else f"uint32_t {word} = 0"
        for word in fields.split()
    ]
    return StructType(name, ", ".join(declared))


def run_first_n(core: Core, args: Arguments, dst: Tensor, *sources: Tensor, count: int) -> None:
    config = args.get("config", args)
    if config.get("isReuseSource"):
        core.journal.warn(
            Rule.ARGUMENT_IGNORED, f"{args.api} ignores isReuseSource, which is reserved"
        )
    scratch = args.get("sharedTmpBuffer")
    core.vector.call(args.api, dst, *sources, extent=FirstN(count), scratch=scratch)


def _round(core: Core, args: Arguments) -> None:
    count = args.get("calCount", args.srcTensor.length)
    run_first_n(core, args, args.dstTensor, args.srcTensor, count=count)


def _unary(core: Core, args: Arguments) -> None:
    run_first_n(core, args, args.dst, args.src, count=args.get("calCount", args.get("count")))


def _xor(core: Core, args: Arguments) -> None:
    sources = (args.src0Tensor, args.src1Tensor)
    if args.get("calCount") is None and sources[0].length != sources[1].length:
        raise DeviceError(
            Rule.OUT_OF_BOUNDS,
            f"Xor has no count, and its sources have {sources[0].length} and {sources[1].length} "
            "elements",
            "pass calCount, or give the sources one size",
        )
    run_first_n(core, args, args.dstTensor, *sources, count=args.get("calCount", sources[0].length))


def _where(core: Core, args: Arguments) -> None:
    run_first_n(core, args, args.dst, args.src0, args.src1, args.condition, count=args.count)


def _with_config(api: str, default: str, types: str, operands: str) -> list[Declaration]:
    templates = f"{api}Config config = {default}, {types}"
    return [
        StructType(f"{api}Config", "bool isReuseSource = false"),
        Constant(default, Struct(f"{api}Config", {})),
        *overloads(api, _unary, *with_and_without_scratch(templates, operands, "count")),
    ]


_CLASSIFY = ("typename T, typename U", "LocalTensor<T> dst, LocalTensor<U> src")

DECLARATIONS: list[Declaration] = [
    *_with_config("IsInf", "DEFAULT_IS_INF_CONFIG", *_CLASSIFY),
    *_with_config("IsNan", "DEFAULT_IS_NAN_CONFIG", *_CLASSIFY),
    *_with_config(
        "Rint", "DEFAULT_RINT_CONFIG", "typename T", "LocalTensor<T> dst, LocalTensor<T> src"
    ),
    *overloads(
        "IsFinite",
        _unary,
        "<typename T, typename U>(LocalTensor<U> dst, LocalTensor<T> src, uint32_t calCount)",
    ),
    # U and S are the whole types of the sources, so a scalar is not converted to T.
    *overloads(
        "Where",
        _where,
        *(
            "<typename T, typename U = T, typename S = T, typename V>(LocalTensor<T> dst, "
            f"{first} src0, {second} src1, LocalTensor<V> condition, uint32_t count)"
            for first in ("LocalTensor<T>", "U")
            for second in ("LocalTensor<T>", "S")
        ),
    ),
    *overloads(
        "Floor Ceil Round Trunc",
        _round,
        *with_and_without_scratch(REUSE_SOURCE, _TENSORS, "calCount"),
    ),
    *overloads("Trunc", _round, *with_and_without_scratch(REUSE_SOURCE, _TENSORS)),
    *overloads("Xor", _xor, *with_and_without_scratch(REUSE_SOURCE, _TWO_SOURCES, "calCount")),
    *overloads("Xor", _xor, *with_and_without_scratch(REUSE_SOURCE, _TWO_SOURCES)),
]
