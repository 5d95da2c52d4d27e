"""Sums, products, tuples and matrices with dots, rewritten with an index.

The terms on either side of the dots must be one pattern at two values of a counter.
"""

from dataclasses import replace

from kernelproof.notes.nodes import (
    INFINITE,
    Malformed,
    NotUnderstood,
    letter,
    node,
    number,
    offset,
    ranged,
    shifted,
)
from kernelproof.notes.syntax import EMPTY, Kind, Node

_TIMES = ("times", "cdot", "*")
_Pairs = list[tuple[tuple[Node, int], tuple[Node, int]]]


def _has_dots(parts: tuple[Node, ...]) -> bool:
    return any(part.kind is Kind.DOTS for part in parts)


def expand(tree: Node) -> Node:
    """`tree` without the dots among its children. A tuple becomes the operator `tuple`."""
    if tree.kind is Kind.MATRIX and any(_has_dots(line.children) for line in tree.children):
        return _matrix(tree)
    if tree.kind is Kind.GROUP and tree.text in ("()", "[]"):
        content = tree.children[0]
        if content.kind is Kind.LIST and _has_dots(content.children):
            return replace(tree, children=(_tuple(content.children),))
    if (
        tree.kind is Kind.BINARY
        and tree.text in _TIMES
        and _has_dots(tree.children[0].children[1:])
    ):
        return expand(node(Kind.ROW, *_multiplied(tree)))
    if tree.kind in (Kind.ADD, Kind.ROW) and _has_dots(tree.children):
        parts = _collapsed("sum" if tree.kind is Kind.ADD else "prod", list(tree.children))
        return parts[0] if len(parts) == 1 else replace(tree, children=tuple(parts))
    return tree


def _tuple(parts: tuple[Node, ...]) -> Node:
    collapsed = _collapsed("tuple", list(parts))
    return collapsed[0] if len(collapsed) == 1 else node(Kind.LIST, *collapsed, text=",")


def _counter(*trees: Node) -> Node:
    used = {part.text for tree in trees for part in tree.walk()}
    return letter(next((x for x in "jiklrsuv" if x not in used), r"\iota"))


def _collapsed(operator: str, parts: list[Node]) -> list[Node]:
    while _has_dots(tuple(parts)):
        place = next(at for at, part in enumerate(parts) if part.kind is Kind.DOTS)
        before, after = parts[:place], parts[place + 1 :]
        index = _counter(*parts)
        if after and before:
            pattern, first, last = _between(before[-1], after[0], index)
        elif len(before) > 1:
            pattern, first, last = _between(before[-2], before[-1], index)
            if first[0] != last[0] or last[1] != first[1] + 1:
                raise NotUnderstood("the terms before the dots do not count up by one")
            first, last = last, (INFINITE, 0)
        else:
            raise NotUnderstood("too few terms show what the dots stand for")
        before, after = before[:-1], after[1:]
        step = -1 if first[0] != EMPTY and last[0] == EMPTY else 1
        first = _absorb(before, -1, pattern, index, first, -step)
        last = _absorb(after, 0, pattern, index, last, step)
        low, high = (first, last)[::step]
        whole = ranged(operator, index, shifted(*low), shifted(*high), pattern)
        parts = [
            *before,
            whole if operator != "prod" else node(Kind.GROUP, whole, text="()"),
            *after,
        ]
    return parts


def _absorb(
    terms: list[Node], end: int, pattern: Node, index: Node, at: tuple[Node, int], step: int
) -> tuple[Node, int]:
    """Take off the neighbouring terms that continue the pattern."""
    while terms:
        pairs: _Pairs = []
        try:
            _align(pattern, terms[end], index, pairs)
        except NotUnderstood:
            break
        values = {(b[0], b[1] - a[1]) for a, b in pairs if a[0] == index}
        if len(values) != 1 or any(a[0] != index for a, _ in pairs):
            break
        if values != {(at[0], at[1] + step)}:
            raise NotUnderstood("the terms around the dots do not count by one")
        terms.pop(end)
        at = at[0], at[1] + step
    return at


def _between(a: Node, b: Node, index: Node) -> tuple[Node, tuple[Node, int], tuple[Node, int]]:
    pairs: _Pairs = []
    pattern = _align(a, b, index, pairs)
    if not pairs:
        raise NotUnderstood("nothing says how many terms the dots stand for")
    first, last = pairs[0]
    if len({(x[0], y[0], y[1] - x[1]) for x, y in pairs}) > 1:
        starts, ends = {x for x, _ in pairs}, {y[0] for _, y in pairs}
        if len(starts) == 1 and first[0] == EMPTY and len(ends) == 2 and EMPTY in ends:
            raise Malformed(
                "the last term does not follow the pattern of the terms before the dots"
            )
        raise NotUnderstood("the terms around the dots follow no simple pattern")
    if EMPTY not in (first[0], last[0]) and first[0] != last[0]:
        raise NotUnderstood("the dots may count up or down")
    return pattern, first, last


def _align(a: Node, b: Node, index: Node, pairs: _Pairs) -> Node:
    """`a`, with `index` wherever `b` differs. The differences are added to `pairs`."""
    if a == b:
        return a
    x, y = offset(a), offset(b)
    if {x[0].kind, y[0].kind} <= {Kind.EMPTY, Kind.SYMBOL}:
        pairs.append((x, y))
        counter = shifted(index, x[1] - pairs[0][0][1])
        return node(Kind.GROUP, counter, text="()") if counter != index else index
    if (a.kind, a.text, a.style, len(a.children)) != (b.kind, b.text, b.style, len(b.children)):
        raise NotUnderstood("the terms around the dots follow no simple pattern")
    aligned = (_align(p, q, index, pairs) for p, q in zip(a.children, b.children, strict=True))
    return replace(a, children=tuple(aligned))


def _matrix(tree: Node) -> Node:
    lines = [line.children for line in tree.children]
    if len(lines) == 1:
        return node(Kind.SUP, _brackets(_tuple(lines[0])), Node(Kind.MARK, "row"))
    if all(len(line) == 1 for line in lines):
        return _brackets(_tuple(tuple(line[0] for line in lines)))
    corners = lines[0][0], lines[0][-1], lines[-1][0], lines[-1][-1]
    j = _counter(*corners)
    i = _counter(j, *corners)
    top, *columns = _between(corners[0], corners[1], j)
    bottom, *others = _between(corners[2], corners[3], j)
    body, *rows = _between(top, bottom, i)
    if columns != others or (columns[0], rows[0]) != ((EMPTY, 1), (EMPTY, 1)):
        raise NotUnderstood("the corners of the matrix follow no simple pattern")
    inner = ranged("tuple", j, number(1), shifted(*columns[1]), body)
    return _brackets(ranged("tuple", i, number(1), shifted(*rows[1]), inner))


def _brackets(content: Node) -> Node:
    return node(Kind.GROUP, content, text="()")


def _multiplied(tree: Node) -> list[Node]:
    if tree.kind is Kind.BINARY and tree.text in _TIMES:
        return [*_multiplied(tree.children[0]), tree.children[1]]
    return [tree]
