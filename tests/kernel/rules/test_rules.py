"""Each rule has faulty kernels and their legal twins. variants.h explains their comments."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from ascend_opcheck.device.rules import WARNINGS

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parent
BLOCKS = {"one_core.cpp": 1, "three_cores.cpp": 3}
PRODUCTS = ("atlas-a2", "atlas-350")
WARNING_CODES = {rule.code for rule in WARNINGS}


@dataclass
class Variant:
    file: str
    name: str
    number: int
    """The line of its VARIANT, by which the kernel knows it."""
    options: str
    code: str = ""
    line: int = 0
    core: int | None = None
    other_line: int | None = None
    twin_warning: str | None = None


def read_variants(file):
    variants = []
    for number, line in enumerate((FOLDER / file).read_text().splitlines(), 1):
        code, _, comment = line.partition("  // ")
        if start := re.search(r"VARIANT\((\w+)\)", code):
            variants.append(Variant(file, start[1], number, comment))
            continue
        for remark in comment.split(", "):
            if expected := re.fullmatch(r"expect (\S+)(?: on core (\d))?", remark):
                variants[-1].code, variants[-1].line = expected[1], number
                variants[-1].core = int(expected[2] or 0)
            elif remark == "other":
                variants[-1].other_line = number
            elif remark.startswith("twin "):
                variants[-1].twin_warning = remark.removeprefix("twin ")
    return variants


VARIANTS = [variant for file in BLOCKS for variant in read_variants(file)]


def products_of(variant):
    only = re.search(r"only (\S+)", variant.options)
    return [only[1]] if only else PRODUCTS


each_variant = pytest.mark.parametrize(
    ("variant", "product"),
    [
        pytest.param(variant, product, id=f"{variant.name}-{product}")
        for variant in VARIANTS
        for product in products_of(variant)
    ],
)


def case_of(variant, product, faulty, blocks=None):
    return {
        "name": f"{variant.name}_{'faulty' if faulty else 'legal'}",
        "product": product,
        "dtype": "float",
        "kernel": {
            "file": str(FOLDER / variant.file),
            "args": ["x", "y", "zeros", {"workspace": 4096}, variant.number, int(faulty)],
            "blocks": blocks or BLOCKS[variant.file],
            "auto_sync": "manual sync" not in variant.options,
        },
        "tensors": {
            "x": {"dtype": "float", "length": 250},
            "y": {"dtype": "float", "length": 250},
            "zeros": {"dtype": "int32", "length": 64},
        },
        "inputs": {"x": [1] * 250, "zeros": [0] * 64},
        "outputs": ["zeros"],
    }


def run_cases(folder, cases):
    """By name. No output has an expected value, so the kernels assert their own."""
    path = folder / "cases.yaml"
    path.write_text(json.dumps({"cases": cases}))
    command = [sys.executable, "-m", "ascend_opcheck", "run", path, "--format", "json"]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert not finished.stderr
    return {case["name"]: case for case in json.loads(finished.stdout)["cases"]}


@pytest.fixture(scope="module")
def results_on(tmp_path_factory):
    """One run serves all the variants of a product, since it prepares each source only once."""

    @cache
    def run_all(product):
        cases = [
            case_of(variant, product, faulty)
            for variant in VARIANTS
            if product in products_of(variant)
            for faulty in (True, False)
        ]
        return run_cases(tmp_path_factory.mktemp("rules"), cases)

    return run_all


@each_variant
def test_the_fault_is_reported_with_its_code_core_and_line(results_on, variant, product):
    case = results_on(product)[f"{variant.name}_faulty"]
    if variant.code in WARNING_CODES:
        assert not case["error"]
        (notice,) = case["warning_details"]
    else:
        notice = case["error"]
    other_line = (notice["other_location"] or {}).get("line")
    found = (notice["code"], notice["core"], notice["location"]["line"], other_line)
    expected = (variant.code, variant.core, variant.line, variant.other_line)
    assert found == expected, notice["message"]


@each_variant
def test_the_legal_twin_breaks_no_rule(results_on, variant, product):
    case = results_on(product)[f"{variant.name}_legal"]
    assert case["status"] == "unchecked", case["message"]
    assert case["warnings"] == ([variant.twin_warning] if variant.twin_warning else [])


def test_an_operand_of_no_elements_allows_only_a_copy_of_none(tmp_path):
    (variant,) = [each for each in VARIANTS if each.name == "copy_of_no_elements"]
    cases = [case_of(variant, "atlas-a2", faulty) for faulty in (True, False)]
    for case in cases:
        case["tensors"]["y"]["length"] = 0
    faulty, legal = run_cases(tmp_path, cases).values()
    assert faulty["message"] == "DataCopyPad writes bytes 0 to 1039 of y, which has 0"
    assert legal["status"] == "unchecked"


@pytest.mark.parametrize(("product", "most"), [("atlas-a2", 50), ("atlas-350", 72)])
def test_a_barrier_holds_as_many_blocks_as_the_largest_chip_has_cores(tmp_path, product, most):
    (variant,) = [each for each in VARIANTS if each.name == "one_core_skips_sync_all"]
    cases = [
        case_of(variant, product, False, blocks) | {"name": f"blocks_{blocks}"}
        for blocks in (most, most + 1)
    ]
    fitting, too_many = run_cases(tmp_path, cases).values()
    assert fitting["status"] == "unchecked"
    assert too_many["error"]["code"] == "deadlock"
    assert too_many["error"]["fix"] == f"launch at most {most} blocks"


@pytest.mark.parametrize("code", [*sorted({each.code for each in VARIANTS}), "not-modelled"])
def test_each_code_is_explained(opcheck, code):
    outcome = opcheck("explain", code)
    assert outcome.code == 0
    assert outcome.out.startswith(f"{code} (")
    assert "\nfix: " in outcome.out


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("compute_without_dequeue", "call EnQue after the first and DeQue before the second, or"),
        ("free_before_the_last_use", "call FreeTensor after the first and AllocTensor before"),
        ("copy_out_of_an_input_queue", "put SetFlag<HardEvent::MTE2_MTE3>"),
    ],
)
def test_a_race_offers_the_queues_own_calls_only_where_they_order_it(results_on, name, words):
    assert results_on("atlas-a2")[f"{name}_faulty"]["error"]["fix"].startswith(words)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("load_before_an_array_in_a_struct", "the index -1 is outside an array of type"),
        ("second_tensor_of_a_declaration", "of the tensor of line"),
        ("load_overtakes_a_load_and_its_reader", "which Abs on V may still be reading"),
    ],
)
def test_the_message_names_the_right_thing(results_on, name, words):
    assert words in results_on("atlas-a2")[f"{name}_faulty"]["error"]["message"]
