"""The arithmetic of reductions. Each lane of a result gets one row of the source's lanes.

A kind is SUM, MAX or MIN, and an order is a member of the vendor's ReduceOrder.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from ascend_opcheck.device.products import REPEAT_BYTES
from ascend_opcheck.device.vector.instruction import LaneContext
from ascend_opcheck.device.vector.instructions.arithmetic import ordering_key
from ascend_opcheck.device.vector.instructions.float32 import from_float32, in_float32, to_float32
from ascend_opcheck.device.vector.non_finite import settle_non_finite
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, Array, Bits, DType

NO_POSITION = (1 << 32) - 1
"""The position of a lane that is not enabled, which so loses every tie."""

Summation: TypeAlias = Callable[[LaneContext, Bits], Bits]
"""One order of adding floats: a matrix in, a list of sums out."""


def neutral(kind: str, dtype: DType) -> int:
    """The pattern that stands in for a lane that is not enabled."""
    if kind == "SUM":
        return 0
    if dtype.is_float:
        return dtype.infinity | (dtype.sign_bit if kind == "MAX" else 0)
    return (dtype.lowest if kind == "MAX" else dtype.highest) & dtype.all_ones


def sum_groups(context: LaneContext, rows: Bits) -> Bits:
    return _sum(tree_sum, context, rows)


def sum_all(summation: Summation, context: LaneContext, row: Bits) -> Bits:
    """The one row holds every repeat. `summation` gets a row for each, and gives one sum."""
    total = _sum(summation, context, row.reshape(-1, REPEAT_BYTES // context.dtype.size))
    return total if context.dtype.is_float else total.sum(dtype=total.dtype, keepdims=True)


def _sum(summation: Summation, context: LaneContext, rows: Bits) -> Bits:
    dtype, result = context.dtype, context.result
    if not dtype.is_float:
        # Integer sums wrap, so their order does not matter.
        integers = rows.view(dtype.signed_storage) if dtype.kind == "signed" else rows
        sums: Array = integers.sum(axis=1, dtype=result.native)
        return sums.view(result.storage)
    if dtype is HALF and context.assume.rely_on("half_sums") == "float":
        wide = replace(context, dtype=FLOAT, result=FLOAT, saturate=False)
        totals = summation(wide, to_float32(rows, HALF).view(FLOAT.storage))
        return from_float32(to_float32(totals, FLOAT), HALF)
    return summation(context, rows)


def _add(context: LaneContext, a: Bits, b: Bits) -> Bits:
    total = in_float32(np.add, context.dtype, a, b)
    return settle_non_finite(context, total) if context.saturate else total


def tree_sum(context: LaneContext, rows: Bits) -> Bits:
    """In each row, add neighbours, then neighbouring sums, and so on."""
    while rows.shape[1] > 1:
        rows = _add(context, rows[:, 0::2], rows[:, 1::2])
    return rows[:, 0]


def tree_of_trees(context: LaneContext, repeats: Bits) -> Bits:
    """The repeats' sums make new repeats, until one sum is left."""
    per_repeat = repeats.shape[1]
    sums = tree_sum(context, repeats)
    while sums.size > 1:
        padded = np.concatenate([sums, np.zeros(-sums.size % per_repeat, sums.dtype)])
        sums = tree_sum(context, padded.reshape(-1, per_repeat))
    return sums


def tail_last(context: LaneContext, repeats: Bits) -> Bits:
    return _add(context, tree_of_trees(context, repeats[:-1]), tree_sum(context, repeats[-1:]))


def lanes_first(context: LaneContext, repeats: Bits) -> Bits:
    """Two to four repeats are added lane by lane, as (a + b) + (c + d), before the one tree."""
    lanes = _add(context, repeats[0], repeats[1])
    if len(repeats) == 3:
        lanes = _add(context, lanes, repeats[2])
    elif len(repeats) == 4:
        lanes = _add(context, lanes, _add(context, repeats[2], repeats[3]))
    return tree_sum(context, lanes[None, :])


def repeats_in_sequence(context: LaneContext, repeats: Bits) -> Bits:
    dtype, sums = context.dtype, tree_sum(context, repeats)
    if not context.saturate:
        # Unlike `sum`, `accumulate` adds strictly from the left, and rounds each step.
        running: Array = np.add.accumulate(sums.view(np.float16 if dtype is HALF else np.float32))
        return running[-1:].view(dtype.storage)
    total = sums[:1]
    for repeat_sum in sums[1:, None]:
        total = _add(context, total, repeat_sum)
    return total


def extremes(
    kind: str, order: str, context: LaneContext, rows: Bits, positions: Array | None = None
) -> Bits:
    """Each row's extreme and its position, laid out as `order` says. Ties take the lowest."""
    dtype = context.dtype
    ranks = ordering_key(rows, dtype)
    if kind == "MIN":
        ranks = ~ranks
    if dtype.is_float:
        ranks[(rows & dtype.magnitude_mask) > dtype.infinity] = dtype.all_ones  # NaN always wins.
    winners = np.arange(len(rows)), ranks.argmax(axis=1)
    values: Bits = settle_non_finite(context, rows[winners]) if dtype.is_float else rows[winners]
    if positions is None:
        return values

    best = ranks[winners]
    indices = np.where(ranks == best[:, None], positions, NO_POSITION).min(axis=1)
    is_nan = best == dtype.all_ones
    if dtype.is_float and is_nan.any() and context.assume.rely_on("nan_index") == "zero":
        indices[is_nan] = 0
    if order == "ORDER_ONLY_INDEX":
        words: Array = indices.astype(np.uint32)
        return words.view(dtype.storage).reshape(len(rows), -1)
    pair = [values, indices.astype(dtype.storage)]
    return np.stack(pair if order == "ORDER_VALUE_INDEX" else pair[::-1], axis=1)


def extremes_from_finite(
    kind: str, order: str, context: LaneContext, rows: Bits, positions: Array | None = None
) -> Bits:
    """The search starts from the last finite value, so the infinity beyond it never wins."""
    if context.dtype.is_float:
        rows = rows - (rows == neutral(kind, context.dtype))
    return extremes(kind, order, context, rows, positions)
