"""Pointers that the model did not hand out."""

import pytest

pytestmark = pytest.mark.slow

SOURCE = """
    #include "kernel_operator.h"
    using namespace AscendC;
    const __gm__ float TABLE[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    __global__ __aicore__ void read_table(bool isNull)
    {
        GlobalTensor<float> table;
        table.SetGlobalBuffer(isNull ? nullptr : TABLE);
        DataCopy(LocalTensor<float>(TPosition::VECCALC, 0, 8), table, 8);
    }
"""


def test_a_table_in_the_source_is_no_fault_but_a_null_pointer_is(opcheck, case_file):
    case_file(SOURCE, "k.cpp")
    case = "{op: Abs, dtype: float, count: 8, kernel: {file: k.cpp, args: [%d]}}"
    table, null = (opcheck("run", case_file(case % is_null)) for is_null in (0, 1))
    assert (table.code, "[not-modelled] an array of the kernel's own" in table.err) == (2, True)
    assert (null.code, "[out-of-bounds]" in null.out) == (1, True)
