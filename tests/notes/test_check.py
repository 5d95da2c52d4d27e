"""Short notes, and what must become of the last relation in each."""

# ruff: noqa: E501

import pytest

from kernelproof.notes import check
from kernelproof.results import WRONG, Status

PROVED = {
    "tuple entries": r"Let $\beta = (\beta_1, \dots, \beta_p)^T$ and $x \in \mathbb{R}^p$. Then $$\beta^T x = \beta_1 x_1 + \cdots + \beta_p x_p.$$",
    "t transposes": r"For the fit, $$(y - X\beta)^t (y - X\beta) = y^t y - 2\beta^t X^t y + \beta^t X^t X \beta.$$",
    "t is a power": r"Discounting, $$\gamma^t \gamma r_t = \gamma^{t+1} r_t.$$",
    "one is the identity": r"Let $K$ be an $n \times n$ matrix. Then $$(1 + K)(1 - K) = I - K^2.$$",
    "bracket is a factor": r"So $$p(1-p) + p^2 = p.$$",
    "later where": r"We get $$u^2 - 1 = 4x(x+1),$$ where $u = 2x + 1$.",
    "superscript samples": r"Define $J(\theta) = \frac{1}{2}\sum_{i=1}^m (\theta^T x^{(i)} - y^{(i)})^2$. Hence $$\nabla_\theta J(\theta) = \sum_{i=1}^m (\theta^T x^{(i)} - y^{(i)}) x^{(i)}.$$",
    "one coordinate": r"Put $L(w) = \sum_{j=1}^d w_j^2$. Then $$\frac{\partial L}{\partial w_k} = 2 w_k.$$",
    "implicit ranges": r"Clearly $$\sum_i a_i \sum_j b_j = \sum_{i,j} a_i b_j.$$",
    "sum reaches on": r"Clearly $$\sum_{i=1}^n a_i + b_i = \sum_{i=1}^n b_i + \sum_{i=1}^n a_i.$$",
    "variance": r"For a random variable $X$ and constants $a$, $b$, $$\operatorname{Var}(aX + b) = a^2 \operatorname{Var}(X).$$",
    "named mean": r"Let $Y$ be a random variable with mean $\mu$. Then $$E[(Y-\mu)^2] = E[Y^2] - \mu^2.$$",
    "Bayes": r"We have $$p(\theta \mid y)\,p(y) = p(y \mid \theta)\,p(\theta).$$",
    "around an unknown": r"Hence $$\log \frac{p(x) q(x)}{Z} = \log p(x) + \log q(x) - \log Z.$$",
    "solving": "Consider\n$$\\begin{aligned} 2x + 3y &= 7 \\\\ 3y &= 7 - 2x \\\\ y &= \\frac{7 - 2x}{3} \\end{aligned}$$",
    "taken up again": r"Let $$S = (a+b)^2 - (a-b)^2.$$ Expanding gives $$S = 4ab.$$",
    "series termwise": r"So $$\sum_{k=1}^\infty (a_k + b_k) = \sum_{k=1}^\infty a_k + \sum_{k=1}^\infty b_k.$$",
    "rounded": r"So $$\frac{1}{3} + \frac{1}{7} = 0.476.$$",
    "context comment": "<!-- kernelproof: Let $K$ be a symmetric matrix. -->\n\nThen $$x^T K y = y^T K x.$$",
    "sections": r"Let $f = \sum_{i=1}^n c_i k(\cdot, x_i)$. Then $$\|f\|^2 = \sum_{i,j=1}^n c_i c_j k(x_i, x_j).$$",
    "new meaning": "Let $f(x) = x^2$.\n\n# Next\n\nNow let $f(x) = x^3$. Then $$f'(x) = 3x^2.$$",
    "theorem": "**Theorem.** With $s = a + b$ it holds that $$s^2 - (a-b)^2 = 4ab.$$",
    "stationarity": r"Let $f(w) = w^2 - 2bw$. Setting the derivative to zero gives $$2w - 2b = 0.$$",
    "independence": r"As $X$ and $Y$ are independent, $$\operatorname{Var}(X + Y) = \operatorname{Var}(X) + \operatorname{Var}(Y).$$",
    "solved with a hat": r"Let $$g(b) = \tfrac12 (b-z)^2 + c b.$$ Its derivative is zero at $$\hat b = z - c.$$",
    "written slope": r"Put $l(p) = s \log p + t \log(1-p)$. So $$l'(p) = \frac{s}{p} - \frac{t}{1-p},$$ which vanishes at $$\hat p = \frac{s}{s+t}.$$",
    "held parameter": r"Let $z = 2b$. Define $L(z, b) = z^2 + b z$. Then $$\frac{\partial L}{\partial b} = z.$$",
    "model is no definition": r"Assume $y = b x + \epsilon$. Then $$\frac{\partial}{\partial b} (y - b x)^2 = -2x(y - b x).$$",
    "index inside its sum": r"Let $L = \sum_{i=1}^n c_i z_i$. Then $$\frac{\partial L}{\partial z_i} = c_i.$$",
    "last form": r"We have $$\log q(t) = a t^2.$$ Hence $$\frac{d}{dt} \log q(t) = 2 a t.$$",
    "rows": r"Summing over the rows, $$\sum_{i=1}^n x_i x_i^T = X^T X.$$",
    "filled matrix": r"Put $A_{ij} = u_i u_j$. Then $$v^T A v = (u^T v)^2.$$",
    "selected terms": r"So $$\sum_{y_i = 1} 2 w_i = 2 \sum_{y_i = 1} w_i.$$",
    "angle brackets": r"For a constant $c$, $$\langle X + c \rangle_p = \langle X \rangle + c.$$",
    "unwritten identity": r"So $$(X^T X + \lambda)^{-1} (X^T X + \lambda I) b = b.$$",
    "singular values": r"Let $X = U D V^T$ be the SVD. Then $$X^T X = V D^2 V^T.$$",
    "matrix root": r"Let $S$ be a positive definite matrix. Then $$\|S^{1/2} x\|^2 = x^T S x.$$",
    "convex": r"Let $f$ be convex and $t \in [0, 1]$. Then $$2 f(t x + (1-t) y) \le 2 t f(x) + 2 (1-t) f(y).$$",
    "law": r"Suppose that for all $u$ $$h(u) \le u^2.$$ Then $$h(2a) \le 4 a^2.$$",
    "same minimiser": r"So $$\arg\min_b (b - z)^2 + c = \arg\max_b -(z - b)^2.$$",
    "minimiser": r"Let $z \in \mathbb{R}$. Then $$\arg\min_b (b - z)^2 + b^2 = \frac{z}{2}.$$",
    "T is a power": r"So $$\sum_{t=0}^{T-1} \gamma^t (1 - \gamma) = 1 - \gamma^T.$$",
    "distinct indices": r"For integers $j \ne k$, $$\delta_{jk} + a = a.$$",
    "neighbours": r"Let $m_t + c = 0$ for all $t$. Then $$m_{t-1} + c = m_{t+1} + c.$$",
    "iterates": r"Let $f(x) = x^T x$ and $z = w - \nabla f(w)$. Then $$z + w = 0 w.$$",
}
BLAMED = {
    "undeclared slip": r"Expanding, $$(y - X\beta)^T (y - X\beta) = y^T y + 2\beta^T X^T y + \beta^T X^T X \beta.$$",
    "lost transpose": r"Expanding, $$(y - X\beta)^T (y - X\beta) = y^T y - 2\beta^T X y + \beta^T X^T X \beta.$$",
    "matrices commute": r"Let $A$ and $B$ be $n \times n$ matrices. Then $$(A+B)^2 = A^2 + 2AB + B^2.$$",
    "inverse order": r"Hence $$(AB)^{-1} C = A^{-1} B^{-1} C.$$",
    "variance scale": r"For a random variable $X$ and a constant $a$, $$\operatorname{Var}(aX) = a \operatorname{Var}(X).$$",
    "solving slip": "Consider\n$$\\begin{aligned} 2x + 3y &= 7 \\\\ 3y &= 7 + 2x \\end{aligned}$$",
    "taken up wrongly": r"Let $$S = (a+b)^2 - (a-b)^2.$$ Expanding gives $$S = 2ab.$$",
    "stray index": r"Write $$g = \sum_{i=1}^n b_j y_i.$$",
    "broken dots": r"So $$w_1 x_1 + \dots + w_2 x_d = w^T x.$$",
    "misshapen definition": r"Let $X \in \mathbb{R}^{n \times p}$ and $y \in \mathbb{R}^n$. Define $$b = (X^T X)^{-1} X y.$$",
    "arithmetic": r"So $$3 \cdot 14 + 5 = 46.$$",
    "in a proof": "**Theorem.** We have $$V = a^2 + 2a.$$\n\n**Proof.** By definition $$V = (a+1)^2 - 1 = a^2 + a.$$",
    "solved wrongly": r"Let $$g(b) = \tfrac12 (b-z)^2 + c b.$$ Its derivative is zero at $$\hat b = z + c.$$",
    "inside a mean": r"Expanding, $$E[(X - E[X])^2] = E[X^2 + 2 X E[X] + E[X]^2].$$",
    "lost term": r"Hence $$(a - b) c + (a - b) d = (a)(c + d).$$",
    "constant side": r"A handy fact is $$\frac{1}{1+e^{-x}} + \frac{1}{1+e^{x}} = 2.$$",
    "too tight a bound": r"For a probability $p \in (0,1)$ the variance is small: $$p(1-p) \le \frac{1}{8}.$$",
    "no minimiser": r"Let $z \in \mathbb{R}$. Then $$\arg\min_b (b - z)^2 + b^2 = \frac{z}{4}.$$",
}
# Sound, though they are no identities: neither proved nor blamed.
LEFT = {
    "equation to solve": r"We look for the roots of $$x^2 - 5x + 6 = 0.$$",
    "property": r"A projection has $$P^2 = P.$$",
    "mean in words": r"Let $m$ be the average of the $x_i$. Then $$\sum_{i=1}^n (x_i - m)^2 = \sum_{i=1}^n x_i^2 - n m^2.$$",
    "unsaid symmetry": r"So $$\frac{\partial}{\partial x} x^T A x = 2 A x.$$",
    "unsaid weights": r"So $$\sum_k \pi_k (a_k + c) = \sum_k \pi_k a_k + c.$$",
    "chain rule": r"So $$\frac{\partial L}{\partial w} = \frac{\partial L}{\partial z} \frac{\partial z}{\partial w}.$$",
    "update": r"Repeat $$w = w - \eta g.$$",
    "redefined": r"Let $L(w) = \frac12 w^2$. Some authors use $$L(w) = w^2.$$",
    "constants dropped": r"Ignoring constants, $$\log(2 e^{-x^2}) = -x^2.$$",
    "a known fallacy": r"It is tempting to write $$(a+b)^2 = a^2 + b^2,$$ which is false.",
    "linear map": r"Since $T$ is linear, $$T(ax + y) = aT(x) + T(y).$$",
    "assumed": r"Assume that $$AB = BA.$$",
    "repeated assumption": r"Suppose that $a + b = c d$. Therefore $$a + b = c d.$$",
    "system": "The margins are\n$$\\begin{aligned} w x + b &= 1 \\\\ w x + b &= -1 \\end{aligned}$$",
    "broadcast": r"Let $X \in \mathbb{R}^{n \times d}$, $W \in \mathbb{R}^{d \times q}$ and $b \in \mathbb{R}^{1 \times q}$. Put $$O = XW + b.$$",
    "example value": r"If $\lambda = 0$, the fit interpolates. The penalty matters. In general we get $$y + \lambda z = y + \lambda u.$$",
    "eigenvector": r"Let $v$ be an eigenvector of $A$ with eigenvalue $\lambda$. Then $$v^T A v = \lambda v^T v.$$",
    "after a wrong step": r"Let $t = a + b$. Then $$t^2 = a^2 - 2ab + b^2.$$ With $c = 1$ fixed, $$c t^2 = (a-b)^2 + d.$$",
    "cross terms vanish": r"So $$a^T a + a^T b + b^T a + b^T b = a^T a + b^T b.$$",
    "struck out": r"So $$u + \cancel{2 v} + v = u + v.$$",
    "unsaid rate": r"So $$\max(x - \lambda, 0) + \min(x + \lambda, 0) = \operatorname{sign}(x) (|x| - \lambda)_+.$$",
    "a bound that needs more": r"At the best $b$, therefore, $$\|y - a\|^2 + 1 \ge \|y - b\|^2.$$",
    "another case": r"Take $$c = g(1 - a).$$ Now take two tails. Solving gives $$c = g(1 - a/2).$$",
    "a case in running text": r"Assume $n > p$. Then trouble comes once $p > n$.",
    "an increasing function": r"So $$\arg\min_k \|t - k\| = \arg\min_k \|k - t\|^2.$$",
    "a projection has no inverse": r"Put $H = X (X^T X)^{-1} X^T$. So $$H G = G.$$",
    "a fitted function is random": r"So $$E[\hat f(x) - y] = \hat f(x) - E[y].$$",
    "labels": r"Let $y \in \{-1, 1\}$. So $$\mathbf{1}\{h(x) \ne y\} = \frac{1 - y h(x)}{2}.$$",
    "by chance": r"Let $z = 0$ with probability $1/2$. Then $$E[z^2] + c = c + 1.$$",
    "a law at one point": r"Suppose that for all $x$ $$f(m) \le f(x).$$ Then $$f(z) \le f(x).$$",
    "a count in parts": r"Let $y_1, \dots, y_N$ be given. So $$\frac{1}{N} \sum_{i=1}^N y_i = \frac{M}{N} = \frac{M}{M + K}.$$",
    "a law in words": r"Let $s$ be a random variable and $c$ a real constant. Then $$E[e^{c s}] = \frac12 (e^{-c} + e^{c}).$$",
    "a density": r"So $$\frac{f(x)}{|f(x)|} + c = c + 1.$$",
}


@pytest.fixture(scope="module")
def last(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    for name, text in (PROVED | BLAMED | LEFT).items():
        (folder / f"{name}.md").write_text(text)
    found = {}
    for result in check(folder).results:
        name = result.file.rpartition("/")[2].removesuffix(".md")
        if name != "later where" or name not in found:
            found[name] = result
    return found


@pytest.mark.parametrize("name", PROVED)
def test_sound_steps_are_proved(last, name):
    assert last[name].status is Status.PROVED, last[name].reason


@pytest.mark.parametrize("name", BLAMED)
def test_slips_are_blamed(last, name):
    result = last[name]
    assert result.status in WRONG, result.reason
    assert result.counterexample or result.status is Status.ILL_FORMED


@pytest.mark.parametrize("name", LEFT)
def test_what_needs_context_is_neither_proved_nor_blamed(last, name):
    assert last[name].status in (Status.GIVEN, Status.UNDECIDED), last[name].statement
