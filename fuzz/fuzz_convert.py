"""Any msopst or TTK file becomes a case file that loads, or is refused with a place and a fix.

Run from the repository: python fuzz/fuzz_convert.py /tmp/corpus -max_total_time=240
"""

import csv
import io
import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["ascend_opcheck.convert"]):
    from ascend_opcheck.cases.file.text import CaseText
    from ascend_opcheck.cases.load import load_text
    from ascend_opcheck.convert.case_file import convert
    from ascend_opcheck.convert.plugin_starter import plugin_lines
    from ascend_opcheck.device.products import DEFAULT_PRODUCT
    from ascend_opcheck.errors import OpcheckError

FOLDER = Path(tempfile.mkdtemp())
INF, NAN = float("inf"), float("nan")
VALUES = [
    *(None, True, 0, -1, 0.5, 10**400, INF, NAN, "", " ", "a: b", "\0", "\ud800", "normal", {}),
    *("add", "muls", "cast", "select", "reduce_sum", "duplicate", "compare", "shift_left", "gelu"),
    *("bool", "int8", "uint64", "double", ["bool", "half", "half"], ["float", "int32"]),
    *([], [[]], [None], [1], [0, 0], [NAN, 1], [-INF, INF, NAN], [1e300, -1e300], [[2], [2]]),
    *([[1], [1], [1]], [[[1]]], [[2], None], [[2], 3], [{}], {"value": 2}, {"value": []}),
    *({"axes": [0]}, {"dim": {}}, {"src": []}, {"value": NAN}, [{"name": "value", "value": 1}]),
]
ROW = {
    "testcase_name": "a",
    "op_name": "abs",
    "input_shapes": [[2]],
    "input_dtypes": "half",
    "output_dtypes": "half",
    **dict.fromkeys(["output_shapes", "input_data_ranges", "attributes", "remark"], ""),
    **dict.fromkeys(["precision_tolerances", "absolute_precision", "input_formats"], ""),
}
TENSOR_FIELDS = [
    "type",
    "shape",
    "typical_shape",
    "value",
    "value_range",
    "data_distribute",
    "name",
]


def table(changes: list[tuple[int, object]]) -> str:
    row = ROW | {list(ROW)[key % len(ROW)]: value for key, value in changes}
    text = io.StringIO()
    csv.writer(text).writerows([row, map(str, row.values())])
    return text.getvalue()


def entry(changes: list[tuple[int, object]]) -> str:
    source, result = {"type": "half", "shape": [2]}, {"type": "half", "shape": [2]}
    case = {"case_name": "a", "op": "Abs", "input_desc": [source], "output_desc": [result]}
    places = [(tensor, name) for tensor in (source, result) for name in TENSOR_FIELDS]
    places += [(case, name) for name in (*case, "attr")]
    for key, value in changes:
        owner, name = places[key % len(places)]
        owner[name] = value
    return json.dumps([case])


def run_one(data: bytes) -> None:
    """The first byte picks the tool, and raw bytes or a sound file with some values replaced."""
    kind, rest = data[0] if data else 0, data[1:]
    path, write = (FOLDER / "a.csv", table) if kind % 2 else (FOLDER / "a.json", entry)
    pairs = zip(rest[:12:2], rest[1:12:2], strict=False)
    changes = [(key, VALUES[value % len(VALUES)]) for key, value in pairs]
    path.write_bytes(rest if kind < 32 else write(changes).encode(errors="replace"))
    try:
        compile("\n".join(plugin_lines(path)), "starter", "exec")
        conversion = convert(path, None, DEFAULT_PRODUCT)
    except OpcheckError as error:
        assert error.location and error.fix, path.read_bytes()
        return
    except Exception:
        print(path.read_bytes(), file=sys.stderr)
        raise
    assert load_text(CaseText(path, "\n".join(conversion.lines()))).cases


if __name__ == "__main__":
    atheris.Setup(sys.argv, run_one)
    atheris.Fuzz()
