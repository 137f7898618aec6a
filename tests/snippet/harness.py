"""Runs a program on a fresh device, with tensors given as lists of values."""

import numpy as np
import pytest

from ascend_opcheck.device.chip import Chip
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.products import product_named
from ascend_opcheck.device.rules import DeviceError
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.numerics.dtypes import dtype_named
from ascend_opcheck.numerics.rounding import decode, encode
from ascend_opcheck.snippet import parse_program


def parse(text):
    def locate(offset):
        assert 0 <= offset <= len(text)
        line_start = text.rfind("\n", 0, offset) + 1
        return Location("case.yaml", text.count("\n", 0, offset) + 1, offset - line_start + 1)

    return parse_program(text, locate)


class Run:
    """A tensor is `(dtype, values)`, or `(dtype, length)` to leave it unwritten."""

    def __init__(self, text=None, product="atlas-350", **given):
        self.device = Core(Chip(product_named(product), trace=True))
        self.variables = {
            name: self._tensor(name, *value) if isinstance(value, tuple) else value
            for name, value in given.items()
        }
        if text is not None:
            self.run(text)

    def run(self, text):
        parse(text).run(self.device, self.variables)
        self.device.masks.warn_if_not_restored()
        return self

    def _tensor(self, name, dtype_name, contents):
        dtype = dtype_named(dtype_name)
        if isinstance(contents, int):
            return self.device.tensor(name, dtype, contents)
        tensor = self.device.tensor(name, dtype, len(contents))
        if dtype.is_float:
            bits = encode(np.array(contents, np.float64), dtype)
        else:
            bits = np.array(contents, dtype.native).view(dtype.storage)
        self.device.copy_in(tensor, bits)
        return tensor

    def __getitem__(self, name):
        """A tensor's values, with None for those never written."""
        tensor = self.variables[name]
        values = decode(tensor.bits, tensor.dtype).tolist()
        return [v if written else None for v, written in zip(values, tensor.written(), strict=True)]

    @property
    def warnings(self):
        return [(notice.code, notice.location.line) for notice in self.device.journal.warnings]


def result_of(expression, before="", dtype="int64", **given):
    return Run(f"{before}\nout.SetValue(0, {expression});", out=(dtype, 1), **given)["out"][0]


def refusal(text, **given):
    with pytest.raises(OpcheckError) as caught:
        Run(text, **given)
    assert caught.value.fix
    return caught.value


def broken_rule(text, **given):
    with pytest.raises(DeviceError) as caught:
        Run(text, **given)
    return caught.value.rule.code
