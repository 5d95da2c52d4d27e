"""What SVC and SVR share: setting up the kernel, and keeping and evaluating fitted machines."""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from ..kernels import Kernel, KernelFunction, make_kernel
from ..validation import (
    Floats,
    Indices,
    checked_choice,
    checked_features,
    checked_number,
)
from .gram import Gram, entry_cost
from .solver import Solution

_EXACT_ROWS = 2000  # Up to this many, a fit is finished exactly, whatever `tol`.
_DENSE_ROWS = 1500  # Up to this many, a costly kernel is computed once for all pairs of rows.
_LINEAR = Kernel("linear")


class Machine(NamedTuple):
    """A solution, and the row of X behind each of its coefficients."""

    rows: Indices
    solution: Solution


class Training:
    """The checked data and settings of one fit."""

    def __init__(self, model: "SupportVectorMachine", X: Floats, weights: Floats) -> None:
        checked_choice("fit_intercept", model.fit_intercept, (True, False, np.True_, np.False_))
        self.intercept = bool(model.fit_intercept)
        self.tol = checked_number("tol", model.tol)
        self.memory = checked_number("cache_size", model.cache_size) * 2**20
        self.abandoned = threading.Event()
        self.present = weights.nonzero()[0]
        self.exact = len(self.present) <= _EXACT_ROWS
        self.kernel = make_kernel(model.kernel, model.gamma, model.degree, model.coef0, X, weights)
        self.X, self.origin = X, np.zeros(X.shape[1])
        if self.intercept and self.kernel.name in ("linear", "k0", "min"):
            # The intercept absorbs a shift of the features, and a constant in the kernel.
            if self.kernel.name == "min":
                self.origin = X[self.present].min(axis=0)
            else:
                sample = X[self.present[:: 1 + len(self.present) // 64]]
                self.kernel, self.origin = _LINEAR, np.sort(sample, axis=0)[len(sample) // 2]
            self.X = X - self.origin
        with np.errstate(over="ignore"):
            self.diagonal = self.kernel.diagonal(self.X)
        if not self.diagonal[self.present].max() < 1e150:
            raise ValueError("The kernel overflows on these features; rescale them or lower gamma.")
        self.dense = X if self.kernel.name == "precomputed" else None
        costly = self.kernel.name != "linear" and entry_cost(self.kernel, X) > 0.62
        if (
            self.dense is None
            and costly
            and len(X) <= _DENSE_ROWS
            and 24 * len(X) ** 2 < self.memory
        ):
            self.dense = self.kernel.matrix(self.X, self.X)
            self.memory -= self.dense.nbytes
        self._require_definite()

    def gram(self, rows: Indices, share: float = 1.0) -> Gram:
        return Gram(
            self.kernel,
            self.X,
            self.dense,
            self.diagonal,
            rows,
            self.memory * share,
            self.abandoned,
        )

    def _require_definite(self) -> None:
        """Without this the problem is not convex, and a gap proves nothing. A sample is tested."""
        kernel = self.kernel
        if kernel.name not in ("callable", "precomputed") and kernel.coef0 >= 0:
            return
        rows = self.present[:: 1 + len(self.present) // 200]
        K = kernel.matrix(self.X[rows], kernel.centres(self.X, rows))
        K.flat[:: len(K) + 1] += 1e-6 * K.trace() + 1e-300  # It may be in single precision.
        if lapack.dpotrf(K, overwrite_a=True)[1] or self.diagonal[self.present].min() < 0:
            raise ValueError(
                "The kernel is not positive semidefinite on these rows, so the problem is not "
                "convex." + (" Use coef0 ≥ 0." if kernel.coef0 < 0 else "")
            )


class SupportVectorMachine(BaseEstimator):  # type: ignore[misc]
    kernel: str | KernelFunction
    gamma: float | str
    degree: int
    coef0: float
    fit_intercept: bool
    tol: float
    cache_size: float

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.positive_only = self.kernel in ("min", "k1")
        return tags

    @property
    def coef_(self) -> Floats:
        """The slopes of each machine, for the linear kernel."""
        self._require_fitted()
        if self._slopes is None:
            raise AttributeError("coef_ is only available with the linear kernel.")
        return self._slopes

    def _keep(
        self,
        X: Floats,
        training: Training,
        machines: list[Machine],
        groups: Indices,
        users: Indices,
    ) -> Floats:
        """Store the machines, and return their coefficients, with a column per support vector.

        Each row of X has a group, whose rows appear only in the machines `users[group]`. Support
        vectors are sorted by group, and have one coefficient for each of their group's users.
        """
        beta = np.concatenate([machine.solution.beta for machine in machines])
        used = beta.nonzero()[0]
        rows = np.concatenate([machine.rows for machine in machines])[used]
        owners = np.arange(len(machines)).repeat([len(m.rows) for m in machines])[used]
        support = np.bincount(rows, minlength=len(X)).nonzero()[0]
        support = support[groups[support].argsort(kind="stable")]
        sizes = np.bincount(groups[support], minlength=len(users))
        column, slot = np.empty(len(X), np.intp), np.empty((len(users), len(machines)), np.intp)
        column[support] = np.arange(len(support))
        slot[np.arange(len(users))[:, None], users] = np.arange(users.shape[1])
        coef = np.zeros((users.shape[1], len(support)))
        coef[slot[groups[rows], owners], column[rows]] = beta[used]

        kernel = self._kernel = training.kernel
        self._origin, centres = training.origin, kernel.centres(training.X, support)
        spans = (slice(end - size, end) for end, size in zip(sizes.cumsum(), sizes, strict=True))
        self._terms = [(k, centres[s], coef[:, s].T) for k, s in zip(users, spans, strict=True)]
        self._offsets = np.array([float(m.solution.certificate.intercept) for m in machines])
        self._extended = {k: f for k, m in enumerate(machines) if (f := m.solution.extended)}
        self._slopes: Floats | None = None
        self.intercept_ = self._offsets.copy()
        if kernel.name == "linear":
            self._collapse_to_slopes()

        self.support_, self.n_support_ = support.astype(np.int32), sizes.astype(np.int32)
        self.support_vectors_ = np.empty((0, 0)) if kernel.name == "precomputed" else X[support]
        self.gamma_ = kernel.gamma
        self.gap_ = max(machine.solution.certificate.gap for machine in machines)
        return coef

    def _collapse_to_slopes(self) -> None:
        slopes = np.zeros((len(self._offsets), len(self._origin)))
        for users, centres, coef in self._terms:
            slopes[users] += coef.T @ centres
        for k, function in list(self._extended.items()):
            slopes[k] = function.slope()
            if (np.abs(function.centres) @ np.abs(slopes[k])).max(initial=0) < 1e4:
                del self._extended[k]  # The sum w·x hardly cancels, so doubles will do.
        self._slopes, self._terms = slopes, []
        self.intercept_ -= slopes @ self._origin

    def _points(self, X: ArrayLike) -> Floats:
        self._require_fitted()
        points = checked_features(self, X)
        self._kernel.check_domain(points)
        return points - self._origin if self._origin.any() else points

    def _values(self, points: Floats, dtype: type = np.float64) -> Floats:
        """f of every machine: a row for each machine, a column for each point."""
        values = np.repeat(self._offsets[:, None], len(points), axis=1)
        if self._slopes is not None:
            values += self._slopes @ points.T
        for users, centres, coef in self._terms:
            values[users] += self._kernel.sums(points, centres, coef, dtype=dtype).T
        for k, function in self._extended.items():
            values[k] = function(points)
        if not np.isfinite(values).all():
            raise ValueError("The kernel overflows on these features; rescale them.")
        return values

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "dual_coef_")
