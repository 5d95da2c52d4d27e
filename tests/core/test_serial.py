import json

import pytest
from benchmarks.random_terms import A, a, f, i, n, statements, t, x, y
from flint import fmpq, fmpq_mat
from hypothesis import given

from kernelproof.core import build as b
from kernelproof.core import serial
from kernelproof.core.certificates import Proof
from kernelproof.core.claims import Claim
from kernelproof.core.instances import Formula, Table
from kernelproof.errors import InputError


def through_json(data):
    return json.loads(json.dumps(data))


@given(statements(3), statements())
def test_claims_come_back_identical(statement, hypothesis):
    claim = Claim("c", statement, (hypothesis,), (b.named("P", statement),))
    assert serial.load_claim(through_json(serial.dump_claim(claim)), "c") == claim


def test_shared_parts_are_stored_once():
    tower, proof = x, Proof("evident")
    for _ in range(15):
        tower, proof = tower * tower, Proof("cases", (x > 0,), (proof, proof))
    assert len(json.dumps(serial.dump_claim(Claim("", tower >= 0)))) < 600
    stored = through_json(serial.dump_proof(proof))
    assert len(stored["content"]) == 16
    assert serial.load_proof(stored) == proof


def test_instances_come_back_equal():
    instance = {n: fmpq(1), A: fmpq_mat([[fmpq(-2, 3)]]), y: Formula(b.exp(x)), x: fmpq(7)}
    instance |= {a: Formula(x * i, (i,)), f: Table({(): fmpq(1), (0, 0): fmpq(2)}, 2)}
    assert serial.load_instance(through_json(serial.dump_instance(instance))) == instance


def test_the_first_format_still_opens():
    rows = [["symbol", "x", "real"], "-1/2", ["pow", [0, 1]], ["named", [2], "r"], ["gt", [3, 1]]]
    claim = serial.load_claim({"version": 1, "terms": rows, "content": [4, [], []]})
    assert claim.statement is (b.named("r", x ** b.rational(-1, 2)) > b.rational(-1, 2))


@pytest.mark.parametrize(
    "rows",
    [
        ["1/0"],
        ["1e999999999"],
        [["add", [0]]],
        ["1", ["add", [-1]]],
        ["1", ["blocks", [0], "2"]],
        ["1", ["sum", []]],
        [["symbol", "x", "complex"]],
        ["1/2", ["symbol", "A", ["matrix", 0, 0]]],
        ["1", *(["mul", [k, k]] for k in range(80))],
        [None],
    ],
)
def test_damaged_terms_are_refused(rows):
    with pytest.raises(InputError, match="cannot be read"):
        serial.load_claim({"version": 1, "terms": rows, "content": [len(rows) - 1, [], []]})


@pytest.mark.parametrize("data", [None, {"version": 2, "terms": [], "content": []}])
def test_other_data_is_refused(data):
    with pytest.raises(InputError):
        serial.load_proof(data)


@pytest.mark.parametrize("instance", [{f: fmpq(1)}, {x: Table()}, {n: Formula(t)}])
def test_a_value_of_the_wrong_sort_is_refused(instance):
    with pytest.raises(InputError):
        serial.load_instance(serial.dump_instance(instance))
