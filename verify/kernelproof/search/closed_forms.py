"""What SymPy makes of an integral, a series or a limit."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from typing import Any

import sympy

from kernelproof.core.algebra import Context, truth
from kernelproof.core.claims import conditions
from kernelproof.core.terms import Term, ordered, substitute, subterms
from kernelproof.search.symbolic import Bridge, Untranslatable

COST = 10_000
MOST_CALLS = 3_000_000  # a second or two
UNFINISHED = ("integral", "sum", "product", "limit", "infinity")
FAILURES = (
    *(Untranslatable, sympy.PolynomialError),
    *(ArithmeticError, NotImplementedError, TypeError, ValueError),
)
Question = Callable[[Bridge, Term], Any]


def closed_form(context: Context, node: Term, constants: Mapping[Term, Term]) -> Term | None:
    """`constants` gives the meaning of symbols in `node` of which the facts say nothing."""
    if node.free and any(part.op == "limit" for part in subterms(node)):
        return None  # SymPy's limit is for generic parameters, and it does not name the others
    value = _asked(context, node, _evaluated)
    if value is None:
        return None
    value = substitute(value, constants)
    # A formula that is not defined wherever the facts allow was derived for the generic case only.
    return value if all(truth(context, c) for c in conditions(value)) else None


def antiderivative(context: Context, area: Term) -> Term | None:
    """A guess, for the core to check."""
    return _asked(context, area, _integrated)


def _evaluated(bridge: Bridge, node: Term) -> Any:
    return bridge.to_sympy(node).doit()


def _integrated(bridge: Bridge, area: Term) -> Any:
    x, body, _, _ = area.args
    return sympy.integrate(bridge.to_sympy(body), bridge.to_sympy(x), conds="none")


def _asked(context: Context, node: Term, question: Question) -> Term | None:
    context.budget.spend(COST)
    scalars = [symbol for symbol in ordered(node.free) if not (symbol > 0).fault]
    signs = (fact for s in scalars for fact in (s > 0, s >= 0, s < 0) if truth(context, fact))
    bridge, found = _reply(question, node, tuple(signs))
    try:
        answer = None if found is None else bridge.from_sympy(_decided(context, bridge, found))
    except FAILURES:
        return None
    if answer is None or answer.fault or any(t.op in UNFINISHED for t in subterms(answer)):
        return None
    return answer


@lru_cache(maxsize=256)
def _reply(question: Question, node: Term, signs: tuple[Term, ...]) -> tuple[Bridge, Any]:
    bridge = Bridge(signs)
    try:
        with _counted():
            return bridge, question(bridge, node)
    except (_TooLong, *FAILURES):
        return bridge, None


class _TooLong(BaseException):
    """Not an `Exception`, which SymPy would catch."""


@contextmanager
def _counted() -> Iterator[None]:
    """SymPy has no budget of steps, and may take minutes to give up. So its calls are counted."""
    calls, previous = count(), sys.gettrace()

    def on_call(*_: object) -> None:
        if next(calls) > MOST_CALLS:
            raise _TooLong

    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(previous)


def _decided(context: Context, bridge: Bridge, answer: Any) -> Any:
    """SymPy answers by cases, such as |q| < 1, that the facts may settle."""

    def branch(*pairs: Any) -> Any:
        for value, condition in pairs:
            holds = condition is sympy.true or truth(context, bridge.from_sympy(condition))
            if holds is not False:
                return value if holds else sympy.Piecewise(*pairs)
        return sympy.Piecewise(*pairs)

    return answer.replace(sympy.Piecewise, branch)
