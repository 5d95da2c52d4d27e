"""Documents in each format: what counts as mathematics, where it is, and what is refused."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelproof.errors import InputError
from kernelproof.notes import files
from kernelproof.notes.document import Formula, Prose
from kernelproof.notes.files import read_formula, read_notes, read_text
from kernelproof.notes.syntax import Kind


def formulas(notes):
    for paragraph in notes.paragraphs:
        for piece in paragraph.pieces:
            if isinstance(piece, Formula):
                yield paragraph.source, piece


def signs(notes):
    """The line of each relation sign, and the source of the side after it."""
    return [
        (source.line(sign.span.start), source.quote(side.span))
        for source, formula in formulas(notes)
        for statement in formula.statements
        if statement.tree.kind is Kind.CHAIN
        for sign, side in zip(
            statement.tree.children[1::2], statement.tree.children[2::2], strict=True
        )
    ]


def outline(notes):
    return [
        (part.kind, "".join(p.text if isinstance(p, Prose) else "@" for p in part.pieces).strip())
        for part in notes.paragraphs
    ]


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_notes(path)[0]

    return read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("So $a=b$, \\(a=c\\) and $$a=d$$ too", [(1, "b"), (1, "c"), (1, "d")]),
        ("text\n$$\na\n= b\n\n- c\n$$", [(4, "b\n\n- c")]),
        ("\\begin{align*}\na &= b \\\\ % no = sign\n&= c\n\\end{align*}", [(2, "b"), (3, "c")]),
        ("> \\[\n> a =\n> b\n> \\]", [(2, "b")]),
        ("```{math}\n:label: one\na = b\n```\n\n```math\na = c\n```", [(3, "b"), (7, "c")]),
        ("````{note}\n$a=b$\n```python\n$a=c$\n```\n````", [(2, "b")]),
        ("::: {.callout}\n{math}`a=b` $`a=c`$\n:::", [(2, "b"), (2, "c")]),
        ("!!! note\n\n    $a=b$", [(3, "b")]),
        ("| x | y |\n|---|---|\n| $|a|=b$ | $a=c$ |", [(3, "b"), (3, "c")]),
        ("<div>\n$a=b$\n</div>", [(2, "b")]),
        ("$a = b$\n= $c$", [(1, "b"), (2, "c")]),
        ("$a = \\text{$b$}$", [(1, "b")]),
        ("\\newcommand{\\m}{\n b}\n\n$a=\\m$", [(4, "\\m")]),
        ("It costs $5, or $10 if $a=b$. \\$ a=c \\$", [(1, "b")]),
        ("$$a = (\n\nand then the text goes on\n\n$$a=b$$", [(5, "b")]),
        ("$$\na = b\n~~~ \\text{by parts}\n$$\nso $a=c$", [(2, "b"), (5, "c")]),
        ("$`r x$y`$, $a=b$ and `r z`$", [(1, "b")]),
        ("{$$}a=b{/$$} and ~~$a=c$~~", [(1, "b")]),
        (":::{math}\na=b\n:::\n\n```{lemma, name='x'}\n$a=c$\n```", [(2, "b"), (6, "c")]),
        ('=== "Tab"\n\n    $a=b$\n\nSo\n\n    $$a=c$$', [(3, "b"), (7, "c")]),
        ("---\ntitle: $a=b$\n---\n`$a=b$`\n\n    $a=b$\n\n~~~\n$a=b$\n~~~\n<!-- $a=b$ -->", []),
    ],
)
def test_markdown_formulas(text, expected):
    assert signs(read_text(text)) == expected


def trees(notes):
    return [str(one.tree) for _, formula in formulas(notes) for one in formula.statements]


def test_backslashes_that_are_doubled_for_markdown():
    assert trees(read_text(r"\\(\\frac{a}{\\beta}\\)")) == [r"fraction(a, \beta)"]


def test_a_bare_formula_may_have_dollars_in_its_words():
    assert trees(read_formula(r"a = b \text{ if $x > 0$}")) == ["chain(a, =, b)"]


@pytest.mark.parametrize("name", ["a.md", "a.tex"])
@pytest.mark.parametrize("rest", [" + $c$", " $+ c$", "/2", " times $c$"])
def test_a_side_that_goes_on_outside_its_formula_is_unread(read, name, rest):
    assert trees(read(name, f"$a = b${rest}"))[0].startswith("chain(a, =, unread")
    assert trees(read(name, "$a = b$ - $c = d$"))[0] == "chain(a, =, b)"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "::: {#thm-a}\n$a$\n:::\n\n::: {.proof}\n$b$\n:::"),
        ("a.md", "```{prf:lemma}\n$a$\n```\n\n```{prf:proof}\n$b$\n```"),
        ("a.tex", r"\begin{thm}[Big]$a$\end{thm}\begin{proof}$b$\end{proof}"),
    ],
)
def test_theorems_and_proofs_are_named(read, name, text):
    assert [words.split() for _, words in outline(read(name, text))] == [
        ["Theorem.", "@"],
        ["Proof.", "@"],
    ]


def test_slides_are_read_with_all_their_overlays(read):
    text = r"\item<2-> \[a &= \alert<2>{b} \\ \uncover<3->{&= c} \only<4->{+ d}\] \if 0 $x$ \fi"
    assert trees(read("a.tex", text)) == ["chain(a, =, b, =, add(c, d))"]
    assert "unread" in trees(read("a.tex", r"$a = \only<1>{b} \only<2>{c}$"))[0]


@pytest.mark.parametrize(
    "site",
    [
        {"_config.yml": 'tex:\n  macros:\n    "u": "z"\n    "m": ["\\\\hat{#1}", 1]'},
        {"myst.yml": "project:\n  math:\n    '\\m': '\\hat{#1}'"},
        {"mkdocs.yml": "js:\n - a.js", "docs/a.js": 'macros: { // x\n m: ["\\\\hat{#1}", 1] }'},
        {"_quarto.yml": "include-in-header: m.tex", "m.tex": r"\def\m#1{\hat{#1}}"},
        {"part/_m.qmd": r"$$\def\m#1{\hat{#1}}$$"},
    ],
)
def test_macros_of_a_site(read, tmp_path, site):
    for name, content in site.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    assert trees(read("part/a.qmd", "{{< include _m.qmd >}}\n\n$\\m{x}$")) == ["accent:hat(x)"]


def test_a_section_takes_the_macros_that_lead_to_it(read, tmp_path):
    (tmp_path / "mine.cls").write_text(r"\def\a{x}")
    (tmp_path / "bad.tex").write_bytes(b"\xff")
    read("chapter.tex", r"\def\c{z} \subfile{section}")
    read("section.tex", r"\documentclass[main]{subfiles} \begin{document} $\a\b\c$ \end{document}")
    main = r"\documentclass{mine} \begin{document} \def\b{y} \input{bad} \import{./}{chapter}"
    whole = read("main.tex", main)
    assert trees(whole) == trees(read_notes(tmp_path / "section.tex")[0]) == ["row(x, y, z)"]
    assert "bad.tex" in whole.remarks[0]


def test_markdown_prose():
    text = "# Ridge\n\nLet **$A$** be [square](u), by \\eqref{e}.\n"
    text += "<!-- kernelproof: Fix $n$. -->\n\n- so"
    assert outline(read_text(text)) == [
        ("heading", "Ridge"),
        ("text", "Let @ be square, by (e)."),
        ("context", "Fix @."),
        ("item", "so"),
    ]


@pytest.mark.parametrize("text", ["$$a=b$$ {#eq-1}\n", "$$a=b$$ (eq-1)\n", "$$a=b \\tag{eq-1}$$"])
def test_labels(text):
    ((_, formula),) = formulas(read_text(text))
    assert formula.statements[0].labels == ("eq-1",)


LATEX = r"""\documentclass{article}
\usepackage{amsmath,mine}
\newcommand{\be}{\begin{equation}} \newcommand{\ee}{\end{equation}}
\begin{document}
\section{Ridge}
Let $A$ be \emph{square}~\cite{x}. % $a=z$
% kernelproof: Fix $n$.
\be a = \m \ee
\begin{verbatim}
$a=z$
\end{verbatim}
\verb|$a=z$| \iffalse $a=z$ \fi
\input{parts/one} \input{lost}
\end{document}
$a=z$
"""


def test_latex(read, tmp_path):
    read("mine.sty", r"\def\m{b}")
    read("parts/one.tex", "\n\\[ a = \\m c \\] \\input{main}")
    notes = read("main.tex", LATEX)
    assert signs(notes) == [(8, r"\m"), (2, r"\m c")]
    assert outline(notes)[:3] == [
        ("heading", "Ridge"),
        ("text", "Let @ be square ."),
        ("context", "Fix @."),
    ]
    assert "lost.tex" in notes.remarks[0]
    assert [one.sources[0].file for one in read_notes(tmp_path)] == [str(tmp_path / "main.tex")]
    _, alone = next(formulas(read_notes(tmp_path / "parts/one.tex")[0]))
    assert str(alone.statements[0].tree) == "chain(a, =, row(b, c))"


@pytest.mark.parametrize("name", ["a.md", "a.tex"])
def test_a_side_may_run_on_into_the_next_display(read, name):
    notes = read(name, "$$a = b$$\n$$+ c$$\n$$-d = e$$")
    assert trees(notes) == ["chain(a, =, add(b, c))", "chain(neg(d), =, e)"]


def test_definitions_from_outside(tmp_path):
    (tmp_path / "a.md").write_text(r"$\m$")
    ((_, formula),) = formulas(read_notes(tmp_path, r"\def\m{x}")[0])
    assert formula.latex == "x"


@pytest.mark.parametrize("indent", [1, None])
def test_notebook_lines_are_those_of_the_file(read, indent):
    cells = [
        {"cell_type": "markdown", "source": "$\\def\\m{β}$"},
        {"cell_type": "code", "source": ["$a=z$"], "outputs": [{"text": ['"source": $a=z$']}]},
        {"source": ["$$a\n", "= \\m$$"], "cell_type": "markdown"},
    ]
    raw = json.dumps({"cells": cells}, indent=indent)
    assert signs(read("a.ipynb", raw)) == [(raw[: raw.index("= \\\\m")].count("\n") + 1, r"\m")]


def test_files_as_people_save_them(read):
    saved = read("é [1].MD", "\ufeff# T\r\n\r\nL\u00adet\u200b\u00a0$a\u00a0=\r\nb$")
    assert (signs(saved), outline(saved)) == ([(3, "b")], [("heading", "T"), ("text", "Let @")])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", b"\x89PNG\r\n", "binary"),
        ("a.md", "x".encode("utf-16-le"), "UTF-8"),
        ("a.ipynb", "{", "not a Jupyter notebook"),
        ("a.ipynb", '{"cells": [1]}', "not a Jupyter notebook"),
        ("a.md", "x" * (files.MAX_TEXT + 1), "limit"),
    ],
    ids=["binary", "utf-16", "json", "cells", "size"],
)
def test_refusals(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


def test_missing_files_and_bad_ones_in_a_folder(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        read_notes(tmp_path / "lost.md")
    with pytest.raises(InputError, match="holds no"):
        read_notes(tmp_path)
    (tmp_path / "bad.md").write_bytes(b"\xff")
    (tmp_path / "good.md").write_text("$a=b$")
    bad, good = read_notes(tmp_path)
    assert "bad.md" in bad.remarks[0]
    assert signs(good) == [(1, "b")]


def test_every_derivation_is_read_whole(data):
    trees = [
        statement.tree
        for notes in read_notes(data / "derivations")
        for _, formula in formulas(notes)
        for statement in formula.statements
    ]
    assert len(trees) > 400
    assert not [node for tree in trees for node in tree.walk() if node.kind is Kind.UNREAD]


FRAGMENTS = [
    *"{}()[]|^_&=,.;:<>+-/!'$%#`dxT1²\n ",
    *r"\\ &= \quad \text{ \text{if} \left \right \frac \int \sum \partial \dots \log".split(),  # noqa: SIM905
    *r"\begin{cases} \end{cases} \begin{align} \end{align} \label \overset \over".split(),  # noqa: SIM905
    *r"\def \a \newcommand \mathbf \hat \| \{ \} \to \[ \] \section \input".split(),  # noqa: SIM905
    *("$$", "```", "```{math}", "<!-- kernelproof:", "-->", "% kernelproof:", "\n\n", "\n    "),
]


@settings(max_examples=10 * settings().max_examples)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join))
def test_any_text_is_read_with_spans_inside_it(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.tex"
    path.write_text(text, encoding="utf-8")
    for notes in (read_formula(text.replace("$", "")), read_text(text), *read_notes(path)):
        for source, formula in formulas(notes):
            for statement in formula.statements:
                for node in statement.tree.walk():
                    assert 0 <= node.span.start <= node.span.end <= len(source.text)
