"""A step: one relation sign in the notes, with its two sides and the words around it."""

from dataclasses import dataclass

from kernelproof.notes.document import Source
from kernelproof.notes.facts import Fact, Ranges
from kernelproof.notes.lexicon import Cue
from kernelproof.notes.nodes import relation
from kernelproof.notes.spelling import spell
from kernelproof.notes.syntax import Node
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
    solving: bool = False  # the words before it speak of imposing or solving an equation
    stationary: bool = False  # and of a derivative
    hedged: bool = False  # the author does not say that it is exactly true
    disowned: bool = False  # the author calls it wrong, or strikes out a term of it
    sweeping: bool = False  # the text near it states properties without naming a symbol
    universal: frozenset[str] = frozenset()  # it is said to hold for all values of these names
    alone: bool = False  # it is all that the user gave, so nothing can be missing
    listed: bool = False  # it opens a list item, as one of several examples may
    lasting: bool = False  # it is in a context comment, and so holds until it is replaced
    carried: bool = False  # the next sentence goes on under its condition
    conditions: tuple[Fact, ...] = ()
    ranges: Ranges = ()

    @property
    def opens(self) -> bool:
        """Whether the words before the formula speak of this step."""
        return self.place == 0 or not self.display

    def until(self, now: int, passing: bool = False) -> int | None:
        """The last sentence for which it holds, if given. `passing` is for examples: p = 2."""
        if self.lasting:
            return None
        if self.cue is Cue.CASE or (passing and self.cue is Cue.ASIDE and not self.display):
            return now + self.carried
        if passing:
            return now + (6 if self.display or self.cue is Cue.ASSUME else 1)
        return None

    @property
    def link(self) -> Node:
        return relation(self.left, self.sign, self.right)

    @property
    def written(self) -> str:
        return spell(self.link)
