"""Penalised logistic regression as the fixed point of exactly solved weighted least squares.

The working responses and weights are doubles. Rounding them moves the fixed point no more than
rounding the data does, so all the precision is needed in the least-squares oracle alone.
"""

from collections.abc import Callable

import numpy as np

from kernelproof.audit.oracles import ridge
from kernelproof.audit.oracles.arithmetic import Extended, expansion, gram, with_enough_precision
from kernelproof.audit.oracles.optimum import Optimum, OutOfReach
from kernelproof.audit.oracles.spline import Reinsch
from kernelproof.audit.problems import Floats, Problem

_LEAST_CURVATURE = 1e-20  # a floor slows the iteration but leaves its fixed point alone


def solve(problem: Problem) -> Optimum:
    def smooth_spline(working: Problem) -> tuple[Floats, Optimum]:
        assert problem.lam is not None
        optimum = Reinsch(working).solve(problem.lam)
        return optimum(problem.x), optimum

    def attempt(arithmetic: Extended) -> Optimum:
        kernel = gram(problem, problem.x, arithmetic)

        def smooth(working: Problem) -> tuple[Floats, Optimum]:
            fitted, alpha, b = ridge.fit(working, kernel, arithmetic, intercept=True)
            return fitted, Optimum(expansion(problem, alpha, b, arithmetic))

        return _iterate(problem, smooth)

    if problem.is_spline:
        return _iterate(problem, smooth_spline)
    return with_enough_precision(problem, attempt)


def _iterate(problem: Problem, smooth: Callable[[Problem], tuple[Floats, Optimum]]) -> Optimum:
    f = np.zeros(problem.n)
    for _ in range(500):
        right, wrong = (np.exp(-np.logaddexp(0, sign * problem.y * f)) for sign in (-1, 1))
        curvature = np.maximum(right * wrong, _LEAST_CURVATURE)
        working = problem.replace(
            y=f + problem.y * wrong / curvature, weights=problem.weights * curvature
        )
        fitted, optimum = smooth(working)
        step = fitted - f
        if np.abs(step).max() <= 1e-8:  # convergence is quadratic: `fitted` is off by its square
            return optimum
        # Curvature grows at most like exp(|step|), and only where f moves towards zero. Against
        # that bound, this length minimises the criterion's majorant, so every step descends.
        reach = np.abs(step[f * step < 0]).max(initial=1e-300)
        f = f + step * np.log1p(reach) / reach
    raise OutOfReach("Newton's method did not settle")
