"""What `prove`, `check` and `audit` return, and its JSON form.

Fields named `statement`, `latex` or `hypotheses` hold LaTeX that we printed. Every other string is
plain text, may come from a user, and is escaped by each renderer.
"""

import json
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from kernelproof.errors import InputError

SCHEMA = 1

Trust = Literal["certificate", "z3", "sympy"]


class Status(StrEnum):
    """In the order in which a reader should meet them."""

    REFUTED = "refuted"
    ILL_FORMED = "ill-formed"
    FAILED = "failed"
    UNDECIDED = "undecided"
    UNREAD = "unread"
    REFUSED = "refused"
    SKIPPED = "skipped"
    TESTED = "tested"
    PROVED = "proved"
    PASSED = "passed"
    GIVEN = "given"


WRONG = frozenset({Status.REFUTED, Status.ILL_FORMED, Status.FAILED})
OPEN = frozenset({Status.UNDECIDED, Status.UNREAD})


class Record(Struct, frozen=True, omit_defaults=True):
    """Immutable, and stored without its default values."""


class Step(Record, frozen=True):
    """One line of a derivation."""

    text: str
    latex: str = ""


class Value(Record, frozen=True):
    """A symbol, or a side of a relation, and what it equals in a counterexample."""

    name: str
    text: str
    latex: str  # the whole equation, name included


class Counterexample(Record, frozen=True):
    values: tuple[Value, ...]
    sides: tuple[Value, ...] = ()
    instance: Any = None  # exact data for `kernelproof replay`


class Necessity(Record, frozen=True):
    """What happens to a proved claim without one of its hypotheses."""

    latex: str
    counterexample: Counterexample | None = None


class Repair(Record, frozen=True):
    """A small change under which a wrong step holds."""

    text: str
    statement: str
    status: Status


class Series(Record, frozen=True):
    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    style: Literal["line", "dashed", "points", "marked", "rings"] = "line"


class Panel(Record, frozen=True):
    series: tuple[Series, ...]
    title: str = ""
    x_label: str = ""
    y_label: str = ""
    log_x: bool = False
    log_y: bool = False


class Figure(Record, frozen=True):
    """A plot as data, so that every renderer can draw it in its own way."""

    caption: str
    panels: tuple[Panel, ...]


class Span(Record, frozen=True):
    """Offsets into a document's text, in characters; `end` is excluded."""

    start: int
    end: int


class Result(Record, frozen=True):
    id: str
    status: Status
    title: str = ""
    group: str = ""
    reason: str = ""  # why it is not simply proved or passed, or what was measured
    expected: bool = False  # a known erratum or a declared limitation: reported, never a failure

    statement: str = ""
    hypotheses: tuple[str, ...] = ()
    side_conditions: tuple[str, ...] = ()  # LaTeX: what must hold for the statement to be defined
    scope: str = ""
    source: str = ""  # where the lectures print it
    derivation: tuple[Step, ...] = ()
    trust: Trust | None = None
    instances: int = 0  # how many it was evaluated on
    claim: Any = None  # with `certificate` or `counterexample`, all that a replay needs
    certificate: Any = None
    counterexample: Counterexample | None = None
    necessities: tuple[Necessity, ...] = ()
    figures: tuple[Figure, ...] = ()

    file: str = ""
    line: int | None = None  # of the relation sign
    span: Span | None = None  # of the step, both sides included
    repeats: tuple[int, ...] = ()  # other lines that print the same step
    repair: Repair | None = None

    solver: str = ""
    problem: str = ""
    rests_on: tuple[str, ...] = ()  # ids of claims
    digits: float | None = None
    required_digits: float | None = None
    command: str = ""  # replays the failure

    def _repr_html_(self) -> str:
        return _as_html(self)


class Formula(Record, frozen=True):
    """A piece of mathematics in a document, as its author wrote it."""

    span: Span  # with or without its delimiters
    latex: str = ""  # with the author's macros expanded; by default, the text of the span
    display: bool = False


class Document(Record, frozen=True):
    """A checked file, kept so that reports can show its steps in place."""

    file: str
    text: str
    formulas: tuple[Formula, ...] = ()
    numbers: tuple[int, ...] = ()  # each line's number in the file, if not 1, 2, 3, ...


class Report(Struct, frozen=True, kw_only=True):
    schema: int = SCHEMA
    command: Literal["prove", "check", "audit", "replay"]
    results: tuple[Result, ...]
    about: str = ""  # what was checked, for a reader who has only the report
    remarks: tuple[str, ...] = ()  # what was taken on trust, left aside or not found
    figures: tuple[Figure, ...] = ()
    documents: tuple[Document, ...] = ()
    versions: dict[str, str] = {}

    def counts(self) -> dict[Status, int]:
        found = Counter(result.status for result in self.results)
        return {status: found[status] for status in Status if found[status]}

    def failures(self, strict: bool = False) -> list[Result]:
        """The results that make a command exit with 1."""
        bad = WRONG | OPEN if strict else WRONG
        return [r for r in self.results if r.status in bad and not r.expected]

    def to_json(self) -> bytes:
        try:
            return msgspec.json.encode(self) + b"\n"
        except UnicodeEncodeError:  # a file name that is not Unicode reaches us with surrogates
            text = json.dumps(msgspec.to_builtins(self), ensure_ascii=False)
            return msgspec.json.encode(json.loads(text.encode(errors="replace"))) + b"\n"

    def __repr__(self) -> str:
        counts = ", ".join(f"{number} {status}" for status, number in self.counts().items())
        return f"<Report of {self.command}: {counts or 'no results'}>"

    def _repr_html_(self) -> str:
        return _as_html(self)

    @staticmethod
    def load(path: str | Path) -> "Report":
        try:
            report = msgspec.json.decode(Path(path).read_bytes(), type=Report)
        except (OSError, msgspec.DecodeError) as error:
            raise InputError(f"{path} is not a readable kernelproof report: {error}") from error
        if report.schema > SCHEMA:
            raise InputError(f"{path} was written by a newer kernelproof (schema {report.schema})")
        return report


def _as_html(shown: Report | Result) -> str:
    """Jupyter asks the object itself, so this import runs upwards. The import contract lists it."""
    from kernelproof.report.html import fragment

    return fragment(shown)
