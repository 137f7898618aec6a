"""The element-wise high-level maths and activations: Tanh, Power, Gelu and their kind."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.high_level import REUSE_SOURCE, with_and_without_scratch
from ascend_opcheck.ascendc.declarations import (
    Arguments,
    Constant,
    Declaration,
    StructType,
    enum,
    overloads,
)
from ascend_opcheck.ascendc.numbers import Number
from ascend_opcheck.ascendc.values import Struct
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Tensor, TensorOrScalar
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.device.vector.high_level.element_wise import apply, axpy
from ascend_opcheck.device.vector.high_level.functions import FUNCTIONS, exp_by_series
from ascend_opcheck.device.vector.masks import FirstN
from ascend_opcheck.numerics.dtypes import FLOAT, UINT32

# Each API's default config and its algorithms, the default first. The model gives all one result.
_CONFIGS = {
    "Tanh": ("DEFAULT_TANH_CONFIG", ("INTRINSIC", "SUBSECTION_COMPENSATION")),
    "Sin": ("defaultSinConfig", ("POLYNOMIAL_APPROXIMATION", "RADIAN_REDUCTION")),
    "Cos": ("defaultCosConfig", ("POLYNOMIAL_APPROXIMATION", "RADIAN_REDUCTION")),
    "Atan": ("defaultAtanConfig", ("TAYLOR_EXPANSION", "POLYNOMIAL_APPROXIMATION")),
    "Erf": ("defaultErfConfig", ("PADE_APPROXIMATION", "SUBSECTION_POLYNOMIAL_APPROXIMATION")),
    "Power": ("defaultPowerConfig", ("INTRINSIC", "DOUBLE_FLOAT_TECH")),
    "Fmod": ("DEFAULT_FMOD_CONFIG", ("NORMAL", "ITERATION_COMPENSATION")),
}
_DST = "LocalTensor<T> dstTensor"
_TENSORS = f"{_DST}, LocalTensor<T> srcTensor"
_LOCALS = "LocalTensor<T> dstLocal, LocalTensor<T> srcLocal"
_SRC0, _SRC1 = "LocalTensor<T> src0Tensor", "LocalTensor<T> src1Tensor"


def _call(
    core: Core, args: Arguments, dst: Tensor, *sources: TensorOrScalar, count: int | None
) -> None:
    """Without a count, the call takes all of its first source tensor."""
    api, config = args.api, args.get("config", args)
    if count is None:
        count = next(source.length for source in sources if isinstance(source, Tensor))
    algorithm = config.get("algo")
    if algorithm and algorithm != _CONFIGS[api][1][0] and core.product.arch is not Arch.V3510:
        raise Unsupported(
            Rule.UNSUPPORTED_MODE, f"{api} on {core.product} takes no config", "leave it out"
        )
    may_reuse = args.get("isReuseSource") or config.get("isReuseSource")
    spoils_source = bool(may_reuse) and api in ("Sin", "Cos") and dst.dtype is FLOAT
    if may_reuse and not spoils_source:
        core.journal.warn(Rule.ARGUMENT_IGNORED, f"{api} ignores isReuseSource for {dst.dtype}")
    apply(
        core,
        FUNCTIONS[api],
        dst,
        sources,
        count,
        args.get("sharedTmpBuffer"),
        spoils_source=spoils_source,
        takes_any_value=algorithm == "RADIAN_REDUCTION",
    )


def _unary(core: Core, args: Arguments) -> None:
    _call(core, args, args.dstTensor, args.srcTensor, count=args.get("calCount"))


def _binary(core: Core, args: Arguments) -> None:
    src0 = args.get("src0Tensor") or args.src0Scalar
    src1 = args.get("src1Tensor") or args.src1Scalar
    _call(core, args, args.dstTensor, src0, src1, count=args.get("calCount"))


def _activation(core: Core, args: Arguments) -> None:
    _call(core, args, args.dstLocal, args.srcLocal, count=args.dataSize)


def _swish(core: Core, args: Arguments) -> None:
    _call(core, args, args.dstLocal, args.srcLocal, args.scalarValue, count=args.dataSize)


def _clamp_one_side(core: Core, args: Arguments) -> None:
    _call(core, args, args.dstTensor, args.srcTensor, args.scalar, count=args.calCount)


def _clamp(core: Core, args: Arguments) -> None:
    _call(core, args, args.dst, args.src, args.min, args.max, count=args.count)


def _exp(core: Core, args: Arguments) -> None:
    dst, source, level = args.dstLocal, args.srcLocal, args.taylorExpandLevel
    function = exp_by_series(level)
    if level == 0:
        function.instruction.check(core.product, dst.dtype, dst.dtype, None)
        core.vector.call("Exp", dst, source, extent=FirstN(args.calCount))
        return
    scratch, spoils_source = args.get("sharedTmpBuffer"), args.isReuseSource and dst.dtype is FLOAT
    apply(core, function, dst, [source], args.calCount, scratch, spoils_source=spoils_source)


def _axpy(core: Core, args: Arguments) -> None:
    axpy(
        core, args.dstTensor, args.srcTensor, args.scalarValue, args.calCount, args.sharedTmpBuffer
    )


def _four_forms(templates: str, operands: str) -> list[str]:
    return [
        *with_and_without_scratch(templates, operands, "calCount"),
        *with_and_without_scratch(templates, operands),
    ]


def _with_config(api: str, *operand_lists: str) -> list[Declaration]:
    default, algorithms = _CONFIGS[api]
    fields = f"{api}Algo algo = {algorithms[0]}"
    if api == "Fmod":
        fields += ", uint32_t iterationNum = FMOD_ITERATION_NUM_MAX"
    templates = f"{REUSE_SOURCE}, {api}Config config = {default}"
    forms = [form for operands in operand_lists for form in _four_forms(templates, operands)]
    return [
        enum(f"{api}Algo", algorithms),
        StructType(f"{api}Config", fields),
        Constant(default, Struct(f"{api}Config", {})),
        *overloads(api, _unary if operand_lists == (_TENSORS,) else _binary, *forms),
    ]


DECLARATIONS: list[Declaration] = [
    *overloads(
        "Log Log10",
        _unary,
        f"<{REUSE_SOURCE}>({_TENSORS}, uint32_t calCount)",
        f"<{REUSE_SOURCE}>({_TENSORS})",
    ),
    *overloads(
        "Log2 Tan Asin Acos Sinh Cosh Asinh Acosh Atanh Erfc Frac Sign Sigmoid",
        _unary,
        *_four_forms(REUSE_SOURCE, _TENSORS),
    ),
    *_with_config("Tanh", _TENSORS),
    *_with_config("Sin", _TENSORS),
    *_with_config("Cos", _TENSORS),
    *_with_config("Atan", _TENSORS),
    *_with_config("Erf", _TENSORS),
    Constant("FMOD_ITERATION_NUM_MAX", Number(UINT32, 11)),
    *_with_config("Fmod", f"{_DST}, {_SRC0}, {_SRC1}"),
    *_with_config(
        "Power",
        f"{_DST}, {_SRC0}, {_SRC1}",
        f"{_DST}, {_SRC0}, T src1Scalar",
        f"{_DST}, T src0Scalar, {_SRC1}",
    ),
    *overloads(
        "ClampMin ClampMax",
        _clamp_one_side,
        f"<{REUSE_SOURCE}>({_TENSORS}, T scalar, uint32_t calCount)",
        f"<{REUSE_SOURCE}>({_TENSORS}, LocalTensor<uint8_t> sharedTmpBuffer, T scalar, "
        "uint32_t calCount)",
    ),
    StructType("ClampConfig", "bool isReuseSource = false"),
    Constant("DEFAULT_CLAMP_CONFIG", Struct("ClampConfig", {})),
    *overloads(
        "Clamp",
        _clamp,
        *(
            "<ClampConfig config = DEFAULT_CLAMP_CONFIG, typename T>(LocalTensor<T> dst, "
            f"LocalTensor<T> src, {lowest} min, {highest} max, uint32_t count)"
            for lowest in ("LocalTensor<T>", "T")
            for highest in ("LocalTensor<T>", "T")
        ),
    ),
    *overloads(
        "Gelu FasterGelu FasterGeluV2",
        _activation,
        *with_and_without_scratch(
            "typename T, bool highPrecision = false, bool highPerformance = false",
            _LOCALS,
            "dataSize",
        ),
    ),
    *overloads(
        "Exp",
        _exp,
        *with_and_without_scratch(
            "typename T, uint8_t taylorExpandLevel, bool isReuseSource = false", _LOCALS, "calCount"
        ),
    ),
    *overloads(
        "Axpy",
        _axpy,
        f"<typename T, typename U, bool isReuseSource = false>({_DST}, LocalTensor<U> srcTensor, "
        "U scalarValue, LocalTensor<uint8_t> sharedTmpBuffer, uint32_t calCount)",
    ),
    *overloads("Silu", _activation, f"<{REUSE_SOURCE}>({_LOCALS}, uint32_t dataSize)"),
    *overloads("Swish", _swish, f"<{REUSE_SOURCE}>({_LOCALS}, uint32_t dataSize, T scalarValue)"),
]
