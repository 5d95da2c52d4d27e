"""The smoothing spline from Reinsch's banded system, in multiple precision.

With ties merged, the second derivatives γ at the inner knots solve (R + λQᵀW⁻¹Q)γ = Qᵀy, and the
values are f = y − λW⁻¹Qγ. In doubles this system loses every digit by 10,000 random points; here it
gets as many bits as the spacing and the weights can cost.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arf, ctx

from kernelproof.audit.oracles.arithmetic import Numbers
from kernelproof.audit.oracles.optimum import Optimum
from kernelproof.audit.problems import Floats, Problem

_exact: Callable[[Floats], Numbers] = np.frompyfunc(arf, 1, 1)


def bands(h: Numbers) -> tuple[tuple[Numbers, Numbers, Numbers], tuple[Numbers, Numbers]]:
    """From the gaps: the three entries of each column of Q, and R's diagonal and superdiagonal."""
    left, right = h[:-1], h[1:]
    return (1 / left, -1 / left - 1 / right, 1 / right), ((left + right) / 3, right / 6)


class Reinsch:
    """The parts that do not depend on λ. `slip` is an error in the 1/3 of ∫f″², to first order."""

    def __init__(self, problem: Problem, slip: float = 0.0) -> None:
        self.knots, self.index = np.unique(problem.x, return_inverse=True)
        spacing = math.log2(np.ptp(self.knots)) - math.log2(np.diff(self.knots).min())
        spread = math.log2(problem.weights.max()) - math.log2(problem.weights.min())
        self.bits = 192 + int(4 * spacing + spread)
        with ctx.workprec(self.bits):
            self.x = _exact(self.knots)
            weights = _exact(problem.weights)
            self.w, total = 0 * self.x, 0 * self.x
            np.add.at(self.w, self.index, weights)
            np.add.at(total, self.index, weights * _exact(problem.y))
            self.y = total / self.w
            self.h = h = np.diff(self.x)
            self.q, (diagonal, upper) = bands(h)
            self.r = diagonal * (1 - 3 * slip), upper * (1 + 6 * slip)
            (a, b, c), v = self.q, 1 / self.w
            self.qwq = (  # the bands of QᵀW⁻¹Q; entries past the end are never used
                a * a * v[:-2] + b * b * v[1:-1] + c * c * v[2:],
                b * np.roll(a, -1) * v[1:-1] + c * np.roll(b, -1) * v[2:],
                c * np.roll(a, -2) * v[2:],
            )
            self.qy = a * self.y[:-2] + b * self.y[1:-1] + c * self.y[2:]

    def solve(self, lam: float) -> Optimum:
        with ctx.workprec(self.bits):
            exact_lam = self._finite(lam)
            gamma = np.array([arf(0), *self._eliminate(exact_lam)[0], arf(0)])
            jumps = np.diff(np.concatenate([[0], np.diff(gamma) / self.h, [0]]))  # Qγ
            values = self.y - exact_lam * jumps / self.w
        return Optimum(lambda points: self._evaluate(values, gamma, points))

    def df(self, lam: float) -> float:
        """The trace of the smoother: the number of knots less d log det / d log λ."""
        with ctx.workprec(self.bits):
            exact_lam, nudge = self._finite(lam), arf(2.0**-64)
            here, there = self._eliminate(exact_lam)[1], self._eliminate(exact_lam * (1 + nudge))[1]
            slope = sum(b / a - 1 for a, b in zip(here, there, strict=True)) / nudge
            return float(len(self.knots) - slope)

    def _finite(self, lam: float) -> Any:
        """For λ = ∞, a λ at which the fit is the line to 30 digits."""
        span = self.x[-1] - self.x[0]
        return arf(lam) if lam < math.inf else 1e30 * span * span * span * self.w.sum()

    def _eliminate(self, lam: Any) -> tuple[list[Any], list[Any]]:
        """γ and the pivots, from the LDLᵀ factors of the pentadiagonal matrix."""
        m0, m1, m2 = self.r[0] + lam * self.qwq[0], self.r[1] + lam * self.qwq[1], lam * self.qwq[2]
        rows = []
        d1 = d2 = e1 = f1 = f2 = z1 = z2 = arf(0)  # one and two rows back
        for diagonal, first, second, target in zip(m0, m1, m2, self.qy, strict=True):
            d = diagonal - e1 * e1 * d1 - f2 * f2 * d2
            e, f = (first - e1 * f1 * d1) / d, second / d
            z = target - e1 * z1 - f2 * z2
            rows.append((d, e, f, z))
            d1, d2, e1, f1, f2, z1, z2 = d, d1, e, f, f1, z, z1
        gamma = [arf(0), arf(0)]
        for d, e, f, z in reversed(rows):
            gamma.append(z / d - e * gamma[-1] - f * gamma[-2])
        return gamma[:1:-1], [row[0] for row in rows]

    def _evaluate(self, values: Numbers, gamma: Numbers, points: Floats) -> Floats:
        """The cubic on each point's interval, continued by its tangent beyond the ends."""
        inside = np.clip(points, self.knots[0], self.knots[-1])
        i = np.minimum(np.searchsorted(self.knots, inside, side="right"), len(self.h)) - 1
        with ctx.workprec(self.bits):
            h, t, beyond = self.h[i], _exact(inside) - self.x[i], _exact(points) - _exact(inside)
            c2, c3 = gamma[i] / 2, (gamma[i + 1] - gamma[i]) / (6 * h)
            c1 = (values[i + 1] - values[i]) / h - h * (c2 + h * c3)
            value = values[i] + t * (c1 + t * (c2 + t * c3))
            slope = c1 + t * (2 * c2 + 3 * t * c3)
            return np.array(value + beyond * slope, dtype=float)
