"""Minimising Σ wᵢ(yᵢ − f(xᵢ))² + λ‖f‖² by the cheapest route that is accurate enough.

1. A polynomial kernel with few features: ridge regression on them.
2. Otherwise the dual system (K + λ/w)·α = y, in double precision or twice that.
3. Ridge regression on features that were found in high precision.

Each route estimates its own error, and raises LinAlgError to pass the problem on.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.linalg import LinAlgError
from scipy.linalg import blas

from ..kernels import Kernel
from ..validation import AccuracyError, Floats, power_of_two, require_memory
from . import extended
from .dual import AIM, FEW_ROWS, DualSystem
from .null_space import NullSpace
from .panels import Gram, definite_solver
from .precise import PreciseFeatures, has_more_digits


@dataclass(frozen=True)
class Expansion:
    """f(x) = null(x)·null_coef + Σ coefⱼ·k(x, centreⱼ); without centres, k's features instead."""

    kernel: Kernel
    null: NullSpace
    null_coef: Floats
    coef: Floats
    centres: Floats | None
    coef_low: Floats | None = None  # The rest of `coef`, if the sum cancels.

    def __call__(self, X: Floats) -> Floats:
        values = np.einsum("ij,j", self.null(X), self.null_coef)
        if self.centres is not None and self.coef_low is not None:
            values += extended.kernel_sums(self.kernel, X, self.centres, self.coef, self.coef_low)
        elif self.centres is not None:
            values += self.kernel.sums(X, self.centres, self.coef)
        elif len(self.coef):
            step = max(1, 2**20 // len(self.coef))
            for start in range(0, len(X), step):
                rows = slice(start, start + step)
                values[rows] += self.kernel.features(X[rows]) @ self.coef
        return np.asarray(values)


@dataclass(frozen=True)
class Solution:
    function: Callable[[Floats], Floats]
    fitted: Floats
    dual_coef: Floats
    null_coef: Floats


class Ridge:
    """The kernel problem on X. It keeps what serves again for other y, w or λ."""

    def __init__(self, kernel: Kernel, null: NullSpace, X: Floats, centres: Floats) -> None:
        self.kernel, self.null, self.X = kernel, null, X
        self.centres, self.lines = centres, null(X)
        self.feature_count = kernel.feature_count(X.shape[1])
        self.has_few_features = self.feature_count <= len(X)
        self._precise: PreciseFeatures | None = None
        with np.errstate(over="ignore", invalid="ignore"):
            if has_more_digits(kernel) and not kernel.diagonal(self.X).max() < 1e250:
                raise ValueError("The kernel overflows double precision; rescale the features.")

    @cached_property
    def gram(self) -> Gram:
        return Gram(self.kernel, self.X, self.centres)

    @cached_property
    def features(self) -> Floats:
        """The null space's basis, then the kernel's own features."""
        count = self.feature_count
        require_memory(8 * count * (2 * len(self.X) + 2 * count), "the kernel's features")
        return np.hstack([self.lines, self.kernel.features(self.X)])

    def precise_features(self, w: Floats, lam: float) -> PreciseFeatures:
        if not has_more_digits(self.kernel):
            raise AccuracyError(
                "The kernel matrix is not positive semidefinite, or lam is too small beside the "
                "rounding of its entries. Use a larger lam or a built-in kernel."
            )
        return PreciseFeatures(self.kernel, self.null, self.X, w, lam)

    def solve(self, y: Floats, w: Floats, lam: float) -> Solution:
        """The weights must be positive. Later calls may not lower λ."""
        routes: list[Callable[[Floats, Floats, float], Solution]] = [self._dual]
        if self._precise is not None:
            routes = [partial(self._on_precise_features, self._precise)]
        elif self.feature_count <= max(len(y) / 3, min(len(y), FEW_ROWS)) or lam == math.inf:
            routes = [self._on_features]
        elif self.has_few_features:  # But enough of them to make the dual the quicker route.
            routes.append(self._on_features)
        for route in routes:
            with suppress(LinAlgError):
                return route(y, w, lam)
        try:
            self._precise = self.precise_features(w, min(lam, 1e200))
            return self._on_precise_features(self._precise, y, w, min(lam, 1e200))
        except LinAlgError:
            raise AccuracyError(
                "The weights or features are too unevenly scaled for an accurate fit."
            ) from None

    def _on_features(self, y: Floats, w: Floats, lam: float) -> Solution:
        features, size = self.lines if lam == math.inf else self.features, self.null.size
        penalty = np.where(np.arange(features.shape[1]) < size, 0, lam)
        coef, fitted = _penalised_least_squares(features, y, w, penalty)
        function = Expansion(self.kernel, self.null, coef[:size], coef[size:], None)
        return Solution(function, fitted, w * (y - fitted) / lam, coef[:size])

    def _on_precise_features(
        self, features: PreciseFeatures, y: Floats, w: Floats, lam: float
    ) -> Solution:
        penalty = np.full(len(features.pivots), lam)
        beta, fitted = _penalised_least_squares(features.matrix, y, w, penalty)
        function = features.function(beta)
        null_coef, coef = np.split(function.rounded(), [self.null.size])
        dual_coef = w * (y - fitted) / lam
        if len(coef) == len(y):  # The residuals of a near interpolant have no digits left.
            dual_coef[features.pivots] = coef
        return Solution(function, fitted, dual_coef, null_coef)

    def _dual(self, y: Floats, w: Floats, lam: float) -> Solution:
        with np.errstate(over="ignore"):
            ridge = np.clip(lam / w, 1e-300, 1e300)
        # CG multiplies residuals together, so they must be of a size that can be squared.
        unit = power_of_two(np.abs(y * (ridge.min() / ridge)).max())
        at = DualSystem(self.gram, self.null, ridge, y / unit).solve()
        alpha, gamma = unit * at.alpha, unit * at.gamma
        low = None if at.alpha_low is None else unit * at.alpha_low
        function = Expansion(self.kernel, self.null, gamma, alpha, self.centres, low)
        return Solution(function, unit * at.fitted, alpha, gamma)


def _penalised_least_squares(
    features: Floats, y: Floats, w: Floats, penalty: Floats
) -> tuple[Floats, Floats]:
    """The β that minimises Σ w·(y − Φβ)² + Σ penalty·β², and Φβ."""
    if not len(penalty):
        return penalty, np.zeros(len(y))
    w, penalty = w / w.max(), penalty / w.max()
    rooted = features * np.sqrt(w)[:, None]
    solve = definite_solver(blas.dsyrk(1, rooted.T) + np.diag(penalty))
    beta, fitted = np.zeros(len(penalty)), np.zeros(len(y))
    for _ in range(4):  # Each round gains four digits or more.
        beta += solve(np.einsum("i,ij", w * (y - fitted), features) - penalty * beta)
        fitted, previous = np.einsum("ij,j", features, beta), fitted
        if np.abs(fitted - previous).max() <= AIM * np.abs(fitted).max():
            break
    return beta, fitted
