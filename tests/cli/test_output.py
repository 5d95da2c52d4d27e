"""What all commands share, through a command that only reports the statuses it is given."""

import json
import os
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from kernelproof import cli
from kernelproof.cli.output import output_options
from kernelproof.errors import InputError
from kernelproof.results import Report, Result, Status


@pytest.fixture
def run(tmp_path, monkeypatch):
    @click.command()
    @click.argument("words", nargs=-1)
    @output_options
    def command(words, output):
        click.echo("working", err=True)
        output.protect(["notes.md"])
        if "interrupt" in words:
            raise KeyboardInterrupt
        if "unreadable" in words:
            raise InputError("cannot read \x1b[2J.md")
        results = tuple(Result(word, Status(word)) for word in words)
        output.finish(Report(command="check", results=results))

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setattr(cli.Commands, "get_command", lambda *_: command)
    return lambda *arguments: CliRunner().invoke(cli.main, ["check", *arguments])


@pytest.mark.parametrize(
    ("word", "status"),
    [("proved", 0), ("undecided", 0), ("refuted", 1), ("unreadable", 2), ("interrupt", 130)],
)
def test_exit_status_with_no_traceback_and_no_colour_in_a_pipe(run, word, status):
    outcome = run(word)
    assert outcome.exit_code == status
    assert isinstance(outcome.exception, SystemExit | None)
    assert "\x1b" not in outcome.output


def test_every_format_is_written_and_its_folder_made(run, tmp_path):
    run("refuted", "--json=a/r.1", "--html=a/r.2", "--markdown=a/r.3", "--junit=a/r.4")
    starts = [path.read_text()[:2] for path in sorted((tmp_path / "a").iterdir())]
    assert starts == ['{"', "<!", "# ", "<?"]


def test_a_report_on_standard_output_has_it_to_itself(run):
    outcome = run("proved", "--json", "-")
    assert json.loads(outcome.stdout)["results"] == [{"id": "proved", "status": "proved"}]
    assert "Nothing is wrong." in outcome.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--json", "."], "directory"),
        (["--json", ""], "is a folder"),
        (["--json", "notes.md/r.json"], "is not a folder"),
        (["--json", "r", "--html", "./r"], "both name"),
    ],
)
def test_a_bad_path_is_refused_before_the_work(run, tmp_path, arguments, cause):
    (tmp_path / "notes.md").touch()
    outcome = run("proved", *arguments)
    assert outcome.exit_code == 2
    assert cause in outcome.stderr
    assert "working" not in outcome.stderr


def test_an_input_is_never_overwritten(run, tmp_path):
    (tmp_path / "notes.md").write_text("mine")
    assert run("proved", "--markdown", "./notes.md").exit_code == 2
    assert (tmp_path / "notes.md").read_text() == "mine"


def test_a_failed_write_keeps_the_old_report_and_still_prints_the_new(run, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "r.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    outcome = run("refuted", "--json", "r.json")
    assert outcome.exit_code == 2
    assert "No space left" in outcome.stderr
    assert "Found 1 wrong step." in outcome.stdout
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_help_lists_the_commands_without_importing_the_mathematics():
    command = [sys.executable, "-X", "importtime", "-m", "kernelproof", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(f"\n  {name} " in done.stdout for name in cli.COMMANDS)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert not imported & {"numpy", "sympy", "flint", "jinja2", "rich", "lark"}
