"""A document as a run of blocks, with its formulas typeset and each step beside its formula.

Formulas are cut out and replaced by numbered slots, the prose around them is rendered as text,
and the slots are filled again. Raw HTML, links and images in the prose stay as they were typed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from kernelproof.report.layout import worst
from kernelproof.report.mathml import typeset
from kernelproof.report.text import visible
from kernelproof.results import Document, Formula, Result, Span

MARKDOWN = {".md", ".markdown", ".qmd", ".rmd", ".txt", ".ipynb"}
SLOT = re.compile("\x01(\\d+)\x02")  # `visible` leaves neither character in the prose
OPENING = re.compile(r"(?:\$\$?|\\[(\[]|\\begin\{\w+\*?\})(\s*)\Z")
CLOSING = re.compile(r"(\s*)(?:\$\$?|\\[)\]]|\\end\{\w+\*?\})")
PROSE = MarkdownIt("zero").enable(
    ["heading", "list", "blockquote", "fence", "backticks", "emphasis", "hr", "newline", "table"]
)


@dataclass
class Slot:
    """A formula, or the source of steps that lie in no formula."""

    start: int
    end: int
    formula: Formula | None = None
    steps: list[Result] = field(default_factory=list)
    repeated: list[Result] = field(default_factory=list)  # steps reported where they first stand

    def html(self, text: str) -> Markup:
        classes = ["formula"]
        if self.steps or self.repeated:
            classes += ["marked", worst(self.steps + self.repeated).status]
        if self.formula:
            span = self.formula.span
            body = typeset(self.formula.latex or text[span.start : span.end], self.formula.display)
            classes += ["display"] * self.formula.display
        else:
            body = Markup("<code>{}</code>").format(visible(text[self.start : self.end]))
        return Markup('<span class="{}">{}</span>').format(" ".join(classes), body)


@dataclass
class Block:
    html: Markup
    steps: list[Result]


def delimited(text: str, span: Span) -> tuple[int, int]:
    """The span, widened over a pair of delimiters around it."""
    opening = OPENING.search(text, max(span.start - 80, 0), span.start)
    closing = CLOSING.match(text, span.end)
    if not (opening and closing):
        return span.start, span.end
    if opening[0].strip() == "$" or closing[0].strip() == "$":  # as in $a$$b$
        return span.start - len(opening[1]) - 1, span.end + len(closing[1]) + 1
    return opening.start(), closing.end()


def slots(document: Document, steps: list[Result]) -> list[Slot]:
    """Disjoint and in order, each holding the steps that start in it."""
    pieces = [Slot(*delimited(document.text, f.span), f) for f in document.formulas]
    pieces += [Slot(r.span.start, r.span.end, steps=[r]) for r in steps if r.span]
    merged: list[Slot] = []
    for piece in sorted(pieces, key=lambda piece: piece.start):
        if not merged or piece.start >= merged[-1].end:
            merged.append(piece)
            continue
        merged[-1].steps += piece.steps
        if not merged[-1].formula:
            merged[-1].end = max(merged[-1].end, piece.end)
    return merged


def mark_repeats(document: Document, found: list[Slot]) -> None:
    """A formula that repeats an earlier one, on a line that its steps list, gets their marks."""
    earlier: dict[str, list[Result]] = {}
    text, line, position = document.text, 1, 0
    for slot in found:
        line += text.count("\n", position, slot.start)
        position, source = slot.start, text[slot.start : slot.end]
        rows = range(line, line + source.count("\n") + 1)
        lines = set(document.numbers[rows.start - 1 : rows.stop - 1] or rows)
        steps = earlier.setdefault("".join(source.split()), [])
        slot.repeated = [step for step in steps if not lines.isdisjoint(step.repeats)]
        steps += [step for step in slot.steps if step.repeats]


def paragraphs(text: str, markdown: bool) -> Iterator[str]:
    """The HTML of each outermost block of the text."""
    if not markdown:
        for paragraph in filter(None, map(str.strip, re.split(r"\n\s*\n", text))):
            yield f'<p class="source">{escape(paragraph)}</p>'
        return
    tokens = PROSE.parse(text)
    start = 0
    for end, token in enumerate(tokens, 1):
        token.info = ""  # a fence's language would put the notes' text, and slots, in an attribute
        if token.level == 0 and token.nesting <= 0:
            yield PROSE.renderer.render(tokens[start:end], PROSE.options, {})
            start = end


def blocks(document: Document, steps: list[Result]) -> Iterator[Block]:
    found = slots(document, steps)
    mark_repeats(document, found)
    markdown = PurePath(document.file).suffix.lower() in MARKDOWN
    parts, position = [], 0
    for number, slot in enumerate(found):
        parts += [visible(document.text[position : slot.start]), f"\x01{number}\x02"]
        if slot.formula and slot.formula.display and not markdown:
            parts.append("\n\n")  # so that its steps follow it at once
        position = slot.end
    parts.append(visible(document.text[position:]))

    # Steps go with the first block that reaches their slot, so none is lost with a dropped slot.
    shown = 0
    for html in paragraphs("".join(parts), markdown):
        reached = max([shown, *(int(number) + 1 for number in SLOT.findall(html))])
        filled = SLOT.sub(lambda slot: found[int(slot[1])].html(document.text), html)
        yield Block(Markup(filled), [step for slot in found[shown:reached] for step in slot.steps])
        shown = reached
    rest = [step for slot in found[shown:] for step in slot.steps]
    yield Block(Markup(), rest + [step for step in steps if not step.span])
