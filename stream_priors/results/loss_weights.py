"""Computes class weights in the form that a loss function takes."""

from typing import cast

import numpy as np
from numpy.typing import NDArray

from stream_priors.errors import UsageError
from stream_priors.model.counts import CountTable
from stream_priors.results.estimate import Estimate
from stream_priors.rules import option_checks as check

WEIGHT_SCHEMES = "balanced", "effective", "median"
LONGEST = 1 << 28  # items in a vector of weights


def loss_weights(estimate: Estimate, scheme: str, beta: float, size: int | None) -> NDArray[np.float64]:
    """Return a weight for each class by one of WEIGHT_SCHEMES. A class with no rows gets 0.

    If the labels are integers from 0 up, each weight stands at its label's position, in a vector of length `size` if
    that is given. Otherwise the weights are in the labels' order.
    """
    table = estimate.table
    check.one_of(WEIGHT_SCHEMES)("scheme", scheme)
    masses = np.asarray(table.overall.masses, np.float64)
    seen = masses > 0
    weights = np.zeros(len(masses))
    if scheme == "balanced" and table.multi_label:
        weights = np.array([weight or 0.0 for weight in estimate.fields(table.overall)["pos_weight"].to_list()])
    elif seen.any():
        with np.errstate(all="ignore"):  # a sum of sample weights can be too small to divide by
            weights[seen] = weigh_seen_classes(masses[seen], scheme, beta)
    weights = np.nan_to_num(weights)

    if (ids := labels_as_ids(table)) is None:
        if size not in (None, len(weights)):
            raise UsageError(f"size applies to labels that are integers from 0 up; these are {len(weights):,} others")
        return weights
    needed = max(ids, default=-1) + 1
    if needed > LONGEST:
        raise UsageError(f"the label {needed - 1:,} is too large to be a position in a vector; use class_weight")
    vector = np.zeros(needed if size is None else check.whole("size", size, needed, LONGEST))
    vector[ids] = weights
    return vector


def labels_as_ids(table: CountTable) -> list[int] | None:
    """Return the labels as integers if all are whole numbers from 0 up, or else None.

    Whole floats count as integers, since one null turns a pandas column of ids into floats.
    """
    if table.label_type not in ("integer", "float"):
        return None
    numbers = cast(list[float], table.labels)
    return list(map(int, numbers)) if all(number >= 0 and number % 1 == 0 for number in numbers) else None


def weigh_seen_classes(masses: NDArray[np.float64], scheme: str, beta: float) -> NDArray[np.float64]:
    """Return the weights of the classes whose masses are above 0. Only the "effective" scheme uses `beta`."""
    if scheme != "effective":
        return np.asarray((masses.mean() if scheme == "balanced" else np.median(masses)) / masses)
    if (beta := check.between(0, 1)("beta", beta)) == 1:
        raise UsageError("beta must be below 1")
    inverse = 1 / -np.expm1(masses * np.log(beta))  # the factor 1 - beta cancels
    return np.asarray(inverse / inverse.mean())
