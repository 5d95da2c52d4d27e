"""Imposes statements on the unknowns of an instance.

Statements are broken into single relations, and taken in the order that leaves the most freedom:
first all that is linear (see `unknowns`), then the simple choices between cases, the matrices of a
special form, and last what is nonlinear. A step that fails is tried in a few other ways, but
earlier steps are not revisited: it is cheaper to start a new draw.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from flint import arb, fmpq

from kernelproof.core import arrays, numbers
from kernelproof.core.arrays import Value
from kernelproof.core.binders import probes
from kernelproof.core.build import eq
from kernelproof.core.instances import is_discrete
from kernelproof.core.numbers import NOUGHT, NoValue, Number, Truth
from kernelproof.core.scope import Scope, Settings
from kernelproof.core.series import Infinitesimal, Series
from kernelproof.core.sorts import SCALARS, Function, Matrix, Sort
from kernelproof.core.terms import Term
from kernelproof.search import roots, structures, styles
from kernelproof.search.goals import OPPOSITES, Goal, branches, negation
from kernelproof.search.unknowns import CONSTANT, Affine, Infeasible, Premature, System

RETRIES = (styles.TINY, styles.SIGNS, styles.POSITIVE, styles.TINY, styles.EXTREME, styles.SIGNS)
Way = Callable[[], list[Goal]]  # meets a goal or comes closer, and returns what is left to do


class Solver:
    def __init__(self, system: System, settings: Settings, cases_first: bool) -> None:
        self.system, self.settings, self.rng = system, settings, system.rng
        self.cases_first = cases_first  # before the nonlinear equations, or after
        self.roughly = False  # whether an equation may be met only nearly
        self.scope = Scope(settings)
        self.frames: dict[int, Value] = {}

    def forget(self) -> None:
        self.scope = Scope(self.settings)

    def _scope_of(self, goal: Goal) -> Scope:
        scope = self.scope
        for variable, value in goal.bindings:
            scope = scope.bind(variable, value)
        return scope

    def linear(self, goals: Iterable[Goal]) -> list[Goal]:
        """Imposes the goals that need no choice, and returns the others."""
        allowed, self.system.may_choose = self.system.may_choose, False
        left = []
        try:
            for goal in goals:
                try:
                    left += self.linear(self._impose(goal))
                except Premature:
                    left.append(goal)
        finally:
            self.system.may_choose = allowed
        return left

    def settle(self, goals: list[Goal]) -> None:
        """Imposes all the goals, making choices."""
        while goals := self.linear(goals):
            stages = [self._stage(goal.statement) for goal in goals]
            now = [goal for goal, stage in zip(goals, stages, strict=True) if stage == min(stages)]
            goals = [goal for goal, stage in zip(goals, stages, strict=True) if stage > min(stages)]
            for goal in now:
                goals += self._first_of(self._ways(goal))

    def _stage(self, statement: Term) -> int:
        if statement.op in ("forall", "every", "not"):
            return 0
        if cases := branches(statement):
            simple = all(case.size <= 6 for case in cases)
            return 1 if simple else 3 if self.cases_first else 5
        if structures.is_special(statement):
            return 2
        return {"eq": 4, "ne": 7}.get(statement.op, 6)

    def _ways(self, goal: Goal) -> Iterator[Way]:
        statement = goal.statement
        if cases := branches(statement):
            for case in self.rng.sample(cases, len(cases)):
                yield partial(self.linear, [goal.about(case)])
            return
        if structures.is_special(statement):
            if not self.linear([goal]):
                yield list
            scope = self._scope_of(goal)
            for pair in structures.candidates(statement, scope, self.rng, self.frames):
                yield partial(self._equate, *pair)
        pools = [self.system.style.values, *self.rng.sample(RETRIES, 2)]
        yield from (partial(self._with, pool, partial(self._forced, goal)) for pool in pools)
        if statement.op == "eq" and self.roughly:
            yield partial(self._approximately, goal)
        if statement.op == "eq" and statement.args[0].sort in SCALARS:
            yield from (partial(self._with, pool, partial(self._rooted, goal)) for pool in pools)
        elif statement.op == "eq" and isinstance(statement.args[0].sort, Matrix):
            yield partial(self._entries, goal)

    def _first_of(self, ways: Iterable[Way]) -> list[Goal]:
        for way in ways:
            try:
                with self.system.tentatively():
                    return way()
            except (Infeasible, NoValue):
                self.forget()
        raise Infeasible

    def _with(self, values: tuple[fmpq, ...], way: Way) -> list[Goal]:
        style = self.system.style
        self.system.style = replace(style, values=values)
        try:
            return way()
        finally:
            self.system.style = style

    def _forced(self, goal: Goal) -> list[Goal]:
        return self.linear(self._impose(goal))

    def _approximately(self, goal: Goal) -> list[Goal]:
        """For an equation that is linear, with irrational coefficients."""
        self.system.rough = True
        try:
            return self._forced(goal)
        finally:
            self.system.rough = False

    def _entries(self, goal: Goal) -> list[Goal]:
        left, right = goal.statement.args
        rows, columns = self._scope_of(goal).shape(left.sort) or (1, 1)
        places = product(range(1, rows + 1), range(1, columns + 1))
        return [goal.about(eq(left[place], right[place])) for place in places]

    def _rooted(self, goal: Goal) -> list[Goal]:
        """Fixes all but one of an equation's unknowns, and solves for that one numerically."""
        system = self.system

        def residual(value: fmpq | None = None) -> Number:
            if value is not None:
                system.restore(before)
                system.solved |= {**fixed, key: system.form(value)}
            self.forget()
            left, right = map(self._scope_of(goal).value, goal.statement.args)
            return numbers.concrete(left - right)

        before = system.state()
        residual()
        fixed = {k: form for k, form in system.solved.items() if k not in before[0]}
        free = [k for k, form in fixed.items() if not system.unknowns[k].whole]
        if not free:
            raise Infeasible
        key = self.rng.choice(free)
        found = roots.root(residual, fixed[key].get(CONSTANT, NOUGHT))
        if found is None or not (found[1] or self.roughly):
            raise Infeasible
        residual(found[0])
        system.inexact |= not found[1]
        return []

    def _impose(self, goal: Goal) -> list[Goal]:
        """Turns a goal into constraints, or into simpler goals."""
        statement, scope = goal.statement, self._scope_of(goal)
        if cases := branches(statement):
            return _open_cases(goal, cases, scope)
        match statement.op, statement.args:
            case "and", parts:
                return [goal.about(part) for part in parts]
            case "named", (body, *_):
                return [goal.about(body)]
            case "not", (inner,) if (opposite := negation(inner)).op != "not":
                return [goal.about(opposite)]
            case "not", (inner,) if inner.op == "forall":
                i, body, lo, hi = inner.args
                indices = scope.indices(i, body, lo, hi)[0]
                if not indices:
                    raise Infeasible
                body, values = negation(body), [fmpq(self.rng.choice(indices))]
            case "iff", (a, b):
                return [goal.about((a & b) | (negation(a) & negation(b)))]
            case "forall", (i, body, lo, hi):
                values = list(map(fmpq, scope.indices(i, body, lo, hi)[0]))
            case "every", (i, body):
                values = _generic_values(scope, i.sort, body)
            case op, (left, right) if op in OPPOSITES:
                self._relate(op, scope.bound(left), scope.bound(right))
                return []
            case (("psd" | "pd"), (square,)):
                value = arrays.lift(scope.value(square))
                self._equate(value, value.transpose())
                if value.nrows() > 1:
                    value = _fixed(value)
                return _checked(arrays.definite(value, statement.op == "pd"))
            case _:
                return _checked(scope.value(statement))
        return [Goal(body, (*goal.bindings, (i, value))) for value in values]

    def _relate(self, relation: str, a: Value, b: Value) -> None:
        if relation in ("lt", "le"):
            relation, a, b = "g" + relation[1], b, a
        if float in (type(a), type(b)):
            return
        if relation == "eq":
            self._equate(a, b)
        elif relation == "ne" and arrays.is_array(a):
            _checked(arrays.equal(_fixed(a), _fixed(b)).negated())
        elif relation != "ne" and {type(a), type(b)} == {arb, Affine}:
            self.system.require(relation, _rounded(a, "floor") - _rounded(b, "ceil"))
        elif type(difference := a - b) in (fmpq, Affine):
            self.system.require(relation, difference)
        else:
            _checked(numbers.compare(relation, a, b))

    def _equate(self, a: Value, b: Value) -> list[Goal]:
        pending = [x - y for x, y in zip(arrays.cells(a), arrays.cells(b), strict=True)]
        for difference in pending:
            if type(difference) is Series:
                pending += difference.coefficients
            elif type(difference) is arb:
                _checked(numbers.compare("eq", difference, NOUGHT))
            else:
                self.system.require("eq", difference)
        return []


def _open_cases(goal: Goal, cases: list[Term], scope: Scope) -> list[Goal]:
    undecided = []
    for case in cases:
        try:
            if scope.value(case) > Truth.UNKNOWN:
                return []
        except Premature:
            undecided.append(case)
        except NoValue:
            continue
    if len(undecided) != 1:
        raise Premature if undecided else Infeasible
    return [goal.about(undecided[0])]


def _checked(verdict: Truth) -> list[Goal]:
    if verdict < Truth.UNKNOWN:
        raise Infeasible
    return []


def _fixed(value: Value) -> Value:
    return arrays.entrywise(numbers.concrete, value)


def _rounded(value: Number, way: str) -> Number:
    """A ball, moved outward to a simple rational."""
    if type(value) is not arb:
        return value
    return fmpq(getattr(roots.rounded(value * 8), way)(), 8)


def _generic_values(scope: Scope, sort: Sort, body: Term) -> list[Value]:
    """An equation holds everywhere if it holds for indeterminates; the rest can only be probed."""
    while body.op in ("every", "forall"):
        body = body.args[1]
    if body.op != "eq" or is_discrete(sort) or isinstance(sort, Function):
        return probes(scope, sort)
    return [scope.filled(sort, lambda i, j: Infinitesimal(8, 16).power() + fmpq(3, 7))]
