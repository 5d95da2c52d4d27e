"""Numbers that are chosen as late as possible.

While an instance is being drawn, each of its numbers is an unknown, and evaluating a hypothesis
gives linear constraints on them. Where evaluation would leave linear arithmetic, as in a product of
two unknowns, some are fixed on the spot at values that keep the constraints satisfiable. Equations
are solved by elimination, and the range of an unknown is found by Fourier and Motzkin's method.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from typing import NamedTuple

from flint import arb, fmpq

from kernelproof.core import numbers
from kernelproof.core.numbers import NOUGHT, UNIT, Extended, Number
from kernelproof.search import roots
from kernelproof.search.styles import Style

Form = dict[int, fmpq]  # from unknowns to coefficients, none of them zero; CONSTANT stands for 1
CONSTANT = 0
MOST_INEQUALITIES = 150
FRACTIONS = tuple(map(fmpq, ["1/2", "1/2", "1/3", "2/3", "1/4", "3/4", "1/5", "1/10", "9/10"]))


class Infeasible(Exception):
    """The choices made so far cannot be completed."""


class Premature(Exception):
    """A choice would be needed, and choices are not allowed yet."""


class Inequality(NamedTuple):
    form: Form  # is positive, or at least zero
    strict: bool


State = tuple[dict[int, Form], list[Inequality], list[Form]]


class End(NamedTuple):
    value: fmpq
    strict: bool


class Unknown(NamedTuple):
    urgency: float  # the most urgent is fixed first, and the least is the one solved for
    whole: bool = False
    size: bool = False
    vanishing: bool = False  # zero if at all possible


def combined(a: Form, b: Form, times: fmpq = UNIT) -> Form:
    total = dict(a)
    for key, coefficient in b.items():
        if found := total.get(key, NOUGHT) + times * coefficient:
            total[key] = found
        else:
            total.pop(key, None)
    return total


def _is_constant(form: Form) -> bool:
    return len(form) == (CONSTANT in form)


class Affine(Extended):
    __slots__ = ("form", "system")

    def __init__(self, system: "System", form: Form) -> None:
        self.system, self.form = system, form

    def __add__(self, other: Number) -> Number:
        if type(other) is arb:
            return (
                self + self.system.approximation(other)
                if self.system.rough
                else self.concrete() + other
            )
        if type(other) not in (Affine, fmpq):
            return NotImplemented
        return self.system.number(combined(self.form, self.system.form(other)))

    def __mul__(self, other: Number) -> Number:
        if type(other) is arb:
            return (
                self * self.system.approximation(other)
                if self.system.rough
                else self.concrete() * other
            )
        if type(other) not in (Affine, fmpq):
            return NotImplemented
        system = self.system
        if type(other) is fmpq:
            return system.number({key: c * other for key, c in self.form.items()} if other else {})
        while True:
            a, b = system.form(self), system.form(other)
            for factor, rest in ((b, a), (a, b)):
                if _is_constant(factor):
                    return system.number(combined({}, rest, factor.get(CONSTANT, NOUGHT)))
            system.fix_one({**a, **b})

    def concrete(self) -> Number:
        while not _is_constant(form := self.system.form(self)):
            self.system.fix_one(form)
        return form.get(CONSTANT, NOUGHT)

    def sign(self) -> int:
        return self.system.choose_sign(self)

    def power(self, exponent: Number) -> Number:
        return numbers.power(self.concrete(), exponent)

    def apply(self, name: str) -> Number:
        return numbers.function(name, self.concrete())


class System:
    def __init__(self, rng: Random, style: Style) -> None:
        self.rng, self.style = rng, style
        self.may_choose = False
        self.unknowns = [Unknown(-1)]
        self.solved: dict[int, Form] = {}
        self.inequalities: list[Inequality] = []
        self.nonzero: list[Form] = []
        self.chosen: list[fmpq] = []
        self.work = 0
        self.rough = False  # whether a ball may be replaced by its centre
        self.inexact = False  # whether some number is only nearly right

    def approximation(self, ball: arb) -> fmpq:
        self.inexact = True
        return roots.rounded(ball)

    def new(self, unknown: Unknown) -> Affine:
        self.unknowns.append(unknown)
        return Affine(self, {len(self.unknowns) - 1: UNIT})

    def number(self, form: Form) -> Number:
        self.work += 2 + len(form) // 2
        return form.get(CONSTANT, NOUGHT) if _is_constant(form) else Affine(self, form)

    def form(self, value: Number) -> Form:
        """In terms of the unknowns that are still free."""
        if type(value) is Affine:
            return self._reduced(value.form)
        return {CONSTANT: value} if value else {}

    def _reduced(self, form: Form) -> Form:
        if self.solved.keys().isdisjoint(form):
            return form
        total = {key: c for key, c in form.items() if key not in self.solved}
        for key, coefficient in form.items():
            if key in self.solved:
                self.solved[key] = self._reduced(self.solved[key])
                total = combined(total, self.solved[key], coefficient)
        return total

    def state(self) -> State:
        return dict(self.solved), list(self.inequalities), list(self.nonzero)

    def restore(self, state: State) -> None:
        self.solved, self.inequalities, self.nonzero = (
            dict(state[0]),
            list(state[1]),
            list(state[2]),
        )

    @contextmanager
    def tentatively(self) -> Iterator[None]:
        """Undoes what the block did, if that raises or leaves the constraints unsatisfiable."""
        saved = self.state()
        try:
            yield
            self._ends(CONSTANT)
        except Exception:
            self.restore(saved)
            raise

    def require(self, relation: str, value: Number) -> None:
        """That `value` is related to zero by `eq`, `ne`, `gt` or `ge`."""
        form = self.form(value)
        if _is_constant(form):
            if numbers.sign(form.get(CONSTANT, NOUGHT)) not in numbers.ACCEPTED_SIGNS[relation]:
                raise Infeasible
        elif relation == "eq":
            key = min(form.keys() - {CONSTANT}, key=lambda k: (self.unknowns[k].urgency, -k))
            self.solved[key] = combined({key: UNIT}, form, -1 / form[key])
        elif relation == "ne":
            self.nonzero.append(form)
        elif relation == "gt" and self._is_whole(form):
            self.inequalities.append(Inequality(combined(form, {CONSTANT: -UNIT}), False))
        else:
            self.inequalities.append(Inequality(form, relation == "gt"))

    def _is_whole(self, form: Form) -> bool:
        return all(c.q == 1 and (not key or self.unknowns[key].whole) for key, c in form.items())

    def choose_sign(self, value: Affine) -> int:
        form = self.form(value)
        if _is_constant(form) or any(self.unknowns[key].vanishing for key in form):
            return numbers.sign(value.concrete())
        if not self.may_choose:
            raise Premature
        signs = self.rng.sample((-1, 1), 2)
        signs.insert(0 if self.rng.random() < self.style.ties else 2, 0)
        for sign in signs:
            try:
                with self.tentatively():
                    self.require("gt" if sign else "eq", value * fmpq(sign or 1))
            except Infeasible:
                continue
            return sign
        raise Infeasible

    def fix_one(self, form: Form) -> None:
        if not self.may_choose:
            raise Premature
        key = max(form, key=lambda k: (self.unknowns[k].urgency, -k))
        lo, hi = self._ends(key)
        forms = [form for form in map(self._reduced, self.nonzero) if key in form]
        banned = [-f.get(CONSTANT, NOUGHT) / f[key] for f in forms if f.keys() <= {key, CONSTANT}]
        for _ in range(8):
            value = self.pick(self.unknowns[key], lo, hi)
            if value not in banned:
                break
        self.solved[key] = self.form(value)

    def pick(self, unknown: Unknown, lo: End | None = None, hi: End | None = None) -> fmpq:
        if unknown.whole:
            return self._pick_whole(unknown, lo, hi)
        rng, style = self.rng, self.style
        self.work += 2
        candidates = rng.choices(style.values, k=4 if lo or hi else 1)
        if rng.random() < style.ties:
            ends = [end.value for end in (lo, hi) if end and not end.strict]
            candidates.insert(0, rng.choice(ends or self.chosen or candidates))
        if unknown.vanishing:
            candidates.insert(0, NOUGHT)
        value = next((value for value in candidates if _within(lo, value, hi)), None)
        if value is None:
            step = abs(candidates[-1]) or UNIT
            if lo and hi:
                value = _simple_between(lo.value, hi.value, rng.choice(FRACTIONS))
            else:
                value = lo.value.floor() + 1 + step if lo else hi.value.ceil() - 1 - step  # type: ignore[union-attr]
        self.chosen.append(value)
        return value

    def _pick_whole(self, unknown: Unknown, lo: End | None, hi: End | None) -> fmpq:
        least = None if lo is None else int(lo.value.floor() + 1 if lo.strict else lo.value.ceil())
        most = None if hi is None else int(hi.value.ceil() - 1 if hi.strict else hi.value.floor())
        reach = self.style.growth + (0 if unknown.size else 2)
        if least is None:
            least = (2 if most is None else min(most, 2)) - reach
        top = least + reach * (1 if lo else 2)
        top = (
            top
            if most is None
            else most
            if most - least < 8 and not unknown.size
            else min(most, top)
        )
        if top < least:
            raise Infeasible
        draws = [self.rng.randint(least, top) for _ in range(2 if unknown.size else 1)]
        return fmpq(max(draws))

    def _ends(self, key: int) -> tuple[End | None, End | None]:
        """The range of one unknown. For CONSTANT, only checks that there is a solution."""
        self.work += 4 + len(self.inequalities)
        rows = [Inequality(self._reduced(form), strict) for form, strict in self.inequalities]
        self.inequalities = rows = _open(rows)
        if key != CONSTANT:
            rows = _connected(rows, key)
        while others := {other for row in rows for other in row.form} - {key, CONSTANT}:
            self.work += len(rows) * (2 + len(others))
            rows = _eliminated(rows, min(others, key=lambda k: (_pairs(rows, k), k)))
        ends = [
            (End(-form.get(CONSTANT, NOUGHT) / form[key], s), form[key] > 0) for form, s in rows
        ]
        lo = max((end for end, lower in ends if lower), default=None)
        hi = min((end for end, lower in ends if not lower), key=_upper_order, default=None)
        if lo and hi and not (lo.value < hi.value or _within(lo, lo.value, hi)):
            raise Infeasible
        return lo, hi


def _upper_order(end: End) -> tuple[fmpq, bool]:
    return end.value, not end.strict


def _within(lo: End | None, value: fmpq, hi: End | None) -> bool:
    above = lo is None or value > lo.value or (value == lo.value and not lo.strict)
    return above and (hi is None or value < hi.value or (value == hi.value and not hi.strict))


def _simple_between(lo: fmpq, hi: fmpq, fraction: fmpq) -> fmpq:
    target = lo + (hi - lo) * fraction
    rounded = (
        fmpq((target * below + fmpq(1, 2)).floor(), below) for below in (1, 2, 3, 4, 5, 10, 20, 100)
    )
    return next((value for value in rounded if lo < value < hi), target)


def _open(rows: list[Inequality]) -> list[Inequality]:
    """Those that still constrain something."""
    for form, strict in rows:
        if _is_constant(form) and (form[CONSTANT] < 0 if form else strict):
            raise Infeasible
    return [row for row in rows if not _is_constant(row.form)]


def _connected(rows: list[Inequality], key: int) -> list[Inequality]:
    reached = {key}
    while True:
        found = [row for row in rows if not reached.isdisjoint(row.form)]
        wider = reached.union(*(row.form for row in found)) - {CONSTANT}
        if wider == reached:
            return found
        reached = wider


def _pairs(rows: list[Inequality], key: int) -> int:
    signs = [row.form[key] > 0 for row in rows if key in row.form]
    return sum(signs) * (len(signs) - sum(signs))


def _eliminated(rows: list[Inequality], key: int) -> list[Inequality]:
    lower = [row for row in rows if row.form.get(key, 0) > 0]
    upper = [row for row in rows if row.form.get(key, 0) < 0]
    if len(lower) * len(upper) > MOST_INEQUALITIES:
        raise Infeasible
    crossed = [
        Inequality(combined(a.form, b.form, -a.form[key] / b.form[key]), a.strict or b.strict)
        for a in lower
        for b in upper
    ]
    return [row for row in rows if key not in row.form] + _open(crossed)
