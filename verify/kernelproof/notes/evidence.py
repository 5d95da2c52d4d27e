"""Whether a step that fails is the author's fault, or ours.

A counterexample shows only that the step does not follow from what we understood. It is blamed
with one of three kinds of evidence, and only if no assumption that usually goes unsaid rescues it:

- nothing can be missing: every symbol is introduced, and all that is said of it is used;
- one small edit, of a kind that no context explains, makes it an identity;
- it sits among identities, and an edit repairs it, or its sides have the same plain symbols, or the
  chain holds once one of its sides is skipped.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum
from itertools import islice, product

from msgspec import structs

from kernelproof.core.claims import Claim
from kernelproof.core.plain import text
from kernelproof.core.sorts import INT, SCALARS, Function
from kernelproof.core.terms import ONE, make, shape, substitute, subterms, symbol
from kernelproof.notes import edits, misfits, tacit
from kernelproof.notes.edits import Edit
from kernelproof.notes.facts import head_of
from kernelproof.notes.lexicon import Cue
from kernelproof.notes.moments import found_in
from kernelproof.notes.names import Name, free_names, name_of
from kernelproof.notes.questions import Oracle
from kernelproof.notes.readings import Reading, quantities
from kernelproof.notes.repairs import mended
from kernelproof.notes.steps import Step
from kernelproof.notes.syntax import Kind, Node
from kernelproof.notes.verdicts import Finding, Outcome, rounded
from kernelproof.results import Repair, Result, Status

# Context can make two orders of factors equal, or a term vanish. It hardly explains these.
_SLIPS = frozenset(
    {"sign", "number", "exponent", "factor", "function", "relation", "inverse", "transpose"}
)
_SIMPLE = {Kind.CHAIN, Kind.SIGN, Kind.SYMBOL, Kind.NUMBER, Kind.SUB, Kind.LIST}
_SIMPLE |= {Kind.ADD, Kind.NEG, Kind.ROW, Kind.GROUP}
_MOST_ATTEMPTS = 3
_INEXACT = "the text does not say that it holds exactly"


class Company(IntEnum):
    """What the rest of its chain says for a step being meant as an identity."""

    NONE = 0
    IDENTITIES = 1
    BRIDGED = 2  # the chain holds without one of its sides, and that side has no new symbol


def blame(
    outcome: Outcome, oracle: Oracle, company: Company = Company.NONE, slips_only: bool = False
) -> Result | str:
    """The result that blames the step, or why it cannot be blamed: nothing, if it is no claim."""
    if outcome.step.disowned:
        return _INEXACT
    attempts, excuses = (outcome, *outcome.others), []
    for attempt in attempts[:_MOST_ATTEMPTS]:
        if attempt.unfit is None:
            verdict = _refuted(attempt, oracle, company, slips_only)
        elif company or not slips_only or attempt.indirect:
            verdict = misfits.blame(attempt.step, attempt.unfit, oracle, attempt.indirect)
        else:
            verdict = ""
        if isinstance(verdict, Result):
            return _rescue(attempts, oracle) or _explained(verdict, attempt.reading, oracle)
        excuses.append(verdict)
    return excuses[0]


def _explained(blamed: Result, reading: Reading | None, oracle: Oracle) -> Result:
    """With a small counterexample, which is worth finding only once the blame stands."""
    if reading is None:
        return blamed
    refuted = oracle.decide(rounded(reading.full), explained=True)
    return structs.replace(refuted, repair=blamed.repair, reason=blamed.reason)


def _rescue(attempts: tuple[Outcome, ...], oracle: Oracle) -> str:
    """The unsaid assumption under which the step holds, if there is one."""
    for attempt in attempts:
        if attempt.reading and attempt.finding is Finding.FAILS and not attempt.step.alone:
            claim = rounded(attempt.reading.full)
            for extra in tacit.assumptions(attempt.reading):
                if oracle.survives(replace(claim, hypotheses=(*claim.hypotheses, *extra))):
                    return "it holds if " + " and ".join(map(text, extra))
    return ""


def _refuted(outcome: Outcome, oracle: Oracle, company: Company, slips_only: bool) -> Result | str:
    step, reading = outcome.step, outcome.reading
    if outcome.finding is not Finding.FAILS or reading is None:
        return ""
    claimed = step.alone or _claimlike(step, reading) or _is_constant(reading, oracle)
    if not claimed and not _is_bound(step, reading):
        return ""
    cases = {tie.args[0] for _, tie in reading.relations if not quantities(tie.args[-1])}
    if not reading.sides[1] and reading.claim.statement.args[0] in cases:
        return ""  # y = 2, or y = −2
    simple = all(x.kind in _SIMPLE for x in step.link.walk()) and not (step.display or step.alone)
    if simple and (reading.relations or reading.reader.used):
        return ""  # p > n, in running text, is a case under discussion
    if reading.reader.fragile:
        return reading.reader.fragile
    if _may_be_rounded(reading.claim, oracle):
        return "its numbers may be rounded"
    missing = [*reading.unknowns, *reading.doubts]
    if step.sweeping:
        missing.append("the text near it may give its symbols further properties")
    closed = not missing and (step.alone or not reading.undeclared) and not slips_only
    closed &= all(fact.firm for fact, _ in reading.relations) or (
        reading.balanced and not step.opens
    )
    middle = bool(company) or not step.opens
    edited, kind, repair = next(_repairs(outcome, oracle, closed, middle), (reading, "", None))
    unexplained = not step.sweeping and not slips_only
    same_symbols = edited.balanced and not edited.unknowns and unexplained
    opaque = not reading.reader.blanks.keys().isdisjoint(reading.doubts)
    if repair is None or kind in ("hypothesis", "drop"):
        bridged = company is Company.BRIDGED and not step.sweeping and not opaque
        shown = closed or (same_symbols and middle and not reading.doubts)
        enough = bridged or (shown and not outcome.indirect and not _may_be_news(step, reading))
    else:
        symbolic = kind in ("index", "bound", "term") or (kind == "symbol" and not edited.relations)
        symbolic &= not edited.kin and not (outcome.indirect and (opaque or kind == "bound"))
        misplaced = middle and not slips_only and (symbolic or not edited.unknowns)
        enough = closed or same_symbols or misplaced or _is_slip(kind, step, reading, slips_only)
        enough |= kind == "term" and step.follows
        if reading.claim.statement.op != "eq" and kind != "relation":
            # Whatever is missing, some edit weakens a bound enough.
            enough &= not missing and (reading.balanced or step.alone or not reading.undeclared)
    if not claimed and repair is None:
        return ""
    if step.hedged and kind not in ("sign", "transpose", "inverse"):
        return _INEXACT
    setting = reading.reader.problem.setting
    distant = any(x.head and x.head.key in setting.stale for x in edited.reader.used)
    if distant and (not middle or kind in ("number", "factor", "function", "transpose", "inverse")):
        return "a name from further back may have a new meaning here"
    arrays = (name for x, name in reading.names.items() if ONE not in shape(x))
    if kind in ("transpose", "order") and not closed and not all(x.capital for x in arrays):
        return "a small letter was read as a matrix"
    signs = (x.args[0] for x in subterms(reading.claim.statement) if x.op == "abs")
    if kind == "function" and any(isinstance(y.sort, Function) for x in signs for y in x.free):
        return "a function in it may be positive"
    if not (step.display or step.alone) and edited.unknowns and kind not in ("sign", "index"):
        return edited.unknowns[0]
    if kind == "bound" and not closed and any(x.sort is INT for x in reading.claim.statement.free):
        return "the range of its free index is not known"
    if kind == "sign" and not closed and _drops_twins(step):
        return "the terms that it drops may vanish"
    if not enough and not (claimed and not missing and _is_constant(reading, oracle)):
        unknown = ", ".join(list(dict.fromkeys(reading.undeclared))[:4])
        loose = f"the text does not pin down {unknown}" if unknown else ""
        return next(iter(missing), loose or "it may be meant as a condition")
    return structs.replace(outcome.result, repair=repair)


def _may_be_news(step: Step, reading: Reading) -> bool:
    """With no edit to show for it, a step that fails may be telling us something new.

    It may state a property, give a name another formula, split a count, or use a distribution.
    """
    if step.alone or reading.computes:
        return False
    left, right = reading.claim.statement.args[0], reading.claim.statement.args[-1]
    passing = not step.display and step.opens and step.cue is not Cue.CLAIM
    renamed = step.opens and head_of(step.left) is not None and not reading.balanced
    counts = not any(reading.sides) and not right.free <= left.free and not reading.reader.used
    random = any(found_in(step.link)) and not reading.balanced and not reading.relations
    return passing or renamed or counts or random


def _is_slip(kind: str, step: Step, reading: Reading, slips_only: bool) -> bool:
    """Any equation with a number on one side is one edit away from another, and so proves none."""
    lopsided = (
        not all(reading.sides) and step.opens and not reading.computes and step.cue is not Cue.CLAIM
    )
    rescaled = kind in ("number", "factor") or not reading.balanced
    return (
        kind in _SLIPS
        and not lopsided
        and (not slips_only or step.follows or reading.computes or not rescaled)
    )


def _drops_twins(step: Step) -> bool:
    """aᵀb + bᵀa may be gone because it is zero, though a change of sign would also remove it."""
    kept = _monomials(step.right)
    for total in (x for x in step.left.walk() if x.kind is Kind.ADD):
        terms = Counter((x.kind is Kind.NEG, frozenset(free_names(x))) for x in total.children)
        twins = (names for (_, names), count in terms.items() if count > 1 and len(names) > 1)
        if any(not any(names <= other for other in kept) for names in twins):
            return True
    return False


def _monomials(tree: Node) -> list[frozenset[Name]]:
    """The names in each term, were the brackets multiplied out."""
    if name_of(tree) or not tree.children:
        return [frozenset(free_names(tree))]
    parts = [_monomials(child) for child in tree.children]
    if tree.kind is Kind.ADD:
        return [names for part in parts for names in part]
    return [frozenset[Name]().union(*chosen) for chosen in islice(product(*parts), 200)]


def _repairs(
    outcome: Outcome, oracle: Oracle, closed: bool, middle: bool
) -> Iterator[tuple[Reading, str, Repair]]:
    """The reading that an edit mends, the kind of the edit, and the repair; the cheapest first."""
    step, reading, simple = outcome.step, outcome.reading, outcome.simple
    assert reading is not None
    if simple and simple.balanced:
        kind, repair = oracle.repair(rounded(simple.claim), False)
        if repair and kind != "drop":
            yield simple, kind, repair
    kind, repair = oracle.repair(rounded(reading.full), closed)
    if repair and kind not in ("drop", "hypothesis"):
        yield reading, kind, repair
    if middle or step.follows or reading.balanced or reading.computes:
        worthy = [
            x for x in edits.slips(step.link, reading.reader) if _is_telling(x, step, reading)
        ]
        if found := mended(worthy, reading, oracle):
            yield reading, *found
    if repair:
        yield reading, kind, repair


def _is_telling(edit: Edit, step: Step, reading: Reading) -> bool:
    """A term may have been left out because the text makes it vanish."""
    lost = set(free_names(edit.new)) - set(free_names(edit.old))
    said = [reading.reader.problem.setting.about(name) for name in lost]
    vanishes = step.sweeping or any(x.doubt and not x.derived for x in said)
    return edit.kind != "term" or not vanishes


def _claimlike(step: Step, reading: Reading) -> bool:
    """An equation to solve, or a constraint, has unknowns on one side that the other lacks."""
    left, right = reading.sides
    tied = set().union(*(quantities(x) for _, x in reading.relations))
    derived = step.follows or step.place > 0
    if left and right:
        return (
            left <= right
            or right <= left
            or (derived and left ^ right <= tied)
            or not step.opens
            or (reading.computes and len(left ^ right) < 2)
        )
    if not (left or right) or (
        reading.computes
        and step.cue is not Cue.ASSUME
        and reading.claim.statement.args[1].data != 0
    ):
        return True
    equation = reading.claim.statement.op == "eq"
    nonzero = reading.claim.statement.args[-1].data != 0
    if derived and equation and nonzero and reading.closed and reading.reader.used:
        return step.cue is not Cue.ASSUME
    return (not step.opens and step.cue is not Cue.ASSUME and nonzero) or (
        derived and (left | right) <= tied and (equation or reading.closed)
    )


def _is_constant(reading: Reading, oracle: Oracle) -> bool:
    """An equation is none to solve if it is between a number and a side that does not vary."""
    claim = reading.claim
    if claim.statement.op != "eq" or all(reading.sides) or not any(reading.sides):
        return False
    varying = reading.sides[0] | reading.sides[1]
    others = {x: symbol(x.data + "'", x.sort) for x in varying}
    side = claim.statement.args[bool(reading.sides[1])]
    given = (*claim.hypotheses, *(substitute(x, others) for x in claim.hypotheses))
    same = Claim("constant", make("eq", side, substitute(side, others)), given)
    return not reading.reader.used and oracle.decide(same).status is Status.PROVED


def _is_bound(step: Step, reading: Reading) -> bool:
    """An inequality in declared symbols, too involved to be a mere range: p(1 − p) ≤ ¼."""
    counts = Counter(free_names(step.link))
    involved = any(counts[name] > 1 for name in reading.names.values() if not name.indices)
    ranged = set().union(*(x.free for x in reading.claim.hypotheses))
    involved &= all(x.sort in SCALARS and x in ranged for x in reading.names)
    stated = step.display and step.cue in (Cue.NONE, Cue.CLAIM) and reading.closed
    return stated and involved and reading.claim.statement.op != "eq" and not all(reading.sides)


def _may_be_rounded(claim: Claim, oracle: Oracle) -> bool:
    statement = claim.statement
    if not any(
        x.op == "named"
        and x.data.replace(".", "", 1).isdigit()
        and len(x.data.partition(".")[2]) > (1 if statement.free else 0)
        for x in subterms(statement)
    ):
        return False
    if statement.free or any(side.sort not in SCALARS for side in statement.args):
        return True
    left, right = statement.args
    close = make("le", abs(left - right) * 20, abs(left) + abs(right))
    return oracle.decide(Claim("rounding", close)).status is not Status.REFUTED
