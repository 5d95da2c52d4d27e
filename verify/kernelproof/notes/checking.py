"""From files to a report."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import msgspec

from kernelproof import results
from kernelproof.notes import files
from kernelproof.notes.document import Formula, Notes, Paragraph, Prose
from kernelproof.notes.notation import habits
from kernelproof.notes.questions import Oracle
from kernelproof.notes.roles import Walker
from kernelproof.notes.sentences import sentences
from kernelproof.notes.syntax import Node
from kernelproof.results import Document, Report, Result, Status

AnyPath = str | PathLike[str]
Progress = Callable[[int, int], None]


def check(
    paths: AnyPath | Iterable[AnyPath],
    *,
    context: Iterable[AnyPath] = (),
    progress: Progress | None = None,
) -> Report:
    """Check files and folders of notes. Each document is read after the `context` files."""
    paths = [paths] if isinstance(paths, str | PathLike) else paths
    found = {x.sources[0].file: x for path in paths for x in files.read_notes(Path(path))}
    return check_notes(list(found.values()), read_context(context), progress)


def check_text(text: str, *, context: Iterable[AnyPath] = ()) -> Report:
    """Check notes that are given as Markdown."""
    return check_notes([files.read_text(text)], read_context(context))


def check_formula(text: str, *, context: Iterable[AnyPath] = ()) -> Report:
    """Check one formula, as a claim about every value of its symbols."""
    return check_notes([files.read_formula(text)], read_context(context))


def read_context(paths: Iterable[AnyPath]) -> list[Paragraph]:
    documents = (notes for path in paths for notes in files.read_notes(Path(path)))
    return [replace(x, kind="context") for notes in documents for x in notes.paragraphs]


def check_notes(
    documents: Sequence[Notes], context: Sequence[Paragraph] = (), progress: Progress | None = None
) -> Report:
    found: list[Result] = []
    remarks: list[str] = []
    total, done = sum(len(_formulas(notes.paragraphs)) for notes in documents), 0
    with Oracle() as oracle:
        for notes in documents:
            count = len(_formulas(notes.paragraphs))

            def advance(share: float, start: int = done, count: int = count) -> None:
                if progress:
                    progress(start + round(share * count), total)

            own = _results(notes, context, oracle, advance)
            found += own
            done += count
            remarks += notes.remarks
            if not own:
                what = "no equation or inequality" if count else "no mathematics"
                remarks.append(f"{notes.sources[0].file} has {what}.")
    shown = {x.file: x for notes in documents for x in _documents(notes)}
    return Report(
        command="check",
        results=_with_ids(found),
        remarks=tuple(remarks),
        documents=tuple(shown.values()),
    )


def _formulas(paragraphs: Iterable[Paragraph]) -> list[Formula]:
    return [x for paragraph in paragraphs for x in paragraph.pieces if isinstance(x, Formula)]


def _results(
    notes: Notes, context: Sequence[Paragraph], oracle: Oracle, advance: Callable[[float], None]
) -> list[Result]:
    paragraphs = [*context, *notes.paragraphs]
    trees = (statement.tree for x in _formulas(paragraphs) for statement in x.statements)
    words = " ".join(x.text for part in paragraphs for x in part.pieces if isinstance(x, Prose))
    habit = habits(trees, words.lower())
    alone = (
        not any(isinstance(x, Prose) for part in notes.paragraphs for x in part.pieces)
        and len(_formulas(notes.paragraphs)) == 1
    )
    walker = Walker(sentences(paragraphs, habit), habit, oracle, alone)
    found: list[Result] = []
    seen: dict[tuple[str, Node, Status], int] = {}
    for step, result in walker.walk():
        advance(walker.memory.now / len(walker.sentences))
        if step.source not in notes.sources:
            continue
        key = step.source.file, step.link, result.status
        if key in seen and (step.display or result.status is not Status.GIVEN):
            first = found[seen[key]]
            if step.line not in (first.line, *first.repeats):
                found[seen[key]] = msgspec.structs.replace(
                    first, repeats=(*first.repeats, step.line)
                )
            continue
        seen[key] = len(found)
        found.append(
            msgspec.structs.replace(result, file=step.source.file, line=step.line, span=step.span)
        )
    order = {source.file: place for place, source in enumerate(notes.sources)}
    return sorted(found, key=lambda x: (order[x.file], x.span.start if x.span else 0))


def _with_ids(found: list[Result]) -> tuple[Result, ...]:
    taken: Counter[str] = Counter()
    named = []
    for result in found:
        place = f"{result.file}:{result.line}"
        taken[place] += 1
        suffix = f".{taken[place]}" if taken[place] > 1 else ""
        named.append(msgspec.structs.replace(result, id=place + suffix))
    return tuple(named)


def _documents(notes: Notes) -> Iterable[Document]:
    for source in notes.sources:
        formulas = _formulas(x for x in notes.paragraphs if x.source is source)
        shown = tuple(results.Formula(x.span, x.latex, x.display) for x in formulas)
        counted = source.numbers == tuple(range(1, len(source.numbers) + 1))
        yield Document(source.file, source.text, shown, numbers=() if counted else source.numbers)
