"""Put a step to the engine under each plausible reading."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from msgspec import structs

from kernelproof.core.claims import Claim
from kernelproof.core.plain import plain
from kernelproof.core.terms import make, term
from kernelproof.notes import optima, readings
from kernelproof.notes.facts import Setting
from kernelproof.notes.lexicon import Cue
from kernelproof.notes.names import keys_of
from kernelproof.notes.nodes import NotUnderstood
from kernelproof.notes.posing import pose
from kernelproof.notes.questions import Oracle
from kernelproof.notes.readings import Reading, Unfit
from kernelproof.notes.steps import Step
from kernelproof.notes.usage import Usage
from kernelproof.results import Result, Status


class Finding(Enum):
    HOLDS = auto()
    FAILS = auto()  # every reading has a counterexample
    UNFIT = auto()
    OPEN = auto()


@dataclass(frozen=True)
class Outcome:
    step: Step  # as it was tried
    finding: Finding
    result: Result
    reading: Reading | None = None
    unfit: Unfit | None = None
    simple: Reading | None = None  # with no definition written out
    indirect: bool = False  # what was tried is not quite what the step says
    others: tuple["Outcome", ...] = ()  # of other attempts at the same step


def plain_result(step: Step, status: Status, reason: str = "") -> Result:
    return Result("", status, statement=step.written, reason=_readable(reason))


def undecided(step: Step, outcome: Outcome, excuse: str) -> Result:
    shown, reason = outcome.result, outcome.result.reason
    if outcome.finding is Finding.FAILS:
        reason = "it does not follow from what was understood" + (
            f", but {excuse}" if excuse else ""
        )
    result = plain_result(step, Status.UNDECIDED, reason)
    return structs.replace(
        result, statement=shown.statement, hypotheses=shown.hypotheses, scope=shown.scope
    )


def _readable(reason: str) -> str:
    """Reasons mention names, which are LaTeX."""
    return " ".join(plain(word) if set(word) & set("\\_^") else word for word in reason.split(" "))


def examine(step: Step, setting: Setting, nearby: Usage, oracle: Oracle) -> Outcome:
    """With as few assumptions as will do."""
    if step.sign == "=" and (attained := optima.attained(step.left, step.right)):
        (left, sign, right), variable = attained[0].children, keys_of(attained[1])
        bound = replace(step, left=left, sign=sign.text, right=right, follows=True, cue=Cue.CLAIM)
        outcome = examine(bound, setting.without(variable), nearby, oracle)
        reason = outcome.result.reason or "it is read as saying that no other value does better"
        return replace(outcome, result=structs.replace(outcome.result, reason=reason))
    problem = pose(step.link, step.chain, setting, nearby)
    try:
        reading = readings.read(step.link, problem)
    except NotUnderstood as trouble:
        return Outcome(step, Finding.OPEN, plain_result(step, Status.UNREAD, str(trouble)))
    except Unfit as unfit:
        if (recent := setting.recent()).definitions != setting.definitions:
            return examine(step, recent, nearby, oracle)
        reason = f"no reading of its shapes fits: {unfit}"
        result = plain_result(step, Status.UNDECIDED, reason)
        return Outcome(step, Finding.UNFIT, result, unfit=unfit)
    simple = readings.shallow(step.link, reading) if reading.reader.used else None
    if (
        simple
        and simple.balanced
        and (result := oracle.decide(simple.claim)).status is Status.PROVED
    ):
        return Outcome(step, Finding.HOLDS, result, simple)
    main = replace(_decide(step, reading, oracle), simple=simple)
    if main.finding is Finding.HOLDS:
        return main
    for other in readings.others(step.link, reading):
        outcome = _decide(step, other, oracle)
        if outcome.finding is Finding.HOLDS:
            return outcome
        if outcome.finding is Finding.OPEN and not other.reader.fragile:
            main = outcome
    if reading.reader.blanks and step.sign == "=":
        for inner, reason in optima.reductions(step.left, step.right):
            tried = replace(step, left=inner[0], right=inner[1], follows=True, cue=Cue.CLAIM)
            loose = step.hedged or step.left.text.startswith("arg")  # as the scale is then free
            outcome = examine(replace(tried, hedged=loose), setting, nearby, oracle)
            result = structs.replace(outcome.result, reason=outcome.result.reason or reason)
            outcome = replace(outcome, result=result, indirect=True)
            if outcome.finding is Finding.HOLDS:
                return outcome
            main = replace(main, others=main.others or (outcome,))
    return main


def _decide(step: Step, reading: Reading, oracle: Oracle) -> Outcome:
    result = oracle.decide(rounded(reading.claim))
    if result.status is not Status.PROVED and reading.relations:
        full = oracle.decide(rounded(reading.full))
        if result.status is Status.REFUTED and full.status is Status.UNDECIDED:
            lines = ", ".join(sorted({str(fact.line) for fact, _ in reading.relations}))
            unmet = f"no values were found that also meet line {lines}"
            reading = replace(reading, relations=(), unknowns=(*reading.unknowns, unmet))
        elif result.status is not Status.TESTED or full.status is Status.PROVED:
            result = full
    if result.status is Status.ILL_FORMED:
        result = structs.replace(result, status=Status.UNDECIDED)
    finding = {Status.REFUTED: Finding.FAILS, Status.UNDECIDED: Finding.OPEN}
    return Outcome(step, finding.get(result.status, Finding.HOLDS), result, reading)


def rounded(claim: Claim) -> Claim:
    """An equation that ends in a decimal holds if it does so to the digits printed."""
    statement = claim.statement
    if statement.op != "eq" or statement.free:
        return claim
    left, right = statement.args
    value = right.args[0] if right.op == "neg" else right
    if value.op != "named" or not value.data.replace(".", "", 1).isdigit():
        return claim
    half_unit = term(1) / (2 * 10 ** len(value.data.partition(".")[2]))
    return replace(
        claim, statement=make("le", abs(left - right), half_unit), scope="to the digits printed"
    )
