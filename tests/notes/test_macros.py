import pytest

from kernelproof.notes.formulas import parse_formula
from kernelproof.notes.syntax import Kind


def tree(latex):
    return parse_formula(latex).statements[0].tree


@pytest.mark.parametrize(
    ("latex", "meaning"),
    [
        (r"\newcommand{\ip}[2]{\langle #1, #2 \rangle} \ip{a+b}c", r"\langle a+b, c \rangle"),
        (r"\newcommand\p[2][2]{#2^#1} \p{x} \p[3]{y}", "x^2 y^3"),
        (r"\def\T{^\top} \def\sq#1{#1\T #1} \sq x", r"x^\top x"),
        (r"\def\a{n+1} \def\b{m+1} \frac\a\b", r"\frac{n+1}{m+1}"),
        (r"\DeclareMathOperator*{\best}{arg\,max} \best_x f", r"\arg\max_x f"),
        (r"\DeclarePairedDelimiter\len{\lVert}{\rVert} \len*{x} \len[\big]{y}", r"\|x\| \|y\|"),
        (r"\NewDocumentCommand{\p}{O{2} m}{#2^#1} \p{x} \p[3]{y}", "x^2 y^3"),
        (
            r"\DeclarePairedDelimiterX\ip[2]{\langle}{\rangle}{#1, #2} \ip ab",
            r"\langle a, b \rangle",
        ),
        (r"\def\a{x} \providecommand\a{y} \providecommand\R{z} \a \R", "x z"),
        (r"\let\old\hat \renewcommand{\hat}[1]{\old{\mathbf #1}} \hat x", r"\hat{\mathbf x}"),
        (
            r"\newenvironment{m}{\begin{matrix}}{\end{matrix}} \begin{m}a\end{m}",
            r"\begin{matrix}a\end{matrix}",
        ),
    ],
)
def test_expansion(latex, meaning):
    assert tree(latex) == tree(meaning)
    assert tree(latex).kind is not Kind.UNREAD


def test_an_expansion_is_located_at_its_call():
    latex = r"\def\sq#1{#1^2} y + \sq{x}"
    square = tree(latex).children[1]
    places = [latex[node.span.start : node.span.end] for node in (square, square.children[0])]
    assert places == [r"\sq{x}", "x"]


@pytest.mark.parametrize("definition", [r"\newcommandx\norm[1][1=0]{N(#1)}", r"\def\norm[#1]{N}"])
def test_a_definition_that_is_not_followed_ends_the_usual_meaning(definition):
    assert tree(definition + r"\norm{x}").kind is Kind.UNREAD


@pytest.mark.parametrize("body", [r"\a", r"\a\a", r"x\a", r"\ifmmode x\fi"])
def test_a_macro_that_cannot_be_expanded_spoils_only_its_side(body):
    chain = tree(rf"\def\a{{{body}}} \a = b = \a")
    assert [side.kind for side in chain.children[::2]] == [Kind.UNREAD, Kind.SYMBOL, Kind.UNREAD]
