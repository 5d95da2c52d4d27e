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
from kernelproof.core.terms import Term
from kernelproof.results import Trust
from kernelproof.search import completion, estimates, outside, tactics
from kernelproof.search.tactics import Plan, Step

DEFAULT = 400_000
DEEPEST = 40
EVIDENT = Proof("evident")
ORACLES: dict[Trust, Oracle] = {"z3": outside.z3_rule, "sympy": outside.sympy_rule}


class Tactic(NamedTuple):
    plans: Callable[[Goal], Iterable[Plan]]
    once: bool = True  # on each branch of the proof
    safe: bool = False  # loses nothing, so that no other tactic is tried after it fails
    share: float = 0.6  # of the remaining budget


TACTICS = (
    Tactic(tactics.connective, once=False, safe=True),
    Tactic(tactics.structural_lemmas, safe=True),
    Tactic(tactics.forget, share=0.2),
    Tactic(tactics.plain_entries, share=0.3),
    Tactic(estimates.squares, safe=True),
    Tactic(tactics.clear_inverses, share=0.3),
    Tactic(completion.overlaps, share=0.3),
    Tactic(tactics.split_goal, once=False, safe=True),
    Tactic(tactics.termwise, once=False, share=0.4),
    Tactic(tactics.common_ranges),
    Tactic(tactics.instances, safe=True),
    Tactic(tactics.split_facts, once=False, share=0.3),
    Tactic(estimates.squared),
    Tactic(estimates.standard, share=0.4),
    Tactic(tactics.index_notation),
    Tactic(outside.antiderivatives),
    Tactic(outside.closed_forms),
    Tactic(outside.arithmetic),
)


def find_proof(claim: Claim, effort: int = DEFAULT) -> Proof | None:
    """Deterministic. Each of the claim's lemmas gets `effort` steps of its own."""
    budget = Budget(effort)
    try:
        goal = first_goal(claim, budget)
        proved = []
        for lemma in claim.lemmas:
            side, after = apply(goal, "have", (lemma,), ORACLES)
            if (proof := _solve(side, frozenset(), 0)) is None:
                return None
            proved.append((lemma, proof))
            goal, budget.steps = after, effort
        proof = _solve(goal, frozenset(), 0)
    except (Exhausted, RecursionError, BadCertificate):
        return None
    for lemma, side_proof in reversed(proved):
        proof = proof and Proof("have", (lemma,), (side_proof, proof))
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
    chain: list[tuple[Step, list[Proof]]] = []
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
    for step, sides in reversed(chain):
        proof = proof and Proof(step.rule, step.terms, (*sides, proof))
    return proof


def _all(goals: list[Goal], step: Step, used: frozenset[Tactic], depth: int) -> Iterator[Proof]:
    for goal in goals:
        proof = _solve(goal, used, DEEPEST if step.plain else depth)
        if proof is None:
            return
        yield proof


def narrate(proof: Proof) -> list[tuple[str, Term | None]]:
    """The distinct steps of a proof, in words."""
    lines: dict[tuple[str, Term | None], None] = {}
    pending = [proof]
    while pending:
        step = pending.pop()
        shown = step.terms[0] if step.rule in ("have", "cases") else None
        if step.rule in WORDS:
            lines[WORDS[step.rule], shown] = None
        pending += reversed(step.premises)
    closing = (WORDS["evident"], None)
    return sorted(lines, key=lambda line: line == closing)


WORDS = {
    "evident": "What remains follows from the normal forms and their signs, in exact arithmetic.",
    "have": "First establish:",
    "cases": "Treat separately the cases in which this holds and fails:",
    "regroup": "Derive further relations by grouping products of the hypotheses in two ways.",
    "entries": "Write the matrices entry by entry.",
    "ranges": "Bring sums and integrals to common ranges.",
    "multiply": "Multiply both sides by an invertible matrix.",
    "termwise": "Compare the two sides term by term.",
    "antiderivative": "SymPy finds an antiderivative, which is checked by differentiating it.",
    "z3": "z3 finds that the hypotheses and the negated statement have no real solution.",
    "sympy": "SymPy evaluates an integral, a series or a limit.",
    "exp_tangent": "The exponential lies above its tangents.",
    "log_tangent": "The logarithm lies below its tangents.",
    "cauchy_schwarz": "Use the Cauchy–Schwarz inequality.",
    "cauchy_schwarz_for_sums": "Use the Cauchy–Schwarz inequality for sums.",
    "jensen": "Use Jensen's inequality.",
    "one_sided_inverse": "A one-sided inverse of a square matrix is its inverse.",
    "sylvester": "Use Sylvester's determinant identity.",
    "full_rank": "An invertible matrix has full rank.",
}
