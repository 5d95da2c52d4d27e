import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from flint import arb, arb_mat, ctx
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import rbf_kernel

from kernelproof_solvers import AccuracyError, KernelRidge, SmoothingSpline
from kernelproof_solvers.rkhs import dual, precise

CASES = sorted((Path(__file__).parents[2] / "data" / "cases").glob("krr-*.json"))
KERNELS = ["linear", "poly", "rbf", "exponential", "min", "k0", "k1"]
NULL_SPACES = [None, "constant", "linear"]


def error(values, expected):
    return np.abs(np.subtract(values, expected)).max() / np.abs(expected).max()


def sample(n, p, seed=0):
    random = np.random.default_rng(seed)
    X = random.random((n, p))
    return X, np.sin(5 * X.sum(axis=1)) + random.normal(1, 0.2, n), random.uniform(0.5, 2, n)


def lines(model, X):
    size = {None: 0, "constant": 1, "linear": None}[model.null_space]
    return np.column_stack([np.ones(len(X)), X])[:, :size]


def exact(model, X, y, w, points):
    """The bordered dual system in ball arithmetic, which vouches for its own digits."""
    N = lines(model, X)
    with ctx.workprec(1500):
        K = model.kernel_.precise(X, X) + np.diag([arb(model.lam_) / v for v in w])
        system = arb_mat(np.block([[K, N], [N.T, np.zeros((N.shape[1],) * 2)]]).tolist())
        coef = system.solve(arb_mat(system.nrows(), 1, [*y, *[0] * N.shape[1]]))
        terms = np.hstack([model.kernel_.precise(points, X), lines(model, points)])
        values = (arb_mat(terms.tolist()) * coef).entries()
    assert max(float(v.rad()) for v in values) < 1e-20 * np.abs(y).max()
    return np.array(values, float)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_stored_cases(path):
    case = json.loads(path.read_text())
    names = {"kernel", "gamma", "degree", "coef0", "lam"} & set(case)
    X = np.array(case["x"])[:, None]
    model = KernelRidge(**{name: case[name] for name in names}).fit(X, case["y"])
    assert error(pickle.loads(pickle.dumps(model)).predict(X), case["expected"]["fitted"]) < 1e-9


@pytest.mark.parametrize("kernel", KERNELS)
@given(
    seed=st.integers(0, 2**32),
    n=st.integers(5, 20),
    p=st.integers(1, 3),
    scale=st.sampled_from([1, 1e-6, 1e6]),
    offset=st.sampled_from([0, 2000, 1.7e9]),
    spread=st.sampled_from([0, 8]),
    lam=st.integers(-20, 8).map(lambda k: 10.0**k),
    gamma=st.sampled_from([1, 1e-7, 100]),
    null_space=st.sampled_from(NULL_SPACES),
    tie=st.booleans(),
    y_unit=st.sampled_from([1, 1e-170, 1e170]),
)
def test_agrees_with_ball_arithmetic_whatever_the_scales(
    kernel, seed, n, p, scale, offset, spread, lam, gamma, null_space, tie, y_unit
):
    X, y, _ = sample(n + 5, p, seed)
    X[1] = X[1 - tie]
    X, y = scale * (X + offset), y_unit * y[:n]
    w = 10 ** np.random.default_rng(seed).uniform(-spread, spread, n)
    model = KernelRidge(kernel, gamma / scale**2, lam=lam, null_space=null_space).fit(X[:n], y, w)
    assert error(model.predict(X), exact(model, X[:n], y, w, X)) < 1e-7


@pytest.mark.parametrize("null_space", NULL_SPACES)
@pytest.mark.parametrize(
    ("n", "p", "lam", "route"),
    [
        (1600, 2, 1, "low rank"),
        (1600, 60, 4, "low rank"),
        (700, 60, 0.1, "float32"),
        (700, 8, 1e-6, "float64"),
    ],
)
def test_each_preconditioner(monkeypatch, n, p, lam, route, null_space):
    used, factor = ["low rank"], dual.Cholesky
    monkeypatch.setattr(
        dual, "Cholesky", lambda *args: used.append(args[-1].__name__) or factor(*args)
    )
    X, y, w = sample(n, p)
    model = KernelRidge(gamma=5 / p, lam=lam, null_space=null_space).fit(X, y, w)
    assert used[-1] == route
    alpha, N = model.dual_coef_, lines(model, X)
    fitted = rbf_kernel(X, gamma=5 / p) @ alpha + model.intercept_ + X @ model.slopes_
    rounding = 1e-11 + 1e-14 * np.linalg.norm(alpha)
    assert error(model.predict(X), fitted) < rounding
    assert error(fitted + lam * alpha / w, y) < rounding
    assert np.abs(alpha @ N).max(initial=0) < 1e-11 * np.abs(alpha).sum()


@pytest.mark.parametrize(
    ("kernel", "p", "offset", "lam", "null_space", "noisy"),
    [
        ("rbf", 2, 2000, 1e-10, "linear", True),
        ("rbf", 1, 0, 1e-12, None, False),
        ("exponential", 1, 0, 1e-14, None, True),
        ("min", 1, 1.7e9, 1e-2, None, True),
        ("k1", 1, 0, 1e-10, "linear", True),
        ("poly", 9, 30, 1, None, True),
    ],
)
def test_sums_that_cancel_are_taken_in_twice_double_precision(
    kernel, p, offset, lam, null_space, noisy
):
    X, y, w = sample(90, p)
    y = y if noisy else np.sin(5 * X[:, 0])
    X[1], points = X[0], offset + 1.4 * X[:20]
    model = KernelRidge(kernel, lam=lam, null_space=null_space).fit(X + offset, y, w)
    assert model._function.coef_low is not None
    assert error(model.predict(points), exact(model, X + offset, y, w, points)) < 1e-8


@pytest.mark.parametrize(("seed", "n", "p", "lam"), [(686140, 6, 2, 100), (159450, 5, 3, 1e7)])
def test_lines_that_only_the_lightest_rows_determine(seed, n, p, lam):
    X, y, _ = sample(n + 5, p, seed)
    w = 10 ** np.random.default_rng(seed).uniform(-8, 8, n)
    model = KernelRidge("rbf", 1e-7, lam=lam, null_space="linear").fit(X[:n], y[:n], w)
    assert error(model.predict(X), exact(model, X[:n], y[:n], w, X)) < 1e-9


@pytest.mark.parametrize("lam", [1e-13, 1e-3, math.inf])
def test_k1_with_lines_is_the_smoothing_spline(lam):
    X, y, w = sample(40, 1)
    points = np.linspace(0, 2, 50)[:, None]
    model = KernelRidge("k1", lam=lam, null_space="linear").fit(X, y, w)
    assert error(model.predict(points), SmoothingSpline(lam).fit(X, y, w).predict(points)) < 1e-8


@pytest.mark.parametrize("offset", [0, 2000])
@pytest.mark.parametrize("criterion", ["gcv", "loo"])
def test_k1_with_lines_chooses_the_splines_lam(criterion, offset):
    X, y, w = sample(60, 1)
    X += offset
    model = KernelRidge("k1", lam=None, null_space="linear", criterion=criterion).fit(X, y, w)
    spline = SmoothingSpline(criterion=criterion).fit(X, y, w)
    found = model.lam_, model.df_, model.score_
    assert found == pytest.approx((spline.lam_, spline.df_, spline.score_), rel=1e-6)


@pytest.mark.parametrize("null_space", NULL_SPACES)
@pytest.mark.parametrize(
    ("kernel", "p", "offset", "lam"),
    [
        ("rbf", 2, 0, 0.01),
        ("rbf", 1, 0, 1e-16),
        ("poly", 2, 0, 0.01),
        ("poly", 1, 1e6, 1),
        ("linear", 1, 0, 1),
    ],
)
def test_scores_match_their_definitions(kernel, p, offset, lam, null_space):
    n = 14
    X, y, w = sample(n, p)
    X += offset
    model = KernelRidge(kernel, 1.0, lam=lam, null_space=null_space)
    smoother = np.array([model.fit(X, e, w).predict(X) for e in np.eye(n)]).T
    gcv = n * (w @ (y - smoother @ y) ** 2) / (n - smoother.trace()) ** 2
    left_out = [model.fit(X, y, w * (1 - e)).predict(X) @ e for e in np.eye(n)]
    for criterion, score in ("gcv", gcv), ("loo", w @ (y - left_out) ** 2 / n):
        model.set_params(lam=[lam], criterion=criterion).fit(X, y, w)
        assert (model.score_, model.df_) == pytest.approx((score, smoother.trace()), rel=1e-7)


@given(
    st.integers(0, 999),
    st.sampled_from(KERNELS),
    st.sampled_from(NULL_SPACES),
    st.sampled_from(["gcv", "loo"]),
    st.sampled_from([0, 2000]),
)
def test_the_search_beats_a_grid(seed, kernel, null_space, criterion, offset):
    X, y, w = sample(20, 2, seed)
    X += offset
    model = KernelRidge(kernel, lam=None, null_space=null_space, criterion=criterion)
    best = model.fit(X, y, w).score_
    for lam in np.logspace(-6, 4, 6):
        model.set_params(lam=[lam]).fit(X, y, w)
        assert model.df_ > 0.8 * 20 or model.score_ >= best * (1 - 1e-6)


def test_the_best_candidate_is_chosen_and_fitted():
    X, y, _ = sample(50, 1)
    model = KernelRidge(lam=[1e-8, 0.02, 1e3]).fit(X, y)
    assert model.lam_ == 0.02
    assert error(model.predict(X), KernelRidge(lam=0.02).fit(X, y).predict(X)) == 0


def test_tiny_candidates_that_cannot_win_need_no_high_precision(monkeypatch):
    monkeypatch.setattr(precise, "MOST_WORK", 0)
    X, y, _ = sample(450, 3)
    grid = np.logspace(2, -16, 19)
    for criterion in "gcv", "loo":
        model = KernelRidge(lam=grid, criterion=criterion).fit(X, y)
        assert model.lam_ == KernelRidge(lam=grid[:9], criterion=criterion).fit(X, y).lam_


@pytest.mark.parametrize(
    ("kernel", "null_space"), [("linear", "constant"), ("min", "constant"), ("k1", "linear")]
)
def test_offsets_that_the_null_space_absorbs_need_no_high_precision(
    monkeypatch, kernel, null_space
):
    monkeypatch.setattr(precise, "MOST_WORK", 0)
    X, y, w = sample(30, 2)
    points, X = 1.7e9 + np.vstack([3 * X - 1, np.full(2, -1.7e9)]), 1.7e9 + X
    model = KernelRidge(kernel, lam=0.01, null_space=null_space).fit(X, y, w)
    expected = exact(model, X, y, w, points)
    assert error(model.predict(points[:-1]), expected[:-1]) < 1e-11
    assert model.intercept_ == pytest.approx(expected[-1], rel=1e-10)


def test_callable_and_precomputed_kernels():
    X, y, w = sample(30, 2)
    w[3] = 0
    expected = KernelRidge(gamma=0.5, lam=0.01).fit(X, y, w).predict(X + 0.1)
    assert error(KernelRidge(rbf_kernel, lam=0.01).fit(X, y, w).predict(X + 0.1), expected) < 1e-12
    model = KernelRidge("precomputed", lam=0.01).fit(rbf_kernel(X), y, w)
    assert error(model.predict(rbf_kernel(X + 0.1, X)), expected) < 1e-12


def test_a_null_space_ignores_constant_and_repeated_features():
    X, y, _ = sample(20, 1)
    padded = np.hstack([X, 0 * X + 3, X])
    expected = KernelRidge(gamma=2, null_space="linear").fit(X, y).predict(X)
    model = KernelRidge(gamma=1, null_space="linear").fit(padded, y)
    assert error(model.predict(padded), expected) < 1e-12


@pytest.mark.parametrize("lam", [1, 1e-20, None])
@pytest.mark.parametrize("null_space", NULL_SPACES)
@pytest.mark.parametrize("kernel", KERNELS)
def test_degenerate_data(kernel, null_space, lam):
    model = KernelRidge(kernel, lam=lam, null_space=null_space)
    X, y, _ = sample(6, 2)
    assert not model.fit(X, 0 * y).predict(X).any()
    fitted = model.fit(0 * X, y).predict(0 * X)
    assert np.ptp(fitted) == 0
    assert null_space is None or fitted[0] == pytest.approx(y.mean())


def test_unreachable_accuracy_is_an_error(monkeypatch):
    X, y, _ = sample(40, 1)
    with pytest.raises(AccuracyError, match="rounding of its entries"):
        KernelRidge("precomputed", lam=1e-14).fit(rbf_kernel(X), y)
    with pytest.raises(AccuracyError, match="not positive semidefinite"):
        KernelRidge("precomputed").fit(-rbf_kernel(X), y)
    monkeypatch.setattr(precise, "MOST_WORK", 1e5)
    with pytest.raises(AccuracyError, match="would take too long"):
        KernelRidge(lam=1e-14).fit(X, y)


def test_a_problem_too_large_for_memory_is_refused():
    X = np.linspace(0, 1, 1_000_000)[:, None]
    with pytest.raises(ValueError, match="too large for memory"):
        KernelRidge(gamma=1).fit(X, X[:, 0])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"lam": 0}, "lam must be a positive"),
        ({"lam": [1, -1]}, "lam must be a positive"),
        ({"lam": []}, "empty"),
        ({"null_space": "cubic"}, "null_space must be"),
        ({"kernel": "poly", "gamma": 1e200}, "overflows"),
        ({"kernel": "precomputed", "null_space": "linear"}, "needs features"),
    ],
)
def test_errors_name_their_cause(parameters, message):
    with pytest.raises(ValueError, match=message):
        KernelRidge(**parameters).fit(np.eye(3), [1, 2, 3])
