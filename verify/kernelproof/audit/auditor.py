"""Run checks on solvers, follow up each failure, and gather the report."""

import importlib.metadata
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec import structs

from kernelproof.audit import adapters, baseline, checks, duality, judges, mistakes
from kernelproof.audit.checks import Check
from kernelproof.audit.figures import figures
from kernelproof.audit.judges import Judge, Verdict
from kernelproof.audit.problems import Case, require_kind
from kernelproof.audit.runner import Runner
from kernelproof.audit.shrink import shrink
from kernelproof.audit.solvers import Fit, Solver
from kernelproof.errors import InputError
from kernelproof.results import Report, Result, Status

AnyPath = str | PathLike[str]

_POLISHED = 3  # failures of one problem whose cases also get plainer numbers
_EXPLAINED = 8  # failures of one problem that are searched for a simple mistake


@dataclass(frozen=True)
class Options:
    """The keywords of `run` and of the pytest decorator; docs/audit.md describes each."""

    digits: float | None = None
    only: Sequence[str] = ()
    known: Mapping[str, str] = field(default_factory=dict)
    cases: Sequence[AnyPath] = ()
    gcv: bool = False
    max_size: int | None = None
    examples: int = 20
    time_limit: float = 10.0
    failures: AnyPath | None = "kernelproof-failures"
    baseline: AnyPath | None = None

    def __post_init__(self) -> None:
        judges.require_digits(self.digits)
        if not 0 < self.time_limit <= 1e6:
            raise InputError(f"the time limit must be a positive time, not {self.time_limit}")
        for name in ("only", "cases"):
            if isinstance(getattr(self, name), str | PathLike):
                object.__setattr__(self, name, [getattr(self, name)])
        for pattern, reason in self.known.items():
            if not reason.strip():
                raise InputError(f"the limitation {pattern!r} needs a reason")


def matches(check: Check, pattern: str) -> bool:
    """A pattern is a check's name, a glob or a leading part, with or without `PROBLEM/`."""
    names = check.name, f"{check.kind}/{check.name}"
    return any(fnmatchcase(name, pattern + tail) for name in names for tail in ("", ".*", "/*"))


def as_solver(given: str | Fit | Solver, options: Options) -> Solver:
    if not isinstance(given, Solver):
        given = adapters.find(given) if isinstance(given, str) else Solver.from_function(given)
    return given if given.kinds else replace(given, gcv=options.gcv)


def plan(
    solvers: Sequence[Solver], problem: str | Iterable[str], options: Options
) -> list[list[Check]]:
    """The checks for each solver. Whatever was asked for and would not run is an error."""
    kinds = [problem] if isinstance(problem, str) else list(problem)
    for kind in kinds:
        require_kind(kind)
    cases = [Case.load(file) for path in options.cases for file in _case_files(Path(path))]
    plans = []
    for solver in solvers:
        own = solver.kinds or kinds or [case.problem.kind for case in cases]
        if not own:
            raise InputError(f"say which problem {solver.name} solves, with --problem")
        own = [kind for kind in dict.fromkeys(own) if kind in (kinds or own)]
        if options.cases:
            found = [c for case in cases if case.problem.kind in own for c in checks.of_case(case)]
        else:
            settings = options.max_size, options.examples, solver.gcv
            found = [check for kind in own for check in checks.standard(kind, *settings)]
        if not found:
            asked = "these cases" if options.cases else ", ".join(kinds)
            raise InputError(f"{solver.name} has no solver for {asked}")
        plans.append(found)
    for pattern in [*options.only, *([] if options.cases else options.known)]:
        if not any(matches(check, pattern) for found in plans for check in found):
            hint = "; those on the choice of λ need --gcv" * ("gcv" in pattern and not options.gcv)
            raise InputError(f"no check matches {pattern!r}{hint}")
    wanted = options.only or ["*"]
    return [[c for c in found if any(matches(c, p) for p in wanted)] for found in plans]


def _case_files(path: Path) -> list[Path]:
    found = sorted(path.glob("*.json")) if path.is_dir() else [path]
    if not found:
        raise InputError(f"{path} holds no case files")
    return found


class Auditor:
    """One solver in its worker."""

    def __init__(self, solver: Solver, options: Options) -> None:
        self.solver, self.options = solver, options
        self._runner = Runner(solver, options.time_limit)
        self._failures: dict[str, int] = {}

    def close(self) -> None:
        self._runner.close()

    def run(self, check: Check) -> Result:
        required = self.options.digits or judges.DEFAULT_DIGITS[check.kind]
        if self.solver.missing:
            verdict = Verdict(Status.SKIPPED, self.solver.missing)
        else:
            verdict = check.run(self._runner, required)
        reason, command, known = verdict.reason, "", []
        if verdict.witness:
            known = [why for p, why in self.options.known.items() if matches(check, p)]
            rank = self._failures[check.kind] = self._failures.get(check.kind, -1) + 1
            if known:
                reason = f"Known limitation: {known[0].rstrip('.')}. {reason}"
            elif rank < _EXPLAINED:
                reason = f"{reason} {self._explain(verdict, required)}".strip()
            command = self._command(check, None if known else self._save(check, verdict, rank))
        return Result(
            id=f"{self.solver.name}/{check.kind}/{check.name}",
            status=verdict.status,
            title=check.title,
            group=check.group,
            reason=reason,
            expected=bool(known),
            solver=self.solver.name,
            problem=check.kind,
            rests_on=check.rests_on,
            digits=verdict.digits,
            required_digits=verdict.required,
            command=command,
        )

    def _explain(self, verdict: Verdict, required: float) -> str:
        assert verdict.witness
        judge, case = verdict.witness
        if judge is not judges.accuracy or verdict.digits is None:
            return ""
        return mistakes.explain(case.problem, case.points, self._runner.fit(case).values, required)

    def _save(self, check: Check, verdict: Verdict, rank: int) -> Path | None:
        assert verdict.witness
        if self.options.failures is None or not self.solver.arguments or self.options.cases:
            return None
        judge, case = verdict.witness
        if not self._runner.broke_on(case):
            case = shrink(case, self._fails_alike(judge, verdict), polish=rank < _POLISHED)
        stem = re.sub(r"[^\w.-]+", "-", f"{self.solver.name[-80:]}.{check.kind}.{check.name}")
        path = Path(self.options.failures, f"{stem}.json")
        try:
            case.save(path, self._command(check, path))
        except InputError:  # a read-only folder must not cost the audit; --only replays it too
            return None
        return path

    def _fails_alike(self, judge: Judge, first: Verdict) -> Callable[[Case], bool]:
        def fails(case: Case) -> bool:
            required = self.options.digits or judges.DEFAULT_DIGITS[case.problem.kind]
            again = judges.judged(judge, self._runner, case, required)
            if again.status is not Status.FAILED or (again.digits is None) != (
                first.digits is None
            ):
                return False
            return again.digits is not None or again.reason[:60] == first.reason[:60]

        return fails

    def _command(self, check: Check, saved: Path | None) -> str:
        if not self.solver.arguments:
            return ""
        words = ["kernelproof", "audit", *self.solver.arguments, "--problem", check.kind]
        if saved:
            words += ["--case", saved.as_posix()]
        else:
            words += [word for path in self.options.cases for word in ("--case", str(path))]
            words += ["--only", check.name]
        if self.solver.gcv and not self.solver.kinds and check.kind == "smoothing-spline":
            words.append("--gcv")
        for name in ("digits", "max_size", "examples", "time_limit"):
            if (value := getattr(self.options, name)) != getattr(Options, name):
                words += [f"--{name.replace('_', '-')}", f"{value:.15g}"]
        return shlex.join(words)


def run(
    *solvers: str | Fit | Solver,
    problem: str | Iterable[str] = (),
    save_baseline: AnyPath | None = None,
    progress: Callable[[int, int], object] | None = None,
    **keywords: Any,
) -> Report:
    """Audit each solver: a library's name, `"FILE.py:FUNCTION"`, or the function itself."""
    options = Options(**keywords)
    chosen = _distinct([as_solver(solver, options) for solver in solvers])
    before = baseline.load(Path(options.baseline)) if options.baseline else None
    plans = plan(chosen, problem, options)
    done: list[tuple[Check, Result]] = []
    for solver, found in zip(chosen, plans, strict=True):
        with closing(Auditor(solver, options)) as auditor:
            for check in found:
                done.append((check, auditor.run(check)))
                if progress:
                    progress(len(done), sum(map(len, plans)))

    versions = {name: importlib.metadata.version(name) for name in ("kernelproof", "numpy")}
    report = Report(
        command="audit",
        results=_without_repeated_skips(result for _, result in done),
        remarks=_outgrown(done, options),
        figures=figures(done),
        versions=versions | {name: v for solver in chosen for name, v in solver.versions},
    )
    if save_baseline:
        baseline.save(report, Path(save_baseline))
    return _with_hints(baseline.compare(report, before) if before else report, chosen)


def _distinct(solvers: list[Solver]) -> list[Solver]:
    """Results are told apart by the solver's name."""
    if not solvers:
        raise InputError("name at least one solver")
    names = [solver.name for solver in solvers]
    return [
        replace(solver, name=f"{solver.name} #{names[:i].count(solver.name) + 1}")
        if solver.name in names[:i]
        else solver
        for i, solver in enumerate(solvers)
    ]


def _without_repeated_skips(results: Iterable[Result]) -> tuple[Result, ...]:
    """A missing library, or missing dual coefficients, is said once for each problem."""
    kept: dict[object, Result] = {}
    for result in results:
        skipped = result.status is Status.SKIPPED
        kept.setdefault(
            (result.solver, result.problem, result.reason) if skipped else result.id, result
        )
    return tuple(kept.values())


def _with_hints(report: Report, solvers: list[Solver]) -> Report:
    """What a user could do next is a remark, not a result."""
    results = tuple(result for result in report.results if result.reason != duality.NOT_OFFERED)
    hints = [duality.NOT_OFFERED] * (len(results) < len(report.results))
    silent = {solver.name for solver in solvers if not (solver.kinds or solver.gcv)}
    if any(r.solver in silent and r.id.endswith("smoothing-spline/generated") for r in results):
        hints.append("If the spline can choose λ by GCV, pass --gcv to have that judged too.")
    for name in [solver.name for solver in solvers if not solver.kinds]:
        failed = {result.group for result in report.failures() if result.solver == name}
        passed = {r.group for r in results if r.solver == name and r.status is Status.PASSED}
        if failed and failed <= checks.STRESSES and passed - checks.STRESSES:
            hints.append(
                f"{name} fails only on hard or large inputs, where rounding is the usual cause. "
                "Accept that with --known CHECK=REASON or with a baseline."
            )
    return structs.replace(report, results=results, remarks=(*report.remarks, *hints))


def _outgrown(done: list[tuple[Check, Result]], options: Options) -> tuple[str, ...]:
    remarks = []
    for pattern in options.known:
        if {r.status for check, r in done if matches(check, pattern)} == {Status.PASSED}:
            remarks.append(f"The limitation declared for {pattern} no longer shows.")
    return tuple(remarks)
