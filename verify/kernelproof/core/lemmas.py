"""Standard facts that a proof may cite. Each is true of all its arguments, and tested so."""

from collections.abc import Callable
from functools import partial

from kernelproof.core.algebra.regularity import singular
from kernelproof.core.build import (
    TRUE,
    all_of,
    between,
    binomial,
    blocks,
    cos,
    det,
    eq,
    exp,
    forall,
    identity,
    implies,
    inner,
    integral,
    invertible,
    log,
    maximum,
    ne,
    norm,
    pd,
    product,
    psd,
    rank,
    sin,
    total,
    trace,
)
from kernelproof.core.sorts import INT, REAL
from kernelproof.core.terms import Term, fresh, make, shape, substitute, symbol


def exp_tangent(x: Term) -> Term:
    return exp(x) >= 1 + x


def log_tangent(x: Term) -> Term:
    return implies(x > 0, between(1 - 1 / x, log(x), x - 1))


def circle(x: Term) -> Term:
    return between(-1, sin(x), 1) & between(-1, cos(x), 1)


def cauchy_schwarz(u: Term, v: Term) -> Term:
    most = norm(u) * norm(v)
    return (inner(u, v) ** 2 <= inner(u, u) * inner(v, v)) & between(-most, inner(u, v), most)


def roots(small: Term, large: Term) -> Term:
    return implies((small**2 <= large**2) & (large >= 0), small <= large)


def logarithms(small: Term, large: Term) -> Term:
    return implies(exp(small) <= exp(large), small <= large)


def cauchy_schwarz_for_sums(i: Term, lo: Term, hi: Term, w: Term, a: Term, b: Term) -> Term:
    cross, left, right = (total(i, lo, hi, w * part) for part in (a * b, a**2, b**2))
    return implies(forall(i, lo, hi, w >= 0), cross**2 <= left * right)


def jensen(i: Term, lo: Term, hi: Term, w: Term, z: Term) -> Term:
    weights = forall(i, lo, hi, w >= 0) & eq(total(i, lo, hi, w), 1)
    mean = total(i, lo, hi, w * z)
    concave = implies(forall(i, lo, hi, z > 0), total(i, lo, hi, w * log(z)) <= log(mean))
    return implies(weights, (exp(mean) <= total(i, lo, hi, w * exp(z))) & concave)


def largest_term(i: Term, lo: Term, hi: Term, a: Term) -> Term:
    i, a = _apart(i, a, lo, hi)
    top, plain, squared = maximum(i, lo, hi, a), total(i, lo, hi, a), total(i, lo, hi, a**2)
    bounds = (
        (top**2 <= squared) & (squared <= top * plain) & between(top, plain, (hi - lo + 1) * top)
    )
    signed = implies(forall(i, lo, hi, a >= 0), bounds & (top >= 0) & (squared <= plain**2))
    return implies(lo <= hi, signed & forall(i, lo, hi, a <= top))


def one_term(i: Term, lo: Term, hi: Term, a: Term) -> Term:
    i, a = _apart(i, a, lo, hi)
    return implies(forall(i, lo, hi, a >= 0), forall(i, lo, hi, a <= total(i, lo, hi, a)))


def _apart(i: Term, a: Term, lo: Term, hi: Term) -> tuple[Term, Term]:
    """An index that the range does not mention, so that the range can stand under it."""
    new = fresh(i, a.free - {i} | lo.free | hi.free)
    return new, substitute(a, {i: new})


def sum_of_zeros(i: Term, lo: Term, hi: Term, a: Term) -> Term:
    vanishing = forall(i, lo, hi, a >= 0) & eq(total(i, lo, hi, a), 0)
    return implies(vanishing, forall(i, lo, hi, eq(a, 0)))


def zero_norm(u: Term) -> Term:
    return implies(eq(inner(u, u), 0), eq(u, 0))


def null_direction(square: Term, u: Term) -> Term:
    return implies(psd(square) & eq(inner(u, square * u), 0), eq(square * u, 0))


def one_sided_inverse(left: Term, right: Term) -> Term:
    unit = identity(shape(left)[0])
    inverses = eq(left.inv, right) & eq(right.inv, left) & eq(right * left, unit)
    regular = eq(det(left) * det(right), 1) & ne(det(left), 0) & ne(det(right), 0)
    return implies(eq(left * right, unit), inverses & regular)


def sylvester(left: Term, right: Term) -> Term:
    small, large = identity(shape(left)[0]), identity(shape(right)[0])
    return eq(det(small + left * right), det(large + right * left))


def product_of_determinants(left: Term, right: Term) -> Term:
    return eq(det(make("matmul", left, right)), det(left) * det(right))


def block_determinant(a: Term, b: Term, c: Term, d: Term) -> Term:
    whole = det(blocks([[a, b], [c, d]]))
    return all_of(
        implies(invertible(a), eq(whole, det(a) * det(d - c * a.inv * b))),
        implies(invertible(d), eq(whole, det(d) * det(a - b * d.inv * c))),
        implies(eq(b, 0) | eq(c, 0), eq(whole, det(a) * det(d))),
    )


def inverse_order(small: Term, large: Term, u: Term) -> Term:
    return implies(
        pd(small) & psd(large - small), inner(u, large.inv * u) <= inner(u, small.inv * u)
    )


def binomial_theorem(a: Term, b: Term, n: Term) -> Term:
    """With its first two derivatives in a."""
    k = fresh(symbol("k", INT), (a + b + n).free)
    weight = binomial(n, k) * a**k * b ** (n - k)
    return all_of(
        implies(n >= 0, eq(total(k, 0, n, weight), (a + b) ** n)),
        implies(n >= 1, eq(total(k, 0, n, k * weight), n * a * (a + b) ** (n - 1))),
        implies(
            n >= 1,
            eq((a + b) * total(k, 0, n, k**2 * weight), n * a * (n * a + b) * (a + b) ** (n - 1)),
        ),
    )


def operator_norm(left: Term, right: Term) -> Term:
    stretch, image = norm(left, "spectral"), make("matmul", left, right)
    return (norm(image) <= stretch * norm(right)) & between(0, stretch, norm(left))


def trace_of_definite(left: Term, right: Term) -> Term:
    return implies(psd(left) & psd(right), trace(left * right) >= 0)


def cauchy_schwarz_for_forms(square: Term, u: Term, v: Term) -> Term:
    cross, left, right = (inner(a, square * b) for a, b in ((u, v), (u, u), (v, v)))
    return implies(psd(square), cross**2 <= left * right)


def cauchy_schwarz_for_integrals(x: Term, lo: Term, hi: Term, a: Term, b: Term) -> Term:
    if singular(a * b, x):
        return TRUE  # a square might not be integrable
    cross, left, right = (integral(x, lo, hi, part) for part in (a * b, a**2, b**2))
    return cross**2 <= left * right


def definite_entries(square: Term, i: Term, j: Term) -> Term:
    inside = between(1, i, shape(square)[0]) & between(1, j, shape(square)[0])
    first, second, cross = square[i, i], square[j, j], square[i, j]
    bounded = (first >= 0) & (cross**2 <= first * second) & (2 * abs(cross) <= first + second)
    return implies(psd(square) & inside, bounded)


def triangular_determinant(square: Term) -> Term:
    size = shape(square)[0]
    i, j = (fresh(symbol(name, INT), square.free) for name in "ij")
    lower, upper = (
        forall(i, 1, size, forall(j, 1, size, implies(i < j, eq(entry, 0))))
        for entry in (square[i, j], square[j, i])
    )
    diagonal = eq(det(square), product(i, 1, size, square[i, i]))
    return implies(lower, diagonal) & implies(upper, diagonal)


def chord(weight: Term, a: Term, b: Term) -> Term:
    """exp is convex, and log is concave."""
    mean = weight * a + (1 - weight) * b
    concave = implies((a > 0) & (b > 0), weight * log(a) + (1 - weight) * log(b) <= log(mean))
    convex = exp(mean) <= weight * exp(a) + (1 - weight) * exp(b)
    return implies(between(0, weight, 1), convex & concave)


def linear_substitution(x: Term, lo: Term, hi: Term, body: Term, slope: Term, shift: Term) -> Term:
    """With u = slope·x + shift."""
    if x.sort is not REAL or singular(body, x):
        return TRUE  # stretching moves area in or out of a pole
    u = fresh(x, (body + slope + shift).free)
    moved = substitute(body, {x: (u - shift) / slope}) / slope
    equal = eq(
        integral(x, lo, hi, body), integral(u, slope * lo + shift, slope * hi + shift, moved)
    )
    return implies(ne(slope, 0), equal)


def fubini(x: Term, lo: Term, hi: Term, y: Term, first: Term, last: Term, body: Term) -> Term:
    """Over a rectangle, on all of which the integrand has a value."""
    ends = (lo + hi + first + last).free
    if x is y or any(variable in ends or singular(body, variable) for variable in (x, y)):
        return TRUE
    along, across = partial(integral, x, lo, hi), partial(integral, y, first, last)
    return eq(along(across(body)), across(along(body)))


def full_rank(square: Term) -> Term:
    return implies(ne(det(square), 0), eq(rank(square), shape(square)[0]))


LEMMAS: dict[str, Callable[..., Term]] = {
    lemma.__name__: lemma
    for lemma in (
        exp_tangent,
        log_tangent,
        circle,
        roots,
        logarithms,
        cauchy_schwarz,
        cauchy_schwarz_for_sums,
        jensen,
        largest_term,
        one_term,
        sum_of_zeros,
        zero_norm,
        null_direction,
        one_sided_inverse,
        sylvester,
        product_of_determinants,
        block_determinant,
        inverse_order,
        binomial_theorem,
        operator_norm,
        trace_of_definite,
        cauchy_schwarz_for_forms,
        cauchy_schwarz_for_integrals,
        definite_entries,
        triangular_determinant,
        chord,
        linear_substitution,
        fubini,
        full_rank,
    )
}
