"""Small changes to a wrong claim after which no counterexample can be found."""

from collections.abc import Iterable, Iterator, Sequence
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
from kernelproof.search.mutate import Edit, Kind, edits
from kernelproof.search.refute import PATIENCE, Search

HYPOTHESIS = "hypothesis"
LARGEST = 400  # nodes in a statement that is worth editing
ENOUGH = 24  # instances
STEPS = 600_000
SETTING_UP = 2_000  # steps that a new search is worth
SCREENING_STEPS = 80_000  # at each counterexample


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


def candidates(
    claim: Claim, extra: Sequence[Term] = (), *, steps: int = STEPS, hypotheses: bool = True
) -> Iterator[Candidate]:
    """The likeliest first. Each has survived sampling.

    Unless `hypotheses` is false, those in `extra` and the usual ones are tried after the edits.
    """
    screen = _Screen()
    patience = PATIENCE
    if not claim.fault and (original := Search(claim)).run(ENOUGH) is not None:
        screen.add(original.smallest())
        # An edit keeps the hypotheses, so it should find instances about as soon as the claim did.
        patience = min(patience, original.outcomes.total() // (1 + original.evaluated) + 1)
    missing = [*extra, *_usual_hypotheses(claim)] if hypotheses and not claim.fault else []
    for candidate in _changed(claim, missing, screen):
        if candidate.claim.fault:
            continue
        search = Search(candidate.claim)
        first_look = search.run(1, PATIENCE // 4 if candidate.kind == HYPOTHESIS else patience)
        if first_look is None and search.evaluated:
            search.run(ENOUGH)
        undefined = search.outcomes[Outcome.UNDEFINED]
        enough = max(ENOUGH // 2, undefined // 2) if search.trial.symbols else 1
        if search.counterexample is not None:
            if candidate.kind != HYPOTHESIS:
                screen.add(search.counterexample)
        elif search.evaluated >= enough and _mends(claim, candidate.claim):
            yield candidate
        steps -= search.steps + SETTING_UP
        if steps < 0:
            return


def _mends(wrong: Claim, edited: Claim) -> bool:
    """An edit mends nothing if it is defined only where the claim was right before."""
    if wrong.fault or wrong.statement is edited.statement:
        return True
    if set(edited.side_conditions) <= set(wrong.side_conditions):
        return True
    narrowed = replace(wrong, hypotheses=(*wrong.hypotheses, *edited.side_conditions))
    return Search(narrowed).run(ENOUGH) is not None


def _changed(claim: Claim, missing: list[Term], screen: _Screen) -> Iterator[Candidate]:
    found = edits(claim.statement) if claim.statement.size <= LARGEST else []
    weakening = [edit for edit in found if edit.kind is Kind.RELATION and edit.old.op == "eq"]

    def edited(chosen: Iterable[Edit]) -> Iterator[Candidate]:
        for edit in chosen:
            if edit.result.sort is BOOL and not screen.rejects(edit.result):
                words = f"write {text(edit.new)} for {text(edit.old)}"
                yield Candidate(edit.kind, words, replace(claim, statement=edit.result))

    yield from edited(edit for edit in found if edit not in weakening)
    for given in missing:
        if all(_is_false(given, scope) for scope in screen.scopes[:1]):
            stronger = replace(claim, hypotheses=(*claim.hypotheses, given))
            yield Candidate(HYPOTHESIS, f"assume {text(given)}", stronger)
    yield from edited(weakening)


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
