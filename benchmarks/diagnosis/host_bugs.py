"""Outputs of the C program in examples/host_program, with one of its bugs planted."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
from trials import FLOATS, Array, Bench, Case, Dice, Recipe, Trial

SOURCES = Path(__file__).resolve().parents[2] / "examples" / "host_program"


def build(folder: Path) -> Path | None:
    """The compiled program, or None where there is no compiler."""
    compiler = shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")
    if compiler is None:
        return None
    program, files = folder / "host", sorted(SOURCES.glob("*.c"))
    subprocess.run([compiler, "-std=c99", "-O1", *files, "-o", program, "-lm"], check=True)
    return program


def _run(command: list[str], bench: Bench) -> Array:
    case = bench.case
    settings = {"product": "atlas-350", "length": case["count"], "dst_dtype": bench.dst_dtype}
    variables = {f"OPCHECK_{key.upper()}": str(value) for key, value in (settings | case).items()}
    subprocess.run(command, cwd=bench.folder, env=os.environ | variables, check=True)
    return np.fromfile(bench.folder / "output" / "output.bin", np.uint8)


def _any_case(dice: Dice) -> Case:
    count = dice.count(1000) + dice.between(0, 7)
    return dice.pick(
        dice.case(dice.pick("Add", "Sub", "Mul", "Max", "Where"), count=count),
        dice.case(dice.pick("Add", "Sub", "Mul", "Max", "Where"), count=count),
        dice.case("Truncate", round_mode=dice.pick("rint", "floor", "ceil"), count=count),
        dice.case("IsInf", ("half", "float"), dst_dtype="bool", count=count),
    )


def _guarded(dice: Dice) -> Case:
    case = _any_case(dice)
    return case | {"length": case["count"] + 64, "inputs": {"dst": {"scalar": 1}}}


def _long(dice: Dice) -> Case:
    return dice.case("Add", count=dice.between(66_000, 90_000))


_NEEDS_NO_INPUTS = {
    *("tail-unwritten", "nothing-written", "repeat-overflow", "lanes-masked", "block-pattern"),
    *("chunk-missing", "chunk-repeated", "shifted", "byte-order", "bit-order", "zero-sign"),
}
# The fault that should be named, the program's switch, and cases that can show it.
_PLANS: list[tuple[str, str, Callable[[Dice], Case]]] = [
    ("tail-unwritten", "tail-unwritten", _any_case),
    ("nothing-written", "nothing-written", _any_case),
    ("repeat-overflow", "repeat-overflow", _long),
    ("overrun", "overrun", _guarded),
    ("lanes-masked", "lanes-masked", _any_case),
    ("block-pattern", "block-pattern", _any_case),
    ("chunk-missing", "chunk-missing", _any_case),
    ("chunk-repeated", "chunk-repeated", _any_case),
    ("shifted", "shifted", _any_case),
    ("wrong-dtype", "wrong-dtype", lambda d: d.case("Truncate", FLOATS[:2], round_mode="rint")),
    ("byte-order", "byte-order", _any_case),
    ("bit-order", "bit-order", lambda d: d.case("Compare", cmp_mode=d.pick("lt", "ge", "eq"))),
    ("wrong-round-mode", "ties-away", lambda d: d.case("Truncate", round_mode="rint")),
    ("wrong-cmp-mode", "le-for-lt", lambda d: d.case("Compare", cmp_mode="lt")),
    ("operands-swapped", "operands-swapped", lambda d: d.case(d.pick("Sub", "Where"))),
    ("saturation", "saturation", lambda d: d.case(d.pick("Add", "Mul"), ("half",))),
    ("flush-to-zero", "flush-to-zero", lambda d: d.case(d.pick("Sub", "Mul"))),
    ("zero-sign", "zero-sign", lambda d: d.case(d.pick("Mul", "Where"))),
    ("nan-handling", "nan-handling", lambda d: d.case("Max")),
    ("precision-lost", "floor-via-int", lambda d: d.case("Truncate", round_mode="floor")),
    ("arithmetic-select", "arithmetic-select", lambda d: d.case("Where")),
    (
        "assumption",
        "ieee-ne",
        lambda d: d.case("Compare", ("half", "float"), cmp_mode="ne", product="atlas-a2"),
    ),
]


def _recipe(program: Path, bug: str, draw_case: Callable[[Dice], Case]) -> Recipe:
    def recipe(dice: Dice) -> Trial:
        cores = dice.pick(1, 2) if bug == "repeat-overflow" else dice.pick(2, 4, 8, 20)
        tile, fill = dice.pick(256, 1024, 2048, 8192), dice.pick(0, 0, 0xFF, 0xCD)
        options = f"--bug {bug} --cores {cores} --tile {tile} --fill {fill}"
        return Trial(
            f"host {options}",
            draw_case(dice),
            lambda bench: _run([str(program), *options.split()], bench),
            bug in _NEEDS_NO_INPUTS and dice.chance(0.4),
        )

    return recipe


def recipes(program: Path) -> dict[str, list[Recipe]]:
    return {fault: [_recipe(program, bug, draw_case)] for fault, bug, draw_case in _PLANS}
