"""Regression in a reproducing kernel Hilbert space, as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from ..kernels import KernelFunction, make_kernel
from ..selection import CRITERIA
from ..validation import Floats, checked_choice, checked_features, checked_number, regression_data
from .null_space import NULL_SPACES, NullSpace, harmless_origin
from .ridge import Ridge, Solution
from .spectrum import choose_lam


class KernelModel(BaseEstimator):  # type: ignore[misc]
    """What the estimators that fit a kernel expansion to all rows have in common."""

    kernel: str | KernelFunction
    gamma: float | str | None
    degree: int
    coef0: float

    def _problem(self, X: Floats, weights: Floats, null_space: str | None) -> Ridge:
        rows = np.flatnonzero(weights)
        self.kernel_ = make_kernel(self.kernel, self.gamma, self.degree, self.coef0, X, weights)
        present = X if len(rows) == len(X) else X[rows]
        self._origin = harmless_origin(self.kernel_, null_space, present)
        if self._origin.any():
            X, present = X - self._origin, present - self._origin
        null = NullSpace.named(null_space, present, weights[rows])
        return Ridge(self.kernel_, null, present, self.kernel_.centres(X, rows))

    def _keep(self, ridge: Ridge, solution: Solution, weights: Floats) -> None:
        self._function = solution.function
        self.dual_coef_ = np.zeros(len(weights))
        self.dual_coef_[weights > 0] = solution.dual_coef
        self.intercept_, self.slopes_ = ridge.null.in_original_units(
            solution.null_coef, self.n_features_in_
        )
        if self._origin.any():  # The dual part of these kernels vanishes at zero.
            self.intercept_ = float(self._from_origin(-self._origin[None])[0])

    def _values(self, X: ArrayLike) -> Floats:
        features = checked_features(self, X)
        self.kernel_.check_domain(features)
        if self._origin.any():
            return self._from_origin(features - self._origin)
        return self._function(features)

    def _from_origin(self, X: Floats) -> Floats:
        if self.kernel_.is_polynomial:
            return self._function(X)
        # The min kernel and K¹ stop at the origin. Below it, only the null space goes on.
        return self._function(np.maximum(X, 0)) + np.minimum(X, 0) @ self.slopes_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.positive_only = self.kernel in ("min", "k1")
        return tags


class KernelRidge(RegressorMixin, KernelModel):  # type: ignore[misc]
    """Minimises Σ wᵢ(yᵢ − f(xᵢ))² + λ‖f‖², in as much precision as the problem needs.

    Parameters
    ----------
    kernel, gamma, degree, coef0 : see `kernelproof_solvers.kernels`.
    lam : λ (scikit-learn's `alpha`); a sequence to choose among; or None to search all λ.
    null_space : what is not penalised: None, "constant" or "linear".
    criterion : "gcv" or "loo", for choosing λ.

    Attributes
    ----------
    lam_ : the λ of the fit. If it was chosen, `df_` and `score_` are its df and its criterion.
    dual_coef_, intercept_, slopes_ : f(x) = Σ dual_coef_ᵢ·k(x, xᵢ) + intercept_ + slopes_·x. In an
        ill-conditioned problem that sum cancels in double precision; `predict` does not.
    """

    def __init__(
        self,
        kernel: str | KernelFunction = "rbf",
        gamma: float | str | None = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        lam: float | Sequence[float] | Floats | None = 1.0,
        null_space: str | None = None,
        criterion: str = "gcv",
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.lam = lam
        self.null_space = null_space
        self.criterion = criterion

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        checked_choice("null_space", self.null_space, NULL_SPACES)
        checked_choice("criterion", self.criterion, CRITERIA)
        if self.null_space == "linear" and self.kernel == "precomputed":
            raise ValueError('null_space="linear" needs features, not a precomputed kernel.')
        features, targets, weights = regression_data(self, X, y, sample_weight)
        ridge = self._problem(features, weights, self.null_space)
        targets, w = targets[weights > 0], weights[weights > 0]
        if self.lam is None or np.ndim(self.lam):
            chosen = choose_lam(ridge, targets, w, self._candidates(), self.criterion)
            self.lam_, self.score_, self.df_ = chosen
        else:
            self.lam_ = checked_number("lam", self.lam, infinite=True)
            for stale in "score_", "df_":
                self.__dict__.pop(stale, None)
        self._keep(ridge, ridge.solve(targets, w, self.lam_), weights)
        return self

    def _candidates(self) -> Floats | None:
        if self.lam is None:
            return None
        if not np.size(self.lam):
            raise ValueError("lam is an empty sequence; give at least one candidate.")
        return np.array([checked_number("lam", lam, infinite=True) for lam in np.ravel(self.lam)])

    def predict(self, X: ArrayLike) -> Floats:
        return self._values(X)
