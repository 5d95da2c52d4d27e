"""The facts in force, and the normal form of a term under them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import reduce, wraps
from itertools import count
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from kernelproof.core.algebra.polynomials import (
    Monomial,
    Poly,
    as_term,
    combine,
    constant,
    merge,
    power_of,
    single,
)
from kernelproof.core.build import INFINITY
from kernelproof.core.sorts import BOOL, INT, INTEGERS, SCALARS, SIZE, Function, Sort
from kernelproof.core.terms import ONE, Term, rebuild, substitute, symbol

P = ParamSpec("P")
R = TypeVar("R")
GENERIC = "#"  # begins the names of the variables that stand for any member of a range
MOST_UNROLLED = 64
_UNKNOWN: Any = object()


class Exhausted(Exception):
    """The step budget ran out."""


@dataclass
class Budget:
    steps: int

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise Exhausted


class Clause(NamedTuple):
    """For all values of `variables` that meet `guards`, `body` holds."""

    variables: tuple[Term, ...]
    guards: tuple[Term, ...]
    body: Term


class Rule(NamedTuple):
    """An oriented equation, whose left side is the sum of `pattern` over `summed`, if any."""

    clause: Clause
    left: Monomial
    summed: tuple[Term, ...]
    pattern: Term


class Bound(NamedTuple):
    """`poly` has one of the signs in the mask `signs`."""

    poly: Poly
    signs: int


# Filled by the modules that know each operator, which all need a context in turn.
OPERATORS: dict[str, Callable[..., Poly]] = {}
SIMPLIFIERS: list[Callable[[Context, Monomial], Poly | None]] = []


def normalises(*ops: str) -> Callable[[Callable[P, Poly]], Callable[P, Poly]]:
    """Register a function of the context, the term and the term's arguments."""

    def register(function: Callable[P, Poly]) -> Callable[P, Poly]:
        OPERATORS.update(dict.fromkeys(ops, function))
        return function

    return register


def remembered(
    function: Callable[Concatenate[Context, P], R], meanwhile: object = _UNKNOWN
) -> Callable[Concatenate[Context, P], R]:
    """Keep the results of a function of hashable arguments until the facts change.

    A question that comes up again while it is being answered gets the answer `meanwhile`.
    """

    @wraps(function)
    def cached(context: Context, /, *args: P.args, **kwargs: P.kwargs) -> R:
        key, memory = (function, *args), context.memory
        result: R = memory.get(key, _UNKNOWN)
        if result is _UNKNOWN:
            memory[key] = meanwhile
            result = memory[key] = function(context, *args, **kwargs)
        return result

    return cached


class Context:
    """Immutable but for its memory: `replace` gives a context with other facts."""

    facts: tuple[Term, ...] = ()  # as they were stated; the rest is derived from them
    rules: tuple[Rule, ...] = ()
    retired: frozenset[Monomial] = frozenset()  # left sides of rules that had to be redone
    bounds: tuple[Bound, ...] = ()
    universals: tuple[Clause, ...] = ()  # quantified facts other than equations
    definite: tuple[Clause, ...] = ()  # statements that a matrix is positive (semi)definite
    waiting: tuple[Clause, ...] = ()  # disjunctions, and facts whose guards are undecided
    modes: frozenset[str] = frozenset()  # "entries" and "ranges": costlier, finer normal forms
    contradictory = False
    # The facts about integers alone. They seldom change, so what it remembers of ranges lasts.
    indices: Context | None = None

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.ranges: dict[Term, tuple[Term, ...]] = {}  # what each generic variable means
        self.memory: dict[Hashable, Any] = {}

    @staticmethod
    def empty(budget: Budget) -> Context:
        context = Context(budget)
        return context.replace(indices=context)

    def replace(self, **changes: object) -> Context:
        self.budget.spend(10)
        other = copy.copy(self)
        other.__dict__.update(changes, memory={})
        return other

    @remembered
    def normal(self, node: Term) -> Poly:
        self.budget.spend()
        if node.fault:
            raise Exhausted(node.fault)
        if node.op in OPERATORS:
            return OPERATORS[node.op](self, node, *node.args)
        return self.opaque(node)

    def canonical(self, node: Term) -> Term:
        """The normal form as a term."""
        if isinstance(node.sort, Function) or node.sort is BOOL:
            return node
        result = as_term(self.normal(node), node)
        return node if node.sort in INTEGERS and result.sort not in INTEGERS else result

    def opaque(self, node: Term) -> Poly:
        """An operator about which nothing is known, applied to normal forms."""
        if not node.args:
            return self.atom(node)
        return self.atom(rebuild(node.op, tuple(map(self.canonical, node.args)), node.data))

    def atom(self, node: Term) -> Poly:
        return self.settled(power_of(node) if node.sort in SCALARS else Monomial(word=(node,)))

    @remembered
    def settled(self, monomial: Monomial) -> Poly:
        """The normal form of a product of normal atoms and letters."""
        self.budget.spend()
        for simplify in SIMPLIFIERS:
            if (result := simplify(self, monomial)) is not None:
                return result
        return single(monomial)

    def times(self, *polys: Poly) -> Poly:
        def pair(left: Poly, right: Poly) -> Poly:
            self.budget.spend(len(left) * len(right))
            return combine(
                (a * b, self.settled(merge(m, n)))
                for m, a in left.items()
                for n, b in right.items()
            )

        return reduce(pair, polys) if polys else constant(1)

    def generic(self, sort: Sort, ends: tuple[Term, ...], avoid: Iterable[Term]) -> Term:
        """A variable known only to lie between `ends`: inclusive for integers, strict for reals.

        Its name carries its range, so a normal form does not depend on the enclosing binders.
        """
        sort = INT if sort in INTEGERS else sort
        taken = self._with_their_ranges(frozenset(avoid)) | self.symbols()
        names = (symbol(f"{GENERIC}{k}{list(ends)}", sort) for k in count())
        return next(v for v in names if v not in taken and self.ranges.setdefault(v, ends) == ends)

    def opened(self, binder: Term, avoid: Iterable[Term] = ()) -> tuple[Term, Term]:
        """A generic variable for a binder over integers or a whole sort, and the body at it."""
        variable, body, *ends = binder.args
        whole = [ONE, INFINITY] if variable.sort is SIZE else []
        ends = [self.canonical(end) for end in ends] or whole
        generic = self.generic(variable.sort, tuple(ends), binder.free.union(avoid))
        return generic, substitute(body, {variable: generic})

    @remembered
    def symbols(self) -> frozenset[Term]:
        """Symbols that the facts speak of. A generic variable among them is generic no more."""
        return self._with_their_ranges(frozenset[Term]().union(*(f.free for f in self.facts)))

    def _with_their_ranges(self, symbols: frozenset[Term]) -> frozenset[Term]:
        ends = [end for variable in symbols for end in self.ranges.get(variable, ())]
        return symbols.union(*(self._with_their_ranges(end.free) for end in ends))
