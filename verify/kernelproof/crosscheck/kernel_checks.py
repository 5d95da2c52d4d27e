"""The kernel solvers against the feature maps, the Kuhn-Tucker conditions and the duals."""

from typing import Any

import numpy as np

import kernelproof_solvers as solvers
from kernelproof.audit.oracles import arithmetic
from kernelproof.audit.problems import Floats, Problem
from kernelproof.core.build import derivative, reals, total, vector
from kernelproof.core.evaluate import truth
from kernelproof.core.numbers import Truth
from kernelproof.core.terms import Term, subterms
from kernelproof.crosscheck.agreement import crosscheck, exact, fit
from kernelproof.crosscheck.experiment import distance, series
from kernelproof.results import Figure, Panel
from kernelproof.theory import catalogue, kernels, kkt, losses, margins, rkhs, svr
from kernelproof.theory.page import column

RIDGE = "kernel-ridge"
SERIES_TERMS = 40  # with |2γst| ≤ 4.5, the next term is below 10⁻²¹


def gram(problem: Problem) -> Floats:
    """From the audit's oracle, so that it owes nothing to the solvers' kernels."""
    return arithmetic.gram(problem, problem.x, arithmetic.Extended(goal=0)).astype(float)


def at_each_row(term: Term, values: dict[Term, Any]) -> Floats:
    return exact(column(kkt.i, kkt.n, term), values)


def ridge_error(problem: Problem, K: Floats) -> float:
    values = {rkhs.K: K, rkhs.y: problem.y, rkhs.lam: problem.lam}
    derived = exact(rkhs.K * rkhs.ridge_coefficients, values)
    return distance(fit(problem).predict(problem.x), derived, problem.y)


@crosscheck("rkhs.ridge", RIDGE, "KernelRidge gives K(K + λI)⁻¹y")
def ridge(problem: Problem) -> float:
    return ridge_error(problem, gram(problem))


@crosscheck("kernel.poly-feature-map", RIDGE, "KernelRidge is ridge regression on these features")
def quadratic_features(problem: Problem) -> float:
    x, point = problem.x[:, [0, -1]], vector("x", 2)
    features = np.array([exact(kernels.poly_features(point), {point: row}) for row in x])
    quadratic = problem.replace(x=x, kernel="poly", degree=2, gamma=1.0, coef0=1.0)
    return ridge_error(quadratic, features @ features.T)


@crosscheck("kernel.rbf-feature-map", RIDGE, "On six rows, KernelRidge is ridge on these features")
def radial_features(problem: Problem) -> float:
    few = problem.rows(np.arange(6))
    few = few.replace(x=few.x[:, :1].clip(-1.5, 1.5), kernel="rbf")
    first = column(kernels.i, SERIES_TERMS, kernels.radial_feature(kernels.i - 1, kernels.s))
    features = np.array([exact(first, {kernels.s: s, kernels.gamma: few.gamma}) for (s,) in few.x])
    return ridge_error(few, features @ features.T)


@crosscheck("logistic.dense", "kernel-logistic", "KernelLogistic's α is the loss's slope over λ")
def dense(problem: Problem) -> float:
    model, slope = fit(problem), derivative(losses.deviance, losses.z)
    odds = model.decision_function(problem.x)
    pulls = -problem.y * [exact(slope, {losses.z: z}) for z in problem.y * odds]
    rebuilt = gram(problem) @ pulls / problem.parameters["lam"] + model.intercept_
    return max(distance(odds, rebuilt, 1), distance(pulls.sum(), 0, 1))


def solution(problem: Problem, model: Any) -> dict[Term, Any]:
    """A fitted machine in the lectures' symbols, where λ = 1/(2C)."""
    alpha = np.zeros(problem.n)
    alpha[model.support_] = model.dual_coef_[0]
    return {
        kkt.K: gram(problem),
        kkt.y: problem.y,
        kkt.lam: 1 / (2 * problem.C),
        kkt.alpha: alpha,
        kkt.b: model.intercept_[0],
        kkt.eta: problem.y * alpha / problem.C,
        svr.up: np.maximum(alpha / problem.C, 0),
        svr.down: np.maximum(-alpha / problem.C, 0),
        svr.epsilon: problem.epsilon,
    }


@crosscheck("svm.primal-weights", "svc", "A linear SVC's coef_ is this combination")
def primal_weights(problem: Problem) -> float:
    statement = catalogue.claim("svm.primal-weights").statement
    weights = next(
        t.args[1] for t in subterms(statement) if t.args[:1] == (margins.beta,) and t.op == "eq"
    )
    linear = problem.replace(kernel="linear", x=np.c_[problem.x, problem.x[:, 0] ** 2])
    model = fit(linear)
    multipliers = linear.y * solution(linear, model)[kkt.alpha]
    values = {margins.X: linear.x, margins.y: linear.y, margins.a: multipliers}
    return distance(model.coef_[0], exact(weights, values), multipliers)


@crosscheck("kkt.stationarity", "svc", "With no intercept, SVC's fit is Kα̂ and closes the gap")
def stationarity(problem: Problem) -> float:
    kernel = {name: value for name, value in problem.parameters.items() if name != "C"}
    model = solvers.SVC(lam=1 / (2 * problem.C), fit_intercept=False, **kernel)
    model.fit(problem.x, problem.y)
    values = solution(problem, model)
    derived = exact(kkt.K * kkt.coefficients(), values)
    error = distance(model.decision_function(problem.x), derived, 1)
    return max(error, distance(exact(kkt.gap / kkt.primal, values), 0))


def multipliers_by_margin(problem: Problem) -> Figure:
    values = solution(problem, fit(problem))
    points = series("SVC", at_each_row(kkt.margin, values), values[kkt.eta], "rings")
    cases = series("the three cases", [min(*points.x, 0), 1, 1, max(points.x)], [1, 1, 0, 0])
    panel = Panel((cases, points), "", "margin y·f(x)", "2λ·y·α")
    return Figure("Each point is a row of the breast cancer data, as SVC fits it.", (panel,))


@crosscheck("kkt.cases", "svc", "Each of SVC's coefficients is in its case", multipliers_by_margin)
def cases(problem: Problem) -> float:
    """The error is how far a margin must move, to exactly 1, for the claim to hold."""
    values, (margin,) = solution(problem, fit(problem)), reals("m")
    claim = kkt.three_cases(kkt.alpha, margin)
    known = {name: values[name] for name in (kkt.alpha, kkt.y, kkt.lam)}

    def error(i: int, found: float) -> float:
        for candidate in (found, 1.0):
            if truth(claim, known | {kkt.i: i, margin: candidate}) is Truth.TRUE:
                return abs(candidate - found)
        return np.inf

    return max(error(*row) for row in enumerate(at_each_row(kkt.margin, values), 1))


@crosscheck("kkt.dual", "svc", "SVC's multipliers are feasible, and close the derived gap")
def dual(problem: Problem) -> float:
    values = solution(problem, fit(problem))
    eta = values[kkt.eta]
    gaps = [exact(gap / kkt.primal, values) for gap in (kkt.primal - kkt.dual(), kkt.gap)]
    return distance([*gaps, eta @ problem.y, *(eta - eta.clip(0, 1))], 0)


@crosscheck("kkt.intercept", "svc", "Every free support vector gives SVC's intercept")
def intercept(problem: Problem) -> float:
    values = solution(problem, fit(problem))
    free = (values[kkt.eta] > 0) & (values[kkt.eta] < 1)
    return distance(free * (at_each_row(kkt.intercept(), values) - values[kkt.b]), 0)


@crosscheck("svr.kkt", "svr", "No support vector of SVR is inside the tube")
def tube(problem: Problem) -> float:
    values = solution(problem, fit(problem))
    depth = at_each_row(svr.epsilon - abs(svr.residual), values).clip(0)
    return distance(depth * (values[kkt.alpha] != 0), 0, problem.y)


@crosscheck("svr.dual", "svr", "SVR's multipliers are feasible, and close the derived gap")
def regression_dual(problem: Problem) -> float:
    values = solution(problem, fit(problem))
    net = values[svr.up] - values[svr.down]
    size = total(kkt.i, 1, kkt.n, abs(kkt.y[kkt.i]))  # the objective itself may be zero
    gaps = [exact(gap / size, values) for gap in (svr.primal - svr.dual(), svr.gap)]
    return distance([*gaps, net.sum(), *(net - net.clip(-1, 1))], 0)
