"""Matrices and vectors of a special form, which no linear solve would find.

Each proposal is a pair: a value that holds unknowns, and rationals for it to equal.
"""

from collections.abc import Iterator
from random import Random

from flint import fmpq, fmpq_mat

from kernelproof.core import arrays, numbers
from kernelproof.core.arrays import Value
from kernelproof.core.build import identity
from kernelproof.core.scope import Scope
from kernelproof.core.terms import Term, shape
from kernelproof.search import styles
from kernelproof.search.unknowns import Affine

Proposals = Iterator[tuple[Value, Value]]


def _bare(term: Term) -> Term:
    return _bare(term.args[0]) if term.op == "named" else term


def _pattern(statement: Term) -> tuple[str, Term, Term] | None:
    """The kind of structure, the term that must have it, and the other side of the equation."""
    if statement.op in ("psd", "pd"):
        return statement.op, statement.args[0], statement
    if statement.op != "eq":
        return None
    sides = [_bare(side) for side in statement.args]
    for left, right in (sides, sides[::-1]):
        match left.op, [_bare(arg) for arg in left.args]:
            case "matmul", (a, b) if a is b is right:
                return "idempotent", a, right
            case "matmul", (a, b) if a.op == "transpose" and _bare(a.args[0]) is b:
                return "gram", b, right
            case "matmul", (a, b) if b.op == "transpose" and _bare(b.args[0]) is a:
                return "gram", b, right
            case "inverse", (a,) if right.op == "transpose" and _bare(right.args[0]) is a:
                return "gram", a, identity(shape(a)[0])
            case "inner", (a, b) if a is b or (a.op == b.op == "apply" and a.args[0] is b.args[0]):
                return "length", left, right
            case "norm", (_,) if left.data is None:
                return "length", left, right**2
            case "pow", (a, b) if a.op == "norm" and a.data is None and b.data == 2:
                return "length", a, right
            case "rank", (a,):
                return "rank", a, right
    return None


def is_special(statement: Term) -> bool:
    return _pattern(statement) is not None


def candidates(statement: Term, scope: Scope, rng: Random, frames: dict[int, Value]) -> Proposals:
    """`frames` keeps an orthonormal basis of each dimension, so that unit vectors can be at right
    angles to one another."""
    pattern = _pattern(statement)
    assert pattern is not None
    kind, subject, other = pattern
    if kind == "length":
        vectors = [scope.value(arg) for arg in subject.args]
        if _keys(vectors[0]) == _keys(vectors[-1]):
            yield from _of_length(vectors[0], scope.value(other), rng, frames)
        return
    value = arrays.lift(scope.value(subject))
    rows, columns = value.nrows(), value.ncols()
    for _ in range(3):
        if kind == "idempotent":
            yield value, styles.projection(rng, rows, oblique=rng.random() < 0.5)
        elif kind == "rank":
            rank = min(max(numbers.integer(scope.value(other)), 0), rows, columns)
            if (target := styles.of_rank(rng, rows, columns, rank)).rank() == rank:
                yield value, target
        elif kind != "gram":
            yield value, _definite(value, kind == "pd", rng)
        elif columns == 1:
            yield from _of_length(value, arrays.cells(scope.value(other))[0], rng, frames)
            return
        elif rows >= columns and _is_identity(scope.value(other)):
            frame = styles.orthogonal(rng, rows)
            yield value, fmpq_mat([row[:columns] for row in frame.tolist()])


def _is_identity(value: Value) -> bool:
    return type(value) is fmpq_mat and value == arrays.identity(value.nrows())


def _keys(value: Value) -> list[str]:
    """Equal for the cells that are bound to be equal."""
    return [
        str(sorted(cell.system.form(cell).items())) if type(cell) is Affine else str(cell)
        for cell in arrays.cells(value)
    ]


def _of_length(value: Value, square: Value, rng: Random, frames: dict[int, Value]) -> Proposals:
    length = numbers.function("sqrt", numbers.concrete(square))
    if type(length) is not fmpq:
        return
    size = len(arrays.cells(value))
    if size not in frames or rng.random() < 0.2:
        frames[size] = styles.orthogonal(rng, size)
    for row in rng.sample(frames[size].tolist(), size):
        for scale in rng.sample((length, -length), 2):
            yield value, arrays.like(value, [scale * cell for cell in row])


def _definite(value: Value, strictly: bool, rng: Random) -> fmpq_mat:
    """A Gram matrix. Where two diagonal cells are the same unknown, their vectors are the same."""
    size = value.nrows()
    diagonal = _keys(value)[:: size + 1]
    rank = size if strictly or rng.random() < 0.6 else rng.randint(min(1, size - 1), size)
    vectors = {key: rng.choices(styles.SMALL, k=rank) for key in diagonal}
    factor = fmpq_mat(size, rank, [cell for key in diagonal for cell in vectors[key]])
    gram = factor * factor.transpose() * rng.choice((1, 1, 1, fmpq(1, 2), fmpq(1, 10)))
    return gram + arrays.identity(size) if strictly and not gram.det() else gram
