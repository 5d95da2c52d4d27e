r"""LaTeX documents, with their macros and the files that they `\input`.

Macros can open environments (`\be` for `\begin{equation}`), so the structure is read from the
expanded tokens. Unknown commands in the prose are dropped and their arguments kept.
"""

import re
from collections.abc import Callable, Iterator
from typing import Literal

from kernelproof.notes import vocabulary
from kernelproof.notes.document import Formula, Paragraph, Prose, Source
from kernelproof.notes.formulas import formula, runs_on, without_broken_sides
from kernelproof.notes.macros import Macros
from kernelproof.notes.tokens import PARAGRAPH, Stream, Token, tokenize, visible
from kernelproof.results import Span

# Given the name in `\input{name}`, the file to read next, if there is one.
Include = Callable[[str, Source], Iterator[Source]]

_CODE = "verbatim|Verbatim|lstlisting|minted|comment|tikzpicture|algorithmic|alltt|Schunk|knitrout"
_OVERLAID = "only|onslide|uncover|visible|alert|item|color|textcolor|textbf|emph|alt|action"
_HIDDEN = re.compile(
    rf"""\\begin\{{({_CODE})(\*?)\}}.*?(?:\\end\{{\1\2\}}|\Z)
    | \\if(?:false\b|\ ?0\s).*?(?:\\fi\b|\\else\b|\Z) | \\only<[\d+]+->
    | (?P<overlaid>\\(?:{_OVERLAID})|\\begin\{{\w+\}})<[-+\d,.\#()\ ]*(?:\|[^<>\n]*)?>
    | \\(?:verb\*?|lstinline)([^\w\s{{])[^\n]*?(?:\3|$) | \\url\{{[^{{}}\n]*\}}
    | ^<<[^\n]*>>=.*?(?:^@|\Z) | (?P<kept>\\.)
    | %+[ \t]*kernelproof:(?P<context>[^\n]*)\n? | %[^\n]*\n?""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_CONTEXT = "\ue000"  # stands for a `kernelproof:` comment
_HEADINGS = {r"\part": 1, r"\chapter": 1, r"\section": 2, r"\subsection": 3, r"\subsubsection": 4}
_HEADINGS |= {r"\paragraph": 5, r"\frametitle": 5}
_IMPORTS = {r"\import", r"\subimport"}  # these take a folder first
_STYLES = {r"\usepackage": ".sty", r"\RequirePackage": ".sty", r"\documentclass": ".cls"}
_INCLUDES = {r"\input", r"\include", r"\subfile", *_IMPORTS, *_STYLES}
_NOT_PROSE = vocabulary.DROPPED_WITH_ARGUMENT - {r"\footnote"} | {
    *(r"\label", r"\cite", r"\citep", r"\citet", r"\hspace", r"\href"),
    *(r"\bibliography", r"\bibliographystyle", r"\texttt", r"\sout", r"\todo"),
}
_WITH_LAYOUT = {"tabular", "minipage", "column", "multicols"}  # as their first argument
_CLOSERS = {r"\[": r"\]", r"\(": r"\)"}


def paragraphs(source: Source, macros: Macros, include: Include) -> list[Paragraph]:
    reader = _Reader(source, macros, include)
    text = _HIDDEN.sub(reader.hide, source.text)
    reader.read(Stream(macros.expand(tokenize(text, 0, len(text)))))
    return reader.found


class _Reader:
    def __init__(self, source: Source, macros: Macros, include: Include) -> None:
        self.source, self.macros, self.include = source, macros, include
        self.comments: dict[int, Span] = {}
        self.found: list[Paragraph] = []
        self.pieces: list[Prose | Formula] = []
        self.words: list[Token] = []
        self.held: list[Token] = []  # the last formula, until it is known that no side runs on
        self.display = False  # whether that is one
        self.kind: Literal["text", "item", "heading", "context"] = "text"
        self.level = 0

    def hide(self, match: re.Match[str]) -> str:
        if match["kept"]:
            return match[0]
        if match["overlaid"]:
            return match["overlaid"].ljust(len(match[0]))
        if match["context"]:
            self.comments[match.start()] = Span(*match.span("context"))
        return (_CONTEXT if match["context"] else "").ljust(len(match[0]))

    def read(self, stream: Stream) -> None:
        for token in stream:
            text = token.text
            if text == "$" or text in _CLOSERS:
                self.delimited(token, stream)
            elif text in (r"\begin", r"\end"):
                self.environment(token, stream)
            elif text in (PARAGRAPH, r"\item"):
                self.flush()
                self.kind = "item" if text == r"\item" else "text"
            elif text == _CONTEXT:
                self.comment(token)
            elif text in _HEADINGS and self.kind != "heading":
                stream.skip("*")
                stream.option()
                self.nested(stream.argument(), "heading", _HEADINGS[text])
            elif text in _INCLUDES:
                self.flush()
                stream.option()
                folder = f"{stream.name() or '.'}/" if text in _IMPORTS else ""
                name = stream.name() if stream.peek() == "{" else _bare_name(stream)
                self.included(_STYLES.get(text, ""), folder + name)
            elif text == r"\ensuremath":
                self.formula(token, stream.argument(), False)
            elif text in vocabulary.REFERENCES:
                self.words.append(token._replace(text=f"({stream.name()})"))
            elif text in _NOT_PROSE:
                stream.skip("*")
                stream.option()
                stream.argument()
            else:
                self.words.append(token._replace(text=_printed(text)))
        self.flush()

    def nested(self, tokens: list[Token], kind: Literal["heading", "context"], level: int) -> None:
        self.flush()
        self.kind, self.level = kind, level
        self.read(Stream(token for token in tokens if token.text not in (PARAGRAPH, r"\item")))
        self.kind, self.level = "text", 0

    def comment(self, token: Token) -> None:
        if span := self.comments.pop(token.start, None):
            tokens = tokenize(self.source.text, span.start, span.end)
            self.nested(list(self.macros.expand(tokens)), "context", 0)

    def included(self, style: str, names: str) -> None:
        for name in [name.strip() + style for name in names.split(",")] if style else [names]:
            for source in self.include(name, self.source):
                inner = paragraphs(source, self.macros, self.include)
                self.found += [] if style else inner

    def delimited(self, opener: Token, stream: Stream) -> None:
        double = opener.text == "$" and stream.touches() and stream.skip("$")
        tokens = stream.until(_CLOSERS.get(opener.text, "$"), PARAGRAPH)
        if double:
            stream.skip("$")
        self.formula(opener, tokens, double or opener.text == r"\[")

    def environment(self, token: Token, stream: Stream) -> None:
        argument = stream.argument()
        name = "".join(part.text for part in argument).rstrip("*")
        if token.text == r"\begin" and name in ("empheq", "dmath"):
            stream.option()
            name = stream.name().rstrip("*") if name == "empheq" else name
        if token.text == r"\begin" and name in vocabulary.DISPLAYS | {"math"}:
            if name in vocabulary.WITH_COLUMNS:
                stream.argument()
            self.formula(token, stream.environment(), name != "math")
        elif name == "document":
            self.flush()
            if token.text == r"\begin":  # the preamble prints nothing
                self.found = [part for part in self.found if part.kind == "context"]
            else:
                list(stream)
        elif name != "subequations":
            self.flush()
            if token.text == r"\begin" and name == "frame":
                stream.option()
                if stream.peek() == "{" and self.kind != "heading":
                    self.nested(stream.argument(), "heading", _HEADINGS[r"\frametitle"])
            elif token.text == r"\begin" and name in vocabulary.STATEMENTS:
                stream.option()
                self.words.append(token._replace(text=f"{vocabulary.STATEMENTS[name]}. "))
            elif token.text == r"\begin" and name in _WITH_LAYOUT:
                stream.option()
                stream.argument()

    def formula(self, opener: Token, tokens: list[Token], display: bool) -> None:
        for token in tokens:
            if token.text == _CONTEXT:
                self.comment(token)
        tokens = [token for token in tokens if token.text != _CONTEXT]
        touching = display and self.display and not any(word.text.strip() for word in self.words)
        if touching and self.held and runs_on(self.held, tokens):
            self.held += [Token(r"\\", opener.start, opener.end), *tokens]
            self.words.clear()
        elif tokens:
            self.words.append(Token("", opener.start, opener.start, opener.space))
            self.settle()
            self.held, self.display = tokens, display

    def settle(self) -> None:
        """Make pieces of the formula that is held, and of the words after it."""
        if self.held:
            span = Span(min(t.start for t in self.held), max(t.end for t in self.held))
            read = formula(self.held, span, self.display)
            self.pieces += [read] if read.statements else []
            self.held = []
        if text := "".join(token.space + token.text for token in self.words):
            start = self.words[0].start
            self.pieces.append(Prose(visible(text), Span(start, max(start, self.words[-1].end))))
        self.words.clear()

    def flush(self) -> None:
        self.settle()
        if any(isinstance(piece, Formula) or piece.text.strip() for piece in self.pieces):
            pieces = without_broken_sides(self.pieces)
            self.found.append(Paragraph(self.source, pieces, self.kind, self.level))
        self.pieces.clear()


def _bare_name(stream: Stream) -> str:
    name = "".join(token.text for token in stream.argument())
    while stream.touches() and len(stream.peek()) == 1:
        name += next(stream).text
    return name


def _printed(text: str) -> str:
    if text in vocabulary.SPACES or text in vocabulary.ROW_BREAKS:
        return " "
    if text in vocabulary.DOTS:
        return "..."
    if text.startswith("\\"):
        return text[1] if text[1:] in ("%", "&", "$", "#", "_") else ""
    return "" if text in ("{", "}") else text
