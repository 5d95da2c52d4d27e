"""Natural cubic splines and their roughness penalty."""

from collections.abc import Callable
from functools import cache

from kernelproof.core.build import (
    all_of,
    define,
    delta,
    derivative,
    eq,
    family,
    forall,
    function,
    iff,
    implies,
    increasing,
    indices,
    integral,
    named,
    pos,
    reals,
    sizes,
    table,
    total,
)
from kernelproof.core.terms import ONE, Term, substitute
from kernelproof.theory import derive
from kernelproof.theory.page import BASES, Page, Sheet, chain, column

page = Page(BASES)

# a and b are any two of the knots, and p < q are the last two.
x, a, b, p, q, left, right = reals("x a b p q u v")
(m,) = sizes("m")
i, j, k = indices("i j k")

d = define("d_{#2}(#1)", (pos(x - a) ** 3 - pos(x - q) ** 3) / (q - a), x, a)
basis = define("N_{#2}(#1)", d(x, a) - d(x, p), x, a)


def curvature(f: Term) -> Term:
    return derivative(f, x, 2)


def _introduce(sheet: Sheet) -> None:
    sheet.let(
        "Besides 1 and x, the basis has a function for each knot a before the last two, p and q.",
        d(x, a),
        basis(x, a),
    )


@page.claim("natural.linear-tails", "A283", "The natural basis is linear beyond the end knots")
def linear_tails(sheet: Sheet) -> Term:
    sheet.scope = "Any number of symbolic knots: a is any one of them."
    sheet.assume(increasing(a, p, q))
    _introduce(sheet)
    line = derive.value(basis(x, a), "factor", [a, p, q, x])
    sheet.say("SymPy multiplies out right of the last knot, and the higher powers cancel.", line)
    return all_of(
        implies(x <= a, eq(basis(x, a), 0)),
        implies(x >= q, eq(basis(x, a), line)),
        implies((x < a) | (x > q), eq(curvature(basis(x, a)), 0)),
    )


xi, theta = family(r"\xi"), family(r"\theta")
beta = reals(r"\beta_0 \beta_1 \beta_2 \beta_3")
last = reals(r"\theta_p \theta_q")
spline = named(
    "f(#1)",
    beta[0] + beta[1] * x + beta[2] * x**2 + beta[3] * x**3
    + total(k, 1, m, theta[k] * pos(x - xi[k]) ** 3)
    + last[0] * pos(x - p) ** 3 + last[1] * pos(x - q) ** 3,
    x,
)  # fmt: skip
moments = named("s_0", total(k, 1, m, theta[k])), named("s_1", total(k, 1, m, theta[k] * xi[k]))


def _tails() -> list[tuple[Term, Term]]:
    """The second and third derivatives in each tail, and what they come to."""
    third = 6 * (beta[3] + moments[0] + last[0] + last[1])
    second = 2 * beta[2] + third * right - 6 * (moments[1] + last[0] * p + last[1] * q)
    return [
        (derivative(spline, x, 2, at=left), 2 * beta[2] + 6 * beta[3] * left),
        (derivative(spline, x, 3, at=left), 6 * beta[3]),
        (derivative(spline, x, 2, at=right), second),
        (derivative(spline, x, 3, at=right), third),
    ]


@cache
def _fixed() -> dict[Term, Term]:
    unknowns = [*beta[2:], *last]
    return dict(zip(unknowns, derive.solution([v for _, v in _tails()], *unknowns), strict=True))


@page.claim("natural.dimension", "A284", "Linear tails remove four degrees of freedom")
def dimension(sheet: Sheet) -> Term:
    sheet.scope = "Any number m + 2 of symbolic knots, from three."
    sheet.assume(increasing(left, p, q, right), forall(k, 1, m, increasing(left, xi[k], p)))
    sheet.let("A cubic spline has m + 6 coefficients.", spline, *moments)
    sheet.lemma(
        "A tail is linear when the second and third derivatives vanish at a point of it, u or v.",
        *(eq(*pair) for pair in _tails()),
    )
    sheet.say("SymPy solves: exactly four coefficients are fixed, and the others stay free.")
    linear = all_of(*(eq(derived, 0) for derived, _ in _tails()))
    return iff(linear, all_of(*(eq(*pair) for pair in _fixed().items())))


@page.claim("natural.span", "A357–362", "The natural basis spans the natural splines")
def span(sheet: Sheet) -> Term:
    sheet.scope = "Any number m + 2 of symbolic knots, from three."
    sheet.assume(p < q, forall(k, 1, m, xi[k] < p), *(eq(*pair) for pair in _fixed().items()))
    sheet.let("Take a cubic spline whose tails are linear, by natural.dimension.", spline, *moments)
    _introduce(sheet)
    expansion = total(k, 1, m, theta[k] * (q - xi[k]) * basis(x, xi[k]))
    return eq(spline, beta[0] + beta[1] * x + expansion)


_product = curvature(basis(x, a)) * curvature(basis(x, b))


@cache
def penalty_entry() -> Term:
    """The entry of Ω for the knots a ≤ b."""
    return derive.integral(_product, x, [left, a, b, p, q, right], "factor")


@page.claim("penalty.entries", "A386", "The entries of the penalty matrix in closed form")
def penalty_entries(sheet: Sheet) -> Term:
    sheet.scope = (
        "Any number of symbolic knots: a ≤ b are any two before the last two, and [u, v] is any "
        "interval that holds them all."
    )
    sheet.assume(left <= a, a <= b, increasing(b, p, q), q <= right)
    _introduce(sheet)
    derived = named(r"\Omega_{ab}", penalty_entry())
    sheet.let("SymPy differentiates twice, and integrates from each knot to the next.", derived)
    cross = 3 * a * b - a * p - 2 * a * q - b**2 - b * p + 2 * p * q
    printed = 6 * (p - b) * cross / ((q - a) * (q - b))
    return chain(integral(x, left, right, _product), derived, printed)


@page.claim("penalty.null-space", "B784", "Two rows and columns of the penalty vanish")
def null_space(sheet: Sheet) -> Term:
    sheet.scope = "Against any twice differentiable g, and so against every basis function."
    g, first, second = function("g")(x), named("N_1(#1)", ONE, x), named("N_2(#1)", x, x)
    sheet.let("The first two basis functions have no curvature.", first, second)
    pairs = [(first, g), (second, g), (g, first), (g, second)]
    return all_of(*(eq(integral(x, left, right, curvature(f) * curvature(h)), 0) for f, h in pairs))


# The same splines by their values f and second derivatives γ at m + 2 knots, with gaps h.
h, f, gamma = family("h"), family("f"), family(r"\gamma")
gaps_are_positive = forall(j, 1, m + 1, h[j] > 0)


def bands(h: Callable[[Term], Term]) -> tuple[Term, Term]:
    """Q and R, for these gaps."""
    here, after = 1 / h(j), 1 / h(j + 1)
    of_Q = delta(i, j) * here - delta(i, j + 1) * (here + after) + delta(i, j + 2) * after
    beside = delta(i + 1, j) * h(j) + delta(i, j + 1) * h(i)
    of_R = delta(i, j) * (h(i) + h(i + 1)) / 3 + beside / 6
    return named("Q", table(i, j, m + 2, m, of_Q)), named("R", table(i, j, m, m, of_R))


Q, R = bands(h)
roughness = named("K", Q * R.inv * Q.T)


@cache
def _cubic() -> Callable[..., Term]:
    """The cubic of interval j, at a distance x from the interval's left end."""
    c, given = reals("c_0 c_1 c_2 c_3"), reals("h f_0 f_1 g_0 g_1")
    cubic = c[0] + c[1] * x + c[2] * x**2 + c[3] * x**3
    ends = [derivative(cubic, x, order, at=at) for order in (0, 2) for at in (0, given[0])]
    found = derive.solution([end - value for end, value in zip(ends, given[1:], strict=True)], *c)
    cubic = substitute(cubic, dict(zip(c, found, strict=True)))
    data = h[j], f[j], f[j + 1], gamma[j], gamma[j + 1]
    return define("s_{#2}(#1)", substitute(cubic, dict(zip(given, data, strict=True))), x, j)


_mix = (h[j] * gamma[j] + 2 * (h[j] + h[j + 1]) * gamma[j + 1] + h[j + 1] * gamma[j + 2]) / 6


def _kink(sheet: Sheet) -> Term:
    """The jump in slope at inner knot j."""
    sheet.scope = "Any number m + 2 of symbolic knots, from three, with gaps h."
    sheet.assume(gaps_are_positive, eq(gamma[1], 0), eq(gamma[m + 2], 0))
    cubic = _cubic()
    sheet.let("SymPy finds the cubic with values f and curvatures γ at its ends.", cubic(x, j))
    slopes = derivative(cubic(x, j + 1), x, at=0), derivative(cubic(x, j), x, at=h[j])
    kink = named(r"\kappa_{#1}", slopes[0] - slopes[1], j)
    sheet.let("The pieces form a natural spline when these kinks vanish.", kink)
    return kink


def _penalty(sheet: Sheet) -> Term:
    squared = curvature(_cubic()(x, j)) ** 2
    penalty = named("J", total(j, 1, m + 1, integral(x, 0, h[j], squared)))
    sheet.let("The penalty.", penalty)
    sheet.lemma(
        "SymPy integrates over one interval. Collect the terms knot by knot.",
        eq(penalty, total(j, 1, m + 1, derive.integral(squared, x, [0, h[j]], "factor"))),
        eq(penalty, total(j, 1, m, gamma[j + 1] * _mix)),
    )
    return penalty


@page.claim("natural.interpolation", "B784", "A natural spline is fixed by its values at the knots")
def interpolation(sheet: Sheet) -> Term:
    sheet.say("One that vanishes at the knots is zero, so the square basis matrix is invertible.")
    smooth = forall(j, 1, m, eq(_kink(sheet), 0))
    sheet.assume(forall(j, 1, m + 2, eq(f[j], 0)))
    size = named("w_{#1}", h[j] * (gamma[j] ** 2 + gamma[j + 1] ** 2), j)
    sheet.let("This is never negative, and is zero only if piece j is.", size)
    measures = forall(j, 1, m + 1, (size >= 0) & implies(eq(size, 0), eq(_cubic()(x, j), 0)))
    sheet.lemma("Indeed:", measures)
    penalty, whole = _penalty(sheet), total(j, 1, m + 1, size)
    sheet.lemma("The penalty bounds the total.", 6 * penalty >= whole)
    sheet.lemma("Without kinks, each knot's term is zero.", implies(smooth, eq(penalty, 0)))
    sheet.say("So the total is zero. No term is negative, so each is zero, and so is each piece.")
    return implies(smooth, eq(whole, 0)) & measures


@page.claim("penalty.banded", "A476", "The penalty from two tridiagonal matrices")
def banded(sheet: Sheet) -> Term:
    kink = _kink(sheet)
    values = named(r"\mathbf f", column(i, m + 2, f[i]))
    inner = named(r"\boldsymbol\gamma", column(i, m, gamma[i + 1]))
    sheet.let("The values at all the knots, and the curvatures at the inner ones.", values, inner)
    sheet.let("The two matrices.", Q, R)
    kinks = forall(j, 1, m, eq(kink, (Q.T * values - R * inner)[j]))
    sheet.lemma("So Qᵀf = Rγ says exactly that there are no kinks.", kinks)
    penalty = _penalty(sheet)
    sheet.lemma("It is a quadratic form in γ.", eq(penalty, inner.T * R * inner))
    natural = eq(Q.T * values, R * inner)
    return kinks & implies(natural, eq(penalty, values.T * Q * R.inv * Q.T * values))
