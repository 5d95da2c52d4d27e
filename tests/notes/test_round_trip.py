"""A random term, printed by the core and read back as notes, keeps its value."""

import pytest
from benchmarks.random_terms import terms
from hypothesis import given, settings

from kernelproof.core import build
from kernelproof.core.claims import Claim
from kernelproof.core.latex import latex
from kernelproof.notes import check_text, checking
from kernelproof.notes.formulas import parse_formula
from kernelproof.notes.syntax import Kind
from kernelproof.results import Result, Status
from kernelproof.search.refute import Search

DECLARATIONS = r"""Let $x, y, z, t \in \mathbb{R}$, $A, B \in \mathbb{R}^{n \times n}$,
$X \in \mathbb{R}^{n \times p}$, $u, v \in \mathbb{R}^n$ and $w \in \mathbb{R}^p$."""


class Recorder:
    """Stands in for the engine, and keeps the first claim that it is asked to decide."""

    claim = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def decide(self, claim, *_, **__):
        self.claim = self.claim or claim
        return Result("", Status.PROVED)


def read_back(term):
    recorder = Recorder()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checking, "Oracle", lambda *_: recorder)
        check_text(rf"{DECLARATIONS} Then $$2 \left({latex(term)}\right) = {latex(2 * term)}$$")
    return recorder.claim and recorder.claim.statement.args[0]


@settings(max_examples=4 * settings().max_examples)
@given(terms())
def test_every_printed_term_is_parsed(term):
    (statement,) = parse_formula(latex(term)).statements
    assert all(node.kind is not Kind.UNREAD for node in statement.tree.walk()), latex(term)


@given(terms(topics=("algebra", "functions", "pieces", "matrices")))
def test_a_printed_term_reads_back_with_the_same_value(term):
    read = read_back(term)
    assert read is not None, latex(term)
    assert Search(Claim("", build.eq(read, 2 * term))).run(8) is None, latex(term)
