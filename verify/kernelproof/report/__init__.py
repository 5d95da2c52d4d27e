"""A `Report` in each format that people and programs read. Nothing here decides anything."""

from importlib import import_module
from pathlib import Path

from kernelproof.errors import InputError
from kernelproof.files import write
from kernelproof.results import Report

SUFFIXES = {".json": "json", ".html": "html", ".md": "markdown", ".xml": "junit"}


def render(report: Report, format: str, strict: bool = False) -> str:
    """The report as `json`, `html`, `markdown` or `junit`. With `strict`, open results fail."""
    if format not in SUFFIXES.values():
        raise InputError(f"the format must be one of {', '.join(SUFFIXES.values())}")
    if format == "json":
        return report.to_json().decode()
    text: str = import_module(f"{__name__}.{format}").render(report, strict)
    return text


def save(report: Report, path: str | Path, format: str = "", strict: bool = False) -> None:
    """Write the report, in the format that the suffix names unless one is given."""
    path = Path(path)
    write(path, render(report, format or SUFFIXES.get(path.suffix, ""), strict))
