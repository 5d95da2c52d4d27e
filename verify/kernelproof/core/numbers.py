"""Real numbers as evaluation knows them: exact rationals where possible, and balls otherwise.

A ball certainly contains the true value. So balls can show that two numbers differ, but never that
they are equal, and comparisons have more than two outcomes.
"""

import math
from contextlib import suppress
from enum import IntEnum
from typing import Any, cast

from flint import acb, arb, fmpq, fmpq_poly

Number = Any  # an `fmpq`, an `arb` or an `Extended`; they mix freely in sums and products

NOUGHT, UNIT, HALF = fmpq(0), fmpq(1), fmpq(1, 2)
LONGEST = 1 << 12  # bits; a power or factorial that would be longer becomes a ball
RELATIVE_AGREEMENT, ABSOLUTE_AGREEMENT = 2.0**-26, 2.0**-36


class NoValue(ArithmeticError):
    """Evaluation gave no answer."""


class Undefined(NoValue):
    """There is certainly no value: a division by zero, a derivative at a kink."""


class Uncertain(NoValue):
    """There may be a value, but evaluation could not find it."""


class Truth(IntEnum):
    """Ordered so that `min` is conjunction and `max` is disjunction."""

    FALSE = -2
    UNLIKELY = -1
    UNKNOWN = 0
    LIKELY = 1  # true to eight digits or more, or at every point tried
    TRUE = 2

    @staticmethod
    def of(holds: bool) -> "Truth":
        return Truth.TRUE if holds else Truth.FALSE

    def negated(self) -> "Truth":
        return Truth(-self)

    def certain(self) -> bool:
        if self not in (Truth.TRUE, Truth.FALSE):
            raise Uncertain("a condition is too close to call")
        return self is Truth.TRUE


class Extended:
    """A number that depends on something else, such as an infinitesimal or an unknown."""

    __slots__ = ()

    def __add__(self, other: Number) -> Number:
        raise NotImplementedError

    def __mul__(self, other: Number) -> Number:
        raise NotImplementedError

    def sign(self) -> int:
        raise NotImplementedError

    def power(self, exponent: Number) -> Number:
        """For an exponent that is not a natural number."""
        raise NotImplementedError

    def apply(self, name: str) -> Number:
        raise NotImplementedError

    def concrete(self) -> Number:
        """The rational or ball that it stands for."""
        raise NotImplementedError

    def __radd__(self, other: Number) -> Number:
        return self + other

    def __rmul__(self, other: Number) -> Number:
        return self * other

    def __neg__(self) -> Number:
        return self * -UNIT

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other


def is_nought(x: Number) -> bool:
    """Exactly and plainly zero."""
    return not x if type(x) is fmpq else type(x) is arb and x.is_zero()


def tidy(x: Number) -> Number:
    """A ball of no width is a rational again."""
    if type(x) is not arb:
        return x
    if not x.is_finite():
        raise Uncertain("a ball grew too wide")
    return x.fmpq() if x.is_exact() and abs(x.man_exp()[1]) < LONGEST else x


def concrete(x: Number) -> Number:
    return x.concrete() if isinstance(x, Extended) else tidy(x)


def integer(x: Number) -> int:
    x = x if type(x) is fmpq else concrete(x)
    if type(x) is not fmpq or x.q != 1:
        raise Uncertain("an index or a size is not a known integer")
    return int(x.p)


def sign(x: Number) -> int:
    if isinstance(x, Extended):
        return x.sign()
    if x > 0:
        return 1
    if x < 0:
        return -1
    if x == 0:
        return 0
    raise Uncertain("a sign is too close to call")


ACCEPTED_SIGNS = {"eq": (0,), "ne": (-1, 1), "lt": (-1,), "le": (-1, 0), "gt": (1,), "ge": (0, 1)}


def compare(relation: str, a: Number, b: Number) -> Truth:
    difference = a - b
    try:
        return Truth.of(sign(difference) in ACCEPTED_SIGNS[relation])
    except Uncertain:
        if type(difference) is not arb:
            raise
    width = difference.rad()
    if not (width < ABSOLUTE_AGREEMENT or width < (abs(a) + abs(b)) * arb(RELATIVE_AGREEMENT)):
        return Truth.UNKNOWN
    return Truth.LIKELY if 0 in ACCEPTED_SIGNS[relation] else Truth.UNLIKELY


def larger(a: Number, b: Number) -> Number:
    difference = a - b
    if type(difference) is arb and difference.contains(0):
        return arb(a).max(arb(b))
    return a if sign(difference) >= 0 else b


def smaller(a: Number, b: Number) -> Number:
    return -larger(-a, -b)


def reciprocal(x: Number) -> Number:
    if isinstance(x, Extended):
        return x.power(-UNIT)
    if not sign(x):
        raise Undefined("division by zero")
    return 1 / x


def power(base: Number, exponent: Number) -> Number:
    if isinstance(exponent, Extended):
        try:
            exponent = exponent.concrete()
        except Uncertain:
            if not sign(base) and sign(exponent) > 0:
                return NOUGHT
            if sign(base) <= 0:
                raise
            return function("exp", exponent * function("log", base))
    exponent = tidy(exponent)
    whole = type(exponent) is fmpq and exponent.q == 1
    if whole and exponent >= 0:
        return _natural_power(base, int(exponent))
    if isinstance(base, Extended):
        return base.power(exponent)
    if whole:
        return _natural_power(reciprocal(base), -int(exponent))
    if sign(base) > 0:
        return _positive_power(tidy(base), exponent)
    if not sign(base) and sign(exponent) > 0:
        return NOUGHT
    if type(exponent) is arb and exponent.contains_integer():
        raise Uncertain("an exponent may or may not be an integer")
    raise Undefined("a power of a number that is not positive")


def _natural_power(base: Number, times: int) -> Number:
    if times.bit_length() > 64:
        raise Uncertain("an exponent is too large")
    if isinstance(base, Extended) and times > 2:
        with suppress(Uncertain):
            base = base.concrete()
    if type(base) is fmpq:
        if (base.height_bits() - 1) * times <= LONGEST and times.bit_length() < 32:
            return base**times
        base = arb(base)
    result = base if times else UNIT
    for bit in bin(times)[3:]:  # arb's own power gives up on a ball around zero
        result = result * result * base if bit == "1" else result * result
    return result


def _positive_power(base: Number, exponent: Number) -> Number:
    if type(base) is type(exponent) is fmpq and exponent.q < 64:
        degree = int(exponent.q)
        root = fmpq(base.p.root(degree), base.q.root(degree))
        if root**degree == base:
            return power(root, fmpq(exponent.p))
    return tidy(arb(base) ** arb(exponent))


def function(name: str, x: Number) -> Number:
    """One of the scalar functions of `signatures`."""
    match name:
        case "abs":
            return larger(x, -x)
        case "pos":
            return larger(x, NOUGHT)
        case "sign":
            return fmpq(sign(x))
        case "sqrt":
            return power(x, HALF)
        case "factorial":
            return function("gamma", x + UNIT)
    if isinstance(x, Extended):
        return x.apply(name)
    if name in ("log", "gamma") and sign(x) <= 0:
        raise Undefined(f"{name} of a number that is not positive")
    if type(x) is fmpq:
        if name == "floor":
            return fmpq(x.floor())
        if name == "gamma" and x.q == 1 and x < LONGEST // 16:
            return fmpq(math.factorial(int(x) - 1))
    return tidy(getattr(arb(x), "atan" if name == "arctan" else name)())


def binomial(n: Number, k: Number) -> Number:
    top, chosen = integer(n), integer(k)
    if min(top, chosen) < 0:
        raise Undefined("a binomial coefficient of a negative number")
    if chosen > top:
        return NOUGHT
    below = function("factorial", fmpq(chosen)) * function("factorial", fmpq(top - chosen))
    return function("factorial", fmpq(top)) / below


def real_roots(polynomial: fmpq_poly) -> list[Number]:
    """Each once, and exact where it is rational."""
    roots: list[Number] = []
    for factor, _ in polynomial.factor()[1]:
        if factor.degree() == 1:
            roots.append(-factor[0] / factor[1])
        else:
            # The stub leaves out the multiplicities.
            found = cast("list[tuple[acb, int]]", factor.complex_roots())
            roots += [root.real for root, _ in found if root.imag.is_zero()]
    return roots
