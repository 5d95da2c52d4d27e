"""What the way in which a name is used says about the kind of thing that it names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from enum import Flag, auto
from functools import lru_cache
from itertools import pairwise, zip_longest

from kernelproof.notes.names import Name, bound_by, free_names, name_of, squared
from kernelproof.notes.nodes import TRANSPOSE, factors, is_group, items, offset, peel, unwrapped
from kernelproof.notes.syntax import EMPTY, Kind, Node


class Use(Flag):
    NONE = 0
    SEEN = auto()
    BARE = auto()  # not followed by a bracket
    CALLED = auto()  # followed by arguments that cannot be a factor
    TRANSPOSED = auto()
    MATRIX = auto()  # under a trace or a determinant, or a capital that is inverted
    NORMED = auto()  # in a norm or an inner product, or last in a product with an array
    SCALAR = auto()  # a divisor or an exponent
    SIZE = auto()  # where a sum ends
    WHOLE = auto()  # an index, or under a factorial
    VARIED = auto()  # something is differentiated or integrated with respect to it
    GRAM = auto()  # multiplied by its own transpose, which one does not do to a symmetric matrix
    OPERAND = auto()  # more than the argument of a function
    UNSQUARED = auto()  # not as in σ²
    AVERAGED = auto()  # all that a mean or a variance is taken of
    SECTION = auto()  # written with a dot for an argument


ARRAY = Use.TRANSPOSED | Use.MATRIX | Use.NORMED
Usage = dict[str, Use]


def merged(usages: Iterable[Usage]) -> Usage:
    total: Usage = defaultdict(lambda: Use.NONE)
    for usage in usages:
        for key, use in usage.items():
            total[key] |= use
    return total


@lru_cache(maxsize=4096)
def usage_of(tree: Node) -> Usage:
    uses = list(_uses(tree, EMPTY))
    plain = Counter(name.own for name, use in uses if use & Use.SEEN)
    plain -= Counter(root.own for part in tree.walk() if (root := squared(part)))
    return merged([*({name.own: use} for name, use in uses), dict.fromkeys(plain, Use.UNSQUARED)])


def _uses(tree: Node, following: Node, passed: bool = False) -> Iterator[tuple[Name, Use]]:
    name = name_of(tree)
    if name is not None:
        yield name, Use.SEEN | _called(following) | (Use.NONE if passed else Use.OPERAND)
        yield from ((x, Use.WHOLE) for index in name.indices for x in free_names(index))
        if (
            name.letter.text in ("I", "1")
            and len(name.below) == 1
            and not _called(following) & Use.CALLED
        ):
            sizes = [
                x
                for x in map(name_of, (*name.indices, *name.labels))
                if x and x.letter.text in "dkmnpqrDKMNPT"
            ]
            yield from ((x, Use.SIZE) for x in sizes)
            yield from [(name, Use.MATRIX)] * (
                bool(sizes) and name.letter.text == "I" and not name.above
            )
        return
    yield from _evidence(tree)
    if tree.kind is Kind.ROW:
        before = EMPTY
        for child, after in zip_longest(tree.children, tree.children[1:], fillvalue=EMPTY):
            function = name_of(before) if _called(child) & Use.CALLED else None
            if function and child.kind is Kind.SUP:  # φ(x)ᵀ transposes φ(x), not x
                group, rewrap = peel(child)
                yield from _evidence(rewrap(before))
                child = group
            yield from _uses(child, after, bool(function))
            before = child
        return
    passed &= tree.kind in (Kind.GROUP, Kind.LIST, Kind.GIVEN)
    label = tree.kind is Kind.SUB and is_group(tree.children[0], "||", "<>")
    for place, child in enumerate(tree.children[:1] if label else tree.children):
        after = following if tree.kind is Kind.SUP and not place else EMPTY
        yield from _uses(child, after, passed or (tree.kind is Kind.INTEGRAL and place == 3))


def _called(following: Node) -> Use:
    group = peel(following)[0]
    if not is_group(group, "()"):
        return Use.NONE if is_group(group) else Use.BARE
    content = group.children[0]
    if any(item.kind is Kind.MARK for item in items(content)):
        return Use.CALLED | Use.SECTION
    simple = name_of(content) or content.kind is Kind.NUMBER
    listed = content.kind in (Kind.LIST, Kind.GIVEN, Kind.CHAIN, Kind.WORDS)
    return Use.CALLED if simple or listed else Use.NONE


def _evidence(tree: Node) -> Iterator[tuple[Name, Use]]:
    parts = tree.children
    tagged: list[tuple[Iterable[Name], Use]] = []
    if tree.kind is Kind.SUP and parts[1] == TRANSPOSE:
        tagged = [(_carriers(parts[0]), Use.TRANSPOSED)]
    elif tree.kind is Kind.SUP:
        inverted = offset(parts[1]) == (EMPTY, -1)
        tagged = [((x for x in _carriers(parts[0]) if x.capital and inverted), Use.MATRIX)]
        tagged.append((_carriers(parts[1]) if name_of(parts[1]) else (), Use.SCALAR))
    elif is_group(tree, "||", "<>"):
        tagged = [(_carriers(item), Use.NORMED) for item in items(parts[0])]
    elif tree.kind is Kind.FRACTION or (tree.kind is Kind.BINARY and tree.text == "/"):
        tagged = [(filter(None, map(name_of, factors(parts[1]))), Use.SCALAR)]
    elif tree.kind in (Kind.FACTORIAL, Kind.BINOMIAL):
        tagged = [(free_names(tree), Use.WHOLE)]
    elif tree.kind is Kind.DERIVATIVE:
        tagged = [(filter(None, map(name_of, parts[1:])), Use.VARIED)]
    elif tree.kind is Kind.ROW:
        turned = {x.children[0] for x in parts if x.children[1:] == (TRANSPOSE,)}
        tagged.append((filter(None, map(name_of, turned.intersection(parts))), Use.GRAM))
        for left, right in pairwise(parts):
            if peel(left)[0].text in ("E", "Var", "Cov") and is_group(group := peel(right)[0]):
                tagged.append((filter(None, map(name_of, items(group.children[0]))), Use.AVERAGED))
            if left.kind is Kind.SUP and left.children[1] == TRANSPOSE:
                tagged.append((_carriers(parts[-1]), Use.NORMED))
                tagged.append((_carriers(right) if is_group(right) else (), Use.NORMED))
    elif tree.kind is Kind.OPERATOR and tree.text in ("tr", "det", "rank", "vec"):
        tagged = [((x for x in free_names(parts[2]) if x.capital), Use.MATRIX)]
    elif tree.kind is Kind.OPERATOR and tree.text == "nabla":
        tagged = [(free_names(parts[0]), Use.VARIED | Use.NORMED)]
    elif tree.kind is Kind.OPERATOR and tree.text in ("sum", "prod", "tuple"):
        tagged = [(free_names(parts[1]), Use.SIZE)]
    tagged.append((filter(None, map(name_of, bound_by(tree))), Use.VARIED))
    return ((name, use) for names, use in tagged for name in names)


def _carriers(tree: Node) -> Iterator[Name]:
    """The names that give an expression its shape: the last factor of each term."""
    tree = unwrapped(tree)
    if name := name_of(tree):
        yield name
    elif tree.kind in (Kind.ADD, Kind.NEG):
        for child in tree.children:
            yield from _carriers(child)
    elif tree.kind is Kind.ROW:
        *others, last = tree.children
        applied = name_of(others[-1]) and _called(last) & Use.CALLED
        yield from _carriers(others[-1] if applied else last)
        yield from (x for x in map(name_of, others) if x and x.capital and not applied)
    elif tree.kind is Kind.SUP and (
        tree.children[1] == TRANSPOSE or offset(tree.children[1])[1] < 0
    ):
        yield from (x for x in _carriers(tree.children[0]) if x.capital)
    elif tree.kind is Kind.OPERATOR and tree.text == "sum":
        yield from _carriers(tree.children[2])
