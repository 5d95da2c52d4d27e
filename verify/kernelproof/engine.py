"""One claim in, one verdict out.

A claim is first tried on instances, since most false claims fail at once. Then a proof is sought
and checked by the core, and the claim is tried on more instances. So `proved` needs two separate
methods to agree, and needs an instance to show that the hypotheses can be met.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from kernelproof.core import serial
from kernelproof.core.algebra import Budget, Context, Exhausted, assume, truth
from kernelproof.core.build import TRUE
from kernelproof.core.certificates import BadCertificate, Proof, verify
from kernelproof.core.claims import Claim
from kernelproof.core.latex import definitions, displayed, latex
from kernelproof.core.terms import Term, subterms
from kernelproof.core.trials import Outcome, Trial
from kernelproof.errors import InputError
from kernelproof.results import Counterexample, Necessity, Repair, Result, Status, Step, Trust
from kernelproof.search import display
from kernelproof.search.narration import narrate
from kernelproof.search.prover import DEFAULT, ORACLES, find_proof
from kernelproof.search.refute import PATIENCE, Search
from kernelproof.search.repair import candidates

BEFORE_PROOF, WITH_PROOF, WITHOUT_PROOF = 16, 32, 200  # instances to try
FEWEST = 12  # instances for `tested`
MOST_REPAIRS = 4  # that are put to the provers

ANALYTIC = frozenset({"limit", "derivative", "integral", "infinity"})
DISAGREEMENT = "internal error: it has both a proof and a counterexample; please report this"
TOO_FEW = "no proof was found, and too few instances could be evaluated"
OBSTACLES = {
    Outcome.SUSPECT: "it fails at values that seem to meet the hypotheses",
    Outcome.UNKNOWN: "the statement could not be evaluated at any values that were tried",
    Outcome.UNDEFINED: "the statement is undefined wherever it was tried",
    Outcome.UNMET: "no values were found that meet the hypotheses",
}


class Verdict(NamedTuple):
    status: Status
    reason: str = ""
    search: Search | None = None
    proof: Proof | None = None
    trust: Trust | None = None


def decide(claim: Claim, *, necessities: bool = False, effort: int = DEFAULT) -> Result:
    """With `necessities`, each hypothesis of a claim that holds is also dropped in turn."""
    return explain(claim, judge(claim, effort), necessities=necessities)


def explain(claim: Claim, verdict: Verdict, *, necessities: bool = False) -> Result:
    status, reason, search, proof, trust = verdict
    statement, hypotheses = _printed(claim)
    holding = status in (Status.PROVED, Status.TESTED)
    return Result(
        id=claim.id,
        status=status,
        title=claim.title,
        group=claim.group,
        reason=reason,
        expected=claim.erratum,
        statement=statement,
        hypotheses=hypotheses,
        side_conditions=() if claim.fault else tuple(map(latex, _unstated_conditions(claim))),
        scope=claim.scope,
        source=claim.source,
        derivation=tuple(_derivation(claim, proof)),
        trust=trust,
        instances=len(search.held) if search and holding else 0,
        claim={**serial.dump_claim(claim), "shown": _checksum(statement, hypotheses)},
        certificate=proof and serial.dump_proof(proof),
        counterexample=_shown(search) if status is Status.REFUTED else None,
        necessities=tuple(_necessities(claim)) if necessities and holding else (),
    )


def holds(claim: Claim, effort: int = DEFAULT) -> Status:
    """The status that `decide` would give, without the cost of explaining it."""
    return judge(claim, effort).status


def refute(claim: Claim, instances: int = WITH_PROOF) -> Counterexample | None:
    if claim.fault:
        return None
    search = Search(claim)
    search.run(instances, patience=2 * instances)
    return _shown(search)


def needed(claim: Claim) -> list[Term]:
    """Hypotheses that are enough for a claim that holds, and of which none can be dropped."""
    status = holds(claim)
    kept = list(claim.hypotheses)
    for given in claim.hypotheses if status in (Status.PROVED, Status.TESTED) else ():
        rest = [other for other in kept if other is not given]
        if holds(replace(claim, hypotheses=rest)) in (status, Status.PROVED):
            kept = rest
    return kept


def repair(claim: Claim, *, extra: Sequence[Term] = ()) -> Repair | None:
    """One small edit, or one more hypothesis, under which a wrong claim holds.

    `extra` are hypotheses to try before the usual ones. A repair that is proved is preferred.
    """
    tested = None
    for _, candidate in zip(range(MOST_REPAIRS), candidates(claim, extra), strict=False):
        status = holds(candidate.claim, DEFAULT // 4)
        found = Repair(candidate.text, latex(candidate.claim.statement), status)
        if status is Status.PROVED:
            return found
        if status is Status.TESTED and tested is None:
            tested = found
    return tested


def replay(result: Result) -> Result:
    """Checks the evidence in a result again, with no search, and fails the result if it is damaged.

    The claim is printed anew from its stored terms, so what is shown is what was checked.
    """
    if result.status not in (Status.PROVED, Status.REFUTED, Status.ILL_FORMED):
        return result
    try:
        claim = serial.load_claim(result.claim, result.id)
        if not (complaint := _complaint(result, claim)):
            statement, hypotheses = _printed(claim)
            return structs.replace(result, statement=statement, hypotheses=hypotheses)
    except (InputError, BadCertificate) as error:
        complaint = str(error)
    except RecursionError:
        complaint = "its evidence is circular, or nested too deeply"
    reason = f"recorded as {result.status}, but {complaint}"
    return structs.replace(result, status=Status.FAILED, reason=reason, trust=None, expected=False)


def _printed(claim: Claim) -> tuple[str, tuple[str, ...]]:
    return displayed(claim.statement), tuple(map(latex, claim.hypotheses))


def _checksum(statement: str, hypotheses: tuple[str, ...]) -> int:
    """Stored with a claim, since a later release may print the same terms differently."""
    return zlib.crc32(ascii([statement, *hypotheses]).encode())


def _complaint(result: Result, claim: Claim) -> str:
    if result.claim.get("shown") != _checksum(result.statement, result.hypotheses):
        return "the claim shown is not the one that was decided"
    if result.status is Status.ILL_FORMED:
        return "" if claim.fault else "the claim is well formed"
    if claim.fault:
        return claim.fault
    if result.status is Status.PROVED:
        trust = verify(claim, serial.load_proof(result.certificate), ORACLES)
        return "" if trust == result.trust else f"the proof rests on {trust}"
    stored = result.counterexample and result.counterexample.instance
    if not Trial(claim).refutes(serial.load_instance(stored)):
        return "the counterexample does not refute the claim"
    return ""


def judge(claim: Claim, effort: int = DEFAULT) -> Verdict:
    if claim.fault:
        return Verdict(Status.ILL_FORMED, claim.fault)
    search = Search(claim)
    if search.run(BEFORE_PROOF, PATIENCE * effort // DEFAULT) is not None:
        return Verdict(Status.REFUTED, search=search)
    outcomes = search.outcomes
    # The provers take limits and their kin to exist, and only evaluation can show that they do.
    analytic = any(node.op in ANALYTIC for node in subterms(claim.statement))
    if not outcomes[Outcome.HOLDS] and (
        analytic or not outcomes[Outcome.UNKNOWN] or not _is_somewhere_defined(claim)
    ):
        return Verdict(Status.UNDECIDED, next(why for o, why in OBSTACLES.items() if outcomes[o]))
    proof, trust = _checked_proof(claim, effort)
    # The few instances that can be evaluated are then apt to be the trivial ones.
    if not proof and outcomes[Outcome.UNKNOWN] > 2 * outcomes[Outcome.HOLDS]:
        return Verdict(Status.UNDECIDED, TOO_FEW)
    thorough = max(WITH_PROOF, WITHOUT_PROOF * effort // DEFAULT)
    failed = (search.run(WITH_PROOF) if proof else search.persist(thorough)) is not None
    if failed and not proof:
        return Verdict(Status.REFUTED, search=search)
    if failed:
        return Verdict(Status.UNDECIDED, DISAGREEMENT)
    # A hypothesis about all values is only probed, so an instance may not really meet it.
    if outcomes[Outcome.SUSPECT] and not (proof and search.sampler.probing):
        return Verdict(Status.UNDECIDED, DISAGREEMENT if proof else OBSTACLES[Outcome.SUSPECT])
    if proof:
        return Verdict(Status.PROVED, "", search, proof, trust)
    if search.evaluated < (FEWEST if search.trial.symbols else 1):
        return Verdict(Status.UNDECIDED, TOO_FEW)
    return Verdict(Status.TESTED, "no proof was found", search)


def _is_somewhere_defined(claim: Claim) -> bool:
    """A proof may use the side conditions, so it is empty unless they too can be met."""
    search = Search(Claim("", TRUE, (*claim.hypotheses, *claim.side_conditions)))
    search.run(1)
    return bool(search.evaluated)


def _checked_proof(claim: Claim, effort: int) -> tuple[Proof | None, Trust | None]:
    proof = find_proof(claim, effort)
    try:
        return proof, None if proof is None else verify(claim, proof, ORACLES)
    except BadCertificate:
        return None, None


def _derivation(claim: Claim, proof: Proof | None) -> Iterator[Step]:
    """The claim's own steps, between its definitions and its proof, with nothing said twice."""
    told = "\n".join(step.latex for step in claim.derivation)
    for definition in definitions(claim.statement, *claim.hypotheses):
        if f"{latex(definition.args[0])} =" not in told:
            yield Step("Definition", latex(definition))
    yield from claim.derivation
    for text, shown in narrate(proof) if proof else ():
        if shown is None or shown not in claim.lemmas or latex(shown) not in told:
            yield Step(text, "" if shown is None else latex(shown))


def _shown(search: Search | None) -> Counterexample | None:
    if search is None or search.counterexample is None:
        return None
    return display.counterexample(search.trial, search.smallest())


def _necessities(claim: Claim) -> Iterator[Necessity]:
    for given in claim.hypotheses:
        rest = [other for other in claim.hypotheses if other is not given]
        yield Necessity(latex(given), refute(replace(claim, hypotheses=rest), BEFORE_PROOF))


def _unstated_conditions(claim: Claim) -> Iterator[Term]:
    """The side conditions that tell a reader something: not those that plainly follow."""
    try:
        context = assume(Context(Budget(20_000)), *claim.hypotheses)
    except (Exhausted, RecursionError):
        context = None
    for condition in claim.side_conditions:
        try:
            if context is not None and truth(context, condition):
                continue
        except (Exhausted, RecursionError):
            context = None
        yield condition
