"""Kernel ridge and kernel logistic regression. Each call fits, then predicts at held-out rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from .harness import OURS, SHARED_DATA, Missing, Row, relative_error

HELD_OUT = 200
CANDIDATES = np.logspace(-3, 2, 20)


@dataclass(frozen=True)
class Sample:
    X: np.ndarray
    y: np.ndarray
    new_X: np.ndarray
    new_y: np.ndarray
    gamma: float
    lam: float


def sample(source, n, lam):
    """`source` is a number of generated features, or "letter"."""
    random, rows = np.random.default_rng(n), n + HELD_OUT
    if source == "letter":
        if not (path := SHARED_DATA / "letter.csv.gz").exists():
            raise Missing("needs letter.csv.gz in ../shared/data")
        table = np.loadtxt(path, str, delimiter=",", skiprows=1, max_rows=rows, quotechar='"')
        X, y = table[:, 1:].astype(float), np.where(table[:, 0] < "N", 1.0, -1.0)
        X = (X - X.mean(axis=0)) / X.std(axis=0)
    else:
        X = random.normal(size=(rows, source))
        y = np.sin(2 * X.sum(axis=1) / source**0.5) + random.normal(0, 0.3, rows)
    return Sample(X[:n], y[:n], X[n:], y[n:], 1 / X.shape[1], lam)


def ours(d, **parameters):
    from kernelproof_solvers import KernelRidge

    model = KernelRidge(gamma=d.gamma, lam=d.lam).set_params(**parameters)
    return lambda: model.fit(d.X, d.y).predict(d.new_X)


def sklearn(d):
    from sklearn.kernel_ridge import KernelRidge

    return lambda: KernelRidge(d.lam, kernel="rbf", gamma=d.gamma).fit(d.X, d.y).predict(d.new_X)


def himalaya(d):
    """Its quickest solver for one target, run to ten digits."""
    from himalaya.kernel_ridge import KernelRidge

    model = KernelRidge(
        d.lam,
        "rbf",
        {"gamma": d.gamma},
        solver="conjugate_gradient",
        solver_params={"tol": 1e-10, "max_iter": 10_000},
    )
    return lambda: model.fit(d.X, d.y).predict(d.new_X)


def grid_search(d):
    from sklearn.kernel_ridge import KernelRidge
    from sklearn.model_selection import GridSearchCV

    model = GridSearchCV(KernelRidge(kernel="rbf", gamma=d.gamma), {"alpha": CANDIDATES})
    return lambda: model.fit(d.X, d.y).predict(d.new_X)


def himalaya_search(d):
    from himalaya.kernel_ridge import KernelRidgeCV

    model = KernelRidgeCV(CANDIDATES, "rbf", {"gamma": d.gamma})
    return lambda: model.fit(d.X, d.y).predict(d.new_X)


def our_logistic(d):
    from kernelproof_solvers import KernelLogistic

    model = KernelLogistic(gamma=d.gamma, lam=d.lam)
    return lambda: model.fit(d.X, d.y > 0).decision_function(d.new_X)


def nystroem_logistic(d):
    """With every row as a component, this is the same problem."""
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    features = Nystroem(gamma=d.gamma, n_components=len(d.X))
    model = make_pipeline(features, LogisticRegression(C=1 / d.lam, max_iter=10_000))
    return lambda: model.fit(d.X, d.y > 0).decision_function(d.new_X)


def against_oracle(d, kind="kernel-ridge"):
    from kernelproof.audit import oracles
    from kernelproof.audit.problems import Problem

    y = d.y if kind == "kernel-ridge" else np.where(d.y > 0, 1, -1)
    return relative_error(
        oracles.solve(Problem.of(kind, d.X, y, gamma=d.gamma, lam=d.lam))(d.new_X)
    )


def held_out(d):
    return lambda values: float(np.sqrt(np.mean((values - d.new_y) ** 2)))


def given_lam(source, n, lam, speedup, most_error=1e-10):
    peers = {"scikit-learn": sklearn, "himalaya": himalaya}
    return Row(
        f"ridge.{source if source == 'letter' else f'p{source}'}.{n}.lam{lam:g}",
        partial(sample, source, n, lam),
        {OURS: ours, **{name: peers[name] for name in speedup}},
        against_oracle if n <= 2000 else "scikit-learn",  # Past the oracle's reach.
        "relative error" if n <= 2000 else "from scikit-learn",
        speedup,
        most_error,
        most_bytes="scikit-learn" if n >= 1000 else None,
    )


def chosen_lam(n, criterion):
    peers = {"GridSearchCV": grid_search, "himalaya": himalaya_search}
    return Row(
        f"ridge.choose.{criterion}.{n}",
        partial(sample, 10, n, 1.0),
        {OURS: partial(ours, lam=CANDIDATES, criterion=criterion), **peers},
        held_out,
        "held-out RMS",
        {"GridSearchCV": 10, "himalaya": 2},
    )


def logistic(n):
    return Row(
        f"kernel.logistic.{n}",
        partial(sample, 10, n, 0.1),
        {OURS: our_logistic, "scikit-learn Nystroem": nystroem_logistic},
        partial(against_oracle, kind="kernel-logistic"),
        speedup=2,
        most_error=1e-9,
    )


LARGE = {"scikit-learn": 3, "himalaya": 2}
ROWS = [
    *(given_lam(10, n, 0.1, dict.fromkeys(LARGE, 1)) for n in (100, 1000)),
    given_lam(10, 2000, 0.1, LARGE),
    given_lam(200, 4000, 1.0, LARGE),
    given_lam(784, 3000, 0.1, LARGE),
    given_lam("letter", 6000, 0.1, LARGE),
    given_lam("letter", 15000, 0.1, LARGE),
    # Too ill-conditioned for single precision, and for conjugate gradients.
    given_lam(10, 5000, 1e-5, {"scikit-learn": 1.5}, most_error=1e-8),
    chosen_lam(2000, "gcv"),
    chosen_lam(1000, "loo"),
    logistic(300),
    logistic(1500),
]
