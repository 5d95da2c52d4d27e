"""Tries a claim on one instance after another, and makes any counterexample as small as it can."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from flint import ctx, fmpq

from kernelproof.core import algebra, arrays
from kernelproof.core.algebra import Budget, Context, assume
from kernelproof.core.arrays import Value
from kernelproof.core.claims import Claim
from kernelproof.core.instances import Formula, Instance, Table
from kernelproof.core.numbers import NoValue
from kernelproof.core.scope import PRECISION, Exhausted, Settings
from kernelproof.core.sorts import SIZE
from kernelproof.core.terms import Term
from kernelproof.core.trials import Outcome, Trial
from kernelproof.errors import InputError
from kernelproof.search.descent import descend
from kernelproof.search.goals import aims
from kernelproof.search.sampling import Draw, Sampler
from kernelproof.search.unknowns import Infeasible

STEPS_PER_INSTANCE = 100_000  # a step takes a microsecond or two
STEPS_PER_WANTED = 4_000
FEW, PATIENCE = 4, 60  # until there are a few instances, spend as if this many were wanted
OVERHEAD = 40  # steps for a draw
SHRINKING_STEPS = 60_000
ALGEBRA_STEPS = 3_000
SIMPLEST = tuple(map(fmpq, ["0", "1", "-1", "2", "1/2", "-2", "3"]))


class Search:
    """With one seed, a claim always meets the same instances, in the same order."""

    def __init__(self, claim: Claim, seed: int = 0) -> None:
        self.trial = Trial(claim)
        self.sampler = Sampler(self.trial, seed)
        self.outcomes: Counter[Outcome] = Counter()
        self.held: dict[str, Draw] = {}  # the distinct instances on which the claim held
        self.counterexample: Instance | None = None
        self.aims = list(aims(self.trial.statement))
        self.steps = self.steps_aiming = 0

    @property
    def evaluated(self) -> int:
        return self.outcomes[Outcome.HOLDS]

    def run(self, wanted: int, patience: int = PATIENCE) -> Instance | None:
        """Goes on until the claim fails, has held `wanted` times in all, or has had its share."""
        while self.counterexample is None and self.evaluated < wanted:
            attempt = self.outcomes.total()
            share = wanted if self.evaluated >= min(wanted, FEW) else max(wanted, patience)
            if self.steps > share * STEPS_PER_WANTED or attempt > share * 8:
                break
            if attempt == self.outcomes[Outcome.UNMET] == FEW and self._is_contradictory():
                break
            aim = None
            if self.aims and attempt % 3 == 2 and self.steps_aiming <= self.steps // 3:
                aim = self.aims[attempt // 3 % len(self.aims)]
            before = self.steps
            outcome, draw = self._attempt(attempt, aim)
            self.steps_aiming += 0 if aim is None else self.steps - before
            self.outcomes[outcome] += 1
            if outcome is Outcome.HOLDS:
                self.held[_fingerprint(draw)] = draw
            elif outcome is Outcome.FAILS:
                self.counterexample = draw.frozen()
            if not self.trial.symbols:
                break
        return self.counterexample

    def _is_contradictory(self) -> bool:
        try:
            return assume(Context(Budget(ALGEBRA_STEPS)), *self.trial.hypotheses).contradictory
        except (algebra.Exhausted, RecursionError):
            return False

    def persist(self, wanted: int) -> Instance | None:
        """`run`, and then a hunt around the tightest instances. For a claim that has no proof."""
        if self.run(wanted) is None:
            exact = [draw.frozen() for draw in self.held.values() if not draw.system.inexact]
            self.counterexample = descend(self.trial, exact)
        return self.counterexample

    def _attempt(
        self, attempt: int, aim: Term | None = None, growth: int | None = None
    ) -> tuple[Outcome, Draw]:
        draw = self.sampler.draw(attempt, STEPS_PER_INSTANCE, growth)
        try:
            with ctx.workprec(PRECISION):
                draw.complete(aim, roughly=attempt > 8 and attempt % 2 == 1)
            outcome = self.trial.outcome(draw.settings)
        except (Infeasible, NoValue, Exhausted, InputError):
            outcome = Outcome.UNMET
        used = STEPS_PER_INSTANCE - max(int(draw.settings.steps), 0)
        self.steps += OVERHEAD + used + draw.system.work
        if outcome is Outcome.HOLDS and draw.style.growth and not draw.system.inexact:
            self.sampler.good_plans.append(draw.plan)
        if outcome is not Outcome.FAILS:
            return outcome, draw
        if draw.system.inexact:
            return Outcome.SUSPECT, draw
        outcome = self.trial.careful_outcome(draw.frozen())
        return outcome if outcome in (Outcome.FAILS, Outcome.HOLDS) else Outcome.UNKNOWN, draw

    def smallest(self) -> Instance:
        """The counterexample, with smaller sizes and then simpler numbers where it still fails."""
        assert self.counterexample is not None
        best, limit = self.counterexample, self.steps + SHRINKING_STEPS
        for attempt in range(6, 30 if _largest_size(best) > 2 else 0):
            outcome, draw = self._attempt(attempt, growth=attempt // 12)
            if outcome is Outcome.FAILS and _largest_size(draw) < _largest_size(best):
                best = draw.frozen()
            if self.steps > limit or _largest_size(best) <= 2:
                break
        shrunk = self._simplified(best)
        return shrunk if shrunk is best or self.trial.refutes(shrunk) else best

    def _simplified(self, instance: Instance) -> Instance:
        left: float = SHRINKING_STEPS
        for name in list(instance):
            place = 0
            while name.sort is not SIZE and left > 0:
                options = list(_simpler(instance[name]))
                if place >= len(options):
                    break
                for value in options[place]:
                    settings = Settings({**instance, name: value}, left)
                    outcome = self.trial.outcome(settings)
                    left = settings.steps - OVERHEAD
                    if outcome is Outcome.FAILS:
                        instance = settings.instance
                        break
                place += 1
        return instance


def _largest_size(instance: Instance) -> int:
    sizes = [value for name, value in instance.items() if name.sort is SIZE]
    return max((int(size) for size in sizes if type(size) is fmpq), default=0)


def _simpler(value: Any) -> Iterator[Iterator[Any]]:
    """For each number in a value, the values in which that number is simpler."""
    if isinstance(value, Table):
        for key, entry in value.entries.items():
            for options in _simpler(entry):
                yield _with_entry(value, key, options)
    elif not isinstance(value, Formula):
        for place in range(len(arrays.cells(value))):
            yield _with_cell(value, place)


def _with_entry(table: Table, key: tuple[int, ...], options: Iterator[Value]) -> Iterator[Table]:
    return (table.with_entries({**table.entries, key: option}) for option in options)


def _with_cell(value: Value, place: int) -> Iterator[Value]:
    """A symmetric matrix stays so."""
    cells = arrays.cells(value)
    places = {place}
    if arrays.is_array(value) and value == value.transpose():
        places.add(place % value.ncols() * value.ncols() + place // value.ncols())
    old = cells[place]
    for new in (
        SIMPLEST[: SIMPLEST.index(old)] if old in SIMPLEST else (*SIMPLEST, fmpq(old.round()))
    ):
        yield arrays.like(value, [new if k in places else cell for k, cell in enumerate(cells)])


def _fingerprint(instance: Instance) -> str:
    def show(value: Any) -> Any:
        if isinstance(value, Table):
            return [(key, show(entry)) for key, entry in value.entries.items()]
        return None if isinstance(value, Formula) else arrays.cells(value)

    return str(sorted((name.data, str(show(value))) for name, value in instance.items()))
