"""A plugin's integer result is rounded to a float type once."""

import numpy as np
import pytest
from gmpy2 import mpq
from oracle.exact import FORMATS

from ascend_opcheck.numerics.dtypes import dtype_named
from ascend_opcheck.numerics.rounding import encode_from_integers


@pytest.mark.parametrize("dtype", ["half", "bfloat16", "float", "double"])
@pytest.mark.parametrize("integer", [np.int64, np.uint64])
def test_integers_beside_a_tie(dtype, integer):
    form, limits = FORMATS[dtype], np.iinfo(integer)
    ties = [
        2**top + odd * 2 ** (top - form.fraction - 1) for top in range(53, 64) for odd in (1, 3)
    ]
    near = [sign * (tie + step) for tie in ties for step in (-1, 0, 1) for sign in (1, -1)]
    numbers = [n for n in (*near, 1, 2049, limits.max) if limits.min <= n <= limits.max]
    rounded = encode_from_integers(np.array(numbers, integer), dtype_named(dtype))
    assert rounded.tolist() == [form.pattern(mpq(number)) for number in numbers]


def test_int64_to_float(opcheck, case_file):
    plugin = case_file(
        """
        from ascend_opcheck import operator

        @operator("ToFloat", dtypes=["int64"], dst_dtypes=["float"])
        def to_float(x):
            return x
        """,
        "to_float.py",
    )
    path = case_file("""
        op: ToFloat
        inputs: {x: [9007199791611905]}
        expect: {dst: {bits: [0x5A000001]}}
    """)
    outcome = opcheck("golden", path, "-o", "out", "--plugin", plugin, "--jobs", 1)
    assert outcome.code == 0, outcome.out
