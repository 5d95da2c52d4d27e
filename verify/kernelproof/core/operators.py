"""What each operator of `signatures` does to values."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from math import prod
from typing import TYPE_CHECKING, Any

from flint import arb, fmpq

from kernelproof.core import arrays, binders, lookup, numbers
from kernelproof.core.arrays import Value, lift
from kernelproof.core.numbers import NOUGHT, UNIT, Number, Truth, Undefined
from kernelproof.core.signatures import SCALAR_FUNCTIONS
from kernelproof.core.sorts import (
    SCALARS,
)
from kernelproof.core.terms import Term

if TYPE_CHECKING:
    from kernelproof.core.scope import Scope


def _strict(operation: Callable[..., Value]) -> Callable[..., Value]:
    return lambda scope, term, *args: operation(*map(scope.value, args))


def _linear_algebra(operation: Callable[..., Value]) -> Callable[..., Value]:
    """Numbers count as 1 × 1 matrices."""

    def rule(scope: Scope, term: Term, *args: Term) -> Value:
        matrices = [lift(scope.value(arg)) for arg in args]
        scope.spend(prod(a.nrows() * a.ncols() for a in matrices) // 4)
        if term.op in ("psd", "pd", "rank"):
            scope.spend(matrices[0].nrows() ** 3 // 2)
        return _lowered(term, operation(*matrices))

    return rule


def _lowered(term: Term, value: Value) -> Value:
    return value[0, 0] if term.sort in SCALARS and arrays.is_array(value) else value


def _matmul(scope: Scope, term: Term, a: Term, b: Term) -> Value:
    right = scope.array(b)
    if a.op == "inverse" and right.ncols() < right.nrows():
        return _lowered(term, arrays.solve(scope.array(a.args[0]), right))
    left = scope.array(a)
    if arrays.Grid in (type(left), type(right)):
        scope.spend(left.nrows() * left.ncols() * right.ncols() // 2)
    return _lowered(term, arrays.multiply(left, right))


def _power(scope: Scope, term: Term, base: Term, exponent: Term) -> Value:
    times = scope.value(exponent)
    if base.sort not in SCALARS:
        return arrays.power(scope.array(base), numbers.integer(times))
    if base.op == "norm" and base.data is None:  # ‖x‖² is rational, and smooth at zero
        entries = arrays.cells(scope.value(base.args[0]))
        return numbers.power(arrays.dot(entries, entries), times * numbers.HALF)
    return numbers.power(scope.value(base), times)


def _wave(scope: Scope, term: Term, angle: Term) -> Number:
    """Exact at such angles as kπ/2."""
    value = scope.value(angle)
    turns = _multiple_of_pi(scope, angle) if type(value) is arb else None
    if type(turns) is fmpq:
        return numbers.tidy(arb.sin_pi_fmpq(turns) if term.op == "sin" else arb.cos_pi_fmpq(turns))
    return numbers.function(term.op, value)


def _multiple_of_pi(scope: Scope, angle: Term) -> Number | None:
    match angle.op, angle.args:
        case "pi", _:
            return UNIT
        case (("named" | "neg" | "div"), (inner, *rest)):
            if (found := _multiple_of_pi(scope, inner)) is not None and angle.op == "div":
                return found * numbers.reciprocal(scope.value(rest[0]))
            return -found if found is not None and angle.op == "neg" else found
        case "mul", (a, b):
            for one, other in ((a, b), (b, a)):
                if (found := _multiple_of_pi(scope, one)) is not None:
                    return found * scope.value(other)
    return None


def _entry(scope: Scope, term: Term, array: Term, i: Term, j: Term) -> Number:
    matrix, row, column = lift(scope.value(array)), scope.integer(i), scope.integer(j)
    if not (1 <= row <= matrix.nrows() and 1 <= column <= matrix.ncols()):
        raise Undefined("an entry outside its matrix")
    return numbers.tidy(matrix[row - 1, column - 1])


def _table(scope: Scope, term: Term, i: Term, j: Term, body: Term, *sizes: Term) -> Value:
    rows, columns = scope.shape(term.sort) or (1, 1)
    lines = (scope.bind(i, fmpq(row + 1)).curve(j, body) for row in range(rows))
    cells = [line(fmpq(column + 1)) for line in lines for column in range(columns)]
    return _lowered(term, arrays.array(rows, columns, cells))


def _finite(scope: Scope, term: Term, *args: Term) -> Value:
    found = scope.bound(term)
    if type(found) is float:
        raise Undefined("infinity is not a number")
    return found


def _relation(scope: Scope, term: Term, left: Term, right: Term) -> Truth:
    a, b = scope.bound(left), scope.bound(right)
    if type(a) is float or type(b) is float:
        a, b = (fmpq((x > 0) - (x < 0)) if type(x) is float else NOUGHT for x in (a, b))
    if term.op in ("eq", "ne"):
        same = Truth.TRUE if left is right else arrays.equal(a, b)
        return same if term.op == "eq" else same.negated()
    return numbers.compare(term.op, a, b)


def _implies(scope: Scope, term: Term, premise: Term, conclusion: Term) -> Truth:
    escape: Truth = scope.value(premise).negated()
    if escape is Truth.TRUE:
        return escape
    try:
        return max(escape, Truth(scope.value(conclusion)))
    except Undefined:
        if escape is Truth.FALSE:
            raise
        return Truth.UNKNOWN


def _constant(cell: Callable[[int, int], Number]) -> Callable[..., Value]:
    return lambda scope, term, *sizes: scope.filled(term.sort, cell)


RULES: dict[str, Callable[..., Any]] = {
    "symbol": lookup.symbol,
    "number": lambda scope, term: fmpq(term.data.numerator, term.data.denominator),
    "pi": _strict(arb.pi),
    "infinity": _finite,
    "named": lambda scope, term, body, *shown: scope.value(body),
    "apply": lookup.applied,
    "add": _strict(lambda *parts: arrays.total(parts)),
    "neg": _strict(partial(arrays.scale, -UNIT)),
    "mul": _strict(arrays.scale),
    "div": _strict(lambda a, b: arrays.scale(a, numbers.reciprocal(b))),
    "pow": _power,
    **{name: _strict(partial(numbers.function, name)) for name in SCALAR_FUNCTIONS},
    "sin": _wave,
    "cos": _wave,
    "binomial": _strict(numbers.binomial),
    "max": _strict(lambda *parts: reduce(numbers.larger, parts)),
    "min": _strict(lambda *parts: reduce(numbers.smaller, parts)),
    "indicator": _strict(lambda test: UNIT if test.certain() else NOUGHT),
    "cases": lambda scope, term, test, a, b: scope.value(a if scope.value(test).certain() else b),
    "matmul": _matmul,
    "transpose": _linear_algebra(lambda a: a.transpose()),
    "inverse": lambda scope, term, a: _lowered(term, arrays.inverse(scope.array(a))),
    "det": lambda scope, term, a: arrays.determinant(scope.array(a)),
    "trace": _linear_algebra(arrays.trace),
    "rank": _linear_algebra(arrays.rank),
    "diag": _linear_algebra(arrays.diagonal),
    "vec": _linear_algebra(arrays.stacked),
    "hadamard": _strict(partial(arrays.entrywise, lambda a, b: a * b)),
    "kron": _linear_algebra(arrays.kronecker),
    "entry": _entry,
    "identity": _constant(lambda i, j: UNIT if i == j else NOUGHT),
    "zeros": _constant(lambda i, j: NOUGHT),
    "ones": _constant(lambda i, j: UNIT),
    "table": _table,
    "blocks": lambda scope, term, *cells: _lowered(
        term, arrays.join([lift(scope.value(cell)) for cell in cells], term.data)
    ),
    "inner": _strict(lambda a, b: arrays.dot(arrays.cells(a), arrays.cells(b))),
    "norm": lambda scope, term, a: arrays.norm(scope.value(a), term.data),
    "sum": binders.total,
    "product": lambda scope, term, *args: prod(binders.members(scope, *args), start=UNIT),
    "maximum": binders.maximum,
    "integral": binders.integral,
    "derivative": binders.derivative,
    "limit": _finite,
    **dict.fromkeys(numbers.ACCEPTED_SIGNS, _relation),
    "psd": _linear_algebra(partial(arrays.definite, strictly=False)),
    "pd": _linear_algebra(partial(arrays.definite, strictly=True)),
    "and": _strict(lambda *parts: min(parts, default=Truth.TRUE)),
    "or": _strict(lambda *parts: max(parts, default=Truth.FALSE)),
    "not": _strict(Truth.negated),
    "implies": _implies,
    "iff": _strict(lambda a, b: min(max(a.negated(), b), max(a, b.negated()))),
    "forall": binders.forall,
    "every": binders.every,
}
