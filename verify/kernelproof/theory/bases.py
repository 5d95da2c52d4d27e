"""Piecewise polynomials, truncated powers and B-splines."""

from collections.abc import Callable, Sequence
from math import factorial
from operator import mul

from kernelproof.core.build import (
    all_of,
    between,
    define,
    delta,
    derivative,
    eq,
    family,
    forall,
    iff,
    implies,
    increasing,
    indicator,
    indices,
    named,
    pos,
    reals,
    sizes,
    total,
    vector,
)
from kernelproof.core.sorts import INT
from kernelproof.core.terms import Term, substitute
from kernelproof.theory import derive
from kernelproof.theory.page import BASES, Page, Sheet, added, jump, multiplied

page = Page(BASES)

x, xi, xi1, xi2 = reals(r"x \xi \xi_1 \xi_2")
beta = reals(r"\beta_1 \beta_2 \beta_3 \beta_4 \beta_5 \beta_6")
regions = [
    define("h_1(#1)", indicator(x < xi1), x),
    define("h_2(#1)", indicator((xi1 <= x) & (x < xi2)), x),
    define("h_3(#1)", indicator(xi2 <= x), x),
]


@page.claim("basis.piecewise-constant", "A141", "Least squares on indicators gives the means")
def piecewise_constant(sheet: Sheet) -> Term:
    sheet.scope = "Any number of observations, in any number M of regions that do not overlap."
    (n, M), (i, m), region = sizes("n M"), indices("i m"), family("r", INT)
    y, level = vector("y", n), family(r"\beta")[m]
    h = named("h_{#1}(x_{#2})", delta(region[i], m), m, i)
    count = named("n_{#1}", total(i, 1, n, h), m)
    mean = family(r"\bar y")[m]
    sheet.let("Observation i lies in region rᵢ, and each basis function marks a region.", h)
    sheet.let("The count of a region. Its mean ȳ is what the second hypothesis says.", count)
    sheet.assume(forall(i, 1, n, between(1, region[i], M)))
    sheet.assume(forall(m, 1, M, eq(count * mean, total(i, 1, n, h * y[i]))))

    def rss(value: Term) -> Term:
        return total(i, 1, n, (y[i] - total(m, 1, M, value * h)) ** 2)

    def by_region(value: Term) -> Term:
        return total(m, 1, M, total(i, 1, n, h * (y[i] - value) ** 2))

    excess = total(m, 1, M, count * (level - mean) ** 2)
    sheet.lemma(
        "Complete the square in each region.", eq(by_region(level), by_region(mean) + excess)
    )
    sheet.lemma(
        "Each observation meets one coefficient only.",
        *(eq(rss(value), by_region(value)) for value in (level, mean)),
    )
    return rss(level) >= rss(mean)


def three_lines(coefficients: Sequence[Term]) -> Term:
    """In the lecture's order: three indicators, then x times each."""
    basis = [h(x) for h in regions] + [x * h(x) for h in regions]
    return added(b * h for b, h in zip(coefficients, basis, strict=True))


def joined(b: Sequence[Term]) -> Term:
    return eq(b[0] + b[3] * xi1, b[1] + b[4] * xi1) & eq(b[1] + b[4] * xi2, b[2] + b[5] * xi2)


lines = named("f(#1)", three_lines(beta), x)
continuous = eq(jump(lines, x, xi1), 0) & eq(jump(lines, x, xi2), 0)


@page.claim("erratum.continuity", "A163–165", "The constraints do not match the basis's order")
def continuity_as_printed(sheet: Sheet) -> Term:
    b1, b2, b3, b4, b5, b6 = beta
    sheet.assume(xi1 < xi2, eq(b1 + b2 * xi1, b3 + b4 * xi1), eq(b3 + b4 * xi2, b5 + b6 * xi2))
    sheet.let("The basis lists the three indicators first, and then x times each.", lines)
    sheet.say("The constraints pair the coefficients as if each slope followed its intercept.")
    return continuous


@page.claim("erratum.continuity.corrected", "A163–165", "The constraints that join the lines")
def continuity(sheet: Sheet) -> Term:
    sheet.scope = "Two symbolic knots."
    sheet.assume(xi1 < xi2)
    sheet.let("In region m the intercept is βₘ and the slope βₘ₊₃.", lines)
    return iff(continuous, joined(beta))


@page.claim("basis.hinge-span", "A167–179", "Hinges span the continuous piecewise lines")
def hinge_span(sheet: Sheet) -> Term:
    sheet.scope = "Two symbolic knots, and both inclusions."
    sheet.assume(xi1 < xi2, joined(beta))
    theta = reals(r"\theta_1 \theta_2 \theta_3 \theta_4")
    hinges = theta[0] + theta[1] * x + theta[2] * pos(x - xi1) + theta[3] * pos(x - xi2)
    orders = [x, xi1, xi2], [xi1, x, xi2], [xi1, xi2, x]
    pieces = [derive.value(hinges, order=order) for order in orders]
    of_theta = [derive.value(derivative(line, x, k, at=0)) for k in (0, 1) for line in pieces]
    sheet.say("SymPy reads the line of each region off a combination of hinges.")
    matched = [of_theta[m] - beta[m] for m in (0, 3, 4, 5)]
    of_beta = dict(zip(theta, derive.solution(matched, *theta), strict=True))
    sheet.say(
        "It solves for the combination that has given lines.",
        all_of(*map(eq, theta, of_beta.values())),
    )
    sheet.let("The piecewise linear function.", lines)
    return all_of(
        eq(lines, substitute(hinges, of_beta)), eq(hinges, three_lines(of_theta)), joined(of_theta)
    )


def _smoothness(order: int) -> list[Term]:
    """A truncated power's derivatives pass the knot unbroken, except the last."""
    power = pos(x - xi) ** (order - 1) if order > 1 else indicator(x >= xi)
    rises = [0] * (order - 1) + [factorial(order - 1)]
    return [eq(jump(power, x, xi, k), rise) for k, rise in enumerate(rises)]


@page.claim("basis.cubic-smoothness", "A201–216", "A truncated cubic is C² and not C³")
def cubic_smoothness(sheet: Sheet) -> Term:
    sheet.scope = "A symbolic knot. Elsewhere the function is a polynomial."
    for k in range(1, 4):
        slope = derivative(pos(x - xi) ** 3, x, k)
        right = derive.value(slope, "factor", [xi, x])
        sheet.lemma(f"SymPy: derivative {k}, right of the knot.", implies(x > xi, eq(slope, right)))
    return all_of(*_smoothness(4))


@page.claim("basis.order-m", "A218–224", "Order M: M − 2 smooth derivatives, dimension M + K")
def order_m(sheet: Sheet) -> Term:
    sheet.scope = (
        "A generic knot. The smoothness: the step of an induction over every order, and orders 1 "
        "to 6 in full. The dimension: orders up to 6, where each knot adds one to the first "
        "piece's M, whatever the number of knots."
    )
    (m,), c = sizes("m"), reals("c_0 c_1 c_2 c_3 c_4 c_5")
    sheet.say("Each derivative lowers a truncated power by one; all but the last are continuous.")
    power = pos(x - xi) ** m
    parts = [eq(derivative(pos(x - xi) ** (m + 1), x), (m + 1) * power), eq(jump(power, x, xi), 0)]
    for order in range(1, 7):
        parts += _smoothness(order)
    sheet.say(
        "Conversely, let q be the difference of the two pieces at a knot. If they join that "
        "smoothly, q is a multiple of that power: the knot adds exactly one dimension."
    )
    for order in range(2, 7):
        q = named(f"q_{order}(#1)", c[0] + added(c[k] * x**k for k in range(1, order)), x)
        smooth = all_of(*(eq(derivative(q, x, k, at=xi), 0) for k in range(order - 1)))
        parts.append(implies(smooth, eq(q, c[order - 1] * (x - xi) ** (order - 1))))
    return all_of(*parts)


t = reals("t_1 t_2 t_3 t_4 t_5 t_6 t_7 t_8")


def b_spline(j: int, order: int = 4) -> Term:
    """The Cox–de Boor recursion, from knot `t[j]`."""
    if order == 1:
        body = indicator((t[j] <= x) & (x < t[j + 1]))
    else:
        rising = (x - t[j]) / (t[j + order - 1] - t[j])
        falling = (t[j + order] - x) / (t[j + order] - t[j + 1])
        body = rising * b_spline(j, order - 1) + falling * b_spline(j + 1, order - 1)
    return named(f"B_{{{j + 1},{order}}}(#1)", body, x)


@page.claim("basis.b-spline-span", "A254", "B-splines span the same space and sum to one")
def b_spline_span(sheet: Sheet) -> Term:
    sheet.scope = (
        "Cubic splines on distinct symbolic knots, any number of them: x is in a generic interval, "
        "with the four B-splines that are not zero there, and v and w are outside a support."
    )
    tau, before, after = reals(r"\tau v w")
    sheet.assume(increasing(before, *t), t[3] <= x, x < t[4], after >= t[4])
    splines = [b_spline(j) for j in range(4)]
    sheet.let("B-splines are defined by recursion on the order.", b_spline(0, 1), splines[0])

    def difference(j: int) -> Term:
        own = t[j : j + 5]
        powers = (pos(x - u) ** 3 / multiplied(v - u for v in own if v is not u) for u in own)
        return named(f"D_{j + 1}(#1)", (own[-1] - own[0]) * added(powers), x)

    sheet.let("Each is a divided difference of truncated powers, so in their span.", difference(0))
    same = [eq(spline, difference(j)) for j, spline in enumerate(splines)]
    same += [substitute(same[0], {x: outside}) for outside in (before, after)]
    sheet.say("Marsden's identity gives back every cubic, and from it each truncated power.")

    def marsden(part: Callable[[Term], Term], at: Term) -> Term:
        weights = (multiplied(part(u - at) for u in t[j + 1 : j + 4]) for j in range(4))
        return eq(part(x - at) ** 3, added(map(mul, weights, splines)))

    truncated = [marsden(pos, knot) for knot in t[1:7]]
    return all_of(eq(added(splines), 1), *same, marsden(lambda z: z, tau), *truncated)
