"""How often the diagnosis names the planted fault first, and how often it invents a cause."""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import damage
import host_bugs
import numpy as np
import placement_bugs
import row_bugs
import value_bugs
from trials import Bench, Dice, Recipe, Trial

from ascend_opcheck import Comparison, OpcheckError, compare, load_cases, run_case

RIGHT_FIRST_TARGET, INVENTED_TARGET = 0.90, 0.02
FROM_NUMPY, FROM_HOST, UNSTRUCTURED = 12, 4, 200
"""Failing outputs per fault from each maker, and failures with no fault."""
WRONG_FORMULAS = 100
"""Failures with a structure of their own, which is none of the catalogue's."""
RECIPES = placement_bugs.RECIPES | value_bugs.RECIPES | row_bugs.RECIPES
_MAX_ROUNDS = 30


@dataclass(frozen=True)
class Slot:
    """One of the outputs to be judged. Its trial is drawn again until the output fails."""

    fault: str | None
    number: int
    recipe: Recipe

    def draw(self, seed: int, attempt: int) -> Trial:
        return self.recipe(Dice(seed, zlib.crc32(str(self.fault).encode()), self.number, attempt))


@dataclass(frozen=True)
class Verdict:
    fault: str | None
    trial: Trial
    comparison: Comparison | OpcheckError
    """An output that opcheck refuses to read counts as a failure with no cause."""

    @property
    def passed(self) -> bool:
        return isinstance(self.comparison, Comparison) and self.comparison.passed

    @property
    def reported(self) -> list[str]:
        if isinstance(self.comparison, OpcheckError):
            return []
        return [finding.fault for finding in self.comparison.diagnosis]

    @property
    def is_right(self) -> bool:
        return self.reported[:1] == ([self.fault] if self.fault else [])


@dataclass(frozen=True)
class Score:
    faulty: list[Verdict]
    unstructured: list[Verdict]
    wrong_formulas: list[Verdict]
    used_host: bool

    @property
    def right_first(self) -> float:
        return sum(verdict.is_right for verdict in self.faulty) / len(self.faulty)

    @property
    def invented(self) -> float:
        return sum(not verdict.is_right for verdict in self.unstructured) / len(self.unstructured)


def measure(seed: int = 0) -> Score:
    verdicts = []
    with tempfile.TemporaryDirectory(prefix="opcheck-diagnosis-") as scratch:
        host = host_bugs.build(Path(scratch))
        waiting = list(_slots(host))
        for attempt in range(_MAX_ROUNDS):
            trials = [slot.draw(seed, attempt) for slot in waiting]
            benches = _write_goldens(trials, Path(scratch, str(attempt)))
            judged = [
                (slot, Verdict(slot.fault, trial, _judge(trial, bench)))
                for slot, trial, bench in zip(waiting, trials, benches, strict=True)
            ]
            verdicts += [verdict for _, verdict in judged if not verdict.passed]
            waiting = [slot for slot, verdict in judged if verdict.passed]
            if not waiting:
                break
        else:
            raise RuntimeError(f"these never fail: {[slot.fault for slot in waiting]}")
    faulty = [verdict for verdict in verdicts if verdict.fault]
    causeless = [verdict for verdict in verdicts if not verdict.fault]
    return Score(
        faulty,
        [verdict for verdict in causeless if "shape" not in verdict.trial.case],
        [verdict for verdict in causeless if "shape" in verdict.trial.case],
        host is not None,
    )


def _slots(host: Path | None) -> Iterator[Slot]:
    from_host = host_bugs.recipes(host) if host else {}
    for fault, recipes in RECIPES.items():
        chosen = _in_turn(recipes, FROM_NUMPY) + _in_turn(from_host.get(fault, recipes), FROM_HOST)
        yield from (Slot(fault, *numbered) for numbered in enumerate(chosen))
    causeless = _in_turn(damage.RECIPES, UNSTRUCTURED) + _in_turn(
        row_bugs.WRONG_FORMULAS, WRONG_FORMULAS
    )
    for numbered in enumerate(causeless):
        yield Slot(None, *numbered)


def _in_turn(recipes: list[Recipe], number: int) -> list[Recipe]:
    return [recipes[turn % len(recipes)] for turn in range(number)]


def _write_goldens(trials: list[Trial], folder: Path) -> list[Bench]:
    (folder / "cases").mkdir(parents=True)
    for number, trial in enumerate(trials):
        text = json.dumps({"name": f"t{number}", **trial.case})
        (folder / "cases" / f"t{number}.yaml").write_text(text, encoding="utf-8")
    command = [sys.executable, "-m", "ascend_opcheck", "golden", "cases", "-o", "g"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)
    benches = []
    for number, trial in enumerate(trials):
        (output,) = (folder / "g" / f"t{number}").glob("*/output")
        benches.append(Bench(trial.case, output.parent))
    return benches


def _judge(trial: Trial, bench: Bench) -> Comparison | OpcheckError:
    with np.errstate(all="ignore"):
        output = trial.kernel(bench).tobytes()
    with tempfile.TemporaryDirectory(prefix="opcheck-diagnosis-") as apart:
        actual = Path(apart, "output.bin")
        actual.write_bytes(output)
        try:
            if "shape" in trial.case and not trial.bare:
                return _judge_as_dump(bench, output)
            if not trial.bare:
                return compare(actual, bench.golden_path)
            expected = shutil.copy(bench.golden_path, Path(apart, "expected.bin"))
            return compare(actual, expected, dtype=bench.dst_dtype, packed=bench.is_packed)
        except OpcheckError as error:
            return error


def _judge_as_dump(bench: Bench, output: bytes) -> Comparison:
    """Only a run has a library operator's reference at hand, to compute rows again."""
    (bench.golden_path.parent / "output.bin").write_bytes(output)
    root = bench.folder.parents[2]
    (case,) = load_cases(root / "cases" / f"{bench.folder.parent.name}.yaml")
    (comparison,) = run_case(case, dumps=root / "g").outputs.values()
    return comparison


def _describe_miss(verdict: Verdict) -> str:
    trial, comparison = verdict.trial, verdict.comparison
    case = json.dumps(trial.case)
    if trial.bare:
        case += ", as bare files"
    lines = [f"{verdict.fault or 'unstructured'}: {trial.story}", f"  {case}"]
    if isinstance(comparison, OpcheckError):
        return "\n".join([*lines, f"  refused: {comparison.cause}"])
    found = [f"    {finding.fault}: {finding.evidence}" for finding in comparison.diagnosis]
    heading = f"  {comparison.mismatches} mismatches; reported:"
    if not found:
        heading += " nothing"
    return "\n".join([*lines, heading, *found])


def print_score(score: Score, verbose: bool) -> None:
    faulty = sorted(score.faulty, key=lambda verdict: str(verdict.fault))
    if verbose:
        for verdict in [*faulty, *score.unstructured, *score.wrong_formulas]:
            if not verdict.is_right:
                print(_describe_miss(verdict), end="\n\n")
    print(f"{'fault':20}{'first':>6}{'other':>7}{'none':>6}")
    for fault in RECIPES:
        own = [verdict for verdict in faulty if verdict.fault == fault]
        first, none = sum(v.is_right for v in own), sum(not v.reported for v in own)
        print(f"{fault:20}{first:6}{len(own) - first - none:7}{none:6}")
    if not score.used_host:
        print("\nno C compiler: NumPy made every output")
    print(
        f"\nright fault first: {sum(verdict.is_right for verdict in faulty)} of {len(faulty)}, "
        f"{score.right_first:.1%} (target: at least {RIGHT_FIRST_TARGET:.0%})\n"
        f"unstructured failures given a cause: {sum(not v.is_right for v in score.unstructured)} "
        f"of {len(score.unstructured)}, {score.invented:.1%} "
        f"(target: at most {INVENTED_TARGET:.0%})\n"
        f"wrong formulas given a cause: {sum(not v.is_right for v in score.wrong_formulas)} "
        f"of {len(score.wrong_formulas)}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="draw other cases and bugs")
    parser.add_argument("--verbose", action="store_true", help="list each miss")
    options = parser.parse_args()
    score = measure(options.seed)
    print_score(score, options.verbose)
    return int(score.right_first < RIGHT_FIRST_TARGET or score.invented > INVENTED_TARGET)


if __name__ == "__main__":
    sys.exit(main())
