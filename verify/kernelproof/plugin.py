"""Audits, claims and notes as ordinary pytest tests.

Each function here returns a parametrised test, so pytest's own collection, -k and xdist apply. The
only hook registers a marker, and nothing else is imported until one of the functions is called.
"""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from kernelproof.audit.auditor import Auditor
    from kernelproof.audit.checks import Check
    from kernelproof.core.claims import Claim
    from kernelproof.results import Result

Test = Callable[..., None]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "kernelproof: an audit check, a claim or a file of notes")


def audit_tests(problem: str | Iterable[str] = (), **keywords: Any) -> Callable[[Any], Test]:
    """Decorate `fit(problem)`, or apply to a solver's name, to get one test for each check.

    The keywords are those of `kernelproof.audit.run`.
    """
    from kernelproof.audit import auditor, baseline

    options = auditor.Options(**keywords)

    def decorate(fit: Any) -> Test:
        solver = auditor.as_solver(fit, options)
        (checks,) = auditor.plan([solver], problem, options)
        running: list[Auditor] = []

        def test(check: "Check", request: pytest.FixtureRequest) -> None:
            if not running:  # one worker serves them all, and ends with the module
                running.append(auditor.Auditor(solver, options))
                request.node.parent.addfinalizer(lambda: running.pop().close())
            result = running[0].run(check)
            if options.baseline:
                before = baseline.load(Path(options.baseline))
                result = baseline.judged(result, baseline.earlier(result, before))
            request.node.user_properties.append(("digits", result.digits))
            _conclude(result)

        test.kernelproof_solver = fit  # type: ignore[attr-defined]  # for the replay command
        return _each(test, "check", checks, [f"{check.kind}-{check.name}" for check in checks])

    return decorate


def claim_tests(*claims: "Claim", strict: bool = True) -> Test:
    """One test for each claim. Unless `strict` is off, an undecided claim fails."""

    def test(claim: "Claim") -> None:
        from kernelproof.engine import decide

        _conclude(decide(claim), strict)

    return _each(test, "claim", claims, [claim.id for claim in claims])


def notes_tests(*paths: str | os.PathLike[str], strict: bool = False, **keywords: Any) -> Test:
    """One test for each file or folder. The keywords are those of `kernelproof.notes.check`."""
    if not paths:  # a glob that matched nothing must not pass for a clean result
        raise ValueError("notes_tests needs at least one path")

    def test(path: Path) -> None:
        from kernelproof import notes

        if wrong := notes.check([path], **keywords).failures(strict):
            pytest.fail("\n\n".join(map(_describe, wrong)), pytrace=False)

    files = sorted(map(Path, paths))  # xdist needs the same order everywhere
    return _each(test, "path", files, [file.name for file in files])


def _each(test: Test, name: str, values: Iterable[object], ids: list[str]) -> Test:
    parametrised = pytest.mark.parametrize(name, list(values), ids=ids)(test)
    return staticmethod(pytest.mark.kernelproof(parametrised))  # also works inside a class


def _conclude(result: "Result", strict: bool = False) -> None:
    from kernelproof.results import OPEN, WRONG, Status

    if result.status in WRONG or (strict and result.status in OPEN):
        if result.expected:
            pytest.xfail(result.reason)
        pytest.fail(_describe(result), pytrace=False)
    if result.status in (Status.REFUSED, Status.SKIPPED, *OPEN):
        pytest.skip(f"{result.status}: {result.reason}")


def _describe(result: "Result") -> str:
    where = f"{result.file}:{result.line}" if result.file else result.title or result.id
    lines = [f"{where}: {result.status}", result.statement, result.reason]
    if result.digits is not None:
        lines.append(f"{result.digits:g} digits, {result.required_digits:g} required")
    if found := result.counterexample:
        lines += [f"  {value.name} = {value.text}" for value in (*found.values, *found.sides)]
    if result.repair:
        lines.append(f"Repair: {result.repair.text}")
    if result.command:
        lines.append(f"Replay: {result.command}")
    return "\n".join(filter(None, lines))
