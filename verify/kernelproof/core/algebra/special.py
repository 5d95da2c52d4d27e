"""Trigonometric and hyperbolic functions, Γ and binomials, by their addition laws."""

from fractions import Fraction
from math import floor

from kernelproof.core.algebra.context import Context, normalises
from kernelproof.core.algebra.polynomials import (
    UNIT,
    Poly,
    as_term,
    constant,
    fraction,
    leading,
    minus,
    power_of,
    quotient,
    single,
    value,
    whole,
)
from kernelproof.core.algebra.scalars import MOST_EXPANDED
from kernelproof.core.algebra.signs import AT_LEAST_0, NEGATIVE, POSITIVE, known
from kernelproof.core.build import PI, cos, exp, factorial, gamma, sin, sqrt
from kernelproof.core.terms import Term, make


@normalises("sinh", "cosh", "tanh", "tan", "factorial")
def _defined(context: Context, node: Term, _: Term) -> Poly:
    return context.normal(definition(node))


def definition(node: Term) -> Term:
    (x,) = node.args
    odd, even = exp(x) - exp(-x), exp(x) + exp(-x)
    table = {"sinh": odd / 2, "cosh": even / 2, "tanh": odd / even, "tan": sin(x) / cos(x)}
    return table.get(node.op, gamma(x + 1))


@normalises("sin", "cos")
def _circular(context: Context, node: Term, angle: Term) -> Poly:
    poly, is_sine = context.normal(angle), node.op == "sin"
    if not poly:
        return constant(not is_sine)
    top = leading(poly)
    times, unit = fraction(poly[top]), as_term(single(top))
    if len(poly) > 1:
        first = times * unit
    elif times < 0:
        return context.normal(-sin(-angle) if is_sine else cos(-angle))
    elif unit is PI and times == Fraction(1, 2):
        return constant(is_sine)
    elif unit is PI and times > Fraction(1, 2):
        first = PI / 2 if times < 2 else 2 * floor(times / 2) * PI
        if times >= 2:
            return context.normal(make(node.op, angle - first))
    elif 1 < times.numerator <= 8:
        first = unit / times.denominator
    else:
        turns = quotient(top, power_of(PI))
        zero = is_sine and times % 1 == 0 and turns is not None and whole(turns)
        return {} if zero else context.opaque(node)
    rest = angle - first
    if is_sine:
        return context.normal(sin(first) * cos(rest) + cos(first) * sin(rest))
    return context.normal(cos(first) * cos(rest) - sin(first) * sin(rest))


@normalises("gamma")
def _gamma(context: Context, node: Term, x: Term) -> Poly:
    poly = context.normal(x)
    if value(poly) in (1, Fraction(1, 2)):
        return constant(1) if value(poly) == 1 else context.normal(sqrt(PI))
    offset, lower = poly.get(UNIT, 0), minus(poly, constant(1))
    if 1 <= offset <= MOST_EXPANDED and known(context, lower, POSITIVE):
        return context.normal(as_term(lower) * gamma(as_term(lower)))
    if -MOST_EXPANDED <= offset < 0 and known(context, poly, POSITIVE):
        return context.normal(gamma(x + 1) / x)
    return context.opaque(node)


@normalises("binomial")
def _binomial(context: Context, node: Term, n: Term, k: Term) -> Poly:
    if known(context, context.normal(k), AT_LEAST_0) and known(
        context, context.normal(n), AT_LEAST_0
    ):
        chosen = value(context.normal(k))
        if chosen is not None and chosen <= MOST_EXPANDED:
            return context.times(*(context.normal((n - j) / (j + 1)) for j in range(int(chosen))))
        if known(context, context.normal(n - k), AT_LEAST_0):
            return context.normal(factorial(n) / (factorial(k) * factorial(n - k)))
        if known(context, context.normal(n - k), NEGATIVE):
            return {}
    return context.opaque(node)


@normalises("floor")
def _floor(context: Context, node: Term, x: Term) -> Poly:
    number = value(context.normal(x))
    return context.opaque(node) if number is None else constant(floor(number))


@normalises("erf", "arctan")
def _odd(context: Context, node: Term, x: Term) -> Poly:
    poly = context.normal(x)
    if poly and poly[leading(poly)] < 0:
        return context.normal(-make(node.op, -x))
    return context.opaque(node) if poly else {}
