"""How a page of the theory is written.

A page lists its claims at once, and builds each only when it is asked for, because a derivation may
call SymPy. A claim is a function that fills in a sheet and returns the statement.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import reduce
from itertools import groupby, pairwise
from operator import add, mul

from kernelproof.core.build import all_of, derivative, eq, indices, limit, table
from kernelproof.core.claims import Claim
from kernelproof.core.latex import latex
from kernelproof.core.terms import Like, Term
from kernelproof.results import Step

GROUPS = ERRATA, BASES, SPLINES, KERNELS, MACHINES = (
    "Errata",
    "Bases and penalties",
    "The smoothing spline",
    "Kernels",
    "Support vector machines",
)
LECTURES = {"A": "Basis Expansion", "B": "Support Vector Machines"}


def cite(places: str) -> str:
    """Spell out "A468, B798": a lecture's letter, then its lines."""
    cited = []
    for letter, same in groupby(places.split(", "), key=lambda place: place[0]):
        lines = ", ".join(place[1:] for place in same)
        cited.append(f"{LECTURES[letter]}, {'line' if lines.isdigit() else 'lines'} {lines}")
    return "; ".join(cited)


@dataclass
class Sheet:
    """All that goes with a statement."""

    scope: str = ""
    hypotheses: list[Term] = field(default_factory=list)
    lemmas: list[Term] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    def assume(self, *hypotheses: Term) -> None:
        self.hypotheses += hypotheses

    def say(self, text: str, shown: Term | None = None) -> None:
        """A line for the reader, on which nothing rests."""
        self.steps.append(Step(text, "" if shown is None else latex(shown)))

    def let(self, text: str, *names: Term) -> None:
        """Show what named terms stand for."""
        meanings = (f"{latex(name)} = {latex(name.args[0])}" for name in names)
        self.steps.append(Step(text, r",\quad ".join(meanings)))

    def lemma(self, text: str, *facts: Term) -> None:
        """A step that the engine must prove before it may use it."""
        self.lemmas += facts
        self.say(text, all_of(*facts) if len(facts) > 1 else facts[0])


Writer = Callable[[Sheet], Term]


@dataclass(frozen=True)
class Entry:
    id: str
    title: str
    group: str
    source: str
    erratum: bool
    write: Writer

    def build(self) -> Claim:
        sheet = Sheet()
        statement = self.write(sheet)
        return Claim(
            self.id,
            statement,
            tuple(sheet.hypotheses),
            tuple(sheet.lemmas),
            title=self.title,
            group=self.group,
            source=self.source,
            scope=sheet.scope,
            derivation=tuple(sheet.steps),
            erratum=self.erratum,
        )


@dataclass
class Page:
    group: str
    entries: list[Entry] = field(default_factory=list)

    def claim(self, name: str, places: str, title: str) -> Callable[[Writer], Writer]:
        """`erratum.x` is stated as printed, and `erratum.x.corrected` is its repair."""
        group = ERRATA if name.startswith("erratum.") else self.group
        wrong = group == ERRATA and not name.endswith(".corrected")

        def register(write: Writer) -> Writer:
            self.entries.append(Entry(name, title, group, cite(places), wrong, write))
            return write

        return register


def chain(*sides: Like) -> Term:
    """a = b = c."""
    return all_of(*(eq(left, right) for left, right in pairwise(sides)))


def added(parts: Iterable[Term]) -> Term:
    return reduce(add, parts)


def multiplied(factors: Iterable[Term]) -> Term:
    return reduce(mul, factors)


def column(index: Term, length: Like, entry: Like) -> Term:
    """The vector with these entries."""
    return table(index, indices(r"\iota")[0], length, 1, entry)


def jump(function: Term, x: Term, at: Term, order: int = 0) -> Term:
    """By how much a derivative of `function` rises as `x` passes `at`."""
    derived = derivative(function, x, order)
    return limit(derived, x, at, "+") - limit(derived, x, at, "-")
