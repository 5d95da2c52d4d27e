"""Whether a step that has no reading whose shapes fit is the author's fault, or ours."""

from msgspec import structs

from kernelproof.core.sorts import SCALARS, Matrix
from kernelproof.core.terms import ONE, shape, subterms
from kernelproof.notes import edits, readings
from kernelproof.notes.facts import Setting
from kernelproof.notes.nodes import NotUnderstood, relation
from kernelproof.notes.posing import pose
from kernelproof.notes.questions import Oracle
from kernelproof.notes.readings import Unfit
from kernelproof.notes.repairs import refitted
from kernelproof.notes.steps import Step
from kernelproof.notes.syntax import Node
from kernelproof.notes.usage import Usage, Use, usage_of
from kernelproof.notes.verdicts import plain_result
from kernelproof.results import Result, Status


def blame(step: Step, unfit: Unfit, oracle: Oracle, indirect: bool) -> Result | str:
    """The result that blames the step, or nothing. An `indirect` attempt needs a repair."""
    if unfit.reader.fragile:
        return ""
    blamed = plain_result(step, Status.ILL_FORMED, str(unfit))
    declared, reader = _declared_clash(unfit), unfit.reader
    sized = any(said.sizes for said in reader.problem.setting.descriptions.values())
    if sized or any(use & Use.TRANSPOSED for use in reader.problem.usage.values()):
        # Authors lay a gradient out either way, so only an inner factor of one is surely wrong.
        loose = "layout" in reader.options and not declared
        candidates = [x for x in edits.transposes(step.link) if x.leads or not loose]
        if repair := refitted(candidates, step.link, reader, oracle):
            return structs.replace(blamed, repair=repair)
    return (
        blamed
        if not (indirect or step.hedged) and (declared or _number_and_vector(step, unfit))
        else ""
    )


def misshapen(step: Step, body: Node, setting: Setting, nearby: Usage) -> str:
    """Why the body of a definition contradicts the shapes that the text declares, or nothing."""
    link = relation(body, "=", body)
    try:
        if not step.hedged and any(said.sizes for said in setting.descriptions.values()):
            readings.read(link, pose(link, step.chain, setting, nearby))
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
        (x.sizes and x.traits.isdisjoint({"far", "invertible"}) and (x.derived or not x.doubt))
        or kind in ("real", "size", "integer")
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
