"""A kernel does not wait for a reply that it has had before. That must never show in a result."""

from pathlib import Path

import pytest

from ascend_opcheck.kernel import queue_states
from ascend_opcheck.kernel.wire import Channel

WALK = Path(__file__).with_name("queue_walk.cpp")
ADD = Path(__file__).parents[2] / "examples" / "kernels" / "add.cpp"


@pytest.fixture
def walk(run_kernel):
    def run(seed):
        keys = {"count": 1, "tensors": {"y": {"length": 1}}, "outputs": ["y"], "expect": {"y": [1]}}
        return run_kernel(WALK, ["y", seed, 3000], **keys)

    return run


@pytest.mark.parametrize("seed", [1, 2])
def test_every_reply_is_right_on_a_random_walk(walk, seed):
    assert walk(seed)["status"] == "passed"


@pytest.mark.parametrize(("limit", "value"), [("_MOST_OBJECTS", 2), ("_MOST_STATES_KEPT", 20)])
def test_replies_stay_right_past_a_limit(walk, monkeypatch, limit, value):
    monkeypatch.setattr(queue_states, limit, value)
    assert walk(3)["status"] == "passed"


def test_more_tiles_need_no_more_replies(run_kernel, monkeypatch):
    replies, reply = [], Channel.reply
    monkeypatch.setattr(Channel, "reply", lambda *args: replies.append(reply(*args)))

    def replies_for(tiles):
        replies.clear()
        result = run_kernel(
            ADD,
            ["src0", "src1", "dst", "count"],
            "--jobs=1",
            kernel={"entry": "add_tiles<T>"},
            op="Add",
            count=tiles * 2048,
        )
        assert result["status"] == "passed"
        return len(replies)

    assert 0 < replies_for(8) == replies_for(40)
