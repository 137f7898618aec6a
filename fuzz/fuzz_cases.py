"""Any case file runs, or is refused with a place and a fix.

Run from the repository: python fuzz/fuzz_cases.py /tmp/corpus -max_total_time=240
"""

import re
import struct
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(
    include=["ascend_opcheck.cases", "ascend_opcheck.numerics.literals"]
):
    from ascend_opcheck.cases import load
    from ascend_opcheck.cases.expand import cases as expand
    from ascend_opcheck.cases.file.keys import KEYS
    from ascend_opcheck.commands.golden import render
    from ascend_opcheck.errors import OpcheckError
    from ascend_opcheck.subjects.subject import WorkOptions

expand.MAX_CASES = 60  # Larger files only repeat the same paths.

OPERATORS = (
    "Abs Adds Cast Compare Compares Duplicate Div GetCmpMask IsInf Select ShiftLeft Truncate Where"
)
NAMES = "src src0 src1 dst scalar condition sel_mask x"
NUMBERS = "0 1 -1 2 7 32 64 100 128 256 300 1.5 1e40 -0 0x10 max min nan inf 99999999999 all none"
WORDS = (
    "half float int8 uint64 bool double same edges rint odd lt true atlas-a2 GM count overlap no-op"
)
VALUES = (
    "@ [@,@,@] {scalar:_@} {cycle:_[@,@]} {start:_@,step:_@} {bits:_[@]} {uniform:_[@,@]} "
    "{normal:_[@,@]} random_bits exhaustive {file:_case.yaml} {length:_@} {offset:_@} {dtype:_@} "
    "{shape:_[@,@]} {position:_@} {ulp:_@} {dtype:_@,values:_[@]} 'Abs(dst,src,count);' "
    "'Abs(x,x,@);'"
)
PATH = Path(tempfile.mkdtemp(), "case.yaml")


def structured(data: bytes) -> str:
    """Real keys with values of every form, whether they suit or not."""
    keys = {
        "op": OPERATORS.split()[data[0] % 13],
        "dtype": WORDS.split()[data[0] % 3],
        "count": "128",
    }
    if data[0] > 240:
        del keys["op"]
    maps: dict[str, dict[str, str]] = {}
    choices = [*KEYS, *["inputs", "tensors", "expect"] * 4]
    for key, name, form, *atoms in struct.iter_unpack("6B", data[1:][: (len(data) - 1) // 6 * 6]):
        words = iter((NUMBERS + " " + WORDS).split()[atom % 39] for atom in atoms)
        template = VALUES.split()[form % 20].replace(":_", ": ")
        value = re.sub("@", lambda _, words=words: next(words), template)
        chosen = choices[key % len(choices)]
        if chosen in ("inputs", "tensors", "expect", "files", "extra_files", "bind"):
            maps.setdefault(chosen, {})[NAMES.split()[name % 8]] = value
        elif form > 240:
            keys.pop(chosen, None)
        else:
            keys[chosen] = value
    keys |= {
        key: "{" + ", ".join(map(": ".join, entries.items())) + "}" for key, entries in maps.items()
    }
    return "".join(f"{key}: {value}\n" for key, value in keys.items())


def run_one(data: bytes) -> None:
    """The first byte picks raw bytes or a structured file."""
    text = data[1:] if len(data) < 2 or data[0] < 32 else structured(data[1:]).encode()
    PATH.write_bytes(text)
    try:
        cases = load.load_file(PATH).cases
        assert cases, text
        for case in [
            case for case in cases if case.file_bytes < 1 << 16 and case.settings.count < 1 << 16
        ][:3]:
            render(case, None, WorkOptions())
    except OpcheckError as error:
        assert error.location and error.fix, text
    except Exception:
        print(text.decode(errors="replace"), file=sys.stderr)
        raise


if __name__ == "__main__":
    atheris.Setup(sys.argv, run_one)
    atheris.Fuzz()
