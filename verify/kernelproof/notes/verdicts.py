"""What to say about a step that may be a claim.

Proving is the easy half. A counterexample shows only that the step does not follow from what we
understood, so it is blamed only with evidence that the fault is the author's and not ours:

- nothing can be missing, since every symbol is introduced and all that is said of it is used; or
- one small edit makes it an identity, and no usual unsaid assumption does; or
- it sits among identities, has the same symbols on both sides, and nothing says they are special.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

import msgspec

from kernelproof.core.claims import Claim
from kernelproof.core.latex import latex
from kernelproof.core.plain import plain
from kernelproof.core.sorts import INT, SIZE, Function
from kernelproof.core.terms import Term, make, subterms, term
from kernelproof.notes import readings, tacit
from kernelproof.notes.facts import Setting
from kernelproof.notes.lexicon import Cue
from kernelproof.notes.questions import Oracle
from kernelproof.notes.readings import Reading, Unfit
from kernelproof.notes.steps import Step
from kernelproof.notes.syntax import Node
from kernelproof.notes.nodes import NotUnderstood, relation
from kernelproof.notes.usage import Usage
from kernelproof.results import Result, Status

HOLDS = (Status.PROVED, Status.TESTED)
# Context can make two orders of factors equal, or a term vanish. It hardly explains these.
_SLIPS = frozenset({"sign", "number", "exponent", "factor", "function", "relation", "inverse"})


class Finding(Enum):
    HOLDS = auto()
    FAILS = auto()  # every reading has a counterexample
    UNFIT = auto()
    OPEN = auto()


@dataclass(frozen=True)
class Outcome:
    finding: Finding
    result: Result
    reading: Reading | None = None
    unfit: Unfit | None = None


def plain_result(step: Step, status: Status, reason: str = "") -> Result:
    return Result(
        "", status, statement=step.written, reason=plain(reason) if "\\" in reason else reason
    )


def examine(step: Step, setting: Setting, nearby: Usage, oracle: Oracle) -> Outcome:
    """Try each plausible reading, with as few assumptions as will do."""
    problem = readings.pose(step.link, step.chain, setting, nearby)
    try:
        reading = readings.read(step.link, problem)
    except NotUnderstood as trouble:
        return Outcome(Finding.OPEN, plain_result(step, Status.UNREAD, str(trouble)))
    except Unfit as unfit:
        if setting.definitions:
            bare = examine(step, setting.without_definitions(), nearby, oracle)
            if bare.finding is Finding.HOLDS and bare.reading and not bare.reading.relations:
                return bare
        reason = f"no reading of its shapes fits: {unfit}"
        return Outcome(Finding.UNFIT, plain_result(step, Status.UNDECIDED, reason), unfit=unfit)
    if (
        reading.reader.used
        and (simple := readings.shallow(step.link, reading))
        and _balanced(simple)
    ):
        result = oracle.decide(simple.claim)
        if result.status is Status.PROVED:
            return Outcome(Finding.HOLDS, result, simple)
    main = _decide(reading, oracle)
    if main.result.status is Status.PROVED:
        return main
    for other in readings.others(step.link, reading):
        outcome = _decide(other, oracle)
        if outcome.finding is Finding.HOLDS and main.finding is not Finding.HOLDS:
            return outcome
        if (
            outcome.finding is Finding.OPEN
            and main.finding is Finding.FAILS
            and not other.reader.fragile
        ):
            main = outcome
    return main


def _decide(reading: Reading, oracle: Oracle) -> Outcome:
    result = oracle.decide(_rounded(reading.claim))
    if result.status is not Status.PROVED and reading.relations:
        full = oracle.decide(_rounded(reading.full))
        result = (
            result if result.status is Status.TESTED and full.status is not Status.PROVED else full
        )
    if result.status is Status.ILL_FORMED:
        result = msgspec.structs.replace(result, status=Status.UNDECIDED)
    finding = {Status.REFUTED: Finding.FAILS, Status.UNDECIDED: Finding.OPEN}
    return Outcome(finding.get(result.status, Finding.HOLDS), result, reading)


def _rounded(claim: Claim) -> Claim:
    """An equation that ends in a decimal holds if it does so to the digits printed."""
    statement = claim.statement
    if statement.op != "eq" or statement.free:
        return claim
    left, right = statement.args
    value = right.args[0] if right.op == "neg" else right
    if value.op != "named" or not value.data[-1:].isdigit() or "." not in value.data:
        return claim
    unit = term(1) / 10 ** len(value.data.partition(".")[2])
    return replace(
        claim, statement=make("le", abs(left - right), unit), scope="to the digits printed"
    )


def _symbols(side: Term) -> set[Term]:
    return {x for x in side.free if x.sort not in (SIZE, INT)}


def _sides(reading: Reading) -> tuple[set[Term], set[Term]]:
    statement = reading.claim.statement
    if len(statement.args) != 2:
        return set(), set()
    return _symbols(statement.args[0]), _symbols(statement.args[1])


def _balanced(reading: Reading) -> bool:
    left, right = _sides(reading)
    return left == right


def _claimlike(step: Step, reading: Reading) -> bool:
    """An equation to solve, or a constraint, has unknowns on one side that the other lacks."""
    left, right = _sides(reading)
    tied = set().union(*(_symbols(x) for _, x in reading.relations))
    derived = step.follows or step.cue is Cue.CLAIM or step.place > 0
    if left and right and (left <= right or right <= left or (derived and left ^ right <= tied)):
        return True
    computed = any(x.op in ("integral", "limit") for x in subterms(reading.claim.statement))
    if not (left or right):
        return True
    return (
        computed
        or (step.place > 0 and step.display)
        or (step.cue is Cue.CLAIM and (left | right) <= tied)
    )


def blame(step: Step, outcome: Outcome, oracle: Oracle, among_identities: bool) -> Result | str:
    """The result that blames a failing step, or else why it cannot be blamed."""
    reading = outcome.reading
    assert reading is not None
    missing = [*reading.unknowns, *reading.doubts]
    if reading.reader.fragile:
        return missing[-1] if missing else "the reading is uncertain"
    if step.hedged:
        return "the text does not say that it holds exactly"
    if step.sweeping:
        missing.append("the text near it may give its symbols further properties")
    if not step.alone and not _claimlike(step, reading):
        return ""
    claim = _rounded(reading.full)
    if not claim.statement.free and any(
        "." in str(x.data) for x in subterms(claim.statement) if x.op == "named"
    ):
        if not _far_apart(reading.claim.statement, oracle):
            return "its numbers may be rounded"
    closed = not missing and (step.alone or not reading.undeclared)
    changes = oracle.repairs(claim)
    repairs = [(kind, repair) for kind, repair in changes if kind != "hypothesis"]
    slip = next((repair for kind, repair in repairs if kind in _SLIPS), None)
    plausible = (
        _balanced(reading)
        and not reading.unknowns
        and not step.sweeping
        and (bool(repairs) or (among_identities and not reading.doubts))
    )
    moved = bool(repairs) and among_identities and not reading.unknowns
    if not (closed or slip or plausible or moved):
        if missing:
            return missing[0]
        return "nothing introduces " + ", ".join(reading.undeclared[:4])
    extra = next(_rescues(reading, closed, oracle), None)
    if extra is not None:
        return "it holds if " + " and ".join(map(latex, extra))
    repair = slip or (changes[0][1] if changes else None)
    return msgspec.structs.replace(oracle.decide(claim, explained=True), repair=repair)


def _far_apart(statement: Term, oracle: Oracle) -> bool:
    left, right = statement.args
    close = make("le", abs(left - right) * 20, abs(left) + abs(right))
    return oracle.decide(Claim("rounding", close)).status is Status.REFUTED


def _rescues(reading: Reading, closed: bool, oracle: Oracle) -> Iterator[list[Term]]:
    """The usual unsaid assumptions under which the step holds, for symbols that may have them."""
    setting, claim = reading.reader.problem.setting, reading.full
    loose = [
        x
        for x, name in reading.names.items()
        if not closed
        or not {"declared"} <= setting.about(name).traits
        or "special" in setting.about(name).traits
        if not isinstance(x.sort, Function) or set(x.sort.parameters) == {INT}
    ]
    for extra in tacit.assumptions(claim.statement, loose):
        if not any(x.fault for x in extra) and oracle.survives(
            replace(claim, hypotheses=(*claim.hypotheses, *extra))
        ):
            yield extra


def unfit(body: Node, step: Step, setting: Setting, nearby: Usage) -> Unfit | None:
    """Why the body of a definition has no reading, if it has none."""
    link = relation(body, "=", body)
    try:
        readings.read(link, readings.pose(link, step.chain, setting, nearby))
    except Unfit as trouble:
        return trouble
    except NotUnderstood:
        pass
    return None


def ill_formed(step: Step, unfit: Unfit) -> bool:
    """Whether shapes that do not fit are the author's fault."""
    reader, mismatch = unfit.reader, unfit.mismatch
    setting = reader.problem.setting
    if step.hedged or any("may no longer" in doubt for doubt in setting.doubts):
        return False
    names = [
        reader.names[x.data]
        for culprit in mismatch.culprits
        for x in culprit.free
        if x.data in reader.names
    ]
    arrays = [name for name in names if setting.about(name).sizes]
    declared = all(
        setting.about(x).sizes
        or setting.about(x).sort in ("real", "size", "integer")
        or reader.options.get(x.own, ["real"])[0] in ("real", "size")
        for x in names
    )
    derivative = "layout" in reader.options and any(
        1 in (x.sort.rows.data, x.sort.columns.data)
        for x in mismatch.culprits
        if hasattr(x.sort, "rows")
    )
    return (
        bool(arrays)
        and declared
        and not mismatch.broadcast
        and not derivative
        and not reader.doubts
    )
