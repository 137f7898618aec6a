"""A plugin for the operators of a foreign file, complete but for their formulas."""

from __future__ import annotations

import json
import keyword
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from ascend_opcheck.cases.file.spec import PROGRAM_VARIABLES
from ascend_opcheck.convert.case_file import read_foreign
from ascend_opcheck.convert.foreign import ForeignCase, ForeignTensor
from ascend_opcheck.errors import Location, OpcheckError

_HEADING = [
    "# Fill in each formula. Then give this file to `opcheck new` and `opcheck run`",
    "# with --plugin. The inputs arrive as NumPy arrays, in their original order.",
    "# Results must be exact, unless a case has a `tolerance` or you add one here,",
    "# such as tolerance=Tolerance(ulp=1).",
    "from ascend_opcheck import Tolerance, operator",
]


def plugin_lines(path: Path) -> list[str]:
    file = read_foreign(path)
    by_name = defaultdict(list)
    for case in file.cases:
        if case.inputs and case.outputs:
            by_name[_operator_name(case.op)].append(case)
    if not by_name:
        reason = "none has an input and an output"
        if file.unread:
            place, cause = file.unread[0]
            reason = f"{place}: {cause}"
        raise OpcheckError(
            f"no case can be read; {reason}", "write the plugin by hand", Location(str(path))
        )
    lines = list(_HEADING)
    for name, cases in by_name.items():
        lines += ["", "", *_function_lines(name, cases)]
    return lines


def _operator_name(foreign_name: str) -> str:
    """SquareSum for square_sum."""
    words = re.findall(r"[A-Za-z0-9]+", foreign_name)
    name = "".join(word[0].upper() + word[1:] for word in words)
    return name if name[:1].isalpha() else f"Op{name}"


def _is_usable(name: str) -> bool:
    is_reserved = keyword.iskeyword(name) or name in PROGRAM_VARIABLES
    return name.isascii() and name.isidentifier() and not is_reserved


def _operand_names(tensors: Sequence[ForeignTensor], prefix: str, taken: list[str]) -> list[str]:
    names: list[str] = []
    for number, tensor in enumerate(tensors, 1):
        name = tensor.name if _is_usable(tensor.name) else f"{prefix}{number}"
        while name in names or name in taken:
            name += "_"
        names.append(name)
    return names


def _strings(values: Iterable[object]) -> str:
    return json.dumps(list(dict.fromkeys(map(str, values))))


def _function_lines(name: str, cases: list[ForeignCase]) -> list[str]:
    attributes = {name: value for case in cases for name, value in case.attributes.items()}
    params = [each for each in attributes if _is_usable(each)]
    inputs = _operand_names(max((case.inputs for case in cases), key=len), "x", params)
    outputs = _operand_names(max((case.outputs for case in cases), key=len), "y", params + inputs)
    pairs = [(case.inputs[0].dtype, case.outputs[0].dtype) for case in cases]
    results = ["same" if result is source else result for source, result in pairs]
    arguments = list(inputs)
    if params:
        arguments.append("*")
    for each in params:
        # A default that is text makes the case's value text too, whatever it looks like.
        arguments.append(f'{each}=""' if isinstance(attributes[each], str) else f"{each}=None")
    function = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower() + "_reference"
    return [
        "@operator(",
        f'    "{name}",',
        f"    dtypes={_strings(source for source, _ in pairs)},",
        f"    dst_dtypes={_strings(results)},",
        f"    outputs={_strings(outputs)},",
        ")",
        f"def {function}({', '.join(arguments)}):",
        f'    raise NotImplementedError("write the formula, and return {", ".join(outputs)}")',
    ]
