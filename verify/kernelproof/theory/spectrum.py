"""The smoother's eigenvalues, and its degrees of freedom."""

from kernelproof.core.build import (
    all_of,
    define,
    diag,
    eq,
    family,
    forall,
    identity,
    implies,
    indices,
    invertible,
    matrix,
    named,
    reals,
    total,
    trace,
    vector,
)
from kernelproof.core.terms import Term, substitute
from kernelproof.theory import derive, natural
from kernelproof.theory.page import SPLINES, Page, Sheet, chain, column
from kernelproof.theory.smoothing import EVERY_N, lam, n, reinsch, y

page = Page(SPLINES)

i, k = indices("i k")
P, d, one = matrix("P", n, n), vector("d", n), identity(n)
D = named("D", diag(d))
K = named("K", P * D * P.inv)
S = named("S_{#1}", reinsch(K), lam)
shrink = 1 / (1 + lam * d[k])
factors = named(r"\Lambda_{#1}", diag(column(k, n, shrink)), lam)
df = total(k, 1, n, shrink)
p = named("p_{#1}", column(i, n, P[i, k]), k)


def _decompose(sheet: Sheet, basis: Term) -> None:
    sheet.scope = EVERY_N
    sheet.assume(lam > 0, basis, forall(k, 1, n, d[k] >= 0))
    sheet.let("The penalty has eigenvalues d, and the columns of P as eigenvectors.", K, D, S)


def _diagonalise(sheet: Sheet, *consequences: Term) -> None:
    sheet.let("The shrinkage factors.", factors)
    sheet.lemma("They invert the diagonal, entry by entry.", eq((one + lam * D) * factors, one))
    sheet.lemma("So:", all_of(eq(S, P * factors * P.inv), *consequences))


@page.claim("eigen.chain", "A502", "The smoother diagonalises with the penalty, step by step")
def eigen_chain(sheet: Sheet) -> Term:
    _decompose(sheet, invertible(P))
    return chain(
        S,
        (one + lam * (P * D * P.inv)).inv,
        (P * P.inv + lam * (P * D * P.inv)).inv,
        (P * (one + lam * D) * P.inv).inv,
        P * (one + lam * D).inv * P.inv,
    )


@page.claim("erratum.eigen-sum", "A502", "The sum runs over i, but its terms are in k")
def eigen_sum_as_printed(sheet: Sheet) -> Term:
    _decompose(sheet, invertible(P))
    return eq(P * (one + lam * D).inv * P.inv, total(i, 1, n, shrink * (p * p.T)))


def _projections(sheet: Sheet, vector: Term | None = None) -> Term:
    """The smoother as a sum over eigenvectors, applied to `vector` if there is one."""
    _decompose(sheet, eq(P.T * P, one))
    sheet.let("The k-th eigenvector.", p)
    whole, each = P * factors * P.T, shrink * (p * p.T)
    if vector is not None:
        whole, each = whole * vector, shrink * (p.T * vector) * p
    sheet.lemma("Multiply out, column by column.", eq(whole, total(k, 1, n, each)))
    _diagonalise(sheet)
    sheet.lemma("An orthogonal P is inverted by transposing.", eq(S, P * factors * P.T))
    return total(k, 1, n, each)


@page.claim("erratum.eigen-sum.corrected", "A502", "Sum over k, with orthonormal eigenvectors")
def eigen_sum(sheet: Sheet) -> Term:
    return eq(S, _projections(sheet))


@page.claim("eigen.shrinkage", "A545", "The spline shrinks each component of y by its own factor")
def shrinkage(sheet: Sheet) -> Term:
    return eq(S * y, _projections(sheet, y))


@page.claim("eigen.shared-vectors", "A506, A542", "The eigenvectors do not depend on λ")
def shared_vectors(sheet: Sheet) -> Term:
    _decompose(sheet, invertible(P))
    _diagonalise(sheet)
    sheet.say("Column k of the second equation: pₖ, free of λ, has the eigenvalue 1/(1 + λdₖ).")
    return eq(K * P, P * D) & eq(S * P, P * factors)


@page.claim("eigen.unit-pair", "A547", "Linear functions pass through the smoother unchanged")
def unit_pair(sheet: Sheet) -> Term:
    sheet.scope = "Any number m + 2 of symbolic knots, with the penalty of penalty.banded."
    m, (a, b), x = natural.m, reals("a b"), family("x")
    Q, R = natural.bands(define("h_{#1}", x[k + 1] - x[k], k))
    sheet.assume(lam > 0, forall(k, 1, m + 1, x[k] < x[k + 1]))
    line, penalty = named(r"\ell", column(i, m + 2, a + b * x[i])), named("K", Q * R.inv * Q.T)
    sheet.let("A line's values at the knots, and the penalty.", line, penalty)
    sheet.lemma("A line has no second differences.", eq(Q.T * line, 0))
    return eq((identity(m + 2) + lam * penalty).inv * line, line)


@page.claim("df.trace", "A550", "The degrees of freedom add up the shrinkage factors")
def df_trace(sheet: Sheet) -> Term:
    _decompose(sheet, invertible(P))
    _diagonalise(sheet, eq(trace(P * factors * P.inv), df))
    return eq(trace(S), df)


@page.claim("df.monotone", "A327", "The degrees of freedom fall as λ grows")
def df_monotone(sheet: Sheet) -> Term:
    sheet.scope = "Every n, in the form of df.trace. One positive eigenvalue makes the fall strict."
    (mu,) = reals(r"\mu")
    sheet.assume(lam > 0, lam < mu, forall(k, 1, n, d[k] >= 0))
    degrees, later = define(r"\mathrm{df}_{#1}", df, lam), substitute(shrink, {lam: mu})
    sheet.let("The degrees of freedom.", degrees(lam))
    drop = derive.value(shrink - later, "factor")
    sheet.lemma("SymPy factors what each term loses.", forall(k, 1, n, drop >= 0))
    return (degrees(mu) <= degrees(lam)) & forall(k, 1, n, implies(d[k] > 0, later < shrink))
