"""What the checker asks the engine, in a worker process so that one slow step costs only itself."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, Self, TypeVar

from kernelproof.core.claims import Claim
from kernelproof.core.latex import latex
from kernelproof.core.terms import Term
from kernelproof.results import Repair, Result, Status
from kernelproof.workers import Failure, Worker

Answer = TypeVar("Answer")
SECONDS = 15.0  # a backstop: the engine's own budgets are counted in steps
_INSTANCES = 16
_MOST_REPAIRS = 4


class Oracle:
    def __init__(self) -> None:
        self._worker = Worker([__name__, "kernelproof.engine"])
        self._threads = ThreadPoolExecutor(1)
        self._started = self._threads.submit(self._worker.call, bool, None, SECONDS)
        self._answers: dict[tuple[object, ...], Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.close()
        self._threads.shutdown()

    def _ask(self, question: Callable[[Claim], Answer], claim: Claim) -> Answer | Failure:
        key = question, claim.statement, claim.scope, *claim.hypotheses
        if key not in self._answers:
            self._started.result()
            self._answers[key] = self._worker.call(question, claim, SECONDS)
        answer: Answer | Failure = self._answers[key]
        return answer

    def decide(self, claim: Claim, explained: bool = False) -> Result:
        """Unless `explained`, a refutation comes without its counterexample, which is quicker."""
        answer = self._ask(_explain if explained else _decide, claim)
        if isinstance(answer, Failure):
            return _bare(claim, Status.UNDECIDED, f"the engine gave up: {answer.message}")
        return answer

    def repairs(self, claim: Claim) -> list[tuple[str, Repair]]:
        """Small changes that make the claim hold without making it trivial, each with its kind."""
        answer = self._ask(_repairs, claim)
        return [] if isinstance(answer, Failure) else answer

    def survives(self, claim: Claim) -> bool:
        """Whether the claim holds on instances, of which there are some."""
        return self._ask(_survives, claim) is True


def _bare(claim: Claim, status: Status, reason: str = "") -> Result:
    given = tuple(map(latex, claim.hypotheses))
    shown = latex(claim.statement)
    return Result("", status, reason=reason, statement=shown, hypotheses=given, scope=claim.scope)


def _decide(claim: Claim) -> Result:
    from kernelproof.search.refute import Search

    if not claim.fault and Search(claim).run(_INSTANCES) is not None:
        return _bare(claim, Status.REFUTED)
    return _explain(claim)


def _explain(claim: Claim) -> Result:
    from kernelproof import engine

    return engine.decide(claim)


def _survives(claim: Claim) -> bool:
    from kernelproof.search.refute import Search

    search = Search(claim)
    return search.run(3 * _INSTANCES) is None and search.evaluated >= _INSTANCES // 2


def _repairs(claim: Claim) -> list[tuple[str, Repair]]:
    from kernelproof import engine
    from kernelproof.search.prover import DEFAULT
    from kernelproof.search.repair import candidates

    found = []
    worthy = (x for x in candidates(claim) if not _is_empty(x.claim.statement, claim.statement))
    for candidate in islice(worthy, _MOST_REPAIRS):
        status = engine.holds(candidate.claim, DEFAULT // 4)
        if status in (Status.PROVED, Status.TESTED):
            found.append(
                (
                    str(candidate.kind),
                    Repair(candidate.text, latex(candidate.claim.statement), status),
                )
            )
            break
    return found


def _is_empty(edited: Term, original: Term) -> bool:
    """An edit that makes both sides the same, or weakens an equation, shows no slip."""
    weakened = original.op == "eq" and edited.op != "eq"
    return weakened or (len(edited.args) == 2 and edited.args[0] is edited.args[1])
