"""Notes as the checker sees them, whatever their format: paragraphs of prose and formulas.

Every span, down to a single symbol, counts characters in the text of a Source. What a macro
expands to has the span of its call, and what `\\input` brings in has its own Source.
"""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Literal

from kernelproof.notes.syntax import Statement
from kernelproof.results import Span


@dataclass(frozen=True, slots=True, eq=False)
class Source:
    """A file's text, as reports show it. For a notebook, that is the text of its Markdown cells."""

    file: str
    text: str = field(repr=False)
    starts: tuple[int, ...] = field(repr=False)  # the offset at which each line of `text` starts
    numbers: tuple[int, ...] = field(repr=False)  # and the number that it has in the file

    def line(self, offset: int) -> int:
        return self.numbers[bisect_right(self.starts, offset) - 1]

    def quote(self, span: Span) -> str:
        return self.text[span.start : span.end]


@dataclass(frozen=True, slots=True)
class Prose:
    r"""Words, without markup: no emphasis, link targets, code or list bullets.

    Line breaks are kept, and so are the spaces next to a formula. A reference such as
    `\eqref{eq:rss}` reads `(eq:rss)`.
    """

    text: str
    span: Span


@dataclass(frozen=True, slots=True)
class Formula:
    statements: tuple[Statement, ...]
    span: Span  # without the delimiters
    display: bool
    latex: str = ""  # with macros expanded and without labels, for typesetting
    closing: str = ""  # the full stop or comma with which it ends, if any


@dataclass(frozen=True, slots=True)
class Paragraph:
    """A paragraph, list item, table row or heading, or the text of a `kernelproof:` comment.

    Authors often set a display apart with blank lines, so a sentence can span several paragraphs.
    """

    source: Source
    pieces: tuple[Prose | Formula, ...]
    kind: Literal["text", "item", "heading", "context"] = "text"
    level: int = 0  # of a heading, which starts a section: 1 is the outermost


@dataclass(frozen=True, slots=True)
class Notes:
    """One document in reading order, with the files that it includes."""

    sources: tuple[Source, ...]  # the main file first
    paragraphs: tuple[Paragraph, ...]
    remarks: tuple[str, ...] = ()  # for the report: what was left aside, such as a missing \input
