"""LaTeX as MathML, which browsers typeset with no script and no network."""

from functools import lru_cache

from markupsafe import Markup
from math_core import LatexError, LatexToMathML

from kernelproof.report.text import visible

# The converter recurses on groups and commands, and some thousands deep it overflows the stack.
MOST_COMMANDS = 1500
CONVERTER = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False, max_expansions=0)


@lru_cache(maxsize=4096)
def typeset(latex: str, display: bool = False) -> Markup:
    """The formula, or its source as text if it cannot be typeset."""
    latex = visible(latex)
    if latex.count("\\") + latex.count("{") <= MOST_COMMANDS:
        for attempt in (latex, rf"\begin{{aligned}}{latex}\end{{aligned}}"):
            try:
                return Markup(CONVERTER.convert_with_local_state(attempt, displaystyle=display))
            except LatexError:
                continue
    return Markup('<code class="latex">{}</code>').format(latex)
