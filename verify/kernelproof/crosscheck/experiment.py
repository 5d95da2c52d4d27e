"""A claim that is settled by computing, and the small tools that such experiments share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kernelproof.audit.problems import Floats
from kernelproof.results import Figure, Result, Series, Status
from kernelproof.theory.page import cite

EXAMPLES = "Examples"


@dataclass(frozen=True)
class Finding:
    holds: bool
    measured: str
    instances: int
    figures: tuple[Figure, ...] = ()
    digits: float | None = None
    required_digits: float | None = None


@dataclass(frozen=True)
class Experiment:
    id: str
    title: str
    group: str
    source: str
    measure: Callable[..., Finding]
    file: str = ""  # in the data folder; `measure` takes its path
    about_file: str = ""  # where it is published and what it holds
    claim: str = ""  # for a cross-check, the claim that a solver is held to

    def result(self, status: Status, reason: str, **more: Any) -> Result:
        if self.claim:
            more |= {"solver": "kernelproof", "rests_on": (self.claim,)}
        return Result(self.id, status, self.title, self.group, reason, source=self.source, **more)

    def run(self, data: Path | None = None) -> Result:
        if not self.file:
            found = self.measure()
        elif data and (data / self.file).exists():
            found = self.measure(data / self.file)
        else:
            reason = f"Needs --data DIR with {self.file}: {self.about_file}"
            return self.result(Status.SKIPPED, reason)
        success = Status.PASSED if self.claim else Status.TESTED
        return self.result(
            success if found.holds else Status.FAILED,
            found.measured,
            instances=found.instances,
            figures=found.figures,
            digits=found.digits,
            required_digits=found.required_digits,
        )


def experiment(
    id: str, title: str, group: str, places: str, file: str = "", about_file: str = ""
) -> Callable[[Callable[..., Finding]], Experiment]:
    return lambda measure: Experiment(id, title, group, cite(places), measure, file, about_file)


def generators(count: int) -> Iterable[np.random.Generator]:
    """The same streams on every run."""
    return map(np.random.default_rng, range(count))


def distance(computed: ArrayLike, reference: ArrayLike, unit: ArrayLike = 0.0) -> float:
    """The largest difference, relative to the largest value in `reference` or `unit`."""
    difference = np.abs(np.subtract(computed, reference)).max()
    share = difference / (max(np.abs(reference).max(), np.abs(unit).max()) or 1)
    return float(np.inf if np.isnan(share) else share)


def series(label: str, x: ArrayLike, y: ArrayLike, style: Any = "line") -> Series:
    """Five digits are more than a plot shows, and keep the stored report small."""
    x, y = (tuple(float(f"{value:.5g}") for value in np.ravel(part)) for part in (x, y))
    return Series(label, x, y, style)


def grid(x: Floats, count: int = 120) -> Floats:
    return np.linspace(x.min(), x.max(), count)
