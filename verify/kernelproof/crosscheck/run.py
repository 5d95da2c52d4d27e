"""Choose claims, decide them and run their cross-checks in workers, and gather the report."""

import difflib
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import partial
from importlib.metadata import version
from pathlib import Path

from kernelproof import workers
from kernelproof.core.claims import Claim
from kernelproof.crosscheck import examples, kernel_checks, machines, spline_checks, splines, sweep
from kernelproof.crosscheck.experiment import EXAMPLES, Experiment
from kernelproof.errors import InputError
from kernelproof.results import Report, Result, Status
from kernelproof.theory import catalogue

Target = str | Path | Claim
Job = str | Claim  # the id of something built in, or a user's claim

EXPERIMENTS = {
    found.id: found
    for module in (spline_checks, kernel_checks, splines, machines, examples)
    for found in vars(module).values()
    if isinstance(found, Experiment)
}
CATALOGUE_EFFORT = 100_000  # its proofs come in small lemmas, so more would only delay `tested`
PROOF_SECONDS = 60.0  # only a backstop: searches stop by counting steps
SOLVER_SECONDS = 600.0  # the first run also compiles the solvers
ABOUT = (
    "The claims of two lectures, derived from their definitions and decided by machine: “Basis "
    "Expansion and Regularization” (course DD3364, 2012) and “Support Vector Machines” (Ping Yu, "
    "HKU Business School). Line numbers refer to the slides as converted to Markdown."
)
LIBRARIES = ("kernelproof", "sympy", "z3-solver", "python-flint", "numpy", "scipy", "hypothesis")


def prove(
    targets: Target | Iterable[Target] = (),
    *,
    data: str | Path | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Report:
    """Decide claims, and check our solvers against them.

    A target is a pattern of ids such as `reinsch.*`, a Python file of claims, or a `Claim`. With no
    target, all the lectures' claims are decided. Beside claims of your own, patterns choose among
    those. `data` is a folder that holds bone.csv and Heart.csv.
    """
    folder = None if data is None else Path(data)
    if folder and not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    chosen = choose([targets] if isinstance(targets, Target) else list(targets))
    # Experiments go first, so that a faulty data file is reported at once.
    jobs = sorted(chosen, key=lambda job: (not needs_file(job), not is_experiment(job)))
    results: dict[str, Result] = {}

    def record(job: Job, answer: Result | InputError | workers.Failure) -> None:
        if isinstance(answer, InputError):
            raise answer
        results[name(job)] = lost(job, answer) if isinstance(answer, workers.Failure) else answer
        if progress:
            progress(len(results), len(jobs))

    with tempfile.TemporaryDirectory() as scratch:
        workers.run(
            partial(settle, folder, scratch),
            jobs,
            seconds=lambda job: SOLVER_SECONDS if is_experiment(job) else PROOF_SECONDS,
            imports=[__name__, "kernelproof.engine"],
            progress=record,
        )
    return Report(
        command="prove",
        results=tuple(results[name(job)] for job in chosen),
        about=ABOUT if isinstance(chosen[0], str) else "",
        remarks=catalogue.REMARKS if chosen == built_in() else (),
        versions={library: version(library) for library in LIBRARIES},
    )


def name(job: Job) -> str:
    return job if isinstance(job, str) else job.id


def is_experiment(job: Job) -> bool:
    return isinstance(job, str) and job in EXPERIMENTS


def needs_file(job: Job) -> bool:
    return is_experiment(job) and bool(EXPERIMENTS[name(job)].file)


def built_in() -> list[Job]:
    """Every id, by topic, with each cross-check after its claim."""
    groups = {id: entry.group for id, entry in catalogue.entries().items()}
    groups[sweep.ID] = sweep.GROUP
    groups |= {id: found.group for id, found in EXPERIMENTS.items() if not found.claim}
    checks = {found.claim: id for id, found in EXPERIMENTS.items() if found.claim}
    claims = sorted(groups, key=lambda id: (*catalogue.GROUPS, EXAMPLES).index(groups[id]))
    return [id for claim in claims for id in (claim, checks.get(claim)) if id]


def choose(targets: list[Target]) -> list[Job]:
    """A pattern also brings the repair and the cross-check of each claim that it matches."""
    jobs: list[Job] = []
    patterns = []
    for target in targets:
        if isinstance(target, Claim):
            jobs.append(target)
        elif isinstance(target, Path) or target.endswith(".py"):
            jobs += catalogue.load(Path(target))
        else:
            patterns.append(target)
    jobs = jobs or built_in()
    ids = Counter(map(name, jobs))
    if repeated := [id for id, times in ids.items() if times > 1]:
        raise InputError(f"more than one claim has the id {repeated[0]!r}")

    matched = set() if patterns else set(ids)
    for pattern in patterns:
        found = {id for id in ids if id == pattern or fnmatchcase(id, pattern)}
        if not found:
            near = [f"{pattern}.*"] if any(id.startswith(f"{pattern}.") for id in ids) else []
            near = near or difflib.get_close_matches(pattern, ids)
            hint = f"; did you mean {' or '.join(map(repr, near))}?" if near else ""
            raise InputError(f"no claim matches {pattern!r}{hint}")
        matched |= found
    return [job for job in jobs if {name(job), name(job).rpartition(".")[0]} & matched]


def settle(data: Path | None, scratch: str, job: Job) -> Result | InputError:
    """One job, in a worker."""
    from kernelproof import engine

    if isinstance(job, Claim):
        return engine.decide(job, necessities=True)
    if job not in EXPERIMENTS:
        claim = sweep.claim() if job == sweep.ID else catalogue.claim(job)
        return engine.decide(claim, necessities=True, effort=CATALOGUE_EFFORT)

    from hypothesis.configuration import set_hypothesis_home_dir
    from scipy import linalg  # noqa: F401 (only a library that is loaded can be limited)
    from threadpoolctl import threadpool_limits

    set_hypothesis_home_dir(scratch)  # or it leaves a cache in the user's folder
    try:
        with threadpool_limits(1):  # the other cores have workers of their own
            return EXPERIMENTS[job].run(data)
    except InputError as error:
        if not needs_file(job):
            raise
        return error


def lost(job: Job, failure: workers.Failure) -> Result:
    """A proof that runs out of time is undecided. Anything else that gives no answer has failed."""
    if is_experiment(job):
        return EXPERIMENTS[name(job)].result(Status.FAILED, failure.message)
    status = Status.UNDECIDED if failure.kind == "timeout" else Status.FAILED
    known = job if isinstance(job, Claim) else catalogue.entries().get(job)
    title, group = (known.title, known.group) if known else ("", sweep.GROUP)
    return Result(name(job), status, title, group, failure.message)
