"""Smoothing splines, spline logistic regression and the bases. Each call fits and evaluates."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from .harness import OURS, Row, relative_error
from .rscript import in_r


@dataclass(frozen=True)
class Sample:
    x: np.ndarray
    y: np.ndarray
    truth: np.ndarray
    lam: float
    w: np.ndarray | None = None


def sample(n, shape="sorted"):
    """A noisy wave, and a λ that gives about ten degrees of freedom."""
    random = np.random.default_rng(n)
    t, w = random.random(n), None
    if shape == "hard":  # Clustered over six orders of magnitude, weighted, and offset.
        centres, widths = random.random(30), 10 ** random.uniform(-7, -1, 30)
        cluster = random.integers(30, size=n)
        t, w = centres[cluster] + widths[cluster] * t, 10 ** random.uniform(-4, 4, n)
    if shape == "tied":
        t = t.round(3)
    if shape == "sorted":
        t.sort()
    truth = np.sin(9 * t) + t
    y = truth + random.normal(0, 0.3, n)
    if shape == "hard":
        return Sample(1.7e9 + 1e6 * t, y, truth, 2e-6 * w.sum() * 1e18, w)
    return Sample(t, y, truth, 2e-6 * n)


def classes(n):
    random = np.random.default_rng(n)
    x = random.random(n)
    truth = 2 * np.sin(9 * x)
    return Sample(x, (random.logistic(size=n) < truth).astype(int), truth, 1e-7 * n)


def ours(d, **parameters):
    from kernelproof_solvers import SmoothingSpline

    return lambda: SmoothingSpline(**(parameters or {"lam": d.lam})).fit(d.x, d.y, d.w).predict(d.x)


def in_order(fit):
    """For a peer that needs sorted x. Sorting is timed only if the data need it."""

    def contender(d):
        if (np.diff(d.x) > 0).all():
            return lambda: fit(d.x, d.y, d.lam)

        def call():
            order, values = np.argsort(d.x), np.empty(len(d.x))
            values[order] = fit(d.x[order], d.y[order], d.lam)
            return values

        return call

    return contender


@in_order
def csaps(x, y, lam):
    from csaps import csaps

    return csaps(x, y, x, smooth=1 / (1 + lam))


@in_order
def scipy(x, y, lam):
    from scipy.interpolate import make_smoothing_spline

    return make_smoothing_spline(x, y, lam=lam)(x)


def r_spline(d, given=False):
    lam = f", lambda = {d.lam / np.ptp(d.x) ** 3}" if given else ""
    code = f"predict(smooth.spline(x, y, all.knots = TRUE, keep.data = FALSE{lam}), x)$y"
    return in_r("stats", code, d.x, d.y)


def our_logistic(d):
    from kernelproof_solvers import SplineLogistic

    return lambda: SplineLogistic(d.lam).fit(d.x, d.y).decision_function(d.x)


def mgcv(d, call):
    """With our λ, which spares it the search, and its default of ten knots."""
    model = f'y ~ s(x, bs = "cr", sp = {d.lam}), binomial, control = list(scalePenalty = FALSE)'
    return in_r("mgcv", f"{call.format(model)}$linear.predictors", d.x, d.y)


def pygam(d):
    from pygam import LogisticGAM
    from scipy.special import logit

    return lambda: logit(LogisticGAM().fit(d.x, d.y).predict_proba(d.x))


def our_basis(X, name, **parameters):
    import kernelproof_solvers

    return lambda: getattr(kernelproof_solvers, name)(**parameters).fit_transform(X).shape


def spline_transformer(X, **parameters):
    from sklearn.preprocessing import SplineTransformer

    return lambda: SplineTransformer(knots="quantile", **parameters).fit_transform(X).shape


def against_oracle(d):
    from kernelproof.audit import oracles
    from kernelproof.audit.problems import Problem

    optimum = oracles.solve(Problem.of("smoothing-spline", d.x, d.y, d.w, lam=d.lam))
    step = 1 + len(d.x) // 50_000
    error = relative_error(optimum(d.x[::step]))
    return lambda values: error(values[::step])


def against_truth(d):
    return lambda values: float(np.sqrt(np.mean((values - d.truth) ** 2)))


def given_lam(n, shape, speedup=5, **peers):
    return Row(
        f"spline.lam.{shape}.{n}",
        partial(sample, n, shape),
        {OURS: ours, **peers},
        against_oracle,
        speedup=speedup,
        most_error=1e-12,
        most_bytes=max(200 * n, 2e6),
    )


def chosen_lam(n, shape, speedup=5):
    return Row(
        f"spline.gcv.{shape}.{n}",
        partial(sample, n, shape),
        {OURS: partial(ours, criterion="gcv"), "R smooth.spline": r_spline},
        against_truth,
        "RMS from the truth",
        speedup,
        most_bytes=max(200 * n, 2e6),
    )


def logistic(n, speedup):
    peers = {
        "mgcv gam": partial(mgcv, call="gam({})"),
        "mgcv bam": partial(mgcv, call="bam({}, discrete = TRUE, nthreads = 2)"),
        "pyGAM": pygam,
    }
    contenders = {OURS: our_logistic, **peers}
    name = f"spline.logistic.{n}"
    return Row(name, partial(classes, n), contenders, against_truth, "RMS from the truth", speedup)


def basis(name, degree, speedup=2):
    """scikit-learn has only B-splines, so it stands beside each basis of the same degree."""
    contenders = {
        OURS: partial(our_basis, name=name, knots=10),
        "scikit-learn": partial(spline_transformer, n_knots=12, degree=degree),
    }
    data = partial(np.random.default_rng(0).normal, size=(100_000, 4))
    return Row(f"basis.{name}", data, contenders, speedup=speedup)


R_GIVEN = {"R smooth.spline": partial(r_spline, given=True)}
ROWS = [
    *(given_lam(n, "sorted", 1, csaps=csaps, SciPy=scipy, **R_GIVEN) for n in (100, 1000)),
    *(given_lam(n, "sorted", csaps=csaps, SciPy=scipy) for n in (10**4, 10**5)),
    given_lam(10**6, "sorted", csaps=csaps),  # SciPy is ten times slower than csaps.
    *(given_lam(n, "shuffled", csaps=csaps) for n in (10**4, 10**5)),
    given_lam(10**6, "hard"),  # The peers refuse ties.
    *(chosen_lam(n, "sorted", 1) for n in (100, 1000)),
    *(chosen_lam(n, "sorted") for n in (10**4, 10**5, 10**6)),
    chosen_lam(10**5, "shuffled"),
    chosen_lam(10**6, "tied"),
    Row(
        "spline.gcv.shuffled.10000000",
        partial(sample, 10**7, "shuffled"),
        {OURS: partial(ours, criterion="gcv")},
        against_truth,
        "RMS from the truth",
        most_bytes=200 * 10**7,
    ),
    logistic(300, 1),
    logistic(10**5, 2),
    basis("PiecewisePolynomialBasis", 0),
    basis("TruncatedPowerBasis", 3),
    basis("BSplineBasis", 3, speedup=1),  # Both spend their time in the same SciPy routine.
    basis("NaturalCubicBasis", 3),
]
