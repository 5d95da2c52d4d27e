"""What a theorem states is checked after its proof, against what the proof has reached."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from msgspec import structs

from kernelproof.notes import lexicon
from kernelproof.notes.chains import Chain
from kernelproof.notes.facts import Fact
from kernelproof.notes.lexicon import Cue
from kernelproof.notes.steps import Step
from kernelproof.notes.thread import Thread
from kernelproof.results import Result, Status

Settled = tuple[Step, Result]


@dataclass
class Theorems:
    thread: Thread
    goals: list[tuple[Step, Result, list[Fact]]] = field(default_factory=list)
    stating: bool = False  # between "Theorem" and "Proof"
    proving: bool = False

    def open(self, sentence: str) -> Iterator[Settled]:
        """Follow the words with which a sentence opens."""
        if lexicon.PROOF.search(sentence[:20]):
            self._start_proof()
        elif lexicon.STATEMENT.search(sentence[:20]):
            yield from self.conclude()
            self.stating = True

    def settle(self, chain: Chain) -> list[Settled]:
        """The chain's results, without one that has to wait for the proof."""
        (first, result), *rest = settled = chain.settle()
        stated = self.stating and first.display and first.cue in (Cue.CLAIM, Cue.NONE)
        if stated and result.status in (Status.GIVEN, Status.UNDECIDED):
            self.goals.append((first, result, chain.stored))
            return rest
        return settled

    def _start_proof(self) -> None:
        """What a theorem states is not known in its own proof."""
        for step, _, facts in self.goals if self.stating else ():
            self.thread.latest.pop(step.left, None)
            self.thread.equations.clear()
            for fact in facts:
                self.thread.memory.retract(fact)
        self.proving, self.stating = self.stating, False

    def conclude(self) -> Iterator[Settled]:
        """A goal that the proof did not reach stays in force, as it may explain a symbol."""
        goals, self.goals = self.goals, []
        memory = self.thread.memory
        for step, result, facts in goals:
            later = self._reached(step) if self.proving else None
            for fact in facts if self.proving and not later else ():
                if fact.head and not memory.definition(fact.head.key):
                    memory.define(replace(fact, born=memory.now, section=memory.section))
            yield step, later or result
        self.proving = self.stating = False

    def _reached(self, step: Step) -> Result | None:
        if end := self.thread.reached.get(step.link):
            return structs.replace(end, reason=f"the proof arrives at it on line {end.line}")
        again = replace(step, cue=Cue.CLAIM, follows=True)
        return Chain(self.thread, [again]).as_claim(again)
