import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from kernelproof.audit import oracles
from kernelproof.audit.problems import Problem
from kernelproof_solvers import SplineLogistic


def classes(n, seed=0):
    random = np.random.default_rng(seed)
    x = random.random(n)
    return x, np.where(random.logistic(size=n) < 3 * np.sin(7 * x), 1, -1)


@given(
    seed=st.integers(0, 2**32),
    n=st.integers(4, 30),
    scale=st.sampled_from([1e-9, 1, 3600]),
    offset=st.sampled_from([0, 1e6]),
    spread=st.sampled_from([0, 4]),
    smoothing=st.integers(-9, 9),
    digits=st.sampled_from([1, 9]),
)
def test_agrees_with_the_oracle(seed, n, scale, offset, spread, smoothing, digits):
    x, y = classes(n, seed)
    x = scale * (x.round(digits) + offset)
    w, lam = 10 ** np.random.default_rng(seed).uniform(-spread, spread, n), scale**3 * 10**smoothing
    problem = Problem("spline-logistic", x, y, w, lam)
    assume(not problem.fault())
    expected = oracles.solve(problem)(x)
    values = SplineLogistic(lam).fit(x, y, w).decision_function(x)
    assert np.abs(values - expected).max() <= 1e-10 * np.abs(expected).max() + 1e-13


def test_infinite_lam_is_linear_logistic_regression():
    x, y = classes(200)
    labels = np.where(y > 0, "yes", "no")
    model = SplineLogistic(math.inf).fit(x, labels)
    linear = LogisticRegression(C=math.inf, solver="newton-cholesky", tol=1e-14)
    linear.fit(x[:, None], labels)
    assert_allclose(model.predict_proba(x), linear.predict_proba(x[:, None]), rtol=1e-10)
    assert (model.predict(x) == linear.predict(x[:, None])).all()
    assert model.df_ == pytest.approx(2)


@pytest.mark.parametrize("far", [1e4, 1e10])
def test_a_far_outlier_on_the_right_side_changes_nothing(far):
    x, y = classes(80)
    model = SplineLogistic(0.01).fit(x, y)
    side = np.sign(model.decision_function([far]))
    with_outlier = SplineLogistic(0.01).fit(np.append(x, far), np.append(y, side))
    assert_allclose(with_outlier.decision_function(x), model.decision_function(x), atol=1e-9)


def test_a_weight_is_a_repeat_count():
    x, y = classes(40)
    counts = np.arange(40) % 4
    repeated = SplineLogistic(1e-3).fit(x.repeat(counts), y.repeat(counts))
    weighted = SplineLogistic(1e-3).fit(x, y, counts)
    assert_allclose(weighted.decision_function(x), repeated.decision_function(x), atol=1e-12)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([1, 2, 3, 4], [0, 0, 1, 1], "separated at x = 2"),
        ([1, 2, 2, 4], [1, 1, 0, 0], "separated at x = 2"),
        ([1, 2, 3, 4], [0, 1, 2, 0], "3 classes"),
        ([1, 2, 3, 4], [1, 1, 1, 1], "one class"),
    ],
)
def test_errors_name_their_cause(x, y, message):
    with pytest.raises(ValueError, match=message):
        SplineLogistic().fit(x, y)
