"""Logistic regression whose log odds are a cubic smoothing spline."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from .. import newton
from ..logistic import LogOddsClassifier
from ..validation import Floats, as_one_feature, checked_features
from .curve import Curve
from .rows import Rows
from .smoother import Smoother
from .sweep import LEVERAGE, VALUE


class SplineLogistic(LogOddsClassifier, BaseEstimator):  # type: ignore[misc]
    """Minimises Σ wᵢ·log(1 + exp(−yᵢf(xᵢ))) + ½λ∫f″² for two classes, in O(n) a step.

    Parameters
    ----------
    lam : λ in the units of x and the weights. With inf, this is linear logistic regression.

    Attributes
    ----------
    classes_ : the two labels; f is the log odds of the second.
    df_ : the trace of the smoother matrix at the last Newton step.
    knots_ : the distinct x of positive weight.
    """

    def __init__(self, lam: float = 1.0) -> None:
        self.lam = lam

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """X is flat or one column, in any order, with or without ties."""
        features, ones, zeros, lam = self._two_classes(as_one_feature(X), y, sample_weight)
        rows = Rows.group(features[:, 0], ones + zeros)
        ones, zeros = rows.sum_ties(ones[rows.order]), rows.sum_ties(zeros[rows.order])
        self.knots_ = rows.knots
        _require_overlap(self.knots_[ones > 0], self.knots_[zeros > 0])
        knots = Rows.group(self.knots_, ones + zeros)

        def smooth(z: Floats, w: Floats) -> tuple[Floats, Curve]:
            smoother = Smoother(knots, z, w)
            curve = smoother.curve(smoother.inner_lam(lam))
            return curve.table[:, VALUE] * curve.y_unit + curve.level, curve

        self._curve = newton.minimise(smooth, ones, zeros)
        self.df_ = float(np.sum(self._curve.table[:, LEVERAGE]))
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """The log odds of `classes_[1]`."""
        x = checked_features(self, as_one_feature(X))[:, 0]
        return self._curve(x)


def _require_overlap(one: Floats, other: Floats) -> None:
    """Lines are free of penalty, so the criterion has a minimum only if none splits the classes."""
    for low, high in ((one, other), (other, one)):
        if low[-1] <= high[0]:
            raise ValueError(
                f"The classes are separated at x = {low[-1]:g}, so the log odds have no finite "
                "optimum for any lam. KernelLogistic penalises the slope too, and can fit them."
            )
