"""Logistic regression in a reproducing kernel Hilbert space."""

from typing import Self

from numpy.typing import ArrayLike

from .. import newton
from ..kernels import KernelFunction
from ..logistic import LogOddsClassifier
from ..validation import Floats
from .kernel_ridge import KernelModel
from .ridge import Solution


class KernelLogistic(LogOddsClassifier, KernelModel):
    """Minimises Σ wᵢ·log(1 + exp(−yᵢf(xᵢ))) + ½λ‖f‖² with a free intercept, for two classes.

    Parameters
    ----------
    kernel, gamma, degree, coef0 : see `kernelproof_solvers.kernels`.
    lam : λ. With the linear kernel this is scikit-learn's LogisticRegression at C = 1/λ.

    Attributes
    ----------
    classes_ : the two labels; f is the log odds of the second.
    dual_coef_, intercept_ : f(x) = Σ dual_coef_ᵢ·k(x, xᵢ) + intercept_.
    """

    def __init__(
        self,
        kernel: str | KernelFunction = "rbf",
        gamma: float | str | None = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        lam: float = 1.0,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.lam = lam

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        features, ones, zeros, lam = self._two_classes(X, y, sample_weight)
        weights = ones + zeros
        ridge = self._problem(features, weights, "constant")

        def smooth(z: Floats, w: Floats) -> tuple[Floats, Solution]:
            solution = ridge.solve(z, w, lam)
            return solution.fitted, solution

        self._keep(ridge, newton.minimise(smooth, ones[weights > 0], zeros[weights > 0]), weights)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """The log odds of `classes_[1]`."""
        return self._values(X)
