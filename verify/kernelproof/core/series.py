"""Laurent series in a positive infinitesimal ε, the one tool behind all of evaluation's calculus.

A term evaluated at a + ε gives its expansion just to the right of a. Comparisons look at the
leading coefficient, so piecewise terms take the right branch. A coefficient may itself be a series
in an older infinitesimal, beside which the newer one is infinitely small. A polynomial stays exact,
and each infinitesimal remembers the series whose signs were asked for: their roots are where the
expansion stops being valid.
"""

from itertools import count
from math import factorial, inf

from flint import arb, arb_series, fmpq

from kernelproof.core import numbers
from kernelproof.core.numbers import NOUGHT, UNIT, Extended, Number, Uncertain, Undefined, is_nought

_AGES = count()


class Infinitesimal:
    def __init__(self, length: int, degree: int = 0) -> None:
        self.age = next(_AGES)
        self.length = length  # the coefficients kept of a series that is cut short
        self.exact_length = max(length, degree + 1)
        self.branches: list[Series] = []  # those whose sign chose between two formulas
        self.guards: list[Series] = []  # those that had to be positive or nonzero
        self.arguments: list[Series] = []  # of the functions that were applied

    def power(self, exponent: int = 1) -> "Series":
        return Series(self, exponent, [UNIT], inf)

    def series(self, start: int, coefficients: list[Number], order: float) -> Number:
        """Σ coefficients[k] ε^(start + k) + O(ε^order), as simply as it can be held."""
        first, last = 0, len(coefficients)
        while first < last and is_nought(coefficients[first]):
            first += 1
        while last > first and is_nought(coefficients[last - 1]):
            last -= 1
        if first == last:
            return NOUGHT if order == inf else Series(self, int(order), [], order)
        start += first
        if order == inf and start == 0 and last - first == 1:
            return coefficients[first]
        if order != inf or last - first > self.exact_length:
            order = min(order, start + self.length)
            last = min(last, first + int(order) - start)
        return Series(self, start, coefficients[first:last], order)

    def expand(self, value: Number) -> "Series":
        """Any number, as a series in this infinitesimal."""
        if isinstance(value, Series) and value.variable is self:
            return value
        return Series(self, 0, [value], inf)


class Series(Extended):
    __slots__ = ("coefficients", "order", "start", "variable")

    def __init__(
        self, variable: Infinitesimal, start: int, coefficients: list[Number], order: float
    ) -> None:
        self.variable, self.start, self.coefficients = variable, start, coefficients
        self.order = order  # infinite if nothing was cut off

    @property
    def is_polynomial(self) -> bool:
        return self.order == inf and self.start >= 0

    def __getitem__(self, exponent: int) -> Number:
        if exponent >= self.order:
            raise Uncertain("a series was cut too short")
        place = exponent - self.start
        return self.coefficients[place] if 0 <= place < len(self.coefficients) else NOUGHT

    def _yields_to(self, other: Number) -> bool:
        return type(other) is Series and other.variable.age > self.variable.age

    def __add__(self, other: Number) -> Number:
        if self._yields_to(other):
            return other + self
        if is_nought(other):
            return self
        other = self.variable.expand(other)
        start, order = min(self.start, other.start), min(self.order, other.order)
        stop = min(order, max(s.start + len(s.coefficients) for s in (self, other)))
        if stop - start > 1000:
            raise Uncertain("a series is too long")
        sums = [self[k] + other[k] for k in range(start, int(stop))]
        return self.variable.series(start, sums, order)

    def __mul__(self, other: Number) -> Number:
        if self._yields_to(other):
            return other * self
        if is_nought(other):
            return NOUGHT
        variable = self.variable
        if type(other) is not Series or other.variable is not variable:
            return variable.series(self.start, [c * other for c in self.coefficients], self.order)
        start = self.start + other.start
        order = min(self.order + other.start, other.order + self.start)
        size = len(self.coefficients) + len(other.coefficients) - 1
        if size > variable.exact_length:
            order = min(order, start + variable.length)
        products = [NOUGHT] * int(min(size, order - start))
        for i, a in enumerate(self.coefficients[: len(products)]):
            for k, b in enumerate(other.coefficients[: len(products) - i], i):
                products[k] = products[k] + a * b
        return variable.series(start, products, order)

    def leading(self) -> tuple[int, int]:
        """The first exponent with a coefficient that is not zero, and the sign of that."""
        for exponent, coefficient in enumerate(self.coefficients, self.start):
            if found := numbers.sign(coefficient):
                return exponent, found
        if self.order != inf:
            raise Uncertain("a series was cut too short")
        return 0, 0

    def sign(self) -> int:
        self.variable.branches.append(self)
        return self.leading()[1]

    def concrete(self) -> Number:
        raise Uncertain("a quantity that must be fixed depends on a continuous variable")

    def power(self, exponent: Number) -> Number:
        self.variable.guards.append(self)
        first, found = self.leading()
        if not found:
            return numbers.power(NOUGHT, exponent)
        head = numbers.power(self[first], exponent)
        shift = self.variable.power(numbers.integer(exponent * first)) if first else UNIT
        rest = self._from(first + 1) * self.variable.power(-first) * numbers.reciprocal(self[first])
        taylor = [head]
        for k in range(1, self.variable.length):
            taylor.append(taylor[-1] * ((exponent - (k - 1)) / k))
        return self._compose(taylor, rest) * shift

    def _from(self, exponent: int) -> Number:
        """Without the terms before ε^exponent."""
        if exponent > self.order:
            raise Uncertain("a series was cut too short")
        skipped = max(exponent - self.start, 0)
        return self.variable.series(self.start + skipped, self.coefficients[skipped:], self.order)

    def _compose(self, taylor: list[Number], small: Number) -> Number:
        total: Number = Series(self.variable, 0, [], 0)
        for coefficient in reversed(taylor):
            total = total * small + coefficient
        return total

    def _integrated(self, constant: Number, slope: Number) -> Number:
        """The function of this series with the given first value and derivative."""
        terms = [c * fmpq(k) for k, c in enumerate(self.coefficients, self.start)]
        rate = self.variable.expand(
            slope * self.variable.series(self.start - 1, terms, self.order - 1)
        )
        terms = [c * fmpq(1, k) for k, c in enumerate(rate.coefficients, rate.start + 1)]
        return self.variable.series(rate.start + 1, terms, rate.order + 1) + constant

    def apply(self, name: str) -> Number:
        function, length = numbers.function, self.variable.length
        self.variable.arguments.append(self)
        if name in ("log", "gamma"):
            self.variable.guards.append(self)
            first, found = self.leading()
            if found <= 0:
                raise Undefined(f"{name} of a number that is not positive")
            if first:
                raise Uncertain(f"{name} has no power series here")
        if self.start < 0:
            return self._at_infinity(name)
        if name == "tan":
            return self.apply("sin") * numbers.reciprocal(self.apply("cos"))
        if name == "tanh":
            return self.apply("sinh") * numbers.reciprocal(self.apply("cosh"))
        centre = self[0]
        value = function(name, centre)
        match name:
            case "floor":
                value = value - UNIT if numbers.sign(self - value) < 0 else value
                numbers.sign(self - value - UNIT)  # so that the next step is known as a branch
                return value
            case "log":
                return self._integrated(value, self.power(-UNIT))
            case "arctan":
                return self._integrated(value, numbers.reciprocal(self * self + UNIT))
            case "erf":
                return self._integrated(
                    value, function("exp", -self * self) * (2 / arb.pi().sqrt())
                )
            case "gamma":
                found_series = arb_series([numbers.concrete(centre), 1], prec=length).gamma()
                return self._compose([value, *found_series.coeffs()[1:]], self._from(1))
            case "exp":
                cycle = [value]
            case "sinh" | "cosh":
                cycle = [value, function("cosh" if name == "sinh" else "sinh", centre)]
            case _:
                slope = function("cos", centre) if name == "sin" else -function("sin", centre)
                cycle = [value, slope, -value, -slope]
        taylor = [cycle[k % len(cycle)] * fmpq(1, factorial(k)) for k in range(length)]
        return self._compose(taylor, self._from(1))

    def _at_infinity(self, name: str) -> Number:
        first, found = self.leading()
        negligible = Series(self.variable, self.variable.length, [], self.variable.length)
        if first < 0:
            if name == "exp" and found < 0:
                return negligible
            if name in ("tanh", "erf"):
                return negligible + fmpq(found)
            if name == "arctan":
                return arb.pi() * found / 2 - numbers.function(name, self.power(-UNIT))
        raise Uncertain(f"{name} has no power series here")
