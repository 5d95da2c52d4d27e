"""Decide the lectures' claims with the engine and with stock SymPy, and write reports/catalogue.md.

SymPy gets each claim as a user would type it, with every hypothesis that its assumptions can hold,
and then tries `doit`, `simplify`, `refine` and `ask`. Both sides are timed in CPU seconds, in a
warm process, on claims that are already built. Our time includes checking and cross-examination.
"""

import signal
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import sympy as sp

from kernelproof import engine, workers
from kernelproof.core.claims import Claim
from kernelproof.core.sorts import INTEGERS, SCALARS, Matrix
from kernelproof.core.terms import Term, shape, substitute, subterms
from kernelproof.results import Status
from kernelproof.search.symbolic import Bridge, Untranslatable
from kernelproof.theory import catalogue

SECONDS = 4.0  # of CPU time for each claim, on either side
WALL_SECONDS = 120.0  # a backstop, far enough away that a busy machine changes no outcome
OUTPUT = Path(__file__).parents[1] / "reports" / "catalogue.md"


class Attempt(NamedTuple):
    outcome: str  # decided, undecided, unstated, timed out or error
    seconds: float = 0.0


class Stock(Bridge):
    """The bridge without its precautions: SymPy sees every matrix operation that it knows."""

    def to_matrix(self, node: Term) -> Any:
        heads = {"inverse": sp.Inverse, "diag": sp.DiagMatrix, "hadamard": sp.HadamardProduct}
        if node.op in heads:
            return heads[node.op](*map(self.to_matrix, node.args))
        if node.op == "blocks":
            cells = [self.to_matrix(cell) for cell in node.args]
            return sp.BlockMatrix(
                [cells[k : k + node.data] for k in range(0, len(cells), node.data)]
            )
        if node.op == "table":
            row, column, body, *sizes = node.args
            i, j = self._scalar(row), self._scalar(column)
            entry = sp.Lambda((i, j), self._scalar(body).xreplace({i: i + 1, j: j + 1}))
            return sp.FunctionMatrix(*map(self._scalar, sizes), entry)
        if node.op == "ones":
            return sp.OneMatrix(*map(self.to_sympy, shape(node)))
        return super().to_matrix(node)

    def _bind(self, x: Term, body: Term, translate: Callable[[Term], Any]) -> tuple[Any, Any]:
        """Sums over the same letter share a symbol, so that SymPy can cancel them."""
        if x.sort not in INTEGERS:
            return super()._bind(x, body, translate)
        return self._symbol(x), translate(body)

    def _unknown(self, template: Term, places: list[Term]) -> Any:
        if template.op not in ("apply", "entry") or template.args[0].op != "symbol":
            raise Untranslatable(f"SymPy has no {template.op} for these terms")
        return super()._unknown(template, places)

    def _scalar(self, node: Term) -> Any:
        if node.op == "entry":
            array, *places = node.args
            return self.to_matrix(array)[tuple(self._scalar(place) - 1 for place in places)]
        if node.op in ("inner", "norm") and all(isinstance(a.sort, Matrix) for a in node.args):
            product = self._scalar(node.args[0].T * node.args[-1])
            return product if node.op == "inner" else sp.sqrt(product)
        return super()._scalar(node)

    def assumption(self, fact: Term) -> Any:
        """As much of a hypothesis as SymPy can use."""
        match fact.op, fact.args:
            case "and", parts:
                return sp.And(*map(self.assumption, parts))
            case "psd", (square,):
                return sp.Q.symmetric(self.to_matrix(square))
            case "ne", (left, _) if left.op == "det":
                return sp.Q.invertible(self.to_matrix(left.args[0]))
            case "eq", (left, right) if isinstance(left.sort, Matrix):
                if left is right.T:
                    return sp.Q.symmetric(self.to_matrix(right))
                if right.op == "identity" and left is left.args[-1].T * left.args[-1]:
                    return sp.Q.orthogonal(self.to_matrix(left.args[-1]))
        try:
            return self.to_sympy(fact)
        except Untranslatable:
            return sp.true

    def goals(self, statement: Term, given: Any) -> list[tuple[Any, Any]]:
        """Pairs of a relation, or a difference that should vanish, and what may be assumed."""
        match statement.op, statement.args:
            case "and", parts:
                return [goal for part in parts for goal in self.goals(part, given)]
            case "implies", (premise, conclusion):
                return self.goals(conclusion, given & self.assumption(premise))
            case "forall", (_, body, _, _):
                return self.goals(body, given)
            case "eq", (left, right) if left.sort in SCALARS or isinstance(left.sort, Matrix):
                scalar = left.sort in SCALARS and all(t.op != "matmul" for t in subterms(statement))
                return [((self.to_sympy if scalar else self.to_matrix)(left - right), given)]
        return [(self.to_sympy(statement), given)]


def _answer(goal: Any, given: Any, wrong: bool) -> bool | None:
    goal = goal.doit()
    if isinstance(goal, sp.logic.boolalg.Boolean):
        return True if goal.simplify() is sp.true else sp.ask(goal, given)  # type: ignore[no-any-return]
    for step in (sp.expand, sp.simplify, lambda expr: sp.simplify(sp.refine(expr, given))):
        goal = step(goal)
        if goal == 0 or getattr(goal, "is_ZeroMatrix", False):
            return True
    return False if wrong and not goal.is_Matrix and goal.equals(0) is False else None


def _by_cases(claim: Claim) -> list[Term]:
    """The statement, with each hypothesis such as y = x + 1 or y = ±1 substituted into it."""
    statements = [claim.statement]
    for fact in claim.hypotheses:
        options = fact.args if fact.op == "or" else [fact]
        if all(option.op == "eq" and option.args[0].op == "symbol" for option in options):
            statements = [
                substitute(s, {o.args[0]: o.args[1]}) for s in statements for o in options
            ]
    return statements


def with_sympy(claim: Claim) -> str:
    """An erratum counts as refuted if SymPy sees its sides differ, even without the hypotheses."""
    bridge = Stock(claim.hypotheses, rash=True)
    try:
        given = sp.And(*map(bridge.assumption, claim.hypotheses))
        goals = [goal for statement in _by_cases(claim) for goal in bridge.goals(statement, given)]
    except Untranslatable:
        return "unstated"
    answers = (_answer(*goal, claim.erratum) for goal in goals)
    return "decided" if (False in answers if claim.erratum else all(answers)) else "undecided"


def with_engine(claim: Claim) -> str:
    decided = engine.holds(claim) in (Status.PROVED, Status.REFUTED, Status.ILL_FORMED)
    return "decided" if decided else "undecided"


class _OutOfTime(BaseException):
    """Not an `Exception`, which SymPy would catch."""


def _stop(*_: object) -> NoReturn:
    raise _OutOfTime


def timed(side: Callable[[Claim], str], claim: Claim) -> Attempt:
    signal.signal(signal.SIGPROF, _stop)
    start = time.thread_time()
    try:
        signal.setitimer(signal.ITIMER_PROF, SECONDS, 0.1)
        return Attempt(side(claim), time.thread_time() - start)
    except _OutOfTime:
        return Attempt("timed out")
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def survey(side: Callable[[Claim], str], claims: list[Claim]) -> dict[str, Attempt]:
    warm = [__name__, "kernelproof.search.arithmetic", "sympy.physics.units"]
    answers = workers.run(partial(timed, side), claims, seconds=WALL_SECONDS, imports=warm)
    return {
        claim.id: Attempt(answer.kind) if isinstance(answer, workers.Failure) else answer
        for claim, answer in zip(claims, answers, strict=True)
    }


def table(ours: dict[str, Attempt], theirs: dict[str, Attempt]) -> str:
    stated = [name for name in ours if theirs[name].outcome != "unstated"]
    both = [name for name in ours if ours[name].outcome == theirs[name].outcome == "decided"]
    ratios = [theirs[name].seconds / ours[name].seconds for name in both]

    def row(label: str, side: dict[str, Attempt]) -> str:
        counts = (
            sum(side[name].outcome == "decided" for name in names) for names in (ours, stated)
        )
        seconds = sum(side[name].seconds for name in both)
        return f"| {label} | {' | '.join(map(str, counts))} | {seconds:.2f} s |"

    def cell(attempt: Attempt) -> str:
        return (
            f"{attempt.seconds * 1e3:.0f} ms" if attempt.outcome == "decided" else attempt.outcome
        )

    lines = [
        f"# The catalogue, against SymPy {sp.__version__}",
        "",
        f"| | Decides, of all {len(ours)} | Of the {len(stated)} that SymPy can state "
        f"| Time on the {len(both)} that both decide |",
        "| --- | ---: | ---: | ---: |",
        row("kernelproof", ours),
        row("SymPy", theirs),
        "",
        f"SymPy's time over ours, in geometric mean: {statistics.geometric_mean(ratios):.1f}×.",
        "",
        "| Claim | kernelproof | SymPy |",
        "| --- | ---: | ---: |",
        *(f"| `{name}` | {cell(ours[name])} | {cell(theirs[name])} |" for name in ours),
    ]
    return "\n".join(lines) + "\n"


def main() -> None:
    claims = [catalogue.claim(name) for name in catalogue.entries()]
    text = table(survey(with_engine, claims), survey(with_sympy, claims))
    OUTPUT.parent.mkdir(exist_ok=True)
    OUTPUT.write_text(text, "utf-8")
    print(text.split("\n| Claim")[0])


if __name__ == "__main__":
    from benchmarks import catalogue as importable  # a worker cannot import `__main__`

    importable.main()
