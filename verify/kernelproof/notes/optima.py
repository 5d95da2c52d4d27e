"""Equations between maxima, minimisers and the like, reduced to equations between objectives."""

from collections.abc import Iterator

from kernelproof.notes.names import bound_by, free_names, keys_of, name_of
from kernelproof.notes.nodes import (
    factors,
    grouped,
    node,
    number,
    relation,
    row,
    unwrapped,
)
from kernelproof.notes.prose import of_set
from kernelproof.notes.syntax import EMPTY, Kind, Node

Sides = tuple[Node, Node]
_SOLVERS = ("argmin", "argmax")


def reductions(left: Node, right: Node) -> Iterator[tuple[Sides, str]]:
    """Equations, each of which implies left = right."""
    if inner := _inside(left, right):
        yield inner, "the two sides differ only in these parts"
    if left.text in _SOLVERS and right.text in _SOLVERS and left.children[0] == right.children[0]:
        variables = {x.letter.text for v in bound_by(left) for x in free_names(v)}
        one, other = (_essence(side.children[2], variables) for side in (left, right))
        if left.text != right.text:
            other = grouped(node(Kind.NEG, other))
        reason = "the objectives differ only by a constant and a positive factor"
        pairs = [(one, other), *_rescaled(one, other)]
        if _has_log(one) != _has_log(other) and left.text == right.text:
            pairs.append((one, _log(other)) if _has_log(one) else (_log(one), other))
        yield from ((pair, reason) for pair in pairs if variables and pair != inner)


def attained(left: Node, right: Node) -> tuple[Node, Node] | None:
    """For argmin J = s, the inequality J ≥ J(s) and its variable, if that is unconstrained."""
    solver, point = (left, right) if left.text in _SOLVERS else (right, left)
    if solver.text not in _SOLVERS or any(x.text in _SOLVERS for x in point.walk()):
        return None
    below, _, objective = solver.children
    variable, *space = below.children[::2] if below.kind is Kind.CHAIN else (below,)
    sets = [of_set(x) for x in space if x.kind is not Kind.GROUP and below.children[1].text == "in"]
    whole = [x for x in sets if x.sort and x.traits == {"declared"} and not x.doubt]
    free = len(whole) == len(space)
    if not free or not name_of(variable) or keys_of(variable) & keys_of(point) or name_of(point):
        return None
    there = node(Kind.AT, grouped(objective), relation(variable, "=", point), EMPTY)
    return relation(objective, ">=" if solver.text == "argmin" else "<=", there), variable


def _inside(left: Node, right: Node) -> Sides | None:
    """The smallest parts that hold all the difference, if they lie under a maximum or the like."""
    found, opaque = None, False
    while (left.kind, left.text, len(left.children)) == (
        right.kind,
        right.text,
        len(right.children),
    ):
        pairs = [(a, b) for a, b in zip(left.children, right.children, strict=True) if a != b]
        opaque = (
            left.kind is Kind.OPERATOR and bool(bound_by(left)) and left.text not in ("sum", "prod")
        )
        if len(pairs) != 1 or name_of(left) or (opaque and left.children[:2] != right.children[:2]):
            break
        left, right = pairs[0]
        found = (left, right) if opaque else found
    return found


def _varies(tree: Node, variables: set[str]) -> bool:
    """Any name with a variable's letter may depend on it, unless it is an estimate."""
    return any(x.letter.text in variables and not x.estimate for x in free_names(tree)) or any(
        part.text in variables for x in free_names(tree) for y in x.labels for part in y.walk()
    )


def _essence(objective: Node, variables: set[str]) -> Node:
    """Without the terms in which no variable is written."""
    objective = unwrapped(objective)
    terms = objective.children if objective.kind is Kind.ADD else (objective,)
    kept = [term for term in terms if _varies(term, variables)] or list(terms)
    return kept[0] if len(kept) == 1 else grouped(node(Kind.ADD, *kept))


def _rescaled(one: Node, other: Node) -> Iterator[Sides]:
    """With a factor such as 1/n or 1/(2σ²), which opens a term of one side, put on the other."""
    for at, side in enumerate((one, other)):
        first = unwrapped(side)
        first = first.children[0] if first.kind is Kind.ADD else first
        first = unwrapped(first.children[0]) if first.kind is Kind.NEG else first
        scale = factors(first)[0]
        if scale.kind in (Kind.FRACTION, Kind.NUMBER) and _is_positive(scale):
            yield (
                (one, row([scale, grouped(other)]))
                if at == 0
                else (
                    row([scale, grouped(one)]),
                    other,
                )
            )


def _is_positive(scale: Node) -> bool:
    letters = {name.letter.text for name in free_names(scale)}
    signless = all(x.kind not in (Kind.ADD, Kind.NEG, Kind.OPERATOR) for x in scale.walk())
    return signless and letters <= {"n", "N", "m", r"\sigma"} and number(0) not in scale.walk()


def _has_log(tree: Node) -> bool:
    return any(part.text == "log" for part in tree.walk())


def _log(tree: Node) -> Node:
    return node(Kind.OPERATOR, EMPTY, EMPTY, grouped(tree), text="log")
