"""Markdown, as GitHub and GitLab read it.

Formulas go in code spans and fences marked as mathematics, so that a renderer which knows no
mathematics still shows them as text.
"""

import re
from collections.abc import Iterable, Iterator

from kernelproof.report import layout
from kernelproof.report.text import (
    HEADINGS,
    evidence,
    explanation,
    one_line,
    place,
    summary,
    verdict,
)
from kernelproof.results import Counterexample, Report, Result, Status

# Inline syntax, and what would open a list or a heading at the start of a line.
SYNTAX = re.compile(r"[\\`*_\[\]<>&|~$#@]|^[-+=]|(?<=\d)[.)](?= )|:(?=//|\w+:)|(?<=www)\.")


def render(report: Report, strict: bool = False) -> str:
    body = {"check": steps, "audit": solvers}.get(report.command, claims)
    blocks = [f"# {HEADINGS[report.command]}", plain(report.about)]
    blocks += [" ".join(summary(report, strict)), *body(report, strict)]
    if report.remarks:
        blocks += ["## Remarks", "\n".join(f"- {plain(remark)}" for remark in report.remarks)]
    if report.versions:
        blocks.append(plain(", ".join(" ".join(pair) for pair in report.versions.items())))
    return "\n\n".join(filter(None, blocks)) + "\n"


def plain(text: str) -> str:
    return SYNTAX.sub(r"\\\g<0>", one_line(text).strip())


def ticks(text: str, least: int) -> str:
    """A run of backticks that the text cannot close."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def fenced(text: str, language: str) -> str:
    return f"{ticks(text, 3)}{language}\n{text}\n{ticks(text, 3)}"


def inline(latex: str) -> str:
    return f"$`{one_line(latex).replace('`', ' ')}`$" if latex.strip() else ""


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    header = list(header)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def instance(example: Counterexample) -> str:
    values, sides = (
        ", ".join(inline(value.latex) for value in part) for part in (example.values, example.sides)
    )
    return " gives ".join(filter(None, [values, sides]))


def claims(report: Report, strict: bool) -> Iterator[str]:
    for heading, entries in layout.sections(report).items():
        yield f"## {plain(heading)}"
        for entry in entries:
            yield from claim(entry.result, "###")
            if entry.corrected:
                yield from claim(entry.corrected, "####")
            if entry.checks:
                rows = (
                    map(plain, (r.id, r.title, r.status, evidence(r), r.reason))
                    for r in entry.checks
                )
                yield table(["Cross-check", "What", "Status", "Agreement", "Note"], rows)


def claim(result: Result, level: str) -> Iterator[str]:
    yield f"{level} {plain(result.id)}: {verdict(result)}"
    yield plain(result.title)
    if result.statement:
        yield fenced(one_line(result.statement), "math")
    needed = [n for n in result.necessities if n.counterexample]
    rows = {
        "Assuming": "; ".join(map(inline, result.hypotheses)),
        "Defined if": "; ".join(map(inline, result.side_conditions)),
        "Scope": plain(result.scope),
        "Note": plain(result.reason),
        "Counterexample": instance(result.counterexample) if result.counterexample else "",
        "False without": "; ".join(inline(necessity.latex) for necessity in needed),
        "Evidence": evidence(result),
        "Source": plain(result.source),
    }
    yield "\n".join(f"- {label}: {text}" for label, text in rows.items() if text)


def failures(report: Report, strict: bool) -> Iterator[str]:
    if found := report.failures(strict):
        yield f"## {layout.FAILURES}"
    for result in found:
        yield f"### {plain(place(result))}: {result.status}"
        yield plain(result.title)
        if lines := explanation(report, result):
            yield fenced("\n".join(lines), "text")


def steps(report: Report, strict: bool) -> Iterator[str]:
    yield from failures(report, strict)
    for file in dict.fromkeys(result.file for result in report.results):
        yield f"## {plain(file)}"
        rows = (
            [
                ", ".join(str(line) for line in (r.line, *r.repeats) if line),
                r.status,
                inline(r.statement.replace(r"\|", r"\Vert ").replace("|", r"\vert ")),
                plain(r.reason or evidence(r)),
            ]
            for r in report.results
            if r.file == file
        )
        yield table(["Line", "Status", "Read as", "Note"], rows)


def solvers(report: Report, strict: bool) -> Iterator[str]:
    comparisons = layout.comparisons(report.results)
    names = list(dict.fromkeys(result.solver for result in report.results))
    if len(names) > 1 or len(comparisons) > 1:
        scores = (
            [plain(problem), *(layout.score(comparison.column(name)) for name in names)]
            for problem, comparison in comparisons.items()
        )
        yield table(["Checks passed", *map(plain, names)], scores)
    yield from failures(report, strict)
    for problem, comparison in comparisons.items():
        yield f"## {plain(problem or 'Solvers')}"
        rows = (
            [
                plain(": ".join(filter(None, [group, title]))),
                *("; ".join(map(cell, row.get(solver, ()))) for solver in comparison.solvers),
            ]
            for group, titles in comparison.groups.items()
            for title, row in titles.items()
        )
        yield table(["Check (digits)", *map(plain, comparison.solvers)], rows)


def cell(result: Result) -> str:
    if result.status is Status.SKIPPED:
        return f"skipped: {plain(result.reason)}"
    text = verdict(result) + ("" if result.digits is None else f" ({result.digits:.1f})")
    return text if layout.severity(result)[0] else f"**{text}**"
