"""One core, whose APIs are called through the table as a front end calls them."""

from contextlib import contextmanager

import numpy as np
import pytest

from ascend_opcheck.ascendc.calling import choose
from ascend_opcheck.ascendc.numbers import Number
from ascend_opcheck.ascendc.values import Items
from ascend_opcheck.device.chip import Chip, Launch
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.door import give_contents
from ascend_opcheck.device.memory.tensor import Allocation
from ascend_opcheck.device.products import product_named
from ascend_opcheck.device.rules import DeviceError
from ascend_opcheck.numerics.dtypes import BOOL, DOUBLE, INT64


def as_value(plain):
    """Python's numbers stand for C++ literals, and a tuple for a list in braces."""
    if isinstance(plain, bool):
        return Number(BOOL, int(plain))
    if isinstance(plain, int):
        return Number(INT64, plain)
    if isinstance(plain, float):
        return Number(DOUBLE, int(np.float64(plain).view(np.uint64)))
    if isinstance(plain, tuple):
        return Items(tuple(map(as_value, plain)))
    return plain


class Caller:
    def __init__(self, product="atlas-a2", assume=None, races=False, auto_sync=True):
        self.chip = Chip(product_named(product), assume)
        if races:
            self.chip.launch = Launch(1, auto_sync)
        self.core = Core(self.chip)
        self._next_address = 0

    def __call__(self, name, *arguments, templates=()):
        templates, arguments = list(map(as_value, templates)), list(map(as_value, arguments))
        choice = choose(name, templates, arguments)
        return choice.run(self.core, choice.bind(templates, arguments, lambda *_: None))

    def local(self, dtype, contents, name="local"):
        """`contents` is a length, for a tensor never written, or else values or bit patterns."""
        start, size = self._next_address, _length(contents) * dtype.size
        self._next_address += size + -size % 32
        allocation = Allocation(name, self.core.buffer, start, self._next_address)
        return _filled(allocation.tensor(dtype).resized(_length(contents)), contents)

    def in_global(self, dtype, contents, name="global"):
        allocation = self.chip.allocate(name, _length(contents) * dtype.size)
        return _filled(allocation.tensor(dtype), contents)

    @property
    def warnings(self):
        return [warning.code for warning in self.chip.journal.warnings]


def values(tensor):
    """The elements as Python numbers, with None for each that is undefined."""
    pairs = zip(tensor.bits.view(tensor.dtype.native).tolist(), tensor.written(), strict=True)
    return [value if is_defined else None for value, is_defined in pairs]


@contextmanager
def breaks(code, words=""):
    with pytest.raises(DeviceError) as raised:
        yield
    assert raised.value.code == code
    assert words in raised.value.message


def _length(contents):
    return contents if isinstance(contents, int) else len(contents)


def _filled(tensor, contents):
    dtype = tensor.dtype
    if isinstance(contents, np.ndarray) and contents.dtype == dtype.storage:
        give_contents(tensor, contents)
    elif not isinstance(contents, int):
        give_contents(tensor, np.array(contents, dtype.native).view(dtype.storage))
    return tensor
