"""Try edits of the notation, until one makes a step hold."""

from collections.abc import Sequence

from kernelproof.core.plain import plain
from kernelproof.notes import readings
from kernelproof.notes.edits import Edit
from kernelproof.notes.nodes import NotUnderstood
from kernelproof.notes.posing import pose
from kernelproof.notes.questions import Oracle
from kernelproof.notes.reader import Reader
from kernelproof.notes.readings import Unfit
from kernelproof.notes.spelling import spell
from kernelproof.results import Repair, Status

_MOST_EDITS = 30
_MOST_NODES = 4_000  # to read, over all the edits of a step


def mended(
    edits: Sequence[Edit], reader: Reader, oracle: Oracle, tied: bool, retyped: bool = False
) -> tuple[str, Repair] | None:
    """The kind of the first edit that is proved, and its repair.

    With `tied` the relations among its symbols are assumed. With `retyped`, an edit may change
    what the step shows about their sorts.
    """
    problem, choices = reader.problem, {} if retyped else reader.choices
    for edit in edits[: min(_MOST_EDITS, _MOST_NODES // (reader.visited + 1))]:
        if retyped:
            problem = pose(edit.link, (), problem.setting, problem.nearby)
        try:
            reading = readings.read(edit.link, problem, choices, attempts=3 if retyped else 1)
        except (Unfit, NotUnderstood):
            continue
        claim = reading.full if tied else reading.claim
        sides = claim.statement.args
        if sides[0] is sides[-1] or claim.statement in claim.hypotheses:
            continue
        result = oracle.decide(claim)
        if result.status is Status.PROVED and result.instances:
            words = f"write {plain(spell(edit.new))} for {plain(spell(edit.old))}"
            return edit.kind, Repair(words, result.statement, result.status)
    return None
