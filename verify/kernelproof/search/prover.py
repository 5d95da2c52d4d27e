"""The search for a proof: a fixed order of general tactics, within a budget of steps.

A tactic only proposes steps. The core applies them, so a mistake here can lose a proof and cannot
make one. A plan is a chain of steps: the last goal of each step goes on to the next, and its other
goals are side goals.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from kernelproof.core.algebra import Budget, Exhausted, truth
from kernelproof.core.certificates import BadCertificate, Goal, Oracle, Proof, apply, first_goal
from kernelproof.core.claims import Claim
from kernelproof.results import Trust
from kernelproof.search import calculus, completion, estimates, identities, outside, tactics
from kernelproof.search.tactics import Plan, Step

DEFAULT = 200_000
DEEPEST = 40
Chain = list[tuple[Step, list[Proof]]]  # steps, each with the proofs of its side goals
EVIDENT = Proof("evident")
ORACLES: dict[Trust, Oracle] = {"z3": outside.z3_rule, "sympy": outside.sympy_rule}


class Tactic(NamedTuple):
    plans: Callable[[Goal], Iterable[Plan]]
    once: bool = True  # on each branch of the proof
    safe: bool = False  # loses nothing, so that no other tactic is tried after it fails
    share: float = 0.6  # of the remaining budget


TACTICS = (
    Tactic(identities.structural_lemmas, safe=True),
    Tactic(tactics.connective, once=False, safe=True),
    Tactic(tactics.clear_inverses, share=0.3),
    Tactic(tactics.plain_entries, share=0.3),
    Tactic(tactics.forget, share=0.2),
    Tactic(identities.determinants),
    Tactic(identities.binomial_sums),
    Tactic(estimates.squares, safe=True),
    Tactic(estimates.complete_squares, share=0.3),
    Tactic(completion.overlaps, share=0.5),
    Tactic(tactics.split_goal, once=False, safe=True),
    Tactic(tactics.termwise, once=False),
    Tactic(tactics.common_ranges),
    Tactic(tactics.instances, safe=True),
    Tactic(estimates.one_bound, share=0.3),
    Tactic(tactics.split_facts, once=False, share=0.4),
    Tactic(estimates.monotone),
    Tactic(outside.arithmetic),
    Tactic(estimates.all_bounds),
    Tactic(identities.equal_arguments),
    Tactic(tactics.index_notation, share=0.8),
    Tactic(calculus.by_parts),
    Tactic(calculus.change_variables),
    Tactic(calculus.slopes, once=False),
    Tactic(outside.antiderivatives, share=0.8),
    Tactic(calculus.induction),
    Tactic(outside.closed_forms, share=1),
)


def find_proof(claim: Claim, effort: int = DEFAULT) -> Proof | None:
    """Deterministic. Each of the claim's lemmas gets `effort` steps of its own."""
    budget = Budget(effort)
    try:
        goal = first_goal(claim, budget)
        chain: Chain = []
        for lemma in claim.lemmas:
            for step in (*identities.consequences(goal), Step("have", (lemma,))):
                *sides, goal = apply(goal, step.rule, step.terms, ORACLES)
                chain.append((step, list(_all(sides, step, frozenset(), 0))))
                if len(chain[-1][1]) < len(sides):
                    return None
                budget.steps = effort
        return _joined(chain, _solve(goal, frozenset(), 0))
    except (Exhausted, RecursionError, BadCertificate):
        return None


def _joined(chain: Chain, proof: Proof | None) -> Proof | None:
    for step, sides in reversed(chain):
        proof = proof and Proof(step.rule, step.terms, (*sides, proof))
    return proof


def _solve(goal: Goal, used: frozenset[Tactic], depth: int) -> Proof | None:
    if truth(*goal):
        return EVIDENT
    budget = goal.context.budget
    for tactic in TACTICS if depth < DEEPEST else ():
        if tactic in used:
            continue
        reserve = 0 if tactic.safe else int(budget.steps * (1 - tactic.share))
        budget.steps -= reserve
        tried = False
        now = used | {tactic} if tactic.once else used
        try:
            for plan in tactic.plans(goal):
                tried = True
                if proof := _follow(goal, plan, now, depth + 1):
                    return proof
        except (Exhausted, RecursionError):
            goal.context.memory.clear()  # questions that were cut short have no answer yet
        finally:
            budget.steps = max(budget.steps, 0) + reserve
        if tried and tactic.safe:
            return None
    return None


def _follow(goal: Goal, plan: Plan, used: frozenset[Tactic], depth: int) -> Proof | None:
    """Skips a step that does not apply, or whose side goals cannot be closed."""
    chain: Chain = []
    proof = None
    for step in plan:
        try:
            goals = apply(goal, step.rule, step.terms, ORACLES)
        except BadCertificate:
            continue
        sides = list(_all(goals[:-1], step, used, depth))
        if not goals:
            proof = Proof(step.rule, step.terms)
        elif len(sides) == len(goals) - 1:
            chain.append((step, sides))
            goal = goals[-1]
            proof = EVIDENT if truth(*goal) else None
        if proof:
            break
    if proof is None and chain and not chain[-1][0].final:
        proof = _solve(goal, used, depth)
    return _joined(chain, proof)


def _all(goals: list[Goal], step: Step, used: frozenset[Tactic], depth: int) -> Iterator[Proof]:
    for goal in goals:
        proof = _solve(goal, used, DEEPEST if step.plain else depth)
        if proof is None:
            return
        yield proof
