"""PyTorch's own operator for each one of the library's that it has."""

import torch
from torch.nn import functional


def rms_norm(x, gamma, eps=1e-6):
    return functional.rms_norm(x, gamma.shape, gamma, eps)


def layer_norm(x, gamma, beta, eps=1e-5):
    # With 16-bit weights, the CPU operator returns its statistics in 16 bits too.
    _, mean, rstd = torch.native_layer_norm(x, gamma.shape, gamma.float(), beta.float(), eps)
    return functional.layer_norm(x, gamma.shape, gamma, beta, eps), mean, rstd


def swiglu(x, dim=-1):
    gate, value = x.chunk(2, dim)
    return functional.silu(gate) * value


def along_last_axis(function):
    return lambda x, dim=-1, **params: function(x, dim, **params)


TORCH = {
    "Gelu": functional.gelu,
    "Silu": functional.silu,
    "Sigmoid": torch.sigmoid,
    "Tanh": torch.tanh,
    "Erf": torch.erf,
    "Sin": torch.sin,
    "Cos": torch.cos,
    "Sinh": torch.sinh,
    "Cosh": torch.cosh,
    "Atan": torch.atan,
    "Softplus": functional.softplus,
    "LeakyRelu": functional.leaky_relu,
    "Elu": functional.elu,
    "Sign": torch.sign,
    "Clamp": torch.clamp,
    "Softmax": along_last_axis(torch.softmax),
    "LogSoftmax": along_last_axis(torch.log_softmax),
    "ReduceSum": along_last_axis(torch.sum),
    "ReduceMean": along_last_axis(torch.mean),
    "ReduceMax": along_last_axis(torch.amax),
    "ReduceMin": along_last_axis(torch.amin),
    "ArgMax": along_last_axis(torch.argmax),
    "CumSum": along_last_axis(torch.cumsum),
    "Transpose": lambda x, dim0=-2, dim1=-1: x.transpose(dim0, dim1),
    "RmsNorm": rms_norm,
    "LayerNorm": layer_norm,
    "SwiGlu": swiglu,
}
