"""Read a fitted estimator: its functions, each with the problem that it claims to solve."""

import copy
import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelproof.audit.adapters import ESTIMATORS
from kernelproof.audit.problems import KERNELS, Floats, KernelFunction, Problem
from kernelproof.errors import InputError

_ALIASES = {"polynomial": "poly", "gaussian": "rbf"}
_SAMPLE = 300  # rows on which a user's kernel is tested for definiteness


@dataclass(frozen=True)
class Machine:
    problem: Problem
    f: Callable[[Floats], Floats]
    dual_coef: Floats | None  # one for each row; a spline has none
    intercept: float | None  # an SVM's
    null_space: str | None  # what a kernel fit leaves unpenalised: "constant" or "linear"
    label: str

    @property
    def has_oracle(self) -> bool:
        """Whether it leaves unpenalised just what its kind of problem does."""
        return self.null_space == (None if self.problem.kind == "kernel-ridge" else "constant")


@dataclass(frozen=True)
class _Part:
    """One target of a regression, or one contest between classes."""

    y: NDArray[Any]
    dual_coef: Floats | None
    label: str = ""
    rows: NDArray[np.bool_] | None = None  # those that take part, if not all


def machines(model: Any, X: Any, y: Any, sample_weight: Any) -> Iterator[Machine]:
    while hasattr(model, "best_estimator_") or hasattr(model, "steps"):
        if hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            model, X = model[-1], model[:-1].transform(X) if len(model) > 1 else X
    kind, X, y = _kind(model), _dense(X), np.asarray(y)
    model = copy.copy(model)
    vars(model).pop("feature_names_in_", None)  # it will be asked about plain arrays
    model.decision_function_shape = "ovo"
    f = getattr(model, "decision_function", model.predict)
    kernel = {} if "spline" in kind else _kernel(model, X)
    if getattr(model, "kernel", "") == "precomputed":  # a point is then the number of a row
        X, f = np.arange(len(X)), functools.partial(_at_rows, f, X)
    constant = kind != "kernel-ridge" and getattr(model, "fit_intercept", True)
    null_space = getattr(model, "null_space", "constant" if constant else None)

    if hasattr(model, "classes_"):
        weights, parts = _with_class_weights(model, y.ravel(), sample_weight), _contests
    else:
        weights, parts = sample_weight, _targets
    for index, part in enumerate(parts(model, y)):
        problem = Problem.of(kind, X, part.y, weights, **kernel, **_penalty(model, kind, index))
        yield Machine(
            problem if part.rows is None else problem.rows(part.rows),
            functools.partial(_column, f, index),
            part.dual_coef,
            float(model.intercept_[index]) if problem.is_svm else None,
            null_space,
            part.label,
        )


def _kind(model: Any) -> str:
    names = {parent.__name__ for parent in type(model).__mro__}
    kind = next((kind for kind, name in ESTIMATORS.items() if name in names), None)
    if kind is None:
        known = ", ".join(ESTIMATORS.values())
        raise InputError(f"cannot certify a {type(model).__name__}; it must be one of {known}")
    if not any(name.endswith("_") for name in vars(model)):
        raise InputError(f"this {type(model).__name__} is not fitted")
    return kind


def _dense(array: Any) -> NDArray[Any]:
    return np.asarray(array.toarray() if hasattr(array, "toarray") else array)


def _at_rows(f: Callable[[Floats], Floats], matrix: Floats, points: Floats) -> Floats:
    return f(matrix[_row_numbers(points)])


def _row_numbers(points: Floats) -> NDArray[np.intp]:
    return np.asarray(points[:, 0].round(), dtype=np.intp)


def _column(f: Callable[[Floats], Floats], index: int, points: Floats) -> Floats:
    return np.asarray(f(points), dtype=float).reshape(len(points), -1)[:, index]


def _targets(model: Any, y: NDArray[Any]) -> Iterator[_Part]:
    columns, coefficients = y.reshape(len(y), -1).T, _coefficients(model, len(y))
    if len(columns) != len(coefficients):
        raise InputError(f"y has {len(columns)} columns, and the model {len(coefficients)}")
    for index, column in enumerate(columns):
        yield _Part(column, coefficients[index], f"Target {index}: " * (len(columns) > 1))


def _contests(model: Any, y: NDArray[Any]) -> Iterator[_Part]:
    """One for two classes; else one for each pair, or for each class against the rest."""
    classes, coefficients = model.classes_, _coefficients(model, len(y))
    members = [y.ravel() == label for label in classes]
    signs = np.where(members, 1.0, -1.0)
    if len(classes) == 2:
        yield _Part(signs[1], coefficients[0])
    elif getattr(model, "multiclass", "ovo") == "ovo":
        for i, j in combinations(range(len(classes)), 2):
            rows = members[i] | members[j]
            beta = np.where(members[i], coefficients[j - 1], coefficients[i])
            yield _Part(signs[i], beta[rows], f"Class {classes[i]} against {classes[j]}: ", rows)
    else:
        for i, label in enumerate(classes):
            yield _Part(signs[i], coefficients[i], f"Class {label} against the rest: ")


def _coefficients(model: Any, n: int) -> Any:
    """Rows of n dual coefficients, in the order in which the model stores them."""
    if not hasattr(model, "dual_coef_"):
        return [None]
    stored = _dense(model.dual_coef_).astype(float)
    if not hasattr(model, "support_"):
        if len(stored) != n:
            raise InputError(f"y has {n} rows, and the model was fitted to {len(stored)}")
        return stored.reshape(n, -1).T
    if max(model.support_, default=0) >= n:
        raise InputError("y has fewer rows than the model was fitted to")
    coefficients = np.zeros((len(stored), n))
    coefficients[:, model.support_] = stored
    return coefficients


def _with_class_weights(model: Any, y: NDArray[Any], sample_weight: Any) -> Floats:
    weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    if weights.shape != y.shape or set(y[weights > 0]) - set(model.classes_):
        raise InputError("y and sample_weight are not those that the model was fitted to")
    given = getattr(model, "class_weight", None)
    if hasattr(model, "class_weight_"):
        factors = model.class_weight_
    elif given == "balanced":
        totals = np.array([weights[y == label].sum() for label in model.classes_])
        factors = totals.mean() / totals
    else:
        factors = [(given or {}).get(label, 1.0) for label in model.classes_]
    return np.asarray(weights * np.select([y == label for label in model.classes_], list(factors)))


def _first(model: Any, *names: str) -> Any:
    return next((v for name in names if (v := getattr(model, name, None)) is not None), None)


def _penalty(model: Any, kind: str, index: int) -> dict[str, float]:
    """λ, or C and ε. A hard margin is the soft one at any C above its largest multiplier."""
    values = np.ravel(_first(model, "C_", "C", "lam_", "lam", "alpha"))
    value = float(values[index if len(values) > 1 else 0])
    if kind not in ("svc", "svr"):
        return {"lam": value}
    cost = value if math.isfinite(value) else 1e3 * float(np.abs(model.dual_coef_).max())
    return {"C": cost, "epsilon": _first(model, "epsilon") or 0.0}


def _kernel(model: Any, X: Floats) -> dict[str, Any]:
    """The kernel's fields of a Problem."""
    if callable(model.kernel) or model.kernel == "precomputed":
        return {"kernel_function": _users_kernel(model, X)}
    name = _ALIASES.get(model.kernel, model.kernel)
    gamma = getattr(_first(model, "kernel_"), "gamma", _first(model, "gamma_", "_gamma", "gamma"))
    gamma = 1 / X.shape[-1] if gamma is None else float(gamma)
    if name == "k0":
        return {"kernel": "poly", "gamma": 1.0, "degree": 1, "coef0": 1.0}
    if name not in KERNELS:
        return {"kernel_function": _named_kernel(name, gamma)}
    if name == "poly" and (model.degree != int(model.degree) or model.coef0 < 0):
        raise InputError("a polynomial kernel needs a whole degree and coef0 ≥ 0 to be definite")
    return {"kernel": name, "gamma": gamma, "degree": int(model.degree), "coef0": model.coef0}


def _named_kernel(name: str, gamma: float) -> KernelFunction:
    from scipy.spatial.distance import cdist
    from sklearn.metrics import pairwise_kernels

    def additive(term: KernelFunction) -> KernelFunction:
        return lambda a, b: functools.reduce(np.add, map(term, a.T[:, :, None], b.T))

    def k1(x: Floats, z: Floats) -> Floats:
        return np.asarray(np.minimum(x, z) ** 2 * (np.maximum(x, z) / 2 - np.minimum(x, z) / 6))

    known: dict[str, KernelFunction] = {
        "exponential": lambda a, b: np.exp(-gamma * cdist(a, b)),
        "laplacian": lambda a, b: np.exp(-gamma * cdist(a, b, "cityblock")),
        "min": additive(np.minimum),
        "k1": additive(k1),
        "cosine": functools.partial(pairwise_kernels, metric="cosine"),
        "chi2": functools.partial(pairwise_kernels, metric="chi2", gamma=gamma),
    }
    if name not in known:
        raise InputError(f"the {name} kernel is not known to be definite, so no optimum is certain")
    return known[name]


def _users_kernel(model: Any, X: Floats) -> KernelFunction:
    from sklearn.metrics import pairwise_kernels

    def look_up(a: Floats, b: Floats) -> Floats:
        return X[np.ix_(_row_numbers(a), _row_numbers(b))]

    function: KernelFunction = model.kernel
    step = 1 + len(X) // _SAMPLE
    if hasattr(model, "kernel_params") and callable(function):  # it takes one pair of rows
        function = functools.partial(pairwise_kernels, metric=function, **model.kernel_params or {})
    if not callable(model.kernel) and X.shape != (len(X), len(X)):
        raise InputError(f"a precomputed kernel must be square, not of shape {X.shape}")
    sample = function(X[::step], X[::step]) if callable(model.kernel) else X[::step, ::step]
    eigenvalues = np.linalg.eigvalsh(sample)
    if eigenvalues[0] < -1e-6 * eigenvalues[-1]:  # it may have been computed in single precision
        raise InputError("the kernel is not positive semidefinite, so no optimum is certain")
    return function if callable(model.kernel) else look_up
