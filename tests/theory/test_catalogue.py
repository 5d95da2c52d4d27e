import subprocess
import sys

import pytest

from kernelproof.errors import InputError
from kernelproof.theory import catalogue

HEADER = "from kernelproof import Claim\nfrom kernelproof.core.build import *\n(x,) = reals('x')\n"


def load(tmp_path, text, name="mine.py"):
    (tmp_path / name).write_text(HEADER + text, "utf-8")
    return [claim.id for claim in catalogue.load(tmp_path / name)]


def test_listing_the_claims_and_building_a_plain_one_need_no_sympy():
    code = (
        "import sys; from kernelproof.theory import catalogue;"
        "catalogue.entries(); catalogue.claim('reinsch.svd'); sys.exit('sympy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_no_two_claims_share_an_id():
    listed = [entry.id for module in catalogue._MODULES for entry in module.page.entries]
    assert listed == list(catalogue.entries())


def test_each_erratum_has_a_repair():
    entries = catalogue.entries()
    wrong = {f"{name}.corrected" for name, entry in entries.items() if entry.erratum}
    assert wrong == {name for name in entries if name.endswith(".corrected")}
    assert len(wrong) == 17


def test_sources_are_spelled_out():
    assert catalogue.cite("A468, B611, B631–636") == (
        "Basis Expansion, line 468; Support Vector Machines, lines 611, 631–636"
    )


def test_an_unknown_id_is_named():
    with pytest.raises(InputError, match="nothing"):
        catalogue.claim("nothing")


def test_a_file_gives_each_of_its_claims_once_and_in_order(tmp_path):
    text = (
        "b = Claim('b', x <= x)\n"
        "more = [b, Claim('a', x <= x), [Claim('deep', x <= x)]]\n"
        "keyed = {1: Claim('c', x <= x)}\n"
    )
    assert load(tmp_path, text) == ["b", "a", "deep", "c"]


def test_a_file_may_import_its_neighbours(tmp_path):
    (tmp_path / "neighbour_of_claims.py").write_text("NAME = 'shared'")
    before = list(sys.path)
    text = "from neighbour_of_claims import NAME\nc = Claim(NAME, x <= x)"
    assert load(tmp_path, text) == ["shared"]
    assert sys.path == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no claims"),
        ("c = Claim('a', x < 0.5)", r"line 4: TypeError: 0\.5 is not exact"),
        ("c = Claim('a', 0 < x < 1)", "line 4: TypeError: a term has no truth value"),
        ("c = (", "SyntaxError.*line 4"),
        ("raise SystemExit(0)", "SystemExit"),
        ("c = Claim('a', x <= x), Claim('a', x >= x)", "2 claims with the id 'a'"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.py"):
        catalogue.load(tmp_path / "absent.py")
