"""Small tools for taking syntax trees apart and putting them together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from kernelproof.notes.syntax import EMPTY, Kind, Node

TRANSPOSE = Node(Kind.MARK, "T")
PLACEHOLDER = Node(Kind.MARK, ".")
INFINITE = Node(Kind.SYMBOL, r"\infty")
POSTFIX = (Kind.SUP, Kind.SUB, Kind.PRIME, Kind.FACTORIAL)


class NotUnderstood(Exception):
    """Notation to which we can give no meaning. The message is for the user."""


class Malformed(Exception):
    """Notation that can have no meaning, whatever its symbols stand for."""


def node(kind: Kind, *children: Node, text: str = "") -> Node:
    return Node(kind, text, children)


def letter(text: str) -> Node:
    return Node(Kind.SYMBOL, text)


def number(value: int) -> Node:
    digits = Node(Kind.NUMBER, str(abs(value)))
    return digits if value >= 0 else node(Kind.NEG, digits)


def relation(left: Node, sign: str, right: Node) -> Node:
    return node(Kind.CHAIN, left, Node(Kind.SIGN, sign), right)


def ranged(operator: str, index: Node, first: Node, last: Node, body: Node) -> Node:
    return node(Kind.OPERATOR, relation(index, "=", first), last, body, text=operator)


def row(factors: Sequence[Node]) -> Node:
    return factors[0] if len(factors) == 1 else node(Kind.ROW, *factors)


def grouped(tree: Node) -> Node:
    """In brackets, unless it is a single symbol."""
    return node(Kind.GROUP, tree, text="()") if tree.children else tree


def factors(tree: Node) -> tuple[Node, ...]:
    return tree.children if tree.kind is Kind.ROW else (tree,)


def items(tree: Node) -> list[Node]:
    """The members of a list, however it is punctuated."""
    if tree.kind is Kind.LIST:
        return [item for child in tree.children for item in items(child)]
    return [] if tree == EMPTY else [tree]


def links(chain: Node) -> Iterator[tuple[Node, Node, Node]]:
    """Each relation of a chain, as (left, sign, right)."""
    parts = chain.children if chain.kind is Kind.CHAIN else ()
    return zip(parts[::2], parts[1::2], parts[2::2], strict=False)


def is_group(tree: Node, *brackets: str) -> bool:
    return tree.kind is Kind.GROUP and tree.text in (brackets or ("()", "[]", "{}"))


def unwrapped(tree: Node) -> Node:
    while is_group(tree):
        tree = tree.children[0]
    return tree


def peel(tree: Node) -> tuple[Node, Callable[[Node], Node]]:
    """The base under all scripts and primes, and a function that puts them on something else."""
    if tree.kind not in POSTFIX:
        return tree, lambda base: base
    base, inner = peel(tree.children[0])
    return base, lambda new: replace(tree, children=(inner(new), *tree.children[1:]))


def rewrite(tree: Node, change: Callable[[Node], Node]) -> Node:
    """Apply `change` to every node, the inner ones first."""
    if tree.children:
        children = tuple(rewrite(child, change) for child in tree.children)
        if any(new is not old for new, old in zip(children, tree.children, strict=True)):
            tree = replace(tree, children=children)
    return change(tree)


def replaced(tree: Node, values: Mapping[Node, Node]) -> Node:
    return rewrite(tree, lambda part: values.get(part, part))


def contains(tree: Node, *kinds: Kind) -> bool:
    return any(part.kind in kinds for part in tree.walk())


def offset(tree: Node) -> tuple[Node, int]:
    """Split `n - 1` into (n, -1). A whole number has the base EMPTY."""
    tree = unwrapped(tree)
    if tree.kind is Kind.NUMBER and tree.text.isdigit() and len(tree.text) < 100:
        return EMPTY, int(tree.text)
    if tree.kind is Kind.NEG and not tree.text:
        base, value = offset(tree.children[0])
        return (EMPTY, -value) if base == EMPTY else (tree, 0)
    if tree.kind is Kind.ADD and offset(tree.children[-1])[0] == EMPTY:
        *rest, last = tree.children
        return rest[0] if len(rest) == 1 else node(Kind.ADD, *rest), offset(last)[1]
    return tree, 0


def shifted(base: Node, by: int) -> Node:
    if base == EMPTY:
        return number(by)
    return node(Kind.ADD, base, number(by)) if by else base
