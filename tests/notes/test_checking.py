"""`check` as users call it: files, context, the command, and the labelled notes."""

import json
import subprocess
import sys

import pytest
from benchmarks.check_derivations import score
from click.testing import CliRunner

from kernelproof.cli import main
from kernelproof.errors import InputError
from kernelproof.notes import check, check_text, roles
from kernelproof.results import OPEN, Status


def test_each_step_has_the_line_of_its_sign_and_a_checked_repair():
    text = "Expanding,\n$$\\begin{aligned}\n(a+b)^2\n&= (a+b)(a+b) \\\\\n&= a^2 - 2ab + b^2\n"
    right, wrong = check_text(text + "\\end{aligned}$$").results
    assert (right.line, right.status) == (4, Status.PROVED)
    assert (wrong.line, wrong.status) == (5, Status.REFUTED)
    assert wrong.counterexample.values
    assert wrong.repair.status is Status.PROVED


def test_a_repeated_slide_is_reported_once():
    slide = "Squares\n\nSo $$(x+1)^2 = x^2 + 3x + 1.$$\n\n"
    (result,) = check_text(slide * 3).results
    assert (result.status, result.line, result.repeats) == (Status.REFUTED, 3, (7, 11))


def test_context_is_assumed_shown_and_not_reported(tmp_path):
    (tmp_path / "notes.md").write_text(r"Then $$x^T K y = y^T K x.$$")
    (tmp_path / "symbols.md").write_text(r"Let $K \in \mathbb{R}^{n \times n}$ be symmetric.")
    (without,) = check(tmp_path / "notes.md").results
    (result,) = check(tmp_path / "notes.md", context=[tmp_path / "symbols.md"]).results
    assert (without.status, result.status) == (Status.UNDECIDED, Status.PROVED)
    assert "it holds if" in without.reason
    assert result.hypotheses == (r"K^\top = K",)


def test_a_theorem_is_not_proved_from_itself():
    notes = "Theorem. We have $$q = a^3.$$\n\nProof. After some work, we get $$q = a^3.$$"
    assert Status.PROVED not in check_text(notes).counts()


def test_a_damaged_formula_or_a_fault_of_ours_costs_one_step(monkeypatch):
    declare = roles.declarations.declare

    def failing(memory, step, tree):
        return 1 / 0 if step.line == 2 else declare(memory, step, tree)

    monkeypatch.setattr(roles.declarations, "declare", failing)
    report = check_text("So $$a = \\frac{1}{$$\nand $$b + b = 2b$$\nand $$c c = c^2.$$")
    assert [x.status for x in report.results] == [Status.UNREAD, Status.UNREAD, Status.PROVED]


def test_definitions_that_unfold_without_end_are_left_alone():
    doubling = "".join(
        f"Let $$a_{{{k + 101}}} = a_{{{k + 100}}} a_{{{k + 100}}}.$$\n" for k in range(40)
    )
    last = check_text(doubling + "Then $$a_{140} + 1 = 2 a_{100}.$$").results[-1]
    assert last.status in OPEN


def test_files_without_mathematics_say_so_and_missing_files_are_errors(tmp_path):
    (tmp_path / "prose.md").write_text("Only words.")
    assert "has no mathematics" in check(tmp_path / "prose.md").remarks[0]
    with pytest.raises(InputError, match=r"absent\.md"):
        check(tmp_path / "absent.md")


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["(a+b)^2 = a^2 + 2ab + b^2"], 0),
        (["x = (x + y) + y"], 1),
        ([r"\pi \approx 3"], 0),
        (["absent.md"], 2),
        ([r"x = \unknown{y}"], 0),
        (["--strict", r"x = \unknown{y}"], 1),
    ],
)
def test_exit_status(arguments, code):
    assert CliRunner().invoke(main, ["check", *arguments]).exit_code == code


def test_heavy_libraries_stay_out(data, tmp_path):
    note, out = data / "derivations" / "005-variance-ratio.wrong.md", tmp_path / "out.json"
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "kernelproof",
        "check",
        note,
        "--json",
        out,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert not {"numba", "sklearn", "sympy", "z3"} & set(done.stderr.split())
    assert {"status": "refuted", "line": 7}.items() <= json.loads(out.read_text())["results"][
        -1
    ].items()


def test_the_labelled_derivations(data):
    total = score(data / "derivations")
    assert total["found"] >= 38
    assert total["proved"] >= 0.85 * total["steps"]
    assert total["false alarm"] == total["false proof"] == 0


@pytest.mark.parametrize(
    ("name", "errors", "least"),
    [
        ("basis-expansion", {502, 831, 853}, 3),
        ("support-vector-machines", {54, 62, 114, 535, 537}, 4),
    ],
)
def test_the_lectures(shared, name, errors, least):
    report = check(shared / "notes" / f"{name}.md")
    blamed = {result.line for result in report.failures()}
    assert blamed <= errors
    assert len(blamed) >= least
    assert report.counts().get(Status.UNREAD, 0) <= 0.1 * len(report.results)


def test_a_logarithm_of_unclear_reach_is_not_blamed():
    (result,) = check(texts=[r"$$e^{-t} \ln t e^{t} = \ln t$$"]).results
    assert result.status == "unread"
