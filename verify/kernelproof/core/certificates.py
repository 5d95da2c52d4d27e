"""Proofs as plain data, and their checking.

A proof is a tree of steps. Each step names a rule, and the rule turns a goal into the goals that
would be enough for it. Nothing here searches: a step that does not apply rejects the whole proof.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from kernelproof.core.algebra import Budget, Context, Exhausted, assume, truth
from kernelproof.core.algebra.context import GENERIC
from kernelproof.core.algebra.equations import refined, with_entries
from kernelproof.core.algebra.evident import ascending
from kernelproof.core.algebra.logic import about_indices, allowed, pushed
from kernelproof.core.algebra.regularity import bases
from kernelproof.core.algebra.signs import SIGNS, finite
from kernelproof.core.algebra.sums import members
from kernelproof.core.build import (
    FALSE,
    INFINITY,
    TRUE,
    all_of,
    between,
    derivative,
    eq,
    every,
    forall,
    implies,
    inner,
    invertible,
    symmetric,
    vector,
    zero_like,
)
from kernelproof.core.claims import Claim, conditions, size_conditions
from kernelproof.core.lemmas import LEMMAS
from kernelproof.core.sorts import BOOL, INT, INTEGERS, REAL, SCALARS, SIZE, Matrix, Space
from kernelproof.core.terms import (
    BINDERS,
    ONE,
    Term,
    fresh,
    make,
    shape,
    substitute,
    subterms,
    symbol,
)
from kernelproof.results import Trust

CHECKING_STEPS = 5_000_000
SMOOTH = {"number", "symbol", "pi", "add", "neg", "mul", "div", "pow", "sqrt", "exp", "log"}
SMOOTH |= {"sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh", "erf", "apply"}


@dataclass(frozen=True)
class Proof:
    rule: str
    terms: tuple[Term, ...] = ()
    premises: tuple["Proof", ...] = ()


class Goal(NamedTuple):
    context: Context
    statement: Term


class BadCertificate(Exception):
    pass


Oracle = Callable[..., list[Goal]]  # a rule that rests on an outside tool, named after that tool


def verify(claim: Claim, proof: Proof, oracles: Mapping[Trust, Oracle]) -> Trust:
    """The weakest thing that the proof relies on."""
    used: set[str] = set()
    try:
        pending = [(first_goal(claim, Budget(CHECKING_STEPS)), proof)]
        while pending:
            goal, step = pending.pop()
            goals = apply(goal, step.rule, step.terms, oracles)
            _require(len(goals) == len(step.premises), f"{step.rule} leaves {len(goals)} goals")
            pending += zip(goals, step.premises, strict=True)
            used.add(step.rule)
    except (Exhausted, RecursionError) as error:
        raise BadCertificate("checking the proof does not come to an end") from error
    return "sympy" if "sympy" in used else "z3" if "z3" in used else "certificate"


def first_goal(claim: Claim, budget: Budget) -> Goal:
    _require(not claim.fault, claim.fault)
    _require_no_generics(claim.statement, *claim.hypotheses)
    given = [part for whole in claim.hypotheses for part in _conjuncts(whole)]
    plain = [fact for fact in given if all(map(about_indices, conditions(fact)))]
    # A fact is put to better use once its divisions are known to be safe.
    order = [
        *sorted(plain, key=_is_equation),
        *claim.side_conditions,
        *sorted(given, key=_is_equation),
    ]
    context = Context.empty(budget)
    for fact in sorted(dict.fromkeys(order), key=lambda fact: not about_indices(fact)):
        if not (about_indices(fact) and truth(context, fact)):
            context = assume(context, fact)
    return Goal(context, claim.statement)


def _conjuncts(statement: Term) -> list[Term]:
    if statement.op != "and":
        return [statement]
    return [part for whole in statement.args for part in _conjuncts(whole)]


def _is_equation(fact: Term) -> bool:
    return _is_equation(fact.args[1]) if fact.op in ("forall", "every") else fact.op == "eq"


def apply(
    goal: Goal, rule: str, terms: tuple[Term, ...], oracles: Mapping[Trust, Oracle]
) -> list[Goal]:
    _require(not any(term.fault for term in terms), f"{rule} is given an ill-formed term")
    _require_no_generics(*terms)
    for term in terms:
        _require_meaning(goal.context, term, outside=rule in oracles)
    goal = Goal(goal.context, pushed(goal.statement))
    step = RULES.get(rule) or next((f for name, f in oracles.items() if name == rule), None)
    try:
        if step is None:
            _require(rule in LEMMAS, f"there is no rule {rule}")
            _require(all(map(finite, terms)), "the lemmas are about finite ranges")
            goals = [knowing(goal, LEMMAS[rule](*terms))]
        else:
            goals = step(goal, *terms)
    except TypeError as error:
        raise BadCertificate(f"{rule} cannot take {len(terms)} terms") from error
    _require(all(new.statement.sort is BOOL for new in goals), f"{rule} leaves an ill-formed goal")
    return goals


def _require(holds: object, complaint: str) -> None:
    if not holds:
        raise BadCertificate(complaint)


def _require_no_generics(*terms: Term) -> None:
    names = [symbol.data for term in terms for symbol in term.free]
    _require(not any(name.startswith(GENERIC) for name in names), "a reserved name is used")


def _require_meaning(context: Context, term: Term, *, outside: bool) -> None:
    """The normal forms take every matrix to have entries, and infinity to be the end of a range.

    An outside tool also cancels x/x, so what it is shown must have a value.
    """
    needs = conditions(term) if outside else size_conditions(term)
    _require(all(allowed(context, need) or truth(context, need) for need in needs), "no value")
    infinite = {INFINITY, -INFINITY}
    operands = (
        arg
        for part in subterms(term)
        if part not in infinite
        for arg in (part.args[: BINDERS[part.op] + 1] if part.op in BINDERS else part.args)
    )
    _require(infinite.isdisjoint((term, *operands)), "infinity is not a number")


def knowing(goal: Goal, *facts: Term) -> Goal:
    _require(all(fact.sort is BOOL for fact in facts), "only a statement can be a fact")
    return Goal(assume(goal.context, *facts), goal.statement)


def _symbols(goal: Goal) -> frozenset[Term]:
    return goal.statement.free.union(*(fact.free for fact in goal.context.facts))


def _evident(goal: Goal) -> list[Goal]:
    _require(truth(goal.context, goal.statement), "the goal does not follow from the normal forms")
    return []


def _intro(goal: Goal) -> list[Goal]:
    """Take the goal apart by its outermost connective."""
    context, statement = goal
    match statement.op, statement.args:
        case "and", parts:
            return [Goal(context, part) for part in parts]
        case "implies", (premise, conclusion):
            return [_afresh(Goal(context, conclusion), premise)]
        case "or", (*others, last):
            return [_afresh(Goal(context, last), *(~other for other in others))]
        case "forall", (i, body, lo, hi) if (few := members(context, lo, hi)) is not None:
            return [Goal(context, substitute(body, {i: member})) for member in few]
        case "forall" | "every", (old, body, *ends):
            name = "k" if old.data.startswith(GENERIC) else old.data
            new = fresh(symbol(name, INT if old.sort in INTEGERS else old.sort), _symbols(goal))
            limits = zip(ends or [ONE] * (old.sort is SIZE), (new.__ge__, new.__le__), strict=False)
            facts = [compare(end) for end, compare in limits if finite(end)]
            return [knowing(Goal(context, substitute(body, {old: new})), *facts)]
        case "psd" | "pd", (square,):
            v = fresh(vector("v", shape(square)[0]), _symbols(goal))
            form = inner(v, square * v)
            positive = implies(inner(v, v) > 0, form > 0) if statement.op == "pd" else form >= 0
            return [Goal(context, symmetric(square)), Goal(context, every(v, positive))]
        case "not", (part,):
            return [knowing(Goal(context, FALSE), part)]
    raise BadCertificate("the goal has no connective to take apart")


def _afresh(goal: Goal, *facts: Term) -> Goal:
    """Learn again the facts that new ones may have made simpler."""
    touched = all_of(*facts).free
    piecewise = {"indicator", "cases", "max", "min", "pos", "abs", "sign", "integral"}
    old = [
        fact
        for fact in goal.context.facts
        if (fact.op in SIGNS and fact.args[0].sort in SCALARS and not fact.free.isdisjoint(touched))
        or any(part.op in piecewise for part in subterms(fact))
    ]
    return knowing(goal, *facts, *old)


def _have(goal: Goal, lemma: Term) -> list[Goal]:
    return [Goal(goal.context, lemma), knowing(goal, lemma)]


def _cases(goal: Goal, condition: Term) -> list[Goal]:
    return [_afresh(goal, condition), _afresh(goal, ~condition)]


def _instance(goal: Goal, fact: Term, member: Term) -> list[Goal]:
    _require(fact in goal.context.facts and fact.op in ("forall", "every"), "not a quantified fact")
    variable, body, *ends = fact.args
    body = substitute(body, {variable: member})
    if variable.sort not in INTEGERS:
        _require(not make("eq", variable, member).fault, "the instance has the wrong sort")
        return [knowing(goal, body)]
    inside = (
        between(ends[0], member, ends[1])
        if ends
        else member >= 1
        if variable.sort is SIZE
        else TRUE
    )
    _require(member.sort in INTEGERS, "the instance is not an integer")
    return [Goal(goal.context, inside), knowing(goal, body)]


def _regroup(goal: Goal, left: Term, right: Term) -> list[Goal]:
    """An identity that needs no rule, but whose sides the rules take to different places."""
    _require(truth(goal.context.replace(rules=()), eq(left, right)), "not an identity")
    return [knowing(goal, eq(left, right))]


def _entries(goal: Goal) -> list[Goal]:
    return [Goal(refined(goal.context, "entries"), goal.statement)]


def _facts_by_entries(goal: Goal) -> list[Goal]:
    rules = [rule for rule in goal.context.rules if rule.left.word]
    return [Goal(reduce(with_entries, rules, goal.context), goal.statement)]


def _ranges(goal: Goal) -> list[Goal]:
    return [Goal(refined(goal.context, "ranges"), goal.statement)]


def _forget(goal: Goal) -> list[Goal]:
    """Drop the quantified rules for products, which can hide a plain identity."""
    kept = (r for r in goal.context.rules if not r.clause.variables or len(r.left.parts) == 1)
    return [Goal(goal.context.replace(rules=tuple(kept)), goal.statement)]


def _entrywise(goal: Goal) -> list[Goal]:
    statement = goal.statement
    _require(statement.op == "eq" and isinstance(statement.args[0].sort, Matrix), "not matrices")
    left, right = statement.args
    i, j = (fresh(symbol(name, INT), statement.free) for name in "ij")
    each = forall(j, 1, shape(left)[1], eq(left[i, j], right[i, j]))
    return [Goal(goal.context, forall(i, 1, shape(left)[0], each))]


def _gap(goal: Goal) -> Term:
    _require(goal.statement.op in SIGNS, "the goal is not a relation")
    gap = goal.statement.args[0] - goal.statement.args[1]
    _require(
        gap.sort in SCALARS or isinstance(gap.sort, Matrix | Space),
        "the sides cannot be subtracted",
    )
    return gap


def _multiply(goal: Goal, left: Term, right: Term) -> list[Goal]:
    """Multiply an equation on each side by something invertible."""
    _require(goal.statement.op == "eq", "the goal is not an equation")
    product = eq(left * _gap(goal) * right, 0)
    return [Goal(goal.context, part) for part in (invertible(left) & invertible(right), product)]


def _termwise(goal: Goal, collected: Term) -> list[Goal]:
    """The difference of the sides is the single sum or integral `collected`: compare its terms."""
    gap, relation = _gap(goal), goal.statement.op
    _require(collected.op in ("sum", "integral") and relation != "ne", "not a sum or an integral")
    x, body, lo, hi = collected.args
    each = make(relation, body, zero_like(body))
    if collected.op == "sum":
        enough = forall(x, lo, hi, each) & (lo <= hi if relation in ("lt", "gt") else TRUE)
    else:
        inside = all_of(*[lo < x] * finite(lo), *[x < hi] * finite(hi))
        _require(x not in lo.free | hi.free and relation not in ("lt", "gt"), "a strict bound")
        _require(ascending(goal.context, lo, hi), "the integral may run backwards")
        enough = every(x, implies(inside, each))
    return [Goal(goal.context, eq(gap, collected)), Goal(goal.context, enough)]


def _smooth_between(x: Term, lo: Term, hi: Term, function: Term, inside: Term) -> Term:
    """The function is smooth from lo to hi, in either order, and `inside` holds between them."""
    _require(all(finite(end) and x not in end.free for end in (lo, hi)), "the range is not finite")
    _require(all(t.op in SMOOTH or x not in t.free for t in subterms(function)), "not smooth")
    defined = all_of(*conditions(function), *(base > 0 for base in bases(function, x)))
    return all_of(
        *(
            implies(
                a <= b,
                every(x, implies(between(a, x, b), defined) & implies((a < x) & (x < b), inside)),
            )
            for a, b in ((lo, hi), (hi, lo))
        )
    )


def _antiderivative(goal: Goal, area: Term, primitive: Term) -> list[Goal]:
    """The fundamental theorem, for a primitive that is smooth on the whole closed interval."""
    _require(area.op == "integral" and area.sort is REAL, "not an integral")
    x, body, lo, hi = area.args
    needs = _smooth_between(x, lo, hi, primitive, eq(derivative(primitive, x), body))
    change = substitute(primitive, {x: hi}) - substitute(primitive, {x: lo})
    return [Goal(goal.context, needs), knowing(goal, eq(area, change))]


def _slope(goal: Goal, x: Term, start: Term) -> list[Goal]:
    """An inequality holds at x if it holds at `start` and its margin grows on the way."""
    _require(
        goal.statement.op in ("le", "ge") and x.op == "symbol", "not an inequality in a symbol"
    )
    _require(x.sort is REAL and start.sort in SCALARS, "not a real variable")
    t = fresh(symbol("t"), _symbols(goal) | start.free)
    margin = substitute(_gap(goal) if goal.statement.op == "ge" else -_gap(goal), {x: t})
    growing = (t - start) * derivative(margin, t) >= 0
    return [
        Goal(goal.context, substitute(margin, {t: start}) >= 0),
        Goal(goal.context, _smooth_between(t, start, x, margin, growing)),
    ]


def _induction(goal: Goal, n: Term, start: Term) -> list[Goal]:
    """From `start` up to n. The facts go on speaking of n itself."""
    _require(n.op == "symbol" and n.sort in INTEGERS and start.sort in INTEGERS, "not integers")
    sizes = (size for part in subterms(goal.statement) for size in shape(part))
    _require(all(n not in size.free for size in sizes), "n is the size of a matrix")
    k = fresh(symbol("k", INT), _symbols(goal) | start.free | n.free)
    first, this, following = (substitute(goal.statement, {n: at}) for at in (start, k, k + 1))
    return [
        Goal(goal.context, (n >= start) & first),
        knowing(Goal(goal.context, following), k >= start, k + 1 <= n, this),
    ]


RULES: dict[str, Callable[..., list[Goal]]] = {
    "evident": _evident,
    "intro": _intro,
    "have": _have,
    "cases": _cases,
    "instance": _instance,
    "regroup": _regroup,
    "entries": _entries,
    "facts_by_entries": _facts_by_entries,
    "ranges": _ranges,
    "forget": _forget,
    "entrywise": _entrywise,
    "multiply": _multiply,
    "termwise": _termwise,
    "antiderivative": _antiderivative,
    "slope": _slope,
    "induction": _induction,
}
