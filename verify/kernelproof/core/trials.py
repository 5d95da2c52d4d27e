"""What one instance says about a claim. This is the whole check of a counterexample."""

from collections.abc import Iterator
from enum import Enum, auto

from flint import ctx

from kernelproof.core.claims import Claim
from kernelproof.core.instances import Formula, Instance, solutions
from kernelproof.core.numbers import NoValue, Truth, Undefined
from kernelproof.core.scope import PRECISION, Exhausted, Scope, Settings
from kernelproof.core.terms import Term, fresh, ordered, rebuild, substitute, subterms
from kernelproof.errors import InputError

CONFIRMING_STEPS = 3_000_000


class Outcome(Enum):
    HOLDS = auto()
    FAILS = auto()  # every hypothesis is certainly true, and the statement certainly false
    SUSPECT = auto()  # the statement is false, but some hypothesis is only likely
    UNKNOWN = auto()  # the hypotheses hold, but the statement could not be evaluated
    UNDEFINED = auto()  # the hypotheses hold, but the statement means nothing
    UNMET = auto()


def conjuncts(statement: Term) -> Iterator[Term]:
    """The parts of a conjunction, each under the quantifiers that were around the whole."""
    match statement.op, statement.args:
        case "and", parts:
            for part in parts:
                yield from conjuncts(part)
        case "named", (body, *_):
            yield from conjuncts(body)
        case (("forall" | "every"), (variable, body, *bounds)):
            for part in conjuncts(body):
                yield rebuild(statement.op, (variable, part, *bounds), None)
        case _:
            yield statement


class Trial:
    """A well-formed claim, ready to be tried on many instances."""

    def __init__(self, claim: Claim) -> None:
        self.hypotheses = [part for given in claim.hypotheses for part in conjuncts(given)]
        self.conditions = claim.side_conditions
        # Evaluating the statement finds out whether the others hold.
        self.unseen = [
            c for c in self.conditions if any(t.op in ("ge", "every") for t in subterms(c))
        ]
        self.solutions = {given: list(solutions(given)) for given in self.hypotheses}
        free = claim.statement.free.union(*(given.free for given in claim.hypotheses))
        self.statement = claim.statement
        while self.statement.op == "every":  # an instance then names the value that fails
            variable, body = self.statement.args
            new = fresh(variable, free)
            self.statement, free = substitute(body, {variable: new}), free | new.free
        self.symbols = ordered(free)

    def outcome(self, settings: Settings, precision: int = PRECISION) -> Outcome:
        scope = Scope(settings)
        with ctx.workprec(precision):
            try:
                for name in self.symbols:
                    scope.value(name)
                met = self._hypotheses_met(scope)
            except (NoValue, InputError, Exhausted):
                return Outcome.UNMET
            if met < Truth.LIKELY:
                return Outcome.UNMET
            try:
                verdict = scope.value(self.statement)
                conditions = self.conditions if verdict is Truth.FALSE else self.unseen
                defined = min(map(scope.value, conditions), default=Truth.TRUE)
            except (Undefined, InputError):
                return Outcome.UNDEFINED
            except (NoValue, Exhausted):
                return Outcome.UNKNOWN
        if defined < Truth.LIKELY:
            return Outcome.UNKNOWN if defined is Truth.UNKNOWN else Outcome.UNDEFINED
        if verdict is Truth.FALSE:
            return Outcome.FAILS if met is Truth.TRUE else Outcome.SUSPECT
        return Outcome.HOLDS if verdict >= Truth.LIKELY else Outcome.UNKNOWN

    def careful_outcome(self, instance: Instance) -> Outcome:
        """With more digits and more care than a search can afford."""
        return self.outcome(Settings(instance, CONFIRMING_STEPS, care=1), 2 * PRECISION)

    def refutes(self, instance: Instance) -> bool:
        return self.careful_outcome(instance) is Outcome.FAILS

    def _hypotheses_met(self, scope: Scope) -> Truth:
        met = Truth.TRUE
        for given in self.hypotheses:
            verdict = scope.value(given)
            if verdict < Truth.LIKELY:
                return Truth(verdict)
            if verdict is Truth.LIKELY and not self._is_solved(given, scope.settings.instance):
                met = Truth.LIKELY
        return met

    def _is_solved(self, equation: Term, instance: Instance) -> bool:
        return any(
            isinstance(instance.get(name), Formula) and instance[name] == formula
            for name, formula in self.solutions[equation]
        )
