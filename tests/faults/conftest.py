from pathlib import Path

import numpy as np
import pytest

from ascend_opcheck.operators import registry

PLUGIN = """
from ascend_opcheck import Tolerance, operator

@operator("Running", dtypes=["float"])
def running(x):
    return x.cumsum()

@operator("Centred", dtypes=["float"], shapes={"x": (-1, "n")}, tolerance=Tolerance(atol=1e-4))
def centred(x, *, n):
    return x - x.mean(axis=1, keepdims=True)
"""


@pytest.fixture
def findings_on_device(opcheck, case_file, monkeypatch):
    """The diagnosis of a run in which the device's first output is `kernel(golden, **inputs)`."""
    monkeypatch.setattr(registry, "_plugins", {})
    Path("ops.py").write_text(PLUGIN)

    def run(text, kernel, dtype=np.float32, inputs=()):
        file = case_file(text)
        assert opcheck("golden", file, "--plugin", "ops.py").code == 0
        (golden,) = Path("golden").glob("a/*/output/golden*.bin")
        given = {
            name: np.fromfile(golden.parent.parent / "input" / f"input_{name}.bin", dtype)
            for name in inputs
        }
        output = kernel(np.fromfile(golden, dtype), **given)
        output.astype(dtype).tofile(golden.with_name("output.bin"))
        ran = opcheck("run", file, "--plugin", "ops.py", "--dumps", "golden", "--format", "json")
        (comparison,) = ran.json["cases"][0]["outputs"].values()
        assert not comparison["passed"]
        return comparison["diagnosis"]

    return run


@pytest.fixture
def causes_on_device(findings_on_device):
    return lambda *given, **named: [each["fault"] for each in findings_on_device(*given, **named)]
