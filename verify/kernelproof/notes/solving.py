"""Equations that are being solved: derivatives set to zero, and unknowns that gain a hat."""

from dataclasses import replace

from kernelproof.notes.facts import RECENT, Fact, head_of
from kernelproof.notes.memory import Memory, subjects
from kernelproof.notes.names import Name, free_names, keys_of, squared
from kernelproof.notes.nodes import node, number, relation, replaced, unwrapped
from kernelproof.notes.steps import Step
from kernelproof.notes.syntax import Kind, Node

ZERO = number(0)


def is_slope(side: Node) -> bool:
    """Whether it is a derivative or a gradient, and nothing more."""
    side = unwrapped(side)
    primed = side.kind is Kind.ROW and len(side.children) == 2
    return (
        side.kind is Kind.DERIVATIVE
        or (side.kind is Kind.OPERATOR and side.text == "nabla")
        or (primed and side.children[0].kind is Kind.PRIME)
    )


def is_zero(side: Node) -> bool:
    return not side.children and side.text == "0"


def _is_estimate(name: Name, unknown: Name) -> bool:
    """β̂, β* or β_MLE, for β."""
    return (
        name.letter == unknown.letter
        and name.indices == unknown.indices
        and len(name.key) > len(unknown.key)
        and unknown.stem in name.stem
    )


def _renaming(old: Node, new: Node, known: frozenset[str]) -> dict[Node, Node]:
    """The unknowns of `old` that `new` writes as estimates."""
    return {
        unknown.tree: name.tree
        for unknown in free_names(old)
        for name in free_names(new)
        if unknown.own not in keys_of(new) and name.own not in known and _is_estimate(name, unknown)
    }


def recast(equation: Fact, step: Step) -> Fact | None:
    """The equation in the step's names, if the step could be a rearrangement of it."""
    names = _renaming(equation.tree, step.link, keys_of(equation.tree))
    same = replace(equation, tree=replaced(equation.tree, names), general=True, firm=False)
    ours, theirs = subjects(replace(same, tree=step.link)), subjects(same)
    head = head_of(step.left)
    if same.tree == step.link or (head and head.name.own not in theirs):
        return None
    return same if 2 * len(ours & theirs) > len(ours) else None


def unwritten_slope(memory: Memory, step: Step) -> Fact | None:
    """That the last objective is stationary in the unknown for which the step gives a formula."""
    head = head_of(step.left)
    solved = squared(step.left) or (head.name if head and not head.parameters else None)
    for objective in reversed(memory.objectives) if solved else ():
        names = _renaming(objective.body, step.link, keys_of(objective.body))
        body = replaced(objective.body, names)
        if memory.now - objective.born <= RECENT and solved in free_names(body):
            slope = node(Kind.DERIVATIVE, body, step.left, text="partial")
            return replace(objective, tree=relation(slope, "=", ZERO), firm=False)
    return None
