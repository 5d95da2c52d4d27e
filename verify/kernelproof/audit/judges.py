"""Judges of one case: f against the oracle, and a chosen λ against GCV's global minimum."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kernelproof.audit import oracles
from kernelproof.audit.oracles import Optimum, OutOfReach, svm
from kernelproof.audit.oracles.gcv import Curve
from kernelproof.audit.problems import Case, Floats, Problem
from kernelproof.audit.runner import NoAnswer, Runner
from kernelproof.errors import InputError
from kernelproof.results import Status

# Each is the most that leaves room for the usual methods, and shows λ off by 0.1% or C by 10%.
DEFAULT_DIGITS = {
    "smoothing-spline": 5.0,
    "kernel-ridge": 6.0,
    "svc": 2.5,
    "svr": 2.5,
    "spline-logistic": 4.0,
    "kernel-logistic": 4.0,
}
GCV_DIGITS = 3.0  # of the score, which is flat at its minimum
_ROUNDINGS = 100  # what a stable method may add to one rounding of its input

Judge = Callable[[Runner, Case, float], "Verdict"]


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: str = ""
    digits: float | None = None
    required: float | None = None
    witness: tuple[Judge, Case] | None = None  # what to shrink and save

    @staticmethod
    def of(digits: float, required: float, reason: str = "") -> "Verdict":
        status = Status.PASSED if digits >= required else Status.FAILED
        return Verdict(status, reason, digits, required)


def judged(judge: Judge, runner: Runner, case: Case, required: float) -> Verdict:
    """Apply a judge, also where the solver or the oracle has no answer."""
    try:
        verdict = judge(runner, case, required)
    except NoAnswer as silence:
        verdict = Verdict(silence.status, silence.reason)
    except OutOfReach as limit:
        return Verdict(Status.SKIPPED, f"No reference: {limit}.")
    return replace(verdict, witness=(judge, case)) if verdict.status is Status.FAILED else verdict


def require_digits(digits: float | None) -> None:
    if digits is not None and not 0 < digits <= 14:
        raise InputError(f"digits must be above 0 and at most 14, not {digits}")


def digits_of(error: float) -> float:
    """Rounded down to a tenth, so that the figure shown is the figure judged."""
    return math.floor(-10 * math.log10(min(max(error, 1e-16), 1e99)) + 1e-9) / 10


def scale_of(problem: Problem, best: Floats) -> float:
    """max |f*|, but no less than 1% of the data's size: f* may vanish by symmetry."""
    return float(max(np.abs(best).max(), problem.y_size / 100))


def error_of(problem: Problem, optimum: Optimum, points: Floats, values: Floats) -> float:
    best = optimum.nearest(points, values)
    return float(np.abs(values - best).max()) / scale_of(problem, best)


optimum_of = functools.lru_cache(maxsize=512)(oracles.solve)  # solvers side by side share them


def accuracy(runner: Runner, case: Case, required: float) -> Verdict:
    values = runner.fit(case).values
    return compare(case.problem, case.points, values, required)


def compare(problem: Problem, points: Floats, values: Floats, required: float) -> Verdict:
    error = error_of(problem, optimum_of(problem), points, values)
    if digits_of(error) >= required:
        return Verdict.of(digits_of(error), required)
    attainable = digits_of(sensitivity(problem, points, required))
    reason = f"f is off by {error:.1e} of its size."
    if attainable < required:
        reason += f" Conditioning lowers the requirement to {attainable:g} digits."
    return Verdict.of(digits_of(error), min(required, attainable), reason)


def sensitivity(problem: Problem, points: Floats, required: float) -> float:
    """How far the true answer moves under changes to the input that no solver answers for.

    Those are rounding in x and y and, for an SVM, a slack in the KKT conditions that is itself
    within the tolerance: iterative solvers stop on that, not on f.
    """
    problem, optimum = problem.weighted(), optimum_of(problem)
    random = np.random.RandomState(0)

    def moved(other: Optimum) -> float:
        return error_of(problem, optimum, points, other(points))

    def rounded(array: Floats) -> Floats:
        distinct, index = np.unique(array, return_inverse=True)  # ties stay ties
        return np.asarray(
            (distinct * (1 + 2.0**-52 * random.choice([-1, 1], len(distinct))))[index]
        )

    y = problem.y if problem.classifies else rounded(problem.y)
    nearby = problem.replace(x=rounded(problem.x), y=y)
    if not problem.is_svm:
        return _ROUNDINGS * moved(oracles.solve(nearby))
    enough = 10**-required / _ROUNDINGS / 100
    worst = _ROUNDINGS * moved(svm.solve(nearby, enough=enough))
    slack = 10**-required / 3 * (1.0 if problem.classifies else problem.y.std())
    patterns = [np.ones(problem.n), *random.choice([-1, 1], (8, problem.n))]
    for signs in patterns[: 9 if problem.n <= 100 else 2]:
        worst = max(worst, 3 * moved(svm.solve(problem, slack * signs, enough)))
    return worst


def choice_of_lam(runner: Runner, case: Case, required: float) -> Verdict:
    """The score at the solver's λ is the least there is, and its fit is the spline at that λ."""
    if not runner.solver.gcv:
        return Verdict(Status.SKIPPED, "For a solver that chooses λ, pass --gcv.")
    problem, answer = case.problem, runner.fit(case)
    curve, best = _gcv_minimum(problem)
    lam = curve.lam_of(answer.values) if answer.lam is None else answer.lam
    if not lam >= 0:
        return Verdict(Status.FAILED, f"It reports λ = {lam}.")
    fit = compare(problem.replace(lam=lam), case.points, answer.values, min(required, GCV_DIGITS))
    if fit.status is Status.FAILED:
        whose = "any λ" if answer.lam is None else f"the λ = {lam:.4g} that it reports"
        return replace(fit, reason=f"The fit is not the spline for {whose}: {fit.reason}")
    excess = curve.score(lam) / (curve.score(best) or math.inf) - 1
    reason = (
        f"It chose λ = {lam:.3g} ({curve.exact(lam)[1]:.1f} df). GCV is least at λ = {best:.3g} "
        f"({curve.exact(best)[1]:.1f} df), and {max(excess, 0):.2%} higher at the chosen one."
    )
    return Verdict.of(digits_of(excess), GCV_DIGITS, reason)


@functools.lru_cache(maxsize=16)
def _gcv_minimum(problem: Problem) -> tuple[Curve, float]:
    curve = Curve(problem)
    return curve, curve.best_lam()
