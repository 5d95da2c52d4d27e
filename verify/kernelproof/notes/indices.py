"""Indices that no sum binds."""

from kernelproof.notes.facts import head_of
from kernelproof.notes.names import Name, bound_by, free_names, name_of
from kernelproof.notes.nodes import contains
from kernelproof.notes.notation import COUNTERS
from kernelproof.notes.steps import Step
from kernelproof.notes.syntax import Kind, Node


def stray(step: Step, fixed: set[Node]) -> str:
    """Why a sum in the step looks as if it ran over the wrong index, or nothing.

    The stray index picks from a family inside the sum, and means nothing outside it: not on the
    other side, nor in the text near by, which `fixed` holds.
    """
    for side, other in ((step.right, step.left), (step.left, step.right)):
        if not any(free_names(other)) or contains(other, Kind.UNREAD):
            continue
        outside = fixed | {x.letter for x in free_names(other)} | _outside_sums(side)
        free = {x.letter for x in free_names(side)} - outside
        free -= {
            x
            for part in side.walk()
            if part.kind is Kind.OPERATOR
            for x in part.children[0].walk()
            if x not in bound_by(part)
        }
        for total in side.walk():
            own = set(bound_by(total)) if total.text in ("sum", "prod") else set()
            if (
                not own
                or contains(total.children[0], Kind.GIVEN)
                or free & set(total.children[0].walk())
            ):
                continue
            members = [x for x in free_names(total.children[2]) if len(x.indices) == 1]
            unused = not own & set(total.children[2].walk())
            for member in members:
                index = member.indices[0]
                counted = _summed_elsewhere(member.key, step.chain)
                if (
                    index in free
                    and index.text in COUNTERS
                    and (unused or counted or _is_lone(other, members, free))
                ):
                    over = " and ".join(sorted(x.text for x in own))
                    loose = f"the index {index.text} of {member.written}"
                    return f"the sum runs over {over}, and nothing binds {loose}"
    return ""


def _is_lone(other: Node, members: list[Name], free: set[Node]) -> bool:
    """A name is defined by a sum whose coefficient does not change with the sum's index."""
    head = head_of(other)
    return head is not None and not head.name.indices and members[0].indices[0] in free


def _summed_elsewhere(key: str, chain: tuple[Node, ...]) -> bool:
    """Whether another sum of the chain runs over this family."""
    return any(
        name.key == key and name.indices[0] in bound_by(part)
        for side in chain
        for part in side.walk()
        if part.text in ("sum", "prod")
        for name in free_names(part.children[2])
    )


def _outside_sums(tree: Node) -> set[Node]:
    if tree.kind is Kind.OPERATOR and tree.text in ("sum", "prod"):
        return set(tree.children[1].walk())
    if name_of(tree):
        return {x.letter for x in free_names(tree)}
    return set().union(*map(_outside_sums, tree.children))
