"""Generalised cross-validation, n·RSS/(n − df)², and its global minimum.

The minimum is over every λ, infinity included, whose df is at most 0.8 times the number of distinct
x. Each eigenvalue of the smoother takes two decades of λ to move from 0.9 to 0.1, so no dip of the
curve fits between the points of a grid with five to the decade.
"""

import math
from collections.abc import Callable

import numpy as np

from kernelproof.audit.oracles.spline import Reinsch
from kernelproof.audit.problems import Floats, Problem

_MOST_DF = 0.8
_STEP = math.log(10) / 5


class Curve:
    """GCV as a function of λ."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem.weighted()
        self.spline = Reinsch(self.problem)
        # In logarithms: below `low` the fit interpolates, and above `high` it is the line.
        knots, weights = self.spline.knots, self.problem.weights
        self.low = 3 * math.log(np.diff(knots).min()) + math.log(weights.min()) - 20
        self.high = 3 * math.log(np.ptp(knots)) + math.log(weights.sum()) + 12

    def rss(self, fitted: Floats) -> float:
        return float(self.problem.weights @ (self.problem.y - fitted) ** 2)

    def fitted(self, lam: float) -> Floats:
        return self.spline.solve(lam)(self.problem.x)

    def score(self, lam: float) -> float:
        lam = max(lam, math.exp(self.low))  # at λ = 0 the score is a limit
        n = self.problem.n
        return n * self.rss(self.fitted(lam)) / (n - self.spline.df(lam)) ** 2

    def lam_of(self, fitted: Floats) -> float:
        """The λ behind a fit, which its RSS gives away since RSS grows with λ."""
        target = self.rss(fitted)
        return math.exp(self._root(lambda t: self.rss(self.fitted(math.exp(t))) - target))

    def best_lam(self) -> float:
        from scipy.optimize import minimize_scalar

        def score(t: float) -> float:
            return self.score(math.exp(t))

        most_df = _MOST_DF * len(self.spline.knots)
        start = self._root(lambda t: most_df - self.spline.df(math.exp(t)))
        grid = np.arange(start, self.high - 12 + 2 * _STEP, _STEP)
        scores = np.array([score(t) for t in grid])
        grid, padded = np.r_[start, grid, self.high], np.r_[np.inf, scores, np.inf]
        found = [(self.score(math.inf), math.inf), (scores[0], math.exp(start))]
        for i in np.flatnonzero((scores < padded[:-2]) & (scores <= padded[2:])):
            dip = minimize_scalar(score, bounds=grid[[i, i + 2]], options={"xatol": 1e-8})
            found.append((dip.fun, math.exp(dip.x)))
        return min(found, key=lambda pair: pair[0])[1]

    def _root(self, rising: Callable[[float], float]) -> float:
        from scipy.optimize import brentq

        if rising(self.low) >= 0:
            return self.low
        return self.high if rising(self.high) <= 0 else float(brentq(rising, self.low, self.high))


def best_lam(problem: Problem) -> float:
    return Curve(problem).best_lam()
