"""Conditions as polynomials in the indicators [p > 0] and [p = 0], which `cases` multiplies by."""

from functools import reduce
from itertools import permutations

from kernelproof.core.algebra.context import Context, normalises, remembered
from kernelproof.core.algebra.facts import assume
from kernelproof.core.algebra.logic import truth
from kernelproof.core.algebra.polynomials import (
    UNIT,
    Monomial,
    Poly,
    as_term,
    atoms,
    by_power,
    constant,
    integer_valued,
    leading,
    merge,
    minus,
    plus,
    scale,
)
from kernelproof.core.algebra.signs import (
    AT_LEAST_0,
    AT_MOST_0,
    NEGATIVE,
    NULL,
    POSITIVE,
    SIGNS,
    flipped,
    known,
    of_number,
    of_product,
    of_sum,
    sign,
    simplest,
    within,
)
from kernelproof.core.build import cases, eq, indicator, pos
from kernelproof.core.sorts import SCALARS
from kernelproof.core.terms import Term, make, ordered, subterms

# The operators whose normal forms can depend on which branch they stand in.
_CONDITIONAL = {"div", "inverse", "log", "sqrt", "pow", "integral", "derivative", "limit", "entry"}


def as_cases(node: Term) -> Term:
    """Any piecewise operator as `cases`; another term is returned as it is."""
    match node.op, node.args:
        case "abs", (x,):
            return cases((x > 0, x), otherwise=-x)
        case "pos", (x,):
            return cases((x > 0, x), otherwise=0)
        case "sign", (x,):
            return cases((x > 0, 1), (x < 0, -1), otherwise=0)
        case "indicator", (condition,):
            return cases((condition, 1), otherwise=0)
        case "max", parts:
            return reduce(lambda a, b: cases((a > b, a), otherwise=b), parts)
        case "min", parts:
            return reduce(lambda a, b: cases((a > b, b), otherwise=a), parts)
    return node


@normalises("pos")
def _pos(context: Context, node: Term, x: Term) -> Poly:
    poly = context.normal(x)
    if known(context, poly, AT_LEAST_0):
        return poly
    if known(context, poly, AT_MOST_0):
        return {}
    if poly[leading(poly)] < 0:  # at zero it does not matter which side counts
        return plus(poly, context.normal(pos(-x)))
    return context.times(poly, _has_sign(context, poly, POSITIVE))


@normalises("abs")
def _abs(context: Context, node: Term, x: Term) -> Poly:
    return context.normal(2 * pos(x) - x)


@normalises("sign")
def _signum(context: Context, node: Term, x: Term) -> Poly:
    return context.normal(indicator(x > 0) - indicator(x < 0))


@normalises("max", "min")
def _extreme(context: Context, node: Term, *parts: Term) -> Poly:
    def pair(a: Term, b: Term) -> Term:
        return b + pos(a - b) if node.op == "max" else a - pos(a - b)

    return context.normal(reduce(pair, parts))


@normalises("cases")
def _cases(context: Context, node: Term, condition: Term, yes: Term, no: Term) -> Poly:
    def branch(test: Term, result: Term) -> Poly:
        weight = context.normal(indicator(test))
        if weight.keys() - {UNIT} and any(map(_conditional, subterms(result))):
            result = assume(context, test).canonical(result)
        return context.times(weight, context.normal(result)) if weight else {}

    return plus(branch(condition, yes), branch(~condition, no))


def _conditional(node: Term) -> bool:
    plain = node.op in ("div", "pow") and node.args[1].op == "number"
    return node.op in _CONDITIONAL and not (plain and node.args[1].data.denominator == 1)


@normalises("indicator")
def _indicator(context: Context, node: Term, condition: Term) -> Poly:
    match condition.op, condition.args:
        case "named", (body, *_):
            return context.normal(indicator(body))
        case "not", (part,):
            return context.normal(1 - indicator(part))
        case "and", parts:
            return context.times(*(context.normal(indicator(part)) for part in parts))
        case "or", parts:
            return context.normal(1 - indicator(make("and", *(~part for part in parts))))
        case "implies", (premise, conclusion):
            return context.normal(indicator(~premise | conclusion))
        case "iff", (left, right):
            return context.normal(indicator((left & right) | (~left & ~right)))
        case relation, (left, right) if relation in SIGNS and left.sort in SCALARS:
            return _has_sign(context, context.normal(left - right), SIGNS[relation])
    decided = truth(context, condition)
    return context.atom(node) if decided is None else constant(decided)


def _has_sign(context: Context, poly: Poly, wanted: int) -> Poly:
    possible = sign(context, poly)
    if within(possible, wanted) or not possible & wanted:
        return constant(within(possible, wanted))
    for atom in atoms(poly):
        if atom.op == "indicator":
            parts, switch = by_power(poly, atom), context.normal(atom)
            off = _has_sign(context, parts.get(0, {}), wanted)
            on = _has_sign(context, plus(*parts.values()), wanted)
            return plus(off, context.times(switch, minus(on, off)))
    reduced, direction = simplest(context, poly)
    if reduced != poly:
        return _has_sign(context, reduced, wanted if direction == POSITIVE else flipped(wanted))
    if wanted & NEGATIVE and possible & NEGATIVE:
        return minus(constant(1), _has_sign(context, poly, ~wanted & AT_LEAST_0))
    tie = context.atom(indicator(eq(as_term(poly), 0))) if possible & NULL else {}
    return plus(
        tie if wanted & NULL else {}, _above(context, poly, tie) if wanted & POSITIVE else {}
    )


def _above(context: Context, poly: Poly, tie: Poly) -> Poly:
    if known(context, poly, AT_MOST_0):
        return {}
    if known(context, poly, AT_LEAST_0):
        return minus(constant(1), tie)
    offset = poly.get(UNIT, 0)
    if integer_valued(poly) and offset in (1, 2):  # so that i + 1 > j is i > j or i = j
        return _has_sign(context, minus(poly, constant(1)), AT_LEAST_0)
    if integer_valued(poly) and offset in (-1, -2):
        return minus(_has_sign(context, plus(poly, constant(1)), POSITIVE), tie)
    return context.atom(indicator(as_term(poly) > 0))


def simplify_indicators(context: Context, monomial: Monomial) -> Poly | None:
    """An indicator is its own square, and one condition may settle another."""
    switches = [(atom, times) for atom, times in monomial.factors if atom.op == "indicator"]
    if any(times != 1 for _, times in switches):
        once = Monomial(frozenset((atom, 1) for atom, _ in switches))
        return context.settled(merge(monomial.without(*once.parts), once))
    for given, other in permutations(ordered(atom for atom, _ in switches), 2):
        if (holds := _entailed(context, given.args[0], other.args[0])) is not None:
            return context.settled(monomial.without(other)) if holds else {}
    return None


@remembered
def _entailed(context: Context, given: Term, other: Term) -> bool | None:
    """Whether p > 0 or p = 0 decides the sign of q, as it does when q ± p has a known sign."""
    if not all(c.op in ("gt", "eq") and c.args[0].sort in SCALARS for c in (given, other)):
        return None
    p, q = (context.normal(c.args[0] - c.args[1]) for c in (given, other))
    for direction in (1, -1):
        rest = minus(q, scale(p, direction))
        if len(rest) < len(p) + len(q):
            possible = of_sum(
                [of_product(of_number(direction), SIGNS[given.op]), sign(context, rest)]
            )
            if within(possible, SIGNS[other.op]) or not possible & SIGNS[other.op]:
                return within(possible, SIGNS[other.op])
    return None
