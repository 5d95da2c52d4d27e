"""SVC and SVR by an interior-point method, which stops on the duality gap.

Both minimise ½‖f‖² + Σⱼ capⱼ·max(0, targetⱼ − signⱼ·f(xⱼ)): a classifier has one such hinge for
each row, and a regression two. The dual has a multiplier 0 ≤ aⱼ ≤ capⱼ for each hinge, with
f = Σⱼ signⱼ·aⱼ·k(xⱼ, ·) + b and Σⱼ signⱼ·aⱼ = 0.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kernelproof.audit.oracles.arithmetic import (
    Extended,
    Numbers,
    expansion,
    gram,
    with_enough_precision,
)
from kernelproof.audit.oracles.optimum import Optimum, OutOfReach
from kernelproof.audit.problems import Floats, Problem

_FLAT = 1e-12  # a slope of the objective this small, beside its steepest, is rounding in the caps


@dataclass(frozen=True)
class Hinges:
    """Arrays of shape (1, n) for a classifier and (2, n) for a regression."""

    signs: Numbers
    targets: Numbers
    caps: Numbers

    @classmethod
    def of(cls, problem: Problem, number: Any = np.asarray, nudge: Floats | float = 0.0) -> Self:
        """`nudge` moves each row's hinges along f, as a solver's stopping tolerance does."""
        if problem.kind == "svc":
            signs = problem.y[None, :]
            targets = number(1 + signs * nudge)
        else:
            signs = np.outer([1.0, -1.0], np.ones(problem.n))
            targets = number(signs * (problem.y + nudge)) - problem.epsilon
        return cls(number(signs), targets, number(np.abs(signs) * problem.weights) * problem.C)

    def shortfall(self, f: Numbers) -> Numbers:
        """Positive where a hinge costs something."""
        return np.asarray(self.targets - self.signs * f)

    def gap(self, a: Numbers, f: Numbers) -> float:
        """Primal less dual objective, as a sum of terms that are never negative."""
        shortfall = self.shortfall(f)
        return float(((np.where(shortfall > 0, self.caps, 0) - a) * shortfall).sum())

    def best_shifts(self, f: Numbers) -> tuple[float, float]:
        """The interval of constants c that minimise the loss of f + c."""
        corners = (self.signs * self.shortfall(f)).astype(float).ravel()
        order = np.argsort(corners)
        caps, signs = (v.astype(float).ravel()[order] for v in (self.caps, self.signs))
        falling = np.append(np.cumsum((caps * (signs > 0))[::-1])[-2::-1], 0)
        rising = np.cumsum(caps * (signs < 0))
        slopes, noise = rising - falling, _FLAT * (rising + falling)  # right of each corner
        low, high = np.argmax(slopes >= -noise), np.argmax(slopes > noise)
        return float(corners[order[low]]), float(corners[order[high]])


def solve(problem: Problem, nudge: Floats | float = 0.0, enough: float = 0.0) -> Optimum:
    def attempt(arithmetic: Extended) -> Optimum:
        hinges = Hinges.of(problem, arithmetic.numbers, nudge)
        kernel = gram(problem, problem.x, arithmetic)
        beta, b = _interior_point(hinges, kernel, arithmetic)
        low, high = hinges.best_shifts(kernel @ beta + b)
        f = expansion(problem, beta, b + (low + high) / 2, arithmetic)
        return Optimum(f, leeway=(high - low) / 2)

    return with_enough_precision(problem.replace(lam=None), attempt, enough)


def _interior_point(hinges: Hinges, kernel: Numbers, arithmetic: Extended) -> tuple[Numbers, Any]:
    """Mehrotra's predictor and corrector. `room` is cap − a; `over` and `under` are their duals."""
    signs, caps = hinges.signs, hinges.caps
    scale = float(np.abs(hinges.targets.astype(float)).max()) or 1.0
    a = room = caps / 2
    b: Any = 0
    f = kernel @ (signs * a).sum(axis=0)
    over = under = arithmetic.numbers(0 * caps + scale + np.abs(f.astype(float)).max())
    for _ in range(150):
        stiffness = over / a + under / room
        give = (1 / stiffness).sum(axis=0)
        newton = arithmetic.factor(kernel, 1 / give, border=True)
        point = (a, room, over, under)
        centre = bend_a = bend_room = 0 * a
        for corrected in (False, True):
            aim_over, aim_under = (centre - bend_a) / a, (centre - bend_room) / room
            push = hinges.shortfall(f) + aim_over - aim_under
            pull = (signs * push / stiffness).sum(axis=0)
            solution = newton(np.append(pull / give, -(signs * a).sum()))
            da = (push - signs * (pull - solution[:-1]) / give) / stiffness
            step = (da, -da, aim_over - over * (1 + da / a), aim_under - under * (1 - da / room))
            steepest = max((-d / v).astype(float).max() for v, d in zip(point, step, strict=True))
            length = min(1.0, 0.99 / max(steepest, 0.5))
            moved = [v + length * d for v, d in zip(point, step, strict=True)]
            if not corrected:
                now, then = (
                    (p[0] * p[2] + p[1] * p[3]).sum() / (2 * a.size) for p in (point, moved)
                )
                centre = centre + now * float(then / now) ** 3
                bend_a, bend_room = length * da * step[2], -length * da * step[3]
        a, room, over, under = map(arithmetic.numbers, moved)
        b = arithmetic.numbers(b + length * solution[-1])[()]
        beta = (signs * a).sum(axis=0)
        previous, f = f, arithmetic.numbers(kernel @ beta + b)
        change = np.ptp((f - previous).astype(float))  # b may wander within its interval
        if not np.isfinite(change):
            break
        small = arithmetic.goal * scale
        if change <= small and hinges.gap(a, f) <= small * float(caps.sum()):
            return beta, b
    raise OutOfReach("the interior-point method did not settle")
