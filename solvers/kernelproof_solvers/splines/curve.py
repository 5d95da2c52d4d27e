"""A natural cubic spline, held as its value, slope and curvature at each knot.

Each derivative comes from the columns that give it without dividing by the distance between two
knots, so that it keeps its digits where knots are close.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compiled import compiled, in_threads
from ..validation import Floats
from .rows import is_sorted, sorting
from .sweep import CURVATURE, SLOPE, VALUE

CACHED_KNOTS = 4096  # Past this, sorting the points costs less than a search for each of them.
CHUNK = 2**15

Pieces = NDArray[
    np.uintp
]  # For each point, the last knot that is not beyond it, or else the first.


@dataclass(frozen=True)
class Curve:
    """f(x) = level + y_unit·s(x / x_unit), where `table` describes s. Linear beyond the knots."""

    knots: Floats
    table: Floats
    x_unit: float
    y_unit: float
    level: float

    def __call__(self, x: Floats, derivative: int = 0) -> Floats:
        values = np.empty(len(x))
        if len(self.knots) > CACHED_KNOTS and not is_sorted(x):
            order, x = sorting(x)
            values[order] = self(x, derivative)
            return values

        def evaluate(start: int) -> None:
            at, out = x[start : start + CHUNK], values[start : start + CHUNK]
            pieces = np.zeros(len(at), np.uintp)
            (_walk if is_sorted(at) else _bisect)(self.knots, at, pieces)
            _evaluate(self.knots, self.table, 1 / self.x_unit, at, pieces, derivative, out)
            out *= self.y_unit
            for _ in range(derivative):
                out /= self.x_unit
            if derivative == 0:
                out += self.level

        in_threads(evaluate, range(0, len(x), CHUNK))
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
def _walk(knots: Floats, x: Floats, pieces: Pieces) -> None:
    """Points in order mostly fall in the same piece or the next, so search outwards from there."""
    i = 0
    for row in range(len(x)):
        stride = 1
        while stride:
            if i + stride < len(knots) and knots[i + stride] <= x[row]:
                i, stride = i + stride, 2 * stride
            else:
                stride //= 2
        pieces[row] = i


@compiled
def _bisect(knots: Floats, x: Floats, pieces: Pieces) -> None:
    """All points take each step together, so that no step waits for the one before."""
    size = len(knots)
    while size > 1:
        half = np.uintp(size // 2)
        for row in range(len(x)):
            pieces[row] += half * np.uintp(knots[pieces[row] + half] <= x[row])
        size -= size // 2


@compiled
def _evaluate(
    knots: Floats,
    table: Floats,
    scale: float,
    x: Floats,
    pieces: Pieces,
    derivative: int,
    values: Floats,
) -> None:
    for row in range(len(x)):
        at, i = x[row], np.intp(pieces[row])
        if at <= knots[0] or i == len(knots) - 1:
            line = table[i, VALUE] + table[i, SLOPE] * ((at - knots[i]) * scale)
            values[row] = (line, table[i, SLOPE], 0.0)[derivative]
            continue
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
