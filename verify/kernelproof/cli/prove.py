"""`kernelproof prove`."""

from pathlib import Path

import click

from kernelproof.cli.output import Output, output_options, progress


@click.command(short_help="Prove the theory, and check the solvers against it.")
@click.argument("patterns", nargs=-1, metavar="[PATTERN | FILE.py]...")
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="A folder with bone.csv and Heart.csv, for two of the examples.",
)
@click.option("--strict", is_flag=True, help="Also exit with 1 if a claim is undecided.")
@output_options
def prove(patterns: tuple[str, ...], data: Path | None, strict: bool, output: Output) -> None:
    """Decide the claims whose ids match a PATTERN, or all of them, and run their cross-checks.

    FILE.py is a Python file with claims of your own. Known errata are expected to be refuted,
    and do not change the exit status.

    \b
    Examples:
      kernelproof prove --html proof.html
      kernelproof prove 'reinsch.*' 'kkt.*' --verbose
      kernelproof prove my_claims.py
    """
    from kernelproof.crosscheck import run

    output.protect(patterns)
    with progress("Proving") as advance:
        report = run.prove(patterns, data=data, progress=advance)
    output.finish(report, strict)
