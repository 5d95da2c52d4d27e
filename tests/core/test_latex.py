import pytest
from benchmarks.random_terms import A, X, a, f, g, h, i, j, n, t, terms, u, v, x, y, z
from hypothesis import given, settings
from math_core import LatexToMathML

from kernelproof.core import build as b
from kernelproof.core.latex import definitions, displayed, latex
from kernelproof.core.plain import plain, text
from kernelproof.core.terms import make, symbol, term

total = b.total(i, 1, n, a[i])
sigma = b.define(r"\sigma(#1)", 1 / (1 + b.exp(-t)), t)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (x - (y - z) + -2 * x, "x - (y - z) - 2 x"),
        (x * -y + -(x * y) * z, "x (-y) - x y z"),
        (x * 2 + term(2) * 3, r"x \cdot 2 + 2 \cdot 3"),
        ((-x) ** 2 - x**2 + (x**2) ** y, "(-x)^2 - x^2 + (x^2)^y"),
        ((x / y) ** n, r"\left( \frac{x}{y} \right)^n"),
        (total * x, r"\left( \sum_{i=1}^n a_i \right) x"),
        (x * total * y, r"\left( x \sum_{i=1}^n a_i \right) y"),
        (b.total(i, 1, n, a[i] + x) + y, r"\sum_{i=1}^n (a_i + x) + y"),
        ((A * X).T * A.inv.T * A.T.inv, r"(A X)^\top A^{-\top} (A^\top)^{-1}"),
        (u.T * v * A, r"(u^\top v) A"),
        (A[i, j] + (A * u)[i + 1] + a[i] ** 2, "A_{ij} + (A u)_{i + 1} + a_i^2"),
        (b.vector("x_0", n)[i] * symbol(r"\sigma^2") ** 2, r"(x_0)_i (\sigma^2)^2"),
        (b.pos(x - y) ** 3 + make("apply", f, x, data=(2,)), "(x - y)_+^3 + f''(x)"),
        (b.norm(X) * b.inner(g, h), r"\lVert X \rVert_F \langle g, h \rangle"),
        (b.derivative(f(t), t, 2, at=0), r"\left. \frac{d^2}{dt^2} f(t) \right|_{t = 0}"),
        (
            b.between(0, x, 1) & (b.eq(y, 1) | b.eq(y, -1)),
            r"0 \le x \le 1 \text{ and } y \in \{1, -1\}",
        ),
        (b.forall(i, 1, n, a[i] > 0), r"a_i > 0 \quad \text{for all } 1 \le i \le n"),
        (sigma(2 * x) * b.named("#1^*", 0, x + y), r"\sigma(2 x) (x + y)^*"),
    ],
    ids=lambda item: item if isinstance(item, str) else "",
)
def test_brackets_are_where_they_are_needed(expression, expected):
    assert latex(expression) == expected


@settings(max_examples=150)
@given(terms())
def test_every_term_typesets_and_has_a_plain_form(expression):
    assert "<math" in LatexToMathML().convert_with_local_state(latex(expression), displaystyle=True)
    assert "\\" not in text(expression)


def test_a_long_conjunction_has_a_line_for_each_chain():
    chain = b.eq(total, total**2) & b.eq(total**2, total**3)
    shown = displayed(chain & (total**4 > total / x) & b.every(x, total > x))
    assert shown.count(r"\\") == 2
    assert "<mtable" in LatexToMathML().convert_with_local_state(shown, displaystyle=True)


def test_an_ill_formed_term_still_prints():
    assert latex(u + X * X) == "u + X X"


def test_a_name_is_defined_once_and_in_general():
    (definition,) = definitions(b.eq(sigma(2 * x), sigma(t)), sigma(y) > 0)
    assert latex(definition) == r"\sigma(t) = \frac{1}{1 + \exp(-t)}"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"\hat\beta_0 + \Lambda^{-1} x^\top", "β̂₀ + Λ⁻¹ xᵀ"),
        (r"\frac{a + b}{2 c} - \frac{1}{2} x \le \frac{x}{y}", "(a + b)/(2 c) - (1/2) x ≤ x/y"),
        (r"\left( \frac{1}{2} \right)^{x + y} \lVert \mathbf{w} \rVert^2", "(1/2)^(x + y) ‖w‖²"),
        (r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}", "[1, 2; 3, 4]"),
        (r"\frac{\sqrt{a}}{b+c} \sqrt{a+b}", "(√a/(b+c)) √(a+b)"),
    ],
)
def test_plain_text(source, expected):
    assert plain(source) == expected
