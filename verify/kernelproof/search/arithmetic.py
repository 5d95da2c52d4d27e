"""A goal and its facts as a problem in real arithmetic for z3, with an unknown for each atom.

Only normal forms are translated, so z3 never meets a division that could be by zero.
"""

from itertools import combinations
from typing import Any

import z3

from kernelproof.core.algebra import Context
from kernelproof.core.algebra.logic import instances, pushed
from kernelproof.core.algebra.polynomials import (
    Exponent,
    Monomial,
    Poly,
    as_term,
    integer_valued,
    minus,
    power_of,
    single,
)
from kernelproof.core.algebra.quotients import COMPOUND
from kernelproof.core.algebra.rules import matching
from kernelproof.core.algebra.signs import NEGATIVE, NULL, POSITIVE, SIGNS, sign
from kernelproof.core.certificates import Goal
from kernelproof.core.sorts import SCALARS
from kernelproof.core.terms import Term

RESOURCE_LIMIT = 400_000  # z3's own count of steps, so that the answer does not depend on load
MOST_ATOMS, HIGHEST_POWER = 60, 64
COST = 5_000


def follows(goal: Goal) -> bool:
    context = goal.context
    context.budget.spend(COST)
    problem = _Problem(context)
    problem.solver.add(z3.Not(problem.statement(goal.statement)))
    for clause in context.waiting:
        problem.solver.add(
            z3.Or(*(problem.statement(s) for s in (*(~g for g in clause.guards), clause.body)))
        )
    for bound in context.bounds:
        problem.solver.add(problem.signed(context.normal(as_term(bound.poly)), bound.signs))
    for rule in context.rules:
        if not rule.clause.variables and not rule.left.word:
            problem.equate(rule.left, rule.clause.body.args[1])
    atoms = frozenset(problem.atoms)
    for bound in instances(context, atoms):
        problem.solver.add(problem.signed(*bound))
    for left, right in matching(context, Monomial(frozenset((atom, 1) for atom in atoms))):
        problem.equate(left, right)
    if len(problem.atoms) > MOST_ATOMS:
        return False
    problem.relate_functions()
    return bool(problem.solver.check() == z3.unsat)


class _Problem:
    def __init__(self, context: Context) -> None:
        self.context, self.session = context, z3.Context()
        self.solver = z3.Tactic("qfnra-nlsat", self.session).solver()
        self.solver.set("rlimit", RESOURCE_LIMIT)
        self.atoms: dict[Term, Any] = {}
        self.unknowns: dict[object, Any] = {}

    def number(self, value: object) -> Any:
        return z3.RealVal(str(value), self.session)

    def statement(self, node: Term) -> Any:
        node = pushed(node)
        match node.op, node.args:
            case "and" | "or", parts:
                return (z3.And if node.op == "and" else z3.Or)(
                    *map(self.statement, parts), self.session
                )
            case "implies", (premise, conclusion):
                return z3.Implies(self.statement(premise), self.statement(conclusion))
            case op, (left, right) if op in SIGNS and left.sort in SCALARS:
                return self.signed(self.context.normal(left - right), SIGNS[op])
        return self.unknowns.setdefault(node, z3.Bool(f"b{len(self.unknowns)}", self.session))

    def signed(self, poly: Poly, signs: int) -> Any:
        value = self.poly(poly)
        strict = (value <= -1, value >= 1) if integer_valued(poly) else (value < 0, value > 0)
        options = {NEGATIVE: strict[0], NULL: value == 0, POSITIVE: strict[1]}
        return z3.Or(*(test for case, test in options.items() if case & signs), self.session)

    def equate(self, left: Monomial, right: Term) -> None:
        self.solver.add(self.poly(minus(single(left), self.context.normal(right))) == 0)

    def poly(self, poly: Poly) -> Any:
        products = (
            z3.Product(self.number(c), *(self.power(*factor) for factor in monomial.powers()))
            for monomial, c in poly.items()
        )
        return z3.Sum(self.number(0), *products)

    def power(self, atom: Term, exponent: Exponent) -> Any:
        if max(abs(exponent.numerator), exponent.denominator) > HIGHEST_POWER:
            return self.unknown((atom, "to the power", exponent))[0]
        base = self.atom(atom)
        if exponent.denominator > 1:
            root, new = self.unknown((atom, exponent.denominator))
            if new:
                self.solver.add(root >= 0, z3.Product(*[root] * exponent.denominator) == base)
            base = root
        if exponent < 0:
            inverse, new = self.unknown((atom, -exponent.denominator))
            if new:
                self.solver.add(inverse * base == 1)
            base = inverse
        return z3.Product(self.number(1), *[base] * abs(exponent.numerator))

    def unknown(self, key: object) -> tuple[Any, bool]:
        new = key not in self.unknowns
        if new:
            self.unknowns[key] = z3.Real(f"x{len(self.unknowns)}", self.session)
        return self.unknowns[key], new

    def atom(self, atom: Term) -> Any:
        if atom.op in COMPOUND:
            return self.poly(self.context.normal(atom))
        if atom not in self.atoms:
            value = self.atoms[atom] = self.unknown(atom)[0]
            own = single(power_of(atom))
            self.solver.add(self.signed(own, sign(self.context, own)))
            if atom.op == "indicator":
                holds = self.statement(atom.args[0])
                self.solver.add(z3.Implies(holds, value == 1), z3.Or(holds, value == 0))
            elif atom.op == "div":
                below = self.poly(self.context.normal(atom.args[1]))
                self.solver.add(z3.Or(value * below == 1, z3.And(below == 0, value == 0)))
            elif atom.op == "pi":
                self.solver.add(value > self.number("3.14159"), value < self.number("3.1416"))
        return self.atoms[atom]

    def relate_functions(self) -> None:
        """exp and log increase."""
        for a, b in combinations([atom for atom in self.atoms if atom.op in ("exp", "log")], 2):
            arguments = [self.context.normal(atom.args[0]) for atom in (a, b)]
            defined = all(sign(self.context, x) == POSITIVE for x in arguments)
            if a.op == b.op and (a.op == "exp" or defined):
                x, y = map(self.poly, arguments)
                f, g = self.atoms[a], self.atoms[b]
                self.solver.add((x < y) == (f < g), (x > y) == (f > g))
