"""A natural cubic spline, held as its value, slope and curvature at each knot.

Each derivative comes from the columns that give it without dividing by the distance between two
knots, so that it keeps its digits where knots are close.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..compiled import compiled
from ..validation import Floats
from .sweep import CURVATURE, SLOPE, VALUE

CACHED_KNOTS = 4096  # Past this, sorting the points costs less than a search for each of them.


@dataclass(frozen=True)
class Curve:
    """f(x) = level + y_unit·s(x / x_unit), where `table` describes s. Linear beyond the knots."""

    knots: Floats
    table: Floats
    x_unit: float
    y_unit: float
    level: float

    def __call__(self, x: Floats, derivative: int = 0) -> Floats:
        if len(self.knots) > CACHED_KNOTS and (x[1:] < x[:-1]).any():
            order = np.argsort(x)
            values = np.empty(len(x))
            values[order] = self(x[order], derivative)
            return values
        values = _evaluate(self.knots, self.table, 1 / self.x_unit, x, derivative)
        values *= self.y_unit
        for _ in range(derivative):
            values /= self.x_unit
        if derivative == 0:
            values += self.level
        return values

    def to_scipy(self) -> Any:
        from scipy.interpolate import PPoly

        # A straight piece at each end makes SciPy's extrapolation linear too.
        span = self.knots[-1] - self.knots[0]
        breaks = np.r_[self.knots[0] - span, self.knots, self.knots[-1] + span]
        curvature = self(breaks, 2)
        cubic = np.diff(curvature) / np.diff(breaks) / 6
        return PPoly([cubic, curvature[:-1] / 2, self(breaks[:-1], 1), self(breaks[:-1])], breaks)


@compiled
def _evaluate(knots: Floats, table: Floats, scale: float, x: Floats, derivative: int) -> Floats:
    values = np.empty(len(x))
    last = len(knots) - 1
    i = 0
    for row in range(len(x)):
        at = x[row]
        if at <= knots[0] or at >= knots[last]:
            end = 0 if at <= knots[0] else last
            line = table[end, VALUE] + table[end, SLOPE] * ((at - knots[end]) * scale)
            values[row] = (line, table[end, SLOPE], 0.0)[derivative]
            continue
        if at >= knots[i + 1]:  # Points in order mostly fall in this piece or the next.
            i += 1
        if not knots[i] <= at < knots[i + 1]:
            i, size = 0, last
            while size > 1:
                half = size // 2
                i += half * (knots[i + half] <= at)
                size -= half
        gap = knots[i + 1] - knots[i]
        h, t, s = gap * scale, (at - knots[i]) / gap, (knots[i + 1] - at) / gap
        g0, g1 = table[i, SLOPE], table[i + 1, SLOPE]
        c0, c1 = table[i, CURVATURE], table[i + 1, CURVATURE]
        if derivative == 0:
            level = (
                s * s * (1 + 2 * t) * table[i, VALUE] + t * t * (1 + 2 * s) * table[i + 1, VALUE]
            )
            values[row] = level + h * s * t * (s * g0 - t * g1)
        elif derivative == 1:
            values[row] = s * g0 + t * g1 - h * s * t * (c1 - c0) / 2
        else:
            values[row] = s * c0 + t * c1
    return values
