"""Polynomials with rational coefficients, commuting atoms and a word of noncommuting letters.

An exponent is negative only on an atom known not to be zero, and fractional only on one known not
to be negative. In a matrix, the empty word is the identity. Polynomials are never changed in place.
"""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache, reduce
from math import lcm
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from kernelproof.core.build import identity, zero_like
from kernelproof.core.sorts import INTEGERS, Matrix
from kernelproof.core.terms import ZERO, Term, make, ordered, term

Exponent = int | Fraction
Word = tuple[Term, ...]
HIGHEST_FACTORED = 200  # exp(0.14646) is a 7,323rd power, and FLINT would spend minutes on it


class Monomial(NamedTuple):
    factors: frozenset[tuple[Term, Exponent]] = frozenset()
    word: Word = ()

    def powers(self) -> list[tuple[Term, Exponent]]:
        return _contents(self)[0]

    def without(self, *atoms: Term) -> "Monomial":
        return Monomial(frozenset(f for f in self.factors if f[0] not in atoms), self.word)

    @property
    def parts(self) -> list[Term]:
        return _contents(self)[1]

    @property
    def free(self) -> frozenset[Term]:
        return _contents(self)[2]


@lru_cache(maxsize=1 << 16)
def _contents(
    monomial: Monomial,
) -> tuple[list[tuple[Term, Exponent]], list[Term], frozenset[Term]]:
    powers = sorted(monomial.factors, key=lambda factor: factor[0].key)
    parts = [*(atom for atom, _ in powers), *monomial.word]
    return powers, parts, frozenset[Term]().union(*(part.free for part in parts))


Poly = dict[Monomial, fmpq]
UNIT = Monomial()


def constant(number: Exponent | fmpq) -> Poly:
    return {UNIT: fmpq(number.numerator, number.denominator)} if number else {}


def single(monomial: Monomial) -> Poly:
    return {monomial: fmpq(1)}


def power_of(atom: Term, exponent: Exponent = 1) -> Monomial:
    return Monomial(frozenset({(atom, exponent)}))


def frozen(poly: Poly) -> frozenset[tuple[Monomial, str]]:
    """A key for a table. FLINT's numbers are slower to hash than to print."""
    return frozenset((monomial, str(coefficient)) for monomial, coefficient in poly.items())


def fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def value(poly: Poly) -> Fraction | None:
    """The number that a constant polynomial stands for."""
    return fraction(poly.get(UNIT, fmpq(0))) if poly.keys() <= {UNIT} else None


def combine(parts: Iterable[tuple[fmpq | int, Poly]]) -> Poly:
    total: Poly = {}
    for weight, poly in parts:
        for monomial, coefficient in poly.items():
            total[monomial] = total.get(monomial, 0) + weight * coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def plus(*polys: Poly) -> Poly:
    return combine((1, poly) for poly in polys)


def minus(left: Poly, right: Poly) -> Poly:
    return combine([(1, left), (-1, right)])


def scale(poly: Poly, weight: fmpq | int) -> Poly:
    return {monomial: weight * coefficient for monomial, coefficient in poly.items() if weight}


def merge(left: Monomial, right: Monomial) -> Monomial:
    if not (left.factors and right.factors):
        return Monomial(left.factors or right.factors, left.word + right.word)
    exponents = dict(left.factors)
    for atom, exponent in right.factors:
        exponents[atom] = exponents.get(atom, 0) + exponent
    return Monomial(frozenset(f for f in exponents.items() if f[1]), left.word + right.word)


def inverted(monomial: Monomial) -> Monomial:
    return Monomial(frozenset((atom, -exponent) for atom, exponent in monomial.factors))


def quotient(monomial: Monomial, divisor: Monomial) -> Monomial | None:
    """What is left of the commuting part, if the divisor's powers are all there."""
    exponents = dict(monomial.factors)
    if all(0 < exponent <= exponents.get(atom, 0) for atom, exponent in divisor.factors):
        return merge(Monomial(monomial.factors), inverted(divisor))
    return None


@lru_cache(maxsize=1 << 16)
def rank(monomial: Monomial) -> tuple[Any, ...]:
    """A total order that multiplication preserves, with bigger terms higher."""
    powers = monomial.powers()[::-1]
    return (
        sum(letter.size + (letter.op == "inverse") for letter in monomial.word),
        [letter.key for letter in monomial.word],
        sum(atom.size * exponent for atom, exponent in powers),
        [(atom.key, exponent) for atom, exponent in powers],
    )


def leading(poly: Poly) -> Monomial:
    return max(poly, key=rank)


def primitive(poly: Poly) -> tuple[fmpq, Poly]:
    """A number times coprime integer coefficients, of which the leading one is positive."""
    content = reduce(fmpq.gcd, poly.values(), fmpq(0))
    content = content if poly[leading(poly)] > 0 else -content
    return content, scale(poly, 1 / content)


def atoms(poly: Poly) -> list[Term]:
    return ordered({atom for monomial in poly for atom, _ in monomial.factors})


def lone(poly: Poly) -> Term | None:
    """The atom or letter that the polynomial consists of."""
    if len(poly) == 1:
        ((monomial, coefficient),) = poly.items()
        if coefficient == 1 and len(monomial.parts) == 1:
            return monomial.parts[0] if all(e == 1 for _, e in monomial.factors) else None
    return None


def by_power(poly: Poly, atom: Term) -> dict[Exponent, Poly]:
    groups: dict[Exponent, Poly] = {}
    for monomial, coefficient in poly.items():
        exponent = dict(monomial.factors).get(atom, 0)
        groups.setdefault(exponent, {})[monomial.without(atom)] = coefficient
    return groups


def affine(poly: Poly, variable: Term) -> tuple[Poly, Poly] | None:
    """Slope and intercept, if neither holds the variable."""
    groups = by_power(poly, variable)
    hidden = any(variable in m.free for group in groups.values() for m in group)
    return None if hidden or groups.keys() - {0, 1} else (groups.get(1, {}), groups.get(0, {}))


def whole(monomial: Monomial) -> bool:
    return all(a.sort in INTEGERS and e > 0 and e % 1 == 0 for a, e in monomial.factors)


def integer_valued(poly: Poly) -> bool:
    return all(coefficient.q == 1 and whole(m) for m, coefficient in poly.items())


def word_term(word: Word) -> Term:
    return reduce(lambda left, right: make("matmul", left, right), word)


def as_term(poly: Poly, like: Term = ZERO) -> Term:
    """The polynomial as a term of the sort of `like`; equal polynomials give the same term."""
    summands = []
    for monomial in sorted(poly, key=rank, reverse=True):
        parts = [atom if e == 1 else atom**e for atom, e in monomial.powers()]
        if monomial.word:
            parts.append(word_term(monomial.word))
        elif isinstance(like.sort, Matrix):
            parts.append(identity(like.sort.rows))
        if poly[monomial] != 1 or not parts:
            parts.insert(0, term(fraction(poly[monomial])))
        summands.append(reduce(lambda left, right: make("mul", left, right), parts))
    return make("add", *summands) if len(summands) > 1 else (summands or [zero_like(like)])[0]


class Ring:
    """FLINT's polynomials in the atoms of some of ours, which have no negative exponents."""

    def __init__(self, *polys: Poly) -> None:
        roots: dict[Term, int] = {}
        for atom, exponent in (f for poly in polys for monomial in poly for f in monomial.factors):
            roots[atom] = lcm(roots.get(atom, 1), exponent.denominator)
        self.roots = [(atom, roots[atom]) for atom in ordered(roots)]
        self.ring = fmpq_mpoly_ctx.get(("x", len(roots)))

    def lift(self, poly: Poly) -> fmpq_mpoly:
        def degrees(exponents: dict[Term, Exponent]) -> tuple[int, ...]:
            return tuple(int(exponents.get(atom, 0) * root) for atom, root in self.roots)

        return self.ring.from_dict({degrees(dict(m.factors)): c for m, c in poly.items()})

    def lower(self, poly: fmpq_mpoly, word: Word = ()) -> Poly:
        def monomial(degrees: tuple[Any, ...]) -> Monomial:
            used = (
                (a, int(k), root) for (a, root), k in zip(self.roots, degrees, strict=True) if k
            )
            return Monomial(
                frozenset((a, Fraction(k, r) if k % r else k // r) for a, k, r in used), word
            )

        return {monomial(degrees): coefficient for degrees, coefficient in poly.terms()}


def factorise(poly: Poly) -> tuple[fmpq, list[tuple[Poly, int]]]:
    """Primitive factors of a scalar polynomial without negative exponents."""
    if poly.keys() == {UNIT}:
        return poly[UNIT], []
    if all(m == UNIT or lone(single(m)) is not None for m in poly):
        content, linear = primitive(poly)
        return content, [(linear, 1)]
    ring = Ring(poly)
    lifted = ring.lift(poly)
    if len(poly) > 1 and lifted.total_degree() > HIGHEST_FACTORED:
        content, reduced = primitive(poly)
        return content, [(reduced, 1)]
    content, found = lifted.factor()
    factors = []
    for factor, times in found:
        weight, reduced = primitive(ring.lower(factor))
        content *= weight**times
        factors.append((reduced, int(times)))
    return content, factors
