"""`kernelproof check`."""

import os
import re
from pathlib import Path

import click

from kernelproof.cli.output import Output, output_options, progress

_FORMULA = re.compile(r"[=<>≤≥]|\\(?:le|ge|leq|geq|neq)\b")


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
    from kernelproof.notes import checking, files

    documents = []
    for given in dict.fromkeys(notes):
        if _FORMULA.search(given) and not os.path.lexists(given):
            documents.append(
                files.read_formula(
                    given, f"<formula {len(documents) + 1}>" if notes[1:] else "<formula>"
                )
            )
        else:
            documents += files.read_notes(Path(given))
    output.protect([*context, *(source.file for x in documents for source in x.sources)])
    with progress("Checking") as advance:
        report = checking.check_notes(documents, checking.read_context(context), advance)
    output.finish(report, strict)
