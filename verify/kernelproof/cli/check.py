"""`kernelproof check`."""

import os
import re
from pathlib import Path

import click

from kernelproof.cli.output import Output, output_options, progress

_FORMULA = re.compile(r"[=<>≤≥≠]|\\(?:[lg]eq?|[lg]eqslant|neq?|approx)(?![a-z])")


@click.command(short_help="Check each step of the derivations in notes.")
@click.argument("notes", nargs=-1, required=True, metavar="NOTES...")
@click.option(
    "--context",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Notes that say what the symbols are. They are read first, and taken as given.",
)
@click.option("--strict", is_flag=True, help="Also exit with 1 if a step is undecided or unread.")
@output_options
def check(notes: tuple[str, ...], context: tuple[Path, ...], strict: bool, output: Output) -> None:
    """Check each equation and inequality in NOTES.

    NOTES are Markdown, LaTeX or Jupyter files, folders of them, or a formula in quotes.

    \b
    Examples:
      kernelproof check lecture.tex --html lecture.html
      kernelproof check notes/ --context symbols.md
      kernelproof check '(a + b)^2 = a^2 + b^2'
    """
    from kernelproof.notes import checking
    from kernelproof.workers import calm_collector

    calm_collector()
    formulas = [x for x in notes if _FORMULA.search(x) and not os.path.lexists(x)]
    paths = [x for x in notes if x not in formulas]
    output.protect([*paths, *context])
    with progress("Checking") as advance:
        report = checking.check(paths, texts=formulas, context=context, progress=advance)
    output.protect(document.file for document in report.documents)
    output.finish(report, strict)
