"""From files to a report."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from os import PathLike
from pathlib import Path

from msgspec import structs

from kernelproof import results, workers
from kernelproof.notes import files
from kernelproof.notes.document import Formula, Notes, Paragraph, Prose
from kernelproof.notes.notation import habits
from kernelproof.notes.questions import Oracle
from kernelproof.notes.roles import Walker
from kernelproof.notes.sentences import sentences
from kernelproof.notes.steps import Step
from kernelproof.notes.syntax import Node
from kernelproof.results import Document, Report, Result, Status

AnyPath = str | PathLike[str]
Progress = Callable[[int, int], None]
_WORTH_SHARING = 100  # formulas outside the longest document: about what starting workers costs
_DOCUMENT_SECONDS = 86_400.0  # each step in it has a time limit of its own


def check(
    paths: AnyPath | Iterable[AnyPath] = (),
    *,
    texts: Iterable[str] = (),
    context: Iterable[AnyPath] = (),
    progress: Progress | None = None,
) -> Report:
    """Check files and folders of notes, and `texts`: Markdown, or single formulas.

    Each document is read after the `context` files, whose statements are taken as given.
    `progress` is called with the number of formulas done, and the number in all.
    """
    with Oracle() as oracle:  # it starts up while the files are read
        background = [notes for path in context for notes in files.read_notes(Path(path))]
        macros = "\n".join(source.text for notes in background for source in notes.sources)
        paths = [paths] if isinstance(paths, str | PathLike) else paths
        read = (notes for path in paths for notes in files.read_notes(Path(path), macros))
        documents = list({notes.sources[0].file: notes for notes in read}.values())
        for place, text in enumerate(texts, 1):
            documents.append(files.read_formula(text, f"<text {place}>" if place > 1 else "<text>"))
        given = [replace(x, kind="context") for notes in background for x in notes.paragraphs]
        return _report(documents, given, oracle, progress or (lambda done, total: None))


def check_text(text: str) -> Report:
    """Check Markdown that is in memory, or one formula."""
    return check(texts=[text])


def _report(
    documents: list[Notes], context: list[Paragraph], oracle: Oracle, progress: Progress
) -> Report:
    counts = [len(_formulas(notes.paragraphs)) for notes in documents]
    total, found = sum(counts), list[list[Result]]()

    def advance(share: float) -> None:
        """Of the document after those that are done."""
        progress(sum(counts[: len(found)]) + int(share * counts[len(found)]), total)

    def record(notes: Notes, answer: list[Result] | workers.Failure) -> None:
        advance(1)
        found.append([_lost(notes, answer)] if isinstance(answer, workers.Failure) else answer)

    if total - max(counts, default=0) > _WORTH_SHARING and workers.available_cpus() > 1:
        workers.run(
            partial(_in_worker, context),
            documents,
            seconds=_DOCUMENT_SECONDS,
            imports=[__name__],
            progress=record,
        )
    else:
        for notes in documents:
            record(notes, _results(notes, context, oracle, advance))
    remarks: list[str] = []
    for notes, count, steps in zip(documents, counts, found, strict=True):
        remarks += notes.remarks
        if not steps and not notes.remarks:
            what = "no equation or inequality" if count else "no mathematics"
            remarks.append(f"{notes.sources[0].file} has {what}.")
    shown = {x.file: x for notes in documents for x in _documents(notes)}
    return Report(
        command="check",
        results=tuple(_with_ids(chain.from_iterable(found))),
        remarks=tuple(remarks),
        documents=tuple(shown.values()),
    )


def _results(
    notes: Notes, context: list[Paragraph], oracle: Oracle, advance: Callable[[float], None]
) -> list[Result]:
    walker, merged = _walker(notes, context, oracle), _Merged(notes)
    for step, result in walker.walk():
        advance(walker.memory.now / len(walker.sentences))
        if step.source in notes.sources:
            merged.add(step, result)
    return merged.in_order()


_workers_oracle = cache(Oracle)  # It ends with the worker that it serves.


def _in_worker(context: list[Paragraph], notes: Notes) -> list[Result]:
    return _results(notes, context, _workers_oracle(), lambda share: None)


def _lost(notes: Notes, failure: workers.Failure) -> Result:
    reason = f"the file could not be checked ({failure.message}); please report this"
    return Result("", Status.UNREAD, reason=reason, file=notes.sources[0].file, line=1)


def _formulas(paragraphs: Iterable[Paragraph]) -> list[Formula]:
    return [x for paragraph in paragraphs for x in paragraph.pieces if isinstance(x, Formula)]


def _walker(notes: Notes, context: Sequence[Paragraph], oracle: Oracle) -> Walker:
    paragraphs = [*context, *notes.paragraphs]
    trees = (statement.tree for x in _formulas(paragraphs) for statement in x.statements)
    words = " ".join(x.text for part in paragraphs for x in part.pieces if isinstance(x, Prose))
    habit = habits(trees, words.lower())
    pieces = [piece for paragraph in notes.paragraphs for piece in paragraph.pieces]
    alone = len(pieces) == 1 and isinstance(pieces[0], Formula) and len(pieces[0].statements) == 1
    return Walker(sentences(paragraphs, habit), habit, oracle, alone)


class _Merged:
    """A document's results, with a step that is printed again reported once."""

    def __init__(self, notes: Notes) -> None:
        self.order = {source.file: place for place, source in enumerate(notes.sources)}
        self.results: dict[tuple[str, Node, Status], Result] = {}

    def add(self, step: Step, result: Result) -> None:
        file = step.source.file
        key = file, step.link, result.status
        if result.reason.startswith("repeats"):
            key = next(
                (x for status in Status if (x := (file, step.link, status)) in self.results), key
            )
        first = self.results.get(key)
        if first is None:
            self.results[key] = structs.replace(result, file=file, line=step.line, span=step.span)
        elif step.line not in (first.line, *first.repeats[-1:]):
            self.results[key] = structs.replace(first, repeats=(*first.repeats, step.line))

    def in_order(self) -> list[Result]:
        return sorted(
            self.results.values(), key=lambda x: (self.order[x.file], x.span.start if x.span else 0)
        )


def _with_ids(found: Iterable[Result]) -> Iterator[Result]:
    taken: Counter[str] = Counter()
    for result in found:
        place = f"{result.file}:{result.line}"
        taken[place] += 1
        yield structs.replace(result, id=place + (f".{taken[place]}" if taken[place] > 1 else ""))


def _documents(notes: Notes) -> Iterator[Document]:
    for source in notes.sources:
        formulas = _formulas(x for x in notes.paragraphs if x.source is source)
        shown = tuple(results.Formula(x.span, x.latex, x.display) for x in formulas)
        counted = source.numbers == tuple(range(1, len(source.numbers) + 1))
        yield Document(source.file, source.text, shown, () if counted else source.numbers)
