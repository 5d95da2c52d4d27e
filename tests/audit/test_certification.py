import numpy as np
import pandas as pd
import pytest
from sklearn import kernel_ridge, svm
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kernelproof_solvers as ours
from kernelproof.audit import certification, certify, inputs
from kernelproof.audit.oracles import arithmetic
from kernelproof.errors import InputError

CLASSES, CURVE = inputs.sample("svc", 50), inputs.sample("svr", 50)
POSITIVE = CURVE.replace(x=np.abs(CURVE.x))
MATRIX = CLASSES.replace(x=rbf_kernel(CLASSES.x))
LINE, ODDS = inputs.sample("smoothing-spline", 50), inputs.sample("spline-logistic", 50)


@pytest.mark.parametrize(
    ("model", "data", "digits"),
    [
        (svm.SVC(class_weight="balanced"), CLASSES, 2.5),
        (svm.SVR(kernel="poly", degree=2, coef0=1), CURVE, 2.5),
        (kernel_ridge.KernelRidge(kernel="polynomial"), CURVE, 10),
        (ours.SVC(lam=0.1, class_weight="balanced"), CLASSES, 6),
        (ours.SVC(C=np.inf, gamma=5), CLASSES, 6),
        (ours.SVR(), CURVE, 6),
        (ours.KernelRidge(lam=None), CURVE, 10),
        (ours.KernelLogistic(), CLASSES, 10),
        (ours.SmoothingSpline(df=5), LINE, 10),
        (ours.SplineLogistic(lam=1e-3), ODDS, 10),
        (ours.SVC(fit_intercept=False), CLASSES, 6),
        (ours.KernelLogistic("exponential"), CLASSES, 10),
        (ours.KernelLogistic(lambda a, b: (a @ b.T + 1) ** 2), CLASSES, 10),
        (ours.KernelRidge("k0"), CURVE, 10),
        (ours.KernelRidge("min", null_space="constant"), POSITIVE, 10),
        (ours.KernelRidge("k1", null_space="linear"), POSITIVE, 10),
        (svm.SVC(kernel="precomputed"), MATRIX, 2.5),
        (kernel_ridge.KernelRidge(kernel="laplacian"), CURVE, 10),
        (kernel_ridge.KernelRidge(kernel="chi2", gamma=0.5), POSITIVE, 10),
        (kernel_ridge.KernelRidge(kernel=np.dot), CURVE, 10),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_model_passes_on_its_own_data_alone(model, data, digits):
    y = np.where(data.y > 0, "yes", "no") if data.classifies else data.y
    weights = inputs.weights(50)
    model.fit(data.x, y, sample_weight=weights)
    found = certify(model, data.x, y, weights)
    assert found
    assert found.digits >= digits
    assert not certify(model, 1.1 * data.x, y, weights)


@pytest.mark.parametrize("model", [svm.SVC(), ours.SVC(), ours.SVC(multiclass="ovr")], ids=repr)
def test_several_classes_behind_a_pipeline_and_a_search(model):
    X, y = load_iris(return_X_y=True, as_frame=True)
    X, y = X[::3], y[::3]
    search = GridSearchCV(make_pipeline(StandardScaler(), model), {"svc__C": [2]}, cv=2).fit(X, y)
    assert certify(search, X, y)
    search.best_estimator_[-1].intercept_[2] += 0.1
    assert not certify(search, X, y)


def test_unscaled_features_are_within_reach():
    X, y = load_breast_cancer(return_X_y=True)
    assert certify(kernel_ridge.KernelRidge(alpha=10).fit(X, y), X, y).digits > 5


def test_the_gap_alone_vouches_for_a_large_svm(monkeypatch):
    monkeypatch.setattr(certification, "_ORACLE_ROWS", 10)
    X = pd.DataFrame(CLASSES.x, columns=["a", "b"])
    loose, tight = (certify(svm.SVC(tol=t).fit(X, CLASSES.y), X, CLASSES.y) for t in (0.5, 1e-6))
    assert (loose.passed, tight.passed, tight.error) == (False, True, None)
    assert tight.gap < 1e-6 < 1e-3 < loose.gap
    assert str(loose).startswith("Failed")


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (ours.KernelRidge(), CURVE),
        (ours.KernelRidge(null_space="constant"), CURVE),
        (ours.KernelLogistic(), CLASSES),
    ],
)
def test_beyond_the_oracle_s_size_the_conditions_vouch(monkeypatch, model, data):
    monkeypatch.setattr(arithmetic, "EXTENDED_ROWS", 10)
    monkeypatch.setattr(arithmetic, "_LONG_WORK", 10)
    weights = inputs.weights(50) * (np.arange(50) % 7 > 0)
    found = certify(model.fit(data.x, data.y, weights), data.x, data.y, weights)
    assert (found.passed, found.error) == (True, None)
    assert found.digits > 10
    assert not certify(model, data.x, data.y, 1.001 * weights)


def test_an_intercept_that_was_left_out_is_noticed():
    model = ours.KernelRidge().fit(CURVE.x, CURVE.y)
    assert not certify(model.set_params(null_space="constant"), CURVE.x, CURVE.y)


def test_conditions_that_rounding_swamps_give_no_verdict(monkeypatch):
    monkeypatch.setattr(arithmetic, "EXTENDED_ROWS", 10)
    years = 2000 + 5 * CURVE.x[:, :1]
    with pytest.raises(InputError, match="too ill conditioned"):
        certify(ours.KernelRidge("poly", gamma=1).fit(years, CURVE.y), years, CURVE.y)


def test_each_target_has_its_own_penalty():
    y = np.c_[CURVE.y, CURVE.y**2]
    model = kernel_ridge.KernelRidge(alpha=[1, 0.1], kernel="rbf").fit(CURVE.x, y)
    assert certify(model, CURVE.x, y)
    assert certify(model.set_params(alpha=1), CURVE.x, y).reason.startswith("Target 1: f is off")


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (Ridge(), "cannot certify a Ridge"),
        (svm.SVR(), "not fitted"),
        (svm.SVR(kernel="sigmoid").fit(CURVE.x, CURVE.y), "not known to be definite"),
        (svm.SVR(kernel="poly", coef0=-1).fit(CURVE.x, CURVE.y), "coef0"),
        (svm.SVR(kernel=lambda a, b: np.tanh(a @ b.T)).fit(CURVE.x, CURVE.y), "not positive"),
        (kernel_ridge.KernelRidge().fit(CURVE.x[:9], CURVE.y[:9]), "fitted to 9"),
        (svm.SVR().fit(CURVE.x[:, :1], CURVE.y), "features"),
    ],
)
def test_what_cannot_be_certified_says_why(model, cause):
    with pytest.raises(ValueError, match=cause) as raised:
        certify(model, CURVE.x, CURVE.y)
    assert cause == "features" or raised.type is InputError
