"""Check a stored report's certificates and counterexamples again."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import msgspec

from kernelproof import workers
from kernelproof.errors import InputError
from kernelproof.results import Report, Result, Status

SECONDS = 60.0


def replay(
    report: Report | str | Path, *, progress: Callable[[int, int], object] | None = None
) -> Report:
    """A result `passed` if its stored evidence shows what the report says, and `failed` if not."""
    if not isinstance(report, Report):
        report = Report.load(report)
    stored = [result for result in report.results if has_evidence(result)]
    if not stored:
        raise InputError("the report holds no certificate or counterexample to replay")
    results: list[Result] = []

    def record(result: Result, answer: Result | workers.Failure) -> None:
        results.append(outcome(result, answer))
        if progress:
            progress(len(results), len(stored))

    workers.run(check, stored, seconds=SECONDS, imports=["kernelproof.engine"], progress=record)
    others = Counter(
        f"{result.status} by {result.trust}" if result.trust else result.status
        for result in report.results
        if not has_evidence(result)
    )
    left = ", ".join(f"{number} {kind}" for kind, number in others.items())
    remarks = (f"Not replayed, for they store no such evidence: {left}.",) if left else ()
    return Report(
        command="replay", results=tuple(results), remarks=remarks, documents=report.documents
    )


def has_evidence(result: Result) -> bool:
    """Judged by what the result says of itself, so that evidence cannot just be left out."""
    if result.status is Status.PROVED:
        return result.trust in ("certificate", None)
    return result.status is Status.REFUTED or (
        result.status is Status.ILL_FORMED and result.claim is not None
    )


def check(result: Result) -> Result:
    from kernelproof import engine

    return engine.replay(result)


def outcome(stored: Result, answer: Result | workers.Failure) -> Result:
    if isinstance(answer, workers.Failure):
        status, reason = Status.FAILED, f"could not be replayed: {answer.message}"
    elif answer.status is not stored.status:
        status, reason = Status.FAILED, answer.reason
    else:
        status, reason = Status.PASSED, f"{stored.status}, as the report says"
    return msgspec.structs.replace(
        stored, status=status, reason=reason, expected=False, instances=0
    )
