"""The kernel support vector classifier: its Lagrangian, Kuhn-Tucker conditions and dual."""

from functools import cache

from kernelproof.core.build import (
    all_of,
    between,
    derivative,
    eq,
    forall,
    hadamard,
    implies,
    increasing,
    indices,
    invertible,
    matrix,
    named,
    ones,
    pos,
    psd,
    reals,
    sizes,
    smaller,
    symmetric,
    total,
    vector,
)
from kernelproof.core.terms import Term, substitute
from kernelproof.theory import derive
from kernelproof.theory.margins import is_label
from kernelproof.theory.page import MACHINES, Page, Sheet

page = Page(MACHINES)

(n,) = sizes("n")
i, j = indices("i j")
lam, b = reals(r"\lambda b")
K = matrix("K", n, n)
y, alpha, xi, eta, gamma = (
    vector(name, n) for name in [r"y", r"\alpha", r"\xi", r"\eta", r"\gamma"]
)
one, signed = ones(n, 1), hadamard(eta, y)
penalty = lam * (alpha.T * K * alpha)
EVERY_N = "Every n."

# The lecture has no intercept; `margin` and `primal` have one, b.
bare = y[i] * (K * alpha)[i]
margin = named("m_{#1}", y[i] * ((K * alpha)[i] + b), i)
primal = named("P", total(i, 1, n, pos(1 - margin)) + penalty)


def lagrangian(margin: Term) -> Term:
    priced = total(i, 1, n, eta[i] * (xi[i] - 1 + margin) + gamma[i] * xi[i])
    return named("L", total(i, 1, n, xi[i]) + penalty - priced)


_compact = one.T * xi + penalty - eta.T * (xi - one) - signed.T * K * alpha - gamma.T * xi


def slackness(margin: Term) -> Term:
    return eq(smaller(eta[i], xi[i] - 1 + margin), 0) & eq(smaller(gamma[i], xi[i]), 0)


@page.claim("kkt.slack-form", "B619–621", "Slack variables reproduce the hinge")
def slack_form(sheet: Sheet) -> Term:
    sheet.scope = EVERY_N
    sheet.say("For each α the hinges are feasible slacks, and no feasible slacks cost less.")
    sheet.assume(forall(i, 1, n, (xi[i] >= 1 - bare) & (xi[i] >= 0)))
    hinge = pos(1 - bare)
    feasible = forall(i, 1, n, (hinge >= 1 - bare) & (hinge >= 0))
    return feasible & (total(i, 1, n, xi[i]) + penalty >= total(i, 1, n, hinge) + penalty)


@cache
def _gradients() -> tuple[Term, Term]:
    return derive.gradient(_compact, alpha, K), derive.gradient(_compact, xi, K)


@cache
def coefficients() -> Term:
    """The α that the multipliers give."""
    return named(r"\hat\alpha", derive.root(K.inv * _gradients()[0], alpha))


@page.claim("kkt.stationarity", "B631–636", "The first-order conditions, from the Lagrangian")
def stationarity(sheet: Sheet) -> Term:
    sheet.scope = EVERY_N
    sheet.assume(lam > 0, symmetric(K))
    L, (in_alpha, in_xi) = lagrangian(bare), _gradients()
    sheet.let("The Lagrangian.", L)
    sheet.lemma("In matrices:", eq(L, _compact))
    sheet.lemma(
        "SymPy differentiates it.", eq(derivative(L, alpha), in_alpha), eq(derivative(L, xi), in_xi)
    )
    sheet.let("It solves the first condition, whether or not K is invertible.", coefficients())
    first = 2 * lam * (K * alpha)[j] - total(i, 1, n, K[i, j] * eta[i] * y[i])
    return all_of(
        forall(j, 1, n, eq(derivative(L, alpha)[j], first)),
        forall(i, 1, n, eq(derivative(L, xi)[i], 1 - eta[i] - gamma[i])),
        eq(derivative(L, alpha, at=coefficients()), 0),
        forall(i, 1, n, eq(coefficients()[i], eta[i] * y[i] / (2 * lam))),
    )


def three_cases(own: Term, margin: Term = bare) -> Term:
    """What the margin of observation i says about its entry of the coefficients `own`."""
    return all_of(
        implies(margin > 1, eq(own[i], 0)),
        implies(margin < 1, eq(own[i], y[i] / (2 * lam))),
        implies(eq(margin, 1), between(0, y[i] * own[i], 1 / (2 * lam))),
    )


def _at_one_index(sheet: Sheet, margin: Term) -> None:
    sheet.assume(between(1, i, n), is_label(y[i]), eq(eta[i] + gamma[i], 1), slackness(margin))


@page.claim("kkt.cases", "B611, B640", "The three cases for a coefficient")
def kkt_cases(sheet: Sheet) -> Term:
    sheet.scope = (
        "Every n and a generic index i, for invertible K. The fitted value fᵢ is left free, so "
        "it may be (Kα)ᵢ, or that plus an intercept."
    )
    own = y[i] * vector("f", n)[i]
    sheet.say("Assume the conditions of kkt.stationarity, and slackness at i.")
    sheet.assume(lam > 0, symmetric(K), invertible(K), eq(_gradients()[0], 0))
    _at_one_index(sheet, own)
    sheet.let("SymPy cancels K from the first condition.", coefficients())
    sheet.lemma("So:", eq(alpha, coefficients()), eq(alpha[i], eta[i] * y[i] / (2 * lam)))
    return three_cases(alpha, own)


@page.claim("erratum.kkt-singular", "B611", "With a singular K, a minimiser can break the cases")
def singular_as_printed(sheet: Sheet) -> Term:
    sheet.scope = "One point, observed n times with the label 1, so that K is all ones."
    sheet.say("The Kuhn-Tucker conditions hold at every index, so α is a minimiser, by kkt.dual.")
    sheet.say("Moving weight from one copy to another changes neither the fit nor the penalty.")
    repeated = {K: named("K", ones(n, n))}
    conditions = eq(y[i], 1) & eq(eta[i] + gamma[i], 1) & slackness(bare)
    given = eq(_gradients()[0], 0), forall(i, 1, n, conditions)
    sheet.assume(lam > 0, *(substitute(condition, repeated) for condition in given))
    return substitute(forall(i, 1, n, three_cases(alpha)), repeated)


@page.claim("erratum.kkt-singular.corrected", "B611", "Some minimiser always meets the cases")
def singular(sheet: Sheet) -> Term:
    sheet.scope = (
        "Every n and a generic index i. For invertible K, kkt.cases covers every minimiser."
    )
    sheet.assume(lam > 0, psd(K), eq(_gradients()[0], 0))
    _at_one_index(sheet, bare)
    best = coefficients()
    sheet.let("Beside any minimiser α stands this one, with the same fit and penalty.", best)
    same = eq(K * best, K * alpha) & eq(best.T * K * best, alpha.T * K * alpha)
    return same & three_cases(best)


@cache
def dual() -> Term:
    """The Lagrangian where it is stationary."""
    stationary = substitute(_compact, {alpha: coefficients(), gamma: one - eta})
    return named("D", derive.matrix_value(stationary, K))


_own_slackness = (1 - eta[i]) * pos(1 - margin) + eta[i] * pos(margin - 1)
_away = alpha - signed / (2 * lam)
_square = lam * (_away.T * K * _away)
gap = total(i, 1, n, _own_slackness) + _square


@page.claim("kkt.dual", "B631", "The dual, and the gap as a sum of nonnegative terms")
def kkt_dual(sheet: Sheet) -> Term:
    sheet.scope = (
        "Every n. Without an intercept b = 0; with one, the dual has the constraint ηᵀy = 0."
    )
    sheet.assume(lam > 0, psd(K), forall(i, 1, n, between(0, eta[i], 1)))
    sheet.assume(eq(b, 0) | eq(eta.T * y, 0))
    L = substitute(lagrangian(margin), {gamma: one - eta})
    sheet.let("The primal objective, and the Lagrangian with γ = 1 − η.", margin, primal, L)
    sheet.say("A free intercept needs the derivative in b to vanish, which is the constraint.")
    sheet.let("SymPy puts the stationary point into the Lagrangian.", coefficients(), dual())
    sheet.say("The Lagrangian exceeds that by a square, and the primal by slackness terms too.")
    return all_of(
        eq(dual(), total(i, 1, n, eta[i]) - signed.T * K * signed / (4 * lam)),
        eq(L, dual() + _square),
        eq(derivative(L, b), -(eta.T * y)),
        eq(primal - dual(), gap),
        forall(i, 1, n, _own_slackness >= 0),
        _square >= 0,
    )


def intercept() -> Term:
    """The intercept that a free support vector i gives."""
    return y[i] - (K * alpha)[i]


@page.claim("kkt.intercept", "B292", "Any free support vector gives the intercept")
def kkt_intercept(sheet: Sheet) -> Term:
    sheet.scope = "Every n, and any index i whose multiplier is strictly between its bounds."
    _at_one_index(sheet, margin)
    sheet.assume(increasing(0, eta[i], 1))
    sheet.let("The margin, with an intercept b.", margin)
    sheet.lemma("Both multipliers are positive, so both constraints are tight.", eq(margin, 1))
    return eq(b, intercept())
