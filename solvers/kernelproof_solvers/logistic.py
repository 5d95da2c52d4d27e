"""What the two forms of nonparametric logistic regression share: two classes and their odds."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import ClassifierMixin

from .newton import LEAST
from .validation import Floats, checked_number, classification_data, power_of_two


class LogOddsClassifier(ClassifierMixin):  # type: ignore[misc]
    lam: float

    def decision_function(self, X: ArrayLike) -> Floats:
        """The log odds of `classes_[1]`."""
        raise NotImplementedError

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each class, in the order of `classes_`."""
        return np.asarray(expit(np.outer(self.decision_function(X), (-1, 1))))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(np.intp)]

    def _two_classes(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Floats, Floats, Floats, float]:
        """The features, each row's weight as a member of the second class and of the first, and λ.

        The weights and λ come in a common unit that keeps their sums from overflowing.
        """
        lam = checked_number("lam", self.lam, infinite=True)
        features, self.classes_, codes, weights = classification_data(self, X, y, sample_weight)
        if len(self.classes_) > 2:
            raise ValueError(
                f"Only binary classification is supported, but y has {len(self.classes_)} "
                "classes. Wrap the estimator in sklearn.multiclass.OneVsRestClassifier."
            )
        unit = power_of_two(weights.max())
        weights = np.where(weights > 0, np.maximum(weights / unit, LEAST), 0)
        return features, weights * (codes == 1), weights * (codes == 0), max(lam / unit, LEAST)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
