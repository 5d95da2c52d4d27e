"""Draws an instance that is meant to meet a claim's hypotheses. `Trial` has the last word.

Hypotheses that define a symbol become its formula. The rest are broken into single relations, and
imposed in the order that leaves the most freedom: first all that is linear (see `unknowns`), then
the sizes, the choices between cases, the matrices of a special form, and last what is nonlinear.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any, NamedTuple

from flint import arb, fmpq

from kernelproof.core import arrays, numbers
from kernelproof.core.arrays import Value
from kernelproof.core.build import zero_like
from kernelproof.core.instances import Formula, Instance, Key, Table, extent, is_discrete
from kernelproof.core.numbers import NOUGHT, UNIT, Number, NoValue, Truth
from kernelproof.core.scope import Scope, Settings, probes
from kernelproof.core.series import Infinitesimal, Series
from kernelproof.core.sorts import INTEGERS, REAL, SCALARS, SIZE, Function, Matrix, Point, Sort
from kernelproof.core.terms import ONE, Term, make, subterms
from kernelproof.core.trials import Trial, conjuncts
from kernelproof.search import structures, styles
from kernelproof.search.styles import Style
from kernelproof.search.unknowns import Affine, Infeasible, Premature, System, Unknown

OPPOSITES = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "le": "gt", "gt": "le"}
RETRIES = (styles.TINY, styles.SIGNS, styles.POSITIVE, styles.TINY, styles.EXTREME, styles.SIGNS)


class Goal(NamedTuple):
    statement: Term
    bindings: tuple[tuple[Term, Value], ...] = ()

    def about(self, statement: Term) -> "Goal":
        return Goal(statement, self.bindings)


class Sampler:
    """What all the draws for one claim share."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        nodes = list(subterms(make("and", trial.statement, *trial.hypotheses)))
        self.endless = any(map(_is_endless, nodes))
        constants = [fmpq(*node.data.as_integer_ratio()) for node in nodes if node.op == "number"]
        near = (c * times for c in constants[:8] if c not in (0, 1) for times in (1, -1, 2))
        self.landmarks = tuple(near)
        conditions = (part for condition in trial.conditions for part in conjuncts(condition))
        self.conditions = list(filter(_is_worth_imposing, conditions))

    def draw(self, attempt: int, steps: int, growth: int | None = None) -> "Draw":
        style = styles.style(attempt, self.landmarks)
        if growth is not None:
            style = replace(style, growth=growth)
        return Draw(self, Random(attempt), style, steps)


def _is_endless(node: Term) -> bool:
    if node.op == "every":
        return node.args[0].sort in INTEGERS
    return node.op in ("sum", "forall") and node.args[3].op == "infinity"


def _is_worth_imposing(condition: Term) -> bool:
    """The others nearly always hold, and it is cheaper to throw away a draw where they do not."""
    return not any(node.op in ("det", "exp", "every", "integral") for node in subterms(condition))


class Draw(dict[Term, Any]):
    """An instance that makes up each value when it is first asked for."""

    def __init__(self, sampler: Sampler, rng: Random, style: Style, steps: int) -> None:
        self.sampler, self.rng = sampler, rng
        self.system = System(rng, style)
        self.settings = Settings(self, steps)
        self.scope = Scope(self.settings)
        self.constraining = True
        self.frames: dict[int, Value] = {}

    def __missing__(self, name: Term) -> Any:
        urgency = self.rng.random() + (0.4 if _is_square(name.sort) else 0)
        if isinstance(name.sort, Function):
            self[name] = self._table(name.sort, urgency)
        elif name.sort is SIZE and name not in self.sampler.trial.symbols:  # an extent
            self[name] = fmpq(self.rng.randint(1, 2) + self.system.style.growth // 2 * 2)
        else:
            self[name] = self._value(name.sort, Unknown(urgency))
        return self[name]

    def _table(self, sort: Function, urgency: float) -> Table:
        continuous = [kind for kind in sort.parameters if not is_discrete(kind)]
        growth = self.system.style.growth
        most = 7 if continuous == [REAL] else 4 if continuous == [REAL, REAL] else 2
        degree = min(most, 1 + growth + self.rng.randint(0, growth + 1))
        horizon = growth + 2 if self.sampler.endless else None
        indices = len(sort.parameters) - len(continuous)

        def supply(key: Key) -> Value:
            last = horizon in key[:indices] and INTEGERS_ONLY.issuperset(sort.parameters)
            return self._value(sort.result, Unknown(0 if continuous else urgency, vanishing=last))

        return Table(
            {}, degree if continuous and not is_discrete(sort.result) else 0, horizon, supply
        )

    def _value(self, sort: Sort, unknown: Unknown) -> Value:
        if isinstance(sort, Point):
            return fmpq(self.rng.randrange(self.scope.integer(extent(sort))))
        if sort in INTEGERS:
            unknown = Unknown(unknown.urgency + 2 + (sort is SIZE), True, sort is SIZE)
        if not self.constraining and sort is not SIZE:
            return self.scope.filled(sort, lambda i, j: self.system.pick(unknown))
        value = self.scope.filled(sort, lambda i, j: self.system.new(unknown))
        if sort is SIZE:
            self.system.require("ge", value - UNIT)
        return value if self.constraining else value.concrete()

    def frozen(self) -> Instance:
        """A plain instance, with the values that have been made so far."""
        return {
            name: value.with_entries(dict(value.entries)) if isinstance(value, Table) else value
            for name, value in self.items()
        }

    def complete(self) -> None:
        """Raises `Infeasible`, `NoValue` or `Exhausted` if this draw leads nowhere."""
        trial = self.sampler.trial
        remaining = [given for given in trial.hypotheses if not self._define(given)]
        goals = [Goal(s) for s in (*_positive_sizes(trial.symbols), *remaining)]
        goals = self._linear([*goals, *map(Goal, self.sampler.conditions)])
        self.system.may_choose = True
        whole = [name for name in trial.symbols if name.sort in INTEGERS]
        for name in sorted(self.rng.sample(whole, len(whole)), key=lambda n: n.sort is not SIZE):
            if not isinstance(self[name], Formula):
                self[name] = numbers.concrete(self[name])
        self._forget()
        self._settle(self._linear(goals))
        self.constraining = False
        for name, value in list(self.items()):
            if isinstance(value, Table):
                value.entries.update({key: _fixed(entry) for key, entry in value.entries.items()})
            elif not isinstance(value, Formula):
                self[name] = _fixed(value)
        self._forget()

    def _forget(self) -> None:
        self.scope = Scope(self.settings)

    def _define(self, equation: Term) -> bool:
        """Makes the equation the formula of one of its symbols, or leaves it as a constraint."""
        options = self.sampler.trial.solutions[equation]
        if options and self.rng.random() < 0.4:
            if self.rng.random() < 0.5:
                return False
            options = self.rng.sample(options, len(options))
        for name, formula in options:
            if name not in self and not self._mentions(formula, name):
                self[name] = formula
                return True
        return False

    def _mentions(self, formula: Formula, name: Term) -> bool:
        used = formula.body.free - set(formula.parameters)
        return name in used or any(
            self._mentions(self[other], name) for other in used & self.keys()
        )

    def _scope_of(self, goal: Goal) -> Scope:
        scope = self.scope
        for variable, value in goal.bindings:
            scope = scope.bind(variable, value)
        return scope

    def _linear(self, goals: Iterable[Goal]) -> list[Goal]:
        """Imposes the goals that need no choice, and returns the others."""
        allowed, self.system.may_choose = self.system.may_choose, False
        left = []
        try:
            for goal in goals:
                try:
                    left += self._linear(self._impose(goal))
                except Premature:
                    left.append(goal)
        finally:
            self.system.may_choose = allowed
        return left

    def _settle(self, goals: list[Goal]) -> None:
        """Imposes all the goals, making choices."""
        while goals:
            stage = min(map(_stage, goals))
            later = [goal for goal in goals if _stage(goal) != stage]
            for goal in goals:
                if _stage(goal) == stage:
                    later += self._first_of(self._ways(goal))
            goals = self._linear(later)

    def _ways(self, goal: Goal) -> Iterator[Callable[[], list[Goal]]]:
        """Ways to meet a goal, or to come closer. Each returns what it leaves to be done."""
        if branches := _branches(goal.statement):
            for branch in self.rng.sample(branches, len(branches)):
                yield partial(self._linear, [goal.about(branch)])
            return
        if structures.is_special(goal.statement):
            if not self._linear([goal]):
                yield list
            scope = self._scope_of(goal)
            for pair in structures.candidates(goal.statement, scope, self.rng, self.frames):
                yield partial(self._equate, *pair)
        for values in (self.system.style.values, *self.rng.sample(RETRIES, 3)):
            yield partial(self._impose_with, values, goal)

    def _first_of(self, ways: Iterable[Callable[[], list[Goal]]]) -> list[Goal]:
        for way in ways:
            try:
                with self.system.tentatively():
                    return way()
            except (Infeasible, NoValue):
                self._forget()
        raise Infeasible

    def _impose_with(self, values: tuple[fmpq, ...], goal: Goal) -> list[Goal]:
        style = self.system.style
        self.system.style = replace(style, values=values)
        try:
            return self._linear(self._impose(goal))
        finally:
            self.system.style = style

    def _impose(self, goal: Goal) -> list[Goal]:
        """Turns a goal into constraints, or into simpler goals."""
        statement, scope = goal.statement, self._scope_of(goal)
        if branches := _branches(statement):
            return self._open_branches(goal, branches, scope)
        match statement.op, statement.args:
            case "and", parts:
                return [goal.about(part) for part in parts]
            case "named", (body, *_):
                return [goal.about(body)]
            case "not", (inner,) if (opposite := _negation(inner)).op != "not":
                return [goal.about(opposite)]
            case "iff", (a, b):
                return [goal.about(make("implies", *pair)) for pair in ((a, b), (b, a))]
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
                if self.system.may_choose:
                    value = _fixed(value)
                return _checked(arrays.definite(value, statement.op == "pd"))
            case _:
                return _checked(scope.value(statement))
        return [Goal(body, (*goal.bindings, (i, value))) for value in values]

    def _open_branches(self, goal: Goal, branches: list[Term], scope: Scope) -> list[Goal]:
        undecided = []
        for branch in branches:
            try:
                if scope.value(branch) > Truth.UNKNOWN:
                    return []
            except Premature:
                undecided.append(branch)
            except NoValue:
                continue
        if len(undecided) != 1:
            raise Premature if undecided else Infeasible
        return [goal.about(undecided[0])]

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


INTEGERS_ONLY = frozenset(INTEGERS)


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
    return fmpq(getattr((value.mid() * 8).mid().fmpq(), way)(), 8)


def _is_square(sort: Sort) -> bool:
    return isinstance(sort, Matrix) and ONE not in (sort.rows, sort.columns)


def _positive_sizes(symbols: list[Term]) -> Iterator[Term]:
    sorts = (s.sort.result if isinstance(s.sort, Function) else s.sort for s in symbols)
    sizes = [
        size for sort in sorts if isinstance(sort, Matrix) for size in (sort.rows, sort.columns)
    ]
    return (size >= 1 for size in dict.fromkeys(sizes) if size.free and size.sort is not SIZE)


def _generic_values(scope: Scope, sort: Sort, body: Term) -> list[Value]:
    """An equation holds everywhere if it holds for indeterminates; the rest can only be probed."""
    while body.op in ("every", "forall"):
        body = body.args[1]
    if body.op != "eq" or is_discrete(sort) or isinstance(sort, Function):
        return probes(scope, sort)
    return [scope.filled(sort, lambda i, j: Infinitesimal(8, 16).power() + fmpq(3, 7))]


def _negation(statement: Term) -> Term:
    match statement.op, statement.args:
        case "not", (inner,):
            return inner
        case (("and" | "or"), parts):
            return make("or" if statement.op == "and" else "and", *map(_negation, parts))
        case "implies", (premise, conclusion):
            return premise & _negation(conclusion)
        case op, sides if op in OPPOSITES:
            return make(OPPOSITES[op], *sides)
    return ~statement


def _branches(statement: Term) -> list[Term]:
    """The cases of a statement that is a choice between several, such as ab = 0."""
    match statement.op, statement.args:
        case "or", parts:
            return list(parts)
        case "implies", (premise, conclusion):
            return [_negation(premise), premise & conclusion]
        case "eq", (left, right) if left.op == "mul" and right is zero_like(left):
            factors = [factor for factor in left.args if factor.free]
            if len(factors) == 2:
                return [make("eq", factor, zero_like(factor)) for factor in factors]
        case "eq", (left, right) if left.op == "pow" and right is ONE and left.sort in SCALARS:
            if left.args[1].data == 2 and left.args[0].op in ("symbol", "apply", "entry"):
                return [make("eq", left.args[0], value) for value in (1, -1)]
    return []


def _stage(goal: Goal) -> int:
    statement = goal.statement
    if statement.op in ("forall", "every"):
        return 0
    if branches := _branches(statement):
        return 1 if sum(branch.size for branch in branches) <= 6 * len(branches) else 3
    if structures.is_special(statement):
        return 2
    return 4 if statement.op == "eq" else 6 if statement.op == "ne" else 5
