import _thread
import threading
from concurrent.futures import CancelledError
from itertools import combinations

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq, linprog
from sklearn import svm
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernelproof_solvers import SVC, SVR
from kernelproof_solvers.svm.gram import Gram

IRIS = load_iris(return_X_y=True)


def overlapping(seed=0, n=40):
    y = np.resize([1, -1], n)
    return np.random.default_rng(seed).normal(size=(n, 2)) + 0.5 * y[:, None], y


def slack(model, X, y):
    return (1 - y * model.decision_function(X)).clip(min=0).sum()


def least_slack(X, y):
    constraints = np.hstack([-y[:, None] * X, -y[:, None], -np.eye(len(y))])
    bounds = [(None, None)] * 3 + [(0, None)] * len(y)
    return linprog([0] * 3 + [1] * len(y), constraints, -np.ones(len(y)), bounds=bounds).fun


@parametrize_with_checks([SVC(), SVR(), SVC("linear", multiclass="ovr")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize("classes", [2, 4])
def test_attributes_are_laid_out_as_in_scikit_learn(kernel, classes):
    X, y = make_blobs(80, 5, centers=classes, center_box=(-1, 1), random_state=0)
    ours, theirs = SVC(kernel).fit(X, y), svm.SVC(kernel=kernel, tol=1e-9).fit(X, y)
    names = ["support_", "n_support_", "dual_coef_", "intercept_"] + ["coef_"] * (
        kernel == "linear"
    )
    for name in names:  # Their kernel values are in single precision.
        assert np.allclose(getattr(ours, name), getattr(theirs, name), 0, 1e-3), name
    for shape in ("ovr", "ovo"):
        ours.decision_function_shape = theirs.decision_function_shape = shape
        assert np.allclose(ours.decision_function(X), theirs.decision_function(X), 0, 1e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly", "exponential", "k1"])
@pytest.mark.parametrize("C", [1e-6, 1, 1e5])
def test_each_machine_is_the_fit_of_its_own_two_classes(kernel, C):
    X, y = IRIS[0][::2], IRIS[1][::2]
    weights = np.resize([1, 2, 0, 0.5], len(y))
    options = {"kernel": kernel, "gamma": 0.2, "C": C, "decision_function_shape": "ovo"}
    pairs = SVC(**options).fit(X, y, weights).decision_function(X)
    rest = SVC(**options, multiclass="ovr").fit(X, y, weights).decision_function(X)
    for k, (i, j) in enumerate(combinations(range(3), 2)):
        pair = SVC(**options).fit(X, y == i, weights * np.isin(y, [i, j]))
        assert np.allclose(pairs[:, k], pair.decision_function(X), 1e-7, 1e-8)
        alone = SVC(**options).fit(X, y == k, weights)
        assert np.allclose(rest[:, k], alone.decision_function(X), 1e-7, 1e-8)


def test_many_classes_with_many_features_share_one_kernel_matrix(monkeypatch):
    kept, keep = [], Gram.keep_matrix
    monkeypatch.setattr(Gram, "keep_matrix", lambda gram: kept.append(keep(gram)))
    X, y = make_blobs(1600, 100, centers=8, cluster_std=15, random_state=0)
    weights, options = np.resize([1, 2, 0], len(y)), {"gamma": 4e-5}
    model = SVC(**options, decision_function_shape="ovo").fit(X, y, weights)
    last = SVC(**options).fit(X, y == 6, weights * (y >= 6))
    assert len(kept) == 1
    assert np.allclose(model.decision_function(X)[:, -1], last.decision_function(X), 0, 1e-8)


def test_tied_votes_go_to_the_larger_decision_values():
    X, y = overlapping(n=60)[0], np.arange(60) % 3
    new = np.random.default_rng(0).normal(size=(3000, 2))
    model = SVC(C=10, decision_function_shape="ovo").fit(X, y)
    a, b, c = model.decision_function(new).T
    tied = (a * c > 0) & (a * b < 0)
    assert tied.any()
    assert (model.predict(new) == np.argmax([a + b, c - a, -b - c], axis=0))[tied].all()


@pytest.mark.parametrize("offset", [0, 1e6])
def test_labels_follow_the_decision_values_even_on_the_boundary(offset):
    X, y = overlapping()
    model = SVC(C=10).fit(X + offset, y)
    ends = X[[model.decision_function(X + offset).argmin(), model.predict(X + offset).argmax()]]

    def along(t):
        return offset + np.outer(1 - t, ends[0]) + np.outer(t, ends[1])

    root = brentq(lambda t: model.decision_function(along(t))[0], 0, 1)
    points = along(root + np.geomspace(1e-9, 1, 600) * np.resize([1, -1], 600))
    assert (model.predict(points) == np.sign(model.decision_function(points))).all()


def test_an_overflow_in_prediction_is_named():
    X, y = overlapping()
    with pytest.raises(ValueError, match="overflows"):
        SVC("poly").fit(X, y).predict(1e200 * X)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("size", "message"), [(1e300, "overflows"), (1e-300, "underflows")])
def test_extreme_products_of_c_and_the_weights_are_named(classes, size, message):
    with pytest.raises(ValueError, match=message):
        SVC(C=size).fit(overlapping()[0], np.arange(40) % classes, np.full(40, size))


@pytest.mark.parametrize("width", [1, 1e-9])
def test_the_maximal_margin_is_half_the_distance_between_the_classes(width):
    X = np.array([[0, width], [1, width], [0.5, -width], [0.3, -2], [0.2, 3]])
    model = SVC("linear", C=np.inf).fit(X, [1, 1, -1, -1, 1])
    assert model.margin_ == pytest.approx(width, rel=1e-9)
    assert np.allclose(model.coef_ * width, [[0, 1]], 0, 1e-9)
    assert sorted(model.support_) == [0, 1, 2]


def test_a_gaussian_kernel_separates_any_distinct_points():
    X, y = overlapping()
    margins = y * SVC(C=np.inf).fit(X, y).decision_function(X)
    assert margins.min() == pytest.approx(1, abs=1e-7)
    with pytest.raises(ValueError, match="same point"):
        SVC(C=np.inf).fit(np.vstack([X, X[:1]]), np.append(y, -y[0]))


@given(st.integers(0, 999), st.sampled_from(["linear", "rbf"]), st.floats(-1.5, 2), st.booleans())
def test_the_four_soft_margins_are_one(seed, kernel, power, intercept):
    X, y = overlapping(seed)
    options = {"kernel": kernel, "fit_intercept": intercept}
    by_c = SVC(**options, C=10**power).fit(X, y)
    budget = slack(by_c, X, y) * (1 + 1e-10)
    for form in ({"lam": 0.5 / by_c.C}, {"budget": budget}, {"radius": 1 / by_c.margin_}):
        model = SVC(**options, **form).fit(X, y)
        assert np.allclose(model.decision_function(X), by_c.decision_function(X), 0, 1e-5), form


def test_the_limits_of_the_budget_and_the_ball():
    X, y = overlapping()
    least = least_slack(X, y)
    assert slack(SVC("linear", radius=1e6).fit(X, y), X, y) == pytest.approx(least, rel=1e-9)
    with pytest.raises(ValueError, match=f"infeasible.*{str(least)[:6]}"):
        SVC("linear", budget=0.999 * least).fit(X, y)
    with pytest.raises(ValueError, match="unbounded"):
        SVC("linear", budget=len(y)).fit(X, y)
    with pytest.raises(ValueError, match="not separable"):
        SVC("linear", C=np.inf).fit(X, y)
    with pytest.raises(ValueError, match="Class 1 against 2: The classes are not separable"):
        SVC("linear", budget=0).fit(*IRIS)


@pytest.mark.parametrize("kind", [SVC, SVR])
def test_callable_and_precomputed_kernels_match_the_named_one(kind):
    (X, y), weights = IRIS, np.resize([1, 0, 2], 150)
    method = "decision_function" if kind is SVC else "predict"
    expected = getattr(kind(gamma=0.25).fit(X, y, weights), method)(X[::7])
    by_call = getattr(kind(rbf_kernel).fit(X, y, weights), method)(X[::7])
    given = getattr(kind("precomputed").fit(rbf_kernel(X), y, weights), method)
    assert np.allclose(by_call, expected, 0, 1e-8)
    assert np.allclose(given(rbf_kernel(X[::7], X)), expected, 0, 1e-8)
    scores = cross_val_score(kind("precomputed"), rbf_kernel(X), y)
    assert np.allclose(scores, cross_val_score(kind(gamma=0.25), X, y))


def test_class_weights_multiply_the_weights():
    X, y = overlapping(n=41)
    for class_weight, factor in [({1: 3, -1: 1}, 3), ("balanced", 20 / 21)]:
        C = 41 / 40 if class_weight == "balanced" else 1
        found = SVC(gamma=1, class_weight=class_weight).fit(X, y)
        expected = SVC(gamma=1, C=C).fit(X, y, np.where(y > 0, factor, 1))
        assert np.allclose(found.decision_function(X), expected.decision_function(X), 0, 1e-8)


def test_a_parallel_search_over_a_pipeline_with_named_columns_and_labels():
    X, y = pd.DataFrame(IRIS[0], columns=list("abcd")), np.array(["x", "y", "z"])[IRIS[1]]
    pipeline = make_pipeline(StandardScaler(), SVC())
    with joblib.parallel_config("threading"):
        search = GridSearchCV(pipeline, {"svc__C": [1e-3, 10]}, cv=3, n_jobs=2).fit(X, y)
    assert (search.predict(X) == y).mean() > 0.95


@pytest.mark.parametrize("classes", [2, 3])
def test_ctrl_c_stops_every_thread_within_a_round(classes, monkeypatch):
    rounds, block = [], Gram.block

    def interrupted(gram, *arguments):
        rounds.append(gram)
        if threading.current_thread() is threading.main_thread():
            _thread.interrupt_main()
        else:
            assert gram.abandoned.wait(60)
        return block(gram, *arguments)

    monkeypatch.setattr(Gram, "block", interrupted)
    with pytest.raises(KeyboardInterrupt):
        SVC().fit(overlapping(n=6000)[0], np.arange(6000) % classes)
    assert len(rounds) == len(set(rounds))
    with pytest.raises(CancelledError):
        rounds[-1].check_wanted()


def test_a_failed_fit_leaves_no_model():
    model = SVC("linear", C=np.inf)
    with pytest.raises(ValueError, match="separable"):
        model.fit(*overlapping())
    with pytest.raises(NotFittedError):
        model.predict([[0, 0]])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SVC(C=0), "C must be"),
        (SVC(C=2, lam=1), "only one of"),
        (SVC(budget=-1), "budget"),
        (SVC(multiclass="all"), "multiclass"),
        (SVC(class_weight={1: -1}), "class_weight"),
        (SVC("poly", coef0=-5), "not positive semidefinite"),
        (SVC("poly", gamma=1e200), "overflows"),
        (SVC(C=1e308), "overflows"),
        (SVR(C=np.inf), "C must be"),
        (SVR(epsilon=-1), "epsilon"),
        (SVR(tol=0), "tol"),
    ],
)
def test_bad_settings_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*overlapping())
