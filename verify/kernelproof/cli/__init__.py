"""The `kernelproof` command.

Each subcommand is the function of the same name in a module of this package. Those modules import
the mathematics only once they run, so that `--help` and usage errors are immediate.
"""

from importlib import import_module
from typing import Any

import click

from kernelproof.errors import InputError

COMMANDS = ("prove", "check", "audit", "replay")
INTERRUPTED = 130  # what shells report for Ctrl-C; 1 would say that a check had failed


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            from kernelproof.report.text import visible

            raise BadInput(visible(str(error))) from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kernelproof")
def main() -> None:
    """Verify the mathematics of splines, kernels and SVMs, and the programs that compute them.

    Exit status: 0 when nothing is wrong, 1 when something is, 2 for bad usage or unreadable input.
    """
