"""How rows, gaps, commas and words divide a formula into statements."""

import pytest

from kernelproof.notes.formulas import parse_formula
from kernelproof.notes.syntax import Kind


def outline(statement, latex):
    """The statement as its source, with `?` for an unread side and conditions in brackets."""
    tree = statement.tree
    parts = [
        "?" if node.kind is Kind.UNREAD else latex[node.span.start : node.span.end]
        for node in (tree.children if tree.kind is Kind.CHAIN else [tree])
    ]
    conditions = [f"[{outline(condition, latex)}]" for condition in statement.conditions]
    return " ".join(filter(None, [statement.lead, *parts, *conditions]))


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"a &= b \\ &\le c \\ d &= e", [r"a = b \le c", "d = e"]),
        (r"a &=& b \\ &=& c", ["a = b = c"]),
        (r"a = \\ = b", ["a = b"]),
        (r"&a \\ &= b", ["a = b"]),
        (r"a &= b \\ &- c \\ &= d", [r"a = b \\ &- c = d"]),
        (r"a &= b \\ -c &= d", ["a = b", "-c = d"]),
        (r"a &= (b \\ &+ c)", [r"a = (b \\ &+ c)"]),
        (r"a &= b & c &= d", ["a = b", "c = d"]),
        (
            r"a = b, c = d \qquad e = f \text{ and } g = h.",
            ["a = b", "c = d", "e = f", "and g = h"],
        ),
        (r"x, y \in S, a, b > 0", [r"x, y \in S", "a, b > 0"]),
        ("0 < a, b < 1", ["0 < a, b < 1"]),
        (r"a = b \quad i = 1, \dots, n", [r"a = b [i = 1, \dots, n]"]),
        (r"a = b \; i = 1, \dots, n", [r"a = b [i = 1, \dots, n]"]),
        (r"a = b, \quad x > 0", ["a = b [x > 0]"]),
        (r"a = b \quad (x > 0)", ["a = b [x > 0]"]),
        (r"a = b \text{ for every } i", ["a = b [for all i]"]),
        (r"\forall x: a = b", ["a = b [for all x]"]),
        (r"a = b \text{ where } c = d", ["a = b [where c = d]"]),
        (r"a = b \Rightarrow c = d \to e = f", ["a = b", "implies c = d", "implies e = f"]),
        (
            r"\min_w \quad f \quad \text{s.t.} \quad g \le 0",
            [r"\min_w \quad f", r"subject to g \le 0"],
        ),
        (r"\begin{cases} a = b \\ c = d \end{cases}", ["a = b", "c = d"]),
        ("= b", ["= b"]),
        (r"\theta : &= b", [r"\theta : &= b"]),
        (r"a = b \quad \text{(since } c = d \text{)}", ["a = b [since c = d]"]),
        (r"a = b \text{ (since } c = d)", ["a = b [since c = d]"]),
        (r"n! = n(n-1) \cdots (1)", [r"n! = n(n-1) \cdots (1)"]),
        (r"a = b - (1)", ["a = b - (1)"]),
        # Damage stays in its step, and a side is never cut short.
        (r"a &= (b \\ &= c \\ &= \foo \\ &= d", ["a = ? = c = ? = d"]),
        (r"a = P(X = 1 + b = c", ["a = ? = ? = ?"]),
        (r"a = b \\ c", ["a = ?"]),
        (r"a = b \qquad c", ["a = ?"]),
        (r"a = 2 & \log b", [r"a = 2 & \log b"]),
        (r"a = 2 \text{body mass}", [r"a = 2 \text{body mass}"]),
        (r"a = 2 \text{ times the } b", [r"a = 2 \text{ times the } b"]),
        (r"a &= b \quad \text{by parts} \\ &+ c", ["a = ?"]),
        (r"a = b & V \text{ is orthogonal}", ["a = b"]),
        (r"a = b \implies \\ c = d", ["a = b", "implies c = d"]),
    ],
)
def test_statements(latex, expected):
    assert [outline(one, latex) for one in parse_formula(latex).statements] == expected


@pytest.mark.parametrize(
    "tag", [r"\quad (2a)", r"\dots\dots (2)", "---- (2)", r"\qquad (*)", r"\eqno(2)", r"(\#eq:a-b)"]
)
def test_a_number_typed_by_hand_is_a_label(tag):
    (statement,) = parse_formula(f"a = b {tag}").statements
    assert (str(statement.tree), len(statement.labels)) == ("chain(a, =, b)", 1)


@pytest.mark.parametrize(
    ("latex", "plain"),
    [
        (r"\frac{df}{dx} + df/dx", r"\frac{d f}{d x} + d f / d x"),
        (r"1.5e-3 + 1e2 + 2e-1", "0.0015 + 100 + 2 e - 1"),
        (r"0{,}5 + 10{,}000 + 1\,000\,000", "0.5 + 10000 + 1000000"),
        (r"\sum_i{a_i + b} + \exp{-x}", r"\sum_i (a_i + b) + \exp(-x)"),
        (r"\underbrace{(a + b)}_{s} c", "(a + b) c"),
        (r"\begin{aligned}[t] a &= b \\[.5\baselineskip] &= c \end{aligned}", "a = b = c"),
        (r"\textcolor[rgb]{1,0,0}{X^\T} \calX \mathbf{x_1}", r"X^\top \mathcal X \mathbf x_1"),
        (r"a \cdot \cdot \cdot z", r"a \cdots z"),
        (r"\pdv[2]{f}{x} + \dv{x} g", r"\frac{\partial^2 f}{\partial x^2} + \frac{d}{dx} g"),
        (r"\pdv{f}{x}{y}", r"\frac{\partial^2 f}{\partial x \partial y}"),
        (r"f'|_{x=a} h", r"\left. f' \right|_{x=a} h"),
        (r"x^{(i)^T} w^{*^\top}", r"x^{(i)T} w^{*\top}"),
        ("a ‑ b。", "a - b"),
        ("x <- 1", r"x \gets 1"),
    ],
)
def test_other_spellings(latex, plain):
    (read,), (meant,) = (parse_formula(text).statements for text in (latex, plain))
    assert read.tree == meant.tree
    assert all(node.kind is not Kind.UNREAD for node in read.tree.walk())


@pytest.mark.parametrize(
    "side",
    [
        *("x^-1", "e^-x", "x_ij", "3{,}142", r"\log{a + b}", r"\underbrace{a + b}_s c", r"b \ (2)"),
        r"1 \; z = 2",
        r"(x - a) \frac{df}{dx} \Big|_{x=a}",
    ],
)
def test_what_may_mean_two_things_is_unread(side):
    assert parse_formula(f"y = {side}").statements[0].tree.children[2].kind is Kind.UNREAD


def test_remarks_and_annotations_go_to_their_signs():
    latex = r"a &= b && \text{by symmetry} \\ &\overset{\eqref{e}}{=} c \label{last}."
    formula = parse_formula(latex)
    (statement,) = formula.statements
    assert str(statement.tree) == "chain(a, =(words:by symmetry), b, =(words:(e)), c)"
    assert (statement.labels, formula.closing) == (("last",), ".")
