"""From what the user names (a file, a folder, a formula) to Notes."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from kernelproof.errors import InputError
from kernelproof.notes import latex, markdown, notebook, sites
from kernelproof.notes.document import Notes, Paragraph, Source
from kernelproof.notes.formulas import parse_formula
from kernelproof.notes.macros import Macros
from kernelproof.results import Span

MAX_TEXT = 5_000_000  # characters in a document, with all that it includes
MAX_NOTEBOOK = 200_000_000  # bytes, most of which are outputs
MAX_INPUT_DEPTH = 15

LATEX = {".tex", ".ltx", ".latex", ".rnw"}
MARKDOWN = {".md", ".markdown", ".mdx", ".qmd", ".rmd", ".myst", ".txt"}
_HEADING = re.compile(r"(?m)^[ \t]*\\(?:chapter|section|subsection|lecture)\b")
_GENERATED = {"node_modules", "site-packages", "_build", "_site", "_book"}


def read_notes(path: Path, definitions: str = "") -> list[Notes]:
    """A file, or the notes in a folder. A file that another includes is read only as part of it.

    The macros that `definitions` defines are known from the start of each file.
    """
    if not path.is_dir():
        return [_read_file(path, definitions)]
    files = _notes_in(path)
    if not files:
        raise InputError(f"{path} holds no Markdown, LaTeX or notebook files")
    found: dict[Path, Notes] = {}
    for file in files:
        try:
            found[file] = _read_file(file, definitions)
        except InputError as error:
            if len(files) == 1:
                raise
            found[file] = Notes((_source(str(file), ""),), (), (f"Not checked: {error}",))
    kept, included = [], set()
    for file in sorted(files, key=lambda file: -len(found[file].sources)):
        if file.resolve() not in included:
            kept.append(file)
            included |= {_path(source).resolve() for source in found[file].sources}
    return [found[file] for file in sorted(kept)]


def read_text(text: str, file: str = "<text>") -> Notes:
    """Markdown that is already in memory."""
    source = _source(file, text)
    return Notes((source,), tuple(markdown.paragraphs(source, Macros(), Span(0, len(text)))))


def read_formula(text: str, file: str = "<formula>") -> Notes:
    """A bare formula, or a sentence with its formulas between delimiters."""
    if re.search(r"\$|(?<!\\)\\[(\[]", re.sub(r"\\(?:text|mbox)\{[^{}]*\}", "", text)):
        return read_text(text, file)
    source = _source(file, text)
    return Notes((source,), (Paragraph(source, (parse_formula(text),)),))


def _notes_in(folder: Path) -> list[Path]:
    files = []
    for root, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name not in _GENERATED]
        files += [Path(root, name) for name in names if name[0] != "."]
    return sorted(file for file in files if file.suffix.lower() in LATEX | MARKDOWN | {".ipynb"})


def _read_file(path: Path, definitions: str) -> Notes:
    suffix = path.suffix.lower()
    text = _text(path, MAX_NOTEBOOK if suffix == ".ipynb" else 4 * MAX_TEXT)
    if suffix == ".ipynb":
        source, cells = notebook.cells(_name(path), text)
        _within_limit(source.file, len(source.text))
    else:
        source, cells = _source(_name(path), text), [Span(0, len(text))]
    try:
        if suffix in LATEX or text.lstrip().startswith(r"\documentclass"):
            macros = Macros(definitions)
            whole = re.search(r"(?m)^[^%\n]*\\documentclass(?!\[[^]]*\]\{subfiles)", text)
            main = path if whole else _learn_preamble(path, macros)
            inputs = _Inputs(main.parent, path, source)
            found = latex.paragraphs(source, macros, inputs.include)
            return Notes(tuple(inputs.sources.values()), tuple(found), tuple(inputs.remarks))
        macros = Macros(sites.definitions(path, source.text) + definitions)
        found = [part for cell in cells for part in markdown.paragraphs(source, macros, cell)]
    except InputError as error:
        raise InputError(f"{source.file}: {error}") from error
    return Notes((source,), tuple(found))


def _learn_preamble(chapter: Path, macros: Macros, depth: int = 3) -> Path:
    """A chapter's macros are those of the main file that leads to it, if one is near."""
    name = rf"([^}}\n]*/)?{re.escape(chapter.stem)}(\.tex)?"
    included = re.compile(rf"\\(input|include|subfile|(sub)?import\{{[^}}]*\}})\{{{name}\}}")
    for folder in chapter.absolute().parents[:3] if depth else ():
        for parent in sorted(folder.glob("*.tex")):
            with suppress(InputError):
                text = _text(parent, MAX_TEXT)
                if parent.samefile(chapter) or not (place := included.search(text)):
                    continue
                whole = r"\documentclass" in text
                main = parent if whole else _learn_preamble(parent, macros, depth - 1)
                source = _source(str(parent), text[: place.start()])
                inputs = _Inputs(main.parent, chapter, source, chapters=False)
                latex.paragraphs(source, macros, inputs.include)
                return main
    return chapter


def _name(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def _path(source: Source) -> Path:
    return Path(os.fsdecode(source.file.encode()))


def _text(path: Path, limit: int) -> str:
    name = _name(path)
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{name} is larger than the limit of {limit:,} bytes")
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        why = "it is binary, or text that must be saved as UTF-8"
        raise InputError(f"{name} cannot be decoded: {why}") from error
    if "\0" in text:
        raise InputError(f"{name} is binary, or text that must be saved as UTF-8")
    return text


def _within_limit(file: str, size: int) -> None:
    if size > MAX_TEXT:
        raise InputError(f"{file} has more than the limit of {MAX_TEXT:,} characters")


def _source(file: str, text: str) -> Source:
    _within_limit(file, len(text))
    starts = (0, *(match.end() for match in re.finditer("\n", text)))
    return Source(file, text, starts, tuple(range(1, len(starts) + 1)))


class _Inputs:
    """The files that a LaTeX document includes. Only TeX sources are opened, each of them once."""

    def __init__(self, folder: Path, path: Path, source: Source, *, chapters: bool = True) -> None:
        self.folder, self.chapters = folder, chapters
        self.sources = {path.resolve(): source}
        self.remarks: list[str] = []
        self.depth, self.size = 0, len(source.text)

    def include(self, name: str, parent: Source) -> Iterator[Source]:
        package = name.endswith((".sty", ".cls"))
        file = name if package or Path(name).suffix.lower() in LATEX else f"{name}.tex"
        places = [folder / file for folder in (self.folder, _path(parent).parent)]
        path = next((place for place in places if os.path.isfile(place)), None)
        if path is None and not package:
            self.remarks.append(f"{parent.file} includes {file}, which was not found.")
        if path is None or path.resolve() in self.sources:
            return
        if self.depth >= MAX_INPUT_DEPTH:
            raise InputError(f"\\input is nested more than {MAX_INPUT_DEPTH} deep")
        try:
            text = _text(path, 4 * MAX_TEXT)
        except InputError as error:
            self.remarks.append(f"Not checked: {error}")
            return
        if not (self.chapters or package) and _HEADING.search(text):
            return
        source = _source(os.path.normpath(_name(path)), text)
        self.sources[path.resolve()] = source
        self.size += len(source.text)
        _within_limit("with what it includes, it", self.size)
        self.depth += 1
        yield source
        self.depth -= 1
