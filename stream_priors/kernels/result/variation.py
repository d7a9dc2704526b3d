"""Measures how much each class's share usually varies, and marks the changes that go beyond it.

A pair is a value, such as a day, beside its reference. An entry is one class of one pair: it has `b` of `total_b` rows
in the value, and `a` of `total_a` in the reference. Its residual is the difference of the two shares' logits, and its
score is the residual in standard deviations. docs/method.md has the method.
"""

from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, exp, fabs, log, sqrt
from cython.cimports.stream_priors.kernels.base.bits import i64
from cython.cimports.stream_priors.kernels.base.views import F64View, I64View, U32View
from cython.cimports.stream_priors.kernels.result.changes import UNCLEAR, UNUSUAL, DriftTest
from cython.cimports.stream_priors.kernels.result.selection import median, select

from stream_priors.kernels.result.collate import zeros

LEAST_SCORE = cython.declare(cython.double, 4)  # of an unusual change
LEAST_BULK = cython.declare(cython.double, 32)  # twice the most that one class can add
UPPER_QUARTILE = cython.declare(cython.double, 1.3233)  # of the square of a standard normal
POOLED_WEIGHT = cython.declare(cython.double, 8)  # how many values of its own the other classes are worth to a class


class Variation:
    """The entries of some pairs. Call `fit` and `widen` to learn the variation, and then `find_peaks` and `mark`."""

    def __init__(self, test: DriftTest, starts: Any, classes: Any, changes: Any, class_count: i64) -> None:
        self.test, self.starts, self.classes, self.class_count = test, starts, classes, class_count
        self.a, self.b, self.total_a, self.total_b = changes.counts_and_totals
        self.residuals = zeros("d", len(classes))
        self.noise = zeros("d", len(classes))
        self.variances = zeros("d", len(classes))
        effects: F64View = changes.effects
        for i in range(len(self.classes)):
            self.noise[i] = INFINITY
            if self.total_a[i] and self.total_b[i]:
                rows: cython.double = self.total_b[i]
                expected = rows * (self.a[i] / cython.cast(cython.double, self.total_a[i]))
                self.residuals[i] = logit(self.b[i], rows) - logit(expected, rows)
                self.noise[i] = logit_variance((self.b[i] + expected) / 2, rows) * (1 + rows / self.total_a[i])
                self.noise[i] *= effects[i] if len(effects) else 1

    def is_informative(self, entry: i64) -> cython.bint:
        """Return whether the entry has or expects enough rows to say anything about its class's variation."""
        if self.noise[entry] == INFINITY:
            return False
        return (
            self.b[entry] + cython.cast(cython.double, self.a[entry]) * self.total_b[entry] / self.total_a[entry] >= 2
        )

    def measure_classes(self, pairs: U32View) -> Any:
        """Return each class's variance over these pairs, less that of sampling, and the entries that it rests on.

        It is the variance at which the upper quartile of the scores is that of a normal distribution, so a quarter of
        the pairs can be bad. A class that comes only in bursts varies much if the bursts are many, and else not at all.
        """
        result = zeros("d", self.class_count), zeros("q", self.class_count)
        variances: F64View = result[0]
        sizes: I64View = result[1]
        for at in range(len(pairs)):
            for i in range(self.starts[pairs[at]], self.starts[pairs[at] + 1]):
                sizes[self.classes[i]] += self.is_informative(i)
        ends: I64View = zeros("q", self.class_count)  # where each class's next excess goes
        total: i64 = 0
        for k in range(self.class_count):
            ends[k], total = total, total + sizes[k]
        excesses: F64View = zeros("d", total)
        for at in range(len(pairs)):
            for i in range(self.starts[pairs[at]], self.starts[pairs[at] + 1]):
                if self.is_informative(i):
                    excess = self.residuals[i] * self.residuals[i] / UPPER_QUARTILE - self.noise[i]
                    excesses[ends[self.classes[i]]] = excess
                    ends[self.classes[i]] += 1
        pair_count: i64 = len(pairs)
        most_bursts = max(1, min(pair_count // 4, max(7, pair_count // 10)))
        for k in range(self.class_count):
            rank = sizes[k] - 1 - max(sizes[k] // 4, most_bursts)
            if rank >= 0:
                variances[k] = max(select(cython.address(excesses[ends[k] - sizes[k]]), sizes[k], rank), 0.0)
        return result

    def fit(self, history: U32View) -> None:
        """Give every entry its class's variance over the pairs in `history`.

        A few values can agree by luck, so a variance below that of the typical class is drawn up towards it.
        """
        measured = self.measure_classes(history)
        variances: F64View = measured[0]
        sizes: I64View = measured[1]
        well_measured: F64View = zeros("d", self.class_count)
        count: i64 = 0
        for k in range(self.class_count):
            if 2 * sizes[k] >= min(len(history), 28):
                well_measured[count] = variances[k]
                count += 1
        typical = median(cython.address(well_measured[0]), count) if count else 0.0
        for k in range(self.class_count):
            if variances[k] < typical:
                variances[k] = (sizes[k] * variances[k] + POOLED_WEIGHT * typical) / (sizes[k] + POOLED_WEIGHT)
        for i in range(len(self.classes)):
            self.variances[i] = variances[self.classes[i]]

    def widen(self, history: U32View, pairs: U32View) -> None:
        """Raise the variances of the entries of `pairs` to those over `history`, where those are greater."""
        variances: F64View = self.measure_classes(history)[0]
        for at in range(len(pairs)):
            for i in range(self.starts[pairs[at]], self.starts[pairs[at] + 1]):
                self.variances[i] = max(self.variances[i], variances[self.classes[i]])

    def discount_lasting_changes(self, recent: U32View, pairs: U32View) -> None:
        """Take from the residuals of `pairs` as much of each class's rise or fall as all the `recent` pairs show."""
        lowest: F64View = zeros("d", self.class_count)
        highest: F64View = zeros("d", self.class_count)
        seen: I64View = zeros("q", self.class_count)
        for at in range(len(recent)):
            for i in range(self.starts[recent[at]], self.starts[recent[at] + 1]):
                k, residual = self.classes[i], self.residuals[i]
                lowest[k] = min(lowest[k], residual) if seen[k] else residual
                highest[k] = max(highest[k], residual) if seen[k] else residual
                seen[k] += 1
        for at in range(len(pairs)):
            for i in range(self.starts[pairs[at]], self.starts[pairs[at] + 1]):
                k = self.classes[i]
                if seen[k] == len(recent):
                    lasting_rise, lasting_fall = max(lowest[k], 0.0), min(highest[k], 0.0)
                    self.residuals[i] -= min(max(self.residuals[i], lasting_fall), lasting_rise)

    def score(self, entry: i64) -> cython.double:
        return self.residuals[entry] / sqrt(self.variances[entry] + self.noise[entry])

    def moved_share(self, entry: i64) -> cython.double:
        before = self.a[entry] / cython.cast(cython.double, self.total_a[entry])
        return fabs(self.b[entry] / cython.cast(cython.double, self.total_b[entry]) - before)

    def find_peaks(self) -> Any:
        """Return four measures of each pair's large changes.

        They are the highest score of a rise, that of a fall, the largest share that one class moved, and the bulk: the
        sum of the squared scores, each capped, over the number of classes that the reference has. A small sum
        counts as 0.
        """
        result = [zeros("d", len(self.starts) - 1) for _ in range(4)]
        rises: F64View = result[0]
        falls: F64View = result[1]
        moves: F64View = result[2]
        bulks: F64View = result[3]
        for pair in range(len(rises)):
            usual_classes: i64 = 0
            for i in range(self.starts[pair], self.starts[pair + 1]):
                usual_classes += self.a[i] > 0
                if self.test.is_large(self.a[i], self.b[i], self.total_a[i], self.total_b[i]):
                    score = self.score(i)
                    rises[pair], falls[pair] = max(rises[pair], score), max(falls[pair], -score)
                    moves[pair] = max(moves[pair], self.moved_share(i))
                    bulks[pair] += min(score * score, LEAST_SCORE * LEAST_SCORE)
            bulks[pair] = bulks[pair] / max(usual_classes, 1) if bulks[pair] > LEAST_BULK else 0
        return result

    def mark(self, rise_limit: cython.double, fall_limit: cython.double, move_limit: cython.double) -> Any:
        """Return each entry's standing, and the standard deviation of its class's real variation.

        An entry is UNUSUAL if its score is high, and it passes one of the limits. It is UNCLEAR if its score would be
        high but for the noise of sampling.
        """
        result = zeros("I", len(self.classes)), zeros("d", len(self.classes))
        standings: U32View = result[0]
        spreads: F64View = result[1]
        for i in range(len(self.classes)):
            spreads[i], score = sqrt(self.variances[i]), self.score(i)
            passes_limit: cython.bint = score > rise_limit or -score > fall_limit or self.moved_share(i) > move_limit
            if fabs(score) > LEAST_SCORE and passes_limit:
                standings[i] = UNUSUAL
            elif fabs(self.residuals[i]) > LEAST_SCORE * spreads[i]:
                standings[i] = UNCLEAR
        return result


def find_usual_range(share: cython.double, rows: cython.double, spread: cython.double, effect: cython.double) -> Any:
    """Return the shares at two standard deviations below and above the usual `share`, for a value with these `rows`."""
    centre = logit(share * rows, rows)
    reach = 2 * sqrt(spread * spread + effect * logit_variance(share * rows, rows))
    ends = [(rows + 1) / (1 + exp(-end)) - 0.5 for end in (centre - reach, centre + reach)]  # undoes `logit`
    return [min(max(count / rows, 0.0), 1.0) for count in ends]


def logit(count: cython.double, total: cython.double) -> cython.double:
    """Return the log-odds of a share. Half a row on each side keeps them finite."""
    return log((count + 0.5) / (max(total - count, 0.0) + 0.5))


def logit_variance(count: cython.double, total: cython.double) -> cython.double:
    """Return the variance of `logit` over samples of independent rows."""
    return 1 / (count + 0.5) + 1 / (max(total - count, 0.0) + 0.5)
