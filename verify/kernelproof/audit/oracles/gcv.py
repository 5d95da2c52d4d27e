"""Generalised cross-validation, n·RSS/(n − df)², and its global minimum.

The minimum is over every λ, infinity included, whose df is at most 0.8 times the number of distinct
x. Each eigenvalue of the smoother takes two decades of λ to move from 0.9 to 0.1, so no dip of the
curve fits between the points of a grid with five to the decade.

A search tries about a hundred values of λ, so `shooting` steers it in doubles. Where it ends, the
multiple-precision spline must agree, or the search is repeated with that alone.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from kernelproof.audit.oracles import shooting
from kernelproof.audit.oracles.spline import Reinsch
from kernelproof.audit.problems import Floats, Problem

_MOST_DF = 0.8
_STEP = math.log(10) / 5
_AGREEMENT = 1e-8
_PROBE = 1e-4  # in log λ

_Measure = Callable[[float], tuple[float, float]]  # from λ to RSS and df


class Curve:
    """GCV as a function of λ."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem.weighted()
        self.spline = Reinsch(self.problem)
        self._merged = self.spline.y.astype(float), self.spline.w.astype(float)
        self.exact: _Measure = functools.cache(self._exact)
        knots, weights = self.spline.knots, self.problem.weights
        self.most_df = _MOST_DF * len(knots)
        # In logarithms: below `low` the fit interpolates, and above `high` it is the line.
        self.low = 3 * math.log(np.diff(knots).min()) + math.log(weights.min()) - 20
        self.high = 3 * math.log(np.ptp(knots)) + math.log(weights.sum()) + 12

    def score(self, lam: float) -> float:
        return self._score(*self.exact(max(lam, math.exp(self.low))))  # at λ = 0 it is a limit

    def lam_of(self, fitted: Floats) -> float:
        """The λ behind a fit, which its RSS gives away since RSS grows with λ."""
        target = self._rss(fitted)
        return self._steered(lambda measure: self._root(lambda lam: measure(lam)[0] - target))

    def best_lam(self) -> float:
        return min(math.inf, self._steered(self._lowest), key=self.score)

    def _steered(self, search: Callable[[_Measure], float]) -> float:
        lam = search(self._estimate)
        if np.allclose(self._estimate(lam), self.exact(lam), rtol=_AGREEMENT, atol=0):
            return lam
        return search(self.exact)

    def _lowest(self, measure: _Measure) -> float:
        from scipy.optimize import minimize_scalar

        def score(t: float) -> float:
            return self._score(*measure(math.exp(t)))

        start = math.log(self._root(lambda lam: self.most_df - measure(lam)[1]))
        grid = np.arange(start, max(start, self.high - 12) + 2 * _STEP, _STEP)
        scores = np.array([score(t) for t in grid])
        grid, padded = np.r_[start, grid, self.high], np.r_[np.inf, scores, np.inf]
        found = [(scores[0], start)]
        for i in np.flatnonzero((scores < padded[:-2]) & (scores <= padded[2:])):
            dip = minimize_scalar(score, bounds=grid[[i, i + 2]], options={"xatol": 1e-8})
            found.append((dip.fun, dip.x))
        return math.exp(min(found)[1])

    def _root(self, rising: Callable[[float], float]) -> float:
        """The λ at which a rising function is zero, or the end of the range nearest to it."""
        from scipy.optimize import brentq

        if rising(math.exp(self.low)) >= 0:
            return math.exp(self.low)
        if rising(math.exp(self.high)) <= 0:
            return math.exp(self.high)
        return math.exp(brentq(lambda t: rising(math.exp(t)), self.low, self.high))

    def _score(self, rss: float, df: float) -> float:
        return self.problem.n * rss / (self.problem.n - df) ** 2

    def _rss(self, fitted: Floats) -> float:
        return float(self.problem.weights @ (self.problem.y - fitted) ** 2)

    def _exact(self, lam: float) -> tuple[float, float]:
        return self._rss(self.spline.solve(lam)(self.problem.x)), self.spline.df(lam)

    def _estimate(self, lam: float) -> tuple[float, float]:
        values, df = shooting.estimate(self.spline.knots, *self._merged, lam)
        return self._rss(values[self.spline.index]), df


def best_lam(problem: Problem) -> float:
    """Where the minimum lies, as well as how low it is.

    Noise in the steering moves a flat minimum by its root, so a parabola through exact scores ends
    the search.
    """
    curve = Curve(problem)
    lam = curve.best_lam()
    left, middle, right = (curve.score(lam * math.exp(k * _PROBE)) for k in (-1, 0, 1))
    bend = left - 2 * middle + right
    if not abs(left - right) < 200 * bend:  # no vertex nearby: λ is at an end of its range
        return lam
    vertex = lam * math.exp(_PROBE * (left - right) / (2 * bend))
    return vertex if curve.exact(vertex)[1] <= curve.most_df else lam
