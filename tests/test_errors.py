"""Suggestions for mistyped names."""

import pytest

from ascend_opcheck.errors import nearest, suggest

NAMES = ["Max", "Min", "Rint", "Relu", "IsInf", "Add", "src", "float", "ReduceMax", "tolerance"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("isinff", "IsInf"),
        ("Addd", "Add"),
        ("scr", "src"),
        ("flaot", "float"),
        ("tollerence", "tolerance"),
        ("olerance", "tolerance"),
    ],
)
def test_a_slip_of_the_finger_is_recognised(typed, meant):
    assert nearest(typed, NAMES) == meant


@pytest.mark.parametrize("typed", ["Softmax", "printf", "Gelu", "Sin", "ReduceSum", "ArgMax", ""])
def test_another_word_is_not_taken_for_a_slip(typed):
    assert nearest(typed, NAMES) is None


def test_a_suggestion_keeps_the_other_advice():
    assert suggest("Addd", NAMES, "load a plugin") == "did you mean 'Add'? If not, load a plugin"


@pytest.mark.parametrize("name", ["SoftmaxGrad", "Addd"])
def test_an_unknown_operator_mentions_plugins(opcheck, name):
    errors = opcheck("new", name).err
    assert "--plugin" in errors
    assert "'Max'" not in errors
