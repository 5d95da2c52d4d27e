"""A step: one relation sign in the notes, with its two sides and the words around it."""

from dataclasses import dataclass

from kernelproof.notes.document import Source
from kernelproof.notes.facts import Fact
from kernelproof.notes.lexicon import Cue
from kernelproof.notes.spelling import spell
from kernelproof.notes.syntax import Node
from kernelproof.notes.nodes import relation
from kernelproof.results import Span


@dataclass(frozen=True)
class Step:
    left: Node
    sign: str
    right: Node
    source: Source
    line: int
    span: Span
    chain: tuple[Node, ...]  # every side of its chain
    place: int  # of its left side in the chain
    cue: Cue
    display: bool
    follows: bool = False  # it is said to follow from the relation before it, or is set under it
    hedged: bool = False  # the author does not say that it is exactly true
    sweeping: bool = False  # the text near it states properties without naming a symbol
    alone: bool = False  # it is all that the user gave, so nothing can be missing
    conditions: tuple[Fact, ...] = ()

    @property
    def link(self) -> Node:
        return relation(self.left, self.sign, self.right)

    @property
    def written(self) -> str:
        return spell(self.link)
