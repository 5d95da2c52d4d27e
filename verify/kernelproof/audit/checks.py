"""The list of checks for a problem: which judge looks at which input, and on what authority."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from kernelproof import workers
from kernelproof.audit import duality, inputs, judges
from kernelproof.audit.judges import Judge, Verdict, judged
from kernelproof.audit.problems import Case, Problem
from kernelproof.audit.properties import properties
from kernelproof.audit.runner import Runner
from kernelproof.results import Status

# The claims whose formulas each problem's oracle evaluates.
RESTS_ON = {
    "smoothing-spline": ("spline.minimiser", "penalty.banded", "reinsch.objective"),
    "kernel-ridge": ("rkhs.representer", "rkhs.ridge"),
    "svc": ("rkhs.representer", "kkt.dual", "kkt.intercept"),
    "svr": ("rkhs.representer", "svr.loss", "svr.kkt"),
    "spline-logistic": ("spline.minimiser", "penalty.banded", "logistic.newton"),
    "kernel-logistic": ("rkhs.representer", "loss.deviance", "logistic.newton"),
}
_DUAL_RESTS_ON = {"svc": ("kkt.cases", "kkt.dual"), "svr": ("svr.kkt", "kkt.dual")}
_GROUPS = {
    "ordinary": "Ordinary inputs",
    "beyond": "Extrapolation",
    "generated": "Generated inputs",
    "property": "Properties",
    "unusual": "Unusual inputs",
    "hard": "Hard inputs",
    "size": "Sizes",
    "gcv": "Choice of λ",
    "dual": "KKT conditions and duality gap",
    "case": "Case files",
}
STRESSES = {_GROUPS["hard"], _GROUPS["size"]}
_DUAL_INPUTS = {
    "rbf",
    "linear",
    "poly",
    "weights",
    "zero-weights",
    "flat-kernel.1e-8",
    "large-c.1e5",
    "large-c.1e6",
}


@dataclass(frozen=True)
class Check:
    kind: str
    name: str  # such as hard.close-knots.1e-9
    title: str
    rests_on: tuple[str, ...]
    run: Callable[[Runner, float], Verdict]
    rung: tuple[str, float] | None = None  # its axis and place in a figure

    @property
    def group(self) -> str:
        return _GROUPS[self.name.partition(".")[0]]


def _check(
    prefix: str, case: Case, judge: Judge = judges.accuracy, rests_on: tuple[str, ...] = ()
) -> Check:
    kind = case.problem.kind
    return Check(
        kind,
        f"{prefix}.{case.name}",
        case.about or case.name,
        rests_on or RESTS_ON[kind],
        lambda runner, required: judged(judge, runner, case, required),
    )


@functools.cache
def standard(kind: str, max_size: int | None, examples: int, gcv: bool) -> tuple[Check, ...]:
    """Plain inputs come first, so that a bug is met where it is easiest to explain."""
    return tuple(_standard(kind, max_size or inputs.default_max_size(kind), examples, gcv))


def _standard(kind: str, max_size: int, examples: int, gcv: bool) -> Iterator[Check]:
    spline = "spline" in kind
    ordinary = [*inputs.ordinary(kind).values(), inputs.one_point(kind)]
    ordinary += [inputs.small_spline(kind)] * spline
    peculiar = list(inputs.peculiar(kind))
    yield from (_check("ordinary", case) for case in ordinary)
    tails = ("natural.linear-tails", *RESTS_ON[kind]) if spline else ()
    yield from (
        _check("beyond", _beyond(case), rests_on=tails) for case in ordinary[: 3 - 2 * spline]
    )
    if examples:
        run = functools.partial(_generated, kind, examples)
        yield Check(kind, "generated", "Small problems drawn by Hypothesis", RESTS_ON[kind], run)
    for relation in properties(kind):
        name, title = f"property.{relation.case.name}", relation.case.about
        yield Check(kind, name, title, relation.rests_on or RESTS_ON[kind], relation.judge)
    yield from (_check("unusual", case) for case in peculiar)
    hard = [(family, level) for family in inputs.families(kind) for level in family.levels]
    hard_cases = [family.case(level) for family, level in hard]
    for (family, level), case in zip(hard, hard_cases, strict=True):
        yield replace(_check("hard", case), rung=(family.measure, level))
    for n in inputs.SPLINE_SIZES if spline else inputs.KERNEL_SIZES:
        if n <= max_size:
            yield replace(_check("size", inputs.sized(kind, n)), rung=("n", n))
    if (mixed := inputs.mixed(kind)).problem.n <= max_size:
        yield _check("size", mixed)
    if gcv and kind == "smoothing-spline":
        yield from (_gcv("gcv", case) for case in inputs.gcv(max_size))
    if kind in _DUAL_RESTS_ON:
        chosen = [case for case in ordinary + peculiar + hard_cases if case.name in _DUAL_INPUTS]
        yield from (_dual("dual", case) for case in chosen)


def of_case(case: Case) -> Iterator[Check]:
    """Every check that applies to a case file."""
    inside = replace(case, about=case.name, x_new=None)
    if case.problem.chooses_lam:
        yield _gcv("case", inside)
        return
    yield _check("case", inside)
    if case.x_new is not None:
        yield _check("case", replace(case, name=f"{case.name}.new", about=f"{case.name}, at x_new"))
    if case.problem.is_svm:
        title = f"{case.name}, dual coefficients"
        yield replace(_dual("case", inside), name=f"case.{case.name}.dual", title=title)


def _gcv(prefix: str, case: Case) -> Check:
    return _check(prefix, case, judges.choice_of_lam, ("df.trace", "reinsch.form"))


def _dual(prefix: str, case: Case) -> Check:
    return _check(prefix, case, duality.optimality, _DUAL_RESTS_ON[case.problem.kind])


def _beyond(case: Case) -> Case:
    x = case.problem.x
    if case.problem.is_spline:
        steps = np.ptp(x) * np.array([0.02, 0.1, 0.3, 1])
        points = np.r_[x.min() - steps[::-1], x.max() + steps]
    else:
        points = 2 * x - x.mean(axis=0)
    return replace(case, about=f"{case.about}, beyond the data", x_new=points)


def _generated(kind: str, count: int, runner: Runner, required: float) -> Verdict:
    """The first failure, or else the closest call."""
    verdicts = []
    for case in _examples(kind, count):
        verdicts.append(judged(judges.accuracy, runner, case, required))
        if verdicts[-1].status is Status.FAILED:
            return verdicts[-1]
    passed = [verdict for verdict in verdicts if verdict.status is Status.PASSED]
    if not passed:
        return verdicts[0]
    refused = sum(verdict.status is Status.REFUSED for verdict in verdicts)
    reason = f"The fewest digits on {len(passed)} inputs" + f"; it refused {refused}" * bool(
        refused
    )
    return replace(min(passed, key=lambda verdict: verdict.digits or 0), reason=reason + ".")


@functools.cache
def _examples(kind: str, count: int) -> list[Case]:
    with workers.Worker() as worker:
        drawn = worker.call(_draw, (kind, count), seconds=300 + count)
    if isinstance(drawn, workers.Failure):
        raise RuntimeError(f"Hypothesis drew no examples: {drawn.message}")
    about = "Drawn by Hypothesis"
    return [Case("generated", about, problem, not problem.peculiarity()) for problem in drawn]


def _draw(request: tuple[str, int]) -> list[Problem]:
    from kernelproof.audit import strategies

    return strategies.examples(*request)
