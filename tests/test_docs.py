"""The examples in the README and the docs work as shown."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def fenced(page, language):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [token.content for token in tokens if token.type == "fence" and token.info == language]


@pytest.mark.parametrize("page", [p for p in PAGES if fenced(p, "python")], ids=lambda p: p.name)
def test_the_python_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(fenced(page, "python")), encoding="utf-8")
    run = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr


def test_the_readme_shows_what_check_prints(tmp_path):
    (notes,), (session,) = fenced(PAGES[0], "markdown"), fenced(PAGES[0], "console")
    command, *shown = session.splitlines()
    words = shlex.split(command.removeprefix("$ "))
    (tmp_path / words[-1]).write_text(notes, encoding="utf-8")
    run = subprocess.run(
        [sys.executable, "-m", *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 1
    assert run.stdout.splitlines()[: len(shown)] == shown


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_the_links_lead_somewhere(page):
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(page.read_text(encoding="utf-8"))
    inline = [child for token in tokens for child in token.children or ()]
    for link in filter(None, (child.attrGet("href") or child.attrGet("src") for child in inline)):
        if "://" in link:
            continue
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_each_dependency_has_its_licence_stated():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    stated = set(re.findall(r"[\w-]+", (ROOT / "docs" / "licences.md").read_text(encoding="utf-8")))
    assert {re.match(r"[\w-]+", line).group() for line in project["dependencies"]} <= stated
