"""Solve the dual in floating point, one working set at a time.

Each round optimises a few hundred coefficients and updates f on the rows still in play; rows far
from violating drop out. Rounds run in single precision while that makes progress. Whenever the
rows in play are settled, f is brought up to date in double precision, which alone is trusted:
it either certifies the answer or starts the next descent, so single precision only ever has to
find a correction. When cheap steps stall, rounds go on in double precision with Newton steps.

The course of a fit depends on estimated costs, never on a clock, so fits are repeatable.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..validation import Floats, Indices
from .dual import EXACT, ROUNDING, Certificate, Dual
from .gram import Gram
from .working_set import WorkingSet, choose

Mask = NDArray[np.bool_]

_SIZE = 1024  # Rows in a working set, at most, until few are left in play.
_WHOLE = 400  # Up to this many rows, one working set in double precision is quickest.
_ROUGH = 1e-2  # The violation at which f is first recomputed, and dropped rows may return.
_FEW = 100  # So few rows in play are settled fully, which costs less than another descent.
_DESCENTS = 60


class Decomposition:
    """`exact` asks for f itself to many digits, beyond what a gap of `tol` implies."""

    def __init__(self, gram: Gram, dual: Dual, tol: float, exact: bool) -> None:
        self.gram, self.dual, self.tol, self.exact = gram, dual, tol, exact
        n = len(dual.y)
        self.everyone = np.arange(n)
        self.beta, self.f = np.zeros(n), np.zeros(n)
        self.trusted_beta, self.trusted_f, self.change = np.zeros((3, n))
        self.inset = 0.0  # How far inside the margin or the tube the steps aim.
        self.gap = math.inf  # At the last check.
        self.single = n > _WHOLE and 1e-12 < gram.largest < 1e12
        self.spent = 0.0  # Rough nanoseconds.
        self.setbacks = 0  # Rounds whose Newton steps did not end.
        self.out_of_budget = False
        self.crowded = False  # Whether to take all rows in play as one working set.

    def restart(self, beta: Floats, nearly_optimal: bool) -> None:
        self.beta, self.setbacks, self.out_of_budget = beta, 0, False
        self.single &= not nearly_optimal
        self._refresh(afresh=True)

    def solve(self, budget: float = math.inf) -> Certificate | None:
        """The certificate of `self.beta`, or None if the digits or the `budget` ran out."""
        dual, everyone = self.dual, self.everyone
        target = _ROUGH if self.single else EXACT if self.exact else self.tol
        for _ in range(_DESCENTS):
            self._descend(target, budget)
            if self.out_of_budget:
                return None
            doubts = self._refresh()
            errors = self._errors()
            top, bottom = dual.extremes(dual.slopes(self.beta, self.f, everyone, self.epsilon))
            violation, noise = top - bottom, 4 * errors.max()
            certificate = dual.certify(self.beta, self.f, errors + doubts, (top + bottom) / 2)
            settled = violation <= 8 * noise
            if certificate.gap <= 4 * self.tol or settled:  # Worth a sort.
                certificate = dual.certify(self.beta, self.f, errors + doubts)
            self.gap = certificate.gap
            enough, most_noise = self._accuracy(certificate)
            accurate = noise <= most_noise and (settled or violation <= 2 * enough)
            if accurate and certificate.gap <= self.tol:
                return certificate
            self._update(doubts.nonzero()[0])
            if noise > 1e-2 or (noise > most_noise and settled):
                return None

            inset, wanted = self._next_aim(certificate, violation, noise, enough)
            same_aim = self.inset / 2 <= inset <= 2 * self.inset
            if settled and target <= 2 * noise and same_aim:
                return self._certify_interpolation(errors) if accurate else None
            self.inset, target = inset, max(min(wanted, enough), noise)
        return None

    @property
    def epsilon(self) -> float:
        return self.dual.epsilon - self.inset

    def _next_aim(
        self, certificate: Certificate, violation: float, noise: float, enough: float
    ) -> tuple[float, float]:
        """How far inside the margin the next descent aims, and the violation that it may leave."""
        dual, total = self.dual, np.abs(self.beta).sum()
        if certificate.gap <= self.tol:
            return self.inset, violation / 2
        if not (total and self._is_nearly_hard()):
            # The gap is about proportional to the violation.
            return 0.0, violation * min(0.5, 0.4 * self.tol / certificate.gap)
        # Just inside the margin, C does not multiply what error remains. The primal may still be
        # far too high, so the dual says how much of it that may cost.
        value = np.einsum("i,i->", self.beta, dual.y - self.f / 2) - dual.epsilon * total
        wanted = 0.1 * self.tol * max(value, 0.0) / total
        inset = 4 * max(min(wanted, enough), noise)
        inset = min(inset, dual.epsilon) if dual.is_two_sided else inset
        return inset, min(wanted, violation / 2) if inset == self.inset else wanted

    def _accuracy(self, certificate: Certificate) -> tuple[float, float]:
        """A violation that is small enough for f, and the most rounding error that f may have."""
        if not self.exact:
            return math.inf, 1e-5
        size = min(1.0, np.abs(self.f + certificate.intercept).max()) / self.gram.leverage
        # Ask for spare digits while more of them come cheaply.
        return EXACT * size, size * min(1e-6, max(3e-10, 1e-15 * len(self.f) ** 3))

    def _is_nearly_hard(self) -> bool:
        free = self.dual.is_free(self.beta, self.everyone)
        room = (self.dual.hi - self.dual.lo)[free].sum()
        return bool(room > 100 * np.abs(self.beta).sum() or not free.any())

    def _certify_interpolation(self, errors: Floats) -> Certificate | None:
        """With no tube to aim into, a huge C magnifies the mere rounding of exact interpolation.

        A small problem gets more digits. A large one is certified for a tube as wide as the
        rounding error of f.
        """
        width = 40 * errors.max()
        if len(errors) <= 100 or not self.dual.is_two_sided or self.dual.epsilon > width:
            return None
        certificate = replace(self.dual, epsilon=width).certify(self.beta, self.f, errors)
        return certificate if certificate.gap <= self.tol else None

    def _errors(self) -> Floats:
        """The rounding error of f, row by row: that of the terms, and of adding them up."""
        sizes = np.abs(self.beta) * self.gram.roots
        total = math.sqrt(np.einsum("i,i->", sizes, sizes)) + float(sizes.sum()) / 32
        return ROUNDING * (total * self.gram.roots + np.abs(self.dual.y) / 4)

    def _refresh(self, afresh: bool = False) -> Floats:
        """Bring f up to date in double precision, and return how far it may be off in each row.

        A change δ in β moves f(x) by at most √(δᵀKδ·k(x, x)). After a small change, that leaves
        most rows without a coefficient too far from the margin to matter, so they are skipped.
        """
        dual, beta, everyone = self.dual, self.beta, self.everyone
        dual.balance(beta)
        self.change = change = beta - self.trusted_beta
        if afresh := afresh or np.abs(change).sum() >= np.abs(beta).sum():
            self.change, self.trusted_f = beta.copy(), np.zeros(len(beta))
        self.trusted_beta, self.f = beta.copy(), self.trusted_f.copy()
        used = (beta != 0) | (change != 0)
        saving = np.count_nonzero(change) * np.count_nonzero(~used) * self.gram.entry_cost
        if afresh or saving < 1e5 or self.gram.dense is not None or self.gram.is_linear:
            self._update(everyone)
            return np.zeros(len(beta))
        moves = self._update(used.nonzero()[0])
        square = np.einsum("i,i->", change[used], moves)
        norm = math.sqrt(abs(square) + np.abs(change).sum() * self._errors().max())
        doubts = np.where(used, 0.0, norm * self.gram.roots)
        up, down = slopes = dual.slopes(beta, self.f, everyone, dual.epsilon)
        low, high = sorted(dual.extremes(slopes[:, used]))
        near = (~used & ((up + doubts >= low) | (down - doubts <= high))).nonzero()[0]
        self._update(near)
        doubts[near] = 0
        return doubts

    def _update(self, rows: Indices) -> Floats:
        """Add the effect of the last change in β to f at these rows, and return it."""
        moved = self.change.nonzero()[0]
        moves = self.gram.times(self.change[moved], moved, rows, np.float64)
        self.f[rows] = self.trusted_f[rows] = self.trusted_f[rows] + moves
        return moves

    def _descend(self, target: float, budget: float) -> None:
        """Run rounds until the rows in play violate optimality by at most `target`."""
        dual, gram, beta, f = self.dual, self.gram, self.beta, self.f
        active, recent = self.everyone, np.zeros(len(beta), bool)
        for turn in range(100 + len(beta) // 10):
            slopes = dual.slopes(beta, f, active, self.epsilon)
            top, bottom = dual.extremes(slopes)
            violation = top - bottom
            if not violation > target or (turn and violation < self._drift()):
                return
            if len(active) > _WHOLE:
                near = ((slopes[0] > bottom) | (slopes[1] < top)).nonzero()[0]
                active, slopes = active[near], slopes.take(near, axis=1)
            if dual.intercept:
                slopes -= (top + bottom) / 2  # Single precision is finest near zero.

            chosen = self._choose(slopes, dual.is_free(beta, active), recent[active])
            rows, whole = active[chosen], len(chosen) == len(active)
            single = self.single and len(active) > (
                _WHOLE if self.exact and target < _ROUGH else _FEW
            )
            if len(active) <= _FEW:
                target = min(target, max(EXACT, 1e-3 * self.tol))
            dtype = np.float32 if single else np.float64
            K = gram.block(rows, not dual.intercept, dtype)
            subproblem = WorkingSet(
                dual, rows, K, beta, slopes[:, chosen], self.epsilon, gram.check_wanted
            )
            tolerance = target if whole else max(0.5 * target, 0.15 * violation)
            tolerance = max(tolerance, 1e-5 * violation) if single else tolerance
            settled = subproblem.take_pair_steps(tolerance)
            if not settled and not single:
                share = 4 * ROUNDING * (len(beta) ** -0.5 + 1 / 32) * math.sqrt(gram.largest)
                self.setbacks += not subproblem.take_newton_steps(
                    target / 2, share * gram.roots[rows]
                )
            change = subproblem.beta[: len(rows)] - beta[rows]
            moved = change.nonzero()[0]
            beta[rows] = subproblem.beta[: len(rows)]

            if gram.is_dear and not (whole or self.crowded):
                self._plan(len(moved) / len(rows), len(active))
            entries = len(rows) ** 2 + len(active) * (4 if gram.is_linear else len(moved))
            self.spent += gram.entry_cost * entries + subproblem.spent + 1e5 + 20 * len(active)
            self.out_of_budget = self.spent > budget or self.setbacks > 2
            if self.single and ((single and not settled) or self._drift() > 0.1):
                self.single = False
                return
            if (whole and tolerance == target) or self.out_of_budget or not len(moved):
                return
            f[active] += gram.times(change[moved], rows[moved], active, dtype)
            recent[:] = False
            recent[rows] = True

    def _plan(self, share: float, in_play: int) -> None:
        """Rounds make a kernel value several times over. Decide whether to make them all once.

        If a `share` of the first working set moved, about its square of all rows will. Later, the
        sign is that rounds have cost as much as the whole matrix, and few rows have dropped out.
        """
        cost, n = self.gram.entry_cost, len(self.beta)
        if self.spent:
            self.crowded = in_play > 0.8 * n and self.spent > in_play**2 * (cost / 2 + 0.6)
        elif share**2 * cost > 1.2:
            self.crowded = True
            if cost > 4:
                self.gram.keep_matrix()

    def _choose(self, slopes: Floats, free: Mask, recent: Mask) -> Indices:
        """The next working set, as positions among the rows in play."""
        gram, count = self.gram, int(np.count_nonzero(free))
        # In double precision the factor of the Newton steps is as large as the block.
        most = max(16, int(math.sqrt(gram.memory / (4 if self.single else 16))) - 64)
        if gram.is_linear:
            most = min(most, max(_SIZE, 2 * gram.X.shape[1]))
        # Free rows settle slowly unless they are optimised together.
        together = gram.is_linear or not self.single
        size = max(min(_SIZE, max(_SIZE // 2, 3 * count)), 2 * count if together else 0)
        enough = math.inf if self.single and self.crowded else max(1.5 * size, 1.3 * count)
        if len(free) <= min(most, enough):
            return np.arange(len(free))
        size = min(most, size)
        kept = (free if together else free & recent).nonzero()[0]
        if len(kept) > (room := 3 * size // 4 if together else size // 3):
            kept = self._random.choice(kept, room, replace=False)
        # The worst violators are neighbours, and a few of them would do. Chance spreads them out.
        return choose(slopes * self._random.random(len(free)) ** 12, kept, size)

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    def _drift(self) -> float:
        """How far f may have strayed from Kβ since it was last trusted."""
        if not self.single:
            return 8 * float(self._errors().max())
        change = (self.beta - self.trusted_beta) * self.gram.roots
        return 2e-7 * math.sqrt(self.gram.largest * np.einsum("i,i->", change, change))
