"""The one run of the whole catalogue. It is a single test, so that xdist does not repeat it."""

from pathlib import Path

import kernelproof
from kernelproof import Report, Status

COMMITTED = Path(__file__).parents[2] / "reports" / "proof.json"


def verdicts(report):
    return {r.id: (r.status, r.statement, r.hypotheses) for r in report.results}


def test_everything_holds_and_the_committed_report_is_current():
    report = kernelproof.prove()
    found = {result.id: result for result in report.results}
    assert len(found) == len(report.results)
    assert [(r.id, r.reason) for r in report.failures(strict=True)] == []

    errata = [result for result in report.results if result.expected]
    assert errata
    for erratum in errata:
        assert erratum.status in (Status.REFUTED, Status.ILL_FORMED), erratum.id
        assert found[f"{erratum.id}.corrected"].status in (Status.PROVED, Status.TESTED)

    assert "gives 5 df" in found["example.ozone"].reason
    assert all(lam in found["example.ozone"].reason for lam in ("74940.17498", "2143.179061"))
    assert '<code class="latex">' not in kernelproof.render(report, "html"), "not typeset"
    assert verdicts(Report.load(COMMITTED)) == verdicts(report), "stale: run `make report`"
    assert not kernelproof.replay(COMMITTED).failures()
