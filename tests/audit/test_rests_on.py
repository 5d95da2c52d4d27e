"""The oracles agree with the formulas that the theory proves, evaluated by the core."""

import numpy as np
import pytest
from hypothesis import given, settings

from kernelproof.audit import checks, inputs, oracles, strategies
from kernelproof.audit.problems import KINDS
from kernelproof.core.evaluate import evaluate, floats
from kernelproof.crosscheck.run import EXPERIMENTS
from kernelproof.theory import catalogue, kkt, logistic, natural, rkhs, smoothing, svr


def value(term, values):
    return np.squeeze(floats(evaluate(term, values, precision=256)))


def roughness(x):
    return value(natural.roughness, {natural.h: np.diff(x).tolist(), natural.m: len(x) - 2})


def gaussian(problem):
    return np.exp(-problem.gamma * ((problem.x[:, None] - problem.x) ** 2).sum(axis=2))


def interpolator(problem):
    """Takes the values of f, and a final zero, to its coefficients and its intercept."""
    ones = np.ones((problem.n, 1))
    return np.linalg.inv(np.block([[gaussian(problem), ones], [ones.T, 0]]))


@pytest.mark.parametrize("kind", KINDS)
def test_every_check_names_claims_that_exist(kind):
    for check in checks.standard(kind, None, 1, True):
        assert check.rests_on
        assert set(check.rests_on) <= {*catalogue.entries(), *EXPERIMENTS}


@settings(max_examples=8)
@given(strategies.problems("smoothing-spline", max_rows=10, peculiar=False))
def test_the_spline_is_the_reinsch_form(problem):
    problem = problem.replace(weights=np.ones(problem.n))
    values = {smoothing.Omega: roughness(problem.x), smoothing.lam: problem.lam}
    smoother = value(smoothing.reinsch(smoothing.Omega), values)
    # K is rounded to doubles, and λK has entries up to 1e6.
    np.testing.assert_allclose(oracles.solve(problem)(problem.x), smoother @ problem.y, atol=1e-8)


def test_kernel_ridge_is_the_closed_form():
    problem = inputs.sample("kernel-ridge", 12)
    values = {rkhs.K: gaussian(problem), rkhs.y: problem.y, rkhs.lam: problem.lam}
    fitted = gaussian(problem) @ value(rkhs.ridge_coefficients, values)
    np.testing.assert_allclose(oracles.solve(problem)(problem.x), fitted, atol=1e-14)


@pytest.mark.parametrize("kind", ["svc", "svr"])
def test_the_svm_closes_the_derived_gap(kind):
    problem = inputs.sample(kind, 12, gamma=2.0)
    *alpha, b = interpolator(problem) @ np.r_[oracles.solve(problem)(problem.x), 0]
    eta = np.array(alpha) / problem.C
    values = {kkt.K: gaussian(problem), kkt.y: problem.y, kkt.lam: 0.5 / problem.C}
    values |= {kkt.alpha: np.array(alpha), kkt.b: float(b), kkt.eta: eta * problem.y}
    values |= {svr.up: eta.clip(0), svr.down: (-eta).clip(0), svr.epsilon: problem.epsilon}
    page = kkt if kind == "svc" else svr
    assert np.abs(eta).max() <= 1 + 1e-12
    assert kind == "svr" or (eta * problem.y).min() >= -1e-12
    assert value(page.primal, values) == pytest.approx(value(page.dual(), values), rel=1e-11)


@pytest.mark.parametrize("kind", ["spline-logistic", "kernel-logistic"])
def test_a_newton_step_leaves_the_logistic_fit_alone(kind):
    problem = inputs.sample(kind, 12, gamma=2.0, lam=0.01)
    penalty = roughness(problem.x) if problem.is_spline else interpolator(problem)[:-1, :-1]
    f = oracles.solve(problem)(problem.x)
    values = {smoothing.N: np.eye(12), smoothing.Omega: penalty, smoothing.theta: f}
    values |= {smoothing.y: (problem.y + 1) / 2, smoothing.lam: problem.lam}
    np.testing.assert_allclose(value(logistic.newton_step(), values), f, atol=1e-11)
