"""The two outside tools that a proof may rest on. Each is imported only when it is asked."""

from collections.abc import Iterator

from kernelproof.core.algebra.context import GENERIC
from kernelproof.core.algebra.signs import finite
from kernelproof.core.build import eq, integral
from kernelproof.core.certificates import BadCertificate, Goal, knowing
from kernelproof.core.sorts import BOOL, REAL, SCALARS, Function, Matrix
from kernelproof.core.terms import BINDERS, Term, rebuild, subterms, symbol
from kernelproof.search.tactics import Plan, Step, closed, opened, residue

LARGEST_FOR_SYMPY = 80


def z3_rule(goal: Goal) -> list[Goal]:
    from kernelproof.search.arithmetic import follows

    if not follows(goal):
        raise BadCertificate("z3 does not confirm the goal")
    return []


def sympy_rule(goal: Goal, node: Term) -> list[Goal]:
    from kernelproof.search.closed_forms import closed_form

    value = closed_form(goal.context, *veiled(node))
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
    """The subterms in which no unknown function or matrix varies."""
    return [
        node
        for node in closed(root, *ops)
        if node.sort is REAL
        and node.size <= LARGEST_FOR_SYMPY
        and not any(isinstance(part.sort, Function | Matrix) for part in subterms(veiled(node)[0]))
    ]


def veiled(root: Term) -> tuple[Term, dict[Term, Term]]:
    """With a real symbol for each constant such as xᵀy or f(0), and what those stand for."""
    bound = {part.args[0] for part in subterms(root) if part.op in BINDERS}
    names = {
        node: symbol(f"{GENERIC}c{place}")
        for place, node in enumerate(closed(root, "matmul", "inner", "norm", "apply", "entry"))
        if node.sort is REAL and node.free.isdisjoint(bound)
    }

    def visit(node: Term) -> Term:
        if node in names or not node.args:
            return names.get(node, node)
        return rebuild(node.op, tuple(map(visit, node.args)), node.data)

    return visit(root), {name: node for node, name in names.items()}


def antiderivatives(goal: Goal) -> Iterator[Plan]:
    for nodes in _unevaluated(goal, "integral"):
        from kernelproof.search.closed_forms import antiderivative

        areas = [integral(*opened(node)) for node in nodes if finite(node) and not veiled(node)[1]]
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
