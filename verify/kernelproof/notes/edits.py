"""Slips of the pen, undone in the notation itself.

The engine edits typed terms. It cannot mend a step that has no typed reading, nor reach inside an
expectation or the argument of a defined function, nor guess a term that was lost. These edits can.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise, product
from typing import NamedTuple

from kernelproof.notes.moments import moment_of
from kernelproof.notes.names import INDICES, name_of
from kernelproof.notes.nodes import (
    TRANSPOSE,
    is_group,
    node,
    number,
    offset,
    peel,
    replaced,
    unwrapped,
)
from kernelproof.notes.reader import Reader
from kernelproof.notes.syntax import EMPTY, Kind, Node

_Changes = Iterator[tuple[str, Node]]
_INVERSE, _SQUARE = number(-1), number(2)


class Edit(NamedTuple):
    kind: str  # as the engine names it, or "term" for one that is put back
    old: Node
    new: Node
    link: Node

    @property
    def leads(self) -> bool:
        """Whether what it writes is a factor with another to its right."""
        rows = (part for part in self.link.walk() if part.kind is Kind.ROW)
        return any(factor is self.new for part in rows for factor in part.children[:-1])


def transposes(link: Node) -> list[Edit]:
    """With one transpose more or less: most often, the first factor of a product has lost it."""

    def changes(tree: Node, parent: Node) -> _Changes:
        if tree.kind is Kind.SUP and tree.children[1] == TRANSPOSE:
            yield "transpose", tree.children[0]
        elif parent.kind is Kind.ROW and (name_of(tree) or is_group(tree)):
            yield "transpose", node(Kind.SUP, tree, TRANSPOSE)

    turned = {x.children[0] for x in link.walk() if x.children[1:] == (TRANSPOSE,)}
    found = _edits(link, changes, copied=frozenset())
    return sorted(found, key=lambda edit: edit.old not in turned)


def slips(link: Node, reader: Reader) -> list[Edit]:
    """The edits that the engine does not try. A lost term is sought in the sums near by."""
    trees = (link, *(x.tree for x in (*reader.used, *reader.problem.setting.relations)))
    sums = dict.fromkeys(x for tree in trees for x in tree.walk() if x.kind is Kind.ADD)
    hidden = {inner for group in _arguments(link, reader) for inner in group.walk()}
    digits = sorted({x for x in map(_subscript, link.walk()) if x}, key=str)

    def changes(tree: Node, parent: Node) -> _Changes:
        if is_group(parent) or is_group(parent, "||"):
            yield from (("term", total) for total in sums if _lacks_one(tree, total))
        if tree in hidden:
            yield from _signs_and_numbers(tree, parent)
        if reader.problem.arrays or tree in hidden or (reader.used and is_group(tree)):
            yield from _powers(tree, parent)
        if parent.kind is Kind.ADD:
            yield from _renumbered(tree, digits)

    left, _, right = link.children
    found = _edits(link, changes, copied=frozenset(left.walk()) & frozenset(right.walk()))
    order = ["term", "sign", "number", "index", "exponent", "inverse"]
    return sorted(found, key=lambda edit: order.index(edit.kind))


def _arguments(link: Node, reader: Reader) -> Iterator[Node]:
    """The brackets of moments and of defined functions, and the points where a term is taken."""
    for part in link.walk():
        yield from part.children[1:2] if part.kind is Kind.AT else ()
        for head, following in pairwise(part.children if part.kind is Kind.ROW else ()):
            name, group = name_of(head), peel(following)[0]
            if is_group(group) and (moment_of(name, group) or name in reader.defined):
                yield group


def _subscript(tree: Node) -> Node | None:
    """The 1 of x₁."""
    script = tree.children[1] if tree.kind is Kind.SUB else EMPTY
    return script if [x.kind for x in script.children] == [Kind.NUMBER] else None


def _renumbered(term: Node, digits: list[Node]) -> _Changes:
    """A term that was copied from its neighbour keeps the old subscript in several places."""
    own = Counter(filter(None, map(_subscript, term.walk())))
    for old, new in product((x for x in own if own[x] > 1), digits):
        places = [x for x in term.walk() if _subscript(x) == old]
        swaps = {x: replace(x, children=(x.children[0], new)) for x in places}
        yield from [("index", replaced(term, swaps))] * (old != new)


def _powers(tree: Node, parent: Node) -> _Changes:
    if parent.kind is not Kind.SUP and (is_group(tree) or _is_capital(tree, parent)):
        yield "exponent", node(Kind.SUP, tree, _SQUARE)
        yield "inverse", node(Kind.SUP, tree, _INVERSE)
    elif tree.kind is Kind.SUP and (power := offset(tree.children[1])[1]) < 0:
        others = sorted({power + 1, power - 1, power // 2} - {0, power})
        yield from (("exponent", node(Kind.SUP, tree.children[0], number(x))) for x in others)


def _is_capital(tree: Node, parent: Node) -> bool:
    name = name_of(tree)
    called = parent.kind is Kind.ROW and tree.text in ("E", "Var", "Cov", "I")
    return name is not None and name.capital and not called


def _signs_and_numbers(tree: Node, parent: Node) -> _Changes:
    if tree.kind is Kind.NEG and not tree.text:
        yield "sign", tree.children[0]
    elif parent.kind is Kind.ADD or (is_group(parent) and tree.kind in (Kind.ROW, Kind.FRACTION)):
        yield "sign", node(Kind.NEG, tree)
    if tree.kind is Kind.NUMBER and tree.text.isdigit() and (value := offset(tree)[1]):
        nearby = dict.fromkeys((value // 2, value * 2, value - 1, value + 1))
        yield from (("number", number(x)) for x in nearby if x)
    elif parent.kind in (Kind.ROW, Kind.ADD) and name_of(tree) and tree is parent.children[-1]:
        yield "exponent", node(Kind.SUP, tree, _SQUARE)


def _lacks_one(tree: Node, total: Node) -> bool:
    terms, whole = tree.children if tree.kind is Kind.ADD else (tree,), total.children
    return any(terms == whole[:at] + whole[at + 1 :] for at in range(len(whole)))


def _edits(
    link: Node, changes: Callable[[Node, Node], _Changes], copied: frozenset[Node]
) -> list[Edit]:
    """The right side first. What is `copied` from one side to the other is right within."""

    def within(tree: Node, parent: Node) -> Iterator[Edit]:
        yield from (Edit(kind, tree, new, new) for kind, new in changes(tree, parent))
        if name_of(tree) or tree.text == INDICES or (tree in copied and not is_group(tree)):
            return
        limits = 2 if tree.kind in (Kind.OPERATOR, Kind.INTEGRAL) else 0
        for at, child in list(enumerate(tree.children))[limits:]:
            for edit in within(child, tree):
                children = (*tree.children[:at], edit.link, *tree.children[at + 1 :])
                yield edit._replace(link=replace(tree, children=children))

    left, sign, right = link.children
    found = [x._replace(link=node(Kind.CHAIN, left, sign, x.link)) for x in within(right, EMPTY)]
    found += [x._replace(link=node(Kind.CHAIN, x.link, sign, right)) for x in within(left, EMPTY)]
    return [x for x in found if unwrapped(x.link.children[0]) != unwrapped(x.link.children[2])]
