"""The solver's routes, judged by stored answers and by a gap that is recomputed here."""

import json
import pickle
import tracemalloc
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from kernelproof_solvers import SVC, SVR, AccuracyError
from kernelproof_solvers.svm import extended

CASES = sorted((Path(__file__).parents[2] / "data" / "cases").glob("sv*.json"))
MATRICES = {
    "linear": lambda A, B: A @ B.T,
    "poly": lambda A, B: (0.5 * A @ B.T + 1) ** 3,
    "rbf": lambda A, B: np.exp(-0.5 * cdist(A, B, "sqeuclidean")),
    "exponential": lambda A, B: np.exp(-0.5 * cdist(A, B)),
    "min": lambda A, B: np.minimum(A[:, None], B).sum(axis=2),
}
seeds = st.integers(0, 2**16)


def sample(kind, n, p=2, seed=0):
    random = np.random.default_rng(seed)
    X = 3 * random.random((n, p))
    y = np.sin(2 * X[:, 0]) + X[:, -1] - 1.5 + random.normal(0, 0.4, n)
    return X, (np.where(y > np.median(y), 1, -1) if kind is SVC else y)


def values(model, X):
    return model.decision_function(X) if isinstance(model, SVC) else model.predict(X)


def error(found, expected):
    return np.abs(found - expected).max() / np.abs(expected).max()


def true_gap(model, X, y, weights=1.0):
    beta, support = model.dual_coef_[0], model.support_
    bounds = model.C * np.broadcast_to(weights, len(y))
    assert (np.abs(beta) <= bounds[support] * (1 + 1e-15)).all()
    assert abs(beta.sum()) <= 1e-13 * np.abs(beta).sum() or not model.fit_intercept
    f = MATRICES[model.kernel](X, X[support]) @ beta
    residual, epsilon = y - f - model.intercept_[0], getattr(model, "epsilon", 0)
    rounding = 1e-8 + np.finfo(float).eps * np.abs(beta).sum()
    assert np.allclose(values(model, X), y - residual, 0, rounding)
    if isinstance(model, SVC):
        assert (beta * y[support] > 0).all()
    loss = y * residual if isinstance(model, SVC) else np.abs(residual) - epsilon
    primal = beta @ f[support] / 2 + bounds @ loss.clip(min=0)
    dual = beta @ y[support] - epsilon * np.abs(beta).sum() - beta @ f[support] / 2
    return (primal - dual) / primal if primal else 0.0


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_hard_cases(path):
    case = json.loads(path.read_text())
    X = np.reshape(case["x"], (len(case["y"]), -1))
    parameters = {key: case[key] for key in ("kernel", "gamma", "C", "epsilon") if key in case}
    model = {"svc": SVC, "svr": SVR}[case["problem"]](**parameters)
    model = pickle.loads(pickle.dumps(model.fit(X, case["y"], case.get("weights"))))
    assert error(values(model, X), np.array(case["expected"]["fitted"])) < 1e-9
    assert model.intercept_[0] == pytest.approx(case["expected"]["intercept"], rel=1e-8)
    assert (X[model.support_] == model.support_vectors_).all()


@pytest.mark.parametrize("kind", [SVC, SVR])
@pytest.mark.parametrize("kernel", MATRICES)
@given(seed=seeds, n=st.integers(2, 60), power=st.integers(-3, 2), intercept=st.booleans())
def test_small_fits_close_the_gap(kind, kernel, seed, n, power, intercept):
    X, y = sample(kind, n, seed=seed)
    weights = np.random.default_rng(seed).uniform(0.1, 3, n)
    model = kind(kernel, 0.5, 3, 1, 10.0**power, fit_intercept=intercept, tol=1e-9)
    assert abs(true_gap(model.fit(X, y, weights), X, y, weights)) < 2e-9


@pytest.mark.parametrize("kind", [SVC, SVR])
@pytest.mark.parametrize(
    ("kernel", "p", "options"),
    [
        ("rbf", 2, {"C": 100}),
        ("rbf", 8, {}),
        ("rbf", 8, {"tol": 1e-10, "fit_intercept": False}),
        ("rbf", 50, {"C": 10}),
        ("rbf", 250, {"C": 10}),
        ("rbf", 320, {}),
        ("rbf", 3, {"cache_size": 0.5}),
        ("poly", 3, {"C": 10}),
        ("linear", 5, {"C": 100, "tol": 1e-10}),
        ("min", 1, {}),
    ],
)
def test_large_fits_reach_and_report_their_gap(kind, kernel, p, options):
    X, y = sample(kind, 2100, p)
    X = X / (p**0.5 if p > 12 else 1)
    model = kind(kernel, 0.5, 3, 1, **options).fit(X, y)
    assert -1e-12 < true_gap(model, X, y) <= model.gap_ + 1e-12
    assert model.gap_ <= model.tol


@pytest.mark.parametrize("kind", [SVC, SVR])
@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
@pytest.mark.parametrize("n", [390, 900])
def test_middling_fits_are_exact(kind, kernel, n):
    X, y = sample(kind, n, 3)
    assert abs(true_gap(kind(kernel, 0.5, 3, 1, C=3).fit(X, y), X, y)) < 1e-9


@pytest.mark.parametrize("kind", [SVC, SVR])
@given(
    seed=seeds, kernel=st.sampled_from(["linear", "rbf", "poly", "k1"]), power=st.integers(-9, 6)
)
def test_a_weight_is_a_count_of_rows(kind, seed, kernel, power):
    X, y = sample(kind, 16, seed=seed)
    counts = np.random.default_rng(seed).integers(0, 4, 16)
    counts[[y.argmin(), y.argmax()]] = 1
    weighted = kind(kernel, C=2.0**power).fit(X, y, counts)
    repeated = kind(kernel, C=2.0**power).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert error(values(weighted, X), values(repeated, X)) < 1e-7
    assert counts[weighted.support_].all()


@pytest.mark.parametrize("kind", [SVC, SVR])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "exponential", "min", "k0"])
@given(seed=seeds, offset=st.sampled_from([2000, 2**31]))
def test_an_offset_changes_nothing(kind, kernel, seed, offset):
    X, y = sample(kind, 25, seed=seed)
    X = np.round(X * 64) / 64  # So that adding the offset is exact.
    plain, moved = (kind(kernel, C=10).fit(X + shift, y) for shift in (0, offset))
    assert error(values(moved, X + offset), values(plain, X)) < 1e-8


@given(seed=seeds, power=st.integers(-40, 40))
def test_regression_follows_the_units_of_y(seed, power):
    X, y = sample(SVR, 25, seed=seed)
    y, unit = np.round(y * 64) / 64, 2.0**power
    scaled = SVR(C=unit, epsilon=0.1 * unit).fit(X, (y + 1024) * unit).predict(X)
    assert error(scaled / unit - 1024, SVR().fit(X, y).predict(X)) < 1e-8


def test_a_tiny_function_keeps_its_digits():
    X, y = sample(SVC, 40)
    f = MATRICES["rbf"](X, X) @ y
    midpoint = -(f[y > 0].max() + f[y < 0].min()) / 2
    model = SVC(gamma=0.5, C=1e-18).fit(X, y)
    assert error(model.decision_function(X), 1e-18 * (f + midpoint)) < 1e-12


@pytest.mark.parametrize("offset", [2000, 1_700_000_000])
def test_a_polynomial_of_years_or_timestamps_interpolates_exactly(offset):
    x = offset + np.array([0, 1, 3, 7])
    model = SVR("poly", 1, 3, 1, C=1e80, epsilon=0).fit(x[:, None], [1, -1, 2, 0])
    expected = sum(
        y * np.prod([Fraction(int(offset + 5 - z), int(point - z)) for z in x if z != point])
        for point, y in zip(x, [1, -1, 2, 0], strict=True)
    )
    assert model.predict([[offset + 5]])[0] == pytest.approx(float(expected), rel=1e-13)


@pytest.mark.parametrize(("offset", "step"), [(2000, 10), (1.7e9, 100)])
def test_many_rows_of_years_or_timestamps_take_few_rounds(offset, step, monkeypatch):
    monkeypatch.setattr(extended, "_WORK", 4e5)
    X, y = sample(SVR, 1000, 1)
    # So large a kernel leaves the cubic unpenalised, as a huge C does on the plain rows.
    found = SVR("poly", 1e3, 3, 1e20).fit(offset + step * X, y).predict(offset + step * X)
    assert error(found, SVR("poly", 1, 3, 1, C=1e9).fit(X, y).predict(X)) < 1e-6


def test_a_large_c_on_separable_rows_still_closes_the_gap():
    X, _ = sample(SVC, 2100)
    y = np.where(np.sin(2 * X[:, 0]) + X[:, 1] > 1.5, 1, -1)
    model = SVC(gamma=0.5, C=1e12).fit(X + 0.1 * np.outer(y, [0, 1]), y)
    assert true_gap(model, X + 0.1 * np.outer(y, [0, 1]), y) <= 1e-6


@pytest.mark.parametrize("kind", [SVC, SVR])
def test_weights_of_many_sizes_need_no_more_digits(kind, monkeypatch):
    monkeypatch.setattr(extended, "_WORK", 0)
    X, y = sample(kind, 2100, 3)
    weights = 10 ** np.random.default_rng(0).uniform(-6, 7, len(y))
    assert true_gap(kind(gamma=0.5).fit(X, y, weights), X, y, weights) <= 1e-6


def test_a_problem_past_the_limit_says_why(monkeypatch):
    monkeypatch.setattr(extended, "_WORK", 100)
    with pytest.raises(AccuracyError, match="lower C"):
        SVC(gamma=1e-9, C=1e12).fit(*sample(SVC, 40))


@pytest.mark.parametrize(("kernel", "p"), [("linear", 5), ("rbf", 6)])
def test_memory_stays_far_below_the_kernel_matrix(kernel, p):
    X, y = sample(SVC, 4000, p)
    model = SVC(kernel, C=10, cache_size=1000 if kernel == "linear" else 2).fit(X, y)
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (8 if kernel == "linear" else 2) * 2**20 + 4 * X.nbytes + 500 * len(X)
