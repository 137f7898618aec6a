"""A built-in kernel against its reference, bit for bit, a tile at a time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ascend_opcheck.cases.evaluation import Check, Evaluation, Sink, WorkOptions
from ascend_opcheck.cases.program_run import start_device
from ascend_opcheck.comparison.tally import Tally
from ascend_opcheck.comparison.tolerance import BIT_FOR_BIT
from ascend_opcheck.device.journal import Journal
from ascend_opcheck.device.rules import DeviceError, Notice
from ascend_opcheck.numerics.dtypes import BOOL, Bits
from ascend_opcheck.numerics.sources import unpack_lanes
from ascend_opcheck.operators.computation import Computation
from ascend_opcheck.parallel import ordered_map
from ascend_opcheck.subjects.builtin import TiledKernel, tile_lanes

_TILES_PER_SEGMENT = 16
# One process hashes and writes; more workers than this would only hold more data waiting for it.
_MOST_JOBS_WITH_SINK = 6


@dataclass
class _Segment:
    tally: Tally
    journal: Journal
    assumptions: Mapping[str, str]
    pieces: list[tuple[str, bool, Bits]] = field(default_factory=list)
    error: Notice | None = None


def cross_check(
    result: Evaluation, problem: Computation, effort: WorkOptions, sink: Sink | None
) -> None:
    case, golden, dst = result.case, result.goldens["dst"], result.case.tensors["dst"]
    dtype, scale, tile = (
        BOOL if dst.is_packed else dst.dtype,
        dst.lanes_per_element,
        tile_lanes(case),
    )
    lanes = max(dst.length * scale, case.settings.count, 1)
    streamed = [(name, False, source) for name, source in result.inputs.items()] + [
        ("dst", True, golden.source)
    ]

    def run_segment(first: int) -> _Segment:
        device = start_device(case, trace=effort.trace)
        kernel = TiledKernel(case, problem, device)
        segment = _Segment(Tally(dtype, dtype, BIT_FOR_BIT), device.journal, device.assume.touched)
        try:
            for start in range(first, min(first + tile * _TILES_PER_SEGMENT, lanes), tile):
                actual, unwritten = kernel.run_tile(start)
                stop = min(start + tile, dst.length * scale)
                expected = golden.source.read(start // scale, stop // scale)
                expected = unpack_lanes(expected) if dst.is_packed else expected
                unwritten = None if unwritten is None else unwritten[: expected.size]
                segment.tally.add(
                    actual[: expected.size],
                    expected,
                    start,
                    golden.judged.flags(start, stop),
                    unwritten,
                )
                for name, is_golden, source in streamed if sink else ():
                    low, high = (
                        at // case.tensors[name].lanes_per_element for at in (start, start + tile)
                    )
                    if low < source.count:
                        segment.pieces.append(
                            (name, is_golden, source.read(low, min(high, source.count)))
                        )
        except DeviceError as error:
            segment.error = error.notice(case.location)
        return segment

    total = Tally(dtype, dtype, BIT_FOR_BIT)
    starts = range(0, lanes, tile * _TILES_PER_SEGMENT)
    jobs = min(effort.jobs, _MOST_JOBS_WITH_SINK) if sink else effort.jobs
    for segment in ordered_map(run_segment, starts, jobs):
        result.absorb(segment.journal, segment.assumptions)
        if segment.error:
            result.error = segment.error
            return
        total.merge(segment.tally)
        for piece in segment.pieces:
            assert sink
            sink(*piece)
        effort.advance(case.file_bytes // len(starts))
    if case.settings.count:
        result.checks.append(Check("dst", "the reference", total.verdict(packed=dst.is_packed)))
