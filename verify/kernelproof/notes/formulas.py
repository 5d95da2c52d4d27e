"""One formula, from its tokens to its statements. Reading never fails: see `Kind.UNREAD`."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from kernelproof.notes import vocabulary
from kernelproof.notes.brackets import LAYOUT
from kernelproof.notes.document import Formula, Prose
from kernelproof.notes.layout import statements
from kernelproof.notes.letters import Lexeme
from kernelproof.notes.lexemes import lex
from kernelproof.notes.macros import Macros
from kernelproof.notes.syntax import Kind, Node
from kernelproof.notes.tokens import PARAGRAPH, Stream, Token, tokenize, without_unicode
from kernelproof.results import Span

MAX_TOKENS = 20_000
_OPERATOR = re.compile(r"\s*([-+−×*/·]|times|plus|minus|divided by)\s*")
_MORE = re.compile(r" *[+×*/·^] *\d|[²³]")


def parse_formula(text: str) -> Formula:
    """Read LaTeX that has no delimiters. Spans count in `text`."""
    return formula(Macros().expand(tokenize(text, 0, len(text))), Span(0, len(text)), True)


def formula(tokens: Iterable[Token], span: Span, display: bool, label: str = "") -> Formula:
    """Read tokens whose macros are expanded. A label may come from outside the delimiters."""
    written = list(islice(tokens, MAX_TOKENS + 1))
    if len(written) > MAX_TOKENS:
        written = []
        why = f"it is longer than {MAX_TOKENS:,} tokens"
        lexemes = [Lexeme("ERROR", why, span.start, span.end)]
    else:
        lexemes = lex(without_unicode(written))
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


def without_broken_sides(pieces: list[Prose | Formula]) -> tuple[Prose | Formula, ...]:
    """Leave unread a side that goes on outside its formula, as in `$a = b$ + $c$`."""
    found = list(pieces)
    for at, left in enumerate(pieces):
        if not isinstance(left, Formula) or left.display or left.closing:
            continue
        after = pieces[at + 1 : at + 3]
        words = after.pop(0) if after and isinstance(after[0], Prose) else None
        text = words.text if isinstance(words, Prose) else ""
        right = after[0] if after and isinstance(after[0], Formula) else None
        if right and not (_relates(left) and _relates(right)):
            joint = left.latex[-1:] + text.strip() + right.latex[:1]
            if _OPERATOR.fullmatch(text) or (not text.strip() and "+" in joint):
                found[at] = _spoilt(found[at], -1)
                found[at + 1 + bool(words)] = _spoilt(right, 0)
        if _MORE.match(text):
            found[at] = _spoilt(found[at], -1)
    return tuple(found)


def _relates(piece: Formula) -> bool:
    return any(statement.tree.kind is Kind.CHAIN for statement in piece.statements)


def _spoilt(piece: Prose | Formula, end: int) -> Prose | Formula:
    """With its first or its last side unread."""
    if isinstance(piece, Prose) or piece.statements[end].tree.kind is not Kind.CHAIN:
        return piece
    found = list(piece.statements)
    sides = list(found[end].tree.children)
    if sides[end].kind not in (Kind.EMPTY, Kind.UNREAD):
        span = sides[end].span
        symbols = (part for part in sides[end].walk() if part.kind is Kind.SYMBOL)
        why = "the side seems to go on outside the formula"
        sides[end] = Node(Kind.UNREAD, why, (Node(Kind.WORDS, span=span), *symbols), span)
    found[end] = replace(found[end], tree=replace(found[end].tree, children=tuple(sides)))
    return replace(piece, statements=tuple(found))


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
