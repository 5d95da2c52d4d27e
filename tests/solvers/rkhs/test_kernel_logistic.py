import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from kernelproof.audit import oracles
from kernelproof.audit.problems import Problem
from kernelproof_solvers import KernelLogistic


def classes(n, p, seed=0, noise=0.3):
    random = np.random.default_rng(seed)
    X = random.random((n, p))
    score = X.sum(axis=1) + random.normal(0, noise, n)
    return X, np.where(score > np.quantile(score, 0.4), 1, -1)


@given(
    seed=st.integers(0, 2**32),
    n=st.integers(4, 16),
    p=st.integers(1, 3),
    kernel=st.sampled_from(["rbf", "linear", "poly"]),
    offset=st.sampled_from([0, 2000]),
    noise=st.sampled_from([0, 0.5]),
    spread=st.sampled_from([0, 4]),
    lam=st.integers(-10, 4).map(lambda k: 10.0**k),
)
def test_agrees_with_the_oracle(seed, n, p, kernel, offset, noise, spread, lam):
    X, y = classes(n, p, seed, noise)
    X, w = X + offset, 10 ** np.random.default_rng(seed).uniform(-spread, spread, n)
    problem = Problem.of("kernel-logistic", X, y, w, lam=lam, kernel=kernel, coef0=1.0)
    expected = oracles.solve(problem)(X)
    values = KernelLogistic(**problem.parameters).fit(X, y, w).decision_function(X)
    assert np.abs(values - expected).max() <= 1e-7 * np.abs(expected).max() + 1e-14


def test_the_linear_kernel_gives_scikit_learns_logistic_regression():
    X, y = classes(100, 3)
    labels = np.where(y > 0, "b", "a")
    model = KernelLogistic("linear", lam=0.25).fit(X, labels)
    linear = LogisticRegression(C=4, solver="newton-cholesky", tol=1e-14).fit(X, labels)
    assert_allclose(model.predict_proba(X), linear.predict_proba(X), rtol=1e-10)
    assert (model.predict(X) == linear.predict(X)).all()
    assert model.intercept_ == pytest.approx(linear.intercept_[0])


@pytest.mark.parametrize("kernel", ["rbf", "exponential", "min", "k1"])
def test_the_gradient_vanishes_on_many_rows(kernel):
    X, y = classes(650, 3)
    model = KernelLogistic(kernel, lam=0.01).fit(X, y)
    assert_allclose(0.01 * model.dual_coef_, (y > 0) - model.predict_proba(X)[:, 1], atol=1e-10)
    assert abs(model.dual_coef_.sum()) < 1e-9
