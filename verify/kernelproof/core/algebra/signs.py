"""Which signs a polynomial can have: from its atoms, linear arithmetic and its factors."""

from collections.abc import Iterable, Iterator
from functools import reduce

from flint import fmpq

from kernelproof.core.algebra.context import Bound, Context, remembered
from kernelproof.core.algebra.linear import Row, infeasible
from kernelproof.core.algebra.polynomials import (
    UNIT,
    Exponent,
    Monomial,
    Poly,
    as_term,
    constant,
    frozen,
    lone,
    minus,
    power_of,
    primitive,
    scale,
    single,
    whole,
)
from kernelproof.core.algebra.quotients import factors
from kernelproof.core.build import INFINITY
from kernelproof.core.sorts import INTEGERS
from kernelproof.core.terms import Term, subterms

NEGATIVE, NULL, POSITIVE = 1, 2, 4
AT_MOST_0, NONZERO, AT_LEAST_0, ANY = 3, 5, 6, 7
SIGNS = {
    "eq": NULL,
    "ne": NONZERO,
    "lt": NEGATIVE,
    "le": AT_MOST_0,
    "gt": POSITIVE,
    "ge": AT_LEAST_0,
}


def within(signs: int, allowed: int) -> bool:
    return not signs & ~allowed


def flipped(signs: int) -> int:
    return signs & NULL | (signs & NEGATIVE) << 2 | (signs & POSITIVE) >> 2


def of_number(number: fmpq | Exponent) -> int:
    return POSITIVE if number > 0 else NEGATIVE if number < 0 else NULL


def of_product(left: int, right: int) -> int:
    strict = (right if left & POSITIVE else 0) | (flipped(right) if left & NEGATIVE else 0)
    return strict | left & NULL


def of_power(signs: int, exponent: Exponent) -> int:
    return signs if exponent % 2 == 1 else signs & NULL | (POSITIVE if signs & NONZERO else 0)


def of_sum(parts: Iterable[int]) -> int:
    total = NULL
    for signs in parts:
        opposed = total & flipped(signs) & NONZERO
        total = ANY if opposed else (total | signs) & NONZERO | total & signs & NULL
    return total


def known(context: Context, poly: Poly, allowed: int) -> bool:
    return within(sign(context, poly), allowed)


def sign(context: Context, poly: Poly) -> int:
    if poly.keys() <= {UNIT}:
        return of_number(poly.get(UNIT, 0))
    key = (sign, frozen(poly))
    if key not in context.memory:
        signs, final = _among_indices(context, poly)
        if not final:
            content, reduced = primitive(poly)
            signs &= of_product(of_number(content), _sign(context, reduced, True))
        context.memory[key] = signs
    return int(context.memory[key])


def _among_indices(context: Context, poly: Poly) -> tuple[int, bool]:
    """What the facts about integers say, and whether the others have nothing to add."""
    indices, parts = context.indices, (part for monomial in poly for part in monomial.parts)
    if indices is None or not all(p.op == "symbol" and p.sort in INTEGERS for p in parts):
        return ANY, False
    others = (bound.poly for bound in context.bounds if bound not in indices.bounds)
    final = all(other.keys() & poly.keys() <= {UNIT} for other in others)
    return sign(indices, indices.normal(as_term(poly))), final


def _sign(context: Context, poly: Poly, deep: bool) -> int:
    """Of a primitive polynomial. Unless `deep`, products are not signed by what the facts say."""
    key = (_sign, frozen(poly), deep)
    if key not in context.memory:
        context.memory[key] = ANY  # a question may come up again while it is being answered
        context.budget.spend(4 + len(poly) * (1 + len(poly) // 8))
        signs = ANY
        for method in (_by_monomials, _by_arithmetic, _by_factors)[: 2 + deep]:
            if signs not in (NEGATIVE, NULL, POSITIVE, 0):
                context.memory[key] = signs = signs & method(context, poly, deep)
        context.memory[key] = signs or NULL  # no sign at all: the facts are contradictory
    return int(context.memory[key])


def _by_monomials(context: Context, poly: Poly, deep: bool) -> int:
    return of_sum(of_product(of_number(c), _of_monomial(context, m, deep)) for m, c in poly.items())


def _of_monomial(context: Context, monomial: Monomial, deep: bool) -> int:
    from kernelproof.core.algebra.evident import of_atom  # which asks about the atom's parts

    signs = POSITIVE
    for atom, exponent in monomial.powers():
        base = of_atom(context, atom)
        if deep and base != POSITIVE and lone(single(monomial)) is None:
            base &= _sign(context, single(power_of(atom)), False)
        signs = of_product(signs, of_power(base, exponent))
    return signs


def _by_factors(context: Context, poly: Poly, deep: bool) -> int:
    if len(poly) == 1:
        return ANY
    content, found = factors(context, poly)
    if [factor for factor, _ in found] == [poly]:
        return ANY
    parts = (of_power(sign(context, factor), times) for factor, times in found)
    return reduce(of_product, parts, of_number(content))


def _by_arithmetic(context: Context, poly: Poly, deep: bool) -> int:
    related = _related(context, poly)
    signs = ANY
    if not related and not any(m != UNIT and whole(m) for m in poly):
        return signs  # the signs of its monomials have said all
    for bound in related:
        if bound.poly == poly:
            signs &= bound.signs
    monomials = dict.fromkeys(m for p in (poly, *(b.poly for b in related)) for m in p if m != UNIT)
    related += [Bound(single(m), _of_monomial(context, m, deep)) for m in monomials]
    rows = [row for bound in related for row in _rows(bound)]
    if all(any(m in row for row, _ in rows) for m in poly if m != UNIT):
        for case in (NEGATIVE, POSITIVE, NULL):
            if case & signs and infeasible([*rows, *_rows(Bound(poly, case))], context.budget):
                signs &= ~case
    return signs


def _rows(bound: Bound) -> Iterator[Row]:
    strict = not bound.signs & NULL
    if not bound.signs & NEGATIVE:
        yield bound.poly, strict
    if not bound.signs & POSITIVE:
        yield scale(bound.poly, -1), strict


def _related(context: Context, poly: Poly) -> list[Bound]:
    """The bounds that share a monomial with `poly` or with one another."""
    from kernelproof.core.algebra.logic import instances  # which normalises them

    reached = dict.fromkeys(m for m in poly if m != UNIT)
    chosen: list[Bound] = []

    def absorb(bounds: list[Bound]) -> None:
        size = -1
        while size != len(chosen):
            size = len(chosen)
            bounds += [b for m in reached for b in _inherent(context, m) if b not in bounds]
            for bound in bounds:
                if not reached.keys().isdisjoint(bound.poly) and bound not in chosen:
                    chosen.append(bound)
                    reached.update(dict.fromkeys(m for m in bound.poly if m != UNIT))

    absorb(list(context.bounds))
    if found := instances(context, frozenset(part for m in reached for part in m.parts)):
        absorb([*context.bounds, *found])
    return chosen


@remembered
def _inherent(context: Context, monomial: Monomial) -> list[Bound]:
    atom = lone(single(monomial))
    if atom is not None and atom.op == "indicator":
        return [Bound(minus(constant(1), single(monomial)), AT_LEAST_0)]
    if atom is None or atom not in context.ranges:
        return []
    ends = zip(context.ranges[atom], (POSITIVE, NEGATIVE), strict=False)
    closed = NULL if atom.sort in INTEGERS else 0
    return [
        Bound(minus(single(monomial), context.normal(end)), side | closed)
        for end, side in ends
        if finite(end)
    ]


def finite(end: Term) -> bool:
    return INFINITY not in subterms(end)


def simplest(context: Context, poly: Poly) -> tuple[Poly, int]:
    """The primitive part left by removing factors of a known strict sign, and their sign."""
    content, found = factors(context, poly)
    direction, kept = of_number(content), []
    for factor, times in found:
        signs = of_power(sign(context, factor), times)
        if signs in (NEGATIVE, POSITIVE):
            direction = of_product(direction, signs)
        else:
            kept += [factor] * (2 - times % 2)
    rest = context.times(*kept) if content else {}
    if not rest:
        return {}, POSITIVE
    content, rest = primitive(rest)
    return rest, of_product(direction, of_number(content))
