"""Particular kernels: which are nonnegative definite, and what their features are."""

from collections.abc import Callable

from kernelproof.core.build import (
    INFINITY,
    all_of,
    binomial,
    blocks,
    define,
    eq,
    exp,
    factorial,
    family,
    forall,
    function,
    indicator,
    indices,
    inner,
    integral,
    named,
    norm,
    reals,
    sizes,
    smaller,
    sqrt,
    total,
    vector,
)
from kernelproof.core.sorts import Point, Space
from kernelproof.core.terms import ONE, Term, matrix_sort, symbol
from kernelproof.theory import derive
from kernelproof.theory.page import KERNELS, Page, Sheet, column

page = Page(KERNELS)

n, p = sizes("n p")
i, j, k = indices("i j k")
s, t, gamma, sigma = reals(r"s t \gamma \sigma")
a, u, v = vector("a", n), vector("u", p), vector("v", p)
X, H = Point("X"), Space("H")
feature = function(r"\Phi", X, result=H)
point, other, points = symbol("x", X), symbol("x'", X), family("x", X)
dot = define("k(#1, #2)", inner(feature(point), feature(other)), point, other)

Kernel = Callable[..., Term]


def _form(kernel: Kernel, x: Term) -> Term:
    return total(i, 1, n, total(j, 1, n, a[i] * a[j] * kernel(x[i], x[j])))


def _nonnegative_definite(kernel: Kernel, x: Term) -> Term:
    return eq(kernel(x[1], x[2]), kernel(x[2], x[1])) & (_form(kernel, x) >= 0)


@page.claim(
    "kernel.dot-product-psd", "A670–686, B513, B552", "Dot-product kernels are nonnegative definite"
)
def dot_product_psd(sheet: Sheet) -> Term:
    sheet.scope = "Any number of points of any set, and any map into an inner-product space."
    sheet.let("The kernel. With the identity for Φ, it is the linear one.", dot(point, other))
    square = norm(total(i, 1, n, a[i] * feature(points[i]))) ** 2
    sheet.lemma("The double sum is a squared length.", eq(_form(dot, points), square))
    return _nonnegative_definite(dot, points)


@page.claim("kernel.min-psd", "B515", "The kernel min(x, y) is nonnegative definite on [0, 1]")
def min_psd(sheet: Sheet) -> Term:
    sheet.scope = "Any number of points, on [0, 1] or anywhere else on the positive half-line."
    x = family("x")
    sheet.assume(forall(i, 1, n, x[i] >= 0))
    square = integral(t, 0, INFINITY, total(i, 1, n, a[i] * indicator(t < x[i])) ** 2)
    shared = integral(t, 0, INFINITY, indicator(t < x[i]) * indicator(t < x[j]))
    sheet.say(
        "The minimum is the length that two intervals share.", eq(smaller(x[i], x[j]), shared)
    )
    sheet.lemma("So the double sum integrates a square.", eq(_form(smaller, x), square))
    return _nonnegative_definite(smaller, x)


def _radial_psd(sheet: Sheet, profile: Term) -> Term:
    sheet.scope = "Any number of points in any dimension."
    sheet.assume(sigma > 0)
    kernel = define("k(#1, #2)", profile, u, v)
    sheet.let("The kernel.", kernel(u, v))
    return _nonnegative_definite(kernel, family("x", matrix_sort(p, 1)))


@page.claim("kernel.gaussian-psd", "B514", "The Gaussian kernel is nonnegative definite")
def gaussian_psd(sheet: Sheet) -> Term:
    return _radial_psd(sheet, exp(-(norm(u - v) ** 2) / (2 * sigma**2)))


@page.claim("kernel.exponential-psd", "B516", "The exponential kernel is nonnegative definite")
def exponential_psd(sheet: Sheet) -> Term:
    return _radial_psd(sheet, exp(-norm(u - v) / sigma))


@page.claim("kernel.pearson", "B308", "On standardised data the linear kernel is a correlation")
def pearson(sheet: Sheet) -> Term:
    sheet.scope = "Any number p of features; each observation is standardised across its own."
    mean = define(r"\bar{#1}", total(k, 1, p, u[k]) / p, u)
    spread = define("S_{#1#2}", total(j, 1, p, (u[j] - mean(u)) * (v[j] - mean(v))), u, v)
    standard = define("z(#1)", column(i, p, (u[i] - mean(u)) / sqrt(spread(u, u) / p)), u)
    correlation = named("r(#1, #2)", spread(u, v) / (sqrt(spread(u, u)) * sqrt(spread(v, v))), u, v)
    sheet.assume(spread(u, u) > 0, spread(v, v) > 0)
    sheet.let("Means and sums of products.", mean(u), spread(u, v))
    sheet.let("A standardised observation, and Pearson's coefficient.", standard(u), correlation)
    return eq(inner(standard(u), standard(v)), p * correlation)


def poly_features(x: Term) -> Term:
    root = sqrt(2)
    features = [ONE, root * x[1], root * x[2], x[1] ** 2, x[2] ** 2, root * x[1] * x[2]]
    return named("h(#1)", blocks([[feature] for feature in features]), x)


def _expanded(features: int, degree: int) -> tuple[Term, Term]:
    x, y = vector("x", features), vector("y", features)
    kernel = (1 + total(k, 1, features, x[k] * y[k])) ** degree
    return kernel, derive.value(kernel)


@page.claim("kernel.poly-feature-map", "B324", "The six features of the quadratic kernel")
def poly_feature_map(sheet: Sheet) -> Term:
    sheet.scope = "Two features and degree two."
    x, y = vector("x", 2), vector("y", 2)
    kernel, expanded = _expanded(2, 2)
    sheet.lemma("SymPy multiplies out.", eq(kernel, expanded))
    sheet.let("Share each term between x and y.", poly_features(x))
    return eq((1 + inner(x, y)) ** 2, inner(poly_features(x), poly_features(y)))


@page.claim("kernel.poly-dimension", "B322, B362", "The polynomial kernel has C(p + d, d) features")
def poly_dimension(sheet: Sheet) -> Term:
    sheet.scope = (
        "For every p and d, the formula obeys the recurrence and the starting values that count "
        "the monomials; the induction over them is left to the reader. For (p, d) = (2, 2), (2, 3) "
        "and (3, 3) the kernel is multiplied out and its terms are counted."
    )
    (d,) = sizes("d")
    count = define("c(#1, #2)", binomial(p + d, d), p, d)
    sheet.let(
        "The formula for the number of monomials in p variables, up to degree d.", count(p, d)
    )
    sheet.say("A monomial lacks the last variable, or is that variable times one of lower degree.")
    parts = [
        eq(count(p, d), count(p - 1, d) + count(p, d - 1)),
        eq(count(p, 0), 1),
        eq(count(0, d), 1),
    ]
    for features, degree in (2, 2), (2, 3), (3, 3):
        kernel, expanded = _expanded(features, degree)
        sheet.lemma(f"SymPy multiplies out for p = {features}, d = {degree}.", eq(kernel, expanded))
        parts.append(eq(count(features, degree), len(expanded.args)))
    return all_of(*parts)


radial_feature = define(
    r"\phi_{#1}(#2)", exp(-gamma * s**2) * sqrt((2 * gamma) ** k / factorial(k)) * s**k, k, s
)


@page.claim("kernel.rbf-feature-map", "B342", "The radial kernel's infinite feature map")
def rbf_feature_map(sheet: Sheet) -> Term:
    sheet.scope = "One dimension; the whole series."
    sheet.assume(gamma > 0)
    sheet.say("Split off the squares, and expand the exponential of the cross term.")
    sheet.let("Each power gives a feature.", radial_feature(k, s))
    series = total(k, 0, INFINITY, radial_feature(k, s) * radial_feature(k, t))
    return eq(exp(-gamma * (s - t) ** 2), series)


@page.claim("kernel.radial-local", "B351–353", "The radial kernel fades with distance and with γ")
def radial_local(sheet: Sheet) -> Term:
    (larger,) = reals(r"\gamma'")
    sheet.assume(gamma > 0, gamma < larger, s > 0, s < t)
    sheet.say("Here s and t are distances from a training point.")
    near = exp(-gamma * s**2)
    return (exp(-gamma * t**2) < near) & (exp(-larger * s**2) < near)
