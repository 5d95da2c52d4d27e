"""Arithmetic, powers, exponentials and logarithms.

Quotients and roots are split over irreducible factors, and exponentials over monomials, so that
their laws become the arithmetic of exponents.
"""

from fractions import Fraction
from math import floor

from flint import fmpq

from kernelproof.core.algebra.context import Context, normalises
from kernelproof.core.algebra.polynomials import (
    UNIT,
    Exponent,
    Monomial,
    Poly,
    as_term,
    combine,
    constant,
    fraction,
    integer_valued,
    leading,
    lone,
    merge,
    minus,
    plus,
    power_of,
    quotient,
    scale,
    single,
    value,
)
from kernelproof.core.algebra.quotients import COMPOUND, cleared, factors
from kernelproof.core.algebra.signs import AT_LEAST_0, AT_MOST_0, NONZERO, POSITIVE, known
from kernelproof.core.build import eq, exp, identity, indicator, log, sin
from kernelproof.core.sorts import SCALARS
from kernelproof.core.terms import Term, make, shape, term

MOST_EXPANDED = 64
LARGEST_FACTORED = 10**18


@normalises("number")
def _number(context: Context, node: Term) -> Poly:
    return constant(node.data)


@normalises("named")
def _named(context: Context, node: Term, body: Term, *shown: Term) -> Poly:
    return context.normal(body)


@normalises("add")
def _add(context: Context, node: Term, *parts: Term) -> Poly:
    return plus(*map(context.normal, parts))


@normalises("neg")
def _neg(context: Context, node: Term, part: Term) -> Poly:
    return scale(context.normal(part), -1)


@normalises("mul", "matmul")
def _mul(context: Context, node: Term, left: Term, right: Term) -> Poly:
    return context.times(context.normal(left), context.normal(right))


@normalises("div")
def _div(context: Context, node: Term, above: Term, below: Term) -> Poly:
    return context.times(context.normal(above), reciprocal(context, context.normal(below)))


@normalises("sqrt")
def _sqrt(context: Context, node: Term, base: Term) -> Poly:
    return power(context, context.normal(base), Fraction(1, 2))


@normalises("pow")
def _pow(context: Context, node: Term, base: Term, exponent: Term) -> Poly:
    poly, times = context.normal(base), context.normal(exponent)
    number = value(times)
    if base.sort not in SCALARS:
        factor = (
            base if exponent.data > 0 else base.inv if exponent.data else identity(shape(base)[0])
        )
        return power(context, context.normal(factor), abs(exponent.data))
    if number is not None and -MOST_EXPANDED <= number <= MOST_EXPANDED:
        return power(context, poly, number)
    if number is None and known(context, poly, POSITIVE):
        return context.normal(exp(exponent * log(base)))
    offset = value(constant(times.get(UNIT, 0))) or 0
    rest = minus(times, constant(offset))
    if (
        number is None
        and offset
        and integer_valued(times)
        and -MOST_EXPANDED <= offset <= MOST_EXPANDED
    ):
        natural = offset > 0 and known(context, rest, AT_LEAST_0)
        if natural or known(context, poly, NONZERO):
            return context.normal(base ** as_term(rest) * base**offset)
    if not poly and known(context, times, AT_LEAST_0):
        return context.normal(indicator(eq(exponent, 0)))
    return context.opaque(node)


def power(context: Context, poly: Poly, exponent: Exponent) -> Poly:
    if exponent < 0:
        return reciprocal(context, power(context, poly, -exponent))
    if exponent % 1 == 0:
        return context.times(*[poly] * int(exponent))
    if not known(context, poly, AT_LEAST_0):
        return context.atom(as_term(poly) ** exponent)
    return root(context, poly, exponent)


def root(context: Context, poly: Poly, exponent: Exponent) -> Poly:
    """A positive power of what the caller knows not to be negative."""
    content, found = factors(context, poly)
    roots = [power_of(term(prime), times * exponent) for prime, times in _primes(content)]
    parts, odd = [context.settled(part) for part in roots], []
    direction = 1 if content > 0 else -1
    for factor, times in found:
        signed = known(context, factor, AT_LEAST_0) or known(context, factor, AT_MOST_0)
        if signed or times % 2 == 0:
            size = magnitude(context, factor)
            direction *= 1 if size == factor or times % 2 == 0 else -1
            parts.append(_raised(context, size, times * exponent))
        else:
            odd.append(power(context, factor, times))
    if odd:
        # Where none of the other factors is zero, these together have the sign of the whole.
        rest = scale(context.times(*odd), direction)
        if not all(known(context, part, POSITIVE) for part in parts):
            rest = poly
            parts = []
        parts.append(_raised(context, rest, exponent))
    return context.times(*parts) if content else {}


def reciprocal(context: Context, poly: Poly) -> Poly:
    content, found = factors(context, poly)
    if not content:
        return {}
    parts = [constant(1 / content)]
    for factor, times in found:
        if times < 0:
            parts.append(power(context, factor, -times))
        elif known(context, factor, NONZERO):
            parts.append(_raised(context, factor, -times))
        else:
            parts.append(power(context, context.atom(1 / as_term(factor)), times))
    return context.times(*parts)


def _raised(context: Context, factor: Poly, exponent: Exponent) -> Poly:
    if exponent > 0 and exponent % 1 == 0:
        return power(context, factor, exponent)
    ((monomial, coefficient), *more) = factor.items() or [(UNIT, fmpq(0))]
    if not more and coefficient == 1 and len(monomial.factors) == 1:
        ((atom, own),) = monomial.factors
        if exponent % 1 == 0 or own % 2:
            return context.settled(power_of(atom, own * exponent))
    return context.settled(power_of(make("add", as_term(factor)), exponent))


def magnitude(context: Context, poly: Poly) -> Poly:
    if known(context, poly, AT_LEAST_0):
        return poly
    return (
        scale(poly, -1) if known(context, poly, AT_MOST_0) else context.normal(abs(as_term(poly)))
    )


def _primes(number: fmpq) -> list[tuple[int, int]]:
    found = []
    for part, direction in ((abs(number.p), 1), (number.q, -1)):
        primes = part.factor() if 0 < part < LARGEST_FACTORED else [(part, 1)] if part else []
        found += [(int(prime), direction * int(times)) for prime, times in primes]
    return found


@normalises("exp")
def _exp(context: Context, node: Term, argument: Term) -> Poly:
    parts = []
    for monomial, coefficient in context.normal(argument).items():
        inner, times = as_term(single(monomial)), fraction(coefficient)
        if inner.op == "log" and known(context, context.normal(inner.args[0]), POSITIVE):
            parts.append(context.normal(inner.args[0] ** times))
        elif lone(atom := context.atom(exp(inner))) is exp(inner):
            parts.append(context.settled(power_of(exp(inner), times)))
        else:
            parts.append(power(context, atom, times))
    return context.times(*parts)


@normalises("log")
def _log(context: Context, node: Term, argument: Term) -> Poly:
    poly = context.normal(argument)
    if not known(context, poly, POSITIVE):
        return context.opaque(node)
    content, found = factors(context, poly)
    parts = [(fmpq(times), context.atom(log(prime))) for prime, times in _primes(content)]
    for factor, times in found:
        size = as_term(magnitude(context, factor))
        base, exponent = size.args if size.op == "pow" else (size, term(1))
        if exponent.op != "number" or not known(context, context.normal(base), POSITIVE):
            base, exponent = size, term(1)
        if base.op == "exp":
            logarithm = context.normal(base.args[0])
        elif base is size:
            logarithm = context.atom(log(base))
        else:
            logarithm = context.normal(log(base))
        parts.append((times * constant(exponent.data)[UNIT], logarithm))
    return combine(parts)


def simplify_powers(context: Context, monomial: Monomial) -> Poly | None:
    """√p² = p, cos² = 1 − sin², and long division by 1/p."""
    for atom, exponent in monomial.powers():
        if atom.op == "cos" and exponent >= 2:
            lowered = single(merge(monomial, power_of(atom, -2)))
            return context.times(lowered, context.normal(1 - sin(*atom.args) ** 2))
        if atom.op not in COMPOUND:
            continue
        poly, rest = context.normal(atom), monomial.without(atom)
        if exponent >= 1 or (exponent < 0 and value(poly)):
            steps = floor(exponent)
            lowered = single(merge(monomial, power_of(atom, -steps)))
            return context.times(lowered, power(context, poly, steps))
        if exponent < 0 and poly and not any(a.op in COMPOUND and e < 0 for a, e in rest.factors):
            top = leading(poly)
            if (left := quotient(rest, top)) is not None and top != UNIT:
                kept = merge(Monomial(left.factors, monomial.word), power_of(atom, exponent))
                tail = context.times(single(kept), minus({top: poly[top]}, poly))
                head = context.settled(merge(kept, power_of(atom)))
                return scale(plus(head, tail), 1 / poly[top])
    return None


def vanishes(context: Context, poly: Poly) -> bool:
    """Whether a normal form is zero, once denominators are cleared and exponents compared."""
    numerator = cleared(context, poly)[0]
    groups: list[tuple[Poly, Poly]] = []
    for monomial, coefficient in numerator.items():
        powers = [(atom, times) for atom, times in monomial.powers() if atom.op == "exp"]
        exponent = combine((constant(k)[UNIT], context.normal(e.args[0])) for e, k in powers)
        part = {monomial.without(*(atom for atom, _ in powers)): coefficient}
        for place, (other, total) in enumerate(groups):
            if not cleared(context, minus(exponent, other))[0]:
                groups[place] = other, plus(total, part)
                break
        else:
            groups.append((exponent, part))
    return not any(total for _, total in groups)
