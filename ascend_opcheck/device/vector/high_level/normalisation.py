"""SoftMax, LayerNorm, Normalize and the two halves of Welford's algorithm."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.high_level.functions import (
    ON_FLOATS,
    instruction,
    rounded_once,
)
from ascend_opcheck.device.vector.high_level.matrices import (
    Matrix,
    Shape,
    check_padding,
    run_formula,
)
from ascend_opcheck.device.vector.high_level.steps import first, run_steps, works_in_registers
from ascend_opcheck.device.vector.instruction import Instruction, Overlap, Trait
from ascend_opcheck.device.vector.instructions.bitwise import move
from ascend_opcheck.device.vector.instructions.type_lists import FLOATS
from ascend_opcheck.device.vector.ports import IndexedPort
from ascend_opcheck.device.vector.support import row
from ascend_opcheck.numerics.dtypes import FLOAT, Array, DType
from ascend_opcheck.numerics.portable import exp, row_sums

_WITH_BFLOAT16 = ON_FLOATS | {Arch.V3510: row(f"{FLOATS} bf16")}
_SOFTMAX = instruction("SoftMax", rounded_once, ON_FLOATS | {Arch.V3002: row(FLOATS)})
_LAYER_NORM_BY_TILING = instruction("LayerNorm", rounded_once, ON_FLOATS)
_LAYER_NORM = instruction("LayerNorm", rounded_once, _WITH_BFLOAT16)
_NORMALIZE = instruction("Normalize", rounded_once, _WITH_BFLOAT16)
_WELFORD_UPDATE = instruction("WelfordUpdate", rounded_once, _WITH_BFLOAT16)
_WELFORD_COPY = Instruction(
    "WelfordUpdate", move, ON_FLOATS, traits=Trait.MOVES_BITS, overlap=Overlap.ANY
)
_WELFORD_FINALIZE = instruction("WelfordFinalize", rounded_once, ON_FLOATS)


def softmax(
    core: Core,
    dst: Tensor,
    source: Matrix,
    sums_and_maxima: Sequence[Tensor],
    scratch: Tensor | None,
) -> None:
    """`sums_and_maxima` is those two tensors, or empty. Each row's value fills a block of them."""
    padded_shape = _checked(core, _SOFTMAX, source)
    results = [Matrix(dst, source.shape, padded_shape)]
    for tensor in sums_and_maxima:
        _check_precision(_SOFTMAX.name, tensor, dst.dtype)
        width = BLOCK_BYTES // tensor.dtype.size
        results.append(Matrix(tensor, (source.shape[0], width), (padded_shape[0], width)))

    def formula(x: Array) -> Sequence[Array]:
        maxima = x.max(axis=1, keepdims=True)
        powers = exp(x - maxima)
        sums = row_sums(powers)
        return (powers / sums, sums, maxima)[: len(results)]

    run_formula(core, _SOFTMAX, formula, results, [source], scratch)


@dataclass(frozen=True)
class Scaling:
    """What takes a centred row to the output. A tensor that the config leaves out is None."""

    epsilon: float
    gamma: Tensor | None
    beta: Tensor | None

    def sources(self, api: str, x: Matrix) -> list[Matrix]:
        tensors = [each for each in (self.gamma, self.beta) if each is not None]
        for tensor in tensors:
            _check_precision(api, tensor, x.tensor.dtype)
        return [Matrix(tensor, (1, x.shape[1])) for tensor in tensors]

    def apply(self, centred: Array, variance: Array, given: Sequence[Array]) -> tuple[Array, Array]:
        """The output, and rstd. `given` holds the values of `sources`."""
        rstd = 1 / np.sqrt(variance + self.epsilon)
        output = centred * rstd
        if self.gamma is not None:
            output = output * given[0]
        if self.beta is not None:
            output = output + given[-1]
        return output, rstd


def layer_norm(
    core: Core,
    dst: Tensor,
    means: Tensor,
    spreads: Tensor,
    source: Matrix,
    scaling: Scaling,
    scratch: Tensor | None,
    *,
    gives_rstd: bool,
    weight: float | None = None,
    may_reuse_source: bool = False,
) -> None:
    """`spreads` gets each row's rstd or its variance.

    The form for [B, S, H] takes `weight`, which stands for 1 / H, from its tiling. Atlas 350
    divides by the padded length instead.
    """
    call = _LAYER_NORM if weight is None else _LAYER_NORM_BY_TILING
    padded_shape, (rows, length) = _checked(core, call, source), source.shape
    share = 1 / length if weight is None or works_in_registers(core) else weight

    def formula(x: Array, *given: Array) -> Sequence[Array]:
        mean = row_sums(x) * share
        centred = x - mean
        variance = row_sums(centred * centred) * share
        output, rstd = scaling.apply(centred, variance, given)
        return output, mean, rstd if gives_rstd else variance

    results = [
        Matrix(dst, source.shape, padded_shape),
        Matrix(means, (rows, 1)),
        Matrix(spreads, (rows, 1)),
    ]
    sources = [source, *scaling.sources(call.name, source)]
    reused = source.tensor if may_reuse_source else None
    run_formula(core, call, formula, results, sources, scratch, reused)


def normalize(
    core: Core,
    dst: Tensor,
    rstds: Tensor,
    statistics: tuple[Tensor, Tensor],
    source: Matrix,
    scaling: Scaling,
    scratch: Tensor | None,
) -> None:
    """`statistics` is each row's mean, and its variance."""
    padded_shape, column = _checked(core, _NORMALIZE, source), (source.shape[0], 1)

    def formula(x: Array, mean: Array, variance: Array, *given: Array) -> Sequence[Array]:
        return scaling.apply(x - mean, variance, given)

    results = [Matrix(dst, source.shape, padded_shape), Matrix(rstds, column)]
    sources = [source, *(Matrix(tensor, column) for tensor in statistics)]
    sources += scaling.sources(_NORMALIZE.name, source)
    run_formula(core, _NORMALIZE, formula, results, sources, scratch)


def welford_update(
    core: Core,
    new: tuple[Tensor, Tensor],
    old: tuple[Tensor, Tensor],
    source: Matrix,
    weight: float,
    scratch: Tensor | None,
    *,
    copies_padding: bool,
    may_reuse_source: bool,
) -> None:
    """`new` and `old` are the running means, and the running sums of squared deviations."""
    api, shape = _WELFORD_UPDATE.name, source.shape
    _, padded_length = _checked(core, _WELFORD_UPDATE, source)

    # On every product, the vendor's code is just these steps, each rounded to float.
    def formula(*given: Array) -> Sequence[Array]:
        operands: list[Array] = [each.astype(np.float32) for each in given]
        x, mean, squares = operands
        new_mean = mean + (x - mean) * np.float32(weight)
        new_squares = squares + (x - mean) * (x - new_mean)
        return new_mean.astype(np.float64), new_squares.astype(np.float64)

    if copies_padding and shape[1] < padded_length:
        every = np.arange(padded_length)
        for dst, before in zip(new, old, strict=True):
            whole = first(core, api, dst, padded_length, is_write=True)
            run_steps(core, _WELFORD_COPY, whole, [IndexedPort(before, elements=every)])
    results = [Matrix(tensor, shape) for tensor in new]
    sources = [Matrix(tensor, shape) for tensor in (source.tensor, *old)]
    reused = source.tensor if may_reuse_source else None
    run_formula(core, _WELFORD_UPDATE, formula, results, sources, scratch, reused)


@dataclass(frozen=True)
class Partials:
    """What WelfordUpdate has left in each lane, and how many values each lane has seen."""

    means: Tensor
    squares: Tensor
    length: int
    counts: Tensor | Sequence[tuple[int, int]]
    """A tensor, or else runs of lanes: the count that each has, and how many they are."""


def welford_finalize(
    core: Core,
    mean: Tensor,
    variance: Tensor,
    partials: Partials,
    weights: tuple[float, float],
    scratch: Tensor | None,
) -> None:
    """`weights` is what one value counts for in the mean, and in the variance."""
    api, shape, counts = _WELFORD_FINALIZE.name, (1, partials.length), partials.counts
    _checked(core, _WELFORD_FINALIZE, Matrix(partials.means, shape))
    # Except on Atlas 350, the rest of each result's block is cleared.
    width = 1 if works_in_registers(core) else BLOCK_BYTES // FLOAT.size

    def formula(means: Array, squares: Array, seen: Array | None = None) -> Sequence[Array]:
        if not isinstance(counts, Tensor):
            seen = np.concatenate([np.full(lanes, float(count)) for count, lanes in counts])
        assert seen is not None
        overall = row_sums(means * seen) * weights[0]
        spread = row_sums(squares + seen * (means - overall) * (means - overall)) * weights[1]
        return [np.pad(each, ((0, 0), (0, width - 1))) for each in (overall, spread)]

    sources = [Matrix(partials.means, shape), Matrix(partials.squares, shape)]
    if isinstance(counts, Tensor):
        sources.append(Matrix(counts, shape))
    elif (lanes := sum(lanes for _, lanes in counts)) != partials.length:
        raise DeviceError(
            Rule.UNSUPPORTED_SHAPE,
            f"{api}: headCountLength and tailCountLength make {lanes}, but abLength is {shape[1]}",
            "make them add up to abLength",
        )
    results = [Matrix(mean, (1, width)), Matrix(variance, (1, width))]
    run_formula(core, _WELFORD_FINALIZE, formula, results, sources, scratch)


def _checked(core: Core, call: Instruction, source: Matrix) -> Shape:
    """The source's padded shape, once its type and its shapes are known to be supported."""
    dtype, padded_shape = source.tensor.dtype, source.padded_shape or source.shape
    call.check(core.product, dtype, dtype, None)
    check_padding(call.name, dtype, source.shape, padded_shape)
    return padded_shape


def _check_precision(api: str, tensor: Tensor, dtype: DType) -> None:
    if tensor.dtype not in (dtype, FLOAT):
        raise DeviceError(
            Rule.UNSUPPORTED_DTYPE,
            f"{api}: {tensor.name} holds {tensor.dtype}, but the source is {dtype}",
            "give it the source's type, or float",
        )
