"""Which signs a polynomial can have: from its atoms, linear arithmetic and its factors."""

from collections.abc import Iterable, Iterator
from functools import reduce
from math import ceil, floor, prod

from flint import fmpq

from kernelproof.core.algebra.context import Bound, Context, remembered
from kernelproof.core.algebra.linear import Row, infeasible
from kernelproof.core.algebra.polynomials import (
    UNIT,
    Exponent,
    Monomial,
    Poly,
    Ring,
    Word,
    as_term,
    combine,
    constant,
    factorise,
    frozen,
    lone,
    merge,
    minus,
    power_of,
    primitive,
    scale,
    single,
)
from kernelproof.core.build import INFINITY
from kernelproof.core.sorts import INTEGERS
from kernelproof.core.terms import Term, ordered, subterms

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
COMPOUND = ("add", "mul", "number")  # a polynomial is an atom only below a bar or under a root
MOST_FACTORED = 400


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
    if (signs := context.memory.get((sign, frozen(poly)))) is None:
        signs, apart = ANY, context.indices
        if apart is not None and all(
            p.op == "symbol" and p.sort in INTEGERS for m in poly for p in m.parts
        ):
            signs = sign(apart, apart.normal(as_term(poly)))
        else:
            apart = None
        if apart is None or any(
            bound not in apart.bounds and not bound.poly.keys().isdisjoint(poly.keys() - {UNIT})
            for bound in context.bounds
        ):
            content, reduced = primitive(poly)
            signs &= of_product(of_number(content), _sign(context, reduced, True))
        context.memory[sign, frozen(poly)] = signs
    return signs


def cleared(context: Context, poly: Poly) -> tuple[Poly, Monomial]:
    """A numerator, and a denominator that is not zero."""
    below: dict[Term, int] = {}
    for monomial in poly:
        for atom, exponent in monomial.factors:
            if exponent < 0:
                below[atom] = max(below.get(atom, 0), ceil(-exponent))
    denominator = Monomial(frozenset(below.items()))
    bars = {atom: context.normal(atom) for atom in ordered(below) if atom.op in COMPOUND}
    if not bars or any(e < 0 for bar in bars.values() for m in bar for _, e in m.factors):
        return context.times(poly, single(denominator)) if below else poly, denominator
    groups: dict[tuple[Word, tuple[int, ...]], Poly] = {}
    for monomial, coefficient in poly.items():
        raised = dict(merge(monomial, denominator).factors)
        lacking = tuple(floor(raised.get(atom, 0)) for atom in bars)
        rest = merge(
            Monomial(frozenset(raised.items())),
            Monomial(frozenset((a, -k) for a, k in zip(bars, lacking, strict=True) if k)),
        )
        groups.setdefault((monomial.word, lacking), {})[rest] = coefficient
    ring = Ring(*groups.values(), *bars.values())
    lifted, totals = [ring.lift(bar) for bar in bars.values()], {}
    for (word, lacking), part in groups.items():
        product = prod(
            (bar**k for bar, k in zip(lifted, lacking, strict=True)), start=ring.lift(part)
        )
        context.budget.spend(len(product) // 20)
        totals[word] = totals.get(word, 0) + product
    context.budget.spend(sum(map(len, totals.values())))
    terms = (pair for word, total in totals.items() for pair in ring.lower(total, word).items())
    return combine((c, context.settled(m)) for m, c in terms), denominator


def factors(context: Context, poly: Poly) -> tuple[fmpq, list[tuple[Poly, int]]]:
    """A number and primitive factors, with negative powers for denominators; 0 has none."""
    numerator, denominator = cleared(context, poly)
    if not numerator:
        return fmpq(0), []
    if len(numerator) > MOST_FACTORED or any(e < 0 for m in numerator for _, e in m.factors):
        content, reduced = primitive(numerator)
        found = [(reduced, 1)]
    else:
        context.budget.spend(len(numerator))
        content, found = factorise(numerator)
    for atom, exponent in denominator.powers():
        weight, factor = primitive(expanded(context, atom))
        content /= weight ** int(exponent)
        above = sum(times for other, times in found if other == factor)
        found = [pair for pair in found if pair[0] != factor] + [(factor, above - int(exponent))]
    return content, [pair for pair in found if pair[1]]


def expanded(context: Context, atom: Term) -> Poly:
    return context.normal(atom) if atom.op in COMPOUND else single(power_of(atom))


def _sign(context: Context, poly: Poly, deep: bool) -> int:
    """Of a primitive polynomial. Unless `deep`, products are not signed by what the facts say."""
    key = (_sign, frozen(poly), deep)
    if key not in context.memory:
        context.memory[key] = ANY  # a question may come up again while it is being answered
        context.budget.spend(5)
        signs = ANY
        for method in (_by_monomials, _by_arithmetic, _by_factors)[: 2 + deep]:
            if signs not in (NEGATIVE, NULL, POSITIVE, 0):
                context.memory[key] = signs = signs & method(context, poly, deep)
        context.memory[key] = signs or NULL  # no sign at all: the facts are contradictory
    return context.memory[key]  # type: ignore[return-value]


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
    from kernelproof.core.algebra.facts import instances  # which normalises them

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
