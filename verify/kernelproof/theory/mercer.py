"""Kernels by their eigenfunctions."""

from kernelproof.core.build import (
    INFINITY,
    PI,
    all_of,
    between,
    cos,
    define,
    delta,
    eq,
    family,
    forall,
    function,
    implies,
    indices,
    inner,
    integral,
    named,
    ne,
    reals,
    sin,
    sizes,
    smaller,
    sqrt,
    total,
)
from kernelproof.core.sorts import INT, REAL
from kernelproof.core.terms import Term, substitute
from kernelproof.theory import derive
from kernelproof.theory.page import KERNELS, Page, Sheet, chain, column

page = Page(KERNELS)

n, m, L = sizes("n m L")
i, j, k, r = indices(r"i j k \ell")
x, y, s = reals("x y s")
lam, alpha, beta, xs, ys = map(family, [r"\lambda", r"\alpha", r"\beta", "x", "y"])
phi = function(r"\phi", INT, REAL)
kernel = define("k(#1, #2)", total(r, 1, L, lam[r] * phi(r, x) * phi(r, y)), x, y)
f = define("f(#1)", total(i, 1, n, alpha[i] * kernel(x, xs[i])), x)
c = named("c_{#1}", lam[r] * total(i, 1, n, alpha[i] * phi(r, xs[i])), r)


def _expand(sheet: Sheet) -> None:
    sheet.scope = "Expansions of every finite length L. The passage to the limit is not checked."
    sheet.assume(forall(r, 1, L, lam[r] > 0))
    sheet.let("The kernel, by its eigenvalues and eigenfunctions.", kernel(x, y))


@page.claim("mercer.min-kernel", "A788–794", "Mercer's theorem for the kernel min(x, y)")
def min_kernel(sheet: Sheet) -> Term:
    sheet.scope = (
        "The eigenpairs of all odd a and b, which are those with a vanishing cosine, and the whole "
        "series of squares. That the expansion converges to the kernel is not checked."
    )
    a, b = sizes("a b")
    value = define(r"\lambda_{#1}", 4 / (a * PI) ** 2, a)
    mode = define(r"\phi_{#1}(#2)", sqrt(2) * sin(a * PI * x / 2), a, x)
    sheet.assume(between(0, x, 1), eq(cos(a * PI / 2), 0), eq(cos(b * PI / 2), 0))
    sheet.let("The eigenvalues and eigenfunctions.", value(a), mode(a, x))
    square = derive.integral(smaller(x, y) ** 2, y, [0, x, 1])
    sheet.say("SymPy integrates the squared kernel over y, on each side of the diagonal.", square)
    split = integral(y, 0, x, y * mode(a, y)) + x * integral(y, x, 1, mode(a, y))
    sheet.lemma("Integrate an eigenfunction on each side too.", eq(split, value(a) * mode(a, x)))
    both = integral(s, 0, 1, integral(y, 0, 1, smaller(s, y) ** 2))
    return all_of(
        eq(integral(y, 0, 1, smaller(x, y) * mode(a, y)), value(a) * mode(a, x)),
        eq(integral(y, 0, 1, mode(a, y) ** 2), 1),
        implies(ne(a, b), eq(integral(y, 0, 1, mode(a, y) * mode(b, y)), 0)),
        chain(
            total(r, 1, INFINITY, value(2 * r - 1) ** 2), derive.integral(square, x, [0, 1]), both
        ),
    )


@page.claim("mercer.feature-map", "A812", "The eigenfunctions give a feature map")
def feature_map(sheet: Sheet) -> Term:
    _expand(sheet)
    features = define(r"\Phi(#1)", column(r, L, sqrt(lam[r]) * phi(r, x)), x)
    sheet.let("Scale each by the root of its eigenvalue.", features(x))
    return eq(inner(features(x), features(y)), kernel(x, y))


@page.claim("erratum.mercer-map", "A831", "One root of the eigenvalue is missing")
def map_as_printed(sheet: Sheet) -> Term:
    _expand(sheet)
    sheet.assume(forall(r, 1, L, eq(lam[r], family(r"\sigma")[r] ** 2)))
    sheet.say("Φ brings one root of λ, and Γ another. Writing λ as σ² keeps the roots rational.")
    return eq(total(r, 1, L, sqrt(lam[r]) * phi(r, x) * phi(r, y)), kernel(y, x))


@page.claim("erratum.mercer-map.corrected", "A831", "The two roots make the eigenvalue")
def mercer_map(sheet: Sheet) -> Term:
    _expand(sheet)
    sheet.say("Γ sends each coordinate of Φ(x) to the root of λ times that eigenfunction.")
    mapped = total(r, 1, L, (sqrt(lam[r]) * phi(r, x)) * (sqrt(lam[r]) * phi(r, y)))
    return eq(mapped, kernel(y, x))


@page.claim("erratum.mercer-chain", "A853", "The coefficients of f turn into eigenvalues")
def chain_as_printed(sheet: Sheet) -> Term:
    _expand(sheet)
    overlap = named(r"\int\phi_{#1}\phi_{#2}", delta(k, r) / lam[r], k, r)
    sheet.let("The second and third lines, under the normalisation that the text chooses.", overlap)

    def line(weight: Term) -> Term:
        return total(k, 1, L, total(r, 1, L, weight[k] * lam[r] * phi(r, y) * overlap))

    return eq(line(alpha), line(lam))


@page.claim("erratum.mercer-chain.corrected", "A853", "The kernel reproduces in the right product")
def mercer_chain(sheet: Sheet) -> Term:
    _expand(sheet)
    overlap = integral(x, 0, 1, phi(k, x) * phi(r, x))
    sheet.assume(forall(k, 1, L, forall(r, 1, L, eq(overlap, delta(k, r)))))
    any_f = define("f(#1)", total(k, 1, L, alpha[k] * phi(k, x)), x)
    of_f = named("f_{#1}", integral(x, 0, 1, any_f(x) * phi(r, x)), r)
    of_section = named("g_{#1}", integral(x, 0, 1, kernel(x, y) * phi(r, x)), r)
    sheet.let(
        "A function, its coefficients, and those of the section at y.", any_f(x), of_f, of_section
    )
    sheet.lemma(
        "Orthonormality picks out one term of each.",
        forall(r, 1, L, eq(of_f, alpha[r])),
        forall(r, 1, L, eq(of_section, lam[r] * phi(r, y))),
    )
    return eq(total(r, 1, L, of_f * of_section / lam[r]), any_f(y))


@page.claim("erratum.l2-product", "A841–898", "The L² product is not the kernel's own product")
def l2_product_as_printed(sheet: Sheet) -> Term:
    sheet.scope = "Two sections of the kernel min(x, y) on [0, 1]."
    sheet.assume(between(0, x, 1), between(0, y, 1))
    sheet.say("The text's last equation, for f = k(·, x) and g = k(·, y). At x = y = 1: ⅓ and 1.")
    return eq(integral(s, 0, 1, smaller(s, x) * smaller(s, y)), smaller(x, y))


@page.claim("erratum.l2-product.corrected", "A841–898", "Weigh each coefficient by 1/λ")
def l2_product(sheet: Sheet) -> Term:
    _expand(sheet)
    of_f = named("f_{#1}", c.args[0], r)
    of_g = named("g_{#1}", lam[r] * total(j, 1, m, beta[j] * phi(r, ys[j])), r)
    sheet.let("The coefficients of two combinations of sections, by mercer.expansion.", of_f, of_g)
    own = total(i, 1, n, total(j, 1, m, alpha[i] * beta[j] * kernel(xs[i], ys[j])))
    return eq(total(r, 1, L, of_f * of_g / lam[r]), own)


@page.claim("mercer.expansion", "A872, A945", "A combination of sections, in the eigenfunctions")
def expansion(sheet: Sheet) -> Term:
    _expand(sheet)
    sheet.let("Exchange the two sums.", f(x), c)
    return eq(f(x), total(r, 1, L, c * phi(r, x)))


@page.claim("mercer.norm", "A951", "Small eigenvalues make a coefficient costly")
def mercer_norm(sheet: Sheet) -> Term:
    _expand(sheet)
    own = total(i, 1, n, total(j, 1, n, alpha[i] * alpha[j] * kernel(xs[i], xs[j])))
    squared = named(r"\lVert f\rVert^2", own)
    sheet.let("A combination of sections, its norm and its coefficients.", f(x), squared, c)
    weighted = total(r, 1, L, total(k, 1, L, c * substitute(c, {r: k}) * delta(r, k) / lam[r]))
    return chain(squared, weighted, total(r, 1, L, c**2 / lam[r]))
