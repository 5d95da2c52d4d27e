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


def test_remarks_and_annotations_go_to_their_signs():
    latex = r"a &= b && \text{by symmetry} \\ &\overset{\eqref{e}}{=} c \label{last}."
    formula = parse_formula(latex)
    (statement,) = formula.statements
    assert str(statement.tree) == "chain(a, =(words:by symmetry), b, =(words:(e)), c)"
    assert (statement.labels, formula.closing) == (("last",), ".")
