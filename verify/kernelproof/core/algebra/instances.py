"""The values at which a quantified fact is worth using."""

from collections.abc import Iterable, Iterator
from itertools import islice, product

from kernelproof.core.algebra.context import Clause, Context, remembered
from kernelproof.core.sorts import INTEGERS, REAL, SCALARS
from kernelproof.core.terms import BINDERS, Term, ordered, substitute

MOST_INSTANCES = 200


def assignments(
    context: Context, clause: Clause, shown: Term, near: Iterable[Term]
) -> Iterator[dict[Term, Term]]:
    """Give each variable the arguments that fill, in `near`, a place that it fills in `shown`."""
    found = frozenset[tuple[Term | str, Term]]().union(*(_arguments(context, t) for t in near))
    own = _arguments(context, shown)
    choices = []
    for variable in clause.variables:
        values = set()
        for head, pattern in own:
            if variable in pattern.free:
                fitting = (v for other, v in found if other == head and _fits(v, variable))
                values |= {_solved(context, pattern, variable, v) for v in fitting}
        unused = not any(variable in pattern.free for _, pattern in own)
        ends = [e for e in context.ranges.get(variable, ()) if e.free.isdisjoint(clause.variables)]
        choices.append(ordered(values) or ends[:unused])
    for chosen in islice(product(*choices), MOST_INSTANCES):
        context.budget.spend()
        yield dict(zip(clause.variables, chosen, strict=True))


def _solved(context: Context, pattern: Term, variable: Term, target: Term) -> Term:
    """For the pattern i + 1 and the target k, that is k − 1."""
    if pattern.op == "add" and variable in pattern.args and variable.sort in INTEGERS:
        offset = substitute(pattern, {variable: 0 * target})
        if offset.free <= target.free:
            return context.canonical(target - offset)
    return target


def _fits(candidate: Term, variable: Term) -> bool:
    if variable.sort in SCALARS:
        return candidate.sort in (SCALARS if variable.sort is REAL else INTEGERS)
    return candidate.sort == variable.sort


@remembered
def _arguments(context: Context, node: Term) -> frozenset[tuple[Term | str, Term]]:
    """Each argument of a function or index of a matrix, with the function or matrix."""
    found = set[tuple[Term | str, Term]]().union(*(_arguments(context, a) for a in node.args))
    if node.op == "apply":
        found |= {(node.args[0], arg) for arg in node.args[1:]}
    elif node.op == "entry":
        found |= {
            (head, index)
            for head in node.args[0].free
            if head.sort not in INTEGERS
            for index in node.args[1:]
        }
    elif node.op in ("inner", "log", "exp", "matmul"):
        found |= {(node.op, arg) for arg in node.args}
    bound = node.args[: BINDERS.get(node.op, 0)]
    return frozenset(pair for pair in found if pair[1].free.isdisjoint(bound))
