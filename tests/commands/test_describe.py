"""`list` knows every call that a program or a kernel may make."""

from ascend_opcheck.snippet.calls.dispatch import FUNCTIONS
from ascend_opcheck.snippet.calls.methods import POOL_METHODS


def test_every_call_of_a_program_is_listed(opcheck):
    calls = opcheck("list", "--calls", "--format", "json").json["calls"]
    names = {call["name"] for call in calls if not call["needs_kernel"]}
    names |= {name.rpartition("::")[2] for name in names}
    assert {*FUNCTIONS, *POOL_METHODS} - names == set()


def test_calls_that_need_global_memory_are_marked(opcheck):
    listed = opcheck("list", "--calls").out
    assert "DataCopyPad*" in listed
    assert "SetVectorMask," in listed


def test_a_call_that_is_no_operator_shows_its_prototypes(opcheck):
    outcome = opcheck("list", "AscendC::FreeTensor")
    assert outcome.code == 0
    assert "void TQue::FreeTensor<typename T>(LocalTensor<T> tensor)" in outcome.out


def test_an_operator_shows_its_prototypes_on_request(opcheck):
    assert "Reg::Add can be called" in opcheck("list", "--calls", "add").out
    assert "can be called" not in opcheck("list", "add").out


def test_a_call_that_is_not_modelled_is_named(opcheck):
    outcome = opcheck("list", "--calls", "DataCopyPat")
    assert outcome.code == 2
    assert "DataCopyPad" in outcome.err
