"""Syntax trees to terms: one rule for each kind of node."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from kernelproof.core import build
from kernelproof.core.signatures import SCALAR_FUNCTIONS
from kernelproof.core.sorts import INTEGERS, SCALARS, SIZE, Matrix, Space
from kernelproof.core.terms import ONE, Term, shape, subterms, symbol, term
from kernelproof.notes import calculus, calls, members, sums, symbols
from kernelproof.notes.conditions import condition
from kernelproof.notes.facts import NOTHING
from kernelproof.notes.names import INDICES, bound_by, name_of
from kernelproof.notes.nodes import (
    TRANSPOSE,
    NotUnderstood,
    factors,
    is_group,
    items,
    letter,
    offset,
    row,
    unwrapped,
)
from kernelproof.notes.opaque import opaque
from kernelproof.notes.reader import Reader
from kernelproof.notes.shapes import Mismatch
from kernelproof.notes.spelling import spell
from kernelproof.notes.syntax import EMPTY, Kind, Node
from kernelproof.notes.usage import Use

_RATIOS = {
    "cot": ("cos", "sin"), "coth": ("cosh", "sinh"), "sec": ("", "cos"), "csc": ("", "sin"),
}  # fmt: skip
_HALVES = {"1/2": 1, r"\frac{1}{2}": 1, "-1/2": -1, r"-\frac{1}{2}": -1}
_MAX_EXPONENT = 1000


def _number(reader: Reader, tree: Node) -> Term:
    if len(tree.text) > 100:
        raise NotUnderstood("a number has more than 100 digits")
    value = term(Fraction(tree.text))
    return value if tree.text.isdigit() else build.named(tree.text, value)


def _row(reader: Reader, tree: Node) -> Term:
    if tree.text == calls.CALL:
        return calls.call(reader, *tree.children)
    parts = calls.grouped(reader, tree.children)
    if parts[0].kind is Kind.NUMBER and parts[1:] and parts[1].kind is Kind.NUMBER:
        raise NotUnderstood("two numbers stand side by side")
    counts = reader.problem.usage.get("d", Use.NONE) & Use.SIZE and parts[-1].text == "log"
    if (letter("d") in parts[:-1] and not counts) or Node(Kind.SYMBOL, "d", style="roman") in parts:
        reader.doubt("d may be a differential", fragile=True)
    acting = (a == letter("D") and b.text == calls.CALL for a, b in pairwise(parts))
    setting = reader.problem.setting
    if (
        any(acting)
        and "D" not in setting.definitions
        and not setting.descriptions.get("D", NOTHING).sort
    ):
        reader.doubt("D may be an operator", fragile=True)
    return reader.shapes.product([reader.term(part) for part in parts])


def _add(reader: Reader, tree: Node) -> Term:
    shapes, terms = reader.shapes, [*map(reader.term, tree.children)]
    squares = [x for x in terms if isinstance(x.sort, Matrix) and ONE not in shape(x)]
    if squares and tree in reader.inverted and shapes.unify(*shape(squares[0])):
        unit = build.identity(shape(squares[0])[0])  # (XᵀX + λ)⁻¹ leaves out an I
        plain = (x.sort in SCALARS and all(y.sort in SCALARS for y in x.free) for x in terms)
        terms = [x * unit if bare else x for x, bare in zip(terms, plain, strict=True)]
    return shapes.same("add", *terms)


def _negative(reader: Reader, tree: Node) -> Term:
    if tree.text:
        raise NotUnderstood("± stands for two values")
    return reader.shapes.make("neg", reader.term(tree.children[0]))


def _binary(reader: Reader, tree: Node) -> Term:
    shapes, (first, second) = reader.shapes, tree.children
    if tree.text == "/":
        parts = calls.grouped(reader, factors(second))
        loose = parts[1:] and (first.kind is Kind.NUMBER or parts[-1].kind is Kind.OPERATOR)
        options = ["first", "all"] if loose else ["all", "first"]
        if parts[1:] and reader.choose(f"slash {tree}", options, ambiguous=True) == "first":
            ratio = shapes.make("div", reader.term(first), reader.term(parts[0]))
            return shapes.product([ratio, *map(reader.term, parts[1:])])
        return shapes.make("div", reader.term(first), reader.term(row(parts)))
    if tree.text not in ("cdot", "times", "*", "odot", "circ", "otimes"):
        return opaque(reader, tree)
    a, b = reader.term(first), reader.term(second)
    if tree.text == "otimes":
        return shapes.make("kron", a, b)
    if tree.text in ("odot", "circ"):
        if a.sort in SCALARS or b.sort in SCALARS:
            raise NotUnderstood("it composes functions, or multiplies arrays entry by entry")
        return shapes.same("hadamard", a, b)
    vectors = all(
        isinstance(x.sort, Space) or (isinstance(x.sort, Matrix) and x.sort.columns is ONE)
        for x in (a, b)
    )
    if vectors and tree.text != "cdot":
        raise NotUnderstood("it takes a product of vectors that is not an inner product")
    return shapes.same("inner", a, b) if vectors else shapes.times(a, b)


def _fraction(reader: Reader, tree: Node) -> Term:
    return reader.shapes.make("div", *map(reader.term, tree.children))


def _root(reader: Reader, tree: Node) -> Term:
    radicand, degree = tree.children
    if degree == EMPTY:
        return reader.shapes.make("sqrt", reader.term(radicand))
    return reader.shapes.make("pow", reader.term(radicand), 1 / reader.term(degree))


def _superscript(reader: Reader, tree: Node) -> Term:
    base, script = tree.children
    if script == TRANSPOSE or script.text == "row":
        value = reader.term(base)
        content = base.children[0] if is_group(base) else EMPTY
        listed = (content.kind is Kind.LIST or content.text == "tuple") and script == TRANSPOSE
        if listed and reader.choose(f"tuple {base}", ["column", "row"]) == "column":
            return value
        if value.sort in SCALARS and reader.problem.usage.get("T"):
            return reader.shapes.power(value, reader.term(letter("T")))
        return reader.shapes.make("transpose", value)
    if script.text == "+" and is_group(base):
        return reader.shapes.make("pos", reader.term(base))
    if script.kind is Kind.MARK or script.text == INDICES:
        return opaque(reader, tree)
    if abs(offset(script)[1]) > _MAX_EXPONENT:
        raise NotUnderstood(f"an exponent is larger than {_MAX_EXPONENT}")
    if offset(script) == (EMPTY, -1):
        reader.inverted.add(unwrapped(base))
    value, exponent = reader.term(base), reader.term(script)
    if value is symbols.EULER:
        return reader.shapes.make("exp", exponent)
    if isinstance(value.sort, Matrix) and (halves := _HALVES.get(spell(script))):
        root = _matrix_root(reader, base, value)
        return root if halves > 0 else root.inv
    if isinstance(value.sort, Matrix) and (exponent.sort not in INTEGERS or exponent.free):
        raise NotUnderstood("it takes a power of a matrix that is not a whole number")
    return reader.shapes.power(value, exponent)


def _matrix_root(reader: Reader, tree: Node, value: Term) -> Term:
    """The positive semidefinite square root, as a symbol with that property."""
    if any(value.free & x.free for x in reader.bound.values()):
        raise NotUnderstood("it takes the root of a matrix that varies")
    reader.shapes.square("psd", value)
    value = reader.shapes.now(value)
    root = symbol(f"{{{spell(tree)}}}^{{1/2}}", value.sort)
    reader.assumed |= dict.fromkeys([build.psd(root), build.eq(value, root * root)])
    return root


def _subscript(reader: Reader, tree: Node) -> Term:
    base, script = tree.children
    if is_group(base, "||"):
        return _norm(reader, base, script)
    if is_group(base, "<>"):
        labels = {
            part.children[1]
            for side in reader.problem.sides
            for part in side.walk()
            if part.kind is Kind.SUB and is_group(part.children[0], "<>")
        }
        if len(labels) > 1:
            return opaque(reader, tree)
        if script.style != "cal" and script.text != "H":
            reader.doubt("an inner product has a subscript")
        return reader.term(base)
    if script.text == "+":
        return reader.shapes.make("pos", reader.term(base))
    if script.text == INDICES and all(part.text != INDICES for part in script.children):
        array = reader.term(base)
        if isinstance(array.sort, Matrix):
            return members.entry(reader, array, list(script.children))
    return opaque(reader, tree)


def _norm(reader: Reader, group: Node, script: Node = EMPTY) -> Term:
    value = reader.term(group.children[0])
    matrix = isinstance(value.sort, Matrix) and ONE not in shape(value)
    kind = {"": None, "F": None, "2": "spectral" if matrix else None, "1": "1", r"\infty": "inf"}
    spatial = isinstance(value.sort, Space) or script.style == "cal" or script.text == "H"
    label = "" if spatial else script.text or str(script).strip("_")
    if label not in kind or (matrix and kind[label] in ("1", "inf")):
        return opaque(reader, Node(Kind.SUB, "", (group, script)))
    if matrix and (not label or (label == "2" and "spectral" not in reader.problem.nearby)):
        spectral = reader.choose("matrix norm", ["frobenius", "spectral"], ambiguous=True)
        return reader.shapes.make(
            "norm", value, data="spectral" if spectral == "spectral" else None
        )
    return reader.shapes.make("norm", value, data=kind[label])


def _group(reader: Reader, tree: Node) -> Term:
    content, shapes = tree.children[0], reader.shapes
    parts = items(content)
    if tree.text == "||":
        return _norm(reader, tree)
    if tree.text == "<>":
        if len(parts) != 2:
            return opaque(reader, tree)
        return shapes.same("inner", *map(reader.term, parts))
    if tree.text == "|":
        if content.style == "cal":
            return symbol(f"|{spell(content)}|", SIZE)
        value = reader.term(content)
        if value.sort in SCALARS:
            return shapes.make("abs", value)
        if isinstance(value.sort, Space) or ONE in shape(value):
            reader.doubt("bars around a vector may mean several things")
            return shapes.make("norm", value)
        return shapes.square("det", value)
    if tree.text in ("floor", "ceil"):
        value = reader.term(content)
        return (
            shapes.make("floor", value) if tree.text == "floor" else -shapes.make("floor", -value)
        )
    if not is_group(tree) or content.kind is Kind.GIVEN or (tree.text == "{}" and len(parts) != 1):
        raise NotUnderstood("it is about sets")
    if content.kind is Kind.CHAIN:
        return build.indicator(condition(reader, content))
    if len(parts) > 1:
        reader.doubt("a tuple may be a row or a column")
        return shapes.blocks([*map(reader.term, parts)], 1)
    return reader.term(content)


def _matrix(reader: Reader, tree: Node) -> Term:
    lines = [line.children for line in tree.children]
    if len({len(line) for line in lines}) != 1:
        raise NotUnderstood("the rows of a matrix differ in length")
    cells = [term(0) if cell == EMPTY else reader.term(cell) for line in lines for cell in line]
    return reader.shapes.blocks(cells, len(lines[0]))


def _cases(reader: Reader, tree: Node) -> Term:
    values = reader.shapes.alike([*map(reader.term, tree.children[::2])])
    *tests, last = tree.children[1::2]
    guards = [condition(reader, test) for test in tests]
    if last != EMPTY:
        if any(not x.free.isdisjoint(reader.bound.values()) for x in guards):
            reader.doubt("the cases may not cover every value")
        else:
            reader.assumed[build.any_of(*guards, condition(reader, last))] = None
    result = values[-1]
    for guard, value in reversed([*zip(guards, values, strict=False)]):
        result = reader.shapes.make("cases", guard, value, result)
    return result


def _operator(reader: Reader, tree: Node) -> Term:
    name, (below, above, body) = tree.text, tree.children
    variables = [name_of(x) for x in bound_by(tree)]
    counted = variables and all(x and reader.use(x) & Use.WHOLE for x in variables)
    if name in ("sum", "prod") or (
        name in ("max", "min") and counted and not any(x.text in ("in", "!=") for x in below.walk())
    ):
        return sums.ranged(reader, tree)
    if rule := {"tuple": sums.table, "lim": calculus.limit, "nabla": calculus.gradient}.get(name):
        return rule(reader, tree)
    if above != EMPTY and offset(above)[0] == EMPTY and offset(above)[1] > 0:
        plain = replace(tree, children=(below, EMPTY, body))
        return reader.shapes.power(reader.term(plain), reader.term(above))
    if name in ("argmin", "argmax"):
        reader.doubt("two objectives may differ and have one solution", fragile=True)
    if above != EMPTY or (below != EMPTY and name != "log"):
        return opaque(reader, tree)
    parts = items(body.children[0]) if is_group(body) else [body]
    if name in ("max", "min") and len(parts) > 1 and all(x.kind is not Kind.DOTS for x in parts):
        return reader.shapes.make(name, *map(reader.term, parts))
    if name == "diag":
        return _diagonal(reader, tree)
    known = name in SCALAR_FUNCTIONS or name in _RATIOS or name in ("tr", "det", "rank", "vec")
    if len(parts) != 1 or not known:
        return opaque(reader, tree)
    value = reader.term(parts[0])
    if name in ("tr", "det"):
        return reader.shapes.square("trace" if name == "tr" else name, value)
    if name in _RATIOS:
        top, bottom = (reader.shapes.make(op, value) if op else ONE for op in _RATIOS[name])
        return top / bottom
    if name == "log" and not value.free and below == EMPTY and build.PI not in subterms(value):
        reader.doubt("a logarithm may be to another base", fragile=True)
    result = reader.shapes.make(name, value)
    return result if below == EMPTY else result / reader.shapes.make("log", reader.term(below))


def _diagonal(reader: Reader, tree: Node) -> Term:
    value = reader.term(tree.children[2])
    if value.sort in SCALARS:
        raise Mismatch("cannot lay a number along a diagonal", value, broadcast=True)
    return (
        reader.shapes.make("diag", value)
        if shape(value)[1] is ONE
        else opaque(reader, tree, array=True)
    )


def _counting(reader: Reader, tree: Node) -> Term:
    op = "factorial" if tree.kind is Kind.FACTORIAL else "binomial"
    return reader.shapes.make(op, *map(reader.integer, tree.children))


def _prime(reader: Reader, tree: Node) -> Term:
    value = reader.term(tree.children[0])
    if value.sort in SCALARS:
        return opaque(reader, tree)
    return reader.shapes.make("transpose", value)


RULES: dict[Kind, Callable[[Reader, Node], Term]] = {
    Kind.SYMBOL: symbols.value,
    Kind.MARK: symbols.dot,
    Kind.ACCENT: opaque,
    Kind.NUMBER: _number,
    Kind.ROW: _row,
    Kind.ADD: _add,
    Kind.NEG: _negative,
    Kind.BINARY: _binary,
    Kind.FRACTION: _fraction,
    Kind.ROOT: _root,
    Kind.SUP: _superscript,
    Kind.SUB: _subscript,
    Kind.PRIME: _prime,
    Kind.FACTORIAL: _counting,
    Kind.BINOMIAL: _counting,
    Kind.GROUP: _group,
    Kind.MATRIX: _matrix,
    Kind.CASES: _cases,
    Kind.OPERATOR: _operator,
    Kind.INTEGRAL: calculus.integral,
    Kind.DERIVATIVE: calculus.derivative,
    Kind.AT: calculus.evaluated,
}
