"""The smoothing spline: its criterion, its solution and its smoother matrix."""

from functools import cache

from kernelproof.core.build import (
    all_of,
    between,
    blocks,
    define,
    delta,
    derivative,
    diag,
    eq,
    family,
    forall,
    function,
    identity,
    implies,
    indices,
    integral,
    invertible,
    matrix,
    named,
    ne,
    norm,
    pd,
    psd,
    rank,
    reals,
    sizes,
    table,
    total,
    vector,
)
from kernelproof.core.sorts import INT, REAL
from kernelproof.core.terms import Term
from kernelproof.theory import derive, natural
from kernelproof.theory.page import SPLINES, Page, Sheet

page = Page(SPLINES)

(n,) = sizes("n")
i, j = indices("i j")
lam, t = reals(r"\lambda t")
N, Omega = matrix("N", n, n), matrix(r"\Omega", n, n)
y, theta = vector("y", n), vector(r"\theta", n)
standing = lam > 0, psd(Omega), invertible(N)
EVERY_N = "Every n."


def criterion(N: Term, Omega: Term) -> Term:
    return (y - N * theta).T * (y - N * theta) + lam * (theta.T * Omega * theta)


rss = define(r"\mathrm{RSS}(#1)", criterion(N, Omega), theta)
normal = N.T * N + lam * Omega
smoother = named(r"S_\lambda", N * normal.inv * N.T)
K = named("K", N.T.inv * Omega * N.inv)


def reinsch(penalty: Term) -> Term:
    return (identity(n) + lam * penalty).inv


@page.claim("spline.minimiser", "A356", "No other interpolant has a smaller penalty")
def minimiser(sheet: Sheet) -> Term:
    sheet.scope = (
        "Any number n + 1 of symbolic knots, and any twice differentiable rival. Outside the "
        "knots the natural spline has no curvature, so the rival can only lose more."
    )
    x, gamma, e = family("x"), family(r"\gamma"), function("e")
    weight = (t - x[j]) / (x[j + 1] - x[j])
    own = named("g_{#2}''(#1)", (1 - weight) * gamma[j] + weight * gamma[j + 1], t, j)
    sheet.let("A natural spline's curvature is a broken line that starts and ends at zero.", own)
    sheet.say("Any rival with the same values at the knots is g + e, where e vanishes at them.")
    sheet.assume(forall(j, 1, n, x[j] < x[j + 1]), eq(gamma[1], 0), eq(gamma[n + 1], 0))
    sheet.assume(forall(j, 1, n + 1, eq(e(x[j]), 0)))

    def over(body: Term) -> Term:
        return integral(t, x[j], x[j + 1], body)

    def whole(body: Term) -> Term:
        return total(j, 1, n, over(body))

    extra = derivative(e(t), t, 2)
    lower, upper = (gamma[end] * derivative(e(t), t, at=x[end]) for end in (j, j + 1))
    sheet.lemma("Integrate by parts.", forall(j, 1, n, eq(over(own * extra), upper - lower)))
    sheet.lemma("The sum telescopes.", eq(whole(own * extra), 0))
    rival = whole((own + extra) ** 2)
    sheet.lemma("So the square has no cross term.", eq(rival, whole(own**2) + whole(extra**2)))
    return rival >= whole(own**2)


@page.claim("spline.criterion", "A380", "On a basis, the criterion is a quadratic")
def quadratic(sheet: Sheet) -> Term:
    sheet.scope = "Every n, and any twice differentiable basis functions."
    basis, x, (u, v) = function("N", INT, REAL), vector("x", n), reals("u v")
    f = define("f(#1)", total(j, 1, n, theta[j] * basis(j, t)), t)
    products = derivative(basis(i, t), t, 2) * derivative(basis(j, t), t, 2)
    design = named(r"\mathbf N", table(i, j, n, n, basis(j, x[i])))
    penalty = named(r"\Omega", table(i, j, n, n, integral(t, u, v, products)))
    sheet.let("Expand f in the basis.", f(t))
    sheet.let("Tabulate the basis functions and the products of their curvatures.", design, penalty)
    loss = total(i, 1, n, (y[i] - f(x[i])) ** 2)
    return eq(
        loss + lam * integral(t, u, v, derivative(f(t), t, 2) ** 2), criterion(design, penalty)
    )


@cache
def coefficients() -> Term:
    """θ̂, from the gradient of the criterion."""
    return named(r"\hat\theta", derive.root(derivative(rss(theta), theta), theta, Omega))


@page.claim("spline.normal-equations", "A398, B788", "The normal equations give the only minimum")
def normal_equations(sheet: Sheet) -> Term:
    sheet.scope = EVERY_N
    sheet.assume(*standing)
    sheet.let("The criterion.", rss(theta))
    gradient = derive.gradient(rss(theta), theta, Omega)
    sheet.lemma("SymPy differentiates it.", eq(derivative(rss(theta), theta), gradient))
    best = coefficients()
    sheet.let("It solves for a vanishing gradient.", best)
    sheet.lemma("The inverse exists.", pd(normal))
    away = theta - best
    sheet.lemma("So it is a norm.", implies(ne(theta, best), away.T * normal * away > 0))
    sheet.lemma("Complete the square.", eq(rss(theta), rss(best) + away.T * normal * away))
    return all_of(
        eq(best, normal.inv * N.T * y),
        eq(derivative(rss(theta), theta, at=best), 0),
        rss(theta) >= rss(best),
        implies(ne(theta, best), rss(theta) > rss(best)),
    )


_to_coefficients = named("B", normal.inv * N.T)
_shrinkage = lam * (_to_coefficients.T * Omega * _to_coefficients)


@page.claim("smoother.symmetric-psd", "A446", "The smoother is symmetric positive semidefinite")
def symmetric_psd(sheet: Sheet) -> Term:
    sheet.scope = EVERY_N
    sheet.assume(*standing)
    sheet.let("From responses to fitted values, and to coefficients.", smoother, _to_coefficients)
    sheet.lemma("It is a sum of two squares.", eq(smoother, smoother.T * smoother + _shrinkage))
    return eq(smoother.T, smoother) & psd(smoother)


@page.claim("smoother.shrinks", "A447", "Smoothing twice shrinks more than smoothing once")
def shrinks(sheet: Sheet) -> Term:
    sheet.scope = EVERY_N
    sheet.assume(*standing)
    sheet.let("From responses to fitted values, and to coefficients.", smoother, _to_coefficients)
    sheet.lemma("The difference is a square.", eq(smoother - smoother * smoother, _shrinkage))
    return psd(smoother - smoother * smoother)


@page.claim("smoother.full-rank", "A448", "For distinct x the smoother has rank n")
def full_rank(sheet: Sheet) -> Term:
    sheet.scope = "Every n. Distinct x make N invertible, by natural.interpolation."
    sheet.assume(*standing)
    sheet.let("The smoother.", smoother)
    sheet.lemma("Its middle factor is definite, so all three are invertible.", pd(normal))
    return eq(rank(smoother), n)


def _tied(sheet: Sheet) -> tuple[Term, Term, Term]:
    """The smoother when further observations repeat knots, the count of knots, and of repeats."""
    (repeats,), knot, knots = sizes("r"), family(r"\kappa", INT), natural.m + 2
    sheet.assume(lam > 0, natural.gaps_are_positive)
    sheet.assume(forall(i, 1, repeats, between(1, knot[i], knots)))
    again = table(i, j, repeats, knots, delta(knot[i], j))
    E = named("E", blocks([[identity(knots)], [again]]))
    S = named(r"S_\lambda", E * (E.T * E + lam * natural.roughness).inv * E.T)
    sheet.let("There are m + 2 distinct x, and r more observations, at the knots numbered κ.", E)
    sheet.let("The smoother, with the penalty of penalty.banded.", S, natural.roughness)
    return S, knots, repeats


@page.claim("erratum.rank-with-ties", "A448", "With tied x the smoother's rank is below n")
def rank_as_printed(sheet: Sheet) -> Term:
    S, knots, repeats = _tied(sheet)
    sheet.say("Tied observations get the same fitted value, so their rows are equal.")
    return eq(rank(S), knots + repeats)


@page.claim("erratum.rank-with-ties.corrected", "A448", "The rank is the number of distinct x")
def rank_with_ties(sheet: Sheet) -> Term:
    sheet.scope = "Three or more distinct x, with any repeats."
    S, knots, _ = _tied(sheet)
    return eq(rank(S), knots)


@page.claim("reinsch.form", "A468, B798", "The Reinsch form of the smoother")
def reinsch_form(sheet: Sheet) -> Term:
    sheet.scope = EVERY_N
    sheet.assume(*standing)
    sheet.let("SymPy minimises the criterion.", coefficients())
    sheet.let("The smoother gives the fitted values, and K is the penalty on them.", smoother, K)
    return eq(N * coefficients(), smoother * y) & eq(smoother, reinsch(K))


@page.claim("reinsch.svd", "A472", "The Reinsch penalty from the SVD of the basis matrix")
def reinsch_svd(sheet: Sheet) -> Term:
    sheet.scope = EVERY_N
    U, V, s = matrix("U", n, n), matrix("V", n, n), vector("s", n)
    sheet.assume(lam > 0, psd(Omega), eq(U.T * U, identity(n)), eq(V.T * V, identity(n)))
    sheet.assume(forall(i, 1, n, s[i] > 0))
    D = named("D", diag(s))
    design = named("N", U * D * V.T)
    printed = named("K", U * D.inv * V.T * Omega * V * D.inv * U.T)
    sheet.let("Decompose the basis matrix, with singular values s.", design, D)
    sheet.let("The penalty on fitted values, as printed.", printed)
    S = design * (design.T * design + lam * Omega).inv * design.T
    return eq(design.T.inv * Omega * design.inv, printed) & eq(S, reinsch(printed))


@page.claim("reinsch.objective", "A476", "The fitted values solve a penalised problem of their own")
def reinsch_objective(sheet: Sheet) -> Term:
    sheet.scope = EVERY_N
    penalty, f = matrix("K", n, n), vector("f", n)
    sheet.assume(lam > 0, psd(penalty))
    objective = define("J(#1)", norm(y - f) ** 2 + lam * (f.T * penalty * f), f)
    best = named(r"\hat f", derive.root(derivative(objective(f), f), f, penalty))
    sheet.let("The objective.", objective(f))
    sheet.let("SymPy solves for a vanishing gradient.", best)
    excess = norm(f - best) ** 2 + lam * ((f - best).T * penalty * (f - best))
    sheet.lemma("Complete the square.", eq(objective(f), objective(best) + excess))
    return eq(best, reinsch(penalty) * y) & (objective(f) >= objective(best))
