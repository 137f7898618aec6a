"""A plugin's tolerance for a type that only an output has."""

from pathlib import Path

PLUGIN = """
from ascend_opcheck import Tolerance, operator

@operator({arguments}, dtypes=["half"], tolerance={{"int8": Tolerance(ulp=1)}})
def quantise(x):
    return x
"""


def test_it_applies_to_the_only_output(opcheck, case_file):
    Path("ops.py").write_text(PLUGIN.format(arguments='"ToInt8", dst_dtypes=["int8"]'))
    Path("off_by_one.bin").write_bytes(bytes([11, 20]))
    host = f"cp {Path('off_by_one.bin').absolute()} output/output.bin"
    path = case_file("{op: ToInt8, inputs: {x: [10, 20]}}")
    assert opcheck("run", path, "--plugin", "ops.py", "--exec", host).code == 0


def test_it_is_refused_beside_an_output_of_another_type(opcheck, case_file):
    arguments = '"WithScale", outputs=["y", "scale"], operand_dtypes={"y": "int8"}'
    Path("ops.py").write_text(PLUGIN.format(arguments=arguments))
    run = opcheck("run", case_file("{op: WithScale, count: 8}"), "--plugin", "ops.py")
    assert run.code == 2 and "int8" in run.err and "all outputs" in run.err
