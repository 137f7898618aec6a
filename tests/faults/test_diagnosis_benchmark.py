import importlib
from collections import Counter

import pytest

FAULTS = """
    tail-unwritten nothing-written repeat-overflow overrun lanes-masked block-pattern chunk-missing
    chunk-repeated shifted wrong-dtype byte-order bit-order wrong-round-mode wrong-cmp-mode
    operands-swapped saturation flush-to-zero zero-sign nan-handling precision-lost
    arithmetic-select select-mask-reused assumption
    scale-factor added-to-old row-pitch row-tail core-remainder
"""


@pytest.mark.slow
def test_the_diagnosis_names_planted_faults_and_invents_none(repo, monkeypatch):
    monkeypatch.syspath_prepend(repo / "benchmarks" / "diagnosis")
    benchmark = importlib.import_module("measure")

    score = benchmark.measure(seed=0)
    benchmark.print_score(score, verbose=True)

    assert Counter(verdict.fault for verdict in score.faulty) == dict.fromkeys(FAULTS.split(), 16)
    assert len(score.unstructured) == 200
    assert not any(verdict.passed for verdict in score.faulty + score.unstructured)
    assert score.right_first >= 0.90
    assert score.invented <= 0.02
    assert len(score.wrong_formulas) == 100
    assert sum(not verdict.is_right for verdict in score.wrong_formulas) <= 5
