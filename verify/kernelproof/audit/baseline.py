"""Compare a run with a saved one, so that only what got worse fails.

A baseline is a report in its JSON form, so the file written by --json serves as one too.
"""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from kernelproof import files
from kernelproof.errors import InputError
from kernelproof.results import Report, Result, Status

_NOTICEABLE = 0.9  # digits; less than this comes and goes with the machine's BLAS
_PLENTY = 12.0  # beyond this many digits, a change is rounding
_RANK = {Status.FAILED: 0, Status.SKIPPED: 1, Status.REFUSED: 1, Status.PASSED: 2}


def save(report: Report, path: Path) -> None:
    """Only what a comparison needs, one field to a line, to read well in a diff."""
    results = tuple(
        Result(r.id, r.status, solver=r.solver, digits=r.digits) for r in report.results
    )
    brief = Report(command="audit", results=results, versions=report.versions)
    files.write(path, msgspec.json.format(brief.to_json(), indent=1) + b"\n")


def load(path: Path) -> Report:
    report = Report.load(path)
    if report.command != "audit":
        raise InputError(f"{path} is a report of `{report.command}`, not an audit's baseline")
    return report


def compare(report: Report, before: Report) -> Report:
    alone = len({result.solver for result in report.results}) == 1
    pairs = [(result, earlier(result, before, alone)) for result in report.results]
    remarks = [
        f"Better than the baseline: {new.id}, from {_brief(old)} to {_brief(new)}."
        for new, old in pairs
        if old and _change(old, new) > 0
    ]
    if unknown := sum(old is None for _, old in pairs):
        remarks.append(f"{unknown} checks are not in the baseline, and were judged without it.")
    if unmatched := len(before.results) - (len(pairs) - unknown):
        remarks.append(f"{unmatched} checks of the baseline were not run.")
    results = tuple(judged(new, old) for new, old in pairs)
    return replace(report, results=results, remarks=(*report.remarks, *remarks))


def earlier(result: Result, before: Report, alone: bool = True) -> Result | None:
    """The same check in the baseline. One solver against one solver may have changed its name."""
    renamed = alone and len({old.solver for old in before.results}) == 1
    check = result.id.removeprefix(result.solver)
    same = (old for old in before.results if old.id == old.solver + check)
    return next((old for old in same if renamed or old.solver == result.solver), None)


def judged(new: Result, old: Result | None) -> Result:
    if old is None or new.expected:
        return new
    if _change(old, new) < 0:
        reason = f"Worse than the baseline: from {_brief(old)} to {_brief(new)}. {new.reason}"
        return replace(new, status=Status.FAILED, reason=reason.strip())
    if new.status is Status.FAILED:
        return replace(new, expected=True, reason=f"No worse than the baseline. {new.reason}")
    return new


def _change(old: Result, new: Result) -> int:
    """Positive if it got better."""
    if (old.status, new.status) == (Status.FAILED, Status.SKIPPED):  # not run is not mended
        return 0
    if step := _RANK[new.status] - _RANK.get(old.status, 1):
        return step
    if old.digits is None or new.digits is None:  # a wrong answer beats a crash
        return (new.digits is not None) - (old.digits is not None)
    gain = min(max(new.digits, 0), _PLENTY) - min(max(old.digits, 0), _PLENTY)
    return (gain > _NOTICEABLE - 0.05) - (gain < 0.05 - _NOTICEABLE)


def _brief(result: Result) -> str:
    digits = "" if result.digits is None else f" with {result.digits:g} digits"
    return f"{result.status}{digits}"
