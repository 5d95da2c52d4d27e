"""What SVC and SVR share: setting up the kernel, and keeping and evaluating fitted machines."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ..kernels import Kernel, KernelFunction, make_kernel
from ..validation import (
    Floats,
    Indices,
    checked_choice,
    checked_features,
    checked_number,
    require_fitted,
)
from .gram import Gram
from .solver import Solution

EXACT_ROWS = 2000  # Up to this many, a fit is finished exactly, whatever `tol`.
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
        self.present = weights.nonzero()[0]
        self.exact = len(self.present) <= EXACT_ROWS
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
        self._require_definite()

    def gram(self, rows: Indices, share: float = 1.0) -> Gram:
        return Gram(self.kernel, self.X, self.diagonal, rows, self.memory * share)

    def _require_definite(self) -> None:
        """Without this the problem is not convex, and a gap proves nothing. A sample is tested."""
        kernel = self.kernel
        if kernel.name not in ("callable", "precomputed") and kernel.coef0 >= 0:
            return
        rows = self.present[:: 1 + len(self.present) // 200]
        spectrum = np.linalg.eigvalsh(kernel.matrix(self.X[rows], kernel.centres(self.X, rows)))
        if spectrum[0] < -1e-6 * abs(spectrum[-1]) or self.diagonal[self.present].min() < 0:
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
        require_fitted(self)
        if self._slopes is None:
            raise AttributeError("coef_ is only available with the linear kernel.")
        return self._slopes

    def _keep(
        self, X: Floats, training: Training, machines: list[Machine], groups: Indices | None = None
    ) -> Floats:
        """Store the machines, and return their coefficients: a row each, over `support_`.

        Support vectors are sorted by `groups`. A group meets only the machines that use it.
        """
        used = np.zeros(len(X), bool)
        for rows, solution in machines:
            used[rows[solution.beta != 0]] = True
        support, sizes = used.nonzero()[0], [int(np.count_nonzero(used))]
        if groups is not None:
            support = support[groups[support].argsort(kind="stable")]
            sizes = np.bincount(groups[support], minlength=groups.max() + 1).tolist()
        place = np.full(len(X), len(support))  # Other rows land in a column that is dropped.
        place[support] = np.arange(len(support))
        coef = np.zeros((len(machines), len(support) + 1))
        for k, (rows, solution) in enumerate(machines):
            coef[k, place[rows]] = solution.beta
        coef = coef[:, :-1]

        kernel = self._kernel = training.kernel
        self._origin, centres = training.origin, kernel.centres(training.X, support)
        self._offsets = np.array([float(m.solution.certificate.intercept) for m in machines])
        self._extended = {k: f for k, m in enumerate(machines) if (f := m.solution.extended)}
        self._slopes, self._terms = None, []
        self.intercept_ = self._offsets.copy()
        if kernel.name == "linear":
            self._slopes = coef @ centres
            for k, function in self._extended.items():
                self._slopes[k] = function.slope()
            self._extended = {}
            self.intercept_ -= self._slopes @ self._origin
        else:
            start = 0
            for size in sizes:
                group = slice(start, start := start + size)
                users = coef[:, group].any(axis=1).nonzero()[0]
                self._terms.append((users, centres[group], coef[users, group].T))

        self.support_, self.n_support_ = support.astype(np.int32), np.array(sizes, np.int32)
        self.support_vectors_ = np.empty((0, 0)) if kernel.name == "precomputed" else X[support]
        self.gamma_ = kernel.gamma
        self.gap_ = max(machine.solution.certificate.gap for machine in machines)
        return coef

    def _values(self, X: ArrayLike) -> Floats:
        """f of every machine: a row for each machine, a column for each row of X."""
        points = checked_features(self, X)
        self._kernel.check_domain(points)
        if self._origin.any():
            points = points - self._origin
        if self._slopes is not None:
            return self._slopes @ points.T + self._offsets[:, None]
        values = np.repeat(self._offsets[:, None], len(points), axis=1)
        for users, centres, coef in self._terms:
            values[users] += self._kernel.sums(points, centres, coef).T
        for k, function in self._extended.items():
            values[k] = function(points)
        return values
