"""Estimates true priors from checked rows that were drawn from the data. docs/correct.md has the derivation.

The rows with one prediction are a stratum. A class's prior is its rate in each stratum, weighted by the stratum's share
of the data.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
HALVINGS = 36  # steps of the bisection on a multiplier's logarithm


class Shares(NamedTuple):
    """Priors and the bounds of their intervals. Each has a row for each group and a column for each class."""

    prior: Floats
    lower: Floats
    upper: Floats


def solve_by_sample(confusion: Floats, counted: Floats, z: float) -> Shares:
    """Return the priors of all rows, with intervals of `z` standard errors.

    `confusion[j, k]` checked rows of class k are predicted as j, and `counted[j]` rows of the data are. Every
    prediction must have both checked and counted rows.
    """
    total, checked = counted.sum(), confusion.sum(axis=1)
    shares, classes = counted / total, confusion.shape[1]
    rates = confusion / checked[:, None]
    prior = np.minimum(shares @ rates, 1)
    # The noise of the count is that of one more stratum, whose weight gives it the right variance.
    explained = shares @ (rates - prior) ** 2 / np.maximum(prior * (1 - prior), 1e-300)
    if (lone := checked == 1).any():  # one row shows no variance, so such strata count as one
        pooled = shares[lone].sum()
        rates = np.vstack([rates[~lone], np.minimum(shares[lone] @ rates[lone] / pooled, 1)])
        checked = np.append(checked[~lone], pooled**2 / (shares[lone] ** 2).sum())
        shares = np.append(shares[~lone], pooled)
    strata, owners = rates.nonzero()
    rows = np.maximum(checked[strata] - (rates[strata, owners] < 1), 1)  # n - 1 makes the variance unbiased
    terms = RateTerms(
        np.concatenate([owners, np.arange(classes)]),
        np.concatenate([shares[strata], np.sqrt(explained)]),
        np.concatenate([rows, np.full(classes, total)]),
        np.concatenate([rates[strata, owners], prior]),
    )
    # A stratum in which a class was not seen adds max(λ share - checked, 0) to its statistic: a broken line in λ.
    order = np.argsort(-shares / checked, kind="stable")
    slopes, offsets = (np.concatenate([[0], column[order].cumsum()]) for column in (shares, checked))

    def unseen_statistic(multiplier: Floats) -> Floats:
        active = np.searchsorted((-shares / checked)[order], -1 / multiplier)
        seen = np.maximum(multiplier[owners] * shares[strata] - checked[strata], 0)
        return np.asarray(multiplier * slopes[active] - offsets[active] - np.bincount(owners, seen, classes))

    up = find_bound_distance(lambda multiplier: terms.statistic(multiplier) + unseen_statistic(multiplier), classes, z)
    down = find_bound_distance(terms._replace(rate=1 - terms.rate).statistic, classes, z)
    return Shares(prior[None], np.maximum(prior - down, 0)[None], np.minimum(prior + up, 1)[None])


class RateTerms(NamedTuple):
    """The binomial rates whose weighted sums are the priors."""

    owner: NDArray[np.intp]  # the class
    weight: Floats
    rows: Floats
    rate: Floats

    def statistic(self, multiplier: Floats) -> Floats:
        """Return each class's score statistic, at the likeliest rates that a Lagrange multiplier λ pulls up."""
        pull = multiplier[self.owner] * self.weight / self.rows
        root = np.sqrt((1 - pull) ** 2 + 4 * pull * self.rate)
        complement = 2 * (1 - self.rate) / (1 + pull + root)  # of the pulled rate p: p - rate = pull p (1 - p)
        return np.asarray(np.bincount(self.owner, self.rows * pull**2 * complement * (1 - complement)), float)


def find_bound_distance(statistic: Callable[[Floats], Floats], classes: int, z: float) -> Floats:
    """Return how far each prior moves before its statistic reaches z².

    The move is the statistic over the multiplier, which is found by bisection.
    """
    low, high = np.full(classes, -40.0), np.full(classes, 50.0)
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        beyond = statistic(np.exp(middle)) > z * z
        low, high = np.where(beyond, low, middle), np.where(beyond, middle, high)
    return np.asarray(z * z * np.exp(-low))
