"""Support vector regression."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from ..kernels import KernelFunction
from ..validation import Floats, checked_number, regression_data
from .base import Machine, SupportVectorMachine, Training
from .dual import Dual
from .solver import solve


class SVR(RegressorMixin, SupportVectorMachine):  # type: ignore[misc]
    """Minimises ½‖f‖² + C·Σ wᵢ(|yᵢ − f(xᵢ)| − epsilon)₊, with an unpenalised intercept.

    Parameters and attributes are as in `SVC`; `epsilon` is the half-width of the tube.
    """

    def __init__(
        self,
        kernel: str | KernelFunction = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        C: float = 1.0,
        epsilon: float = 0.1,
        *,
        fit_intercept: bool = True,
        tol: float = 1e-6,
        cache_size: float = 1000,
    ) -> None:
        self.kernel, self.gamma, self.degree, self.coef0 = kernel, gamma, degree, coef0
        self.C, self.epsilon, self.fit_intercept = C, epsilon, fit_intercept
        self.tol, self.cache_size = tol, cache_size

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        features, targets, weights = regression_data(self, X, y, sample_weight)
        C = checked_number("C", self.C)
        epsilon = checked_number("epsilon", self.epsilon, zero=True)
        training = Training(self, features, weights)
        rows = training.present
        targets = targets[rows]

        # Pose the problem for targets of size 1. Neither the shift nor the unit rounds them.
        low, high = float(targets.min()), float(targets.max())
        is_offset = training.intercept and high - low <= min(abs(low), abs(high))
        shift = low if is_offset else 0.0
        unit = math.ldexp(1.0, math.frexp(max(high - shift, shift - low))[1] - 1)
        gram = training.gram(rows)
        bound = gram.bounds(C / unit, weights[rows])
        dual = Dual((targets - shift) / unit, -bound, bound, epsilon / unit, training.intercept)
        solution = solve(gram, dual, training.tol, training.exact)

        group, users = np.zeros(len(features), np.intp), np.zeros((1, 1), np.intp)
        coef = self._keep(features, training, [Machine(rows, solution)], group, users)
        self.dual_coef_ = unit * coef
        self.intercept_ = unit * self.intercept_ + shift
        self._unit, self._shift = unit, shift
        return self

    @property
    def coef_(self) -> Floats:
        return super().coef_ * self._unit

    def predict(self, X: ArrayLike) -> Floats:
        return np.asarray(self._values(self._points(X))[0] * self._unit + self._shift)
