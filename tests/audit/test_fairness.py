"""Right solvers of other designs pass on well-conditioned inputs, and a refusal is no failure."""

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize
from scipy.special import expit

from kernelproof import audit
from kernelproof.audit import Solution, oracles
from kernelproof.results import Status

pytestmark = pytest.mark.usefixtures("inline")
WELL_CONDITIONED = ["ordinary", "beyond", "generated", "property", "unusual"]


def kernel(p, points):
    if p.kernel == "rbf":
        squares = (points**2).sum(1)[:, None] + (p.x**2).sum(1) - 2 * points @ p.x.T
        return np.exp(-p.gamma * squares)
    products = points @ p.x.T
    return products if p.kernel == "linear" else (p.gamma * products + p.coef0) ** p.degree


def dense_ridge(p):
    alpha = np.linalg.solve(
        p.weights[:, None] * kernel(p, p.x) + p.lam * np.eye(p.n), p.weights * p.y
    )
    return lambda x: kernel(p, x) @ alpha


def cubic_kernel_spline(p):
    def design(x):
        return np.c_[np.abs(x[:, None] - p.x) ** 3 / 12, np.ones(len(x)), x]

    top = p.weights[:, None] * design(p.x) + p.lam * np.eye(p.n, p.n + 2)
    bottom = np.c_[design(p.x)[:, -2:].T, np.zeros((2, 2))]
    coefficients = np.linalg.solve(np.r_[top, bottom], np.r_[p.weights * p.y, 0, 0])
    return lambda x: design(x) @ coefficients


def generic_qp(p):
    """SLSQP on the dual, with the intercept by brute force."""
    K, caps = kernel(p, p.x), p.C * p.weights
    Q = np.outer(p.y, p.y) * K
    alpha = minimize(
        lambda a: (a @ Q @ a / 2 - a.sum(), Q @ a - 1),
        np.zeros(p.n),
        jac=True,
        method="SLSQP",
        bounds=np.c_[0 * caps, caps],
        constraints=LinearConstraint(p.y, 0, 0),
        options={"ftol": 1e-12, "maxiter": 1000},
    ).x
    g = K @ (alpha * p.y)
    b = min(p.y - g, key=lambda b: caps @ np.maximum(0, 1 - p.y * (g + b)))
    return Solution(lambda x: kernel(p, x) @ (alpha * p.y) + b, alpha * p.y, b)


def quasi_newton_logistic(p):
    values, vectors = np.linalg.eigh(kernel(p, p.x))
    keep = values > 1e-12 * values.max()
    basis = vectors[:, keep] / np.sqrt(values[keep])
    features = np.c_[kernel(p, p.x) @ basis, np.ones(p.n)]

    def criterion(theta):
        margins, penalised = p.y * (features @ theta), np.r_[theta[:-1], 0]
        value = p.weights @ np.logaddexp(0, -margins) + p.lam * penalised @ penalised / 2
        return value, p.lam * penalised - features.T @ (p.weights * p.y * expit(-margins))

    theta = minimize(criterion, np.zeros(features.shape[1]), jac=True, method="BFGS").x
    return lambda x: kernel(p, x) @ basis @ theta[:-1] + theta[-1]


@pytest.mark.parametrize(
    ("solver", "kind"),
    [
        (dense_ridge, "kernel-ridge"),
        (cubic_kernel_spline, "smoothing-spline"),
        (generic_qp, "svc"),
        (quasi_newton_logistic, "kernel-logistic"),
        ("sklearn", "kernel-ridge"),
        ("sklearn", "svc"),
        ("sklearn", "svr"),
    ],
)
def test_a_right_solver_passes(solver, kind):
    only = WELL_CONDITIONED + ["dual.rbf", "dual.poly", "dual.weights"] * kind.startswith("sv")
    report = audit.run(solver, problem=kind, only=only)
    assert [(r.id, r.reason) for r in report.results if r.status is not Status.PASSED] == []


def declining(unwanted, error=ValueError):
    def fit(problem):
        if unwanted(problem):
            raise error("not supported")
        return oracles.solve(problem)

    return fit


@pytest.mark.parametrize(
    ("fit", "status"),
    [
        (declining(lambda p: p.peculiarity()), Status.REFUSED),
        (declining(lambda p: p.kernel != "rbf"), Status.REFUSED),
        (declining(lambda p: np.ptp(p.weights), NotImplementedError), Status.REFUSED),
        (declining(lambda p: np.ptp(p.weights)), Status.FAILED),
        (declining(lambda p: p.degree == 5), Status.FAILED),
        (declining(lambda p: p.kernel == "poly", NameError), Status.FAILED),
        (declining(lambda p: True, NotImplementedError), Status.FAILED),
    ],
)
def test_a_refusal_is_told_from_an_error(fit, status):
    report = audit.run(fit, problem="kernel-ridge", only=["ordinary", "unusual"], failures=None)
    assert min(report.counts(), key=list(Status).index) is status


@pytest.mark.parametrize(("shift", "status"), [(1, "passed"), (-1, "passed"), (1.01, "failed")])
def test_every_optimal_intercept_is_accepted(data, shift, status):
    def fit(problem):
        optimum = oracles.solve(problem)
        return lambda x: optimum(x) + shift * optimum.leeway

    report = audit.run(fit, cases=data / "cases/svc-no-free-vectors.json")
    assert report.results[0].status == status


def test_a_hard_case_allows_for_its_conditioning():
    def rounds_x_once(problem):
        return oracles.solve(problem.replace(x=np.nextafter(problem.x, np.inf)))

    options = {"problem": "smoothing-spline", "digits": 12, "only": "hard.offset.1e9"}
    (result,) = audit.run(rounds_x_once, **options).results
    assert result.status is Status.PASSED
    assert 5 < result.required_digits <= result.digits < 12
