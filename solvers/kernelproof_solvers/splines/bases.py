"""Spline bases as transformers, with their roughness penalties.

Each column of X is expanded on its own, and the blocks stand side by side, so that a linear model
on the output is an additive model. Every basis function is a piecewise polynomial, so Gauss's
quadrature between the knots gives its penalty matrix exactly.
"""

import math
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import BSpline
from scipy.linalg import block_diag
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from ..compiled import in_threads
from ..validation import (
    Floats,
    checked_choice,
    checked_features,
    checked_weights,
    require_fitted,
    require_memory,
)

Knots = int | ArrayLike

THREADED_ROWS = 20_000
CHUNK = 8192  # Rows for which SciPy's temporaries stay in the processor's cache.


class _Basis(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass gives functions whose span holds the constant, and does not without the first."""

    knots: Knots
    degree: int
    include_bias: bool
    _knots_at_ends = False

    def _count(self, knots: Floats, ends: Floats) -> int:
        raise NotImplementedError

    def _fill(self, out: Floats, x: Floats, knots: Floats, ends: Floats, derivative: int) -> None:
        """Write that derivative of each function at x into a row of `out`, which holds zeros."""
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        _checked_count("degree", self.degree, 0)
        checked_choice("include_bias", self.include_bias, (True, False))
        features = checked_features(self, X, reset=True)
        weights = checked_weights(sample_weight, len(features))
        columns, weights = features.T.compress(weights > 0, axis=1), weights[weights > 0]
        self.knots_ = [
            self._quantile_knots(x, weights) if given is None else given
            for x, given in zip(columns, self._given_knots(), strict=True)
        ]
        self.bounds_ = np.array(
            [
                (knots.min(initial=x.min()), knots.max(initial=x.max()))
                for x, knots in zip(columns, self.knots_, strict=True)
            ]
        )
        pairs = zip(self.knots_, self.bounds_, strict=True)
        self._widths = [self._count(*pair) - (not self.include_bias) for pair in pairs]
        return self

    def transform(self, X: ArrayLike) -> Floats:
        features = checked_features(self, X)
        require_memory(8 * len(features) * sum(self._widths), "the basis matrix")
        # One function to a row, so that each is contiguous, and no block is copied.
        rows = np.zeros((sum(self._widths), len(features)))
        blocks = np.split(rows, np.cumsum(self._widths)[:-1])

        def fill(j: int) -> None:
            self._fill_block(blocks[j], j, features[:, j] - self._origin(self.bounds_[j]), 0)

        in_threads(fill, range(len(blocks)), when=len(features) >= THREADED_ROWS)
        return rows.T

    def penalty(self, derivative: int = 2) -> Floats:
        """Ω with θᵀΩθ = Σ over columns of ∫ f⁽ᵈ⁾(x)² dx across `bounds_`, for f = basis·θ.

        The integral runs between the knots, so a jump at a knot costs nothing.
        """
        require_fitted(self)
        _checked_count("derivative", derivative, 0)
        nodes, weights = np.polynomial.legendre.leggauss(self.degree + 1)
        blocks = []
        for j, knots in enumerate(self.knots_):
            origin = self._origin(self.bounds_[j])
            breaks = np.union1d(knots, self.bounds_[j])[:, None] - origin
            halves = np.diff(breaks, axis=0) / 2
            x = (breaks[:-1] + halves * (1 + nodes)).ravel()
            rows = np.zeros((self._widths[j], len(x)))
            self._fill_block(rows, j, x, derivative)
            rows *= np.sqrt(halves * weights).ravel()
            blocks.append(rows @ rows.T)
        return np.asarray(block_diag(*blocks))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        pairs = zip(names, self._widths, strict=True)
        return np.array([f"{name}_{i}" for name, width in pairs for i in range(width)], object)

    def _origin(self, ends: Floats) -> float:
        """Counting from the data's start keeps the digits of timestamps."""
        return float(ends[0])

    def _fill_block(self, out: Floats, column: int, x: Floats, derivative: int) -> None:
        """Here x counts from `_origin`."""
        knots, ends = self.knots_[column], self.bounds_[column]
        origin = self._origin(ends)
        whole = out if self.include_bias else np.zeros((len(out) + 1, len(x)))
        self._fill(whole, x, knots - origin, ends - origin, derivative)
        if not self.include_bias:
            out[:] = whole[1:]

    def _quantile_knots(self, x: Floats, weights: Floats) -> Floats:
        count = _checked_count("knots", self.knots, 2 if self._knots_at_ends else 0)
        order = np.argsort(x) if np.ptp(weights) else slice(None)
        x, passed = np.sort(x), np.cumsum(weights[order])
        pieces = count - 1 if self._knots_at_ends else count + 1
        levels = passed[-1] * np.arange(1, pieces) / pieces
        # The mean of the lowest and the highest quantile, which treats weights as repeats.
        low, high = (np.searchsorted(passed, levels * (1 + slack)) for slack in (-1e-12, 1e-12))
        inner = np.setdiff1d(x[low] / 2 + x[high] / 2, x[[0, -1]])
        return np.union1d(inner, x[[0, -1]]) if self._knots_at_ends else inner

    def _given_knots(self) -> list[Floats | None]:
        knots: Any = self.knots
        if not np.iterable(knots) or isinstance(knots, str):
            return [None] * int(self.n_features_in_)
        each = list(knots) if any(map(np.iterable, knots)) else [knots] * self.n_features_in_
        if len(each) != self.n_features_in_:
            raise ValueError(
                f"knots has {len(each)} sequences, but X has {self.n_features_in_} features."
            )
        arrays = [np.sort(np.array(column, np.float64, ndmin=1)) for column in each]
        for array in arrays:
            if array.ndim != 1 or not np.isfinite(array).all() or not np.diff(array).all():
                raise ValueError(f"knots must be finite and distinct, not {array.tolist()}.")
            if self._knots_at_ends and len(array) < 2:
                raise ValueError("knots must include both boundary knots, so at least two.")
        return list(arrays)


class _BasisOfDegree(_Basis):
    def __init__(self, knots: Knots = 5, degree: int = 3, include_bias: bool = True) -> None:
        self.knots = knots
        self.degree = degree
        self.include_bias = include_bias


class PiecewisePolynomialBasis(_BasisOfDegree):
    """1, t, ..., t^degree on each region between knots, where t counts from the region's start.

    Degree 0 gives the regions' indicators. A knot belongs to the region on its right.
    """

    def __init__(self, knots: Knots = 5, degree: int = 0, include_bias: bool = True) -> None:
        super().__init__(knots, degree, include_bias)

    def _count(self, knots: Floats, ends: Floats) -> int:
        return (len(knots) + 1) * (self.degree + 1)

    def _fill(self, out: Floats, x: Floats, knots: Floats, ends: Floats, derivative: int) -> None:
        region = np.zeros(len(x), np.intp)
        for knot in knots:  # Quicker than a search, and no more work than `out` is large.
            region += x >= knot
        t = x - np.append(ends[0], knots)[region]
        for power in range(self.degree + 1):
            out[region * (self.degree + 1) + power, np.arange(len(x))] = _power(
                t, power, derivative
            )


class TruncatedPowerBasis(_BasisOfDegree):
    """1, x, ..., x^degree, then (x − ξ)₊^degree for each knot ξ: splines of order degree + 1.

    This is the textbook's basis, and ill-conditioned. BSplineBasis spans the same functions.
    """

    def _origin(self, ends: Floats) -> float:
        return 0.0

    def _count(self, knots: Floats, ends: Floats) -> int:
        return len(knots) + self.degree + 1

    def _fill(self, out: Floats, x: Floats, knots: Floats, ends: Floats, derivative: int) -> None:
        for power in range(self.degree + 1):
            out[power] = _power(x, power, derivative)
        for row, knot in zip(out[self.degree + 1 :], knots, strict=True):
            row[:] = _truncated(x - knot, self.degree, derivative)


class BSplineBasis(_BasisOfDegree):
    """B-splines on the interior knots, clamped at `bounds_`. The end pieces continue beyond."""

    def _count(self, knots: Floats, ends: Floats) -> int:
        return len(np.setdiff1d(knots, ends)) + self.degree + 1 if ends[0] < ends[1] else 1

    def _fill(self, out: Floats, x: Floats, knots: Floats, ends: Floats, derivative: int) -> None:
        degree, inner = self.degree, np.setdiff1d(knots, ends)
        padded = np.concatenate([[ends[0]] * (degree + 1), inner, [ends[1]] * (degree + 1)])
        if len(out) == 1:
            out[0] = _power(x, 0, derivative)
        elif derivative == 0:
            for start in range(0, len(x), CHUNK):
                part = slice(start, start + CHUNK)
                design = BSpline.design_matrix(x[part], padded, degree, extrapolate=True)
                out[:, part] = design.toarray().T
        elif derivative <= degree:  # SciPy can crash on higher ones, which are zero.
            out[:] = BSpline(padded, np.eye(len(out)), degree)(x, derivative).T


class NaturalCubicBasis(_Basis):
    """1, x, then dₖ − d_{K−1} for k ≤ K − 2, with dₖ = ((x − ξₖ)₊³ − (x − ξ_K)₊³)/(ξ_K − ξₖ).

    The K knots include the two boundary knots, beyond which every function is linear.
    """

    degree = 3
    _knots_at_ends = True

    def __init__(self, knots: Knots = 5, include_bias: bool = True) -> None:
        self.knots = knots
        self.include_bias = include_bias

    def _origin(self, ends: Floats) -> float:
        return 0.0

    def _count(self, knots: Floats, ends: Floats) -> int:
        return len(knots)

    def _fill(self, out: Floats, x: Floats, knots: Floats, ends: Floats, derivative: int) -> None:
        for power, row in enumerate(out[:2]):
            row[:] = _power(x, power, derivative)
        if len(knots) < 3:
            return
        # Beyond the last knot the cubes would cancel, so follow the tangent instead.
        late, last = knots[-2:]
        inside, beyond = np.minimum(x, last), np.flatnonzero(x > last)
        shared = _truncated(inside - late, 3, derivative) / (last - late)
        for row, knot in zip(out[2:], knots[:-2], strict=True):
            np.subtract(_truncated(inside - knot, 3, derivative) / (last - knot), shared, out=row)
            if derivative == 0:
                row[beyond] += (x[beyond] - last) * 3 * (late - knot)
            elif derivative > 1:
                row[beyond] = 0


def _power(t: Floats, power: int, derivative: int) -> Floats:
    values = np.full(t.shape, float(math.perm(power, derivative)))
    for _ in range(power - derivative):  # Faster than pow.
        values *= t
    return values


def _truncated(t: Floats, power: int, derivative: int) -> Floats:
    if power > derivative:
        return _power(np.maximum(t, 0), power, derivative)
    return _power(t, power, derivative) * (t >= 0)


def _checked_count(name: str, value: object, least: int) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        other = " or a sequence of positions" if name == "knots" else ""
        raise ValueError(f"{name} must be an integer of at least {least}{other}, not {value!r}.")
    return int(value)
