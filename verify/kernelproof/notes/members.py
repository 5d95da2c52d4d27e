"""Names that are tied by their letter: an array and its entries or rows, a sample and its mean."""

import re
from collections.abc import Callable

from kernelproof.core import build
from kernelproof.core.sorts import INT, SCALARS, SIZE, Matrix
from kernelproof.core.terms import ONE, Term, shape, symbol
from kernelproof.notes import kinds
from kernelproof.notes.facts import arguments
from kernelproof.notes.names import Name, keys_of, name_of
from kernelproof.notes.nodes import is_group, letter, node, replaced, row
from kernelproof.notes.reader import Reader
from kernelproof.notes.shapes import Mismatch
from kernelproof.notes.spelling import spell
from kernelproof.notes.syntax import Kind, Node
from kernelproof.notes.usage import ARRAY, Use

_Lookup = Callable[[Reader, Name], Term]


def tied(reader: Reader, name: Name, value_of: _Lookup) -> Term | None:
    """The value of `name` in terms of its relatives, if it has any here."""
    for relative in (_entry, _row, _assembled, _mean):
        if (found := relative(reader, name, value_of)) is not None:
            return found
    return None


def _entry(reader: Reader, name: Name, value_of: _Lookup) -> Term | None:
    """xᵢ as an entry of x, if x is about and is an array."""
    problem = reader.problem
    if not name.indices or Node(Kind.NUMBER, "0") in name.indices:
        return None
    if problem.setting.about(name).sort in ("vector", "matrix", "element"):
        return None
    for count in (2, 1):
        whole = name.whole(count)
        arrays = whole.fonts() if whole else []
        for array in arrays + [x.raised() for x in arrays if count == 2]:
            said = problem.setting.about(array)
            defined = count == 2 and array.own in problem.setting.definitions
            stated = (
                (defined or (said.sizes and "old" not in said.traits))
                and not reader.use(name) & ARRAY
                and not name.bold
            )
            if (
                array not in reader.bound
                and not reader.use(array) & Use.BARE
                and not (stated and (count == 2 or not name.numbered))
            ):
                continue
            if array not in reader.bound and not stated and _is_only_parameter(reader, array):
                continue
            fact = problem.setting.definitions.get(array.own)
            if fact and name.key in keys_of(fact.body):
                continue
            values = value_of(reader, array)
            if not isinstance(values.sort, Matrix) or (ONE in shape(values)) != (count == 1):
                continue
            options = ["entry", "member"]
            apart = reader.use(name) & (Use.TRANSPOSED | Use.MATRIX) or name.bold
            if reader.choose(f"entry {name.own}", options[:: -1 if apart else 1]) == "entry":
                return entry(reader, values, name.places(count))
    return None


def _is_only_parameter(reader: Reader, name: Name) -> bool:
    """The x of f(x) = … has nothing to do with an xₖ outside it."""
    setting = reader.problem.setting
    heads = [fact.head for fact in setting.definitions.values() if fact.head]
    parameter = any(name_of(x) == name for head in heads for x in head.parameters)
    return parameter and name not in setting.reach(node(Kind.LIST, *reader.problem.sides))


def entry(reader: Reader, array: Term, places: list[Node]) -> Term:
    indices = [reader.integer(place) for place in places]
    sizes = [size for size in shape(array) if size is not ONE]
    if len(sizes) != len(indices):
        raise Mismatch(f"it takes an entry with {len(indices)} indices", array, broadcast=True)
    for index, size in zip(indices, sizes, strict=True):
        if index.op == "number" and reader.shapes.now(size) in reader.shapes.unknowns:
            reader.doubt("the number of entries is a guess")
        runs_over(reader, index, size)
    return reader.shapes.now(array)[tuple(indices)]


def runs_over(reader: Reader, index: Term, size: Term) -> None:
    if index.op == "number":
        reader.guesses.append((size, index))
    elif index.op == "symbol" and index.sort is INT:
        reader.shapes.unify(size, reader.extent(index))
    elif index.op == "add" and {x.sort for x in index.free} == {INT}:
        bound = (x for value in reader.bound.values() for x in value.free)
        if index.free.isdisjoint(bound):
            reader.extents.setdefault(index, size)


def _mean(reader: Reader, name: Name, value_of: _Lookup) -> Term | None:
    """x̄ is the mean of the xᵢ, unless the text says otherwise."""
    if name.key != rf"\bar{{{spell(name.letter)}}}":
        return None
    members = Name(name.letter, spell(name.letter), ("#1",), (), (Node(Kind.SYMBOL, "i"),))
    if not reader.use(members):
        return None
    index = reader.variable("i", INT)
    with reader.binding({name_of(members.indices[0]): index}):
        member = value_of(reader, members)
    length = reader.extent((members.key, 0))
    reader.guesses.append((length, symbol("n", SIZE)))
    mean = build.named(name.key, build.total(index, 1, length, member) / length)
    reader.scope["a bar is read as the sample mean"] = None
    if not re.search("^(?!.*weight).*(mean|average)", reader.problem.setting.about(name).doubt):
        reader.doubt(f"nothing defines {name.written}")
    return mean


def _row(reader: Reader, name: Name, value_of: _Lookup) -> Term | None:
    """The vector xᵢ as a row of the matrix X, or as a column if the text leaves that open."""
    whole = name.unindexed()
    if whole is None or name.numbered or kinds.candidates(reader, name)[0] != "vector":
        return None
    setting = reader.problem.setting
    for array in whole.raised().fonts():
        if not reader.use(array) & Use.BARE or array.own in setting.definitions:
            continue
        matrix = value_of(reader, array)
        if not isinstance(matrix.sort, Matrix) or ONE in shape(matrix):
            continue
        stated = setting.about(array).traits & {"rows", "columns"}
        ways = sorted(stated) or ["rows", "columns"][: 2 - ("rows" in reader.problem.nearby)]
        across = reader.choose(f"members {array.own}", ways, ambiguous=True) == "rows"
        matrix = reader.shapes.now(matrix if across else matrix.T)
        index = reader.integer(name.indices[0])
        runs_over(reader, index, shape(matrix)[0])
        matrix = reader.shapes.now(matrix)
        with reader.binding({"member": index}):
            j, c = reader.variable("j", INT), reader.variable("c", INT)
        part = "row" if across else "column"
        reader.scope[f"{name.written} is read as a {part} of {array.written}"] = None
        vector = build.table(j, c, shape(matrix)[1], 1, matrix[index, j])
        return build.named(name.key, vector, index)
    return None


def _assembled(reader: Reader, name: Name, value_of: _Lookup) -> Term | None:
    """An array whose entries are defined, or K beside the k(xᵢ, xⱼ) that fill it."""
    kind = kinds.candidates(reader, name)[0]
    if name.indices or kind not in ("vector", "matrix") or name.key in reader.unfolding:
        return None
    counters = [letter("i"), letter("j")][: 1 + (kind == "matrix")]
    definitions = reader.problem.setting.definitions
    facts = (definitions.get(member.key) for member in name.members(len(counters)))
    fact = next((x for x in facts if x and x.general and name.key not in keys_of(x.body)), None)
    if fact and fact.head and not fact.head.parameters:
        counters, body = list(fact.head.name.indices), fact.head.name.tree
    elif kind == "matrix" and (gram := _kernel_entry(reader, name, counters)):
        body = gram
        reader.scope[f"{name.written} is read as the matrix of the {spell(gram)}"] = None
    else:
        return None
    sizes = shape(symbol(name.key, kinds.sort_of(reader, name, name.key)))
    i, j = reader.variable("a", INT), reader.variable("b", INT)
    values = dict(zip(map(name_of, counters), (i, j), strict=False))
    reader.unfolding.append(name.key)
    try:
        with reader.binding(values, {i: sizes[0], j: sizes[1]}):
            cell = reader.term(body)
    finally:
        reader.unfolding.pop()
    if cell.sort not in SCALARS:
        return None
    reader.doubt(f"the entries of {name.written} may have properties that go unsaid")
    reader.defined[name] = reader.shapes.make("table", i, j, cell, *sizes)
    return build.named(name.key, reader.defined[name])


def _kernel_entry(reader: Reader, matrix: Name, counters: list[Node]) -> Node | None:
    setting = reader.problem.setting
    trees = (*reader.problem.sides, *(fact.body for fact in setting.definitions.values()))
    for part in (x for tree in trees for x in tree.walk() if x.kind is Kind.ROW):
        for head, group in zip(part.children, part.children[1:], strict=False):
            kernel = matrix.letter.text == "K" and head.text in ("k", "K", r"\kappa")
            points = [*map(name_of, arguments(group))] if kernel and is_group(group, "()") else []
            point = next((x for x in points if x and len(x.indices) == 1 and not x.numbered), None)
            if point and len(points) == 2 and matrix.key == spell(matrix.letter):
                pair = (replaced(point.tree, {point.indices[0]: x}) for x in counters)
                return row([head, node(Kind.GROUP, node(Kind.LIST, *pair, text=","), text="()")])
    return None
