"""Edit the catalogue's claims slightly, or drop a hypothesis, and see what the engine says.

    python -m benchmarks.mutation [MUTANTS] [SEED]

The provers are given every mutant, even one that is already refuted, so that nothing shields them.
A mutant counts as false if the engine refutes it, if a longer search with other seeds does, or
if it fails at an instance that meets the hypotheses only to within rounding.
"""

import sys
from collections import Counter
from dataclasses import replace
from itertools import chain, islice, zip_longest
from random import Random

from kernelproof import engine, workers
from kernelproof.core.certificates import BadCertificate, verify
from kernelproof.core.claims import Claim
from kernelproof.core.plain import text
from kernelproof.core.trials import Outcome
from kernelproof.search.mutate import edits
from kernelproof.search.prover import DEFAULT, ORACLES, find_proof
from kernelproof.search.refute import Search
from kernelproof.theory import catalogue

LONG_SEARCH = 300  # instances
SECONDS = 60


def mutants(claims: list[Claim], count: int, seed: int) -> list[Claim]:
    """Well-formed ones, shared evenly among the claims, and among the kinds of edit in each."""
    rng = Random(seed)
    queues = []
    for claim in claims:
        kinds: dict[str, list[Claim]] = {}
        found = edits(claim.statement, inside_names=claim.statement.size < 600)
        for edit in rng.sample(found, min(len(found), 8 * count // len(claims) + 8)):
            title = f"{edit.kind}: {text(edit.new)} for {text(edit.old)}"
            mutant = replace(claim, statement=edit.result, title=title)
            if not mutant.fault:
                kinds.setdefault(edit.kind, []).append(mutant)
        for given in claim.hypotheses:
            rest = [other for other in claim.hypotheses if other is not given]
            mutant = replace(claim, hypotheses=rest, title=f"without {text(given)}")
            if not mutant.fault:
                kinds.setdefault("hypothesis", []).append(mutant)
        queues.append(_in_turn(rng.sample(list(kinds.values()), len(kinds)), count))
    return _in_turn(queues, count)


def _in_turn(queues: list[list[Claim]], count: int) -> list[Claim]:
    return list(islice(filter(None, chain.from_iterable(zip_longest(*queues))), count))


def is_proved(claim: Claim, effort: int) -> bool:
    proof = find_proof(claim, effort)
    try:
        return proof is not None and bool(verify(claim, proof, ORACLES))
    except BadCertificate:
        return False


def examine(mutant: Claim, effort: int = DEFAULT // 20, instances: int = LONG_SEARCH) -> str:
    proved = is_proved(mutant, effort)
    search = Search(mutant)
    found = search.run(engine.WITH_PROOF) if proved else search.persist(engine.WITHOUT_PROOF)
    refuted = found is not None
    second = Search(mutant, seed=1)
    false = refuted or second.run(instances // (10 if proved else 1)) is not None
    false |= any(s.outcomes[Outcome.SUSPECT] and not s.sampler.probing for s in (search, second))
    if false:
        return "unsound" if proved else "refuted" if refuted else "missed"
    return "proved" if proved else "open"


def main(count: int = 1200, seed: int = 0) -> int:
    claims = [claim for claim in map(catalogue.claim, catalogue.entries()) if not claim.erratum]
    jobs = mutants(claims, count, seed)
    tally: Counter[str] = Counter()

    def note(mutant: Claim, answer: str | workers.Failure) -> None:
        outcome = answer.kind if isinstance(answer, workers.Failure) else answer
        tally[outcome] += 1
        if outcome not in ("proved", "refuted"):
            print(f"{outcome:8} {mutant.id:32} {mutant.title:.160}", flush=True)
        if isinstance(answer, workers.Failure):
            print(answer.traceback[-600:])

    workers.run(examine, jobs, seconds=SECONDS, progress=note)
    false = tally["refuted"] + tally["missed"] + tally["unsound"]
    print(f"{len(jobs)} mutants of {len(claims)} claims: {dict(tally)}")
    print(f"{tally['refuted']} of the {false} false ones refuted, and {tally['unsound']} proved")
    return int(tally["unsound"] + tally["error"] > 0 or tally["refuted"] < 0.95 * false)


if __name__ == "__main__":
    from benchmarks import mutation  # workers find a function by the name of its module

    sys.exit(mutation.main(*map(int, sys.argv[1:])))
