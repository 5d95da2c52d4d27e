"""What tree each piece of notation gives, and what is refused."""

import pytest

from kernelproof.notes.formulas import parse_formula
from kernelproof.notes.syntax import Kind


def tree(latex):
    (statement,) = parse_formula(latex).statements
    return statement.tree


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"a - 2b/c \cdot -d", "add(a, neg(binary:cdot(binary:/(row(2, b), c), neg(d))))"),
        (r"\frac12 x^2_i .5", "row(fraction(1, 2), sup(sub(x, i), 2), 0.5)"),
        (r"L^{-\top}", "sup(L, neg(mark:T))"),
        (r"w^{*T}", "sup(sup(w, mark:*), T)"),
        (r"x^{(i)T}", "sup(sup(x, group:()(i)), T)"),
        (r"x'_j", "prime(sub(x, j))"),
        (r"(x)^3_+", "sup(sub(group:()(x), mark:+), 3)"),
        (r"k(\cdot, x)", "row(k, group:()(list:,(mark:., x)))"),
        (r"\mathbf{\hat{y}x}", "row(accent:hat(bold:y), bold:x)"),
        (r"\mathbb{1}\{x>0\}", "row(bb:1, group:{}(chain(x, >, 0)))"),
        (r"RSS + PDP + loss", "add(roman:RSS, row(P, D, P), roman:loss)"),
        (r"\sum_i a_i \cdot b + c", "add(operator:sum(i, _, binary:cdot(sub(a, i), b)), c)"),
        (r"\log \det X", "operator:log(_, _, operator:det(_, _, X))"),
        (r"\log(x)^2 y", "row(sup(operator:log(_, _, group:()(x)), 2), y)"),
        (r"\log 2x \log y", "row(operator:log(_, _, row(2, x)), operator:log(_, _, y))"),
        (r"\max(a, b) c", "row(operator:max(_, _, group:()(list:,(a, b))), c)"),
        (r"\int_0^1 f + g \,dx + 1", "add(integral(0, 1, add(f, g), x), 1)"),
        (r"\iint k \,dx\,dy", "integral(_, _, integral(_, _, k, x), y)"),
        (r"\frac{d}{dx} f g + h", "add(derivative:d(row(f, g), x), h)"),
        (r"\frac{\partial^2 f}{\partial x^2}", "derivative:partial(f, x, x)"),
        (r"\frac{\partial f}{\partial \sigma^2}", r"derivative:partial(f, sup(\sigma, 2))"),
        (r"\frac{d_1}{d_2}", "fraction(sub(d, 1), sub(d, 2))"),
        (r"\frac{d}{dx} f \Big|_{x=0}", "at(derivative:d(f, x), chain(x, =, 0), _)"),
        (r"a \left. b + c \right|_0^1 d", "row(a, at(add(b, c), 0, 1), d)"),
        (r"\min_w a + w", "operator:min(w, _, add(a, w))"),
        (r"\min_w w + a", "add(operator:min(w, _, w), a)"),
        (r"x - \cdot", "add(x, neg(mark:.))"),
        (r"\sum_{i : y = k} x", "operator:sum(given:|(i, chain(y, =, k)), _, x)"),
        (r"\mathcal{GP}", "cal:GP"),
        (r"\begin{cases} a & \text{ if x = 0 } \end{cases}", "cases(a, chain(x, =, 0))"),
        (r"|a||b|", "row(group:|(a), group:|(b))"),
        (r"||a|-|b||", "group:|(add(group:|(a), neg(group:|(b))))"),
        (r"P(|X|>a | Y)", "row(P, group:()(given:|(chain(group:|(X), >, a), Y)))"),
        (r"KL(p \| q)", "row(roman:KL, group:()(given:||(p, q)))"),
        (r"\{x : x > 0\}", "group:{}(given:|(x, chain(x, >, 0)))"),
        (r"(0, 1]", "group:(](list:,(0, 1))"),
        (r"x_1 + \dots + x_n", "add(sub(x, 1), dots, sub(x, n))"),
        (r"\begin{bmatrix} a & b \\ c & d \end{bmatrix}", "matrix(list:,(a, b), list:,(c, d))"),
        (
            r"\begin{cases} a, & \text{if } x < 0 \\ 0 & \text{otherwise.} \end{cases}",
            "cases(a, chain(x, <, 0), 0, _)",
        ),
    ],
)
def test_tree(latex, expected):
    assert str(tree(latex)) == expected


@pytest.mark.parametrize(
    "spellings",
    [
        (r"A^\top", r"A^{\intercal}", r"A^\mathrm{T}", r"A^{\mathsf T}", r"A^{\text{T}}", "A^⊤"),
        ("A'", r"A^\prime", r"A^{\prime}", "A′"),
        (r"\|x\|", "||x||", r"\lVert x \rVert", r"\left\| x \right\|", "‖x‖", r"\norm{x}"),
        (r"\langle a, b \rangle", r"\left< a, b \right>", "<a, b>", "⟨a, b⟩"),
        (r"\mathbf{x}", r"\boldsymbol x", r"{\bf x}", r"\textbf{x}", "𝐱", r"\bx"),
        (r"\operatorname{tr}(A)", r"\mathrm{Tr}(A)", r"\text{trace}(A)", "tr(A)", r"\tr(A)"),
        (
            r"\arg\min_x f",
            r"\underset{x}{\operatorname{arg\,min}} f",
            r"\operatorname*{argmin}_x f",
        ),
        (r"\frac{a}{b}", r"\dfrac ab", r"{a \over b}"),
        (r"\sum_{i=1}^n x", r"\sum\limits^n_{i=1} x", r"\Sigma_{i=1}^n x", "∑_{i=1}^n x"),
        (r"\frac{1}{2} \hat\beta_1^{-1} \le \mathbb{R}^n", "½ β̂₁⁻¹ ≤ ℝⁿ"),
        ("a + b", r"\color{red}{a} + \underbrace{b}_{\text{bias}}", r"\boxed{a\,+~b}"),
        ("a := b", r"a \triangleq b", r"a \overset{\text{def}}{=} b"),
        (r"\frac{\partial f}{\partial x}", r"\partial f / \partial x", r"\partial_x f"),
        (
            r"\begin{cases} a & x > 0 \\ b & \text{else} \end{cases}",
            r"\left\{ \begin{array}{ll} a & x > 0 \\ b & \text{otherwise} \end{array} \right.",
        ),
    ],
)
def test_spellings_agree(spellings):
    trees = {str(tree(latex)).replace("(words:def)", "") for latex in spellings}
    assert len(trees) == 1
    assert "unread" not in trees.pop()


@pytest.mark.parametrize(
    ("latex", "stop"),
    [
        (r"a + \foo b", r"\foo"),
        ("a + (b", "("),
        ("a + b)", ")"),
        ("(a + b]", "(a + b]"),
        ("a +", "+"),
        (r"\frac{a}{}", r"\frac{a}{}"),
        (r"\exp -x", "-"),
        ("x^10", "^1"),
        ("{a+b}^2", "{a+b}"),
        (r"\partial f", r"\partial"),
        (r"\frac{\partial^2 f}{\partial x}", r"\frac{\partial^2 f}{\partial x}"),
    ],
)
def test_what_is_unclear_is_unread_at_its_place(latex, stop):
    node = tree(latex)
    assert node.kind is Kind.UNREAD
    span = node.children[0].span
    assert latex[span.start : span.end] == stop


def test_an_unread_side_names_its_symbols():
    assert [node.text for node in tree(r"\foo{x}^\beta").children[1:]] == ["x", r"\beta"]


@pytest.mark.parametrize(
    "latex", ["(" * 500 + "x" + ")" * 500, "{" * 500 + "x", "-" * 500 + "x", "x+" * 20_000 + "x"]
)
def test_limits(latex):
    assert tree(latex).kind is Kind.UNREAD
