"""These functions run the drift tests of docs/method.md on arrays of counts.

Each reads its arguments and returns new arrays. Throughout, a class has `a` of `total_a` rows before, and `b` of
`total_b` now.
"""

from typing import Any

import cython
from cython.cimports.libc.math import NAN, exp, log, log1p, sqrt
from cython.cimports.stream_priors.kernels.base.bits import i64, u128
from cython.cimports.stream_priors.kernels.base.views import F64View, I64View, U32View
from cython.cimports.stream_priors.kernels.result.changes import HAS_VANISHED, IS_NEW, UNUSUAL, USUAL, PerTilt

from stream_priors.kernels.result.collate import zeros

# A class is rare if it expects at most this many rows on the smaller side. For a commoner one, its own test is enough.
RARE = cython.declare(cython.double, 400)
FEWEST_RARE = cython.declare(i64, 10)  # the fewest rare classes that are worth testing together
TILTS = cython.declare(PerTilt, [0.05, 0.2, 0.5])  # the values of t that Chernoff's bound is tried at


class DriftTest:
    """Tests changes in shares. A change is large if it reaches either the `ratio` or the `difference`."""

    def __init__(self, ratio: float, difference: float) -> None:
        self.ratio, self.difference = ratio, difference

    def is_large(self, a: i64, b: i64, total_a: i64, total_b: i64) -> cython.bint:
        """Return whether the share changed by at least the ratio or the difference."""
        # Whole numbers, divided once, keep a change of exactly the threshold on the right side of it.
        one, other = cython.cast(u128, a) * total_b, cython.cast(u128, b) * total_a
        low, high = min(one, other), max(one, other)
        return low < high and (
            not low
            or divide(high, low) >= self.ratio
            or divide(high - low, cython.cast(u128, total_a) * total_b) >= self.difference
        )

    def test_each(self, changes: Any, significance: cython.double) -> Any:
        """Test each class of some `Changes`. Return a bound on its p-value, and two flags.

        The first is 1 if the change is drift: large, significant and unusual. The second is 1 if it has too few rows to
        tell: it is large and may be unusual, but is not significant.
        """
        a: I64View = changes.before
        b: I64View = changes.after
        total_a: I64View = changes.before_totals
        total_b: I64View = changes.after_totals
        effects: F64View = changes.effects
        standings: U32View = changes.standings
        result = zeros("d", len(a)), zeros("I", len(a)), zeros("I", len(a))
        p_values: F64View = result[0]
        drifted: U32View = result[1]
        too_few: U32View = result[2]
        for i in range(len(a)):
            exponent = chernoff_exponent(a[i], b[i], total_a[i], total_b[i]) / (effects[i] if len(effects) else 1)
            p_values[i] = min(2 * exp(-exponent), 1.0)
            if self.is_large(a[i], b[i], total_a[i], total_b[i]):
                standing: i64 = standings[i] if len(standings) else UNUSUAL
                drifted[i] = p_values[i] <= significance and standing == UNUSUAL
                too_few[i] = p_values[i] > significance and standing != USUAL
        return result

    def test_rare(
        self,
        starts: I64View,
        a: I64View,
        b: I64View,
        total_a: I64View,
        total_b: I64View,
        rows_a: I64View,
        rows_b: I64View,
    ) -> Any:
        """Test each group's rare classes together, and return the evidence, or NaN if there are too few.

        The evidence is minus the log of a bound on the chance of their large changes. `starts` has where each group's
        classes start, and `rows_a` and `rows_b` have its N. A class whose N is not its group's, as it has missing cells
        of its own, is left out.
        """
        result = zeros("d", len(starts) - 1)
        evidence: F64View = result
        for group in range(len(evidence)):
            small, large = min(rows_a[group], rows_b[group]), max(rows_a[group], rows_b[group])
            share = small / (cython.cast(cython.double, small) + large)
            rare: i64 = 0
            squares: cython.double = 0
            for i in range(starts[group], starts[group + 1]):
                expected = share * a[i] + share * b[i]
                if 0 < expected <= RARE and total_a[i] == rows_a[group] and total_b[i] == rows_b[group]:
                    excess = (a[i] if rows_a[group] == small else b[i]) - expected
                    rare, squares = rare + 1, squares + excess * excess / (expected * (1 - share))
            evidence[group] = NAN if rare < FEWEST_RARE else 0
            if rare < FEWEST_RARE or squares < rare + 3 * sqrt(2.0 * rare):  # chi-squared shows nothing unusual
                continue
            total_score: cython.double = 0
            sizes: dict[int, int] = {}
            for i in range(starts[group], starts[group + 1]):
                expected = share * a[i] + share * b[i]
                if 0 < expected <= RARE and total_a[i] == rows_a[group] and total_b[i] == rows_b[group]:
                    total_score += self.score(a[i], b[i], total_a[i], total_b[i])
                    sizes[a[i] + b[i]] = sizes.get(a[i] + b[i], 0) + 1
            evidence[group] = self.compute_evidence(total_score, sizes, small, large)
        return result

    def compute_evidence(self, total_score: cython.double, sizes: Any, total_a: i64, total_b: i64) -> cython.double:
        """Return minus the log of Chernoff's bound on the chance that the scores reach `total_score`.

        `sizes` says how many classes have each number of rows. `total_a` must be the smaller total.
        """
        share = total_a / (cython.cast(cython.double, total_a) + total_b)
        bounds, moments = cython.declare(PerTilt), cython.declare(PerTilt)
        for t in range(3):
            bounds[t] = TILTS[t] * total_score
        rows: i64
        times: i64
        for rows, times in sizes.items():
            moments[0] = moments[1] = moments[2] = 0
            log_chance = rows * log1p(-share)
            for count in range(rows + 1):
                score = self.score(count, rows - count, total_a, total_b)
                for t in range(3):
                    moments[t] += exp(log_chance + TILTS[t] * score)
                if count == rows or (count > rows * share and log_chance < -80):
                    break
                log_chance += log((rows - count) / (count + 1.0) * share / (1 - share))
            for t in range(3):
                bounds[t] -= times * log(moments[t])
        # The classes are independent but for their fixed sum, which is at least this likely.
        return max(max(bounds[0], bounds[1], bounds[2]) - log(1 + 3 * sqrt(total_a * (1 - share))), 0.0)

    def score(self, a: i64, b: i64, total_a: i64, total_b: i64) -> cython.double:
        """Return the exponent of Chernoff's bound for one class if its change is large, and otherwise 0."""
        return chernoff_exponent(a, b, total_a, total_b) if self.is_large(a, b, total_a, total_b) else 0


def chernoff_exponent(
    a: cython.double, b: cython.double, total_a: cython.double, total_b: cython.double
) -> cython.double:
    """Return minus the log of Chernoff's bound on the chance of a change as large as this.

    With no real change, each row falls on a side in proportion to that side's total.
    """
    if not total_a or not total_b:
        return 0
    rate = (a + b) / (total_a + total_b)
    return max((a * log(a / (rate * total_a)) if a else 0) + (b * log(b / (rate * total_b)) if b else 0), 0.0)


def divide(top: u128, bottom: u128) -> cython.double:
    return cython.cast(cython.double, top) / cython.cast(cython.double, bottom)


def shares_and_status(a: I64View, b: I64View, total_a: I64View, total_b: I64View) -> Any:
    """Return each class's share before and now, and a status: IS_NEW, HAS_VANISHED or else 0.

    A share is NaN if its side has no rows.
    """
    result = zeros("d", len(a)), zeros("d", len(a)), zeros("I", len(a))
    before: F64View = result[0]
    after: F64View = result[1]
    status: U32View = result[2]
    for i in range(len(a)):
        before[i] = a[i] / cython.cast(cython.double, total_a[i])
        after[i] = b[i] / cython.cast(cython.double, total_b[i])
        if b[i] and not a[i]:
            status[i] = IS_NEW
        elif a[i] and not b[i]:
            status[i] = HAS_VANISHED
    return result


def distances(a: I64View, b: I64View, total_a: I64View, total_b: I64View, multi_label: cython.bint) -> Any:
    """Return the PSI, the Jensen-Shannon distance and the L-infinity distance between the two sides' shares.

    With `multi_label`, they run over both the share of rows that have each label and the share that lack it.
    """
    psi: cython.double = 0
    divergence: cython.double = 0
    largest: cython.double = 0
    for i in range(len(a)):
        if not total_a[i] or not total_b[i]:
            continue
        for is_no in range(2 if multi_label else 1):
            p = (total_a[i] - a[i] if is_no else a[i]) / cython.cast(cython.double, total_a[i])
            q = (total_b[i] - b[i] if is_no else b[i]) / cython.cast(cython.double, total_b[i])
            half_a_row = 0.5 / max(total_a[i], total_b[i])  # stands in for a share of 0, whose PSI is infinite
            psi += (max(q, half_a_row) - max(p, half_a_row)) * log(max(q, half_a_row) / max(p, half_a_row))
            divergence += chernoff_exponent(p, q, 1, 1) / 2
            largest = max(largest, p - q, q - p)
    return psi, sqrt(divergence), largest
