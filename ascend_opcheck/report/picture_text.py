"""Where a tensor is wrong, drawn in characters: by row and column, or else by repeat and lane."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby

from ascend_opcheck.comparison.result import LaneMap, Picture
from ascend_opcheck.report.layout import Layout
from ascend_opcheck.report.text import counted, indented

_MAP_ROWS, _PICTURE_LINES = 6, 12
_MARKS_PER_LINE = (64, 32, 16)
_MARKS_PER_BAR = 8


def picture_lines(picture: Picture, layout: Layout) -> list[str]:
    heading = f"{counted(picture.rows, 'row')} of {counted(picture.columns, 'column')}:"
    drawn = layout.inside.first_that_fits(_draw_rows(picture, marks) for marks in _MARKS_PER_LINE)
    return [heading, *indented(drawn)]


def lane_map_lines(lane_map: LaneMap, layout: Layout) -> list[str]:
    # A mark for each lane is worth more than the indent and the word before it.
    forms = [
        indented(_draw_lanes(lane_map, "repeat ", _MARKS_PER_LINE[0])),
        *(_draw_lanes(lane_map, "", marks) for marks in _MARKS_PER_LINE),
    ]
    return ["failing repeats:", *layout.first_that_fits(forms)]


def _draw_rows(picture: Picture, most_marks: int) -> list[str]:
    """Draw rows as in `rows 0-3 |........|xx|`. Neighbours that look alike share a line."""
    cells_per_mark = -(-len(picture.cells[0]) // most_marks)
    lines = [_merged(cells, cells_per_mark) for cells in picture.cells]
    rows_per_line = picture.rows_per_cell
    while len(list(groupby(lines))) > _PICTURE_LINES:
        pairs = (lines[first : first + 2] for first in range(0, len(lines), 2))
        lines = [
            "".join(_mark("".join(cells)) for cells in zip(*pair, strict=True)) for pair in pairs
        ]
        rows_per_line *= 2

    labelled, first_row = [], 0
    for marks, alike in groupby(lines):
        stop = min(first_row + len(list(alike)) * rows_per_line, picture.rows)
        label = f"row {first_row}" if stop == first_row + 1 else f"rows {first_row}-{stop - 1}"
        labelled.append((label, marks))
        first_row = stop
    width = max(len(label) for label, _ in labelled)
    drawn = [f"{label:<{width}} {_with_bars(marks, _MARKS_PER_BAR)}" for label, marks in labelled]

    legend = "x wrong, . right"
    if any(":" in marks for marks in lines):
        legend += ", : both"
    columns_per_mark = cells_per_mark * picture.columns_per_cell
    if columns_per_mark > 1:
        legend += f"; {columns_per_mark:,} columns per mark"
    return [*drawn, legend]


def _draw_lanes(lane_map: LaneMap, word: str, most_marks: int) -> list[str]:
    """Draw each failing repeat as a row, such as `repeat 3 |........|....xxxx|`.

    Bars separate the blocks. Where a repeat has more lanes than fit in a row, one mark stands
    for several lanes. Neighbours that look alike share a row. Of many rows, only
    the first few and the last few are drawn.
    """
    lanes_per_mark = max(lane_map.lanes_per_repeat // most_marks, 1)
    marks_per_block = max(lane_map.lanes_per_block // lanes_per_mark, 1)
    runs = alike_repeats(lane_map)
    if len(runs) > _MAP_ROWS:
        half = _MAP_ROWS // 2
        runs = runs[:half] + runs[-half:]
    width = max(len(run.label) for run in runs)
    lines = [
        f"{word}{run.label:>{width}} "
        f"{_with_bars(_merged(run.marks, lanes_per_mark), marks_per_block)}"
        for run in runs
    ]

    legend = "x wrong, . right"
    if any(":" in line for line in lines):
        legend += ", : both"
    if lanes_per_mark > 1:
        legend += f"; {lanes_per_mark} lanes per mark"
    drawn = sum(run.last - run.first + 1 for run in runs)
    if hidden := len(lane_map.rows) - drawn + lane_map.omitted_rows:
        legend += f"; {counted(hidden, 'more failing repeat')}"
    return [*lines, legend]


@dataclass
class AlikeRepeats:
    """Neighbouring repeats that are wrong in the same lanes."""

    first: int
    last: int
    marks: str

    @property
    def label(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}-{self.last}"


def alike_repeats(lane_map: LaneMap) -> list[AlikeRepeats]:
    runs: list[AlikeRepeats] = []
    for repeat, marks in lane_map.rows:
        if runs and (runs[-1].last, runs[-1].marks) == (repeat - 1, marks):
            runs[-1].last = repeat
        else:
            runs.append(AlikeRepeats(repeat, repeat, marks))
    return runs


def _split_every(length: int, text: str) -> list[str]:
    return [text[start : start + length] for start in range(0, len(text), length)]


def _with_bars(marks: str, marks_per_bar: int) -> str:
    return f"|{'|'.join(_split_every(marks_per_bar, marks))}|"


def _merged(marks: str, group_size: int) -> str:
    return "".join(_mark(group) for group in _split_every(group_size, marks))


def _mark(marks: str) -> str:
    """One mark for a group of them: all wrong, all right, both, or none judged."""
    if ":" in marks or ("x" in marks and "." in marks):
        return ":"
    if "x" in marks:
        return "x"
    return "." if "." in marks else " "
