"""Each bug is planted in a solver that passes everything, and the default audit must find it."""

from contextlib import closing

import numpy as np
import pytest

from kernelproof import audit
from kernelproof.audit import Solution, oracles
from kernelproof.audit.adapters.kernelproof import fit as ours
from kernelproof.audit.auditor import Auditor, Options, as_solver, plan
from kernelproof.audit.inputs import penalised
from kernelproof.audit.oracles.gcv import Curve
from kernelproof.audit.problems import KINDS
from kernelproof.results import Status

SPLINE, RIDGE, SVC, SVR, SPLINE_LOGISTIC, KERNEL_LOGISTIC = KINDS


def right(p):
    return Solution.of(ours(p), p).predict


def before(**changes):
    """A bug in what is fitted: each attribute is replaced by a function of the problem."""
    return lambda p: right(p.replace(**{name: change(p) for name, change in changes.items()}))


def after(change):
    """A bug in prediction, given f, the points and the problem."""
    return lambda p: lambda x: change(right(p), x, p)


def rows(choose):
    return lambda p: right(p.rows(choose(p)))


def dual(change):
    def fit(p):
        good = Solution.of(ours(p), p)
        return Solution(good.predict, *change(good.dual_coef, good.intercept, p))

    return fit


def choosing(choose):
    return lambda p: right(p if p.lam is not None else p.replace(lam=choose(p)))


def single(x):
    return x.astype(np.float32).astype(float)


def standardised(p):
    mean, sd = p.x.mean(axis=0), p.x.std(axis=0) + 1e-12
    f = right(p.replace(x=(p.x - mean) / sd))
    return lambda x: f((x - mean) / sd)


def ties_averaged_without_their_weight(p):
    x, index = np.unique(p.x, return_inverse=True)
    total, count = np.bincount(index, p.weights), np.bincount(index)
    y = np.bincount(index, p.weights * p.y) / np.where(total > 0, total, 1)
    return right(p.replace(x=x, y=y, weights=total / count))


def sorts_x_and_y_but_not_weights(p):
    return right(p.rows(np.argsort(p.x, kind="stable")).replace(weights=p.weights))


def centres_y(p):
    f = right(p.replace(y=p.y - p.y.mean()))
    return lambda x: f(x) + p.y.mean()


def mirrors_when_the_first_label_is_positive(p):
    return lambda x: -p.y[0] * right(p)(x)


def intercept_from_all_support_vectors(p):
    model = ours(p)
    shift = np.mean((p.y - model.decision_function(p.x))[model.support_])
    return lambda x: model.decision_function(x) + shift


def first_local_minimum(p):
    curve, lam = Curve(p), np.ptp(p.x) ** 3 * 1e-2
    while curve.score(lam / 1.05) < curve.score(lam):
        lam /= 1.05
    return lam


def fails_on_odd_sizes(p):
    p.y.reshape(-1, 2)
    return right(p)


def keeps_its_first_lam():
    seen = []
    return lambda p: (seen.append(p.lam), right(p.replace(lam=seen[0])))[1]


def loses_a_value_among_ties(p):
    return lambda x: right(p)(x)[: len(x) - (p.peculiarity() == "tied x")]


def offsets_df_in_gcv(p):
    curve = Curve(p)

    def score(lam):
        rss, df = curve.exact(lam)
        return rss / (p.n - df + 1) ** 2

    return min(curve.best_lam() * 1.2 ** np.arange(-3, 4), key=score)


def prunes_small_coefficients(p):
    model = ours(p)
    kept = np.abs(model.dual_coef_).max() > 1e-5
    return lambda x: model.decision_function(x) if kept else np.full(len(x), model.intercept_[0])


def balanced(p):
    return p.weights * p.n / (2 * np.where(p.y > 0, (p.y > 0).sum(), (p.y < 0).sum()))


# The problem, the bug, and what the explanation must say if it is a simple mistake.
BUGS = {
    "lam off by 0.1%": (SPLINE, before(lam=lambda p: p.lam * 1.001), "λ multiplied by 1.001"),
    "mean in place of sum": (SPLINE, before(lam=lambda p: p.lam * p.n), "λ multiplied by n."),
    "lam on the unit interval": (SPLINE, before(lam=lambda p: p.lam * np.ptp(p.x) ** 3), "range"),
    "weights squared": (SPLINE, before(weights=lambda p: p.weights**2), "are squared"),
    "weights rescaled": (SPLINE, before(weights=lambda p: p.weights / p.weights.mean()), "mean 1"),
    "weights not sorted": (SPLINE, sorts_x_and_y_but_not_weights, ""),
    "zero weights floored": (SPLINE, before(weights=lambda p: np.maximum(p.weights, 1e-3)), ""),
    "ties lose their weight": (SPLINE, ties_averaged_without_their_weight, ""),
    "ties dropped": (SPLINE, rows(lambda p: np.unique(p.x, return_index=True)[1]), ""),
    "last row dropped": (SPLINE, rows(lambda p: np.arange(p.n - 1)), ""),
    "x in single precision": (SPLINE, before(x=lambda p: single(p.x)), ""),
    "lam capped": (SPLINE, before(lam=lambda p: min(p.lam, 1e8)), ""),
    "lam floored": (SPLINE, before(lam=lambda p: max(p.lam, 1e-12)), ""),
    "large inputs thinned": (SPLINE, rows(lambda p: np.arange(0, p.n, 1 + p.n // 5000)), ""),
    "flat beyond the data": (
        SPLINE,
        after(lambda f, x, p: f(np.clip(x, p.x.min(), p.x.max()))),
        "held constant",
    ),
    "straight between knots": (
        SPLINE,
        after(lambda f, x, p: np.interp(x, np.sort(p.x), f(np.sort(p.x)))),
        "straight lines",
    ),
    "predictions sorted": (SPLINE, after(lambda f, x, p: f(np.sort(x))), ""),
    "rounded to 8 decimals": (SPLINE, after(lambda f, x, p: f(x).round(8)), ""),
    "state kept between fits": (SPLINE, keeps_its_first_lam(), ""),
    "error on odd sizes": (SPLINE, fails_on_odd_sizes, "ordinary input"),
    "a value lost among ties": (SPLINE, loses_a_value_among_ties, "malformed"),
    "complex values": (SPLINE, after(lambda f, x, p: f(x) + 1j), "complex"),
    "weights capped": (SPLINE, before(weights=lambda p: np.minimum(p.weights, 1e3)), ""),
    "large inputs unweighted": (SPLINE, before(weights=lambda p: p.weights ** (p.n < 1000)), ""),
    "lam lost in 1/(1 + lam)": (SPLINE, before(lam=lambda p: (1 + p.lam) - 1), "λ = 0"),
    "gcv with df off by one": (SPLINE, choosing(offsets_df_in_gcv), "GCV is least"),
    "gcv counts rows of weight zero": (
        SPLINE,
        choosing(lambda p: oracles.gcv.best_lam(p.replace(weights=p.weights + 1e-9))),
        "GCV is least",
    ),
    "gcv never gives the line": (
        SPLINE,
        choosing(lambda p: min(oracles.gcv.best_lam(p), np.ptp(p.x) ** 3 * p.weights.sum() / 1e3)),
        "least at λ = inf",
    ),
    "gcv stops at a local minimum": (SPLINE, choosing(first_local_minimum), "GCV is least"),
    "gcv without weights": (
        SPLINE,
        choosing(lambda p: oracles.gcv.best_lam(p.replace(weights=np.ones(p.n)))),
        "GCV is least",
    ),
    "ridge lam off by 0.1%": (RIDGE, before(lam=lambda p: p.lam * 0.999), "λ multiplied by 0.999"),
    "jitter on the diagonal": (RIDGE, before(lam=lambda p: p.lam + 1e-10), ""),
    "gamma halved": (RIDGE, before(gamma=lambda p: p.gamma / 2), "γ multiplied by 0.5"),
    "degree fixed at 3": (RIDGE, before(degree=lambda p: 3), "degree 3"),
    "degree capped at 4": (RIDGE, before(degree=lambda p: min(p.degree, 4)), "degree 4"),
    "coef0 = 0 taken as unset": (RIDGE, before(coef0=lambda p: p.coef0 or 1.0), "coef0 = 1"),
    "y centred": (RIDGE, centres_y, ""),
    "features standardised": (RIDGE, standardised, ""),
    "one point squeezed": (RIDGE, after(lambda f, x, p: f(x if len(x) > 1 else x[0])), "2D"),
    "features beyond 256 ignored": (
        RIDGE,
        before(x=lambda p: p.x * (np.arange(p.x.shape[1]) < 256)),
        "",
    ),
    "one value is NaN": (RIDGE, after(lambda f, x, p: np.r_[f(x)[:-1], np.nan]), "NaN"),
    "C off by 10%": (SVC, before(C=lambda p: p.C * 1.1), "C multiplied by 1.1"),
    "C off by 2%": (SVC, before(C=lambda p: p.C * 0.98), "C multiplied by 0.98"),
    "C capped": (SVC, before(C=lambda p: min(p.C, 1e4)), ""),
    "small coefficients pruned": (SVC, prunes_small_coefficients, "f is constant"),
    "weights ignored": (SVC, before(weights=lambda p: np.ones(p.n)), "are ignored"),
    "classes balanced": (SVC, before(weights=balanced), ""),
    "labels returned": (SVC, after(lambda f, x, p: np.sign(f(x))), "class labels"),
    "sign follows the first label": (SVC, mirrors_when_the_first_label_is_positive, "sign"),
    "intercept from every vector": (SVC, intercept_from_all_support_vectors, "intercept"),
    "unsigned dual coefficients": (SVC, dual(lambda c, b, p: (np.abs(c), b)), "constraints"),
    "intercept stored as rho": (SVC, dual(lambda c, b, p: (c, -b)), "differs"),
    "svr C off by 10%": (SVR, before(C=lambda p: p.C * 0.9), "C multiplied by 0.9"),
    "epsilon off by 10%": (SVR, before(epsilon=lambda p: p.epsilon * 1.1), "ε multiplied by 1.1"),
    "epsilon = 0 taken as unset": (SVR, before(epsilon=lambda p: p.epsilon or 0.1), ""),
    "roots of weights": (SVR, before(weights=lambda p: np.sqrt(p.weights)), "square roots"),
    "the half forgotten": (SPLINE_LOGISTIC, lambda p: right(penalised(p, 2)), "multiplied by 2."),
    "logistic lam off by 0.1%": (SPLINE_LOGISTIC, lambda p: right(penalised(p, 1.001)), "1.001"),
    "log odds clipped": (SPLINE_LOGISTIC, after(lambda f, x, p: np.clip(f(x), -10, 10)), ""),
    "kernel lam off by 0.1%": (KERNEL_LOGISTIC, lambda p: right(penalised(p, 1.001)), "1.001"),
    "probabilities returned": (
        KERNEL_LOGISTIC,
        after(lambda f, x, p: 1 / (1 + np.exp(-f(x)))),
        "probabilities",
    ),
    "intercept dropped": (
        KERNEL_LOGISTIC,
        after(lambda f, x, p: f(x) - f(x[:1] + 99)),
        "intercept",
    ),
}


@pytest.mark.parametrize("name", BUGS)
def test_a_planted_bug_is_found(inline, name):
    kind, bug, explanation = BUGS[name]
    gcv = name.startswith("gcv")
    options = Options(gcv=gcv, only=["gcv"] * gcv, failures=None)
    solver = as_solver(bug, options)
    with closing(Auditor(solver, options)) as auditor:
        results = map(auditor.run, plan([solver], kind, options)[0])
        failure = next((result for result in results if result.status is Status.FAILED), None)
    assert failure is not None
    assert explanation in failure.reason


@pytest.mark.parametrize("kind", KINDS)
def test_our_solvers_pass_everything(inline, kind):
    report = audit.run("kernelproof", problem=kind)
    assert [(r.id, r.reason) for r in report.results if r.status is not Status.PASSED] == []
    assert min(result.digits for result in report.results) >= 5
