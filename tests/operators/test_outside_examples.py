"""Results published by others: IEEE test vectors, and the vendor's worked examples."""

import json
from collections import Counter

import pytest
from oracle.bench import Bench, Trial, computed, scalar
from oracle.catalogue import A2, EDGE, NEWEST, RELATIONS, offered
from oracle.exact import FORMATS
from oracle.operands import patterns_of

from ascend_opcheck.device.vector.masks import FirstN, Strided
from ascend_opcheck.numerics.modes import CmpMode, SelMode

SHORT = {"float16": "half", "float32": "float", "float64": "double"}
# Operation to (operator, result type, mode), for every operator that does it.
OPERATIONS = {
    **{name: [(name.title(), None, None)] for name in ("abs", "add", "sub", "mul", "div", "sqrt")},
    **{name: [("Compare", "uint8", name)] for name in RELATIONS},
    **{
        name: [("Truncate", None, name), (name.title(), None, None), ("Cast", None, name)]
        for name in ("floor", "ceil", "trunc", "rint")
    },
    "round_away": [("Truncate", None, "round"), ("Cast", None, "round")],
    "maximum": [("Max", None, None)],
    "minimum": [("Min", None, None)],
    "isinf": [("IsInf", "bool", None)],
    "isnan": [("IsNan", "bool", None)],
    "isfinite": [("IsFinite", "bool", None)],
    "select": [("Where", None, None), ("Select", None, "2")],
    "cast_to_bfloat16": [("Cast", "bfloat16", "rint")],
    "cast_to_float16": [("Cast", "half", "rint"), ("Cast", "half", "none")],
    "cast_to_float32": [("Cast", "float", "rint"), ("Cast", "float", "none")],
    "trunc_saturate_to_int32": [("Cast", "int32", "trunc")],
    "trunc_to_int16": [("Cast", "int16", "trunc")],
    "trunc_to_int8": [("Cast", "int8", "trunc")],
}
NO_SUCH_OPERATION = {
    ("neg", "float"): 20,
    ("isposinf", "float"): 5,
    ("isneginf", "float"): 5,
    ("cast_to_float32", "double"): 52,
    ("div", "bfloat16"): 2,
    ("sqrt", "bfloat16"): 344,
    ("trunc_to_int16", "bfloat16"): 396,
    ("trunc_to_int8", "float"): 500,
}


def trials_for(operation, dtype):
    # Atlas 350 follows IEEE 754, except that its Div and Sqrt flush subnormals.
    product = A2 if operation in ("div", "sqrt") else NEWEST
    rows = [(op, dtype, to or dtype, mode) for op, to, mode in OPERATIONS.get(operation, [])]
    return [Trial(*row, product) for row in rows if row in offered(product)]


def test_published_vectors(outside):
    applied, left = 0, Counter()
    for path in sorted((outside / "data" / "vectors").glob("*.json")):
        for group in json.loads(path.read_text(encoding="utf-8"))["cases"]:
            operation, dtype = group["op"], SHORT.get(group["dtype"], group["dtype"])
            operands = [[int(text, 16) for text in column] for column in group["inputs"]]
            if operation == "select":
                operands.append(operands.pop(0))
            trials = trials_for(operation, dtype)
            for trial in trials:
                trial.check(*operands, expected=published(trial, group["expected"]))
            if trials:
                applied += len(group["expected"])
            else:
                left[operation, dtype] += len(group["expected"])
    assert left == NO_SUCH_OPERATION
    assert applied == 23075


def published(trial, texts):
    """The device has one pattern for every NaN that it computes."""
    form = FORMATS[trial.to]
    if not form.is_float or trial.op in ("Where", "Select"):
        return [int(text, 16) for text in texts]
    return [
        form.sign - 1 if text == "nan" or form.is_nan(int(text, 16)) else int(text, 16)
        for text in texts
    ]


def padded(values, length):
    return [*values, *[0] * (length - len(values))]


def by_value(dtype, patterns):
    return [FORMATS[dtype].value(pattern) for pattern in patterns]


def compare(params, inputs, expected):
    products = {3510: NEWEST, 3002: EDGE, 2201: A2}
    per_mode = expected if isinstance(expected, dict) else {params["mode"]: expected}
    for arch in params.get("arch", products):
        for mode, result in per_mode.items():
            device, count = Bench(products[arch]), params.get("count", 64)
            first = device.numbers("float", padded(inputs["src0"], count))
            if "scalar" in inputs:
                api, second = "Compares", scalar("float", inputs["scalar"])
            else:
                api, second = "Compare", device.numbers("float", padded(inputs["src1"], count))
            dst, extent = device.blank("uint8", 32), extent_of(params, count)
            device.vector.call(api, dst, first, second, extent=extent, mode=CmpMode[mode])
            assert dst.bits[: len(result)].tolist() == result


def extent_of(params, count=None, key="mask"):
    if key not in params:
        return FirstN(count)
    mask = tuple(params[key]) if isinstance(params[key], list) else params[key]
    return Strided(mask, params.get("repeat_times", 1), tuple(params["repeat_params"]))


def compare_to_register(params, inputs, expected):
    for product in (NEWEST, A2):
        device = Bench(product)
        sources = (device.numbers("float", inputs[name]) for name in ("src0", "src1"))
        device.vector.compare_to_register(*sources, CmpMode[params["mode"]], extent_of(params))
        device.vector.get_cmp_mask(dst := device.blank("uint8", 128))
        assert dst.bits[:16].tolist() == padded(expected, 16)


def select(params, inputs, expected):
    for product in (NEWEST, A2):
        device = Bench(product)
        second = (
            device.numbers("float", inputs["src1"])
            if "src1" in inputs
            else scalar("float", inputs["scalar"])
        )
        sources = device.numbers("float", inputs["src0"]), second
        dst, bits = device.blank("float", 256), device.holding("uint8", inputs["sel_mask"])
        extent, mode = FirstN(params["count"]), SelMode[params["sel_mode"]]
        device.vector.call("Select", dst, *sources, bits, extent=extent, mode=mode)
        assert dst.bits.tolist() == patterns_of("float", *expected)


def add(params, inputs, expected):
    for product in (NEWEST, A2):
        for key in sorted({"mask", "equivalent_mask"} & set(params)):
            device = Bench(product)
            sources = [device.numbers("int16", inputs[name]) for name in ("src0", "src1")]
            dst = device.blank("int16", len(expected))
            device.vector.call("Add", dst, *sources, extent=extent_of(params, key=key))
            assert {index: dst.bits[index] for index in computed(dst)} == {
                index: value for index, value in enumerate(expected) if value is not None
            }


def divide_in_registers(params, inputs, expected):
    for key, algorithm in (
        ("flush_to_zero", "INTRINSIC"),
        ("keep_subnormals", "PRECISION_0ULP_FTZ_FALSE"),
    ):
        device = Bench()
        reg = device.reg
        dst, first, second = (reg.vector(name, scalar("float", 0).dtype) for name in "abc")
        reg.transfers.load_align(first, device.holding("float", inputs["src0"]))
        reg.transfers.load_align(second, device.holding("float", inputs["src1"]))
        mask = reg.create_mask(dst.dtype, "VL2")
        reg.call("Div", dst, first, second, mask=mask, algorithm=algorithm)
        assert dst.bits[:2].tolist() == expected[key]


def elementwise(api, params, inputs, expected):
    dtype = params.get("dtype") or params["src_dtype"]
    to = params.get("dst_dtype", dtype)
    operands = [
        patterns_of("bool" if name == "condition" else dtype, *values)
        for name, values in inputs.items()
    ]
    per_mode = expected if isinstance(expected, dict) else {params.get("round_mode"): expected}
    for mode, numbers in per_mode.items():
        trial = Trial(api, dtype, to, mode and mode.removeprefix("CAST_").lower())
        # The pages print no sign on a zero.
        assert by_value(to, trial.check(*operands)) == by_value(to, patterns_of(to, *numbers))


CALLS = {
    "Compare": compare,
    "Compares": compare,
    "Compare(register)+GetCmpMask": compare_to_register,
    "Select": select,
    "Add": add,
    "Reg::Div": divide_in_registers,
}


def apply(example, expected):
    arguments = example["params"], example["inputs"], expected
    if example["api"] in CALLS:
        CALLS[example["api"]](*arguments)
    else:
        elementwise(example["api"], *arguments)


@pytest.fixture
def examples(outside):
    return json.loads((outside / "data" / "doc_examples.json").read_text(encoding="utf-8"))


def test_worked_examples(examples):
    for example in examples:
        apply(example, example["expected"])
    assert len(examples) == 29


def test_misprinted_results_are_not_reproduced(examples):
    misprints = [example for example in examples if example["doc_is_wrong"]]
    for example in misprints:
        with pytest.raises(AssertionError):
            apply(example, example["doc_printed"])
    assert len(misprints) == 6
