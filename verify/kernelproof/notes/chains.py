"""The role of each step in a chain: a definition, an assumption, or a claim to be checked."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from msgspec import structs

from kernelproof.notes import declarations, evidence, indices, prose, verdicts
from kernelproof.notes.conditions import COMPARISONS, DEFINITE, EQUALS
from kernelproof.notes.facts import RECENT, Fact, Head, head_of
from kernelproof.notes.lexicon import Cue
from kernelproof.notes.memory import Memory, is_range
from kernelproof.notes.names import free_names, keys_of
from kernelproof.notes.nodes import INFINITE, contains, relation
from kernelproof.notes.notation import MALFORMED
from kernelproof.notes.questions import Oracle
from kernelproof.notes.steps import Step
from kernelproof.notes.syntax import EMPTY, Kind, Node
from kernelproof.notes.usage import Usage
from kernelproof.notes.verdicts import Finding, Outcome, plain_result
from kernelproof.results import WRONG, Result, Status


@dataclass
class Thread:
    """What carries over from one chain to the next."""

    memory: Memory
    oracle: Oracle
    nearby: Usage = field(default_factory=dict)
    fixed: set[Node] = field(default_factory=set)
    equation: Fact | None = None  # what the last chain left to be transformed by the next
    latest: dict[Node, Fact] = field(default_factory=dict)  # the last form of each left side
    seen: set[str] = field(default_factory=set)  # the names in earlier relations
    stating: bool = False  # between "Theorem" and "Proof"
    goals: list[tuple[Step, Result, list[Fact]]] = field(default_factory=list)
    proving: bool = False

    def examine(self, step: Step) -> Outcome:
        setting = self.memory.setting([step.link], step.conditions)
        return verdicts.examine(step, setting, self.nearby, self.oracle)

    def start_proof(self) -> None:
        """What a theorem states is not known in its own proof."""
        for step, _, facts in self.goals if self.stating else ():
            self.latest.pop(step.left, None)
            for fact in facts:
                self.memory.retract(fact)
        self.proving, self.stating = self.stating, False

    def conclude(self) -> Iterator[tuple[Step, Result]]:
        """Check what a theorem states against what its proof has reached."""
        goals, self.goals = self.goals, []
        for step, result, _ in goals:
            if self.proving:
                again = replace(step, cue=Cue.CLAIM, follows=True)
                later = Chain(self, [again]).as_claim(again)
                result = (
                    later if later and later.status not in (Status.UNREAD, Status.GIVEN) else result
                )
            yield step, result
        self.proving = self.stating = False


class Chain:
    """The steps of one statement, which are evidence for and against one another."""

    def __init__(self, thread: Thread, steps: list[Step]) -> None:
        self.thread, self.memory, self.steps = thread, thread.memory, steps
        self.stored: list[Fact] = []

    def settle(self) -> list[tuple[Step, Result]]:
        thread, first = self.thread, self.steps[0]
        found = [self._first_look(step) for step in self.steps]
        holds = any(isinstance(x, Outcome) and x.finding is Finding.HOLDS for x in found)
        goal = thread.stating and first.display and first.cue in (Cue.CLAIM, Cue.NONE)
        settled = []
        for at, (step, outcome) in enumerate(zip(self.steps, found, strict=True)):
            if isinstance(outcome, Outcome):
                outcome = self._second_look(step, outcome, holds or self._bridged(at, found))
            if goal and not at and outcome.status in (Status.GIVEN, Status.UNDECIDED):
                thread.goals.append((step, outcome, self.stored))
            else:
                settled.append((step, outcome))
        self._remember([result for _, result in settled])
        return settled

    def as_claim(self, step: Step) -> Result | None:
        """Proved or blamed, if it can be either."""
        outcome = self._against_earlier(step) or self.thread.examine(step)
        if isinstance(outcome, Result):
            return None
        if outcome.finding is Finding.HOLDS:
            return outcome.result
        blamed = evidence.blame(step, outcome, self.thread.oracle, slips_only=True)
        return blamed if isinstance(blamed, Result) else None

    def _first_look(self, step: Step) -> Result | Outcome:
        """The result, if the step's form settles it; otherwise what became of it as a claim."""
        if (damage := self._damage(step)) is not None:
            return damage
        if step.sign in declarations.DESCRIBING or INFINITE in (step.left, step.right):
            return plain_result(step, Status.GIVEN, "describes a quantity")
        if step.sign not in COMPARISONS and step.sign not in DEFINITE:
            if head_of(step.left):
                self.memory.suspect(step.left, f"is qualified on line {step.line}")
            return plain_result(
                step, Status.UNDECIDED, "only equations and inequalities are checked"
            )
        if reason := indices.stray(step, self.thread.fixed):
            return plain_result(step, Status.ILL_FORMED, reason)
        if Kind.LIST in (step.left.kind, step.right.kind):
            return (
                self._given(step, "assumed")
                if step.right.kind is not Kind.LIST
                else plain_result(step, Status.GIVEN, "lists values")
            )
        defined = self._defined(step.left)
        if defined and step.sign in EQUALS and defined.body == step.right:
            self.memory.renew(defined)
            return plain_result(step, Status.GIVEN, f"repeats line {defined.line}")
        if defining := self._defining(step):
            return self._definition(step, *defining)
        valued = (
            step.sign == "="
            and not step.display
            and not step.follows
            and keys_of(step.left)
            and not keys_of(step.right)
        )
        if valued and not step.alone:
            if defined and defined.head and not keys_of(defined.body):
                self._define(step, defined.head, step.right)
                return plain_result(step, Status.GIVEN, "gives a value")
            if defined or step.place or step.cue is not Cue.NONE:
                return self._given(
                    replace(step, cue=Cue.CASE) if defined or step.cue is Cue.NONE else step,
                    "gives a value",
                )
        if step.opens and not defined and not step.alone:
            bounds = is_range(self.memory.fact(step.link, step.line))
            passing = not step.display and (
                step.cue in (Cue.ASSUME, Cue.CASE) or not (step.follows or self._reducible(step))
            )
            if bounds or passing:
                return self._given(step, "assumed")
        return self._against_earlier(step) or self.thread.examine(step)

    def _reducible(self, step: Step) -> bool:
        """Whether it could be an identity: its sides share a name, or use a definition."""
        left, right = keys_of(step.left), keys_of(step.right)
        return bool(
            left & right or not left | right or self.memory.setting([step.link]).definitions
        )

    def _against_earlier(self, step: Step) -> Result | Outcome | None:
        """A step that repeats a fact, or takes up a left side where an earlier chain left it."""
        memory, turned = self.memory, relation(step.right, "=", step.left)
        for fact in (x for name in free_names(step.link) for x in memory.related(name)):
            if fact.tree == step.link or (step.sign == "=" and fact.tree == turned):
                self.thread.equation = fact
                return plain_result(step, Status.GIVEN, f"repeats line {fact.line}")
        earlier = (
            self.thread.latest.get(step.left) if step.place == 0 and step.sign == "=" else None
        )
        if earlier is None or memory.is_stale(earlier):
            return None
        if earlier.body == step.right:
            return plain_result(step, Status.GIVEN, f"repeats line {earlier.line}")
        onward = self.thread.examine(replace(step, left=earlier.body))
        reason = f"the left side is taken from line {earlier.line}"
        onward = replace(
            onward,
            indirect=True,
            result=structs.replace(onward.result, reason=onward.result.reason or reason),
        )
        if onward.finding is Finding.HOLDS:
            return onward
        direct = self.thread.examine(step)
        return (
            onward
            if onward.finding is Finding.FAILS and direct.finding is not Finding.HOLDS
            else direct
        )

    def _damage(self, step: Step) -> Result | None:
        for part in step.link.walk():
            if part.kind is Kind.UNREAD:
                if step.place == 0:
                    head = head_of(step.left)
                    self.memory.suspect(
                        step.left if head else step.link, "is in a formula that was not read"
                    )
                    self.memory.forget(head.key if head else "", self.memory.now + 1)
                if part.style == MALFORMED:
                    return Result("", Status.ILL_FORMED, reason=part.text)
                return Result("", Status.UNREAD, reason=part.text + _stopped(step, part))
        if EMPTY in (step.left, step.right):
            return Result("", Status.UNREAD, reason="one side is missing")
        return None

    def _defined(self, side: Node) -> Fact | None:
        head = head_of(side)
        for key in (head.key, head.name.key + head.signature) if head else ():
            fact = self.memory.definition(key)
            if (
                head
                and fact
                and fact.head
                and (fact.general or fact.head.name.indices == head.name.indices)
            ):
                return fact
        return None

    def _defining(self, step: Step) -> tuple[Head, Node] | None:
        """The name that the step gives a meaning to, and that meaning."""
        pairs = [(step.left, step.right), (step.right, step.left)] if step.sign in EQUALS else []
        for side, body in pairs[::-1] if step.sign == "=:" else pairs:
            head, left = head_of(side), side is step.left
            marked = step.sign in ((":=",) if left else ("=:", ":="))
            if (
                head is None
                or (left and step.place > 0)
                or (self._defined(side) and not (marked and (left or step.sign == "=:")))
            ):
                continue
            new = not head.parameters and head.key not in self.thread.seen
            if self.steps[0].alone and not marked:
                continue
            if (left or marked or new) and self._definable(head, side, body):
                return head, body
        return None

    def _definable(self, head: Head, side: Node, body: Node) -> bool:
        name = head.name
        fixed = name.letter.text.lower() in ("var", "cov", "0", "1") or (
            name.letter.text in ("E", "V") and head.parameters
        )
        derived = (
            name.stem.endswith("'")
            and head.parameters
            and self.memory.definition(name.own.replace("'", ""))
        )
        if (
            fixed
            or derived
            or (name.letter.text == "I" and not head.parameters and side is not self.steps[0].left)
        ):
            return False
        if head.signature:
            return side not in body.walk()
        reached = self.memory.setting([body]).reach(body)
        return all(x != name and (x.key != name.key or not head.parameters) for x in reached)

    def _definition(self, step: Step, head: Head, body: Node) -> Result:
        """A name alone on one side: defined, unless an equation before was being solved for it."""
        memory = self.memory
        result = plain_result(step, Status.GIVEN, f"defines {head.name.written}")
        tied = any(not is_range(x) and not memory.is_stale(x) for x in memory.related(head.name))
        recasts = head.signature and any(x.letter == head.name.letter for x in free_names(body))
        if step.sign == "=" and (recasts or (tied and step.follows)):
            result = self.as_claim(step) or result
        elif fault := evidence.misshapen(step, body, memory.setting([body]), self.thread.nearby):
            result = plain_result(step, Status.ILL_FORMED, fault)
        if result.status in WRONG:
            memory.suspect(step.left, f"is given by line {step.line}, which is wrong")
        elif not (recasts and result.status is Status.PROVED):
            self._define(step, head, body)
        return result

    def _define(self, step: Step, head: Head, body: Node) -> None:
        memory, side = self.memory, step.left if body is step.right else step.right
        if any(
            not is_range(x) or not head.parameters
            for x in step.conditions
            if x.tree.children[1].text != "in"
        ):
            memory.suspect(side, f"is defined by cases on line {step.line}")
        elif shape := declarations.shape_from_entries(head.name, body):
            memory.describe(prose.Said(side, shape), step.line)
        else:
            if side is step.left and all(x.sign in EQUALS for x in self.steps):
                wanted = frozenset[str]().union(*map(keys_of, head.parameters))
                body = next(
                    (
                        x
                        for x in step.chain[1:]
                        if wanted <= keys_of(x) and not contains(x, Kind.UNREAD)
                    ),
                    body,
                )
            until = step.until(memory.now, passing=not keys_of(body) and not head.parameters)
            fact = memory.fact(relation(side, "=", body), step.line, until)
            self.stored.append(declarations.as_definition(fact, head, step.ranges))
            memory.define(self.stored[-1])

    def _given(self, step: Step, reason: str) -> Result:
        memory = self.memory
        if any(not is_range(x) for x in step.conditions):
            memory.suspect(step.link, f"is qualified on line {step.line}")
            return plain_result(step, Status.GIVEN, reason)
        passing = not step.display and step.cue in (Cue.NONE, Cue.CLAIM)
        for left in declarations.members(step.left):
            fact = memory.fact(relation(left, step.sign, step.right), step.line)
            until = step.until(memory.now, passing and not is_range(fact))
            self.stored.append(
                replace(
                    fact,
                    until=until,
                    ranges=step.ranges,
                    general=step.cue is not Cue.CASE,
                    firm=step.cue not in (Cue.NONE, Cue.CLAIM) and not step.follows,
                )
            )
            memory.assume(self.stored[-1])
        return plain_result(step, Status.GIVEN, reason)

    def _bridged(self, at: int, found: list[Result | Outcome]) -> bool:
        """Whether the chain holds once a side between two failing steps is skipped."""
        for first in range(max(at - 1, 0), min(at + 1, len(found) - 1)):
            one, other = self.steps[first : first + 2]
            failing = all(
                isinstance(x, Outcome) and x.finding in (Finding.FAILS, Finding.UNFIT)
                for x in found[first : first + 2]
            )
            skips = failing and one.sign == other.sign == "=" and one.left != other.right
            if (
                skips
                and self.thread.examine(replace(one, right=other.right)).finding is Finding.HOLDS
            ):
                return True
        return False

    def _second_look(self, step: Step, outcome: Outcome, among_identities: bool) -> Result:
        """What to make of a step that was tried as a claim."""
        if outcome.finding is Finding.HOLDS:
            vacuous = (
                step.cue is Cue.ASSUME
                and len(self.steps) == 1
                and "read as real" in outcome.result.scope
            )
            return self._given(step, "assumed") if vacuous else outcome.result
        memory, head = self.memory, head_of(step.left)
        old = self._defined(step.left) if step.place == 0 and step.sign in EQUALS else None
        restated = (
            old is not None and head is not None and self._definable(head, step.left, step.right)
        )
        imposed = step.opens and step.cue in (Cue.ASSUME, Cue.CASE)
        verdict: Result | str = ""
        if old and restated:
            near = memory.now - old.born <= RECENT and not step.listed and bool(keys_of(old.body))
            if (
                not imposed
                and not memory.is_stale(old)
                and (step.follows or near)
                and step.cue is not Cue.ASIDE
            ):
                verdict = evidence.blame(
                    step, outcome, self.thread.oracle, among_identities, slips_only=not step.follows
                )
        elif step.cue is not Cue.CASE or not step.opens:
            verdict = evidence.blame(
                step, outcome, self.thread.oracle, among_identities, slips_only=imposed
            )
        if isinstance(verdict, Result):
            return verdict
        if (
            head
            and restated
            and not (step.follows and (verdict or outcome.finding is not Finding.FAILS))
        ):
            self._define(step, head, step.right)
            return plain_result(step, Status.GIVEN, f"defines {head.name.written} anew")
        if outcome.result.status is Status.UNREAD:
            if step.place == 0:
                memory.suspect(
                    step.left if head else step.link, f"is qualified on line {step.line}"
                )
            return outcome.result
        if (step.opens and not restated) or (step.cue is Cue.ASSUME and not keys_of(step.right)):
            condition = (
                outcome.finding in (Finding.FAILS, Finding.UNFIT)
                and not verdict
                and not step.follows
            )
            given = self._given(step, "taken as a condition")
            if not step.alone and (imposed or condition or step.cue in (Cue.ASIDE, Cue.ASSUME)):
                return given
        return verdicts.undecided(step, outcome, verdict)

    def _remember(self, results: list[Result]) -> None:
        thread, first, last = self.thread, self.steps[0], self.steps[-1]
        if any(result.status in WRONG for result in results):
            thread.latest.pop(first.left, None)
            thread.equation = None
            return
        if self.stored or len(self.steps) > 1:
            thread.equation = next((x for x in self.stored if x.head is None), None)
        equations = all(step.sign in EQUALS for step in self.steps) and not first.conditions
        plain = (
            keys_of(first.left) and keys_of(last.right) and not contains(last.right, Kind.UNREAD)
        )
        if equations and plain and first.display and first.cue is not Cue.CASE:
            whole = self.memory.fact(relation(first.left, "=", last.right), last.line)
            thread.latest[first.left] = whole
            if (
                len(self.steps) > 1
                and len(self.stored) == 1
                and self.stored[0].tree == first.link
                and self.stored[0].head is None
            ):
                self.memory.retract(self.stored[0])
                self.memory.assume(replace(whole, firm=self.stored[0].firm))


def _stopped(step: Step, unread: Node) -> str:
    place = next((x for x in unread.children if x.kind is Kind.WORDS and x.text), None)
    return f", at “{place.text[:40]}”" if place else ""
