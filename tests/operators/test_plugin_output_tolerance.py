"""A plugin's tolerance for one output, by its name or by a type that only outputs have."""

import json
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


def stored_tolerances(opcheck, case_file, name):
    path = case_file(f"{{op: {name}, dtype: half, count: 8}}")
    assert opcheck("golden", path, "--plugin", "ops.py", "-o", "g").code == 0
    (entry,) = json.loads(Path("g/a/manifest.json").read_text())["cases"].values()
    goldens = [file for file in entry["files"].values() if file["role"] == "golden"]
    return {file["name"]: file.get("tolerance", entry["tolerance"]) for file in goldens}


def test_it_leaves_an_output_of_another_type_alone(opcheck, case_file):
    arguments = '"WithScale", outputs=["y", "scale"], operand_dtypes={"y": "int8"}'
    Path("ops.py").write_text(PLUGIN.format(arguments=arguments).replace("return x", "return x, x"))
    assert stored_tolerances(opcheck, case_file, "WithScale") == {"y": {"ulp": 1}, "scale": {}}


def test_an_outputs_name_wins_over_the_cases_dtype(opcheck, case_file):
    Path("ops.py").write_text("""
from ascend_opcheck import Tolerance, operator

@operator(
    "ThreeOutputs",
    outputs=["a", "b", "c"],
    operand_dtypes={"c": "float"},
    tolerance={
        "a": Tolerance(ulp=1),
        "b": {"half": Tolerance(ulp=2), "float": Tolerance(ulp=3)},
        "half": Tolerance(ulp=4),
        "float": Tolerance(ulp=5),
    },
)
def three_outputs(x):
    return x, x, x
""")
    found = stored_tolerances(opcheck, case_file, "ThreeOutputs")
    assert found == {"a": {"ulp": 1}, "b": {"ulp": 2}, "c": {"ulp": 4}}
