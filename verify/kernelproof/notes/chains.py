"""The role of each step in a chain: a definition, an assumption, or a claim to be checked."""

from dataclasses import replace

from msgspec import structs

from kernelproof.notes import declarations, evidence, indices, misfits, prose, solving, verdicts
from kernelproof.notes.conditions import COMPARISONS, DEFINITE, EQUALS
from kernelproof.notes.evidence import Company
from kernelproof.notes.facts import RECENT, Fact, Head, head_of
from kernelproof.notes.lexicon import Cue
from kernelproof.notes.memory import is_range
from kernelproof.notes.moments import found_in
from kernelproof.notes.names import free_names, keys_of, name_of
from kernelproof.notes.nodes import INFINITE, contains, factors, is_group, relation
from kernelproof.notes.notation import MALFORMED
from kernelproof.notes.steps import Step
from kernelproof.notes.syntax import EMPTY, Kind, Node
from kernelproof.notes.thread import Thread
from kernelproof.notes.verdicts import Finding, Outcome, plain_result
from kernelproof.results import WRONG, Result, Status


class Chain:
    """The steps of one statement, which are evidence for and against one another."""

    def __init__(self, thread: Thread, steps: list[Step]) -> None:
        self.thread, self.memory, self.steps = thread, thread.memory, steps
        self.stored: list[Fact] = []
        self.skips: dict[int, Finding] = {}  # of the chain without the side after a step

    def settle(self) -> list[tuple[Step, Result]]:
        found = [self._first_look(step) for step in self.steps]
        holds = any(isinstance(x, Outcome) and x.finding is Finding.HOLDS for x in found)
        results = []
        for at, (step, outcome) in enumerate(zip(self.steps, found, strict=True)):
            if isinstance(outcome, Outcome):
                company = self._bridged(at, found) or (
                    Company.IDENTITIES if holds else Company.NONE
                )
                outcome = self._second_look(step, outcome, company)
            results.append(outcome)
        self._remember(results, any(isinstance(x, Outcome) and x.indirect for x in found))
        return list(zip(self.steps, results, strict=True))

    def as_claim(self, step: Step, directly: bool = True) -> Result | None:
        """Proved or blamed, if it can be either."""
        if directly and self._repeated(step):
            return None
        outcome = self.thread.examine(step, directly)
        if outcome.finding is Finding.HOLDS:
            return outcome.result
        blamed = evidence.blame(outcome, self.thread.oracle, slips_only=True)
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
        listed = all(name_of(side) or not keys_of(side) for side in step.chain)
        if listed and not step.alone and (step.sign == "!=" or step.cue is Cue.CASE):
            return self._given(step, "assumed")
        if (step.opens or (listed and step.sign != "=")) and not defined and not step.alone:
            bounds = is_range(self.memory.fact(step.link, step.line))
            passing = not step.display and (
                step.cue in (Cue.ASSUME, Cue.CASE) or not (step.follows or self._reducible(step))
            )
            names = [name_of(side) for side in (step.left, step.right)]
            ordered = step.sign != "=" and all(names) and not self._defined(step.right)
            if bounds or passing or (ordered and step.cue is not Cue.CLAIM):
                return self._given(step, "assumed")
        return self._repeated(step) or self.thread.examine(step)

    def _reducible(self, step: Step) -> bool:
        """Whether it could be an identity: its sides share a name, or use a definition."""
        left, right = keys_of(step.left), keys_of(step.right)
        return bool(
            left & right or not left | right or self.memory.setting([step.link]).definitions
        )

    def _repeated(self, step: Step) -> Result | None:
        """A step that repeats a fact, or the end of an earlier chain."""
        memory, turned = self.memory, relation(step.right, "=", step.left)
        for fact in (x for name in free_names(step.link) for x in memory.related(name)):
            if fact.tree == step.link or (step.sign == "=" and fact.tree == turned):
                self.thread.equations.append(replace(fact, born=memory.now))
                self.thread.open = True
                return plain_result(step, Status.GIVEN, f"repeats line {fact.line}")
        earlier = None if step.place else self.thread.latest.get(step.left)
        if earlier and earlier.tree == step.link and not memory.is_stale(earlier):
            return plain_result(step, Status.GIVEN, f"repeats line {earlier.line}")
        return None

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
            marked |= left and step.sign == "equiv" and bool(head and head.parameters)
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
        matrix = name.whole(2)
        fact = self.memory.definition(matrix.own) if matrix else None
        if fact and not self.memory.is_stale(fact):
            return False
        reached = self.memory.setting([body]).reach(body)
        return all(x != name and (x.key != name.key or not head.parameters) for x in reached)

    def _definition(self, step: Step, head: Head, body: Node) -> Result:
        """A name alone on one side: defined, unless an equation before was being solved for it."""
        memory = self.memory
        result = plain_result(step, Status.GIVEN, f"defines {head.name.written}")
        tied = any(not is_range(x) and not memory.is_stale(x) for x in memory.related(head.name))
        recasts = head.signature and any(x.letter == head.name.letter for x in free_names(body))
        directly = bool(recasts or (tied and step.follows))
        if step.sign == "=" and (decided := self.as_claim(step, directly)):
            result = decided
        elif fault := misfits.misshapen(step, body, memory.setting([body]), self.thread.nearby):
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
        function, *rest = factors(step.left)
        name, said = name_of(function), step.cue is Cue.ASSUME and step.sign == "="
        if name and said and len(rest) == 1 and is_group(rest[0]) and _is_about(rest[0], step):
            memory.forget(name.own, memory.now)  # L(y, f(x)) = … is a new L
        concluded = step.cue is Cue.CLAIM and step.sign == "=" and not head_of(step.left)
        passing = not step.display and step.cue in (Cue.NONE, Cue.CLAIM) and not concluded
        for left in declarations.members(step.left):
            fact = memory.fact(relation(left, step.sign, step.right), step.line)
            until = step.until(memory.now, passing and not is_range(fact))
            self.stored.append(
                replace(
                    fact,
                    until=until,
                    ranges=step.ranges,
                    general=step.cue is not Cue.CASE,
                    universal=step.universal,
                    firm=step.cue not in (Cue.NONE, Cue.CLAIM) and not step.follows,
                )
            )
            memory.assume(self.stored[-1])
        return plain_result(step, Status.GIVEN, reason)

    def _bridged(self, at: int, found: list[Result | Outcome]) -> Company:
        """Whether the chain holds once a side between two failing steps is skipped."""
        for first in range(max(at - 1, 0), min(at + 1, len(found) - 1)):
            one, other = self.steps[first : first + 2]
            failing = all(
                isinstance(x, Outcome) and x.finding in (Finding.FAILS, Finding.UNFIT)
                for x in found[first : first + 2]
            )
            if not (failing and one.sign == other.sign == "=" and one.left != other.right):
                continue
            if first not in self.skips:
                with self.thread.oracle.guessing():
                    self.skips[first] = self.thread.examine(replace(one, right=other.right)).finding
            if self.skips[first] is Finding.HOLDS:
                familiar = keys_of(one.right) <= keys_of(one.left) | keys_of(other.right)
                return Company.BRIDGED if familiar else Company.IDENTITIES
        return Company.NONE

    def _second_look(self, step: Step, outcome: Outcome, company: Company) -> Result:
        """What to make of a step that was tried as a claim."""
        if outcome.finding is Finding.HOLDS:
            vacuous = (
                step.cue is Cue.ASSUME
                and len(self.steps) == 1
                and "read as real" in outcome.result.scope
            )
            return self._given(step, "assumed") if vacuous else outcome.result
        if step.place and solving.is_slope(step.chain[0]) and solving.is_zero(step.right):
            return self._given(step, "sets a derivative to zero")
        memory, head, oracle = self.memory, head_of(step.left), self.thread.oracle
        old = self._defined(step.left) if step.place == 0 and step.sign in EQUALS else None
        restated = (
            old is not None and head is not None and self._definable(head, step.left, step.right)
        )
        imposed = step.opens and step.cue in (Cue.ASSUME, Cue.CASE)
        verdict: Result | str = ""
        if old and restated:
            near = memory.now - old.born <= RECENT and not step.listed and bool(keys_of(old.body))
            moved_on = step.solving or memory.turn > old.born
            anew = len(self.steps) == 1 and (moved_on or not step.display)
            anew |= not keys_of(old.body)
            if company is Company.BRIDGED or (
                not imposed
                and not anew
                and not memory.is_stale(old)
                and (step.follows or near)
                and step.cue is not Cue.ASIDE
            ):
                verdict = evidence.blame(outcome, oracle, company, slips_only=not step.follows)
        elif step.cue is not Cue.CASE or not step.opens:
            verdict = evidence.blame(outcome, oracle, company, slips_only=imposed)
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
            worked = outcome.reading and outcome.reading.computes and outcome.reading.closed
            aside = step.cue is Cue.ASSUME or (step.cue is Cue.ASIDE and not worked)
            if not step.alone and (imposed or condition or aside):
                return given
        return verdicts.undecided(step, outcome, verdict)

    def _remember(self, results: list[Result], derived: bool) -> None:
        """Keep what the chain as a whole says, for the chains that follow."""
        thread, memory, first, last = self.thread, self.memory, self.steps[0], self.steps[-1]
        if any(result.status in WRONG for result in results):
            thread.latest.pop(first.left, None)
            thread.slopes.clear()
            memory.objectives.clear()
            thread.equations.clear()
            thread.open = False
            return
        solvable = [x for x in self.stored if x.head is None and not solving.is_slope(first.left)]
        thread.equations.extend(solvable[:1])
        if self.stored or len(self.steps) > 1:
            thread.open = bool(solvable)
        if any(x.sign not in EQUALS for x in self.steps) or contains(last.right, Kind.UNREAD):
            return
        whole = memory.fact(relation(first.left, "=", last.right), last.line)
        if all(result.status is Status.PROVED for result in results):
            thread.reached[whole.tree] = structs.replace(results[-1], line=last.line)
            if derived and len(self.steps) == 1 and first.left not in thread.latest:
                thread.equations.append(replace(whole, firm=False))
        if solving.is_slope(first.left):
            value = next(x for x in reversed(first.chain) if not solving.is_zero(x))
            if value is not first.left or not thread.slopes:
                thread.slopes.append(memory.fact(relation(first.left, "=", value), last.line))
            if solving.is_zero(last.right):
                flat = relation(thread.slopes[-1].body, "=", solving.ZERO)
                thread.equations.append(memory.fact(flat, last.line))
                thread.open = True
        elif first.display and not first.conditions and first.cue is not Cue.CASE:
            self._condense(whole)
        moment = any(found_in(first.left)) and self.stored and self.stored[-1].until is None
        if moment or (keys_of(first.left) and keys_of(last.right) and first.display):
            self._continue_from(whole)

    def _condense(self, whole: Fact) -> None:
        """An equation whose right side is then simplified is kept in its simple form."""
        given = [x for x in self.stored if x.head is None and x.tree == self.steps[0].link]
        if len(self.steps) > 1 and given == self.stored and given and keys_of(whole.body):
            self.memory.retract(given[0])
            self.thread.equations[-1] = replace(whole, firm=given[0].firm)
            self.memory.assume(self.thread.equations[-1])

    def _continue_from(self, whole: Fact) -> None:
        first = self.steps[0]
        if first.conditions or first.cue is Cue.CASE:
            return
        self.thread.latest[first.left] = whole
        old, head = self._defined(first.left), head_of(first.left)
        if old and head and head == old.head and old.body != whole.body:
            wanted = keys_of(old.body) & frozenset[str]().union(*map(keys_of, head.parameters))
            if wanted <= keys_of(whole.body) and self._definable(head, first.left, whole.body):
                self.memory.later[head.key] = declarations.as_definition(whole, head, first.ranges)


def _is_about(arguments: Node, step: Step) -> bool:
    return bool(keys_of(arguments)) and keys_of(arguments) <= keys_of(step.right)


def _stopped(step: Step, unread: Node) -> str:
    place = next((x for x in unread.children if x.kind is Kind.WORDS and x.text), None)
    return f", at “{place.text[:40]}”" if place else ""
