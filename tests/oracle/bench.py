"""Drive the model and the references with bit patterns, and hold both against the oracle."""

from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import pytest
from oracle.meaning import Oracle
from oracle.operands import patterns_of

from ascend_opcheck.device.chip import Chip
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Scalar
from ascend_opcheck.device.products import product_named
from ascend_opcheck.device.rules import DeviceError
from ascend_opcheck.numerics.dtypes import dtype_named
from ascend_opcheck.numerics.modes import MODE_AXES, find_mode
from ascend_opcheck.operators.computation import Computation
from ascend_opcheck.operators.definition import Settings
from ascend_opcheck.operators.registry import operator_named

_TILE = 4096


class Bench(Core):
    """A device that takes types and products by name."""

    def __init__(self, product="atlas-350", **assume):
        super().__init__(Chip(product_named(product), assume))

    def blank(self, dtype, length, **placement):
        return self.tensor("blank", dtype_named(dtype), length, **placement)

    def holding(self, dtype, patterns, **placement):
        tensor = self.tensor("filled", dtype_named(dtype), len(patterns), **placement)
        self.copy_in(tensor, np.array(patterns, tensor.dtype.storage))
        return tensor

    def numbers(self, dtype, values, **placement):
        return self.holding(dtype, patterns_of(dtype, *values), **placement)

    @property
    def warned(self):
        return {warning.code for warning in self.journal.warnings}


def scalar(dtype, number):
    return Scalar(dtype_named(dtype), patterns_of(dtype, number)[0])


def computed(tensor):
    return np.flatnonzero(tensor.computed()).tolist()


def read_each(device, tensor):
    """Make every element that a call has written matter."""
    return [device.get_value(tensor, index) for index in computed(tensor)]


def packed(flags):
    flags = list(flags)
    return [
        sum(int(flag) << bit for bit, flag in enumerate(flags[start : start + 8]))
        for start in range(0, len(flags), 8)
    ]


@contextmanager
def refused(code):
    """The block breaks this rule; or none, if `code` is None."""
    if code is None:
        yield
        return
    with pytest.raises(DeviceError) as caught:
        yield
    assert caught.value.code == code
    assert caught.value.message
    assert caught.value.fix


@dataclass
class Trial:
    """An operator with its settings. An operand is a list of patterns, or one for a scalar."""

    op: str
    dtype: str
    to: str | None = None
    mode: str | None = None
    product: str = "atlas-350"
    saturate: bool = False
    assume: dict = field(default_factory=dict)

    def __str__(self):
        parts = (self.op, self.product, self.dtype, self.to, self.mode, self.saturate and "sat")
        return "-".join(filter(None, (*parts, *self.assume.values())))

    def settings(self, count=1):
        axis = operator_named(self.op).mode_axis
        return Settings(
            product=product_named(self.product),
            dtype=dtype_named(self.dtype),
            dst_dtype=dtype_named(self.to or self.dtype),
            count=count,
            modes={axis: find_mode(MODE_AXES[axis], self.mode)} if axis else {},
            saturation=self.saturate,
            assume=self.assume,
        )

    def on_model(self, *operands):
        """The result's lanes, and the assumptions recorded."""
        operator, settings, lanes = operator_named(self.op), self.settings(), _count(operands)
        operator.check(settings)
        device = Bench(self.product, **self.assume)
        if self.saturate:
            device.control.saturate()
        results = []
        for start in range(0, lanes, _TILE):
            count = min(_TILE, lanes - start)
            spare = -count % operator.count_multiple(settings)
            device.release_all()
            placed = {"dst": device.blank(self.to or self.dtype, _TILE)}
            for operand, column in zip(operator.inputs, operands, strict=True):
                dtype = operand.dtype(settings)
                if isinstance(column, int):
                    placed[operand.name] = Scalar(dtype, column)
                    continue
                tile = [*column[start : start + count], *[column[start]] * spare]
                tile = packed(tile) if operand.is_packed else tile
                placed[operand.name] = device.holding(dtype.name, tile)
            operator.run(device, placed, count + spare, settings)
            bits = placed["dst"].bits
            if operator.outputs[0].is_packed:
                bits = np.unpackbits(bits, bitorder="little")
            results += bits[:count].tolist()
        return results, device.assume.touched

    def on_reference(self, *operands):
        operator, settings = operator_named(self.op), self.settings(_count(operands))
        problem = Computation(operator, settings, {})
        lanes = {
            operand.name: problem.lane_dtype(operand).array(column)
            for operand, column in zip(operator.inputs, _columns(operands), strict=True)
        }
        return problem.evaluate(lanes).tolist()

    def oracle(self):
        names = self.op, self.dtype, self.to, self.mode, self.product
        return Oracle(*names, saturate=self.saturate, **self.assume)

    def on_oracle(self, *operands):
        return list(map(self.oracle(), *_columns(operands)))

    def check(self, *operands, expected=None):
        """Model and reference both give the oracle's bits, or else those `expected`."""
        expected = expected or self.on_oracle(*operands)
        assert len(expected) == _count(operands) > 0
        for side, actual in (
            ("model", self.on_model(*operands)[0]),
            ("reference", self.on_reference(*operands)),
        ):
            if actual != expected:
                rows = zip(*_columns(operands), actual, expected, strict=True)
                wrong = [list(map(hex, row)) for row in rows if row[-2] != row[-1]]
                raise AssertionError(
                    f"{self}: the {side} is wrong in {len(wrong)} lanes; "
                    f"operands, actual, expected: {wrong[:5]}"
                )
        return expected


def _count(operands):
    return max(1 if isinstance(column, int) else len(column) for column in operands)


def _columns(operands):
    count = _count(operands)
    return [[column] * count if isinstance(column, int) else column for column in operands]
