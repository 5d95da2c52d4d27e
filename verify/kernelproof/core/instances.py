"""Values for the free symbols of a claim.

A number is a rational and a matrix has rational entries. An inner-product space is ℝᵈ, and a set of
points is {0, ..., m − 1}; the symbol `extent(sort)` stands for d or m. Functions are tables or
polynomials. Any symbol may instead be given by a formula in the others, which is how an instance
can meet y = exp(x) exactly.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations_with_replacement
from typing import Any

from kernelproof.core.arrays import Value
from kernelproof.core.build import exp, log, sqrt
from kernelproof.core.sorts import INTEGERS, REAL, SCALARS, SIZE, Function, Point, Sort, Space
from kernelproof.core.terms import Term, make, subterms, symbol

Key = tuple[int, ...]
IRRATIONAL = frozenset({"exp", "log", "sqrt", "pi", "gamma", "erf", "sin", "cos", "tanh"})


@dataclass(frozen=True)
class Table:
    """A polynomial in the coordinates of the continuous arguments, for each choice of the others.

    A key lists the discrete arguments, then the coordinates that its monomial multiplies.
    """

    entries: dict[Key, Value] = field(default_factory=dict)  # what is missing is zero
    degree: int = 0
    horizon: int | None = None  # indices are clamped to lie between 0 and this
    supply: Callable[[Key], Value] | None = None  # while it is being sampled, makes what is missing

    def monomials(self, coordinates: int) -> Iterator[Key]:
        for degree in range(self.degree + 1 if coordinates else 1):
            yield from combinations_with_replacement(range(coordinates), degree)

    def with_entries(self, entries: dict[Key, Value]) -> "Table":
        return replace(self, entries=entries, supply=None)


@dataclass(frozen=True)
class Formula:
    body: Term
    parameters: tuple[Term, ...] = ()


Instance = dict[Term, Any]  # to a `Value`, a `Table` or a `Formula`


def extent(sort: Space | Point) -> Term:
    return symbol(rf"\dim {sort.name}" if isinstance(sort, Space) else f"|{sort.name}|", SIZE)


def is_discrete(sort: Sort) -> bool:
    return sort in INTEGERS or isinstance(sort, Point)


def solutions(equation: Term) -> Iterator[tuple[Term, Formula]]:
    """Each symbol that a quantified equation can be solved for, the plainest way first.

    With that formula as the symbol's value, the equation is true wherever both sides are defined.
    """
    bound = []
    while equation.op in ("forall", "every"):
        bound.append(equation.args[0])
        equation = equation.args[1]
    if equation.op != "eq":
        return
    # Any other equation about f at one point can be met exactly with a less special f.
    irrational = any(node.op in IRRATIONAL for node in subterms(equation))
    left, right = equation.args
    found = [*_isolated(left, right, 0), *_isolated(right, left, 0)]
    for _, unknown, body in sorted(found, key=lambda entry: entry[0]):
        name, *parameters = unknown.args or (unknown,)
        usable = {p for p in parameters if p in bound or (p.op == "symbol" and irrational)}
        general = len(usable) == len(parameters)
        closed = body.free.isdisjoint({name, *bound} - set(parameters)) and name not in bound
        fits = unknown.sort == body.sort or (unknown.sort is REAL and body.sort in SCALARS)
        if general and closed and fits and not isinstance(unknown.sort, Function):
            yield name, Formula(body, tuple(parameters))


def _isolated(side: Term, value: Term, depth: int) -> Iterator[tuple[int, Term, Term]]:
    undone: list[tuple[Term, Term]] = []
    match side.op, side.args:
        case "symbol" | "apply", _ if side.op == "symbol" or side.data is None:
            yield depth, side, value
        case "named", (body, *_):
            undone = [(body, value)]
        case "neg", (a,):
            undone = [(a, -value)]
        case "add", parts:
            for k, part in enumerate(parts):
                undone.append((part, make("add", value, *(-p for p in parts[:k] + parts[k + 1 :]))))
        case "mul", (a, b):
            undone = [(x, value / y) for x, y in ((a, b), (b, a)) if y.sort in SCALARS]
        case "div", (a, b):
            undone = [(a, value * b), *([(b, a / value)] if a.sort in SCALARS else [])]
        case "log", (a,):
            undone = [(a, exp(value))]
        case "exp", (a,):
            undone = [(a, log(value))]
        case "pow", (a, b) if a.sort is REAL and b.op == "number" and b.data == 2:
            undone = [(a, sqrt(value))]
    for part, rest in undone:
        yield from _isolated(part, rest, depth + 1)
