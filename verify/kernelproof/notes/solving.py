"""Equations that are being solved: derivatives set to zero, and unknowns that gain a hat."""

from collections.abc import Iterator
from dataclasses import replace

from kernelproof.notes.facts import RECENT, Fact, head_of
from kernelproof.notes.memory import Memory, subjects
from kernelproof.notes.names import Name, free_names, keys_of, renamed, squared
from kernelproof.notes.nodes import node, number, relation, unwrapped
from kernelproof.notes.steps import Step
from kernelproof.notes.syntax import Kind, Node
from kernelproof.notes.usage import Use, usage_of

ZERO = number(0)
_DATA = ("x", "y")
_MOST_UNKNOWNS = 4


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


def renaming(old: Node, new: Node) -> dict[Name, Node]:
    """The unknowns of `old` that `new` writes as estimates."""
    return {
        unknown: name.tree
        for unknown in free_names(old)
        for name in free_names(new)
        if unknown.own not in keys_of(new)
        and name.own not in keys_of(old)
        and _is_estimate(name, unknown)
    }


def recast(equation: Fact, step: Step) -> Fact | None:
    """The equation in the step's names, if the step could be a rearrangement of it."""
    names = renaming(equation.tree, step.link)
    same = replace(equation, tree=renamed(equation.tree, names), general=True, firm=False)
    ours, theirs = ({x.letter.text for x in free_names(tree)} for tree in (step.link, same.tree))
    head = head_of(step.left)
    if same.tree == step.link or (head and head.name.own not in subjects(same)):
        return None
    return same if 2 * len(ours & theirs) > len(ours) else None


def unwritten_slopes(memory: Memory, step: Step) -> Iterator[Fact]:
    """That the last objective is stationary in each variable that may have led to the step."""
    head = head_of(step.left)
    solved = [step.left] if squared(step.left) or (head and not head.parameters) else []
    for objective in reversed(memory.objectives):
        names = renaming(objective.body, step.link)
        body, function = renamed(objective.body, names), head_of(objective.tree.children[0])
        if memory.now - objective.born > RECENT or not keys_of(step.left) <= keys_of(body):
            continue
        usage = usage_of(body)
        gone = [
            x.tree
            for x in dict.fromkeys(free_names(body))
            if x.own not in keys_of(step.link) and x.letter.text not in _DATA
            if not x.capital and not usage[x.own] & (Use.WHOLE | Use.SIZE)
        ]
        unknowns = [*solved, *names.values(), *(function.parameters if function else gone)]
        for unknown in [*dict.fromkeys(unknowns)][:_MOST_UNKNOWNS]:
            slope = node(Kind.DERIVATIVE, body, unknown, text="partial")
            yield replace(objective, tree=relation(slope, "=", ZERO), firm=False)
        return
