import json
from pathlib import Path

import pytest

SEVEN = """\
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void seven(GM_ADDR y)
{
    *(__gm__ int32_t*)y = 7;
}
"""


@pytest.fixture
def seven():
    """The source of a right kernel. Its statement is on line 5."""
    return SEVEN


@pytest.fixture
def seven_case(case_file):
    """Write a case in which a kernel must store the number 7 in `y`, and return its path."""

    def write(file="k.cpp", **kernel):
        case = {
            "product": "atlas-a2",
            "dtype": "int32",
            "tensors": {"y": {"length": 1}},
            "outputs": ["y"],
            "expect": {"y": [7]},
            "kernel": {"file": str(file), **kernel},
        }
        return case_file(json.dumps(case, ensure_ascii=False))

    return write


@pytest.fixture
def run_source(opcheck, seven_case):
    """Save text or bytes as a source file, and run that case on it."""

    def run(source, *flags, file="k.cpp", **kernel):
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        Path(file).write_bytes(source.encode() if isinstance(source, str) else source)
        return opcheck("run", seven_case(file, **kernel), *flags)

    return run


@pytest.fixture
def variants():
    """A file of several kernels. Tests that name the same one share a build."""
    return Path(__file__).with_name("variants.cpp")
