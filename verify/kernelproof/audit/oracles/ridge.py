"""Kernel ridge regression: α = (K + λW⁻¹)⁻¹y, refined until it stops changing."""

import numpy as np

from kernelproof.audit.oracles.arithmetic import (
    Extended,
    Numbers,
    expansion,
    gram,
    with_enough_precision,
)
from kernelproof.audit.oracles.optimum import Optimum, OutOfReach
from kernelproof.audit.problems import Floats, Problem


def solve(problem: Problem) -> Optimum:
    def attempt(arithmetic: Extended) -> Optimum:
        kernel = gram(problem, problem.x, arithmetic)
        return Optimum(expansion(problem, *fit(problem, kernel, arithmetic)[1:], arithmetic))

    return with_enough_precision(problem, attempt)


def fit(
    problem: Problem, kernel: Numbers, arithmetic: Extended, intercept: bool = False
) -> tuple[Floats, Numbers, object]:
    """The fitted values, α and b. An intercept adds b to f and the condition Σα = 0."""
    y, ridge = arithmetic.numbers(problem.y), problem.lam / arithmetic.numbers(problem.weights)
    correct = arithmetic.factor(kernel, ridge, intercept)
    alpha, b, fitted = 0 * y, 0, 0 * y
    for _ in range(12):
        residual = y - fitted - ridge * alpha
        step = correct(np.append(residual, -alpha.sum()) if intercept else residual)
        alpha = alpha + step[: problem.n]
        b = b + step[-1] if intercept else 0
        previous, fitted = fitted, kernel @ alpha + b
        values = fitted.astype(float)
        change = np.abs((fitted - previous).astype(float)).max()
        if change <= arithmetic.goal * max(np.abs(values).max(), np.abs(problem.y).min() / 100):
            return values, alpha, b
    raise OutOfReach("refinement did not settle")
