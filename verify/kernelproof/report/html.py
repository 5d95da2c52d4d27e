"""One page that holds everything it needs: MathML, inline SVG, its style and a small filter."""

import base64
import hashlib
import re
from collections import Counter, defaultdict
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from kernelproof.report import layout, notes, plot, text
from kernelproof.report.mathml import wrapping
from kernelproof.results import Figure, Report, Result, Series


def shown(value: Any) -> Any:
    """Applied to everything that a template prints, before it is escaped."""
    return text.visible(value) if type(value) is str else value


def legend(figures: list[Figure]) -> dict[str, Series]:
    panels = (panel for figure in figures for panel in figure.panels)
    return {series.label: series for panel in panels for series in panel.series if series.label}


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    finalize=shown,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
TEMPLATES.globals.update(
    layout=layout, legend=legend, notes=notes, plot=plot, text=text, typeset=wrapping
)


def render(report: Report, strict: bool = False) -> str:
    script = asset("filter.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return TEMPLATES.get_template("page.html").render(
        context(report, strict), script=script, digest=digest, standalone=True
    )


def fragment(shown: Report | Result) -> str:
    """For a notebook cell: no script, and styles that reach nothing outside it."""
    if isinstance(shown, Report):
        return TEMPLATES.get_template("body.html").render(context(shown), standalone=False)
    report = Report(command="prove", results=(shown,))
    return TEMPLATES.get_template("single.html").render(context(report), result=shown)


def context(report: Report, strict: bool = False) -> dict[str, Any]:
    targets = anchors(report)
    by_file: dict[str, list[Result]] = defaultdict(list)
    for result in report.results:
        by_file[result.file].append(result)
    return {
        "report": report,
        "failures": report.failures(strict),
        "summary": text.summary(report, strict),
        "anchor": lambda result: targets[id(result)],
        "by_file": by_file,
        "style": asset("style.css"),
    }


def anchors(report: Report) -> dict[int, str]:
    """A distinct link target for each result: its id, where that is fit for an address."""
    seen: Counter[str] = Counter()
    targets = {}
    for result in report.results:
        name = re.sub(r"[^\w.:/-]+", "-", result.id)
        seen[name] += 1
        targets[id(result)] = name if seen[name] == 1 else f"{name}~{seen[name]}"
    return targets


def asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))
