"""From counts to priors, intervals, class weights and the figures that sum a result up. Every output comes by here."""

from array import array
from math import fsum, inf, log
from operator import sub
from typing import Any, NamedTuple

from stream_priors.kernels.result.collate import add_by_slot, distinct_rows, owners, take
from stream_priors.kernels.result.shares import priors_and_weights, wilson
from stream_priors.model.columns import Coded
from stream_priors.model.counts import CountTable, GroupCounts

Z_95 = 1.9599639845400536


class Summary(NamedTuple):
    log_likelihood: float
    entropy: float
    imbalance: float | None


def class_totals(groups: GroupCounts, weighted: bool = False) -> array[Any]:
    """The N of each class, or its weight: that of its group, less the class's own missing cells."""
    totals = take(groups.total_weights if weighted else groups.totals, owners(groups.starts))
    lacking = groups.class_missing_weights if weighted else groups.class_missing
    return (
        totals
        if lacking is None
        else array(totals.typecode, [max(rest, 0) for rest in map(sub, totals, lacking, strict=True)])
    )


def class_fields(
    groups: GroupCounts, k: int | array[int], alpha: float, confidence: float, multi_label: bool = False
) -> dict[str, Coded]:
    """The fields of each class, from its count on. `k` is the number of classes, or that of each group."""
    weighted = groups.weights is not None
    sizes = array("q", [k]) * len(groups.counts) if isinstance(k, int) else take(k, owners(groups.starts))
    (masses, totals, sizes), positions = distinct_rows([groups.masses, class_totals(groups, weighted), sizes])
    priors, balances = priors_and_weights(masses, totals, sizes, alpha, multi_label)
    # A weight does not say how many draws stand behind it, so its interval is that of no rows: none.
    draws = [array("q", [0]) * len(sizes)] * 2 if weighted else [masses, totals]
    lower, upper = wilson(draws[0], draws[1], z_of(confidence))
    given = {"missing": groups.class_missing, "missing_weight": groups.class_missing_weights}
    return {
        "count": Coded(groups.counts),
        "weight" if weighted else "count": Coded(masses, positions),
        **{name: Coded(column) for name, column in given.items() if column is not None},
        "prior": Coded(priors, positions),
        "lower": Coded(lower, positions),
        "upper": Coded(upper, positions),
        "pos_weight" if multi_label else "class_weight": Coded(balances, positions),
    }


def summarise(table: CountTable, alpha: float) -> Summary:
    """`fsum` rounds once, so the order of the classes cannot change a bit of these."""
    (masses, totals), positions = distinct_rows([table.overall.masses, class_totals(table.overall, table.weighted)])
    repeats, _ = add_by_slot(len(masses), positions, array("q", [1]) * len(positions), array("d"))
    seen = list(filter(None, masses))
    imbalance = max(seen) / min(seen) if seen else inf
    if table.multi_label:  # each label's noes count too
        masses += array(masses.typecode, [max(rest, 0) for rest in map(sub, totals, masses, strict=True)])
        totals, repeats = totals * 2, repeats * 2
    sizes = array("q", [len(table.labels)]) * len(masses)
    priors, _ = priors_and_weights(masses, totals, sizes, alpha, table.multi_label)
    terms = [
        (m, prior, times * log(prior)) for m, prior, times in zip(masses, priors, repeats, strict=True) if prior > 0
    ]
    return Summary(
        log_likelihood=fsum([mass * logs for mass, _, logs in terms]) + 0.0,
        entropy=0.0 - fsum([prior * logs for _, prior, logs in terms]),
        imbalance=imbalance if imbalance < inf else None,
    )


def z_of(confidence: float) -> float:
    """The z that leaves `confidence` of a standard normal between -z and z."""
    if confidence == 0.95:  # importing `statistics` takes longer than counting a small file
        return Z_95
    from statistics import NormalDist

    return -NormalDist().inv_cdf((1 - confidence) / 2)
