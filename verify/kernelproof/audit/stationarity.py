"""Judge a kernel ridge or kernel logistic fit without an oracle, in O(n) memory.

f = Σ αᵢ·k(xᵢ, ·) + an unpenalised part is optimal when α is orthogonal to all unpenalised functions
and each λαᵢ/wᵢ is its row's residual: yᵢ − f(xᵢ), or the label as 0 or 1 less its probability.
A fit that misses this by r is the exact optimum for responses that differ from the data by r.
"""

import numpy as np

from kernelproof.audit.judges import Verdict, digits_of, scale_of
from kernelproof.audit.oracles import arithmetic
from kernelproof.audit.problems import Floats, Problem


def assess(
    problem: Problem, alpha: Floats, null_space: str | None, fitted: Floats, required: float
) -> Verdict:
    """`fitted` is the model's own f at every row."""
    assert problem.lam
    live = problem.weights > 0
    free = np.c_[np.ones(problem.n), problem.x - problem.x.mean(axis=0)]
    free = free[:, : {None: 0, "constant": 1, "linear": None}[null_space]]
    free = free / np.linalg.norm(free, axis=0).clip(1e-300)
    f = arithmetic.stored_expansion(problem, alpha, problem.x)
    f += free @ np.linalg.lstsq(free, fitted - f, rcond=None)[0]

    due, scale = problem.y - f, scale_of(problem, fitted)
    if problem.classifies:
        due, scale = problem.y * np.exp(-np.logaddexp(0, problem.y * f)), 1.0
    pulls = problem.lam * alpha / np.where(live, problem.weights, problem.weights.max())
    residual = np.abs(pulls - due * live).max() / scale
    # The change in the responses that would make α orthogonal to each unpenalised function.
    imbalance = problem.lam * np.abs(alpha @ free) / (problem.weights @ np.abs(free)).clip(1e-300)
    mismatch = np.abs(fitted - f).max() / scale_of(problem, fitted)
    worst = max(residual, mismatch, imbalance.max(initial=0) / scale)

    # A right f fixes each αᵢ only to one rounding of wᵢyᵢ/λ.
    size = np.abs(alpha).sum() + problem.weights.sum() * problem.y_size / problem.lam
    rounding = 2.0**-52 * size * arithmetic.largest_kernel_value(problem) / scale
    reason = f"The conditions for an optimum hold to {worst:.1e}."
    return Verdict.of(digits_of(worst), min(required, digits_of(10 * rounding)), reason)
