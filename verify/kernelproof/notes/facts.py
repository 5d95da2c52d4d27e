"""What a text has said so far: descriptions of names, definitions and other relations."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

from kernelproof.notes.names import Name, free_names, keys_of, name_of, squared
from kernelproof.notes.nodes import PLACEHOLDER, is_group, items, peel
from kernelproof.notes.spelling import spell
from kernelproof.notes.syntax import EMPTY, Kind, Node

Sort = Literal["", "real", "integer", "size", "vector", "matrix", "element"]
Ranges = tuple[tuple[Node, Node, Node], ...]  # (index, first, last)
DISTRIBUTED = "has a given distribution"
RECENT = 6  # sentences
PROBABILITIES = frozenset({"p", "P", "Pr", "Prob", "q", r"\pi"})


@dataclass(frozen=True)
class Description:
    """What words and sets say about a name. For a function or a family, about its values."""

    sort: Sort = ""
    sizes: tuple[Node, ...] = ()
    traits: frozenset[str] = frozenset()
    length: Node = EMPTY  # of a family
    doubt: str = ""  # words about it that matter, and that we cannot turn into a hypothesis

    derived: bool = False  # those words only say that it is computed from other things

    def __or__(self, later: "Description") -> "Description":
        keep = self.sizes and (not later.sizes or not later.sort)
        return Description(
            self.sort if keep and later.sort != "element" else later.sort or self.sort,
            self.sizes if keep else later.sizes,
            self.traits | later.traits,
            self.length if later.length == EMPTY else later.length,
            later.doubt if later.doubt and not (later.derived and self.doubt) else self.doubt,
            all(x.derived for x in (self, later) if x.doubt),
        )


NOTHING = Description()


@dataclass(frozen=True)
class Head:
    """The left side of a definition: a name, and the parameters of a function."""

    name: Name
    parameters: tuple[Node, ...] = ()
    signature: str = ""

    @property
    def key(self) -> str:
        return self.name.own + self.signature


def arguments(group: Node) -> list[Node]:
    content = group.children[0]
    sides = content.children if content.kind is Kind.GIVEN else (content,)
    return [item for side in sides for item in items(side)]


def signature(name: Name, group: Node) -> str:
    """p(x) and p(y | x) are different functions: their arguments are part of their names."""
    if name.letter.text not in PROBABILITIES:
        return ""
    content = group.children[0]
    sides = content.children if content.kind is Kind.GIVEN else (content,)
    stems = (",".join(map(_variable, items(side))) for side in sides)
    return f"({'|'.join(stems)})"


def called_keys(tree: Node) -> frozenset[str]:
    """Where to look for the definitions of p(x) and of f′."""
    found = {name.own.replace("'", "") for name in free_names(tree)}
    for part in tree.walk():
        for head, following in pairwise(part.children if part.kind is Kind.ROW else ()):
            name, group = name_of(head), peel(following)[0]
            if name and is_group(group, "()"):
                found |= {
                    name.own + signature(name, group),
                    name.key + signature(name, group),
                    name.stem,
                }
    return frozenset(found)


def _variable(argument: Node) -> str:
    name = next(free_names(argument), None)
    if argument.kind in (Kind.BINARY, Kind.CHAIN, Kind.SUP) and not name_of(argument):
        return spell(argument.children[0] if squared(argument) else argument)
    return "" if name is None else name.written if name.numbered else name.stem


def head_of(tree: Node) -> Head | None:
    if name := name_of(tree):
        return Head(name)
    if tree.kind is not Kind.ROW or len(tree.children) != 2:
        return None
    name, group = name_of(tree.children[0]), tree.children[1]
    if name is None or not is_group(group, "()"):
        return None
    parameters = arguments(group)
    if parameters == [PLACEHOLDER]:
        return Head(name)
    if (
        not parameters
        or len(set(parameters)) < len(parameters)
        or not all(name_of(x) or squared(x) for x in parameters)
    ):
        return None
    return Head(name, tuple(parameters), signature(name, group))


@dataclass(frozen=True, eq=False)
class Fact:
    """A relation that the text gives, or that defines its head."""

    tree: Node  # a chain of one link; a definition's body is its right side
    line: int
    born: int  # the number of its sentence
    section: int
    until: int | None = None  # the last sentence that it holds for
    head: Head | None = None
    firm: bool = True  # the text assumes it, and does not just arrive at it
    general: bool = True  # holds for every value of its free indices
    universal: frozenset[str] = frozenset()  # and of these names
    ranges: Ranges = ()

    @property
    def body(self) -> Node:
        return self.tree.children[2]


@dataclass(frozen=True)
class Setting:
    """All that bears on one step."""

    descriptions: dict[str, Description] = field(default_factory=dict)
    definitions: dict[str, Fact] = field(default_factory=dict)
    relations: tuple[Fact, ...] = ()
    ranges: dict[Node, Node] = field(default_factory=dict)  # where each index last ended
    doubts: tuple[str, ...] = ()
    stale: frozenset[str] = frozenset()  # the definitions that were made long ago
    now: int = 0
    premises: tuple[Fact, ...] = ()  # the relations of which the step is read as a consequence

    def recent(self) -> "Setting":
        """Without what was said a while ago, and may have been about other things."""
        definitions = {key: x for key, x in self.definitions.items() if self.now - x.born <= RECENT}
        relations = tuple(x for x in self.relations if self.now - x.born <= RECENT)
        lines = sorted(x.line for key, x in self.definitions.items() if key not in definitions)
        doubts = (*self.doubts, *(f"the definition on line {x} does not fit" for x in lines))
        return replace(self, definitions=definitions, relations=relations, doubts=doubts)

    def without(self, keys: frozenset[str]) -> "Setting":
        """With these names free to take any value."""
        definitions = {key: x for key, x in self.definitions.items() if key not in keys}
        relations = tuple(x for x in self.relations if keys.isdisjoint(keys_of(x.tree)))
        return replace(self, definitions=definitions, relations=relations)

    def about(self, name: Name) -> Description:
        own = self.descriptions.get(name.own, NOTHING)
        return self.descriptions.get(name.key, NOTHING) | own if name.numbered else own

    def reach(self, tree: Node) -> list[Name]:
        """The free names of `tree`, and of the definitions that it leads to."""
        found: dict[Name, None] = {}
        seen: set[str] = set()
        pending = [(tree, frozenset[Node]())]
        while pending:
            for name in free_names(*pending.pop()):
                found[name] = None
                for key in {name.key, name.own} - seen:
                    seen.add(key)
                    if (fact := self.definitions.get(key)) and fact.head:
                        pending.append((fact.body, frozenset(fact.head.parameters)))
        return list(found)
