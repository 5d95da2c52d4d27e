"""Small changes to a wrong claim after which no counterexample can be found."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from flint import ctx

from kernelproof.core.build import eq, identity, psd, symmetric
from kernelproof.core.claims import Claim
from kernelproof.core.instances import Instance
from kernelproof.core.numbers import NoValue, Truth
from kernelproof.core.plain import text
from kernelproof.core.scope import PRECISION, Exhausted, Scope, Settings
from kernelproof.core.sorts import BOOL, REAL, Matrix
from kernelproof.core.terms import Term, ordered
from kernelproof.core.trials import Outcome
from kernelproof.errors import InputError
from kernelproof.search.mutate import Kind, edits
from kernelproof.search.refute import Search

HYPOTHESIS = "hypothesis"
LARGEST = 400  # nodes in a statement that is worth editing
ENOUGH = 24  # instances
STEPS = 1_500_000
SCREENING_STEPS = 200_000  # at each counterexample


class Candidate(NamedTuple):
    kind: str  # a `mutate.Kind`, or HYPOTHESIS
    text: str
    claim: Claim


class _Screen:
    """The counterexamples met so far. Most edits fail on one of them, at almost no cost."""

    def __init__(self) -> None:
        self.scopes: list[Scope] = []

    def add(self, instance: Instance) -> None:
        self.scopes.append(Scope(Settings(instance, SCREENING_STEPS)))

    def rejects(self, statement: Term) -> bool:
        with ctx.workprec(PRECISION):
            return any(_is_false(statement, scope) for scope in self.scopes)


def _is_false(statement: Term, scope: Scope) -> bool:
    try:
        return scope.value(statement) is Truth.FALSE
    except (NoValue, Exhausted, InputError):
        return False


def candidates(claim: Claim, extra: Sequence[Term] = ()) -> Iterator[Candidate]:
    """The likeliest first. Each has survived sampling. `extra` are hypotheses that may be missing."""
    screen, steps = _Screen(), 0
    if not claim.fault and (instance := Search(claim).run(ENOUGH)) is not None:
        screen.add(instance)
    for candidate in _changed(claim, extra, screen):
        if candidate.claim.fault:
            continue
        search = Search(candidate.claim)
        instance = search.run(ENOUGH // 4) or (search.evaluated and search.run(ENOUGH)) or None
        enough = max(ENOUGH if search.trial.symbols else 1, search.outcomes[Outcome.UNDEFINED] // 2)
        if instance is None and search.evaluated >= enough:
            yield candidate
        elif instance is not None and candidate.kind != HYPOTHESIS:
            screen.add(instance)
        steps += search.steps
        if steps > STEPS:
            return


def _changed(claim: Claim, extra: Sequence[Term], screen: _Screen) -> Iterator[Candidate]:
    found = edits(claim.statement) if claim.statement.size <= LARGEST else []
    weakening = [edit for edit in found if edit.kind is Kind.RELATION and edit.old.op == "eq"]

    def edited(wanted: bool) -> Iterator[Candidate]:
        for edit in found:
            if (edit in weakening) is wanted and edit.result.sort is BOOL:
                if not screen.rejects(edit.result):
                    words = f"write {text(edit.new)} for {text(edit.old)}"
                    yield Candidate(edit.kind, words, replace(claim, statement=edit.result))

    yield from edited(False)
    for given in () if claim.fault else (*extra, *_usual_hypotheses(claim)):
        if given not in claim.hypotheses and (
            not screen.scopes or _is_false(given, screen.scopes[0])
        ):
            stronger = replace(claim, hypotheses=(*claim.hypotheses, given))
            yield Candidate(HYPOTHESIS, f"assume {text(given)}", stronger)
    yield from edited(True)


def _usual_hypotheses(claim: Claim) -> Iterator[Term]:
    """Those that authors leave unsaid, the weaker first."""
    symbols = ordered(claim.statement.free)
    sizes = {
        s: s.sort.rows
        for s in symbols
        if isinstance(s.sort, Matrix) and s.sort.rows is s.sort.columns
    }
    yield from map(symmetric, sizes)
    yield from (s >= 0 for s in symbols if s.sort is REAL)
    yield from (s > 0 for s in symbols if s.sort is REAL)
    yield from (eq(a * b, b * a) for a, b in combinations(sizes, 2) if a.sort == b.sort)
    yield from map(psd, sizes)
    yield from (eq(s.T * s, identity(size)) for s, size in sizes.items())
