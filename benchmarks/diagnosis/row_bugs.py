"""Kernels for tensors with rows: the faults of rows, factors and remainders, and wrong formulas."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from trials import BLOCK_BYTES, FLOATS, Array, Bench, Case, Dice, Recipe, Trial, numpy_type


def _per_block(case: Case) -> int:
    return BLOCK_BYTES // numpy_type(case["dtype"]).itemsize


def _padded(case: Case) -> int:
    columns: int = case["shape"][1]
    return -(-columns // _per_block(case)) * _per_block(case)


def _case(dice: Dice, *operators: str, rows: int | None = None) -> Case:
    """Rows that are longer than a block, and end inside one."""
    case: Case = {"op": dice.pick(*operators), "dtype": dice.pick(*FLOATS)}
    columns = _per_block(case) * dice.between(1, 12) + dice.between(1, _per_block(case) - 1)
    if case["op"] in ("RmsNorm", "LayerNorm"):
        case["outputs"] = ["y"]
    shape = [rows or dice.between(3, 60), columns]
    return case | {"shape": shape, "input_family": "ordinary", "seed": dice.between(0, 10**6)}


def _rows(bench: Bench) -> Array:
    return bench.input("x").astype(np.float32).reshape(bench.case["shape"])


def _weight(bench: Bench, name: str) -> Array:
    return bench.input(name).astype(np.float32)


def _exponentials(x: Array) -> Array:
    powers: Array = np.exp(x - x.max(axis=1, keepdims=True))
    return powers


def _old_contents(dice: Dice, like: Array) -> Array:
    memory = np.zeros_like(like)
    memory.view(np.uint8)[:] = dice.pick(0, 0, 0xCD, 0x5A)
    return memory


def padding_in_the_statistic(dice: Dice) -> Trial:
    case = _case(dice, "Softmax", "RmsNorm", "ReduceMean")
    columns, padded = case["shape"][1], _padded(case)

    def kernel(bench: Bench) -> Array:
        x = np.pad(_rows(bench), ((0, 0), (0, padded - columns)))
        if case["op"] == "ReduceMean":
            return bench.narrow(x.mean(axis=1))
        if case["op"] == "Softmax":
            y = _exponentials(x) / _exponentials(x).sum(axis=1, keepdims=True)
            return bench.narrow(y[:, :columns])
        root = np.sqrt((x * x).mean(axis=1, keepdims=True) + np.float32(1e-6))
        return bench.narrow(x[:, :columns] / root * _weight(bench, "gamma"))

    return Trial("the padding counts in the row's sum or mean", case, kernel)


def scale_misapplied(dice: Dice) -> Trial:
    case, factor = _case(dice, "Gelu", "Silu", "SwiGlu"), dice.pick(0.5, 2, 0.125, 1.702)
    case["shape"][1] *= 2

    def kernel(bench: Bench) -> Array:
        return bench.narrow(bench.golden().astype(np.float32) * np.float32(factor))

    return Trial(f"a scale of {factor} is left in", case, kernel, bare=dice.chance(0.4))


def atomic_add_onto_old(dice: Dice) -> Trial:
    case, fill = _case(dice, "ReduceSum", "Gelu", "CumSum"), dice.pick(None, None, 777, -100, 5)
    if fill is None:
        case["inputs"] = {"y": {"uniform": [-9, 9]}}

    def kernel(bench: Bench) -> Array:
        old = _weight(bench, "y") if fill is None else np.float32(fill)
        return bench.narrow(bench.golden().astype(np.float32) + old)

    return Trial(f"the results are added to {fill or 'the starting contents'}", case, kernel)


def padded_rows_copied_out(dice: Dice) -> Trial:
    case = _case(dice, "Softmax", "LayerNorm", "Silu", "ReduceSum")

    def kernel(bench: Bench) -> Array:
        right = bench.golden().reshape(case["shape"][0], -1)
        width = -(-right.shape[1] // _per_block(case)) * _per_block(case)
        buffer = _old_contents(dice, np.empty((len(right), width), right.dtype))
        buffer[:, : right.shape[1]] = right
        return buffer.ravel()[: right.size]

    return Trial("the buffer's padded rows are copied out as they lie", case, kernel)


def rows_fetched_at_padded_offsets(dice: Dice) -> Trial:
    case = _case(dice, "Tanh", "Softmax")
    rows, columns = case["shape"]

    def kernel(bench: Bench) -> Array:
        memory = np.pad(_rows(bench).ravel(), (0, rows * (_padded(case) - columns)))
        x = memory.reshape(rows, -1)[:, :columns]
        if case["op"] == "Tanh":
            return bench.narrow(np.tanh(x))
        return bench.narrow(_exponentials(x) / _exponentials(x).sum(axis=1, keepdims=True))

    return Trial("each row is fetched from row * padded length", case, kernel)


def row_length_rounded_down(dice: Dice) -> Trial:
    case = _case(dice, "Sigmoid", "RmsNorm", "ReduceSum")
    kept = _padded(case) - _per_block(case)

    def kernel(bench: Bench) -> Array:
        if case["op"] == "ReduceSum":
            return bench.narrow(_rows(bench)[:, :kept].sum(axis=1))
        right = bench.golden().reshape(case["shape"])
        memory = _old_contents(dice, right)
        memory[:, :kept] = right[:, :kept]
        return memory

    return Trial("a row's copy is rounded down to blocks", case, kernel)


def rows_per_core_rounded_down(dice: Dice) -> Trial:
    cores = dice.pick(4, 8, 20, 24, 40, 48)
    rows = cores * dice.between(1, 4) + dice.between(1, cores - 1)
    case = _case(dice, "Softmax", "Gelu", "LayerNorm", "ReduceMax", rows=rows)

    def kernel(bench: Bench) -> Array:
        right = bench.golden().reshape(rows, -1)
        memory = _old_contents(dice, right)
        memory[: rows // cores * cores] = right[: rows // cores * cores]
        return memory

    return Trial(f"each of {cores} cores takes rows / cores rows", case, kernel)


RECIPES: dict[str, list[Recipe]] = {
    "scale-factor": [padding_in_the_statistic, padding_in_the_statistic, scale_misapplied],
    "added-to-old": [atomic_add_onto_old],
    "row-pitch": [padded_rows_copied_out, rows_fetched_at_padded_offsets],
    "row-tail": [row_length_rounded_down],
    "core-remainder": [rows_per_core_rounded_down],
}


def _formula(operator: str, story: str, compute: Callable[[Array], Array]) -> Recipe:
    def recipe(dice: Dice) -> Trial:
        case = _case(dice, operator)
        return Trial(story, case, lambda bench: bench.narrow(compute(_rows(bench))))

    return recipe


def _rms(x: Array) -> Array:
    root: Array = np.sqrt((x * x).mean(axis=1, keepdims=True))
    return root


WRONG_FORMULAS: list[Recipe] = [
    _formula("Silu", "x is not multiplied in", lambda x: 1 / (1 + np.exp(-x))),
    _formula("Gelu", "the sigmoid approximation", lambda x: x / (1 + np.exp(-1.702 * x))),
    _formula("Sigmoid", "the exponent's sign is lost", lambda x: 1 / (1 + np.exp(x))),
    _formula("Tanh", "a clamp stands in for it", lambda x: np.clip(x, -1, 1)),
    _formula("Softmax", "it runs down the columns", lambda x: np.exp(x) / np.exp(x).sum(axis=0)),
    _formula("LogSoftmax", "no logarithm of the sum", lambda x: x - x.max(axis=1, keepdims=True)),
    _formula("RmsNorm", "gamma is left out", lambda x: x / _rms(x)),
    _formula("CumSum", "it starts from the far end", lambda x: x[:, ::-1].cumsum(axis=1)[:, ::-1]),
    _formula("ReduceMax", "the minimum is taken", lambda x: x.min(axis=1)),
    _formula("Transpose", "the input is only copied", lambda x: x),
]
"""Bugs that are in no catalogue, for which any cause would be wrong."""
