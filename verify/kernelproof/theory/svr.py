"""Support vector regression."""

from functools import cache

from kernelproof.core.build import (
    all_of,
    between,
    cases,
    define,
    derivative,
    eq,
    forall,
    implies,
    invertible,
    larger,
    named,
    ne,
    pos,
    psd,
    reals,
    smaller,
    symmetric,
    total,
    vector,
)
from kernelproof.core.terms import Term, substitute
from kernelproof.theory import derive
from kernelproof.theory.kkt import K, alpha, b, i, lam, n, one, penalty, y
from kernelproof.theory.page import MACHINES, Page, Sheet, chain

page = Page(MACHINES)

r, epsilon = reals(r"r \varepsilon")
loss = define(r"V_\varepsilon(#1)", pos(abs(r) - epsilon), r)

# The multipliers and the slacks of the tube's upper and lower walls.
up, down, above, below = (vector(name, n) for name in (r"\eta^+", r"\eta^-", r"\xi^+", r"\xi^-"))
residual = named("r_{#1}", y[i] - (K * alpha)[i] - b, i)
primal = named("P", total(i, 1, n, loss(residual)) + penalty)
# With the slacks' own conditions used, they drop out.
lagrangian = named(
    "L", penalty + (up - down).T * (y - K * alpha - b * one) - epsilon * (one.T * (up + down))
)


@page.claim("svr.loss", "B469", "The three forms of the ε-insensitive loss agree")
def three_forms(sheet: Sheet) -> Term:
    sheet.assume(epsilon >= 0)
    by_cases = cases((abs(r) < epsilon, 0), otherwise=abs(r) - epsilon)
    return chain(pos(abs(r) - epsilon), larger(0, abs(r) - epsilon), by_cases)


@cache
def coefficients() -> Term:
    return named(r"\hat\alpha", derive.root(K.inv * derive.gradient(lagrangian, alpha, K), alpha))


@page.claim("svr.kkt", "B475", "Support vectors lie on or outside the tube")
def tube(sheet: Sheet) -> Term:
    sheet.scope = "Every n, invertible K, and a generic index i, whose residual is r."
    sheet.let("The Lagrangian, without the terms in the slacks.", lagrangian)
    stationary = eq(derivative(lagrangian, alpha), 0)
    sheet.assume(lam > 0, epsilon >= 0, symmetric(K), invertible(K), stationary, between(1, i, n))
    for price, slack, side in (up, above, r), (down, below, -r):
        sheet.assume((slack[i] >= 0) & eq(smaller(price[i], slack[i] + epsilon - side), 0))
    sheet.let("SymPy solves for a vanishing gradient.", coefficients())
    sheet.lemma("So:", eq(alpha, coefficients()), eq(alpha[i], (up[i] - down[i]) / (2 * lam)))
    sheet.say("Inside the tube both constraints are slack, so both multipliers are zero.")
    return implies(ne(alpha[i], 0), abs(r) >= epsilon)


@cache
def dual() -> Term:
    stationary = substitute(lagrangian, {alpha: coefficients(), b: 0 * b})
    return named("D", derive.matrix_value(stationary, K))


_own_slackness = loss(r) - up[i] * (r - epsilon) + down[i] * (r + epsilon)
_away = alpha - (up - down) / (2 * lam)
_square = lam * (_away.T * K * _away)
gap = total(i, 1, n, substitute(_own_slackness, {r: residual})) + _square


@page.claim("svr.dual", "B464, B475", "The regression dual, and its gap")
def svr_dual(sheet: Sheet) -> Term:
    sheet.scope = "Every n, with an intercept or with b = 0."
    sheet.assume(lam > 0, epsilon >= 0, psd(K), eq(b, 0) | eq(one.T * (up - down), 0))
    sheet.assume(forall(i, 1, n, between(0, up[i], 1) & between(0, down[i], 1)))
    sheet.let("The primal objective and the Lagrangian.", loss(r), residual, primal, lagrangian)
    sheet.let("SymPy puts the stationary point into the Lagrangian.", coefficients(), dual())
    sheet.lemma("That is its minimum.", eq(lagrangian, dual() + _square))
    sheet.say("Each term of the gap is nonnegative, whatever the residual r.")
    net = up - down
    printed = net.T * y - epsilon * (one.T * (up + down)) - net.T * K * net / (4 * lam)
    return all_of(
        eq(dual(), printed),
        eq(primal - dual(), gap),
        forall(i, 1, n, _own_slackness >= 0),
        _square >= 0,
    )
