"""Draws an instance that is meant to meet a claim's hypotheses. `Trial` has the last word.

A hypothesis that defines a symbol becomes its formula, and the rest go to `constraints`. How well
that works depends on which symbols are fixed first and which are solved for. That plan is drawn at
random, and plans that have worked are used again.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from flint import fmpq

from kernelproof.core import arrays, numbers
from kernelproof.core.arrays import Value
from kernelproof.core.instances import Formula, Instance, Key, Table, extent, is_discrete
from kernelproof.core.numbers import UNIT
from kernelproof.core.scope import Settings
from kernelproof.core.sorts import INTEGERS, REAL, SCALARS, SIZE, Function, Matrix, Point, Sort
from kernelproof.core.terms import ONE, Term, make, subterms
from kernelproof.core.trials import Trial, conjuncts
from kernelproof.search import goals, roots, styles
from kernelproof.search.constraints import Solver
from kernelproof.search.goals import Goal
from kernelproof.search.styles import Style
from kernelproof.search.unknowns import System, Unknown


class Sampler:
    """What all the draws for one claim share."""

    def __init__(self, trial: Trial, seed: int) -> None:
        self.trial, self.seed = trial, seed
        nodes = list(subterms(make("and", trial.statement, *trial.hypotheses)))
        self.endless = any(map(_is_endless, nodes))
        assumed = subterms(make("and", *trial.hypotheses))
        self.probing = any(node.op == "every" or _is_endless(node) for node in assumed)
        self.sized = any(s.sort not in SCALARS for s in trial.symbols)
        constants = [fmpq(*node.data.as_integer_ratio()) for node in nodes if node.op == "number"]
        near = (c * times for c in constants[:8] if c not in (0, 1) for times in (1, -1, 2))
        self.landmarks = tuple(near)
        conditions = (part for condition in trial.conditions for part in conjuncts(condition))
        worthwhile = filter(goals.is_worth_imposing, dict.fromkeys(conditions))
        self.conditions = [*_positive_sizes(trial.symbols), *worthwhile]
        self.good_plans: list[int] = []

    def draw(self, attempt: int, steps: int, growth: int | None = None) -> "Draw":
        serial = (self.seed << 32) + attempt
        rng, style = Random(2 * serial), styles.style(attempt, self.landmarks)
        if growth is None and attempt >= 40 and attempt % 20 == 0:
            growth = 7 if self.sized else attempt // 4  # n! ≤ 3ⁿ holds up to n = 6
        if growth is not None:
            style = replace(style, growth=growth)
        plan = rng.choice(self.good_plans) if self.good_plans and rng.random() < 0.7 else serial
        return Draw(self, System(rng, style), plan, steps)


def _is_endless(node: Term) -> bool:
    if node.op == "every":
        return node.args[0].sort in INTEGERS
    return node.op in ("sum", "forall") and node.args[3].op == "infinity"


def _positive_sizes(symbols: list[Term]) -> Iterator[Term]:
    sorts = (s.sort.result if isinstance(s.sort, Function) else s.sort for s in symbols)
    sizes = [n for sort in sorts if isinstance(sort, Matrix) for n in (sort.rows, sort.columns)]
    return (size >= 1 for size in dict.fromkeys(sizes) if size.free and size.sort is not SIZE)


class Draw(dict[Term, Any]):
    """An instance that makes up each value when it is first asked for."""

    def __init__(self, sampler: Sampler, system: System, plan: int, steps: int) -> None:
        self.sampler, self.system, self.plan = sampler, system, plan
        self.rng, self.planner = system.rng, Random(2 * plan + 1)
        self.urgencies = {
            name: self.planner.random() + 0.4 * _is_matrix(name.sort)
            for name in sampler.trial.symbols
        }
        self.settings = Settings(self, steps)
        self.solver = Solver(system, self.settings, cases_first=self.planner.random() < 0.5)
        self.constraining = True

    @property
    def style(self) -> Style:
        return self.system.style

    def __missing__(self, name: Term) -> Any:
        if name not in self.urgencies:  # the extent of a space or a set
            self[name] = fmpq(self.rng.randint(1, 2) + min(self.style.growth, 2))
        elif isinstance(name.sort, Function):
            self[name] = self._table(name.sort, self.urgencies[name])
        else:
            self[name] = self._value(name.sort, Unknown(self.urgencies[name]))
        return self[name]

    def _table(self, sort: Function, urgency: float) -> Table:
        continuous = [kind for kind in sort.parameters if not is_discrete(kind)]
        growth = self.style.growth
        most = 7 if continuous == [REAL] else 4 if continuous == [REAL, REAL] else 2
        degree = min(most, 1 + growth + self.rng.randint(0, growth + 1))
        horizon = growth + 2 if self.sampler.endless else None
        indices = sum(kind in INTEGERS for kind in sort.parameters)

        def supply(key: Key) -> Value:
            unknown = Unknown(0 if continuous else urgency, vanishing=horizon in key[:indices])
            return self._value(sort.result, unknown)

        varies = continuous and not is_discrete(sort.result)
        return Table({}, degree if varies else 0, horizon, supply)

    def _value(self, sort: Sort, unknown: Unknown) -> Value:
        scope, system = self.solver.scope, self.system
        if isinstance(sort, Point):
            return fmpq(self.rng.randrange(scope.integer(extent(sort))))
        if sort in INTEGERS:
            unknown = Unknown(unknown.urgency + 2 + (sort is SIZE), whole=True, size=sort is SIZE)
        if not self.constraining and sort is not SIZE:
            return scope.filled(sort, lambda i, j: system.pick(unknown))
        value = scope.filled(sort, lambda i, j: system.new(unknown))
        if sort is SIZE:
            system.require("ge", value - UNIT)
        return value if self.constraining else value.concrete()

    def frozen(self) -> Instance:
        """A plain instance, with the values that have been made so far."""
        return {
            name: value.with_entries(dict(value.entries)) if isinstance(value, Table) else value
            for name, value in self.items()
        }

    def complete(self, aim: Term | None, roughly: bool) -> None:
        """Raises `Infeasible`, `NoValue` or `Exhausted` if this draw leads nowhere."""
        trial, solver = self.sampler.trial, self.solver
        solver.roughly = roughly
        wanted = [given for given in trial.hypotheses if not self._define(given)]
        wanted += [*self.sampler.conditions, *([] if aim is None else [aim])]
        remaining = solver.linear(Goal(goals.without_inverse(one)) for one in wanted)
        self.system.may_choose = True
        whole = [name for name in trial.symbols if name.sort in INTEGERS]
        for name in sorted(self.rng.sample(whole, len(whole)), key=lambda n: n.sort is not SIZE):
            if not isinstance(self[name], Formula):
                self[name] = numbers.concrete(self[name])
        solver.forget()
        solver.settle(remaining)
        self.constraining = False
        self._change(partial(arrays.entrywise, numbers.concrete))
        if self.system.inexact:
            self._change(partial(arrays.entrywise, roots.blurred))
        solver.forget()

    def _change(self, change: "partial[Value]") -> None:
        for name, value in list(self.items()):
            if isinstance(value, Table):
                value.entries.update({key: change(entry) for key, entry in value.entries.items()})
            elif not isinstance(value, Formula):
                self[name] = change(value)

    def _define(self, equation: Term) -> bool:
        """Makes the equation the formula of one of its symbols, or leaves it as a constraint."""
        options = self.sampler.trial.solutions[equation]
        if options and self.planner.random() < 0.4:
            if self.planner.random() < 0.5:
                return False
            options = self.planner.sample(options, len(options))
        for name, formula in options:
            if name not in self and not self._mentions(formula, name):
                self[name] = formula
                return True
        return False

    def _mentions(self, formula: Formula, name: Term) -> bool:
        used = formula.body.free - set(formula.parameters)
        return name in used or any(self._mentions(self[one], name) for one in used & self.keys())


def _is_matrix(sort: Sort) -> bool:
    return isinstance(sort, Matrix) and ONE not in (sort.rows, sort.columns)
