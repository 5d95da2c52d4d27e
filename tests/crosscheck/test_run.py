import json

import pytest
from click.testing import CliRunner

import kernelproof
from kernelproof import Claim, InputError, Status
from kernelproof.cli import main
from kernelproof.core.build import eq, reals
from kernelproof.crosscheck import run
from kernelproof.workers import Failure

CLAIMS = """
from kernelproof import Claim
from kernelproof.core.build import eq, reals

a, b = reals("a b")
right = Claim("mine.right", eq((a + b) ** 2, a**2 + 2 * a * b + b**2))
wrong = Claim("mine.wrong", eq((a + b) ** 2, a**2 + b**2))
"""


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_every_public_name_loads():
    assert all(getattr(kernelproof, name) for name in dir(kernelproof))


def test_a_pattern_brings_cross_checks_and_repairs():
    assert run.choose(["reinsch.f*", "erratum.distance"]) == [
        "erratum.distance",
        "erratum.distance.corrected",
        "reinsch.form",
        "reinsch.form.solver",
    ]


@pytest.mark.parametrize(
    ("pattern", "hint"), [("reinsch", "'reinsch.*'"), ("reinch.form", "'reinsch.form'")]
)
def test_a_pattern_that_matches_nothing_gets_a_hint(pattern, hint):
    outcome = command("prove", "kkt.*", pattern)
    assert outcome.exit_code == 2
    assert f"did you mean {hint}" in outcome.stderr


def test_ids_must_differ():
    (a,) = reals("a")
    with pytest.raises(InputError, match="more than one"):
        run.choose([Claim("same", eq(a, a)), Claim("same", a >= a)])


def test_a_job_with_no_answer_is_never_a_success():
    late, crashed = Failure("timeout", "late"), Failure("crash", "gone")
    assert run.lost("reinsch.form", late).status is Status.UNDECIDED
    assert run.lost("erratum.distance", crashed).status is Status.FAILED
    assert not run.lost("erratum.distance", crashed).expected
    assert run.lost("reinsch.form.solver", late).status is Status.FAILED


def test_a_faulty_data_file_is_bad_input(tmp_path):
    (tmp_path / "Heart.csv").write_text("Age\n1\n")
    outcome = command("prove", "example.heart", "--data", tmp_path)
    assert outcome.exit_code == 2
    assert "Heart.csv needs" in outcome.stderr


def test_own_claims_are_decided_stored_and_replayed(tmp_path):
    claims, report = tmp_path / "claims.py", tmp_path / "report.json"
    claims.write_text(CLAIMS)
    assert command("prove", claims, "--json", report).exit_code == 1
    stored = json.loads(report.read_text())
    right, wrong = stored["results"]
    assert (right["status"], wrong["status"]) == ("proved", "refuted")

    # Each forgery keeps a verdict, and changes or drops what supports it.
    stored["results"] += [
        right | {"id": "moved", "claim": wrong["claim"], "statement": wrong["statement"]},
        right | {"id": "dropped", "certificate": None},
        right | {"id": "reworded", "statement": wrong["statement"]},
        wrong | {"id": "blamed", "claim": right["claim"], "statement": right["statement"]},
    ]
    report.write_text(json.dumps(stored))
    outcome = command("replay", report, "--json", "-")
    assert outcome.exit_code == 1
    statuses = [result["status"] for result in json.loads(outcome.stdout)["results"]]
    assert statuses == ["passed"] * 2 + ["failed"] * 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [("{", "not a readable"), ('{"command": "audit", "results": []}', "no certificate")],
)
def test_what_cannot_be_replayed_is_bad_input(tmp_path, content, cause):
    (tmp_path / "report.json").write_text(content)
    outcome = command("replay", tmp_path / "report.json")
    assert outcome.exit_code == 2
    assert cause in outcome.stderr
