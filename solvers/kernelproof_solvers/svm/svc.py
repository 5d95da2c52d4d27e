"""Support vector classification, for two classes or many."""

import math
from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight

from ..compiled import in_threads, thread_count
from ..kernels import KernelFunction
from ..validation import Floats, Indices, checked_choice, checked_number, classification_data
from .base import Machine, SupportVectorMachine, Training
from .margins import Classifier
from .pairs import fit_pairs
from .solver import Solution

Contest = tuple[int, int | None]  # The positive class, and the negative one or all others.

_VALUES = 2**20  # Decision values held at a time.


class SVC(ClassifierMixin, SupportVectorMachine):  # type: ignore[misc]
    """Minimises ½‖f‖² + C·Σ wᵢ(1 − yᵢf(xᵢ))₊, with an unpenalised intercept.

    Parameters
    ----------
    kernel, gamma, degree, coef0 : See `kernelproof_solvers.kernels`.
    C : The price of slack. Infinity gives the maximal margin classifier.
    lam, budget, radius : At most one, in place of C. Minimise Σ wᵢ·slackᵢ + lam·‖f‖²; or ‖f‖ with
        Σ wᵢ·slackᵢ ≤ budget; or Σ wᵢ·slackᵢ with ‖f‖ ≤ radius.
    fit_intercept : Whether f has an intercept.
    multiclass : "ovo" fits a machine for each pair of classes, "ovr" one for each class.
    decision_function_shape : "ovr" gives a score for each class, "ovo" the value of each machine.
    class_weight : "balanced", or a factor for the weights of each class.
    tol : The relative duality gap to reach.
    cache_size : Megabytes for kernel values.

    Attributes
    ----------
    classes_, support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_ : As in
        scikit-learn. With "ovr", `dual_coef_` has a row for each class.
    gap_ : The relative duality gap, or the largest among the machines.
    C_, margin_ : The equivalent C, and 1/‖f‖. With more than two classes, one for each machine.
    gamma_ : The gamma that was used.
    """

    def __init__(
        self,
        kernel: str | KernelFunction = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        C: float = 1.0,
        *,
        lam: float | None = None,
        budget: float | None = None,
        radius: float | None = None,
        fit_intercept: bool = True,
        multiclass: str = "ovo",
        decision_function_shape: str = "ovr",
        class_weight: Mapping[Any, float] | str | None = None,
        tol: float = 1e-6,
        cache_size: float = 1000,
    ) -> None:
        self.kernel, self.gamma, self.degree, self.coef0 = kernel, gamma, degree, coef0
        self.C, self.lam, self.budget, self.radius = C, lam, budget, radius
        self.fit_intercept, self.multiclass = fit_intercept, multiclass
        self.decision_function_shape, self.class_weight = decision_function_shape, class_weight
        self.tol, self.cache_size = tol, cache_size

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        features, classes, codes, weights = classification_data(self, X, y, sample_weight)
        checked_choice("multiclass", self.multiclass, ("ovo", "ovr"))
        checked_choice("decision_function_shape", self.decision_function_shape, ("ovo", "ovr"))
        fit_margin, C = self._margin()
        training = Training(self, features, weights)
        weights = self._class_weighted(classes, codes, weights)
        count = len(classes)
        pairwise = count > 2 and self.multiclass == "ovo"
        contests: list[Contest] = [(1, None)] if count == 2 else [(k, None) for k in range(count)]
        users = np.tile(np.arange(len(contests)), (count, 1))
        found: dict[Contest, tuple[Machine, float]] = {}
        if pairwise:
            contests = [*combinations(range(count), 2)]
            users = (np.ravel(np.array(contests)).argsort(kind="stable") // 2).reshape(count, -1)
            if C is not None:
                found |= {pair: (fit, C) for pair, fit in fit_pairs(training, codes, C, weights)}
        left = [contest for contest in contests if contest not in found]
        share = 1 / min(len(left), thread_count()) if len(left) > 1 else 1.0

        def fit_contest(contest: Contest) -> tuple[Machine, float]:
            first, second = contest
            rows = training.present
            if pairwise:
                rows = ((codes == first) | (codes == second)).nonzero()[0]
            signs = np.where(codes[rows] == first, 1.0, -1.0)
            gram = training.gram(rows, share)
            settings = training.intercept, training.tol, training.exact
            try:
                solution, C = fit_margin(Classifier(gram, signs, weights[rows], *settings))
            except ValueError as error:
                if count == 2:
                    raise
                other = "the rest" if second is None else classes[second]
                raise type(error)(f"Class {classes[first]} against {other}: {error}") from None
            return Machine(rows, solution), C

        try:
            found |= zip(left, in_threads(fit_contest, left), strict=True)
        finally:
            training.abandoned.set()
        machines, costs = zip(*(found[contest] for contest in contests), strict=True)
        self.dual_coef_ = self._keep(features, training, list(machines), codes, users)
        self.classes_, self._pairwise = classes, pairwise
        norms = [machine.solution.certificate.squared_norm for machine in machines]
        margins = [norm**-0.5 if norm else math.inf for norm in norms]
        self.margin_ = np.array(margins) if count > 2 else margins[0]
        self.C_ = np.array(costs) if count > 2 else costs[0]
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """For two classes f, positive for `classes_[1]`; else see `decision_function_shape`."""
        points = self._points(X)
        if len(self.classes_) == 2:
            return np.asarray(self._values(points)[0])
        if self.decision_function_shape == "ovo":
            return self._values(points).T
        return self._scores(points).T

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        points = self._points(X)
        if len(self.classes_) == 2:
            return np.asarray(self.classes_[1 * self._is_positive(points)])
        return np.asarray(self.classes_[self._scores(points).argmax(axis=0)])

    def _is_positive(self, points: Floats) -> NDArray[np.bool_]:
        """Whether f > 0. Single precision is twice as quick, and decides all but close calls."""
        doubt = self._single_error() if len(points) > 500 else math.inf
        if doubt > 0.25:
            return np.asarray(self._values(points)[0] > 0)
        values = self._values(points, np.float32)[0]
        close = np.abs(values) <= doubt
        values[close] = self._values(points[close])[0]
        return np.asarray(values > 0)

    def _single_error(self) -> float:
        """The error of f in single precision, if every term erred the same way."""
        if self._kernel.name != "rbf":
            return math.inf
        centres = self.support_vectors_
        offsets = centres - centres.mean(axis=0)
        reach = self.gamma_ * float(np.einsum("ij,ij->i", offsets, offsets).max())
        roundings = (8 + math.sqrt(centres.shape[1])) * (1 + reach)
        return 2.0**-24 * roundings * float(np.abs(self.dual_coef_).sum())

    def _scores(self, points: Floats) -> Floats:
        """A row for each class: its votes, plus less than half a vote by its decision values."""
        if not self._pairwise:
            return self._values(points)
        votes, totals = np.zeros((2, len(self.classes_), len(points)))
        step = max(64, _VALUES // len(self._offsets))
        for start in range(0, len(points), step):
            part = slice(start, start + step)
            values = self._values(points[part])
            for i in range(len(votes) - 1):  # Class i against each later class.
                f, values = values[: len(votes) - 1 - i], values[len(votes) - 1 - i :]
                votes[i, part] += (f >= 0).sum(axis=0)
                votes[i + 1 :, part] += f < 0
                totals[i, part] += f.sum(axis=0)
                totals[i + 1 :, part] -= f
        return np.asarray(votes + totals / (3 * (np.abs(totals) + 1)))

    def _margin(self) -> tuple[Callable[[Classifier], tuple[Solution, float]], float | None]:
        """How to fit one machine, and its C if that is known and finite."""
        C = checked_number("C", self.C, infinite=True)
        given = [name for name in ("lam", "budget", "radius") if getattr(self, name) is not None]
        if len(given := ["C"] * (C != 1) + given) > 1:
            raise ValueError(
                f"Give only one of C, lam, budget and radius, not {' and '.join(given)}."
            )
        if self.budget is not None:
            budget = checked_number("budget", self.budget, zero=True)
            return lambda problem: problem.slack_budget(budget), None
        if self.radius is not None:
            radius = checked_number("radius", self.radius)
            return lambda problem: problem.norm_ball(radius), None
        if self.lam is not None:
            lam = checked_number("lam", self.lam, zero=True)
            C = 0.5 / lam if lam else math.inf
        if math.isinf(C):
            return Classifier.maximal_margin, None
        return lambda problem: problem.soft_margin(C), C

    def _class_weighted(self, classes: NDArray[Any], codes: Indices, weights: Floats) -> Floats:
        if self.class_weight is None:
            return weights
        present = codes >= 0
        if self.class_weight == "balanced":
            totals = np.bincount(codes[present], weights[present])
            factors = totals.mean() / totals
        else:
            labels = classes[codes[present]]
            factors = compute_class_weight(self.class_weight, classes=classes, y=labels)
        for label, factor in zip(classes, factors, strict=True):
            checked_number(f"The class_weight of {label}", float(factor))
        return np.asarray(weights * factors[codes])
