"""The high-level calls on the rows of a matrix: SoftMax, the normalisations and the reductions."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.high_level import REUSE_SOURCE, numbers_struct, scratch_between
from ascend_opcheck.ascendc.declarations import (
    Arguments,
    Constant,
    Declaration,
    StructType,
    enum,
    overloads,
)
from ascend_opcheck.ascendc.numbers import Number
from ascend_opcheck.ascendc.values import REDUCE_PATTERNS, Struct
from ascend_opcheck.device.copies.limits import require_3510
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule, Unsupported
from ascend_opcheck.device.vector.high_level import normalisation
from ascend_opcheck.device.vector.high_level.axis_reductions import reduce_axis
from ascend_opcheck.device.vector.high_level.matrices import Matrix, value_of
from ascend_opcheck.device.vector.high_level.normalisation import Partials, Scaling
from ascend_opcheck.numerics.dtypes import BOOL, FLOAT


def _softmax(core: Core, args: Arguments) -> None:
    """Only the shape counts, as the vendor's code replaces a tiling that does not fit it."""
    info, config = args.softmaxShapeInfo, args.config
    if args.get("isDataFormatNZ") or config.mode != "SOFTMAX_NORMAL":
        raise NotModelled("SoftMax with the NZ format or a mode")
    if info.srcM == 0 or info.srcK == 0:
        raise NotModelled("SoftMax with the shape kept in its tensor", "pass a SoftMaxShapeInfo")
    source = Matrix(args.srcTensor, (info.oriSrcM, info.oriSrcK), (info.srcM, info.srcK))
    statistics = [args.sumTensor, args.maxTensor] if args.get("sumTensor") else []
    normalisation.softmax(core, args.dstTensor, source, statistics, args.get("sharedTmpBuffer"))


def _scaling(args: Arguments) -> Scaling:
    config = args.get("config", args)
    if config.get("isOnlyOutput"):
        raise NotModelled(f"{args.api} with isOnlyOutput", "the vendor supports only false")
    gamma = None if config.get("isNoGamma") else args.gamma
    beta = None if config.get("isNoBeta") else args.beta
    return Scaling(value_of(args.epsilon), gamma, beta)


def _check_filled_in(api: str, size: int) -> None:
    if size == 0:
        raise DeviceError(
            Rule.UNSUPPORTED_SHAPE,
            f"{api}: the tiling gives a length of 0",
            "fill it in with GetLayerNormNDTilingInfo",
        )


def _layer_norm_by_tiling(core: Core, args: Arguments) -> None:
    tiling = args.tiling
    shape = (tiling.bLength * tiling.sLength, tiling.hLength)
    _check_filled_in(args.api, min(shape))
    normalisation.layer_norm(
        core,
        args.output,
        args.outputMean,
        args.outputVariance,
        Matrix(args.inputX, shape),
        _scaling(args),
        args.get("sharedTmpBuffer"),
        gives_rstd=False,
        weight=value_of(tiling.lastDimValueBack),
        may_reuse_source=args.isReuseSource and args.T is FLOAT,
    )


def _rows(args: Arguments, length: int) -> Matrix:
    rows = args.para.aLength
    return Matrix(args.inputX, (rows, length), (rows, args.para.rLengthWithPadding))


def _layer_norm(core: Core, args: Arguments) -> None:
    _check_filled_in(args.api, args.tiling.rLength)
    if not args.config.isOutputRstd:
        require_3510("LayerNorm without isOutputRstd", core.product)
    normalisation.layer_norm(
        core,
        args.output,
        args.outputMean,
        args.outputRstd,
        _rows(args, args.tiling.rLength),
        _scaling(args),
        args.get("sharedTmpBuffer"),
        gives_rstd=args.config.isOutputRstd,
    )


def _normalize(core: Core, args: Arguments) -> None:
    config = args.config
    if config.reducePattern != "AR":
        raise Unsupported(Rule.UNSUPPORTED_MODE, "Normalize has only one pattern", "use AR")
    if config.aLength not in (-1, args.para.aLength):
        raise DeviceError(
            Rule.UNSUPPORTED_SHAPE,
            f"Normalize: aLength is {config.aLength} in config and {args.para.aLength} in para",
            "make them agree, or leave the config's at -1",
        )
    statistics = (args.inputMean, args.inputVariance)
    if config.aLength == 1 and any(
        each.address % BLOCK_BYTES for each in (args.outputRstd, *statistics)
    ):
        raise NotModelled("Normalize of one row with unaligned statistics")
    source, scratch = _rows(args, args.para.rLength), args.get("sharedTmpBuffer")
    normalisation.normalize(
        core, args.output, args.outputRstd, statistics, source, _scaling(args), scratch
    )


def _welford_update(core: Core, args: Arguments) -> None:
    para = args.para
    if para.rnLength != 1 or args.U is not FLOAT:
        raise Unsupported(
            Rule.UNSUPPORTED_MODE,
            f"WelfordUpdate: rnLength is {para.rnLength} and the statistics are {args.U}",
            "use 1 and float",
        )
    normalisation.welford_update(
        core,
        (args.outputMean, args.outputVariance),
        (args.inputMean, args.inputVariance),
        Matrix(args.inputX, (1, para.abComputeLength), (1, para.abLength)),
        value_of(para.nRec),
        args.get("sharedTmpBuffer"),
        copies_padding=args.config.isInplace,
        may_reuse_source=args.isReuseSource,
    )


def _welford_finalize(core: Core, args: Arguments) -> None:
    para, counts = args.para, args.get("counts")
    mean_weight = variance_weight = value_of(para.rRec)
    if args.config.isCorrection:
        require_3510("WelfordFinalize with isCorrection", core.product)
        variance_weight = value_of(para.rRecWithCorrection)
    if counts is None and para.tailCount and para.tailCountLength:
        counts = [(para.headCount, para.headCountLength), (para.tailCount, para.tailCountLength)]
    elif counts is None:
        if para.rnLength == 0:
            raise DeviceError(Rule.UNSUPPORTED_SHAPE, "WelfordFinalize: rnLength is 0")
        counts = [(para.rnLength, para.abLength)]
        mean_weight = value_of(para.abRec) / para.rnLength
    normalisation.welford_finalize(
        core,
        args.outputMean,
        args.outputVariance,
        Partials(args.inputMean, args.inputVariance, para.abLength, counts),
        (mean_weight, variance_weight),
        args.get("sharedTmpBuffer"),
    )


def _reduce(core: Core, args: Arguments) -> None:
    pattern = args.get("pattern")
    if pattern not in REDUCE_PATTERNS or len(args.srcShape) < 2:
        raise Unsupported(
            Rule.UNSUPPORTED_MODE,
            f"{args.api} reduces only a matrix",
            "use Pattern::Reduce::AR or RA, and a shape of two sizes",
        )
    reduce_axis(
        core,
        args.api,
        args.dstTensor,
        args.srcTensor,
        args.srcShape[:2],
        0 if pattern.name.endswith("RA") else 1,
        args.get("sharedTmpBuffer"),
        may_reuse_source=args.isReuseSource,
    )


def _tensors(element: str, names: str) -> str:
    return ", ".join(f"LocalTensor<{element}> {name}" for name in names.split())


_TRUE = Number(BOOL, 1)
_SOFTMAX = f"{REUSE_SOURCE}, bool isBasicBlock = false"
_SOFTMAX_CONFIG = "SoftmaxConfig config = SOFTMAX_DEFAULT_CFG"
_SOFTMAX_SHAPE = "SoftMaxTiling tiling, SoftMaxShapeInfo softmaxShapeInfo = {}"
_SCALED = f"LocalTensor<T> inputX, {_tensors('U', 'gamma beta')}"
_OPTIONAL = "bool isNoBeta = false, bool isNoGamma = false, bool isOnlyOutput = false"
_STATISTICS = "outputMean outputVariance inputMean inputVariance"
_FINALIZE = "bool isReuseSource = false, WelfordFinalizeConfig config = WFFINALIZE_DEFAULT_CFG"
_ROUNDS = (
    "tmpBufSize oneTmpSize firstTmpStartPos secondTmpStartPos thirdTmpStartPos loopRound "
    "inputRoundSize inputTailSize inputTailPos meanVarRoundSize meanVarTailSize meanVarTailPos"
)

DECLARATIONS: list[Declaration] = [
    numbers_struct(
        "tiling::SoftMaxTiling",
        "srcM srcK srcSize outMaxM outMaxK outMaxSize splitM splitK splitSize reduceM reduceK "
        "reduceSize rangeM tailM tailSplitSize tailReduceSize",
    ),
    numbers_struct("SoftMaxShapeInfo", "srcM srcK oriSrcM oriSrcK"),
    enum("SoftmaxMode", "SOFTMAX_NORMAL SOFTMAX_OUTPUT_WITHOUT_BRC"),
    StructType(
        "SoftmaxConfig",
        "bool isCheckTiling = true, uint32_t oriSrcM = 0, uint32_t oriSrcK = 0, "
        "SoftmaxMode mode = SOFTMAX_NORMAL",
        constructors=(1, 3, 4),
    ),
    Constant("SOFTMAX_DEFAULT_CFG", Struct("SoftmaxConfig", {})),
    *overloads(
        "SoftMax",
        _softmax,
        *scratch_between(
            f"{_SOFTMAX}, {_SOFTMAX_CONFIG}", _tensors("T", "dstTensor srcTensor"), _SOFTMAX_SHAPE
        ),
        *scratch_between(
            f"{_SOFTMAX}, bool isDataFormatNZ = false, {_SOFTMAX_CONFIG}, typename U",
            f"LocalTensor<T> dstTensor, {_tensors('U', 'sumTensor maxTensor')}, "
            "LocalTensor<T> srcTensor",
            _SOFTMAX_SHAPE,
        ),
    ),
    numbers_struct(
        "tiling::LayerNormTiling",
        "bLength sLength hLength originalHLength inputXSize meanVarSize numberOfTmpBuf "
        "meanTmpTensorPos meanTmpTensorSize varianceTmpTensorPos varianceTmpTensorSize "
        f"{_ROUNDS} bshCurLength bsCurLength lastDimValueBack*",
    ),
    numbers_struct(
        "tiling::LayerNormSeparateTiling",
        "aLength rLength halfAddRepeatTimes rHeadLength k2Rec* k2RRec* inputXSize meanVarSize "
        "numberOfTmpBuf varianceTmpTensorPos varianceTmpTensorSize "
        f"{_ROUNDS} arCurLength aCurLength rValueBack*",
    ),
    numbers_struct("LayerNormPara", "aLength rLength rLengthWithPadding"),
    StructType("LayerNormConfig", f"{_OPTIONAL}, bool isOutputRstd = true"),
    Constant("LNCFG_NORM", Struct("LayerNormConfig", {})),
    *overloads(
        "LayerNorm",
        _layer_norm_by_tiling,
        *scratch_between(
            REUSE_SOURCE,
            _tensors("T", "output outputMean outputVariance inputX gamma beta"),
            "T epsilon, LayerNormTiling tiling",
        ),
    ),
    *overloads(
        "LayerNorm",
        _layer_norm,
        *scratch_between(
            f"typename U, {REUSE_SOURCE}, LayerNormConfig config = LNCFG_NORM",
            f"LocalTensor<T> output, {_tensors('float', 'outputMean outputRstd')}, {_SCALED}, "
            "float epsilon",
            "LayerNormPara para, LayerNormSeparateTiling tiling",
        ),
    ),
    enum("ReducePattern", "AR RA R"),
    numbers_struct("NormalizePara", "aLength rLength rLengthWithPadding"),
    StructType(
        "NormalizeConfig", f"ReducePattern reducePattern = AR, int32_t aLength = -1, {_OPTIONAL}"
    ),
    Constant("NLCFG_NORM", Struct("NormalizeConfig", {})),
    Constant("NLCFG_NOBETA", Struct("NormalizeConfig", {"isNoBeta": _TRUE})),
    Constant("NLCFG_NOGAMMA", Struct("NormalizeConfig", {"isNoGamma": _TRUE})),
    Constant("NLCFG_NOOPT", Struct("NormalizeConfig", {"isNoBeta": _TRUE, "isNoGamma": _TRUE})),
    *overloads(
        "Normalize",
        _normalize,
        *scratch_between(
            f"typename U, {REUSE_SOURCE}, NormalizeConfig config = NLCFG_NORM",
            f"LocalTensor<T> output, {_tensors('float', 'outputRstd inputMean inputVariance')}, "
            f"{_SCALED}",
            "float epsilon, NormalizePara para",
        ),
    ),
    numbers_struct("WelfordUpdateParam", "rnLength abLength abComputeLength nRec*"),
    StructType("WelfordUpdateConfig", "bool isInplace = false", constructors=(1,)),
    Constant("WFUPDATE_DEFAULT_CFG", Struct("WelfordUpdateConfig", {})),
    *overloads(
        "WelfordUpdate",
        _welford_update,
        *scratch_between(
            "typename T, typename U, bool isReuseSource = false, "
            "WelfordUpdateConfig config = WFUPDATE_DEFAULT_CFG",
            f"{_tensors('U', _STATISTICS)}, LocalTensor<T> inputX",
            "WelfordUpdateParam para",
        ),
    ),
    numbers_struct(
        "WelfordFinalizePara",
        "rnLength abLength headCount headCountLength tailCount tailCountLength abRec* rRec* "
        "rRecWithCorrection*",
    ),
    StructType("WelfordFinalizeConfig", "bool isCorrection = false", constructors=(1,)),
    Constant("WFFINALIZE_DEFAULT_CFG", Struct("WelfordFinalizeConfig", {})),
    *overloads(
        "WelfordFinalize",
        _welford_finalize,
        *scratch_between(_FINALIZE, _tensors("float", _STATISTICS), "WelfordFinalizePara para"),
        *scratch_between(
            _FINALIZE,
            f"{_tensors('float', _STATISTICS)}, LocalTensor<int32_t> counts",
            "WelfordFinalizePara para",
        ),
    ),
    *overloads(
        "ReduceSum ReduceMax ReduceMin ReduceMean",
        _reduce,
        *scratch_between(
            "typename T, typename pattern, bool isReuseSource = false",
            _tensors("T", "dstTensor srcTensor"),
            "uint32_t srcShape[], bool srcInnerPad",
        ),
    ),
]
