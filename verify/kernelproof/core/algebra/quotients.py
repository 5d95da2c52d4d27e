"""A polynomial with denominators as one fraction, and in factors."""

from math import ceil, floor, prod

from flint import fmpq, fmpq_mpoly

from kernelproof.core.algebra.context import Context
from kernelproof.core.algebra.polynomials import (
    Monomial,
    Poly,
    Ring,
    Word,
    combine,
    factorise,
    merge,
    power_of,
    primitive,
    single,
)
from kernelproof.core.terms import Term, ordered

COMPOUND = ("add", "mul", "number")  # a polynomial is an atom only below a bar or under a root
MOST_FACTORED = 400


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
    lifted = [ring.lift(bar) for bar in bars.values()]
    totals: dict[Word, fmpq_mpoly] = {}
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
