"""`kernelproof audit`."""

from pathlib import Path
from typing import Any

import click

from kernelproof.cli.output import Output, check_paths, output_options, progress

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(short_help="Test a solver against high-precision oracles.")
@click.argument("solvers", nargs=-1, metavar="[NAME | FILE.py:FUNCTION]...")
@click.option(
    "--problem",
    multiple=True,
    metavar="PROBLEM",
    help="smoothing-spline, kernel-ridge, svc, svr, spline-logistic or kernel-logistic.",
)
@click.option("--command", multiple=True, metavar="LINE", help="A program that speaks JSON.")
@click.option("--gcv", is_flag=True, help="Your spline chooses λ by GCV when lam is None.")
@click.option("--digits", type=float, help="Correct digits to require.  [default: by problem]")
@click.option("-k", "--only", multiple=True, metavar="CHECK", help="Run only these checks.")
@click.option(
    "--known", multiple=True, metavar="CHECK=REASON", help="Declare a limitation, which won't fail."
)
@click.option(
    "--case",
    "cases",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="Run a case file, or a folder of them, in place of the standard inputs.",
)
@click.option("--baseline", type=_FILE, help="Fail only on what is worse than in this run.")
@click.option("--save-baseline", type=_FILE, help="Save this run as a baseline.")
@click.option(
    "--max-size",
    type=click.IntRange(min=1),
    metavar="N",
    help="Most rows in the size checks.  [default: 10000 for splines, 1200 for kernels]",
)
@click.option(
    "--examples", type=click.IntRange(min=0), metavar="N", help="Generated inputs.  [default: 20]"
)
@click.option("--time-limit", type=float, metavar="SECONDS", help="For one fit.  [default: 10]")
@click.option(
    "--failures",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where failing cases are saved.  [default: kernelproof-failures]",
)
@click.option("--no-save", is_flag=True, help="Do not shrink and save failing cases.")
@output_options
def audit(
    solvers: tuple[str, ...],
    command: tuple[str, ...],
    known: tuple[str, ...],
    no_save: bool,
    output: Output,
    **given: Any,
) -> None:
    """Test each solver on ordinary, hard, large and generated inputs.

    NAME is a library: kernelproof, scipy, csaps, r, sklearn or sklearnex. A function of your own
    takes a problem and returns f:

    \b
      def fit(problem):
          model = MySpline(problem.lam).fit(problem.x, problem.y, problem.weights)
          return model.predict

    CHECK is a name such as hard.close-knots.1e-9, a leading part such as hard, or a glob.
    Options that take a PROBLEM, LINE, CHECK or case may be repeated.

    \b
    Examples:
      kernelproof audit scipy csaps kernelproof --problem smoothing-spline --html audit.html
      kernelproof audit my_spline.py:fit --problem smoothing-spline --baseline audit.json
      kernelproof audit --command 'Rscript fit.R' --problem svc
    """
    from kernelproof.audit import Solver, run

    options = {name: value for name, value in given.items() if value is not None}
    if no_save:
        options["failures"] = None
    baselines = [options[name] for name in ("baseline", "save_baseline") if name in options]
    sources = [*options["cases"], *(solver.rpartition(":")[0] for solver in solvers)]
    output.protect([*baselines, *sources])
    if "save_baseline" in options:
        saved = Output({"save-baseline": options["save_baseline"]})
        check_paths(saved.paths)
        saved.protect(sources)
    limitations = dict(entry.partition("=")[::2] for entry in known)
    commands = map(Solver.from_command, command)
    with progress("Auditing") as advance:
        report = run(*solvers, *commands, known=limitations, progress=advance, **options)
    output.finish(report)
