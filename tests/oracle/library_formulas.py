"""The library's operators in MPFR, straight from their definitions, one row at a time."""

from itertools import accumulate

import gmpy2
from gmpy2 import erfc, exp, fsum, log, mpfr, sqrt


def sigmoid(x):
    return 1 / (1 + exp(-x))


def gelu(x, approximate):
    if approximate == "tanh":
        inner = sqrt(2 / gmpy2.const_pi()) * (x + mpfr("0.044715") * x**3)
        return x / 2 * (1 + gmpy2.tanh(inner))
    return x / 2 * erfc(-x / sqrt(2))


def softplus(x, beta, threshold):
    return x if x * beta > threshold else gmpy2.log1p(exp(x * beta)) / beta


ELEMENTWISE = {
    "Gelu": gelu,
    "Silu": lambda x: x * sigmoid(x),
    "Sigmoid": sigmoid,
    "Tanh": gmpy2.tanh,
    "Erf": gmpy2.erf,
    "Sin": gmpy2.sin,
    "Cos": gmpy2.cos,
    "Sinh": gmpy2.sinh,
    "Cosh": gmpy2.cosh,
    "Atan": gmpy2.atan,
    "Softplus": softplus,
    "LeakyRelu": lambda x, negative_slope: x if x >= 0 else x * negative_slope,
    "Elu": lambda x, alpha: x if x > 0 else alpha * gmpy2.expm1(x),
    "Sign": lambda x: mpfr(int(x > 0) - int(x < 0)),
    "Clamp": lambda x, **bounds: min(max(x, mpfr(bounds["min"])), mpfr(bounds["max"])),
}


def softmax(row):
    total = fsum(map(exp, row))
    return {"y": [exp(x) / total for x in row]}


def log_softmax(row):
    log_total = log(fsum(map(exp, row)))
    return {"y": [x - log_total for x in row]}


def rms_norm(row, gamma):
    rstd = 1 / sqrt(fsum(x * x for x in row) / len(row) + 1e-6)
    return {"y": [x * rstd * g for x, g in zip(row, gamma, strict=True)], "rstd": [rstd]}


def layer_norm(row, gamma, beta):
    mean = fsum(row) / len(row)
    rstd = 1 / sqrt(fsum((x - mean) ** 2 for x in row) / len(row) + 1e-5)
    y = [(x - mean) * rstd * g + b for x, g, b in zip(row, gamma, beta, strict=True)]
    return {"y": y, "mean": [mean], "rstd": [rstd]}


def swiglu(row):
    half = len(row) // 2
    return {"y": [row[i] * sigmoid(row[i]) * row[half + i] for i in range(half)]}


def dynamic_quant(row):
    largest = max(map(abs, row))
    return {"y": [gmpy2.rint(x * 127 / largest) for x in row], "scale": [largest / 127]}


ON_ROWS = {
    "Softmax": softmax,
    "LogSoftmax": log_softmax,
    "RmsNorm": rms_norm,
    "LayerNorm": layer_norm,
    "SwiGlu": swiglu,
    "DynamicQuant": dynamic_quant,
    "ReduceSum": lambda row: {"y": [fsum(row)]},
    "ReduceMean": lambda row: {"y": [fsum(row) / len(row)]},
    "ReduceMax": lambda row: {"y": [max(row)]},
    "ReduceMin": lambda row: {"y": [min(row)]},
    "ArgMax": lambda row: {"y": [row.index(max(row))]},
    "CumSum": lambda row: {"y": list(accumulate(row))},
}
