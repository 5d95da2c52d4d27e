"""Experiments on support vector classifiers.

Where two forms of a problem are said to agree, our solver takes the penalty form, and SciPy's
general optimiser takes the other one as it is written.
"""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

import kernelproof_solvers as solvers
from kernelproof.audit.problems import Floats
from kernelproof.crosscheck import datasets
from kernelproof.crosscheck.experiment import (
    Finding,
    distance,
    experiment,
    generators,
    series,
)
from kernelproof.results import Figure, Panel, Series
from kernelproof.theory.page import MACHINES

# The general optimiser stops on the objective, which fixes a minimiser to half its digits.
OBJECTIVE = 1e-12
MINIMISER = 1e-5
EXACT_FIT = 1e-9  # two fits that our solver finishes by solving the same small linear system


def two_clouds(random: np.random.Generator, n: int) -> tuple[Floats, Floats]:
    y = np.where(np.arange(n) < 0.45 * n, 1.0, -1.0)
    return random.normal(size=(n, 2)) + 0.7 * y[:, None], y


def hinge(y: Floats, f: Floats) -> float:
    return float(np.maximum(1 - y * f, 0).sum())


def with_slack(
    design: Floats,
    y: Floats,
    objective: Callable[[Floats, Floats], Any],
    allowance: Callable[[Floats, Floats], Any],
) -> Floats:
    """Minimise `objective(b, slack)` where y·(design @ b) ≥ 1 − slack and `allowance` ≥ 0."""
    from scipy.optimize import minimize

    n, p = design.shape
    margins = np.hstack([y[:, None] * design, np.eye(n)])
    found = minimize(
        lambda z: objective(z[:p], z[p:]),
        np.r_[np.zeros(p), np.ones(n)],
        method="SLSQP",
        jac="cs",  # complex steps differentiate these polynomials exactly
        bounds=[(None, None)] * p + [(0, None)] * n,
        constraints=[
            {"type": "ineq", "fun": lambda z: margins @ z - 1, "jac": lambda z: margins},
            {"type": "ineq", "fun": lambda z: allowance(z[:p], z[p:])},
        ],
        options={"ftol": OBJECTIVE, "maxiter": 100},
    )
    return np.asarray(found.x[:p])


def within_budget(x: Floats, y: Floats, budget: float) -> Floats:
    """The β of the widest margin whose total slack is within the budget."""
    design = np.c_[x, np.ones(len(y))]

    def solve(unit: float) -> Floats:
        found = with_slack(
            design, y, lambda b, _: b[:-1] @ b[:-1] / unit, lambda _, e: budget - e.sum()
        )
        return found[:-1]

    rough = solve(1.0)
    return solve(float(rough @ rough))  # the optimiser's tolerance is absolute


def within_ball(features: Floats, y: Floats, radius: float) -> Floats:
    """The least hinge loss over a ball of coefficients, as its values at the data."""
    return features @ with_slack(features, y, lambda _, e: e.sum(), lambda b, _: radius**2 - b @ b)


@experiment(
    "budget.equivalence",
    "The budget and penalty forms give the same classifiers, and λ grows with the budget",
    MACHINES,
    "B424",
)
def budget_equivalence() -> Finding:
    lams = np.logspace(-1, 3, 5)
    errors, ordered = [], True
    for random in generators(4):
        x, y = two_clouds(random, 24)
        fits = [solvers.SVC(kernel="linear", lam=lam).fit(x, y) for lam in lams]
        budgets = [hinge(y, fit.decision_function(x)) for fit in fits]
        design = np.c_[x, np.ones(len(y))]
        least = hinge(y, design @ with_slack(design, y, lambda _, e: e.sum(), lambda *_: 1.0))
        most = 2 * min((y > 0).sum(), (y < 0).sum())
        ordered &= bool((np.diff([least, *budgets, most]) > -MINIMISER).all())
        for fit, budget in zip(fits, budgets, strict=True):
            ours = solvers.SVC(kernel="linear", budget=budget).fit(x, y).coef_[0]
            errors += [distance(b, fit.coef_[0]) for b in (within_budget(x, y, budget), ours)]
    curves = (
        series("budget", lams, budgets, "marked"),
        series("least attainable slack", lams[[0, -1]], [least, least], "dashed"),
        series("2·min(n₊, n₋)", lams[[0, -1]], [most, most], "dashed"),
    )
    panel = Panel(curves, x_label="λ", y_label="total slack", log_x=True)
    return Finding(
        ordered and max(errors) < MINIMISER,
        f"The two forms' β differ by at most {max(errors):.0e}. The budget "
        f"{'rises' if ordered else 'does not rise'} with λ, from the least attainable slack "
        "towards 2·min(n₊, n₋).",
        len(errors) // 2,
        (Figure("The budget that matches each λ, on one sample.", (panel,)),),
    )


def in_plane(label: str, points: Floats, style: str) -> Series:
    return series(label, points[:, 0], points[:, 1], style)


def margin_panel(x: Floats, y: Floats, fit: Any) -> Panel:
    """The boundary and the margins of a linear classifier in the plane, cut to the data's box."""
    normal = fit.coef_[0]
    along = np.array([-normal[1], normal[0]]) / np.linalg.norm(normal)
    steps = np.linspace(-1, 1, 2001)[:, None] * 2 * np.abs(x).max()
    lines = []
    for level, label, style in [(0, "boundary", "line"), (1, "", "dashed"), (-1, "", "dashed")]:
        line = (level - fit.intercept_[0]) * normal / (normal @ normal) + steps * along
        inside = line[((x.min(axis=0) <= line) & (line <= x.max(axis=0))).all(axis=1)]
        lines.append(in_plane(label, np.r_[inside[:1], inside[-1:]], style))
    points = in_plane("y = +1", x[y > 0], "points"), in_plane("y = −1", x[y < 0], "points")
    rings = in_plane("support vectors", x[fit.support_], "rings")
    title = f"budget {hinge(y, fit.decision_function(x)):.1f} (cost C = {fit.C:g})"
    return Panel((*points, *lines, rings), f"{title}: {len(fit.support_)} vectors", "x₁", "x₂")


@experiment(
    "svm.support-only",
    "Dropping the other points leaves β alone, and β₀ too if a support vector is free",
    MACHINES,
    "B125, B216",
)
def support_only() -> Finding:
    errors = []
    for random in generators(8):
        x, y = two_clouds(random, 50)
        fits = [solvers.SVC(kernel="linear", C=cost).fit(x, y) for cost in (0.03, 0.1, 0.5, 20)]
        for fit in fits:
            again = solvers.SVC(kernel="linear", C=fit.C).fit(x[fit.support_], y[fit.support_])
            free = (np.abs(fit.dual_coef_) < fit.C * (1 - EXACT_FIT)).any()
            before, after = (np.r_[m.coef_[0], free * m.intercept_] for m in (fit, again))
            errors.append(distance(after, before))
    caption = "As the budget shrinks, the margin narrows and fewer points support it."
    return Finding(
        max(errors) < EXACT_FIT,
        f"Refitting on the support vectors alone moves the classifier by {max(errors):.0e}.",
        len(errors),
        (Figure(caption, tuple(margin_panel(x, y, fit) for fit in fits)),),
    )


@experiment("svm.norm-ball", "The norm-ball and penalty forms agree", MACHINES, "B563–571")
def norm_ball() -> Finding:
    errors = []
    for random in generators(4):
        x, y = two_clouds(random, 16)
        gram = np.exp(-((x[:, None] - x) ** 2).sum(axis=2))
        features = np.linalg.cholesky(gram)
        for lam in (0.2, 2.0):
            settings: dict[str, Any] = {"kernel": "rbf", "gamma": 1.0, "fit_intercept": False}
            f = solvers.SVC(lam=lam, **settings).fit(x, y).decision_function(x)
            radius = float(np.linalg.norm(np.linalg.solve(features, f)))
            ours = solvers.SVC(radius=radius, **settings).fit(x, y).decision_function(x)
            errors += [distance(other, f) for other in (within_ball(features, y, radius), ours)]
    return Finding(
        max(errors) < MINIMISER,
        "With the radius set to the norm of the penalised fit, the two fits differ by at most "
        f"{max(errors):.0e}.",
        len(errors) // 2,
    )


@experiment(
    "multiclass.voting",
    "One-versus-one and one-versus-all follow their stated rules",
    MACHINES,
    "B405–406",
)
def voting() -> Finding:
    def machine(**more: Any) -> Any:
        return solvers.SVC(kernel="rbf", gamma=0.5, **more)

    agreed = []
    for name, random in zip(("iris", "wine"), generators(2), strict=True):
        x, y = datasets.bundled(name)
        x, new = x[:, :2], random.uniform(-3, 3, (500, 2))
        classes = range(int(y.max()) + 1)
        votes = np.zeros((len(new), len(classes)))
        for a, b in combinations(classes, 2):
            pair = np.isin(y, [a, b])
            second = machine().fit(x[pair], y[pair] == b).decision_function(new) > 0
            votes[np.arange(len(new)), np.where(second, b, a)] += 1
        scores = np.array([machine().fit(x, y == k).decision_function(new) for k in classes]).T
        for rule, merits in [("ovo", votes), ("ovr", scores)]:
            chosen = machine(multiclass=rule).fit(x, y).predict(new).astype(int)
            agreed += list(merits[np.arange(len(new)), chosen] == merits.max(axis=1))
    return Finding(
        all(agreed),
        f"On the iris and wine data, {sum(agreed):,} of {len(agreed):,} predictions are a class "
        "with the most votes, or the largest score, among separately fitted two-class machines.",
        len(agreed),
    )
