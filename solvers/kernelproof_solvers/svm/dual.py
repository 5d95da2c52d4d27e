"""The one problem behind every machine, and the certificate of its solution.

    maximise  y·β − ε·Σ|βᵢ| − ½·βᵀKβ    over  loᵢ ≤ βᵢ ≤ hiᵢ,  and Σβᵢ = 0 if there is an intercept

is dual to minimising ½‖f‖² + Σ hiᵢ(eᵢ − ε)₊ + |loᵢ|(−eᵢ − ε)₊, where f = Σ βⱼk(·, xⱼ) and
e = y − f − b. A classifier has y = ±1, ε = 0 and one bound of each row at zero; a regression has
lo = −hi. Here `f` always means Kβ, without the intercept b.

β and f hold doubles, or python-flint floats where those are too short; the code is the same.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiled import compiled
from ..validation import Floats, Indices
from .steps import set_slopes

Numbers = NDArray[Any]
ROUNDING = float(np.finfo(np.float64).eps)
EXACT = 1e-11  # The violation, relative to f, at which a solution counts as exact.


@compiled
def measure_gap(
    y: Floats,
    f: Numbers,
    b: Any,
    errors: Floats,
    beta: Numbers,
    lo: Floats,
    hi: Floats,
    epsilon: float,
) -> tuple[Any, Any, Any]:
    """‖f‖², the loss and the relative gap. The gap is summed from terms that are all ≥ 0."""
    squared_norm = loss = gap = 0.0
    for i in range(len(y)):
        e = y[i] - f[i] - b
        squared_norm += beta[i] * f[i]
        loss += max(0.0, max(hi[i] * (e - epsilon), lo[i] * (e + epsilon)))
        # The term is the largest of three lines in e, so each line can take its own worst error.
        tube = epsilon * abs(beta[i]) - beta[i] * e
        above = hi[i] * (e - epsilon) + tube + (hi[i] - beta[i]) * errors[i]
        below = lo[i] * (e + epsilon) + tube + (beta[i] - lo[i]) * errors[i]
        gap += max(tube + abs(beta[i]) * errors[i], max(above, below))
    squared_norm, gap = max(squared_norm, 0.0), max(gap, 0.0)
    primal = squared_norm / 2 + loss
    return squared_norm, loss, gap / primal if primal > 0 else gap


class Certificate(NamedTuple):
    intercept: Any
    squared_norm: float
    loss: float  # Weighted, and multiplied by C.
    gap: float  # (primal − dual)/primal

    @property
    def primal(self) -> float:
        return self.squared_norm / 2 + self.loss


@dataclass(frozen=True)
class Dual:
    y: Floats  # Of size about 1.
    lo: Floats
    hi: Floats
    epsilon: float
    intercept: bool

    @classmethod
    def of_classes(cls, signs: Floats, bounds: Floats, intercept: bool) -> "Dual":
        signed = signs * bounds
        return cls(signs, np.minimum(signed, 0.0), np.maximum(signed, 0.0), 0.0, intercept)

    @property
    def is_two_sided(self) -> bool:
        return bool(self.lo[0] < 0 < self.hi[0])

    def slopes(self, beta: Numbers, f: Numbers, rows: Indices, epsilon: float) -> Numbers:
        """The objective's slope as each βᵢ moves up, and as it moves down, at these rows.

        Where a bound blocks the move they are −∞ and +∞. At the optimum the intercept separates
        them: up ≤ b ≤ down.
        """
        slopes = np.empty((2, len(rows)), f.dtype)
        run = set_slopes.py_func if f.dtype == object else set_slopes
        run(slopes[0], slopes[1], rows, self.y, f, beta, self.lo, self.hi, epsilon)
        return slopes

    def extremes(self, slopes: Numbers) -> tuple[Any, Any]:
        """The steepest slopes up and down. Their difference is the violation of optimality."""
        top, bottom = slopes[0].max(), slopes[1].min()
        return (top, bottom) if self.intercept else (max(top, 0.0), min(bottom, 0.0))

    def is_free(self, beta: Numbers, rows: Indices) -> NDArray[np.bool_]:
        values = beta[rows]
        return np.asarray((values != 0) & (values > self.lo[rows]) & (values < self.hi[rows]))

    def balance(self, beta: Numbers) -> None:
        """Restore Σβ = 0 after rounding, by shrinking coefficients: free ones first."""
        excess = beta.sum()
        if not self.intercept or excess == 0:
            return
        rows = np.flatnonzero(beta != 0)
        free = self.is_free(beta, rows)
        for i in rows[np.argsort(~free, kind="stable")]:
            if abs(excess) <= abs(beta[i]) and (free.any() or beta[i] * excess > 0):
                moved = min(max(beta[i] - excess, self.lo[i]), self.hi[i])
                if moved == beta[i] - excess:
                    beta[i] = moved
                    return
                excess, beta[i] = excess - (beta[i] - moved), moved
            elif beta[i] * excess > 0:
                excess, beta[i] = excess - beta[i], 0 * excess

    def certify(self, beta: Numbers, f: Numbers, errors: Floats, b: Any = None) -> Certificate:
        """The largest gap that `errors` in f leave possible, at b or else at the best intercept."""
        if not self.intercept:
            b = 0.0
        elif b is None:
            b = self._best_intercept(f)
        run = measure_gap.py_func if f.dtype == object else measure_gap
        measures = run(self.y, f, b, errors, beta, self.lo, self.hi, self.epsilon)
        return Certificate(b, *map(float, measures))

    def _best_intercept(self, f: Numbers) -> Any:
        """The midpoint of the intercepts of least loss: a weighted median of the loss's kinks."""
        y = self.y + 0 * f  # In the digits of f.
        if self.epsilon:
            none = np.zeros(len(f))
            levels, f = (
                np.concatenate([y - self.epsilon, y + self.epsilon]),
                np.tile(f, 2),
            )
            falls, rises = np.concatenate([self.hi, none]), np.concatenate([none, -self.lo])
        else:
            levels, falls, rises = y, self.hi, -self.lo
        # A tiny f is rounded away in the kinks, but still decides their order.
        order = np.lexsort((-f, levels - f)) if abs(f).max() < 1e-6 else np.argsort(levels - f)
        below = rises[order].cumsum()[:-1]
        above = falls[order][::-1].cumsum()[-2::-1]
        slope, flat = below - above, len(f) * ROUNDING * above
        i, j = order[np.count_nonzero(slope < -flat)], order[np.count_nonzero(slope <= flat)]
        return (levels[i] + levels[j]) / 2 - (f[i] + f[j]) / 2
