"""The counts that `edges` stands for. They are part of case format version 1."""

from __future__ import annotations

from ascend_opcheck.cases.expand.plan import TensorPlan
from ascend_opcheck.cases.expand.sizes import count_multiple, longest_count
from ascend_opcheck.cases.inputs.specials import SCALAR_SPECIAL_REPEATS
from ascend_opcheck.cases.tiling import tile_lanes
from ascend_opcheck.device.products import BLOCK_BYTES, MAX_REPEATS, REPEAT_BYTES
from ascend_opcheck.numerics.spans import round_up


def few_edge_counts(plan: TensorPlan) -> list[int]:
    """The edges at which every input family runs: each has a tail, and the last is long."""
    block, repeat = BLOCK_BYTES // plan.settings.dtype.size, plan.settings.per_repeat
    counts = (block - 1, repeat + 1, MAX_REPEATS * repeat + 1)
    return [round_up(count, count_multiple(plan)) for count in counts]


def edge_counts(plan: TensorPlan) -> list[int]:
    """For half: 1, 15 to 17, 127 to 129, 256, 32640, 32641, 32768, 32896, and two more.

    Those are one element; a block and a repeat, each with its neighbours; two repeats; the counts
    around the limit of 255 repeats; and one that fills the buffer and one that outgrows it. Some
    may yet prove illegal, or too long for the case's tensors.
    """
    settings, spec = plan.settings, plan.spec
    repeat = settings.per_repeat if spec.operator else REPEAT_BYTES // settings.dtype.size
    tensors = [name for name in spec.tensor_names if not plan.is_scalar(name)]
    full = tile_lanes(
        settings.product.usable_bytes,
        [(plan.dtype(name), plan.lanes_per_element(name)) for name in tensors],
    )
    blocks = {BLOCK_BYTES // settings.dtype.size, BLOCK_BYTES // settings.dst_dtype.size}
    if spec.operator and spec.operator.outputs[0].is_packed:
        blocks = {BLOCK_BYTES // settings.dtype.size}
    counts = {edge + step for edge in (*blocks, repeat) for step in (-1, 0, 1)}
    counts |= {1, 2 * repeat, MAX_REPEATS * repeat + 1, full, full + repeat + 1}
    counts |= {repeats * repeat for repeats in (MAX_REPEATS, MAX_REPEATS + 1, MAX_REPEATS + 2)}
    if any(
        plan.is_scalar(name) and (name not in spec.inputs or spec.inputs[name].is_random)
        for name in spec.tensor_names
    ):
        counts |= {
            repeats * REPEAT_BYTES // settings.dtype.size for repeats in SCALAR_SPECIAL_REPEATS
        }
    multiple = count_multiple(plan)
    longest = longest_count(plan)
    if longest:
        counts.add(longest // multiple * multiple)
    rounded = {round_up(count, multiple) for count in counts}
    return sorted(count for count in rounded if count > 0)
