"""The report on a terminal. A fault is shown as a compiler shows an error, and the summary is last.

All text goes through `rich.text.Text`, which takes no markup, so users' brackets stay brackets.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import IO

from rich.console import Console
from rich.text import Text

from kernelproof.report import layout
from kernelproof.report.text import (
    evidence,
    explanation,
    is_expected,
    one_line,
    place,
    summary,
    tally,
    verdict,
)
from kernelproof.results import OPEN, WRONG, Report, Result, Status

FEW = 10  # unchecked steps that are listed with their reasons; more get only line numbers
STYLES = {
    **dict.fromkeys(WRONG, "bold red"),
    **dict.fromkeys([*OPEN, Status.REFUSED, Status.SKIPPED], "yellow"),
    **dict.fromkeys([Status.PROVED, Status.PASSED], "green"),
    Status.TESTED: "cyan",
    Status.GIVEN: "dim",
}


def show(report: Report, file: IO[str], verbose: bool = False, strict: bool = False) -> None:
    console = Console(file=file, soft_wrap=True, highlight=False, force_jupyter=False)
    console.print(Text("\n").join(lines(report, verbose, strict)))


def lines(report: Report, verbose: bool, strict: bool) -> Iterator[Text]:
    failures = report.failures(strict)
    # The end of the output is what stays on the screen: the faults, or a long audit's scores.
    if not verbose and report.command != "audit":
        overview = unchecked_steps(report, strict) if report.command == "check" else claims(report)
        if body := list(overview):
            yield from [*body, Text()]
    for result in report.results if verbose else failures:
        yield from in_full(report, result)
    if report.command == "audit":
        yield from [*solvers(report), Text()]
    if verbose or report.command != "prove":
        yield from (Text(one_line(remark)) for remark in report.remarks)
    *sentences, outcome = summary(report, strict)
    yield from map(Text, sentences)
    yield Text(outcome, "bold red" if failures else "bold")


def style(result: Result) -> str:
    return "magenta" if is_expected(result) else STYLES[result.status]


def headline(result: Result, message: str) -> Text:
    name = one_line(place(result))
    ending = f": {one_line(message)}" if message else ""
    return Text.assemble((name, "bold"), ": ", (verdict(result), style(result)), ending)


def in_full(report: Report, result: Result) -> Iterator[Text]:
    yield headline(result, result.title)
    for line in explanation(report, result):
        text = Text(f"  {line}")
        text.highlight_regex(r"^ +\d* \||^  [a-z ]+:", "blue")
        text.highlight_regex(r"^ +\| +(?P<red>\^+)$")
        yield text
    yield Text()


def claims(report: Report) -> Iterator[Text]:
    """One line for each claim, with its repair and cross-checks below it."""
    width = min(max((len(result.id) for result in report.results), default=0), 44)
    for position, (heading, entries) in enumerate(layout.sections(report).items()):
        yield Text(f"\n{one_line(heading)}" if position else one_line(heading), "bold")
        for result in (result for entry in entries for result in entry.results):
            explained = result.status in {*OPEN, Status.SKIPPED} or is_expected(result)
            detail = (
                (result.reason or result.title) if explained else evidence(result) or result.reason
            )
            yield Text.assemble(
                (f"  {result.status:<11}", style(result)),
                f"{one_line(result.id):<{width}}  ",
                (one_line(detail), "dim"),
            )


def unchecked_steps(report: Report, strict: bool) -> Iterator[Text]:
    """Where the notes were not checked. Under `strict` these are failures, shown in full."""
    unchecked = [result for result in report.results if result.status in OPEN and not strict]
    if len(unchecked) <= FEW:
        yield from (headline(result, result.reason) for result in unchecked)
        return
    numbers: dict[tuple[str, Status], dict[str, None]] = defaultdict(dict)
    for result in unchecked:
        numbers[result.file, result.status][str(result.line)] = None
    for (file, status), found in numbers.items():
        where = f" on line{'s' if len(found) > 1 else ''} {', '.join(found)}"
        yield Text.assemble((one_line(file), "bold"), ": ", (status, STYLES[status]), where)
    yield Text("--verbose gives the reasons.", "dim")


def solvers(report: Report) -> Iterator[Text]:
    """One line for each solver on each problem, and the reasons for what was not judged."""
    width = max((len(result.solver) for result in report.results), default=0)
    for problem, table in layout.comparisons(report.results).items():
        if problem:
            yield Text(one_line(problem), "bold")
        for solver in table.solvers:
            results = table.column(solver)
            digits = sorted(r.digits for r in results if r.digits is not None)
            middle = digits[len(digits) // 2] if digits else None
            yield Text.assemble(
                f"  {one_line(solver):<{width}}  ",
                (tally(results), style(layout.worst(results))),
                (f"  digits: least {digits[0]:.1f}, median {middle:.1f}" if digits else "", "dim"),
            )
            for reason in dict.fromkeys(r.reason for r in results if r.status is Status.SKIPPED):
                yield Text(f"  {'':<{width}}  skipped: {one_line(reason)}", "dim")
