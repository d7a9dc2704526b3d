"""Estimates true priors from a model's error rates on other data. docs/correct.md has the derivation.

Arrays are indexed by group g, prediction j, and true classes k and l, in that order.
"""

import numpy as np
from numpy.typing import NDArray

from stream_priors.errors import DataError
from stream_priors.messages import option
from stream_priors.results.correct.sample import Floats, Shares

SINGULAR = 1e-10  # an eigenvalue of the information counts as 0 below this share of the largest
LEAST_BARRIER = 1e-28  # a prior below its square root is 0
MOST_STEPS = 200
BATCH = 1 << 20  # cells of the matrices of the groups that are solved together
MISFIT = 5  # the standard errors by which a prediction's share may differ from the fitted one


class ErrorRates:
    """How often a model gives each prediction to each true class, and the priors that follow from that.

    `confusion[j, k]` checked rows of class k are predicted as j. No row or column of it may be empty. `confounded`
    lists the classes that the predictions cannot tell apart.
    """

    def __init__(self, confusion: Floats) -> None:
        self.checked = confusion.sum(axis=0)
        self.rates = confusion / self.checked
        self.lone = confusion.sum(axis=1, keepdims=True) == 1  # predictions with one checked row
        weighted = self.rates.T / self.rates.mean(axis=1)
        values, vectors = np.linalg.eigh(weighted @ self.rates)  # the information in a row, at equal priors
        flat = values < SINGULAR * values[-1]
        self.confounded = np.flatnonzero((vectors[:, flat] ** 2).sum(axis=1) > 1e-8)
        covariance = vectors[:, ~flat] / values[~flat] @ vectors[:, ~flat].T - 1 / len(values) ** 2
        self.trades = covariance / np.maximum(covariance.diagonal(), 1e-300)[:, None]  # how l moves as k gains 1
        square = len(confusion) == len(values) and not flat.any()
        self.inverse = np.linalg.inv(self.rates) if square else None

    def solve(self, counted: Floats, z: float) -> Shares:
        """Return each group's priors, with intervals of `z` standard errors.

        `counted[g, j]` rows of group g are predicted as j. Every group must have some rows.
        """
        size = max(BATCH // self.rates.size, 1)
        batches = [self.solve_batch(counted[first : first + size], z) for first in range(0, len(counted), size)]
        return Shares(*map(np.concatenate, zip(*batches, strict=True)))

    def solve_batch(self, counted: Floats, z: float) -> Shares:
        totals = counted.sum(axis=1, keepdims=True)
        shares = counted / totals
        if self.inverse is None:
            prior = maximise_likelihood(self.rates, shares)
            inverse = self.left_inverse(prior)
        else:
            prior, inverse = shares @ self.inverse.T, self.inverse[None]
            outside = (prior < -1e-15).any(axis=1)
            prior[outside] = maximise_likelihood(self.rates, shares[outside])
            prior = prior.clip(0, 1)
        free = multiply_each(inverse, shares)  # the estimate if priors could be negative
        means, squares = inverse @ self.rates, inverse**2 @ self.rates
        count_variance = np.maximum(multiply_each(squares, prior) - multiply_each(means, prior) ** 2, 0) / totals
        rate_variance = np.maximum(squares - means**2, 0) / self.checked
        least, most = inverse.min(axis=2), inverse.max(axis=2)
        down = self.find_bound_distance(
            prior, count_variance + (z * (prior - least) / totals) ** 2 / 2, rate_variance, most, -1, z
        )
        up = self.find_bound_distance(
            prior, count_variance + (z * (most - prior) / totals) ** 2 / 2, rate_variance, least, 1, z
        )
        return Shares(prior, (np.minimum(prior, free) - down).clip(0, 1), (np.maximum(prior, free) + up).clip(0, 1))

    def left_inverse(self, prior: Floats) -> Floats:
        """Return a linear map from the predictions' shares to the priors, for more predictions than classes.

        Each prediction is scored by the classes' likelihood ratios. If a prediction has few checked rows, chance looks
        like skill, which biases the maximum of the likelihood. So each checked row is scored by the other rows alone.
        """
        classes = len(self.checked)
        mix = 0.8 * prior + 0.2 / classes  # keeps the ratios bounded
        fitted = (mix @ self.rates.T)[..., None]
        left_out = self.rates * ~self.lone / np.maximum(fitted - (mix / self.checked)[:, None], 1e-300)
        own = (left_out.sum(axis=1) / self.checked - 1e-9)[:, None] * np.eye(classes)
        scores = self.rates.T @ left_out - own + (self.rates * self.lone).sum(axis=0)
        return np.linalg.solve(scores, (self.rates / fitted).transpose(0, 2, 1))

    def find_bound_distance(
        self, prior: Floats, count_variance: Floats, rate_variance: Floats, worst: Floats, sign: int, z: float
    ) -> Floats:
        """Return the distance from each prior to its lower bound (`sign` -1) or its upper bound (1).

        This is Fieller's bound: the distance d at which d² is z² times the variance that the priors there would have.
        The variance of class k is `count_variance[g, k]` + Σ_l prior_l² `rate_variance[g, k, l]`. An error that no
        checked row shows has no variance, so z²/2 more rows get the `worst` influence: in class k, and in the heaviest
        other one.
        """
        own = np.eye(len(self.checked), dtype=bool)
        heaviest = np.where(own, -1, (prior / self.checked)[:, None]).argmax(axis=2)
        doubted = own | (heaviest[..., None] == np.arange(len(own)))
        variances = z * z * (rate_variance + doubted * (z * (worst[..., None] - own) / self.checked) ** 2 / 2)
        a = 1 - (variances * self.trades**2).sum(axis=2)
        b = sign * multiply_each(variances * self.trades, prior)
        c = z * z * count_variance + multiply_each(variances, prior**2)
        # The first root of a d² - 2 b d - c. Where a <= 0, far priors fit the checked rows again, so none is ruled out.
        return np.asarray(np.where(a > 0, (b + np.sqrt(b * b + np.abs(a) * c)) / np.maximum(a, 1e-100), 1))

    def find_misfits(self, counted: Floats, prior: Floats) -> NDArray[np.bool_]:
        """Mark the predictions whose shares no priors explain in each group, given the noise of both counts."""
        totals, fitted = counted.sum(axis=1, keepdims=True), prior @ self.rates.T
        row = np.maximum((prior / self.checked).max(axis=1, keepdims=True), 1 / totals)
        variance = prior**2 / self.checked @ self.rates.T + fitted / totals + (MISFIT * row / 2) ** 2
        return np.asarray((counted / totals - fitted) ** 2 > MISFIT**2 * variance)


def multiply_each(matrices: Floats, vectors: Floats) -> Floats:
    """Multiply each group's matrix by that group's vector."""
    return np.asarray(matrices @ vectors[..., None])[..., 0]


def maximise_likelihood(rates: Floats, shares: Floats) -> Floats:
    """Return, for each row of `shares`, the θ on the simplex that maximises Σ_j shares_j ln (rates θ)_j.

    This is a primal-dual interior-point method, on the same sum less Σ θ_k, whose maximum over θ >= 0 lies on the
    simplex. Each logarithm, and one of each θ_k, gets a barrier weight that shrinks to nothing. EM would take thousands
    of steps for a weak model, and never reach a prior of 0.
    """
    (groups, predictions), classes = shares.shape, rates.shape[1]
    found, open_groups, diagonal = np.empty((groups, classes)), np.arange(groups), np.arange(classes)
    prior, barrier = np.full((groups, classes), 1 / classes), np.full((groups, 1), 0.1 / classes)
    weights = np.hstack([shares, np.zeros_like(prior)])
    duals = np.ones_like(weights)
    for _ in range(MOST_STEPS):
        if not len(open_groups):
            return np.asarray(found / found.sum(axis=1, keepdims=True))
        terms = np.hstack([prior @ rates.T, prior])
        wanted, curvature = (weights + barrier) / terms, duals / terms
        scaled = rates * np.sqrt(curvature[:, :predictions, None])
        hessian = scaled.transpose(0, 2, 1) @ scaled
        hessian[:, diagonal, diagonal] *= 1 + 1e-13  # a tiny group's maximum may be a whole edge
        hessian[:, diagonal, diagonal] += curvature[:, predictions:]
        gradient = wanted[:, :predictions] @ rates + wanted[:, predictions:] - 1
        move = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        dual_move = wanted - duals - curvature * np.hstack([move @ rates.T, move])
        step = 1 / np.maximum(np.hstack([-move / prior, -dual_move / duals]).max(axis=1, keepdims=True) / 0.995, 1)
        prior, duals = prior + step * move, duals + step * dual_move
        done = (barrier[:, 0] <= LEAST_BARRIER) & (np.abs(gradient * prior).max(axis=1) < 1e-13)
        barrier = np.maximum(barrier * np.maximum(1 - step, 0.02), LEAST_BARRIER)
        found[open_groups[done]] = np.where(prior > duals[:, predictions:], prior, 0)[done]
        open_groups, prior, duals, weights, barrier = (a[~done] for a in (open_groups, prior, duals, weights, barrier))
    raise DataError(
        "the model's predictions say too little about the classes to find their priors", t"use {option('sample')}"
    )
