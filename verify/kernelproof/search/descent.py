"""Hunts for the narrow region in which an inequality fails, starting from where it is tightest.

A bound with a slightly wrong constant holds at nearly every point drawn at random. So one or two
numbers at a time are nudged, and a nudge is kept if the hypotheses survive it and the gap narrows.
"""

from collections.abc import Iterator
from random import Random
from typing import Any

from flint import arb, ctx, fmpq

from kernelproof.core import arrays
from kernelproof.core.instances import Instance, Key, Table, is_discrete
from kernelproof.core.numbers import NoValue
from kernelproof.core.scope import PRECISION, Exhausted, Scope, Settings
from kernelproof.core.sorts import Function
from kernelproof.core.terms import Term
from kernelproof.core.trials import Outcome, Trial
from kernelproof.errors import InputError

STARTS, NUDGES, STEPS = 6, 80, 100_000
SIZES = tuple(fmpq(sign, below) for sign in (1, -1) for below in (1, 2, 4, 10, 20, 100))

Place = tuple[Term, Key | None, int]  # a symbol, an entry of its table, and a cell of that


def descend(trial: Trial, instances: list[Instance]) -> Instance | None:
    if trial.statement.op not in ("lt", "le", "gt", "ge"):
        return None
    rng, settings = Random(0), Settings({}, STEPS)
    try:
        gaps = [(_gap(trial, instance, settings), instance) for instance in instances[-40:]]
        tightest = sorted((pair for pair in gaps if pair[0] > 0), key=lambda pair: pair[0])
        for gap, instance in tightest[: 2 * STARTS : 2]:
            places = list(_places(instance))
            for _ in range(NUDGES if places else 0):
                settings.instance = nudged = _nudged(instance, places, rng)
                outcome = trial.outcome(settings)
                if outcome is Outcome.FAILS and trial.refutes(nudged):
                    return nudged
                if outcome is Outcome.HOLDS and 0 < (new := _gap(trial, nudged, settings)) < gap:
                    gap, instance = new, nudged
    except (NoValue, Exhausted, InputError):
        pass
    return None


def _gap(trial: Trial, instance: Instance, settings: Settings) -> float:
    """Relative to the two sides, so that shrinking everything is no progress."""
    settings.instance = instance
    with ctx.workprec(PRECISION):
        left, right = map(arb, map(Scope(settings).value, trial.statement.args))
        scale = abs(left) + abs(right) if left * right > 0 else arb(1)
        return float(abs(left - right) / scale)


def _places(instance: Instance) -> Iterator[Place]:
    for name, value in instance.items():
        if not is_discrete(name.sort.result if isinstance(name.sort, Function) else name.sort):
            entries: dict[Any, Any] = value.entries if isinstance(value, Table) else {None: value}
            for key, entry in entries.items():
                cells = arrays.cells(entry)
                yield from ((name, key, k) for k, cell in enumerate(cells) if type(cell) is fmpq)


def _nudged(instance: Instance, places: list[Place], rng: Random) -> Instance:
    """Two numbers of one symbol may move in opposite ways, which keeps their sum."""
    first, size = rng.choice(places), rng.choice(SIZES)
    moved = _moved(instance, first, size)
    if rng.random() < 0.5:
        return moved
    second = rng.choice([place for place in places if place[0] is first[0]])
    return moved if second == first else _moved(moved, second, -size)


def _moved(instance: Instance, place: Place, size: fmpq) -> Instance:
    name, key, position = place
    value = instance[name]
    old = value if key is None else value.entries[key]
    cells = arrays.cells(old)
    cells[position] += size
    new = arrays.like(old, cells)
    return {
        **instance,
        name: new if key is None else value.with_entries({**value.entries, key: new}),
    }
