"""The smoothing spline as a kernel method, on [0, 1]."""

from functools import cache

from kernelproof.core.build import (
    all_of,
    between,
    blocks,
    cases,
    define,
    derivative,
    eq,
    forall,
    function,
    identity,
    implies,
    increasing,
    indices,
    integral,
    matrix,
    named,
    norm,
    ones,
    pos,
    psd,
    reals,
    sizes,
    total,
    vector,
)
from kernelproof.core.terms import ZERO, Term, substitute
from kernelproof.theory import derive
from kernelproof.theory.page import KERNELS, Page, Sheet, chain, jump

page = Page(KERNELS)

s, t, x, lam, d1, d2 = reals(r"s t x \lambda d_1 d_2")
f = function("f")
_ramps = pos(s - x) * pos(t - x)
K1 = define("K^1(#1, #2)", integral(x, 0, 1, _ramps), s, t)
in_unit_square = between(0, s, 1), between(0, t, 1)
ANY_F = "Any twice differentiable f."


@cache
def kernel() -> Term:
    """K¹(s, t) in closed form."""
    below, above = (derive.integral(_ramps, x, [0, *order, 1]) for order in ((s, t), (t, s)))
    return cases((s <= t, below), otherwise=above)


def _bend(g: Term) -> Term:
    return derivative(g, x, 2)


def _start(g: Term) -> Term:
    return substitute(g, {x: ZERO})


def _slope(g: Term) -> Term:
    return derivative(g, x, at=0)


@page.claim("taylor.remainder", "B680–686", "Taylor's formula, with the positive part")
def taylor(sheet: Sheet) -> Term:
    sheet.scope = ANY_F
    sheet.assume(between(0, t, 1))
    sheet.say("Integrate the remainder by parts. Beyond t the positive part is zero.")
    line = f(0) + _slope(f(x)) * t
    return chain(
        f(t),
        line + integral(x, 0, t, (t - x) * _bend(f(x))),
        line + integral(x, 0, 1, pos(t - x) * _bend(f(x))),
    )


@page.claim("k1.closed-form", "B744", "The spline kernel in closed form")
def closed_form(sheet: Sheet) -> Term:
    sheet.scope = "The whole unit square, with its diagonal and edges."
    sheet.assume(*in_unit_square)
    sheet.let("The definition.", K1(s, t))
    derived = named(r"\kappa(#1, #2)", kernel(), s, t)
    sheet.let("SymPy integrates, for each order of s and t.", derived)
    return all_of(
        eq(K1(s, t), derived),
        implies(s <= t, eq(K1(s, t), t * s**2 / 2 - s**3 / 6)),
        implies(t <= s, eq(K1(s, t), s * t**2 / 2 - t**3 / 6)),
    )


@page.claim("k1.smoothness", "B746", "A section is cubic, then linear, and C²")
def smoothness(sheet: Sheet) -> Term:
    sheet.scope = "Every section at an inner point t."
    sheet.assume(increasing(0, s, 1), increasing(0, t, 1))
    section = K1(s, t)
    return all_of(
        implies(s < t, eq(derivative(section, s, 3), -1)),
        implies(s > t, eq(derivative(section, s, 2), 0)),
        *(eq(jump(section, s, t, order), 0) for order in range(3)),
    )


@page.claim("erratum.k1-section", "B703", "The positive part is not the section itself")
def section_as_printed(sheet: Sheet) -> Term:
    sheet.assume(*in_unit_square)
    sheet.let("The definition.", K1(s, t))
    return eq(K1(s, t), pos(t - s))


@page.claim("erratum.k1-section.corrected", "B703", "It is the section's second derivative")
def section_curvature(sheet: Sheet) -> Term:
    sheet.scope = "The whole unit square."
    sheet.assume(*in_unit_square)
    return eq(derivative(K1(s, t), s, 2), pos(t - s))


@page.claim("k1.reproducing", "B706", "K¹ reproduces the functions that start flat at zero")
def reproducing(sheet: Sheet) -> Term:
    sheet.scope = f"{ANY_F} Each section lies in the space, too."
    sheet.assume(t > 0, t <= 1, eq(f(0), 0), eq(_slope(f(x)), 0))
    section = K1(x, t)
    return all_of(
        eq(integral(x, 0, 1, _bend(f(x)) * _bend(section)), f(t)),
        eq(_start(section), 0),
        eq(_slope(section), 0),
    )


def _product(g: Term, h: Term) -> Term:
    """The inner product of the direct sum."""
    start = _start(g) * _start(h) + _slope(g) * _slope(h)
    return start + integral(x, 0, 1, _bend(g) * _bend(h))


@page.claim("k1.projection", "B720–726", "The penalty is the squared norm of the projection")
def penalty_is_a_norm(sheet: Sheet) -> Term:
    sheet.scope = ANY_F
    projected = named("Pf(#1)", f(x) - f(0) - _slope(f(x)) * x, x)
    sheet.let("Take away the tangent at zero; what is left is orthogonal to the lines.", projected)
    roughness = integral(x, 0, 1, _bend(f(x)) ** 2)
    return eq(_product(projected, d1 + d2 * x), 0) & eq(_product(projected, projected), roughness)


@page.claim("k0.reproducing", "B714–724", "K⁰ reproduces the lines, and K⁰ + K¹ everything")
def reproducing_all(sheet: Sheet) -> Term:
    sheet.scope = ANY_F
    sheet.assume(t > 0, t <= 1)
    K0, section = define("K^0(#1, #2)", 1 + s * t, s, t), K1(x, t)
    sheet.let("The kernel of the lines.", K0(s, t))
    sheet.say("The product of the direct sum.", _product(f(x), function("g")(x)))
    lines = eq(_product(d1 + d2 * x, K0(x, t)), d1 + d2 * t)
    return lines & eq(_product(f(x), K0(x, t) + section), f(t))


n, m = sizes("n m")
i, j = indices("i j")
S, T = matrix("S", n, n), matrix("T", n, m)
y, c, d, points = vector("y", n), vector("c", n), vector("d", m), vector("x", n)
M = named("M", S + lam * identity(n))
objective = define("J(#1, #2)", norm(y - (S * c + T * d)) ** 2 + lam * (c.T * S * c), c, d)
part = define("Pf(#1)", total(i, 1, n, c[i] * K1(t, points[i])), t)


def _printed(T: Term) -> Term:
    return M.inv * (identity(n) - T * (T.T * M.inv * T).inv * T.T * M.inv) * y


@page.claim("k1.criterion", "B749–752", "The roughness of the kernel part is cᵀSc")
def criterion(sheet: Sheet) -> Term:
    sheet.scope = "Every n. A section's curvature is that of erratum.k1-section.corrected."
    sheet.assume(forall(i, 1, n, between(0, points[i], 1)))
    curvature = named("f''(#1)", total(i, 1, n, c[i] * pos(points[i] - x)), x)
    sheet.let("The line has no curvature, and each section that of a ramp.", curvature, K1(s, t))
    form = total(i, 1, n, total(j, 1, n, c[i] * c[j] * K1(points[i], points[j])))
    return eq(integral(x, 0, 1, curvature**2), form)


@cache
def coefficients() -> tuple[Term, Term]:
    """c and d, from the gradients of the criterion."""
    # The gradient in c is S times this. With it zero, the gradient in d is a multiple of Tᵀc.
    of_d = derive.root(S * c + T * d + lam * c - y, c, S)
    best_d = named(r"\hat d", derive.root(T.T * of_d, d))
    return named(r"\hat c", substitute(of_d, {d: best_d})), best_d


@page.claim("k1.coefficients", "B752–757", "The coefficients of the kernel solution")
def solution(sheet: Sheet) -> Term:
    sheet.scope = "Every n, and an unpenalised part of any dimension m; for a line, m = 2."
    sheet.assume(lam > 0, psd(S))
    J = objective(c, d)
    sheet.let("The criterion.", J, M)
    sheet.lemma(
        "SymPy differentiates it.",
        *(eq(derivative(J, unknown), derive.gradient(J, unknown, S)) for unknown in (c, d)),
    )
    best_c, best_d = coefficients()
    sheet.let("Both vanish if Mc + Td = y and Tᵀc = 0, which SymPy solves.", best_c, best_d)
    excess = norm(S * (c - best_c) + T * (d - best_d)) ** 2 + lam * (
        (c - best_c).T * S * (c - best_c)
    )
    sheet.lemma("Complete the square.", eq(J, objective(best_c, best_d) + excess))
    return all_of(
        eq(best_c, _printed(T)),
        eq(best_d, (T.T * M.inv * T).inv * T.T * M.inv * y),
        objective(best_c, best_d) <= J,
    )


@page.claim("k1.side-conditions", "B759", "The kernel coefficients are orthogonal to the lines")
def side_conditions(sheet: Sheet) -> Term:
    sheet.scope = "Every n, and any T."
    sheet.assume(lam > 0, psd(S))
    best, lines = named(r"\hat c", _printed(T)), blocks([[ones(n, 1), points]])
    sheet.let("The solution of k1.coefficients.", best, M)
    sheet.say("For a line, T holds ones and the points, and the condition is two sums.", lines)
    sums = blocks([[total(i, 1, n, c[i])], [total(i, 1, n, c[i] * points[i])]])
    return eq(T.T * best, 0) & eq(lines.T * c, sums)


def _left_of_the_data(sheet: Sheet) -> None:
    sheet.scope = "Every n."
    sheet.assume(t >= 0, forall(i, 1, n, between(t, points[i], 1)))
    sheet.assume(eq(total(i, 1, n, c[i]), 0), eq(total(i, 1, n, c[i] * points[i]), 0))
    sheet.let("The kernel part of the fit, left of all the data.", part(t), K1(s, t))


def _sections_are_linear(sheet: Sheet) -> None:
    linear = substitute(derive.integral(_ramps, x, [0, t, s, 1]), {s: points[i]})
    sheet.lemma(
        "SymPy integrates: there each section is linear in its own point.",
        forall(i, 1, n, eq(K1(t, points[i]), linear)),
    )


@page.claim("k1.linear-left", "B765", "The kernel part vanishes left of the first point")
def linear_left(sheet: Sheet) -> Term:
    _left_of_the_data(sheet)
    _sections_are_linear(sheet)
    return eq(part(t), 0)


@page.claim("erratum.projection", "B769", "The line does not appear in the projection")
def projection_as_printed(sheet: Sheet) -> Term:
    _left_of_the_data(sheet)
    return eq(part(t), d1 + d2 * t)


@page.claim("erratum.projection.corrected", "B769", "Left of the data, the fit itself is the line")
def projection(sheet: Sheet) -> Term:
    _left_of_the_data(sheet)
    _sections_are_linear(sheet)
    fit = named(r"f_\lambda(#1)", part(t) + d1 + d2 * t, t)
    sheet.let("The whole fit.", fit)
    return eq(fit, d1 + d2 * t)
