"""Tactics for integrals of unknown functions, and for arguments that move along a variable."""

from collections.abc import Iterator
from itertools import product

from kernelproof.core.algebra import Context, truth
from kernelproof.core.algebra.logic import pushed
from kernelproof.core.algebra.polynomials import affine, as_term
from kernelproof.core.algebra.signs import finite
from kernelproof.core.build import derivative, integral
from kernelproof.core.certificates import Goal
from kernelproof.core.sorts import INTEGERS, REAL
from kernelproof.core.terms import ONE, ZERO, Term, fresh, ordered, rebuild, substitute, subterms
from kernelproof.search.tactics import Plan, Step, closed, gap, opened, plausible, residue

MOST_PRIMITIVES = 8
TRANSCENDENTAL = ("exp", "log", "sin", "cos", "arctan", "erf")


def _areas(goal: Goal) -> list[tuple[Term, Term, Term, Term]]:
    found = closed(residue(goal), "integral")
    return [opened(node) for node in found if node.sort is REAL and finite(node)]


def by_parts(goal: Goal) -> Iterator[Plan]:
    """Differentiate each integrand with one derivative taken off. That relates the integrals."""
    steps = [
        Step("antiderivative", (integral(x, lo, hi, derivative(primitive, x)), primitive))
        for x, lo, hi, body in _areas(goal)
        for primitive in _lowered(body, x)
    ]
    if steps:
        yield list(dict.fromkeys(steps))[:MOST_PRIMITIVES]


def _lowered(node: Term, x: Term) -> Iterator[Term]:
    if node.op == "apply" and node.args[1:] == (x,) and node.data:
        yield rebuild("apply", node.args, (node.data[0] - 1,) if node.data[0] > 1 else None)
    elif node.op == "pow" and node.args[1].op == "number" and node.args[1].data >= 2:
        base, times = node.args
        yield from (lower * base ** (times.data - 1) for lower in _lowered(base, x))
    elif node.op == "mul":
        for this, other in (node.args, node.args[::-1]):
            yield from (lower * other for lower in _lowered(this, x))


def change_variables(goal: Goal) -> Iterator[Plan]:
    for x, lo, hi, body in _areas(goal):
        for slope, shift in _moved_arguments(goal.context, body, x):
            yield [Step("linear_substitution", (x, lo, hi, body, slope, shift), final=True)]
        for inner in closed(body, "integral")[-1:]:
            y, first, last, inside = opened(inner)
            new = fresh(y, body.free | {x} | lo.free | hi.free)
            whole = _without(body, inner) * substitute(inside, {y: new})
            yield [Step("fubini", (x, lo, hi, new, first, last, whole), final=True)]


def _without(node: Term, factor: Term) -> Term:
    if node.op == "mul":
        return _without(node.args[0], factor) * _without(node.args[1], factor)
    return ONE if node is factor else node


def _moved_arguments(context: Context, body: Term, x: Term) -> Iterator[tuple[Term, Term]]:
    """The slope and shift of each argument of an unknown function that is a line in x."""
    arguments = {arg for use in closed(body, "apply") for arg in use.args[1:] if arg is not x}
    for argument in ordered(a for a in arguments if a.sort is REAL and x in a.free):
        if line := affine(context.normal(argument), x):
            yield as_term(line[0]), as_term(line[1])


def slopes(goal: Goal) -> Iterator[Plan]:
    """Start from a point at which an inequality is an equation."""
    difference = gap(goal)
    if difference is None or pushed(goal.statement).op not in ("le", "ge"):
        return
    curved = closed(residue(goal), *TRANSCENDENTAL)
    variables = ordered({x for node in curved for x in node.free if x.sort is REAL})
    for x, start in product(variables, (ZERO, ONE, *variables)):
        if x is not start and not goal.context.normal(substitute(difference, {x: start})):
            step = Step("slope", (x, start), plain=True)
            if plausible(goal, step):
                yield [step]


def induction(goal: Goal) -> Iterator[Plan]:
    """On a number of terms, an exponent, or a place in a sequence that a recurrence defines."""
    recurrent = any(
        use.op == "apply" and any(arg.op == "add" for arg in use.args[1:])
        for fact in goal.context.facts
        if fact.op in ("forall", "every")
        for use in subterms(fact)
    )
    places = [node.args[3] for node in closed(goal.statement, "sum", "product")]
    places += [node.args[1] for node in closed(goal.statement, "pow")]
    places += [node.args[-1] for node in closed(goal.statement, "apply") if recurrent]
    counts = {n for place in places if finite(place) for n in place.free if n.sort in INTEGERS}
    for n in ordered(counts)[:2] if gap(goal) is not None else ():
        from_zero = truth(goal.context, substitute(goal.statement, {n: ZERO}))
        yield [Step("ranges"), Step("induction", (n, ZERO if from_zero else ONE))]
