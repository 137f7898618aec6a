"""A model or a reference that is wrong on purpose makes `opcheck run` and the oracle object."""

from dataclasses import replace

import numpy as np
import pytest
from oracle.bench import Trial
from oracle.operands import specials

from ascend_opcheck.device.vector.instructions import INSTRUCTIONS
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.registers.instructions import REGISTER_INSTRUCTIONS
from ascend_opcheck.numerics.modes import RoundMode
from ascend_opcheck.operators.registry import operator_named


def model_misses_negative_infinity(patch):
    def compute(context, a):
        return (a == context.dtype.infinity) * context.result.array(context.result.one)

    patch.setitem(INSTRUCTIONS, "IsInf", replace(INSTRUCTIONS["IsInf"], compute=compute))


def model_drops_the_last_lane(patch):
    first = Lanes.first
    patch.setattr(Lanes, "first", lambda count, per_repeat: first(count - 1, per_repeat))


def model_sends_ties_away_from_zero(patch):
    sound = REGISTER_INSTRUCTIONS["Truncate"]

    def compute(context, a):
        return sound.compute(replace(context, mode=RoundMode.ROUND), a)

    patch.setitem(REGISTER_INSTRUCTIONS, "Truncate", replace(sound, compute=compute))


def reference_takes_nan_for_infinity(patch):
    sound = operator_named("IsInf").per_element

    def reference(settings, src):
        return sound(settings, np.minimum(src & 0x7FFF, np.uint16(0x7C00)))

    patch.setattr(operator_named("IsInf"), "per_element", reference)


@pytest.mark.parametrize(
    ("plant", "trial", "side"),
    [
        (model_misses_negative_infinity, Trial("IsInf", "half", "bool"), "model"),
        (model_drops_the_last_lane, Trial("IsFinite", "half", "bool"), None),
        (model_sends_ties_away_from_zero, Trial("Truncate", "half", "half", "rint"), "model"),
        (reference_takes_nan_for_infinity, Trial("IsInf", "half", "bool"), "reference"),
    ],
)
def test_a_planted_fault_is_caught(plant, trial, side, opcheck, case_file, monkeypatch):
    mode = f", round_mode: {trial.mode}" if trial.mode else ""
    path = case_file(f"{{op: {trial.op}, dtype: half, dst_dtype: {trial.to}, count: 300{mode}}}")
    command = ("run", path, "--jobs", 1, "--format", "json")
    assert opcheck(*command).code == 0

    plant(monkeypatch)
    outcome = opcheck(*command)
    assert (outcome.code, outcome.json["passed"]) == (1, False)
    (case,) = outcome.json["cases"]
    assert case["status"] == "failed"
    assert case["outputs"]["dst"]["mismatches"] > 0
    if side:
        with pytest.raises(AssertionError, match=f"the {side} is wrong"):
            trial.check(specials("half"))


def test_no_golden_is_written_while_model_and_reference_disagree(
    opcheck, case_file, monkeypatch, tmp_path
):
    path = case_file("{op: IsInf, dtype: half, dst_dtype: bool, count: 300}")
    reference_takes_nan_for_infinity(monkeypatch)
    assert opcheck("golden", path, "-o", "out", "--jobs", 1).code == 1
    assert not list(tmp_path.rglob("golden.bin"))
