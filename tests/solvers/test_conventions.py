"""What all estimators but the SVMs owe to scikit-learn and to their callers."""

import pickle

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import kernelproof_solvers as solvers

X = np.random.default_rng(0).random((60, 1))
Y = (np.sin(9 * X[:, 0]) > 0).astype(int)
MODELS = ["SmoothingSpline", "SplineLogistic", "KernelRidge", "KernelLogistic"]


def failed_checks(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert len(results) > 40
    return {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


@pytest.mark.parametrize(
    "estimator",
    [
        solvers.KernelRidge(),
        solvers.KernelRidge("poly", degree=2, lam=0.1, null_space="constant"),
        solvers.KernelLogistic(),
        solvers.PiecewisePolynomialBasis(),
        solvers.TruncatedPowerBasis(),
        solvers.BSplineBasis(),
        solvers.NaturalCubicBasis(),
    ],
    ids=repr,
)
def test_estimator_checks(estimator):
    assert failed_checks(estimator) == {}


def test_estimator_checks_with_a_precomputed_kernel():
    """These two round or shift the matrix until it is no kernel, and the fit says so."""
    indefinite = {"check_estimators_dtypes", "check_positive_only_tag_during_fit"}
    assert set(failed_checks(solvers.KernelRidge("precomputed"))) <= indefinite


@pytest.mark.parametrize("name", ["SmoothingSpline", "SplineLogistic"])
def test_estimator_checks_on_the_first_feature(monkeypatch, name):
    """The checks bring several features. Without its guard, a spline fits the first of them."""
    kind = getattr(solvers, name)
    monkeypatch.setattr(f"{kind.__module__}.as_one_feature", lambda X: X)
    for check, error in failed_checks(kind(lam=1.0)).items():
        needs_all_features = check in ("check_regressors_train", "check_classifiers_train")
        has_no_optimum = "classes are separated" in f"{error} {error.__cause__}"
        assert needs_all_features or has_no_optimum, (check, error)


@pytest.mark.parametrize("name", MODELS)
def test_grid_search_and_pickling(name):
    search = GridSearchCV(getattr(solvers, name)(), {"lam": [1e6, 1e-4]}, cv=3).fit(X, Y)
    assert search.best_params_ == {"lam": 1e-4}
    assert (pickle.loads(pickle.dumps(search)).predict(X) == search.predict(X)).all()


@pytest.mark.parametrize("name", MODELS)
def test_weights_may_be_as_large_and_as_small_as_floating_point_allows(name):
    def fit(lam, w):
        model = getattr(solvers, name)(lam=lam)
        model.set_params(**{"gamma": 9.0} if "Kernel" in name else {}).fit(X, Y, w)
        return getattr(model, "decision_function", model.predict)(X)

    w = np.arange(60) % 2
    assert fit(1e305, 1e307 * w) == pytest.approx(fit(0.01, w), abs=1e-9)
    assert fit(0.01, w + 5e-324) == pytest.approx(fit(0.01, w), abs=1e-9)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": X * np.nan}, "X contains NaN"),
        ({"y": Y + np.inf}, "y contains infinity"),
        ({"y": Y[1:]}, "X has 60 and y has 59"),
        ({"sample_weight": Y - 1.0}, "negative in row"),
        ({"sample_weight": 0 * Y}, "weight is zero"),
        ({"sample_weight": Y * np.nan}, "sample_weight contains NaN"),
    ],
)
def test_bad_input_is_named(name, change, message):
    with pytest.raises(ValueError, match=message):
        getattr(solvers, name)().fit(**{"X": X, "y": Y} | change)
