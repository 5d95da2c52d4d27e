"""LaTeX as MathML, which browsers typeset with no script and no network."""

import re
from functools import lru_cache

from markupsafe import Markup
from math_core import LatexError, LatexToMathML

from kernelproof.report.text import visible

# The converter recurses on groups and commands, and some thousands deep it overflows the stack.
# A macro defined inside a formula could nest past any count of its source.
MOST_COMMANDS = 1500
DEFINITION = re.compile(r"\\(?:(?:re)?new|provide|Declare|[gex]?def\b|let\b)")
CONVERTER = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)

SHORT = 50  # characters of LaTeX that fit on any screen
NESTING = (
    r"(?P<open>\\(?:left|begin|langle|l[vV]ert)(?![A-Za-z])|[{(\[])"
    r"|(?P<close>\\(?:right|end|rangle|r[vV]ert)(?![A-Za-z])|[})\]])"
)
CLAUSE = re.compile(
    rf"(?P<cut>\\text\{{ (?:and|or) \}}|\\(?:implies|iff|quad)\b)|{NESTING}|\\[A-Za-z]+|\\."
)
GATHERED = re.compile(r"\\begin\{gathered\}(.*)\\end\{gathered\}", re.DOTALL)
ROW = re.compile(rf"(?P<cut>\\\\)|{NESTING}|\\[A-Za-z]+|\\.")
PIECE = re.compile(rf"(?P<cut> (?:[-+=<>]|\\(?:le|ge|neq|succeq)) )|{NESTING}|\\[A-Za-z]+|\\.")


@lru_cache(maxsize=4096)
def convert(latex: str, display: bool) -> str | None:
    if latex.count("\\") + latex.count("{") > MOST_COMMANDS or DEFINITION.search(latex):
        return None
    try:
        return CONVERTER.convert_with_local_state(visible(latex), displaystyle=display)
    except LatexError:
        return None


def typeset(latex: str, display: bool = False) -> Markup:
    """The formula, or its source as text if it cannot be typeset."""
    mathml = convert(latex, display) or convert(
        rf"\begin{{aligned}}{latex}\end{{aligned}}", display
    )
    return Markup(mathml or Markup('<code class="latex">{}</code>').format(visible(latex)))


def cut(latex: str, pattern: re.Pattern[str]) -> list[str]:
    """Cut before each match that lies inside no group or bracket."""
    depth, starts = 0, [0]
    for token in pattern.finditer(latex if len(latex) > SHORT else ""):
        depth += {"open": 1, "close": -1}.get(token.lastgroup or "", 0)
        if token.lastgroup == "cut" and depth == 0:
            starts.append(token.start())
    return [latex[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]


def wrapping(latex: str, display: bool = False) -> Markup:
    """One of our formulas, free to break between clauses and, within one, before an operator.

    Browsers never break a line inside MathML, so each piece is a formula of its own.
    """
    if (lines := GATHERED.fullmatch(latex)) and convert(latex, display):
        rows = [row.removeprefix("\\\\") for row in cut(lines[1], ROW)]
        if rows[1:]:
            return Markup("<br>").join(wrapping(row, display) for row in rows)
    style = r"\displaystyle " if display else ""
    clauses = []
    for clause in cut(latex, CLAUSE):
        first, *rest = cut(clause, PIECE)
        pieces = [convert(style + piece, False) for piece in (first, *("{}" + r for r in rest))]
        if None in pieces:
            return typeset(latex, display)
        clauses.append(f'<span class="clause">{"<wbr>".join(filter(None, pieces))}</span>')
    return Markup("".join(clauses))
