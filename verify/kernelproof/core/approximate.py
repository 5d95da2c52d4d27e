"""Integrals, infinite sums and limits that have no exact value, as balls.

These are the only balls whose radius is an estimate. It is the last change of a method that gains
digits at every step, widened a thousandfold, and no value is given unless that change is tiny
beside the terms. `care` asks for more points, and is raised before anything is called false.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import count, pairwise

from flint import arb, ctx, fmpq

from kernelproof.core import arrays, numbers
from kernelproof.core.arrays import Value
from kernelproof.core.numbers import HALF, NoValue, Number, Truth, Uncertain
from kernelproof.core.series import Series

CONVERGED, NEGLIGIBLE, SAFETY = 2.0**-40, 2.0**-56, 2**10
FARTHEST = 7  # the nodes beyond lie within 10⁻⁷⁰⁰ of an end


def _magnitude(value: Value) -> arb:
    if arrays.is_array(value):
        return sum(map(_magnitude, value.entries()), arb(0))
    if type(value) is Series:
        return sum(map(_magnitude, value.coefficients), arb(0))
    return abs(arb(numbers.concrete(value))).upper()


def _centre(value: Value) -> Value:
    return _each(value, lambda x: arb(x).mid())


def _each(value: Value, change: Callable[[Number], Number]) -> Value:
    if arrays.is_array(value):
        return arrays.entrywise(lambda cell: _each(cell, change), value)
    if type(value) is Series:
        changed = [_each(c, change) for c in value.coefficients]
        return Series(value.variable, value.start, changed, value.order)
    return change(numbers.concrete(value))


def _settled(new: Value, old: Value, mass: arb) -> Value | None:
    """`new` as a ball, if it is as good as `old`."""
    change = _magnitude(arrays.subtract(_centre(new), _centre(old)))
    if not change <= mass * CONVERGED:
        return None
    error = arb(0, ((change + mass * NEGLIGIBLE) * SAFETY + arb(2) ** -200).upper())
    return _each(new, lambda x: x + error)


@cache
def _node(kind: int, t: float, precision: int) -> tuple[arb, arb]:
    """Takahasi and Mori's double exponential rules, by the number of infinite ends.

    Gives a weight, and a distance from the nearer or only end, or else from the origin.
    """
    u, rate = arb(t).sinh() * arb.pi() / 2, arb(t).cosh() * arb.pi() / 2
    if kind == 0:
        return 1 / (1 + (2 * abs(u)).exp()), rate / (2 * u.cosh() ** 2)
    return (u.exp(), rate * u.exp()) if kind == 1 else (u.sinh(), rate * u.cosh())


def quadrature(curve: Callable[[Number], Value], lo: Number, hi: Number, care: int) -> Value:
    """For a curve that is smooth between its ends, which may be singular or the float ±inf."""
    kind = (type(lo) is float) + (type(hi) is float)

    def sample(t: float) -> Value:
        distance, weight = _node(kind, t, ctx.prec)
        if kind == 0:
            x = lo + (hi - lo) * distance if t < 0 else hi - (hi - lo) * distance
            return arrays.scale(weight * (hi - lo), curve(x))
        x = distance if kind == 2 else hi - distance if type(lo) is float else lo + distance
        return arrays.scale(weight, curve(x))

    try:
        return _trapezoids(sample, care)
    except Uncertain:
        raise
    except NoValue as error:
        raise Uncertain("an integrand is singular") from error


def _trapezoids(sample: Callable[[float], Value], care: int) -> Value:
    total, step = sample(0), 1 / 4
    mass = _magnitude(total)
    ends = []
    for direction in (-step, step):
        for k in count(1):
            if k * step > FARTHEST:
                raise Uncertain("an integral converges too slowly, or not at all")
            term = sample(k * direction)
            total, size = arrays.add(total, term), _magnitude(term)
            mass += size
            if k * step >= 3 and size <= mass * NEGLIGIBLE:
                ends.append(k * direction)
                break
    for level in range(6 + care):
        before = arrays.scale(arb(step), total)
        for k in range(round((ends[1] - ends[0]) / step)):
            term = sample(ends[0] + (k + 1 / 2) * step)
            total, mass = arrays.add(total, term), mass + _magnitude(term)
        step /= 2
        found = _settled(arrays.scale(arb(step), total), before, mass * step)
        if found is not None and level >= 4 * care:
            return found
    raise Uncertain("an integral converges too slowly, or not at all")


def infinite_sum(term: Callable[[int], Value], care: int) -> Value:
    """Σ term(k) over k ≥ 0, if the terms fall geometrically or like a whole power of k.

    The partial sums at 16, 32, 64, ... terms are extrapolated in powers of 1/k, as Richardson did.
    """
    extrapolated: list[Value] = []
    for length, partial, mass in _partial_sums(term, 11 + care):
        row = [partial]
        for j, earlier in enumerate(extrapolated, 1):
            gain = arrays.scale(fmpq(1, 2**j - 1), arrays.subtract(row[-1], earlier))
            row.append(arrays.add(row[-1], gain))
        if extrapolated and length >= 64 << 3 * care:
            for place in (0, -1):
                found = _settled(row[place], extrapolated[place], mass)
                if found is not None and _keeps_falling(term, length):
                    return found
        extrapolated = row
    raise Uncertain("a series converges too slowly, or not at all")


def approach(curve: Callable[[Number], Value], at: Number, direction: int) -> Value:
    """The limit from one side, or at the float ±inf, if the values have settled very near it."""

    def near(closeness: int) -> Value:
        distance = fmpq(1, closeness)
        return curve(
            fmpq(closeness) * (1 if at > 0 else -1)
            if type(at) is float
            else at + distance * direction
        )

    try:
        *others, last = map(near, (3**32, 2**54, 7**21, 2**62 + 2))
    except NoValue as error:
        raise Uncertain("a limit was not found") from error
    found = [_settled(last, other, _magnitude(last) + 1) for other in others]
    if any(ball is None for ball in found):
        raise Uncertain("a limit was not found")
    try:
        farthest = near(2**4000)  # where a logarithm has grown too
    except NoValue:
        return found[0]
    if arrays.equal(found[0], farthest) is Truth.FALSE:
        raise Uncertain("a limit was not found")
    return found[0]


def _partial_sums(term: Callable[[int], Value], doublings: int) -> Iterator[tuple[int, Value, arb]]:
    total = _each(term(0), arb)
    mass = _magnitude(total)
    for length in range(2, 2**doublings + 1):
        value = term(length - 1)
        total, mass = arrays.add(total, value), mass + _magnitude(value)
        if length >= 16 and length.bit_count() == 1:
            yield length, total, mass


def _keeps_falling(term: Callable[[int], Value], length: int) -> bool:
    """Guards against 1 − 1 + 1 − ..., and against terms that only begin far out."""
    places = [length << 2 * k for k in range(5)]
    sizes = [_magnitude(term(k)) + _magnitude(term(k + 1)) for k in places]
    return not any(b > a * HALF for a, b in pairwise(sizes))
