"""Evaluation of the operators that bind a variable."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial, reduce
from typing import TYPE_CHECKING

from flint import fmpq

from kernelproof.core import analysis, arrays, numbers
from kernelproof.core.approximate import infinite_sum
from kernelproof.core.arrays import Value
from kernelproof.core.instances import extent, is_discrete
from kernelproof.core.numbers import NOUGHT, Number, Truth, Uncertain, Undefined
from kernelproof.core.sorts import (
    INTEGERS,
    REAL,
    SCALARS,
    SIZE,
    Function,
    Point,
    Sort,
)
from kernelproof.core.terms import Term, subterms

if TYPE_CHECKING:
    from kernelproof.core.scope import Scope

JOINTED = {*numbers.ACCEPTED_SIGNS, "abs", "pos", "sign", "max", "min"}
LATEST_JOINT = 256  # half of the fewest terms that are summed with care


def members(scope: Scope, i: Term, body: Term, lo: Term, hi: Term) -> Iterator[Value]:
    if "infinity" in (lo.op, hi.op):
        raise Uncertain("a product or a maximum over a range with no end")
    return map(scope.curve(i, body), map(fmpq, scope.indices(i, body, lo, hi)[0]))


def total(scope: Scope, term: Term, i: Term, body: Term, lo: Term, hi: Term) -> Value:
    member = scope.curve(i, body)
    if scope.settings.care and float in (type(scope.bound(lo)), type(scope.bound(hi))):
        _require_early_joints(scope, i, body, scope.bound(lo), scope.bound(hi))
    if type(scope.bound(lo)) is float:
        first = numbers.integer(NOUGHT if type(scope.bound(hi)) is float else scope.value(hi))
        down = infinite_sum(lambda k: member(fmpq(first - k)), scope.settings.care)
        if type(scope.bound(hi)) is not float:
            return down
        return arrays.add(down, infinite_sum(lambda k: member(fmpq(k + 1)), scope.settings.care))
    indices, complete = scope.indices(i, body, lo, hi)
    if not complete:
        return infinite_sum(lambda k: member(fmpq(indices[0] + k)), scope.settings.care)
    parts = [member(fmpq(k)) for k in indices]
    if type(scope.bound(hi)) is float and any(map(numbers.sign, arrays.cells(parts[-1]))):
        raise Undefined("a series diverges")
    return arrays.total(parts) if parts else scope.zero(term.sort)


def _require_early_joints(scope: Scope, i: Term, body: Term, lo: Value, hi: Value) -> None:
    """A series is summed from its first terms, which say nothing of a later change of formula."""
    if scope.horizon(i, body) is not None:
        return
    first = next((end for end in (lo, hi) if type(end) is not float), NOUGHT)
    for node in subterms(body):
        if node.op in JOINTED and i in node.free and node.free <= body.free:
            for piece in analysis.pieces(scope.curve(i, node), lo, hi):
                if type(piece.lo) is not float and not abs(piece.lo - first) < LATEST_JOINT:
                    raise Uncertain("the terms of a series change their formula far out")


def maximum(scope: Scope, term: Term, *args: Term) -> Number:
    found = list(members(scope, *args))
    if not found:
        raise Undefined("the maximum of nothing")
    return reduce(numbers.larger, found)


def forall(scope: Scope, term: Term, i: Term, body: Term, lo: Term, hi: Term) -> Truth:
    indices, complete = scope.indices(i, body, lo, hi)
    verdicts: list[Truth] = [scope.bind(i, fmpq(k)).value(body) for k in indices]
    return min([Truth.TRUE if complete else Truth.LIKELY, *verdicts])


def probes(scope: Scope, sort: Sort) -> list[Value]:
    """All the points of a set, or a few values of any other sort."""
    if isinstance(sort, Function):
        raise Uncertain("a statement about every function")
    if isinstance(sort, Point):
        return [fmpq(k) for k in range(scope.integer(extent(sort)))]
    if is_discrete(sort):
        return [fmpq(k) for k in range(1 if sort is SIZE else -2, 7)]
    values, count = analysis.PROBES, len(analysis.PROBES)
    return [
        scope.filled(sort, partial(lambda k, i, j: values[k * (1 + i + 3 * j + i * i) % count], k))
        for k in range(count)
    ]


def every(scope: Scope, term: Term, x: Term, body: Term) -> Truth:
    holds = scope.curve(x, body)
    if x.sort in INTEGERS and (horizon := scope.horizon(x, body)) is not None:
        return Truth(min(holds(fmpq(k)) for k in range(x.sort is SIZE, horizon + 2)))
    verdict: Truth = min(map(holds, probes(scope, x.sort)))
    if isinstance(x.sort, Point) or verdict < Truth.LIKELY:
        return verdict
    model = scope.zero(x.sort)

    def onwards(chosen: list[Number]) -> Truth:
        if len(chosen) == len(arrays.cells(model)):
            scope.spend(3 ** len(chosen))
            return Truth(holds(arrays.like(model, chosen)))
        return analysis.everywhere(lambda coordinate: onwards([*chosen, coordinate]))

    if is_discrete(x.sort) or len(arrays.cells(model)) > 4:
        return Truth.LIKELY
    try:
        return onwards([])
    except Uncertain:
        return Truth.LIKELY


def derivative(scope: Scope, term: Term, x: Term, body: Term, at: Term) -> Value:
    point = scope.value(at)
    if x.sort is REAL:
        order = 1
        while body.op == "derivative" and body.args[0] is body.args[2] is x:
            body, order = body.args[1], order + 1
        return analysis.derivative(scope.curve(x, body), point, order)
    curve, cells = scope.curve(x, body), arrays.cells(point)

    def along(k: int, coordinate: Number) -> Value:
        return curve(arrays.like(point, [*cells[:k], coordinate, *cells[k + 1 :]]))

    slopes = [analysis.derivative(partial(along, k), cell) for k, cell in enumerate(cells)]
    return arrays.like(point, slopes) if body.sort in SCALARS else arrays.join(slopes, len(slopes))


def integral(scope: Scope, term: Term, x: Term, body: Term, lo: Term, hi: Term) -> Value:
    ends = scope.bound(lo), scope.bound(hi)
    zero = scope.zero(term.sort)
    return analysis.integral(scope.curve(x, body), *ends, zero, scope.settings.care)
