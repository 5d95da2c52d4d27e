"""The evaluator: what each operator of `signatures` does to values.

A binder evaluates its body in a scope inside its own. Each value is kept in the outermost scope
that determines it, so what does not depend on a bound variable is computed once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from math import inf, prod
from typing import Any

from flint import arb, arb_mat, fmpq, fmpq_mat

from kernelproof.core import analysis, arrays, numbers
from kernelproof.core.approximate import infinite_sum
from kernelproof.core.arrays import Array, Value, lift
from kernelproof.core.instances import Formula, Instance, Table, extent, is_discrete
from kernelproof.core.numbers import NOUGHT, UNIT, Number, Truth, Uncertain, Undefined
from kernelproof.core.series import Series
from kernelproof.core.signatures import SCALAR_FUNCTIONS
from kernelproof.core.sorts import (
    INTEGERS,
    REAL,
    SCALARS,
    SIZE,
    Function,
    Matrix,
    Point,
    Sort,
    Space,
)
from kernelproof.core.terms import Term, subterms
from kernelproof.errors import InputError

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
        uses = [use for use in subterms(body) if i in use.args]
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


def _symbol(scope: Scope, term: Term) -> Any:
    try:
        found = scope.settings.instance[term]
    except KeyError:
        raise InputError(f"no value is given for {term}") from None
    if isinstance(term.sort, Function):
        return found
    if isinstance(found, Formula):
        found = scope.value(found.body)
    return _fitted(scope, found, term)


def _outermost(scope: Scope) -> Scope:
    while scope.outer is not None:
        scope = scope.outer
    return scope


def _fitted(scope: Scope, value: Value, term: Term) -> Value:
    """Values come from outside, and one of the wrong sort could make a true claim look false."""
    shape = scope.shape(term.sort)
    fits = shape == ((value.nrows(), value.ncols()) if arrays.is_array(value) else None)
    if fits and is_discrete(term.sort) and type(value) is fmpq:
        fits = value.q == 1 and (value > 0 or term.sort is not SIZE)
        if isinstance(term.sort, Point) and extent(term.sort) in scope.settings.instance:
            fits = fits and 0 <= value < scope.integer(extent(term.sort))
    if not fits:
        raise InputError(f"the value of {term} is not of its sort or shape")
    return value


def _apply(scope: Scope, term: Term, name: Term, *given: Term) -> Value:
    function = scope.value(name)
    assert isinstance(name.sort, Function)
    kinds = name.sort.parameters

    def call(args: list[Value], orders: tuple[int, ...]) -> Value:
        for k, order in enumerate(orders):
            if order:
                rest = (*[0] * (k + 1), *orders[k + 1 :])
                varied = partial(
                    lambda k, rest, x: call([*args[:k], x, *args[k + 1 :]], rest), k, rest
                )
                return analysis.derivative(varied, args[k], order)
        if isinstance(function, Table):
            return _look_up(scope, function, kinds, args, term.sort)
        if isinstance(function, Formula):
            inner = _outermost(scope)
            for parameter, arg in zip(function.parameters, args, strict=True):
                inner = inner.bind(parameter, arg)
            return inner.value(function.body)
        return function(*args)

    return _fitted(scope, call([scope.value(arg) for arg in given], term.data or ()), term)


def _look_up(
    scope: Scope, table: Table, kinds: tuple[Sort, ...], args: list[Value], sort: Sort
) -> Value:
    member: list[int] = []
    coordinates: list[Number] = []
    for kind, arg in zip(kinds, args, strict=True):
        if not is_discrete(kind):
            coordinates += arrays.cells(arg)
        elif table.horizon is None or isinstance(kind, Point):
            member.append(numbers.integer(arg))
        else:
            member.append(min(max(numbers.integer(arg), 0), table.horizon))
    parts = []
    powers: dict[tuple[int, ...], Number] = {(): UNIT}
    for monomial in table.monomials(len(coordinates)):
        scope.spend(1)
        key = (*member, *monomial)
        if key not in table.entries and table.supply is not None:
            table.entries[key] = table.supply(key)
        if monomial:
            powers[monomial] = powers[monomial[:-1]] * coordinates[monomial[-1]]
        if key in table.entries:
            found = table.entries[key]
            parts.append(arrays.scale(powers[monomial], found) if monomial else found)
    return arrays.total(parts) if parts else scope.zero(sort)


def _strict(operation: Callable[..., Value]) -> Callable[..., Value]:
    return lambda scope, term, *args: operation(*map(scope.value, args))


def _linear_algebra(operation: Callable[..., Value]) -> Callable[..., Value]:
    """Numbers count as 1 × 1 matrices."""
    return lambda scope, term, *args: _lowered(
        term, operation(*(lift(scope.value(arg)) for arg in args))
    )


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


def _members(scope: Scope, i: Term, body: Term, lo: Term, hi: Term) -> Iterator[Value]:
    if "infinity" in (lo.op, hi.op):
        raise Uncertain("a product or a maximum over a range with no end")
    return map(scope.curve(i, body), map(fmpq, scope.indices(i, body, lo, hi)[0]))


def _sum(scope: Scope, term: Term, i: Term, body: Term, lo: Term, hi: Term) -> Value:
    member = scope.curve(i, body)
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


def _maximum(scope: Scope, term: Term, *args: Term) -> Number:
    members = list(_members(scope, *args))
    if not members:
        raise Undefined("the maximum of nothing")
    return reduce(numbers.larger, members)


def _forall(scope: Scope, term: Term, i: Term, body: Term, lo: Term, hi: Term) -> Truth:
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


def _every(scope: Scope, term: Term, x: Term, body: Term) -> Truth:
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


def _derivative(scope: Scope, term: Term, x: Term, body: Term, at: Term) -> Value:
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


def _integral(scope: Scope, term: Term, x: Term, body: Term, lo: Term, hi: Term) -> Value:
    ends = scope.bound(lo), scope.bound(hi)
    zero = scope.zero(term.sort)
    return analysis.integral(scope.curve(x, body), *ends, zero, scope.settings.care)


def _constant(cell: Callable[[int, int], Number]) -> Callable[..., Value]:
    return lambda scope, term, *sizes: scope.filled(term.sort, cell)


RULES: dict[str, Callable[..., Any]] = {
    "symbol": _symbol,
    "number": lambda scope, term: fmpq(term.data.numerator, term.data.denominator),
    "pi": _strict(arb.pi),
    "infinity": _finite,
    "named": lambda scope, term, body, *shown: scope.value(body),
    "apply": _apply,
    "add": _strict(lambda *parts: arrays.total(parts)),
    "neg": _strict(partial(arrays.scale, -UNIT)),
    "mul": _strict(arrays.scale),
    "div": _strict(lambda a, b: arrays.scale(a, numbers.reciprocal(b))),
    "pow": _power,
    **{name: _strict(partial(numbers.function, name)) for name in SCALAR_FUNCTIONS},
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
    "sum": _sum,
    "product": lambda scope, term, *args: prod(_members(scope, *args), start=UNIT),
    "maximum": _maximum,
    "integral": _integral,
    "derivative": _derivative,
    "limit": _finite,
    **dict.fromkeys(numbers.ACCEPTED_SIGNS, _relation),
    "psd": _linear_algebra(partial(arrays.definite, strictly=False)),
    "pd": _linear_algebra(partial(arrays.definite, strictly=True)),
    "and": _strict(lambda *parts: min(parts, default=Truth.TRUE)),
    "or": _strict(lambda *parts: max(parts, default=Truth.FALSE)),
    "not": _strict(Truth.negated),
    "implies": _implies,
    "iff": _strict(lambda a, b: min(max(a.negated(), b), max(a, b.negated()))),
    "forall": _forall,
    "every": _every,
}
