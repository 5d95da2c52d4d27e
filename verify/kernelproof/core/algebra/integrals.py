"""Definite integrals: split at each breakpoint, then integrate monomial by monomial."""

from itertools import product
from operator import mul

from kernelproof.core.algebra.context import Context, normalises
from kernelproof.core.algebra.evident import ascending
from kernelproof.core.algebra.polynomials import (
    Monomial,
    Poly,
    affine,
    as_term,
    by_power,
    combine,
    merge,
    minus,
    power_of,
    single,
)
from kernelproof.core.algebra.signs import NONZERO, POSITIVE, finite, known
from kernelproof.core.algebra.sums import split
from kernelproof.core.build import (
    INFINITY,
    PI,
    binomial,
    cases,
    cos,
    exp,
    gamma,
    integral,
    log,
    rational,
    sin,
    sqrt,
    total,
)
from kernelproof.core.sorts import SCALARS
from kernelproof.core.terms import ONE, ZERO, Term, make, rebuild, substitute, subterms


@normalises("integral")
def _integral(context: Context, node: Term, variable: Term, body: Term, lo: Term, hi: Term) -> Poly:
    lo, hi = (context.canonical(end) if finite(end) else end for end in (lo, hi))
    if lo is hi:
        return {}
    upward = ascending(context, lo, hi)
    if not upward and ascending(context, hi, lo):
        return context.normal(-integral(variable, hi, lo, body))
    x = context.generic(variable.sort, (lo, hi) if upward else (), node.free)
    body = substitute(body, {variable: x})
    if body.sort not in SCALARS:
        return context.atom(integral(x, lo, hi, context.canonical(body)))
    poly = context.normal(body)
    context.budget.spend(20 * len(poly))
    nested = {m: c for m, c in poly.items() if _inner_sum(m, x) is not None}
    plain = minus(poly, nested)
    parts = [(c, context.normal(_exchanged(context, m, x, lo, hi))) for m, c in nested.items()]
    knot = _breakpoint(context, plain, x)
    if knot is not None and (upward or (finite(lo) and finite(hi))):
        body = as_term(plain) if nested else body
        pieces = _pieces(context, x, lo, hi, body, knot if upward else None)
        return combine([*parts, (1, context.normal(pieces))])
    for monomial, coefficient in plain.items():
        inside, outside = split(monomial, (x,))
        parts.append(
            (coefficient, context.times(single(outside), _of_monomial(context, inside, x, lo, hi)))
        )
    return combine(parts)


def _inner_sum(monomial: Monomial, x: Term) -> Term | None:
    sums = (atom for atom, times in monomial.powers() if atom.op == "sum" and times >= 1)
    movable = (s for s in sums if all(finite(end) and x not in end.free for end in s.args[2:]))
    return next((atom for atom in movable if x in atom.free), None)


def _exchanged(context: Context, monomial: Monomial, x: Term, lo: Term, hi: Term) -> Term:
    atom = _inner_sum(monomial, x)
    assert atom is not None
    index, body = context.opened(atom, monomial.free | lo.free | hi.free)
    rest = as_term(single(merge(monomial, power_of(atom, -1))))
    return total(index, *atom.args[2:], integral(x, lo, hi, rest * body))


def _breakpoint(context: Context, poly: Poly, x: Term) -> Term | None:
    """Where a condition in the integrand changes; one whose place is known, if there is one."""
    root, knots = as_term(poly), []
    for node in subterms(root):
        if node.op == "indicator" and x in node.free and node.free <= root.free:
            gap = node.args[0].args[0] if node.args[0].op in ("gt", "eq") else ZERO
            line = affine(context.normal(gap), x) if gap.sort in SCALARS else None
            if line and known(context, line[0], NONZERO):
                knots.append(context.canonical(-as_term(line[1]) / as_term(line[0])))
    return next(iter(knots), None)


def _pieces(context: Context, x: Term, lo: Term, hi: Term, body: Term, knot: Term | None) -> Term:
    """Each branch learns where the knot lies, and so finds one condition fewer."""
    whole = integral(x, lo, hi, body)
    if knot is None:
        return cases((lo <= hi, whole), otherwise=whole)
    beyond = [(knot <= lo, whole)] * finite(lo) + [(knot >= hi, whole)] * finite(hi)
    if ascending(context, lo, knot) and ascending(context, knot, hi):
        beyond = []
    return cases(*beyond, otherwise=integral(x, lo, knot, body) + integral(x, knot, hi, body))


def _of_monomial(context: Context, monomial: Monomial, x: Term, lo: Term, hi: Term) -> Poly:
    formula = (_by_parts if finite(lo) and finite(hi) else _gaussian)(context, monomial, x, lo, hi)
    if formula is None:
        formula = _eulerian(context, monomial, x, lo, hi)
    if formula is not None:
        return context.normal(formula)
    body = as_term(single(monomial))
    if "ranges" in context.modes and lo is not ZERO and finite(lo) and finite(hi):
        return context.normal(integral(x, 0, hi, body) - integral(x, 0, lo, body))
    name = context.generic(x.sort, context.ranges[x], monomial.free - {x} | lo.free | hi.free)
    if name is not x:
        return context.normal(integral(name, lo, hi, substitute(body, {x: name})))
    return context.atom(integral(x, lo, hi, body))


def _by_parts(context: Context, monomial: Monomial, x: Term, lo: Term, hi: Term) -> Term | None:
    """xᵏ, alone or times a factor whose antiderivative is at hand."""
    degree = dict(monomial.factors).get(x, 0)
    if degree < 0 or degree % 1:
        return None
    if not monomial.without(x).factors:
        return (hi ** (degree + 1) - lo ** (degree + 1)) / (degree + 1)
    if (found := _primitive(context, monomial.without(x), x)) is None:
        return None
    steady, primitive = found
    ends = substitute(x**degree * primitive, {x: hi}) - substitute(x**degree * primitive, {x: lo})
    rest = degree * x ** (degree - 1) * primitive if degree else ZERO
    return ends + integral(x, lo, hi, steady * x**degree - rest)


def _primitive(context: Context, monomial: Monomial, x: Term) -> tuple[Term, Term] | None:
    """A constant c and a function F such that the monomial is c + F′."""
    whole = as_term(single(monomial))
    if whole.op == "apply" and whole.args[1:] == (x,) and whole.data:
        return ZERO, rebuild(
            "apply", whole.args, (whole.data[0] - 1,) if whole.data[0] > 1 else None
        )
    if (exponent := _exponent(context, monomial)) is not None:
        line = affine(exponent, x)
        return (
            (ZERO, whole / as_term(line[0])) if line and known(context, line[0], NONZERO) else None
        )
    waves = [
        (atom.op, atom.args[0])
        for atom, k in monomial.powers()
        if k in range(1, 7)
        for _ in range(int(k))
    ]
    if (
        any(atom.op not in ("sin", "cos") or k not in range(1, 7) for atom, k in monomial.factors)
        or len(waves) > 6
    ):
        return None
    # With sin u = cos(u − π/2), a product of cosines is the mean of cos(±u ± v ± ...).
    first, *others = (angle - PI / 2 if op == "sin" else angle for op, angle in waves)
    steady, primitive = ZERO, ZERO
    for signs in product((1, -1), repeat=len(others)):
        angle = make("add", first, *map(mul, signs, others))
        line = affine(context.normal(angle), x)
        if line and not line[0]:
            steady += cos(angle) / 2 ** len(others)
        elif line and known(context, line[0], NONZERO):
            primitive += sin(angle) / (as_term(line[0]) * 2 ** len(others))
        else:
            return None
    return steady, primitive


def _exponent(context: Context, monomial: Monomial) -> Poly | None:
    if all(atom.op == "exp" for atom in monomial.parts):
        return context.normal(log(as_term(single(monomial))))
    return None


def _gaussian(context: Context, monomial: Monomial, x: Term, lo: Term, hi: Term) -> Term | None:
    """The moments of exp(−a x² + b x) over the whole line."""
    degree, exponent = dict(monomial.factors).get(x, 0), _exponent(context, monomial.without(x))
    if lo is not -INFINITY or hi is not INFINITY or exponent is None or degree not in range(16):
        return None
    powers = {k: as_term(part) for k, part in by_power(exponent, x).items()}
    a, b = -powers.get(2, ZERO), powers.get(1, ZERO)
    if (
        powers.keys() - {1, 2}
        or x in (a + b).free
        or not known(context, context.normal(a), POSITIVE)
    ):
        return None
    moments = (
        binomial(degree, k)
        * (b / (2 * a)) ** (degree - k)
        * gamma(rational(k + 1, 2))
        / a ** (k // 2)
        for k in range(0, int(degree) + 1, 2)
    )
    return exp(b**2 / (4 * a)) * make("add", *moments) / sqrt(a)


def _eulerian(context: Context, monomial: Monomial, x: Term, lo: Term, hi: Term) -> Term | None:
    """xᵃ⁻¹ exp(−b x) over x > 0, and xᵃ⁻¹ (1 − x)ᵇ⁻¹ over the unit interval."""
    if lo is not ZERO or hi not in (ONE, INFINITY) or not known(context, single(monomial), NONZERO):
        return None
    side = 1 if known(context, single(monomial), POSITIVE) else -1  # 1 − x is held as −(x − 1)
    body = side * as_term(single(monomial))
    if not known(context, context.normal(body), POSITIVE):
        return None
    rest, slopes = context.normal(log(body)), []
    for part in (log(x), x if hi is INFINITY else log(1 - x)):
        groups = by_power(rest, context.canonical(part))
        if groups.keys() - {0, 1}:
            return None
        rest = groups.get(0, {})
        slopes.append(as_term(groups.get(1, {})))
    a, b = slopes[0] + 1, -slopes[1] if hi is INFINITY else slopes[1] + 1
    if (
        rest
        or x in (a + b).free
        or not all(known(context, context.normal(t), POSITIVE) for t in (a, b))
    ):
        return None
    return side * gamma(a) * (1 / b**a if hi is INFINITY else gamma(b) / gamma(a + b))
