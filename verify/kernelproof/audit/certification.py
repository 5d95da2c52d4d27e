"""How far a fitted model is from the optimum, on the user's own data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kernelproof.audit import duality, judges, stationarity
from kernelproof.audit.judges import Verdict
from kernelproof.audit.models import Machine, machines
from kernelproof.audit.oracles import OutOfReach
from kernelproof.audit.problems import Case, Floats, Problem
from kernelproof.audit.runner import is_finite
from kernelproof.errors import InputError
from kernelproof.results import Status

_ORACLE_ROWS = 1500  # above this an oracle is slow, and the conditions for an optimum go first
_LEAST_DIGITS = 2  # conditions that rounding blurs beyond this vouch for nothing


@dataclass(frozen=True)
class Certificate:
    """True if the model passed. With several classes, it is that of the worst machine."""

    passed: bool
    digits: float  # of f; or of the conditions for an optimum, if fewer or there is no oracle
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
    judges.require_digits(digits)
    small = np.size(y) <= _ORACLE_ROWS
    found = [_certificate(each, digits, small) for each in machines(model, X, y, sample_weight)]
    return min(found, key=lambda certificate: (certificate.passed, certificate.digits))


def _certificate(machine: Machine, digits: float | None, small: bool) -> Certificate:
    problem, beta = machine.problem, machine.dual_coef
    required = digits or judges.DEFAULT_DIGITS[problem.kind]
    points = Case("", "", problem).points
    values = machine.f(points)
    if not is_finite(values) or (beta is not None and not is_finite(beta)):
        return Certificate(False, 0.0, required, f"{machine.label}f is NaN or has overflowed.")

    conditions, residuals = _conditions(machine, points, values, required)
    plainly_met = conditions is not None and (conditions.digits or 0) >= required
    accuracy, error = None, None
    if machine.has_oracle and (small or not (problem.is_svm or plainly_met)):
        accuracy, error = _against_oracle(problem, points, values, required)
    if accuracy and not problem.is_svm:  # f is the measure; α is only a means to it
        conditions = None
    blurred = not conditions or (conditions.required or 0) < min(required, _LEAST_DIGITS)
    if blurred and not (accuracy or plainly_met):
        raise InputError(
            f"cannot certify this model: the problem is too ill conditioned at {problem.n:,} rows; "
            "scale the features, or certify a fit to a few hundred rows"
        )

    verdicts = [verdict for verdict in (accuracy, conditions) if verdict]
    worst = min(verdicts, key=lambda v: (v.status is Status.PASSED, v.digits or 0))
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


def _conditions(
    machine: Machine, points: Floats, values: Floats, required: float
) -> tuple[Verdict | None, duality.Residuals | None]:
    """Those for an optimum, which the dual coefficients must meet."""
    problem, beta = machine.problem, machine.dual_coef
    if beta is None:
        return None, None
    if problem.is_svm:
        free_intercept = machine.null_space == "constant"
        fit = beta, machine.intercept, points, values
        return duality.assess(problem, *fit, required, free_intercept)
    fitted = machine.f(problem.x)
    return stationarity.assess(problem, beta, machine.null_space, fitted, required), None


def _against_oracle(
    problem: Problem, points: Floats, values: Floats, required: float
) -> tuple[Verdict | None, float | None]:
    """The verdict and the error, or neither if the oracle has no answer."""
    try:
        verdict = judges.compare(problem, points, values, required)
        return verdict, judges.error_of(problem, judges.optimum_of(problem), points, values)
    except OutOfReach:
        return None, None
    finally:
        judges.optimum_of.cache_clear()  # it would keep the user's data alive
