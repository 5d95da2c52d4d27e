"""The cubic smoothing spline as a scikit-learn estimator."""

import math
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from .. import selection
from ..validation import (
    Floats,
    as_one_feature,
    checked_choice,
    checked_features,
    checked_number,
    regression_data,
    require_fitted,
    require_memory,
)
from .rows import Rows
from .smoother import Smoother
from .sweep import LEVERAGE


class SmoothingSpline(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Minimises Σ wᵢ(yᵢ − f(xᵢ))² + λ∫f″² in O(n). The fit is linear beyond the data.

    Parameters
    ----------
    lam : λ in the units of x and the weights, from 0 (interpolate) to inf (a line).
    df : the trace of the smoother matrix, from 2 to the number of distinct x, in place of `lam`.
    criterion : "gcv" or "loo". With neither `lam` nor `df`, λ is its global minimum among the
        fits whose df is at most 0.8 times the number of distinct x.

    Attributes
    ----------
    lam_, df_ : λ and the degrees of freedom of the fit.
    knots_ : the distinct x of positive weight.
    gcv_, loo_, score_, sigma_, leverage_ : computed when they are read.
    """

    def __init__(
        self, lam: float | None = None, df: float | None = None, criterion: str = "gcv"
    ) -> None:
        self.lam = lam
        self.df = df
        self.criterion = criterion

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """X is flat or one column, in any order, with or without ties."""
        checked_choice("criterion", self.criterion, selection.CRITERIA)
        if self.lam is not None and self.df is not None:
            raise ValueError("Give lam or df, not both.")
        features, targets, weights = regression_data(self, as_one_feature(X), y, sample_weight)
        rows = Rows.group(features[:, 0], weights)
        smoother = Smoother(rows, targets[rows.order], weights[rows.order])
        if self.lam is None:
            lam = self._choose_lam(smoother)
            self.lam_ = smoother.outer_lam(lam)
        else:
            lam = self.lam_ = checked_number("lam", self.lam, zero=True, infinite=True)
        if self.lam is not None or lam == 0:
            lam = smoother.inner_lam(lam)
        self._smoother, self._lam, self._curve = smoother, lam, smoother.curve(lam)
        self.knots_ = smoother.knots
        self.df_ = float(self._curve.table[:, LEVERAGE].sum())
        return self

    def _choose_lam(self, smoother: Smoother) -> float:
        knots = len(smoother.knots)
        # With x spanning less than 2, df − 2 is below Σw/(6λ).
        total, bottom = float(smoother.w.sum()), smoother.least_lam
        if self.df is None:
            measure = partial(smoother.measure, criterion=self.criterion)
            return selection.best_lam(measure, 1e4 * total, bottom, selection.MOST_FREEDOM * knots)
        df = checked_number("df", self.df)
        if not 2 <= df <= knots:
            raise ValueError(f"df must be from 2 to the {knots} distinct x, not {self.df!r}.")
        if df in (2, knots):
            return math.inf if df == 2 else 0.0
        measure = partial(smoother.measure, criterion="gcv")
        return selection.lam_for_df(measure, total / min(df - 2, 1), bottom, df)

    def predict(self, X: ArrayLike, derivative: int = 0) -> Floats:
        """The fit at X, or its first or second derivative."""
        checked_choice("derivative", derivative, (0, 1, 2))
        x = self._points(X)
        return self._curve(x, int(derivative))

    def standard_error(self, X: ArrayLike, kind: str = "frequentist") -> Floats:
        """The standard error of the fit at X, for noise of variance `sigma_`²/w. Takes O(n).

        "frequentist" is the spread of the fit over repeated samples, from S·W⁻¹·Sᵀ. "bayesian"
        is the posterior's under the prior that the penalty implies; it allows for the bias too.
        """
        checked_choice("kind", kind, ("frequentist", "bayesian"))
        x = self._points(X)
        sampling, posterior = self._smoother.variances(x, self._lam)
        variance = sampling if kind == "frequentist" else posterior
        return np.sqrt(variance) * (self.sigma_ / math.sqrt(self._smoother.w_unit))

    def smoother_rows(self, X: ArrayLike) -> Floats:
        """The equivalent kernels: the matrix that takes the training y to the fit at X."""
        x = self._points(X)
        return self._share_among_rows(self._smoother.knot_weights(x, self._lam))

    def eigenbasis(self) -> tuple[Floats, Floats]:
        """The smoother's eigenvalues, largest first, and its eigenvectors at `knots_` as columns.

        This is the Demmler–Reinsch basis, orthonormal under the knots' weights. It starts with
        the constant and the line, and does not depend on λ. Takes O(n³).
        """
        require_fitted(self)
        smoother, knots = self._smoother, self.knots_
        require_memory(64 * len(knots) ** 2, "the eigenbasis")
        root = np.sqrt(smoother.w)[:, None]
        lines = np.vander((knots - knots[0]) / smoother.x_unit, 2, increasing=True)
        basis = np.linalg.qr(root * lines, mode="complete").Q

        def symmetric(lam: float) -> Floats:
            return root * smoother.knot_weights(knots, lam) / root.T

        # A λ in the middle of the spectrum separates the eigenvalues best at both of its ends.
        middle = symmetric(smoother.w.sum() / (10 * len(knots)) ** 2)
        curved = basis[:, 2:]
        basis[:, 2:] = curved @ np.linalg.eigh(curved.T @ middle @ curved).eigenvectors[:, ::-1]
        basis *= np.where(basis[-1] < 0, -1, 1)
        shrinkage = np.einsum("ij,ij->j", basis, symmetric(self._lam) @ basis)
        return np.clip(shrinkage, 0, 1), basis / root / math.sqrt(smoother.w_unit)

    def to_scipy(self) -> Any:
        """The fit as a `scipy.interpolate.PPoly`, which also extrapolates with lines."""
        require_fitted(self)
        return self._curve.to_scipy()

    @property
    def gcv_(self) -> float:
        """n·RSS/(n − df)², with RSS weighted and n the number of rows of positive weight."""
        return self._score("gcv")

    @property
    def loo_(self) -> float:
        """Σ wᵢ(yᵢ − f₋ᵢ(xᵢ))²/n, where f₋ᵢ is the fit without row i."""
        return self._score("loo")

    @property
    def score_(self) -> float:
        """The value of `criterion` at `lam_`."""
        return self._score(self.criterion)

    @property
    def sigma_(self) -> float:
        """√(RSS/(n − df)): the noise level of a row of weight 1."""
        return math.sqrt(self.gcv_ * max(0, 1 - self.df_ / len(self._smoother.row_y)))

    @property
    def leverage_(self) -> Floats:
        """The diagonal of the smoother matrix, in the order of the training rows."""
        require_fitted(self)
        return self._share_among_rows(self._curve.table[:, LEVERAGE])

    def _score(self, criterion: str) -> float:
        require_fitted(self)
        smoother = self._smoother
        if len(smoother.row_y) == 2:
            return math.nan  # One point does not predict the other.
        score = float(smoother.measure(np.array([self._lam]), criterion)[0][0])
        return score * smoother.y_unit * smoother.w_unit * smoother.y_unit

    def _share_among_rows(self, at_knots: Floats) -> Floats:
        smoother, rows = self._smoother, self._smoother.rows
        return rows.unsort(rows.repeat_ties(at_knots / smoother.w) * smoother.row_w)

    def _points(self, X: ArrayLike) -> Floats:
        return checked_features(self, as_one_feature(X))[:, 0]
