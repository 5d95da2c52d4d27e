"""What carries over from one chain to the next, and the ways in which a step may follow from it.

A step is first tried with all that the text has said. Authors also lean on less or on more than
that: on the equation just above, on a derivative that they set to zero in words, or on the last
form that a quantity reached. Each of those is one more attempt.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from msgspec import structs

from kernelproof.notes import properties, solving, verdicts
from kernelproof.notes.facts import RECENT, Fact, Setting, head_of
from kernelproof.notes.lexicon import Cue
from kernelproof.notes.memory import Memory, is_range
from kernelproof.notes.names import name_of
from kernelproof.notes.nodes import contains, is_group, node, relation, row
from kernelproof.notes.questions import Oracle
from kernelproof.notes.steps import Step
from kernelproof.notes.syntax import Kind, Node
from kernelproof.notes.usage import Usage
from kernelproof.notes.verdicts import Finding, Outcome
from kernelproof.results import Result, Status


class _Attempt(NamedTuple):
    step: Step
    setting: Setting
    reason: str


@dataclass
class Thread:
    memory: Memory
    oracle: Oracle
    nearby: Usage = field(default_factory=dict)
    fixed: set[Node] = field(default_factory=set)
    equations: deque[Fact] = field(default_factory=lambda: deque(maxlen=3))  # being solved
    open: bool = False  # the last chain left one to be transformed by the next
    slopes: deque[Fact] = field(default_factory=lambda: deque(maxlen=4))  # derivatives, as chains
    latest: dict[Node, Fact] = field(default_factory=dict)  # the last form of each left side
    reached: dict[Node, Result] = field(default_factory=dict)  # by chains that are proved
    seen: set[str] = field(default_factory=set)  # the names in earlier relations

    def examine(self, step: Step, directly: bool = True) -> Outcome:
        """The first attempt that holds, or else the plainest, with the others attached.

        Unless `directly`, the step is tried only as the solution of an equation.
        """
        outcomes: list[Outcome] = []
        for tried, setting, reason in self._attempts(step, directly):
            outcome = verdicts.examine(tried, setting, self.nearby, self.oracle)
            if reason:
                result = structs.replace(outcome.result, reason=outcome.result.reason or reason)
                outcome = replace(outcome, result=result, indirect=True)
            if outcome.finding is Finding.HOLDS:
                return outcome
            outcomes.append(outcome)
        if not outcomes:
            return Outcome(step, Finding.OPEN, verdicts.plain_result(step, Status.UNDECIDED))
        onward = outcomes[0].step.left != step.left and outcomes[0].finding is Finding.FAILS
        main = next((x for x in outcomes if not x.indirect and not onward), outcomes[0])
        return replace(main, others=(*main.others, *(x for x in outcomes if x is not main)))

    def _attempts(self, step: Step, directly: bool) -> Iterator[_Attempt]:
        memory = self.memory

        def setting(tried: Step, *more: Fact, latest: bool = False) -> Setting:
            return memory.setting([tried.link], (*step.conditions, *more), latest)

        earlier = self.latest.get(step.left) if step.place == 0 and step.sign == "=" else None
        onward = step
        if directly and earlier and not memory.is_stale(earlier):
            onward = replace(step, left=earlier.body)
            reason = f"the left side is taken from line {earlier.line}"
            yield _Attempt(onward, setting(onward), reason)
        for premises, reason in self._premises(step):
            whole = setting(step, *premises)
            kept = [x for x in whole.relations if is_range(x) or x in premises or _is_brief(x)]
            narrow = replace(whole, relations=tuple(kept), doubts=(), premises=premises)
            derived = replace(step, cue=Cue.CLAIM if step.solving else step.cue, follows=True)
            yield _Attempt(derived, narrow, reason)
        if not directly:
            return
        yield _Attempt(step, setting(step), "")
        left, right = (properties.separated(memory, x) for x in (onward.left, onward.right))
        reasons = ["independence"] * ((left, right) != (onward.left, onward.right))
        used: set[Fact] = set()
        later = replace(step, left=self._continued(left, used), right=self._continued(right, used))
        whole = setting(later, latest=True)
        used.update(set(whole.definitions.values()) - set(setting(later).definitions.values()))
        reasons += [f"the result of line {x}" for x in sorted({fact.line for fact in used})]
        if reasons:
            yield _Attempt(later, whole, "it uses " + " and ".join(reasons))

    def _premises(self, step: Step) -> Iterator[tuple[tuple[Fact, ...], str]]:
        """The laws that the step may apply, and the equations that it may rearrange."""
        if laws := tuple(properties.instances(self.memory, step.link, step.line)):
            yield laws, "it applies what the text says of a function"
        if step.place or step.sign != "=" or solving.is_slope(step.left):
            return
        now = self.memory.now
        solved = head_of(step.left) and step.display and step.cue not in (Cue.ASSUME, Cue.CASE)
        onward = step.follows or step.solving or solved
        recent = [x for x in self.equations if onward and now - x.born <= RECENT]
        recent = [x for x in recent if self.memory.is_live(x) and not self.memory.is_stale(x)]
        recent = [x for x in recent if x.tree.children[1].text == "="]
        like = [same for x in reversed(recent) if (same := solving.recast(x, step))]
        for same in like[: 2 + bool(solved)]:
            yield (same,), f"it is read as a consequence of line {same.line}"
        estimates = solved and any(solving.renaming(x.body, step.link) for x in self.slopes)
        recent = [x for x in self.slopes if (step.solving or estimates) and now - x.born <= 10]
        flat = (replace(x, tree=relation(x.body, "=", solving.ZERO)) for x in reversed(recent))
        written = [same for x in flat if (same := solving.recast(x, step))]
        for same in written[:3]:
            yield (same,), f"the derivative on line {same.line} is set to zero"
        if step.stationary and not written:
            for slope in solving.unwritten_slopes(self.memory, step):
                yield (slope,), f"a derivative of line {slope.line} is set to zero"

    def _continued(self, tree: Node, used: set[Fact], depth: int = 3) -> Node:
        """With each quantity such as p(y | θ) or E(X²) in the last form that a chain gave it."""
        fact = self.latest.get(tree)
        fresh = fact and depth and not self.memory.is_stale(fact)
        if fact and fresh and _is_quantity(tree) and tree not in fact.body.walk():
            used.add(fact)
            return node(Kind.GROUP, self._continued(fact.body, used, depth - 1), text="()")
        if name_of(tree):
            return tree
        parts = list(tree.children)
        for at in reversed(range(len(parts) - 1 if tree.kind is Kind.ROW and parts[2:] else 0)):
            if row(parts[at : at + 2]) in self.latest:
                parts[at : at + 2] = [row(parts[at : at + 2])]
        changed = [self._continued(part, used, depth) for part in parts]
        return tree if changed == parts else replace(tree, children=tuple(changed))


def _is_quantity(tree: Node) -> bool:
    called = tree.kind is Kind.ROW and len(tree.children) == 2 and is_group(tree.children[1])
    return called or tree.kind in (Kind.OPERATOR, Kind.DERIVATIVE, Kind.INTEGRAL)


def _is_brief(fact: Fact) -> bool:
    """A property, such as AᵀA = I, and not another equation to solve."""
    longer = (Kind.ADD, Kind.OPERATOR, Kind.DERIVATIVE, Kind.GROUP)
    return fact.firm and not contains(fact.tree, *longer)
