from collections import Counter

import pytest
from benchmarks import fuzzing, mutation
from benchmarks.random_terms import A, B, a, i, n, x, y

from kernelproof.core import build as b
from kernelproof.search.mutate import Kind, edits
from kernelproof.theory import catalogue


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        (x + y, x - y, Kind.SIGN),
        (x - y, x + y, Kind.SIGN),
        (3 * x, 4 * x, Kind.NUMBER),
        (x**2, x**3, Kind.EXPONENT),
        (A * B, A * B.T, Kind.TRANSPOSE),
        (A.inv * B, A * B, Kind.INVERSE),
        (A * B, B * A, Kind.ORDER),
        (a[i], a[i + 1], Kind.INDEX),
        (b.total(i, 1, n, a[i]), b.total(i, 1, n - 1, a[i]), Kind.BOUND),
        (x < y, x <= y, Kind.RELATION),
    ],
    ids=str,
)
def test_each_kind_of_edit(before, after, kind):
    assert {edit.result: edit.kind for edit in edits(before)}[after] is kind


def test_a_definition_is_edited_only_on_request():
    defined = b.named("m", x + y) > 0
    assert all(edit.old is not (x + y) for edit in edits(defined))
    assert ((x - y) > 0) in [edit.result for edit in edits(defined, inside_names=True)]


def test_a_slice_of_the_mutation_run():
    claims = [catalogue.claim(name) for name in list(catalogue.entries())[::4]]
    mutants = mutation.mutants([claim for claim in claims if not claim.erratum], 30, seed=0)
    tally = Counter(mutation.examine(mutant, effort=3000, instances=40) for mutant in mutants)
    assert not tally["unsound"]
    assert tally["refuted"] >= max(15, 19 * tally["missed"])


def test_a_slice_of_the_fuzzing_run():
    claims = [claim for seed in range(2) for claim in fuzzing.nearly_true_claims(seed)]
    tally = Counter(map(fuzzing.examine, claims))
    assert not tally["unsound"]
    assert min(tally["proved"], tally["refuted"]) >= 5
