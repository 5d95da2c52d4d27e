"""What the commands share: the report options, the progress bar and the exit status."""

import functools
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import click

from kernelproof.errors import InputError

if TYPE_CHECKING:
    from kernelproof.results import Report

FORMATS = {
    "json": "Write every result as JSON.",
    "html": "Write one page that works offline.",
    "markdown": "Write a Markdown report.",
    "junit": "Write JUnit XML, for CI.",
}
STDOUT = Path("-")


class Output(NamedTuple):
    """Where a command's report goes."""

    paths: dict[str, Path]  # by format
    verbose: bool = False

    def protect(self, inputs: Iterable[str | Path]) -> None:
        """Refuse to write a report over one of the command's inputs."""
        # A document's name is UTF-8, whatever the locale.
        read = {os.path.realpath(str(path).encode(errors="surrogateescape")) for path in inputs}
        for name, path in self.paths.items():
            if path != STDOUT and os.path.realpath(os.fsencode(path)) in read:
                raise InputError(f"--{name} {path} would overwrite an input")

    def finish(self, report: "Report", strict: bool = False) -> NoReturn:
        """Write and print the report, and exit with 1 if something is wrong."""
        from kernelproof.report import render, save, terminal

        screen = sys.stderr if STDOUT in self.paths.values() else sys.stdout
        if isinstance(screen, io.TextIOWrapper):
            screen.reconfigure(errors="replace")
        try:  # files first: a reader that closes the pipe must not cost them
            for name, path in self.paths.items():
                if path == STDOUT:
                    click.echo(render(report, name, strict).encode(), nl=False)
                else:
                    save(report, path, name, strict)
        finally:
            terminal.show(report, screen, verbose=self.verbose, strict=strict)
        sys.exit(1 if report.failures(strict) else 0)


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the report options to a command, which receives them as `output`."""

    @functools.wraps(command)
    def run(verbose: bool, **arguments: Any) -> None:
        paths = {name: path for name in FORMATS if (path := arguments.pop(name))}
        check_paths(paths)
        command(**arguments, output=Output(paths, verbose))

    file = click.Path(dir_okay=False, readable=False, allow_dash=True, path_type=Path)
    click.option("-v", "--verbose", is_flag=True, help="Print every result in full.")(run)
    for name, purpose in reversed(FORMATS.items()):
        click.option(f"--{name}", type=file, metavar="FILE", help=purpose)(run)
    return run


def check_paths(paths: dict[str, Path]) -> None:
    """Find out now, not after the work, that a report has nowhere to go."""
    taken: dict[str, str] = {}
    for name, path in paths.items():
        target = Path(os.path.realpath(path))
        if (other := taken.setdefault(str(target), name)) != name:
            raise InputError(f"--{other} and --{name} both name {path}")
        folder = next(parent for parent in target.parents if os.path.exists(parent))
        if path == STDOUT or (os.path.exists(path) and not (path.is_file() or path.is_dir())):
            continue
        if os.path.isdir(target):
            raise InputError(f"--{name} needs a file, and {path} is a folder")
        if not folder.is_dir():
            raise InputError(f"cannot write {path}: {folder} is not a folder")
        if not os.access(folder, os.W_OK | os.X_OK):
            raise InputError(f"cannot write {path}: no permission to write in {folder}")


@contextmanager
def progress(activity: str) -> Iterator[Callable[[int, int], None]]:
    """Give `advance(done, total)`, which moves a bar if a person is watching."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return

    from rich import progress as bars
    from rich.console import Console

    columns = bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn()
    console = Console(stderr=True)
    with bars.Progress(
        activity, *columns, console=console, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(activity, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
