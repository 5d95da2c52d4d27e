"""The vocabulary in which claims are written. Arithmetic and ordering are Python's operators."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from kernelproof.core.sorts import INDEX, INT, REAL, SIZE, Function, Matrix, Sort
from kernelproof.core.terms import (
    ZERO,
    Like,
    Term,
    make,
    matrix_sort,
    shape,
    substitute,
    symbol,
    term,
)

PI, INFINITY = make("pi"), make("infinity")
TRUE, FALSE = make("and"), make("or")


def _symbols(sort: Sort) -> Callable[[str], list[Term]]:
    return lambda names: [symbol(name, sort) for name in names.split()]


reals, integers, sizes, indices = map(_symbols, (REAL, INT, SIZE, INDEX))


def matrix(name: str, rows: Like, columns: Like) -> Term:
    return symbol(name, matrix_sort(rows, columns))


def vector(name: str, length: Like) -> Term:
    return matrix(name, length, 1)


def function(name: str, *parameters: Sort, result: Sort = REAL) -> Term:
    """An arbitrary function, as smooth as the claim needs; of one real unless told otherwise."""
    return symbol(name, Function(parameters or (REAL,), result))


def family(name: str, member: Sort = REAL, indices: int = 1) -> Term:
    """A member for every integer, written `x[i]`."""
    return function(name, *[INT] * indices, result=member)


def rational(numerator: int, denominator: int) -> Term:
    return term(Fraction(numerator, denominator))


def named(template: str, body: Like, *shown: Like) -> Term:
    """`body`, printed as `template` with `#1`, `#2`, ... replaced by the terms in `shown`."""
    return make("named", body, *shown, data=template)


def define(template: str, body: Term, *parameters: Term) -> Callable[..., Term]:
    """A function that keeps its name in print: `define("K^1(#1, #2)", body, s, t)`."""
    generic = named(template, body, *parameters)
    return lambda *args: substitute(generic, dict(zip(parameters, map(term, args), strict=True)))


def _operator(op: str) -> Callable[..., Term]:
    return lambda *args: make(op, *args)


exp, log, sqrt, sign, pos, floor = map(_operator, ["exp", "log", "sqrt", "sign", "pos", "floor"])
sin, cos, tanh, gamma = map(_operator, ["sin", "cos", "tanh", "gamma"])
factorial, binomial, larger, smaller = map(_operator, ["factorial", "binomial", "max", "min"])
trace, det, rank, diag, vec = map(_operator, ["trace", "det", "rank", "diag", "vec"])
identity, zeros, ones = map(_operator, ["identity", "zeros", "ones"])
hadamard, kron, inner, psd, pd = map(_operator, ["hadamard", "kron", "inner", "psd", "pd"])
all_of, any_of, implies, iff = map(_operator, ["and", "or", "implies", "iff"])
indicator = _operator("indicator")


def zero_like(value: Term) -> Term:
    if isinstance(value.sort, Matrix):
        return zeros(*shape(value))
    return ZERO if value.sort in (REAL, INT, SIZE, INDEX) else 0 * value


def eq(left: Like, right: Like) -> Term:
    """An equation. A literal 0 on the right is the zero of the left side's sort."""
    return make("eq", left, zero_like(term(left)) if term(right) is ZERO else right)


def ne(left: Like, right: Like) -> Term:
    return make("ne", left, zero_like(term(left)) if term(right) is ZERO else right)


def delta(i: Like, j: Like) -> Term:
    return indicator(eq(i, j))


def cases(*branches: tuple[Term, Like], otherwise: Like) -> Term:
    """The value of the first (condition, value) pair whose condition holds."""
    result = term(otherwise)
    for condition, value in reversed(branches):
        result = make("cases", condition, value, result)
    return result


def norm(value: Term, kind: str | None = None) -> Term:
    return make("norm", value, data=kind)


def blocks(rows: Sequence[Sequence[Like]]) -> Term:
    if len({len(row) for row in rows}) != 1:
        raise ValueError("the rows of a matrix must have the same length")
    return make("blocks", *(cell for row in rows for cell in row), data=len(rows[0]))


def table(i: Term, j: Term, rows: Like, columns: Like, body: Like) -> Term:
    return make("table", i, j, body, rows, columns)


def _ranged(op: str) -> Callable[..., Term]:
    return lambda variable, lo, hi, body: make(op, variable, body, lo, hi)


total, product, maximum = map(_ranged, ["sum", "product", "maximum"])
integral, forall = map(_ranged, ["integral", "forall"])


def every(variable: Term, body: Term) -> Term:
    return make("every", variable, body)


def derivative(body: Term, variable: Term, order: int = 1, at: Like | None = None) -> Term:
    for remaining in reversed(range(order)):
        body = make("derivative", variable, body, variable if remaining or at is None else at)
    return body if order or at is None else substitute(body, {variable: term(at)})


def limit(body: Term, variable: Term, at: Like, side: str | None = None) -> Term:
    return make("limit", variable, body, at, data=side)


def symmetric(square: Term) -> Term:
    return eq(square.T, square)


def invertible(square: Term) -> Term:
    return ne(det(square), 0)


def between(lo: Like, value: Term, hi: Like) -> Term:
    return (term(lo) <= value) & (value <= hi)


def increasing(*values: Like) -> Term:
    return all_of(*map(_operator("lt"), values, values[1:]))
