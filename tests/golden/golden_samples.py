"""Case files, tree snapshots and manifest mutations for the golden tests and the fuzzer."""

import copy
import json
from pathlib import Path

CASES = """\
dtype: half
cases:
  - name: inf
    op: IsInf
    dst_dtype: bool
    count: 3
    length: 5
    inputs: {src: [1, inf, -inf, inf, inf]}
  - name: where
    op: Where
    inputs: {condition: [true, false], src0: [1, 2], src1: {scalar: 7}}
  - name: mask
    op: GetCmpMask
    dtype: float
    cmp_mode: lt
    count: 10
    inputs: {src0: {start: 0}, src1: {start: 6, step: -1}}
  - name: floor
    op: Truncate
    round_mode: floor
    count: 2
    length: 4
    inputs: {src: [1.5, -0.0, 0, 0], dst: [9, 9, 9, 9]}
    extra_files: {input/tiling.bin: {dtype: uint32, values: [count, 64]}}
  - name: two
    count: 16
    inputs: {x: {start: 0}}
    tensors: {x: {length: 16}, a: {length: 16}, b: {length: 16}}
    tolerance: {ulp: 1}
    program: |
      Adds(a, x, (half)1, 16);
      Muls(b, x, (half)2, 16);
"""
INF = "inf-atlas-350-half-bool-n3"
WHERE = "where-atlas-350-half-tensor-scalar-n2"
MASK = "mask-atlas-350-float-lt-n10"
FLOOR = "floor-atlas-350-half-floor-n2"
TWO = "two-atlas-350-half-n16"


def small(**starts):
    """One IsInf case per name, whose inputs count up from the given number."""
    lines = [f"- {{name: {name}, inputs: {{src: {{start: {at}}}}}}}" for name, at in starts.items()]
    return "op: IsInf\ndtype: half\ndst_dtype: bool\ncount: 4\ncases:\n" + "\n".join(lines) + "\n"


def small_id(name):
    return f"{name}-atlas-350-half-bool-n4"


def tree(folder):
    """Everything below a folder: a file's bytes, a link's target, None for a folder."""

    def content(path):
        if path.is_symlink():
            return str(path.readlink())
        return None if path.is_dir() else path.read_bytes()

    return {path.relative_to(folder).as_posix(): content(path) for path in Path(folder).rglob("*")}


def put(path, data=b"mine"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(data)


def problems(outcome):
    assert outcome.code == bool(outcome.json["problems"])
    return sorted((each["kind"], each["path"]) for each in outcome.json["problems"])


def edit_manifest(folder, change):
    path = Path(folder, "manifest.json")
    manifest = json.loads(path.read_bytes())
    change(manifest)
    path.write_text(json.dumps(manifest))


ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 3, 64, 129, 0.5, 1e308, 2**31, 2**62, 2**64, 10**400),
    *("", ".", "..", "../x", "/x", "a\0b", "\ud800", "x" * 300, "output", "output/golden.bin"),
    *("half", "float", "double", "bool", "uint8", "int64", "bfloat16", "golden", "input", "dst"),
    *("src", "Add", "Cast", "Select", "Where", "Compare", "GetCmpMask", "Truncate", "IsInf"),
    *("scalar-scalar", "atlas-training", "ne", "odd", "torch"),
    *([], [0], [1, 1], [2, 2], [-1, 2**64], [2**62, 2**62], [[0, 1]], [[2, 1]], [[0, 0]], {}),
]
ODD_KEYS = [
    *("ulp", "rtol", "atol", "standard", "signed_zero", "max_mismatch_ratio", "mask", "assume"),
    *("sources", "round_mode", "cmp_mode", "sel_mode", "packed", "judged", "..", "", "a\0", "a/b"),
]


def mutated(manifest, pick):
    """A manifest's bytes after a few edits; `pick(n)` chooses a number below n."""
    manifest = copy.deepcopy(manifest)
    for _ in range(1 + pick(3)):
        slots = list(_slots(manifest))
        if not slots:
            break
        holder, key = slots[pick(len(slots))]
        value, edit = copy.deepcopy(ODD_VALUES[pick(len(ODD_VALUES))]), pick(6)
        if edit == 0:
            del holder[key]
        elif edit == 1 and isinstance(holder, dict):
            holder[ODD_KEYS[pick(len(ODD_KEYS))]] = holder.pop(key)
        elif edit in (2, 3) and isinstance(holder[key], dict):
            holder[key][ODD_KEYS[pick(len(ODD_KEYS))]] = value
        else:
            holder[key] = value
    data = bytearray(json.dumps(manifest).encode())
    if pick(16) == 1:
        data[pick(len(data))] = pick(256)
    return bytes(data)


def _slots(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _slots(node[key])


class Specimen:
    """One case's goldens and a wrong dump, on which to try the commands with any manifest."""

    def __init__(self, folder, case_id, run):
        self.run, self.folder = run, folder / "golden" / "a"
        put(folder / "a.yaml", CASES.encode())
        self.golden = ["golden", folder / "a.yaml", "--id", case_id, "-o", folder / "golden"]
        assert run(*self.golden) == 0
        self.manifest = json.loads((self.folder / "manifest.json").read_bytes())
        self.expected = min((self.folder / case_id / "output").iterdir())
        self.dump = self.expected.with_name(self.expected.name.replace("golden", "output"))
        self.dump.write_bytes(bytes(byte ^ 0x55 for byte in self.expected.read_bytes()))

    def exercise(self, data):
        put(self.folder / "manifest.json", data)
        assert self.run(*self.golden, "--check") in (0, 1, 2)
        assert self.run("compare", self.dump, self.expected) in (0, 1, 2)
        assert self.run("compare", self.folder, self.folder, "--format", "json") in (0, 1, 2)
