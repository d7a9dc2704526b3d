"""Computes class weights in the form that a loss function takes."""

from typing import cast

import numpy as np
from numpy.typing import NDArray

from stream_priors.errors import UsageError
from stream_priors.messages import quote, quote_some
from stream_priors.results.estimate import Estimate
from stream_priors.rules import option_checks as check
from stream_priors.rules.class_names import ids_by_name
from stream_priors.rules.labels import IGNORED

WEIGHT_SCHEMES = "balanced", "effective", "median"
LONGEST = 1 << 28  # items in a vector of weights


def loss_weights(estimate: Estimate, scheme: str, beta: float, size: int | None) -> NDArray[np.float64]:
    """Return a weight for each class by one of WEIGHT_SCHEMES. A class with no rows gets 0, and -100 is left out.

    If the labels are integers from 0 up, each weight stands at its label's position, in a vector of length `size` if
    that is given. Otherwise the weights are in the labels' order.
    """
    check.one_of(WEIGHT_SCHEMES)("scheme", scheme)
    kept, ids = find_trained_classes(estimate)
    weights = weigh_classes(estimate, kept, scheme, beta)
    if ids is None or not are_positions(ids):
        refuse_misplaced_ids(estimate)
        if size not in (None, len(weights)):
            raise UsageError(f"size applies to labels that are integers from 0 up; these are {len(weights):,} others")
        return weights
    needed = 2 if estimate.table.label_type == "boolean" else max(ids, default=-1) + 1
    if needed > LONGEST:
        raise UsageError(f"the label {needed - 1:,} is too large to be a position in a vector; use class_weight")
    vector = np.zeros(needed if size is None else check.whole("size", size, needed, LONGEST))
    vector[ids] = weights
    return vector


def scale_pos_weight(estimate: Estimate) -> float:
    """Return the negative class's mass over the positive one's. Raise if the result does not say which is which.

    1 is positive beside 0 or -1, unless `classes` gave their Hugging Face names. Other labels need `classes`.
    """
    table, listed = estimate.table, estimate.options.get("classes", ())
    kept, ids = find_trained_classes(estimate)
    if len(kept) != 2 or table.multi_label:
        raise UsageError("scale_pos_weight needs one label a row, and two classes")
    is_listed_by_name = not ids_by_name((table.label_info.class_names or {}).items()).keys().isdisjoint(listed)
    if ids is not None and sorted(ids) in ([0, 1], [-1, 1]) and not is_listed_by_name:
        kept = kept if ids[1] == 1 else kept[::-1]
    elif not listed:
        raise UsageError(
            f"scale_pos_weight cannot tell which of {quote_some([table.labels[at] for at in kept])} is positive",
            "estimate with classes=[negative, positive]",
        )
    negative, positive = (table.overall.masses[at] for at in kept)
    if not positive:
        raise UsageError(f"scale_pos_weight needs rows of the positive class, {quote(table.labels[kept[1]])}")
    return float(negative / positive)


def find_trained_classes(estimate: Estimate) -> tuple[list[int], list[int] | None]:
    """Return the positions of the classes that a loss sees, and their labels as integers if all are whole numbers.

    Booleans count as such. So do whole floats, since one null turns a pandas column of ids into floats.
    """
    numbers = cast(list[float], estimate.table.labels)
    if estimate.table.label_type == "string" or any(number % 1 for number in numbers):
        return list(range(len(numbers))), None
    ignored = int(IGNORED)
    kept = [at for at, number in enumerate(numbers) if number != ignored]
    return kept, [int(numbers[at]) for at in kept]


def are_positions(ids: list[int]) -> bool:
    """Return whether the ids can be positions in a vector. Raise if only some can, unless they are -1 and 1."""
    negative = [id for id in ids if id < 0]
    if 0 < len(negative) < len(ids) and sorted(ids) != [-1, 1]:
        raise UsageError(
            f"a vector of weights has no position for {quote_some(negative)}, and the other labels are ids from 0 up",
            f"Estimate with missing={negative[0]} to leave such rows out, or with map= to give them an id",
        )
    return not negative


def refuse_misplaced_ids(estimate: Estimate) -> None:
    """Raise if the labels are ids stored as text, and sorting them put a class at another one's id."""
    labels = cast(list[str], estimate.table.labels)
    if estimate.table.label_type != "string" or "classes" in estimate.options:
        return
    if all(label.removeprefix("-").isdecimal() for label in labels):
        positions = {label: at for at, label in enumerate(labels)}
        for id, label in enumerate(labels):
            if positions.get(str(id), id) != id:
                raise UsageError(
                    f"the labels are text, so position {id} would have the weight of {quote(label)}, not of '{id}'",
                    "Make them integers, or estimate with classes= in the order of the model's outputs",
                )


def weigh_classes(estimate: Estimate, kept: list[int], scheme: str, beta: float) -> NDArray[np.float64]:
    """Return the finite weights of the classes at the positions `kept`, as if there were no others."""
    table = estimate.table
    if scheme == "balanced" and table.multi_label:
        return np.array([weight or 0.0 for weight in estimate.fields(table.overall)["pos_weight"].to_list()])[kept]
    masses = np.asarray(table.overall.masses, np.float64)[kept]
    weights, seen = np.zeros(len(kept)), masses > 0
    if not seen.any():
        return weights
    with np.errstate(all="ignore"):  # a sum of sample weights can be too small to divide by
        if scheme == "balanced":
            weights[seen] = masses.sum() / (np.count_nonzero(np.asarray(table.overall.counts)[kept]) * masses[seen])
        elif scheme == "median":
            weights[seen] = np.median(masses[seen]) / masses[seen]
        else:
            weights[seen] = weigh_by_effective_number(masses[seen], beta)
    return np.nan_to_num(weights)


def weigh_by_effective_number(masses: NDArray[np.float64], beta: float) -> NDArray[np.float64]:
    """Return (1 - beta) / (1 - beta^mass) for masses above 0, scaled to a mean of 1."""
    if (beta := check.between(0, 1)("beta", beta)) == 1:
        raise UsageError("beta must be below 1")
    inverse = 1 / -np.expm1(masses * np.log(beta))  # the factor 1 - beta cancels
    return np.asarray(inverse / inverse.mean())
