"""Score `kernelproof check` on a folder of labelled pairs of notes, one right and one wrong.

    python benchmarks/check_derivations.py [FOLDER] [PATTERN]

`labels.json` lists each case with the lines of its steps and the lines that are wrong.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

from kernelproof.notes import check
from kernelproof.results import WRONG, Status

DEFAULT = Path(__file__).parents[1] / "tests" / "data" / "derivations"


def score(folder: Path, pattern: str = "") -> Counter[str]:
    """Print each miss, and count the outcomes."""
    cases = [x for x in json.loads((folder / "labels.json").read_text()) if pattern in x["case"]]
    paths = [path for case in cases for path in sorted(folder.glob(f"{case['case']}.*.*"))]
    by_file = defaultdict(list)
    for result in check(paths).results:
        by_file[Path(result.file).stem].append(result)
    tally: Counter[str] = Counter()

    def note(outcome: str, where: str, detail: object) -> None:
        tally[outcome] += 1
        print(f"{outcome:12} {where}: {detail}")

    for case in cases:
        name, wrong_lines = case["case"], case["wrong_lines"]
        right, wrong = by_file[f"{name}.right"], by_file[f"{name}.wrong"]
        for line in case["step_lines"]:
            here = [x for x in right if x.line == line and x.status is not Status.GIVEN]
            tally["steps"] += 1
            if here and all(x.status is Status.PROVED for x in here):
                tally["proved"] += 1
            else:
                found = [f"{x.status} ({x.reason})" for x in right if x.line == line]
                note("not proved", f"{name}.right:{line}", "; ".join(found))
        for result in (*right, *(x for x in wrong if x.line not in wrong_lines)):
            if result.status in WRONG:
                note("false alarm", result.id, result.statement)
        tally["errors"] += 1
        here = [x for x in wrong if x.line in wrong_lines]
        if any(x.status in WRONG for x in here):
            tally["found"] += 1
        else:
            passed = here and all(x.status is Status.PROVED for x in here)
            found = [f"{x.status} ({x.reason})" for x in here]
            note("false proof" if passed else "missed", f"{name}.wrong", "; ".join(found))
    return tally


if __name__ == "__main__":
    total = score(Path(sys.argv[1]) if sys.argv[1:] else DEFAULT, *sys.argv[2:3])
    print(
        f"found {total['found']} of {total['errors']} errors, "
        f"proved {total['proved']} of {total['steps']} right steps, "
        f"{total['false alarm']} false alarms, {total['false proof']} false proofs"
    )
