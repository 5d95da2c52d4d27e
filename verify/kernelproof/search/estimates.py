"""Tactics for inequalities: cite the squares and the standard bounds that the goal mentions."""

from collections.abc import Iterator
from itertools import combinations, permutations

from kernelproof.core.algebra import Context
from kernelproof.core.algebra.evident import chain, of_term
from kernelproof.core.algebra.logic import pushed
from kernelproof.core.algebra.polynomials import word_term
from kernelproof.core.algebra.signs import AT_LEAST_0, known, within
from kernelproof.core.certificates import Goal
from kernelproof.core.sorts import INT, SCALARS
from kernelproof.core.terms import ONE, Term, fresh, shape, symbol
from kernelproof.search.tactics import Plan, Step, closed, opened, residue

MOST_CITED = 16


def _ordering(goal: Goal) -> bool:
    return pushed(goal.statement).op in ("lt", "le", "gt", "ge", "ne")


def squares(goal: Goal) -> Iterator[Plan]:
    """Keep what expanding loses: that a square, a norm or a sum of squares is not negative."""
    context = goal.context
    nodes = [
        node
        for part in (goal.statement, *context.facts)
        for node in closed(
            part, "pow", "mul", "div", "norm", "sum", "integral", "matmul", "inner", "trace"
        )
        if node.sort in SCALARS
    ]
    hidden = [
        node
        for node in dict.fromkeys(nodes if _ordering(goal) else ())
        if within(of_term(context, node), AT_LEAST_0)
        and not known(context, context.normal(node), AT_LEAST_0)
    ]
    if hidden:
        yield [Step("have", (node >= 0,), plain=True) for node in hidden[:MOST_CITED]]


def squared(goal: Goal) -> Iterator[Plan]:
    statement = pushed(goal.statement)
    if statement.op in ("le", "ge"):
        small, large = statement.args if statement.op == "le" else statement.args[::-1]
        poly = goal.context.normal(large - small)
        if any(k % 1 and atom.op != "exp" for monomial in poly for atom, k in monomial.factors):
            enough = (large >= 0) & (small**2 <= large**2)
            yield [Step("have", (enough,)), Step("roots", (small, large), final=True)]


def one_bound(goal: Goal) -> Iterator[Plan]:
    for steps in _citations(goal):
        yield from ([step] for step in steps)


def all_bounds(goal: Goal) -> Iterator[Plan]:
    for steps in _citations(goal):
        yield [*steps, Step("z3", final=True)]


def _citations(goal: Goal) -> Iterator[list[Step]]:
    for cite in (_tangents, _products, _sums) if _ordering(goal) else ():
        if steps := list(dict.fromkeys(cite(goal.context, goal.statement, residue(goal)))):
            yield steps[:MOST_CITED]


def _tangents(context: Context, written: Term, normal: Term) -> Iterator[Step]:
    def arguments(op: str) -> list[Term]:
        nodes = closed(written, op) + closed(normal, op) if closed(normal, op) else []
        return list(dict.fromkeys(context.canonical(node.args[0]) for node in nodes))

    powers, logarithms = arguments("exp"), arguments("log")
    yield from (Step("log_tangent", (x,), final=True) for x in logarithms)
    yield from (Step("exp_tangent", (s * x,), final=True) for x in powers for s in (1, -1))
    yield from (Step("log_tangent", (a / b,), final=True) for a, b in combinations(logarithms, 2))
    yield from (Step("exp_tangent", (a - b,), final=True) for a, b in permutations(powers, 2))
    yield from (Step("circle", (x,), final=True) for x in arguments("sin") + arguments("cos"))


def _products(context: Context, written: Term, normal: Term) -> Iterator[Step]:
    pairs = [tuple(n.args) for t in (written, normal) for n in closed(t, "inner")]
    for node in (n for t in (written, normal) for n in closed(t, "matmul") if n.sort in SCALARS):
        word = tuple(chain(node))
        pairs += [(word_term(word[:k]).T, word_term(word[k:])) for k in range(1, len(word))]
    lengths = [n.args[0] for n in closed(written, "norm") if n.data is None]
    pairs = [*((u, v) for u, v in combinations(lengths, 2) if u.sort == v.sort), *pairs]
    for u, v in pairs:
        if context.normal(u) != context.normal(v):
            yield Step("cauchy_schwarz", (u, v), final=True)


def _sums(context: Context, written: Term, normal: Term) -> Iterator[Step]:
    ranged = [opened(n) for n in closed(written, "sum", "maximum")]
    for node in closed(written, "norm"):
        if node.data in ("1", "inf"):
            i, (rows, columns) = fresh(symbol("i", INT), node.free), shape(node.args[0])
            ranged.append((i, ONE, rows if columns is ONE else columns, abs(node.args[0][i])))
    convex = any(closed(node, "sum") for node in closed(written, "exp", "log"))
    degrees = (
        sum(max(k, -k) for atom, k in m.factors if atom.op in ("sum", "maximum", "add"))
        for m in context.normal(normal)
    )
    nonlinear = any(degree not in (0, 1) for degree in degrees)
    for i, lo, hi, body in (parts for parts in ranged if parts[3].sort in SCALARS):
        halves = list(permutations(body.args)) if body.op == "mul" else []
        for weight, point in [*halves, (1 / (hi - lo + 1), body)] if convex else ():
            yield Step("jensen", (i, lo, hi, weight, point), final=True)
        for a, b in [*halves[:1], (body, ONE)] if nonlinear else ():
            yield Step("cauchy_schwarz_for_sums", (i, lo, hi, ONE, a, b), final=True)
        for weight, point in halves if nonlinear else ():
            yield Step("cauchy_schwarz_for_sums", (i, lo, hi, weight, point, ONE), final=True)
        if nonlinear or closed(normal, "maximum"):
            yield Step("largest_term", (i, lo, hi, body), final=True)
        if closed(normal, "apply", "entry"):
            yield Step("one_term", (i, lo, hi, body), final=True)
