"""Whether a step that fails is the author's fault, or ours.

A counterexample shows only that the step does not follow from what we understood. It is blamed
with one of three kinds of evidence, and only if no assumption that usually goes unsaid rescues it:

- nothing can be missing: every symbol is introduced, and all that is said of it is used;
- one small edit, of a kind that no context explains, makes it an identity;
- it sits among identities, and an edit repairs it or its sides have the same plain symbols.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from msgspec import structs

from kernelproof.core.claims import Claim
from kernelproof.core.plain import text
from kernelproof.core.sorts import SCALARS, Matrix
from kernelproof.core.terms import ONE, make, shape, subterms
from kernelproof.notes import readings, tacit
from kernelproof.notes.facts import Setting
from kernelproof.notes.lexicon import Cue
from kernelproof.notes.names import name_of
from kernelproof.notes.nodes import TRANSPOSE, NotUnderstood, contains, is_group, node, relation
from kernelproof.notes.questions import Oracle
from kernelproof.notes.readings import Reading, Unfit, quantities
from kernelproof.notes.steps import Step
from kernelproof.notes.syntax import Kind, Node
from kernelproof.notes.usage import Usage, Use, usage_of
from kernelproof.notes.verdicts import Finding, Outcome, plain_result, rounded
from kernelproof.results import Repair, Result, Status

# Context can make two orders of factors equal, or a term vanish. It hardly explains these.
_SLIPS = frozenset({"sign", "number", "exponent", "factor", "function", "relation", "inverse"})
_MOST_EDITS = 14


def blame(
    step: Step,
    outcome: Outcome,
    oracle: Oracle,
    among_identities: bool = False,
    slips_only: bool = False,
) -> Result | str:
    """The result that blames the step, or why it cannot be blamed: nothing, if it is no claim."""
    if step.hedged:
        return "the text does not say that it holds exactly"
    if outcome.unfit is not None:
        return "" if slips_only and not among_identities else _unfit(step, outcome.unfit, oracle)
    reading = outcome.reading
    if outcome.finding is not Finding.FAILS or reading is None:
        return ""
    if not step.alone and not _claimlike(step, reading):
        return ""
    missing = [*reading.unknowns, *reading.doubts]
    if reading.reader.fragile:
        return reading.reader.fragile
    if step.sweeping:
        missing.append("the text near it may give its symbols further properties")
    claim = rounded(reading.full)
    if _may_be_rounded(reading.claim, oracle):
        return "its numbers may be rounded"
    closed = not missing and (step.alone or not reading.undeclared) and not slips_only
    closed &= all(fact.firm for fact, _ in reading.relations) or (
        reading.balanced and not step.opens
    )
    middle = among_identities or not step.opens
    plain = reading.balanced and not reading.unknowns and not step.sweeping and not slips_only
    kind, repair = oracle.repair(claim, closed)
    edited = repair is not None and kind not in ("hypothesis", "drop")
    lopsided = (
        not all(reading.sides) and step.opens and not reading.computes and step.cue is not Cue.CLAIM
    )
    rescaled = kind in ("number", "factor") or not reading.balanced
    slip = (
        kind in _SLIPS
        and not lopsided
        and (not slips_only or step.follows or reading.computes or not rescaled)
    )
    misplaced = (
        edited
        and middle
        and not slips_only
        and (kind in ("symbol", "index", "bound") or not reading.unknowns)
    )
    if (outcome.indirect and not edited) or not (
        closed or slip or misplaced or (plain and (edited or (middle and not reading.doubts)))
    ):
        unknown = ", ".join(list(dict.fromkeys(reading.undeclared))[:4])
        return next(
            iter(missing),
            f"the text does not pin down {unknown}"
            if unknown
            else "it may be meant as a condition",
        )
    for extra in () if step.alone else tacit.assumptions(reading):
        if oracle.survives(replace(claim, hypotheses=(*claim.hypotheses, *extra))):
            return "it holds if " + " and ".join(map(text, extra))
    return structs.replace(
        oracle.decide(claim, explained=True), repair=repair, reason=outcome.result.reason
    )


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
    return (
        not step.opens and step.cue is not Cue.ASSUME and reading.claim.statement.args[-1].data != 0
    ) or (derived and (left | right) <= tied and (equation or reading.closed))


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


def _unfit(step: Step, unfit: Unfit, oracle: Oracle) -> Result | str:
    blamed = plain_result(step, Status.ILL_FORMED, str(unfit))
    declared = _declared_clash(unfit)
    transposes = any(part == TRANSPOSE for side in step.chain for part in side.walk())
    differentiates = contains(step.link, Kind.DERIVATIVE) or "layout" in unfit.reader.options
    if (declared or (transposes and not differentiates)) and (
        repair := _transposed(step, unfit, oracle)
    ):
        return structs.replace(blamed, repair=repair)
    return blamed if declared or _number_and_vector(step, unfit) else ""


def misshapen(step: Step, body: Node, setting: Setting, nearby: Usage) -> str:
    """Why the body of a definition contradicts the shapes that the text declares, or nothing."""
    link = relation(body, "=", body)
    try:
        if not step.hedged and any(said.sizes for said in setting.descriptions.values()):
            readings.read(link, readings.pose(link, step.chain, setting, nearby))
    except Unfit as unfit:
        return str(unfit) if _declared_clash(unfit) else ""
    except NotUnderstood:
        pass
    return ""


def _declared_clash(unfit: Unfit) -> bool:
    """Shapes that the text states, and that not even an array library would accept."""
    reader, mismatch = unfit.reader, unfit.mismatch
    setting = reader.problem.setting
    names = [
        reader.names[x.data]
        for part in mismatch.culprits
        for x in part.free
        if x.data in reader.names
    ]
    said = [(setting.about(name), reader.options.get(name.own, ["real"])[0]) for name in names]
    stated = all(
        (x.sizes and "old" not in x.traits) or kind in ("real", "size", "integer")
        for x, kind in said
    )
    gradient = "layout" in reader.options and any(ONE in shape(x) for x in mismatch.culprits)
    unknown = any(
        x in reader.shapes.unknowns
        for part in mismatch.culprits
        for x in part.free
        if part.op != "identity" and not any(y.op == "identity" for y in subterms(part))
    )
    return (
        any(x.sizes for x, _ in said)
        and stated
        and not (mismatch.broadcast or gradient or unknown or reader.doubts or setting.doubts)
    )


def _number_and_vector(step: Step, unfit: Unfit) -> bool:
    """One name is transposed, and also added to an inner product, in the same step."""
    reader, culprits = unfit.reader, unfit.mismatch.culprits
    lone = [x.args[0] if x.op == "apply" else x for x in culprits if isinstance(x.sort, Matrix)]
    vectors = [reader.names.get(x.data) for x in lone if x.op == "symbol"]
    products = [x for x in culprits if x.op == "matmul" and x.sort in SCALARS]
    own = usage_of(step.link)
    return (
        len(culprits) == 2
        and bool(products)
        and any(x and own.get(x.own, Use.NONE) & Use.TRANSPOSED for x in vectors)
    )


def _transposed(step: Step, unfit: Unfit, oracle: Oracle) -> Repair | None:
    """The step with one transpose more or less, if it then holds."""
    for link in islice(_toggled(step.link), _MOST_EDITS):
        try:
            claim = readings.read(link, unfit.reader.problem, attempts=2).full
        except (Unfit, NotUnderstood):
            continue
        result = oracle.decide(claim)
        if (
            result.status is Status.PROVED
            and claim.statement.args[0] is not claim.statement.args[-1]
        ):
            return Repair("add or remove a transpose", result.statement, result.status)
    return None


def _toggled(tree: Node, factor: bool = False) -> Iterator[Node]:
    if tree.kind is Kind.SUP and tree.children[1] == TRANSPOSE:
        yield tree.children[0]
    elif factor and (name_of(tree) or is_group(tree)):
        yield node(Kind.SUP, tree, TRANSPOSE)
    for place, child in enumerate(() if name_of(tree) else tree.children):
        for changed in _toggled(child, tree.kind is Kind.ROW):
            yield replace(
                tree, children=(*tree.children[:place], changed, *tree.children[place + 1 :])
            )
