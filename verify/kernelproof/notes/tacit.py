"""Assumptions that authors often leave unsaid. A step that holds under one is not blamed."""

from collections.abc import Callable, Iterator

from kernelproof.core import build
from kernelproof.core.sorts import INT, REAL, SCALARS, SIZE, Function, Matrix
from kernelproof.core.terms import ONE, Term, ordered, shape, subterms, symbol

_Property = Callable[[Term], Term]
_OF_NUMBERS: tuple[_Property, ...] = (
    lambda x: x > 0,
    lambda x: (x > 0) & (x < 1),
    lambda x: x > 1,
)
_OF_SQUARES: tuple[_Property, ...] = (build.symmetric, build.pd)
_OF_ONE_MATRIX: tuple[_Property, ...] = (
    lambda a: build.eq(a.T * a, build.identity(shape(a)[1])),
    lambda a: build.symmetric(a) & build.eq(a * a, a),
)
_OF_ONE_NUMBER: tuple[_Property, ...] = (
    lambda x: build.eq(x, 0) | build.eq(x, 1),
    lambda x: build.eq(x, -1) | build.eq(x, 1),
)
_LABELS = ("y", "t", "z", "s", "Y", "X", "I")
_I = symbol("i", INT)


def assumptions(statement: Term, loose: list[Term]) -> Iterator[list[Term]]:
    """Sets of extra hypotheses about the symbols in `loose`, the mildest first."""
    lengths = _lengths(statement)
    members = {x: x(_I) if x in lengths else x for x in loose}

    def stated(have: _Property, x: Term) -> Term:
        return build.forall(_I, 1, lengths[x], have(members[x])) if x in lengths else have(x)

    numbers = [x for x in loose if members[x].sort in SCALARS and x.sort is not SIZE]
    arrays = [x for x in loose if isinstance(members[x].sort, Matrix)]
    squares = [x for x in arrays if shape(members[x])[0] is shape(members[x])[1]]
    for group, properties in ((squares, _OF_SQUARES), (numbers, _OF_NUMBERS)):
        yield from ([stated(have, x) for x in group] for have in properties if group)
    if numbers and squares:
        yield [
            *(stated(_OF_NUMBERS[0], x) for x in numbers),
            *(stated(build.pd, x) for x in squares),
        ]
    for x in arrays[:4]:
        yield [stated(_OF_ONE_MATRIX[0], x)]
        if x in squares:
            yield [stated(_OF_ONE_MATRIX[1], x)]
    for x in numbers[:6]:
        if x.data in _LABELS or x in lengths:
            yield from ([stated(have, x)] for have in _OF_ONE_NUMBER)
        if x in lengths and members[x].sort is REAL:
            total = build.total(_I, 1, lengths[x], members[x])
            yield [build.eq(total, 1), stated(_OF_NUMBERS[0], x)]
            yield [build.eq(total, 0)]
    sizes = [x for x in ordered(statement.free) if x.sort is SIZE]
    if sizes:
        yield [x >= 3 for x in sizes]


def _lengths(statement: Term) -> dict[Term, Term]:
    """How far each family with one index is summed."""
    found: dict[Term, Term] = {}
    for part in subterms(statement):
        if part.op in ("sum", "product") and part.args[3].free <= statement.free:
            for x in ordered(part.args[1].free):
                if isinstance(x.sort, Function) and x.sort.parameters == (INT,):
                    found.setdefault(x, part.args[3])
    return {x: size for x, size in found.items() if size is not ONE and size.op != "infinity"}
