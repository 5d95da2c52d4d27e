"""Judge an SVM's dual coefficients: the KKT conditions and the duality gap.

Both are recomputed against the true kernel, since a solver's own gap is zero on its own rounded
one. No optimum is needed, so this also works on data too large for an oracle.
"""

from dataclasses import dataclass

import numpy as np

from kernelproof.audit.judges import Verdict, digits_of
from kernelproof.audit.oracles import arithmetic
from kernelproof.audit.oracles.svm import Hinges
from kernelproof.audit.problems import Case, Floats, Problem
from kernelproof.audit.runner import Runner, is_finite
from kernelproof.results import Status

NOT_OFFERED = "Return dual_coef as well as predict to have the KKT conditions and the gap judged."


@dataclass(frozen=True)
class Residuals:
    """Each is relative, and zero at the optimum."""

    feasibility: float  # of 0 ≤ a ≤ C·w
    imbalance: float  # of Σ dual_coef = 0, which a free intercept demands
    kkt: float  # complementary slackness, in units of y
    gap: float  # primal less dual objective, over the primal
    distance: float  # not relative: a bound on ‖f − f*‖ in the kernel's norm
    gap_per_slack: float  # the gap that a KKT residual of 1 could cause
    rounding: float  # the KKT residual that storing the coefficients as doubles could cause


def residuals(problem: Problem, beta: Floats, intercept: float | None, near: float) -> Residuals:
    """Without an intercept, the best one is taken. Hinges within `near` of a corner are active."""
    hinges, scale = Hinges.of(problem), problem.y_size
    g = arithmetic.stored_expansion(problem, beta, problem.x)
    f = g + (np.mean(hinges.best_shifts(g)) if intercept is None else intercept)
    a = np.clip(hinges.signs * beta, 0, hinges.caps)
    largest = arithmetic.largest_kernel_value(problem) or 1.0
    unit = max(a.max(), min(hinges.caps.max(), scale / largest))
    outside = np.abs(beta - (hinges.signs * a).sum(axis=0)).max()

    shortfall = hinges.shortfall(f)
    away = np.where(shortfall > 0, hinges.caps - a, a)  # from the bound that the hinge calls for
    primal = beta @ g / 2 + (hinges.caps * np.maximum(shortfall, 0)).sum()
    primal, gap = max(primal, near * unit * scale), hinges.gap(a, f)
    return Residuals(
        feasibility=outside / unit,
        imbalance=abs(beta.sum()) / unit,
        kkt=np.minimum(away / unit, np.abs(shortfall) / scale).max(),
        gap=float(gap / primal),
        distance=float(np.sqrt(2 * gap)),
        gap_per_slack=hinges.caps[np.abs(shortfall) <= near * scale].sum() * scale / primal,
        rounding=2.0**-52 * a.sum() * largest / scale,
    )


def optimality(runner: Runner, case: Case, required: float) -> Verdict:
    answer = runner.fit(case)
    if answer.dual_coef is None:
        return Verdict(Status.SKIPPED, NOT_OFFERED)
    fit = answer.dual_coef, answer.intercept, case.points, answer.values
    return assess(case.problem, *fit, required)[0]


def assess(
    problem: Problem,
    beta: Floats,
    intercept: float | None,
    points: Floats,
    values: Floats,
    required: float,
    free_intercept: bool = True,
) -> tuple[Verdict, Residuals | None]:
    """The digits are those of the worst condition; the gap counts beyond what KKT slack causes."""
    if not is_finite(np.append(beta, intercept or 0)):
        return Verdict(Status.FAILED, "The coefficients are not finite."), None
    found = residuals(problem, beta, intercept, near=10**-required)
    difference = values - arithmetic.stored_expansion(problem, beta, points)
    difference -= np.median(difference) if intercept is None else intercept
    mismatch = np.abs(difference).max() / max(np.abs(values).max(), problem.y_size)
    broken = max(found.feasibility, found.imbalance * free_intercept)
    worst = max(broken, found.kkt, mismatch, found.gap / max(1, found.gap_per_slack))
    required = min(required, digits_of(10 * found.rounding))
    reason = f"KKT residual {found.kkt:.1e}, relative duality gap {found.gap:.1e}."
    if digits_of(broken) < required:
        reason += f" The coefficients break their constraints by {broken:.1e}."
    if digits_of(mismatch) < required:
        reason += f" The function that they define differs from the solver's own by {mismatch:.1e}."
    return Verdict.of(digits_of(worst), required, reason), found
