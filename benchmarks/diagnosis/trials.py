"""A trial: a case, and a way to get its output wrong."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import ml_dtypes
import numpy as np

Array = np.ndarray[Any, Any]
Case = dict[str, Any]
Item = TypeVar("Item")

BLOCK_BYTES, REPEAT_BYTES = 32, 256
FLOATS = ("half", "bfloat16", "float")
_FLOAT_TYPES: dict[str, Any] = {
    "half": np.float16,
    "bfloat16": ml_dtypes.bfloat16,
    "float": np.float32,
}


def numpy_type(name: str) -> np.dtype[Any]:
    dtype: np.dtype[Any] = np.dtype(_FLOAT_TYPES.get(name, name))
    return dtype


def result_dtype(case: Case) -> str:
    return str(case.get("dst_dtype", case["dtype"]))


def bits_of(values: Array) -> Array:
    return values.view(f"u{values.itemsize}")


@dataclass(frozen=True)
class Bench:
    """One case's golden folder, as a kernel sees it."""

    case: Case
    folder: Path

    @property
    def is_packed(self) -> bool:
        return bool(self.case["op"] == "Compare")

    @property
    def dst_dtype(self) -> str:
        return "uint8" if self.is_packed else result_dtype(self.case)

    @property
    def golden_path(self) -> Path:
        return self.folder / "output" / "golden.bin"

    def golden(self) -> Array:
        return np.fromfile(self.golden_path, numpy_type(self.dst_dtype))

    def input(self, name: str, dtype: str | None = None) -> Array:
        path = self.folder / "input" / f"input_{name}.bin"
        return np.fromfile(path, numpy_type(dtype or self.case["dtype"]))

    def wide(self, name: str) -> Array:
        return self.input(name).astype(np.float64)

    def narrow(self, values: Array) -> Array:
        return values.astype(numpy_type(self.dst_dtype))


@dataclass(frozen=True)
class Trial:
    story: str
    case: Case
    kernel: Callable[[Bench], Array]
    bare: bool = False
    """Judge it as two files with a dtype, away from the manifest and the inputs."""


class Dice:
    def __init__(self, *seed: int) -> None:
        self.generator = np.random.default_rng(seed)

    def pick(self, *choices: Item) -> Item:
        return choices[self.between(0, len(choices) - 1)]

    def between(self, low: int, high: int) -> int:
        return int(self.generator.integers(low, high + 1))

    def chance(self, probability: float) -> bool:
        return bool(self.generator.random() < probability)

    def count(self, low: int = 100, high: int = 40_000) -> int:
        """Spread evenly over the magnitudes; one in three is a whole number of repeats."""
        count = int(np.exp(self.generator.uniform(np.log(low), np.log(high))))
        return -(-count // 256) * 256 if self.chance(1 / 3) else count

    def noise(self, like: Array) -> Array:
        return np.frombuffer(self.generator.bytes(like.nbytes), like.dtype).copy()

    def case(self, op: str, dtypes: Sequence[str] = FLOATS, **keys: Any) -> Case:
        case = {"op": op, "dtype": self.pick(*dtypes), "count": self.count(), **keys}
        if op == "Compare":
            case["count"] = -(-case["count"] // 256) * 256
        if op == "Where":
            case.setdefault("sources", "tensor-tensor")
        return case | {"seed": self.between(0, 10**6)}

    def any_case(self, count: int | None = None) -> Case:
        """Some element-wise operator, on the default inputs or on plain ones as in a script."""
        integers = ("int8", "int16", "int32")
        case = self.pick(
            self.case(self.pick("Add", "Sub", "Mul", "Max")),
            self.case(self.pick("Add", "Sub", "Min"), integers),
            self.case("Where", (*FLOATS, *integers)),
            self.case("Truncate", round_mode=self.pick("rint", "floor", "trunc")),
            self.case(self.pick("Abs", "Relu"), ("half", "float")),
            self.case("Cast", ("float",), dst_dtype=self.pick(*FLOATS[:2]), round_mode="rint"),
        )
        if case["dtype"] in FLOATS and self.chance(0.5):
            unary = case["op"] in ("Truncate", "Abs", "Relu", "Cast")
            values = self.pick({"uniform": [-100, 100]}, {"normal": [0, 10]})
            case["inputs"] = dict.fromkeys(["src"] if unary else ["src0", "src1"], values)
            case["specials"] = "none"
        return case | {"count": count or case["count"]}


Recipe = Callable[[Dice], Trial]
