"""The wording that every format shares, and the quoting of a step from its document."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from kernelproof.core.plain import plain
from kernelproof.results import OPEN, WRONG, Report, Result, Span, Status, Value

HEADINGS = {
    "prove": "Proof report",
    "check": "Check of notes",
    "audit": "Solver audit",
    "replay": "Replay of a report",
}
MEANINGS = {
    Status.REFUTED: "False. The counterexample can be replayed.",
    Status.ILL_FORMED: "Not a statement: shapes do not match, or an index is unbound.",
    Status.FAILED: "A solver's answer is wrong, or it crashed or ran out of time.",
    Status.UNDECIDED: "Understood, and neither proved nor refuted.",
    Status.UNREAD: "Not understood, so not checked.",
    Status.REFUSED: "The solver declined an unusual input with an error.",
    Status.SKIPPED: "Not run, because something optional is missing.",
    Status.TESTED: "Not proved, but it held on every instance or data set tried.",
    Status.PROVED: "Holds in the stated scope, trusting only what the result names.",
    Status.PASSED: "A solver's answer agrees with the theory.",
    Status.GIVEN: "A definition or an assumption, and not a claim.",
}
TRUST = {
    "certificate": "a certificate, replayed by the core",
    "z3": "the z3 solver",
    "sympy": "SymPy",
}
CONTEXT = 60  # characters quoted on each side of a step
LONGEST = 400  # characters quoted of one line of a step
MOST_LINES = 8
SCREEN, EDGE = 70, 10  # columns for a quoted line, and for its context once it is folded

# Control characters but tab and newline, direction overrides, and what UTF-8 or XML cannot hold.
HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def visible(text: str) -> str:
    """Spell out the characters that would act on a terminal or break a file."""
    return HIDDEN.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return visible(text).replace("\n", " ").replace("\t", " ")


def readable(latex: str) -> str:
    """A formula in Unicode, or as it is if it nests too deeply for that."""
    try:
        return plain(latex)
    except RecursionError:
        return latex


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def place(result: Result) -> str:
    """`file:line` for a step in notes, and otherwise the id."""
    return f"{result.file}:{result.line}" if result.file and result.line else result.id


def verdict(result: Result) -> str:
    return f"{result.status}, as expected" if is_expected(result) else result.status


def is_expected(result: Result) -> bool:
    return result.expected and result.status in WRONG


def evidence(result: Result) -> str:
    """In a few words, what a verdict rests on."""
    if result.digits is not None:
        needed = "" if result.required_digits is None else f" (needs {result.required_digits:.1f})"
        return f"{result.digits:.1f} digits{needed}"
    if result.status is Status.PROVED:
        return result.trust or ""
    if result.instances and result.status in (Status.TESTED, Status.PASSED):
        return count(result.instances, "instance")
    return ""


def tally(results: Iterable[Result]) -> str:
    found = Counter((list(Status).index(r.status), is_expected(r), verdict(r)) for r in results)
    return ", ".join(
        f"{number:,} {name.replace(',', '')}" for (*_, name), number in sorted(found.items())
    )


def summary(report: Report, strict: bool = False) -> list[str]:
    """How much was and was not checked. The last sentence is the outcome."""
    unchecked = [r for r in report.results if r.status in {*OPEN, Status.SKIPPED}]
    given = sum(r.status is Status.GIVEN for r in report.results)
    checked = [r for r in report.results if r.status not in {*OPEN, Status.SKIPPED, Status.GIVEN}]
    noun = {"check": "step", "audit": "check"}.get(report.command, "result")
    total = count(len(checked) + len(unchecked), noun)

    sentences = []
    if checked:
        share = f"{len(checked):,} of {total}" if unchecked else total
        sentences.append(f"{'Ran' if noun == 'check' else 'Checked'} {share}: {tally(checked)}.")
    if unchecked:
        sentences.append(f"Not checked: {tally(unchecked)}.")
    if given:
        sentences.append(f"Taken as given: {count(given, 'relation')}.")
    if trusts := Counter(r.trust for r in checked if r.status is Status.PROVED and r.trust):
        parts = ", ".join(f"{name} {number:,}" for name, number in trusts.most_common())
        sentences.append(f"Proofs by what they trust: {parts}.")

    wrong = len(report.failures())
    left_open = len(report.failures(strict)) - wrong
    if wrong:
        outcome = f"Found {count(wrong, 'wrong step' if noun == 'step' else 'failure')}."
    elif left_open:
        outcome = f"Failed under --strict: {count(left_open, noun)} not checked."
    elif not checked:
        outcome = "Nothing was checked."
    else:
        known = any(map(is_expected, checked))
        outcome = f"Nothing is wrong{' in what was checked' if unchecked else ''}"
        excuse = "the known errata" if report.command == "prove" else "what is already known"
        outcome += f", apart from {excuse}." if known else "."
    return [*sentences, outcome]


class Quoted(NamedTuple):
    """One line of a document, split around its part of a step."""

    number: int
    before: str
    marked: str
    after: str


def quote(text: str, span: Span) -> list[Quoted]:
    """The lines that a span touches, with long ones cut down around it."""
    first = text.rfind("\n", 0, span.start) + 1
    last = text.find("\n", span.end)
    number = text.count("\n", 0, first) + 1
    before = text[first : span.start]
    after = text[span.end : last if last >= 0 else None].rstrip()
    pieces = text[span.start : span.end].split("\n")

    lines = []
    for offset, piece in enumerate(pieces):
        marked = piece.strip()
        indent = piece[: len(piece) - len(piece.lstrip())] if marked else ""
        left = (before if offset == 0 else "") + indent
        right = piece[len(piece.rstrip()) :] + after if offset == len(pieces) - 1 else ""
        if len(left) > CONTEXT:
            left = "…" + left[-CONTEXT:]
        if len(marked) > LONGEST:
            marked = f"{marked[: LONGEST // 2]} … {marked[-LONGEST // 2 :]}"
        if len(right) > CONTEXT:
            right = right[:CONTEXT] + "…"
        lines.append(Quoted(number + offset, *map(one_line, (left, marked, right))))
    if len(lines) > MOST_LINES:
        del lines[MOST_LINES // 2 : -MOST_LINES // 2]
    return lines


def quote_step(report: Report, result: Result) -> list[Quoted]:
    for document in report.documents:
        if document.file == result.file and result.span:
            lines, numbers = quote(document.text, result.span), document.numbers
            if lines[-1].number <= len(numbers):
                return [line._replace(number=numbers[line.number - 1]) for line in lines]
            return lines
    return []


def folded(line: Quoted) -> list[Quoted]:
    """A terminal would wrap a long line away from its carets, so it is broken here."""
    if len(line.before + line.marked + line.after) <= SCREEN:
        return [line]
    *starts, end = textwrap.wrap(line.marked, SCREEN - 2 * EDGE) or [""]
    rows = [Quoted(line.number, "", piece, "") for piece in starts]
    rows.append(Quoted(line.number, "", end, line.after[:EDGE] + "…" * (len(line.after) > EDGE)))
    rows[0] = rows[0]._replace(before="…" * (len(line.before) > EDGE) + line.before[-EDGE:])
    return rows


def underlined(lines: list[Quoted]) -> list[tuple[str, str]]:
    """Each quoted line behind its number, and the carets to print below it."""
    from rich.cells import cell_len

    width = len(str(lines[-1].number)) if lines else 0
    return [
        (
            f"{number:>{width}} | {before}{marked}{after}",
            f"{'':>{width}} | {' ' * cell_len(before)}{'^' * cell_len(marked)}",
        )
        for line in lines
        for number, before, marked, after in folded(line)
    ]


def assignments(values: Iterable[Value]) -> list[str]:
    """As many to a row as fit."""
    rows: list[str] = []
    for value in values:
        text = f"{value.name} = {value.text}"
        if rows and len(rows[-1] + text) < SCREEN - EDGE:
            rows[-1] += f",  {text}"
        else:
            rows.append(text)
    return rows


def facts(result: Result) -> list[tuple[str, str]]:
    """What there is to say of a result, as labelled plain text."""
    example = result.counterexample
    rows = [
        ("reason" if result.status in WRONG | OPEN else "note", result.reason),
        ("read as" if result.span else "statement", readable(result.statement)),
        *(("assuming", readable(hypothesis)) for hypothesis in result.hypotheses),
        *(("defined if", readable(condition)) for condition in result.side_conditions),
        ("scope", result.scope),
        *(("take", row) for row in assignments(example.values if example else ())),
        *(("then", f"{v.name} = {v.text}") for v in (example.sides if example else ())),
    ]
    if repair := result.repair:
        rows.append(("repair", f"{repair.text} ({repair.status})"))
        rows.append(("repair", readable(repair.statement)))
    rows += [
        ("evidence", evidence(result)),
        ("rests on", ", ".join(result.rests_on)),
        ("source", result.source),
        ("also on", ", ".join(f"line {line}" for line in result.repeats)),
        ("replay", result.command),
    ]
    rows = [(label, text) for label, text in rows if text]
    return [
        ("" if i and label == rows[i - 1][0] else label, visible(text))
        for i, (label, text) in enumerate(rows)
    ]


def explanation(report: Report, result: Result) -> list[str]:
    """A result in full, as lines of plain text: the quoted step, then the facts."""
    lines = [line for pair in underlined(quote_step(report, result)) for line in pair]
    for label, text in facts(result):
        for row in text.expandtabs(4).split("\n"):
            lines.append(f"{label + ':' if label else '':<12}{row}")
            label = ""
    return lines
