"""The single small edits of a term: the slips that people make, and so also their repairs."""

from collections.abc import Iterator
from enum import StrEnum, auto
from itertools import combinations
from typing import NamedTuple

from kernelproof.core.build import rational
from kernelproof.core.sorts import BOOL, INTEGERS, SCALARS, SIZE, Function, Matrix, Sort
from kernelproof.core.terms import (
    BINDERS,
    ONE,
    Term,
    make,
    ordered,
    rebuild,
    shape,
    substitute,
    subterms,
    term,
)


class Kind(StrEnum):
    """From the likeliest slip to the least likely."""

    SIGN = auto()
    NUMBER = auto()
    EXPONENT = auto()
    TRANSPOSE = auto()
    INVERSE = auto()
    INDEX = auto()
    BOUND = auto()
    ORDER = auto()
    SYMBOL = auto()
    FUNCTION = auto()
    FACTOR = auto()  # one is missing
    DROP = auto()  # a term or a factor too many
    RELATION = auto()


class Edit(NamedTuple):
    kind: Kind
    old: Term
    new: Term
    result: Term  # the whole term, edited


Changes = Iterator[tuple[Kind, Term]]

RELATIONS = {"eq": "le ge", "lt": "le gt", "le": "ge lt", "gt": "ge lt", "ge": "le gt", "ne": "eq"}
RELATIONS |= {"psd": "pd", "pd": "psd"}
CONFUSED = {"max": "min", "min": "max", "sin": "cos", "cos": "sin", "sinh": "cosh", "cosh": "sinh"}
CONFUSED |= {"pos": "abs", "abs": "pos", "sum": "product", "product": "sum", "trace": "det"}
CONFUSED |= {"det": "trace"}
REMOVABLE = {"sqrt", "abs", "pos", "log", "exp"}
RANGED = {"sum", "product", "maximum", "forall", "integral"}


def edits(root: Term, *, inside_names: bool = False) -> list[Edit]:
    """Each different result once, the likelier kinds first. Some may be ill-formed."""
    symbols = [node for node in subterms(root) if node.op == "symbol"]
    symbols = ordered({*symbols, *root.free})
    found = [*_edits(root, None, symbols, inside_names), *_swaps(root)]
    results: dict[Term, Edit] = {}
    for edit in sorted(found, key=lambda edit: list(Kind).index(edit.kind)):
        if edit.result is not root:
            results.setdefault(edit.result, edit)
    return list(results.values())


def _edits(node: Term, parent: Term | None, symbols: list[Term], inside: bool) -> Iterator[Edit]:
    for kind, new in _changes(node, parent, symbols):
        yield Edit(kind, node, new, new)
    if node.op == "named":
        if inside:
            yield from _edits(node.args[0], parent, symbols, inside)
        return
    if node.op in ("identity", "zeros", "ones"):
        return
    for place, arg in enumerate(node.args):
        if place and node.op == "entry" and arg is shape(node.args[0])[place - 1] is ONE:
            continue
        if node.op == "table" and place > 2:
            break
        for edit in _edits(arg, node, symbols, inside):
            kind = _role(node, place, edit)
            result = _with(node, place, edit.result)
            if edit.old is arg and (arg.size < 3 or node.op == "add") and node.sort is not BOOL:
                edit = edit._replace(old=node, new=result)  # "1 → 2" alone would not say where
            yield edit._replace(kind=kind, result=result)


def _swaps(root: Term) -> Iterator[Edit]:
    """Two symbols that have changed places throughout one side."""
    for place, side in enumerate(root.args if root.op in RELATIONS else ()):
        if not any(node.op == "named" for node in subterms(side)):
            for a, b in combinations(ordered(side.free), 2):
                if a.sort == b.sort and a.sort is not SIZE:
                    new = substitute(side, {a: b, b: a})
                    yield Edit(Kind.SYMBOL, side, new, _with(root, place, new))


def _with(node: Term, place: int, arg: Term) -> Term:
    return rebuild(node.op, (*node.args[:place], arg, *node.args[place + 1 :]), node.data)


def _role(node: Term, place: int, edit: Edit) -> Kind:
    if edit.old is node.args[place] and edit.kind in (Kind.NUMBER, Kind.INDEX, Kind.SYMBOL):
        if node.op in RANGED and place > 1:
            return Kind.BOUND
        if node.op == "pow" and place == 1:
            return Kind.EXPONENT
    return edit.kind


def _is_index(node: Term, parent: Term | None) -> bool:
    if parent is None or node.sort not in INTEGERS:
        return False
    if parent.op == "apply" and isinstance(sort := parent.args[0].sort, Function):
        return any(
            k in INTEGERS and a is node
            for k, a in zip(sort.parameters, parent.args[1:], strict=False)
        )
    return parent.op == "entry" or (parent.op in RANGED and node in parent.args[2:])


def _alike(a: Sort, b: Sort) -> bool:
    return a == b or (a in INTEGERS and b in INTEGERS) or (a in SCALARS and b in SCALARS)


def _changes(node: Term, parent: Term | None, symbols: list[Term]) -> Changes:
    around = parent.op if parent is not None else ""
    yield from _operator_changes(node)
    if node.op == "symbol":
        for other in symbols:
            if other is not node and _alike(node.sort, other.sort):
                yield Kind.INDEX if other.sort in INTEGERS else Kind.SYMBOL, other
    binding = parent is not None and node in parent.args[: BINDERS.get(around, 0)]
    if node.sort is BOOL or isinstance(node.sort, Function) or binding:
        return
    if node.op == "number" and _is_index(node, parent):
        yield from ((Kind.INDEX, other) for other in symbols if other.sort in INTEGERS)
    if node.op == "number":
        yield from ((Kind.NUMBER, new) for new in _other_numbers(node, _is_index(node, parent)))
    elif _is_index(node, parent) and node.op != "infinity":
        yield from ((Kind.INDEX, new) for new in (node + 1, node - 1))
    if not _is_index(node, parent) and node.op != "infinity":
        yield from _value_changes(node, around, [s for s in symbols if s.sort is SIZE])


def _other_numbers(node: Term, index: bool) -> Iterator[Term]:
    value = node.data
    nearby = [value + 1, value - 1, *([] if index else [value * 2, value / 2, value + 2])]
    if value.denominator != 1:
        nearby = [
            value * 2,
            value / 2,
            1 / value,
            rational(value.numerator, value.denominator + 1).data,
        ]
    return (term(new) for new in nearby if new.denominator == 1 or value.denominator != 1)


def _value_changes(node: Term, around: str, sizes: list[Term]) -> Changes:
    """What can be done to any number, vector or matrix."""
    whole = around not in ("mul", "matmul", "neg", "transpose")  # a whole term, not a factor
    if node.op == "neg":
        yield Kind.SIGN, node.args[0]
    elif whole and node.data != 0:
        yield Kind.SIGN, term(-node.data) if node.op == "number" and node.data < 0 else -node
    if (whole or around == "neg") and node.op not in ("number", "neg", "zeros"):
        yield from ((Kind.FACTOR, factor * node) for factor in (term(2), rational(1, 2)))
        if node.size > 1:
            yield from ((Kind.FACTOR, new) for n in sizes for new in (n * node, 1 / n * node))
    if node.sort in SCALARS and node.op in ("symbol", "apply", "entry", "named", "norm", "add"):
        if around not in ("pow", "sqrt"):
            yield Kind.EXPONENT, node**2
    elif isinstance(node.sort, Matrix) and node.op not in ("identity", "zeros", "neg", "mul"):
        if "transpose" not in (node.op, around) and around != "entry":
            yield Kind.TRANSPOSE, node.T
        if node.sort.rows is node.sort.columns and "inverse" not in (node.op, around):
            yield Kind.INVERSE, node.inv


def _operator_changes(node: Term) -> Changes:
    for op in RELATIONS.get(node.op, "").split():
        yield Kind.RELATION, make(op, *node.args)
    if node.op in CONFUSED:
        yield Kind.FUNCTION, make(CONFUSED[node.op], *node.args)
    match node.op, node.args:
        case op, (a,) if op in REMOVABLE:
            yield Kind.FUNCTION, a
        case "transpose", (a,):
            yield Kind.TRANSPOSE, a
        case "inverse", (a,):
            yield Kind.INVERSE, a
        case "pow", (a, _):
            yield Kind.EXPONENT, a
        case "div", (a, b):
            yield from ((Kind.INVERSE, new) for new in (b / a, b if a is ONE else a * b))
            yield Kind.DROP, a
        case "mul", (a, b):
            yield from ((Kind.NUMBER, y) for x, y in ((a, b), (b, a)) if not x.free)
            yield Kind.INVERSE, a / b if b.sort in SCALARS else b / a
            yield from ((Kind.DROP, part) for part in (a, b))
        case "matmul", (a, b):
            yield Kind.ORDER, b * a
            if a.op == "matmul":
                yield Kind.ORDER, a.args[0] * b * a.args[1]
            if a.op == "transpose":
                yield Kind.TRANSPOSE, a.args[0] * b.T
            if b.op == "transpose":
                yield Kind.TRANSPOSE, a.T * b.args[0]
            yield from ((Kind.DROP, part) for part in (a, b))
        case "add", parts:
            if len(parts) == 2 and parts[1].op == "neg":
                yield Kind.SIGN, parts[1].args[0] - parts[0]
            for k in range(len(parts)):
                rest = parts[:k] + parts[k + 1 :]
                yield Kind.DROP, make("add", *rest) if len(rest) != 1 else rest[0]
        case "kron", (a, b):
            yield Kind.ORDER, make("kron", b, a)
        case (("entry" | "apply"), (a, i, j)):
            yield Kind.ORDER, _with(_with(node, 1, j), 2, i)
        case "cases", (test, a, b):
            yield Kind.ORDER, make("cases", test, b, a)
