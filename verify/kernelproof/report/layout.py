"""The order in which a reader meets the results: failures, then errata, then the rest by topic."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from kernelproof.results import WRONG, Report, Result, Status

FAILURES = "Failures"
ERRATA = "Errata"


@dataclass
class Entry:
    """A claim, with the results whose ids extend its own."""

    result: Result
    corrected: Result | None = None
    checks: list[Result] = field(default_factory=list)

    @property
    def results(self) -> list[Result]:
        return [self.result, *([self.corrected] if self.corrected else []), *self.checks]


def severity(result: Result) -> tuple[bool, int]:
    """Sorts the worst first."""
    return result.expected or result.status not in WRONG, list(Status).index(result.status)


def worst(results: Iterable[Result]) -> Result:
    return min(results, key=severity)


def score(results: list[Result]) -> str:
    """How many passed, of those that ran."""
    run = [result.status for result in results if result.status is not Status.SKIPPED]
    return f"{run.count(Status.PASSED)} of {len(run)}" if run else "skipped" if results else ""


def sections(report: Report) -> dict[str, list[Entry]]:
    """The claims of a proof report, under their headings."""
    ids = {result.id for result in report.results}
    entries = {r.id: Entry(r) for r in report.results}
    for result in report.results:
        parent, _, suffix = result.id.rpartition(".")
        if parent not in ids or parent.rpartition(".")[0] in ids:
            continue
        if suffix == "corrected":
            entries[parent].corrected = entries.pop(result.id).result
        elif result.solver:
            entries[parent].checks.append(entries.pop(result.id).result)

    found: dict[str, list[Entry]] = {FAILURES: [], ERRATA: []}
    for entry in entries.values():
        if any(r.status in WRONG and not r.expected for r in entry.results):
            heading = FAILURES
        else:
            heading = ERRATA if entry.result.expected else entry.result.group or "Claims"
        found.setdefault(heading, []).append(entry)
    return {heading: members for heading, members in found.items() if members}


@dataclass
class Comparison:
    """The checks of one problem, with a column for each solver."""

    solvers: list[str]
    groups: dict[str, dict[str, dict[str, list[Result]]]]  # by group, title and solver

    def column(self, solver: str) -> list[Result]:
        rows = (row for group in self.groups.values() for row in group.values())
        return [result for row in rows for result in row.get(solver, ())]


def comparisons(results: Iterable[Result]) -> dict[str, Comparison]:
    """An audit's results, by problem."""
    tables: dict[str, Comparison] = defaultdict(lambda: Comparison([], {}))
    for result in results:
        table = tables[result.problem]
        if result.solver not in table.solvers:
            table.solvers.append(result.solver)
        row = table.groups.setdefault(result.group, {}).setdefault(result.title or result.id, {})
        row.setdefault(result.solver, []).append(result)
    return dict(tables)
