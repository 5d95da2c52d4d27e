"""A smoothing problem in the form that the sweeps need: merged, and of unit size.

The units are powers of two, so that changing to them is exact. Inside this module λ is in those
units too; `inner_lam` and `outer_lam` convert.
"""

import math
from functools import cached_property

import numpy as np

from ..compiled import in_threads
from ..validation import AccuracyError, Floats, Indices, power_of_two, require_memory
from . import sweep
from .curve import Curve
from .rows import Rows, sorting

SMALLEST_LAM = 1e-270  # Leaves room for the sweeps' products, above sweep.START.
LIGHTEST = (
    1e-290  # Lighter weights would underflow. Beside any λ allowed, they are as good as this.
)
THREADED_KNOTS = 2000


class Smoother:
    """Σ w·(y − f(x))² + λ·∫f″², for y and w in the order of `rows`."""

    def __init__(self, rows: Rows, y: Floats, w: Floats) -> None:
        self.rows, self.knots = rows, rows.knots
        span = float(self.knots[-1]) - float(self.knots[0])
        if span == math.inf:
            raise ValueError("The range of x is too large for floating point.")
        self.x_unit, self.w_unit = power_of_two(span), power_of_two(w.max())
        self.y_unit = power_of_two(max(y.max(), -y.min()))
        self.gaps = self.gaps_between(self.knots)
        self.row_w, self.row_y = w / self.w_unit, y / self.y_unit
        if self.row_w.min() < LIGHTEST:
            if np.count_nonzero(rows.sum_ties(self.row_w) > SMALLEST_LAM) < 2:
                raise AccuracyError("All weights but one x's are too small for floating point.")
            self.row_w = np.maximum(self.row_w, LIGHTEST)
        self.level = float(np.einsum("i,i", self.row_w, self.row_y) / self.row_w.sum())
        self.row_y -= self.level
        self.w, self.y, self.tied_squares = rows.sum_ties(self.row_w), self.row_y, 0.0
        if rows.knot_of is not None:
            self.y = rows.sum_ties(self.row_w * self.row_y) / self.w
            scatter = self.row_y - rows.repeat_ties(self.y)
            self.tied_squares = float(np.einsum("i,i,i", self.row_w, scatter, scatter))
        # Below this λ the fit is the interpolant, to the last bit.
        self.interpolating = 1e-22 * float(self.w.min() * self.gaps[1:-1].min() ** 3)
        self.least_lam = max(self.interpolating, SMALLEST_LAM)

    def gaps_between(self, x: Floats) -> Floats:
        gaps = np.zeros(len(x) + 1)
        np.subtract(x[1:], x[:-1], out=gaps[1:-1])
        gaps /= self.x_unit
        return gaps

    def inner_lam(self, lam: float) -> float:
        with np.errstate(over="ignore"):
            inner = float(np.ldexp(lam, -self._lam_exponent()))
        if self.interpolating < SMALLEST_LAM and inner < SMALLEST_LAM:
            raise AccuracyError(
                f"With lam = {lam:g}, the closest x or the smallest weights are too small beside "
                "the largest for floating point. Round x, or use a larger lam."
            )
        return max(inner, self.least_lam)

    def outer_lam(self, lam: float) -> float:
        with np.errstate(over="ignore"):
            return float(np.ldexp(lam, self._lam_exponent()))

    def _lam_exponent(self) -> int:
        return round(3 * math.log2(self.x_unit) + math.log2(self.w_unit))

    def curve(self, lam: float) -> Curve:
        table = sweep.fit(self.gaps, self.y, self.w, 1 / lam)
        return Curve(self.knots, table, self.x_unit, self.y_unit, self.level * self.y_unit)

    def measure(self, lams: Floats, criterion: str) -> tuple[Floats, Floats]:
        """The score, in inner units, and the df at each λ."""
        n = len(self.row_y)
        is_by_row = criterion == "loo" and n > len(self.y)
        data = self._unmerged if is_by_row else (self.gaps, self.y, self.w)
        flexibility = np.zeros(len(lams) + -len(lams) % sweep.LANES)
        np.divide(1, lams, out=flexibility[: len(lams)])
        batches = in_threads(
            lambda batch: sweep.totals(*data, batch).reshape(-1, sweep.LANES),
            flexibility.reshape(-1, sweep.LANES),
            when=len(data[1]) >= THREADED_KNOTS,
        )
        sums = np.concatenate(batches, axis=1)[:, : len(lams)]
        if criterion == "loo":
            return sums[sweep.LEFT_OUT_SQUARES] / n, sums[sweep.FREEDOM]
        spare = sums[sweep.RESIDUAL_FREEDOM] + (n - len(self.y))
        return n * (sums[sweep.SQUARES] + self.tied_squares) / spare / spare, sums[sweep.FREEDOM]

    @cached_property
    def _unmerged(self) -> tuple[Floats, Floats, Floats]:
        """To leave out one row and not its whole knot, sweep over ties with gaps of zero."""
        order, x = sorting(self.rows.repeat_ties(self.knots))
        return self.gaps_between(x), self.row_y[order], self.row_w[order]

    def knot_weights(self, x: Floats, lam: float) -> Floats:
        """The matrix that takes the mean y at each knot to the fit at x.

        By symmetry, a row is the response at the knots to one extra datum at its x.
        """
        require_memory(24 * len(x) * self.rows.count, "the smoother matrix")
        matrix = np.empty((len(x), len(self.knots)))
        for row, at, i in zip(matrix, x, np.searchsorted(self.knots, x), strict=True):
            gaps, w = self.gaps_between(np.insert(self.knots, i, at)), np.insert(self.w, i, 1)
            table = sweep.fit(gaps, np.eye(1, len(w), i)[0], w, 1 / lam)
            row[:] = np.delete(table[:, sweep.VALUE], i) * (1 + table[i, sweep.VARIANCE]) * self.w
        return matrix

    def variances(self, x: Floats, lam: float) -> tuple[Floats, Floats]:
        """The fit's variance at x under noise of variance 1/w, and its posterior variance."""
        passed = np.searchsorted(self.knots, x)
        ends = np.concatenate([self.knots[:1], self.knots, self.knots[-1:]])

        def sources(step: int, count: Indices, origin: Floats) -> list[tuple[Floats, ...]]:
            states = sweep.noise(self.gaps[::step].copy(), self.w[::step].copy(), 1 / lam)
            h = np.abs(x - origin) / self.x_unit
            return [sweep.advance.py_func(source[count].T, h, h / lam) for source in states]

        def quiet(state: tuple[Floats, ...]) -> tuple[Floats | float, ...]:
            return state[0], state[1], 0.0, state[3], 0.0

        left = sources(1, passed, ends[passed])
        right = sources(-1, len(self.knots) - passed, ends[passed + 1])
        joined = [sweep.join.py_func(source, quiet(right[0])) for source in left]
        joined += [sweep.join.py_func(quiet(left[0]), source) for source in right]
        sampling = np.sum([sweep.minimum.py_func(state)[0] ** 2 for state in joined], axis=0)
        return sampling, sweep.variance.py_func(joined[0])
