"""The operators that people write kernels for. Each is a reference only, with no instruction."""

from ascend_opcheck.operators.library import activations, quantisers, reductions, rows, transpose

OPERATORS = (
    *activations.OPERATORS,
    *rows.OPERATORS,
    *reductions.OPERATORS,
    *transpose.OPERATORS,
    *quantisers.OPERATORS,
)
