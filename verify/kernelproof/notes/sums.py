"""Sums, products and tuples, whose ranges are often left for the reader to work out."""

from typing import NamedTuple

from kernelproof.core import build
from kernelproof.core.sorts import INT, SCALARS, SIZE
from kernelproof.core.terms import ONE, Term, symbol
from kernelproof.notes import kinds, symbols
from kernelproof.notes.conditions import condition
from kernelproof.notes.names import Name, bound_by, free_names, name_of, selects
from kernelproof.notes.nodes import (
    INFINITE,
    NotUnderstood,
    items,
    links,
    offset,
)
from kernelproof.notes.notation import COUNTERS
from kernelproof.notes.reader import Reader
from kernelproof.notes.spelling import spell
from kernelproof.notes.syntax import EMPTY, Kind, Node
from kernelproof.notes.usage import Use

ANY_LENGTH = symbol(r"N_{\infty}", SIZE)


_OPERATORS = {"sum": "sum", "prod": "product", "max": "maximum", "min": "maximum"}


_ORDERS = ("!=", "<", "<=", ">", ">=")


def variable_name(tree: Node) -> Name:
    name = name_of(tree)
    if name is None:
        raise NotUnderstood("its variable is not a name")
    return name


class _Range(NamedTuple):
    variables: list[Node]
    first: Node
    last: Node
    member_of: Node
    tests: list[Node]


def _range(reader: Reader, tree: Node) -> _Range:
    """What is written under and over a Σ: `i = 1`, `1 ≤ i < j ≤ n`, `j ≠ i`, `x ∈ S` or nothing."""
    below, last, body = tree.children
    variables = bound_by(tree) or _summed(reader, body)
    first, member_of, tests = EMPTY, EMPTY, []
    if selects(tree):
        return _Range(variables, first, last, member_of, [below])
    parts = (
        x for part in items(below) for x in (part.children if part.kind is Kind.GIVEN else (part,))
    )
    for left, sign, right in (link for chain in parts for link in links(chain)):
        outer = right not in variables
        if sign.text == ":":
            continue
        if (sign.text == "in" and left in variables) or (
            sign.text == "in" and left.kind is Kind.LIST
        ):
            member_of = right
        elif sign.text in ("=", ">=") and first == EMPTY and left in variables and outer:
            first, last = (
                right,
                INFINITE
                if sign.text == ">=" and last == EMPTY and offset(right)[0] == EMPTY
                else last,
            )
        elif sign.text == "<=" and offset(left)[0] == EMPTY:
            first = left
        elif sign.text == "<=" and last == EMPTY and outer:
            last = right
        elif sign.text in (*_ORDERS, "="):
            tests.append(Node(Kind.CHAIN, "", (left, sign, right)))
            variables += [right] * (outer and _is_loose_index(reader, right))
        else:
            raise NotUnderstood("the range of a sum is not understood")
    if tests:
        variables = [x for x in variables if variable_name(x) not in reader.bound] or variables
    return _Range(variables, first, last, member_of, tests)


def ranged(reader: Reader, tree: Node) -> Term:
    """A sum, product, maximum or minimum, over one variable or several."""
    span = _range(reader, tree)
    if span.tests and tree.text in ("max", "min"):
        raise NotUnderstood("the range of a maximum is not understood")
    low = ONE if span.first == EMPTY else reader.integer(span.first)
    limited = span.first != EMPTY or span.last != EMPTY
    extents: dict[Term, Term] = {}
    values: dict[object, Term] = {}
    for variable in span.variables:
        name = variable_name(variable)
        with reader.binding(values):
            index = reader.variable(name.written, INT)
        extents[index] = _last(reader, tree, variable, span)
        counts = limited or (span.member_of == EMPTY and reader.use(name) & Use.WHOLE)
        values[name] = index if counts else _element(reader, name, span.member_of, index)
    with reader.binding(values, extents):
        result = reader.term(tree.children[2])
        for test in (condition(reader, chain) for chain in span.tests):
            neutral = tree.text == "sum"
            result = (
                build.indicator(test) * result
                if neutral
                else build.cases((test, result), otherwise=1)
            )
    result = -result if tree.text == "min" else result
    for index, high in reversed(extents.items()):
        result = reader.shapes.make(_OPERATORS[tree.text], index, result, low, high)
    return -result if tree.text == "min" else result


def _is_loose_index(reader: Reader, index: Node) -> bool:
    """`Σ_{i≠j}` runs over j too, unless j is bound or the step uses it outside such a sum."""

    def search(tree: Node) -> bool:
        if tree.kind is Kind.OPERATOR and index in tree.children[0].walk():
            return False
        return tree == index or any(map(search, tree.children))

    name = name_of(index)
    if name is None or name in reader.bound or index.text not in COUNTERS:
        return False
    return not any(map(search, reader.problem.sides))


def _summed(reader: Reader, body: Node) -> list[Node]:
    """The index of a bare Σ."""
    found = {
        x.letter
        for x in free_names(body)
        if reader.use(x) & Use.WHOLE and not reader.use(x) & Use.SIZE and x not in reader.bound
    }
    if len(found) != 1:
        raise NotUnderstood("nothing says what a sum runs over")
    return list(found)


def _last(reader: Reader, tree: Node, variable: Node, span: _Range) -> Term:
    if span.last == INFINITE:
        return _series_end(reader, tree.children[2])
    if span.last != EMPTY:
        return reader.integer(span.last)
    if span.member_of != EMPTY:
        reader.doubt("a sum runs over a set")
        return symbol(f"|{spell(span.member_of)}|", SIZE)
    if not reader.use(variable_name(variable)) & Use.WHOLE:
        return reader.extent(("values", variable_name(variable).letter.text))
    size = reader.extent(("index", variable))
    remembered = reader.problem.setting.ranges.get(variable, INFINITE)
    if remembered == INFINITE:
        return size
    if set(free_names(remembered)).isdisjoint(reader.bound):
        reader.guesses.append((size, _as_size(reader, remembered)))
    return size


def _series_end(reader: Reader, body: Node) -> Term:
    """A series with arbitrary terms can only be handled term by term."""
    generic = any(x.indices or reader.use(x) & Use.CALLED for x in free_names(body))
    termwise = all(INFINITE in side.walk() for side in reader.problem.sides)
    options = ["finite"] if generic else ["finite", "infinite"] if termwise else ["infinite"]
    if reader.choose(f"series {options}", options, ambiguous=True) == "infinite":
        return build.INFINITY
    reader.scope["series are read as sums of any finite length"] = None
    return ANY_LENGTH


def _as_size(reader: Reader, tree: Node) -> Term:
    name = name_of(tree)
    if name and not reader.use(name):
        return symbol(name.written, SIZE)
    return reader.term(tree)


def _element(reader: Reader, name: Name, member_of: Node, index: Term) -> Term:
    """The `index`-th of the values that a variable runs through."""
    sort = kinds.sort_of(reader, name, name.own)
    title = spell(member_of) if member_of != EMPTY else rf"\mathcal{{S}}_{{{spell(name.letter)}}}"
    if any(x in reader.bound for x in free_names(member_of)):
        raise NotUnderstood("a sum runs over a set that varies")
    reader.doubt("a sum runs over a set")
    return symbols.applied(reader, title, [index], 1, INT if sort is SIZE else sort)


def table(reader: Reader, tree: Node) -> Term:
    """A vector or a matrix that was written with dots."""
    inner = tree.children[2]
    levels = [tree, inner] if inner.kind is Kind.OPERATOR and inner.text == "tuple" else [tree]
    extents: dict[Term, Term] = {}
    values: dict[object, Term] = {}
    for level in levels:
        (variable, _, first), last = level.children[0].children, level.children[1]
        if offset(first)[0] != EMPTY:
            raise NotUnderstood("a tuple starts at a variable place")
        with reader.binding(values):
            index = reader.variable(variable.text, INT)
        high = (
            ANY_LENGTH
            if last == INFINITE
            else reader.shapes.unknown()
            if last == EMPTY
            else reader.integer(last)
        )
        skipped = offset(first)[1] - 1
        extents[index] = high - skipped if skipped else high
        values[variable_name(variable)] = index + skipped if skipped else index
    with reader.binding(values, extents):
        body = reader.term(levels[-1].children[2])
        if len(levels) == 1:
            extents[reader.variable("c", INT)] = ONE
    if body.sort not in SCALARS:
        raise NotUnderstood("it stacks a varying number of arrays")
    return reader.shapes.make("table", *extents, body, *extents.values())
