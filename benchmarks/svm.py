"""Support vector machines, with default tolerances. Every fit is judged by a gap computed here."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from .harness import OURS, SHARED_DATA, Missing, Row, relative_error

PEER_CACHE = 4000  # Megabytes.


@dataclass(frozen=True)
class Task:
    X: np.ndarray
    y: np.ndarray
    parameters: dict

    @property
    def is_regression(self):
        return self.y.dtype == float

    def kernel(self, A, B):
        from sklearn.metrics.pairwise import pairwise_kernels

        given = {"gamma": 1 / (self.X.shape[1] * self.X.var()), "coef0": 0, **self.parameters}
        return pairwise_kernels(A, B, given.get("kernel", "rbf"), filter_params=True, **given)

    def sums(self, X, centres, coef):
        blocks = np.array_split(X, 1 + len(X) // 200)
        return np.concatenate([self.kernel(block, centres) @ coef for block in blocks])


def table(name, label_column):
    if not (path := SHARED_DATA / f"{name}.csv.gz").exists():
        raise Missing(f"needs {path.name} in ../shared/data")
    cells = np.loadtxt(path, str, delimiter=",", skiprows=1, quotechar='"')
    codes = np.unique(cells[:, label_column], return_inverse=True)[1]
    return np.delete(cells, label_column, axis=1).astype(float), codes


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def spam():
    X, y = table("spam", -1)
    return standardised(np.log(X + 0.1)), y


def zip_digits(classes):
    X, y = table("zip_train", 0)
    return X, y % classes


def letter(classes):
    X, y = table("letter", 0)
    return standardised(X), y * classes // 26


def gaussians(n, p, distance):
    random = np.random.default_rng(n)
    y = random.integers(2, size=n)
    return random.normal(size=(n, p)) + distance * (2 * y[:, None] - 1), y


def generated(name, n, **options):
    from sklearn import datasets

    return getattr(datasets, f"make_{name}")(n, random_state=0, **options)


def digits(n):
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True)
    return X[:n], y[:n]


def task(source, parameters):
    X, y = source()
    return Task(np.ascontiguousarray(X), y, parameters)


def estimator(library, d):
    if library == OURS:
        import kernelproof_solvers as svm
    elif library == "intelex":
        from sklearnex import svm
    else:
        from sklearn import svm
    cache = {} if library == OURS else {"cache_size": PEER_CACHE}
    return (svm.SVR if d.is_regression else svm.SVC)(**d.parameters, **cache)


def fit(library, d):
    model = estimator(library, d)

    def call():
        model.fit(d.X, d.y)
        return model.support_, np.array(model.dual_coef_), np.array(model.intercept_)

    return call


def predict(library, d):
    model = estimator(library, d).fit(d.X, d.y)
    return lambda: model.predict(d.X)


def duality_gap(d):
    """The largest relative gap of a fit's machines, from its coefficients alone."""
    C, epsilon = d.parameters.get("C", 1), 0.1 if d.is_regression else 0

    def gap(X, y, centres, targets, beta, b):
        errors = y - d.sums(X, centres, beta) - b
        loss = np.abs(errors) - epsilon if d.is_regression else y * errors
        squared_norm = beta @ d.sums(centres, centres, beta)
        primal = squared_norm / 2 + C * loss.clip(min=0).sum()
        return 1 - (beta @ targets - epsilon * np.abs(beta).sum() - squared_norm / 2) / primal

    def judge(result):
        support, coef, intercepts = result
        if len(coef) == 1:
            y = d.y if d.is_regression else 2 * d.y - 1
            return abs(gap(d.X, y, d.X[support], y[support], coef[0], intercepts[0]))
        gaps = []
        for (i, j), b in zip(combinations(range(len(coef) + 1), 2), intercepts, strict=True):
            y = 1 * (d.y == i) - (d.y == j)
            beta = coef[j - 1] * (y[support] > 0) + coef[i] * (y[support] < 0)
            used = support[beta != 0]
            gaps.append(gap(d.X[y != 0], y[y != 0], d.X[used], y[used], beta[beta != 0], b))
        return max(gaps)

    return judge


def training_error(d):
    return relative_error(d.y) if d.is_regression else lambda labels: float(np.mean(labels != d.y))


def fit_row(name, source, speedup=2, most_bytes=None, **parameters):
    """A row with a limit on memory has no peers."""
    peers = () if most_bytes else ("scikit-learn", "intelex")
    contenders = {library: partial(fit, library) for library in (OURS, *peers)}
    data = partial(task, source, parameters)
    return Row(name, data, contenders, duality_gap, "duality gap", speedup, 1e-6, None, most_bytes)


def predict_row(name, source, **parameters):
    contenders = {library: partial(predict, library) for library in (OURS, "intelex")}
    data = partial(task, source, parameters)
    return Row(f"predict.{name}", data, contenders, training_error, "training error", 1)


blobs = partial(generated, "blobs", n_features=8)
moons = partial(generated, "moons", noise=0.25)
friedman = partial(generated, "friedman1", noise=1)
ROWS = [
    fit_row("svc.spam", spam, C=10),
    fit_row("svc.spam.linear", spam, kernel="linear"),
    fit_row("svc.zip", partial(zip_digits, 2), C=10),
    fit_row("svc.zip.poly", partial(zip_digits, 2), kernel="poly", coef0=1),
    fit_row("svc.letter", partial(letter, 2), C=10),
    fit_row("svc.moons.4000", partial(moons, 4000)),
    fit_row("svc.separable.10000", partial(blobs, 10_000, centers=2)),
    fit_row("svc.wide.4000", partial(gaussians, 4000, 784, 0.05)),
    fit_row("svc.wide.8000", partial(gaussians, 8000, 200, 0.08), C=10),
    fit_row("svc.gaussians.20000", partial(gaussians, 20_000, 10, 0.3), C=10),
    fit_row("svc.gaussians.50000", partial(gaussians, 50_000, 10, 0.5)),
    fit_row("svc.memory.100000", partial(gaussians, 100_000, 10, 0.5), most_bytes=2e9),
    fit_row(
        "svc.memory.linear", partial(gaussians, 100_000, 20, 0.3), most_bytes=2e8, kernel="linear"
    ),
    fit_row("svc.multiclass.zip", partial(zip_digits, 10), C=10),
    fit_row("svc.multiclass.letter", partial(letter, 26), C=10),
    fit_row("svc.multiclass.letter.linear", partial(letter, 26), kernel="linear"),
    fit_row("svc.multiclass.blobs", partial(blobs, 5000, centers=10, cluster_std=3)),
    fit_row("svr.friedman.4000", partial(friedman, 4000)),
    fit_row("svr.friedman.10000", partial(friedman, 10_000), C=10),
    *(
        row
        for n in (100, 1000)
        for row in (
            fit_row(f"svc.small.moons.{n}", partial(moons, n), 1),
            fit_row(f"svc.small.linear.{n}", partial(gaussians, n, 10, 0.5), 1, kernel="linear"),
            fit_row(f"svc.small.wide.{n}", partial(gaussians, n, 80, 0.1), 1),
            fit_row(f"svc.small.digits.{n}", partial(digits, n), 1),
            fit_row(f"svr.small.friedman.{n}", partial(friedman, n), 1),
        )
    ),
    predict_row("spam", spam, C=10),
    predict_row("zip", partial(zip_digits, 2), C=10),
    predict_row("letter", partial(letter, 2), C=10),
    predict_row("multiclass.zip", partial(zip_digits, 10), C=10),
    predict_row("friedman", partial(friedman, 4000)),
]
