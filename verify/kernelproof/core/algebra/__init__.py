"""Normal forms under a set of facts: the calculation that every certificate is checked by.

A term becomes a polynomial in atoms (symbols, sums, logarithms, ...) and in words of matrix
letters. Equations among the facts become rewrite rules, and inequalities answer questions of sign.
Every step is an equality, so two terms with one normal form are equal. The converse may fail.

Operators are total here: 1/0 = 0, and a singular matrix has the inverse 0. A law with a condition,
such as x/x = 1, is used only where the facts imply it, so a certificate may mention any term.
Integrals, series and derivatives in the claim are taken to exist.
"""

# Importing a module registers the normal forms of its operators.
from kernelproof.core.algebra import (  # noqa: F401
    derivatives,
    integrals,
    matrices,
    piecewise,
    products,
    rules,
    scalars,
    special,
)
from kernelproof.core.algebra.context import SIMPLIFIERS, Budget, Context, Exhausted
from kernelproof.core.algebra.facts import assume
from kernelproof.core.algebra.logic import truth

__all__ = ["Budget", "Context", "Exhausted", "assume", "truth"]

SIMPLIFIERS += [
    piecewise.simplify_indicators,
    scalars.simplify_powers,
    rules.simplify_scalars,
    matrices.simplify_word,
]
