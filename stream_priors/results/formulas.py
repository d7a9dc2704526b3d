"""Computes priors, intervals, class weights and summary figures from counts. Every output gets them from here.

docs/method.md gives the formulas. A class's mass is its N_k: its count, or its sum of sample weights.
"""

from array import array
from math import fsum, inf, log
from operator import sub
from typing import Any, NamedTuple

from stream_priors.kernels.result.collate import add_by_slot, distinct_rows, group_of_each_class, take
from stream_priors.kernels.result.shares import count_seen_classes, priors_and_weights, wilson
from stream_priors.model.columns import Coded
from stream_priors.model.counts import CountTable, GroupCounts

Z_95 = 1.9599639845400536


class Summary(NamedTuple):
    """The figures that describe a whole result."""

    log_likelihood: float
    entropy: float
    imbalance: float | None  # the largest mass over the smallest that is not 0


def class_totals(groups: GroupCounts, weighted: bool = False) -> array[Any]:
    """Return the N of each class, in rows or in weight: that of its group, less the class's own missing cells."""
    totals: array[Any] = take(groups.total_weights if weighted else groups.totals, group_of_each_class(groups.starts))
    missing = groups.class_missing_weights if weighted else groups.class_missing
    return totals if missing is None else subtract_to_zero(totals, missing)


def subtract_to_zero(wholes: array[Any], parts: array[Any]) -> array[Any]:
    """Subtract item by item, and stop at 0, since a sum of weights can round past its total."""
    return array(wholes.typecode, [max(rest, 0) for rest in map(sub, wholes, parts, strict=True)])


def class_fields(
    groups: GroupCounts, k: int | array[int], alpha: float, confidence: float, multi_label: bool = False
) -> dict[str, Coded]:
    """Return the numeric output columns of the groups' classes, by name.

    `k` is the number of classes to smooth over, or that of each group. Classes with the same figures are computed once.
    """
    weighted = groups.weights is not None
    sizes = array("q", [k]) * len(groups.counts) if isinstance(k, int) else take(k, group_of_each_class(groups.starts))
    totals, seen = class_totals(groups, weighted), count_seen_classes(groups.counts, groups.starts)
    (masses, totals, sizes, seen), positions = distinct_rows([groups.masses, totals, sizes, seen])
    priors, class_weights = priors_and_weights(masses, totals, sizes, seen, alpha, multi_label)
    if weighted:
        fields = {"count": Coded(groups.counts), "weight": Coded(masses, positions)}
    else:
        fields = {"count": Coded(masses, positions)}
    if groups.class_missing is not None:
        fields["missing"] = Coded(groups.class_missing)
    if groups.class_missing_weights is not None:
        fields["missing_weight"] = Coded(groups.class_missing_weights)
    lower, upper = find_intervals(groups, masses, totals, positions, z_score(confidence))
    return fields | {
        "prior": Coded(priors, positions),
        "lower": lower,
        "upper": upper,
        "pos_weight" if multi_label else "class_weight": Coded(class_weights, positions),
    }


def find_intervals(
    groups: GroupCounts, masses: array[Any], totals: array[Any], positions: array[int], z: float
) -> tuple[Coded, Coded]:
    """Return the lower and upper ends of the classes' intervals. Each has its N_k and N at its `positions`."""
    if groups.length_sums is not None:  # classes of items can differ in their design effects alone
        from stream_priors.results.design_effects import class_design_effects  # so that a plain run need not load it

        lower, upper = wilson(groups.counts, take(totals, positions), z, class_design_effects(groups))
        return Coded(lower), Coded(upper)
    if groups.weights is not None:  # a weight does not say how many draws stand behind it, so there is no interval
        masses = totals = array("q", [0]) * len(masses)
    lower, upper = wilson(masses, totals, z)
    return Coded(lower, positions), Coded(upper, positions)


def summarise(table: CountTable, alpha: float) -> Summary:
    """Return the log-likelihood, entropy and imbalance of all rows.

    `fsum` rounds only once, so the order of the classes does not change the figures.
    """
    (masses, totals), positions = distinct_rows([table.overall.masses, class_totals(table.overall, table.weighted)])
    repeats, _ = add_by_slot(len(masses), positions, array("q", [1]) * len(positions), array("d"))
    seen = list(filter(None, masses))
    imbalance = max(seen) / min(seen) if seen else inf
    if table.multi_label:  # the rows that lack a label are its second outcome
        masses += subtract_to_zero(totals, masses)
        totals, repeats = totals + totals, repeats + repeats
    sizes = array("q", [len(table.labels)]) * len(masses)
    priors, _ = priors_and_weights(masses, totals, sizes, sizes, alpha, table.multi_label)
    terms = [
        (mass, prior, times * log(prior))
        for mass, prior, times in zip(masses, priors, repeats, strict=True)
        if prior > 0
    ]
    return Summary(  # the 0.0 in each sum turns -0.0 into 0.0
        log_likelihood=fsum([mass * logs for mass, _, logs in terms]) + 0.0,
        entropy=0.0 - fsum([prior * logs for _, prior, logs in terms]),
        imbalance=imbalance if imbalance < inf else None,
    )


def z_score(confidence: float) -> float:
    """Return the z that leaves `confidence` of a standard normal between -z and z."""
    if confidence == 0.95:  # importing `statistics` takes longer than counting a small file
        return Z_95
    from statistics import NormalDist

    return -NormalDist().inv_cdf((1 - confidence) / 2)
