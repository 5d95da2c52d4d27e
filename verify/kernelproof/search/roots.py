"""The last resort for an equation that is linear in none of its unknowns: solve it numerically.

A root that is a simple fraction is found exactly. Any other gives an instance that is only nearly
right. That can show that hypotheses are satisfiable, and can test a claim, but it refutes nothing.
"""

from collections.abc import Callable
from fractions import Fraction

from flint import arb, fmpq

from kernelproof.core.numbers import HALF, NOUGHT, UNIT, Number, Uncertain

BITS = 112  # to which a root is found
BLUR = 2.0**-90
LONG = 48  # bits; a longer number has come from a root


def rounded(value: Number) -> fmpq:
    if type(value) is fmpq and value.height_bits() < 2 * BITS:
        return value
    ball = arb(value)
    if not abs(ball) < 2**LONG:
        raise Uncertain("a number is too large to round")
    return NOUGHT if abs(ball) < 2.0 ** (-4 * BITS) else ball.mid().fmpq()


def root(residual: Callable[[fmpq], Number], start: fmpq) -> tuple[fmpq, bool] | None:
    """By the secant method. Also says whether the root is exact."""
    a, b = start, start + HALF
    at_a = rounded(residual(a))
    for _ in range(24):
        at_b = rounded(residual(b))
        if at_a == at_b or abs(b) > 10**6:
            return None
        a, b, at_a = b, rounded(b - at_b * (b - a) / (at_b - at_a)), at_b
        if abs(b - a) < (UNIT + abs(b)) / 2**BITS:
            simple = fmpq(*Fraction(int(b.p), int(b.q)).limit_denominator(1000).as_integer_ratio())
            return (simple, True) if residual(simple) == 0 else (b, False)
    return None


def blurred(value: Number) -> Number:
    """As a ball, if it is not exact."""
    if value.height_bits() < LONG:
        return value
    return value + arb(0, ((abs(arb(value)) + 1) * BLUR).upper())
