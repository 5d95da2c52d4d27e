"""Derivatives, limits, integrals and universal statements of a function that can be evaluated.

Each evaluates the function at a point plus an infinitesimal (see `series`), and never looks at a
formula. That keeps it independent of the rules of calculus that the provers apply.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from math import factorial, inf
from typing import NamedTuple, TypeVar

from flint import arb, fmpq, fmpq_poly

from kernelproof.core import arrays, numbers
from kernelproof.core.approximate import approach, quadrature
from kernelproof.core.arrays import Value
from kernelproof.core.numbers import HALF, NOUGHT, UNIT, Number, Truth, Uncertain, Undefined
from kernelproof.core.series import Infinitesimal, Series

Curve = Callable[[Number], Value]
Bound = Number  # or the float ±inf
T = TypeVar("T")

EXACT_DEGREE = 64
MOST_PIECES = 2000


def _retrying(attempt: Callable[[int], T], length: int) -> T:
    """Cancellation eats coefficients, so a series may have to be longer than first thought."""
    try:
        return attempt(length)
    except Uncertain:
        return attempt(2 * length + 4)


def _same(a: Value, b: Value) -> bool:
    verdict = arrays.equal(a, b)
    if verdict is Truth.UNKNOWN:
        raise Uncertain("two sides are too close to call")
    return verdict > Truth.UNKNOWN


def _coefficient(variable: Infinitesimal, value: Value, exponent: int) -> Value:
    def read(cell: Number) -> Number:
        series = variable.expand(cell)
        if series.start < 0 and series.leading()[0] < 0:
            raise Undefined("it grows without bound")
        return series[exponent]

    return arrays.entrywise(read, value)


def _is_tie(test: Series) -> bool:
    return test.leading()[0] != 0


def derivative(curve: Curve, at: Number, order: int = 1) -> Value:
    def attempt(length: int) -> Value:
        variable = Infinitesimal(length)
        right = curve(at + variable.power())
        found = [_coefficient(variable, right, k) for k in range(order + 1)]
        if any(map(_is_tie, variable.branches + variable.guards)):
            left = curve(at - variable.power())
            mirrored = (
                arrays.scale(fmpq((-1) ** k), _coefficient(variable, left, k))
                for k in range(order + 1)
            )
            if not (_same(curve(at), found[0]) and all(map(_same, mirrored, found))):
                raise Undefined("a derivative at a kink or a jump")
        return arrays.scale(fmpq(factorial(order)), found[order])

    return _retrying(attempt, order + 1)


def limit(curve: Curve, at: Bound, side: str | None) -> Value:
    """The float ±inf if a number grows without bound."""

    def expanded(direction: int, length: int) -> Value:
        variable = Infinitesimal(length)
        step = 1 if length < 4 else 2  # ε² has a square root
        if type(at) is float:
            value = curve(variable.power(-step) * fmpq(1 if at > 0 else -1))
        else:
            value = curve(at + variable.power(step) * fmpq(direction))
        if type(value) is Series and value.variable is variable and value.start < 0:
            exponent, found = value.leading()
            if exponent < 0:
                return inf * found
        return _coefficient(variable, value, 0)

    def one_sided(direction: int) -> Value:
        try:
            return _retrying(partial(expanded, direction), 3)
        except Uncertain:
            return approach(curve, at, direction)

    first = one_sided(-1 if side == "-" else 1)
    if side is None and type(at) is not float:
        second = one_sided(-1)
        infinite = float in (type(first), type(second))
        if not (str(first) == str(second) if infinite else _same(first, second)):
            raise Undefined("the limits from the two sides differ")
    return first


class Piece(NamedTuple):
    """An open interval on which a curve follows one formula."""

    lo: Bound
    hi: Bound
    centre: Number
    variable: Infinitesimal
    value: Value  # at centre + ε


def _below(a: Bound, b: Bound) -> bool:
    """Certainly below."""
    if type(a) is float or type(b) is float:
        return (a if type(a) is float else 0) < (b if type(b) is float else 0)
    return numbers.compare("lt", a, b) is Truth.TRUE


def _inside(lo: Bound, hi: Bound) -> Number:
    """A point that is unlikely to be special."""
    if type(lo) is float:
        return fmpq(3, 7) if type(hi) is float else hi - fmpq(8, 7)
    point = lo + fmpq(8, 7) if type(hi) is float else lo + (hi - lo) * fmpq(8, 17)
    return point.mid().fmpq() if type(point) is arb else point


def _roots(test: Series) -> list[Number]:
    terms = test.coefficients
    roots = [NOUGHT] if test.start else []
    if len(terms) == 2:
        slope = terms[1]
        return [*roots, -terms[0] * numbers.reciprocal(slope)] if numbers.sign(slope) else roots
    if len(terms) > 2:
        terms = list(map(numbers.concrete, terms))
        if any(type(term) is not fmpq for term in terms):
            raise Uncertain("the roots of a polynomial are not known")
        roots += numbers.real_roots(fmpq_poly(terms))
    return roots


def _breakpoints(variable: Infinitesimal) -> Iterator[Number]:
    """Relative to the centre. A pole that is missed here stops a quadrature from converging."""
    for test in variable.branches:
        if test.order != inf:
            raise Uncertain("the places where a formula changes are not known")
        yield from _roots(test)
    for test in variable.guards:
        if test.order == inf and (len(test.coefficients) < 3 or _is_rational(test)):
            yield from _roots(test)


def _landmarks(variable: Infinitesimal) -> Iterator[Number]:
    """Where an argument or a divisor vanishes or turns: a peak there may be too narrow to meet."""
    for inner in variable.arguments + variable.guards:
        if inner.is_polynomial and all(type(c) in (fmpq, arb) for c in inner.coefficients):
            rates = [c * fmpq(k) for k, c in enumerate(inner.coefficients, inner.start)]
            for test in (inner, variable.expand(variable.series(inner.start - 1, rates, inf))):
                with suppress(Uncertain):
                    yield from _roots(test)


def _is_rational(test: Series) -> bool:
    return all(type(term) is fmpq for term in test.coefficients)


def pieces(curve: Curve, lo: Bound, hi: Bound, care: int = 0) -> Iterator[Piece]:
    """From left to right."""
    pending = [(lo, hi)]
    for _ in range(MOST_PIECES):
        if not pending:
            return
        lo, hi = pending.pop()
        centre, variable = _inside(lo, hi), Infinitesimal(2, EXACT_DEGREE)
        value = curve(centre + variable.power())
        roots = chain(_breakpoints(variable), _landmarks(variable) if care else ())
        cuts = (centre + root for root in roots)
        cut = next((cut for cut in cuts if _below(lo, cut) and _below(cut, hi)), None)
        if cut is None:
            yield Piece(lo, hi, centre, variable, value)
        else:
            pending += [(cut, hi), (lo, cut)]
    raise Uncertain("a formula has too many pieces")


def integral(curve: Curve, lo: Bound, hi: Bound, zero: Value, care: int) -> Value:
    if _below(hi, lo):
        return arrays.scale(-UNIT, integral(curve, hi, lo, zero, care))
    if not _below(lo, hi):
        if type(lo) is not float:
            numbers.sign(hi - lo)  # certainly equal, or no answer
        return zero
    return arrays.total(_area(curve, piece, care) for piece in pieces(curve, lo, hi, care))


def _area(curve: Curve, piece: Piece, care: int) -> Value:
    lo, hi, centre, variable, value = piece
    expansions = [variable.expand(cell) for cell in arrays.cells(value)]
    if not all(series.is_polynomial for series in expansions):
        return quadrature(curve, lo, hi, care)
    if float in (type(lo), type(hi)):
        if any(numbers.sign(c) for series in expansions for c in series.coefficients):
            raise Undefined("an integral diverges")
        return value

    def antiderivative(series: Series, x: Number) -> Number:
        total = NOUGHT
        for k in range(series.start + len(series.coefficients), 0, -1):
            total = (total + series[k - 1] * fmpq(1, k)) * x
        return total

    areas = [antiderivative(s, hi - centre) - antiderivative(s, lo - centre) for s in expansions]
    return arrays.like(value, areas)


PROBES = (NOUGHT, UNIT, -UNIT, HALF, fmpq(2), fmpq(-7, 3), fmpq(1, 10), fmpq(9, 10), fmpq(11))


def everywhere(holds: Callable[[Number], Truth]) -> Truth:
    """Certain if every comparison that is made is between polynomials."""
    verdict = Truth.TRUE
    for piece in pieces(holds, -inf, inf):
        verdict = min(verdict, piece.value)
        if type(piece.hi) is not float:
            verdict = min(verdict, holds(piece.hi))
        if verdict is Truth.FALSE:
            break
        if not all(test.order == inf and _is_rational(test) for test in piece.variable.guards):
            verdict = min(verdict, Truth.LIKELY)
    return verdict
