"""Relations, memberships and traits as statements."""

from collections.abc import Callable

from kernelproof.core import build
from kernelproof.core.sorts import INT, SCALARS, Matrix
from kernelproof.core.terms import ONE, Term, shape, symbol
from kernelproof.notes.nodes import INFINITE, NotUnderstood, is_group, items, links
from kernelproof.notes.reader import Reader
from kernelproof.notes.syntax import EMPTY, Kind, Node

EQUALS = ("=", ":=", "=:", "equiv")
COMPARISONS = {
    **dict.fromkeys(EQUALS, "eq"), "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge",
}  # fmt: skip
DEFINITE = {"succ": "pd", "succeq": "psd", "prec": "pd", "preceq": "psd"}


def condition(reader: Reader, tree: Node) -> Term:
    if tree.kind is Kind.BINARY and tree.text in ("and", "or"):
        return reader.shapes.make(tree.text, *(condition(reader, x) for x in tree.children))
    if is_group(tree):
        return condition(reader, tree.children[0])
    if tree.kind not in (Kind.CHAIN, Kind.LIST):
        raise NotUnderstood("a condition is not a relation")
    parts = (
        [condition(reader, x) for x in items(tree)]
        if tree.kind is Kind.LIST
        else [
            _link(reader, one, sign.text, other)
            for left, sign, right in links(tree)
            for one in items(left) or [EMPTY]
            for other in items(right) or [EMPTY]
        ]
    )
    return parts[0] if len(parts) == 1 else build.all_of(*parts)


def _link(reader: Reader, left: Node, sign: str, right: Node) -> Term:
    if sign == "in":
        return _member(reader, reader.term(left), right)
    if sign == "is":
        if (found := trait(reader, right.text, reader.term(left))) is None:
            raise NotUnderstood(f"{right.text} does not apply to it")
        return found
    if right.kind is Kind.NEG and right.text and sign == "=":
        value, size = reader.term(left), reader.term(right.children[0])
        return reader.shapes.same("eq", value, size) | reader.shapes.same("eq", value, -size)
    sides = reader.term(left), reader.term(right)
    if sign in DEFINITE:
        larger, smaller = reader.shapes.alike(sides)[:: 1 if sign.startswith("succ") else -1]
        difference = (
            larger if smaller.op == "zeros" else reader.shapes.same("add", larger, -smaller)
        )
        return reader.shapes.square(DEFINITE[sign], difference)
    if sign not in COMPARISONS:
        raise NotUnderstood("its relation is neither an equation nor an inequality")
    return reader.shapes.same(COMPARISONS[sign], *sides)


def _member(reader: Reader, value: Term, collection: Node) -> Term:
    ends = items(collection.children[0]) if collection.kind is Kind.GROUP else []
    make = reader.shapes.make
    if collection.text == "{}" and ends:
        if len(ends) > 2 and ends[-2].kind is Kind.DOTS:
            return make("le", reader.term(ends[0]), value) & make(
                "le", value, reader.term(ends[-1])
            )
        options = [x for end in ends for x in _both_signs(reader, end)]
        return build.any_of(*(reader.shapes.same("eq", value, option) for option in options))
    if len(ends) != 2 or collection.text not in ("()", "[]", "(]", "[)"):
        raise NotUnderstood("it is about sets")
    bounds = [
        make(("lt" if bracket in "()" else "le"), *(reader.term(end), value)[::direction])
        for end, bracket, direction in zip(ends, collection.text, (1, -1), strict=True)
        if INFINITE not in end.walk()
    ]
    return bounds[0] if len(bounds) == 1 else build.all_of(*bounds)


def _both_signs(reader: Reader, tree: Node) -> list[Term]:
    if tree.kind is Kind.NEG and tree.text:
        size = reader.term(tree.children[0])
        return [size, -size]
    return [reader.term(tree)]


def _off_diagonal(value: Term, zero: Callable[[Term, Term], Term]) -> Term:
    i, j = symbol("a", INT), symbol("b", INT)
    rows, columns = shape(value)
    vanishes = build.implies(zero(i, j), build.eq(value[i, j], 0))
    return build.forall(i, 1, rows, build.forall(j, 1, columns, vanishes))


def _orthonormal(value: Term) -> Term:
    return build.eq(value.T * value, build.identity(shape(value)[1]))


_OF_NUMBERS: dict[str, Callable[[Term], Term]] = {
    "positive": lambda x: x > 0,
    "negative": lambda x: x < 0,
    "nonnegative": lambda x: x >= 0,
    "nonzero": lambda x: build.ne(x, 0),
    "probability": lambda x: build.between(0, x, 1),
}
_OF_SQUARES: dict[str, Callable[[Term], Term]] = {
    "symmetric": build.symmetric,
    "skew": lambda a: build.eq(a.T, -a),
    "pd": build.pd,
    "psd": build.psd,
    "invertible": build.invertible,
    "idempotent": lambda a: build.eq(a * a, a),
    "orthogonal": lambda a: _orthonormal(a) & _orthonormal(a.T),
    "diagonal": lambda a: build.symmetric(a) & _off_diagonal(a, build.ne),
    "square": lambda a: build.TRUE,
}
_OF_ARRAYS: dict[str, Callable[[Term], Term]] = {
    "full column rank": lambda a: build.invertible(a.T * a),
    "full row rank": lambda a: build.invertible(a * a.T),
    "orthonormal columns": _orthonormal,
    "lower": lambda a: _off_diagonal(a, lambda i, j: i < j),
    "upper": lambda a: _off_diagonal(a, lambda i, j: i > j),
}
_OF_VECTORS: dict[str, Callable[[Term], Term]] = {
    "unit": lambda x: build.eq(build.inner(x, x), 1),
    "nonzero": lambda x: build.inner(x, x) > 0,
}
TRAITS = frozenset({*_OF_NUMBERS, *_OF_SQUARES, *_OF_ARRAYS, *_OF_VECTORS})


def trait(reader: Reader, name: str, value: Term) -> Term | None:
    """That `value` has a trait, if the trait makes sense for its sort."""
    value = reader.shapes.now(value)
    if value.op == "sqrt" and name == "positive":
        value = value.args[0]
    if value.sort in SCALARS:
        rules = {**_OF_NUMBERS, "invertible": _OF_NUMBERS["nonzero"]}
    elif not isinstance(value.sort, Matrix) or ONE in shape(value):
        rules = _OF_VECTORS
    elif name in _OF_SQUARES and reader.shapes.unify(*shape(value)):
        rules = _OF_SQUARES
    else:
        rules = _OF_ARRAYS
    return rules[name](reader.shapes.now(value)) if name in rules else None
