"""Solve the dual in floating point, one working set at a time.

Each round optimises a few hundred coefficients and updates f on the rows still in play; rows far
from violating drop out. Rounds run in single precision while that makes progress. Whenever the
rows in play are settled, f is recomputed on all rows in double precision, which alone is trusted:
it either certifies the answer or starts the next descent, so single precision only ever has to
find a correction. When cheap steps stall, rounds go on in double precision with Newton steps.

The course of a fit depends on estimated costs, never on a clock, so fits are repeatable.
"""

import math

import numpy as np

from ..validation import Floats, Indices
from .dual import ROUNDING, Certificate, Dual
from .gram import Gram
from .working_set import WorkingSet, choose

_SIZE = 512  # Rows in a working set, as a rule.
_WHOLE = 400  # Up to this many rows, one working set in double precision is quickest.
_EXACT = 1e-11  # The violation, relative to f, at which a solution counts as exact.
_DESCENTS = 60


class Decomposition:
    """`exact` asks for f itself to many digits, beyond what a gap of `tol` implies."""

    def __init__(self, gram: Gram, dual: Dual, tol: float, exact: bool) -> None:
        self.gram, self.dual, self.tol, self.exact = gram, dual, tol, exact
        n = len(dual.y)
        self.everyone = np.arange(n)
        self.beta, self.f = np.zeros(n), np.zeros(n)
        self.trusted_beta, self.trusted_f = np.zeros(n), np.zeros(n)
        self.epsilon = dual.epsilon
        self.single = n > _WHOLE and 1e-12 < gram.largest < 1e12
        self.spent = 0.0  # Rough nanoseconds.
        self.out_of_budget = False

    def restart(self, beta: Floats) -> None:
        """Go on from a nearly optimal β."""
        self.beta, self.single, self.out_of_budget = beta, False, False
        self._refresh(afresh=True)

    def solve(self, budget: float = math.inf) -> Certificate | None:
        """The certificate of `self.beta`, or None if the digits or the `budget` ran out."""
        dual, n = self.dual, len(self.beta)
        target = 1e-2 if self.single else _EXACT if self.exact else self.tol
        for _ in range(_DESCENTS):
            self._descend(target, budget)
            if self.out_of_budget:
                return None
            self._refresh()
            certificate = dual.certify(self.beta, self.f)
            top, bottom = dual.extremes(dual.slopes(self.beta, self.f, self.everyone, self.epsilon))
            violation, noise = top - bottom, self._noise()
            size = min(1.0, np.abs(self.f + certificate.intercept).max()) if self.exact else 1.0
            if noise > size * (max(1e-11 * n, 3e-10) if self.exact else 1e-6):
                if violation <= 8 * noise or noise > 1e-2:
                    return None
            elif certificate.gap <= self.tol and not (
                self.exact and violation > max(2 * _EXACT * size, 8 * noise + 4 * ROUNDING)
            ):
                return certificate

            # The gap is about proportional to the violation.
            floor = noise + ROUNDING
            wanted = violation * min(0.5, 0.5 * self.tol / max(certificate.gap, 1e-300))
            if self._is_nearly_hard() and certificate.gap > self.tol:
                # Aim just inside the margin, where C does not multiply what error remains.
                wanted = 0.1 * self.tol * certificate.primal / np.abs(self.beta).sum()
                wanted = max(min(wanted, _EXACT * size if self.exact else 1.0), floor)
                if self.epsilon != (aim := self._narrowed(4 * wanted)):
                    self.epsilon, violation = aim, math.inf
            if violation <= 8 * floor and target <= floor:
                return None
            target = max(min(wanted, _EXACT * size) if self.exact else wanted, floor)
        return None

    def _is_nearly_hard(self) -> bool:
        free = self.dual.is_free(self.beta, self.everyone)
        room = (self.dual.hi - self.dual.lo)[free].sum()
        return bool(room > 100 * np.abs(self.beta).sum())

    def _narrowed(self, amount: float) -> float:
        """ε less `amount`. Only rows that are bounded at zero on one side can bear ε < 0."""
        two_sided = self.dual.lo[0] < 0 < self.dual.hi[0]
        return max(self.dual.epsilon - amount, 0.0 if two_sided else -math.inf)

    def _noise(self) -> float:
        """A bound, in practice, on the rounding error of f."""
        total = np.einsum("i,i->", np.abs(self.beta), self.gram.roots)
        return float(ROUNDING * math.sqrt(self.gram.largest) * total)

    def _refresh(self, afresh: bool = False) -> None:
        self.dual.balance(self.beta)
        change = self.beta - self.trusted_beta
        if afresh or np.abs(change).sum() > np.abs(self.beta).sum():
            change, self.trusted_f = self.beta, np.zeros(len(change))
        moved = change.nonzero()[0]
        self.trusted_f += self.gram.times(change[moved], moved, self.everyone, np.float64)
        self.trusted_beta, self.f = self.beta.copy(), self.trusted_f.copy()

    def _descend(self, target: float, budget: float) -> None:
        """Run rounds until the rows in play violate optimality by at most `target`."""
        dual, gram, beta, f = self.dual, self.gram, self.beta, self.f
        active, recent = self.everyone, np.zeros(len(beta), bool)
        rent = 0.0  # Spent on kernel values that one big block would have held.
        for turn in range(100 + len(beta) // 10):
            slopes = dual.slopes(beta, f, active, self.epsilon)
            top, bottom = dual.extremes(slopes)
            violation, middle = top - bottom, (top + bottom) / 2 if dual.intercept else 0.0
            if not violation > target or (turn and violation < self._drift()):
                return
            if len(active) > _WHOLE:
                reach = REACH * violation
                near = ((slopes[0] > bottom - reach) | (slopes[1] < top + reach)).nonzero()[0]
                active, slopes = active[near], slopes[:, near]

            dtype = np.float32 if self.single else np.float64
            free = dual.is_free(beta, active)
            size = self._size(len(active), int(np.count_nonzero(free)), rent)
            whole = size >= len(active)
            rows = active
            if not whole:
                kept = (free & recent[active] if self.single else free).nonzero()[0]
                if len(kept) > (most := size // 2 if self.single else 3 * size // 4):
                    kept = np.random.default_rng(turn).choice(kept, most, replace=False)
                chosen = choose(slopes + self._dither(active, violation), kept, size)
                rows, slopes = active[chosen], slopes[:, chosen]
            K = gram.block(rows, not dual.intercept, dtype)
            subproblem = WorkingSet(dual, rows, K, beta, slopes - middle, self.epsilon)
            tolerance = target if whole else max(0.5 * target, INNER * violation)
            if self.single:
                tolerance = max(tolerance, 1e-5 * violation)
            settled = subproblem.take_pair_steps(tolerance)
            if not settled and not self.single:
                noise = ROUNDING * math.sqrt(gram.largest) * gram.roots[rows]
                subproblem.take_newton_steps(target / 2, noise)
            change = subproblem.beta[: len(rows)] - beta[rows]
            moved = change.nonzero()[0]
            beta[rows] = subproblem.beta[: len(rows)]
            cost = gram.entry_cost * (
                len(rows) ** 2 + len(moved) * len(active) * (not gram.is_linear)
            )
            rent += cost
            self.spent += cost + subproblem.spent + 1e5 + 20 * len(active)
            self.out_of_budget = self.spent > budget
            if TRACE:
                print(
                    turn,
                    len(active),
                    len(rows),
                    int(free.sum()),
                    len(moved),
                    f"{violation:.2e}",
                    self.single,
                    settled,
                    int(subproblem.spent / 1e3),
                    int(cost / 1e3),
                )
            if self.single and (not settled or self._drift() > 0.1):
                self.single = False
                return
            if (whole and tolerance == target) or self.out_of_budget or not len(moved):
                return
            f[active] += gram.times(change[moved], rows[moved], active, dtype)
            recent[:] = False
            recent[rows] = True

    def _size(self, active: int, free: int, rent: float) -> int:
        """How many rows the next working set takes."""
        gram = self.gram
        # In double precision the factor of the Newton steps is as large as the block.
        most = max(16, int(math.sqrt(gram.memory / (4 if self.single else 16))) - 64)
        if gram.is_linear:
            most = min(most, max(_SIZE, 2 * gram.X.shape[1]))
        buy = active**2 * (gram.entry_cost + 0.3)
        if active <= min(most, 1.5 * _SIZE) or (active <= most and rent > buy and free > _SIZE / 2):
            return active
        return min(most, _SIZE if self.single else max(_SIZE, 2 * free))

    def _drift(self) -> float:
        """How far f may have strayed from Kβ since it was last trusted."""
        if not self.single:
            return 4 * self._noise()
        change = (self.beta - self.trusted_beta) * self.gram.roots
        return 2e-7 * math.sqrt(self.gram.largest * np.einsum("i,i->", change, change))

    @staticmethod
    def _dither(rows: Indices, violation: float) -> Floats:
        """Breaks ties evenly over the rows, which may be sorted."""
        return (rows * 40503 & 0xFFFF) * (violation * 1e-12)


REACH = 0.0
INNER = 0.1
TRACE = False
