"""The evaluator, which applies `operators` to a term within a budget of steps.

A binder evaluates its body in a scope inside its own. Each value is kept in the outermost scope
that determines it, so what does not depend on a bound variable is computed once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any

from flint import arb_mat, fmpq_mat

from kernelproof.core import analysis, arrays, numbers
from kernelproof.core.arrays import Array, Value, lift
from kernelproof.core.instances import Instance, Table, extent, is_discrete
from kernelproof.core.numbers import NOUGHT, Number, Uncertain, Undefined
from kernelproof.core.operators import RULES
from kernelproof.core.series import Series
from kernelproof.core.sorts import (
    Function,
    Matrix,
    Sort,
    Space,
)
from kernelproof.core.terms import Term, subterms

PRECISION = 128  # bits
SAMPLED_INDICES = 12  # of a range that has no end


class Exhausted(Exception):
    """Evaluation has used all the steps that it was allowed."""


@dataclass
class Settings:
    instance: Instance
    steps: float = inf  # how many are left
    balls: bool = False  # for linear algebra, even where it could be exact
    care: int = 0  # see `approximate`


class Scope:
    __slots__ = ("cost", "known", "outer", "settings", "variable")

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.known: dict[Term, Value] = {}
        self.outer: Scope | None = None
        self.variable: Term | None = None
        self.cost = 1  # of one step, which grows with each infinitesimal

    def bind(self, variable: Term, value: Value) -> "Scope":
        inner = Scope(self.settings)
        inner.outer, inner.variable, inner.known[variable] = self, variable, value
        inner.cost = self.cost * (5 if type(value) in (Series, arrays.Grid) else 1)
        return inner

    def value(self, term: Term) -> Any:
        scope = self
        while scope.outer is not None and scope.variable not in term.free:
            scope = scope.outer
        found = scope.known.get(term)
        if found is None:
            scope.spend(1)
            found = scope.known[term] = RULES[term.op](scope, term, *term.args)
        return found

    def spend(self, steps: float) -> None:
        self.settings.steps -= steps * self.cost
        if self.settings.steps < 0:
            raise Exhausted

    def integer(self, term: Term) -> int:
        return numbers.integer(self.value(term))

    def bound(self, term: Term) -> Value:
        """Like `value`, but it may be the float ±inf."""
        match term.op, term.args:
            case "infinity", _:
                return inf
            case "neg", (inner,) if inner.op == "infinity":
                return -inf
            case "limit", (x, body, at):
                return analysis.limit(self.curve(x, body), self.bound(at), term.data)
        return self.value(term)

    def curve(self, variable: Term, body: Term) -> Callable[[Value], Value]:
        return lambda value: self.bind(variable, value).value(body)

    def shape(self, sort: Sort) -> tuple[int, int] | None:
        if isinstance(sort, Matrix):
            rows, columns = self.integer(sort.rows), self.integer(sort.columns)
        elif isinstance(sort, Space):
            rows, columns = self.integer(extent(sort)), 1
        else:
            return None
        if min(rows, columns) < 1:
            raise Undefined("a matrix with no rows or no columns")
        self.spend(rows * columns // 4)
        return rows, columns

    def filled(self, sort: Sort, cell: Callable[[int, int], Number]) -> Value:
        shape = self.shape(sort)
        return cell(0, 0) if shape is None else arrays.tabulate(*shape, cell)

    def zero(self, sort: Sort) -> Value:
        return self.filled(sort, lambda i, j: NOUGHT)

    def array(self, term: Term) -> Array:
        found = lift(self.value(term))
        self.spend(found.nrows() * found.ncols() * min(found.nrows(), found.ncols()) // 50)
        return arb_mat(found) if self.settings.balls and type(found) is fmpq_mat else found

    def indices(self, i: Term, body: Term, lo: Term, hi: Term) -> tuple[range, bool]:
        """The values of i to look at, and whether the body is the same for all later ones."""
        first, last = self.bound(lo), self.bound(hi)
        if type(first) is float:
            raise Uncertain("a range has no beginning")
        start = numbers.integer(first)
        if type(last) is not float:
            stop = numbers.integer(last) + 1
            self.spend(max(stop - start, 0) // 4)
            return range(start, stop), True
        horizon = self.horizon(i, body)
        if horizon is None:
            return range(start, start + SAMPLED_INDICES), False
        return range(start, max(start, horizon) + 1), True

    def horizon(self, i: Term, body: Term) -> int | None:
        """If there is one, an h such that the body varies with i only between 0 and h."""
        uses = [t for t in subterms(body) if i in (t.args[:1] if t.op == "named" else t.args)]
        if body is i or not all(use.op == "apply" and _only_indexes(i, use) for use in uses):
            return None
        tables = [self.value(use.args[0]) for use in uses]
        horizons = [table.horizon if isinstance(table, Table) else None for table in tables]
        return None if None in horizons else max(filter(None, horizons), default=0)


def _only_indexes(i: Term, use: Term) -> bool:
    name, *given = use.args
    assert isinstance(name.sort, Function)
    kinds = zip(name.sort.parameters, given, strict=True)
    return all(is_discrete(kind) for kind, arg in kinds if arg is i)
