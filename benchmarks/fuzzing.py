"""Put random claims to the provers, and look for a counterexample to each that they prove.

    python -m benchmarks.fuzzing [FIRST_SEED] [SEEDS]

An arbitrary equation is so plainly false that it tests nothing. So each seed draws many terms, and
pairs those that are equal on one special instance; it also asks for the sign of some, and
equates others with their normal forms.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from random import Random

from flint import arb

from kernelproof import workers
from kernelproof.core import algebra, arrays
from kernelproof.core.build import eq, named, pd, psd
from kernelproof.core.certificates import BadCertificate, first_goal, verify
from kernelproof.core.claims import Claim
from kernelproof.core.numbers import NoValue
from kernelproof.core.plain import text
from kernelproof.core.scope import Exhausted, Scope
from kernelproof.core.sorts import SCALARS
from kernelproof.core.terms import Term, make, shape
from kernelproof.search.prover import ORACLES, find_proof
from kernelproof.search.refute import Search
from kernelproof.search.unknowns import Infeasible

from .random_terms import TOPICS, Terms

EFFORT = 20_000
TERMS, CLAIMS, NORMAL_FORMS = 150, 12, 20  # for each seed


def nearly_true_claims(seed: int) -> Iterator[Claim]:
    rng = Random(seed)
    source = Terms(rng, tuple(rng.sample(TOPICS, rng.choice((1, 1, 2)))))
    hypotheses = source.hypotheses()
    pool = list(dict.fromkeys(source.value(rng.choice((1, 2, 2, 3))) for _ in range(TERMS)))
    mentioning_all = eq(named("0", 0, *pool), 0)
    search = Search(Claim("", mentioning_all, hypotheses))
    statements = [_about_sign(one, rng) for one in rng.sample(pool, min(len(pool), CLAIMS // 3))]
    groups = _equal_groups(pool, search, rng.randrange(100))
    for group in rng.sample(groups, min(len(groups), CLAIMS - len(statements))):
        relation = rng.choice(("eq", "eq", "le")) if group[0].sort in SCALARS else "eq"
        statements.append(make(relation, *rng.sample(group, 2)))
    statements += _normal_forms(pool[:NORMAL_FORMS], hypotheses)
    return (Claim(f"fuzz.{seed}", statement, hypotheses) for statement in statements)


def _normal_forms(terms: list[Term], hypotheses: list[Term]) -> Iterator[Term]:
    for term in terms:
        with suppress(algebra.Exhausted, BadCertificate):
            goal = first_goal(Claim("", eq(term, term), hypotheses), algebra.Budget(EFFORT))
            if (normal := goal.context.canonical(term)) is not term and normal.size < 300:
                yield eq(term, normal)


def _about_sign(term: Term, rng: Random) -> Term:
    if term.sort in SCALARS:
        return make(rng.choice(("ge", "ge", "gt", "ne")), term, 0)
    square = term if shape(term)[0] is shape(term)[1] else term.T * term
    return rng.choice((psd(square), pd(square), eq(square.T, square)))


def _equal_groups(pool: list[Term], search: Search, attempt: int) -> list[list[Term]]:
    draw = search.sampler.draw(attempt, 500_000)
    groups = defaultdict(list)
    with suppress(Infeasible, NoValue, Exhausted):
        draw.complete(None, roughly=False)
        scope = Scope(draw.settings)
        for term in pool:
            with suppress(NoValue):
                digits = [arb(x).str(6, radius=False) for x in arrays.cells(scope.value(term))]
                groups[shape(term), *digits].append(term)
    return [group for group in groups.values() if len(group) > 1]


def examine(claim: Claim) -> str:
    """`unsound` if the claim has both a checked proof and a counterexample."""
    search = Search(claim)
    false = search.run(16) is not None
    proof = find_proof(claim, EFFORT)
    if proof is None:
        return "refuted" if false else "open"
    try:
        verify(claim, proof, ORACLES)
    except BadCertificate:
        return "rejected"
    return "proved" if search.run(60) is None else "unsound"


def main(first: int = 0, seeds: int = 100) -> int:
    claims = [claim for seed in range(first, first + seeds) for claim in nearly_true_claims(seed)]
    answers = workers.run(examine, claims, seconds=10, imports=["benchmarks.fuzzing"])
    tally: Counter[str] = Counter()
    for claim, answer in zip(claims, answers, strict=True):
        outcome = answer.kind if isinstance(answer, workers.Failure) else answer
        tally[outcome] += 1
        if outcome not in ("proved", "refuted", "open"):
            print(outcome, claim.id, text(claim.statement), "given", [*map(text, claim.hypotheses)])
            print(
                answer.traceback[-500:] if isinstance(answer, workers.Failure) else claim.statement
            )
    print(dict(tally))
    return int(tally["unsound"] + tally["error"] + tally["crash"] > 0)


if __name__ == "__main__":
    from benchmarks import fuzzing  # workers find a function by the name of its module

    sys.exit(fuzzing.main(*map(int, sys.argv[1:])))
