"""Try edits of the notation, until one makes a step hold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kernelproof.core.claims import Claim
from kernelproof.core.plain import plain
from kernelproof.core.sorts import Matrix
from kernelproof.notes import readings
from kernelproof.notes.edits import Edit
from kernelproof.notes.nodes import NotUnderstood
from kernelproof.notes.posing import pose
from kernelproof.notes.questions import Oracle
from kernelproof.notes.reader import Problem, Reader
from kernelproof.notes.readings import Reading, Unfit
from kernelproof.notes.spelling import spell
from kernelproof.notes.syntax import Node
from kernelproof.results import Repair, Status

_MOST_EDITS = 30
_MOST_NODES = 4_000  # to read, over all the edits of a step


def mended(edits: Sequence[Edit], wrong: Reading, oracle: Oracle) -> tuple[str, Repair] | None:
    """The kind of the first edit that is proved, and its repair."""
    reader = wrong.reader
    for edit in _affordable(edits, reader):
        reading = _read(edit.link, reader.problem, reader.choices, 1)
        if reading is None:
            continue
        claim = reading.full if wrong.relations else reading.claim
        if (repair := _proved(edit, claim, oracle)) and _mends(claim, wrong, oracle):
            return edit.kind, repair
    return None


def _mends(edited: Claim, wrong: Reading, oracle: Oracle) -> bool:
    """An edit shows nothing if it only narrows the claim, as an inverse makes a matrix square."""
    shapes = {x.data: x.sort for x in wrong.claim.statement.free if isinstance(x.sort, Matrix)}
    squares = {key for key, sort in shapes.items() if sort.rows is sort.columns}
    for x in edited.statement.free:
        square = isinstance(x.sort, Matrix) and x.sort.rows is x.sort.columns
        if square and x.data in shapes.keys() - squares:
            return False
    known = wrong.full.side_conditions
    new = [x for x in edited.side_conditions if x not in known]
    narrowed = replace(wrong.full, hypotheses=(*wrong.full.hypotheses, *new))
    return not new or oracle.decide(narrowed).status is Status.REFUTED


def refitted(edits: Sequence[Edit], link: Node, reader: Reader, oracle: Oracle) -> Repair | None:
    """The first edit after which `link` has a reading that is proved, and that it lacked before."""
    for edit in _affordable(edits, reader):
        problem = pose(edit.link, (), reader.problem.setting, reader.problem.nearby)
        reading = _read(edit.link, problem, {}, 3)
        if reading and (repair := _proved(edit, reading.full, oracle)):
            return None if _read(link, problem, reading.reader.choices, 1) else repair
    return None


def _affordable(edits: Sequence[Edit], reader: Reader) -> Sequence[Edit]:
    return edits[: min(_MOST_EDITS, _MOST_NODES // (reader.visited + 1))]


def _read(link: Node, problem: Problem, choices: Mapping[str, str], tries: int) -> Reading | None:
    try:
        return readings.read(link, problem, choices, tries)
    except (Unfit, NotUnderstood):
        return None


def _proved(edit: Edit, claim: Claim, oracle: Oracle) -> Repair | None:
    sides = claim.statement.args
    if sides[0] is sides[-1] or claim.statement in claim.hypotheses:
        return None
    with oracle.guessing():
        result = oracle.decide(claim)
    if result.status is not Status.PROVED or not result.instances:
        return None
    words = f"write {plain(spell(edit.new))} for {plain(spell(edit.old))}"
    return Repair(words, result.statement, result.status)
