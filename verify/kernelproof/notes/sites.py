"""The macros that a page takes from its site: Jupyter Book, MyST, Quarto, bookdown, MkDocs, Jekyll.

They stand in a table for MathJax or KaTeX, or as TeX in a file that the page or the site's settings
name. The table is YAML, JavaScript or Python, so its entries are matched and nothing is run.
"""

import re
from contextlib import suppress
from pathlib import Path

from kernelproof.notes.macros import DEFINERS

_SETTINGS = ("_config.yml", "myst.yml", "_quarto.yml", "_output.yml", "mkdocs.yml", "conf.py")
_TEMPLATES = ("_layouts/*.html", "_includes/*.html")
_MAX_CLIMB = 6  # folders between a page and its site
_MAX_BYTES = 200_000  # more is a bundled library
_NAMED = re.compile(r"(?<![\w./:-])[\w./-]+\.(?:tex|sty|js|jax|html)\b")
_INCLUDED = re.compile(r"\{\{< *include +(\S+) *>\}\}")
_TABLE = re.compile(r"""\b(?:[Mm]acros|math)["']? *[:=]\s*\{?""")
_ENTRY = re.compile(
    r"""(?:[\s,]|//.*|\#.*)*+ ["']?\\{0,2}(?P<name>[A-Za-z]+)["']?\ *:\ *(?P<list>\[\s*)?
    (?: "(?P<double>(?:\\.|[^"\\\n])*)" | '(?P<single>[^'\n]*)' | (?P<bare>\\.*) )
    (?(list) (?:\s*,\s*\d)? (?:\s*,\s*["'](?P<default>[^"'\n]*)["'])? \s*\] )""",
    re.VERBOSE,
)


def definitions(page: Path, text: str) -> str:
    """TeX that defines the macros of a page, among other things."""
    folders = page.absolute().parents[:_MAX_CLIMB]
    root = next((x for x in folders if any((x / name).is_file() for name in _SETTINGS)), None)
    settings = [_read(root / name) for name in _SETTINGS] if root else []
    header = text.partition("\n---")[0] if text.startswith("---") else ""
    files = [page.parent / name for name in _NAMED.findall(header) + _INCLUDED.findall(text)]
    if root:
        names = _NAMED.findall("\n".join(settings))
        files[:0] = [folder / name for folder in (root, root / "docs") for name in names]
        files[:0] = sorted(file for pattern in _TEMPLATES for file in root.glob(pattern))
    named = [_read(file) for file in dict.fromkeys(files)]
    tex = [part for part in named if any(definer in part for definer in DEFINERS)]
    return "\n".join([*tex, *map(_tables, [*settings, *named, text]), ""])


def _read(file: Path) -> str:
    with suppress(OSError, ValueError):
        if file.is_file() and file.stat().st_size <= _MAX_BYTES:
            return file.read_text(encoding="utf-8-sig")
    return ""


def _tables(text: str) -> str:
    found, at = [], 0
    while table := _TABLE.search(text, at):
        at = table.end()
        while entry := _ENTRY.match(text, at):
            at, body = entry.end(), entry["double"] or entry["single"] or entry["bare"] or ""
            if entry["double"] or re.search(r"\\\\[A-Za-z]", body):  # YAML's single quotes are raw
                body = body.replace("\\\\", "\\")
            count = max(re.findall(r"#([1-9])", body), default="0")
            default = "" if entry["default"] is None else f"[{entry['default']}]"
            found.append(rf"\newcommand\{entry['name']}[{count}]{default}{{{body}}}")
    return "\n".join(found)
