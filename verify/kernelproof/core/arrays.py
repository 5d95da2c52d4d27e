"""Matrices of evaluated numbers: FLINT's own where the entries allow it, and plain lists otherwise.

An element of an inner-product space is a column.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import reduce
from typing import Any

from flint import arb, arb_mat, fmpq, fmpq_mat

from kernelproof.core import numbers
from kernelproof.core.numbers import NOUGHT, UNIT, Extended, Number, Truth, Uncertain, Undefined

Array = Any  # an `fmpq_mat`, an `arb_mat` or a `Grid`
Value = Any  # a `Number` or an `Array`


class Grid:
    """A matrix with `Extended` entries, which is read as FLINT's matrices are."""

    def __init__(self, rows: int, columns: int, cells: list[Number]) -> None:
        self.rows, self.columns, self.cells = rows, columns, cells

    def nrows(self) -> int:
        return self.rows

    def ncols(self) -> int:
        return self.columns

    def entries(self) -> list[Number]:
        return self.cells

    def __getitem__(self, place: tuple[int, int]) -> Number:
        return self.cells[place[0] * self.columns + place[1]]

    def transpose(self) -> Array:
        return tabulate(self.columns, self.rows, lambda i, j: self[j, i])


ARRAYS = frozenset({fmpq_mat, arb_mat, Grid})


def is_array(value: Value) -> bool:
    return type(value) in ARRAYS


def array(rows: int, columns: int, cells: list[Number]) -> Array:
    kinds = set(map(type, cells))
    if kinds <= {fmpq}:
        return fmpq_mat(rows, columns, cells)
    return (arb_mat if kinds <= {fmpq, arb} else Grid)(rows, columns, cells)


def tabulate(rows: int, columns: int, cell: Callable[[int, int], Number]) -> Array:
    return array(rows, columns, [cell(i, j) for i in range(rows) for j in range(columns)])


def identity(size: int) -> Array:
    return tabulate(size, size, lambda i, j: UNIT if i == j else NOUGHT)


def lift(value: Value) -> Array:
    return value if is_array(value) else array(1, 1, [value])


def cells(value: Value) -> list[Number]:
    return value.entries() if is_array(value) else [value]


def like(model: Value, entries: list[Number]) -> Value:
    return array(model.nrows(), model.ncols(), entries) if is_array(model) else entries[0]


def entrywise(operation: Callable[..., Number], *values: Value) -> Value:
    return like(values[0], list(map(operation, *map(cells, values))))


def add(a: Value, b: Value) -> Value:
    if type(a) is Grid or type(b) is Grid:
        return entrywise(lambda x, y: x + y, a, b)
    return a + b


def total(values: Iterable[Value]) -> Value:
    return reduce(add, values)


def scale(a: Value, b: Value) -> Value:
    """The product of a number and a number or matrix, in either order."""
    factor, other = (b, a) if type(a) in ARRAYS else (a, b)
    if type(other) not in ARRAYS:
        return factor * other
    if type(other) is Grid or isinstance(factor, Extended):
        return entrywise(lambda x: factor * x, other)
    return (arb_mat(other) if type(factor) is arb else other) * factor


def subtract(a: Value, b: Value) -> Value:
    return add(a, scale(-UNIT, b))


def multiply(a: Array, b: Array) -> Array:
    if type(a) is not Grid and type(b) is not Grid:
        return a * b
    left, right, width, columns = a.entries(), b.entries(), a.ncols(), b.ncols()
    return tabulate(
        a.nrows(), columns, lambda i, j: dot(left[i * width : (i + 1) * width], right[j::columns])
    )


def dot(left: list[Number], right: list[Number]) -> Number:
    return sum((a * b for a, b in zip(left, right, strict=True)), NOUGHT)


def trace(a: Array) -> Number:
    return sum((a[i, i] for i in range(a.nrows())), NOUGHT)


def _adjugate(a: Array) -> tuple[Array, Number]:
    """With the determinant, by Faddeev and LeVerrier's recurrence, which needs no pivots."""
    size = a.nrows()
    step = unit = identity(size)
    for k in range(1, size):
        product = multiply(a, step)
        step = subtract(scale(trace(product) * fmpq(1, k), unit), product)
    return step, trace(multiply(a, step)) * fmpq(1, size)


def determinant(a: Array) -> Number:
    return _adjugate(a)[1] if type(a) is Grid else a.det()


def solve(a: Array, b: Array) -> Array:
    if type(a) is Grid:
        with suppress(Uncertain):
            a = entrywise(numbers.concrete, a)
    if type(a) is Grid:
        adjugate, det = _adjugate(a)
        return scale(numbers.reciprocal(det), multiply(adjugate, b))
    if type(a) is not type(b) and (type(b) is Grid or type(a) is fmpq_mat):
        return multiply(inverse(a), b)
    try:
        return a.solve(type(a)(b))
    except ZeroDivisionError:
        raise (Undefined if type(a) is fmpq_mat else Uncertain)("a singular matrix") from None


def inverse(a: Array) -> Array:
    return solve(a, identity(a.nrows()))


def power(a: Array, exponent: int) -> Array:
    if abs(exponent) > 256:
        raise Uncertain("a power of a matrix is too large")
    factor = inverse(a) if exponent < 0 else a
    return reduce(multiply, [factor] * abs(exponent), identity(a.nrows()))


def rank(a: Array) -> Number:
    if type(a) is fmpq_mat:
        return fmpq(a.rank())
    a = entrywise(numbers.concrete, a)
    if type(a) is fmpq_mat:
        return fmpq(a.rank())
    tall = a if a.nrows() >= a.ncols() else a.transpose()
    if not (tall.transpose() * tall).det() > 0:
        raise Uncertain("balls can only show that a rank is full")
    return fmpq(tall.ncols())


def diagonal(a: Array) -> Array:
    return tabulate(a.nrows(), a.nrows(), lambda i, j: a[i, 0] if i == j else NOUGHT)


def stacked(a: Array) -> Array:
    return array(a.nrows() * a.ncols(), 1, a.transpose().entries())


def kronecker(a: Array, b: Array) -> Array:
    rows, columns = b.nrows(), b.ncols()
    return tabulate(
        a.nrows() * rows,
        a.ncols() * columns,
        lambda i, j: a[i // rows, j // columns] * b[i % rows, j % columns],
    )


def join(blocks: list[Array], across: int) -> Array:
    lines = [blocks[k : k + across] for k in range(0, len(blocks), across)]
    rows = [
        [block[i, j] for block in line for j in range(block.ncols())]
        for line in lines
        for i in range(line[0].nrows())
    ]
    return array(len(rows), len(rows[0]), [cell for row in rows for cell in row])


def norm(value: Value, kind: str | None) -> Number:
    entries = cells(value)
    if kind in ("1", "inf") or len(entries) == 1:
        sizes = [numbers.function("abs", entry) for entry in entries]
        return sum(sizes, NOUGHT) if kind == "1" else reduce(numbers.larger, sizes)
    if kind is None or 1 in (value.nrows(), value.ncols()):
        return numbers.function("sqrt", dot(entries, entries))
    value = entrywise(numbers.concrete, value)
    if type(value) is not fmpq_mat:
        raise Uncertain("the spectral norm needs exact entries")
    eigenvalues = numbers.real_roots((value.transpose() * value).charpoly())
    return numbers.function("sqrt", reduce(numbers.larger, eigenvalues))


def equal(a: Value, b: Value) -> Truth:
    if type(a) is type(b) and type(a) in (fmpq, fmpq_mat):
        return Truth.of(a == b)
    return min(numbers.compare("eq", x, y) for x, y in zip(cells(a), cells(b), strict=True))


def definite(a: Array, strictly: bool) -> Truth:
    symmetric = equal(a, a.transpose())
    if symmetric is Truth.FALSE:
        return symmetric
    try:
        return min(symmetric, Truth.of(_pivots_positive(a, strictly)))
    except Uncertain:
        if type(a) is not arb_mat:
            raise
    margin = sum((abs(x).upper() for x in a.entries()), arb(0)).upper() * numbers.ABSOLUTE_AGREEMENT
    if not _pivots_positive(add(a, scale(margin, identity(a.nrows()))), strictly=True):
        return Truth.FALSE
    return Truth.UNLIKELY if strictly else min(symmetric, Truth.LIKELY)


def _pivots_positive(a: Array, strictly: bool) -> bool:
    rows = [[a[i, j] for j in range(a.ncols())] for i in range(a.nrows())]
    while rows:
        (pivot, *top), *rows = rows
        found = numbers.sign(pivot)
        if found < 0 or (found == 0 and (strictly or any(map(numbers.sign, top)))):
            return False
        ratios = [x * numbers.reciprocal(pivot) for x in top] if found else top
        rows = [[x - first * r for x, r in zip(rest, ratios, strict=True)] for first, *rest in rows]
    return True
