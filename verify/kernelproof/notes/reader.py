"""The state of one attempt to read a step as a typed term.

Where notation is ambiguous the reader makes a choice, and records what else it could have chosen.
`readings.py` tries other choices when the term does not fit together.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from kernelproof.core.sorts import INTEGERS, Sort
from kernelproof.core.terms import Term, fresh, symbol
from kernelproof.notes.facts import Fact, Setting
from kernelproof.notes.names import Name, name_of
from kernelproof.notes.nodes import NotUnderstood
from kernelproof.notes.shapes import Mismatch, Shapes
from kernelproof.notes.syntax import Kind, Node
from kernelproof.notes.usage import Usage, Use

MAX_NODES = 20_000  # definitions that use one another can unfold to any size


@dataclass(frozen=True)
class Problem:
    sides: tuple[Node, ...]
    setting: Setting
    usage: Usage  # in the step's chain, and in the facts that bear on it
    nearby: Usage  # in the surrounding text
    arrays: bool  # something here is a vector or a matrix


@dataclass
class Reader:
    problem: Problem
    rules: Mapping[Kind, Callable[["Reader", Node], Term]]
    choices: Mapping[str, str]

    shapes: Shapes = field(default_factory=Shapes)
    options: dict[str, Sequence[str]] = field(default_factory=dict)
    ambiguous: list[str] = field(default_factory=list)  # choices that shapes cannot settle
    visited: int = 0

    bound: dict[object, Term] = field(default_factory=dict)  # by Name, or by a role such as "dot"
    shifts: dict[str, tuple[list[Term], Term]] = field(default_factory=dict)
    inverted: set[Node] = field(default_factory=set)
    unfolding: list[str] = field(default_factory=list)
    sorts: dict[str, Sort] = field(default_factory=dict)
    names: dict[str, Name] = field(default_factory=dict)  # by the name of the symbol
    extents: dict[object, Term] = field(default_factory=dict)  # of indices, and of families
    guesses: list[tuple[Term, Term]] = field(default_factory=list)  # for sizes left unknown

    used: dict[Fact, None] = field(default_factory=dict)
    defined: dict[Name, Term] = field(default_factory=dict)
    assumed: dict[Term, None] = field(default_factory=dict)
    scope: dict[str, None] = field(default_factory=dict)
    doubts: dict[str, None] = field(default_factory=dict)  # why a counterexample may not count
    blanks: dict[str, None] = field(default_factory=dict)  # the same, for unknown functions
    fragile: str = ""  # why this reading can prove the step, but says nothing against it

    def term(self, tree: Node) -> Term:
        self.visited += 1
        if self.visited > MAX_NODES:
            raise NotUnderstood("it is too large once its definitions are written out")
        rule = self.rules[Kind.SYMBOL] if name_of(tree) else self.rules.get(tree.kind)
        if rule is None:
            what = tree.text if tree.kind is Kind.UNREAD else _STRANGE.get(tree.kind)
            raise NotUnderstood(what or "it uses notation that has no value of its own")
        return rule(self, tree)

    def integer(self, tree: Node) -> Term:
        value = self.term(tree)
        if value.sort not in INTEGERS:
            raise Mismatch("an index or a size is not an integer", value, broadcast=True)
        return value

    def choose(self, key: str, options: Sequence[str], ambiguous: bool = False) -> str:
        options = self.options.setdefault(key, options)
        if ambiguous and len(options) > 1 and key not in self.ambiguous:
            self.ambiguous.append(key)
        return self.choices.get(key, options[0])

    def use(self, name: Name) -> Use:
        return self.problem.usage.get(name.own, Use.NONE)

    def doubt(self, reason: str, fragile: bool = False) -> None:
        self.doubts[reason] = None
        self.fragile = reason if fragile else self.fragile

    def extent(self, owner: object) -> Term:
        """How far an index or a family runs, which may not be known yet."""
        if owner not in self.extents:
            self.extents[owner] = self.shapes.unknown()
        return self.extents[owner]

    def variable(self, text: str, sort: Sort) -> Term:
        """A symbol to bind, which captures nothing that is in scope."""
        held = [*self.bound.values(), *(x for places, _ in self.shifts.values() for x in places)]
        return fresh(symbol(text, sort), (x for value in held for x in value.free))

    @contextmanager
    def binding(
        self, values: Mapping[Any, Term | None], extents: Mapping[Term, Term] | None = None
    ) -> Iterator[None]:
        """Names mean `values` for a while, even inside definitions. None unbinds a name.

        `extents` says how far each newly bound index runs.
        """
        before, hidden = self.bound, {index: self.extents.get(index) for index in extents or ()}
        self.bound = {key: x for key, x in {**before, **values}.items() if x is not None}
        self.extents.update((extents or {}).items())
        try:
            yield
        finally:
            self.bound = before
            for index, extent in hidden.items():
                del self.extents[index]
                if extent is not None:
                    self.extents[index] = extent


_STRANGE = {
    Kind.DOTS: "nothing says what its dots stand for",
    Kind.WORDS: "part of it is in words",
    Kind.EMPTY: "part of it is missing",
    Kind.LIST: "it relates lists",
}
