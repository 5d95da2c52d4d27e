"""One formula, from its tokens to its statements. Reading never fails: see `Kind.UNREAD`."""

from collections.abc import Iterable

from kernelproof.notes import vocabulary
from kernelproof.notes.brackets import LAYOUT
from kernelproof.notes.document import Formula
from kernelproof.notes.layout import statements
from kernelproof.notes.letters import Lexeme
from kernelproof.notes.lexemes import lex
from kernelproof.notes.macros import Macros
from kernelproof.notes.tokens import PARAGRAPH, Stream, Token, tokenize, without_unicode
from kernelproof.results import Span

MAX_TOKENS = 20_000


def parse_formula(text: str) -> Formula:
    """Read LaTeX that has no delimiters. Spans count in `text`."""
    return formula(Macros().expand(tokenize(text, 0, len(text))), Span(0, len(text)), True)


def formula(tokens: Iterable[Token], span: Span, display: bool, label: str = "") -> Formula:
    """Read tokens whose macros are expanded. A label may come from outside the delimiters."""
    written = list(tokens)
    plain = without_unicode(written)
    if len(plain) > MAX_TOKENS:
        why = f"it is longer than {MAX_TOKENS:,} tokens"
        lexemes = [Lexeme("ERROR", why, span.start, span.end)]
    else:
        lexemes = lex(plain)
    last = next((part for part in reversed(lexemes) if part.type not in LAYOUT), None)
    if label:
        lexemes.insert(0, Lexeme("LABEL", label, span.start, span.start))
    closing = last.text if last and last.type in ("STOP", "COMMA", "SEMI") else ""
    return Formula(statements(lexemes), span, display, _typeset(written), closing)


def runs_on(before: list[Token], after: list[Token]) -> bool:
    """Whether one side is broken between two displays, which must then be read as rows of one."""
    blank = {"&", PARAGRAPH, *vocabulary.SPACES, *vocabulary.ROW_BREAKS}
    last = next((token.text for token in reversed(before) if token.text not in blank), "")
    first = next((token.text for token in after if token.text not in blank), "")
    return not {last, first}.isdisjoint(("+", "-", r"\times", r"\cdot"))


def _typeset(tokens: list[Token]) -> str:
    stream = Stream(tokens)
    parts = [""]
    for token in stream:
        if token.text in (r"\label", r"\tag"):
            stream.skip("*")
            stream.argument()
        elif token.text not in (r"\nonumber", r"\notag", r"\par"):
            after_command = len(parts[-1]) > 1 and token.text[0].isalpha()
            parts += [" " * (bool(token.space) or after_command), token.text]
    latex = "".join(parts).strip()
    rows = any(token.text in ("&", r"\\") for token in tokens) and not latex.startswith(r"\begin")
    return rf"\begin{{aligned}}{latex}\end{{aligned}}" if rows else latex
