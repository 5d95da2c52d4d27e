"""Tactics for inequalities: cite the squares and the standard bounds that the goal mentions."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, permutations
from math import lcm

from kernelproof.core.algebra import Context, truth
from kernelproof.core.algebra.evident import chain, of_term
from kernelproof.core.algebra.logic import pushed
from kernelproof.core.algebra.polynomials import Word, as_term, word_term
from kernelproof.core.algebra.signs import AT_LEAST_0, known, within
from kernelproof.core.build import between, exp, identity, inner, pd, psd
from kernelproof.core.certificates import Goal, knowing
from kernelproof.core.sorts import INT, REAL, SCALARS
from kernelproof.core.terms import ONE, Term, fresh, make, ordered, shape, symbol
from kernelproof.search.tactics import Plan, Step, closed, opened, residue

MOST_CITED = 16
MOST_COMPLETED = 4


def _ordering(goal: Goal) -> bool:
    return pushed(goal.statement).op in ("lt", "le", "gt", "ge", "ne")


def squares(goal: Goal) -> Iterator[Plan]:
    """Keep what expanding loses: that a square, a norm or a sum of squares is not negative."""
    context = goal.context
    nodes = [
        node
        for part in (goal.statement, *context.facts)
        for node in closed(
            part, "pow", "mul", "div", "norm", "sum", "integral", "matmul", "inner", "trace"
        )
        if node.sort in SCALARS
    ]
    hidden = [
        node
        for node in dict.fromkeys(nodes if _ordering(goal) else ())
        if within(of_term(context, node), AT_LEAST_0)
        and not known(context, context.normal(node), AT_LEAST_0)
    ]
    if hidden:
        yield [Step("have", (node >= 0,), plain=True) for node in hidden[:MOST_CITED]]


def complete_squares(goal: Goal) -> Iterator[Plan]:
    """Take (x + M⁻¹b)ᵀM(x + M⁻¹b) out of a quadratic in vectors, for one vector after another."""
    statement, steps = pushed(goal.statement), []
    if statement.op not in ("le", "ge"):
        return
    rest = (statement.args[0] - statement.args[1]) * (1 if statement.op == "ge" else -1)
    for _ in range(MOST_COMPLETED):
        forms = list(_bilinear_terms(goal.context, rest))
        x = next((left for _, left, _, right in forms if left is right), None)
        if x is None:
            break
        unit = identity(shape(x)[0])
        weight = make("add", *(c * word_term(w or (unit,)) for c, u, w, v in forms if u is v is x))
        weight = goal.context.canonical((weight + weight.T) / 2)
        pulls = [c * word_term((*w, v)) for c, u, w, v in forms if u is x and v is not x]
        pulls += [
            c * word_term((*(m.T for m in w[::-1]), u))
            for c, u, w, v in forms
            if v is x and u is not x
        ]
        centred = x + weight.inv * make("add", *pulls) / 2 if pulls else x
        square = inner(centred, weight * centred)
        needs = [pd(weight)] * bool(pulls)
        if not all(truth(goal.context, need) for need in needs):
            break
        goal, rest = knowing(goal, *needs), rest - square
        steps += [Step("have", (fact,), plain=True, final=True) for fact in (*needs, square >= 0)]
    if steps:
        yield steps


def _bilinear_terms(context: Context, total: Term) -> Iterator[tuple[Term, Term, Word, Term]]:
    """Each term of the form c·uᵀWv."""
    for monomial, coefficient in context.normal(total).items():
        forms = [(atom, k) for atom, k in monomial.powers() if atom.op in ("trace", "inner")]
        if len(forms) == 1 and forms[0][1] == 1:
            atom = forms[0][0]
            c = as_term({monomial.without(atom): coefficient})
            if atom.op == "inner":
                yield c, atom.args[0], (), atom.args[1]
            elif atom.args[0].sort in SCALARS:
                first, *middle, last = chain(atom.args[0])
                yield c, context.canonical(first.T), tuple(middle), last


def monotone(goal: Goal) -> Iterator[Plan]:
    """Compare the squares of roots, and the exponentials of logarithms."""
    statement = pushed(goal.statement)
    solving = statement.op == "eq" and goal.context.rules and statement.args[0].sort in SCALARS
    if statement.op not in ("le", "ge") and not solving:
        return
    small, large = statement.args[::-1] if statement.op == "ge" else statement.args
    relation = partial(make, "eq" if statement.op == "eq" else "le")

    def through(lemma: str, enough: Term, a: Term, b: Term) -> Plan:
        ways = [(a, b), (b, a)] if statement.op == "eq" else [(a, b)]
        return [Step("have", (enough,)), *(Step(lemma, way, final=True) for way in ways)]

    poly = goal.context.normal(large - small)
    if any(k % 1 and atom.op != "exp" for monomial in poly for atom, k in monomial.factors):
        signs = (large >= 0) & (small >= 0) if statement.op == "eq" else large >= 0
        yield through("roots", signs & relation(small**2, large**2), small, large)
    if logs := [c for m, c in poly.items() if len(m.parts) == 1 and m.parts[0].op == "log"]:
        times = lcm(*(int(c.q) for c in logs))  # so that no root is left
        small, large = times * small, times * large
        yield through("logarithms", relation(exp(small), exp(large)), small, large)


def one_bound(goal: Goal) -> Iterator[Plan]:
    for steps in _citations(goal):
        yield from ([step] for step in steps)


def all_bounds(goal: Goal) -> Iterator[Plan]:
    for steps in _citations(goal):
        yield [*steps, Step("z3", final=True)]


def _citations(goal: Goal) -> Iterator[list[Step]]:
    for cite in (_tangents, _products, _sums) if _ordering(goal) else ():
        if steps := list(dict.fromkeys(cite(goal.context, goal.statement, residue(goal)))):
            yield steps[:MOST_CITED]


def _tangents(context: Context, written: Term, normal: Term) -> Iterator[Step]:
    def arguments(op: str) -> list[Term]:
        nodes = closed(written, op) + closed(normal, op) if closed(normal, op) else []
        return list(dict.fromkeys(context.canonical(node.args[0]) for node in nodes))

    powers, logarithms = arguments("exp"), arguments("log")
    yield from (Step("log_tangent", (x,), final=True) for x in logarithms)
    yield from (Step("exp_tangent", (s * x,), final=True) for x in powers for s in (1, -1))
    yield from (Step("log_tangent", (a / b,), final=True) for a, b in combinations(logarithms, 2))
    yield from (Step("exp_tangent", (a - b,), final=True) for a, b in permutations(powers, 2))
    for weight in ordered(x for x in written.free if x.sort is REAL):
        if truth(context, between(0, weight, 1)):
            pairs = [*permutations(powers[:3], 2), *permutations(logarithms[:3], 2)]
            mixed = [(a, b) for a, b in pairs if weight not in (a + b).free]
            yield from (Step("chord", (weight, a, b), final=True) for a, b in mixed)
    yield from (Step("circle", (x,), final=True) for x in arguments("sin") + arguments("cos"))


def _products(context: Context, written: Term, normal: Term) -> Iterator[Step]:
    pairs = [tuple(n.args) for t in (written, normal) for n in closed(t, "inner")]
    for node in (n for t in (written, normal) for n in closed(t, "matmul") if n.sort in SCALARS):
        word = tuple(chain(node))
        pairs += [(word_term(word[:k]).T, word_term(word[k:])) for k in range(1, len(word))]
    lengths = [n.args[0] for n in closed(written, "norm") if n.data is None]
    pairs = [*((u, v) for u, v in combinations(lengths, 2) if u.sort == v.sort), *pairs]
    for u, v in pairs:
        if context.normal(u) != context.normal(v):
            yield Step("cauchy_schwarz", (u, v), final=True)
    for part in lengths:
        if part.op == "matmul":
            yield Step("operator_norm", part.args, final=True)
    for node in closed(written, "integral"):
        x, lo, hi, body = opened(node)
        if body.sort in SCALARS and body.op != "pow":
            halves = body.args if body.op == "mul" else (body, ONE)
            yield Step("cauchy_schwarz_for_integrals", (x, lo, hi, *halves), final=True)
    for node in closed(written, "entry"):
        if shape(node.args[0])[0] is shape(node.args[0])[1] and truth(context, psd(node.args[0])):
            yield Step("definite_entries", node.args, final=True)
    for node in closed(written, "trace"):
        if node.args[0].op == "matmul":
            yield Step("trace_of_definite", node.args[0].args, final=True)
    words = (chain(node.args[0]) for node in closed(normal, "trace"))
    forms = [w[1:] for w in words if len(w) == 3 and context.canonical(w[0].T) is w[2]]
    for (square, u), (other, v) in permutations(forms, 2):
        if other in (square, square.inv):
            partner = v if other is square else other * v
            yield Step("cauchy_schwarz_for_forms", (square, u, partner), final=True)
    inverses = [
        (u, w[0].args[0])
        for _, u, w, v in _bilinear_terms(context, normal)
        if u is v and len(w) == 1 and w[0].op == "inverse"
    ]
    for (u, small), (v, large) in permutations(inverses, 2):
        if u is v:
            yield Step("inverse_order", (small, large, u), final=True)


def _sums(context: Context, written: Term, normal: Term) -> Iterator[Step]:
    ranged = [opened(n) for n in closed(written, "sum", "maximum")]
    for node in closed(written, "norm"):
        if node.data in ("1", "inf"):
            i, (rows, columns) = fresh(symbol("i", INT), node.free), shape(node.args[0])
            ranged.append((i, ONE, rows if columns is ONE else columns, abs(node.args[0][i])))
    convex = any(closed(node, "sum") for node in closed(written, "exp", "log"))
    degrees = (
        sum(max(k, -k) for atom, k in m.factors if atom.op in ("sum", "maximum", "add"))
        for m in context.normal(normal)
    )
    nonlinear = any(degree not in (0, 1) for degree in degrees)
    for i, lo, hi, body in (parts for parts in ranged if parts[3].sort in SCALARS):
        halves = list(permutations(body.args)) if body.op == "mul" else []
        for weight, point in [*halves, (1 / (hi - lo + 1), body)] if convex else ():
            yield Step("jensen", (i, lo, hi, weight, point), final=True)
        for weight, point in halves:
            inside = point.args if point.op in ("log", "exp") else ()
            for z in (z for u in inside for z in (u, 1 / u)[: 1 + (point.op == "log")]):
                yield Step("jensen", (i, lo, hi, weight, z), final=True)
        for a, b in [*halves[:1], (body, ONE)] if nonlinear else ():
            yield Step("cauchy_schwarz_for_sums", (i, lo, hi, ONE, a, b), final=True)
        for weight, point in halves if nonlinear else ():
            yield Step("cauchy_schwarz_for_sums", (i, lo, hi, weight, point, ONE), final=True)
        if nonlinear or closed(normal, "maximum"):
            yield Step("largest_term", (i, lo, hi, body), final=True)
        if closed(normal, "apply", "entry"):
            yield Step("one_term", (i, lo, hi, body), final=True)
