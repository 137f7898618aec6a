"""What the high-level APIs refuse, warn of and leave undefined."""

import pytest
from oracle.api_calls import Caller, breaks, values

from ascend_opcheck.ascendc.values import Enumerator, Struct
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.sync.queues import Buffer, Pool
from ascend_opcheck.numerics.dtypes import BFLOAT16, FLOAT, HALF, UINT8

ANY_ANGLE = Struct("SinConfig", {"algo": Enumerator("SinAlgo", "RADIAN_REDUCTION")})


def test_types_by_product():
    def run(product, api, dtype):
        call = Caller(product)
        call(api, call.local(dtype, 16), call.local(dtype, 16))

    run("atlas-training", "Sigmoid", HALF)
    with breaks("unsupported-product"):
        run("atlas-training", "Tanh", HALF)
    with breaks("unsupported-dtype"):
        run("atlas-a2", "Tanh", BFLOAT16)


def test_scratch_space_and_undefined_lanes():
    call = Caller()
    dst, src, scratch = (
        call.local(FLOAT, 8),
        call.local(FLOAT, [0] * 3),
        call.local(UINT8, [1] * 32),
    )
    call("Cosh", dst, src, scratch, 5)
    assert values(dst) == [1, 1, 1, *[None] * 5]
    assert values(scratch) == [None] * 32
    with breaks("overlap"):
        call("Cosh", dst, src, dst.reinterpret(UINT8), 3)
    with breaks("buffer-too-small"):
        call("Cosh", dst, src, scratch.resized(0), 3)
    with breaks("out-of-bounds"):
        call("Asin", dst, src, 2**31)


def test_atlas_350_may_be_handed_an_operand_as_scratch_space():
    call = Caller("atlas-350")
    dst = call.local(FLOAT, 8)
    call("Cosh", dst, call.local(FLOAT, [0] * 8), dst.reinterpret(UINT8), 8)
    assert values(dst) == [1] * 8


@pytest.mark.parametrize(
    ("product", "api", "dtype", "is_legal"),
    [
        ("atlas-a2", "Tanh", FLOAT, True),
        ("atlas-a2", "Silu", FLOAT, False),
        ("atlas-350", "Silu", FLOAT, True),
        ("atlas-a2", "Frac", HALF, True),
        ("atlas-a2", "Frac", FLOAT, False),
    ],
)
def test_in_place(product, api, dtype, is_legal):
    call = Caller(product)
    tensor, apart = call.local(dtype, [0.25] * 64), call.local(dtype, 32)
    call(api, apart, tensor, 32)
    with breaks("overlap", "at a shift"):
        call(api, tensor.at(16), tensor, 32)
    if is_legal:
        call(api, tensor, tensor, 32)
        assert values(tensor)[:32] == values(apart)
    else:
        with breaks("overlap", "still needs the source"):
            call(api, tensor, tensor, 32)


@pytest.mark.parametrize(
    ("product", "api", "result"),
    [("atlas-a2", "Floor", -3), ("atlas-inference", "Ceil", -2), ("atlas-350", "Rint", -2)],
)
@pytest.mark.parametrize("dtype", [HALF, FLOAT], ids=str)
def test_rounding_works_in_place_but_not_at_a_shift(product, api, result, dtype):
    call = Caller(product)
    tensor = call.local(dtype, [-2.5] * 64)
    call(api, tensor, tensor, 32)
    assert values(tensor) == [result] * 32 + [-2.5] * 32
    with breaks("overlap"):
        call(api, tensor.at(16), tensor, 32)


def test_power_in_place_loses_only_the_signs():
    call = Caller()
    tensor = call.local(FLOAT, [-2, 3])
    with breaks("overlap"):
        call("Power", tensor, tensor, 3.0)
    with breaks("overlap"):
        call("Power", tensor, 2.0, tensor)
    call("Power", tensor, tensor, 2.0)
    call("Power", tensor, tensor, 1.5)
    assert values(tensor) == [8, 27]


def test_the_documented_domain():
    def warnings(angle, *templates, product="atlas-350"):
        call = Caller(product)
        call("Sin", call.local(FLOAT, 8), call.local(FLOAT, [angle]), 8, templates=templates)
        return call.warnings

    assert warnings(65504) == []
    assert warnings(-65505) == ["outside-domain"]
    assert warnings(1e9, FLOAT, False, ANY_ANGLE) == []
    with breaks("unsupported-mode"):
        warnings(1, FLOAT, False, ANY_ANGLE, product="atlas-a2")


@pytest.mark.parametrize(
    ("api", "source_after", "warnings"), [("Cos", None, []), ("Tanh", 0, ["argument-ignored"])]
)
def test_reusing_the_source(api, source_after, warnings):
    call = Caller()
    src = call.local(FLOAT, [0])
    call(api, call.local(FLOAT, 1), src, templates=(FLOAT, True))
    assert (values(src), call.warnings) == ([source_after], warnings)


def test_the_barriers_inside_a_call():
    def chain(api, *, has_barrier_before):
        call = Caller(races=True, auto_sync=False)
        first, second = call.local(FLOAT, [1] * 8), call.local(FLOAT, 8)
        call("Abs", first, first, 8)
        if has_barrier_before:
            call.core.pipes.order(Pipe.V, Pipe.V)
        call(api, second, first)
        call("Abs", second, second, 8)
        return call.warnings

    assert chain("Sigmoid", has_barrier_before=False) == []
    assert chain("Tanh", has_barrier_before=True) == []
    with breaks("race", "Tanh on V reads"):
        chain("Tanh", has_barrier_before=False)
    with breaks("race", "Log on V may still be writing"):
        chain("Log", has_barrier_before=True)


def test_without_scratch_space_a_call_works_above_the_buffers():
    call = Caller()
    pipe = Pool(call.core, "the pipe")
    pipe.init_pipe()
    pipe.init_buffer(Buffer("buffer", "VECCALC"), 64)
    dst, src, above = (call.local(FLOAT, [1] * 8) for _ in range(3))
    call("Silu", dst, src, 8)
    assert values(above) == [1] * 8
    call("Tanh", dst, src, 8)
    assert (values(src), values(above)) == ([1] * 8, [None] * 8)
    pipe.init_buffer(Buffer("the rest", "VECCALC"), call.core.buffer.size - 64)
    with breaks("buffer-too-small", "all of the Unified Buffer"):
        call("Tanh", dst, src, 8)


@pytest.mark.parametrize(
    ("api", "dtype", "length", "has_barrier"),
    [
        ("Acos", FLOAT, 8, False),
        ("Log10", HALF, 8, False),
        ("Log2", FLOAT, 8, False),
        ("Log2", HALF, 8, True),
        ("Atanh", HALF, 8, False),
        ("Atanh", FLOAT, 8, True),
        ("Sum", FLOAT, 64, False),
        ("Sum", FLOAT, 72, True),
        ("Mean", FLOAT, 72, False),
    ],
)
def test_which_calls_end_with_a_barrier(api, dtype, length, has_barrier):
    call = Caller(races=True, auto_sync=False)
    dst, src = call.local(dtype, length), call.local(dtype, [0.5] * length)
    call(api, dst, src, (1, length, length) if api in ("Sum", "Mean") else length)
    if has_barrier:
        call("Abs", dst, dst, 1)
        assert call.warnings == []
    else:
        with breaks("race", f"{api} on V may still be writing"):
            call("Abs", dst, dst, 1)


def test_axpy_reads_its_destination_only_after_a_barrier_and_needs_no_scratch_for_floats():
    call = Caller(races=True, auto_sync=False)
    dst, src = call.local(FLOAT, 8), call.local(FLOAT, [3] * 8)
    call("Duplicate", dst, 1.0, 8)
    call("Axpy", dst, src, 2.0, call.local(UINT8, 0), 8)
    assert (values(dst), call.warnings) == ([7] * 8, [])
