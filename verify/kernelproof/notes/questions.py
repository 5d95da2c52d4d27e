"""What the checker asks the engine, in a worker process so that one slow step costs only itself."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, Self, TypeVar

from kernelproof.core.claims import Claim
from kernelproof.core.latex import latex
from kernelproof.core.terms import ONE, ZERO, Term, rebuild, subterms
from kernelproof.results import Repair, Result, Status
from kernelproof.workers import Failure, Worker

Answer = TypeVar("Answer")
SECONDS = 10.0  # a backstop: the engine's own budgets are counted in steps
_EFFORT, _GUESSING_EFFORT = 100_000, 25_000  # a step of notes is smaller than a theorem
_INSTANCES = 16
_MOST_REPAIRS = 3
_REPAIR_STEPS = 250_000


class Oracle:
    def __init__(self) -> None:
        self._worker = Worker([__name__, "kernelproof.engine"])
        self._threads = ThreadPoolExecutor(1)
        self._started = self._threads.submit(self._worker.call, bool, None, SECONDS)
        self._effort = _EFFORT
        self._answers: dict[tuple[object, ...], Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.close()
        self._threads.shutdown()

    @contextmanager
    def guessing(self) -> Iterator[None]:
        """For claims that we made up and that are mostly false: they are given less effort."""
        usual, self._effort = self._effort, _GUESSING_EFFORT
        try:
            yield
        finally:
            self._effort = usual

    def _ask(self, question: Callable[..., Answer], claim: Claim, *more: int) -> Answer | Failure:
        key = question, more, claim.statement, claim.scope, *claim.hypotheses
        if key not in self._answers:
            self._started.result()
            self._answers[key] = self._worker.call(partial(question, *more), claim, SECONDS)
        answer: Answer | Failure = self._answers[key]
        return answer

    def decide(self, claim: Claim, explained: bool = False) -> Result:
        """Unless `explained`, a refutation comes without its counterexample, which is quicker."""
        answer = self._ask(_explain if explained else _decide, claim, self._effort)
        if isinstance(answer, Failure):
            return _bare(claim, Status.UNDECIDED, f"the engine gave up: {answer.message}")
        return answer

    def repair(self, claim: Claim, assuming: bool) -> tuple[str, Repair | None]:
        """A small edit that makes the claim hold without making it trivial, and its kind.

        With `assuming`, one more hypothesis will do.
        """
        answer = self._ask(_repair_or_assume if assuming else _repair, claim)
        return ("", None) if isinstance(answer, Failure) else answer

    def survives(self, claim: Claim) -> bool:
        """Whether the claim holds on instances, of which there are some."""
        return self._ask(_survives, claim) is True


def _bare(claim: Claim, status: Status, reason: str = "") -> Result:
    given = tuple(map(latex, claim.hypotheses))
    shown = latex(claim.statement)
    return Result("", status, reason=reason, statement=shown, hypotheses=given, scope=claim.scope)


def _decide(effort: int, claim: Claim) -> Result:
    from kernelproof import engine

    verdict = engine.judge(claim, effort)
    if verdict.status in (Status.REFUTED, Status.UNDECIDED):
        return _bare(claim, verdict.status, verdict.reason)
    return engine.explain(claim, verdict)


def _explain(effort: int, claim: Claim) -> Result:
    from kernelproof import engine

    return engine.decide(claim, effort=effort)


def _survives(claim: Claim) -> bool:
    from kernelproof.search.refute import Search

    search = Search(claim)
    if search.run(1, patience=_INSTANCES) is None and search.evaluated:
        search.run(3 * _INSTANCES)
    return search.counterexample is None and search.evaluated >= _INSTANCES // 2


def _repair_or_assume(claim: Claim) -> tuple[str, Repair | None]:
    return _repair(claim, assuming=True)


def _repair(claim: Claim, assuming: bool = False) -> tuple[str, Repair | None]:
    from kernelproof import engine
    from kernelproof.search.repair import candidates

    turned = replace(claim, statement=_turned(claim.statement))  # the right side is the suspect
    worthy = (
        x
        for x in candidates(turned, steps=_REPAIR_STEPS, hypotheses=assuming)
        if x.kind == "hypothesis" or not _is_empty(_turned(x.claim.statement), claim)
    )
    for candidate in islice(worthy, _MOST_REPAIRS):
        status = engine.holds(candidate.claim, _GUESSING_EFFORT)
        if status in (Status.PROVED, Status.TESTED):
            return str(candidate.kind), Repair(
                candidate.text, latex(_turned(candidate.claim.statement)), status
            )
    return "", None


def _is_empty(edited: Term, claim: Claim) -> bool:
    """An edit shows no slip if it weakens an equation, or only makes the step repeat something."""
    weakened = claim.statement.op == "eq" and edited.op != "eq"
    loosened = (claim.statement.op, edited.op) in (("lt", "le"), ("gt", "ge"), ("ne", "eq"))
    sides = [_bared(side) for side in edited.args]
    roots = [
        sum(x.op in ("sqrt", "log") and x.args[0].op == "neg" for x in subterms(y))
        for y in (edited, claim.statement)
    ]
    return (
        roots[0] > roots[1]
        or _vanishing(edited) > _vanishing(claim.statement)
        or weakened
        or loosened
        or not {edited, _turned(edited)}.isdisjoint(claim.hypotheses)
        or sides[0] is sides[-1]
    )


def _vanishing(statement: Term) -> int:
    """How many parts are plainly nothing, as in 0/n or a − a. Context can do that to any term."""
    count = 0
    for node in subterms(statement):
        if node.op in ("mul", "div", "pow"):
            count += ZERO in node.args
        elif node.op == "add":
            count += ZERO in node.args or any(-part in node.args for part in node.args)
    return count


def _bared(value: Term) -> Term:
    """Without factors and powers of one."""
    args = tuple(map(_bared, value.args))
    if value.op in ("pow", "mul", "div") and args[1] is ONE:
        return args[0]
    if value.op == "mul" and args[0] is ONE:
        return args[1]
    return rebuild(value.op, args, value.data) if args else value


def _turned(statement: Term) -> Term:
    return rebuild("eq", statement.args[::-1], None) if statement.op == "eq" else statement
