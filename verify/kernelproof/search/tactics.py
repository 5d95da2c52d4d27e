"""Tactics that reshape a goal: connectives, case splits, sums and index notation."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from kernelproof.core.algebra import Context, truth
from kernelproof.core.algebra.logic import pushed
from kernelproof.core.algebra.polynomials import as_term
from kernelproof.core.algebra.signs import SIGNS, finite
from kernelproof.core.build import all_of, between, eq, indicator, inner
from kernelproof.core.certificates import BadCertificate, Goal, apply
from kernelproof.core.claims import Claim
from kernelproof.core.sorts import INT, INTEGERS, Matrix, Space
from kernelproof.core.terms import (
    BINDERS,
    ONE,
    Term,
    fresh,
    make,
    ordered,
    rebuild,
    shape,
    substitute,
    subterms,
    symbol,
)
from kernelproof.search.refute import Search


class Step(NamedTuple):
    rule: str
    terms: tuple[Term, ...] = ()
    plain: bool = False  # its side goals must be evident
    final: bool = False  # if the goal is not evident after the plan, give up


Plan = Iterable[Step]
MOST_INSTANCES = 40
FEW_INSTANCES = 8
EVALUATIONS_PER_STEP = 5


def gap(goal: Goal) -> Term | None:
    """The left side minus the right."""
    statement = pushed(goal.statement)
    if statement.op in SIGNS and not (difference := statement.args[0] - statement.args[1]).fault:
        return difference
    return None


def residue(goal: Goal) -> Term:
    """What is left of the goal in normal form."""
    difference = gap(goal)
    return goal.context.canonical(indicator(goal.statement) if difference is None else difference)


def closed(root: Term, *ops: str) -> list[Term]:
    """The subterms with these operators that hold no variable bound further out."""
    found: dict[Term, None] = {}

    def visit(node: Term, bound: frozenset[Term]) -> None:
        count = BINDERS.get(node.op, 0)
        for place, arg in enumerate(node.args[count:], count):
            inside = bound.union(node.args[:count]) if place == count else bound
            if (arg, inside) not in seen:
                seen.add((arg, inside))
                visit(arg, inside)
        if node.op in ops and node.free.isdisjoint(bound):
            found[node] = None

    seen: set[tuple[Term, frozenset[Term]]] = set()
    visit(root, frozenset())
    return list(found)


def plausible(goal: Goal, step: Step) -> bool:
    """Whether a step's goals survive a few instances. A false goal is dear to give up on."""
    try:
        wanted = all_of(*(new.statement for new in apply(goal, step.rule, step.terms, {})))
    except BadCertificate:
        return False
    search = Search(Claim("", wanted, goal.context.facts))
    survives = search.run(FEW_INSTANCES, patience=FEW_INSTANCES) is None
    goal.context.budget.spend(search.steps // EVALUATIONS_PER_STEP)
    return survives


def opened(binder: Term) -> tuple[Term, Term, Term, Term]:
    """Variable, bounds and body, under a name that a proof may mention."""
    old, body, lo, hi = binder.args
    new = fresh(symbol("k", INT) if old.sort in INTEGERS else symbol("t"), binder.free)
    return new, lo, hi, substitute(body, {old: new})


def connective(goal: Goal) -> Iterator[Plan]:
    if pushed(goal.statement).op in ("and", "or", "implies", "forall", "every", "psd", "pd", "not"):
        yield [Step("intro")]


def clear_inverses(goal: Goal) -> Iterator[Plan]:
    difference = gap(goal)
    if difference is None or goal.statement.op != "eq" or not isinstance(difference.sort, Matrix):
        return
    words = [monomial.word for monomial in goal.context.normal(difference) if monomial.word]
    ends = [
        [
            ONE,
            *(
                letter.args[0]
                for letter in ordered({w[end] for w in words})[::-1]
                if letter.op == "inverse"
            ),
        ][:3]
        for end in (0, -1)
    ]
    for left, right in sorted(product(*ends), key=lambda pair: ONE not in pair)[1:]:
        yield [Step("multiply", (left, right), plain=True, final=True)]


def _conditions(context: Context, root: Term) -> list[Term]:
    """The undecided conditions in a normal form, and denominators and bases that may be zero."""
    found = [
        node.args[0] if node.op == "indicator" else eq(node.args[1], 0)
        for node in closed(root, "indicator", "div")
    ]
    powers = (t.args for t in subterms(root) if t.op == "pow" and t.args[1].op != "number")
    found += [eq(base, 0) for base, _ in powers if base.free <= root.free]
    found += [node.args[1] <= node.args[0] for node in closed(root, "binomial")]
    return [condition for condition in found if truth(context, condition) is None]


def split_goal(goal: Goal) -> Iterator[Plan]:
    for condition in _conditions(goal.context, residue(goal))[:1]:
        yield [Step("cases", (condition,))]


def split_facts(goal: Goal) -> Iterator[Plan]:
    """Split on a guard, an alternative, or a coefficient that keeps a rule from applying."""
    context = goal.context
    found = [
        part
        for clause in context.waiting
        if not any(truth(context, ~guard) for guard in clause.guards)
        and not truth(context, clause.body)
        for part in (*clause.guards, *(clause.body.args if clause.body.op == "or" else ()))
    ]
    for rule in context.rules:
        if not rule.clause.variables:
            found += _conditions(context, rule.clause.body)
            if len(rule.left.parts) > 1 and (
                rule.left.word or not context.normal(rule.clause.body.args[1])
            ):
                found += [eq(atom, 0) for atom, _ in rule.left.powers()]
    for bound in context.bounds:
        found += _conditions(context, context.canonical(as_term(bound.poly)))
    for condition in found:
        if truth(context, condition) is None:
            yield [Step("cases", (condition,))]
            return


def instances(goal: Goal) -> Iterator[Plan]:
    """Quantified facts at the goal's own indices and points, so that their cases can be split."""
    uses = closed(goal.statement, "apply", "entry")
    points = ordered({arg for use in uses for arg in use.args[1:] if arg.free})
    points += [goal.context.canonical(p - 1) for p in points if p.op == "add" and p.sort is INT]
    steps: list[Step] = []
    pending = list(goal.context.facts)
    for fact in pending:
        if fact.op == "and":
            pending += fact.args
        if fact.op not in ("forall", "every") or len(steps) > MOST_INSTANCES:
            continue
        variable, body, *ends = fact.args
        for point in points:
            fits = (
                point.sort in INTEGERS if variable.sort in INTEGERS else point.sort == variable.sort
            )
            if fits and (not ends or truth(goal.context, between(ends[0], point, ends[1]))):
                pending.append(pushed(substitute(body, {variable: point})))
                steps.append(Step("instance", (fact, point), plain=True))
    if any(not truth(goal.context, new) for new in pending[len(goal.context.facts) :]):
        yield steps


def termwise(goal: Goal) -> Iterator[Plan]:
    difference = gap(goal)
    if difference is None or pushed(goal.statement).op == "ne":
        return
    tried = set()
    # Equal integrands would have cancelled already, unless a hypothesis speaks of them.
    spoken_of = any(rule.clause.variables for rule in goal.context.rules)
    kinds = ("sum", "integral")[: 1 + (pushed(goal.statement).op != "eq" or spoken_of)]
    for form in (difference, goal.context.canonical(difference)):
        for binder in closed(form, *kinds)[::-1][:4]:
            collected = _collected(goal.context, form, binder)
            if collected is not None and collected not in tried:
                tried.add(collected)
                step = Step("termwise", (collected,), plain=True)
                if plausible(goal, step):
                    yield [step]


def _collected(context: Context, root: Term, model: Term) -> Term | None:
    """`root` as one sum or integral over the range of `model`, with the rest spread evenly."""
    lo, hi = model.args[2:]
    x = fresh(symbol("k", INT) if model.op == "sum" else symbol("t"), root.free)
    size = hi - lo + 1 if model.op == "sum" else hi - lo
    ends = [context.canonical(end) for end in (lo, hi)]

    def summand(node: Term) -> Term | None:
        if node.op == model.op and [context.canonical(end) for end in node.args[2:]] == ends:
            return substitute(node.args[1], {node.args[0]: x})
        if node.op == "named":
            return summand(node.args[0])
        if node.op == "add":
            parts = [summand(part) for part in node.args]
            if all(part is None for part in parts):
                return None
            pairs = zip(parts, node.args, strict=True)
            return make("add", *(whole / size if part is None else part for part, whole in pairs))
        linear = {"neg": 1, "div": 1, "transpose": 1, "trace": 1, "mul": 2, "matmul": 2, "inner": 2}
        for place in reversed(range(linear.get(node.op, 0))):
            if (part := summand(node.args[place])) is not None:
                return rebuild(node.op, (*node.args[:place], part, *node.args[place + 1 :]), None)
        return None

    body = summand(root) if finite(lo) and finite(hi) else None
    return None if body is None else make(model.op, x, body, lo, hi)


def forget(goal: Goal) -> Iterator[Plan]:
    if any(rule.clause.variables and len(rule.left.parts) > 1 for rule in goal.context.rules):
        yield [Step(rule, final=True) for rule in ("forget", "ranges")]


def common_ranges(goal: Goal) -> Iterator[Plan]:
    binders = [node for node in subterms(residue(goal)) if node.op in ("sum", "integral")]
    shifted = any(
        use.op in ("apply", "entry") and any(arg.op == "add" for arg in use.args[1:])
        for binder in binders
        for use in subterms(binder)
    )
    ranges = {binder.args[2:] for binder in binders}
    if shifted or len(ranges) > 1 or any(lo is not ONE or hi.op == "add" for lo, hi in ranges):
        yield [Step("ranges")]


def index_notation(goal: Goal) -> Iterator[Plan]:
    difference = gap(goal)
    if difference is not None and isinstance(difference.sort, Space):
        vanishing = Step("have", (eq(inner(difference, difference), 0),))
        yield [vanishing, Step("zero_norm", (difference,), final=True)]
    elif any(_indexed(part) for part in (residue(goal), *goal.context.facts)):
        yield [Step("entries"), Step("facts_by_entries"), Step("entrywise")]


def plain_entries(goal: Goal) -> Iterator[Plan]:
    if pushed(goal.statement).op == "eq" and _indexed(residue(goal)):
        yield [Step(rule, final=True) for rule in ("entries", "entrywise", "facts_by_entries")]


def _indexed(root: Term) -> bool:
    """Whether there is more to its matrices than sums, products, transposes and inverses."""
    return any(
        node.op in ("entry", "table", "diag", "hadamard", "ones", "blocks", "maximum")
        or (node.op == "sum" and any(isinstance(part.sort, Matrix) for part in subterms(node)))
        or (
            isinstance(node.sort, Matrix)
            and any(s.op == "number" and s is not ONE for s in shape(node))
        )
        for node in subterms(root)
    )
