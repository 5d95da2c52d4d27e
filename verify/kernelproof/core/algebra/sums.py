"""Finite sums of symbolic length.

A sum is split over its monomials, constants are taken out, nested sums are merged, Kronecker
deltas are summed away, and the indices of what remains are put in a canonical order.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import groupby, permutations, product
from operator import mul

from flint import fmpq_poly

from kernelproof.core.algebra import rules
from kernelproof.core.algebra.context import MOST_UNROLLED, Context, normalises, remembered
from kernelproof.core.algebra.polynomials import (
    UNIT,
    Monomial,
    Poly,
    affine,
    as_term,
    combine,
    constant,
    fraction,
    integer_valued,
    merge,
    minus,
    plus,
    power_of,
    scale,
    single,
    value,
)
from kernelproof.core.algebra.quotients import factors
from kernelproof.core.algebra.signs import AT_LEAST_0, NEGATIVE, finite, known
from kernelproof.core.build import (
    INFINITY,
    between,
    cases,
    indicator,
    pos,
    total,
    zero_like,
)
from kernelproof.core.sorts import INT, SCALARS, Matrix
from kernelproof.core.terms import ONE, ZERO, Term, make, ordered, substitute, subterms, term

Indices = tuple[Term, ...]


def members(context: Context, lo: Term, hi: Term) -> list[Term] | None:
    """The members of a range of a small, literal length."""
    length = value(context.normal(hi - lo + 1)) if finite(lo) and finite(hi) else None
    if length is None or length > MOST_UNROLLED:
        return None
    return [context.canonical(lo + k) for k in range(int(length))]


@normalises("sum")
def _sum(context: Context, node: Term, i: Term, body: Term, lo: Term, hi: Term) -> Poly:
    if not (finite(lo) and finite(hi)):
        return _series(context, node)
    if (few := members(context, lo, hi)) is not None:
        return plus(*(context.normal(substitute(body, {i: member})) for member in few))
    if known(context, context.normal(hi - lo), NEGATIVE):
        return {}
    index, body = context.opened(node)
    if (wider := _widened(context, index, body)) is not None:
        return context.normal(wider)
    poly = context.normal(body)
    if "ranges" in context.modes:
        return combine((c, _rebased(context, index, m, node)) for m, c in poly.items())
    return combine((c, _summand(context, index, m, node)) for m, c in poly.items())


def opaque_binder(context: Context, binder: Term) -> Poly:
    index, body = context.opened(binder)
    return context.atom(make(binder.op, index, context.canonical(body), *context.ranges[index]))


def _series(context: Context, node: Term) -> Poly:
    """Started at 0, with constant factors outside. Never split: the parts might diverge."""
    i, body, lo, hi = node.args
    if body.sort not in SCALARS or not finite(lo) or hi is not INFINITY:
        return opaque_binder(context, node)
    index = context.generic(INT, (ZERO, hi), node.free)
    content, found = factors(context, context.normal(substitute(body, {i: index + lo})))
    parts = [as_term(factor) ** times for factor, times in found]
    inside = reduce(mul, (part for part in parts if index in part.free), ONE)
    outside = (context.normal(part) for part in parts if index not in part.free)
    return context.times(
        constant(content), *outside, opaque_binder(context, total(index, 0, hi, inside))
    )


def _widened(context: Context, index: Term, body: Term) -> Term | None:
    """Σ over j < i as Σ over all of i's range, so that the two sums can change places."""
    lo, hi = context.ranges[index]
    for outer in ordered(lo.free | hi.free):
        if outer.sort is INT and context.ranges.get(outer):
            ends = context.ranges[outer]
            if all(finite(end) for end in ends) and all(
                known(context, context.normal(gap), AT_LEAST_0)
                for gap in (lo - ends[0], ends[1] - hi)
            ):
                inside = cases((between(lo, index, hi), body), otherwise=zero_like(body))
                return total(index, *ends, inside)
    return None


def _rebased(context: Context, index: Term, monomial: Monomial, like: Term) -> Poly:
    """Shift the index to its plainest use, then split the range into prefixes 1, ..., n."""
    (lo, hi), body = context.ranges[index], as_term(single(monomial), like)
    uses = [a for node in subterms(body) if node.op in ("apply", "entry") for a in node.args[1:]]
    offsets = [value(context.normal(use - index)) for use in uses]
    if shift := min((offset for offset in offsets if offset is not None), default=0):
        moved = substitute(body, {index: index - shift})
        return context.normal(total(index, lo + shift, hi + shift, moved))

    def prefix(end: Term) -> Term | None:
        offset = int(context.normal(end).get(UNIT, 0))
        base = context.canonical(end - offset)
        if abs(offset) > MOST_UNROLLED:
            return None
        if base.op != "number" and not all(
            known(context, context.normal(point), AT_LEAST_0) for point in (base, end)
        ):
            return None
        extra = total(index, base + 1, end, body) - total(index, end + 1, base, body)
        return total(index, 1, base, body) + extra

    plain = lo is ONE and UNIT not in context.normal(hi)
    if not plain and known(context, context.normal(hi - lo + 1), AT_LEAST_0):
        upper, lower = prefix(hi), prefix(lo - 1)
        if upper is not None and lower is not None:
            return context.normal(upper - lower)
    return _summand(context, index, monomial, like)


def _summand(context: Context, index: Term, monomial: Monomial, like: Term) -> Poly:
    word = monomial.word
    places = [place for place, letter in enumerate(word) if index in letter.free]
    if not places:
        scalar = summed(context, (index,), Monomial(monomial.factors))
        return context.times(scalar, single(Monomial(word=word)))
    inside, outside = split(monomial, (index,))
    start, end = (places[0], places[-1] + 1) if isinstance(like.sort, Matrix) else (0, 1)
    body = as_term(single(Monomial(inside.factors, word[start:end])), word[start])
    if (picked := _picked(context, (index,), inside)) is not None:
        letter = context.normal(picked[2] * substitute(body, {index: picked[1]}))
    else:
        letter = opaque_binder(context, total(index, *context.ranges[index], body))
    before, after = Monomial(outside.factors, word[:start]), Monomial(word=word[end:])
    return context.times(single(before), letter, single(after))


def split(monomial: Monomial, variables: Indices) -> tuple[Monomial, Monomial]:
    """The commuting factors that hold one of the variables, and those that do not."""
    inside = frozenset(f for f in monomial.factors if not f[0].free.isdisjoint(variables))
    return Monomial(inside), Monomial(monomial.factors - inside)


def unnested(context: Context, atom: Term, avoid: frozenset[Term]) -> tuple[Indices, Term]:
    """The indices and the summand of a multiple sum over finite, independent ranges."""
    found: Indices = ()
    while atom.op == "sum" and all(finite(e) and e.free.isdisjoint(found) for e in atom.args[2:]):
        index, atom = context.opened(atom, avoid.union(found))
        found += (index,)
    return found, atom


def over(context: Context, indices: Indices, poly: Poly) -> Poly:
    return combine((c, summed(context, indices, m)) for m, c in poly.items())


@remembered
def summed(context: Context, indices: Indices, monomial: Monomial) -> Poly:
    """The sum of a scalar monomial over generic indices with independent ranges."""
    context.budget.spend()
    if not indices:
        return context.settled(monomial)
    for atom, exponent in split(monomial, indices)[0].powers():
        if atom.op == "sum" and exponent >= 1:
            more, body = unnested(context, atom, monomial.free.union(indices))
            if more and all(e.free.isdisjoint(indices) for i in more for e in context.ranges[i]):
                rest = single(merge(monomial, power_of(atom, -1)))
                return over(context, indices + more, context.times(rest, context.normal(body)))
    if (picked := _picked(context, indices, monomial)) is not None:
        index, member, present = picked
        body = present * substitute(as_term(single(monomial)), {index: member})
        return over(context, tuple(i for i in indices if i is not index), context.normal(body))
    if (match := rules.contraction(context, indices, monomial)) is not None:
        return over(context, *match)
    outside = single(split(monomial, indices)[1])
    groups = _components(indices, monomial)
    return context.times(outside, *(_closed(context, g, split(monomial, g)[0]) for g in groups))


def _picked(
    context: Context, indices: Indices, monomial: Monomial
) -> tuple[Term, Term, Term] | None:
    """An index, the one value that a delta allows it, and whether that is in its range."""
    found = []
    for atom, _ in monomial.powers():
        if atom.op == "indicator" and atom.args[0].op == "eq" and atom.args[0].args[0].sort is INT:
            for index in indices:
                line = affine(context.normal(atom.args[0].args[0] - atom.args[0].args[1]), index)
                if line and value(line[0]) in (1, -1) and integer_valued(line[1]):
                    member = as_term(scale(line[1], -line[0][UNIT]))
                    lo, hi = context.ranges[index]
                    found.append((index, member, indicator(between(lo, member, hi))))
    return min(found, key=lambda choice: context.normal(choice[2]) != constant(1), default=None)


def _components(indices: Indices, monomial: Monomial) -> list[Indices]:
    groups = [{index} for index in indices]
    for atom, _ in monomial.factors:
        touched = [group for group in groups if group & atom.free]
        groups = [group for group in groups if group not in touched] + [set().union(*touched)]
    return sorted((tuple(ordered(group)) for group in groups if group), key=lambda g: g[0].key)


@remembered
def _closed(context: Context, indices: Indices, monomial: Monomial) -> Poly:
    lo, hi = context.ranges[indices[0]]
    degree = dict(monomial.factors).get(indices[0], 0)
    if len(indices) == 1 and not monomial.without(*indices).factors and degree in range(16):
        formula = fmpq_poly.bernoulli_poly(int(degree) + 1).coeffs()
        end = lo + pos(hi - lo + 1)
        parts = (term(fraction(c)) * (end**k - lo**k) for k, c in enumerate(formula))
        return context.normal(make("add", *parts) / (degree + 1))
    body = as_term(single(monomial))
    forms = [
        (names, context.normal(substitute(body, dict(zip(order, names, strict=True)))))
        for order, names in _orders(context, indices, monomial)
    ]

    def plainness(form: tuple[Indices, Poly]) -> tuple[object, ...]:
        bare = (m.without(*(a for a in m.parts if a.op == "indicator")) for m in form[1])
        return (
            max((as_term(single(m)).key for m in bare), default=()),
            len(form[1]),
            as_term(form[1]).key,
        )

    names, best = min(forms, key=plainness)
    if len(best) != 1 or any(name not in next(iter(best)).free for name in names):
        return over(context, names, best)
    ((chosen, coefficient),) = best.items()
    for _, other in forms:  # a symmetry can give the sum as a multiple of itself and smaller ones
        if chosen in other and other[chosen] != coefficient:
            rest = minus(other, {chosen: other[chosen]})
            return scale(over(context, names, rest), coefficient / (coefficient - other[chosen]))
    if len(_components(names, chosen)) > 1 or split(chosen, names)[1] != UNIT:
        return over(context, names, best)
    atom = as_term(single(chosen))
    for name in reversed(names):
        atom = total(name, *context.ranges[name], atom)
    return scale(context.atom(atom), coefficient)


def _orders(
    context: Context, indices: Indices, monomial: Monomial
) -> Iterator[tuple[Indices, Indices]]:
    """Orders of the indices that could be the canonical one, each with the names that they get."""

    def role(index: Term) -> tuple[object, ...]:
        holders = [atom for atom in monomial.parts if index in atom.free and atom.op != "indicator"]
        heads = sorted([s.key for s in ordered(atom.free - set(indices))] for atom in holders)
        return [end.key for end in context.ranges[index]], heads

    roles = {index: role(index) for index in indices}
    sequence = sorted(indices, key=roles.__getitem__)
    names: Indices = ()
    for index in sequence:
        taken = (monomial.free - set(indices)).union(names)
        names += (context.generic(INT, context.ranges[index], taken),)
    alike = [list(group) for _, group in groupby(sequence, roles.__getitem__)]
    for parts in product(*map(permutations, alike)):
        context.budget.spend(10)
        yield tuple(index for part in parts for index in part), names
