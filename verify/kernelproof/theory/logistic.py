"""Logistic regression with a smooth function for the log odds."""

from functools import cache

from kernelproof.core.build import (
    define,
    derivative,
    diag,
    eq,
    exp,
    function,
    increasing,
    indices,
    integral,
    log,
    named,
    reals,
    total,
    vector,
)
from kernelproof.core.terms import Term, substitute
from kernelproof.theory import derive
from kernelproof.theory.page import SPLINES, Page, Sheet, column
from kernelproof.theory.smoothing import EVERY_N, N, Omega, lam, n, standing, theta, y

page = Page(SPLINES)

(i,) = indices("i")
odds, chance = reals("f p")
probability = define("p(#1)", exp(odds) / (1 + exp(odds)), odds)


@page.claim("logistic.inverse-link", "A598", "The probability follows from the log odds")
def inverse_link(sheet: Sheet) -> Term:
    sheet.assume(increasing(0, chance, 1), eq(odds, log(chance / (1 - chance))))
    (solved,) = derive.solution([log(chance / (1 - chance)) - odds], chance)
    sheet.lemma("SymPy solves for the probability.", eq(chance, solved))
    return eq(chance, exp(odds) / (1 + exp(odds)))


@page.claim("logistic.likelihood", "A620", "The two forms of the penalised log-likelihood agree")
def likelihood(sheet: Sheet) -> Term:
    sheet.scope = "Every n, and any twice differentiable f."
    f, x, (t, u, v) = function("f"), vector("x", n), reals("t u v")
    p = probability(f(x[i]))
    sheet.let("The probability of a one.", probability(odds))
    penalty = lam / 2 * integral(t, u, v, derivative(f(t), t, 2) ** 2)
    first = total(i, 1, n, y[i] * log(p) + (1 - y[i]) * log(1 - p))
    second = total(i, 1, n, y[i] * f(x[i]) - log(1 + exp(f(x[i]))))
    return eq(first - penalty, second - penalty)


_fitted = {odds: (N * theta)[i]}
_own = y[i] * odds - log(1 + exp(odds))
criterion = named(
    r"\ell(#1)",
    total(i, 1, n, substitute(_own, _fitted)) - lam / 2 * (theta.T * Omega * theta),
    theta,
)


@cache
def _working() -> tuple[Term, Term]:
    """The residuals and the weights: the derivatives of one observation's log-likelihood."""
    first = derive.value(derivative(_own, odds))
    weight = derive.value(-derivative(_own, odds, 2), "factor")
    residuals = named("r", column(i, n, substitute(first, _fitted)))
    return residuals, named("W", diag(column(i, n, substitute(weight, _fitted))))


def newton_step() -> Term:
    """The coefficients after one step from θ."""
    residuals, W = _working()
    response = named("z", N * theta + W.inv * residuals)
    return named(r"\theta^+", (N.T * W * N + lam * Omega).inv * N.T * W * response)


@page.claim("logistic.newton", "A620", "A Newton step is a weighted smoothing spline")
def newton(sheet: Sheet) -> Term:
    sheet.scope = EVERY_N
    sheet.assume(*standing)
    residuals, W = _working()
    sheet.let("The penalised log-likelihood on the basis.", criterion)
    sheet.let("SymPy differentiates one observation's term, once and twice.", residuals, W)
    gradient = derivative(criterion, theta)
    hessian = derivative(gradient, theta)
    sheet.lemma(
        "The chain rule gives the gradient and the Hessian.",
        eq(gradient, N.T * residuals - lam * (Omega * theta)),
        eq(hessian, -(N.T * W * N + lam * Omega)),
    )
    step, z, c = newton_step(), named("z", N * theta + W.inv * residuals), vector("c", n)
    sheet.let("Fit a spline to the working response z, with weights W.", z, step)
    weighted = (z - N * c).T * W * (z - N * c) + lam * (c.T * Omega * c)
    return eq(theta - hessian.inv * gradient, step) & eq(derivative(weighted, c, at=step), 0)
