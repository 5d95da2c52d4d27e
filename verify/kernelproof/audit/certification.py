"""How far a fitted model is from the optimum, on the user's own data."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kernelproof.audit import duality, judges
from kernelproof.audit.adapters import ESTIMATORS
from kernelproof.audit.oracles import OutOfReach
from kernelproof.audit.problems import Case, Floats, Problem
from kernelproof.audit.runner import is_finite
from kernelproof.errors import InputError
from kernelproof.results import Status

_SVM_ORACLE_ROWS = 1500  # above this, the duality gap alone vouches for an SVM
_ALIASES = {"polynomial": "poly", "gaussian": "rbf"}


@dataclass(frozen=True)
class Certificate:
    """True if the model passed. With several classes, it is that of the worst machine."""

    passed: bool
    digits: float  # of f, or of the KKT conditions where those are fewer or there is no oracle
    required_digits: float
    reason: str
    error: float | None = None  # max |f − f*| / max |f*|, at and between the data
    gap: float | None = None  # an SVM's relative duality gap
    distance: float | None = None  # for an SVM, a bound on ‖f − f*‖ in the kernel's norm

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        word = "Passed" if self.passed else "Failed"
        return f"{word}: {self.digits:g} digits, {self.required_digits:g} required. {self.reason}"


@dataclass(frozen=True)
class _Machine:
    problem: Problem
    f: Callable[[Floats], Floats]
    dual_coef: Floats | None = None
    intercept: float | None = None
    label: str = ""


def certify(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    digits: float | None = None,
) -> Certificate:
    """Judge a model against the problem that its parameters state, on the data it was fitted to.

    The model is one of ours, or scikit-learn's SVC, SVR or KernelRidge, alone or as the last step
    of a pipeline or the winner of a search.
    """
    while hasattr(model, "best_estimator_") or hasattr(model, "steps"):
        if hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            model, X = model[-1], model[:-1].transform(X) if len(model) > 1 else X
    small = np.size(y) <= _SVM_ORACLE_ROWS
    found = [_certificate(each, digits, small) for each in _machines(model, X, y, sample_weight)]
    return min(found, key=lambda certificate: (certificate.passed, certificate.digits))


def _certificate(machine: _Machine, digits: float | None, small: bool) -> Certificate:
    problem = machine.problem
    required = digits or judges.DEFAULT_DIGITS[problem.kind]
    points = Case("", "", problem).points
    values = np.ravel(machine.f(points))
    if not is_finite(values):
        return Certificate(False, 0.0, required, f"{machine.label}f is NaN or has overflowed.")
    verdicts, error, residuals = [], None, None
    if small or not problem.is_svm:
        try:
            verdicts.append(judges.compare(problem, points, values, required))
            error = judges.error_of(problem, judges.optimum_of(problem), points, values)
        except OutOfReach as limit:
            if not problem.is_svm:
                raise InputError(f"cannot certify this model: {limit}") from None
        finally:
            judges.optimum_of.cache_clear()  # it would keep the user's data alive
    if machine.dual_coef is not None:
        dual = machine.dual_coef, machine.intercept
        verdict, residuals = duality.assess(problem, *dual, points, values, required)
        verdicts.append(verdict)
    worst = min(
        verdicts, key=lambda verdict: (verdict.status is Status.PASSED, verdict.digits or 0)
    )
    reasons = [v.reason or f"f is within {error:.1e} of the optimum, relatively." for v in verdicts]
    return Certificate(
        passed=worst.status is Status.PASSED,
        digits=worst.digits or 0.0,
        required_digits=required if worst.required is None else worst.required,
        reason=machine.label + " ".join(reasons),
        error=error,
        gap=residuals.gap if residuals else None,
        distance=residuals.distance if residuals else None,
    )


def _machines(model: Any, X: Any, y: Any, sample_weight: Any) -> Iterator[_Machine]:
    """The model's functions, each with the problem that it claims to solve."""
    kind = _kind(model)
    X = X.toarray() if hasattr(X, "toarray") else X
    y, model = np.asarray(y), copy.copy(model)
    vars(model).pop("feature_names_in_", None)  # it will be asked about plain arrays
    if not hasattr(model, "classes_"):
        y = y[:, 0] if y.shape[1:] == (1,) else y
        problem = Problem.of(kind, X, y, sample_weight, **_parameters(model, kind, np.shape(X)))
        yield _machine(model, problem, model.predict)
        return

    classes = list(model.classes_)
    y = y.ravel()
    weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    if weights.shape != y.shape or set(y[weights > 0]) - set(classes):
        raise InputError("y and sample_weight are not those that the model was fitted to")
    weights = weights * _class_factors(model, y, weights)
    signs = np.where(y == classes[1], 1.0, -1.0)
    problem = Problem.of(kind, X, signs, weights, **_parameters(model, kind, np.shape(X)))
    if len(classes) == 2:
        yield _machine(model, problem, model.decision_function)
    else:
        yield from _contests(model, problem, y)


def _machine(model: Any, problem: Problem, f: Callable[[Floats], Floats]) -> _Machine:
    if not problem.is_svm:
        return _Machine(problem, f)
    return _Machine(problem, f, _coefficients(model, problem.n)[0], float(model.intercept_[0]))


def _contests(model: Any, problem: Problem, y: Any) -> Iterator[_Machine]:
    """One machine for each pair of classes, or for each class against the rest."""
    model.decision_function_shape = "ovo"
    coefficients, classes = _coefficients(model, problem.n), model.classes_
    pairwise = getattr(model, "multiclass", "ovo") == "ovo"
    count = range(len(classes))
    for k, (i, j) in enumerate(
        combinations(count, 2) if pairwise else zip(count, count, strict=True)
    ):
        first = y == classes[i]
        rows = first | (y == classes[j]) if pairwise else np.ones_like(first)
        beta = (
            np.where(first, coefficients[j - 1], coefficients[i]) if pairwise else coefficients[i]
        )
        yield _Machine(
            problem.replace(y=np.where(first, 1.0, -1.0), C=_cost(model, k)).rows(rows),
            lambda points, k=k: model.decision_function(points)[:, k],  # type: ignore[misc]
            beta[rows],
            float(model.intercept_[k]),
            f"Class {classes[i]} against {classes[j] if pairwise else 'the rest'}: ",
        )


def _coefficients(model: Any, n: int) -> Floats:
    stored = (
        model.dual_coef_.toarray() if hasattr(model.dual_coef_, "toarray") else model.dual_coef_
    )
    if max(model.support_, default=0) >= n:
        raise InputError("X has fewer rows than the model was fitted to")
    coefficients = np.zeros((len(stored), n))
    coefficients[:, model.support_] = stored
    return coefficients


def _kind(model: Any) -> str:
    names = {parent.__name__ for parent in type(model).__mro__}
    kind = next((kind for kind, name in ESTIMATORS.items() if name in names), None)
    if kind is None:
        known = ", ".join(ESTIMATORS.values())
        raise InputError(f"cannot certify a {type(model).__name__}; it must be one of {known}")
    if not any(name.endswith("_") for name in vars(model)):
        raise InputError(f"this {type(model).__name__} is not fitted")
    if getattr(model, "null_space", None) or not getattr(model, "fit_intercept", True):
        raise InputError("cannot certify a model with null_space set or fit_intercept off")
    return kind


def _parameters(model: Any, kind: str, shape: tuple[int, ...]) -> dict[str, Any]:
    def first(*names: str) -> Any:
        return next((v for name in names if (v := getattr(model, name, None)) is not None), None)

    found: dict[str, Any] = {"epsilon": first("epsilon") or 0.0}
    if kind in ("svc", "svr"):
        found["C"] = _cost(model, 0)
    else:
        found["lam"] = float(np.ravel(first("lam_", "lam", "alpha"))[0])
    if "spline" not in kind:
        gamma = getattr(first("kernel_"), "gamma", first("gamma_", "_gamma", "gamma"))
        if model.degree != int(model.degree):
            raise InputError(f"cannot certify a kernel of degree {model.degree}")
        found |= {"kernel": _ALIASES.get(model.kernel, model.kernel), "degree": int(model.degree)}
        found |= {"gamma": 1 / shape[-1] if gamma is None else float(gamma), "coef0": model.coef0}
    return found


def _cost(model: Any, machine: int) -> float:
    """A hard margin is the soft one at any C above its largest multiplier."""
    costs = np.ravel(getattr(model, "C_", model.C))
    cost = float(costs[machine if len(costs) > 1 else 0])
    return cost if math.isfinite(cost) else 1e3 * float(np.abs(model.dual_coef_).max())


def _class_factors(model: Any, y: Any, weights: Floats) -> Floats:
    given = getattr(model, "class_weight", None)
    if hasattr(model, "class_weight_"):
        factors = model.class_weight_
    elif given == "balanced":
        totals = np.array([weights[y == label].sum() for label in model.classes_])
        factors = totals.mean() / totals
    else:
        factors = [(given or {}).get(label, 1.0) for label in model.classes_]
    return np.select([y == label for label in model.classes_], list(factors))
