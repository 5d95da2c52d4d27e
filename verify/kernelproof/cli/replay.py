"""`kernelproof replay`."""

from pathlib import Path

import click

from kernelproof.cli.output import Output, output_options, progress


@click.command(short_help="Check a report's certificates and counterexamples again.")
@click.argument("path", metavar="REPORT.json", type=click.Path(dir_okay=False, path_type=Path))
@output_options
def replay(path: Path, output: Output) -> None:
    """Check every certificate and counterexample in a JSON report again, without any search.

    The report is one that `prove` or `check` wrote with --json.
    """
    from kernelproof.crosscheck.replay import replay as check_again

    output.protect([path])
    with progress("Replaying") as advance:
        report = check_again(path, progress=advance)
    output.finish(report)
