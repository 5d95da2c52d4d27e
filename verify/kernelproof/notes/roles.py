"""Read notes from top to bottom, and cut each statement into steps with the words around them."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from kernelproof.notes import declarations, lexicon, properties, prose
from kernelproof.notes.chains import Chain
from kernelproof.notes.lexicon import Cue
from kernelproof.notes.memory import Memory
from kernelproof.notes.names import bound_by, keys_of
from kernelproof.notes.nodes import items, number
from kernelproof.notes.notation import Habits, tidy
from kernelproof.notes.questions import Oracle
from kernelproof.notes.sentences import Mention, Sentence, in_order
from kernelproof.notes.spelling import spell
from kernelproof.notes.steps import Step
from kernelproof.notes.syntax import EMPTY, Kind, Node
from kernelproof.notes.theorems import Theorems
from kernelproof.notes.thread import Thread
from kernelproof.notes.usage import Use, merged, usage_of
from kernelproof.results import Result, Span, Status

_NEARBY = 8  # sentences on either side whose formulas show how a name is used


class Walker:
    def __init__(
        self, sentences: list[Sentence], habit: Habits, oracle: Oracle, alone: bool
    ) -> None:
        self.sentences, self.habit, self.alone = sentences, habit, alone
        self.memory = Memory()
        self.thread = Thread(self.memory, oracle)
        self.theorems = Theorems(self.thread)
        self.last_side = EMPTY  # for a chain that starts with its relation sign
        self.previous: Mention | None = None
        self.fixed: deque[set[Node]] = deque(maxlen=4)  # indices that recent sentences left free

    def walk(self) -> Iterator[tuple[Step, Result]]:
        memory = self.memory
        having = [sentence for sentence in self.sentences if sentence.mentions]
        usages = [merged(usage_of(x.tree) for x in sentence.mentions) for sentence in having]
        position = 0
        for memory.now, sentence in enumerate(self.sentences):
            memory.section = sentence.section
            yield from self.theorems.open(sentence.text)
            memory.turn = memory.now if lexicon.TURN.search(sentence.text) else memory.turn
            if not sentence.mentions:
                continue
            window = slice(max(0, position - _NEARBY), position + _NEARBY)
            position += 1
            self.thread.nearby = dict(merged(usages[window]))
            for topic, pattern in lexicon.TOPICS.items():
                if any(pattern.search(near.text) for near in having[window]):
                    self.thread.nearby[topic] = Use.SEEN
            self.fixed.append({mention.tree for mention in sentence.mentions})
            first = sentence.mentions[0]
            line = first.source.line(first.formula.span.start)
            for said in prose.said_in(sentence):
                memory.describe(said, line)
            declarations.state_moments(memory, sentence, line)
            declarations.state_factors(memory, sentence, line)
            properties.state_independence(memory, sentence)
            for mention in in_order(sentence):
                yield from self._guarded(sentence, mention)
        yield from self.theorems.conclude()

    def _guarded(self, sentence: Sentence, mention: Mention) -> list[tuple[Step, Result]]:
        """A fault of ours on one formula must not cost the user the others."""
        try:
            return list(self._mention(sentence, mention))
        except Exception as error:
            reason = f"internal error ({type(error).__name__}: {error}); please report this"
            if isinstance(error, RecursionError):
                reason = "it is nested too deeply once its definitions are written out"
            step = self._step(sentence, mention, (mention.tree, EMPTY), 0)
            return [(step, Result("", Status.UNREAD, reason=reason))]

    def _mention(self, sentence: Sentence, mention: Mention) -> Iterator[tuple[Step, Result]]:
        tree, memory = mention.tree, self.memory
        for part in tree.walk():
            if (
                part.text in ("sum", "prod")
                and part.kind is Kind.OPERATOR
                and part.children[1] != EMPTY
            ):
                memory.ranges.update(dict.fromkeys(bound_by(part), part.children[1]))
        line = mention.source.line(mention.formula.span.start)
        conditions = [(x.lead, tidy(x.tree, self.habit)) for x in mention.statement.conditions]
        local, ranges = declarations.qualify(memory, conditions, line)
        for _, condition in (("", tree), *conditions):
            self.fixed[-1].update(
                items(condition.children[0] if condition.kind is Kind.CHAIN else condition)
            )
        self.thread.fixed = set().union(*self.fixed)
        if tree.kind is not Kind.CHAIN:
            if mention.formula.display:
                memory.aim_at(tree, line)
            self.last_side = tree
            if tree.kind is Kind.UNREAD and not tree.style and mention.formula.display:
                yield (
                    self._step(sentence, mention, (tree, EMPTY), 0),
                    Result("", Status.UNREAD, reason=tree.text),
                )
            return
        sides = list(tree.children[::2])
        continued = (
            sides[0] == EMPTY
            and (mention.formula.display or mention.adjoins)
            and self.last_side != EMPTY
            and tree.children[1].text in ("=", "<=", ">=")
        )
        if continued:
            sides[0] = self.last_side
        self.last_side = sides[-1] if sides[-1] != EMPTY else sides[-2]
        steps = [
            replace(
                self._step(sentence, mention, tuple(sides), place), conditions=local, ranges=ranges
            )
            for place in range(len(sides) - 1)
        ]
        if continued:
            steps = [
                replace(x, cue=Cue.CLAIM, chain=(EMPTY, *sides), place=x.place + 1, display=True)
                for x in steps
            ]
        if tree.children[1].text in ("to", "approx"):  # later forms of a quantity may be its limits
            self.thread.latest.clear()
        if mention.by_chance:
            memory.suspect(sides[0], "takes its values at random")
        if mention.by_chance or declarations.declare(memory, steps[0], tree):
            yield (
                steps[0],
                Result("", Status.GIVEN, statement=spell(tree), reason="describes a symbol"),
            )
        elif steps := [step for step in steps if step.right != EMPTY or step.left == EMPTY]:
            yield from self.theorems.settle(Chain(self.thread, steps))
            self.previous = mention
            if not steps[0].solving and (mention.formula.display or steps[0].left.children):
                memory.aim_at(tree, line)
        self.thread.seen.update(keys_of(tree))

    def _text(self, first: int, last: int) -> str:
        now = self.memory.now
        return " ".join(
            x.text for x in self.sentences[max(0, now + first) : max(0, now + last + 1)]
        )

    def _step(
        self, sentence: Sentence, mention: Mention, sides: tuple[Node, ...], place: int
    ) -> Step:
        written = mention.statement.tree
        parts = (
            written.children[2 * place : 2 * place + 3]
            if written.kind is Kind.CHAIN
            else (written,)
        )
        sign = parts[1] if parts[1:] else EMPTY
        spans = [part.span for part in parts if part.span.end] or [mention.formula.span]
        notes = " ".join(x.text for x in sign.children).lower()
        zeroed = len(sides) == 2 or number(0) in sides[place : place + 2]
        imposed = "!" in notes or (mention.solving and zeroed)
        cue = Cue.ASSUME if imposed else Cue.CLAIM if mention.solving else mention.cue
        cue = Cue.CASE if mention.cue is Cue.CASE and not mention.statement.lead and place else cue
        previous, following = self.previous, self._text(1, 1).lstrip()
        under = (
            previous is not None
            and previous.formula is mention.formula
            and previous.statement.row < mention.statement.row
        )
        lead_in = f"{self._text(-1, -1).rpartition('⟧')[2]} {sentence.text}"
        solving = mention.solving or bool(lexicon.SOLVED.search(lead_in))
        return Step(
            left=sides[place],
            sign=sign.text,
            right=sides[place + 1],
            source=mention.source,
            line=mention.source.line(sign.span.start if sign.span.end else spans[0].start),
            span=Span(min(x.start for x in spans), max(x.end for x in spans)),
            chain=sides,
            place=place,
            cue=cue,
            display=mention.formula.display,
            follows=mention.cue is Cue.CLAIM or (under and self.thread.open),
            solving=solving,
            stationary=solving and bool(lexicon.DIFFERENTIATING.search(lead_in)),
            hedged=bool(lexicon.HEDGED.search(f"{sentence.text} {notes} {following[:80]}")),
            disowned=bool(
                lexicon.DISOWNED.search(self._text(-2, 1))
                or lexicon.STRUCK.search(mention.source.quote(spans[0]))
            ),
            sweeping=bool(
                lexicon.SWEEPING.search(prose.unconsumed(f"{self._text(-3, 1)} {notes}"))
            ),
            universal=_quantified(sentence, mention),
            listed=sentence.fresh,
            lasting=sentence.context,
            carried=following.startswith(("then", "in this case", "in that case")),
            alone=self.alone,
        )


def _quantified(sentence: Sentence, mention: Mention) -> frozenset[str]:
    """The names that follow "for all", in the words or beside the formula."""
    trees = [sentence.mentions[int(at)].tree for at in lexicon.UNIVERSAL.findall(sentence.text)]
    trees += [x.tree for x in mention.statement.conditions if x.lead == "for all"]
    return frozenset[str]().union(*(keys_of(x) for tree in trees for x, _ in prose.subjects(tree)))
