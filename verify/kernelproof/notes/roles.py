"""Read notes from top to bottom, and give each relation its role and its result."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import msgspec

from kernelproof.notes import indices, lexicon, prose, verdicts
from kernelproof.notes.conditions import COMPARISONS, DEFINITE, EQUALS
from kernelproof.notes.facts import Fact, Head, head_of
from kernelproof.notes.lexicon import Cue
from kernelproof.notes.memory import Memory, is_range
from kernelproof.notes.names import bound_by, free_names, keys_of, name_of
from kernelproof.notes.notation import MALFORMED, Habits, tidy
from kernelproof.notes.questions import Oracle
from kernelproof.notes.sentences import Mention, Sentence, in_order
from kernelproof.notes.spelling import spell
from kernelproof.notes.steps import Step
from kernelproof.notes.syntax import EMPTY, Kind, Node, Statement
from kernelproof.notes.nodes import contains, items, links, offset, relation
from kernelproof.notes.usage import Usage, merged, usage_of
from kernelproof.notes.verdicts import Finding, Outcome, plain_result
from kernelproof.results import WRONG, Result, Span, Status

_NEARBY = 8  # sentences on either side whose formulas show how a name is used
_DESCRIBING = ("in", "notin", ":", "to", "mapsto", "sim", "subset", "supset", "gets", "perp")
_GIVING = (Cue.ASSUME, Cue.CASE)


class Walker:
    def __init__(
        self, sentences: list[Sentence], habit: Habits, oracle: Oracle, alone: bool
    ) -> None:
        self.sentences, self.habit, self.oracle, self.alone = sentences, habit, oracle, alone
        self.memory = Memory()
        self.nearby: Usage = {}
        self.last_side = EMPTY  # for a chain that starts with its relation sign
        self.previous: tuple[Mention, Fact | None] | None = None
        self.latest: dict[Node, Fact] = {}  # the last form of each left side
        self.goals: list[Fact] | None = None  # what a theorem states, until its proof starts
        self.fixed: deque[set[Node]] = deque(maxlen=6)  # indices that recent sentences left free

    def walk(self) -> Iterator[tuple[Step, Result]]:
        memory = self.memory
        usages = [
            merged(usage_of(m.tree) for m in sentence.mentions) for sentence in self.sentences
        ]
        having = [at for at, sentence in enumerate(self.sentences) if sentence.mentions]
        position = 0
        for at, sentence in enumerate(self.sentences):
            memory.now, memory.section = at, sentence.section
            self._follow_structure(sentence)
            if not sentence.mentions:
                continue
            window = having[max(0, position - _NEARBY) : position + _NEARBY]
            position += 1
            self.nearby = dict(merged(usages[near] for near in window))
            if any(
                "spectral" in self.sentences[near].text
                or "operator norm" in self.sentences[near].text
                for near in window
            ):
                self.nearby["spectral"] = self.nearby.get("spectral", usages[at][""])
            self.fixed.append({m.tree for m in sentence.mentions})
            first = sentence.mentions[0]
            for said in prose.said_in(sentence):
                memory.describe(said, first.source.line(first.formula.span.start))
            for mention in in_order(sentence):
                yield from self._mention(sentence, mention)

    def _follow_structure(self, sentence: Sentence) -> None:
        """What a theorem states is not known in its own proof."""
        opening = sentence.text[:20]
        if lexicon.PROOF.search(opening):
            for fact in self.goals or ():
                self.memory.retract(fact)
                self.latest.pop(fact.tree.children[0], None)
            self.goals = None
        elif lexicon.STATEMENT.search(opening):
            self.goals = []

    def _mention(self, sentence: Sentence, mention: Mention) -> Iterator[tuple[Step, Result]]:
        tree, written = mention.tree, mention.statement.tree
        for part in tree.walk():
            if part.text in ("sum", "prod") and part.children[1] != EMPTY:
                self.memory.ranges.update(dict.fromkeys(bound_by(part), part.children[1]))
        local, ranges = self._conditions(mention, mention.statement.conditions)
        if tree.kind is not Kind.CHAIN:
            self.last_side = tree
            if tree.kind is Kind.UNREAD and tree.style == "" and mention.formula.display:
                self.memory.suspect(tree, "occurs in a formula that was not read")
                step = self._step(sentence, mention, (tree, EMPTY), "", written, 0)
                yield step, Result("", Status.UNREAD, reason=tree.text)
            return
        sides = list(tree.children[::2])
        continued = (
            sides[0] == EMPTY
            and self.last_side != EMPTY
            and tree.children[1].text in ("=", "<=", ">=")
        )
        if continued:
            sides[0] = self.last_side
        self.last_side = sides[-1] if sides[-1] != EMPTY else sides[-2]
        signs = [sign.text for sign in tree.children[1::2]]
        steps = [
            replace(
                self._step(sentence, mention, tuple(sides), sign, written, place), conditions=local
            )
            for place, sign in enumerate(signs)
        ]
        if continued:
            steps[0] = replace(
                steps[0], cue=Cue.CLAIM, chain=(EMPTY, *sides), place=1, display=True
            )
        if self._declares(steps, tree):
            yield (
                steps[0],
                Result("", Status.GIVEN, statement=spell(tree), reason="describes a symbol"),
            )
            return
        steps = [step for step in steps if step.right != EMPTY or step.left == EMPTY]
        settled = Chain(self, mention, steps, ranges).settle()
        yield from zip(steps, settled, strict=True)

    def _step(
        self,
        sentence: Sentence,
        mention: Mention,
        sides: tuple[Node, ...],
        sign: str,
        written: Node,
        place: int,
    ) -> Step:
        parts = written.children[2 * place : 2 * place + 3] if sign else (written,)
        spans = [part.span for part in parts if part.span.end > part.span.start] or [
            mention.formula.span
        ]
        at = self.memory.now
        before = self.sentences[at - 1].text if at else ""
        around = " ".join(x.text for x in self.sentences[max(0, at - 3) : at + 2])
        solving = bool(
            lexicon.SOLVING.search(
                sentence.text.partition(f"⟦{sentence.mentions.index(mention)}⟧")[0]
            )
        )
        under = (
            self.previous is not None
            and self.previous[0].formula is mention.formula
            and self.previous[0].statement.row < mention.statement.row
        )
        opens = (
            self.previous is None
            or self.previous[0] not in sentence.mentions
            or self.previous[1] is None
        )
        cue = Cue.ASSUME if solving and opens else mention.cue
        notes = " ".join(x.text for x in parts[1].children) if sign else ""
        if "!" in notes:
            cue = Cue.ASSUME
        return Step(
            sides[place], sign, sides[place + 1], mention.source,
            mention.source.line((parts[1] if sign and parts[1].span.end else parts[0]).span.start or spans[0].start),
            Span(min(x.start for x in spans), max(x.end for x in spans)),
            sides, place, cue, mention.formula.display,
            follows=cue is Cue.CLAIM or (under and self.previous is not None and self.previous[1] is not None),
            hedged=bool(lexicon.HEDGED.search(f"{before} {sentence.text} {notes.lower()} {self.sentences[at + 1].text[:80] if at + 1 < len(self.sentences) else ''}")),
            sweeping=bool(lexicon.SWEEPING.search(prose.unconsumed(around + " " + notes.lower()))),
            alone=self.alone,
        )  # fmt: skip

    def _conditions(
        self, mention: Mention, conditions: tuple[Statement, ...]
    ) -> tuple[tuple[Fact, ...], tuple[tuple[Node, Node, Node], ...]]:
        """Take in what qualifies a statement. Returns its hypotheses, and the ranges of its indices."""
        memory, local, ranges = self.memory, [], []
        line = mention.source.line(mention.formula.span.start)
        for statement in conditions:
            tree = tidy(statement.tree, self.habit)
            self.fixed[-1].update(items(tree.children[0] if tree.kind is Kind.CHAIN else tree))
            if found := _counted(tree):
                ranges += found
                memory.ranges.update({index: last for index, _, last in found})
                continue
            for subject, description in prose.subjects(tree):
                memory.describe(prose.Said(subject, description), line)
            for left, sign, right in links(tree):
                head = head_of(left) if sign.text in EQUALS else None
                fact = memory.fact(relation(left, sign.text, right), line)
                if head and statement.lead in ("where", "with") and head.key not in keys_of(right):
                    memory.define(_as_definition(fact, head, ()))
                elif sign.text != "in" or right.kind is Kind.GROUP:
                    local.append(replace(fact, general=False))
        return tuple(local), tuple(ranges)

    def _declares(self, steps: list[Step], tree: Node) -> bool:
        """Take in a statement that only describes symbols, such as x ∈ [0, 1] or i = 1, …, n."""
        memory, step = self.memory, steps[0]
        until = self.until(step, numeric=False)
        if found := _counted(tree):
            memory.ranges.update({index: last for index, _, last in found})
            self.fixed[-1].update(index for index, _, _ in found)
        elif any(side.kind is Kind.DOTS for side in step.chain):
            for fact in prose.ordered_family(tree):
                memory.assume(replace(memory.fact(fact[0], step.line, until), ranges=fact[1]))
        elif (
            step.sign == "in"
            and step.right.kind is Kind.GROUP
            and not contains(step.right, Kind.GIVEN)
        ):
            for subject in prose.members(step.left):
                memory.assume(memory.fact(relation(subject, "in", step.right), step.line, until))
        elif step.sign in ("gets", "perp", "subset") or (
            step.sign == "sim" and not prose.subjects(tree)
        ):
            memory.suspect(step.left, f"is qualified on line {step.line}")
            if step.sign == "gets" and (name := name_of(step.left)):
                memory.forget(name.own, memory.now + 1)
        elif step.sign == "sim":
            for link in prose.moments_of(tree):
                memory.assume(memory.fact(link, step.line, until))
        elif step.sign not in _DESCRIBING:
            return False
        return True

    def until(self, step: Step, numeric: bool) -> int | None:
        """The last sentence for which a given relation holds, if it is only for a while."""
        now = self.memory.now
        following = self.sentences[now + 1].text.lstrip() if now + 1 < len(self.sentences) else ""
        if self.sentences[now].context:
            return None
        if step.cue is Cue.CASE or (step.cue is Cue.ASIDE and numeric and not step.display):
            return now + following.startswith(("then", "in this case", "in that case"))
        if step.cue in (Cue.NONE, Cue.CLAIM) and not step.display and numeric:
            return now + 1
        return now + 6 if numeric else None


class Chain:
    """The steps of one statement, which are evidence for and against one another."""

    def __init__(
        self,
        walker: Walker,
        mention: Mention,
        steps: list[Step],
        ranges: tuple[tuple[Node, Node, Node], ...],
    ) -> None:
        self.walker, self.memory, self.mention = walker, walker.memory, mention
        self.steps, self.ranges = steps, ranges
        self.stored: Fact | None = None

    def settle(self) -> list[Result]:
        found = [self._first_look(step) for step in self.steps]
        holds = [isinstance(x, Outcome) and x.finding is Finding.HOLDS for x in found]
        results = []
        for at, (step, outcome) in enumerate(zip(self.steps, found, strict=True)):
            if isinstance(outcome, Outcome):
                among = any(holds) or self._bridged(at, found)
                outcome = self._second_look(step, outcome, among)
            results.append(outcome)
        self._remember(results)
        self.walker.previous = self.mention, self.stored
        return results

    def _examine(self, step: Step) -> Outcome:
        setting = self.memory.setting([step.link], step.conditions)
        return verdicts.examine(step, setting, self.walker.nearby, self.walker.oracle)

    def _first_look(self, step: Step) -> Result | Outcome:
        """The result, if the step's form settles it; otherwise what became of it as a claim."""
        if (damage := self._damage(step)) is not None:
            return damage
        if step.sign not in COMPARISONS and step.sign not in DEFINITE:
            if step.sign in _DESCRIBING:
                return plain_result(step, Status.GIVEN, "describes a symbol")
            self.memory.suspect(step.left, f"is qualified on line {step.line}") if head_of(
                step.left
            ) else None
            return plain_result(
                step, Status.UNDECIDED, "only equations and inequalities are checked"
            )
        if reason := indices.stray(step, set().union(*self.walker.fixed)):
            return plain_result(step, Status.ILL_FORMED, reason)
        if defining := self._defining(step):
            return self._definition(step, *defining)
        fact = self.memory.fact(step.link, step.line)
        opening = step.place == 0 or not step.display
        if opening and (step.cue in _GIVING or (is_range(fact) and not self._defined(step.left))):
            if (
                is_range(fact)
                or step.left.kind is Kind.LIST
                or step.cue is Cue.CASE
                or not self._defined(step.left)
            ):
                return self._given(step, "assumed")
        if step.left.kind is Kind.LIST or step.right.kind is Kind.LIST:
            return (
                self._given(step, "assumed")
                if step.sign != "="
                else plain_result(step, Status.GIVEN, "lists values")
            )
        earlier = (
            self.walker.latest.get(step.left) if step.place == 0 and step.sign == "=" else None
        )
        if earlier and self.memory.is_live(earlier) and not self.memory.is_stale(earlier):
            if earlier.body == step.right:
                return plain_result(step, Status.GIVEN, f"repeats line {earlier.line}")
            onward = self._examine(replace(step, left=earlier.body))
            if onward.finding is Finding.HOLDS:
                reason = f"follows from line {earlier.line}"
                return replace(onward, result=msgspec.structs.replace(onward.result, reason=reason))
            direct = self._examine(step)
            fallback = onward.finding is Finding.FAILS and direct.finding is not Finding.HOLDS
            return (
                onward
                if fallback
                and (direct.finding is not Finding.FAILS or not self._defined(step.left))
                else direct
            )
        known = [x for name in free_names(step.link) for x in self.memory.related(name)]
        if same := next(
            (
                x
                for x in known
                if x.tree in (step.link, relation(step.right, "=", step.left))
                and (x.tree == step.link or step.sign == "=")
            ),
            None,
        ):
            self.stored = same
            return plain_result(step, Status.GIVEN, f"repeats line {same.line}")
        return self._examine(step)

    def _damage(self, step: Step) -> Result | None:
        for part in step.link.walk():
            if part.kind is Kind.UNREAD:
                self.memory.suspect(
                    step.link, "occurs in a formula that was not read"
                ) if step.place == 0 else None
                if (head := head_of(step.left)) and step.place == 0:
                    self.memory.forget(head.key, self.memory.now + 1)
                status = Status.ILL_FORMED if part.style == MALFORMED else Status.UNREAD
                return Result("", status, reason=part.text)
        if EMPTY in (step.left, step.right):
            return Result("", Status.UNREAD, reason="one side is missing")
        return None

    def _defined(self, side: Node) -> Fact | None:
        head = head_of(side)
        if head is None:
            return None
        for key in (head.key, head.name.key + head.signature):
            fact = self.memory.definition(key)
            if fact and fact.head and (fact.general or fact.head.name.indices == head.name.indices):
                return fact
        return None

    def _defining(self, step: Step) -> tuple[Head, Node] | None:
        """The name that the step gives a meaning to, and that meaning."""
        if step.sign not in EQUALS:
            return None
        pairs = [(step.left, step.right), (step.right, step.left)]
        for side, body in pairs[::-1] if step.sign == "=:" else pairs:
            head = head_of(side)
            if head is None or not self._definable(head, side, body):
                continue
            if side is step.left and step.place > 0 and step.chain[step.place - 1] != EMPTY:
                continue
            marked = step.sign == (":=" if side is step.left else "=:")
            if (
                not self._defined(side)
                or marked
                or (
                    side is step.left
                    and step.cue in (*_GIVING, Cue.ASIDE)
                    and self._defined(side).body != body
                )
            ):  # type: ignore[union-attr]
                return head, body
        return None

    def _definable(self, head: Head, side: Node, body: Node) -> bool:
        letter = head.name.letter
        special = (
            letter.style == "bb"
            or letter.text.lower() in ("var", "cov", "0", "1")
            or (letter.text == "E" and head.parameters)
        )
        if (
            special
            or (letter.text == "I" and not head.name.below and not head.parameters)
            or head.name.stem.endswith("'")
            and head.parameters
            and self.memory.definition(head.name.own.replace("'", ""))
        ):
            return False
        reached = self.memory.setting([body]).reach(body)
        return (
            not any(x == head.name and (not head.signature or side in body.walk()) for x in reached)
            and body.kind is not Kind.LIST
        )

    def _definition(self, step: Step, head: Head, body: Node) -> Result:
        memory = self.memory
        if not self.walker.alone or len(self.steps) > 1 or step.sign != "=":
            tied = [
                x for x in memory.related(head.name) if not is_range(x) and not memory.is_stale(x)
            ]
        else:
            tied = []
        result = plain_result(step, Status.GIVEN, f"defines {head.name.written}")
        if tied and step.follows and step.sign == "=":
            outcome = self._examine(step)
            if outcome.finding is Finding.HOLDS:
                result = outcome.result
            elif (
                outcome.finding is Finding.FAILS
                and not isinstance(
                    blamed := verdicts.blame(step, outcome, self.walker.oracle, False), str
                )
                and blamed.repair
                and blamed.repair.status is Status.PROVED
            ):
                return blamed
        elif (fault := self._misshapen(step, body)) is not None:
            return fault
        self._define(step, head, body)
        return result

    def _misshapen(self, step: Step, body: Node) -> Result | None:
        setting = self.memory.setting([body])
        if sum(bool(said.sizes) for said in setting.descriptions.values()) == 0:
            return None
        unfit = verdicts.unfit(body, step, setting, self.walker.nearby)
        return (
            plain_result(step, Status.ILL_FORMED, str(unfit))
            if unfit and verdicts.ill_formed(step, unfit)
            else None
        )

    def _define(self, step: Step, head: Head, body: Node) -> None:
        memory = self.memory
        if step.conditions and any(not is_range(x) or not head.parameters for x in step.conditions):
            memory.suspect(step.left, f"is defined by cases on line {step.line}")
            return
        if shape := prose.shape_from_entries(head.name, body):
            memory.describe(prose.Said(step.left, shape), step.line)
            return
        side = step.left if body is step.right else step.right
        until = self.walker.until(step, numeric=not keys_of(body) and not head.parameters)
        fact = _as_definition(
            memory.fact(relation(side, "=", body), step.line, until), head, self.ranges
        )
        memory.define(fact)
        self._note_goal(step, fact)

    def _note_goal(self, step: Step, fact: Fact) -> None:
        if self.walker.goals is not None and step.cue in (Cue.CLAIM, Cue.NONE) and step.display:
            self.walker.goals.append(fact)

    def _given(self, step: Step, reason: str, status: Status = Status.GIVEN) -> Result:
        memory = self.memory
        fact = memory.fact(step.link, step.line)
        temporary = not is_range(fact) and not step.display and step.cue is not Cue.ASSUME
        until = self.walker.until(step, numeric=temporary)
        if step.conditions and any(not is_range(x) for x in step.conditions):
            memory.suspect(step.link, f"is qualified on line {step.line}")
        else:
            general = step.cue is not Cue.CASE
            for left in prose.members(step.left):
                self.stored = replace(
                    fact,
                    tree=relation(left, step.sign, step.right),
                    until=until,
                    ranges=self.ranges,
                    general=general,
                    settled=status is Status.GIVEN,
                )
                memory.assume(self.stored)
                self._note_goal(step, self.stored)
        return plain_result(step, status, reason)

    def _bridged(self, at: int, found: list[Result | Outcome]) -> bool:
        """Whether the chain holds once a side between two failing steps is skipped."""
        for first in (at - 1, at):
            pair = found[max(first, 0) : first + 2]
            if len(pair) == 2 and all(
                isinstance(x, Outcome) and x.finding is Finding.FAILS for x in pair
            ):
                one, other = self.steps[first : first + 2]
                if one.sign == other.sign == "=" and one.left != other.right:
                    if self._examine(replace(one, right=other.right)).finding is Finding.HOLDS:
                        return True
        return False

    def _second_look(self, step: Step, outcome: Outcome, among_identities: bool) -> Result:
        if outcome.finding is Finding.HOLDS:
            return outcome.result
        opening = step.place == 0 or not step.display
        restated = (
            step.place == 0
            and step.sign in EQUALS
            and (old := self._defined(step.left)) is not None
        )
        if (
            outcome.unfit
            and verdicts.ill_formed(step, outcome.unfit)
            and not (restated and step.cue is not Cue.CLAIM)
        ):
            return plain_result(step, Status.ILL_FORMED, str(outcome.unfit))
        reason = outcome.result.reason
        if outcome.finding is Finding.FAILS:
            redefined = (
                restated
                and old is not None
                and (
                    self.memory.is_stale(old)
                    or self.walker.sentences[self.memory.now].fresh
                    or not step.follows
                )
            )
            verdict = (
                ""
                if redefined or (opening and step.cue in _GIVING)
                else verdicts.blame(step, outcome, self.walker.oracle, among_identities)
            )
            if isinstance(verdict, Result):
                return verdict
            reason = verdict and f"it does not follow from what was understood, but {verdict}"
        head = head_of(step.left)
        if restated and head and self._definable(head, step.left, step.right):
            if not step.follows or not reason:
                self._define(step, head, step.right)
                return plain_result(step, Status.GIVEN, f"defines {head.name.written} anew")
        elif outcome.result.status is Status.UNREAD:
            if step.place == 0:
                self.memory.suspect(step.link, f"is qualified on line {step.line}")
            return outcome.result
        elif opening and step.sign != "!=":
            stated = step.cue is Cue.ASIDE or (not reason and not step.follows)
            if stated:
                return self._given(step, "taken as a condition")
            self._given(step, "", Status.UNDECIDED)
        reason = reason or "it does not follow from what was understood"
        shown = outcome.result
        return Result(
            "",
            Status.UNDECIDED,
            reason=plain_result(step, Status.UNDECIDED, reason).reason,
            statement=shown.statement,
            hypotheses=shown.hypotheses,
            scope=shown.scope,
        )

    def _remember(self, results: list[Result]) -> None:
        first, last = self.steps[0], self.steps[-1]
        if any(result.status in WRONG for result in results):
            self.walker.latest.pop(first.left, None)
        elif (
            all(step.sign in EQUALS for step in self.steps)
            and keys_of(last.right)
            and not first.conditions
            and first.display
        ):
            if not contains(last.right, Kind.UNREAD) and first.cue is not Cue.CASE:
                fact = self.memory.fact(relation(first.left, "=", last.right), last.line)
                self.walker.latest[first.left] = fact


def _as_definition(fact: Fact, head: Head, ranges: tuple[tuple[Node, Node, Node], ...]) -> Fact:
    """A definition of yᵢ holds for every i if i varies in its body, and it is no recurrence."""
    names = list(free_names(fact.body))
    varying = {x.letter for name in names for index in name.indices for x in free_names(index)}
    varying |= {index for index, _, _ in ranges}
    if head.parameters:
        varying |= {x.letter for x in names}
    indices = head.name.indices
    general = (
        len(set(indices)) == len(indices)
        and set(indices) <= varying
        and not any(x.key == head.name.key for x in names)
    )
    return replace(fact, head=head, general=general or not indices, ranges=ranges)


def _counted(tree: Node) -> list[tuple[Node, Node, Node]]:
    """(i, 1, n) for `i = 1, …, n`, `i ∈ {1, …, n}` and `1 ≤ i ≤ n`."""
    if tree.kind is not Kind.CHAIN:
        return []
    sides, signs = tree.children[::2], [sign.text for sign in tree.children[1::2]]
    if (
        signs == ["<=", "<="]
        and offset(sides[0]) == (EMPTY, 1)
        and sides[1].text in ("i", "j", "k")
    ):
        return [(sides[1], sides[0], sides[2])]
    values = items(sides[1].children[0] if sides[1].text == "{}" else sides[1])
    if (
        signs in (["="], ["in"])
        and len(values) > 2
        and values[-2].kind is Kind.DOTS
        and offset(values[0])[0] == EMPTY
    ):
        return [
            (index, values[0], values[-1]) for index in items(sides[0]) if index.kind is Kind.SYMBOL
        ]
    return []
