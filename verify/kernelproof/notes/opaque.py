"""Quantities that stay unknown, so that the algebra around them can still be checked."""

from kernelproof.core import build
from kernelproof.core.sorts import REAL, Sort
from kernelproof.core.terms import Term, make
from kernelproof.notes import kinds
from kernelproof.notes.names import Name, free_names
from kernelproof.notes.nodes import node
from kernelproof.notes.reader import Reader
from kernelproof.notes.spelling import spell
from kernelproof.notes.symbols import applied, named_value, varies
from kernelproof.notes.syntax import Kind, Node
from kernelproof.notes.usage import Use


def opaque(reader: Reader, tree: Node, array: bool = False, number: bool = False) -> Term:
    """An unknown quantity, which depends on every index and every variable in it."""
    names = reader.problem.setting.reach(tree)
    names += [x for name in names for label in name.labels for x in free_names(label)]
    counters = [x for x in dict.fromkeys(names) if reader.use(x) & Use.WHOLE and not x.indices]
    variables = [x for x in dict.fromkeys(names) if x not in counters and varies(reader, x)]
    template = spell(tree, {x.letter: f"#{at}" for at, x in enumerate(counters, 1)})
    title = "{" + template.replace("#", r"\cdot_") + "}"
    given = [named_value(reader, x) for x in (*counters, *variables)]
    name = Name(Node(Kind.SYMBOL, "x"), title)
    sort: Sort = REAL
    if array or (reader.problem.arrays and not number):
        reader.choose(
            title, ["vector", "real", "matrix", "row"] if array else ["real", "vector", "matrix"]
        )
        sort = kinds.sort_of(reader, name, title)
    if "outcome" in reader.bound:
        given.append(reader.bound["outcome"])
    reader.names[title] = name
    reader.blanks[f"{spell(tree).replace(' ', '{}')} is treated as an unknown quantity"] = None
    result = applied(reader, title, given, len(counters), sort)
    return make("named", result, *given[: len(counters)], data=template) if given else result


def probability(reader: Reader, name: Name, group: Node) -> Term:
    """p(x | y) as p(x, y) / p(y), each of which is an unknown quantity."""
    head = Node(
        Kind.SYMBOL,
        name.letter.text.replace("Pr", "P"),
        style=name.letter.style.replace("bb", "").replace("roman", ""),
    )
    written = name.tree
    content = group.children[0]
    if content.kind is not Kind.GIVEN or content.text != "|" or name.key != spell(name.letter):
        simple = name.key == spell(name.letter) and content.text != ";"
        return (
            _joint(reader, head, _events(content))
            if simple
            else opaque(reader, node(Kind.ROW, written, group), number=True)
        )
    given = _events(content.children[1])
    ratio = _joint(reader, head, [*_events(content.children[0]), *given]) / _joint(
        reader, head, given
    )
    counters = [
        x for x in dict.fromkeys(free_names(group)) if reader.use(x) & Use.WHOLE and not x.indices
    ]
    template = spell(
        node(Kind.ROW, written, group), {x.letter: f"#{at}" for at, x in enumerate(counters, 1)}
    )
    return build.named(template, ratio, *(named_value(reader, x) for x in counters))


def _events(tree: Node) -> list[Node]:
    if tree.kind is Kind.LIST or (tree.kind is Kind.BINARY and tree.text in ("cap", "and")):
        return [event for child in tree.children for event in _events(child)]
    return [tree]


def _joint(reader: Reader, head: Node, events: list[Node]) -> Term:
    listed = node(Kind.LIST, *sorted(set(events), key=spell), text=",")
    return opaque(reader, node(Kind.ROW, head, node(Kind.GROUP, listed, text="()")), number=True)
