"""The library's operators as people write them: the textbook formula, in float32 throughout."""

import math

import numpy as np

F = np.float32


def in_sequence(x):
    return np.cumsum(x, axis=-1)[..., -1:]


def backwards(x):
    return in_sequence(x[..., ::-1])


def by_lanes(x):
    """As a vector unit does it: 64 running sums, which are then added pairwise."""
    padded = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, -x.shape[-1] % 64)])
    lanes = np.cumsum(padded.reshape(*x.shape[:-1], -1, 64), axis=-2)[..., -1, :]
    while lanes.shape[-1] > 1:
        lanes = lanes[..., 0::2] + lanes[..., 1::2]
    return lanes


ORDERS = (in_sequence, backwards, by_lanes)


def erf(x):
    """Abramowitz and Stegun's formula 7.1.26."""
    t = 1 / (1 + F(0.3275911) * np.abs(x))
    series = np.polyval(
        F([1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0]), t
    )
    return np.copysign(1 - series * np.exp(-x * x), x)


def gelu(x, approximate="none"):
    if approximate == "tanh":
        return x / 2 * (1 + np.tanh(F(math.sqrt(2 / math.pi)) * (x + F(0.044715) * x**3)))
    return x / 2 * (1 + erf(x * F(math.sqrt(0.5))))


def softplus(x, beta=1.0, threshold=20.0):
    return np.where(x * F(beta) > threshold, x, np.log(1 + np.exp(x * F(beta))) / F(beta))


def dynamic_quant(x, to_integer=np.rint):
    largest = np.abs(x).max(-1, keepdims=True)
    return to_integer(x * (127 / largest)), largest[..., 0] / 127


def swiglu(x):
    gate, value = np.split(x, 2, axis=-1)
    return gate / (1 + np.exp(-gate)) * value


WITHOUT_SUMS = {
    "Gelu": gelu,
    "Silu": lambda x: x / (1 + np.exp(-x)),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Tanh": lambda x: 1 - 2 / (np.exp(2 * x) + 1),
    "Erf": erf,
    "Sin": np.sin,
    "Cos": np.cos,
    "Sinh": lambda x: (np.exp(x) - np.exp(-x)) / 2,
    "Cosh": lambda x: (np.exp(x) + np.exp(-x)) / 2,
    "Atan": np.arctan,
    "Softplus": softplus,
    "LeakyRelu": lambda x, negative_slope=0.01: np.where(x < 0, x * F(negative_slope), x),
    "Elu": lambda x, alpha=1.0: np.where(x > 0, x, F(alpha) * (np.exp(x) - 1)),
    "Sign": np.sign,
    "Clamp": lambda x, min, max: np.fmin(np.fmax(x, F(min)), F(max)),
    "ReduceMax": lambda x: np.fmax.reduce(x, -1),
    "ReduceMin": lambda x: np.fmin.reduce(x, -1),
    "ArgMax": lambda x: x.argmax(-1),
    "Transpose": lambda x: x.swapaxes(-2, -1),
    "SwiGlu": swiglu,
    "DynamicQuant": dynamic_quant,
}


def with_sums(total, length=lambda x: x.shape[-1]):
    """The operators that sum a row with `total`, and divide by its `length` for a mean."""

    def mean(x):
        return total(x) / F(length(x))

    def softmax(x):
        powers = np.exp(x - x.max(-1, keepdims=True))
        return powers * (1 / total(powers))

    def log_softmax(x):
        largest = x.max(-1, keepdims=True)
        return x - (largest + np.log(total(np.exp(x - largest))))

    def rms_norm(x, gamma, eps=1e-6):
        rstd = 1 / np.sqrt(mean(x * x) + F(eps))
        return x * rstd * gamma, rstd

    def layer_norm(x, gamma, beta, eps=1e-5):
        centred = x - mean(x)
        rstd = 1 / np.sqrt(mean(centred * centred) + F(eps))
        return centred * rstd * gamma + beta, mean(x), rstd

    return {
        "Softmax": softmax,
        "LogSoftmax": log_softmax,
        "RmsNorm": rms_norm,
        "LayerNorm": layer_norm,
        "ReduceSum": lambda x: total(x)[..., 0],
        "ReduceMean": lambda x: mean(x)[..., 0],
    }


def layer_norm_in_one_pass(x, gamma, beta, eps=1e-5):
    mean, square = (in_sequence(each) / F(x.shape[-1]) for each in (x, x * x))
    rstd = 1 / np.sqrt(square - mean * mean + F(eps))
    return (x * rstd - mean * rstd) * gamma + beta, mean, rstd


def scan_by_doubling(x):
    x, step = x.copy(), 1
    while step < x.shape[-1]:
        x[..., step:] = x[..., step:] + x[..., :-step]
        step *= 2
    return x


def scan_by_tiles(x):
    tiles, carry = [], F(0)
    for tile in np.split(x, range(512, x.shape[-1], 512), axis=-1):
        tiles.append(np.cumsum(tile, axis=-1) + carry)
        carry = tiles[-1][..., -1:]
    return np.concatenate(tiles, axis=-1)


RIGHT = {
    **{f"{name}-plain": kernel for name, kernel in WITHOUT_SUMS.items()},
    **{
        f"{name}-{total.__name__}": kernel
        for total in ORDERS
        for name, kernel in with_sums(total).items()
    },
    "LayerNorm-in_one_pass": layer_norm_in_one_pass,
    "CumSum-in_sequence": lambda x: np.cumsum(x, axis=-1),
    "CumSum-by_doubling": scan_by_doubling,
    "CumSum-by_tiles": scan_by_tiles,
}
"""Right kernels, by their operator's name and a variant."""


def padded(x, value=0):
    """To a whole block of floats."""
    return np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, -x.shape[-1] % 8)], constant_values=value)


def in_half(x):
    return np.cumsum(x.astype(np.float16), axis=-1)[..., -1:].astype(F)


def without_tail(x):
    """A row of one element is left whole, so that the fault must be found in longer ones."""
    return x[..., : max(x.shape[-1] - 1, 1)]


def unwritten_tail(kernel):
    def faulty(*inputs, **params):
        y = kernel(*inputs, **params).copy()
        y.reshape(-1)[-1:] = 0
        return y

    return faulty


_right = with_sums(by_lanes)
WRONG = {
    "Softmax-no_maximum": lambda x: np.exp(x) / by_lanes(np.exp(x)),
    "LogSoftmax-no_maximum": lambda x: x - np.log(by_lanes(np.exp(x))),
    "Softmax-first_as_maximum": lambda x: (e := np.exp(x - x[..., :1])) / by_lanes(e),
    "LogSoftmax-log_of_softmax": lambda x: np.log(_right["Softmax"](x)),
    **{
        f"{name}-padding_in_sum": lambda x, name=name: _right[name](padded(x))[..., : x.shape[-1]]
        for name in ("Softmax", "LogSoftmax")
    },
    "ReduceSum-padding_in_sum": lambda x: by_lanes(padded(x, 1))[..., 0],
    "ReduceMax-padding": lambda x: padded(x).max(-1),
    "ReduceMin-padding": lambda x: padded(x).min(-1),
    "ArgMax-padding": lambda x: padded(x).argmax(-1),
    "ArgMax-last_of_equals": lambda x: x.shape[-1] - 1 - x[..., ::-1].argmax(-1),
    **{
        f"{name}-aligned_length": with_sums(by_lanes, lambda x: padded(x).shape[-1])[name]
        for name in ("RmsNorm", "LayerNorm", "ReduceMean")
    },
    "RmsNorm-no_eps": lambda *inputs: _right["RmsNorm"](*inputs, eps=0),
    "LayerNorm-no_eps": lambda *inputs: _right["LayerNorm"](*inputs, eps=0),
    "RmsNorm-other_eps": lambda *inputs: _right["RmsNorm"](*inputs, eps=1e-5),
    "LayerNorm-other_eps": lambda *inputs: _right["LayerNorm"](*inputs, eps=1e-6),
    **{f"{name}-sum_in_half": with_sums(in_half)[name] for name in ("RmsNorm", "ReduceMean")},
    **{
        f"{name}-dropped_tail": kernel
        for name, kernel in with_sums(lambda x: by_lanes(without_tail(x))).items()
    },
    **{
        f"{name}-dropped_tail": lambda x, name=name: WITHOUT_SUMS[name](without_tail(x))
        for name in ("ReduceMax", "ReduceMin", "ArgMax")
    },
    **{
        f"{name}-unwritten_tail": unwritten_tail(kernel)
        for name, kernel in (WITHOUT_SUMS | {"CumSum": scan_by_tiles}).items()
        if name not in ("ReduceMax", "ReduceMin", "ArgMax", "DynamicQuant")
    },
    "DynamicQuant-truncation": lambda x: dynamic_quant(x, np.trunc),
    "DynamicQuant-no_magnitude": lambda x: (
        np.rint(x * 127 / x.max(-1)[..., None]),
        x.max(-1) / 127,
    ),
    "Gelu-other_form": lambda x: gelu(x, "tanh"),
    "Tanh-overflow": lambda x: (np.exp(2 * x) - 1) / (np.exp(2 * x) + 1),
    "Sigmoid-overflow": lambda x: np.exp(x) / (1 + np.exp(x)),
    "Softplus-no_threshold": lambda x: softplus(x, threshold=math.inf),
    "SwiGlu-halves_swapped": lambda x: swiglu(np.roll(x, x.shape[-1] // 2, axis=-1)),
}
"""Kernels with one planted fault, by their operator's name and the fault."""
