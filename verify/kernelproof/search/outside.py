"""The two outside tools that a proof may rest on. Each is imported only when it is asked."""

from collections.abc import Iterator

from kernelproof.core.algebra.signs import finite
from kernelproof.core.build import eq, integral
from kernelproof.core.certificates import BadCertificate, Goal, knowing
from kernelproof.core.sorts import BOOL, REAL, SCALARS, Function, Matrix
from kernelproof.core.terms import Term, subterms
from kernelproof.search.tactics import Plan, Step, closed, opened, residue

LARGEST_FOR_SYMPY = 80


def z3_rule(goal: Goal) -> list[Goal]:
    from kernelproof.search.arithmetic import follows

    if not follows(goal):
        raise BadCertificate("z3 does not confirm the goal")
    return []


def sympy_rule(goal: Goal, node: Term) -> list[Goal]:
    from kernelproof.search.closed_forms import closed_form

    value = closed_form(goal.context, node)
    if value is None:
        raise BadCertificate("SymPy finds no closed form")
    return [knowing(goal, eq(node, value))]


def arithmetic(goal: Goal) -> Iterator[Plan]:
    """Without inequalities or alternatives, z3 can add nothing to the normal forms."""
    context, statement = goal
    scalar = all(side.sort in (*SCALARS, BOOL) for side in statement.args)
    if scalar and (statement.op != "eq" or context.bounds or context.waiting or context.rules):
        yield [Step("z3")]


def _explicit(root: Term, *ops: str) -> list[Term]:
    """The subterms that hold no unknown function or matrix."""
    return [
        node
        for node in closed(root, *ops)
        if node.sort is REAL
        and node.size <= LARGEST_FOR_SYMPY
        and not any(isinstance(part.sort, Function | Matrix) for part in subterms(node))
    ]


def antiderivatives(goal: Goal) -> Iterator[Plan]:
    for nodes in _unevaluated(goal, "integral"):
        from kernelproof.search.closed_forms import antiderivative

        areas = [integral(*opened(node)) for node in nodes if finite(node)]
        found = [(area, antiderivative(goal.context, area)) for area in areas]
        yield [
            Step("antiderivative", (area, primitive))
            for area, primitive in found
            if primitive is not None
        ]


def closed_forms(goal: Goal) -> Iterator[Plan]:
    for nodes in _unevaluated(goal, "integral", "sum", "product", "limit"):
        yield [Step("sympy", (node,)) for node in nodes]


def _unevaluated(goal: Goal, *ops: str) -> Iterator[list[Term]]:
    """As written first: the parts of a convergent integral need not converge."""
    for root in (goal.statement, residue(goal)):
        if nodes := [n for n in _explicit(root, *ops) if closed(goal.context.canonical(n), *ops)]:
            yield nodes
