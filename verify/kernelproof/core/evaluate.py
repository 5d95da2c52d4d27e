"""The value of a term at given values of its symbols.

This is the second opinion on every proof, so it shares nothing with the provers: it follows the
definitions in `signatures` literally, on numbers. See `numbers` for what it can be sure of.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from flint import arb, ctx, fmpq

from kernelproof.core import arrays
from kernelproof.core.arrays import Value
from kernelproof.core.instances import Formula, Instance, Table, extent
from kernelproof.core.numbers import Extended, Truth, Undefined
from kernelproof.core.scope import PRECISION, Scope, Settings
from kernelproof.core.sorts import BOOL, Function, Matrix, Sort, Space
from kernelproof.core.terms import Term
from kernelproof.errors import InputError


def evaluate(term: Term, values: Mapping[Term, Any], precision: int | None = None) -> Value:
    """An `fmpq` or `fmpq_mat` where the value is found exactly, else an `arb` or `arb_mat`.

    A value is a number (a float is taken exactly), a list or array of them or of rows, a sequence
    of the members of a family from the first on, or a Python function. Sizes that the arrays settle
    may be left out. With a `precision` in bits, linear algebra is done in balls, which is far
    quicker on large matrices. Raises `Undefined` or `Uncertain`.
    """
    return evaluator(values, precision)(term)


def evaluator(values: Mapping[Term, Any], precision: int | None = None) -> Callable[[Term], Value]:
    """`evaluate` for several terms, which then share the work on their common parts."""
    instance: Instance = {}
    for name, value in values.items():
        instance[name] = _converted(value, name.sort, instance)
    scope = Scope(Settings(instance, balls=precision is not None, care=1))

    def value_of(term: Term) -> Value:
        if term.fault:
            raise InputError(term.fault)
        with ctx.workprec(precision or PRECISION):
            return scope.value(term)

    return value_of


def truth(statement: Term, values: Mapping[Term, Any], precision: int | None = None) -> Truth:
    if statement.sort is not BOOL:
        raise InputError(statement.fault or "only a statement is true or false")
    return Truth(evaluate(statement, values, precision))


def floats(value: Value) -> Any:
    """The nearest float, or a list of rows of them."""
    if arrays.is_array(value):
        return [[float(cell) for cell in row] for row in value.tolist()]
    return float(value)


def _number(value: Any) -> Value:
    if isinstance(value, fmpq | arb | Extended):
        return value
    try:
        return fmpq(*Fraction(value).as_integer_ratio())
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{value!r} is not a finite number") from error


def _converted(value: Any, sort: Sort, instance: Instance) -> Any:
    """Also notes in `instance` the sizes that the value settles."""
    if isinstance(value, Table | Formula):
        return value
    if isinstance(sort, Function):
        return _function(value, sort, instance)
    if not arrays.is_array(value):
        value = value.tolist() if hasattr(value, "tolist") else value
        if not isinstance(value, Sequence):
            return _number(value)
        rows = [row if isinstance(row, Sequence) else [row] for row in value]
        if len({len(row) for row in rows}) != 1:
            raise InputError("a matrix needs rows, all of the same length")
        value = arrays.array(len(rows), len(rows[0]), [_number(x) for row in rows for x in row])
    sizes = (sort.rows, sort.columns) if isinstance(sort, Matrix) else ()
    found = value.nrows(), value.ncols()
    for size, length in zip(
        (extent(sort),) if isinstance(sort, Space) else sizes, found, strict=False
    ):
        if size.op == "symbol":
            instance.setdefault(size, fmpq(length))
    return value


def _function(value: Any, sort: Function, instance: Instance) -> Callable[..., Value]:
    if callable(value):
        return lambda *args: _converted(value(*args), sort.result, instance)
    inner = Function(sort.parameters[1:], sort.result) if sort.parameters[1:] else sort.result
    members = [_converted(member, inner, instance) for member in value]

    def member(index: fmpq, *rest: Value) -> Value:
        if not 1 <= index <= len(members):
            raise Undefined(f"a family of {len(members)} has no member {index}")
        found = members[int(index) - 1]
        return found(*rest) if rest else found

    return member
