"""A repeated call is prepared once. That must never show in a result."""

from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("repeated_calls.cpp")


@pytest.fixture
def run(run_kernel):
    def run_variant(variant, passes):
        values = [number for number in range(passes) for _ in range(8)]
        return run_kernel(
            SOURCE,
            ["y", "count", variant],
            "--strict",
            count=len(values),
            tensors={"y": {"length": len(values)}},
            outputs=["y"],
            expect={"y": values},
        )

    return run_variant


def test_new_buffers_at_old_addresses_have_their_own_state(run):
    assert run(0, passes=4)["status"] == "passed"


def test_two_queues_may_take_turns_at_one_address(run):
    assert run(4, passes=9)["status"] == "passed"


def test_a_static_tensor_made_in_a_long_loop_keeps_its_bounds(run):
    assert run(1, passes=600)["status"] == "passed"
    assert run(2, passes=600)["code"] == "out-of-bounds"


def test_one_line_of_a_template_may_make_different_calls(run):
    assert run(3, passes=2)["status"] == "passed"
