"""What words such as "convex", "independent" and "for all" give to the step in hand.

None of them can be put to the engine as it stands. Each is applied to the terms that the step has.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from kernelproof.notes import lexicon
from kernelproof.notes.facts import Fact, arguments
from kernelproof.notes.memory import Memory
from kernelproof.notes.moments import NOISE, moment_of
from kernelproof.notes.names import Name, bound_by, free_names, name_of, renamed
from kernelproof.notes.nodes import (
    factors,
    grouped,
    is_group,
    node,
    number,
    relation,
    rewrite,
    row,
    unwrapped,
)
from kernelproof.notes.sentences import Sentence
from kernelproof.notes.syntax import EMPTY, Kind, Node

_ONE = number(1)


def _calls(tree: Node) -> Iterator[tuple[Node, Node]]:
    """Each name with the bracket that follows it."""
    for part in tree.walk():
        for head, group in pairwise(part.children if part.kind is Kind.ROW else ()):
            if name_of(head) and is_group(group, "()"):
                yield head, group


def instances(memory: Memory, link: Node, line: int) -> Iterator[Fact]:
    """Laws about a function, at the arguments that it has in `link`."""
    for head, group in dict.fromkeys(_calls(link)):
        name = name_of(head)
        assert name is not None
        if shape := lexicon.CURVED.search(memory.about(name).doubt):
            for tree in _chord(head, group, "<=" if shape[0] == "convex" else ">="):
                yield replace(memory.fact(tree, line), general=False)
        for law in memory.related(name):
            pattern = law.tree.children[0]
            called = factors(pattern)[:-1] == (head,) and is_group(pattern.children[1], "()")
            if not law.universal or not called or pattern == link.children[2]:
                continue
            variables, values = [*map(name_of, arguments(pattern.children[1]))], arguments(group)
            if len(variables) == len(values) and all(
                x and x.key in law.universal for x in variables
            ):
                at = {x: grouped(v) for x, v in zip(variables, values, strict=True) if x}
                yield replace(law, tree=renamed(law.tree, at))


def _chord(function: Node, group: Node, sign: str) -> Iterator[Node]:
    """f(tx + (1 − t)y) ≤ t f(x) + (1 − t) f(y), where 0 ≤ t ≤ 1."""
    terms = group.children[0].children if group.children[0].kind is Kind.ADD else ()
    if len(terms) != 2 or any(term.kind is not Kind.ROW for term in terms):
        return
    weights = [unwrapped(term.children[0]) for term in terms]
    for weight, other in (weights, weights[::-1]):
        if other == node(Kind.ADD, _ONE, node(Kind.NEG, weight)):
            points = (node(Kind.GROUP, unwrapped(row(x.children[1:])), text="()") for x in terms)
            values = (row([x.children[0], function, y]) for x, y in zip(terms, points, strict=True))
            yield relation(row([function, group]), sign, node(Kind.ADD, *values))
            yield relation(weight, ">=", number(0))
            yield relation(weight, "<=", _ONE)


def _looks_random(name: Name) -> bool:
    return name.capital or name.letter.text == NOISE


def state_independence(memory: Memory, sentence: Sentence) -> None:
    """Take in "X and Y are independent", or an i.i.d. over a ∼."""
    signs = (x for mention in sentence.mentions for x in mention.tree.children[1::2])
    text = " ".join([sentence.text, *(note.text for x in signs for note in x.children)]).lower()
    if lexicon.INDEPENDENT.search(text) and not lexicon.NEGATION.search(text):
        subjects = (
            x.tree.children[0] if x.tree.kind is Kind.CHAIN else x.tree
            for x in sentence.mentions
            if not x.formula.display or (x.tree.children[1:2] and x.tree.children[1].text == "sim")
        )
        plain = (x for x in subjects if not any(_calls(x)))
        names = (name for x in plain for name in free_names(x))
        memory.independent = {x.key for x in names if _looks_random(x) or x.indices}
        memory.independent_until = memory.now + 30


def separated(memory: Memory, tree: Node) -> Node:
    """With the variance of a sum, and the mean of a product, of independent variables split up."""
    independent = memory.independent if memory.now <= memory.independent_until else set()

    def variable(term: Node) -> Name | None:
        found = {x for x in free_names(term) if x.key in independent or _looks_random(x)}
        return found.pop() if len(found) == 1 and {x.key for x in found} <= independent else None

    def distinct(terms: tuple[Node, ...]) -> bool:
        names = [variable(term) for term in terms]
        return len({x.written if x.numbered else x.key for x in names if x}) == len(terms)

    def split(head: Node, group: Node) -> Node | None:
        kind, content = moment_of(name_of(head), group), unwrapped(group)

        def of(part: Node) -> Node:
            return row([head, replace(group, children=(part,))])

        if kind == "var" and content.text == "sum":
            member = variable(content.children[2])
            if member and member.indices == tuple(bound_by(content)):
                return replace(content, children=(*content.children[:2], of(content.children[2])))
        if (kind, content.kind) in (("var", Kind.ADD), ("mean", Kind.ROW)):
            parts = content.children
            return node(content.kind, *map(of, parts)) if distinct(parts) else None
        paired = kind == "cov" and content.kind is Kind.LIST and distinct(content.children)
        return number(0) if paired else None

    def change(part: Node) -> Node:
        parts = list(part.children) if part.kind is Kind.ROW else [EMPTY]
        for at in reversed(range(len(parts) - 1)):
            if found := split(*parts[at : at + 2]):
                parts[at : at + 2] = [grouped(found)]
        return row(parts) if part.kind is Kind.ROW else part

    return rewrite(tree, change) if independent else tree
