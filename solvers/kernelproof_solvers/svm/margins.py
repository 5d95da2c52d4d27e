"""The classifiers that are posed without C. Each is the soft margin at a C that has to be found.

As C grows, the total slack falls and ‖f‖ rises, both continuously. So a slack budget and a norm
ball are each one equation in C, and the maximal margin is the soft margin at any C that bounds
no coefficient.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.optimize import brentq

from ..validation import AccuracyError, Floats
from .dual import Dual
from .gram import Gram
from .solver import Solution, solve


class Classifier:
    """One two-class problem, at any C. `signs` are ±1."""

    def __init__(
        self, gram: Gram, signs: Floats, weights: Floats, intercept: bool, tol: float, exact: bool
    ) -> None:
        self.gram, self.signs, self.weights = gram, signs, weights
        self.intercept, self.tol, self.exact = intercept, tol, exact

    def soft_margin(self, C: float) -> tuple[Solution, float]:
        dual = Dual.of_classes(self.signs, self.gram.bounds(C, self.weights), self.intercept)
        return solve(self.gram, dual, self.tol, self.exact), C

    def maximal_margin(self) -> tuple[Solution, float]:
        self.weights = np.ones(len(self.signs))
        self._require_distinct_classes()
        natural = self._natural_cost()
        for factor in (1e4, 1e8, 1e16, self._reach):
            solution, C = self.soft_margin(natural * min(factor, self._reach))
            if self._is_hard(solution, C):
                return solution, math.inf
            # A separating f has no loss, so its ½‖f‖² is at least the optimum at any C.
            least_squared_norm = 2 * solution.certificate.primal * (1 - solution.certificate.gap)
            if least_squared_norm > natural * self._reach or factor >= self._reach:
                break
        raise ValueError(
            "The classes are not separable with this kernel (no margin exceeds "
            f"{least_squared_norm**-0.5:.1e}), so there is no maximal margin classifier. "
            "Use a finite C."
        )

    def slack_budget(self, budget: float) -> tuple[Solution, float]:
        if budget == 0:
            return self.maximal_margin()
        sides = self.weights[self.signs > 0].sum(), self.weights[self.signs < 0].sum()
        constant = 2 * min(sides) if self.intercept else sum(sides)
        if budget >= constant:
            raise ValueError(
                f"The margin is unbounded: a constant classifier has a total slack of "
                f"{constant:g}, within the budget of {budget:g}. Use a smaller budget."
            )
        solution, C, met = self._root(lambda fit, C: 1 - fit.certificate.loss / C / budget)
        if not met:
            raise ValueError(
                f"The budget of {budget:g} is infeasible: the least total slack with this kernel "
                f"is {solution.certificate.loss / C:.10g} (for C up to {C:.1e})."
            )
        return solution, C

    def norm_ball(self, radius: float) -> tuple[Solution, float]:
        """If the ball does not bind, this is the f of least norm among those of least loss."""
        solution, C, met = self._root(lambda fit, _: fit.certificate.squared_norm**0.5 / radius - 1)
        if not (met or self.gram.kernel.is_polynomial or self._is_hard(solution, C)):
            raise AccuracyError(
                f"The radius {radius:g} is too large to solve for: ‖f‖ is still only "
                f"{solution.certificate.squared_norm**0.5:.3g} at C = {C:.1e}."
            )
        return solution, C

    def _root(self, excess: Callable[[Solution, float], float]) -> tuple[Solution, float, bool]:
        """The fit at which `excess`, rising with C, is zero; failing that, the limit of large C."""
        self.exact = True
        fit = cache(self.soft_margin)

        def value(C: float) -> float:
            found = excess(*fit(C))
            return 0.0 if abs(found) < min(self.tol, 1e-9) else found

        low = high = natural = self._natural_cost()
        while value(low) > 0:
            low, high = low / 100, low
        while value(high) < 0:
            if self._is_hard(*fit(high)) or high > natural * self._reach / 2:
                return *fit(high), False
            low, high = high, high * min(1e4, max(10.0, (high / natural) ** 0.5))
            high = min(high, natural * self._reach)
        C = brentq(value, low, high, xtol=1e-300, rtol=1e-14, maxiter=300) if low < high else low
        return *fit(C), True

    def _is_hard(self, solution: Solution, C: float) -> bool:
        """Whether C bounds no coefficient, so that no larger C would change the fit."""
        return bool((np.abs(solution.beta) < C * self.weights).all())

    @property
    def _reach(self) -> float:
        """The largest C to try, over the natural one. It finds margins of its inverse root.

        A rich kernel separates noise only at an absurd C, which many rows make slow to reach.
        """
        return 1e24 if self.gram.kernel.is_polynomial or len(self.signs) <= 200 else 1e10

    def _natural_cost(self) -> float:
        """The C at which one coefficient at its bound moves f by about 1 across the data."""
        gram, rows = self.gram, np.arange(len(self.signs))
        size = gram.largest
        if gram.kernel.is_radial:
            size = 1 - gram.times(np.ones(1), rows[:1], rows, np.float64).min()
        return float(1 / ((size or 1.0) * self.weights.mean()))

    def _require_distinct_classes(self) -> None:
        points = self.gram.points(np.arange(len(self.signs))) + 0.0  # No negative zeros.
        positive = {point.tobytes() for point in points[self.signs > 0]}
        if any(point.tobytes() in positive for point in points[self.signs < 0]):
            raise ValueError(
                "The classes are not separable: the same point occurs in both, so there is no "
                "maximal margin classifier. Use a finite C."
            )
