import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

from ascend_opcheck.cases.inputs.streams import Stream
from ascend_opcheck.numerics.broadcast import Broadcast
from ascend_opcheck.numerics.dtypes import UINT64


def counting(shape, reads):
    def read(start, stop):
        reads.append(stop - start)
        return np.arange(start, stop, dtype=np.uint64)

    return Stream(read, UINT64, math.prod(shape))


@given(mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_side=5, max_dims=4), st.data())
def test_any_range_is_numpys(shapes, data):
    own, shape = shapes.input_shapes[0], shapes.result_shape
    wanted = np.broadcast_to(np.arange(math.prod(own)).reshape(own), shape).ravel()
    start = data.draw(st.integers(0, wanted.size))
    stop = data.draw(st.integers(start, wanted.size))

    found = Broadcast(counting(own, []), own, shape).read(start, stop)
    assert found.tolist() == wanted[start:stop].tolist()


def test_a_chunk_across_the_end_of_a_long_row_does_not_read_the_row():
    row, reads = 1 << 30, []
    found = Broadcast(counting((row,), reads), (row,), (3, row)).read(row - 700, row + 300)
    assert found.tolist() == [*range(row - 700, row), *range(300)]
    assert sum(reads) == 1000
