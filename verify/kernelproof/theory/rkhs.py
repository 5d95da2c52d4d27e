"""Reproducing kernel Hilbert spaces and the representer theorem.

A function is an element of an inner-product space H, and Φ(x) is the section k(·, x).
"""

from kernelproof.core.build import (
    define,
    derivative,
    eq,
    family,
    forall,
    function,
    identity,
    implies,
    indices,
    inner,
    matrix,
    named,
    ne,
    norm,
    psd,
    reals,
    sizes,
    table,
    total,
    vector,
)
from kernelproof.core.sorts import REAL
from kernelproof.core.terms import Term, symbol
from kernelproof.theory import derive
from kernelproof.theory.kernels import H, X, dot, feature, other, point, points
from kernelproof.theory.page import KERNELS, Page, Sheet, chain

page = Page(KERNELS)

n, m = sizes("n m")
i, j = indices("i j")
(lam,) = reals(r"\lambda")
alpha, beta, y, K = vector(r"\alpha", n), vector(r"\beta", m), vector("y", n), matrix("K", n, n)
others = family("z", X)
ANY_SPACE = "Any inner-product space of functions with a reproducing kernel."

# On spans of sections, the inner product is defined from the kernel alone.
kernel = function("k", X, X)
f = define("f(#1)", total(i, 1, n, alpha[i] * kernel(point, points[i])), point)
g = define("g(#1)", total(j, 1, m, beta[j] * kernel(point, others[j])), point)
product = named(
    r"\langle f, g\rangle",
    total(i, 1, n, total(j, 1, m, alpha[i] * beta[j] * kernel(points[i], others[j]))),
)
symmetry = forall(
    i, 1, n, forall(j, 1, m, eq(kernel(points[i], others[j]), kernel(others[j], points[i])))
)

# In H, the same combination of sections.
combination = named("f", total(j, 1, n, alpha[j] * feature(points[j])))


def value(function: Term, at: Term) -> Term:
    return inner(function, feature(at))


@page.claim("rkhs.reproducing", "A742, B650", "The reproducing property on spans of sections")
def reproducing(sheet: Sheet) -> Term:
    sheet.scope = "Any symmetric kernel on any set, and any finite combination of its sections."
    sheet.assume(forall(i, 1, n, eq(kernel(points[i], point), kernel(point, points[i]))))
    sheet.let(
        "Two combinations of sections, and their product by definition.",
        f(point),
        g(point),
        product,
    )
    with_section = total(i, 1, n, total(j, 1, 1, alpha[i] * 1 * kernel(points[i], point)))
    with_section = named(r"\langle f, k(\cdot, #1)\rangle", with_section, point)
    sheet.let("A section is a combination with one term, of weight one.", with_section)
    sheet.say("The second equation says the same of a feature map Φ and its kernel.")
    through_features = total(j, 1, n, alpha[j] * inner(feature(point), feature(points[j])))
    return eq(with_section, f(point)) & eq(value(combination.args[0], point), through_features)


@page.claim("erratum.inner-product", "B535–537", "The sum runs over i, but its weights are in j")
def inner_product_as_printed(sheet: Sheet) -> Term:
    sheet.assume(symmetry)
    sheet.let("The function f, and its product with g.", f(point), product)
    sheet.say("The expansion of g has the same slip.")
    return eq(product, total(i, 1, m, beta[j] * f(others[i])))


@page.claim("erratum.inner-product.corrected", "B535–537", "The product from either one's values")
def inner_product(sheet: Sheet) -> Term:
    sheet.scope = "Any symmetric kernel, and sums of any finite lengths."
    sheet.assume(symmetry)
    sheet.let("Two combinations of sections, and their product.", f(point), g(point), product)
    by_g, by_f = total(i, 1, n, alpha[i] * g(points[i])), total(j, 1, m, beta[j] * f(others[j]))
    return chain(product, by_g, by_f)


@page.claim("rkhs.norm", "A980, B602", "Norms and values come from the Gram matrix")
def gram_norm(sheet: Sheet) -> Term:
    sheet.scope = f"Every n. {ANY_SPACE}"
    gram = named("K", table(i, j, n, n, dot(points[i], points[j])))
    sheet.let(
        "Φ(x) is the section at x, so f(x) is ⟨f, Φ(x)⟩.", dot(point, other), gram, combination
    )
    values = forall(i, 1, n, eq(value(combination, points[i]), (gram * alpha)[i]))
    return eq(norm(combination) ** 2, alpha.T * gram * alpha) & values


@page.claim("rkhs.lipschitz", "B541", "The norm bounds differences of values")
def lipschitz(sheet: Sheet) -> Term:
    sheet.scope = ANY_SPACE
    any_f, apart = symbol("f", H), feature(point) - feature(other)
    at = define("f(#1)", value(any_f, point), point)
    sheet.let("Φ(x) is the section at x, which reproduces values.", at(point))
    sheet.lemma("Cauchy–Schwarz.", abs(inner(any_f, apart)) <= norm(any_f) * norm(apart))
    return abs(at(point) - at(other)) <= norm(any_f) * norm(apart)


@page.claim("rkhs.unique-kernel", "B555", "A space has only one reproducing kernel")
def unique_kernel(sheet: Sheet) -> Term:
    sheet.scope = ANY_SPACE
    first, second = symbol("k_x", H), symbol("k'_x", H)
    sheet.say(
        "Two sections at x that both reproduce give the same product with every function. Only "
        "their products with the two sections themselves are needed."
    )
    sheet.assume(*(eq(inner(any_f, first), inner(any_f, second)) for any_f in (first, second)))
    sheet.lemma("Their distance is then zero.", eq(norm(first - second) ** 2, 0))
    return eq(first, second)


@page.claim("rkhs.representer", "A970, B590–598", "A minimiser is a combination of sections")
def representer(sheet: Sheet) -> Term:
    sheet.scope = (
        f"Every n, any loss L and any strictly increasing Ω. {ANY_SPACE} That a function can be "
        "split against a span of finite dimension is taken as known."
    )
    rest, loss, penalty = symbol("r", H), function("L", REAL, REAL), function(r"\Omega")
    sheet.let(
        "Split a function into a combination of sections and an orthogonal rest r.", combination
    )
    whole, any_f = combination + rest, symbol("h", H)
    short, long = norm(combination) ** 2, norm(whole) ** 2
    sheet.say("That Ω increases is needed only at the two squared norms.")
    sheet.assume(lam > 0, forall(i, 1, n, eq(value(rest, points[i]), 0)))
    sheet.assume(implies(short < long, penalty(short) < penalty(long)))
    fit = define(r"\mathrm{Loss}(#1)", total(i, 1, n, loss(y[i], value(any_f, points[i]))), any_f)
    sheet.let("The loss sees only values at the data.", fit(any_f))
    same_loss, pythagoras = eq(fit(whole), fit(combination)), eq(long, short + norm(rest) ** 2)
    sheet.lemma("The rest changes no such value.", same_loss)
    sheet.lemma("Pythagoras.", pythagoras)
    worse = fit(whole) + lam * penalty(long) > fit(combination) + lam * penalty(short)
    return implies(ne(rest, 0), worse) & same_loss & pythagoras


ridge_coefficients = named(r"\hat\alpha", (K + lam * identity(n)).inv * y)


@page.claim("rkhs.ridge", "A1019", "Kernel ridge regression in closed form")
def ridge(sheet: Sheet) -> Term:
    sheet.scope = "Every n. K may be singular; then other coefficients give the same function."
    sheet.assume(lam > 0, psd(K))
    objective = define("J(#1)", norm(y - K * alpha) ** 2 + lam * (alpha.T * K * alpha), alpha)
    best, gradient = ridge_coefficients, derivative(objective(alpha), alpha)
    sheet.let("The criterion, for squared loss.", objective(alpha))
    sheet.lemma(
        "SymPy differentiates it.", eq(gradient, derive.gradient(objective(alpha), alpha, K))
    )
    sheet.let("K is a common factor, and the other one vanishes here.", best)
    excess = norm(K * (alpha - best)) ** 2 + lam * ((alpha - best).T * K * (alpha - best))
    sheet.lemma("Complete the square.", eq(objective(alpha), objective(best) + excess))
    stationary = eq(derivative(objective(alpha), alpha, at=best), 0)
    return stationary & (objective(alpha) >= objective(best))
